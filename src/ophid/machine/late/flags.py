"""Where the flags are live, which the cheapest way to load a constant, and a prologue, must know."""

from ophid.ir.function import Function
from ophid.ir.graph import Block
from ophid.machine.late.resources import reads_flags, writes_flags
from ophid.machine.ops import MOVE


def mark_live_flags(fn: Function, order: list[Block]) -> list[bool]:
    """Set `cond` on each move. Returns for each block whether they are live on entry, which at a join they
    never are."""
    live_in = [False] * fn.block_count
    for block in reversed(order):
        is_live = False
        for edge in block.succs:
            is_live = is_live or live_in[edge.target.id]
        instruction = block.last
        while instruction is not None:
            if instruction.op is MOVE:
                instruction.cond = int(is_live)
            else:
                is_live = reads_flags(instruction) or (is_live and not writes_flags(instruction))
            instruction = instruction.prev
        live_in[block.id] = is_live
    return live_in
