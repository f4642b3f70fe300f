"""Sends the longest-lived values of a huge function to memory, before the allocator has to follow them.

    %v = call @f                                 %v = call @f;  store %cell, %v
    ... thousands of blocks ...         =>       ...
    %w = add %v, 1                               %w = add (load %cell), 1

Liveness costs time and memory for each value in each block that it crosses. With thousands of both that is
quadratic, and nearly all of those values would end up in memory anyway.
"""

from typing import Final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.ops import LOAD, PARAM, PHI, PROJ, SLOT, STORE
from ophid.ir.types import PTR, VOID

RULES: Final = ("demote",)
MIN_BLOCKS: Final = 200
MEAN_LIVE: Final = 48  # The values that may cross a block, on average.


def demote_long_ranges(fn: Function, loops: Loops, frequencies: list[float]) -> None:
    """Only jumps may enter a join. Those values stay that are used most for the blocks that they cross."""
    if len(loops.order) < MIN_BLOCKS:
        return
    spans = _spans(fn, loops)
    room = MEAN_LIVE * len(loops.order)
    if sum(spans) <= room:
        return
    uses = _distant_uses(loops)
    heats = [0.0] * fn.value_count
    for user, index, anchor in uses:
        heats[user.args[index].id] += frequencies[anchor.block.id]
    is_demoted = [False] * fn.value_count
    for _, id_ in sorted([(-heats[id_] / span, id_) for id_, span in enumerate(spans) if span > 1]):
        room -= spans[id_]
        is_demoted[id_] = room < 0 and fn.fire("demote")
    cells: dict[int, Value] = {}
    for user, index, anchor in uses:
        value = user.args[index]
        if is_demoted[value.id]:
            if value.id not in cells:
                cells[value.id] = _store_at_birth(fn, value)
            user.set_arg(index, fn.insert(anchor, LOAD, value.type, [cells[value.id]]))


def _spans(fn: Function, loops: Loops) -> list[int]:
    """By value: how many blocks it crosses, roughly."""
    spans = [0] * fn.value_count
    for block in loops.order:
        for user in block.phis + block.instructions():
            for index, value in enumerate(user.args):
                use = block.preds[index].source if user.op is PHI else block
                if _is_distant(value, use):
                    spans[value.id] = max(spans[value.id], _span(value, use, loops))
    return spans


def _distant_uses(loops: Loops) -> list[tuple[Value, int, Value]]:
    """A user, which of its operands comes from another block, and the instruction that needs it first."""
    uses = []
    for block in loops.order:
        for user in block.phis + block.instructions():
            for index, value in enumerate(user.args):
                anchor = block.preds[index].source.terminator if user.op is PHI else user
                if _is_distant(value, anchor.block):
                    uses.append((user, index, anchor))
    return uses


def _is_distant(value: Value, use: Block) -> bool:
    """And fit for memory: nothing may come between a projection and its instruction."""
    if value.block is use or value.type.bits <= 1:
        return False
    return not (value.is_constant or value.op is SLOT or value.op is PARAM or value.op is PROJ)


def _span(value: Value, use: Block, loops: Loops) -> int:
    end = loops.position(use)
    loop = loops.innermost(use)
    while loop is not None and not loops.contains(loop, value.block):
        end, loop = loop.end, loop.parent
    return end - loops.position(value.block)


def _store_at_birth(fn: Function, value: Value) -> Value:
    cell = fn.new_value(SLOT, PTR, [], value.type.size)
    cell.align = value.type.size
    fn.entry.prepend(cell)
    anchor = value.block.first if value.op is PHI else value.next
    assert anchor is not None
    fn.insert(anchor, STORE, VOID, [cell, value])
    return cell
