"""Gives a path its own return, where sharing one would cost a tail call or force a frame on an early exit.

early: jump done                             early: ret 0
late:  %y = call @f; jump done        =>     late:  %y = call @f; ret %y
done:  ret (phi [0, early], [%y, late])
"""

from typing import Final

from ophid.ir.cfg import cut_off, reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge
from ophid.ir.ops import CALL, JUMP, RET
from ophid.ir.types import VOID

RULES: Final = ("own_return",)
MAX_EARLY: Final = 6  # Blocks, counted from the entry.


def separate_returns(fn: Function) -> None:
    """Only jumps may enter a join. A return may be left with one predecessor, or none."""
    if not fn.find(CALL):
        return
    order = reverse_postorder(fn)
    early: list[Block] = []
    for block in order:
        if (
            len(early) < MAX_EARLY
            and all(edge.source in early for edge in block.preds)
            and not block.has(CALL)
        ):
            early.append(block)
    for block in order:
        if len(block.preds) < 2 or block.first is None or block.first.op is not RET or block in early:
            continue
        for edge in block.preds.copy():
            before = edge.source.terminator.prev
            is_tail_call = before is not None and before.op is CALL
            if (is_tail_call or edge.source in early) and fn.fire("own_return"):
                _copy_return(fn, edge)


def _copy_return(fn: Function, edge: Edge) -> None:
    jump, shared = edge.source.terminator, edge.target.terminator
    assert jump.op is JUMP
    results = [value.args[edge.index] if value.block is edge.target else value for value in shared.args]
    fn.insert(jump, RET, VOID, results).loc = shared.loc
    jump.delete()
    cut_off(edge.source)
