"""Every AArch64 encoding, as capstone reads it back."""

import random
import re

import capstone
import pytest

from ophid.ir.bits import float_bits, wrap
from ophid.ir.graph import HAS_IMM, VOLATILE, Block, Cfg, Value
from ophid.ir.ops import ADDR, CONST, PARAM
from ophid.ir.symbols import INTERNAL, Variable
from ophid.ir.types import F32, F64, FLAGS, I1, I8, I32, I64, PTR
from ophid.link.image import EXECUTABLE, Image
from ophid.machine.assembler import ALWAYS, Output
from ophid.machine.frame import Frame
from ophid.machine.ops import STACK_ADDR, Address, MachineOp
from ophid.machine.registers import FIRST_FLOAT, FIRST_SLOT
from ophid.targets.aarch64 import opcodes as a64
from ophid.targets.aarch64 import ops as m
from ophid.targets.aarch64.assembler import if_bit_clear, if_zero
from ophid.targets.aarch64.immediates import NO_FIT, field_from, field_to, float_field, logical_field
from ophid.targets.aarch64.target import TARGET

DECODER = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
V0, V7, V8, V9, V15, V30 = (FIRST_FLOAT + number for number in (0, 7, 8, 9, 15, 30))
CONDITIONS = "eq ne hs lo mi pl vs vc hi ls ge lt gt le".split()


def assembler(**frame_fields):
    frame = Frame()
    for name, value in frame_fields.items():
        setattr(frame, name, value)
    asm = TARGET.assembler(Output(Image("test", TARGET.architecture), False), frame)
    asm.label_count = 3
    return asm


def finish(asm):
    section = asm.output.image.section(".text", EXECUTABLE)
    asm.finish(section, 4, TARGET.relative32)
    return section


def listing(asm):
    """The instructions, with numbers in decimal and each relocation in braces."""
    section = finish(asm)
    code = section.chunks[0][1]
    lines = [f"{name} {operands}".strip() for _, _, name, operands in DECODER.disasm_lite(code, 0)]
    assert 4 * len(lines) == len(code)
    for each in section.relocations:
        lines[each.offset // 4] += f" {{{each.kind.name.removeprefix('R_AARCH64_')}{each.addend:+}}}"
    return re.sub(r"0x[0-9a-f]+", lambda number: str(int(number[0], 16)), "; ".join(lines))


def variable(local=True):
    symbol = Variable("v", 64, 8)
    if local:
        symbol.initialized, symbol.linkage = True, INTERNAL
    return symbol


def address(offset=0, **fields):
    operand = Address(offset)
    for name, value in fields.items():
        setattr(operand, name, value)
    return operand


def instruction(op, width, place, places, imm=None, bits=0, tests=None, types=(I64, I64), aux=None, cond=0):
    """`imm` is an immediate operand, `bits` a shift or an extension, and `tests` an incoming condition."""
    args = [Value(0, PARAM, types[1], [], 0, None, 0) for _ in places]
    if tests is not None:
        args.append(Value(0, m.CMP, FLAGS, [], 0, None, 0))
        args[-1].cond = tests
    v = Value(0, op, types[0], args, bits if imm is None else imm, aux, 0)
    v.flags = 0 if imm is None else HAS_IMM
    v.width, v.place, v.places, v.cond = width, place, places, cond
    cfg = Cfg()
    v.block = Block(0, cfg)
    v.block.connect(Block(1, cfg))
    v.block.connect(Block(2, cfg))
    return v


def sizes(width):
    return {"r": "x" if width == 64 else "w", "f": "d" if width == 64 else "s"}


def both(op, place, places, text, **fields):
    """At each width: `{r}` and `{f}` are the prefixes of its registers."""
    return [(instruction(op, w, place, places, **fields), text.format(**sizes(w))) for w in (32, 64)]


def one(op, width, place, places, text, **fields):
    return [(instruction(op, width, place, places, **fields), text)]


def integer_cases():
    yield from one(m.LDR, 8, 1, [2], "ldrb w1, [x2], #1", aux=address(base=0, step=1))
    yield from one(m.LDRS_X, 32, 1, [2], "ldrsw x1, [x2], #255", aux=address(base=0, step=255))
    yield from one(m.STR, 64, -1, [33, 2], f"str d1, [x2], #{2**64 - 256}", aux=address(base=1, step=-256))
    for name in "add sub adds subs and ands orr eor bic orn eon".split():
        op = getattr(m, name.upper())
        yield from both(op, 28, [0, 15], name + " {r}28, {r}0, {r}15")
        yield from one(op, 8, 0, [28, 1], name + " w0, w28, w1")
        for shift in ("lsl", "lsr", "asr"):
            bits = getattr(a64, shift.upper()) | 31 << 10
            yield from both(op, 1, [2, 3], f"{name} {{r}}1, {{r}}2, {{r}}3, {shift} #31", bits=bits)
    for name, opposite in ("add", "sub"), ("sub", "add"), ("adds", "subs"), ("subs", "adds"):
        op = getattr(m, name.upper())
        yield from both(op, 1, [2], name + " {r}1, {r}2, #4095", imm=4095)
        yield from both(op, 1, [2], opposite + " {r}1, {r}2, #4095, lsl #12", imm=-4095 << 12)
        for code, extend in (0, "uxtb"), (1, "uxth"), (2, "uxtw"), (4, "sxtb"), (5, "sxth"), (6, "sxtw"):
            bits = a64.EXTENDED | code << 13 | 4 << 10
            yield from one(op, 64, 1, [2, 3], f"{name} x1, x2, w3, {extend} #4", bits=bits)
    for name in "and", "ands", "orr", "eor":
        op = getattr(m, name.upper())
        yield from both(op, 1, [2], name + " {r}1, {r}2, #4080", imm=4080)
        yield from one(op, 64, 1, [2, 3], name + " x1, x2, x3, ror #63", bits=a64.ROR | 63 << 10)
    for op, name in (m.LSLV, "lsl"), (m.LSRV, "lsr"), (m.ASRV, "asr"), (m.RORV, "ror"), (m.MADD, "mul"):
        yield from both(op, 1, [28, 3], name + " {r}1, {r}28, {r}3")
    for op in m.SDIV, m.UDIV:
        yield from both(op, 1, [28, 3], op.name + " {r}1, {r}28, {r}3")
    for op in m.NEG, m.MVN, m.CLZ, m.RBIT, m.REV:
        yield from both(op, 28, [2], op.name + " {r}28, {r}2")
    for op in m.MADD, m.MSUB:
        yield from both(op, 1, [2, 3, 28], op.name + " {r}1, {r}2, {r}3, {r}28")
    for op in m.SMADDL, m.UMADDL:
        yield from one(op, 64, 1, [2, 3, 4], op.name + " x1, w2, w3, x4")
        yield from one(op, 64, 1, [2, 3], op.name[0] + "mull x1, w2, w3")
    for op in m.SMULH, m.UMULH:
        yield from one(op, 64, 1, [2, 3], op.name + " x1, x2, x3")
    yield from both(m.NEG, 1, [2], "neg {r}1, {r}2, asr #3", bits=a64.ASR | 3 << 10)
    yield from one(m.UXTW, 32, 1, [1], "mov w1, w1")
    for width in 32, 64:
        r = sizes(width)["r"]
        for op, field, text in [
            (m.UBFM, field_to(3, width, width), "lsl {r}1, {r}2, #3"),
            (m.UBFM, field_from(3, width, width), "lsr {r}1, {r}2, #3"),
            (m.SBFM, field_from(3, width, width), "asr {r}1, {r}2, #3"),
            (m.UBFM, field_from(3, 7, width), "ubfx {r}1, {r}2, #3, #7"),
            (m.SBFM, field_from(3, 7, width), "sbfx {r}1, {r}2, #3, #7"),
            (m.UBFM, field_to(3, 7, width), "ubfiz {r}1, {r}2, #3, #7"),
            (m.SBFM, field_to(3, 7, width), "sbfiz {r}1, {r}2, #3, #7"),
            (m.SBFM, field_from(0, 8, width), "sxtb {r}1, w2"),
        ]:
            yield from one(op, width, 1, [2], text.format(r=r), imm=field)
    yield from both(m.EXTR, 1, [2, 3], "extr {r}1, {r}2, {r}3, #31", imm=31)
    yield from both(m.EXTR, 1, [2, 2], "ror {r}1, {r}2, #1", imm=1)
    yield from both(m.CNT, 1, [2], "fmov {f}31, {r}2; cnt v31.8b, v31.8b; addv b31, v31.8b; fmov w1, s31")
    yield from one(m.SMUL_CHECKED, 32, 1, [1, 2], "smull x1, w1, w2; cmp x1, w1, sxtw")
    yield from one(m.UMUL_CHECKED, 32, 1, [1, 2], "umull x1, w1, w2; cmp x1, w1, uxtw")
    yield from one(m.SMUL_CHECKED, 64, 1, [1, 2], "smulh x16, x1, x2; mul x1, x1, x2; cmp x16, x1, asr #63")
    yield from one(m.UMUL_CHECKED, 64, 1, [1, 2], "umulh x16, x1, x2; mul x1, x1, x2; cmp x16, xzr, asr #63")


def condition_cases():
    for op in m.CMP, m.CMN, m.TST:
        yield from both(op, -1, [1, 28], op.name + " {r}1, {r}28")
        yield from both(op, -1, [1], op.name + " {r}1, #7", imm=7)
    yield from both(m.CMP, -1, [1], "cmn {r}1, #7", imm=-7)
    yield from both(m.CCMP_AND, -1, [1, 2], "ccmp {r}1, {r}2, #4, lt", tests=a64.LT, cond=a64.NE)
    yield from both(m.CCMP_OR, -1, [1], "ccmp {r}1, #31, #2, ge", imm=31, tests=a64.LT, cond=a64.HI)
    for code, name in enumerate(CONDITIONS):
        yield from one(m.CSET, 32, 28, [], f"cset w28, {name}", tests=code)
        yield from one(m.B_COND, 0, -1, [], f"b.{name} #4", tests=code)
    for op in m.CSEL, m.CSINC, m.CSINV, m.CSNEG:
        yield from both(op, 1, [2, 3], op.name + " {r}1, {r}2, {r}3, le", tests=a64.LE)
        yield from both(op, 1, [2], op.name + " {r}1, {r}2, {r}zr, hs", tests=a64.HS)
    for op in m.CBZ, m.CBNZ:
        yield from both(op, -1, [28], op.name + " {r}28, #4")
    for op in m.TBZ, m.TBNZ:
        yield from one(op, 64, -1, [28], op.name + " w28, #31, #4", imm=31)
        yield from one(op, 64, -1, [28], op.name + " x28, #63, #4", imm=63)
    table = "adrp x16, #0 {ADR_PREL_PG_HI21+0}; add x16, x16, #0 {ADD_ABS_LO12_NC+0}"
    jump = "ldrsw x17, [x16, x3, lsl #2]; add x16, x16, x17; br x16"
    yield from one(m.BR_TABLE, 64, -1, [3], f"{table}; {jump}", aux=[0, 1])
    yield from one(m.BRK, 0, -1, [], "brk #1")


def float_cases():
    for op in m.FADD, m.FSUB, m.FMUL, m.FNMUL, m.FDIV:
        yield from both(op, V30, [V0, V15], op.name + " {f}30, {f}0, {f}15")
    for op in m.FMADD, m.FMSUB, m.FNMADD, m.FNMSUB:
        yield from both(op, V0, [V7, V8, V30], op.name + " {f}0, {f}7, {f}8, {f}30")
    for op in m.FNEG, m.FABS, m.FSQRT:
        yield from both(op, V0, [V30], op.name + " {f}0, {f}30")
    yield from both(m.FCMP, -1, [V7, V30], "fcmp {f}7, {f}30")
    yield from both(m.FCMP_ZERO, -1, [V7], "fcmp {f}7, #0.0")
    yield from both(m.FCMP_NAN_EQUAL, -1, [V7, V30], "fcmp {f}7, {f}30; fccmp {f}7, {f}30, #4, vc")
    yield from both(m.FCSEL, V0, [V7, V30], "fcsel {f}0, {f}7, {f}30, mi", tests=a64.MI)
    yield from one(m.FCVT, 64, V0, [V7], "fcvt d0, s7")
    yield from one(m.FCVT, 32, V0, [V7], "fcvt s0, d7")
    for type_, f, r in (F32, "s", "w"), (F64, "d", "x"):
        for op in m.SCVTF, m.UCVTF:
            yield from both(op, V30, [28], f"{op.name} {f}30, {{r}}28", types=(type_, I64))
        for op in m.FCVTZS, m.FCVTZU:
            yield from both(op, 28, [V30], f"{op.name} {{r}}28, {f}30", types=(I64, type_))
        yield from one(m.FMOV_TO_FLOAT, type_.bits, V7, [1], f"fmov {f}7, {r}1", types=(type_, I64))
        yield from one(m.FMOV_TO_GENERAL, type_.bits, 1, [V7], f"fmov {r}1, {f}7", types=(I64, type_))


def memory_cases():
    for op, width, place, name, register in [
        *((op, 1, 1, op.name + "b", "w1") for op in (m.LDR, m.STR)),
        *((op, 8, 1, op.name + "b", "w1") for op in (m.LDR, m.STR)),
        *((op, 16, 1, op.name + "h", "w1") for op in (m.LDR, m.STR)),
        *((op, 32, 1, op.name, "w1") for op in (m.LDR, m.STR)),
        *((op, 64, 28, op.name, "x28") for op in (m.LDR, m.STR)),
        *((op, 32, V30, op.name, "s30") for op in (m.LDR, m.STR)),
        *((op, 64, V0, op.name, "d0") for op in (m.LDR, m.STR)),
        (m.LDRS_W, 8, 1, "ldrsb", "w1"),
        (m.LDRS_W, 16, 1, "ldrsh", "w1"),
        (m.LDRS_X, 8, 1, "ldrsb", "x1"),
        (m.LDRS_X, 16, 1, "ldrsh", "x1"),
        (m.LDRS_X, 32, 1, "ldrsw", "x1"),
    ]:
        size = (width + 7) // 8
        scale = size.bit_length() - 1
        places, base = ([place, 2, 3], 1) if op is m.STR else ([2, 3], 0)
        access, unscaled = f"{name} {register}", f"{name[:2]}u{name[2:]} {register}"
        low_bits = f"{{LDST{8 * size}_ABS_LO12_NC+8}}"
        sxtw = f"sxtw #{scale}" if scale else "sxtw"
        for operand, text in [
            (address(4095 * size, base=base), f"{access}, [x2, #{4095 * size}]"),
            (address(-256, base=base), f"{unscaled}, [x2, #-256]"),
            (address(65536 + 8, base=base), f"add x16, x2, #16, lsl #12; {access}, [x16, #8]"),
            (address(base=base, index=base + 1, extend=a64.UXTX), f"{access}, [x2, x3]"),
            (address(base=base, index=base + 1, extend=a64.UXTW), f"{access}, [x2, w3, uxtw]"),
            (address(base=base, index=base + 1, extend=a64.SXTW, shift=scale), f"{access}, [x2, w3, {sxtw}]"),
            (address(8, area=Frame().spills), f"{access}, [sp, #8]"),
            (
                address(8, symbol=variable()),
                f"adrp x16, #0 {{ADR_PREL_PG_HI21+8}}; {access}, [x16] {low_bits}",
            ),
        ]:
            yield from one(op, width, place, places, text, aux=operand)
    yield from both(m.STR, -1, [2], "str {r}zr, [x2]", imm=0, aux=address(base=0))
    offset = "adrp x1, #0 {TLSIE_ADR_GOTTPREL_PAGE21+0}; ldr x1, [x1] {TLSIE_LD64_GOTTPREL_LO12_NC+0}"
    yield from one(
        m.THREAD_ADDRESS, 64, 1, [], f"mrs x16, tpidr_el0; {offset}; add x1, x16, x1", aux=variable()
    )
    yield from one(m.READ_SP, 64, 1, [], "mov x1, sp")
    yield from one(m.WRITE_SP, 64, -1, [1], "mov sp, x1")
    loop = "b #12; ldr xzr, [sp]; sub sp, sp, #1, lsl #12; cmp sp, x16; b.hi #8"
    yield from one(
        m.GROW_STACK, 64, 1, [1], f"sub x16, sp, x1; {loop}; mov sp, x16; ldr xzr, [sp]; mov x1, sp"
    )


CASES = [*integer_cases(), *condition_cases(), *float_cases(), *memory_cases()]
OPS = [op for op in vars(m).values() if isinstance(op, MachineOp)]


@pytest.mark.parametrize("op", OPS, ids=repr)
def test_instruction(op):
    cases = [(v, text) for v, text in CASES if v.op is op]
    assert cases, "this instruction has no test"
    for v, text in cases:
        asm = assembler()
        asm.next_block = v.block.succs[1].target
        op.encode(asm, v)
        asm.bind(1)
        asm.bind(2)
        assert listing(asm) == text


@pytest.mark.parametrize("width", [32, 64])
def test_every_logical_immediate(width):
    numbers = set()
    for size in (2, 4, 8, 16, 32, 64)[: width.bit_length() - 1]:
        for ones in range(1, size):
            pattern = ("1" * ones).zfill(size) * (width // size)
            numbers |= {int(pattern[turn:] + pattern[:turn], 2) for turn in range(size)}
    assert len(numbers) == {32: 1302, 64: 5334}[width]
    asm = assembler()
    for number in sorted(numbers):
        m.EOR.encode(asm, instruction(m.EOR, width, 1, [2], imm=wrap(number, width)))
        near_miss = number ^ 1 << number % 61 % width
        assert (logical_field(wrap(near_miss, width), width) != NO_FIT) == (near_miss in numbers)
    assert [int(found) % 2**width for found in re.findall(r"#(-?\d+)", listing(asm))] == sorted(numbers)


def constant(register, type_, number, op=CONST, aux=None, **frame_fields):
    asm = assembler(**frame_fields)
    asm.load_constant(register, Value(0, op, type_, [], number, aux, 0), True)
    return listing(asm)


def run_moves(text):
    """What x1 holds after a run of `mov`, `movk` and their kin."""
    held = None
    for name, size, number, shift in re.findall(
        r"(\w+) ([wx])1, (?:[wx]zr, )?#(-?\d+)(?:, lsl #(\d+))?", text
    ):
        piece = int(number) << int(shift or 0)
        if name == "movk":
            piece |= held & ~(0xFFFF << int(shift or 0))
        held = (~piece if name == "movn" else piece) % 2 ** (64 if size == "x" else 32)
    return held


@pytest.mark.parametrize("type_", [I32, I64, F32, F64], ids=repr)
def test_integer_constants(type_):
    choose = random.Random(1).choice
    for _ in range(500):
        pieces = [choose([0, 0, 0xFFFF, 0xFFFF, 1, 0x8000, 0x5555, 0xFF00, 0x1234]) for _ in range(4)]
        number = sum(piece << 16 * index for index, piece in enumerate(pieces)) % 2**type_.bits
        text = constant(1, type_, wrap(number, type_.bits))
        assert run_moves(text) == number, text
        assert text.count(";") < max(1, 4 - max(pieces.count(0), pieces.count(0xFFFF))), text


@pytest.mark.parametrize("type_", [F32, F64], ids=repr)
def test_every_float_immediate(type_):
    for number in (sign * n / 16 * 2.0**e for sign in (1, -1) for n in range(16, 32) for e in range(-3, 5)):
        name, _, operand = constant(V7, type_, float_bits(number, type_)).partition(", #")
        assert (name, float(operand)) == (f"fmov {sizes(type_.bits)['f']}7", number)
    for number in 0.0, -0.0, 32.0, 1 / 16, 33 / 32, float("inf"), float("nan"):
        assert float_field(float_bits(number, type_), type_.bits) == NO_FIT


def test_other_constants():
    assert constant(1, I1, -1) == "mov w1, #1"
    assert run_moves(constant(1, I8, -1)) == 0xFFFFFFFF
    assert constant(V7, F64, 0) == "movi v7.2d, #0000000000000000"
    assert constant(V7, F32, float_bits(100.0, F32)) == "mov w16, #1120403456; fmov d7, x16"
    pooled = "adrp x16, #0 {ADR_PREL_PG_HI21+0}; ldr d7, [x16] {LDST64_ABS_LO12_NC+0}"
    assert constant(V7, F64, float_bits(0.1, F64)) == pooled


def test_addresses():
    near = "adrp x1, #0 {{ADR_PREL_PG_HI21{0:+}}}; add x1, x1, #0 {{ADD_ABS_LO12_NC{0:+}}}"
    far = "adrp x1, #0 {ADR_GOT_PAGE+0}; ldr x1, [x1] {LD64_GOT_LO12_NC+0}"
    assert constant(1, PTR, -8, ADDR, variable()) == near.format(-8)
    assert (
        constant(1, PTR, 2**40, ADDR, variable())
        == near.format(0) + f"; mov x16, #{2**40}; add x1, x1, x16, uxtx"
    )
    assert constant(1, PTR, 0, ADDR, variable(local=False)) == far
    assert constant(1, PTR, -8, ADDR, variable(local=False)) == far + "; sub x1, x1, #8"
    area = Frame().spills
    assert constant(1, PTR, 4104, STACK_ADDR, area) == "add x1, sp, #1, lsl #12; add x1, x1, #8"
    assert constant(1, PTR, 8, STACK_ADDR, area, grows=True, size=32) == "sub x1, x29, #24"


@pytest.mark.parametrize(
    ("destination", "source", "text"),
    [
        (28, 0, "mov x28, x0"),
        (V30, V0, "mov v30.16b, v0.16b"),
        (V7, 1, "fmov d7, x1"),
        (1, V7, "fmov x1, d7"),
        (1, FIRST_SLOT + 1, "ldr x1, [sp, #8]"),
        (FIRST_SLOT + 4095, V7, "str d7, [sp, #32760]"),
        (V7, FIRST_SLOT + 4097, "add x16, sp, #8, lsl #12; ldr d7, [x16, #8]"),
        (FIRST_SLOT + 2**21 + 1, 1, "mov w16, #16777216; add x16, sp, x16; str x1, [x16, #8]"),
    ],
)
def test_move(destination, source, text):
    asm = assembler()
    asm.move(destination, source)
    assert listing(asm) == text


@pytest.mark.parametrize(
    ("op", "width", "accesses", "text"),
    [
        (m.LDR, 64, [(1, 0), (2, 8)], "ldp x1, x2, [x2]"),
        (m.LDR, 32, [(1, 8), (3, 4), (4, 0)], "ldp w3, w1, [x2, #4]; ldr w4, [x2]"),
        (m.LDR, 32, [(V0, -256), (V7, -252)], "ldp s0, s7, [x2, #-256]"),
        (m.STR, 64, [(V7, 504), (V7, 512)], "stp d7, d7, [x2, #504]"),
        (m.STR, 64, [(2, 0), (2, 8)], "stp x2, x2, [x2]"),
        (m.LDR, 64, [(2, 0), (1, 8)], "ldr x2, [x2]; ldr x1, [x2, #8]"),
        (m.LDR, 64, [(1, 0), (1, 8)], "ldr x1, [x2]; ldr x1, [x2, #8]"),
        (m.LDR, 64, [(1, 0), (V0, 8)], "ldr x1, [x2]; ldr d0, [x2, #8]"),
        (m.LDR, 64, [(1, 4), (3, 12)], "ldur x1, [x2, #4]; ldur x3, [x2, #12]"),
        (m.STR, 64, [(1, 512), (3, 520)], "str x1, [x2, #512]; str x3, [x2, #520]"),
        (m.STR, 16, [(1, 0), (3, 2)], "strh w1, [x2]; strh w3, [x2, #2]"),
    ],
)
def test_neighbouring_accesses(op, width, accesses, text):
    asm = assembler()
    for register, offset in accesses:
        operand = address(offset, base=1)
        op.encode(asm, instruction(op, width, register, [register, 2], aux=operand))
    assert listing(asm) == text


@pytest.mark.parametrize("obstacle", ["label", "branch", "first volatile", "second volatile"])
def test_accesses_that_must_stay_apart(obstacle):
    asm = assembler()
    asm.bind(0)
    first, second = (instruction(m.LDR, 64, n, [2], aux=address(8 * n, base=0)) for n in (0, 1))
    first.flags, second.flags = (VOLATILE * (obstacle == f"{n} volatile") for n in ("first", "second"))
    m.LDR.encode(asm, first)
    if obstacle == "label":
        asm.bind(1)
    elif obstacle == "branch":
        asm.branch(a64.EQ, 0)
    m.LDR.encode(asm, second)
    assert listing(asm).count("ldr ") == 2


RECORD = "stp x29, x30, [sp, #-16]!; mov x29, sp"


@pytest.mark.parametrize(
    ("frame", "incoming", "text"),
    [
        ({}, 0, "ret"),
        ({"size": 32}, 32, "sub sp, sp, #32; add sp, sp, #32; ret"),
        ({"saved": [V8]}, 16, "str d8, [sp, #-16]!; ldr d8, [sp], #16; ret"),
        ({"has_calls": True}, 16, f"{RECORD}; ldp x29, x30, [sp], #16; ret"),
        (
            {"grows": True, "size": 16},
            32,
            f"{RECORD}; sub sp, sp, #16; mov sp, x29; ldp x29, x30, [sp], #16; ret",
        ),
        (
            {"saved": [19, 20, 28, V9, V15]},
            48,
            "stp x19, x20, [sp, #-48]!; stur x28, [sp, #16]; stp d9, d15, [sp, #32]; "
            "ldp d9, d15, [sp, #32]; ldur x28, [sp, #16]; ldp x19, x20, [sp], #48; ret",
        ),
        (
            {"size": 2**20 + 16},
            2**20 + 32,  # While the loop moves sp, only a frame record lets an unwinder find the caller.
            f"{RECORD}; mov w16, #256; sub sp, sp, #1, lsl #12; ldr xzr, [sp]; sub w16, w16, #1; "
            "cbnz w16, #12; sub sp, sp, #16; mov sp, x29; ldp x29, x30, [sp], #16; ret",
        ),
    ],
)
def test_frame(frame, incoming, text):
    asm = assembler(**frame)
    asm.settle_frame()
    asm.prologue()
    asm.epilogue()
    asm.ret()
    assert (listing(asm), asm.frame.incoming.offset) == (text, incoming)


def test_variadic_prologue():
    asm = assembler(varargs=Frame().new_area(192, 16), size=192)
    asm.settle_frame()
    asm.prologue()
    lines = listing(asm).split("; ")
    assert lines[:4] == ["sub sp, sp, #192", "mov x16, sp", "stp x0, x1, [x16]", "stp q0, q1, [x16, #64]"]
    assert lines[8:] == ["stp x6, x7, [x16, #48]", "stp q6, q7, [x16, #160]"]


def test_calls_and_padding():
    asm = assembler()
    asm.call(variable())
    asm.align(16)
    asm.call_register(28)
    assert listing(asm) == "bl #0 {CALL26+0}; nop; nop; nop; blr x28"


def test_tail_calls():
    asm = assembler()
    asm.call(variable(), True)
    asm.call_register(9, True)
    assert listing(asm) == "b #0 {JUMP26+0}; br x9"


@pytest.mark.parametrize(
    ("kind", "reach", "short", "opposite"),
    [
        (a64.LT, 2**20, "b.lt", "b.ge"),
        (if_zero(3, 64), 2**20, "cbz x3,", "cbnz x3,"),
        (if_bit_clear(3, 40) ^ 1, 2**15, "tbnz x3, #40,", "tbz x3, #40,"),
    ],
)
def test_branches_at_the_limit_of_their_reach(kind, reach, short, opposite):
    origin = 2**24

    def encoded(kind, distance):
        asm = assembler()
        asm.encode_branch(kind, distance, asm.branch_size(kind, distance))
        text = "; ".join(f"{i[2]} {i[3]}" for i in DECODER.disasm_lite(bytes(asm.code), origin))
        return re.sub(r"0x[0-9a-f]+", lambda number: str(int(number[0], 16)), text)

    for distance in reach - 4, -reach:
        assert encoded(kind, distance) == f"{short} #{origin + distance}"
    for distance in reach, -reach - 4:
        assert encoded(kind, distance) == f"{opposite} #{origin + 8}; b #{origin + distance}"
    assert encoded(ALWAYS, 2**27 - 4) == f"b #{origin + 2**27 - 4}"
