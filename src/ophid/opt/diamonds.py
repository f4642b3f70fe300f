"""If-conversion of the smallest diamonds and triangles only: the back end has the cost model."""

from typing import Final

from ophid.ir.cfg import cut_off, end_of_arm, keep_only
from ophid.ir.function import Function
from ophid.ir.graph import Block
from ophid.ir.ops import FABS, FNEG, MAY_TRAP, PURE, SELECT

MAX_COST: Final = 4  # The instructions of both arms, and two for each select.
MAX_BARE_COST: Final = 8  # If both arms are empty.
MAX_BIAS: Final = 20  # A branch that goes one way more often than this is predicted well.


def form_selects(fn: Function, head: Block) -> None:
    """Run both arms of the branch that ends `head`, if they are cheap and cannot trap, and select the result.

          br %c, then, join                          %y = add %x, 1
    then: %y = add %x, 1; jump join            =>    %z = select %c, %y, %x
    join: %z = phi [%y, then], [%x, entry]

    The simplifier then finds the selects that are a minimum, a maximum or an absolute value.
    """
    if_true, if_false = head.succs[0], head.succs[1]
    true_end, false_end = end_of_arm(if_true), end_of_arm(if_false)
    tail = true_end.target
    if false_end.target is not tail or not tail.phis:
        return
    if max(if_true.weight, if_false.weight) > MAX_BIAS * min(if_true.weight, if_false.weight):
        return
    cost = _cost_of_arm(head, true_end.source) + _cost_of_arm(head, false_end.source)
    limit = MAX_COST if cost > 0 else MAX_BARE_COST
    for phi in tail.phis:
        if phi.args[true_end.index] is not phi.args[false_end.index]:
            cost += 4 if phi.type.is_float else 2  # Not every CPU can select a float in one step.
    if cost > limit or not fn.fire("form_select"):
        return
    branch = head.terminator
    arms = [end.source for end in (true_end, false_end) if end.source is not head]
    for arm in arms:
        for value in arm.instructions()[:-1]:
            value.unlink()
            value.place_before(branch)
    merged = []
    for phi in tail.phis:
        one, other = phi.args[true_end.index], phi.args[false_end.index]
        merged.append(
            one if one is other else fn.insert(branch, SELECT, phi.type, [branch.args[0], one, other])
        )
    for arm in arms:
        cut_off(arm)
    keep_only(fn, if_true)
    if_true.redirect(tail, merged)


def _cost_of_arm(head: Block, arm: Block) -> int:
    cost = 0
    value = None if arm is head else arm.first
    while value is not None and value.next is not None and cost <= MAX_COST:
        op = value.op
        is_slow = value.type.is_float and op is not FNEG and op is not FABS
        if op.traits & (PURE | MAY_TRAP) != PURE or value.type.bits == 0 or is_slow:
            return MAX_COST + 1
        cost += 1
        value = value.next
    return cost
