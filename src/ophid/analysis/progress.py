"""Whether an instruction is sure to run, so that it may run earlier although it can fault."""

from typing import Final

from ophid.ir.graph import LOOP_ENTRY, WILL_RETURN, Block, Value
from ophid.ir.ops import CALL, GUARD, TRAP

MAX_STEPS: Final = 200  # Instructions.


def may_stop(value: Value) -> bool:
    """Whether what follows may never run. A loop's poll only hands the same work to the interpreter."""
    op = value.op
    if op is CALL:
        return value.flags & WILL_RETURN == 0
    return op is TRAP or (op is GUARD and value.flags & LOOP_ENTRY == 0)


def surely_reaches(start: Block, goal: Value) -> bool:
    """Whether every path from the top of `start` comes to `goal`, with no cycle on the way."""
    steps = MAX_STEPS  # Blocks are not marked, so a cycle uses these up.
    pending = [start]
    while pending:
        block = pending.pop()
        value = block.first
        while value is not None and value is not goal:
            steps -= 1
            if steps < 0 or may_stop(value):
                return False
            value = value.next
        if value is None:
            if not block.succs or len(block.succs) > steps:
                return False
            for edge in block.succs:
                pending.append(edge.target)
    return True
