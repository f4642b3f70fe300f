"""Which bits of an integer can be set, as far as a short look at its operands shows."""

from typing import Final

from ophid.ir.bits import unsigned, wrap
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, ASHR, CONST, LSHR, OR, SELECT, SEXT, SHL, TRUNC, UREM, XOR, ZEXT

DEPTH: Final = 4


def possible_bits(value: Value, depth: int = DEPTH) -> int:
    """A mask, signed like a constant: so it is negative if the value can be."""
    op, args, bits = value.op, value.args, value.type.bits
    if op is CONST:
        return value.imm
    if depth == 0:
        return -1
    depth -= 1
    if op is ZEXT:
        return unsigned(possible_bits(args[0], depth), args[0].type.bits)
    if op is SEXT or op is TRUNC:
        return wrap(possible_bits(args[0], depth), bits)
    if op is AND:
        return possible_bits(args[0], depth) & possible_bits(args[1], depth)
    if op is OR or op is XOR or op is SELECT:
        return possible_bits(args[-2], depth) | possible_bits(args[-1], depth)
    if op is ADD:
        left = possible_bits(args[0], depth)
        right = -1 if left < 0 else possible_bits(args[1], depth)
        return -1 if right < 0 else wrap(_up_to(left + right), bits)
    if len(args) != 2 or args[1].op is not CONST or args[1].imm <= 0:
        return -1
    number = args[1].imm
    if op is UREM:
        return _up_to(number - 1)
    if op is SHL and number < bits:
        return wrap(possible_bits(args[0], depth) << number, bits)
    if op is LSHR:
        return unsigned(possible_bits(args[0], depth), bits) >> min(number, bits)
    return possible_bits(args[0], depth) >> min(number, bits) if op is ASHR else -1


def _up_to(limit: int) -> int:
    return (1 << limit.bit_length()) - 1
