"""What fast paths build with: one instruction's operands, guesses about them, and calls.

A path gets `Operand`s, and returns the instruction's result as a `ref`. It leaves the slots alone, and
releases only what it has displaced. To *decline* it returns None or raises `Declined`, at any point: all that
it has emitted is then taken back, and the generic form is used. So a path need not ask whether a guess has
failed:

    def negate(b: Builder, operand: Operand) -> Value | None:
        if not within(operand.kinds, FLOAT):
            return None
        return b.box(b.ir.pure(FNEG, F64, [b.unbox(operand, FLOAT)]), FLOAT)

Exits run the instruction again in CPython, so every guard must come before the first visible effect.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Final, TypeVar, final

from ophid.ir.cfg import drop_blocks
from ophid.ir.effects import ANY_EFFECTS, Effects, Heap
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.locations import location
from ophid.ir.ops import CONST, EQ, FRAME_STATE, GUARD, PHI, UNREACHABLE
from ophid.ir.signature import plain_signature
from ophid.ir.types import I1, PTR, REF, STATE, VOID, Type
from ophid.python import kinds as k
from ophid.python import ops
from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.opcodes import BINARY
from ophid.python.bytecode.profile import Profile, Seen
from ophid.python.cpython import api, layout, objects, registry
from ophid.python.cpython.native import fork
from ophid.python.cpython.shapes import Shape
from ophid.python.ops import identity_of
from ophid.python.passes.blueprints import Blueprint, blueprint_of
from ophid.python.passes.molds import Member, Mold
from ophid.python.runtime import checks
from ophid.python.runtime.endings import Ending
from ophid.python.translate.exits import AWAIT, ENDURE, IGNORE, RECOMPILE, RUN, THROW, Guess, Position
from ophid.python.translate.forms import describe, raw_type
from ophid.python.translate.frame import Frame, catcher_of, is_handling
from ophid.python.translate.unit import Draft, Routine

Result = TypeVar("Result")

_QUIET: Final = "frees quietly"  # One guess for all of a function.
_RELEASES_LAST_FIRST: Final = layout.MINOR >= 14  # Both locals and operands.
_BINARY_RELEASES_LAST_FIRST: Final = layout.MINOR >= 15


class Declined(Exception):
    """The fast path does not apply, or rests on a guess that has failed."""


@final
class Operand:
    def __init__(self, value: Value, known: int, kinds: int, index: int) -> None:
        self.value = value  # `Builder.check` updates this and `known`.
        self.known = known  # The kinds that it is proved to have.
        self.kinds = kinds  # Those to specialise on: what was seen, within `known`. Never NOTHING.
        self.index = index  # Among what the instruction pops, deepest first, for asking the profile; or -1.


@final
class Builder:
    def __init__(self, draft: Draft, routine: Routine, entry: Block, frame: Frame) -> None:
        self.draft = draft
        self.routine = routine
        self.fn = routine.fn
        self.ir = Emitter(self.fn, entry)  # Change blocks with `ir.enter`, and end in the one that goes on.
        self.frame = frame
        self.profile: Profile = frame.scope.profile
        self.instruction: Instruction = self.profile.bytecode.instructions[0]
        self.has_called_out = False  # Whether this instruction has made an open call.
        self.lookalikes: dict[int, object] = {}  # By value: an object like the one that it will be.
        self.hints: dict[int, Seen] = {}  # By item of a `new` tuple or slice.
        self.proved: Value | None = None  # An operand whose class a branch has just tested.
        self.methods: set[int] = set()  # The phis that choose between the methods of several classes.
        self.choices: dict[int, list[FunctionType]] = {}  # By a method from a table: those that it may be.
        self.receivers: dict[
            tuple[int, int], list[Shape]
        ] = {}  # By value and method: the classes that have it.
        self.sources: dict[int, object] = {}  # By real generator that a loop may inline: its `Source`.
        self.loop_start = 0  # Values with lower numbers may be from before the innermost loop's latest trip.
        self.raised: list[
            tuple[Block, Frame, int]
        ] = []  # Where an exception is yet to be caught, with the site.
        self._trunk = entry  # Where the instruction began: a check there holds for all that follows.
        self._state: Value | None = None
        self._has_released = False  # Since the last boundary.
        self._objects: dict[int, Value] = {}
        self._phi_kinds: dict[int, int] = {}
        self._scratch = self.ir.slot(8, 8)

    # For the translator alone.

    def enter(self, block: Block, frame: Frame) -> None:
        self.ir.enter(block)
        self.frame = frame
        self.profile = frame.scope.profile

    def begin(self, site: int) -> None:
        """Stand before an instruction, with the slots as they are now."""
        self.instruction = self.profile.bytecode.instructions[site]
        self.ir.loc = location(self.draft.unit.file_number(self.profile), self.instruction.line, 0)
        self._trunk = self.ir.block
        self._state = self.proved = None

    def aside(self, block: Block, frame: Frame, site: int, action: Callable[[], None]) -> None:
        """Build something elsewhere, and come back."""
        here = self.ir.block, self.frame, self.instruction.site, self.has_called_out, self._has_released
        self.enter(block, frame)
        self.begin(site)
        self.has_called_out = self._has_released = False
        action()
        self.enter(here[0], here[1])
        self.begin(here[2])
        self.has_called_out, self._has_released = here[3], here[4]

    def attempt(self, path: Callable[[Builder], Result | None]) -> Result | None:
        """Follow a path, and take back all that it did if it declines."""
        block, block_count, slots = self.ir.block, len(self.fn.blocks), self.frame.slots.copy()
        last = block.last
        try:
            result = path(self)
        except Declined:
            result = None
        if result is None:
            self._rewind(block, last, block_count)
            self.frame.slots = slots
        return result

    def _rewind(self, block: Block, last: Value | None, block_count: int) -> None:
        self.raised = [each for each in self.raised if each[0] not in self.fn.blocks[block_count:]]
        drop_blocks(self.fn, block_count)
        while block.last is not last:
            block.terminator.delete()
        block.set_succs([])
        self.ir.enter(block)
        self._state = None

    def operands(self) -> list[Operand]:
        """What the instruction pops, deepest first."""
        values = self.frame.top(self.instruction.pops)
        return [self.watched(value, index) for index, value in enumerate(values)]

    def watched(self, value: Value, index: int) -> Operand:
        operand = self.operand(value, self.profile.operand(self.instruction.site, index).kinds)
        operand.index = index
        return operand

    def finish(self, results: list[Value], pops: int) -> None:
        """Replace the instruction's operands by its results."""
        popped = self.frame.pop(pops)
        self.frame.slots += results
        self.let_go_of_operands(popped)

    def let_go_of_operands(self, values: list[Value]) -> None:
        """In CPython's order."""
        is_reversed = (
            _BINARY_RELEASES_LAST_FIRST if self.instruction.opcode is BINARY else _RELEASES_LAST_FIRST
        )
        self.let_go(values[::-1] if is_reversed else values)

    def let_go(self, values: list[Value]) -> None:
        """Release those of these former contents of slots that no slot holds now."""
        for value in values:
            if self.known(value) & ~k.INERT and not value.is_constant and self.frame.holders(value) == 0:
                self.release(value)

    def set_local(self, index: int, value: Value) -> None:
        old = self.frame.slots[index]
        self.frame.slots[index] = value
        self.let_go([old])

    def clear_locals(self) -> None:
        """On return, in CPython's order."""
        count = self.profile.bytecode.local_count
        for index in range(count):
            self.set_local(count - 1 - index if _RELEASES_LAST_FIRST else index, self.empty())
        self._state = None
        self.quieten_releases()

    def settle(self) -> None:
        """At the first boundary after an open call: exit if the callee took an interest in the frames."""
        if self.has_called_out:
            self.has_called_out = False
            self.routine.is_open = True
            self.unless_seen()
        self.quieten_releases()

    def quieten_releases(self) -> None:
        """At a boundary: give its state to the releases just before it, which then run no code."""
        has_released, self._has_released = self._has_released, False
        first_site = self.profile.bytecode.first_site
        if (
            not has_released
            or self.instruction.site < first_site
            or self.profile.has_failed(first_site, _QUIET)
        ):
            return
        last, moved = self.ir.block.last, []
        while last is not None and (last.op is ops.RELEASE or not (last.is_required or last.effects.reads)):
            if last.op is ops.RELEASE and len(last.args) == 1:
                moved.append(last)
            elif last.op is ops.RELEASE:
                break
            last = last.prev
        guess = Guess(self.profile, first_site, _QUIET, "freeing an object could have run a finaliser")
        guess.is_forcible = False
        for release in reversed(moved):
            release.unlink()
            release.add_arg(self.state())
            release.aux = guess
            self.ir.block.append(release)

    def expect_finalisers(self) -> None:
        self.profile.mark_failed(self.profile.bytecode.first_site, _QUIET)

    def unless_seen(self) -> Value:
        guess = self.guess("seen", "a callee kept or inspected this frame", ENDURE)
        return self.exit_unless(checks.is_undisturbed(self.ir), guess)

    def describe_frame(self, resume: int, extra: Value | None = None) -> Value:
        scope, site, slots = self.frame.scope, self.instruction.site, self.frame.slots
        ending = slots[-2].aux if resume == RUN and len(slots) > 1 else None
        if (
            type(ending) is Ending
        ):  # A special method has returned, and the driver must finish its instruction.
            site, resume, extra = ending.site, AWAIT, self.fn.const(PTR, 0)
        args = [scope.function] if scope.waiting is None else [scope.waiting, scope.function]
        args += self.frame.slots
        if extra is not None:
            args.append(extra)
        position = Position(self.profile, site, resume, scope.waiting is not None)
        return self.ir.emit(FRAME_STATE, STATE, args, 0, position)

    def exit_unless(self, condition: Value, guess: Guess) -> Value:
        return self.ir.emit(GUARD, VOID, [condition, self.state()], 0, guess)

    def exit(self, guess: Guess) -> None:
        """End the block: CPython runs the instruction, and all after it."""
        self.exit_unless(self.fn.boolean(False), guess)
        self.ir.emit(UNREACHABLE, VOID, [])

    def phi(self, block: Block, inputs: list[Value], known: int) -> Value:
        phi = self.fn.new_phi(block, inputs[0].type, self.ir.loc)
        for value in inputs:
            phi.add_arg(value)
        self._phi_kinds[phi.id] = known
        return phi

    # What is known.

    def known(self, value: Value) -> int:
        """The kinds that a `ref` is proved to have so far. Inference may prove more later."""
        op = value.op
        if op is ops.CHECK or op is ops.REFINE:
            return value.imm & self.known(identity_of(value))
        if op is ops.BOX or op is ops.BORROW or op is ops.ADOPT:
            return value.imm
        if op is ops.ALLOCATE or op is ops.GET_FIELD or op is ops.SET_FIELD:
            return value.imm
        if op is ops.OBJECT:
            return registry.kind_of(value.aux)
        if op is ops.INT_ARITHMETIC:
            return k.INT
        if op is ops.NEW:
            return blueprint_of(value).kinds
        if op is PHI:
            return self._phi_kinds.get(value.id, k.OBJECT)
        return k.UNBOUND if op is CONST else k.OBJECT

    def known_of_any(self, values: list[Value]) -> int:
        known = k.NOTHING
        for value in values:
            known |= self.known(value)
        return known

    def is_temporary(self, value: Value) -> bool:
        """Whether only one slot holds it. An object that is in memory may still have other references."""
        return self.frame.holders(value) == 1

    def operand(self, value: Value, seen: int = k.NOTHING) -> Operand:
        """For a value that is not on the stack, such as an item of a tuple."""
        known = self.known(value)
        return Operand(value, known, seen & known or known, -1)

    def result_kinds(self, index: int = 0) -> int:
        """What the instruction was seen to push."""
        return self.profile.result(self.instruction.site, index).kinds

    def constant(self, value: object) -> Value:
        """An `object`, which the unit keeps alive. To recognise one: `value.op is OBJECT`, and read `aux`."""
        constant = self._objects.get(id(value))
        if constant is None:
            constant = self._objects[id(value)] = self.fn.new_value(ops.OBJECT, REF, [], 0, value)
            self.draft.unit.kept.append(value)
        return constant

    def empty(self) -> Value:
        """The `ref` of an empty slot."""
        return self.fn.const(REF, 0)

    # Guesses. Each `name` is short and unique within the instruction; see `Guess` for `words`.

    def state(self) -> Value:
        """The state that runs this instruction again."""
        state = self._state
        if state is None or (state.block is not self._trunk and state.block is not self.ir.block):
            state = self._state = self.describe_frame(RUN)
        return state

    def guess(self, name: str, words: str, remedy: int = RECOMPILE) -> Guess:
        """Ask its `has_failed` to choose between two fast forms."""
        return Guess(self.profile, self.instruction.site, name, words, remedy)

    def fresh_guess(self, name: str, words: str) -> Guess:
        """Declines if it has failed."""
        if self.profile.has_failed(self.instruction.site, name):
            raise Declined
        return self.guess(name, words)

    def guard(self, condition: Value, name: str, words: str) -> None:
        """Exit unless the `i1` holds. Declines if that guess has failed."""
        if condition is not self.fn.boolean(True):
            self.exit_unless(condition, self.fresh_guess(name, words))

    def guard_done(self, condition: Value, name: str, words: str) -> None:
        """The same, after a routine that has done all of its job if the `i1` holds, and else none of it."""
        guess = self.fresh_guess(name, words)
        guess.is_forcible = False
        self.exit_unless(condition, guess)

    def guarded(self, value: Value, condition: Value, name: str, words: str) -> Value:
        """The same, yielding a raw `value` under a name whose uses cannot rise above the guard."""
        if condition is self.fn.boolean(True):
            return value
        return self.guarded_by(value, condition, self.fresh_guess(name, words))

    def guarded_by(self, value: Value, condition: Value, guess: Guess) -> Value:
        return self.ir.emit(GUARD, value.type, [condition, self.state(), value], 0, guess)

    def check(self, operand: Operand, kinds: int) -> Value:
        """The operand, proved to be of these kinds. Declines if that guess has failed."""
        if operand.known & ~kinds:
            if not operand.known & kinds:
                raise Declined
            guess = self.fresh_guess(f"is {kinds:x}", f"a value was not {describe(kinds)}")
            operand.value = self.narrow(operand.value, kinds & operand.known, guess)
            operand.known &= kinds
            operand.kinds = operand.kinds & kinds or operand.known
        return operand.value

    def narrow(self, value: Value, kinds: int, guess: Guess) -> Value:
        checked = self.ir.emit(ops.CHECK, REF, [value, self.state()], kinds, guess)
        if self.ir.block is self._trunk:
            self.frame.rename(value, checked)
        return checked

    def refine(self, value: Value, kinds: int, hint: object) -> Value:
        """A new name for an object that is known to be of these kinds here."""
        refined = self.ir.emit(ops.REFINE, REF, [value], kinds, hint)
        if self.ir.block is self._trunk:
            self.frame.rename(value, refined)
        return refined

    def check_same(self, operand: Operand, expected: object, words: str) -> Value:
        """The operand as a constant, having checked that it is that very object."""
        constant = self.constant(expected)
        if operand.value is not constant:
            same = self.ir.binary(EQ, self.address_of(operand.value), self.address_of(constant))
            self.guard(same, f"same {operand.index}", words)
        return constant

    def has_kinds(self, value: Value, kinds: int) -> Value:
        known = self.known(value)
        if known & kinds == k.NOTHING or known & ~kinds == k.NOTHING:
            return self.fn.boolean(known & kinds != k.NOTHING)
        return self.ir.pure(ops.HAS_KINDS, I1, [value], 0, kinds)

    # Objects.

    def unbox(self, operand: Operand, kinds: int) -> Value:
        """Check, and then unbox."""
        value = self.check(operand, kinds)
        if identity_of(value).op is ops.BOX:
            return identity_of(value).args[0]
        type_ = raw_type(kinds)
        assert type_ is not None, describe(kinds)
        if value.op is ops.OBJECT and isinstance(value.aux, int):
            return self.fn.const(type_, int(value.aux))
        if value.op is ops.OBJECT and isinstance(value.aux, float):
            return self.fn.float_const(type_, value.aux)
        return self.ir.pure(ops.UNBOX, type_, [value], 0, kinds)

    def box(self, raw: Value, kinds: int) -> Value:
        if kinds == k.BOOL and raw.op is CONST:
            return self.constant(raw.imm != 0)
        return self.ir.emit(ops.BOX, REF, [raw], kinds)

    def address_of(self, value: Value) -> Value:
        if value.is_constant:
            return self.fn.const(PTR, id(value.aux) if value.op is ops.OBJECT else 0)
        return self.ir.pure(ops.ADDRESS_OF, PTR, [value])

    def borrow(self, pointer: Value, heap: Heap, kinds: int = k.OBJECT) -> Value:
        """Load an object, of these kinds, that its container owns."""
        value = self.ir.emit(ops.BORROW, REF, [pointer], kinds)
        value.effects = heap.read
        value.align = 8
        return value

    def adopt(self, pointer: Value, kinds: int = k.OBJECT) -> Value:
        return self.ir.emit(ops.ADOPT, REF, [pointer], kinds)

    def share(self, value: Value) -> Value:
        return self.ir.emit(ops.SHARE, PTR, [value])

    def release(self, value: Value) -> None:
        self.ir.emit(ops.RELEASE, VOID, [value])
        self._has_released = self._has_released or self.known(value) & ~k.INERT != 0

    def new(self, blueprint: Blueprint, fields: list[Value]) -> Value:
        """A `new`. One that is an iterator stays unallocated across merges: each field gets its own phi."""
        return self.ir.emit(ops.NEW, REF, fields, 0, blueprint)

    def allocate(self, mold: Mold, held: list[Value]) -> Value:
        """An object with no field set. `held` is for what it must keep alive, such as its class."""
        return self.ir.emit(ops.ALLOCATE, REF, held, mold.kinds, mold)

    def get_field(self, owner: Value, member: Member, kinds: int = k.ANYTHING) -> Value:
        """`owner` is an address, which may have been through `guarded`."""
        value = self.ir.emit(ops.GET_FIELD, REF, [owner], kinds, member)
        value.effects = member.heap.read
        return value

    def set_field(self, owner: Value, member: Member, value: Value, displaced: int = k.ANYTHING) -> None:
        """`displaced` is the kinds that the field is proved to have now. That object is released."""
        may_reuse_box = displaced & self.known(value) & (k.INT | k.FLOAT) and not value.is_constant
        args = [owner, value, self.state()] if may_reuse_box else [owner, value]
        old = self.ir.emit(ops.SET_FIELD, REF, args, displaced, member)
        old.effects = member.heap.write
        self.release(old)

    # Calls of C functions. A `ref` argument is passed as its address, and the result is raw.

    def call(self, name: str, result: Type, args: list[Value], effects: Effects = ANY_EFFECTS) -> Value:
        """A closed call: the function runs no Python code, except perhaps finalisers."""
        raw = [self.address_of(arg) if arg.type is REF else arg for arg in args]
        return api.call(self.ir, name, result, raw, effects)

    def open_call(self, name: str, result: Type, args: list[Value]) -> Value:
        """A call that may run any code. No guard may follow it but `throw_unless`."""
        return self.open_call_to(api.function(self.ir, name), result, args)

    def open_call_to(self, target: Value, result: Type, args: list[Value]) -> Value:
        self.exit_if_handling()
        self.has_called_out = True
        signature = plain_signature(result, [PTR if arg.type is REF else arg.type for arg in args])
        return self.ir.emit(ops.OPEN_CALL, result, [self.state(), target, *args], 0, signature)

    def throw_unless(self, condition: Value, may_catch: bool = True) -> None:
        """Exit with the exception that a call has just set, or else branch to its handler."""
        guess = self.raising_guess()
        if may_catch and self.is_caught():
            self.raised.append((fork(self.ir, condition, True), self.frame.copy(), self.instruction.site))
        else:
            self.exit_from(self.describe_frame(THROW), condition, guess)

    def raising_guess(self) -> Guess:
        guess = self.guess("raises", "an exception was raised")
        if guess.has_failed or catcher_of(self.frame.scope, self.instruction.site) is None:
            guess.remedy = ENDURE
        return guess

    def is_caught(self) -> bool:
        """Whether the instruction seems to have raised, and compiled code should catch that."""
        site = self.instruction.site
        catcher = catcher_of(self.frame.scope, site)
        if catcher is None or catcher[0].count(catcher[1]) == 0:
            return False
        return self.profile.may_have_raised(site) or self.profile.has_failed(site, "raises")

    def exit_if_handling(self) -> None:
        """Before an open call, which could see that the exception has no traceback yet."""
        if is_handling(self.frame.scope, self.instruction.site):
            self.exit_unless(self.fn.boolean(False), self.guess("calls", "a handler made a call", ENDURE))

    def exit_from(self, state: Value, condition: Value, guess: Guess) -> None:
        self.ir.emit(GUARD, VOID, [condition, state], 0, guess)

    def take(self, pointer: Value, kinds: int = k.OBJECT) -> Value:
        """The result of a call that returns a new reference, or null having raised."""
        self.throw_unless(objects.is_bound(self.ir, pointer))
        return self.adopt(pointer, kinds)

    def own(self, pointer: Value) -> Value:
        """An object that a C function has only lent."""
        objects.incref(self.ir, pointer)
        return self.adopt(pointer)

    def scratch(self, words: int) -> Value:
        """Stack memory that lasts for one instruction."""
        self._scratch.imm = max(self._scratch.imm, 8 * words)
        return self._scratch

    def await_callee(self, pending: Value, state: Value) -> None:
        guess = self.guess("callee", "a function that it called left compiled code", IGNORE)
        self.ir.emit(GUARD, VOID, [objects.is_null(self.ir, pending), state], 0, guess)

    # Merges within a path.

    def merge(self, ends: list[Block], values: list[Value]) -> Value:
        """Join these unfinished blocks, go on from there, and give the phi of the values."""
        joined = self.fn.new_block()
        for end in ends:
            self.ir.enter(end)
            self.ir.jump(joined)
        self.ir.enter(joined)
        return self.phi(joined, values, self.known_of_any(values))
