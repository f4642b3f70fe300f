"""Late combine (after GCC's pass): substitute a definition into all its uses and delete it, or do nothing.

    mov  rcx, [slot]                                  add  rsi, -1
    imul rax, rcx        =>   imul rax, [slot]        test rsi, rsi     =>   add rsi, -1
                                                      jne  loop              jne loop

It sees what selection could not: the allocator's copies and reloads, and which instructions ended up as
neighbours. Each change deletes an instruction and adds none, so the cost never rises.
"""

from typing import Final, cast, final

from ophid.ir.function import Function
from ophid.ir.graph import HAS_IMM, VOLATILE, Value
from ophid.ir.types import FLAGS
from ophid.machine.late.changes import MAX_STRETCH, Change, Transaction, deletion
from ophid.machine.late.resources import operand_count
from ophid.machine.late.view import Chain, Definition, Step, View
from ophid.machine.ops import CLEARS_UPPER, MOVE, OFFSETS, SIDE_FLAGS, ZERO_EXTENDS, Address
from ophid.machine.registers import FIRST_SLOT, FLAGS_RESOURCE, MEMORY_RESOURCE, NO_PLACE
from ophid.machine.target import Target

RULES: Final = (
    "late_copy",
    "late_reload",
    "late_extension",
    "late_address",
    "late_compare",
    "post_increment",
)
MAX_USES: Final = 6


def combine(fn: Function, target: Target, view: View) -> None:
    for chain in view.chains:
        combiner = Combiner(fn, target, chain)
        for step in chain.steps.copy():
            if step.instruction is not None and not step.is_deleted:
                combiner.visit(step, step.instruction)


@final
class Combiner:
    def __init__(self, fn: Function, target: Target, chain: Chain) -> None:
        self._fn = fn
        self._target = target
        self._chain = chain

    def visit(self, step: Step, instruction: Value) -> None:
        op = instruction.op
        if op is MOVE:
            source, destination = instruction.places[0], instruction.place
            if destination < FIRST_SLOT <= source:
                self._forward(step, "late_reload")
            elif source >> 5 == destination >> 5 and destination < FIRST_SLOT:
                _ = self._forward(step, "late_copy") or self._retarget(step)
        elif op.traits & ZERO_EXTENDS and instruction.aux is None:
            self._forward(step, "late_extension")
        elif op.traits & OFFSETS and instruction.flags & HAS_IMM and instruction.width == 64:
            _ = self._fold_offset(step) or self._post_increment(step)
        elif instruction.type is FLAGS and op is not SIDE_FLAGS and not instruction.flags & VOLATILE:
            _ = self._reuse_compare(step) or self._reuse_arithmetic(step)

    def _attempt(self, rule: str, changes: list[Change]) -> bool:
        transaction = Transaction(self._target, self._chain, changes)
        if not transaction.is_valid() or not self._fn.fire(rule):
            return False
        transaction.commit()
        return True

    def _editable_users(self, step: Step) -> list[Step]:
        """Those of its result, unless that is live out or has too many."""
        result = step.result(cast(Value, step.instruction).place)
        if result is None or len(result.users) > MAX_USES:
            return []
        return result.users if all(user.instruction is not None for user in result.users) else []

    def _forward(self, step: Step, rule: str) -> bool:
        """Let the users read what a copy, a reload or an extension reads."""
        instruction = cast(Value, step.instruction)
        source, users = instruction.places[0], self._editable_users(step)
        if not users or (source >= FIRST_SLOT and len(users) > 1):
            return False
        changes = [deletion(step)]
        for user in users:
            change = Change(user)
            for index in range(operand_count(change.instruction)):
                if change.places[index] == instruction.place:
                    if instruction.op is not MOVE and not _reads_low_half(change.instruction, index):
                        return False
                    change.places[index] = source
            if source >= FIRST_SLOT:
                if user.source(MEMORY_RESOURCE) is not None:
                    return False
                change.origin = step
            elif source != instruction.place and user.source(source) not in (None, step.source(source)):
                return False
            change.uses += step.uses
            changes.append(change)
        return self._attempt(rule, changes)

    def _retarget(self, move: Step) -> bool:
        """Compute a value straight into the register that it is only copied to."""
        copied = move.uses[0]
        producer = copied.step.instruction
        if producer is None or len(copied.users) != 1 or producer.place != copied.resource:
            return False
        change = Change(copied.step)
        change.place = cast(Value, move.instruction).place
        change.definitions += move.definitions
        return self._attempt("late_copy", [change, deletion(move)])

    def _fold_offset(self, step: Step) -> bool:
        """A sum that only serves as the base of addresses becomes part of their offsets."""
        instruction, users = cast(Value, step.instruction), self._editable_users(step)
        source = instruction.places[0]
        changes = [deletion(step)]
        for user in users:
            change = Change(user)
            address = change.aux
            if not isinstance(address, Address) or address.base < 0 or address.step != 0:
                return False
            if change.places[address.base] != instruction.place or change.places.count(instruction.place) > 1:
                return False
            if source != instruction.place and user.source(source) not in (None, step.source(source)):
                return False
            change.aux = address.moved(instruction.imm, 0)
            change.places[address.base] = source
            change.uses += step.uses
            changes.append(change)
        return len(users) > 0 and self._attempt("late_address", changes)

    def _post_increment(self, step: Step) -> bool:
        """The last access through a pointer takes over its increment, where the CPU can do that."""
        instruction = cast(Value, step.instruction)
        pointer = step.source(instruction.place)
        if pointer is None or instruction.places[0] != instruction.place or len(pointer.users) > MAX_USES:
            return False
        access = pointer.step
        for user in pointer.users:
            if access.position < user.position < step.position:
                access = user
        if access is pointer.step or access.instruction is None or access.block is not step.block:
            return False
        change = Change(access)
        address = change.aux
        if not isinstance(address, Address) or address.base < 0 or address.step != 0:
            return False
        if change.places[address.base] != pointer.resource or change.places.count(pointer.resource) > 1:
            return False
        change.aux = address.moved(0, instruction.imm)
        change.definitions += [each for each in step.definitions if each.resource == pointer.resource]
        return self._attempt("post_increment", [change, deletion(step)])

    def _last_flags(self, step: Step) -> Definition | None:
        steps = self._chain.steps
        for position in range(step.position - 1, max(0, step.position - MAX_STRETCH // 4), -1):
            flags = steps[position].result(FLAGS_RESOURCE)
            if flags is not None:
                return flags
        return None

    def _reuse_compare(self, step: Step) -> bool:
        """The flags still hold the result of the same comparison."""
        flags, compare = self._last_flags(step), cast(Value, step.instruction)
        if flags is None or flags.step.uses != step.uses or step.source(FLAGS_RESOURCE) is not None:
            return False
        earlier = cast(Value, flags.step.instruction)
        if earlier.op is not compare.op or earlier.aux is not None or compare.aux is not None:
            return False
        if earlier.places != compare.places or earlier.width != compare.width or earlier.imm != compare.imm:
            return False
        return self._attempt("late_compare", _read_instead(step, flags))

    def _reuse_arithmetic(self, step: Step) -> bool:
        """A comparison with zero, of a result whose instruction can set the flags itself."""
        compare = cast(Value, step.instruction)
        if len(step.uses) != 1 or compare.aux is not None or not compare.flags & HAS_IMM or compare.imm != 0:
            return False
        operand, flags = step.uses[0], step.result(FLAGS_RESOURCE)
        producer = operand.step.instruction
        if producer is None or producer.place != operand.resource or producer.width != compare.width:
            return False
        op = self._target.setting_flags(producer, compare)
        old = operand.step.result(FLAGS_RESOURCE)
        if op is None or flags is None or (old is not None and old.users):
            return False
        change = Change(operand.step)
        change.op = op
        change.definitions.append(flags)
        return self._attempt("late_compare", [change, *_read_instead(step, flags)])


def _read_instead(compare: Step, flags: Definition) -> list[Change]:
    """The comparison stays as a `side_flags`, which emits nothing but carries the condition."""
    changes = [Change(compare)]
    changes[0].op = SIDE_FLAGS
    changes[0].places = [NO_PLACE] * len(changes[0].places)
    changes += [Change(user) for user in cast(Definition, compare.result(FLAGS_RESOURCE)).users]
    for change in changes:
        change.uses.append(flags)
    return changes


def _reads_low_half(user: Value, index: int) -> bool:
    address = user.aux
    if isinstance(address, Address) and index in (address.base, address.index):
        return False
    return 0 < user.width <= 32 and (user.op.traits & CLEARS_UPPER != 0 or user.type is FLAGS)
