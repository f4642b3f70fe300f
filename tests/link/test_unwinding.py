"""Debuggers, profilers and the C and C++ run-times find their way through our frames."""

import re

import pytest
from support import tools
from support.unwinding import check_unwind_tables

import ophid
from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.ir.module import FRAME_POINTERS
from ophid.llvm.reader import read_module
from ophid.targets import find_target

# A chain of calls with a frame of every kind, which ends in `innermost`.
FRAMES = """
#include <stdarg.h>
#define KEPT __attribute__((noinline))
long innermost(volatile void *);
volatile long seeds[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
volatile double halves[4] = {0.5, 1.5, 2.5, 3.5};

KEPT long crowded(long n) {
    long a = seeds[0], b = seeds[1], c = seeds[2], d = seeds[3], e = seeds[4], f = seeds[5];
    long g = seeds[6], h = seeds[7], i = seeds[8], j = seeds[9];
    double x = halves[0], y = halves[1], z = halves[2];
    long r = innermost(0);
    return (((((((((r * a + b) ^ c) * d + e) ^ f) * g + h) ^ i) * j + n) * x + y) * z);
}
KEPT long wrapped(long n) {
    if (n < 2) return n;
    long r = crowded(n);
    if (r == 77) return crowded(r) * n;
    return r + n;
}
KEPT long growing(long n) { volatile char bytes[n]; bytes[n - 1] = 1; return wrapped(n) + bytes[n - 1]; }
KEPT long huge(long n) { volatile char bytes[70000]; bytes[n] = 1; return growing(n) + bytes[n]; }
KEPT long variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    return huge(va_arg(list, long)) + count;
}
KEPT long aligned(long n) { _Alignas(256) volatile long x[2]; x[1] = n; return variadic(1, n) + x[1]; }
KEPT long outermost(long n) { return aligned(n) + 1; }

long leaf(long n) { volatile long x[3]; x[n] = n; return x[1]; }
long roomy_leaf(long n) { volatile long x[300]; x[n] = n; return x[1]; }
long huge_leaf(long n) { volatile long x[3000]; x[n] = n; return x[1]; }
long tail(long n) { if (n & 1) return leaf(n); return leaf(crowded(n) + n); }
_Thread_local long own;
long per_thread(long n) { return n ? own += n : 0; }
"""
CHAIN = ["crowded", "wrapped", "growing", "huge", "variadic", "aligned", "outermost"]

BACKTRACE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
long outermost(long);
long innermost(void *unused) {
    void *frames[32];
    Dl_info info;
    for (int i = 1, count = backtrace(frames, 32); i < count && i < 9; i++)
        puts(dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?");
    return 0;
}
int main(void) { outermost(9); return 0; }
"""
# The cleanup runs with the registers that unwinding restored.
CANCELLED = """
#include <pthread.h>
#include <stdio.h>
long outermost(long);
volatile long numbers[6] = {11, 22, 33, 44, 55, 66};
volatile double fractions[2] = {0.25, 0.75};
struct all { long a, b, c, d, e, f; double x, y; };
long innermost(void *unused) { pthread_cancel(pthread_self()); pthread_testcancel(); return 0; }
static inline void show(struct all *v) {
    printf("%ld %ld %ld %ld %ld %ld %g %g\\n", v->a, v->b, v->c, v->d, v->e, v->f, v->x, v->y);
}
static void *work(void *unused) {
    __attribute__((cleanup(show))) struct all kept = {
        numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], fractions[0], fractions[1]};
    return (void *)outermost(9);
}
int main(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, &result);
    return result != PTHREAD_CANCELED;
}
"""
THROWN = """
#include <cstdio>
extern "C" long innermost(void *) { throw 42; }
extern "C" int catching(long (*function)(long)) {
    try { function(9); } catch (int thrown) { return thrown; }
    return 0;
}
"""


def frames(cpu, level=2, flags=(), module_flags=0):
    module = read_module(tools.c_to_ir(FRAMES, cpu, flags=flags))
    module.flags = module_flags
    return compile_object(module, find_target(cpu), Options(level=level))


@pytest.mark.parametrize("cpu", tools.CPUS)
@pytest.mark.parametrize(
    ("level", "flags", "module_flags"),
    [(0, [], 0), (2, [], 0), (2, ["-fstack-protector-all"], 0), (2, [], FRAME_POINTERS)],
)
def test_the_tables_are_exact_at_every_instruction(cpu, level, flags, module_flags):
    assert check_unwind_tables(frames(cpu, level, flags, module_flags)) > 200


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_the_c_library_unwinds(cpu, tmp_path):
    code = frames(cpu)
    assert tools.link_and_run(cpu, [BACKTRACE, code], tmp_path, ["-rdynamic"]).stdout.split() == [
        *CHAIN,
        "main",
    ]
    done = tools.link_and_run(cpu, [CANCELLED, code], tmp_path, ["-O2", "-fexceptions", "-pthread"])
    assert done.stdout == "11 22 33 44 55 66 0.25 0.75\n"


def test_gdb_shows_the_whole_stack(tmp_path):
    program = tools.link(tools.HOST, [BACKTRACE, frames(tools.HOST)], tmp_path)
    commands = ["-ex", "break innermost", "-ex", "run", "-ex", "backtrace"]
    shown = tools.run(tools.find("gdb"), "-nx", "-batch", *commands, program).stdout
    assert re.findall(r"^#\d+ .* in (\S+) \(", shown, re.M) == ["innermost", *CHAIN, "main"]


def test_an_exception_passes_through_code_in_memory(tmp_path):
    import ctypes

    library = tmp_path / "thrown.so"
    tools.run(tools.find("g++"), "-O2", "-shared", "-fPIC", "-x", "c++", "-", "-o", library, input=THROWN)
    thrower = ctypes.CDLL(str(library))
    text = tools.c_to_ir(FRAMES)
    for _ in range(2):  # The second takes the place of the first, whose tables must be gone.
        compiled = ophid.compile(text, symbols={"innermost": thrower.innermost})
        assert thrower.catching(compiled.outermost) == 42
        del compiled
