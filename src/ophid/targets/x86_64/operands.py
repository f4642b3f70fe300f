"""Operand matchers: each adds to a new instruction the best form that it can find for a value."""

import math
from typing import Final

from ophid.ir.bits import fits_signed, float_bits, trailing_zeros
from ophid.ir.effects import NO_EFFECTS
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ADD, ADDR, AND, CONST, LOAD, MUL, PHI, PTRADD, SHL, STORE, TERMINATOR, TRUNC, ZEXT
from ophid.machine.ops import EXIT_UNLESS, STACK_ADDR, Address
from ophid.machine.selector import FOLD_WINDOW, Selector, set_base, set_index, split_offset
from ophid.targets.x86_64.assembler import SMALL_OFFSET

MAX_SCALE: Final = 3  # As a shift.
LEA_FACTORS: Final = (3, 5, 9)


def is_immediate(value: Value) -> bool:
    return value.op is CONST and fits_signed(value.imm, 32)


def is_infinity(constant: Value) -> bool:
    return constant.imm == float_bits(math.inf, constant.type)


def is_scaled(value: Value) -> bool:
    if value.op is not SHL:
        return False
    count = value.args[1]
    return count.op is CONST and 0 < count.imm <= MAX_SCALE


def wants_lea(ptradd: Value) -> bool:
    """Whether an address does more than one `add` would."""
    base, offset = ptradd.args
    if base.op is STACK_ADDR or is_scaled(offset):
        return True
    inner = base if base.op is PTRADD else offset
    if len(inner.users) != 1 or inner.block is not ptradd.block:
        return False
    return _adds_constant(inner) or (inner.op is PTRADD and offset.op is CONST)


def is_zero_extended(value: Value) -> bool:
    """Whether the instruction that will be selected for it leaves no junk in the register."""
    if value.op is AND:
        return value.args[1].op is CONST and value.args[1].imm > 0
    return value.op is LOAD


def may_overwrite(user: Value, operand: Value) -> bool:
    """Whether it probably dies there. If not, loading the other operand into the result saves a copy."""
    return operand.op is PHI or (operand.block is user.block and len(operand.users) == 1)


def only_branches(flags: Value) -> bool:
    user = flags.users[0].op
    return user.traits & TERMINATOR != 0 or user is EXIT_UNLESS


def _adds_constant(value: Value) -> bool:
    if value.op is not ADD and value.op is not PTRADD:
        return False
    return value.args[1].op is CONST and abs(value.args[1].imm) < SMALL_OFFSET


def split_product(s: Selector, product: Value) -> Value | None:
    """`x * 24` as `(x * 3) << 3`, built where the product is. None if it has no such factors."""
    value, factor = product.args
    shift = trailing_zeros(factor.imm, 64)
    if factor.op is not CONST or shift == 0 or factor.imm >> shift not in LEA_FACTORS:
        return None
    fn, type_ = s.fn, product.type
    odd = fn.insert(product, MUL, type_, [value, fn.const(type_, factor.imm >> shift)])
    return fn.insert(product, SHL, type_, [odd, fn.const(type_, shift)])


def address(s: Selector, instruction: Value, pointer: Value) -> None:
    """`base + (index << shift) + offset`, or a symbol relative to rip."""
    base, offset = split_offset(pointer)
    found = Address(offset)
    index: Value | None = None
    # A sum from another block may have been hoisted out of a loop, to take one register instead of two.
    if base.op is PTRADD and (base.block is s.root.block or base.args[0].op is STACK_ADDR):
        base, index = base.args
        if base.op is PTRADD and _adds_constant(base):
            found.offset += base.args[1].imm
            base = base.args[0]
    if base.op is ADDR and abs(found.offset + base.imm) < SMALL_OFFSET:
        found.offset += base.imm
        if index is None and s.is_near(base.symbol):
            found.symbol = base.symbol
            instruction.aux = found
            return
        base = s.fn.address(base.symbol)  # One register then serves all of the symbol's fields.
    set_base(instruction, found, base)
    if index is not None:
        shifted = split_product(s, index) if index.op is MUL else None
        if shifted is not None:
            index.replace_with(shifted)  # For all its users, which may then take the shift as their scale.
            index = shifted
        _add_index(instruction, found, index)


def _add_index(instruction: Value, found: Address, index: Value) -> None:
    shift = 0
    while True:
        if shift == 0 and is_scaled(index):
            shift = index.args[1].imm
        elif _adds_constant(index) and len(index.users) == 1 and abs(found.offset) < SMALL_OFFSET:
            found.offset += index.args[1].imm << shift
        else:
            break
        index = index.args[0]
    set_index(instruction, found, index, shift)


def total(s: Selector, instruction: Value, base: Value, index: Value, offset: int) -> None:
    """The sum of integers, as an address for `lea`."""
    found = Address(offset)
    set_base(instruction, found, base)
    _add_index(instruction, found, index)


def multiple(s: Selector, instruction: Value, value: Value, factor: int) -> None:
    """A product with 3, 5 or 9, as an address for `lea`."""
    found = Address()
    set_base(instruction, found, value)
    set_index(instruction, found, value, factor.bit_length() - 1)


def mem(s: Selector, instruction: Value, access: Value) -> None:
    """The memory of a load or store, which the instruction takes over."""
    assert access.op is LOAD or access.op is STORE
    instruction.effects = access.effects
    instruction.flags |= access.flags & VOLATILE
    address(s, instruction, access.args[0])


def rm(s: Selector, instruction: Value, value: Value) -> None:
    """A register or memory, for an instruction that reads exactly the value's size."""
    if s.can_fold(value):
        mem(s, instruction, value)
    else:
        instruction.add_arg(value)


def compared(s: Selector, instruction: Value, value: Value) -> None:
    """The same, but a volatile load will do too, if it passes no other access."""
    between = s.root.prev
    for _ in range(FOLD_WINDOW if value.flags & VOLATILE else 0):
        if between is None or between.effects is not NO_EFFECTS:
            break
        between = between.prev
    is_read_once = len(value.users) == 1 and value.users[0].users == [s.root]
    if between is value and value.op is LOAD and value.flags & VOLATILE and is_read_once:
        mem(s, instruction, value)
        value.flags &= ~VOLATILE  # The instruction is, in its place.
    else:
        rm(s, instruction, value)


def ri(s: Selector, instruction: Value, value: Value) -> None:
    """A register or an immediate."""
    if is_immediate(value):
        s.immediate(instruction, value.imm)
    else:
        instruction.add_arg(value)


def rmi(s: Selector, instruction: Value, value: Value) -> None:
    """Any of the three, for arithmetic, which reads at least 32 bits."""
    if value.type.bits >= 32 and s.can_fold(value):
        mem(s, instruction, value)
    else:
        ri(s, instruction, value)


def rmf(s: Selector, instruction: Value, value: Value) -> None:
    """A float: in a register, in memory, or a constant in the pool. Zero is cheaper to make than to load."""
    if value.op is CONST and value.imm != 0:
        s.immediate(instruction, value.imm)
    else:
        rm(s, instruction, value)


def count(s: Selector, instruction: Value, value: Value) -> None:
    """The count of a shift or the number of a bit, of which the CPU reads only the low five or six bits."""
    read = max(instruction.width, 32) - 1
    if value.op is CONST:
        s.immediate(instruction, value.imm & read)
        return
    while value.op is ZEXT or value.op is TRUNC or value.op is AND:
        if value.type.bits == 1:
            break
        if value.op is AND and (value.args[1].op is not CONST or value.args[1].imm & read != read):
            break
        value = value.args[0]
    instruction.add_arg(value)
