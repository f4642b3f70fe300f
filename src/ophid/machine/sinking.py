"""Moves an update down past the last use of the value that it updates, so that both can share a register.

    %next = add %p, 1                 %x = load [%p]
    %x = load [%p]            =>      %next = add %p, 1

It also goes to the one block that uses it, if that runs no oftener. Only instructions with one operand move,
since then no more values are live than before.
"""

from typing import Final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.ops import PHI
from ophid.ir.types import FLAGS
from ophid.machine.ops import INCOMING, SIDE_FLAGS

RULES: Final = ("sink",)
MAX_USERS: Final = 8
MAX_DISTANCE: Final = 64


def sink_updates(fn: Function, loops: Loops) -> None:
    for block in loops.order:
        value = block.last
        while value is not None:
            before = value.prev
            if _is_movable(value):
                _sink(fn, loops, value)
            value = before


def _is_movable(value: Value) -> bool:
    if len(value.args) != 1 or value.type.bits == 0 or value.is_required or value.effects.reads:
        return False
    operand = value.args[0]
    if operand.is_constant or operand.type is FLAGS or not 0 < len(value.users) <= MAX_USERS:
        return False
    return len(operand.users) > 1 and all(user.op is not SIDE_FLAGS for user in value.users)


def _sink(fn: Function, loops: Loops, value: Value) -> None:
    block = _sole_using_block(value)
    if (
        block is not NOWHERE
        and block is not value.block
        and loops.innermost(block) is loops.innermost(value.block)
    ):
        if not fn.fire("sink"):
            return
        value.unlink()
        block.prepend(value)
    if not any(user.op is PHI for user in value.users):
        return
    anchor = None
    seen_use = False
    following = value.next
    for _ in range(MAX_DISTANCE):
        if following is None:
            break
        if seen_use and _may_precede(following):
            anchor, seen_use = following, False
        if value in following.args:
            break
        seen_use = seen_use or value.args[0] in following.args
        following = following.next
    if anchor is not None and fn.fire("sink"):
        value.unlink()
        value.place_before(anchor)


def _may_precede(instruction: Value) -> bool:
    """Flags and the results of a call must follow straight after what makes them."""
    args = instruction.args
    return not (
        instruction.op is SIDE_FLAGS or instruction.op is INCOMING or (args and args[-1].type is FLAGS)
    )


def _sole_using_block(value: Value) -> Block:
    found = NOWHERE
    for user in value.users:
        if user.op is not PHI:
            blocks = [user.block]
        elif len(user.args) > MAX_DISTANCE:
            return NOWHERE
        else:
            blocks = [
                _before_edge(edge.source) for edge in user.block.preds if user.args[edge.index] is value
            ]
        for block in blocks:
            if found is not NOWHERE and block is not found:
                return NOWHERE
            found = block
    return found


def _before_edge(block: Block) -> Block:
    """A block that only splits an edge should stay empty, or it would cost a jump."""
    return block.preds[0].source if block.first is block.last and len(block.preds) == 1 else block
