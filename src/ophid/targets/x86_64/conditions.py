"""Condition codes, as in the low bits of `jcc`, `setcc` and `cmovcc`, and the one that each compare needs."""

from typing import Final

from ophid.ir import ops as ir
from ophid.ir.ops import Op

OVERFLOW: Final = 0
BELOW: Final = 2  # Carry.
ABOVE_EQUAL: Final = 3
EQUAL: Final = 4
NOT_EQUAL: Final = 5
BELOW_EQUAL: Final = 6
ABOVE: Final = 7
PARITY: Final = 10
NO_PARITY: Final = 11
LESS: Final = 12
GREATER_EQUAL: Final = 13
LESS_EQUAL: Final = 14
GREATER: Final = 15
# Equality of floats takes two flags. Only a branch can test these, by jumping twice.
ORDERED_EQUAL: Final = 16
UNORDERED_OR_UNEQUAL: Final = 17

# After `cmp a, b` or `ucomisd a, b`. A NaN sets zero, parity and carry, so `a < b` is tested as `b > a`.
_CONDITIONS: Final[dict[Op, int]] = {
    ir.EQ: EQUAL,
    ir.NE: NOT_EQUAL,
    ir.SLT: LESS,
    ir.SLE: LESS_EQUAL,
    ir.SGT: GREATER,
    ir.SGE: GREATER_EQUAL,
    ir.ULT: BELOW,
    ir.ULE: BELOW_EQUAL,
    ir.UGT: ABOVE,
    ir.UGE: ABOVE_EQUAL,
    ir.FOGT: ABOVE,
    ir.FOGE: ABOVE_EQUAL,
    ir.FULT: BELOW,
    ir.FULE: BELOW_EQUAL,
    ir.FONE: NOT_EQUAL,
    ir.FUEQ: EQUAL,
    ir.FORD: NO_PARITY,
    ir.FUNO: PARITY,
    ir.FOEQ: ORDERED_EQUAL,
    ir.FUNE: UNORDERED_OR_UNEQUAL,
}

# The immediate of `cmpsd a, b`, which gives a mask.
_PREDICATES: Final = {
    ir.FOEQ: 0,
    ir.FOLT: 1,
    ir.FOLE: 2,
    ir.FUNO: 3,
    ir.FUNE: 4,
    ir.FUGE: 5,
    ir.FUGT: 6,
    ir.FORD: 7,
}


def condition(compare: ir.Op) -> int:
    return _CONDITIONS[compare]


def predicate(compare: ir.Op) -> int:
    return _PREDICATES[compare]
