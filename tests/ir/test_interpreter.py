"""That the interpreter refuses what is undefined. Random programs check its answers against lli."""

import pytest
from support import execution, tools

from ophid.ir.interpreter import Interpreter, Stopped, UndefinedBehavior
from ophid.llvm.reader import read_module

PRELUDE = """
@fixed = constant i32 1
declare i32 @missing()
declare void @llvm.trap()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define ptr @escape() {
  %gone = alloca i32
  store i32 1, ptr %gone
  ret ptr %gone
}
"""


def run(body, argument):
    """`%s` is eight unset bytes, and the body sets `%r`."""
    lines = "\n".join(body.split("; "))
    text = f"{PRELUDE}define i32 @f(i32 %x) {{\n%s = alloca i64, align 4\n{lines}\nret i32 %r\n}}"
    return Interpreter(read_module(text), steps=1000).call("f", [argument])


ZERO = "%r = add i32 0, 0"
STORED = "store i64 0, ptr %s, align 4; "
# The body, an argument for which it is defined and its result, one for which it is not, and the complaint.
CASES = [
    ("%r = add nsw i32 %x, 1", 5, 6, 2**31 - 1, "is poison"),
    ("%r = sub nuw i32 %x, 1", 1, 0, 0, "is poison"),
    ("%r = mul nuw i32 %x, 2", 2**30, -(2**31), -1, "is poison"),
    ("%r = shl nsw i32 %x, 1", -1, -2, 2**30, "is poison"),
    ("%r = lshr exact i32 %x, 1", -2, 2**31 - 1, 3, "is poison"),
    ("%r = sdiv exact i32 %x, 3", -6, -2, -7, "is poison"),
    ("%p = shl i32 1, %x; %z = sub i32 %x, %x; %r = and i32 %p, %z", 31, 0, 32, "is poison"),
    ("%r = sdiv i32 %x, -1", 7, -7, -(2**31), "sdiv of"),
    ("%r = urem i32 7, %x", 4, 3, 0, "urem of 7 and 0"),
    (
        "%d = sitofp i32 %x to double; %b = fptoui double %d to i8; %r = zext i8 %b to i32",
        255,
        255,
        256,
        "poison",
    ),
    (
        "%p = shl i32 1, %x; %c = icmp eq i32 %p, 2; br i1 %c, label %n, label %n; n:; " + ZERO,
        1,
        0,
        40,
        "the condition is poison",
    ),
    (STORED + "%p = getelementptr i32, ptr %s, i32 %x; %r = load i32, ptr %p", 1, 0, 2, "at offset 8 of 8"),
    (STORED + "%p = getelementptr i8, ptr %s, i32 %x; %r = load i32, ptr %p", 4, 0, 2, "an alignment of 4"),
    (
        "%p = getelementptr inbounds i8, ptr %s, i32 %x; %c = icmp eq ptr %p, %s; %r = zext i1 %c to i32",
        8,
        0,
        9,
        "poison",
    ),
    ("store i8 7, ptr %s; %w = load i32, ptr %s; %r = and i32 %w, %x", 255, 7, 511, "is undefined"),
    ("%w = load i32, ptr %s; %r = or i32 %w, %x", -1, -1, -2, "is undefined"),
    (
        STORED
        + "%p = getelementptr i8, ptr %s, i32 %x; "
        + "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 3, i1 0); "
        + ZERO,
        3,
        0,
        2,
        "overlap",
    ),
    (
        "%c = trunc i32 %x to i1; %p = select i1 %c, ptr %s, ptr @fixed; "
        "store i32 2, ptr %p; %r = load i32, ptr %p",
        1,
        2,
        0,
        "a constant",
    ),
    (
        "%g = call ptr @escape(); %c = trunc i32 %x to i1; %p = select i1 %c, ptr @fixed, ptr %g; "
        "%r = load i32, ptr %p",
        1,
        1,
        0,
        "no live object",
    ),
]


@pytest.mark.parametrize(("body", "good", "result", "bad", "complaint"), CASES, ids=range(len(CASES)))
def test_the_edge_of_defined_behaviour(body, good, result, bad, complaint):
    assert run(body, good) == result
    with pytest.raises(UndefinedBehavior, match=complaint):
        run(body, bad)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%r = call i32 @f(i32 %x)", "out of steps"),
        ("%r = call i32 @missing()", "no function @missing"),
        ("call void @llvm.trap(); " + ZERO, "a trap"),
    ],
)
def test_it_stops(body, complaint):
    with pytest.raises(Stopped, match=complaint):
        run(body, 0)


C_PROGRAM = """
#include <stdarg.h>
struct big { long a, b, c; };
struct flags { unsigned low : 3, high : 9; };
static _Thread_local int started;
__attribute__((constructor)) static void start(void) { started = 5; }
int host(int, double);

long depth(long n) { return n ? 1 + depth(n - 1) : started; }
static long spoil(struct big copy) { return copy.a += copy.c; }
long by_value(void) { struct big s = {1, 2, 3}; long r = spoil(s); return 10 * r + s.a; }
int bit_field(int n) { struct flags f; f.high = n; return f.high; }
int calls_host(int n) {
    int squares[n];
    for (int i = 0; i < n; i++) squares[i] = i * i;
    return host(squares[n - 1], .5);
}
static double sum(int n, ...) {
    va_list list, again;
    va_start(list, n);
    va_copy(again, list);
    double total = va_arg(list, int);
    total += va_arg(list, double);
    total += va_arg(list, struct big).c;
    return total + va_arg(again, int);
}
double variadic(void) { return sum(0, 100, .25, (struct big){1, 2, 3}); }
"""


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_c(cpu):
    interpreter = execution.interpreter_with_libc(read_module(tools.c_to_ir(C_PROGRAM, cpu)))
    interpreter.host["host"] = lambda number, factor: int(number * factor)
    assert interpreter.call("depth", [3000]) == 3005
    assert interpreter.call("by_value", []) == 41
    assert interpreter.call("bit_field", [513]) == 1
    assert interpreter.call("calls_host", [5]) == 8
    assert interpreter.call("variadic", []) == 203.25
