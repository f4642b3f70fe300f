"""What the branches and guards above a point have decided.

Instructions and edges are numbered along the dominator tree, so what an edge or a guard dominates is one run
of *points*. The runs of one value's conditions nest, and a query is a binary search and a walk outward.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import (
    AND,
    BR,
    COMPARES,
    CONST,
    EQ,
    GUARD,
    OR,
    PROJ,
    SELECT,
    XOR,
    Op,
    is_signed_checked,
)
from ophid.ir.states import unguarded

MAX_DEPTH: Final = 3  # Of `and` and `or` within one test.
MAX_SKIPPED: Final = 32  # Conditions that have ended, on the way to one that holds.
MAX_CONDITIONS: Final = 8  # Of one value at one point. The nearest count.


@final
class Condition:
    """From `start` up to `end`, the compare `op` of some value with `bound` is true.

    If `bound` is signed checked arithmetic, it stands for the exact result: there was no overflow.
    """

    def __init__(self, op: Op, bound: Value, cause: Value, start: int, end: int) -> None:
        self.op = op
        self.bound = bound
        self.cause = cause  # A terminator or a guard.
        self.start = start
        self.end = end
        self.outer: Condition | None = None


NONE: Final[list[Condition]] = []


@final
class Conditions:
    def __init__(self, fn: Function, dominators: Dominators) -> None:
        self._fn = fn
        self._points = [0] * fn.value_count
        self._edge_points = [0] * fn.cfg.edge_count
        self._about = [NONE] * fn.value_count  # In order of `start`.
        self._cause = fn.entry.terminator  # These three describe the conditions being recorded.
        self._start = 0
        self._end = 0
        self._has_guards = False
        ends = self._number(dominators)
        for block in dominators.preorder:
            self._record_block(block, dominators, ends[block.id])

    def point(self, instruction: Value) -> int:
        """Just before it. The next point is just after it."""
        return self._points[instruction.id]

    def point_on(self, edge: Edge) -> int:
        return self._edge_points[edge.id]

    def about(self, value: Value, point: int) -> list[Condition]:
        """The nearest first."""
        value = unguarded(value)
        if value.id >= len(self._about):
            return NONE
        conditions = self._about[value.id]
        low, high = 0, len(conditions)
        while low < high:
            middle = (low + high) >> 1
            if conditions[middle].start <= point:
                low = middle + 1
            else:
                high = middle
        condition = _enclosing(conditions[low - 1], point, MAX_SKIPPED) if low > 0 else None
        if condition is None:
            return NONE
        holding: list[Condition] = []
        while condition is not None and len(holding) < MAX_CONDITIONS:
            holding.append(condition)
            condition = condition.outer
        return holding

    def _number(self, dominators: Dominators) -> list[int]:
        """Returns where the points that each block dominates end."""
        ends = [0] * self._fn.block_count
        point = 0
        for block in dominators.preorder:
            value = block.first
            while value is not None:
                self._points[value.id] = point
                self._has_guards = self._has_guards or value.op is GUARD
                point += 1
                value = value.next
            for edge in block.succs:
                self._edge_points[edge.id] = point
                point += 1
            ends[block.id] = point
        for block in reversed(dominators.preorder[1:]):
            parent = dominators.parent(block)
            ends[parent.id] = max(ends[parent.id], ends[block.id])
        return ends

    def _record_block(self, block: Block, dominators: Dominators, end: int) -> None:
        value = block.first
        entries = block.preds
        if len(entries) > 1:
            entries = [edge for edge in entries if not dominators.dominates(block, edge.source)]
        if len(entries) == 1 and value is not None:
            self._record_edge(entries[0], self.point(value), end)
        while self._has_guards and value is not None:
            if value.op is GUARD:
                self._cause, self._start, self._end = value, self.point(value) + 1, end
                self._record_test(value.args[0], True, MAX_DEPTH)
            value = value.next
        for edge in block.succs:
            if edge.target.phis:
                self._record_edge(edge, self.point_on(edge), self.point_on(edge) + 1)

    def _record_edge(self, edge: Edge, start: int, end: int) -> None:
        source = edge.source
        if len(source.succs) < 2:
            return
        self._cause, self._start, self._end = source.terminator, start, end
        tested = source.terminator.args[0]
        if source.terminator.op is BR:
            self._record_test(tested, edge is source.succs[0], MAX_DEPTH)
        elif edge is not source.succs[0]:
            self._record(tested, EQ, self._fn.const(tested.type, edge.case))

    def _record_test(self, test: Value, truth: bool, depth: int) -> None:
        self._record(test, EQ, self._fn.boolean(truth))
        op, args = test.op, test.args
        if op.traits & COMPARES and not args[0].type.is_float:
            op = op if truth else op.inverse
            self._record(args[0], op, args[1])
            self._record(args[1], op.swapped, args[0])
        elif op is PROJ and not truth and is_signed_checked(args[0].op):
            for result in args[0].users:
                if result.imm == 0:
                    self._record(result, EQ, args[0])
        elif depth == 0:
            return
        elif op is XOR and args[1].op is CONST:
            self._record_test(args[0], truth == (args[1].imm == 0), depth - 1)
        elif op is (AND if truth else OR):
            self._record_test(args[0], truth, depth - 1)
            self._record_test(args[1], truth, depth - 1)
        elif op is SELECT and args[2 if truth else 1] is self._fn.boolean(not truth):
            self._record_test(args[0], truth, depth - 1)
            self._record_test(args[1 if truth else 2], truth, depth - 1)

    def _record(self, value: Value, op: Op, bound: Value) -> None:
        value = unguarded(value)
        if value.is_constant:
            return
        condition = Condition(op, bound, self._cause, self._start, self._end)
        earlier = self._about[value.id]
        if earlier:
            condition.outer = _enclosing(earlier[-1], self._start, len(earlier))
            earlier.append(condition)
        else:
            self._about[value.id] = [condition]


def _enclosing(latest: Condition, point: int, limit: int) -> Condition | None:
    condition: Condition | None = latest
    for _ in range(limit):
        if condition is None or point < condition.end:
            return condition
        condition = condition.outer
    return None
