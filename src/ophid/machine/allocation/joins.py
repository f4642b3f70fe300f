"""Decides what is in registers where paths meet. This is where live ranges split: the edges then get
whatever moves, stores and reloads it takes.

An ordinary join follows its hottest predecessor. A loop header decides afresh, so that what the loop needs
is loaded before it, and what it does not need is out of its way.
"""

from typing import Final, final

from ophid.analysis.loops import Loop
from ophid.ir.graph import NOWHERE, Block, Edge, Value
from ophid.machine.allocation.liveness import PAST_CALL, PAST_COLD_EDGE, PAST_LOOP, Liveness
from ophid.machine.allocation.state import Snapshot, State, bit
from ophid.machine.allocation.survey import bank_of
from ophid.machine.ops import EXIT_UNLESS, LITERAL
from ophid.machine.registers import FIRST_FLOAT, GENERAL, NO_PLACE

HOT_CALLS: Final = 0.3  # Calls for each trip, from which on a loop keeps its values in preserved registers.
MOSTLY: Final = 0.7
ELBOW_ROOM: Final = 2  # Registers that phis leave for the first instructions.


@final
class Joins:
    def __init__(
        self, state: State, liveness: Liveness, frequencies: list[float], exits: list[Snapshot | None]
    ) -> None:
        self._state = state
        self._liveness = liveness
        self._frequencies = frequencies
        self._exits = exits  # By block id, for the blocks that are done.
        self._last = state.fn.entry  # The state is as this block left it.
        self._needed_in = [NOWHERE] * state.fn.value_count

    def enter(self, block: Block, loop: Loop | None) -> None:
        """Set the state for the top of `block`, which is the header of `loop` if that is given."""
        state = self._state
        done = [edge for edge in block.preds if self._exits[edge.source.id] is not None]
        hottest = done[0]
        for edge in done:
            if self._frequencies[edge.source.id] > self._frequencies[hottest.source.id]:
                hottest = edge
        if hottest.source is not self._last:
            state.restore(self.exit_of(hottest))
        self._last = block
        if len(block.preds) == 1:
            for value in self._liveness.live_in(block).values:
                self._needed_in[value.id] = block
            for value in state.held():
                if self._needed_in[value.id] is not block:
                    state.release(value)
            return

        chosen = (
            self._choose_at_join(block, done, hottest)
            if loop is None
            else self._choose_for_loop(loop, hottest)
        )
        old_homes = [self._home_on(hottest, value) for value in chosen]
        dirty = self._dirty_on(done)
        state.clear()
        self._assign(block, chosen, old_homes, dirty, loop)
        for value in chosen:
            if loop is not None:
                state.insist(value, state.home[value.id])
            elif value.block is block:
                state.suggest(value, state.home[value.id])

    def exit_of(self, edge: Edge) -> Snapshot:
        snapshot = self._exits[edge.source.id]
        assert snapshot is not None
        return snapshot

    def _home_on(self, edge: Edge, value: Value) -> int:
        return self._state.home[(value.args[edge.index] if value.block is edge.target else value).id]

    def _dirty_on(self, edges: list[Edge]) -> set[int]:
        dirty: set[int] = set()
        for edge in edges:
            snapshot = self.exit_of(edge)
            for index, value in enumerate(snapshot.values):
                if not snapshot.clean[index]:
                    dirty.add(value.id)
        return dirty

    def _assign(
        self, block: Block, chosen: list[Value], old_homes: list[int], dirty: set[int], loop: Loop | None
    ) -> None:
        """Values stay where they are if they can. A phi yields to a value that it merely copies."""
        state = self._state
        calls = loop is not None and self._has_hot_calls(loop)
        demanded = 0 if loop is None else state.survey.pressures[loop.index].demanded
        for is_phi_turn in (False, True):
            for index, value in enumerate(chosen):
                register = old_homes[index]
                if (value.block is block) != is_phi_turn or register == NO_PLACE or state.holder[register]:
                    continue
                if calls and not state.registers.is_preserved(register) and self._crosses_calls(value, block):
                    continue
                if register < FIRST_FLOAT and demanded & state.survey.hazards[state.webs.leader(value)] & bit(
                    register
                ):
                    continue
                state.bind(value, register, not is_phi_turn and value.id not in dirty)
        for is_crossing_turn in (True, False):
            for index, value in enumerate(chosen):
                if state.home[value.id] != NO_PLACE or self._crosses_calls(value, block) != is_crossing_turn:
                    continue
                bank = bank_of(value)
                register = NO_PLACE
                if calls and is_crossing_turn:
                    register = state.best_free(value, ~state.registers.preserved[bank])
                if register == NO_PLACE:
                    register = state.best_free(value, demanded if bank == GENERAL else 0, old_homes[index])
                if register == NO_PLACE:
                    register = state.best_free(value, 0, old_homes[index])
                state.bind(value, register, value.block is not block and value.id not in dirty)

    def _crosses_calls(self, value: Value, block: Block) -> bool:
        return value.block is not block or self._state.wants_preserved(value)

    def _choose_at_join(self, block: Block, edges: list[Edge], hottest: Edge) -> list[Value]:
        state = self._state
        total = 0.0
        shares: dict[int, float] = {}  # How often each value arrives in a register.
        for edge in edges:
            frequency = self._frequencies[edge.source.id]
            total += frequency
            for value in self.exit_of(edge).values:
                shares[value.id] = shares.get(value.id, 0.0) + frequency
        live = self._liveness.live_in(block)
        ranked: list[tuple[int, int]] = []
        for index, value in enumerate(live.values):
            distance = live.distances[index]
            if value.block is block:
                source = value.args[hottest.index]
                if distance < PAST_CALL or source.is_constant or state.home[source.id] != NO_PLACE:
                    ranked.append((distance, index))
            elif state.home[value.id] != NO_PLACE and (
                distance < PAST_CALL or shares[value.id] >= MOSTLY * total
            ):
                ranked.append((distance, index))
        ranked.sort()
        return _take([live.values[index] for _, index in ranked], [len(bank) for bank in state.order])

    def _choose_for_loop(self, loop: Loop, entry: Edge) -> list[Value]:
        """The loop's own values come first. What it only reads gets the registers that those leave."""
        state, header = self._state, loop.header
        live = self._liveness.live_in(header)
        weights = self._use_weights(loop)
        calls = self._has_hot_calls(loop)
        phis: list[tuple[int, int]] = []
        invariants: list[tuple[float, int]] = []
        passing = [0, 0]
        for index, value in enumerate(live.values):
            distance = live.distances[index]
            if value.block is header:
                phis.append((distance, index))
                continue
            passing[bank_of(value)] += 1
            home = state.home[value.id]
            if distance < PAST_COLD_EDGE:
                # A constant is as quick to make again as another value is to load, and needs no store.
                invariants.append(
                    (-weights.get(value.id, 0.0) * (0.5 if value.op is LITERAL else 1.0), index)
                )
            elif home != NO_PLACE and (not calls or state.registers.is_preserved(home)):
                invariants.append((float(distance), index))
        phis.sort()
        invariants.sort()

        pressure = state.survey.pressures[loop.index]
        sizes = [len(bank) for bank in state.order]
        chosen = _take([live.values[index] for _, index in phis], [size - ELBOW_ROOM for size in sizes])
        for value in chosen:
            sizes[bank_of(value)] -= 1
        for bank in range(2):
            sizes[bank] = min(sizes[bank], len(state.order[bank]) - (pressure.anywhere[bank] - passing[bank]))
            if calls:
                preserved = (state.registers.preserved[bank] & state.banks[bank].usable).bit_count()
                sizes[bank] = min(
                    sizes[bank], preserved - max(0, pressure.across_calls[bank] - passing[bank])
                )
        return chosen + _take([live.values[index] for _, index in invariants], sizes)

    def _has_hot_calls(self, loop: Loop) -> bool:
        return (
            self._state.survey.pressures[loop.index].call_frequency
            >= HOT_CALLS * self._frequencies[loop.header.id]
        )

    def _use_weights(self, loop: Loop) -> dict[int, float]:
        """How often each value would have to be loaded in a loop. An inner loop loads it once."""
        weights: dict[int, float] = {}
        for block in loop.own_blocks:
            frequency = self._frequencies[block.id]
            for instruction in block.instructions():
                if instruction.op is not EXIT_UNLESS:
                    for arg in instruction.args:
                        weights[arg.id] = weights.get(arg.id, 0.0) + frequency
        for inner in loop.children:
            live = self._liveness.live_in(inner.header)
            for index, value in enumerate(live.values):
                if live.distances[index] < PAST_LOOP:
                    weights[value.id] = weights.get(value.id, 0.0) + self._frequencies[loop.header.id]
        return weights


def _take(ranked: list[Value], room: list[int]) -> list[Value]:
    """The first so many of each bank."""
    room = room.copy()
    taken = []
    for value in ranked:
        if room[bank_of(value)] > 0:
            room[bank_of(value)] -= 1
            taken.append(value)
    return taken
