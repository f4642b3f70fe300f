"""A view that is not allocated stands on its array's header, which any other code may change.

    row = a[i]; f(); row[0]    ; `f` may have reshaped `a`, or the row that it found in the frame

So such a view must not be held across anything that could. That is known only once all is translated.
"""

from ophid.ir.graph import Value
from ophid.ir.ops import PHI
from ophid.ir.types import STATE
from ophid.python import kinds
from ophid.python.cpython import heaps
from ophid.python.ops import ADOPT, CHECK, NEW, REFINE, RELEASE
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
    """Walk back from each use to where it is made."""
    pending = _last_moments(view)
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if value is view or value.id in seen:
            continue
        if _may_reshape(value):
            return True
        seen.add(value.id)
        pending += (
            [edge.source.terminator for edge in value.block.preds] if value.prev is None else [value.prev]
        )
    return False


def _last_moments(view: Value) -> list[Value]:
    """The instructions that use it, or a state or an object that holds it. A release is not one."""
    moments: list[Value] = []
    holders, seen = [view], {view.id}
    while holders:
        holder = holders.pop()
        for user in holder.users:
            if user.op is PHI:
                moments += [
                    edge.source.terminator for edge in user.block.preds if user.args[edge.index] is holder
                ]
            elif (
                user.type is not STATE
                and user.op is not NEW
                and user.op is not REFINE
                and user.op is not CHECK
            ):
                moments += [] if user.op is RELEASE else [user]
            elif user.id not in seen:
                seen.add(user.id)
                holders.append(user)
                moments.append(user)
    return moments


def _may_reshape(value: Value) -> bool:
    if value.op is RELEASE:
        is_inert = value.args[0].op is ADOPT and kinds.within(value.args[0].imm, kinds.INERT)
        return len(value.args) == 1 and not is_inert
    return any(heap.overlaps(heaps.BUFFER_SHAPE) for heap in value.effects.writes)
