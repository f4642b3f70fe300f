"""Instructions whose meaning depends on an operand's class. A site that has met several gets an arm for each
way in which they differ, and the last arm is a guess.

    shape.area()    =>    br (shape is a Circle), circle, other
                          circle: Circle.area, shape
                          other:  guard (shape is a Square or a Cube); Square.area, shape

The call that follows then has a phi of constants as its callee, and is split again on that.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final, cast, final

from ophid.ir.graph import Value
from ophid.ir.ops import EQ, PHI
from ophid.python import kinds
from ophid.python.bytecode import opcodes, specials
from ophid.python.bytecode.opcodes import Opcode
from ophid.python.cpython.native import fork
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import Shape
from ophid.python.ops import NEW, OBJECT, identity_of
from ophid.python.translate import calls, class_calls, classes, lookups, makers, operators, overloads, tables
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import SUPER
from ophid.python.translate.callees import MARKER
from ophid.python.translate.calls import Outcome, Target
from ophid.python.translate.exits import Guess
from ophid.python.translate.frame import Frame
from ophid.python.translate.merges import Arrival, join

MAX_ARMS: Final = 8
_ARM_SIZE: Final = 3  # As many instructions.

Form = Callable[[Builder, Operand, list[Shape]], Outcome]


def _no_form(b: Builder, operand: Operand, shapes: list[Shape]) -> Outcome:
    return None


# With the operand whose class decides.
_FORMS: Final[dict[Opcode, tuple[int, Form]]] = {
    opcodes.LOAD_ATTR: (0, lookups.load),
    opcodes.LOAD_METHOD: (0, lookups.load),
    opcodes.STORE_ATTR: (1, lookups.store),
    opcodes.UNARY: (0, overloads.unary),
    opcodes.BINARY: (0, overloads.binary),
    opcodes.COMPARE: (0, overloads.compare),
    opcodes.LOAD_ITEM: (0, overloads.item),
    opcodes.STORE_ITEM: (1, overloads.item),
    opcodes.DELETE_ITEM: (0, overloads.item),
    opcodes.CONTAINS: (1, overloads.item),
    opcodes.NOT: (0, overloads.truth),
    opcodes.TO_BOOL: (0, overloads.truth),
    opcodes.JUMP_IF_TRUE: (0, overloads.truth),
    opcodes.JUMP_IF_FALSE: (0, overloads.truth),
    opcodes.GET_ITER: (0, makers.iterate_instance),
    opcodes.UNPACK: (0, _no_form),
    opcodes.CALL: (1 - MARKER, class_calls.call_instance),
}


def step(b: Builder, inline: Callable[[Frame], bool], plainly: Callable[[], bool]) -> bool:
    """Returns whether the builder now stands before the next instruction, as the two callbacks do.

    `plainly` translates the instruction with no regard to classes.
    """
    instruction = b.instruction
    if instruction.opcode not in _FORMS:
        if instruction.name == "LOAD_SUPER_ATTR":
            return _Dispatch(b, inline, plainly).try_form(_load_from_super)
        return plainly()
    if specials.tests_truth(instruction):  # It is left with a `bool` to test.
        return _Dispatch(b, inline, plainly).run() and plainly()
    return _Dispatch(b, inline, plainly).run()


def _load_from_super(b: Builder) -> Outcome:
    maker, given, owner = b.frame.top(3)
    if maker is not b.constant(super):
        return None
    operand = b.operand(owner, kinds.OTHER)
    class_ = lookups.class_of_method(b, given, operand)
    outcome = lookups.load_from_super(b, class_, operand, b.instruction.arg & 1 != 0)
    return None if isinstance(outcome, Target) else outcome


@final
class _Arm:
    """For the subject being one of the shapes, or else being the constant."""

    def __init__(self, shapes: list[Shape], constant: Value | None) -> None:
        self.shapes = shapes
        self.constant = constant


@final
class _Dispatch:
    def __init__(self, b: Builder, inline: Callable[[Frame], bool], plainly: Callable[[], bool]) -> None:
        self.b = b
        self.inline = inline
        self.plainly = plainly
        self.instruction = b.instruction
        self.is_truth = specials.tests_truth(b.instruction)
        self.index = 0  # Of the subject, among the operands.
        self.is_split = False

    @property
    def subject(self) -> Operand:
        b = self.b
        return b.watched(b.frame.slots[self.index - self.instruction.pops], self.index)

    def run(self) -> bool:
        b, opcode = self.b, self.instruction.opcode
        self.index = _FORMS[opcode][0]
        if opcode is opcodes.CALL:
            marker = b.watched(b.frame.slots[MARKER - self.instruction.pops], MARKER)
            self.index = self.index if marker.kinds == kinds.UNBOUND else 0
            callee = self.subject.value
            if class_calls.is_known(callee):
                return self.try_form(class_calls.call_known)
            if callee.op is PHI and callee.id in b.methods:
                return self._split([_Arm([], each) for each in dict.fromkeys(callee.args)], None)
        elif (opcode is opcodes.BINARY or opcode is opcodes.COMPARE) and not self.subject.kinds & kinds.OTHER:
            self.index = 1
        subject = self.subject
        if not subject.kinds & kinds.OTHER:
            return self._without_classes()
        if opcode is opcodes.LOAD_ATTR or opcode is opcodes.LOAD_METHOD or opcode is opcodes.CALL:
            if subject.value.op is NEW and subject.value.aux is SUPER and opcode is not opcodes.CALL:
                return self.try_form(self._load_from_super)
            likely = classes.likely_classes(b, subject)
            if len(likely) > 1:
                arms = [_Arm([], b.constant(class_)) for class_ in likely]
                return self._split(arms, partial(classes.same_class_guess, b, subject, likely))
            if likely:
                return self._with_constant()
        shapes = classes.shapes_of(b, subject)
        arms = self._group(shapes)
        if not arms:
            return self._without_classes()
        if len(arms) > tables.MAX_ARMS and opcode is opcodes.LOAD_METHOD:
            found = b.attempt(lambda b: tables.load_method(b, self.subject, shapes))
            if found is not None:
                b.finish(found, 1)
                return True
        if len(arms) > MAX_ARMS:
            return self._without_classes()
        if len(arms) == 1 and (subject.kinds == kinds.OTHER or self._takes_none(subject, shapes)):
            return self._with_shapes(shapes)
        return self._split(arms, partial(classes.class_guess, b, subject, shapes))

    def _load_from_super(self, b: Builder) -> Outcome:
        class_, owner = b.frame.slots[-1].args
        is_for_call = self.instruction.opcode is opcodes.LOAD_METHOD
        if class_.op is not OBJECT:
            return None
        return lookups.load_from_super(b, cast(type, class_.aux), b.operand(owner, kinds.OTHER), is_for_call)

    def _group(self, shapes: list[Shape]) -> list[_Arm]:
        opcode, names = self.instruction.opcode, specials.names_for(self.instruction)
        is_attribute = (
            opcode is opcodes.LOAD_ATTR or opcode is opcodes.LOAD_METHOD or opcode is opcodes.STORE_ATTR
        )
        arms: dict[str, _Arm] = {}
        for shape in shapes:
            manner = (
                lookups.manner_of(shape, names[0])
                if is_attribute
                else [id(shape.lookup(each)) for each in names]
            )
            arms.setdefault(str(manner), _Arm([], None)).shapes.append(shape)
        return list(arms.values())

    def _takes_none(self, subject: Operand, shapes: list[Shape]) -> bool:
        if subject.kinds != kinds.OTHER | kinds.NONE:
            return False
        if self.instruction.opcode is opcodes.COMPARE:
            return all(overloads.compares_identity(shape) for shape in shapes)
        return self.is_truth and overloads.is_always_true(shapes[0])

    # One arm.

    def _without_classes(self) -> bool:
        if not self.is_truth:
            return self.plainly()
        if self.is_split:  # The arms meet before the instruction itself.
            self.b.finish([self.b.box(operators.truth(self.b), kinds.BOOL)], 1)
        return True

    def _with_constant(self) -> bool:
        form = class_calls.construct if self.instruction.opcode is opcodes.CALL else lookups.load_from_class
        return self.try_form(lambda b: form(b, self.subject))

    def _with_shapes(self, shapes: list[Shape]) -> bool:
        b, name = self.b, overloads.name_to_view(self.b, shapes[0])
        view = b.attempt(lambda b: overloads.view(b, self.subject, shapes, name)) if name else None
        if view is None:
            form = _FORMS[self.instruction.opcode][1]
            return self.try_form(lambda b: self._note_methods(shapes, form(b, self.subject, shapes)))
        self._replace_subject(view)
        return self._without_classes()

    def _replace_subject(self, value: Value) -> None:
        b, slot = self.b, self.index - self.instruction.pops
        old, b.frame.slots[slot] = b.frame.slots[slot], value
        b.let_go([old])
        b.begin(self.instruction.site)

    def _note_methods(self, shapes: list[Shape], outcome: Outcome) -> Outcome:
        """So that the call knows which classes lead to this function. A method of `list` gets a view."""
        b = self.b
        if self.instruction.opcode is not opcodes.LOAD_METHOD or not isinstance(outcome, list):
            return outcome
        method, owner = outcome
        if method.op is not OBJECT or identity_of(owner) is not identity_of(self.subject.value):
            return outcome
        b.receivers[identity_of(owner).id, id(method.aux)] = shapes
        is_viewed = shapes[0].derives_from(list) and any(method.aux is each for each in _LIST_METHODS)
        return [method, b.adopt(b.share(owner), kinds.LIST)] if is_viewed else outcome

    def try_form(self, form: Callable[[Builder], Outcome]) -> bool:
        b = self.b
        outcome = b.attempt(form)
        if outcome is None:
            return self._without_classes()
        if isinstance(outcome, Target):
            return calls.invoke(b, outcome, self.inline)
        b.finish(outcome, 3 if self.instruction.opcode is opcodes.OTHER else self.instruction.pops)
        if self.is_truth:
            b.begin(self.instruction.site)
        return True

    # Several.

    def _split(self, arms: list[_Arm], make_guess: Callable[[], Guess] | None) -> bool:
        """With no guess to make, the arms are all that there can be."""
        b, site = self.b, self.instruction.site
        self.is_split, guess = True, None
        has_rest = make_guess is not None and self.subject.kinds != kinds.OTHER
        if make_guess is not None:
            try:
                guess = make_guess()
                b.check(self.subject, kinds.OBJECT)
            except Declined:
                has_rest, guess = True, None
                if self.subject.known & kinds.UNBOUND:
                    self.is_split = False
                    return self._without_classes()
        arrivals: list[Arrival] = []
        b.draft.size += _ARM_SIZE * len(arms)
        for arm in arms:
            others = None
            if has_rest or arm is not arms[-1]:
                others = Arrival(fork(b.ir, self._test(arm)), b.frame.copy())
                b.begin(site)
            elif guess is not None:
                b.exit_unless(self._test(arm), guess)
            self._arrive(self._take(arm), arrivals)
            if others is not None:
                join(b, [others], site)
        if has_rest:
            if guess is not None:
                self._require_built_in(guess)
            self._arrive(self._without_classes(), arrivals)
        if arrivals:
            join(b, arrivals, site if self.is_truth else site + 1)
        if arrivals and self.instruction.opcode is opcodes.LOAD_METHOD:
            callee = b.frame.slots[-2]
            if callee.op is PHI and all(is_function(each.aux) and each.op is OBJECT for each in callee.args):
                b.methods.add(callee.id)
        return len(arrivals) > 0

    def _require_built_in(self, guess: Guess) -> None:
        subject = self.subject
        wanted = classes.built_in_kinds(subject)
        if subject.known & ~wanted:
            self.b.narrow(subject.value, wanted & subject.known, guess)

    def _test(self, arm: _Arm) -> Value:
        b, value = self.b, self.subject.value
        if arm.constant is None:
            return classes.is_one_of(b, value, arm.shapes)
        return b.ir.binary(EQ, b.address_of(value), b.address_of(arm.constant))

    def _take(self, arm: _Arm) -> bool:
        b = self.b
        if arm.constant is None:
            subject = self.subject
            classes.assume(b, subject, arm.shapes)
            b.proved = subject.value
            return self._with_shapes(arm.shapes)
        self._replace_subject(arm.constant)
        if not is_function(arm.constant.aux):
            return self._with_constant()
        owner = b.operand(b.frame.slots[1 - self.instruction.pops])
        shapes = b.receivers.get((identity_of(owner.value).id, id(arm.constant.aux)))
        if shapes is not None:
            classes.assume(b, owner, shapes)
        return self.plainly()

    def _arrive(self, goes_on: bool, arrivals: list[Arrival]) -> None:
        b = self.b
        if goes_on:
            b.begin(self.instruction.site + (0 if self.is_truth else 1))
            b.settle()
            arrivals.append(Arrival(b.ir.block, b.frame))


# None gives the list itself. The stand-in for `extend` would take a view for an exact list.
_LIST_METHODS: Final = [
    vars(list)[name] for name in "append pop insert remove index clear reverse count".split()
]
