"""The instruction table. No instruction ties or fixes a register, so none needs constraints."""

from collections.abc import Callable
from typing import Final

from ophid.ir.effects import ANY_EFFECTS, MEMORY, NO_EFFECTS, Effects
from ophid.ir.graph import Value
from ophid.ir.ops import KEEP, TERMINATOR
from ophid.machine.ops import (
    CLEARS_UPPER,
    EXTENDS,
    OFFSETS,
    PAIRS,
    PLAIN,
    USES_STACK,
    WRITES_FLAGS,
    ZERO_EXTENDS,
    MachineOp,
)
from ophid.targets.aarch64 import encoders as encode
from ophid.targets.aarch64 import opcodes as a64
from ophid.targets.aarch64.assembler import A64Assembler


def _op(
    name: str,
    encoder: Callable[[A64Assembler, Value], None],
    code: int = 0,
    traits: int = 0,
    effects: Effects = NO_EFFECTS,
) -> MachineOp:
    return MachineOp(name, encoder, PLAIN, traits, code, effects)


def _integer(
    name: str, encoder: Callable[[A64Assembler, Value], None], code: int = 0, traits: int = 0
) -> MachineOp:
    return _op(name, encoder, code, traits | CLEARS_UPPER)


ADD: Final = _integer("add", encode.binary, a64.ADD, OFFSETS)
SUB: Final = _integer("sub", encode.binary, a64.SUB)
AND: Final = _integer("and", encode.binary, a64.AND)
ORR: Final = _integer("orr", encode.binary, a64.ORR)
EOR: Final = _integer("eor", encode.binary, a64.EOR)
BIC: Final = _integer("bic", encode.binary, a64.AND | a64.INVERTS)
ORN: Final = _integer("orn", encode.binary, a64.ORR | a64.INVERTS)
EON: Final = _integer("eon", encode.binary, a64.EOR | a64.INVERTS)
NEG: Final = _integer("neg", encode.from_zero, a64.SUB)
MVN: Final = _integer("mvn", encode.from_zero, a64.ORR | a64.INVERTS)
UXTW: Final = _op("uxtw", encode.from_zero, a64.ORR, CLEARS_UPPER | ZERO_EXTENDS)

LSLV: Final = _integer("lslv", encode.registers, a64.LSLV)
LSRV: Final = _integer("lsrv", encode.registers, a64.LSRV)
ASRV: Final = _integer("asrv", encode.registers, a64.ASRV)
RORV: Final = _integer("rorv", encode.registers, a64.RORV)
UBFM: Final = _integer("ubfm", encode.bit_field, a64.UBFM)  # Shifts by a constant, and extensions, too.
SBFM: Final = _integer("sbfm", encode.bit_field, a64.SBFM, EXTENDS)
EXTR: Final = _integer("extr", encode.extract)
CLZ: Final = _integer("clz", encode.unary, a64.CLZ)
RBIT: Final = _integer("rbit", encode.unary, a64.RBIT)
REV: Final = _integer("rev", encode.reverse_bytes)
CNT: Final = _integer("cnt", encode.count_ones)

# Without a third operand these add to zero.
MADD: Final = _integer("madd", encode.multiply, a64.MADD)
MSUB: Final = _integer("msub", encode.multiply, a64.MSUB)
SMADDL: Final = _op("smaddl", encode.multiply, a64.SMADDL)
UMADDL: Final = _op("umaddl", encode.multiply, a64.UMADDL)
SMULH: Final = _op("smulh", encode.registers, a64.SMULH)
UMULH: Final = _op("umulh", encode.registers, a64.UMULH)
SDIV: Final = _integer("sdiv", encode.registers, a64.SDIV)
UDIV: Final = _integer("udiv", encode.registers, a64.UDIV)

ADDS: Final = _integer("adds", encode.binary, a64.ADD | a64.SETS_FLAGS, WRITES_FLAGS)
SUBS: Final = _integer("subs", encode.binary, a64.SUB | a64.SETS_FLAGS, WRITES_FLAGS)
ANDS: Final = _integer("ands", encode.binary, a64.ANDS, WRITES_FLAGS)
SMUL_CHECKED: Final = _op("smul_checked", encode.multiply_checked, a64.SMULH, WRITES_FLAGS)
UMUL_CHECKED: Final = _op("umul_checked", encode.multiply_checked, a64.UMULH, WRITES_FLAGS)

CMP: Final = _op("cmp", encode.compare, a64.SUB | a64.SETS_FLAGS)
CMN: Final = _op("cmn", encode.compare, a64.ADD | a64.SETS_FLAGS)
TST: Final = _op("tst", encode.compare, a64.ANDS)
CCMP_AND: Final = _op("ccmp_and", encode.compare_if, 0)
CCMP_OR: Final = _op("ccmp_or", encode.compare_if, 1)
CSET: Final = _integer("cset", encode.set_if)
# The first operand if the condition holds. Otherwise the second, or zero without one, changed as they say.
CSEL: Final = _integer("csel", encode.choose, a64.CSEL)
CSINC: Final = _integer("csinc", encode.choose, a64.CSINC)
CSINV: Final = _integer("csinv", encode.choose, a64.CSINV)
CSNEG: Final = _integer("csneg", encode.choose, a64.CSNEG)

FADD: Final = _op("fadd", encode.float_binary, a64.FADD)
FSUB: Final = _op("fsub", encode.float_binary, a64.FSUB)
FMUL: Final = _op("fmul", encode.float_binary, a64.FMUL)
FNMUL: Final = _op("fnmul", encode.float_binary, a64.FNMUL)
FDIV: Final = _op("fdiv", encode.float_binary, a64.FDIV)
FMADD: Final = _op("fmadd", encode.float_fused, a64.FMADD)  # c + a * b
FMSUB: Final = _op("fmsub", encode.float_fused, a64.FMSUB)  # c - a * b
FNMADD: Final = _op("fnmadd", encode.float_fused, a64.FNMADD)  # -c - a * b
FNMSUB: Final = _op("fnmsub", encode.float_fused, a64.FNMSUB)  # -c + a * b
FNEG: Final = _op("fneg", encode.float_unary, a64.FNEG)
FABS: Final = _op("fabs", encode.float_unary, a64.FABS)
FSQRT: Final = _op("fsqrt", encode.float_unary, a64.FSQRT)
FCMP: Final = _op("fcmp", encode.float_compare, a64.FCMP)
FCMP_ZERO: Final = _op("fcmp_zero", encode.float_compare, a64.FCMP_ZERO)
FCMP_NAN_EQUAL: Final = _op("fcmp_nan_equal", encode.float_compare_nan_equal, a64.FCMP)
FCSEL: Final = _op("fcsel", encode.float_choose, a64.FCSEL)
FCVT: Final = _op("fcvt", encode.change_precision)
SCVTF: Final = _op("scvtf", encode.convert, a64.SCVTF)
UCVTF: Final = _op("ucvtf", encode.convert, a64.UCVTF)
FMOV_TO_FLOAT: Final = _op("fmov_to_float", encode.convert, a64.FMOV_TO_FLOAT)
FCVTZS: Final = _integer("fcvtzs", encode.convert, a64.FCVTZS)
FCVTZU: Final = _integer("fcvtzu", encode.convert, a64.FCVTZU)
FMOV_TO_GENERAL: Final = _integer("fmov_to_general", encode.convert, a64.FMOV_TO_GENERAL)

LDR: Final = _op("ldr", encode.load, a64.LOAD, CLEARS_UPPER | PAIRS, MEMORY.read)  # Zero-extends to 64 bits.
LDRS_W: Final = _op("ldrs_w", encode.load, a64.LOAD_SIGNED_W, CLEARS_UPPER, MEMORY.read)
LDRS_X: Final = _op("ldrs_x", encode.load, a64.LOAD_SIGNED_X, 0, MEMORY.read)
STR: Final = _op("str", encode.store, a64.STORE, KEEP | PAIRS, MEMORY.write)  # Its only immediate is zero.
THREAD_ADDRESS: Final = _op("thread_address", encode.thread_address)
READ_SP: Final = _op("read_sp", encode.read_stack_pointer, 0, USES_STACK, MEMORY.read)
WRITE_SP: Final = _op("write_sp", encode.write_stack_pointer, 0, KEEP | USES_STACK, ANY_EFFECTS)
GROW_STACK: Final = _op("grow_stack", encode.grow_stack, 0, WRITES_FLAGS, ANY_EFFECTS)

B_COND: Final = _op("b_cond", encode.branch_on_flags, 0, TERMINATOR | KEEP)
CBZ: Final = _op("cbz", encode.branch_on_zero, 0, TERMINATOR | KEEP)
CBNZ: Final = _op("cbnz", encode.branch_on_zero, 1, TERMINATOR | KEEP)
TBZ: Final = _op("tbz", encode.branch_on_bit, 0, TERMINATOR | KEEP)
TBNZ: Final = _op("tbnz", encode.branch_on_bit, 1, TERMINATOR | KEEP)
BR_TABLE: Final = _op("br_table", encode.jump_through_table, 0, TERMINATOR | KEEP)
BRK: Final = _op("brk", encode.trap, 0, KEEP, MEMORY.read)
