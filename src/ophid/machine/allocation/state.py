"""What is in each register at one point of the allocator's walk, and the choice of a register for a value."""

from typing import Final, cast, final

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import UNDEF
from ophid.machine.allocation.liveness import DEAD
from ophid.machine.allocation.moves import ParallelMove, insert_load, insert_move, move_width
from ophid.machine.allocation.survey import Survey, bank_of
from ophid.machine.allocation.webs import Webs
from ophid.machine.frame import SPILL_SIZE, Frame
from ophid.machine.ops import LITERAL
from ophid.machine.registers import FIRST_SLOT, FLOAT, GENERAL, NO_PLACE, RegisterFile, masks_of

MAX_HEIRS: Final = 8  # How far along a chain of tied results to look for a hint.
# Calls crossed, for each call of the function, that repay saving one more register.
WORTH_SAVING: Final = 0.6


def bit(register: int) -> int:
    return 1 << (register & 31)


@final
class Snapshot:
    """The registers at the start or end of a block. A live value that is not here is in its slot."""

    def __init__(self, values: list[Value], registers: list[int], clean: list[bool]) -> None:
        self.values = values
        self.registers = registers
        self.clean = clean  # Whether each value is in its slot too.


@final
class Bank:
    """Masks of the general registers, or of the float ones."""

    def __init__(self, usable: int) -> None:
        self.usable = usable
        self.free = usable
        self.touched = 0  # By the function so far.


@final
class State:
    def __init__(
        self, fn: Function, registers: RegisterFile, frame: Frame, survey: Survey, webs: Webs
    ) -> None:
        self.fn = fn
        self.registers = registers
        self.survey = survey
        self.webs = webs
        self.moves = ParallelMove(fn, registers, frame)
        self._frame = frame
        withheld = registers.frame_pointer if frame.grows else NO_PLACE
        self.order = [[each for each in bank if each != withheld] for bank in registers.order]
        self.banks = [Bank(usable) for usable in masks_of(self.order[GENERAL] + self.order[FLOAT])]

        self.holder: list[Value | None] = [None] * FIRST_SLOT
        self.home = [NO_PLACE] * fn.value_count  # The register of each value; it has at most one.
        self.position = 0  # In the current block, in the units of a distance.
        self.next_use = [DEAD] * fn.value_count  # The position of each value's.
        self._clean = [False] * FIRST_SLOT
        self.coveted = [0, 0]  # What the header of the current loop expects its values in.
        self.frequency = 1.0  # Of the current block.

        self._hints = [NO_PLACE] * fn.value_count  # By web.
        self._slots = [NO_PLACE] * fn.value_count  # By web.
        self.spilled: list[Value] = []  # Those that some path must store.
        self.store_cost = [0.0] * fn.value_count  # Of storing each wherever it is pushed out.
        self.stores: list[tuple[Value, Value]] = []  # A value, and a move that stores it there.

    # Registers.

    def bind(self, value: Value, register: int, is_clean: bool) -> None:
        bank = self.banks[register >> 5]
        self.holder[register] = value
        self.home[value.id] = register
        self._clean[register] = is_clean
        bank.free &= ~bit(register)
        bank.touched |= bit(register)

    def release(self, value: Value) -> None:
        register = self.home[value.id]
        if register != NO_PLACE:
            self.holder[register] = None
            self.home[value.id] = NO_PLACE
            self.banks[register >> 5].free |= bit(register)

    def is_clean(self, register: int) -> bool:
        return self._clean[register]

    def spare(self, reserved: list[int]) -> list[int]:
        """Free registers that can be written without having to be saved in the prologue."""
        preserved = self.registers.preserved
        return [
            bank.free & ~reserved[b] & (bank.touched | ~preserved[b]) for b, bank in enumerate(self.banks)
        ]

    def held(self) -> list[Value]:
        values = []
        for index, bank in enumerate(self.banks):
            register, candidates = index << 5, bank.touched
            while candidates:
                if candidates & 1:
                    value = self.holder[register]
                    if value is not None:
                        values.append(value)
                register, candidates = register + 1, candidates >> 1
        return values

    def snapshot(self) -> Snapshot:
        values = self.held()
        registers = [self.home[value.id] for value in values]
        return Snapshot(values, registers, [self._clean[register] for register in registers])

    def clear(self) -> None:
        for value in self.held():
            self.release(value)

    def restore(self, snapshot: Snapshot) -> None:
        self.clear()
        for index, value in enumerate(snapshot.values):
            self.bind(value, snapshot.registers[index], snapshot.clean[index])

    # Slots.

    def slot(self, value: Value) -> int:
        web = self.webs.leader(value)
        if self._slots[web] == NO_PLACE:
            self._slots[web] = self._frame.new_slot_for(max(value.type.size, SPILL_SIZE))
        return self._slots[web]

    def existing_slot(self, value: Value) -> int:
        return self._slots[self.webs.leader(value)]

    def place_of(self, value: Value) -> int:
        """Its register, else its slot, else no place: a constant."""
        if value.is_constant:
            return NO_PLACE
        register = self.home[value.id]
        return register if register != NO_PLACE or value.op is LITERAL else self.slot(value)

    def plan_copy(self, destination: int, value: Value) -> None:
        source = self.place_of(value)
        if source == NO_PLACE:
            self.moves.load(destination, constant_in(value))
        else:
            self.moves.copy(destination, source, move_width(value))

    def copy(self, anchor: Value, register: int, value: Value) -> None:
        source = self.place_of(value)
        self.banks[register >> 5].touched |= bit(register)
        if source != NO_PLACE:
            insert_move(self.fn, anchor, register, source, move_width(value))
        elif constant_in(value).op is not UNDEF:
            insert_load(self.fn, anchor, register, constant_in(value))

    def note_store(self, value: Value, frequency: float) -> None:
        if self.store_cost[value.id] == 0.0:
            self.spilled.append(value)
        self.store_cost[value.id] += frequency

    def save(self, anchor: Value, value: Value) -> None:
        """See that a value in a register is in its slot too."""
        register = self.home[value.id]
        if not self.is_clean(register):
            self.note_store(value, self.frequency)
            store = insert_move(self.fn, anchor, self.slot(value), register, move_width(value))
            self.stores.append((value, store))
            self._clean[register] = True

    # Choices.

    def insist(self, value: Value, register: int) -> None:
        """Make a register the hint for a value's web."""
        self._hints[self.webs.leader(value)] = register

    def suggest(self, value: Value, register: int) -> None:
        """The same, unless the web has a hint already."""
        web = self.webs.leader(value)
        if self._hints[web] == NO_PLACE:
            self._hints[web] = register

    def wants_preserved(self, value: Value) -> bool:
        return self.survey.calls_crossed[self.webs.leader(value)] >= 0.3 * self.frequency

    def hint(self, value: Value) -> int:
        """The register that would save a copy later, if any."""
        survey = self.survey
        for _ in range(MAX_HEIRS):
            web = self.webs.leader(value)
            if self._hints[web] != NO_PLACE:
                return self._hints[web]
            if self.wants_preserved(value):
                break
            heir = survey.heir[value.id]
            if survey.wish[web] != NO_PLACE or heir is None:
                return survey.wish[web]
            value = heir
        return NO_PLACE

    def best_free(self, value: Value, excluded: int, second_hint: int = NO_PLACE) -> int:
        """The free register that suits a value best, or no place. `excluded` is a mask of its bank."""
        bank = bank_of(value)
        candidates = self.banks[bank].free & ~excluded
        if candidates == 0:
            return NO_PLACE
        hint = self.hint(value)
        web = self.webs.leader(value)
        preserved = self.registers.preserved[bank]
        unsaved = preserved & ~self.banks[bank].touched
        hazards = self.survey.hazards[web] if bank == GENERAL else 0
        keep_over_calls = 0
        if self.wants_preserved(value):
            keep_over_calls = (
                preserved if self.survey.calls_crossed[web] >= WORTH_SAVING else preserved & ~unsaved
            )
        best, best_score = NO_PLACE, -100
        for register in self.order[bank]:
            mask = bit(register)
            if not candidates & mask:
                continue
            score = 16 if register == hint else 6 if register == second_hint else 0
            if keep_over_calls & mask:
                score += 20
            elif preserved & mask:
                score -= 1
            if unsaved & mask:
                score -= 2
            if self.coveted[bank] & mask:
                score -= 4
            if hazards & mask:
                score -= 8
            if score > best_score:
                best, best_score = register, score
        return best

    def any_free(self, bank: int, excluded: int) -> int:
        """For a temporary."""
        candidates = self.banks[bank].free & ~excluded
        for register in self.order[bank]:
            if candidates & bit(register):
                return register
        return NO_PLACE

    def farthest(self, bank: int, excluded: int) -> Value:
        """The value in a register that is the cheapest to give up."""
        victim: Value | None = None
        greatest = 0
        for register in self.order[bank]:
            value = self.holder[register]
            if value is None or excluded & bit(register):
                continue
            # One that needs no store is worth a reload that comes somewhat sooner.
            distance = (self.next_use[value.id] - self.position) * (3 if self.is_clean(register) else 2)
            if victim is None or distance > greatest:
                victim, greatest = value, distance
        assert victim is not None, "an instruction needs more registers than there are"
        return victim

    def evict(self, anchor: Value, bank: int, excluded: int) -> int:
        victim = self.farthest(bank, excluded)
        register = self.home[victim.id]
        self.save(anchor, victim)
        self.release(victim)
        return register

    def take(self, anchor: Value, value: Value, excluded: int, second_hint: int = NO_PLACE) -> int:
        """A register for a value, emptied if need be."""
        register = self.best_free(value, excluded, second_hint)
        return register if register != NO_PLACE else self.evict(anchor, bank_of(value), excluded)


def constant_in(value: Value) -> Value:
    return cast(Value, value.aux) if value.op is LITERAL else value
