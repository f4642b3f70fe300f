"""Division by a constant, as a multiplication by its scaled reciprocal (Granlund and Montgomery, "Division by
Invariant Integers using Multiplication").

    udiv i32 %x, 10      =>      trunc (lshr (mul (zext %x), 3435973837), 35)
"""

from ophid.ir.bits import is_pow2, log2
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, ASHR, LSHR, MUL, SEXT, SMULH, SUB, TRUNC, UGE, UMULH, ZEXT
from ophid.ir.types import I32, I64
from ophid.machine.selector import Selector


def reciprocal(divisor: int, bits: int, least_shift: int) -> tuple[int, int]:
    """The least `m` and `shift` with `x * m >> shift == x // divisor` for all `x` below `2**bits`."""
    shift = max(bits, least_shift)
    while True:
        multiplier = (1 << shift) // divisor + 1
        if multiplier * divisor - (1 << shift) <= 1 << (shift - bits):
            return multiplier, shift
        shift += 1


def divide_unsigned(s: Selector, x: Value, divisor: int) -> Value:
    bits = x.type.bits
    if is_pow2(divisor):
        return s.binary(LSHR, x, log2(divisor))
    if divisor >> (bits - 1):
        return s.emit(ZEXT, x.type, [s.binary(UGE, x, divisor)])
    multiplier, shift = reciprocal(divisor, bits, 0)
    if x.type is I32:
        wide = s.emit(ZEXT, I64, [x])
        if multiplier >> 32 == 0:
            return s.emit(TRUNC, I32, [s.binary(LSHR, s.binary(MUL, wide, multiplier), shift)])
        return s.emit(TRUNC, I32, [s.binary(UMULH, wide, reciprocal(divisor, 32, 64)[0])])
    if multiplier >> 64 and divisor % 2 == 0:  # A dividend with fewer bits needs a shorter multiplier.
        zeros = log2(divisor & -divisor)
        x = s.binary(LSHR, x, zeros)
        multiplier, shift = reciprocal(divisor >> zeros, 64 - zeros, 64)
    high = s.binary(UMULH, x, multiplier)
    if multiplier >> 64 == 0:
        return s.binary(LSHR, high, shift - 64)
    # The multiplier's 65th bit adds `x`. Halving first keeps that sum from overflowing.
    half = s.emit(ADD, I64, [s.binary(LSHR, s.emit(SUB, I64, [x, high]), 1), high])
    return s.binary(LSHR, half, shift - 65)


def divide_signed(s: Selector, x: Value, divisor: int) -> Value:
    type_, bits, magnitude = x.type, x.type.bits, abs(divisor)
    if magnitude == 1:
        quotient = x
    elif is_pow2(magnitude):
        sign = x if magnitude == 2 else s.binary(ASHR, x, bits - 1)
        bias = s.binary(LSHR, sign, bits - log2(magnitude))
        quotient = s.binary(ASHR, s.emit(ADD, type_, [x, bias]), log2(magnitude))
    else:
        multiplier, shift = reciprocal(magnitude, bits - 1, 0 if type_ is I32 else 64)
        if type_ is I32:
            floor = s.emit(
                TRUNC, I32, [s.binary(ASHR, s.binary(MUL, s.emit(SEXT, I64, [x]), multiplier), shift)]
            )
        else:
            high = s.binary(SMULH, x, multiplier)
            if multiplier >> 63:  # It was taken for `multiplier - 2**64`.
                high = s.emit(ADD, I64, [high, x])
            floor = s.binary(ASHR, high, shift - 64)
        quotient = s.emit(SUB, type_, [floor, s.binary(ASHR, x, bits - 1)])
    return quotient if divisor > 0 else s.emit(SUB, type_, [s.fn.const(type_, 0), quotient])
