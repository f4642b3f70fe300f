"""The `math` module. A result that is not finite may stand for an error, so it exits."""

import math
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F64, I64
from ophid.python import kinds
from ophid.python.paths import conversions, hypotenuse, powers, raw, routines
from ophid.python.paths.cases import require
from ophid.python.paths.conversions import DOUBLES, INT64_MAX, any_to_double, to_index
from ophid.python.translate.builder import Builder, Declined, Operand

# CPython hands these to the C library's functions of the same names.
_UNARY_IN_C: Final = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf", "erfc"),
)
_SCALES: Final = {"degrees": 180.0 / math.pi, "radians": math.pi / 180.0}
_MAX_EXACT_ROOT: Final = 2**52 - 1  # Up to this, no square root rounds up to an integer.


def call(b: Builder, name: str, args: list[Operand]) -> Value:
    if name == "gcd" and len(args) == 2:
        one, other = [raw.unary(b.ir, ops.ABS, to_index(b, arg)) for arg in args]
        divisor = routines.gcd(b.ir, one, other)
        b.guard(raw.with_int(b.ir, ops.SGE, divisor, 0), "fits", "an integer was out of range")
        return b.box(divisor, kinds.INT_NATURAL)
    if name == "isqrt" and len(args) == 1:
        number = conversions.Integer(to_index(b, args[0]), conversions.INT64_MIN, INT64_MAX)
        square = b.ir.pure(ops.SITOFP, F64, [conversions.fit(b, number, 0, _MAX_EXACT_ROOT)])
        return b.box(b.ir.pure(ops.FPTOSI, I64, [raw.unary(b.ir, ops.FSQRT, square)]), kinds.INT_NATURAL)
    if name in ("floor", "ceil", "trunc") and len(args) == 1:
        return _to_whole(b, name, args[0])
    require(1 <= len(args) <= 2)
    numbers = [any_to_double(b, arg) for arg in args]
    return _unary(b, name, numbers[0]) if len(args) == 1 else _binary(b, name, numbers[0], numbers[1])


def _to_whole(b: Builder, name: str, operand: Operand) -> Value:
    if kinds.within(operand.kinds, kinds.INT):
        return b.check(operand, kinds.INT)
    require(kinds.within(operand.kinds, DOUBLES))
    e, number = b.ir, any_to_double(b, operand)
    whole = conversions.truncate(b, number).value
    if name != "trunc":
        has_overshot = e.binary(
            ops.FOGT if name == "floor" else ops.FOLT, e.pure(ops.SITOFP, F64, [whole]), number
        )
        whole = e.binary(ops.SUB if name == "floor" else ops.ADD, whole, raw.resize(e, has_overshot, I64))
    return b.box(whole, kinds.INT64)


def _unary(b: Builder, name: str, x: Value) -> Value:
    e = b.ir
    if name == "sqrt":
        b.guard(raw.with_float(e, ops.FUGE, x, 0.0), "domain", "a square root was of a negative number")
        return b.box(raw.unary(e, ops.FSQRT, x), kinds.FLOAT)
    if name == "fabs":
        return b.box(raw.unary(e, ops.FABS, x), kinds.FLOAT)
    if name in _SCALES:
        return b.box(raw.with_float(e, ops.FMUL, x, _SCALES[name]), kinds.FLOAT)
    if name in _UNARY_IN_C:
        return b.box(finite(b, raw.call_libm(e, name, [x])), kinds.FLOAT)
    return b.box(classify(b, name, x), kinds.BOOL)


def classify(b: Builder, name: str, x: Value) -> Value:
    if name == "isnan":
        return b.ir.binary(ops.FUNO, x, x)
    if name == "isinf":
        return raw.is_infinite(b.ir, x)
    require(name == "isfinite")
    return raw.is_finite(b.ir, x)


def _binary(b: Builder, name: str, x: Value, y: Value) -> Value:
    e = b.ir
    if name == "copysign":
        return b.box(raw.copy_sign(e, x, y), kinds.FLOAT)
    if name == "pow":
        result = powers.power(e, x, y)
    elif name == "hypot":
        result = hypotenuse.hypot(e, x, y)
    elif name == "log":
        result = e.binary(ops.FDIV, raw.call_libm(e, "log", [x]), finite(b, raw.call_libm(e, "log", [y])))
    elif name == "atan2" or name == "fmod":
        result = raw.call_libm(e, name, [x, y])
    else:
        raise Declined
    return b.box(finite(b, result), kinds.FLOAT)


def finite(b: Builder, result: Value) -> Value:
    b.guard(raw.is_finite(b.ir, result), "finite", "the result of a function was not finite")
    return result
