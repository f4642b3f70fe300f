"""Operand matchers: the shifts, extensions and address arithmetic that an instruction does for nothing."""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import is_pow2
from ophid.ir.graph import Value
from ophid.ir.ops import (
    ADDR,
    AND,
    ASHR,
    COMPARES,
    CONST,
    LOAD,
    LSHR,
    PTRADD,
    ROTL,
    SEXT,
    SHL,
    STORE,
    ZEXT,
    Op,
)
from ophid.ir.types import I64
from ophid.machine.ops import STACK_ADDR, Address
from ophid.machine.selector import Selector, set_base, set_index, split_offset
from ophid.targets.aarch64 import opcodes as a64
from ophid.targets.aarch64.assembler import MAX_ADDEND
from ophid.targets.aarch64.immediates import NO_FIT, access_scale, fits_arithmetic, fits_offset

NOT_ZERO: Final = a64.NE
_FREE_SHIFT: Final = 4  # Up to here a left shift adds no latency. It is also the most after an extension.
_MAX_USERS: Final = 8  # How many users of an address are looked at.
_EXTENDING_MASKS: Final = {0xFF: a64.UXTB, 0xFFFF: a64.UXTH, 0xFFFFFFFF: a64.UXTW}

_CONDITIONS: Final = {
    ops.EQ: a64.EQ,
    ops.NE: a64.NE,
    ops.SLT: a64.LT,
    ops.SLE: a64.LE,
    ops.SGT: a64.GT,
    ops.SGE: a64.GE,
    ops.ULT: a64.LO,
    ops.ULE: a64.LS,
    ops.UGT: a64.HI,
    ops.UGE: a64.HS,
    ops.FOEQ: a64.EQ,
    ops.FUNE: a64.NE,
    ops.FOLT: a64.MI,
    ops.FUGE: a64.PL,
    ops.FOLE: a64.LS,
    ops.FUGT: a64.HI,
    ops.FOGT: a64.GT,
    ops.FULE: a64.LE,
    ops.FOGE: a64.GE,
    ops.FULT: a64.LT,
    ops.FUNO: a64.VS,
    ops.FORD: a64.VC,
    ops.FUEQ: a64.EQ,  # These two, after `fcmp_nan_equal`.
    ops.FONE: a64.NE,
    ops.SADD_CHECKED: a64.VS,
    ops.SSUB_CHECKED: a64.VS,
    ops.UADD_CHECKED: a64.HS,
    ops.USUB_CHECKED: a64.LO,
    ops.SMUL_CHECKED: a64.NE,
    ops.UMUL_CHECKED: a64.NE,
}


def condition(op: Op) -> int:
    """Under which a compare holds, or checked arithmetic has overflowed."""
    return _CONDITIONS[op]


def is_load(value: Value) -> bool:
    return value.op is LOAD


def only_here(s: Selector, value: Value) -> bool:
    """Whether doing it within the root saves an instruction, and cannot drag it into a loop."""
    return len(value.users) == 1 and value.block is s.root.block


def is_test(value: Value) -> bool:
    """Whether an `i1` comes more readily in the flags than in a register."""
    op = value.op
    if op is ops.AND or op is ops.OR:
        return len(value.users) == 1 and (can_chain(value.args[0]) or can_chain(value.args[1]))
    return op.traits & COMPARES != 0 or op is ops.XOR or op is ops.PROJ or op.traits & ops.MACHINE != 0


def can_chain(test: Value) -> bool:
    """Whether it is best done by `ccmp`."""
    if not test.op.traits & COMPARES or len(test.users) != 1:
        return False
    type_ = test.args[0].type
    return type_.bits >= 32 and not type_.is_float


def chained(s: Selector, instruction: Value, test: Value) -> None:
    left, right = test.args
    instruction.width = left.type.bits
    instruction.cond = condition(test.op)
    instruction.add_arg(left)
    if right.op is CONST and 0 <= right.imm < 32:
        s.immediate(instruction, right.imm)
    else:
        instruction.add_arg(right)


def is_shift_and_add(factor: int) -> bool:
    """Whether a product with this constant is a single addition or subtraction."""
    return is_pow2(abs(factor - 1))


def is_product(s: Selector, product: Value) -> bool:
    """Whether a `mul` should be part of its user."""
    factor = product.args[1]
    return only_here(s, product) and not (factor.op is CONST and is_shift_and_add(factor.imm))


# Second operands.


def _constant_shift(value: Value) -> int:
    """How far it shifts or rotates its first operand, if a register can be treated so at its width."""
    op = value.op
    if op is SHL or ((op is LSHR or op is ASHR or op is ROTL) and value.type.bits >= 32):
        amount = value.args[1]
        if amount.op is CONST and 0 < amount.imm < value.type.bits:
            return amount.imm
    return 0


def _is_zero_extended(value: Value) -> bool:
    """Whether it probably will be: a load, or 32-bit arithmetic. A wrong guess only costs a move."""
    op = value.op
    return op is LOAD or (value.type.bits == 32 and op.traits & ops.PURE != 0 and len(value.args) > 1)


def _extension(value: Value) -> int:
    """How it extends its first operand, unless that comes for free."""
    op = value.op
    if op is AND and value.args[1].op is CONST:
        return _EXTENDING_MASKS.get(value.args[1].imm, NO_FIT)
    if op is ZEXT or op is SEXT:
        source = value.args[0]
        is_free = _is_zero_extended(source) if op is ZEXT else source.op is LOAD and len(source.users) == 1
        if source.type.bits > 1 and not is_free:
            return access_scale(source.type.bits) | (a64.SIGNED if op is SEXT else 0)
    return NO_FIT


def is_shifted(s: Selector, value: Value) -> bool:
    """Whether logic should take it as a shifted register."""
    amount = _constant_shift(value)
    return amount > 0 and ((value.op is SHL and amount <= _FREE_SHIFT) or only_here(s, value))


def is_scaled(s: Selector, value: Value) -> bool:
    """The same for arithmetic, which cannot rotate."""
    return value.op is not ROTL and is_shifted(s, value)


def is_scaled_or_extended(s: Selector, value: Value) -> bool:
    return is_scaled(s, value) or (_extension(value) != NO_FIT and only_here(s, value))


def shifted(s: Selector, instruction: Value, value: Value) -> None:
    if not is_shifted(s, value):
        instruction.add_arg(value)
        return
    op, amount = value.op, value.args[1].imm
    if op is ROTL:
        instruction.imm = a64.ROR | value.type.bits - amount << 10
    else:
        instruction.imm = (a64.LSL if op is SHL else a64.LSR if op is LSHR else a64.ASR) | amount << 10
    instruction.add_arg(value.args[0])


def times_pow2(s: Selector, instruction: Value, value: Value, exponent: int) -> None:
    instruction.imm = a64.LSL | exponent << 10
    instruction.add_arg(value)


def arithmetic(s: Selector, instruction: Value, value: Value) -> None:
    """An immediate, or a register that is extended, shifted, both or neither."""
    if value.op is CONST and fits_arithmetic(value.imm):
        s.immediate(instruction, value.imm)
        return
    amount = _constant_shift(value) if value.op is SHL else 0
    inner = value.args[0] if 0 < amount <= _FREE_SHIFT else value
    extension = _extension(inner)
    if extension != NO_FIT and only_here(s, inner):
        instruction.imm = a64.EXTENDED | extension << 13 | amount << 10
        instruction.add_arg(inner.args[0])
    elif value.op is ROTL:
        instruction.add_arg(value)
    else:
        shifted(s, instruction, value)


# Addresses.


def memory(s: Selector, instruction: Value, pointer: Value) -> None:
    """The address of a load or store whose width is set."""
    scale = access_scale(instruction.width)
    base, offset = split_offset(pointer)
    address = instruction.aux = Address(offset)
    if base.op is ADDR and _is_aligned_and_near(s, base, offset, scale):
        address.symbol = base.symbol
        address.offset += base.imm
    elif base.op is PTRADD and offset == 0 and _only_addresses(base):
        _set_indexed(instruction, address, base.args[0], base.args[1], scale)
    elif base.op is PTRADD and len(base.users) == 1 and _takes_offset(s, base.args[0], offset):
        _set_indexed(instruction, address, s.offset(base.args[0], offset), base.args[1], scale)
    elif base.op is STACK_ADDR or fits_offset(offset, scale):
        set_base(instruction, address, base)
    else:
        _set_indexed(instruction, address, base, s.fn.const(I64, offset), scale)


def _is_aligned_and_near(s: Selector, base: Value, offset: int, scale: int) -> bool:
    """The linker divides `:lo12:` by the size of the access, and wants no remainder."""
    addend = base.imm + offset
    is_aligned = (addend | base.symbol.align) & (1 << scale) - 1 == 0
    return is_aligned and abs(addend) < MAX_ADDEND and s.is_near(base.symbol)


def _takes_offset(s: Selector, base: Value, offset: int) -> bool:
    """Whether it is a constant that is as cheap with the offset added, which leaves room for an index."""
    if base.op is ADDR:
        return abs(base.imm + offset) < MAX_ADDEND and s.is_near(base.symbol)
    return s.is_within(base, offset)


def _only_addresses(pointer: Value) -> bool:
    """Whether it need not be in a register at all. If it must, it is the better base."""
    for user in pointer.users[:_MAX_USERS]:
        if user.op is not LOAD and (user.op is not STORE or user.args[1] is pointer):
            return False
    return True


def _set_indexed(instruction: Value, address: Address, base: Value, index: Value, scale: int) -> None:
    shift = scale if index.op is SHL and _constant_shift(index) == scale else 0
    if shift > 0:
        index = index.args[0]
    address.extend = _extension(index)
    if address.extend == a64.UXTW or address.extend == a64.SXTW:
        index = index.args[0]
    else:
        address.extend = a64.UXTX
    address.offset = 0
    address.base = len(instruction.args)
    instruction.add_arg(base)
    set_index(instruction, address, index, shift)
