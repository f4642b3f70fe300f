"""`math.hypot` of two numbers.

CPython works with about 100 bits, and then rounds. So does this, in its own way. The two must agree unless
the exact result is halfway between two doubles to 85 bits, and then this gives up.
"""

import math
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import NO_EFFECTS
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import F64, PTR
from ophid.python.cpython import api
from ophid.python.cpython.native import Routines, begin_routine
from ophid.python.paths import raw

_MARGIN: Final = 2.0**-85
_MAX_SQUARE: Final = 2.0**800  # Between this and its inverse, nothing that matters overflows or underflows.


def hypot(e: Emitter, x: Value, y: Value) -> Value:
    """A NaN if it gives up."""
    return api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address("hypot")), F64, [x, y], NO_EFFECTS)


def _define(module: Module) -> None:
    e = begin_routine(module, "hypot", F64, [F64, F64])
    x, y = [raw.unary(e, ops.FABS, param) for param in e.fn.params]
    is_ordered = e.binary(ops.FOGE, x, y)
    large, large_error = _square(e, raw.select(e, is_ordered, x, y))
    small, small_error = _square(e, raw.select(e, is_ordered, y, x))
    total = e.binary(ops.FADD, large, small)
    total_error = e.binary(ops.FSUB, small, e.binary(ops.FSUB, total, large))

    # One step of Newton's method, from the root of the rounded sum.
    root = raw.unary(e, ops.FSQRT, total)
    square, square_error = _square(e, root)
    residue = e.binary(ops.FSUB, e.binary(ops.FSUB, total, square), square_error)
    for error in total_error, large_error, small_error:
        residue = e.binary(ops.FADD, residue, error)
    step = e.binary(ops.FDIV, residue, e.binary(ops.FADD, root, root))

    margin = raw.with_float(e, ops.FMUL, root, _MARGIN)
    below = e.binary(ops.FADD, root, e.binary(ops.FSUB, step, margin))
    above = e.binary(ops.FADD, root, e.binary(ops.FADD, step, margin))
    is_moderate = raw.both(
        e, raw.is_below(e, total, _MAX_SQUARE), raw.with_float(e, ops.FOGT, total, 1 / _MAX_SQUARE)
    )
    is_certain = raw.both(e, is_moderate, e.binary(ops.FOEQ, below, above))
    is_origin = raw.with_float(e, ops.FOEQ, e.binary(ops.FADD, x, y), 0.0)
    e.ret(
        [raw.select(e, is_certain, below, raw.select(e, is_origin, total, e.fn.float_const(F64, math.nan)))]
    )


def _square(e: Emitter, number: Value) -> tuple[Value, Value]:
    """Rounded, and what that lost. Each half of the number has an exact square (Dekker, 1971)."""
    spread = raw.with_float(e, ops.FMUL, number, 2.0**27 + 1)
    high = e.binary(ops.FSUB, spread, e.binary(ops.FSUB, spread, number))
    low = e.binary(ops.FSUB, number, high)
    square = e.binary(ops.FMUL, number, number)
    error = e.binary(ops.FSUB, e.binary(ops.FMUL, high, high), square)
    error = e.binary(ops.FADD, error, e.binary(ops.FMUL, e.binary(ops.FADD, high, high), low))
    return square, e.binary(ops.FADD, error, e.binary(ops.FMUL, low, low))


_ROUTINES: Final = Routines("hypotenuse", _define)
