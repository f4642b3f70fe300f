"""Encoders of scalar SSE2 instructions. An immediate operand is the bits of a float, and goes in the pool."""

from ophid.ir.graph import HAS_IMM, Value
from ophid.machine.registers import FIRST_FLOAT
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.encode_integers import code_of, start_select
from ophid.targets.x86_64.opcodes import scalar
from ophid.targets.x86_64.registers import XMM15


def _with_source(asm: X86Assembler, v: Value, opcode: int, reg: int) -> None:
    if v.flags & HAS_IMM:
        asm.relative(opcode, 32, reg, asm.pooled(v.imm, v.width >> 3))
    else:
        asm.operand(opcode, 32, reg, v, 1)


def arithmetic(asm: X86Assembler, v: Value) -> None:
    _with_source(asm, v, scalar(code_of(v), v.width), v.place)


def three_operand(asm: X86Assembler, v: Value) -> None:
    asm.vex(v.places[0])
    arithmetic(asm, v)


def compare(asm: X86Assembler, v: Value) -> None:
    _with_source(asm, v, 0x0F2E if v.width == 32 else 0x660F2E, v.places[0])


def change_sign(asm: X86Assembler, v: Value) -> None:
    """`xorps` flips the sign bit and `andps` clears it. They read 16 aligned bytes."""
    sign = 1 << v.width - 1
    asm.relative(code_of(v), 32, v.place, asm.pooled(sign if code_of(v) == code.XORPS else sign - 1, 16))


def _break_dependency(asm: X86Assembler, v: Value) -> None:
    """The instruction keeps the upper part of its result register, so it would wait for the last writer."""
    if v.aux is not None or v.places[0] != v.place:
        asm.direct(code.XORPS, 32, v.place, v.place)


def square_root(asm: X86Assembler, v: Value) -> None:
    _break_dependency(asm, v)
    asm.operand(scalar(0x0F51, v.width), 32, v.place, v, 0)


def resize(asm: X86Assembler, v: Value) -> None:
    _break_dependency(asm, v)
    asm.operand(code_of(v), 32, v.place, v, 0)


def from_integer(asm: X86Assembler, v: Value) -> None:
    _break_dependency(asm, v)
    asm.operand(code_of(v), v.width, v.place, v, 0)


def load(asm: X86Assembler, v: Value) -> None:
    asm.operand(scalar(code.LOAD_FLOAT, v.width), 32, v.place, v, 0)


def store(asm: X86Assembler, v: Value) -> None:
    asm.operand(scalar(code.STORE_FLOAT, v.width), 32, v.places[0], v, 0)


def move_bits(asm: X86Assembler, v: Value) -> None:
    """From one bank to the other."""
    source = v.places[0]
    if v.place >= FIRST_FLOAT:
        asm.direct(code.MOVD_TO_FLOAT, v.width, v.place, source)
    else:
        asm.direct(code.MOVD_FROM_FLOAT, v.width, source, v.place)


def _compare_to_mask(asm: X86Assembler, v: Value, position: int) -> None:
    """Compare the two operands from `position` by the predicate in `cond`, into the scratch register."""
    asm.move(XMM15, v.places[position])
    asm.direct(scalar(0x0FC2, v.width), 32, XMM15, v.places[position + 1])
    asm.immediate(v.cond, 1)


def compare_to_bool(asm: X86Assembler, v: Value) -> None:
    _compare_to_mask(asm, v, 0)
    asm.direct(code.MOVD_FROM_FLOAT, 32, XMM15, v.place)
    asm.arithmetic_immediate(code.AND, 32, v.place, 1)


def select_by_mask(asm: X86Assembler, v: Value) -> None:
    """`b ^ ((a ^ b) & mask)`, in the register of `a`."""
    other = v.places[1]
    if other != v.place:
        _compare_to_mask(asm, v, 2)
        asm.direct(code.XORPS, 32, v.place, other)
        asm.direct(code.ANDPS, 32, v.place, XMM15)
        asm.direct(code.XORPS, 32, v.place, other)


def select_by_branch(asm: X86Assembler, v: Value) -> None:
    """The second operand if the condition holds, or else the first, into any register."""
    cond, other = start_select(asm, v)
    done = asm.new_label()
    asm.branch(cond ^ 1, done)
    asm.move(v.place, other)
    asm.bind(done)
