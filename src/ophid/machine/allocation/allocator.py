"""The register allocator: one walk over SSA code in reverse postorder, which spills by next-use distance
(Braun and Hack) and picks registers by hints along phis, ties and fixed operands.

A value keeps its name but may change its place, so live ranges split anywhere with no repair of SSA:

    %i = phi ...                      rbx = phi ...
    call f(%x)              =>        move [slot], r10;  move rdi, r10;  call f
    %j = add %i, %x                   rbx = add rbx, [slot]

Afterwards every value has its `place`, every instruction its operands' `places`, and `move`s stand between.
"""

from typing import final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import PHI
from ophid.machine.allocation.instructions import BlockAllocator
from ophid.machine.allocation.joins import Joins
from ophid.machine.allocation.liveness import Liveness
from ophid.machine.allocation.moves import insert_move, move_width
from ophid.machine.allocation.slots import share_slots
from ophid.machine.allocation.state import Snapshot, State, bit
from ophid.machine.allocation.survey import Survey
from ophid.machine.allocation.webs import Webs
from ophid.machine.frame import Frame
from ophid.machine.ops import INCOMING, LITERAL
from ophid.machine.registers import FIRST_SLOT, NO_PLACE, RegisterFile, masks_of


def allocate(
    fn: Function, registers: RegisterFile, frame: Frame, loops: Loops, frequencies: list[float]
) -> None:
    """Critical edges must be split, and only a block with several predecessors may have phis."""
    Allocator(fn, registers, frame, loops, frequencies).run()


@final
class Allocator:
    def __init__(
        self, fn: Function, registers: RegisterFile, frame: Frame, loops: Loops, frequencies: list[float]
    ) -> None:
        self._frame = frame
        self._loops = loops
        self._frequencies = frequencies
        self._liveness = Liveness(fn, loops, frequencies)
        survey = Survey(fn, loops, frequencies, self._liveness)
        webs = Webs(survey)
        if not frame.is_reentered:  # After `longjmp`, a slot must still hold what it held at `setjmp`.
            webs.coalesce(loops.order, frequencies)
        self._state = State(fn, registers, frame, survey, webs)
        self._entries = [Snapshot([], [], [])] * fn.block_count
        self._exits: list[Snapshot | None] = [None] * fn.block_count
        self._joins = Joins(self._state, self._liveness, frequencies, self._exits)
        self._stored_at_birth = [False] * fn.value_count

    def run(self) -> None:
        state = self._state
        instructions = BlockAllocator(state)
        for block in self._loops.order:
            state.frequency = self._frequencies[block.id]
            loop = self._loops.innermost(block)
            state.coveted = masks_of([] if loop is None else self._entries[loop.header.id].registers)
            if block.preds:
                self._joins.enter(block, self._loops.headed_by(block))
            if len(block.preds) > 1:
                self._record_entry(block)
            instructions.run(block, self._liveness.live_out(block))
            self._exits[block.id] = state.snapshot()

        edges = [edge for block in self._loops.order if len(block.preds) > 1 for edge in block.preds]
        stores = [self._stores_on(edge) for edge in edges]
        self._place_stores()
        for index, edge in enumerate(edges):
            self._resolve(edge, stores[index])
        if not self._frame.is_reentered:
            share_slots(state, self._frame, self._loops, self._liveness)
        saved = [each for bank in state.order for each in bank if state.banks[each >> 5].touched & bit(each)]
        self._frame.saved = sorted([each for each in saved if state.registers.is_preserved(each)])

    def _record_entry(self, block: Block) -> None:
        state = self._state
        entry = self._entries[block.id] = state.snapshot()
        if self._loops.headed_by(block) is not None:
            state.coveted = masks_of(entry.registers)
        for value in self._liveness.live_in(block).values:
            if value.block is block:
                value.place = state.place_of(value)

    def _stores_on(self, edge: Edge) -> list[Value]:
        """The values that the target expects in their slots, and that the source has only in registers."""
        state, target = self._state, edge.target
        state.restore(self._joins.exit_of(edge))
        entry = self._entries[target.id]
        for index, value in enumerate(entry.values):
            if not entry.clean[index]:
                state.release(value)
        stores = []
        for value in self._liveness.live_in(target).values:
            register = state.home[value.id]
            if value.block is not target and register != NO_PLACE and not state.is_clean(register):
                state.note_store(value, self._frequencies[edge.source.id])
                stores.append(value)
        return stores

    def _place_stores(self) -> None:
        """A value never changes, so one store at its birth can replace the others, if it costs no more."""
        state = self._state
        for value in state.spilled:
            if self._frequencies[value.block.id] > state.store_cost[value.id] * 1.001:
                continue
            self._stored_at_birth[value.id] = True
            anchor = value.block.first if value.op is PHI else value.next
            while anchor is not None and anchor.op is INCOMING:
                anchor = anchor.next
            assert anchor is not None
            if value.place < FIRST_SLOT:
                insert_move(state.fn, anchor, state.slot(value), value.place, move_width(value))
        for value, store in state.stores:
            if self._stored_at_birth[value.id]:
                store.delete()

    def _resolve(self, edge: Edge, stores: list[Value]) -> None:
        """Turn the state at the end of the source into the one that the target starts with."""
        state, target = self._state, edge.target
        state.restore(self._joins.exit_of(edge))
        entry = self._entries[target.id]
        for value in stores:
            if not self._stored_at_birth[value.id]:
                state.plan_copy(state.slot(value), value)
        for index, value in enumerate(entry.values):
            if value.block is not target:
                state.plan_copy(entry.registers[index], value)
        for phi in target.phis:
            if phi.place != NO_PLACE and not self._is_in_slot_already(phi, phi.args[edge.index]):
                state.plan_copy(phi.place, phi.args[edge.index])
        state.clear()
        state.moves.flush(edge.source.terminator, state.spare(masks_of(entry.registers)))

    def _is_in_slot_already(self, phi: Value, source: Value) -> bool:
        state = self._state
        if phi.place < FIRST_SLOT or source.is_constant or source.op is LITERAL:
            return False
        register = state.home[source.id]
        is_stored = register == NO_PLACE or state.is_clean(register) or self._stored_at_birth[source.id]
        return is_stored and state.slot(source) == phi.place
