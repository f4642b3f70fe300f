"""Compares that no range decides, but a short chain of conditions does (ABCD; Bodik et al., 2000).

Where `i < n - 1` holds, so does `i + 1 < n`. If `i` is not negative, that is also a check of bounds.
"""

from typing import Final, final

from ophid.analysis.conditions import Conditions
from ophid.analysis.interval_arithmetic import exact_result, fits
from ophid.analysis.intervals import Range
from ophid.analysis.orders import EQUAL, GREATER, LESS, LESS_BELOW, orders_between, orders_of, outcome
from ophid.analysis.ranges import Ranges
from ophid.ir.graph import NSW, Value
from ophid.ir.ops import ADD, MUL, PHI, PROJ, SMIN, SREM, SUB, UREM, Op, is_signed_checked, unchecked
from ophid.ir.states import unguarded

MAX_STEPS: Final = 12  # For one question.
NO_LIMIT: Final = 1 << 40  # Differences are only of interest near zero.


@final
class Relations:
    def __init__(self, conditions: Conditions, ranges: Ranges) -> None:
        self._conditions = conditions
        self._ranges = ranges
        self._point = 0
        self._steps = 0

    def decide(self, compare: Op, left: Value, right: Value, point: int) -> Range:
        """The range of a compare of integers or pointers."""
        orders = orders_between(self._ranges.at(left, point), self._ranges.at(right, point))
        left, right = unguarded(left), unguarded(right)
        for condition in self._conditions.about(left, point):
            if unguarded(condition.bound) is right:
                orders &= orders_of(condition.op)
        if left.type.is_int and not left.is_constant and not right.is_constant:
            self._point = point
            orders &= self._allowed(left, right, GREATER)
            orders &= self._allowed(right, left, LESS)
        return outcome(compare, orders)

    def _allowed(self, one: Value, other: Value, if_larger: int) -> int:
        """A mask for the orders, of which `if_larger` are those where `one` is the larger."""
        self._steps = MAX_STEPS
        excess = self._excess(one, other, other)
        base = self._base(other, self._point)
        if base is not other:
            floor = self._offset(other, self._point).low
            self._steps = MAX_STEPS
            excess = min(excess, _plus(self._excess(one, base, other), -floor))
        if excess > 0:
            return -1
        return ~if_larger if excess == 0 else ~(if_larger | EQUAL)

    def _excess(self, value: Value, goal: Value, previous: Value) -> int:
        """A limit on `value - goal`, or else `NO_LIMIT`."""
        value = unguarded(value)
        if value is goal:
            return 0
        if value.is_constant or self._steps == 0:
            return NO_LIMIT
        self._steps -= 1
        point, best = self._point, NO_LIMIT
        base = self._base(value, point)
        if base is not value:
            best = _plus(self._excess(base, goal, value), self._offset(value, point).high)
        elif value.op is PHI:
            start = self._start_of_descent(value)
            best = NO_LIMIT if start is value else self._excess(start, goal, value)
        elif value.op is SMIN:
            best = min(self._excess(value.args[0], goal, value), self._excess(value.args[1], goal, value))
        elif (value.op is SREM or value.op is UREM) and self._ranges.at(value.args[1], point).low >= 0:
            best = _plus(self._excess(value.args[1], goal, value), -1)
        for condition in self._conditions.about(value, point):
            bound, orders = condition.bound, orders_of(condition.op)
            if bound.is_constant or bound.type is not value.type or (bound is previous and bound is not goal):
                continue
            if orders & GREATER and orders & LESS == LESS_BELOW and self._ranges.at(bound, point).low >= 0:
                orders &= LESS_BELOW | EQUAL
            if not orders & GREATER:
                best = min(best, _plus(self._excess(bound, goal, value), 0 if orders & EQUAL else -1))
        return best

    def _start_of_descent(self, phi: Value) -> Value:
        """A counter that only falls is at most what it started as. Any other phi gives itself."""
        if len(phi.args) == 2:
            for edge in phi.block.preds:
                step, point = unguarded(phi.args[edge.index]), self._conditions.point_on(edge)
                if step is not phi and self._base(step, point) is phi and self._offset(step, point).high <= 0:
                    return phi.args[1 - edge.index]
        return phi

    def _base(self, value: Value, point: int) -> Value:
        """The first operand of a sum or difference that has not wrapped. Otherwise `value` itself."""
        source = value.args[0] if value.op is PROJ and value.imm == 0 else value
        if value.op is ADD or value.op is SUB:
            is_exact = value.flags & NSW != 0
        elif source is not value and is_signed_checked(source.op) and unchecked(source.op) is not MUL:
            is_exact = any(condition.bound is source for condition in self._conditions.about(value, point))
        else:
            return value
        if is_exact or fits(
            exact_result(ADD, self._ranges.at(source.args[0], point), self._offset(value, point)), value.type
        ):
            return unguarded(source.args[0])
        return value

    def _offset(self, total: Value, point: int) -> Range:
        """What a sum or difference adds to its first operand."""
        op = total.op
        if op is PROJ:
            total = total.args[0]
            op = unchecked(total.op)
        term = self._ranges.at(total.args[1], point)
        return term if op is ADD else Range(-term.high, -term.low)


def _plus(limit: int, offset: int) -> int:
    return NO_LIMIT if limit == NO_LIMIT else min(limit + offset, NO_LIMIT)
