"""IR that reads the digits of an `int`."""

from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import ABS, ADD, AND, EQ, LSHR, MUL, NE, OR, SELECT, SHL, SLT, SUB, ULT, ZEXT
from ophid.ir.types import I32, I64
from ophid.python.cpython import heaps, layout
from ophid.python.cpython.fields import Field

HEADER: Final = Field(layout.INT_HEADER, I64, heaps.FIXED_FIELD)

_COUNT_SHIFT: Final = 3
_SIGN_MASK: Final = 3
_NEGATIVE: Final = 2


def digit(e: Emitter, number: Value, index: int) -> Value:
    """As an `i64`. Even zero has room for a first digit."""
    field = Field(layout.INT_DIGITS + 4 * index, I32, heaps.FIXED_FIELD if index == 0 else heaps.IMMUTABLE)
    return e.pure(ZEXT, I64, [field.load(e, number)])


def digit_count(e: Emitter, header: Value) -> Value:
    if layout.INT_HEADER_IS_TAGGED:
        return e.binary(LSHR, header, e.fn.const(I64, _COUNT_SHIFT))
    return e.pure(ABS, I64, [header])


def is_negative(e: Emitter, header: Value) -> Value:
    zero = e.fn.const(I64, 0)
    if layout.INT_HEADER_IS_TAGGED:
        return e.binary(NE, e.binary(AND, header, e.fn.const(I64, _NEGATIVE)), zero)
    return e.binary(SLT, header, zero)


def is_small(e: Emitter, header: Value) -> Value:
    """Whether it has at most one digit."""
    if layout.INT_HEADER_IS_TAGGED:
        return e.binary(ULT, header, e.fn.const(I64, 2 << _COUNT_SHIFT))
    return e.binary(ULT, e.binary(ADD, header, e.fn.const(I64, 1)), e.fn.const(I64, 3))


def small_value(e: Emitter, number: Value, header: Value) -> Value:
    sign = header
    if layout.INT_HEADER_IS_TAGGED:
        sign = e.binary(SUB, e.fn.const(I64, 1), e.binary(AND, header, e.fn.const(I64, _SIGN_MASK)))
    return e.binary(MUL, sign, digit(e, number, 0))


def is_short(e: Emitter, header: Value, may_be_negative: bool) -> Value:
    """Whether it has at most two digits, which is enough for any 32-bit hash, and a sign that is allowed."""
    if not layout.INT_HEADER_IS_TAGGED:
        bias = 2 if may_be_negative else 0
        return e.binary(ULT, e.binary(ADD, header, e.fn.const(I64, bias)), e.fn.const(I64, 3 + bias))
    if not may_be_negative:  # With its top bit set, a negative one is too long.
        sign = e.binary(AND, header, e.fn.const(I64, _NEGATIVE))
        header = e.binary(OR, header, e.binary(SHL, sign, e.fn.const(I64, 62)))
    return e.binary(ULT, header, e.fn.const(I64, 3 << _COUNT_SHIFT))


def short_value(e: Emitter, number: Value, header: Value, may_be_negative: bool) -> Value:
    """It does not branch. Where there is no second digit it reads the object's padding, and ignores it."""
    count = digit_count(e, header) if may_be_negative or layout.INT_HEADER_IS_TAGGED else header
    second = e.binary(SHL, digit(e, number, 1), e.fn.const(I64, layout.DIGIT_BITS))
    first = digit(e, number, 0)
    both = e.binary(OR, first, second)
    if not layout.INT_HEADER_IS_TAGGED:  # A zero's digit may be junk.
        first = e.pure(SELECT, I64, [e.binary(EQ, header, e.fn.const(I64, 0)), header, first])
    has_two = e.binary(EQ, count, e.fn.const(I64, 2))
    magnitude = e.pure(SELECT, I64, [has_two, both, first])
    if not may_be_negative:
        return magnitude
    return e.pure(
        SELECT, I64, [is_negative(e, header), e.binary(SUB, e.fn.const(I64, 0), magnitude), magnitude]
    )
