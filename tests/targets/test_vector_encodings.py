"""Every vector instruction and move, read back by capstone."""

import itertools
import re

import capstone
import pytest

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import HAS_IMM
from ophid.ir.module import Module
from ophid.ir.signature import plain_signature
from ophid.ir.types import F32, F64, I8, I16, I32, I64, V128, V256, VOID
from ophid.ir.vectors import lanes, vector_const
from ophid.link.image import EXECUTABLE, Image
from ophid.machine.assembler import Output
from ophid.machine.frame import Frame
from ophid.machine.ops import TIED, Address
from ophid.machine.registers import FIRST_FLOAT, FIRST_SLOT
from ophid.machine.selector import Selector
from ophid.targets import find_target
from ophid.targets.aarch64 import vectors as neon
from ophid.targets.x86_64 import vector_ops

DECODERS = {
    "x86_64": capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64),
    "aarch64": capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
}


class Bench:
    def __init__(self, cpu, vector_bits=128):
        self.cpu, self.target = cpu, find_target(cpu)
        self.fn = Function("f", plain_signature(VOID, []))
        self.image, frame = Image("test", self.target.architecture), Frame()
        frame.vector_bits = vector_bits
        self.asm = self.target.assembler(Output(self.image, False), frame)

    def listing(self):
        self.asm.finish(self.image.section(".text", EXECUTABLE), 1, self.target.relative32)
        found = list(DECODERS[self.cpu].disasm_lite(bytes(self.asm.code), 0))
        assert sum(size for _, size, _, _ in found) == len(self.asm.code)
        lines = "; ".join(f"{name} {operands}".strip() for _, _, name, operands in found)
        return re.sub("0x[0-9a-f]+", lambda number: str(int(number[0], 16)), lines)


# x86-64: the operands of the VEX form at 256 bits. d is the result, a to c the operands, and m memory.
# `x` makes one 128 bits wide, and `e` or `r` a general register.
FORMS = {
    r"movups_out": "m a",
    r"pmaskmov._out": "m a b",
    r"pmaskmov.": "d a m",
    r"movd_out": "ed xa",
    r"movq_out": "rd xa",
    r"movd": "xd ea",
    r"movq": "xd ra",
    r"pmovmskb": "ed a",
    r"extracti128": "xd a 5",
    r"inserti128": "d a xb 5",
    r"pblendvb": "d a b c",
    r"ps.*_by": "d a xb",
    r"ps(ll|rl|ra)(w|d|q|dq)|pshufd|permq": "d a 5",
    r"shufps|palignr|perm2i128|cmpp.": "d a b 5",
    r"pbroadcast.|pmov[sz]x..|cvtdq2pd|cvtps2pd": "d xa",
    r"cvttpd2dq|cvtpd2ps": "xd a",
    r"movups|movaps|sqrtp.|cvt.*|pabs.": "d a",
    r".*": "d a b",
}
GENERAL = {"e": {1: "ecx", 7: "edi", 8: "r8d", 14: "r14d"}, "r": {1: "rcx", 7: "rdi", 8: "r8", 14: "r14"}}


@pytest.mark.parametrize(("is_vex", "width"), [(False, 128), (True, 128), (True, 256)])
def test_each_x86_instruction(is_vex, width):
    for name, op in vector_ops.instructions(is_vex).items():
        form = next(form for pattern, form in FORMS.items() if re.fullmatch(pattern, name)).split()
        is_scalar = any(word[0] in "er" for word in form) and name != "pmovmskb"
        if (is_scalar and width == 256) or (re.search("128|permq", name) and width == 128):
            continue
        for numbers in itertools.permutations([1, 7, 8, 14]):
            registers = dict(zip("dabc", numbers, strict=True))
            if op.constraints.tie == TIED:
                registers["a"] = registers["d"]
            assert encode_x86(op, form, width, registers) == expect_x86(op, form, width, registers)


def encode_x86(op, form, width, registers):
    bench = Bench("x86_64")
    places = {
        word[-1]: registers[word[-1]] + FIRST_FLOAT * (word[0] not in "er")
        for word in form
        if word[-1] in "dabc"
    }
    value = bench.fn.new_value(op, V128, [], 5)
    value.width, value.place, value.flags = width, places.pop("d", -1), HAS_IMM * ("5" in form)
    value.places = [places[key] for key in sorted(places)]
    if "m" in form:
        value.aux = Address(64)
        value.aux.base = len(value.places)
        value.places += [13]
    op.encode(bench.asm, value)
    return bench.listing()


def expect_x86(op, form, width, registers):
    letter = "y" if width == 256 else "x"
    words = []
    for word in form:
        if word[-1] in "dabc" and not (word == "a" and op.constraints.tie == TIED):
            number = registers[word[-1]]
            words.append(GENERAL[word[0]][number] if word[0] in "er" else f"{word[:-1] or letter}mm{number}")
        elif word == "m" or (word == "5" and "cmpp" not in op.name):
            words.append(f"{letter}mmword ptr [r13 + 64]" if word == "m" else word)
    mnemonic = re.sub("_.*", "", op.name).replace("cmpp", "cmpnltp")
    return f"{mnemonic} {', '.join(words)}"


def test_x86_moves_keep_clear_of_sse_beside_wide_vectors():
    def listing(vector_bits):
        bench, vector = Bench("x86_64", vector_bits), V256 if vector_bits == 256 else V128
        for destination, source in [(41, 33), (41, FIRST_SLOT + 4), (FIRST_SLOT + 4, 41)]:
            bench.asm.move_vector(destination, source, vector_bits)
        for number in (0, -1, 7):
            bench.asm.load_constant(41, bench.fn.const(vector, number), False)
        bench.asm.move(41, 33)
        bench.asm.move(FIRST_SLOT, 41)
        return bench.listing().split("; ")

    assert listing(128) == [
        "movaps xmm9, xmm1",
        "movups xmm9, xmmword ptr [rsp + 32]",
        "movups xmmword ptr [rsp + 32], xmm9",
        "xorps xmm9, xmm9",
        "pcmpeqd xmm9, xmm9",
        "movaps xmm9, xmmword ptr [rip]",
        "movaps xmm9, xmm1",
        "movsd qword ptr [rsp], xmm9",
    ]
    assert listing(256) == [
        "vmovaps ymm9, ymm1",
        "vmovups ymm9, ymmword ptr [rsp + 32]",
        "vmovups ymmword ptr [rsp + 32], ymm9",
        "vxorps xmm9, xmm9, xmm9",
        "vpcmpeqd ymm9, ymm9, ymm9",
        "vmovaps ymm9, ymmword ptr [rip]",
        "vmovaps xmm9, xmm1",
        "vmovsd qword ptr [rsp], xmm9",
    ]
    bench = Bench("x86_64")
    vector_ops.VZEROUPPER.encode(bench.asm, bench.fn.undef(V128))
    assert bench.listing() == "vzeroupper"


# NEON has its lanes in the instruction, so these go through selection.
SHAPES = {I8: "16b", I16: "8h", I32: "4s", I64: "2d", F32: "4s", F64: "2d"}


def select_neon(op, result, operands, what=None, imm=0):
    """The operands are in registers 1 to 3, and what is computed in 20 and up."""
    bench = Bench("aarch64")
    fn = Function("f", plain_signature(VOID, operands))
    out = Emitter(fn, fn.begin())
    root = out.emit(op, result, fn.params.copy(), imm, what)
    out.ret([])
    selector = Selector(Module("test"), fn, bench.target, False)
    selector.root = root
    neon.select(selector, root)
    for number, value in enumerate(fn.params, 1):
        value.place = number + FIRST_FLOAT * value.type.is_float
    for number, value in enumerate(fn.entry.instructions()[:-2], 20):
        value.places = [arg.place for arg in value.args]
        is_tied = value.op.constraints.tie == TIED
        value.place = value.places[0] if is_tied else number + FIRST_FLOAT * value.type.is_float
        value.op.encode(bench.asm, value)
    return bench.listing()


def test_each_neon_operation_on_lanes():
    names = "eq=cmeq sgt=cmgt sge=cmge ugt=cmhi uge=cmhs foeq=fcmeq fogt=fcmgt foge=fcmge fptosi=fcvtzs"
    names += " sitofp=scvtf lshr=ushr ashr=sshr"
    renamed, unit, seen = dict(pair.split("=") for pair in names.split()), neon.vector_unit(), 0
    for op, (lane, shape) in itertools.product(ops.OPS, SHAPES.items()):
        if unit.cost(ops.LANEWISE, lanes(op, lane)) and op is not ops.FMULADD:
            is_shift = op in (ops.SHL, ops.LSHR, ops.ASHR)
            count = 1 if is_shift else len(op.shape.split()) - 2
            for imm in (1, lane.bits - 1) if is_shift else (0,):
                words = [f"v{number}.{shape}" for number in (20, 1, 2)[: count + 1]] + [f"#{imm}"] * is_shift
                found = select_neon(ops.LANEWISE, V128, [V128] * count, lanes(op, lane), imm)
                assert found == f"{renamed.get(op.name, op.name)} {', '.join(words)}"
            seen += 1
    assert seen == 83


@pytest.mark.parametrize(
    ("shape", "op", "lane", "count", "imm", "expected"),
    [
        (ops.LANEWISE, ops.AND, I32, 2, 0, "and v20.16b, v1.16b, v2.16b"),
        (ops.LANEWISE, ops.OR, I64, 2, 0, "orr v20.16b, v1.16b, v2.16b"),
        (ops.LANEWISE, ops.XOR, I8, 2, 0, "eor v20.16b, v1.16b, v2.16b"),
        (ops.LANEWISE, ops.SELECT, I16, 3, 0, "bsl v1.16b, v2.16b, v3.16b"),
        (ops.LANEWISE, ops.FMULADD, F32, 3, 0, "fmla v3.4s, v1.4s, v2.4s"),
        (ops.LANEWISE, ops.FMULADD, F64, 3, 0, "fmla v3.2d, v1.2d, v2.2d"),
        (ops.LANEWISE, ops.SHL, I16, 2, 0, "ushl v20.8h, v1.8h, v2.8h"),
        (ops.LANEWISE, ops.LSHR, I64, 2, 0, "neg v20.2d, v2.2d; ushl v21.2d, v1.2d, v20.2d"),
        (ops.LANEWISE, ops.ASHR, I8, 2, 0, "neg v20.16b, v2.16b; sshl v21.16b, v1.16b, v20.16b"),
        (ops.WIDEN, ops.ZEXT, I8, 1, 0, "ushll v20.8h, v1.8b, #0"),
        (ops.WIDEN, ops.SEXT, I16, 1, 1, "sshll2 v20.4s, v1.8h, #0"),
        (ops.WIDEN, ops.SEXT, I32, 1, 0, "sshll v20.2d, v1.2s, #0"),
        (ops.WIDEN, ops.FPEXT, F32, 1, 1, "fcvtl2 v20.2d, v1.4s"),
        (ops.NARROW, ops.TRUNC, I16, 2, 0, "uzp1 v20.16b, v1.16b, v2.16b"),
        (ops.NARROW, ops.TRUNC, I64, 2, 0, "uzp1 v20.4s, v1.4s, v2.4s"),
        (ops.NARROW, ops.FPTRUNC, F64, 2, 0, "fcvtn v20.2s, v1.2d; fcvtn2 v20.4s, v2.2d"),
        (
            ops.LONG_MUL,
            ops.ZEXT,
            I64,
            2,
            0,
            "xtn v20.2s, v1.2d; xtn v21.2s, v2.2d; umull v22.2d, v20.2s, v21.2s",
        ),
        (
            ops.LONG_MUL,
            ops.SEXT,
            I64,
            2,
            0,
            "xtn v20.2s, v1.2d; xtn v21.2s, v2.2d; smull v22.2d, v20.2s, v21.2s",
        ),
        (ops.SLIDE, ops.ADD, I8, 2, 15, "ext v20.16b, v1.16b, v2.16b, #15"),
    ],
)
def test_other_neon_operations(shape, op, lane, count, imm, expected):
    assert select_neon(shape, V128, [V128] * count, lanes(op, lane), imm) == expected


def test_neon_between_scalars_and_vectors():
    assert select_neon(ops.SPLAT, V128, [I8]) == "dup v20.16b, w1"
    assert select_neon(ops.SPLAT, V128, [F64]) == "dup v20.2d, v1.d[0]"
    assert select_neon(ops.PAIR, V128, [I64, I64]) == "dup v20.2d, x1; mov v20.d[1], x2"
    assert select_neon(ops.LANE, I16, [V128], imm=7) == "umov w20, v1.h[7]"
    assert select_neon(ops.LANE, I64, [V128], imm=1) == "mov x20, v1.d[1]"
    assert select_neon(ops.LANE, F32, [V128], imm=3) == "dup v20.4s, v1.s[3]"
    any_lane = "umaxp v20.4s, v1.4s, v1.4s; umaxp v21.4s, v20.4s, v20.4s; mov w22, v21.s[0]"
    assert select_neon(ops.ANY_LANE, I32, [V128]) == any_lane


def test_neon_moves():
    bench = Bench("aarch64")
    for destination, source in [(41, 33), (41, FIRST_SLOT + 2), (42, FIRST_SLOT + 4), (FIRST_SLOT + 600, 41)]:
        bench.asm.move_vector(destination, source, 128)
    for bits, number in [(8, 0xA5), (16, 1)]:
        bench.asm.load_constant(41, vector_const(bench.fn, V128, bits, [number]), False)
    assert bench.listing().split("; ") == [
        "mov v9.16b, v1.16b",
        "ldp q9, q10, [sp, #16]",
        "str q9, [sp, #4800]",
        "movi v9.16b, #165",
        "adrp x16, #0",
        "ldr q9, [x16]",
    ]
