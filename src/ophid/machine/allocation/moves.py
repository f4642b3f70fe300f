"""Turns copies that must happen at once into a sequence.

    a, b, c = b, a, a      =>      c = a;  t = a;  a = b;  b = t

A copy goes as soon as nothing still reads its destination. What is left is cycles, which a temporary breaks.
Copies from slot to slot pass through the float scratch register, so a cycle that has any cannot keep its
saved value there.
"""

from typing import final

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import UNDEF
from ophid.ir.types import VOID
from ophid.machine.frame import Frame
from ophid.machine.ops import MOVE
from ophid.machine.registers import FIRST_SLOT, GENERAL, NO_PLACE, RegisterFile


def insert_move(
    fn: Function, anchor: Value, destination: int, source: int, constant: Value | None = None
) -> Value:
    move = fn.new_value(MOVE, VOID, [], 0, constant, anchor.loc)
    move.place = destination
    move.places = [source]
    move.place_before(anchor)
    return move


@final
class ParallelMove:
    def __init__(self, fn: Function, registers: RegisterFile, frame: Frame) -> None:
        self._fn = fn
        self._registers = registers
        self._frame = frame
        self._sources: dict[int, int] = {}  # By destination.
        self._constants: list[tuple[int, Value]] = []
        self._spare_slot = NO_PLACE

    def copy(self, destination: int, source: int) -> None:
        if destination != source:
            self._sources[destination] = source

    def load(self, destination: int, constant: Value) -> None:
        if constant.op is not UNDEF:
            self._constants.append((destination, constant))

    def flush(self, anchor: Value, spare: list[int]) -> None:
        """Insert the moves before `anchor`. `spare` has, for each bank, the registers that hold nothing
        afterwards and may be written."""
        if self._sources:
            self._copy_all(anchor, spare)
        for destination, constant in self._constants:
            if destination < FIRST_SLOT:
                insert_move(self._fn, anchor, destination, NO_PLACE, constant)
            else:
                self._store_constant(anchor, destination, constant, spare[GENERAL])
        self._constants.clear()

    def _copy_all(self, anchor: Value, spare: list[int]) -> None:
        sources = self._sources
        readers: dict[int, int] = {}
        for source in sources.values():
            readers[source] = readers.get(source, 0) + 1
        for destination in [each for each in sources if each not in readers]:
            while destination in sources and readers.get(destination, 0) == 0:
                source = sources.pop(destination)
                self._move(anchor, destination, source)
                readers[source] -= 1
                destination = source
        for start in list(sources):
            if start not in sources:
                continue
            cycle = [start]
            while sources[cycle[-1]] != start:
                cycle.append(sources.pop(cycle[-1]))
            del sources[cycle[-1]]
            temporary = self._temporary(cycle, spare)
            self._move(anchor, temporary, start)
            for index, destination in enumerate(cycle):
                self._move(anchor, destination, cycle[index + 1] if index + 1 < len(cycle) else temporary)

    def _temporary(self, cycle: list[int], spare: list[int]) -> int:
        """Every copy outside the cycles is done, so no spare register is a source any more."""
        bank = GENERAL if min(cycle) >= FIRST_SLOT else min(cycle) >> 5
        if spare[bank]:
            return bank << 5 | spare[bank].bit_length() - 1
        if max(cycle) < FIRST_SLOT:
            return self._registers.float_scratch
        if self._spare_slot == NO_PLACE:
            self._spare_slot = self._frame.new_slots(1)
        return self._spare_slot

    def _move(self, anchor: Value, destination: int, source: int) -> None:
        if destination >= FIRST_SLOT and source >= FIRST_SLOT:
            insert_move(self._fn, anchor, self._registers.float_scratch, source)
            source = self._registers.float_scratch
        insert_move(self._fn, anchor, destination, source)

    def _store_constant(self, anchor: Value, slot: int, constant: Value, spare: int) -> None:
        register = spare.bit_length() - 1 if spare else self._registers.order[GENERAL][0]
        if not spare:
            self._move(anchor, self._registers.float_scratch, register)
        insert_move(self._fn, anchor, register, NO_PLACE, constant)
        self._move(anchor, slot, register)
        if not spare:
            self._move(anchor, register, self._registers.float_scratch)
