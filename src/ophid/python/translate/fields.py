"""An instance's own attributes. Its shapes are proved."""

from __future__ import annotations

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import AND, EQ, OR
from ophid.ir.types import I32, I64
from ophid.python import kinds
from ophid.python.bytecode.opcodes import STORE_ATTR
from ophid.python.cpython import instance_routines, instances, objects
from ophid.python.cpython.native import fork
from ophid.python.cpython.shapes import Place, Shape
from ophid.python.ops import ALLOCATE, identity_of
from ophid.python.translate import classes
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import member_at, mold_for
from ophid.python.translate.operators import succeeded

_NUMBERS: Final = kinds.BOOL | kinds.INT | kinds.FLOAT
_LOOSE: Final = "an object's `__dict__` had been used"


def new_instance(b: Builder, shape: Shape) -> Value:
    if shape not in b.draft.molds:
        b.draft.molds[shape] = mold_for(shape)
        b.draft.unit.kept.append(shape.class_)
    return b.allocate(b.draft.molds[shape], [])


def _is_tight(b: Builder, owner: Operand, shape: Shape) -> bool:
    """Whether to guess that it has no dict yet."""
    if not shape.manages_dict or b.profile.has_failed(b.instruction.site, "tight"):
        return False
    return identity_of(owner.value).op is ALLOCATE or not classes.seen_of(b, owner).has_loose


def _reach(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> Place | None:
    """Its place, if they all have the same one and it can be used directly."""
    shape, place = shapes[0], shapes[0].place_of(name)
    for other in shapes[1:]:
        if other.has_values != shape.has_values or other.index_of(name) != shape.index_of(name):
            return place if place is not None and place.index < 0 else None
    if place is None or place.index < 0:
        return place
    if not _is_tight(b, owner, shape):
        return None
    b.guard(instances.has_values(b.ir, b.address_of(owner.value)), "tight", _LOOSE)
    return place


def _search(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> Value:
    hash(name)  # Now it is known.
    index = shapes[0].index_of(name)
    index = index if all(shape.index_of(name) == index for shape in shapes) else -1
    return instance_routines.own_attribute(
        b.ir, b.address_of(owner.value), b.address_of(b.constant(name)), index
    )


def load(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> Value:
    """It exits if the object has no such attribute."""
    guess = b.fresh_guess("has it", f"an object had no `{name}` of its own")
    place = _reach(b, owner, shapes, name)
    if place is not None:
        return b.narrow(b.get_field(b.address_of(owner.value), member_at(place)), kinds.OBJECT, guess)
    if not shapes[0].has_dict:
        raise Declined
    found = _search(b, owner, shapes, name)
    return b.own(b.guarded(found, objects.is_bound(b.ir, found), guess.name, guess.words))


def load_or(b: Builder, owner: Operand, shapes: list[Shape], name: str, default: Value) -> Value:
    place = _reach(b, owner, shapes, name)
    if place is not None:
        own = b.get_field(b.address_of(owner.value), member_at(place))
        absent = fork(b.ir, b.has_kinds(own, kinds.OBJECT))
        own = b.refine(own, kinds.OBJECT, None)
    else:
        found = _search(b, owner, shapes, name)
        absent = fork(b.ir, objects.is_bound(b.ir, found))
        own = b.own(found)
    return b.merge([b.ir.block, absent], [own, default])


def has_own(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> Value:
    if not all(shape.has_dict for shape in shapes):
        raise Declined
    return objects.is_bound(b.ir, _search(b, owner, shapes, name))


def may_have(b: Builder, shapes: list[Shape], name: str) -> bool:
    """Whether any instance has been found to hide what its class defines."""
    has_failed = b.profile.has_failed(b.instruction.site, "not hidden")
    return any(shape.index_of(name) >= 0 or (shape.has_dict and has_failed) for shape in shapes)


def require_absent(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> None:
    """If it has no dict and its class has no new keys, then it cannot have a name that was not among them."""
    if not shapes[0].has_dict:
        return
    is_unshared = all(shape.keys is not None and shape.index_of(name) < 0 for shape in shapes)
    if is_unshared and _is_tight(b, owner, shapes[0]):
        if b.attempt(lambda b: _require_no_new_keys(b, owner, shapes)) is not None:
            return
    is_absent = objects.is_null(b.ir, _search(b, owner, shapes, name))
    b.guard(is_absent, "not hidden", f"an object had a `{name}` of its own")


def _require_no_new_keys(b: Builder, owner: Operand, shapes: list[Shape]) -> Value:
    e, counts = b.ir, [len(shape.keys or []) for shape in shapes]
    guess = classes.keys_guess(b, counts)
    class_ = classes.class_pointer(b, owner.value)
    count, holds = instances.key_count(e, class_), b.fn.boolean(False)
    for expected in sorted(set(counts)):
        same = e.binary(EQ, count, b.fn.const(I64, expected))
        if expected > min(counts):  # Counts only grow, so the least is right for whichever class has it.
            having = [shape for index, shape in enumerate(shapes) if counts[index] >= expected]
            same = e.binary(AND, same, instances.has_version(e, class_, having))
        holds = same if expected == min(counts) else e.binary(OR, holds, same)
    if classes.is_named_tuple(identity_of(owner.value)):
        raise Declined
    return b.exit_unless(e.binary(AND, holds, instances.has_no_dict(e, b.address_of(owner.value))), guess)


def store(b: Builder, owner: Operand, shape: Shape, name: str, value: Value) -> None:
    place = _reach(b, owner, [shape], name)
    if place is None:
        if not shape.has_dict:
            raise Declined
        succeeded(b, b.call("PyObject_GenericSetAttr", I32, [owner.value, b.constant(name), value]))
        return
    address, member = b.address_of(owner.value), member_at(place)
    displaced = _likely_contents(b, owner.value, name, value)
    guess = b.guess(f"replaces {displaced:x}", f"`{name}` had held something of another type")
    if guess.has_failed:
        displaced = kinds.ANYTHING
    elif displaced != kinds.ANYTHING:
        b.narrow(b.get_field(address, member), displaced, guess)
    b.set_field(address, member, value, displaced)


def _likely_contents(b: Builder, owner: Value, name: str, value: Value) -> int:
    """Letting go of a number runs no code. Stores have no feedback on that, but loads of the name do."""
    bytecode = b.profile.bytecode
    if identity_of(owner).op is ALLOCATE:
        return kinds.ANYTHING
    if bytecode.code.co_name == "__init__" and identity_of(owner) is identity_of(b.frame.slots[0]):
        stores = [each for each in bytecode.instructions if each.opcode is STORE_ATTR and each.value == name]
        is_first = len(stores) <= 1 and bytecode.block_at[b.instruction.site].loop is None
        return kinds.UNBOUND if is_first else kinds.ANYTHING
    seen = b.draft.attributes.get(name, kinds.NOTHING)
    if not kinds.within(seen, _NUMBERS | kinds.NONE | kinds.STR):
        return kinds.ANYTHING
    stored = b.operand(value, b.profile.operand(b.instruction.site, 0).kinds).kinds
    if stored & ~seen & ~_NUMBERS & ~kinds.NONE:
        return kinds.ANYTHING
    return kinds.whole_types(seen | stored)
