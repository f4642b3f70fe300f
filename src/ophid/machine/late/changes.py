"""Edits of allocated code, as transactions: a group of changes commits whole, to the code and to the view
together, or leaves nothing behind.

A group is tried out on the stretch of its chain that it touches. Every read there must still see the
definition that it means, and whatever is read after the stretch must still come out of it.
"""

from typing import Final, cast, final

from ophid.ir.graph import VOLATILE, Value
from ophid.machine.late.resources import operand_count, reads_of, writes_memory, writes_of
from ophid.machine.late.view import Chain, Definition, Step
from ophid.machine.ops import ANY, EXIT_UNLESS, INVOKE, MOVE, SIDE_FLAGS, TIED, Address, constraints_of
from ophid.machine.registers import FIRST_SLOT, MEMORY_RESOURCE, NO_PLACE
from ophid.machine.target import Target

MAX_STRETCH: Final = 48


@final
class Change:
    """It starts as no change. Set the fields that differ."""

    def __init__(self, step: Step) -> None:
        assert step.instruction is not None
        self.step = step
        self.instruction = step.instruction
        self.deletes = False
        self.op = self.instruction.op
        self.place = self.instruction.place
        self.places = self.instruction.places.copy()
        self.aux = self.instruction.aux
        self.width = self.instruction.width
        self.extra_operand: Value | None = None  # To go last, with one more of `places`.
        self.position = step.position  # It goes just after the step that is there now, if that is another.
        self.origin = step  # Whose access to memory it makes.
        # Of two for one resource, the later counts. Those that the instruction no longer has are ignored.
        self.uses = step.uses.copy()
        self.definitions = step.definitions.copy()

    def exchange(self) -> None:
        """Put the new fields in the instruction and keep the old ones, or the other way round."""
        instruction = self.instruction
        self.op, instruction.op = instruction.op, self.op
        self.place, instruction.place = instruction.place, self.place
        self.places, instruction.places = instruction.places, self.places
        self.aux, instruction.aux = instruction.aux, self.aux
        self.width, instruction.width = instruction.width, self.width
        if self.extra_operand is not None and len(instruction.args) < len(instruction.places):
            instruction.add_arg(self.extra_operand)
        elif self.extra_operand is not None:
            instruction.pop_arg()


def deletion(step: Step) -> Change:
    change = Change(step)
    change.deletes = True
    return change


def remove(step: Step) -> None:
    """Of a step whose definitions nothing needs."""
    _forget_uses(step)
    step.is_deleted = True
    step.definitions = []
    cast(Value, step.instruction).delete()


@final
class Transaction:
    def __init__(self, target: Target, chain: Chain, changes: list[Change]) -> None:
        self._target = target
        self._chain = chain
        self._changes = changes
        self._first = min([min(each.position, each.step.position, each.origin.position) for each in changes])
        self._last = max([max(each.position, each.step.position) for each in changes])
        self._order: list[Step] = []  # The stretch, as it will be.

    def is_valid(self) -> bool:
        if self._last - self._first > MAX_STRETCH:
            return False
        if not all(change.deletes or self._may_cross(change) for change in self._changes):
            return False
        for change in self._changes:
            change.exchange()
        self._arrange()
        is_valid = (
            all(change.deletes or self._describe(change) for change in self._changes) and self._replay()
        )
        for change in self._changes:
            change.exchange()
        return is_valid

    def commit(self) -> None:
        """Only after `is_valid`."""
        stretch = self._chain.steps[self._first : self._last + 1]
        memories = [step.source(MEMORY_RESOURCE) for step in stretch if step.instruction is not None]
        entering = next((memory for memory in memories if memory is not None), None)
        leaving = _last_writes(stretch).get(MEMORY_RESOURCE)
        for change in self._changes:
            if change.deletes:
                remove(change.step)
                continue
            change.exchange()
            _forget_uses(change.step)
            for definition in change.uses:
                change.step.use(definition)
            change.step.definitions = change.definitions
            for definition in change.definitions:
                definition.step = change.step
            if change.position != change.step.position:
                change.instruction.unlink()
                change.instruction.place_after(cast(Value, self._chain.steps[change.position].instruction))
        for index, step in enumerate(self._order):
            self._chain.steps[self._first + index] = step
            step.position = self._first + index
        if entering is not None:
            self._relink_memory(entering, leaving)

    def _change_of(self, step: Step) -> Change | None:
        for change in self._changes:
            if change.step is step:
                return change
        return None

    def _arrange(self) -> None:
        moving = [change for change in self._changes if change.position != change.step.position]
        self._order = []
        for step in self._chain.steps[self._first : self._last + 1]:
            if all(change.step is not step for change in moving):
                self._order.append(step)
            self._order += [change.step for change in moving if change.position == step.position]

    def _describe(self, change: Change) -> bool:
        """Settle its uses and definitions, and ask whether it can be encoded."""
        instruction = change.instruction
        reads, writes = reads_of(instruction), writes_of(instruction)
        uses = {each.resource: each for each in change.uses}
        definitions = {each.resource: each for each in change.definitions}
        if len(set(writes)) < len(writes) or not all(resource in uses for resource in reads):
            return False
        change.uses = [uses[resource] for resource in reads]
        change.definitions = [definitions.get(each) or Definition(each, change.step) for each in writes]
        return _meets_constraints(instruction) and self._target.can_encode(instruction)

    def _replay(self) -> bool:
        before = _last_writes(self._chain.steps[self._first : self._last + 1])
        written: dict[int, Definition] = {}
        for step in self._order:
            change = self._change_of(step)
            if step.is_deleted or (change is not None and change.deletes):
                continue
            for use in step.uses if change is None else change.uses:
                found = written.get(use.resource)
                is_seen = use.step.position < self._first if found is None else found is use
                if not is_seen and use.resource != MEMORY_RESOURCE:
                    return False
            if step.instruction is None:
                for resource in written:  # What only passes through the chain has no use to speak for it.
                    if step.live_out >> resource & 1 and step.source(resource) is None:
                        return False
            elif step.instruction.op is INVOKE and (
                step.position != self._last or step is not self._order[-1]
            ):
                return False  # Nothing may cross a call, whose clobbers are no definitions.
            for definition in step.definitions if change is None else change.definitions:
                written[definition.resource] = definition
        for resource, definition in before.items():
            if written.get(resource) is not definition and resource != MEMORY_RESOURCE:
                if any(user.position > self._last for user in reversed(definition.users)):
                    return False
        return all(resource in before for resource in written)

    def _may_cross(self, change: Change) -> bool:
        """Whether its access to memory can move from its origin to its new position."""
        origin = change.origin
        if origin.source(MEMORY_RESOURCE) is None or origin.position == change.position:
            return True
        low, high = sorted([origin.position, change.position])
        for step in self._chain.steps[low + 1 : high + 1]:
            if step is origin or step is change.step or step.is_deleted:
                continue
            if step.instruction is None or (
                step.source(MEMORY_RESOURCE) is not None and _conflict(origin, step)
            ):
                return False
        return True

    def _relink_memory(self, current: Definition, leaving: Definition | None) -> None:
        last = _last_writes(self._order).get(MEMORY_RESOURCE)
        if leaving is not None and last is not None and last is not leaving:
            # What follows knows the last write by its identity, so the two trade places.
            leaving.step, last.step = last.step, leaving.step
            leaving.step.definitions[leaving.step.definitions.index(last)] = leaving
            last.step.definitions[last.step.definitions.index(leaving)] = last
        for step in self._order:
            _relink(step, current)
            current = step.result(MEMORY_RESOURCE) or current


def _relink(step: Step, memory: Definition) -> None:
    old = step.source(MEMORY_RESOURCE)
    if old is not None and old is not memory and step.instruction is not None:
        old.drop(step)
        step.uses.remove(old)
        step.use(memory)


def _forget_uses(step: Step) -> None:
    for definition in step.uses:
        definition.drop(step)
    step.uses = []


def _last_writes(steps: list[Step]) -> dict[int, Definition]:
    return {definition.resource: definition for step in steps for definition in step.definitions}


def _meets_constraints(instruction: Value) -> bool:
    places, result = instruction.places, instruction.place
    if instruction.op is MOVE:
        return result < FIRST_SLOT or 0 <= places[0] < FIRST_SLOT
    if instruction.op is EXIT_UNLESS or instruction.op is SIDE_FLAGS:
        return True
    constraints = constraints_of(instruction)
    if constraints.early or constraints.temporaries or constraints.result not in (ANY, result):
        return False
    for index in range(operand_count(instruction)):
        fixed = constraints.operands[index] if index < len(constraints.operands) else ANY
        may_spill = index == constraints.in_slot and not isinstance(instruction.aux, Address)
        if fixed not in (ANY, places[index]) or (places[index] >= FIRST_SLOT and not may_spill):
            return False
    return constraints.tie != TIED or places[0] == result


def _slot_of(instruction: Value) -> int:
    slot = instruction.place
    for place in instruction.places:
        slot = max(slot, place)
    return slot if slot >= FIRST_SLOT else NO_PLACE


def _conflict(one: Step, other: Step) -> bool:
    """Whether two steps that use memory must keep their order."""
    first, second = cast(Value, one.instruction), cast(Value, other.instruction)
    if not writes_memory(first) and not writes_memory(second):
        return False
    if EXIT_UNLESS in (first.op, second.op) or (first.flags | second.flags) & VOLATILE:
        return True
    if first.op is MOVE or second.op is MOVE:  # No pointer reaches a spill slot.
        return _slot_of(first) == _slot_of(second)
    this, that = first.aux, second.aux
    if isinstance(this, Address) and isinstance(that, Address) and share_base(one, other):
        return this.offset < that.offset + _size_of(second) and that.offset < this.offset + _size_of(first)
    return not first.effects.commutes_with(second.effects)


def _size_of(access: Value) -> int:
    return max(access.width >> 3, 1)


def share_base(one: Step, other: Step) -> bool:
    """Whether the addresses of two steps differ only in their offsets."""
    first, second = cast(Value, one.instruction), cast(Value, other.instruction)
    this, that = cast(Address, first.aux), cast(Address, second.aux)
    if this.index >= 0 or that.index >= 0 or this.area is not that.area or this.symbol is not that.symbol:
        return False
    if this.base < 0 or that.base < 0:
        return this.base == that.base
    return one.source(first.places[this.base]) is other.source(second.places[that.base])
