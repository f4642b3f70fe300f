"""How two integers can be ordered, as a set of five outcomes. A compare is the set for which it is true."""

from typing import Final

from ophid.analysis.intervals import FALSE, TRUE, WHOLE, Range
from ophid.ir.ops import EQ, OPS, SLT, ULT, Op
from ophid.ir.types import I1

# "Less" and "greater" are signed; "below" and "above" are unsigned.
EQUAL: Final = 1
LESS_BELOW: Final = 2
LESS_ABOVE: Final = 4
GREATER_BELOW: Final = 8
GREATER_ABOVE: Final = 16
LESS: Final = LESS_BELOW | LESS_ABOVE
GREATER: Final = GREATER_BELOW | GREATER_ABOVE
ANY_ORDER: Final = EQUAL | LESS | GREATER


def _tabulate() -> list[int]:
    table = [0] * len(OPS)
    below = LESS_BELOW | GREATER_BELOW
    for op, orders, swapped in [
        (EQ, EQUAL, EQUAL),
        (SLT, LESS, GREATER),
        (ULT, below, LESS_ABOVE | GREATER_ABOVE),
    ]:
        table[op.index], table[op.inverse.index] = orders, ANY_ORDER - orders
        table[op.swapped.index], table[op.swapped.inverse.index] = swapped, ANY_ORDER - swapped
    return table


_ORDERS: Final = _tabulate()


def orders_of(compare: Op) -> int:
    return _ORDERS[compare.index]


def orders_between(a: Range, b: Range) -> int:
    orders = 0
    if a.low <= b.high and b.low <= a.high and a.must & ~b.may == 0 and b.must & ~a.may == 0:
        orders |= EQUAL
    if a.low < 0 <= b.high:
        orders |= LESS_ABOVE
    if b.low < 0 <= a.high:
        orders |= GREATER_BELOW
    if _can_be_less_with_same_sign(a, b):
        orders |= LESS_BELOW
    if _can_be_less_with_same_sign(b, a):
        orders |= GREATER_ABOVE
    return orders


def _can_be_less_with_same_sign(a: Range, b: Range) -> bool:
    return (a.high >= 0 and max(a.low, 0) < b.high) or (b.low < 0 and a.low < min(b.high, -1))


def outcome(compare: Op, orders: int) -> Range:
    if orders & orders_of(compare) == 0:
        return FALSE
    return TRUE if orders & ~orders_of(compare) == 0 else WHOLE[I1.index]
