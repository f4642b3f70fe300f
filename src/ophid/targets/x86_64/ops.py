"""The instruction table.

An instruction's last source is its `rm` operand. Selection may make that an `Address` or an immediate, and
the allocator a spill slot, so one entry stands for all those forms. The registers of an address come last.
"""

from collections.abc import Callable
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import COMMUTES, KEEP, TERMINATOR
from ophid.machine.ops import (
    ANY,
    BEST_TIED,
    CLEARS_UPPER,
    EXTENDS,
    OFFSETS,
    PLAIN,
    TIED,
    USES_STACK,
    WRITES_FLAGS,
    ZERO_EXTENDS,
    Constraints,
    MachineOp,
)
from ophid.targets.x86_64 import encode_control as control
from ophid.targets.x86_64 import encode_floats as floats
from ophid.targets.x86_64 import encode_integers as integers
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.registers import RAX, RCX, RDX

_READS_FIRST: Final = Constraints(in_slot=0)
_READS_SECOND: Final = Constraints(in_slot=1)
_IN_PLACE: Final = Constraints(tie=TIED)
_TWO_ADDRESS: Final = Constraints(tie=TIED, in_slot=1)
_THREE_ADDRESS: Final = Constraints(tie=BEST_TIED, in_slot=1)
_BY_CL: Final = Constraints([ANY, RCX], tie=TIED)
_LOW_PRODUCT: Final = Constraints([RAX], RAX, clobbers=[RDX], in_slot=1)
_HIGH_PRODUCT: Final = Constraints([RAX], RDX, clobbers=[RAX], in_slot=1)
_QUOTIENT: Final = Constraints([RAX], RAX, clobbers=[RDX], early=True, in_slot=1)
_REMAINDER: Final = Constraints([RAX], RDX, clobbers=[RAX], early=True, in_slot=1)
_BIT_SCAN: Final = Constraints(temporaries=1, in_slot=0)


def _integer(
    name: str,
    encode: Callable[[X86Assembler, Value], None],
    constraints: Constraints,
    opcode: int = 0,
    traits: int = 0,
) -> MachineOp:
    """Whatever writes 32 bits of a general register clears the rest."""
    return MachineOp(name, encode, constraints, traits | CLEARS_UPPER, opcode)


def _arithmetic(
    name: str,
    encode: Callable[[X86Assembler, Value], None],
    constraints: Constraints,
    opcode: int = 0,
    traits: int = 0,
) -> MachineOp:
    return _integer(name, encode, constraints, opcode, traits | WRITES_FLAGS)


# Integer arithmetic.
ADD: Final = _arithmetic("add", integers.add, _THREE_ADDRESS, code.ADD, COMMUTES | OFFSETS)  # Or `lea`.
ADD_FLAGS: Final = _arithmetic("add_flags", integers.arithmetic, _TWO_ADDRESS, code.ADD, COMMUTES)
SUB: Final = _arithmetic("sub", integers.arithmetic, _TWO_ADDRESS, code.SUB)
AND: Final = _arithmetic("and", integers.arithmetic, _TWO_ADDRESS, code.AND, COMMUTES)
OR: Final = _arithmetic("or", integers.arithmetic, _TWO_ADDRESS, code.OR, COMMUTES)
XOR: Final = _arithmetic("xor", integers.arithmetic, _TWO_ADDRESS, code.XOR, COMMUTES)
NEG: Final = _arithmetic("neg", integers.unary, _IN_PLACE, code.NEG)
NOT: Final = _integer("not", integers.unary, _IN_PLACE, code.NOT)
LEA: Final = _integer("lea", integers.load, PLAIN, code.LEA, OFFSETS)
IMUL: Final = _arithmetic("imul", integers.multiply, _TWO_ADDRESS, 0, COMMUTES)
IMUL_IMM: Final = _arithmetic("imul_imm", integers.multiply_immediate, _READS_FIRST)
MUL: Final = _arithmetic("mul", integers.multiply_wide, _LOW_PRODUCT, code.MUL)
MUL_HIGH: Final = _arithmetic("mul_high", integers.multiply_wide, _HIGH_PRODUCT, code.MUL)
IMUL_HIGH: Final = _arithmetic("imul_high", integers.multiply_wide, _HIGH_PRODUCT, code.IMUL)
DIV: Final = _arithmetic("div", integers.divide, _QUOTIENT, code.DIV)
IDIV: Final = _arithmetic("idiv", integers.divide, _QUOTIENT, code.IDIV)
REM: Final = _arithmetic("rem", integers.divide, _REMAINDER, code.DIV)
IREM: Final = _arithmetic("irem", integers.divide, _REMAINDER, code.IDIV)

# Bits.
SCALE: Final = _arithmetic("scale", integers.scale, Constraints(tie=BEST_TIED), code.SHL)
SHL: Final = _arithmetic("shl", integers.shift, _IN_PLACE, code.SHL)
SHR: Final = _arithmetic("shr", integers.shift, _IN_PLACE, code.SHR)
SAR: Final = _arithmetic("sar", integers.shift, _IN_PLACE, code.SAR)
ROL: Final = _arithmetic("rol", integers.shift, _IN_PLACE, code.ROL)
SHL_CL: Final = _arithmetic("shl_cl", integers.shift, _BY_CL, code.SHL)
SHR_CL: Final = _arithmetic("shr_cl", integers.shift, _BY_CL, code.SHR)
SAR_CL: Final = _arithmetic("sar_cl", integers.shift, _BY_CL, code.SAR)
ROL_CL: Final = _arithmetic("rol_cl", integers.shift, _BY_CL, code.ROL)
LEADING_ZEROS: Final = _arithmetic("leading_zeros", integers.count_zeros, _BIT_SCAN, code.BSR)
TRAILING_ZEROS: Final = _arithmetic("trailing_zeros", integers.count_zeros, _BIT_SCAN, code.BSF)
BSWAP: Final = _integer("bswap", integers.swap_bytes, _IN_PLACE)

# Loads and extensions. The width is that of the register written.
LOAD: Final = _integer("load", integers.load, PLAIN, code.LOAD)
MOVZX8: Final = _integer("movzx8", integers.load, _READS_FIRST, code.MOVZX8)
MOVZX16: Final = _integer("movzx16", integers.load, _READS_FIRST, code.MOVZX16)
MOVZX32: Final = _integer("movzx32", integers.load, _READS_FIRST, code.LOAD, ZERO_EXTENDS)
MOVSX8: Final = _integer("movsx8", integers.load, _READS_FIRST, code.MOVSX8, EXTENDS)
MOVSX16: Final = _integer("movsx16", integers.load, _READS_FIRST, code.MOVSX16, EXTENDS)
MOVSX32: Final = _integer("movsx32", integers.load, _READS_FIRST, code.MOVSX32, EXTENDS)

# Writes to memory: a register or an immediate, and then the address.
STORE: Final = MachineOp("store", integers.store, PLAIN, KEEP)
ADD_TO: Final = MachineOp("add_to", integers.update, PLAIN, KEEP | WRITES_FLAGS, code.ADD)
SUB_TO: Final = MachineOp("sub_to", integers.update, PLAIN, KEEP | WRITES_FLAGS, code.SUB)
AND_TO: Final = MachineOp("and_to", integers.update, PLAIN, KEEP | WRITES_FLAGS, code.AND)
OR_TO: Final = MachineOp("or_to", integers.update, PLAIN, KEEP | WRITES_FLAGS, code.OR)
XOR_TO: Final = MachineOp("xor_to", integers.update, PLAIN, KEEP | WRITES_FLAGS, code.XOR)

# Flags, and their users.
CMP: Final = MachineOp("cmp", integers.compare, _READS_SECOND, 0, code.arithmetic(code.CMP))
CMP_IMM: Final = MachineOp("cmp_imm", integers.compare_immediate, _READS_FIRST, 0, code.CMP)
TEST: Final = MachineOp("test", integers.compare, _READS_SECOND, 0, code.TEST)
TEST_IMM: Final = MachineOp("test_imm", integers.test_immediate, _READS_FIRST)
BT: Final = MachineOp("bt", integers.test_bit)
UCOMIS: Final = MachineOp("ucomis", floats.compare, _READS_SECOND)
SETCC: Final = _integer("setcc", integers.set_condition, PLAIN)
CMOV: Final = _integer("cmov", integers.conditional_move, _THREE_ADDRESS)
FLOAT_CMOV: Final = MachineOp("float_cmov", floats.select_by_branch, _THREE_ADDRESS)
JCC: Final = MachineOp("jcc", control.branch, PLAIN, TERMINATOR | KEEP)

# Floats.
ADDS: Final = MachineOp("adds", floats.arithmetic, _TWO_ADDRESS, COMMUTES, 0x0F58)
MULS: Final = MachineOp("muls", floats.arithmetic, _TWO_ADDRESS, COMMUTES, 0x0F59)
SUBS: Final = MachineOp("subs", floats.arithmetic, _TWO_ADDRESS, 0, 0x0F5C)
MINS: Final = MachineOp("mins", floats.arithmetic, _TWO_ADDRESS, 0, 0x0F5D)
DIVS: Final = MachineOp("divs", floats.arithmetic, _TWO_ADDRESS, 0, 0x0F5E)
MAXS: Final = MachineOp("maxs", floats.arithmetic, _TWO_ADDRESS, 0, 0x0F5F)
SQRTS: Final = MachineOp("sqrts", floats.square_root, Constraints(tie=BEST_TIED, in_slot=0))
FLIP_SIGN: Final = MachineOp("flip_sign", floats.change_sign, _IN_PLACE, 0, code.XORPS)
CLEAR_SIGN: Final = MachineOp("clear_sign", floats.change_sign, _IN_PLACE, 0, code.ANDPS)
LOADS: Final = MachineOp("loads", floats.load)
STORES: Final = MachineOp("stores", floats.store, PLAIN, KEEP)
# In these two `cond` is a predicate of `cmpsd`, and the width is that of the floats compared.
CMPS: Final = MachineOp("cmps", floats.compare_to_bool, _READS_SECOND, WRITES_FLAGS)
BLEND: Final = MachineOp("blend", floats.select_by_mask, Constraints(tie=TIED, in_slot=3))

# Conversions. The width is that of the integer.
CVTSI2SS: Final = MachineOp("cvtsi2ss", floats.from_integer, _READS_FIRST, 0, 0xF30F2A)
CVTSI2SD: Final = MachineOp("cvtsi2sd", floats.from_integer, _READS_FIRST, 0, 0xF20F2A)
CVTTSS2SI: Final = _integer("cvttss2si", integers.load, _READS_FIRST, 0xF30F2C)
CVTTSD2SI: Final = _integer("cvttsd2si", integers.load, _READS_FIRST, 0xF20F2C)
CVTSS2SD: Final = MachineOp("cvtss2sd", floats.resize, Constraints(tie=BEST_TIED, in_slot=0), 0, 0xF30F5A)
CVTSD2SS: Final = MachineOp("cvtsd2ss", floats.resize, Constraints(tie=BEST_TIED, in_slot=0), 0, 0xF20F5A)
MOVD: Final = MachineOp("movd", floats.move_bits)

# From extensions; `features.py` says which.
POPCNT: Final = _arithmetic("popcnt", integers.load, _READS_FIRST, 0xF30FB8)
LZCNT: Final = _arithmetic("lzcnt", integers.load, _READS_FIRST, 0xF30FBD)
TZCNT: Final = _arithmetic("tzcnt", integers.load, _READS_FIRST, 0xF30FBC)
ANDN: Final = _arithmetic("andn", integers.and_not, _READS_SECOND)  # It inverts the first operand.
SHLX: Final = _integer("shlx", integers.shift_by_register, _READS_FIRST, 0x6638F7)
SHRX: Final = _integer("shrx", integers.shift_by_register, _READS_FIRST, 0xF238F7)
SARX: Final = _integer("sarx", integers.shift_by_register, _READS_FIRST, 0xF338F7)
RORX: Final = _integer("rorx", integers.rotate_right, _READS_FIRST)
VADDS: Final = MachineOp("vadds", floats.three_operand, _READS_SECOND, 0, 0x0F58)
VMULS: Final = MachineOp("vmuls", floats.three_operand, _READS_SECOND, 0, 0x0F59)
VSUBS: Final = MachineOp("vsubs", floats.three_operand, _READS_SECOND, 0, 0x0F5C)
VDIVS: Final = MachineOp("vdivs", floats.three_operand, _READS_SECOND, 0, 0x0F5E)

# The rest.
JMP_TABLE: Final = MachineOp(
    "jmp_table", control.jump_through_table, Constraints(temporaries=2), TERMINATOR | KEEP | WRITES_FLAGS
)
UD2: Final = MachineOp("ud2", control.trap, PLAIN, KEEP)
THREAD_ADDRESS: Final = MachineOp("thread_address", control.thread_address, PLAIN, WRITES_FLAGS)
READ_RSP: Final = MachineOp("read_rsp", control.read_stack_pointer, PLAIN, USES_STACK)
WRITE_RSP: Final = MachineOp("write_rsp", control.write_stack_pointer, PLAIN, KEEP | USES_STACK)
GROW_STACK: Final = MachineOp("grow_stack", control.grow_stack, _IN_PLACE, KEEP | WRITES_FLAGS)
