"""What the reader makes of odd and wide integers and of intrinsics: our interpreter against lli."""

import ctypes
import ctypes.util
import math
import random
import struct

import pytest
from support.execution import interpreter_with_libc
from support.tools import HOST as CPU
from support.tools import lli, run

from ophid.ir.verifier import verify
from ophid.llvm.reader import read_module

PRELUDE = r"""
@format = constant [13 x i8] c"%d %llx %llx\00"
@line = global [64 x i8] zeroinitializer
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @puts(ptr)
define void @show(i32 %case, i128 %x) {
  %low = trunc i128 %x to i64
  %top = lshr i128 %x, 64
  %high = trunc i128 %top to i64
  call i32 (ptr, ptr, ...) @sprintf(ptr @line, ptr @format, i32 %case, i64 %high, i64 %low)
  call i32 @puts(ptr @line)
  ret void
}
"""
MASK = 2**64 - 1
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


def from_libm(name):
    def call(*args):
        real = ctypes.c_float if name.endswith("f") else ctypes.c_double
        function = getattr(LIBM, name)
        function.restype = ctypes.c_long if name.startswith(("lround", "llr", "lrint")) else real
        return function(*[real(arg) if isinstance(arg, float) else arg for arg in args])

    return call


UNARY_LIBM = "floor ceil trunc rint nearbyint round roundeven sin cos exp exp2 log log2 log10".split()
HOST = {
    name + suffix: from_libm(name + suffix)
    for name in [*UNARY_LIBM, "fmod", "fmin", "fmax", "pow", "fma", "ldexp", "lround", "llrint"]
    for suffix in ("", "f")
}


class Program:
    """Each case is a body that makes the integer `%r` from `%a`, `%b` and `%c`, and the inputs to try."""

    def __init__(self):
        self.functions, self.calls, self.labels = [], [], []

    def add(self, body, type_, result_bits, inputs):
        name = f"@f{len(self.functions)}"
        widen = f"{'zext' if result_bits < 128 else 'bitcast'} i{result_bits} %r to i128"
        steps = body
        if result_bits > 128:  # A digest of two halves.
            t, widen = f"i{result_bits}", "xor i128 %lower, %thrice"
            steps += f"\n%lower = trunc {t} %r to i128\n%above = lshr {t} %r, 128"
            steps += f"\n%upper = trunc {t} %above to i128\n%thrice = mul i128 %upper, 3"
        self.functions.append(
            f"define void {name}(i32 %case, {type_} %a, {type_} %b, {type_} %c) {{\n{steps}\n"
            f"%shown = {widen}\ncall void @show(i32 %case, i128 %shown)\nret void\n}}"
        )
        for values in inputs:
            args = ", ".join(f"{type_} {value}" for value in values)
            self.calls.append(f"call void {name}(i32 {len(self.calls)}, {args})")
            self.labels.append(f"{body} with {values}")

    def check(self):
        main = ["define i32 @main() {", *self.calls, "ret i32 0\n}"]
        text = "\n".join([PRELUDE, *self.functions, *main])
        expected = run(lli(), "-O0", "--dlopen=libgcc_s.so.1", "-", input=text).stdout.splitlines()
        module = read_module(text)
        for fn in module.functions():
            verify(fn)
        lines = []

        def sprintf(_line, _format, case, high, low):
            lines.append(f"{case} {high & MASK:x} {low & MASK:x}")
            return 0

        interpreter = interpreter_with_libc(module)
        interpreter.host.update(HOST, sprintf=sprintf, puts=lambda _: 0)
        interpreter.call("main", [])
        assert dict(zip(self.labels, lines, strict=True)) == dict(zip(self.labels, expected, strict=True))


def integer_inputs(bits, count=14):
    rng = random.Random(bits)
    top = 1 << bits - 1
    edges = [0, 1, 2, -1, -2, top, top - 1, top + 1, 1 << bits // 2, (1 << bits // 2) - 1, 2**64, MASK]

    def pick():
        number = rng.choice(edges) if rng.random() < 0.5 else rng.getrandbits(rng.randint(1, bits))
        return (number if rng.random() < 0.7 else -number) % (2 * top)

    fixed = [(top, 2 * top - 1, 0), (top, 1, 1), (0, 0, bits % (2 * top)), (top - 1, top - 1, top)]
    return fixed + [(pick(), pick(), pick()) for _ in range(count)]


@pytest.mark.parametrize("bits", [1, 2, 7, 8, 24, 32, 33, 48, 63, 64, 65, 72, 96, 127, 128, 136, 256])
def test_integers(bits):
    program, t, inputs = Program(), f"i{bits}", integer_inputs(bits)
    amounts = [(a, b % bits, c) for a, b, c in inputs] + [(inputs[-1][0], n % bits, 0) for n in (63, 64, 65)]
    divisible = [(a, b, c) for a, b, c in inputs if b != 0 and (a, b) != (1 << bits - 1, (1 << bits) - 1)]

    def intrinsic(name, args, cases=inputs):
        program.add(f"%r = call {t} @llvm.{name}.{t}({args})", t, bits, cases)

    for ops, cases in [("add sub mul and or xor", inputs), ("shl lshr ashr", amounts)]:
        for op in ops.split():
            program.add(f"%r = {op} {t} %a, %b", t, bits, cases)
    for op in "sdiv udiv srem urem".split():
        program.add(f"%r = {op} {t} %a, %b", t, bits, divisible[-2:] if bits > 128 else divisible)
    for op in "shl lshr ashr".split():
        for amount in sorted({0, 1 % bits, 64 % bits, bits - 1}):
            program.add(f"%r = {op} {t} %a, {amount}", t, bits, inputs[-3:])
    for test in "eq ne slt sle sgt sge ult ule ugt uge".split():
        program.add(f"%r = icmp {test} {t} %a, %b", t, 1, inputs)
    for other in (1, 5, 32, 40, 64, 100, 128, 200):
        for cast in ["trunc"] if other < bits else ["zext", "sext"] if other > bits else []:
            program.add(f"%r = {cast} {t} %a to i{other}", t, other, inputs[:8])
    for cast in ("sitofp", "uitofp"):
        program.add(f"%x = {cast} {t} %a to double\n%r = bitcast double %x to i64", t, 64, inputs)
    if bits <= 64:
        product = f"%x = sext {t} %a to i128\n%y = sext {t} %b to i128\n%r = mul i128 %x, %y"
        program.add(product, t, 128, inputs)
        program.add(product.replace("sext", "zext"), t, 128, inputs)
    for name in "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split():
        intrinsic(name, f"{t} %a, {t} %b")
    for name in ("sshl.sat", "ushl.sat"):
        intrinsic(name, f"{t} %a, {t} %b", amounts)
    for name in ("abs", "ctlz", "cttz"):
        intrinsic(name, f"{t} %a, i1 false")
    for name in ["ctpop", "bitreverse"] + ["bswap"] * (bits % 16 == 0):
        intrinsic(name, f"{t} %a")
    for name in ("fshl", "fshr") if bits != 136 else ():  # lli cannot compile those.
        intrinsic(name, f"{t} %a, {t} %b, {t} %c")
        intrinsic(name, f"{t} %a, {t} %a, {t} %c")
    for name in ("scmp", "ucmp") if bits > 1 else ():
        program.add(f"%r = call i8 @llvm.{name}.i8.{t}({t} %a, {t} %b)", t, 8, inputs)
    for name in "sadd uadd ssub usub smul umul".split():
        call = f"%p = call {{{t}, i1}} @llvm.{name}.with.overflow.{t}({t} %a, {t} %b)"
        program.add(f"{call}\n%r = extractvalue {{{t}, i1}} %p, 0", t, bits, inputs[:6])
        program.add(f"{call}\n%r = extractvalue {{{t}, i1}} %p, 1", t, 1, inputs)
    slot = "%m = alloca i256, align 16\nstore i128 -1, ptr %m\n"
    program.add(f"{slot}store {t} %a, ptr %m\n%r = load {t}, ptr %m", t, bits, inputs)
    if bits % 8 == 0:
        program.add(f"{slot}store {t} %a, ptr %m\n%r = load i128, ptr %m", t, 128, inputs)
    program.check()


@pytest.mark.parametrize(("t", "bits"), [("float", 32), ("double", 64)])
def test_floats(t, bits):
    def literal(number):
        return "0x" + struct.pack(">d", number).hex()

    tiny = 2.0**-140 if bits == 32 else 5e-324
    numbers = [0.0, -0.0, 0.5, -1.0, 2.5, -3.5, 127.5, 128.0, -129.0, 2.0**31, -(2.0**63), 2.0**64, 2.0**100]
    numbers += [tiny, -tiny, math.inf, -math.inf, math.nan]
    rng = random.Random(bits)
    triples = [(a, rng.choice(numbers), rng.choice(numbers)) for a in numbers]
    inputs = [tuple(map(literal, triple)) for triple in triples]
    zeros = [(literal(0.0), literal(-0.0), literal(0.0)), (literal(-0.0), literal(0.0), literal(0.0))]
    small = inputs[:9]
    program, f = Program(), f"f{bits}"

    def real(expression, cases=inputs):
        """Which NaN comes out is left open."""
        body = f"%x = {expression}\n%nan = fcmp uno {t} %x, %x\n%bits = bitcast {t} %x to i{bits}\n"
        program.add(f"{body}%r = select i1 %nan, i{bits} -1, i{bits} %bits", t, bits, cases)

    for name in [*UNARY_LIBM, "sqrt", "fabs"]:
        real(f"call {t} @llvm.{name}.{f}({t} %a)")
    for name in ("copysign", "pow", "minimum", "maximum"):
        real(f"call {t} @llvm.{name}.{f}({t} %a, {t} %b)", inputs + zeros)
    for name in ("minnum", "maxnum"):
        real(f"call {t} @llvm.{name}.{f}({t} %a, {t} %b)", inputs[2:])
    real(f"call {t} @llvm.fma.{f}({t} %a, {t} %b, {t} %c)")
    real(f"call {t} @llvm.ldexp.{f}.i32({t} %a, i32 -3)")
    real(f"frem {t} %a, %b")
    real(f"fneg fast {t} %a", small[2:])
    for name in ("lround", "llrint"):
        program.add(f"%r = call i64 @llvm.{name}.i64.{f}({t} %a)", t, 64, small)
    for test in "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split():
        program.add(f"%r = fcmp {test} {t} %a, %b", t, 1, inputs + zeros)
    for mask in [0, 1023, 3, 504, 516, 264, *(1 << bit for bit in range(10)), 341, 682]:
        program.add(f"%r = call i1 @llvm.is.fpclass.{f}({t} %a, i32 {mask})", t, 1, inputs)
    for width in (8, 13, 32, 64, 100, 128):
        for name in ("fptosi", "fptoui"):
            program.add(f"%r = call i{width} @llvm.{name}.sat.i{width}.{f}({t} %a)", t, width, inputs)
        program.add(f"%r = fptosi {t} %a to i{width}", t, width, inputs[:7])
    program.check()


@pytest.mark.parametrize(
    ("t", "bits"), [("half", 16), ("fp128", 128), *[("x86_fp80", 80)] * (CPU == "x86_64")]
)
def test_other_float_formats(t, bits):
    """Each input is two integers, whose quotient fills all the digits."""
    program = Program()
    inputs = [
        (1, 3, 7),
        (-5, 2, 9),
        (0, -1, 1),
        (1, 0, -3),
        (0, 0, 2),
        (2**62 + 1, -7, 2**40),
        (1, 60001, 1000),
    ]
    start = "".join(f"%{name}1 = sitofp i64 %{name} to {t}\n" for name in "abc") + f"%x = fdiv {t} %a1, %b1\n"

    def real(expression, type_=t, width=bits):
        nan = f"%nan = fcmp uno {type_} %y, %y\n%bits = bitcast {type_} %y to i{width}\n"
        choice = f"%r = select i1 %nan, i{width} -1, i{width} %bits"
        program.add(f"{start}%y = {expression}\n{nan}{choice}", "i64", width, inputs)

    for op in ("fadd", "fsub", "fmul", "fdiv"):
        real(f"{op} {t} %x, %c1")
    real(f"fneg {t} %x")
    real(f"uitofp i64 %a to {t}")
    real(f"call {t} @llvm.copysign.f{bits}({t} %c1, {t} %b1)")
    for other, width in [("float", 32), ("double", 64)]:
        real(f"{'fpext' if bits < width else 'fptrunc'} {t} %x to {other}", other, width)
    for test in "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split():
        program.add(f"{start}%r = fcmp {test} {t} %x, %a1", "i64", 1, inputs)
    for mask in (3, 504, 516, 264, 144, 96):
        program.add(f"{start}%r = call i1 @llvm.is.fpclass.f{bits}({t} %x, i32 {mask})", "i64", 1, inputs)
    for width in (16, 64, 128, 200):
        program.add(f"{start}%r = fptosi {t} %x to i{width}", "i64", width, inputs[:3])
    program.add(f"{start}%r = call i32 @llvm.fptosi.sat.i32.f{bits}({t} %x)", "i64", 32, inputs)
    program.check()


def test_atomics_and_va_arg():
    program, inputs = Program(), integer_inputs(16, 4)
    memory = "%m = alloca i16\nstore atomic i16 %a, ptr %m release, align 2\n"
    finish = "\n%new = load atomic i16, ptr %m acquire, align 2\n%s = shl i16 %new, 1\n%r = xor i16 %s, %old"
    for op in "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap".split():
        program.add(f"{memory}%old = atomicrmw {op} ptr %m, i16 %b acq_rel{finish}", "i16", 16, inputs)
    for expected in ("%a", "%c"):
        exchange = f"%p = cmpxchg ptr %m, i16 {expected}, i16 %b release acquire\nfence seq_cst\n"
        program.add(f"{memory}{exchange}%old = extractvalue {{i16, i1}} %p, 0{finish}", "i16", 16, inputs)
    program.functions.append("""define i64 @second(i32 %n, ...) {
        %list = alloca [4 x i64]
        call void @llvm.va_start(ptr %list)
        %x = va_arg ptr %list, double
        %y = va_arg ptr %list, i64
        ret i64 %y }""")
    if CPU == "x86_64":  # Elsewhere LLVM leaves `va_arg` to front ends.
        program.add("%r = call i64 (i32, ...) @second(i32 0, double 1.0, i64 %a)", "i64", 64, inputs)
    program.check()


@pytest.mark.parametrize(("count", "lane"), [(4, 32), (16, 8), (3, 24), (24, 3), (2, 64), (4, 8)])
def test_vectors(count, lane):
    program, bits = Program(), count * lane
    t, v, mask, suffix = f"i{bits}", f"<{count} x i{lane}>", f"<{count} x i1>", f"v{count}i{lane}"
    inputs, order = (
        integer_inputs(bits, 3)[3:],
        ", ".join(f"i32 {(5 * n + 1) % (2 * count)}" for n in range(count)),
    )
    start = f"%x = bitcast {t} %a to {v}\n%y = bitcast {t} %b to {v}\n%less = icmp slt {v} %x, %y\n"
    program.functions.append(f"define {v} @difference({v} %x, {v} %y) {{ %r = sub {v} %x, %y\nret {v} %r }}")
    steps = [
        f"%z = mul {v} %x, %y",
        f"%z = ashr {v} %x, splat (i{lane} 2)",
        f"%z = select {mask} %less, {v} %x, {v} %y",
        f"%z = sext {mask} %less to {v}",
        f"%z = shufflevector {v} %x, {v} %y, <{count} x i32> <{order}>",
        f"%i = and {t} %c, 1\n%e = extractelement {v} %y, {t} %i\n"
        f"%z = insertelement {v} %x, i{lane} %e, {t} %i",
        f"%z = call {v} @llvm.uadd.sat.{suffix}({v} %x, {v} %y)",
        f"%z = call {v} @llvm.vector.reverse.{suffix}({v} %x)",
        f"%z = call {v} @difference({v} %x, {v} %y)",
        f"%p = call {{{v}, {mask}}} @llvm.sadd.with.overflow.{suffix}({v} %x, {v} %y)\n"
        f"%o = extractvalue {{{v}, {mask}}} %p, 1\n%z = zext {mask} %o to {v}",
        f"%m = alloca {v}\nstore {t} %a, ptr %m\n%z = load {v}, ptr %m",
    ]
    if lane in (8, 32, 64):
        where = f"%m = alloca {v}\nstore {v} %x, ptr %m\n%i = and {v} %y, splat (i{lane} 1)\n"
        where += f"%ps = getelementptr i{lane}, ptr %m, {v} %i\n"
        steps += [
            f"{where}%z = call {v} @llvm.masked.gather.{suffix}.v{count}p0"
            f"(<{count} x ptr> %ps, i32 1, {mask} %less, {v} %y)",
            f"{where}call void @llvm.masked.store.{suffix}.p0({v} %y, ptr %m, i32 1, {mask} %less)\n"
            f"%z = load {v}, ptr %m",
        ]
    for step in steps:
        program.add(f"{start}{step}\n%r = bitcast {v} %z to {t}", t, bits, inputs)
    for name in ("add", "xor", "smin", "umax"):
        program.add(f"{start}%r = call i{lane} @llvm.vector.reduce.{name}.{suffix}({v} %x)", t, lane, inputs)
    program.add(f"{start}%r = bitcast {mask} %less to i{count}", t, count, inputs)
    program.check()


def test_aggregates_pairs_and_constant_expressions():
    program, inputs = Program(), integer_inputs(64, 4)
    record = "{ i8, [2 x i40], <{ i8, i128 }> }"
    pair = "<2 x float>"
    for body in [
        f"""%m = alloca {record}
        %s = insertvalue {record} {{ i8 1, [2 x i40] [i40 -1, i40 7],
            <{{ i8, i128 }}> zeroinitializer }}, i8 9, 2, 0
        %n = trunc i64 %a to i40
        %t = insertvalue {record} %s, i40 %n, 1, 1
        %less = icmp slt i64 %a, %b
        %u = select i1 %less, {record} %s, {record} %t
        store {record} %u, ptr %m
        %i = and i64 %c, 1
        %p = getelementptr inbounds {record}, ptr %m, i32 0, i32 1, i64 %i
        %x = load i40, ptr %p
        %r = sext i40 %x to i64""",
        f"""%x = bitcast i64 %a to {pair}
        %e = extractelement {pair} %x, i64 1
        %y = insertelement {pair} <float 1.0, float poison>, float %e, i32 1
        %z = shufflevector {pair} %x, {pair} %y, <2 x i32> <i32 3, i32 2>
        %r = bitcast {pair} %z to i64""",
        f"%x = fmul {pair} <float 1.5, float -2.0>, splat (float 4.0)\n%r = bitcast {pair} %x to i64",
        "%r = add i64 %a, ptrtoint (ptr getelementptr ({ i8, i64, i16 }, ptr null, i32 1, i32 2) to i64)",
        """%m = alloca [40 x i64]
        store [40 x i64] zeroinitializer, ptr %m
        %p = getelementptr i64, ptr %m, i8 39
        %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8)
        %r = load i64, ptr %q""",
        '%r = call i64 asm sideeffect "", "=r,r,0,~{memory}"(i64 %a, i64 %b)',
        "%r = call i64 @llvm.expect.i64(i64 %a, i64 1)",
        "%x = call i1 @llvm.is.constant.i64(i64 %a)\n%r = zext i1 %x to i64",
        "%p = inttoptr i64 %a to ptr\n%r = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 0, i1 1, i1 0)",
    ]:
        program.add(body, "i64", 64, inputs)
    program.check()
