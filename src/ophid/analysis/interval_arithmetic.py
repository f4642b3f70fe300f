"""The range of an operation's result, from those of its operands."""

from ophid.analysis.intervals import WHOLE, Range, from_bits
from ophid.ir import ops
from ophid.ir.bits import quotient, unsigned, wrap
from ophid.ir.ops import Op
from ophid.ir.types import Type


def exact_result(op: Op, a: Range, b: Range) -> Range:
    """Of `add`, `sub` or `mul`, as if integers had no limit."""
    if op is ops.MUL:
        one, two, three, four = a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high
        low, high = min(min(one, two), min(three, four)), max(max(one, two), max(three, four))
        return Range(low, high, -((a.may & -a.may) * (b.may & -b.may)))
    either = a.may | b.may
    if op is ops.ADD:
        return Range(a.low + b.low, a.high + b.high, either | -either)
    return Range(a.low - b.high, a.high - b.low, either | -either)


def fits(exact: Range, type_: Type) -> bool:
    whole = WHOLE[type_.index]
    return whole.low <= exact.low and exact.high <= whole.high


def wrapped(exact: Range, type_: Type, cannot_overflow: bool = False) -> Range:
    if fits(exact, type_):
        return exact
    rest = from_bits(wrap(exact.may, type_.bits), wrap(exact.must, type_.bits), type_)
    if not cannot_overflow:
        return rest
    whole = WHOLE[type_.index]
    return rest.within(
        min(max(exact.low, whole.low), whole.high), max(min(exact.high, whole.high), whole.low)
    )


def as_unsigned(a: Range, type_: Type) -> Range:
    if a.low >= 0:
        return a
    bits = type_.bits
    may, must = unsigned(a.may, bits), unsigned(a.must, bits)
    if a.high < 0:
        return Range(unsigned(a.low, bits), unsigned(a.high, bits), may, must)
    return Range(must, may, may, must)


def unary_result(op: Op, a: Range, source: Type, type_: Type) -> Range:
    if op is ops.SEXT:
        return a
    if op is ops.ZEXT:
        return as_unsigned(a, source)
    if op is ops.TRUNC:
        return wrapped(a, type_)
    if op is ops.ABS:
        return wrapped(Range(max(max(a.low, -a.high), 0), max(a.high, -a.low)), type_)
    if op is ops.CTLZ or op is ops.CTTZ or op is ops.CTPOP:
        return wrapped(Range(0, type_.bits), type_)
    return WHOLE[type_.index]


def binary_result(op: Op, a: Range, b: Range, type_: Type, is_nsw: bool) -> Range:
    if op is ops.ADD or op is ops.SUB or op is ops.MUL:
        whole = WHOLE[type_.index]
        if not is_nsw and op is not ops.MUL and (a is whole or b is whole):
            return whole
        return wrapped(exact_result(op, a, b), type_, is_nsw)
    if op is ops.AND or op is ops.OR or op is ops.XOR:
        return _logic(op, a, b, type_)
    if op is ops.SHL or op is ops.LSHR or op is ops.ASHR:
        return _shift(op, a, b.within(0, type_.bits - 1), type_, is_nsw)
    if op is ops.SDIV or op is ops.SREM:
        return wrapped(_divide(op is ops.SDIV, a, b), type_, True)
    if op is ops.UDIV or op is ops.UREM:
        return wrapped(_divide(op is ops.UDIV, as_unsigned(a, type_), as_unsigned(b, type_)), type_)
    if op is ops.SMIN or op is ops.SMAX:
        return _extreme(op is ops.SMIN, a, b)
    if op is ops.UMIN or op is ops.UMAX:
        return wrapped(_extreme(op is ops.UMIN, as_unsigned(a, type_), as_unsigned(b, type_)), type_)
    return WHOLE[type_.index]


def _logic(op: Op, a: Range, b: Range, type_: Type) -> Range:
    left, right = a.possible_bits, b.possible_bits
    if op is ops.AND:
        result = from_bits(left & right, a.must & b.must, type_)
        if a.low >= 0:
            result = result.within(0, a.high)
        return result.within(0, b.high) if b.low >= 0 else result
    if op is ops.OR:
        result = from_bits(left | right, a.must | b.must, type_)
    else:
        must = (a.must & ~right) | (b.must & ~left)
        result = from_bits((left | right) & ~(a.must & b.must), must, type_)
    if result.low >= 0:
        return result
    reach = 1 << max(max(a.high, ~a.low), max(b.high, ~b.low)).bit_length()  # Above it are only sign bits.
    return result.within(-reach, reach - 1)


def _shift(op: Op, a: Range, count: Range, type_: Type, is_nsw: bool) -> Range:
    least, most = count.low, count.high
    if op is ops.SHL:
        low, high = a.low << (most if a.low < 0 else least), a.high << (least if a.high < 0 else most)
        if least == most:
            return wrapped(Range(low, high, a.may << least, a.must << least), type_, is_nsw)
        return wrapped(Range(low, high, (a.may | -a.may) << least), type_, is_nsw)
    if op is ops.LSHR:
        a = as_unsigned(a, type_)
    low, high = a.low >> (least if a.low < 0 else most), a.high >> (most if a.high < 0 else least)
    shifted = Range(low, high, a.may >> least, a.must >> least) if least == most else Range(low, high)
    return wrapped(shifted, type_)


def _divide(wants_quotient: bool, a: Range, b: Range) -> Range:
    if not wants_quotient:
        limit = max(max(b.high, -b.low) - 1, 0)
        return Range(max(min(a.low, 0), -limit), min(max(a.high, 0), limit))
    if b.low < 0:
        size = max(a.high, -a.low)
        return Range(-size, size)
    least, most = max(b.low, 1), max(b.high, 1)
    return Range(
        quotient(a.low, least if a.low < 0 else most), quotient(a.high, most if a.high < 0 else least)
    )


def _extreme(wants_least: bool, a: Range, b: Range) -> Range:
    both = a.join(b)
    if wants_least:
        return both.within(both.low, min(a.high, b.high))
    return both.within(max(a.low, b.low), both.high)
