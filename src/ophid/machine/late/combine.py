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
from ophid.machine.ops import EXTENDS, MOVE, OFFSETS, SIDE_FLAGS, Address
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
        elif op.traits & EXTENDS and instruction.aux is None:
            self._extend_at_load(step)
        elif op.traits & OFFSETS and instruction.width == 64 and not instruction.effects.reads:
            _ = self._fold_address(step) or self._post_increment(step)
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
        """Let the users read what a copy or a reload reads."""
        instruction = cast(Value, step.instruction)
        source, users = instruction.places[0], self._editable_users(step)
        if not users or (source >= FIRST_SLOT and len(users) > 1):
            return False
        changes = [deletion(step)]
        for user in users:
            change = Change(user)
            for index in range(operand_count(change.instruction)):
                if change.places[index] == instruction.place:
                    change.places[index] = source
            if source >= FIRST_SLOT:
                if user.source(MEMORY_RESOURCE) is not None:
                    return False
                change.origin = step
            elif not _agree(step, user):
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

    def _extend_at_load(self, step: Step) -> bool:
        """A load that selection could not move down to its extension does the extension itself."""
        extension = cast(Value, step.instruction)
        loaded = step.source(extension.places[0])
        load = None if loaded is None else loaded.step.instruction
        if loaded is None or load is None or len(loaded.users) != 1 or not isinstance(load.aux, Address):
            return False
        form = self._target.extending_load(load, extension)
        if form is None or load.place != loaded.resource:
            return False
        change = Change(loaded.step)
        change.op, change.width = form
        change.place = extension.place
        change.definitions += step.definitions
        return self._attempt("late_extension", [change, deletion(step)])

    def _fold_address(self, step: Step) -> bool:
        """A sum that only serves as the base of addresses becomes part of them."""
        sum_, users = cast(Value, step.instruction), self._editable_users(step)
        terms = sum_.aux
        if not isinstance(terms, Address):
            if not sum_.flags & HAS_IMM:
                return False
            terms = Address(sum_.imm)
            terms.base = 0
        changes = [deletion(step)]
        for user in users:
            change = Change(user)
            address = change.aux
            if not isinstance(address, Address) or address.base < 0 or address.step != 0 or terms.base < 0:
                return False
            if change.places[address.base] != sum_.place or change.places.count(sum_.place) > 1:
                return False
            if not _agree(step, user) or (terms.index >= 0 and address.index >= 0):
                return False
            change.aux = address = address.moved(terms.offset, 0)
            change.places[address.base] = sum_.places[terms.base]
            if terms.index >= 0:
                address.index, address.shift = len(change.places), terms.shift
                change.extra_operand = sum_.args[terms.index]
                change.places.append(sum_.places[terms.index])
            change.uses += step.uses
            changes.append(change)
        return len(users) > 0 and self._attempt("late_address", changes)

    def _post_increment(self, step: Step) -> bool:
        """The last access through a pointer takes over its increment, where the CPU can do that."""
        instruction = cast(Value, step.instruction)
        pointer = step.source(instruction.place)
        if pointer is None or not instruction.flags & HAS_IMM or len(pointer.users) > MAX_USES:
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


def _agree(step: Step, user: Step) -> bool:
    """Whether any register that both read, other than the step's result, holds the same value for both."""
    for use in step.uses:
        other = user.source(use.resource)
        if other is not None and other is not use and other.step is not step:
            return False
    return True
