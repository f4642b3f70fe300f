"""Thread-locals in memory, and the same programs as objects."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import tools
from support.tools import CLANG_VERSIONS, CPUS, c_to_ir, link_and_run

import ophid
from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

PROGRAM = """
    #include <pthread.h>
    #include <stdio.h>
    static int seven = 7;
    static _Thread_local int *pointer = &seven;
    _Thread_local long count = 100;
    static _Thread_local _Alignas(256) char buffer[1000];
    static pthread_key_t key;
    static void ending(void *unused) { printf("end %ld\\n", count); }
    static void *work(void *steps) {
        pthread_setspecific(key, steps);
        for (long i = 0; i < (long)steps; i++) count += *pointer + buffer[999]++;
        char *volatile seen = buffer;
        printf("%ld %ld, ", count, (long)seen % 256);
        pointer = 0;
        return 0;
    }
    int main(void) {
        pthread_key_create(&key, ending);
        count++;
        for (long i = 1; i < 4; i++) {
            pthread_t thread;
            pthread_create(&thread, 0, work, (void *)i);
            pthread_join(thread, 0);
        }
        printf("%ld %d\\n", count, *pointer);
    }"""
EXPECTED = "107 0, end 107\n115 0, end 115\n124 0, end 124\n101 7\n"

COUNTER = """
    @n = thread_local global i64 40
    define i64 @bump() {
      %old = load i64, ptr @n
      %new = add i64 %old, 1
      store i64 %new, ptr @n
      ret i64 %new
    }
"""


@pytest.mark.parametrize("version", CLANG_VERSIONS)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_in_memory(version, level, tmp_path):
    (tmp_path / "threads.ll").write_text(c_to_ir(PROGRAM, version=version))
    assert tools.ophid("run", level, tmp_path / "threads.ll").stdout == EXPECTED


@pytest.mark.parametrize("cpu", CPUS)
def test_in_an_object(cpu, tmp_path):
    contents = compile_object(read_module(c_to_ir(PROGRAM, cpu)), find_target(cpu), Options())
    assert link_and_run(cpu, [contents], tmp_path, ["-pthread"]).stdout == EXPECTED


def test_each_python_thread_and_each_library_has_its_own():
    one, other = ophid.compile(COUNTER), ophid.compile(COUNTER)
    together = threading.Barrier(4)

    def count(steps):
        together.wait()
        return [one.bump() for _ in range(steps)][-1], other.bump()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, [1, 10, 100, 1000])) == [(41, 41), (50, 41), (140, 41), (1040, 41)]
    assert one.bump() == 41


def test_keys_are_released():
    def first_free_key():
        libc, key = ctypes.CDLL(None), ctypes.c_uint()
        assert libc.pthread_key_create(ctypes.byref(key), None) == 0
        libc.pthread_key_delete(key)
        return key.value

    before = first_free_key()
    lib = ophid.compile(COUNTER)
    assert lib.bump() == 41 and first_free_key() != before
    del lib
    assert first_free_key() == before


def test_the_programs_own_allocator_is_left_out_of_it():
    assert ophid.compile(COUNTER + "define ptr @calloc(i64 %a, i64 %b) { ret ptr null }").bump() == 41


def test_one_from_elsewhere_is_refused():
    with pytest.raises(ophid.Error, match="thread-local @n must be defined in this module"):
        ophid.compile(COUNTER.replace("thread_local global i64 40", "external thread_local global i64"))
