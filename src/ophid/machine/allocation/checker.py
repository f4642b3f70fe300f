"""Checks an allocation with symbols instead of sample inputs (after regalloc2's checker).

It tracks which values each register and slot is known to hold, on every path, and requires each operand to be
where the instruction reads it. It shares no analysis with the allocator.

A copy that an earlier trip round a loop made needs no special care: on the first way to a definition nothing
holds the value yet, and a join keeps only what all its paths agree on.
"""

from typing import Final, cast, final

from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.ops import UNDEF
from ophid.machine.frame import Frame
from ophid.machine.ops import ANY, EXIT_UNLESS, INCOMING, LITERAL, MOVE, TIED, Address, constraints_of
from ophid.machine.registers import FIRST_FLOAT, FIRST_SLOT, NO_PLACE, RegisterFile

NOTHING: Final[frozenset[int]] = frozenset()


class AllocationError(Exception):
    """A bug in the allocator."""


def check_allocation(fn: Function, registers: RegisterFile, frame: Frame) -> None:
    checker = Checker(fn, registers, frame)
    order = reverse_postorder(fn)
    stale = {fn.entry.id}
    while stale:
        for block in order:
            if block.id in stale:
                stale.remove(block.id)
                if checker.walk(block, False):
                    stale.update([edge.target.id for edge in block.succs])
    for block in order:  # Only the fixed point can be judged.
        checker.walk(block, True)


@final
class Checker:
    def __init__(self, fn: Function, registers: RegisterFile, frame: Frame) -> None:
        self._fn = fn
        self._registers = registers
        self._usable = {each for bank in registers.order for each in bank}
        self._usable -= {
            each for each in self._usable if registers.is_preserved(each) and each not in frame.saved
        }
        if frame.grows:
            self._usable.discard(registers.frame_pointer)
        self._at_end: dict[int, dict[int, frozenset[int]]] = {}
        self._vector_bits: dict[int, int] = {}  # By value, for those that are vectors.
        for block in fn.blocks:
            for user in block.phis + block.instructions():
                for value in user.args:
                    if value.type.is_vector:
                        self._vector_bits[(_constant(value) or value).id] = value.type.bits

    def walk(self, block: Block, judge: bool) -> bool:
        """Returns whether what holds at the end has changed."""
        holds = self._at_start(block)
        for instruction in block.instructions():
            if judge:
                self._judge(instruction, holds)
            self._step(instruction, holds)
        if judge:
            for edge in block.succs:
                for phi in edge.target.phis:
                    if phi.place != NO_PLACE:
                        self._require_place(phi, phi.place, phi, True)
                        self._require(phi, phi.args[edge.index], phi.place, holds)
        changed = self._at_end.get(block.id) != holds
        self._at_end[block.id] = holds
        return changed

    def _at_start(self, block: Block) -> dict[int, frozenset[int]]:
        known = [self._at_end[edge.source.id] for edge in block.preds if edge.source.id in self._at_end]
        holds = known[0].copy() if known else {}
        for other in known[1:]:
            holds = {place: values & other[place] for place, values in holds.items() if place in other}
        for phi in block.phis:
            holds[phi.place] = frozenset([phi.id])
        return holds

    def _step(self, instruction: Value, holds: dict[int, frozenset[int]]) -> None:
        if instruction.op is MOVE:
            source = instruction.places[0]
            loaded = (
                frozenset([cast(Value, instruction.aux).id])
                if source == NO_PLACE
                else self._within(holds.get(source, NOTHING), max(instruction.width, 64))
            )
            if instruction.place >= FIRST_SLOT and self._vector_bits:
                self._overwrite_slots(instruction.place, max(instruction.width, 64), holds)
            holds[instruction.place] = loaded
            return
        cuts_to = constraints_of(instruction).cuts_to
        if cuts_to and self._vector_bits:
            for place, values in holds.items():
                if place < FIRST_SLOT:
                    holds[place] = self._within(values, cuts_to)
        temporaries = instruction.places[len(instruction.args) :]
        for place in [self._registers.float_scratch, *constraints_of(instruction).clobbers, *temporaries]:
            holds.pop(place, None)
        if instruction.place != NO_PLACE:
            holds[instruction.place] = frozenset([instruction.id])

    def _within(self, values: frozenset[int], bits: int) -> frozenset[int]:
        """Those that are whole in so many bits."""
        if not self._vector_bits:
            return values
        return frozenset([each for each in values if self._vector_bits.get(each, 0) <= bits])

    def _overwrite_slots(self, first: int, bits: int, holds: dict[int, frozenset[int]]) -> None:
        """A vector in a slot runs on into the next ones."""
        for place in range(max(first - 3, FIRST_SLOT), first + bits // 64):
            if place in holds:
                holds[place] = self._within(holds[place], 64 * (first - place)) if place < first else NOTHING

    def _judge(self, instruction: Value, holds: dict[int, frozenset[int]]) -> None:
        places, result = instruction.places, instruction.place
        if instruction.op is MOVE:
            in_reach = (
                result >= FIRST_SLOT or result in self._usable or result == self._registers.float_scratch
            )
            self._expect(in_reach, instruction, "writes a register that is not the allocator's")
            self._expect(result < FIRST_SLOT or 0 <= places[0] < FIRST_SLOT, instruction, "needs a register")
            return
        constraints = constraints_of(instruction)
        temporaries = places[len(instruction.args) :]
        self._expect(len(set(temporaries)) == constraints.temporaries, instruction, "lacks temporaries")
        for temporary in temporaries:
            is_shared = (
                places.count(temporary) > 1 or temporary == result or temporary in constraints.clobbers
            )
            self._expect(temporary in self._usable and not is_shared, instruction, "shares a temporary")
        for index, arg in enumerate(instruction.args):
            place = places[index]
            if arg.type.bits == 0 or (instruction.op is EXIT_UNLESS and place == NO_PLACE and _constant(arg)):
                continue
            may_spill = index == constraints.in_slot and not isinstance(instruction.aux, Address)
            self._require_place(instruction, place, arg, may_spill or instruction.op is EXIT_UNLESS)
            self._require(instruction, arg, place, holds)
            fixed = constraints.operands[index] if index < len(constraints.operands) else ANY
            self._expect(fixed == ANY or fixed == place, instruction, f"misses the fixed register of {arg}")
            if constraints.early and fixed == ANY and arg is not self._tied_operand(instruction):
                self._expect(
                    place != result and place not in constraints.clobbers, instruction, f"overwrites {arg}"
                )
        if instruction.type.bits > 0 and instruction.op is not LITERAL:
            self._require_place(instruction, result, instruction, False)
            fixed = instruction.imm if instruction.op is INCOMING else constraints.result
            self._expect(fixed == ANY or fixed == result, instruction, "misses its fixed result register")
            self._expect(constraints.tie != TIED or places[0] == result, instruction, "breaks its tie")
        if instruction.op is INCOMING:
            before = instruction.prev
            self._expect(before is None or before.op is not MOVE, instruction, "comes after a move")

    def _tied_operand(self, instruction: Value) -> Value | None:
        return instruction.args[0] if constraints_of(instruction).tie == TIED else None

    def _require_place(self, user: Value, place: int, value: Value, may_spill: bool) -> None:
        in_bank = place in self._usable and (place >= FIRST_FLOAT) == value.type.is_float
        self._expect(
            in_bank or (may_spill and place >= FIRST_SLOT), user, f"cannot have {value} in place {place}"
        )

    def _require(self, user: Value, value: Value, place: int, holds: dict[int, frozenset[int]]) -> None:
        value = _constant(value) or value
        is_there = value.op is UNDEF or value.id in holds.get(place, NOTHING)
        self._expect(is_there, user, f"reads {value} from place {place}, which does not hold it")

    def _expect(self, truth: bool, instruction: Value, complaint: str) -> None:
        if not truth:
            raise AllocationError(
                f"{self._fn}, {instruction.block}: {instruction} ({instruction.op}) {complaint}"
            )


def _constant(value: Value) -> Value | None:
    return cast(Value, value.aux) if value.op is LITERAL else value if value.is_constant else None
