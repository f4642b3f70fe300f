"""Each selection rule, in each width and operand form, agrees with the interpreter on edge values.

The optimiser is off, so the shapes reach the rules as written. Narrow integers are cut from 64-bit
parameters, which leaves junk in their registers.
"""

import itertools
import math
import random

import capstone
import pytest
from support.execution import Job, canonical, run_as_objects, signature_of

from ophid.driver.compiler import compile_image
from ophid.driver.options import Options
from ophid.ir.bits import wrap
from ophid.ir.interpreter import Interpreter, UndefinedBehavior
from ophid.llvm.reader import read_module
from ophid.targets import find_target

INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["float", "double"]
NUMBERS = [0, 1, -1, 2, 3, 7, 9, 24, 31, 63, 127, -128, 255, 65535, 2**31 - 1, -(2**31), 2**31, 2**32 - 1]
NUMBERS += [2**40, 2**63 - 1, -(2**63), -(2**63) + 1025, 0x1234_5678_9ABC_DE05, -(2**32) + 4]
REALS = [0.0, -0.0, 1.0, -1.5, 3e9, 2.0**63, 1.5 * 2.0**63, math.inf, math.nan]
COMPARES = [f"icmp {name}" for name in "eq ne slt sle sgt sge ult ule ugt uge".split()]
FLOAT_COMPARES = [
    f"fcmp {name}" for name in "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge".split()
]
CALLS_EACH = 8


def constants(t):
    if t in FLOATS:
        return ["0.0", "-1.5"]
    return list(dict.fromkeys(wrap(number, int(t[1:])) for number in NUMBERS))


def operand_pairs(t, some_constants=None):
    """`%x` and `%y` are in registers, and `%p` and `%q` are their copies from memory."""
    numbers = constants(t)
    numbers = random.Random(t).sample(numbers, min(len(numbers), some_constants or len(numbers)))
    with_constants = [pair for n in numbers for pair in (f"%x, {n}", f"%p, {n}")]
    return ["%x, %y", "%x, %x", "%x, %q", "%p, %y", f"{numbers[0]}, %y", *with_constants]


def function(name, t, result, body):
    """`body` computes `%r`, of type `result`."""
    if t in FLOATS:
        start = f"({t} %x, {t} %y) {{"
    else:
        cut = "bitcast" if t == "i64" else "trunc"
        start = f"(i64 %a, i64 %b) {{\n%x = {cut} i64 %a to {t}\n%y = {cut} i64 %b to {t}"
    lines = [f"store {t} %x, ptr @first", f"store {t} %y, ptr @second"]
    lines += [
        f"{load} = load {t}, ptr {at}" for load, at in (("%p", "@first"), ("%q", "@second")) if load in body
    ]
    lines += body.split("; ")
    if result in [*FLOATS, "i64"]:
        lines.append(f"ret {result} %r")
    else:
        lines += [f"%wide = zext {result} %r to i64", "ret i64 %wide"]
    return f"define {result if result in FLOATS else 'i64'} @{name}{start}\n" + "\n".join(lines) + "\n}"


def uses_of(t, condition):
    """A condition as a value, under a select, and under a branch."""
    yield t, "i1", f"{condition}; %r = freeze i1 %c"
    yield t, t, f"{condition}; %r = select i1 %c, {t} %x, {t} %y"
    yield t, "i64", f"{condition}; br i1 %c, label %yes, label %no; yes:; ret i64 5; no:; %r = add i64 3, 4"


def arithmetic():
    for t, op in itertools.product(
        INTEGERS, "add sub mul and or xor shl lshr ashr sdiv udiv srem urem".split()
    ):
        for pair in operand_pairs(t, 3 if op[1:] in ("div", "rem") else None):
            yield t, t, f"%r = {op} {t} {pair}"
    for t in INTEGERS:
        yield t, t, f"%r = sub {t} 0, %x"
        yield t, t, f"%t = add {t} %x, %y; %r = add {t} %t, -100"
        for shift in range(5):
            yield t, t, f"%u = add {t} %y, 9; %t = shl {t} %u, {shift}; %r = add {t} %t, %x"
        for op, mask in itertools.product(("shl", "lshr", "ashr"), (7, 31, 63)):
            yield t, t, f"%n = and {t} %y, {mask}; %r = {op} {t} %x, %n"
        for count in ("%y", 5):
            yield t, t, f"%r = call {t} @llvm.fshl.{t}({t} %x, {t} %x, {t} {count})"
        yield t, t, f"%r = call {t} @llvm.ctpop.{t}({t} %x)"
        for op in ("ctlz", "cttz"):
            yield t, t, f"%r = call {t} @llvm.{op}.{t}({t} %x, i1 false)"
        if t != "i8":
            yield t, t, f"%r = call {t} @llvm.bswap.{t}({t} %x)"


def checked_arithmetic():
    for t, op, y in itertools.product(
        INTEGERS[2:], "sadd uadd ssub usub smul umul".split(), ("%y", "%q", -3)
    ):
        call = f"%t = call {{{t}, i1}} @llvm.{op}.with.overflow.{t}({t} %x, {t} {y})"
        yield t, t, f"{call}; %r = extractvalue {{{t}, i1}} %t, 0"
        yield from uses_of(t, f"{call}; %c = extractvalue {{{t}, i1}} %t, 1")


def compares():
    for t, compare in itertools.product(INTEGERS, COMPARES):
        for pair in [*operand_pairs(t, 2), "%x, 0", "%x, 1", "%p, -1"]:
            yield from uses_of(t, f"%c = {compare} {t} {pair}")


def bit_tests():
    for t, compare in itertools.product(INTEGERS, COMPARES[:2]):
        masked = [f"%t = and {t} {pair}" for pair in operand_pairs(t)]
        masked += [f"%u = lshr {t} %x, {n}; %t = and {t} %u, 1" for n in ("%y", 7)]
        masked += [f"%u = shl {t} 1, %y; %t = and {t} %x, %u"]
        for start in masked:
            yield t, "i1", f"{start}; %r = {compare} {t} %t, 0"
    for op, pair in itertools.product(("and", "or", "xor"), ("%x, %y", "%p, %q", "%x, true")):
        yield from uses_of("i1", f"%c = {op} i1 {pair}")
    yield from uses_of("i1", "%c = load i1, ptr @first")


def floats():
    for t in FLOATS:
        for op, pair in itertools.product(("fadd", "fsub", "fmul", "fdiv"), operand_pairs(t)):
            yield t, t, f"%r = {op} {t} {pair}"
        yield t, t, f"%r = fneg {t} %x"
        for op, x in itertools.product(("fabs", "sqrt"), ("%x", "%p")):
            yield t, t, f"%r = call {t} @llvm.{op}.f{32 if t == 'float' else 64}({t} {x})"
        for compare in FLOAT_COMPARES:
            for pair in ("%x, %y", "%y, %x", "%p, %q", "%x, 1.0", "%x, 0.0"):
                yield from uses_of(t, f"%c = {compare} {t} {pair}")
            for other in (*FLOATS, "i32"):
                one, two = (1, 2) if other == "i32" else (1.0, -2.5)
                yield t, other, f"%c = {compare} {t} %x, %y; %r = select i1 %c, {other} {one}, {other} {two}"


def conversions():
    for x in ("%x", "%p"):
        for (narrow, wide), op in itertools.product(
            itertools.combinations(["i1", *INTEGERS], 2), ("zext", "sext")
        ):
            yield narrow, wide, f"%r = {op} {narrow} {x} to {wide}"
        for t, real in itertools.product(INTEGERS, FLOATS):
            yield from ((t, real, f"%r = {op} {t} {x} to {real}") for op in ("sitofp", "uitofp"))
            yield from ((real, t, f"%r = {op} {real} {x} to {t}") for op in ("fptosi", "fptoui"))
        for pair in (("i32", "float"), ("i64", "double")):
            for one, other in (pair, pair[::-1]):
                cast = f"bitcast {one} {x} to {other}"
                yield one, other, f"%r = {cast}"
                yield (
                    one,
                    other,
                    f"%t = {cast}; store {other} %t, ptr @second; %r = load {other}, ptr @second",
                )
        yield "float", "double", f"%r = fpext float {x} to double"
        yield "double", "float", f"%r = fptrunc double {x} to float"


def memory():
    for t in INTEGERS:
        for op, y in itertools.product(
            ("add", "sub", "and", "or", "xor"), ("%y", 1, -128, *constants(t)[-3:])
        ):
            yield t, "i64", f"%t = {op} {t} %p, {y}; store {t} %t, ptr @first; %r = load i64, ptr @first"
        for number in constants(t):
            yield t, "i64", f"store {t} {number}, ptr @first; %r = load i64, ptr @first"
        for base, step in itertools.product(("@table", "%slot"), (0, 3)):
            start = f"%slot = alloca [32 x i64]; %m = and i64 %b, 7; %i = add i64 %m, {step}"
            at = f"%in = getelementptr i8, ptr {base}, i64 16; %at = getelementptr {t}, ptr %in, i64 %i"
            number = (
                f"%from = ptrtoint ptr {base} to i64; %to = ptrtoint ptr %at to i64; %r = sub i64 %to, %from"
            )
            yield t, "i64", f"{start}; {at}; {number}"
            by_number = f"{number.replace('%r', '%n')}; %again = getelementptr i8, ptr {base}, i64 %n"
            yield t, t, f"{start}; {at}; store {t} %x, ptr %at; {by_number}; %r = load {t}, ptr %again"


def records():
    for size in (3, 6, 12, 24, 40, 48, 56):
        at = f"%i = and i64 %b, 3; %at = getelementptr [{size} x i8], ptr @table, i64 %i"
        number = "%from = ptrtoint ptr @table to i64; %to = ptrtoint ptr %at to i64; %n = sub i64 %to, %from"
        again = "%again = getelementptr i8, ptr @table, i64 %n; %r = load i8, ptr %again"
        yield "i8", "i8", f"{at}; {number}; store i8 %x, ptr %at; {again}"


def declarations(text):
    found = {}
    for line in text.splitlines():
        if " = call " in line:
            head, _, args = line.partition(" = call ")[2].partition("(")
            found[head] = f"declare {head}({', '.join(arg.split()[0] for arg in args.split(', '))})"
    return "\n".join(found.values())


GLOBALS = """
@first = internal global i64 0
@second = global i64 0
@table = internal global [32 x i64] zeroinitializer
"""


@pytest.mark.parametrize(
    "family", [arithmetic, checked_arithmetic, compares, bit_tests, floats, conversions, memory, records]
)
def test_rules_agree_with_the_interpreter(family, tmp_path):
    cases = list(family())
    text = "\n".join(function(f"f{number}", *case) for number, case in enumerate(cases))
    text = GLOBALS + declarations(text) + "\n" + text
    module = read_module(text)
    interpreter = Interpreter(module)
    chance = random.Random(1)
    calls, expected = [], []
    for number, (t, _, _) in enumerate(cases):
        values = REALS if t in FLOATS else NUMBERS
        for turn in range(CALLS_EACH):
            args = [chance.choice(values), chance.choice(values)] if turn else [chance.choice(values)] * 2
            name = f"f{number}"
            try:
                result = interpreter.call(name, args)
            except UndefinedBehavior:
                continue
            calls.append((name, args))
            expected.append(canonical(result, signature_of(module, name)))
    assert len(calls) > len(cases) * CALLS_EACH // 2

    (results,) = run_as_objects("x86_64", [Job(text, calls, level=0)], tmp_path)
    for index, (name, args) in enumerate(calls):
        assert results[index] == expected[index], f"{cases[int(name[1:])]} of {args}"


@pytest.mark.parametrize(
    ("body", "wanted", "unwanted"),
    [
        ("%a = load i32, ptr %p; %b = add i32 %a, 5; store i32 %b, ptr %p", "add dword ptr [rdi], 5", "mov"),
        ("%a = load volatile i32, ptr %p; %b = add i32 %a, 5; store i32 %b, ptr %p", "mov", "add dword"),
        ("%at = getelementptr [3 x i64], ptr %p, i64 %i, i64 1; store i8 7, ptr %at", "*8 + 8], 7", "shl"),
        ("%a = load i8, ptr %p; %b = zext i8 %a to i64; store i64 %b, ptr %p", "movzx eax, byte", ", al"),
        ("%n = and i64 %i, 63; %b = shl i64 1, %n; store i64 %b, ptr %p", ", cl", "and"),
        ("%n = and i64 %i, 31; %b = shl i64 1, %n; store i64 %b, ptr %p", "and", "shl e"),
        (
            "%c = fcmp olt float %x, %y; %b = select i1 %c, float %x, float %y; store float %b, ptr %p",
            "minss",
            "cmp",
        ),
        (
            "%c = fcmp ole float %x, %y; %b = select i1 %c, float %x, float %y; store float %b, ptr %p",
            "cmpless",
            "min",
        ),
    ],
)
def test_idioms_and_their_near_misses(body, wanted, unwanted):
    lines = body.replace("; ", "\n")
    module = read_module(f"define void @f(ptr %p, i64 %i, float %x, float %y) {{\n{lines}\nret void\n}}")
    ((_, code),) = compile_image(module, find_target("x86_64"), Options(level=0)).sections[".text"].chunks
    found = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64).disasm_lite(code, 0)
    listing = "; ".join(f"{name} {operands}" for _, _, name, operands in found)
    assert wanted in listing
    assert unwanted not in listing
