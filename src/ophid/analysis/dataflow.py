"""Sparse conditional propagation (Wegman and Zadeck, 1991), with the lattice left to the client.

No block is reached and no value seen until shown to be, and a phi merges only the edges found feasible.
Solving both at once finds a loop value that is constant only because the arm that changes it never runs.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import PHI, TERMINATOR

WIDE: Final = 32  # Inputs of a phi.


class Lattice:
    """It holds a fact for each value, and starts with those of the parameters and the constants.

    A fact may only get less precise, and only finitely often. Each operand has one by the time it is needed.
    """

    def evaluate(self, value: Value) -> bool:
        """Update an instruction's fact from those of its operands. Returns whether its users must follow."""
        raise NotImplementedError

    def merge(self, phi: Value, inputs: list[Value], changes: int) -> bool:
        """The same for a phi, from its feasible inputs.

        It has changed `changes` times before. Every cycle has a phi, so a tall lattice widens here.
        """
        raise NotImplementedError

    def exits(self, terminator: Value) -> list[Edge]:
        """The edges that a terminator with more than one may take."""
        raise NotImplementedError

    def opened(self, edge: Edge) -> None:
        """Told of each edge as it turns out to be feasible."""

    def followers(self, value: Value) -> list[Value]:
        """What to evaluate again now that a value's fact has changed."""
        return value.users


@final
class Flow:
    """Solves `lattice` over a function, and then knows where control can go."""

    def __init__(self, fn: Function, lattice: Lattice) -> None:
        self._lattice = lattice
        self._reached = [False] * fn.block_count
        self._feasible = [False] * fn.cfg.edge_count
        self._changes = [0] * fn.value_count
        self._is_idle = [False] * fn.value_count  # Evaluated once, and not waiting in a list.
        self._blocks = [fn.entry]
        self._instructions: list[Value] = []
        self._phis: list[Value] = []
        self._wide_phis: list[Value] = []
        self._reached[fn.entry.id] = True
        self._solve()

    def is_reached(self, block: Block) -> bool:
        return self._reached[block.id]

    def is_feasible(self, edge: Edge) -> bool:
        return self._feasible[edge.id]

    def _solve(self) -> None:
        # Phis wait longest and go in rounds, the wide ones last, so that each sees many changes at a time.
        phis: list[Value] = []
        while True:
            if self._instructions:
                self._visit(self._instructions.pop())
            elif self._blocks:
                self._enter(self._blocks.pop())
            elif phis:
                self._visit(phis.pop())
            elif self._phis:
                phis, self._phis = self._phis, phis
            elif self._wide_phis:
                phis, self._wide_phis = self._wide_phis, phis
            else:
                return

    def _enter(self, block: Block) -> None:
        for phi in block.phis:
            self._visit(phi)
        value = block.first
        while value is not None:
            self._visit(value)
            value = value.next

    def _visit(self, value: Value) -> None:
        self._is_idle[value.id] = True
        if value.op.traits & TERMINATOR:
            edges = value.block.succs
            for edge in edges if len(edges) < 2 else self._lattice.exits(value):
                self._open(edge)
        elif self._merge(value) if value.op is PHI else self._lattice.evaluate(value):
            self._changes[value.id] += 1
            for user in self._lattice.followers(value):
                self._queue(user)

    def _merge(self, phi: Value) -> bool:
        inputs = [phi.args[edge.index] for edge in phi.block.preds if self._feasible[edge.id]]
        return self._lattice.merge(phi, inputs, self._changes[phi.id])

    def _open(self, edge: Edge) -> None:
        target = edge.target
        if self.is_feasible(edge):
            return
        self._feasible[edge.id] = True
        self._lattice.opened(edge)
        if self._reached[target.id]:
            for phi in target.phis:
                self._queue(phi)
        else:
            self._reached[target.id] = True
            self._blocks.append(target)

    def _queue(self, value: Value) -> None:
        if self._is_idle[value.id]:
            self._is_idle[value.id] = False
            if value.op is not PHI:
                self._instructions.append(value)
            else:
                (self._wide_phis if len(value.args) > WIDE else self._phis).append(value)
