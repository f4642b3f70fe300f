"""The lattice of constants and copies.

From most precise to least, a value is unseen, is `undef`, equals a constant or some other value, or is only
itself. So a fact is simply the value that could stand in for it.
"""

from typing import final

from ophid.analysis.dataflow import Lattice
from ophid.analysis.initializers import constant_loaded
from ophid.analysis.orders import EQUAL, orders_of
from ophid.ir.fold import fold, fold_checked
from ophid.ir.function import Function
from ophid.ir.graph import Edge, Value
from ophid.ir.ops import BR, CHECKED, COMPARES, CONST, LOAD, PROJ, PURE, SELECT, SUB, UNDEF, XOR


@final
class Constants(Lattice):
    def __init__(self, fn: Function) -> None:
        self._fn = fn
        self._facts: list[Value | None] = [None] * fn.value_count
        self.hopefuls: list[Value] = []  # Those that at first seemed to be another value.

    def fact(self, value: Value) -> Value:
        """A copy's original dominates it once the infeasible edges are gone."""
        return value if value.is_constant else self._facts[value.id] or value

    def evaluate(self, value: Value) -> bool:
        if value.op.traits & CHECKED:
            return True  # Its projections read its operands.
        return self._facts[value.id] is not value and self._lower(value, self._compute(value) or value)

    def _compute(self, value: Value) -> Value | None:
        op = value.op
        if op is LOAD:
            return constant_loaded(self._fn, value, self.fact(value.args[0]))
        if not op.traits & PURE:
            return None
        if op is PROJ:
            source = value.args[0]
            if not source.op.traits & CHECKED:
                return None
            left, right = self.fact(source.args[0]), self.fact(source.args[1])
            return fold_checked(self._fn, source.op, left, right, value.imm)
        args = [self.fact(arg) for arg in value.args]
        if op is SELECT and args[1] is args[2]:
            return args[1]
        if len(args) == 2 and args[0] is args[1] and not args[0].type.is_float:
            if op.traits & COMPARES:
                return self._fn.boolean(orders_of(op) & EQUAL != 0)
            if op is SUB or op is XOR:
                return self._fn.const(value.type, 0)
        return fold(self._fn, op, value.type, args, value.imm)

    def merge(self, phi: Value, inputs: list[Value], changes: int) -> bool:
        merged: Value | None = None
        has_undef = False
        for each in inputs:
            fact = self.fact(each)
            if fact.op is UNDEF:
                has_undef = True
            elif merged is None:
                merged = fact
            elif fact is not merged:
                return self._lower(phi, phi)
        if merged is None:
            return self._lower(phi, self._fn.undef(phi.type))
        # A value need not be defined along the edge that brings `undef`; a constant always is.
        return self._lower(phi, phi if has_undef and not merged.is_constant else merged)

    def _lower(self, value: Value, fact: Value) -> bool:
        old = self._facts[value.id]
        if old is fact or old is value:
            return False
        if old is None and fact is not value:
            self.hopefuls.append(value)
        self._facts[value.id] = fact if old is None or old.op is UNDEF else value
        return True

    def exits(self, terminator: Value) -> list[Edge]:
        """`undef` takes them all, since it may yet turn out to be any constant."""
        edges = terminator.block.succs
        tested = self.fact(terminator.args[0])
        if tested.op is not CONST:
            return edges
        if terminator.op is BR:
            return [edges[0 if tested.imm != 0 else 1]]
        return [edge for edge in edges[1:] if edge.case == tested.imm] or [edges[0]]
