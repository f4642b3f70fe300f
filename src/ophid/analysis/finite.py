"""Tests that a float is finite, and the arithmetic through which an infinity or a NaN spreads."""

import math
from typing import Final

from ophid.ir import ops
from ophid.ir.bits import float_bits
from ophid.ir.graph import Value

MAX_SOURCES: Final = 500
_SPREAD_BOTH: Final = (ops.FADD, ops.FSUB, ops.FMUL)
_SPREAD_FIRST: Final = (ops.FDIV, ops.FNEG, ops.FABS, ops.FSQRT, ops.FPEXT, ops.FPTRUNC)


def bounded_number(guard: Value) -> Value | None:
    """What a guard finds to be finite, and perhaps smaller than that."""
    test = guard.args[0]
    is_bound = guard.op is ops.GUARD and test.op is ops.FOLT and test.args[0].op is ops.FABS
    return test.args[0].args[0] if is_bound else None


def tested_number(guard: Value) -> Value | None:
    """The same, if the guard does nothing more."""
    number = bounded_number(guard)
    if number is None or len(guard.args) > 2:
        return None
    limit = guard.args[0].args[1]
    return number if limit.op is ops.CONST and limit.imm == float_bits(math.inf, limit.type) else None


def add_sources(number: Value, known: set[int]) -> None:
    """The number, and all that must be finite for it to be."""
    pending = [number]
    while pending:
        value = pending.pop()
        if value.id not in known and len(known) < MAX_SOURCES:
            known.add(value.id)
            if value.op in _SPREAD_BOTH or value.op in _SPREAD_FIRST:
                pending += value.args[: 2 if value.op in _SPREAD_BOTH else 1]
