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
from ophid.machine.frame import SPILL_SIZE, Frame
from ophid.machine.ops import MOVE
from ophid.machine.registers import FIRST_SLOT, FLOAT, GENERAL, NO_PLACE, RegisterFile


def move_width(value: Value) -> int:
    """The `width` of a move that copies it."""
    return value.type.bits if value.type.is_vector else 0


def insert_move(fn: Function, anchor: Value, destination: int, source: int, width: int) -> Value:
    move = fn.new_value(MOVE, VOID, [], 0, None, anchor.loc)
    move.place = destination
    move.places = [source]
    move.width = width
    move.place_before(anchor)
    return move


def insert_load(fn: Function, anchor: Value, register: int, constant: Value) -> None:
    insert_move(fn, anchor, register, NO_PLACE, 0).aux = constant


@final
class ParallelMove:
    def __init__(self, fn: Function, registers: RegisterFile, frame: Frame) -> None:
        self._fn = fn
        self._registers = registers
        self._frame = frame
        self._sources: dict[int, int] = {}  # By destination.
        self._widths: dict[int, int] = {}  # Likewise.
        self._constants: list[tuple[int, Value]] = []
        self._spare_slots: dict[int, int] = {}  # By width.

    def copy(self, destination: int, source: int, width: int = 0) -> None:
        if destination != source:
            self._sources[destination] = source
            self._widths[destination] = width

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
                insert_load(self._fn, anchor, destination, constant)
            elif constant.type.is_vector:
                insert_load(self._fn, anchor, self._registers.float_scratch, constant)
                self._move(anchor, destination, self._registers.float_scratch, move_width(constant))
            else:
                self._store_constant(anchor, destination, constant, spare[GENERAL])
        self._constants.clear()

    def _copy_all(self, anchor: Value, spare: list[int]) -> None:
        sources, widths = self._sources, self._widths
        readers: dict[int, int] = {}
        for source in sources.values():
            readers[source] = readers.get(source, 0) + 1
        for destination in [each for each in sources if each not in readers]:
            while destination in sources and readers.get(destination, 0) == 0:
                source = sources.pop(destination)
                self._move(anchor, destination, source, widths[destination])
                readers[source] -= 1
                destination = source
        for start in list(sources):
            if start not in sources:
                continue
            cycle = [start]
            while sources[cycle[-1]] != start:
                cycle.append(sources.pop(cycle[-1]))
            del sources[cycle[-1]]
            temporary = self._temporary(cycle, spare, widths[cycle[-1]])
            self._move(anchor, temporary, start, widths[cycle[-1]])
            for index, destination in enumerate(cycle):
                source = cycle[index + 1] if index + 1 < len(cycle) else temporary
                self._move(anchor, destination, source, widths[destination])

    def _temporary(self, cycle: list[int], spare: list[int], width: int) -> int:
        """Every copy outside the cycles is done, so no spare register is a source any more."""
        bank = FLOAT if width else GENERAL if min(cycle) >= FIRST_SLOT else min(cycle) >> 5
        if spare[bank]:
            return bank << 5 | spare[bank].bit_length() - 1
        if max(cycle) < FIRST_SLOT:
            return self._registers.float_scratch
        if width not in self._spare_slots:
            self._spare_slots[width] = self._frame.new_slot_for(max(width >> 3, SPILL_SIZE))
        return self._spare_slots[width]

    def _move(self, anchor: Value, destination: int, source: int, width: int = 0) -> None:
        if destination >= FIRST_SLOT and source >= FIRST_SLOT:
            insert_move(self._fn, anchor, self._registers.float_scratch, source, width)
            source = self._registers.float_scratch
        insert_move(self._fn, anchor, destination, source, width)

    def _store_constant(self, anchor: Value, slot: int, constant: Value, spare: int) -> None:
        register = spare.bit_length() - 1 if spare else self._registers.order[GENERAL][0]
        if not spare:
            self._move(anchor, self._registers.float_scratch, register)
        insert_load(self._fn, anchor, register, constant)
        self._move(anchor, slot, register)
        if not spare:
            self._move(anchor, register, self._registers.float_scratch)
