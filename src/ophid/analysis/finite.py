"""Tests that a float is finite, and the arithmetic through which an infinity or a NaN spreads."""

import math
from typing import Final

from ophid.ir import ops
from ophid.ir.bits import float_bits
from ophid.ir.graph import Value

MAX_SOURCES: Final = 500
_SPREAD_BOTH: Final = (ops.FADD, ops.FSUB, ops.FMUL)
_SPREAD_FIRST: Final = (ops.FDIV, ops.FNEG, ops.FABS, ops.FSQRT, ops.FPEXT, ops.FPTRUNC)


def tested_number(guard: Value) -> Value | None:
    """What a guard with no result finds to be finite."""
    test = guard.args[0]
    if guard.op is not ops.GUARD or len(guard.args) > 2 or test.op is not ops.FOLT:
        return None
    size, limit = test.args
    is_infinity = limit.op is ops.CONST and limit.imm == float_bits(math.inf, limit.type)
    return size.args[0] if is_infinity and size.op is ops.FABS else None


def add_sources(number: Value, known: set[int]) -> None:
    """The number, and all that must be finite for it to be."""
    pending = [number]
    while pending:
        value = pending.pop()
        if value.id not in known and len(known) < MAX_SOURCES:
            known.add(value.id)
            if value.op in _SPREAD_BOTH or value.op in _SPREAD_FIRST:
                pending += value.args[: 2 if value.op in _SPREAD_BOTH else 1]
