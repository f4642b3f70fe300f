"""One backward walk over the live ranges, for what the allocator must know before it gets there."""

from __future__ import annotations

from typing import Final, final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.machine.allocation.liveness import Liveness, needs_place
from ophid.machine.ops import ANY, INVOKE, LITERAL, UNTIED, constraints_of
from ophid.machine.registers import FLOAT, GENERAL, NO_PLACE

END: Final = 1 << 30  # The position at which a range leaves its block.
WARM: Final = 0.2  # A block counts towards its loop's pressure if it runs on this share of the trips.


def bank_of(value: Value) -> int:
    return FLOAT if value.type.is_float else GENERAL


@final
class Pressure:
    """The most values of each bank that are live at once in the warm blocks of a loop."""

    def __init__(self) -> None:
        self.anywhere = [0, 0]
        self.across_calls = [0, 0]
        self.call_frequency = 0.0
        self.demanded = 0  # General registers that instructions other than calls insist on.

    def include(self, other: Pressure) -> None:
        for bank in (GENERAL, FLOAT):
            self.anywhere[bank] = max(self.anywhere[bank], other.anywhere[bank])
            self.across_calls[bank] = max(self.across_calls[bank], other.across_calls[bank])
        self.call_frequency += other.call_frequency
        self.demanded |= other.demanded


@final
class Survey:
    """The lists are by value id."""

    def __init__(self, fn: Function, loops: Loops, frequencies: list[float], liveness: Liveness) -> None:
        count = fn.value_count
        self.calls_crossed = [0.0] * count  # How often a call happens while it is live.
        self.hazards = [0] * count  # General registers that other instructions demand while it is live.
        self.wish = [NO_PLACE] * count  # The fixed register of its first such use.
        self.heir: list[Value | None] = [None] * count  # The tied result that takes over its register.
        # For phis and their inputs: by block id, the positions where the value is born and where it dies.
        self.ranges: list[dict[int, list[int]] | None] = [None] * count
        self.pressures = [Pressure() for _ in loops.loops]

        self._end = [-1] * count  # Of the values live at this point of the walk.
        self._calls_after = [0] * count  # The two counters below, where each range ends.
        self._demands_after = [0] * count
        self._calls = 0
        self._demands = 0
        self._demanded = 0
        self._live = [0, 0]
        self._frequency = 0.0
        for block in loops.order:
            for phi in block.phis:
                for value in [phi, *phi.args]:
                    if not value.is_constant and self.ranges[value.id] is None:
                        self.ranges[value.id] = {}
        for block in reversed(loops.order):
            self._frequency = frequencies[block.id]
            pressure = self._walk(block, liveness)
            loop = loops.innermost(block)
            if loop is None:
                continue
            if self._frequency >= WARM * frequencies[loop.header.id]:
                self.pressures[loop.index].include(pressure)
            else:
                self.pressures[loop.index].call_frequency += pressure.call_frequency
            outer = loop.parent
            if block is loop.header and outer is not None:
                self.pressures[outer.index].include(self.pressures[loop.index])

    def _walk(self, block: Block, liveness: Liveness) -> Pressure:
        pressure = Pressure()
        live = self._live
        self._demanded = 0
        for value in liveness.live_out(block).values:
            self._open(value, END)
        position = END
        instruction = block.last
        while instruction is not None:
            position -= 1
            pressure.anywhere[GENERAL] = max(pressure.anywhere[GENERAL], live[GENERAL])
            pressure.anywhere[FLOAT] = max(pressure.anywhere[FLOAT], live[FLOAT])
            if self._end[instruction.id] >= 0:
                self._close(instruction, block, position)
            constraints = constraints_of(instruction)
            if instruction.op is INVOKE:
                self._calls += 1
                pressure.call_frequency += self._frequency
                pressure.across_calls[GENERAL] = max(pressure.across_calls[GENERAL], live[GENERAL])
                pressure.across_calls[FLOAT] = max(pressure.across_calls[FLOAT], live[FLOAT])
            elif not constraints.is_plain:
                self._demands += 1
                self._demanded |= constraints.demanded
            for index, arg in enumerate(instruction.args):
                if not needs_place(arg):
                    continue
                if self._end[arg.id] < 0:
                    self._open(arg, position)
                    if index == 0 and constraints.tie != UNTIED:
                        self.heir[arg.id] = instruction
                if index < len(constraints.operands) and constraints.operands[index] != ANY:
                    self.wish[arg.id] = constraints.operands[index]
            instruction = instruction.prev
        for value in liveness.live_in(block).values:
            self._close(value, block, 0)
        pressure.demanded = self._demanded
        return pressure

    def _open(self, value: Value, position: int) -> None:
        self._end[value.id] = position
        self._calls_after[value.id] = self._calls
        self._demands_after[value.id] = self._demands
        self._live[bank_of(value)] += 1

    def _close(self, value: Value, block: Block, position: int) -> None:
        id_ = value.id
        calls = self._calls - self._calls_after[id_]
        if calls > 0 and value.op is not LITERAL and not value.type.is_vector:
            self.calls_crossed[id_] += calls * self._frequency
        if self._demands > self._demands_after[id_]:
            self.hazards[id_] |= self._demanded
        ranges = self.ranges[id_]
        if ranges is not None:
            ranges[block.id] = [position, self._end[id_]]
        self._end[id_] = -1
        self._live[bank_of(value)] -= 1
