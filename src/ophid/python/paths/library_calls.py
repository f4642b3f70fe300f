"""Functions of NumPy and `random` that numeric loops call on one number at a time."""

import sys
from types import MethodDescriptorType
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import heaps, registry
from ophid.python.paths import maths, operators, raw, scalars
from ophid.python.paths.cases import by_cases, require
from ophid.python.paths.conversions import FLOATS
from ophid.python.translate.builder import Builder, Declined, Operand

_UFUNCS: Final = ("sqrt", "absolute", "isnan", "isinf", "isfinite")


def call(b: Builder, callee: object, args: list[Operand]) -> Value:
    require(len(args) == 1)
    if callee is getattr(getattr(sys.modules.get("_random"), "Random", None), "random", None):
        require(type(callee) is MethodDescriptorType)  # It runs no Python code, so it needs no frames.
        drawn = b.call("PyObject_CallOneArg", PTR, [b.constant(callee), args[0].value], heaps.ALLOCATES)
        return b.take(drawn, kinds.FLOAT)
    require(kinds.within(args[0].kinds, kinds.NUMBER))
    kind = registry.kind_of_type(callee)
    if kind & kinds.NP_SCALAR:
        return by_cases(b, args, lambda case: scalars.cast(b, case[0], kind))
    name = _ufunc_name(callee)
    return by_cases(b, args, lambda case: _apply(b, name, case[0]))


def _ufunc_name(callee: object) -> str:
    require(len(registry.types_of(kinds.NDARRAY)) > 0)
    for name in _UFUNCS:
        if callee is getattr(sys.modules.get("numpy._core._multiarray_umath"), name, None):
            return name
    raise Declined


def _apply(b: Builder, name: str, operand: Operand) -> Value:
    """Only those whose results are exact: NumPy has its own approximations of the others."""
    require(operand.kinds & (FLOATS | kinds.INT | kinds.NP_INT32 | kinds.NP_INT64) != 0)
    if name == "absolute" and not operand.kinds & FLOATS:
        kind = kinds.NP_INT32 if operand.kinds == kinds.NP_INT32 else kinds.NP_INT64
        return operators.unary(b, "abs", b.operand(scalars.cast(b, operand, kind)))
    kind = kinds.NP_FLOAT32 if operand.kinds == kinds.NP_FLOAT32 else kinds.NP_FLOAT64
    if operand.kinds & kinds.INT:
        b.check(operand, kinds.INT64)  # A larger one would make an array of objects.
    number = scalars.convert(b, operand, kind)
    if name == "absolute":
        return b.box(raw.unary(b.ir, ops.FABS, number), kind)
    if name != "sqrt":
        return b.box(maths.classify(b, name, number), kinds.NP_BOOL)
    b.guard(raw.with_float(b.ir, ops.FOGE, number, 0.0), "domain", "a square root was of a negative number")
    return b.box(raw.unary(b.ir, ops.FSQRT, number), kind)
