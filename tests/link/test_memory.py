"""Code and data in this process, judged by the kernel's map of it and by the C library."""

import ctypes
import os
import sys

import pytest
from support.maps import is_code, mappings, permissions_at
from support.tools import c_to_ir, run

import ophid

Report = ctypes.CFUNCTYPE(None, ctypes.c_int)

LIFE = """
    int atexit(void (*)(void));
    void report(int);
    static void handler(void) { report(4); }
    __attribute__((constructor)) static void third(void) { report(3); atexit(handler); }
    __attribute__((constructor(1000))) static void second(void) { report(2); }
    __attribute__((constructor(200))) static void first(void) { report(1); }
    __attribute__((destructor(200))) static void last(void) { report(6); }
    __attribute__((destructor)) static void next_to_last(void) { report(5); }
    void f(void) {}"""


def compile_c(source, **symbols):
    return ophid.compile(c_to_ir(source), symbols=symbols)


def test_nothing_is_writable_and_executable_and_constants_are_read_only():
    before = [each for each in mappings() if each[2].startswith("rwx")]
    lib = ophid.compile("""
        @data = global i32 1
        @zero = global i32 0
        @fixed = constant i32 2
        @table = constant ptr @data
        @vast = constant [100000000 x i8] zeroinitializer
        define void @f() { ret void }
    """)
    names = ("f", "data", "zero", "fixed", "table", "vast")
    assert " ".join(permissions_at(lib.address(name)) for name in names) == "r-xp rw-p rw-p r--p r--p r--p"
    assert [each for each in mappings() if each[2].startswith("rwx")] == before
    assert ctypes.c_void_p.from_address(lib.address("table")).value == lib.address("data")


def test_code_goes_with_the_last_of_the_library_and_its_callables():
    lib = ophid.compile("define i32 @f() { ret i32 5 }")
    f, address = lib.f, lib.address("f")
    del lib
    assert is_code(address) and f() == 5
    del f
    assert not is_code(address)


def test_an_empty_module_loads():
    assert dir(ophid.compile("")) == ["address"]


@pytest.mark.parametrize("align", [4096, 65536, 2 << 20, 1 << 30])
def test_real_addresses_are_aligned(align):
    lib = ophid.compile(f"""
        @before = global i8 0, section ".bss.page_aligned"
        @page = global [4096 x i8] zeroinitializer, section ".bss.page_aligned", align {align}
        @fixed = constant i8 3, align {align}
    """)
    assert lib.address("page") % align == lib.address("fixed") % align == 0
    assert ctypes.string_at(lib.address("page"), 4096) == bytes(4096)
    assert ctypes.string_at(lib.address("fixed"), 1) == b"\3"


def test_gigabytes_of_zeros_cost_no_memory_and_put_libc_out_of_direct_reach():
    def resident():
        with open("/proc/self/statm") as numbers:
            return int(numbers.read().split()[1]) * os.sysconf("SC_PAGESIZE")

    text = c_to_ir("""
        #include <stdio.h>
        static volatile int before;
        static volatile char one[6L << 30];
        volatile char two[6L << 30];
        static volatile int after;
        int f(char *out, long i) {
            before = 1, after = 2, one[i] = 3, two[sizeof two - 1] = 4;
            return sprintf(out, "%d%d%d%d %d", before, after, one[i], two[sizeof two - 1], fileno(stderr));
        }""")
    before, out = resident(), bytearray(7)
    lib = ophid.compile(text)
    assert (lib.f(out, 5 << 30), out) == (6, b"1234 2\0")
    assert abs(ctypes.cast(ctypes.CDLL(None).sprintf, ctypes.c_void_p).value - lib.address("f")) > 2**32
    assert resident() - before < 200 << 20


def test_undefined_symbols_are_named_together():
    text = c_to_ir("""
        extern int missing_data;
        int missing_code(void), Py_IsInitialized(void), rand(void), unused(void);
        int f(void) { return missing_code() + missing_data + rand() + Py_IsInitialized(); }""")
    with pytest.raises(ophid.Error, match=r"^<string>: error: undefined symbols ") as caught:
        ophid.compile(text)
    assert set(str(caught.value).split("'")[1::2]) == {"missing_code", "missing_data", "Py_IsInitialized"}


def test_a_missing_weak_symbol_is_null():
    lib = compile_c("""
        __attribute__((weak)) int absent(void), rand(void);
        int f(void) { return (absent ? absent() : 10) + !!rand; }""")
    assert lib.f() == 11


def test_the_c_library_is_the_one_that_this_process_uses(monkeypatch):
    lib = compile_c("""
        #include <math.h>
        #include <stdlib.h>
        #include <string.h>
        #include <sys/stat.h>
        extern char **environ;
        int __popcountdi2(long);
        int has(char *entry) { for (char **e = environ; *e; e++) if (!strcmp(*e, entry)) return 1; return 0; }
        long size(char *path) { struct stat s; return stat(path, &s) ? -1 : s.st_size; }
        char *resolved(char *path) { return realpath(path, 0); }  // Its oldest version refuses the null.
        double mixed(double x) { return cbrt(x) + __popcountdi2(7); }""")
    monkeypatch.setenv("OPHID_TEST_WORD", "here")
    assert lib.has(b"OPHID_TEST_WORD=here") == 1
    assert lib.size(os.fsencode(__file__)) == os.path.getsize(__file__)
    assert ctypes.string_at(lib.resolved(b"/.")) == b"/"
    assert lib.mixed(8.0) == 5.0


def test_a_named_section_has_bounds():
    lib = compile_c("""
        __attribute__((section("table"), used)) static int a = 3, b = 4;
        extern int __start_table[], __stop_table[];
        int sum(void) { int s = 0; for (int *p = __start_table; p < __stop_table; p++) s += *p; return s; }
    """)
    assert lib.sum() == 7


def test_constructors_run_at_load_and_destructors_before_the_code_goes():
    events = []
    lib = compile_c(LIFE, report=Report(events.append))
    assert events == [1, 2, 3]
    del lib
    assert events == [1, 2, 3, 4, 5, 6]


def test_at_shutdown_destructors_run_once_and_the_code_stays():
    script = """if True:
        import atexit, ctypes, sys
        atexit.register(lambda: print("alive", lib.f()))
        import ophid
        report = ctypes.CFUNCTYPE(None, ctypes.c_int)(print)
        lib = ophid.compile(sys.stdin.read(), symbols={"report": report})"""
    output = run(sys.executable, "-c", script, input=c_to_ir(LIFE)).stdout
    assert sorted(output.split("\n")) == ["", "1", "2", "3", "4", "5", "6", "alive None"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_data_and_only_live_fork_handlers_run():
    text = c_to_ir("""
        int pthread_atfork(void (*)(void), void (*)(void), void (*)(void));
        static int n;
        static void in_child(void) { n += 10; }
        __attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, in_child); }
        int bump(void) { return ++n; }""")
    dropped, lib = ophid.compile(text), ophid.compile(text)
    del dropped
    assert lib.bump() == 1
    child = os.fork()
    if child == 0:
        os._exit(lib.bump())
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 12
    assert lib.bump() == 2
