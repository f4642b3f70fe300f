"""The walker of memory SSA: it follows the chain of defs past those that cannot change a place."""

from typing import Final, final

from ophid.analysis.aliasing import Aliases
from ophid.analysis.memory_ssa import DEF, ENTRY, Access, current
from ophid.analysis.memory_updater import memory_of
from ophid.analysis.places import Place
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import Value

MAX_STEPS: Final = 300  # Of one walk.
STEPS_PER_ACCESS: Final = 40  # Of all walks together, and then each takes only `MIN_STEPS`.
SPARE_STEPS: Final = 20_000
MIN_STEPS: Final = 8


@final
class _Walks:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.clobbers: dict[int, Access] = {}  # By a state on the way there.


@final
class Clobbers:
    """It remembers its walks, so make another after adding a def or editing the CFG."""

    def __init__(self, fn: Function, dominators: Dominators) -> None:
        self.memory = memory_of(fn)
        self.aliases = Aliases(fn)
        self.dominators = dominators
        self._budget = SPARE_STEPS + STEPS_PER_ACCESS * self.memory.access_count
        self._steps_left = 0
        self._walks: dict[int, _Walks] = {}  # By address.
        self._seen = [0] * self.memory.access_count
        self._search = 0

    def of(self, load: Value) -> Access:
        return self.above(self.aliases.places.of(load), self.memory.access(load).previous)

    def of_call(self, call: Value) -> list[Access]:
        """For each heap that it reads."""
        places, heaps = self.aliases.places, call.effects.reads
        return [self.above(places.anywhere(heap), self.memory.access(call).previous) for heap in heaps]

    def above(self, place: Place, start: Access) -> Access:
        """A state that dominates `start`, and in which `place` holds the same: the earliest that is found.

        It is a def that may write the place, a phi with such a def on some path, or the entry.
        """
        walks = self._walks.get(place.key)
        if walks is None or walks.place.size != place.size or walks.place.heap is not place.heap:
            walks = self._walks[place.key] = _Walks(place)
        allowed = self._steps_left = MAX_STEPS if self._budget > 0 else MIN_STEPS
        passed = [start]
        state = start
        while state.kind != ENTRY and self._steps_left > 0:
            known = walks.clobbers.get(state.id)
            if known is not None:
                state = current(known)
                break
            self._steps_left -= 1
            if state.kind == DEF:
                # A def that dominates the question names no value of another trip.
                if self.aliases.may_write(state.value, place, True):
                    break
                state = state.previous
            else:
                passed.append(state)
                before = self.memory.leaving(self.dominators.parent(state.block))
                if not self._is_untouched(place, before, state):
                    break
                state = before
        self._budget -= allowed - self._steps_left
        for each in passed:
            walks.clobbers[each.id] = state
        return state

    def _is_untouched(self, place: Place, before: Access, phi: Access) -> bool:
        """Whether no path from the state `before`, which dominates `phi`, writes the place on its way."""
        same_trip = place.stem.is_fixed_above(phi.block, self.dominators)
        self._search += 1
        self._seen[before.id] = self._seen[phi.id] = self._search
        pending = [phi]
        while pending:
            operands = pending.pop().operands
            self._steps_left -= len(operands)
            if self._steps_left < 0:
                return False
            for operand in operands:
                state = current(operand)
                if self._seen[state.id] != self._search:
                    self._seen[state.id] = self._search
                    if state.kind == DEF and self.aliases.may_write(state.value, place, same_trip):
                        return False
                    pending.append(state)
        return True
