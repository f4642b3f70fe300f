"""Which tests a load or a guard may rise past, in a loop that has guards.

A loop over arrays checks a type, loads a header, checks a bound, and then does so for the next array. The
first bound changes with each trip and stays, but nothing about the second array relies on it. A header is
protected only by tests of equality on its object, and those do not change with the loop's phis if the object
does not. So a load of a header rises past every test but such a *steady* one.
"""

from typing import Final, final

from ophid.analysis.loops import Loop, Loops
from ophid.ir import ops
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, NOWHERE, VOLATILE, Block, Value
from ophid.ir.ops import BR, CALL, COMPARES, CONST, GUARD, PTRADD
from ophid.ir.types import I1

MAX_DEPTH: Final = 3  # Of the logic in a condition, and of the arithmetic in an address.


def poll_of(header: Block) -> Value | None:
    """The guard whose state describes the top of a loop."""
    value = header.first
    while value is not None and value.op is not GUARD and not value.effects.writes:
        value = value.next
    return value if value is not None and value.op is GUARD and value.flags & LOOP_ENTRY else None


def has_polls(fn: Function) -> bool:
    return any(len(block.preds) > 1 and poll_of(block) is not None for block in fn.blocks)


def tests_equality(condition: Value) -> bool:
    """Whether it may be a test of what an object is, rather than of a bound or an overflow."""
    op = condition.op
    if op.traits & COMPARES:
        return op is ops.EQ or op is ops.NE
    if op is ops.XOR and condition.args[1].op is CONST:
        condition = condition.args[0]
    return condition.op is not ops.PROJ


def is_vouched_for(read: Value) -> bool:
    """Whether it reads a header, or an element at an index that a check of bounds has yielded."""
    heaps = read.effects.reads
    if read.op is CALL:
        return len(read.args) == 1 and len(heaps) > 0 and all(heap.is_header for heap in heaps)
    address = read.args[0]
    for _ in range(MAX_DEPTH):
        if address.op is not PTRADD:
            return heaps[0].is_header
        if address.args[1].op is not CONST:
            return _is_checked_index(address.args[1])
        address = address.args[0]
    return False


def _is_checked_index(offset: Value) -> bool:
    if (offset.op is ops.SHL or offset.op is ops.MUL) and offset.args[1].op is CONST:
        offset = offset.args[0]
    if offset.op is not GUARD:
        return False
    bound, index = offset.args[0], offset.args[2]
    return (bound.op is ops.ULT and bound.args[0] is index) or (
        bound.op is ops.UGT and bound.args[1] is index
    )


@final
class Speculation:
    """Follows a walk down each loop, inner loops first, in which an inner loop stands for its preheader."""

    def __init__(self, fn: Function, dominators: Dominators, loops: Loops) -> None:
        self.dominators = dominators
        self.loops = loops
        self.loop = loops.loops[0]
        self.last_of_trip = NOWHERE  # The lowest block that every whole trip passes.
        self.steady_in = [-1] * fn.value_count  # The loop whose phis a value does not depend on.
        self.ends_protected = [False] * fn.block_count
        # Of the instruction at hand.
        self.is_protected = False  # By a steady test of equality that stays in the loop.
        self.is_regular = False  # It runs on every whole trip, unless an inner loop makes none.

    def enter_loop(self, loop: Loop) -> None:
        self.loop = loop
        latches = [edge.source for edge in loop.header.preds if self.loops.contains(loop, edge.source)]
        self.last_of_trip = latches[0]
        for latch in latches:
            self.last_of_trip = self.dominators.common(self.last_of_trip, latch)

    def enter_block(self, block: Block) -> None:
        dominators = self.dominators
        if block is self.loop.header:
            self.is_protected, self.is_regular = False, True
            return
        above = dominators.parent(block)
        self.is_protected = self.ends_protected[above.id] or self._is_chosen_steadily(above, block)
        self.is_regular = dominators.dominates(block, self.last_of_trip)
        if not self.is_regular and self.loops.headed_by(block) is not None:
            test = dominators.parent(above) if len(above.succs) == 1 else above
            self.is_regular = dominators.dominates(test, self.last_of_trip)

    def leave_block(self, block: Block) -> None:
        inner = None if block is self.loop.header else self.loops.headed_by(block)
        if self.is_protected:
            for each in [block] if inner is None else self.loops.blocks(inner):
                self.ends_protected[each.id] = True

    def pass_by(self, value: Value, is_hoisted: bool) -> None:
        if value.op is GUARD and not is_hoisted and self._is_steady_test(value.args[0], MAX_DEPTH):
            self.is_protected = True
        if is_hoisted or not (
            value.effects.writes or value.flags & VOLATILE or self._has_varying_operand(value)
        ):
            self.steady_in[value.id] = self.loop.index

    def _has_varying_operand(self, value: Value) -> bool:
        if value.op is GUARD:
            return len(value.args) > 2 and not self._is_steady(value.args[2])
        return any(not self._is_steady(arg) for arg in value.args)

    def _is_steady(self, value: Value) -> bool:
        if value.is_constant or self.steady_in[value.id] == self.loop.index:
            return True
        return not self.loops.contains(self.loop, value.block)

    def _is_chosen_steadily(self, above: Block, block: Block) -> bool:
        """Whether only one outcome of a steady test at the end of its dominator leads to `block`."""
        if len(above.succs) < 2:
            return False
        if above.terminator.op is not BR:
            return self._is_steady(above.terminator.args[0])
        entries = [edge for edge in block.preds if not self.dominators.dominates(block, edge.source)]
        return len(entries) == 1 and self._is_steady_test(above.terminator.args[0], MAX_DEPTH)

    def _is_steady_test(self, condition: Value, depth: int) -> bool:
        op = condition.op
        if op is ops.AND or op is ops.OR or op is ops.XOR or op is ops.SELECT:
            parts = [arg for arg in condition.args if arg.type is I1 and not arg.is_constant]
            return depth == 0 or any(self._is_steady_test(part, depth - 1) for part in parts)
        return tests_equality(condition) and self._is_steady(condition)
