"""Operators on NumPy's scalars, promoted as NEP 50 says. Whatever might warn or raise exits."""

import math
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.types import F32, F64, I64
from ophid.python import kinds
from ophid.python.cpython.numbers import raw_type
from ophid.python.passes import division
from ophid.python.paths import conversions, error_state, floats, raw
from ophid.python.paths.cases import constant_of, require
from ophid.python.paths.conversions import BOOLS, FLOATS, NP_INTEGERS, Integer
from ophid.python.paths.integers import BITWISE, MAX_MULTIPLIED_POWER
from ophid.python.translate.builder import Builder, Declined, Operand

_WRAPPING: Final[dict[str, Op]] = {"+": ops.ADD, "-": ops.SUB, "*": ops.MUL}
_SIGNED: Final[dict[str, Op]] = {"+": ops.SADD_CHECKED, "-": ops.SSUB_CHECKED, "*": ops.SMUL_CHECKED}
_UNSIGNED: Final[dict[str, Op]] = {"+": ops.UADD_CHECKED, "-": ops.USUB_CHECKED, "*": ops.UMUL_CHECKED}
_SIGNED_OF_BITS: Final = {16: kinds.NP_INT16, 32: kinds.NP_INT32, 64: kinds.NP_INT64, 128: kinds.NP_FLOAT64}


def promote(one: int, other: int) -> int:
    """The type in which two numbers meet, at least one of them NumPy's."""
    if not one & kinds.NP_SCALAR or (one == kinds.NP_BOOL and other & kinds.NP_SCALAR):
        one, other = other, one
    if other & BOOLS or other == one:
        return one
    if other & kinds.INT:
        return kinds.NP_INT64 if one == kinds.NP_BOOL else one
    if other == kinds.FLOAT:
        return one if one & kinds.NP_FLOAT else kinds.NP_FLOAT64
    pair = one | other
    if pair & kinds.NP_FLOAT:
        is_single = pair & kinds.NP_FLOAT32 and raw_type(pair & ~kinds.NP_FLOAT32).bits <= 16
        return kinds.NP_FLOAT32 if is_single else kinds.NP_FLOAT64
    if pair & kinds.NP_SIGNED and pair & kinds.NP_UNSIGNED:
        signed, unsigned = raw_type(pair & kinds.NP_SIGNED), raw_type(pair & kinds.NP_UNSIGNED)
        return _SIGNED_OF_BITS[max(signed.bits, 2 * unsigned.bits)]
    return one if raw_type(one).bits > raw_type(other).bits else other


def convert(b: Builder, operand: Operand, kind: int) -> Value:
    """The raw value of a number, as an operand of this type or an element of such an array."""
    if operand.kinds == kind:
        return b.unbox(operand, kind)
    if kind == kinds.NP_BOOL:
        return conversions.is_nonzero(b, operand)
    if kind == kinds.NP_FLOAT64:
        return conversions.to_double(b, operand)
    if kind == kinds.NP_FLOAT32:
        if operand.kinds & (NP_INTEGERS | BOOLS):  # These round once, and an `int` twice.
            return conversions.integer_to_float(b, conversions.to_integer(b, operand), F32)
        if operand.kinds == kinds.NP_FLOAT64:
            error_state.guard_ignored(b, error_state.UNDERFLOW)
        return conversions.to_single(b, conversions.to_double(b, operand))
    low, high = conversions.limits(kind)
    return raw.resize(b.ir, conversions.fit(b, whole_part(b, operand), low, high), raw_type(kind))


def whole_part(b: Builder, operand: Operand) -> Integer:
    if operand.kinds & FLOATS:
        return conversions.truncate(b, conversions.to_double(b, operand))
    return conversions.to_integer(b, operand)


def cast(b: Builder, operand: Operand, kind: int) -> Value:
    """A call of a scalar type. Unlike a store, it wraps NumPy's integers silently."""
    if operand.kinds & NP_INTEGERS and kind & NP_INTEGERS:
        return b.box(raw.resize(b.ir, conversions.to_integer(b, operand).value, raw_type(kind)), kind)
    return b.box(convert(b, operand, kind), kind)


def binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value:
    kind = promote(left.kinds, right.kinds)
    if kind == kinds.NP_BOOL:
        require(operator in BITWISE)
    elif operator == "**":
        require(kind == left.kinds or kind == right.kinds)  # Or else a ufunc does it, with another `pow`.
    elif operator == "/" and kind & NP_INTEGERS:
        for operand in left, right:
            if operand.kinds & kinds.INT:
                conversions.fit(
                    b, conversions.to_integer(b, operand), conversions.INT64_MIN, conversions.INT64_MAX
                )
        quotient = b.ir.binary(ops.FDIV, conversions.to_double(b, left), conversions.to_double(b, right))
        b.guard(raw.is_finite(b.ir, quotient), "divisor", "a divisor was zero")
        return b.box(quotient, kinds.NP_FLOAT64)
    x, y = convert(b, left, kind), convert(b, right, kind)
    if kind & kinds.NP_FLOAT:
        return b.box(_float_arithmetic(b, operator, x, y), kind)
    if operator == "**":
        return b.box(_integer_power(b, x, constant_of(right)), kind)
    return b.box(_integer_arithmetic(b, operator, x, y, kind & kinds.NP_SIGNED != 0), kind)


def unary(b: Builder, operator: str, operand: Operand) -> Value:
    """For all but floats."""
    kind = operand.kinds
    number = b.unbox(operand, kind)
    if operator == "~":
        return b.box(raw.with_int(b.ir, ops.XOR, number, -1), kind)
    require(kind != kinds.NP_BOOL)
    is_signed = kind & kinds.NP_SIGNED != 0
    if operator == "-" or (operator == "abs" and is_signed):
        negated = _checked(b, "-", b.fn.const(number.type, 0), number, is_signed)
        number = negated if operator == "-" else raw.unary(b.ir, ops.ABS, number)
    return b.box(number, kind)


def compare(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    """An `i1`. Integers compare exactly, whatever they would be promoted to."""
    e, pair = b.ir, left.kinds | right.kinds
    if pair & FLOATS:
        kind = promote(left.kinds, right.kinds)
        return e.binary(raw.FLOAT_COMPARES[comparison], convert(b, left, kind), convert(b, right, kind))
    require(not (pair & kinds.NP_BOOL and pair & kinds.INT_HIGH))
    x, y = conversions.to_integer(b, left), conversions.to_integer(b, right)
    signed = raw.SIGNED_COMPARES[comparison]
    if not x.is_unsigned and not y.is_unsigned:
        return e.binary(signed, x.value, y.value)
    result = e.binary(raw.UNSIGNED_COMPARES[comparison], x.value, y.value)
    if x.low < 0:
        if_negative = e.binary(signed, x.value, raw.word(e, 0))
        return raw.select(e, raw.with_int(e, ops.SLT, x.value, 0), if_negative, result)
    if y.low < 0:
        if_negative = e.binary(signed, raw.word(e, 0), y.value)
        return raw.select(e, raw.with_int(e, ops.SLT, y.value, 0), if_negative, result)
    return result


def _integer_arithmetic(b: Builder, operator: str, x: Value, y: Value, is_signed: bool) -> Value:
    e = b.ir
    if operator in BITWISE:
        return e.binary(BITWISE[operator], x, y)
    if operator in _WRAPPING:
        return _checked(b, operator, x, y, is_signed)
    if operator == "<<" or operator == ">>":
        count = b.guarded(y, raw.with_int(e, ops.ULT, y, y.type.bits), "count", "a shift was out of range")
        return e.binary(ops.SHL if operator == "<<" else ops.ASHR if is_signed else ops.LSHR, x, count)
    require(operator == "//" or operator == "%")
    is_near = division.is_likely_near(x, y)
    is_positive = raw.with_int(e, ops.SGT if is_signed else ops.NE, y, 0)
    y = b.guarded(y, is_positive, "divisor", "a divisor was not positive")
    if operator == "%" and is_near and not b.guess("near", "").has_failed:
        rest, is_right = division.near_remainder(e, x, y, is_signed)
        return b.guarded(rest, is_right, "near", division.NEAR_WORDS)
    if not is_signed:
        return e.binary(ops.UDIV if operator == "//" else ops.UREM, x, y)
    return division.floor_divide(e, x, y, operator == "//")


def _checked(b: Builder, operator: str, x: Value, y: Value, is_signed: bool) -> Value:
    e = b.ir
    if b.guess("overflow", "").has_failed:
        error_state.guard_ignored(b, error_state.OVERFLOW)
        return e.binary(_WRAPPING[operator], x, y)
    if x.type.bits < 32:
        exact = e.binary(
            _WRAPPING[operator], raw.resize(e, x, I64, is_signed), raw.resize(e, y, I64, is_signed)
        )
        result = raw.resize(e, exact, x.type)
        lifted = raw.with_int(e, ops.ADD, exact, 1 << x.type.bits - 1) if is_signed else exact
        fits = raw.with_int(e, ops.ULT, lifted, 1 << x.type.bits)
    else:
        result, fits = raw.checked(e, (_SIGNED if is_signed else _UNSIGNED)[operator], x, y)
    b.guard(fits, "overflow", "a NumPy integer overflowed")
    return result


def _integer_power(b: Builder, base: Value, exponent: object) -> Value:
    """It wraps, with no warning."""
    if not isinstance(exponent, int) or not 0 < exponent <= MAX_MULTIPLIED_POWER:
        raise Declined
    product = base
    for _ in range(exponent - 1):
        product = b.ir.binary(ops.MUL, product, base)
    return product


def _float_arithmetic(b: Builder, operator: str, x: Value, y: Value) -> Value:
    """Every condition but underflow shows in the result, which is then not finite."""
    e = b.ir
    if operator != "+" and operator != "-":  # A tiny sum is exact.
        error_state.guard_ignored(b, error_state.UNDERFLOW)
    result = floats.compute(e, operator, x, y)
    is_quiet = raw.is_finite(e, result)
    if operator == "%":  # NumPy finds the quotient too.
        is_quiet = raw.both(e, is_quiet, raw.is_finite(e, e.binary(ops.FDIV, x, y)))
    elif operator != "//" and operator != "**" and b.guess("finite", "").has_failed:
        b.guard(_only_propagates(b, result, x, y), "propagates", "a NumPy float overflowed or was invalid")
        return result
    b.guard(is_quiet, "finite", "a NumPy float was not finite")
    return result


def _only_propagates(b: Builder, result: Value, x: Value, y: Value) -> Value:
    """Whether it is finite, or no worse than an operand. As bits, infinite < signalling NaN < quiet NaN."""
    e = b.ir
    infinity = raw.bits_of(e, b.fn.float_const(x.type, math.inf))
    quiet_bit = 1 << (51 if x.type is F64 else 22)
    size, x_size, y_size = [raw.bits_of(e, raw.unary(e, ops.FABS, each)) for each in (result, x, y)]
    is_no_worse = e.binary(ops.ULE, size, e.binary(ops.UMAX, x_size, y_size))
    lesser = raw.with_int(e, ops.SUB, e.binary(ops.UMIN, x_size, y_size), infinity.imm + 1)
    hides_no_signal = raw.with_int(e, ops.UGE, lesser, quiet_bit - 1)
    return raw.either(e, e.binary(ops.ULT, size, infinity), raw.both(e, is_no_worse, hides_no_signal))
