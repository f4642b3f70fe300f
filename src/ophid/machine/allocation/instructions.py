"""Allocation within a block: put each instruction's operands where it needs them, and find its result a
register. When none is free, the value whose next use is farthest goes to its slot (Belady's rule)."""

from typing import Final, final

from ophid.ir.graph import HAS_IMM, Block, Value
from ophid.ir.ops import COMMUTES
from ophid.machine.allocation.liveness import (
    DEAD,
    ONLY_FOR_EXITS,
    PAST_COLD_EDGE,
    LiveSet,
    length_of,
    needs_place,
)
from ophid.machine.allocation.moves import move_width
from ophid.machine.allocation.state import WORTH_SAVING, State, bit
from ophid.machine.allocation.survey import bank_of
from ophid.machine.ops import (
    ANY,
    BEST_TIED,
    EXIT_UNLESS,
    INCOMING,
    INVOKE,
    LITERAL,
    TIED,
    UNTIED,
    Address,
    Constraints,
    constraints_of,
)
from ophid.machine.registers import FLOAT, GENERAL, NO_PLACE

SOON: Final = 40  # A spilled operand that is used again within this distance is worth a reload.


def _destroys(constraints: Constraints, value: Value, register: int) -> bool:
    is_cut = 0 < constraints.cuts_to < value.type.bits
    return is_cut or constraints.destroyed[register >> 5] & bit(register) != 0


@final
class BlockAllocator:
    def __init__(self, state: State) -> None:
        self._state = state
        self._next_uses: list[int] = []  # For each operand and result of the block, the first on top.
        self._locked = [0, 0]  # The registers that the current instruction reads.

    def run(self, block: Block, live_out: LiveSet) -> None:
        state = self._state
        self._look_ahead(block, live_out)
        state.position = 0
        instruction = block.first
        while instruction is not None:
            self._allocate(instruction)
            state.position += length_of(instruction)
            instruction = instruction.next
        for value in live_out.values:
            state.next_use[value.id] = DEAD

    def _look_ahead(self, block: Block, live_out: LiveSet) -> None:
        """Leave `next_use` as it is at the top of the block, and stack up what it becomes after each use."""
        next_use, stack = self._state.next_use, self._next_uses
        position = 0
        instruction = block.first
        while instruction is not None:
            position += length_of(instruction)
            instruction = instruction.next
        for index, value in enumerate(live_out.values):
            next_use[value.id] = position + live_out.distances[index]
        instruction = block.last
        while instruction is not None:
            position -= length_of(instruction)
            stack.append(next_use[instruction.id])
            next_use[instruction.id] = DEAD
            for arg in reversed(instruction.args):
                stack.append(next_use[arg.id])
            for arg in instruction.args:
                if instruction.op is not EXIT_UNLESS:
                    next_use[arg.id] = position
                elif next_use[arg.id] == DEAD:
                    next_use[arg.id] = ONLY_FOR_EXITS
            instruction = instruction.prev

    def _allocate(self, instruction: Value) -> None:
        state = self._state
        args = instruction.args
        for arg in args:
            state.next_use[arg.id] = self._next_uses.pop()
        state.next_use[instruction.id] = self._next_uses.pop()
        if instruction.op is LITERAL:
            return  # It is loaded when something needs it.
        if instruction.op is INCOMING:
            self._define(instruction, instruction.imm)
        elif instruction.op is EXIT_UNLESS:
            instruction.places = [state.place_of(arg) if needs_place(arg) else NO_PLACE for arg in args]
            self._release_dead(args)
        else:
            constraints = constraints_of(instruction)
            instruction.places = [NO_PLACE] * len(args)
            self._locked[GENERAL] = self._locked[FLOAT] = 0
            if constraints.is_plain:
                self._commute(instruction, constraints)
            else:
                self._fill_fixed(instruction, constraints)
            self._load_operands(instruction, constraints)
            self._place_result(instruction, constraints)

    def _dies(self, value: Value) -> bool:
        return self._state.next_use[value.id] == DEAD

    def _release_dead(self, values: list[Value]) -> None:
        for value in values:
            if self._dies(value):
                self._state.release(value)

    def _define(self, instruction: Value, register: int) -> None:
        state = self._state
        instruction.place = register
        state.bind(instruction, register, False)
        if self._dies(instruction):
            state.release(instruction)
        else:
            state.suggest(instruction, register)

    # Operands.

    def _commute(self, instruction: Value, constraints: Constraints) -> None:
        args = instruction.args
        if not instruction.op.traits & COMMUTES or constraints.tie == UNTIED or len(args) != 2:
            return
        if instruction.flags & HAS_IMM or isinstance(instruction.aux, Address):
            return
        hint = self._state.hint(instruction)
        if self._fitness_to_tie(args[1], hint) > self._fitness_to_tie(args[0], hint):
            args.reverse()

    def _fitness_to_tie(self, operand: Value, hint: int) -> int:
        register = self._state.home[operand.id]
        if register == NO_PLACE:
            return 1  # It can be loaded straight into the result.
        return 0 if not self._dies(operand) else 3 if register == hint else 2

    def _fill_fixed(self, instruction: Value, constraints: Constraints) -> None:
        """Fill the fixed operands and rescue what would be overwritten, in one parallel move."""
        state, args, places = self._state, instruction.args, instruction.places
        for index, register in enumerate(constraints.operands):
            if register != ANY:
                places[index] = register
                state.plan_copy(register, args[index])
        flexible = [arg for index, arg in enumerate(args) if places[index] == NO_PLACE]
        for arg in args:
            if self._dies(arg) and arg not in flexible:
                state.release(arg)

        filled, destroyed = constraints.filled, constraints.destroyed
        threatened: list[tuple[int, int]] = []
        for value in state.held():
            register = state.home[value.id]
            if self._is_overwritten(value, instruction, constraints) or (
                _destroys(constraints, value, register) and not self._dies(value)
            ):
                threatened.append((state.next_use[value.id], register))
        threatened.sort()
        stranded: list[Value] = []
        for _, register in threatened:
            victim = state.holder[register]
            assert victim is not None
            if not self._rescue(victim, instruction, constraints):
                state.save(instruction, victim)
                stranded.append(victim)
        for value in stranded:
            if self._is_overwritten(value, instruction, constraints):
                state.release(value)
        state.moves.flush(instruction, state.spare(filled))
        for bank in range(2):
            state.banks[bank].touched |= filled[bank] | destroyed[bank]
            self._locked[bank] = filled[bank] | destroyed[bank] if constraints.early else filled[bank]

    def _is_overwritten(self, value: Value, instruction: Value, constraints: Constraints) -> bool:
        """Whether its register is of no use to it by the time that the instruction reads its operands."""
        register = self._state.home[value.id]
        if constraints.early and constraints.destroyed[register >> 5] & bit(register):
            return True
        if not constraints.filled[register >> 5] & bit(register):
            return False
        return instruction.args[constraints.operands.index(register)] is not value

    def _rescue(self, value: Value, instruction: Value, constraints: Constraints) -> bool:
        """Plan to move a value to a register that the instruction spares, if one is free and worth it."""
        state, bank = self._state, bank_of(value)
        if 0 < constraints.cuts_to < value.type.bits:
            return False
        excluded = constraints.filled[bank]
        if constraints.early or not self._dies(value):
            excluded |= constraints.destroyed[bank]
        if instruction.op is INVOKE and not self._dies(value):
            far = state.next_use[value.id] - state.position >= PAST_COLD_EDGE
            if value.op is LITERAL or (far and state.is_clean(state.home[value.id])):
                return False
            if state.survey.calls_crossed[state.webs.leader(value)] < WORTH_SAVING:
                excluded |= ~state.banks[bank].touched
        refuge = state.best_free(value, excluded)
        if refuge == NO_PLACE:
            return False
        register = state.home[value.id]
        is_clean = state.is_clean(register)
        state.moves.copy(refuge, register, move_width(value))
        state.release(value)
        state.bind(value, refuge, is_clean)
        return True

    def _load_operands(self, instruction: Value, constraints: Constraints) -> None:
        state, args, places, locked = self._state, instruction.args, instruction.places, self._locked
        missing = False
        for index, arg in enumerate(args):
            if places[index] == NO_PLACE and arg.type.bits > 0:
                register = places[index] = state.home[arg.id]
                if register == NO_PLACE:
                    missing = True
                else:
                    locked[register >> 5] |= bit(register)
        if not missing:
            return
        for index, arg in enumerate(args):
            if places[index] != NO_PLACE or arg.type.bits == 0 or (index == 0 and constraints.tie == TIED):
                continue
            bank = bank_of(arg)
            if state.home[arg.id] == NO_PLACE:
                if index == constraints.in_slot and self._stays_in_slot(arg, instruction):
                    places[index] = state.slot(arg)
                    continue
                register = state.take(instruction, arg, locked[bank])
                state.copy(instruction, register, arg)
                state.bind(arg, register, True)
                locked[bank] |= bit(register)
            places[index] = state.home[arg.id]

    def _stays_in_slot(self, operand: Value, instruction: Value) -> bool:
        state = self._state
        if operand.op is LITERAL or isinstance(instruction.aux, Address):
            return False
        is_used_soon = 0 <= state.next_use[operand.id] - state.position < SOON
        return not is_used_soon or state.banks[bank_of(operand)].free & ~self._locked[bank_of(operand)] == 0

    # Results.

    def _place_result(self, instruction: Value, constraints: Constraints) -> None:
        state, locked = self._state, self._locked
        bank = bank_of(instruction)
        register = constraints.result
        if constraints.tie == TIED and register == ANY:
            register = self._tie(instruction, locked[bank] | constraints.destroyed[bank])
            locked[bank] |= bit(register)
        temporaries = 0
        for _ in range(constraints.temporaries):
            excluded = locked[GENERAL] | constraints.destroyed[GENERAL] | temporaries
            temporary = state.any_free(GENERAL, excluded)
            if temporary == NO_PLACE:
                temporary = state.evict(instruction, GENERAL, excluded)
            temporaries |= bit(temporary)
            state.banks[GENERAL].touched |= bit(temporary)
            instruction.places.append(temporary)

        self._release_dead(instruction.args)
        if not constraints.is_plain:
            for value in state.held():
                if _destroys(constraints, value, state.home[value.id]):
                    state.release(value)  # It was saved above, or reloaded.
        if instruction.type.bits == 0:
            return
        if register == ANY:
            excluded = constraints.destroyed[bank] | (temporaries if bank == GENERAL else 0)
            if constraints.early:
                excluded |= locked[bank]
            first = instruction.places[0] if constraints.tie == BEST_TIED and instruction.args else NO_PLACE
            register = state.take(instruction, instruction, excluded, first)
        self._define(instruction, register)

    def _tie(self, instruction: Value, excluded: int) -> int:
        """Put the first operand in a register that the instruction may overwrite."""
        state, operand = self._state, instruction.args[0]
        home = state.home[operand.id]
        register = home
        if home == NO_PLACE or not self._dies(operand):
            # If the operand itself is the best victim, it needs no copy.
            register = state.take(
                instruction, instruction, excluded if home == NO_PLACE else excluded & ~bit(home)
            )
            if register != home:
                state.copy(instruction, register, operand)
        instruction.places[0] = register
        return register
