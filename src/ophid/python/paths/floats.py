"""Operators on `float`, and the arithmetic that NumPy's floats share with it."""

from typing import Final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.python import kinds
from ophid.python.paths import powers, raw
from ophid.python.translate.builder import Builder, Declined

_INSTRUCTIONS: Final[dict[str, Op]] = {"+": ops.FADD, "-": ops.FSUB, "*": ops.FMUL, "/": ops.FDIV}
DIVISIONS: Final = ("/", "//", "%")


def arithmetic(b: Builder, operator: str, left: Value, right: Value) -> Value:
    """A `float`, from two `f64`."""
    if operator in DIVISIONS:
        b.guard(raw.with_float(b.ir, ops.FUNE, right, 0.0), "divisor", "a divisor was zero")
    result = compute(b.ir, operator, left, right)
    if operator == "**":  # Any other result may be an error, or complex.
        b.guard(raw.is_finite(b.ir, result), "finite", "a power was not finite")
    return b.box(result, kinds.FLOAT)


def compute(e: Emitter, operator: str, left: Value, right: Value) -> Value:
    if operator in _INSTRUCTIONS:
        return e.binary(_INSTRUCTIONS[operator], left, right)
    if operator == "**":
        return powers.power(e, left, right)
    if operator == "%":
        return _modulo(e, left, right)
    if operator == "//":
        return _floor_divide(e, left, right)
    raise Declined


def _modulo(e: Emitter, left: Value, right: Value) -> Value:
    """It has the divisor's sign, even when it is zero."""
    remainder = raw.call_libm(e, "fmod", [left, right])
    moved = raw.select(e, _signs_differ(e, remainder, right), e.binary(ops.FADD, remainder, right), remainder)
    return raw.copy_sign(e, moved, right)


def _floor_divide(e: Emitter, left: Value, right: Value) -> Value:
    """Not `floor(left / right)`, whose division may round up to an integer."""
    remainder = raw.call_libm(e, "fmod", [left, right])
    near = e.binary(ops.FDIV, e.binary(ops.FSUB, left, remainder), right)
    near = raw.select(e, _signs_differ(e, remainder, right), raw.with_float(e, ops.FSUB, near, 1.0), near)
    below = raw.call_libm(e, "floor", [near])
    rounds_up = raw.with_float(e, ops.FOGT, e.binary(ops.FSUB, near, below), 0.5)
    nearest = raw.select(e, rounds_up, raw.with_float(e, ops.FADD, below, 1.0), below)
    return raw.copy_sign(e, nearest, e.binary(ops.FDIV, left, right))


def _signs_differ(e: Emitter, remainder: Value, divisor: Value) -> Value:
    is_negative = raw.with_float(e, ops.FOLT, remainder, 0.0)
    differ = e.binary(ops.XOR, is_negative, raw.with_float(e, ops.FOLT, divisor, 0.0))
    return raw.both(e, differ, raw.with_float(e, ops.FUNE, remainder, 0.0))
