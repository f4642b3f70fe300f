"""Encoders of the instructions that work on general registers. `ops.py` says what their operands are.

Arithmetic narrower than 32 bits is done at 32, since the bits above a type may be junk. Whatever touches
memory or sets flags has its exact width.
"""

from typing import cast

from ophid.ir.bits import fits_signed
from ophid.ir.graph import HAS_IMM, Value
from ophid.machine.ops import MachineOp
from ophid.machine.registers import FIRST_FLOAT, NO_PLACE
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.conditions import EQUAL
from ophid.targets.x86_64.encoding import immediate_size
from ophid.targets.x86_64.opcodes import sized
from ophid.targets.x86_64.registers import RDX


def code_of(v: Value) -> int:
    return cast(MachineOp, v.op).code


def _full_width(v: Value) -> int:
    return 64 if v.width == 64 else 32


def _exact_width(v: Value) -> int:
    return max(v.width, 8)  # An `i1` is a byte.


def _in_register(v: Value, position: int) -> bool:
    return v.aux is None and v.places[position] < FIRST_FLOAT


def arithmetic(asm: X86Assembler, v: Value) -> None:
    if v.flags & HAS_IMM:
        asm.arithmetic_immediate(code_of(v), _full_width(v), v.place, v.imm)
    else:
        asm.operand(code.arithmetic(code_of(v)), _full_width(v), v.place, v, 1)


def add(asm: X86Assembler, v: Value) -> None:
    """Into any register."""
    width, result, first = _full_width(v), v.place, v.places[0]
    if result == first:
        arithmetic(asm, v)
    elif v.flags & HAS_IMM:
        asm.memory(code.LEA, width, result, first, v.imm)
    elif _in_register(v, 1) and v.places[1] != result:
        asm.memory(code.LEA, width, result, first, 0, v.places[1])
    else:
        if not _in_register(v, 1):
            asm.operand(code.LOAD, width, result, v, 1)
        asm.arithmetic(code.ADD, width, result, first)


def update(asm: X86Assembler, v: Value) -> None:
    """`rm = rm op operand`, where `rm` is memory unless this is a compare."""
    width = _exact_width(v)
    if not v.flags & HAS_IMM:
        asm.operand(sized(code.update(code_of(v)), width), width, v.places[0], v, 0)
    elif width > 8 and fits_signed(v.imm, 8):
        _with_immediate(asm, v, 0x83, width, code_of(v), 1)
    else:
        _with_immediate(asm, v, sized(0x81, width), width, code_of(v), immediate_size(width))


def _with_immediate(asm: X86Assembler, v: Value, opcode: int, width: int, reg: int, size: int) -> None:
    asm.operand(opcode & ~code.BYTE_REG, width, reg, v, 0, size)
    asm.immediate(v.imm, size)


def compare(asm: X86Assembler, v: Value) -> None:
    width = _exact_width(v)
    asm.operand(sized(code_of(v), width), width, v.places[0], v, 1)


def compare_immediate(asm: X86Assembler, v: Value) -> None:
    if v.imm == 0 and _in_register(v, 0):
        width = _exact_width(v)
        asm.direct(sized(code.TEST, width), width, v.places[0], v.places[0])
    else:
        update(asm, v)


def test_immediate(asm: X86Assembler, v: Value) -> None:
    """Only the zero flag is read, so a mask within the low byte of a register tests just that."""
    width = 8 if v.imm >> 8 == 0 and v.aux is None else _exact_width(v)
    _with_immediate(asm, v, sized(code.UNARY, width), width, 0, immediate_size(width))


def test_bit(asm: X86Assembler, v: Value) -> None:
    if v.flags & HAS_IMM:
        _with_immediate(asm, v, 0x0FBA, _full_width(v), 4, 1)
    else:
        asm.direct(0x0FA3, _full_width(v), v.places[1], v.places[0])


def multiply(asm: X86Assembler, v: Value) -> None:
    asm.operand(0x0FAF, _full_width(v), v.place, v, 1)


def multiply_immediate(asm: X86Assembler, v: Value) -> None:
    is_short = fits_signed(v.imm, 8)
    _with_immediate(asm, v, 0x6B if is_short else 0x69, _full_width(v), v.place, 1 if is_short else 4)


def multiply_wide(asm: X86Assembler, v: Value) -> None:
    asm.operand(code.UNARY, v.width, code_of(v), v, 1)


def divide(asm: X86Assembler, v: Value) -> None:
    if code_of(v) == code.IDIV:
        asm.opcode(0x99, v.width)  # cdq or cqo
    else:
        asm.arithmetic(code.XOR, 32, RDX, RDX)
    asm.direct(code.UNARY, v.width, code_of(v), v.places[1])


def unary(asm: X86Assembler, v: Value) -> None:
    asm.direct(code.UNARY, _full_width(v), code_of(v), v.place)


def shift(asm: X86Assembler, v: Value) -> None:
    """By an immediate or by cl."""
    if not v.flags & HAS_IMM:
        asm.direct(0xD3, _full_width(v), code_of(v), v.place)
    elif v.imm == 1:
        asm.direct(0xD1, _full_width(v), code_of(v), v.place)
    else:
        asm.direct(0xC1, _full_width(v), code_of(v), v.place)
        asm.immediate(v.imm, 1)


def shift_by_register(asm: X86Assembler, v: Value) -> None:
    asm.vex(v.places[1])
    asm.direct(code_of(v), _full_width(v), v.place, v.places[0])


def rotate_right(asm: X86Assembler, v: Value) -> None:
    asm.vex(0)
    _with_immediate(asm, v, 0xF23AF0, _full_width(v), v.place, 1)


def and_not(asm: X86Assembler, v: Value) -> None:
    asm.vex(v.places[0])
    asm.operand(0x38F2, _full_width(v), v.place, v, 1)


def scale(asm: X86Assembler, v: Value) -> None:
    """A left shift by 1, 2 or 3, into any register."""
    source = v.places[0]
    if v.imm == 1:
        asm.memory(code.LEA, _full_width(v), v.place, source, 0, source)
    elif v.place == source:
        shift(asm, v)
    else:
        asm.memory(code.LEA, _full_width(v), v.place, NO_PLACE, 0, source, v.imm)


def count_zeros(asm: X86Assembler, v: Value) -> None:
    """A bit scan gives a position, and nothing for zero. For `bsr` the count is the position inverted."""
    width, leading, for_zero = v.width, code_of(v) == code.BSR, v.places[1]
    asm.direct(code_of(v), width, v.place, v.places[0])
    asm.load_number(for_zero, 2 * width - 1 if leading else width)
    asm.direct(code.CMOV | EQUAL, 32, v.place, for_zero)
    if leading:
        asm.arithmetic_immediate(code.XOR, 32, v.place, width - 1)


def swap_bytes(asm: X86Assembler, v: Value) -> None:
    asm.short_form(0x0FC8, v.width, v.place)


def load(asm: X86Assembler, v: Value) -> None:
    """Any instruction that only reads `rm` and writes `reg`."""
    asm.operand(code_of(v), _full_width(v), v.place, v, 0)


def store(asm: X86Assembler, v: Value) -> None:
    width = _exact_width(v)
    if v.flags & HAS_IMM:
        _with_immediate(asm, v, sized(0xC7, width), width, 0, immediate_size(width))
    else:
        asm.operand(sized(code.STORE, width), width, v.places[0], v, 0)


def set_condition(asm: X86Assembler, v: Value) -> None:
    asm.direct(0x0F90 | v.args[-1].cond | code.BYTE_RM, 8, 0, v.place)
    asm.direct(code.MOVZX8, 32, v.place, v.place)


def start_select(asm: X86Assembler, v: Value) -> tuple[int, int]:
    """Put one of a select's two operands in its result. Returns when the other replaces it, and its place."""
    cond = v.args[-1].cond
    if v.place == v.places[1]:
        return cond ^ 1, v.places[0]
    asm.move(v.place, v.places[0])
    return cond, v.places[1]


def conditional_move(asm: X86Assembler, v: Value) -> None:
    """The second operand if the condition holds, or else the first, into any register."""
    cond, other = start_select(asm, v)
    asm.direct(code.CMOV | cond, _full_width(v), v.place, other)
