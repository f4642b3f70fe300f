"""NumPy's functions of one scalar.

It has its own approximations of `exp` and the like, chosen by CPU. So for those, this calls the very loop
that the ufunc would, on one element.
"""

import sys
from typing import Any, Final

from ophid.ir import ops
from ophid.ir.effects import NO_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import F64, PTR, VOID
from ophid.python import kinds
from ophid.python.cpython import api, layout, registry
from ophid.python.cpython.memory import read_int32, read_word
from ophid.python.cpython.native import Routines, begin_routine
from ophid.python.paths import error_state, maths, operators, raw, scalars
from ophid.python.paths.cases import by_cases, require
from ophid.python.paths.conversions import FLOATS
from ophid.python.translate.builder import Builder, Operand

_TESTS: Final = ("isnan", "isinf", "isfinite")
# What these make of an integer depends on the version.
_ROUNDINGS: Final = (
    "floor",
    "ceil",
    "trunc",
    "rint",
)
_APPROXIMATED: Final = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
)
_NAMES: Final = ("sqrt", "absolute", *_TESTS, *_ROUNDINGS, *_APPROXIMATED)


def call(b: Builder, callee: object, operand: Operand) -> Value:
    require(len(registry.types_of(kinds.NDARRAY)) > 0)
    require(kinds.within(operand.kinds, FLOATS | kinds.INT64 | kinds.NP_INT32 | kinds.NP_INT64))
    module = sys.modules.get("numpy._core._multiarray_umath")
    names = [name for name in _NAMES if callee is getattr(module, name, None)]
    require(len(names) == 1)
    return by_cases(b, [operand], lambda case: _apply(b, callee, names[0], case[0]))


def _apply(b: Builder, ufunc: object, name: str, operand: Operand) -> Value:
    e = b.ir
    if name == "absolute" and not operand.kinds & FLOATS:
        kind = kinds.NP_INT32 if operand.kinds == kinds.NP_INT32 else kinds.NP_INT64
        return operators.unary(b, "abs", b.operand(scalars.cast(b, operand, kind)))
    kind = kinds.NP_FLOAT32 if operand.kinds == kinds.NP_FLOAT32 else kinds.NP_FLOAT64
    number = scalars.convert(b, operand, kind)
    if name == "absolute":
        return b.box(raw.unary(e, ops.FABS, number), kind)
    if name in _TESTS:
        return b.box(maths.classify(b, name, number), kinds.NP_BOOL)
    if name == "sqrt":
        b.guard(raw.with_float(e, ops.FOGE, number, 0.0), "domain", "a square root was of a negative number")
        return b.box(raw.unary(e, ops.FSQRT, number), kind)
    require(number.type is F64 and (name in _APPROXIMATED or operand.kinds & FLOATS != 0))
    error_state.guard_ignored(b, error_state.UNDERFLOW)
    args = [*[b.fn.const(PTR, address) for address in _find_loop(ufunc)], number]
    result = api.call_pointer(e, b.fn.const(PTR, _ROUTINES.address("apply")), F64, args, NO_EFFECTS)
    return b.box(maths.finite(b, result), kind)


def _find_loop(ufunc: Any) -> list[int]:
    """The function for doubles, and its data."""
    signatures: list[str] = ufunc.types
    require(read_int32(id(ufunc) + layout.UFUNC_LOOP_COUNT) == len(signatures) and "d->d" in signatures)
    tables = [read_word(id(ufunc) + offset) for offset in (layout.UFUNC_LOOPS, layout.UFUNC_LOOP_DATA)]
    found = [table and read_word(table + 8 * signatures.index("d->d")) for table in tables]
    require(found[0] != 0)
    return found


def _define(module: Module) -> None:
    e = begin_routine(module, "apply", F64, [PTR, PTR, F64])
    loop, data, number = e.fn.params

    def array(items: list[Value]) -> Value:
        first = e.slot(8 * len(items), 8)
        for index, item in enumerate(items):
            e.store(e.offset(first, 8 * index), item, 8)
        return first

    source, result, zero = array([number]), array([number]), raw.word(e, 0)
    api.call_pointer(
        e, loop, VOID, [array([source, result]), array([raw.word(e, 1)]), array([zero, zero]), data]
    )
    e.ret([e.load(F64, result, 8)])


_ROUTINES: Final = Routines("ufuncs", _define)
