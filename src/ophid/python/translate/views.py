"""A view that is not allocated stands on its array's header, which any other code may change.

    row = a[i]; f(); row[0]    ; `f` may have reshaped `a`, or the row that it found in the frame

So such a view must not be held across anything that could. That is known only once all is translated.
"""

from ophid.ir.graph import Value
from ophid.ir.ops import PHI
from ophid.ir.types import STATE
from ophid.python import kinds
from ophid.python.cpython import heaps
from ophid.python.ops import ADOPT, ALLOCATE, CHECK, NEW, REFINE, RELEASE, SET_FIELD
from ophid.python.paths.ndarrays import is_view
from ophid.python.translate.unit import Routine


def give_up_exposed_views(routine: Routine) -> bool:
    """Fail the guesses of those that are. Returns whether there were any."""
    blocks = routine.fn.blocks if routine.views else []
    views = [value for block in blocks for value in block.instructions() if is_view(value)]
    exposed = [view for view in views if _is_exposed(view)]
    for view in exposed:  # One that a merge has made may stand for any.
        for guess in [routine.views[view.id]] if view.id in routine.views else list(routine.views.values()):
            guess.fail()
    return len(exposed) > 0


def _is_exposed(view: Value) -> bool:
    """Later passes may leave it unallocated in a phi or a field too."""
    names, seen = [view], {view.id}
    for name in names:
        moments, phis = _last_moments(name)
        if any(each.op is SET_FIELD or each.op is ALLOCATE for each in moments) or _spans_change(
            name, moments
        ):
            return True
        for phi in phis:
            if phi.id not in seen:
                seen.add(phi.id)
                names.append(phi)
    return False


def _spans_change(name: Value, pending: list[Value]) -> bool:
    """Walk back from each of these to where it is made."""
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if value is name or value.id in seen:
            continue
        if _may_reshape(value):
            return True
        seen.add(value.id)
        if value.prev is not None:
            pending.append(value.prev)
        elif value.block is not name.block:
            pending += [edge.source.terminator for edge in value.block.preds]
    return False


def _last_moments(name: Value) -> tuple[list[Value], list[Value]]:
    """What uses it, or a state or an object that holds it, but for releases; and the phis that take it on."""
    moments: list[Value] = []
    phis: list[Value] = []
    holders, seen = [name], {name.id}
    for holder in holders:
        for user in holder.users:
            if user.op is PHI:
                phis.append(user)
                edges = [edge for edge in user.block.preds if user.args[edge.index] is holder]
                moments += [edge.source.terminator for edge in edges]
            elif user.op is not RELEASE and user.id not in seen:
                seen.add(user.id)
                moments.append(user)
                if user.type is STATE or user.op is NEW or user.op is REFINE or user.op is CHECK:
                    holders.append(user)
    return moments, phis


def _may_reshape(value: Value) -> bool:
    if value.op is RELEASE:
        is_inert = value.args[0].op is ADOPT and kinds.within(value.args[0].imm, kinds.INERT)
        return len(value.args) == 1 and not is_inert
    return any(heap.overlaps(heaps.BUFFER_SHAPE) for heap in value.effects.writes)
