"""A remainder shares the division that is beside it."""

from typing import Final

from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import EXACT, Value
from ophid.ir.ops import MUL, SDIV, SREM, SUB, UDIV, UREM

MAX_USERS: Final = 32  # Of a dividend, among which its quotient is looked for.


def share_divisions(fn: Function) -> None:
    """Both trap on the same operands, so the division may rise to the remainder.

    %r = urem %x, 10            %q = udiv %x, 10
    %q = udiv %x, 10      =>    %r = sub %x, (mul %q, 10)
    """
    remainders = [each for each in fn.find(SREM) + fn.find(UREM) if _quotient_for(each) is not None]
    if remainders:
        dominators = dominators_of(fn)
        for remainder in remainders:
            _share(fn, remainder, dominators)


def _quotient_for(remainder: Value) -> Value | None:
    op, args = SDIV if remainder.op is SREM else UDIV, remainder.args
    for user in (args[0].users or args[1].users)[:MAX_USERS]:
        if user.op is op and user.args == args and not user.flags & EXACT:
            return user
    return None


def _share(fn: Function, remainder: Value, dominators: Dominators) -> None:
    quotient = _quotient_for(remainder)
    if quotient is None:
        return
    is_ready = _precedes(quotient, remainder, dominators)
    if not (is_ready or dominators.dominates(remainder.block, quotient.block)) or not fn.fire("remainders"):
        return
    if not is_ready:
        quotient.unlink()
        quotient.place_before(remainder)
    product = fn.insert(remainder, MUL, remainder.type, [quotient, remainder.args[1]])
    remainder.replace_with(fn.insert(remainder, SUB, remainder.type, [remainder.args[0], product]))


def _precedes(one: Value, other: Value, dominators: Dominators) -> bool:
    if one.block is not other.block:
        return dominators.dominates(one.block, other.block)
    below, above = one.next, one.prev  # Both ways at once, so the cost is their distance.
    while below is not other and above is not other:
        below = None if below is None else below.next
        above = None if above is None else above.prev
    return below is other
