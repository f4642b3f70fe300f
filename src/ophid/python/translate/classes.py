"""Which classes an operand is likely to have, and the guards that prove it.

A guard compares the version tag of the object's class, so it holds no class alive. The value then gets a new
name that carries its shapes as a *hint*: later sites, even in a callee that many classes share, specialise on
that rather than on their own feedback. They still guard, since any call may have changed the class.
"""

from __future__ import annotations

from typing import Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import EQ, OR, PHI
from ophid.python import kinds
from ophid.python.bytecode.profile import Seen
from ophid.python.cpython import fields, instances, registry
from ophid.python.cpython.shapes import Shape, is_class, shape_of
from ophid.python.ops import ALLOCATE, CHECK, NEW, OBJECT, REFINE, identity_of
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import NAMED_TUPLE
from ophid.python.translate.exits import Guess

MAX_TRIES: Final = 3  # Of one sort of guess at one site, each with the classes that it has met by then.
ANOTHER: Final = "an object was of another class, or its class had changed"


def shape_for(b: Builder, class_: type) -> Shape:
    """The same one throughout a unit. Declines a class that keeps changing."""
    known = b.draft.shapes
    if id(class_) not in known:
        made = shape_of(class_)
        is_steady = made is not None and not any(id(base) in b.draft.assigned for base in made.bases)
        known[id(class_)] = made if is_steady else None
    shape = known[id(class_)]
    if shape is None:
        raise Declined
    return shape


def seen_of(b: Builder, operand: Operand) -> Seen:
    if operand.index >= 0:
        return b.profile.operand(b.instruction.site, operand.index)
    slots = b.frame.slots
    for index in range(b.profile.bytecode.parameter_count):
        if identity_of(slots[index]) is identity_of(operand.value):
            return b.profile.parameter(index)
    return b.hints.get(identity_of(operand.value).id) or Seen(kinds.NOTHING, 0)


def shapes_of(b: Builder, operand: Operand) -> list[Shape]:
    """Of the instances that it may be. Empty if there are none, or too many to tell."""
    if not operand.kinds & kinds.OTHER:
        return []
    try:
        hint = _hint(b, operand.value, True)
        if len(hint) == 1:
            return hint
        listed = seen_of(b, operand).classes  # One may have been given a kind since.
        seen = [shape_for(b, each) for each in listed if registry.kind_of_type(each) == kinds.OTHER]
    except Declined:
        return []
    return ([shape for shape in hint if shape in seen] or hint) if hint else seen


def known_class(b: Builder, value: Value) -> type | None:
    """The class that the latest guard on a value found."""
    shapes = shapes_of(b, Operand(value, kinds.OTHER, kinds.OTHER, -1))
    return shapes[0].class_ if len(shapes) == 1 and len(_hint(b, value, False)) == 1 else None


def _hint(b: Builder, value: Value, looks_through_phis: bool) -> list[Shape]:
    while value.op is CHECK or value.op is REFINE:
        if value.op is REFINE and type(value.aux) is list:
            return cast(list[Shape], value.aux)
        value = value.args[0]
    if value.op is OBJECT:
        return [] if is_class(value.aux) else [shape_for(b, type(value.aux))]
    if value.op is ALLOCATE:
        return [shape for shape, mold in b.draft.molds.items() if mold is value.aux]
    if is_named_tuple(value):
        return [shape_for(b, cast(type, value.args[0].aux))]
    if value.op is not PHI or not looks_through_phis or value.name or len(value.args) < 2:
        return []
    hints = [_hint(b, arg, False) for arg in value.args if b.known(arg) & kinds.OTHER]
    return list({shape: None for hint in hints for shape in hint}) if all(hints) else []


def is_named_tuple(value: Value) -> bool:
    """One that is being made here."""
    return value.op is NEW and value.aux is NAMED_TUPLE and value.args[0].op is OBJECT


def class_pointer(b: Builder, value: Value) -> Value:
    if is_named_tuple(identity_of(value)):
        return b.address_of(identity_of(value).args[0])
    return fields.TYPE.load(b.ir, b.address_of(value))


def is_one_of(b: Builder, value: Value, shapes: list[Shape]) -> Value:
    return has_version(b, class_pointer(b, value), shapes)


def has_version(b: Builder, class_: Value, shapes: list[Shape]) -> Value:
    return instances.has_version(b.ir, class_, shapes)


def next_guess(b: Builder, name: str, details: list[int], words: str) -> Guess:
    """A guess with other details is a new one, but a site gets only so many. Declines after those."""
    site, full_name = b.instruction.site, f"{name}: {sorted(details)}"
    if b.profile.has_failed(site, full_name) or b.profile.failures(site, f"{name}: ") >= MAX_TRIES:
        raise Declined
    return b.guess(full_name, words)


def class_guess(b: Builder, operand: Operand, shapes: list[Shape]) -> Guess:
    details = [operand.kinds, *[shape.version for shape in shapes]]
    return next_guess(b, f"class {operand.index} of {len(seen_of(b, operand).classes)}", details, ANOTHER)


def keys_guess(b: Builder, counts: list[int]) -> Guess:
    return next_guess(b, "keys", counts, "an object had attributes that its class had not had before")


def require(b: Builder, operand: Operand, shapes: list[Shape]) -> Value:
    """Prove it to have one of the shapes, or else one of the built-in types that it has been seen with."""
    if not shapes:
        return b.check(operand, built_in_kinds(operand))
    if operand.value is not b.proved:
        holds = is_one_of(b, b.check(operand, kinds.OBJECT), shapes)
        if operand.kinds != kinds.OTHER:
            holds = b.ir.binary(OR, holds, b.has_kinds(operand.value, built_in_kinds(operand)))
        b.exit_unless(holds, class_guess(b, operand, shapes))
        if operand.kinds == kinds.OTHER:
            assume(b, operand, shapes)
    return operand.value


def built_in_kinds(operand: Operand) -> int:
    """Those that have been seen, with all of `int` if there is any."""
    seen = operand.kinds & ~kinds.OTHER & ~kinds.UNBOUND
    if seen == kinds.NOTHING:
        raise Declined
    return kinds.whole_types(seen)


def assume(b: Builder, operand: Operand, shapes: list[Shape]) -> None:
    """Where it is known to be an instance, and has just had one of these shapes."""
    op = identity_of(operand.value).op
    is_named = operand.known == kinds.OTHER and _hint(b, operand.value, False) == shapes
    if not is_named and op is not NEW and op is not OBJECT:
        operand.value = b.refine(operand.value, kinds.OTHER, shapes)
        operand.known = kinds.OTHER


def require_unchanged(b: Builder, shape: Shape) -> None:
    """For a class that the code names, and so keeps alive."""
    if not shape.is_immutable:
        b.exit_unless(is_unchanged(b, shape), unchanged_guess(b, shape))


def is_unchanged(b: Builder, shape: Shape) -> Value:
    return instances.has_version(b.ir, b.address_of(b.constant(shape.class_)), [shape])


def unchanged_guess(b: Builder, shape: Shape) -> Guess:
    return next_guess(b, f"unchanged {shape.name}", [shape.version], f"the class {shape.name} had changed")


def likely_classes(b: Builder, operand: Operand) -> list[type]:
    """For an operand that is itself a class."""
    value = operand.value
    if value.op is OBJECT:
        return [cast(type, value.aux)] if is_class(value.aux) else []
    return seen_of(b, operand).class_objects if operand.kinds == kinds.OTHER else []


def require_class(b: Builder, operand: Operand) -> type:
    """Prove it to be the one class that it has been."""
    classes = likely_classes(b, operand)
    if len(classes) != 1:
        raise Declined
    if operand.value.op is not OBJECT:
        same = b.ir.binary(EQ, b.address_of(operand.value), b.address_of(b.constant(classes[0])))
        b.exit_unless(same, same_class_guess(b, operand, classes))
    return classes[0]


def same_class_guess(b: Builder, operand: Operand, classes: list[type]) -> Guess:
    details = [id(class_) for class_ in classes]
    return next_guess(b, f"same class {operand.index} of {len(classes)}", details, "another class was used")


def require_metaclass(b: Builder, class_: type) -> Shape:
    shape = shape_for(b, type(class_))
    if not shape.is_immutable:
        b.exit_unless(is_one_of(b, b.constant(class_), [shape]), unchanged_guess(b, shape))
    return shape
