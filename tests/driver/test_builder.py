"""`ophid.Builder`, judged by Python's arithmetic and by running what it builds."""

import ctypes
import math
import operator
import re
import sys

import pytest
from support import tools

import ophid

EXAMPLE = tools.ROOT / "examples" / "tiny_language.py"
INTEGERS = [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)]


def compiled(b, **symbols):
    """By way of the text, so that LLVM checks it and the reader takes it back."""
    text = str(b.finish())
    tools.run(tools.find("opt-19"), "-passes=verify", "-disable-output", input=text)
    return ophid.compile(text, symbols)


def wrapped(number, type_):
    bits = int(type_[1:])
    least = -(1 << bits - 1) if type_[0] == "i" else 0
    return (number - least) % (1 << bits) + least


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@pytest.mark.parametrize("type_", INTEGERS)
def test_integer_operators(type_):
    bits = int(type_[1:])
    names = "add sub mul and_ or_ xor eq ne lt le gt ge".split()
    cases = [(getattr(operator, name), getattr(operator, name)) for name in names]
    cases += [(same, same) for same in (lambda x, y: -x + ~y, lambda x, y: 100 - x)]
    cases += [
        (operator.truediv, quotient),
        (operator.mod, lambda x, y: x - y * quotient(x, y)),
        (operator.lshift, lambda x, y: x << y % bits),
        (operator.rshift, lambda x, y: x >> y % bits),
        (lambda x, y: x.to("i64").to("u8").to("f32"), lambda x, y: x & 255),
        (lambda x, y: x.to("f64") < 0, lambda x, y: x < 0),
        (lambda x, y: x.to("bool"), lambda x, y: x != 0),
        (lambda x, y: b.select(x < y, x, 1), lambda x, y: x if x < y else 1),
        (lambda x, y: b.checked(x, "*", y)[0], operator.mul),
        (lambda x, y: b.checked(x, "+", y)[1], lambda x, y: wrapped(x + y, type_) != x + y),
        (lambda x, y: b.checked(x, "-", y)[1], lambda x, y: wrapped(x - y, type_) != x - y),
    ]
    b = ophid.Builder()
    for index, (build, _) in enumerate(cases):
        with b.define(b.function(f"f{index}", [type_, type_], type_)) as (x, y):
            b.return_(build(x, y).to(type_))
    lib = compiled(b)
    for pair in [(100, 7), (-100, 7), (5, -3), (9, 9), (0, 70), (2 ** (bits - 1) - 1, 2)]:
        x, y = [wrapped(number, type_) for number in pair]
        found = [lib[f"f{index}"](x, y) for index in range(len(cases))]
        assert found == [wrapped(int(model(x, y)), type_) for _, model in cases], (x, y)


def test_floats():
    b = ophid.Builder()
    with b.define(b.function("f", ["f32", "f64"], "f64")) as (x, y):
        with b.if_(y != y):
            b.return_(-1)
        b.return_(-(x / 4).to("f64") + y.to("i32").to("f64") * 0.5)
    lib = compiled(b)
    assert (lib.f(1.0, -7.9), lib.f(1.0, math.nan)) == (-3.75, -1.0)


def test_loops_and_branches():
    def model(n):
        total = 0
        for i in range(1, n):
            if i % 3 == 0:
                continue
            for j in range(i):
                if j == 4:
                    break
                total += j if i & 1 else 100 if j == 1 else 0
        return total

    b = ophid.Builder()
    with b.define(b.function("f", ["i32"], "i32")) as (n,):
        total = b.variable("i32")
        with b.for_(1, n) as i:
            n.set(0)  # The bound was read once.
            with b.if_(i % 3 == 0):
                b.continue_()
            with b.for_(0, i) as j:
                with b.if_(j == 4):
                    b.break_()
                    total += 1000  # Unreachable.
                with b.if_(i & 1 == 1):
                    total += j
                with b.else_(), b.if_(j == 1):
                    total += 100
        b.return_(total)
    f = compiled(b).f
    assert [f(n) for n in range(-1, 12)] == [model(n) for n in range(-1, 12)]


def test_memory_and_calls():
    b = ophid.Builder()
    snprintf = b.function("snprintf", ["ptr", "u64", "ptr"], "i32", variadic=True)
    host = b.function("host", ["i8"], "i8")
    counter, huge = b.data("counter", b"\x05\0\0\0"), b.data("huge", 10**8, export=False)
    bump = b.function("bump", ["i32"], "i32", export=False)
    with b.define(b.function("describe", ["ptr"], "i64")) as (out,):
        scratch = b.stack(9)
        b.store("f32", scratch + 1, 1.5)
        b.store("i8", huge + 10**8 - 1, host(-3))
        count = b.call(bump, [b.const("i32", 2)], "i32")
        small = b.load("i8", huge + (10**8 - 1))
        end = out + snprintf(
            out, 64, '%s "%d" %d %.1f %ld\\', "é", count, small, b.load("f32", scratch + 1), 2**40
        )
        b.return_(end - out)
    with b.define(bump) as (step,):
        b.store("i32", counter, b.load("i32", counter) + step)
        b.return_(b.load("i32", counter))
    lib = compiled(b, host=ctypes.CFUNCTYPE(ctypes.c_int8, ctypes.c_int8)(lambda n: 2 * n))
    text = bytearray(64)
    length = lib.describe(text)
    assert text[:length].decode() == 'é "7" -6 1.5 1099511627776\\'
    assert ctypes.c_int32.from_address(lib.address("counter")).value == 7
    assert "bump" not in lib


def after_its_block(b, x):
    with b.if_(x > 0):
        inner = x + 1
    b.return_(inner)


def late_else(b, x):
    with b.if_(x > 0):
        pass
    x.set(1)
    with b.else_():
        pass


def else_within_else(b, x):
    with b.if_(x > 0):
        pass
    with b.else_(), b.else_():
        pass


def nested_definition(b, x):
    with b.define(b.function("g", [])):
        pass


MISUSES = {
    "expected i32, not i64: convert it": lambda b, x: x + x.to("i64"),
    "expected i32, not Python's float": lambda b, x: x + 0.5,
    "expected bool, not i32": lambda b, x: b.select(x, x, x),
    "2147483648 does not fit i32": lambda b, x: x.set(2**31),
    "-1 does not fit u8": lambda b, x: b.const("u8", -1),
    "'int' is not a type": lambda b, x: b.variable("int"),
    "there is no `%` for f64": lambda b, x: x.to("f64") % 2,
    "there is no `checked /` for i32": lambda b, x: b.checked(x, "/", x),
    "there is no `//`": lambda b, x: x // 2,
    "no conversion from ptr to f32": lambda b, x: b.stack(1).to("f32"),
    "a pointer moves by an integer": lambda b, x: b.stack(1) + b.stack(1),
    "Python cannot test a value": lambda b, x: 0 < x < 5,
    "no type can be told": lambda b, x: b.select(x > 0, 1, 2),
    "belongs to another Builder": lambda b, x: x + ophid.Builder().const("i32", 1),
    "a `with` block that has ended": after_its_block,
    "else_() must come straight after": late_else,
    "after the block of an if_()": else_within_else,
    "'g' cannot be defined inside 'f'": nested_definition,
    "if_() does nothing unless it follows `with`": lambda b, x: [b.if_(x > 0), b.return_(1)],
    "break_() is outside any loop": lambda b, x: b.break_(),
    "'f' must return a value of type i32": lambda b, x: b.return_(),
    "'f' can reach its end without returning": lambda b, x: None,
    "'g' takes 0 arguments, not 1": lambda b, x: b.function("g", [])(x),
    "expected i32, not Python's NoneType": lambda b, x: x.set(b.function("g", [])()),
    "must be a list of types": lambda b, x: b.function("g", "i32"),
    "already something named 'f'": lambda b, x: b.data("f", 1),
    "the prefix is reserved": lambda b, x: b.function("llvm.trap", []),
    "cannot be a name": lambda b, x: b.data("a\0b", 1),
    "a size is a Python integer": lambda b, x: b.stack(x),
    "finish() cannot be called inside": lambda b, x: b.finish(),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_is_explained_and_leaves_the_builder_usable(message):
    b = ophid.Builder()
    f = b.function("f", ["i32"], "i32")
    with pytest.raises(ophid.Error, match=re.escape(message)), b.define(f) as (x,):
        MISUSES[message](b, x)
    with b.define(f) as (x,):
        b.return_(x)
    assert "ret i32 %" in str(b.finish())


def test_misuse_outside_a_function():
    b = ophid.Builder()
    with pytest.raises(ophid.Error, match="must be built inside"):
        b.variable("i32")
    hidden = b.function("hidden", [], export=False)
    with pytest.raises(ophid.Error, match="never defined"):
        b.finish()
    with b.define(hidden):
        b.trap()
    with pytest.raises(ophid.Error, match="already defined"), b.define(hidden):
        pass
    b.finish()
    with pytest.raises(ophid.Error, match="has finished"):
        b.string("late")


def test_the_tiny_language():
    assert tools.run(sys.executable, EXAMPLE).stdout.split() == ["6171", str(math.factorial(20))]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("fn main() { print -7 / 2; print 3037000500 * 3037000500; }", "-3\nerror: overflow\n"),
        ("fn main() { print 1 % 0; }", "error: division by zero\n"),
        ("fn main() { if 1 { x = 1; } print x; }", "x is not defined\n"),
        ("fn main() { print 1", "unexpected end of file\n"),
    ],
)
def test_errors_in_the_tiny_language(source, output, tmp_path):
    (tmp_path / "program").write_text(source)
    done = tools.run(sys.executable, EXAMPLE, tmp_path / "program", check=False)
    assert (done.returncode, done.stdout + done.stderr) == (1, output)


def test_a_body_that_failed_leaves_no_call_behind():
    b = ophid.Builder()
    f = b.function("f", ["i64"], "i64")
    with pytest.raises(ophid.Error, match="without returning"), b.define(f) as (n,), b.if_(n > 1):
        b.return_(f(n - 1))
    with b.define(f) as (n,):
        b.return_(n + 1)
    module = b.finish()
    ophid.optimize(module)
    assert ophid.compile(module).f(5) == 6
