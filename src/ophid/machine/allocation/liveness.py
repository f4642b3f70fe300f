"""Liveness with next-use distances (Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form
Programs"): which values each block needs on entry, and how soon.

A distance counts instructions. Leaving a loop, entering cold code and passing a call all add to it, so the
value with the greatest distance is the cheapest to give up.
"""

from typing import Final, final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import PHI
from ophid.machine.ops import EXIT_UNLESS, INVOKE

DEAD: Final = -1
PAST_CALL: Final = 200
PAST_COLD_EDGE: Final = 20_000
PAST_LOOP: Final = 1_000_000
ONLY_FOR_EXITS: Final = 100_000_000  # Kept alive by a guard, which can take it from anywhere.
COLD_RATIO: Final = 50.0


def needs_place(value: Value) -> bool:
    return value.type.bits > 0 and not value.is_constant


def length_of(instruction: Value) -> int:
    return PAST_CALL if instruction.op is INVOKE else 1


@final
class LiveSet:
    def __init__(self) -> None:
        self.values: list[Value] = []
        self.distances: list[int] = []


@final
class Liveness:
    """Critical edges must be split. A phi's input is used at the end of its own predecessor, and the phi
    is then live into its block like any other value."""

    def __init__(self, fn: Function, loops: Loops, frequencies: list[float]) -> None:
        self._loops = loops
        self._frequencies = frequencies
        self._distance = [DEAD] * fn.value_count  # Of the set being gathered; all DEAD in between.
        empty = LiveSet()
        self._live_in = [empty] * fn.block_count
        self._live_out = [empty] * fn.block_count
        self._first_uses = [empty] * fn.block_count
        self._lengths = [0] * fn.block_count
        stale = [True] * fn.block_count
        again = True
        while again:
            again = False
            for block in reversed(loops.order):
                if stale[block.id]:
                    stale[block.id] = False
                    if self._first_uses[block.id] is empty:
                        self._scan(block)
                    if self._update(block):
                        for edge in block.preds:
                            stale[edge.source.id] = True
                            again = again or loops.position(edge.source) >= loops.position(block)

    def live_in(self, block: Block) -> LiveSet:
        """With those of its own phis that are used."""
        return self._live_in[block.id]

    def live_out(self, block: Block) -> LiveSet:
        return self._live_out[block.id]

    def _scan(self, block: Block) -> None:
        uses = LiveSet()
        position = 0
        instruction = block.first
        while instruction is not None:
            distance = ONLY_FOR_EXITS if instruction.op is EXIT_UNLESS else position
            for arg in instruction.args:
                if needs_place(arg) and not _is_computed_in(arg, block):
                    self._gather(uses, arg, distance)
            position += length_of(instruction)
            instruction = instruction.next
        self._first_uses[block.id] = self._close(uses)
        self._lengths[block.id] = position

    def _update(self, block: Block) -> bool:
        """Returns whether the predecessors must look again."""
        out = LiveSet()
        for edge in block.succs:
            penalty = self._penalty(edge)
            target = edge.target
            needed = self._live_in[target.id]
            for index, value in enumerate(needed.values):
                if value.block is target:
                    value = value.args[edge.index]
                    if value.is_constant:
                        continue
                self._gather(out, value, needed.distances[index] + penalty)
        self._live_out[block.id] = self._close(out)

        live = LiveSet()
        uses = self._first_uses[block.id]
        for index, value in enumerate(uses.values):
            self._gather(live, value, uses.distances[index])
        length = self._lengths[block.id]
        for index, value in enumerate(out.values):
            if not _is_computed_in(value, block):
                self._gather(live, value, out.distances[index] + length)
        old = self._live_in[block.id]
        self._live_in[block.id] = self._close(live)
        # Small changes of distance are not worth another round; one that brings a use into a loop is.
        return len(live.values) != len(old.values) or _count_near(live) > _count_near(old)

    def _penalty(self, edge: Edge) -> int:
        loop = self._loops.innermost(edge.source)
        if loop is not None and not self._loops.contains(loop, edge.target):
            return PAST_LOOP
        # A switch makes all its cases rare, which must not make their uses far.
        expected = self._frequencies[edge.source.id] / len(edge.source.succs)
        return PAST_COLD_EDGE if self._frequencies[edge.target.id] * COLD_RATIO < expected else 0

    def _gather(self, live: LiveSet, value: Value, distance: int) -> None:
        known = self._distance[value.id]
        if known == DEAD:
            live.values.append(value)
        if known == DEAD or distance < known:
            self._distance[value.id] = distance

    def _close(self, live: LiveSet) -> LiveSet:
        for value in live.values:
            live.distances.append(self._distance[value.id])
            self._distance[value.id] = DEAD
        return live


def _is_computed_in(value: Value, block: Block) -> bool:
    return value.block is block and value.op is not PHI


def _count_near(live: LiveSet) -> int:
    count = 0
    for distance in live.distances:
        count += (distance < PAST_COLD_EDGE) + (distance < PAST_LOOP)
    return count
