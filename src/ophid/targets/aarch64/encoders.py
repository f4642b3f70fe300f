"""One function for each family of instructions: from an allocated instruction to its words.

An operation of up to 32 bits uses the 32-bit form. The second operand of arithmetic and logic is the
immediate if there is one; otherwise it is a register, and `imm` has the bits that shift or extend it.
"""

from typing import Final, cast

from ophid.ir.graph import HAS_IMM, VOLATILE, Value
from ophid.ir.types import F64
from ophid.machine.assembler import ALWAYS
from ophid.machine.ops import Address, MachineOp
from ophid.targets.aarch64 import opcodes as a64
from ophid.targets.aarch64 import relocations
from ophid.targets.aarch64.assembler import PAGE, A64Assembler, if_bit_clear, if_zero
from ophid.targets.aarch64.immediates import access_scale, arithmetic_field, logical_field
from ophid.targets.aarch64.registers import FLOAT_SCRATCH, SCRATCH, SECOND_SCRATCH, SP, ZERO

_COMPARE: Final = a64.SUB | a64.SETS_FLAGS
_N: Final = 8
_Z: Final = 4
_C: Final = 2
_V: Final = 1
# For each condition from EQ to LE, flags under which it holds.
_FLAGS_FOR: Final = (_Z, 0, _C, 0, _N, 0, _V, 0, _C, 0, 0, _N, 0, _Z)


def _code(v: Value) -> int:
    return cast(MachineOp, v.op).code


def _size(v: Value) -> int:
    return a64.X if v.width == 64 else 0


def _integer_code(v: Value) -> int:
    return _code(v) | _size(v)


def _float_code(v: Value) -> int:
    return _code(v) | (a64.DOUBLE if v.width == 64 else 0)


def _tested(v: Value) -> int:
    return v.args[-1].cond


# Integers.


def _with_second_operand(asm: A64Assembler, v: Value, result: int) -> None:
    code, first = _integer_code(v), v.places[0]
    if not v.flags & HAS_IMM:
        asm.emit(code | v.imm, result, first, v.places[1])
    elif code & a64.ADD != a64.ADD:
        asm.emit(code ^ a64.TO_LOGICAL_IMMEDIATE | logical_field(v.imm, v.width) << 10, result, first)
    else:
        if v.imm < 0:
            code ^= a64.NEGATES  # This gives the same flags, too.
        asm.emit(code ^ a64.TO_ARITHMETIC_IMMEDIATE | arithmetic_field(abs(v.imm)) << 10, result, first)


def binary(asm: A64Assembler, v: Value) -> None:
    _with_second_operand(asm, v, v.place)


def compare(asm: A64Assembler, v: Value) -> None:
    _with_second_operand(asm, v, ZERO)


def from_zero(asm: A64Assembler, v: Value) -> None:
    asm.emit(_integer_code(v) | v.imm, v.place, ZERO, v.places[0])


def unary(asm: A64Assembler, v: Value) -> None:
    asm.emit(_integer_code(v), v.place, v.places[0])


def registers(asm: A64Assembler, v: Value) -> None:
    asm.emit(_integer_code(v), v.place, v.places[0], v.places[1])


def multiply(asm: A64Assembler, v: Value) -> None:
    addend = v.places[2] if len(v.args) == 3 else ZERO
    asm.emit(_integer_code(v) | addend << 10, v.place, v.places[0], v.places[1])


def bit_field(asm: A64Assembler, v: Value) -> None:
    asm.emit(_code(v) | (a64.WIDE_FIELD if v.width == 64 else 0) | v.imm << 10, v.place, v.places[0])


def extract(asm: A64Assembler, v: Value) -> None:
    code = a64.EXTR | (a64.WIDE_FIELD if v.width == 64 else 0)
    asm.emit(code | v.imm << 10, v.place, v.places[0], v.places[1])


def reverse_bytes(asm: A64Assembler, v: Value) -> None:
    asm.emit(a64.REV64 if v.width == 64 else a64.REV32, v.place, v.places[0])


def count_ones(asm: A64Assembler, v: Value) -> None:
    """Only the vector unit can count bits, a byte at a time."""
    asm.emit(a64.FMOV_TO_FLOAT | (a64.X | a64.DOUBLE if v.width == 64 else 0), FLOAT_SCRATCH, v.places[0])
    asm.emit(a64.CNT_BYTES, FLOAT_SCRATCH, FLOAT_SCRATCH)
    asm.emit(a64.ADDV_BYTES, FLOAT_SCRATCH, FLOAT_SCRATCH)
    asm.emit(a64.FMOV_TO_GENERAL, v.place, FLOAT_SCRATCH)


def multiply_checked(asm: A64Assembler, v: Value) -> None:
    """No multiply sets the flags, so compare the high half of the product with what the low half implies."""
    result, left, right = v.place, v.places[0], v.places[1]
    signed = _code(v) == a64.SMULH
    if v.width == 64:
        asm.emit(_code(v), SCRATCH, left, right)
        asm.emit(a64.MADD | a64.X | ZERO << 10, result, left, right)
        asm.emit(_COMPARE | a64.X | a64.ASR | 63 << 10, ZERO, SCRATCH, result if signed else ZERO)
    else:
        asm.emit((a64.SMADDL if signed else a64.UMADDL) | ZERO << 10, result, left, right)
        extend = a64.SXTW if signed else a64.UXTW
        asm.emit(_COMPARE | a64.X | a64.EXTENDED | extend << 13, ZERO, result, result)


# Conditions.


def choose(asm: A64Assembler, v: Value) -> None:
    other = v.places[1] if len(v.args) == 3 else ZERO
    asm.emit(_integer_code(v) | _tested(v) << 12, v.place, v.places[0], other)


def set_if(asm: A64Assembler, v: Value) -> None:
    asm.emit(a64.CSINC | (_tested(v) ^ 1) << 12, v.place, ZERO, ZERO)


def compare_if(asm: A64Assembler, v: Value) -> None:
    """Where the earlier test settles the matter, `ccmp` sets flags that say so. The code is 1 for "or"."""
    is_or = _code(v)
    code = a64.CCMP | _size(v) | (_tested(v) ^ is_or) << 12 | _FLAGS_FOR[v.cond ^ is_or ^ 1]
    if v.flags & HAS_IMM:
        asm.emit(code | a64.CCMP_IMMEDIATE, 0, v.places[0], v.imm)
    else:
        asm.emit(code, 0, v.places[0], v.places[1])


# Floats.


def float_unary(asm: A64Assembler, v: Value) -> None:
    asm.emit(_float_code(v), v.place, v.places[0])


def float_binary(asm: A64Assembler, v: Value) -> None:
    asm.emit(_float_code(v), v.place, v.places[0], v.places[1])


def float_fused(asm: A64Assembler, v: Value) -> None:
    asm.emit(_float_code(v) | (v.places[2] & 31) << 10, v.place, v.places[0], v.places[1])


def float_choose(asm: A64Assembler, v: Value) -> None:
    asm.emit(_float_code(v) | _tested(v) << 12, v.place, v.places[0], v.places[1])


def float_compare(asm: A64Assembler, v: Value) -> None:
    asm.emit(_float_code(v), 0, v.places[0], v.places[1] if len(v.args) == 2 else 0)


def float_compare_nan_equal(asm: A64Assembler, v: Value) -> None:
    """No one condition means "equal or unordered", so compare again, and set Z instead if unordered."""
    float_compare(asm, v)
    asm.emit(_float_code(v) ^ a64.FCMP | a64.FCCMP | a64.VC << 12, _Z, v.places[0], v.places[1])


def change_precision(asm: A64Assembler, v: Value) -> None:
    asm.emit(a64.FCVT_TO_DOUBLE if v.width == 64 else a64.FCVT_TO_SINGLE, v.place, v.places[0])


def convert(asm: A64Assembler, v: Value) -> None:
    """Between the banks, either way. The width is that of the integer."""
    is_double = v.type is F64 or v.args[0].type is F64
    asm.emit(_integer_code(v) | (a64.DOUBLE if is_double else 0), v.place, v.places[0])


# Memory. The width is that of the access.


def _access(asm: A64Assembler, v: Value, register: int) -> None:
    address = cast(Address, v.aux)
    code = _code(v) | (a64.QUADWORD if v.width == 128 else access_scale(v.width) << 30)
    if v.flags & VOLATILE:
        asm.keep_apart()
    if address.area is not None:
        asm.access_area(code, register, address.area, address.offset)
    elif address.symbol is not None:
        asm.access_label(code, register, asm.output.label(address.symbol), address.offset)
    elif address.step != 0:
        asm.access_and_step(code, register, v.places[address.base], address.step)
    elif address.index >= 0:
        base, index = v.places[address.base], v.places[address.index]
        asm.access_indexed(code, register, base, index, address.extend, address.shift)
    else:
        asm.access(code, register, v.places[address.base], address.offset)
    if v.flags & VOLATILE:
        asm.keep_apart()


def load(asm: A64Assembler, v: Value) -> None:
    _access(asm, v, v.place)


def store(asm: A64Assembler, v: Value) -> None:
    _access(asm, v, ZERO if v.flags & HAS_IMM else v.places[0])


def thread_address(asm: A64Assembler, v: Value) -> None:
    label = asm.output.label(v.symbol)
    asm.emit(a64.MRS_THREAD_POINTER, SCRATCH)
    asm.relocate(relocations.TLSIE_ADR_GOTTPREL_PAGE21, label, 0)
    asm.emit(a64.ADRP, v.place)
    asm.relocate(relocations.TLSIE_LD64_GOTTPREL_LO12_NC, label, 0)
    asm.access_alone(a64.LOAD | a64.DOUBLEWORD, v.place, v.place, 0)
    asm.emit(a64.ADD | a64.X, v.place, SCRATCH, v.place)


def read_stack_pointer(asm: A64Assembler, v: Value) -> None:
    asm.add_offset(v.place, SP, 0)


def write_stack_pointer(asm: A64Assembler, v: Value) -> None:
    asm.add_offset(SP, v.places[0], 0)


def grow_stack(asm: A64Assembler, v: Value) -> None:
    """Go down a page at a time, touching each, and then settle on the goal and touch that."""
    with_stack_pointer = a64.X | a64.EXTENDED | a64.UXTX << 13
    asm.emit(a64.SUB | with_stack_pointer, SCRATCH, SP, v.places[0])
    asm.short_branch(ALWAYS, 8)
    asm.probe()
    asm.add_offset(SP, SP, -PAGE)
    asm.emit(_COMPARE | with_stack_pointer, ZERO, SP, SCRATCH)
    asm.short_branch(a64.HI, -12)
    asm.add_offset(SP, SCRATCH, 0)
    asm.probe()
    asm.add_offset(v.place, SP, asm.frame.outgoing.size)


# Control. The code of a test against zero is 1 if it branches on the opposite.


def branch_on_flags(asm: A64Assembler, v: Value) -> None:
    asm.fork(v, _tested(v))


def branch_on_zero(asm: A64Assembler, v: Value) -> None:
    asm.fork(v, if_zero(v.places[0], v.width) ^ _code(v))


def branch_on_bit(asm: A64Assembler, v: Value) -> None:
    asm.fork(v, if_bit_clear(v.places[0], v.imm) ^ _code(v))


def jump_through_table(asm: A64Assembler, v: Value) -> None:
    asm.load_label(SCRATCH, asm.jump_table(v), 0)
    asm.access_indexed(a64.LOAD_SIGNED_X | a64.WORD, SECOND_SCRATCH, SCRATCH, v.places[0], a64.UXTX, 2)
    asm.emit(a64.ADD | a64.X, SCRATCH, SCRATCH, SECOND_SCRATCH)
    asm.emit(a64.BR, 0, SCRATCH)


def trap(asm: A64Assembler, v: Value) -> None:
    asm.trap()
