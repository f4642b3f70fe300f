"""The lattice of integer ranges and known bits, narrowed at each use by the conditions that dominate it.

Phis that keep growing are widened (Cousot and Cousot, 1977), and one more sweep wins back what that lost.
"""

from typing import Final, final

from ophid.analysis.conditions import Conditions
from ophid.analysis.dataflow import Flow, Lattice
from ophid.analysis.interval_arithmetic import (
    as_unsigned,
    binary_result,
    exact_result,
    fits,
    unary_result,
    wrapped,
)
from ophid.analysis.intervals import FALSE, WHOLE, Range, refined, widened
from ophid.analysis.orders import orders_between, outcome
from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import NOT_NEGATIVE, NSW, Edge, Value
from ophid.ir.ops import (
    BR,
    CHECKED,
    COMPARES,
    CONST,
    GUARD,
    LOAD,
    PROJ,
    PURE,
    SELECT,
    is_signed_checked,
    unchecked,
)
from ophid.ir.states import unguarded

PATIENCE: Final = 2  # How often a phi changes before it is widened,
MAX_CHANGES: Final = 20  # and any value before it is given up.


@final
class Ranges(Lattice):
    def __init__(self, fn: Function, conditions: Conditions) -> None:
        self._conditions = conditions
        self._ranges: list[Range | None] = [None] * fn.value_count
        self._changes = [0] * fn.value_count
        self._open: set[int] = set()  # The points of the feasible edges.
        self._reader: Value | None = None  # What is being evaluated, while solving.
        self._bounded: dict[int, list[Value]] = {}  # The readers of each value as a condition's bound.
        self._has_widened = False
        self.flow = Flow(fn, self)
        self._reader = None
        if self._has_widened:
            self._narrow(fn)

    def of(self, value: Value) -> Range:
        """Wherever it is used. For checked arithmetic, the range of its exact result."""
        known = self._ranges[value.id] if value.id < len(self._ranges) else None
        if known is not None:
            return known
        if value.op is not CONST:
            return WHOLE[value.type.index]
        known = Range(value.imm, value.imm)
        if value.id < len(self._ranges):
            self._ranges[value.id] = known
        return known

    def at(self, value: Value, point: int) -> Range:
        return self.of(value) if value.is_constant else self._refine(self.of(value), value, point, True)

    def _refine(self, known: Range, value: Value, point: int, refines_bounds: bool) -> Range:
        for condition in self._conditions.about(value, point):
            bound = condition.bound
            if bound.is_constant:
                limit = self.of(bound)
            elif refines_bounds:
                if self._reader is not None:
                    self._bounded.setdefault(bound.id, []).append(self._reader)
                limit = self._refine(self.of(bound), bound, point, False)
                if bound.op.traits & CHECKED:
                    limit = wrapped(limit, value.type, True)
            else:
                continue
            known = refined(known, condition.op, limit, value.type)
        return known

    def never_overflows(self, checked: Value) -> bool:
        exact, type_ = self.of(checked), checked.args[0].type
        return (
            fits(exact, type_)
            if is_signed_checked(checked.op)
            else exact.low >= 0 and exact.high >> type_.bits == 0
        )

    # The solver's side.

    def evaluate(self, value: Value) -> bool:
        if not _is_tracked(value):
            return False
        self._reader = value
        return self._update(value, self._compute(value))

    def merge(self, phi: Value, inputs: list[Value], changes: int) -> bool:
        if not phi.type.is_int:
            return False
        self._reader = phi
        old = self._ranges[phi.id]
        return self._update(phi, self._join_inputs(phi, old, changes))

    def exits(self, terminator: Value) -> list[Edge]:
        self._reader = terminator
        edges = terminator.block.succs
        tested = self.at(terminator.args[0], self._conditions.point(terminator))
        if terminator.op is BR:
            return [edges[0 if tested.low != 0 else 1]] if tested.is_single else edges
        cases = [edge for edge in edges[1:] if tested.covers(Range(edge.case, edge.case))]
        return cases if len(cases) > tested.high - tested.low else [edges[0], *cases]

    def opened(self, edge: Edge) -> None:
        self._open.add(self._conditions.point_on(edge))

    def followers(self, value: Value) -> list[Value]:
        readers = self._bounded.pop(value.id, None)
        return value.users if readers is None else value.users + readers

    def _update(self, value: Value, new: Range) -> bool:
        old = self._ranges[value.id]
        if self._changes[value.id] >= MAX_CHANGES:
            self._has_widened = True
            new = _anything(value)
        if old is not None and old.covers(new) and new.covers(old):
            return False
        self._changes[value.id] += 1
        self._ranges[value.id] = new
        return True

    def _join_inputs(self, phi: Value, old: Range | None, changes: int) -> Range:
        merged = old
        for edge in phi.block.preds:
            point = self._conditions.point_on(edge)
            if point in self._open:
                arg = phi.args[edge.index]
                incoming = self.at(arg, point)
                if changes >= PATIENCE and old is not None and not old.covers(incoming):
                    ahead = widened(old, incoming, phi.type)
                    if changes == PATIENCE and unguarded(arg).op is not PROJ:
                        # A test on the way round, unless it is for overflow, may be where the growth stops.
                        ahead = self._refine(ahead, arg, point, True)
                    incoming = incoming.join(ahead)
                    self._has_widened = True
                merged = incoming if merged is None else merged.join(incoming)
        assert merged is not None
        return merged

    def _narrow(self, fn: Function) -> None:
        for block in reverse_postorder(fn):
            if self.flow.is_reached(block):
                for phi in block.phis:
                    if phi.type.is_int:
                        self._ranges[phi.id] = self._join_inputs(phi, None, 0)
                value = block.first
                while value is not None:
                    if _is_tracked(value):
                        self._ranges[value.id] = self._compute(value)
                    value = value.next

    def _compute(self, value: Value) -> Range:
        op, args, type_ = value.op, value.args, value.type
        whole, point = WHOLE[type_.index], self._conditions.point(value)
        if op is GUARD:
            return self.at(args[2], point + 1)
        if op is LOAD and value.flags & NOT_NEGATIVE:
            return whole.within(0, whole.high)
        if op is PROJ and args[0].op.traits & CHECKED:
            if value.imm == 0:
                return wrapped(self.of(args[0]), type_)
            return FALSE if self.never_overflows(args[0]) else whole
        if not op.traits & PURE or not op.means or not args[0].type.is_int:
            return whole
        a = self.at(args[0], point)
        if len(args) == 1:
            return unary_result(op, a, args[0].type, type_)
        if op is SELECT:
            if a.is_single:
                return self._arm(value, a.low != 0)
            return self._arm(value, True).join(self._arm(value, False))
        b = self.at(args[1], point)
        if op.traits & COMPARES:
            return outcome(op, orders_between(a, b))
        if op.traits & CHECKED:
            if not is_signed_checked(op):
                a, b = as_unsigned(a, args[0].type), as_unsigned(b, args[0].type)
            return exact_result(unchecked(op), a, b)
        return binary_result(op, a, b, type_, value.flags & NSW != 0)

    def _arm(self, select: Value, truth: bool) -> Range:
        test, arm = select.args[0], select.args[1 if truth else 2]
        known = self.at(arm, self._conditions.point(select))
        if test.op.traits & COMPARES and test.args[0] is arm and test.args[1].op is CONST:
            return refined(known, test.op if truth else test.op.inverse, self.of(test.args[1]), arm.type)
        return known


def _is_tracked(value: Value) -> bool:
    return value.type.is_int or value.op.traits & CHECKED != 0


def _anything(value: Value) -> Range:
    if value.op.traits & CHECKED:
        reach = 1 << 2 * value.args[0].type.bits
        return Range(-reach, reach)
    return WHOLE[value.type.index]
