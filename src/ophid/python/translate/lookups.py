"""Attributes of instances and of classes, looked up at compile time as CPython would at run time.

    node.left     =>    guard (type(node).version == 17); get_field node, left
    node.size()   =>    guard (type(node).version == 17); guard (node has no `size`); Node.size, node

A load gives its results, or the call of a getter that stands for it.
"""

from __future__ import annotations

import collections
from array import array
from types import ClassMethodDescriptorType, MemberDescriptorType, MethodDescriptorType, WrapperDescriptorType
from typing import Any, Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import GUARD, SGT
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.bytecode.opcodes import LOAD_METHOD
from ophid.python.cpython import fields as layout_fields
from ophid.python.cpython import heaps, layout, registry
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import MISSING, Shape, is_class, is_immutable, look_up
from ophid.python.ops import identity_of
from ophid.python.paths.methods import BOUND
from ophid.python.runtime import endings
from ophid.python.translate import classes, fields
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import BOUND_METHOD
from ophid.python.translate.callees import without_self
from ophid.python.translate.calls import Outcome, Target, method_target
from ophid.python.translate.names import is_foldable

_ITEM_GETTER: Final[type] = vars(collections)["_tuplegetter"]
_CLASS_GETTER: Final = vars(object)["__class__"]


def is_built_in_method(value: object) -> bool:
    return type(value) is MethodDescriptorType or type(value) is WrapperDescriptorType


def _is_for_call(b: Builder) -> bool:
    return b.instruction.opcode is LOAD_METHOD


def _pushed(b: Builder, value: Value) -> list[Value]:
    return without_self(b, value) if _is_for_call(b) else [value]


def bound(b: Builder, function: object, owner: Value, is_for_call: bool) -> list[Value]:
    if is_for_call:
        return [b.constant(function), owner]
    if type(function) is MethodDescriptorType:
        return [b.new(BOUND, [b.constant(function), owner])]
    if type(function) is WrapperDescriptorType:
        raise Declined
    return [b.new(BOUND_METHOD if is_function(function) else BOUND, [b.constant(function), owner])]


def manner_of(shape: Shape, name: str) -> list[int]:
    """Classes that agree on this can share the code that loads or stores the attribute."""
    found, place = shape.lookup(name), shape.place_of(name)
    needs_class = found is _CLASS_GETTER or type(found) is classmethod or _is_written_descriptor(found)
    return [
        id(found),
        id(shape.class_) if needs_class else 0,
        -1 if place is None else place.offset,
        -1 if place is None else place.index,
        shape.has_dict + 2 * shape.manages_dict + 4 * shape.derives_from(list),
        *[id(shape.lookup(hook)) for hook in ("__getattribute__", "__getattr__", "__setattr__")],
    ]


def _is_written_descriptor(found: object) -> bool:
    is_instance = registry.kind_of(found) == kinds.OTHER and not is_class(found)
    return is_instance and look_up(type(found), "__get__") is not MISSING


def load(b: Builder, owner: Operand, shapes: list[Shape]) -> Outcome:
    return load_named(b, owner, shapes, cast(str, b.instruction.value))


def load_named(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> Outcome:
    shape = shapes[0]
    if not shape.reads_plainly:
        return None
    classes.require(b, owner, shapes)
    found: Any = shape.lookup(name)
    type_ = type(found)
    if found is MISSING or (type_ is MemberDescriptorType and shape.place_of(name) is not None):
        return _pushed(b, fields.load(b, owner, shapes, name))
    if found is _CLASS_GETTER:
        return _pushed(b, b.constant(shape.class_))
    if type_ is _ITEM_GETTER and shape.derives_from(tuple):
        return _pushed(b, _item(b, owner.value, found.__reduce__()[1][0]))
    if type_ is property:
        return _getter(b, shape, found.fget, [owner])
    if is_function(found) or (is_built_in_method(found) and shape.derives_from(found.__objclass__)):
        fields.require_absent(b, owner, shapes, name)
        return bound(b, found, owner.value, _is_for_call(b))
    if type_ is classmethod or type_ is staticmethod:
        fields.require_absent(b, owner, shapes, name)
        return _unwrapped(b, found, shape.class_)
    descriptor = classes.shape_for(b, type_)
    if descriptor.lookup("__get__") is MISSING:
        return _pushed(b, _own_or_inherited(b, owner, shapes, name))
    if descriptor.lookup("__set__") is MISSING and descriptor.lookup("__delete__") is MISSING:
        if classes.seen_of(b, owner).has_loose or fields.may_have(b, shapes, name):  # As `cached_property`.
            _require_same_class(b, owner, shapes, found)
            return _pushed(b, fields.load(b, owner, shapes, name))
        fields.require_absent(b, owner, shapes, name)
    arguments = [_kept(b, found), owner, b.operand(b.constant(shape.class_))]
    return _getter(b, shape, descriptor.lookup("__get__"), arguments)


def _kept(b: Builder, descriptor: object) -> Operand:
    operand = b.operand(b.constant(descriptor))
    classes.require(b, operand, [classes.shape_for(b, type(descriptor))])
    return operand


def _getter(b: Builder, shape: Shape, getter: object, arguments: list[Operand]) -> Target | None:
    """With a `__getattr__`, an `AttributeError` would not be the end of it."""
    if _is_for_call(b) or shape.lookup("__getattr__") is not MISSING:
        return None
    return method_target(b, getter, arguments)


def _unwrapped(b: Builder, wrapper: Any, class_: type) -> list[Value]:
    if not is_function(wrapper.__func__):
        raise Declined
    if type(wrapper) is staticmethod:
        return _pushed(b, b.constant(wrapper.__func__))
    return bound(b, wrapper.__func__, b.constant(class_), _is_for_call(b))


def _item(b: Builder, owner: Value, index: int) -> Value:
    made = identity_of(owner)
    if classes.is_named_tuple(made) and index + 1 < len(made.args):
        return made.args[index + 1]
    address = b.address_of(owner)
    has_it = b.ir.binary(SGT, layout_fields.FIXED_SIZE.load(b.ir, address), b.fn.const(I64, index))
    address = b.guarded(address, has_it, "has it", "a named tuple was too short")
    return b.borrow(b.ir.offset(address, layout.TUPLE_ITEMS + 8 * index), heaps.IMMUTABLE)


def _own_or_inherited(b: Builder, owner: Operand, shapes: list[Shape], name: str) -> Value:
    found = shapes[0].lookup(name)
    if not fields.may_have(b, shapes, name):
        fields.require_absent(b, owner, shapes, name)
        return _class_value(b, shapes, classes.class_pointer(b, owner.value), found)
    if b.profile.has_failed(b.instruction.site, "has it") or shapes[0].index_of(name) < 0:
        default = _class_value(b, shapes, classes.class_pointer(b, owner.value), found)
        return fields.load_or(b, owner, shapes, name, default)
    _require_same_class(b, owner, shapes, found)
    return fields.load(b, owner, shapes, name)


def _require_same_class(b: Builder, owner: Operand, shapes: list[Shape], found: object) -> None:
    """Of what the classes hold and the instance hides, which could become a data descriptor."""
    if not is_immutable(type(found)):
        _class_value(b, shapes, classes.class_pointer(b, owner.value), found)


def _class_value(b: Builder, shapes: list[Shape], class_: Value, found: object) -> Value:
    """What the classes, which are proved, hold. Its own class is proved too."""
    shape = classes.shape_for(b, type(found))
    if is_foldable(found) or _is_enumerated(shape, found):
        value = b.constant(found)
    else:  # It lives as long as the classes are unchanged, and the code must not keep it any longer.
        word = array("Q", [id(found)])
        b.draft.unit.kept.append(word)
        args = [classes.has_version(b, class_, shapes), b.state(), b.fn.const(PTR, word.buffer_info()[0])]
        address = b.ir.emit(GUARD, PTR, args, 0, b.guess("holds", classes.ANOTHER))
        value = b.borrow(address, heaps.TYPE_FIELD, shape.kinds)
    if shape.is_immutable:
        return value
    operand = b.operand(value)
    operand.index = 1
    return classes.require(b, operand, [shape])


def _is_enumerated(shape: Shape, value: object) -> bool:
    members = shape.lookup("_member_map_")
    return type(members) is dict and any(member is value for member in members.values())


def load_from_class(b: Builder, owner: Operand) -> Outcome:
    name, class_ = cast(str, b.instruction.value), classes.require_class(b, owner)
    metaclass, shape = classes.require_metaclass(b, class_), classes.shape_for(b, class_)
    found: Any = shape.lookup(name)
    rival = type(metaclass.lookup(name))
    may_lose = not is_immutable(rival) or hasattr(rival, "__set__")  # To a data descriptor of the metaclass.
    if name == "__name__" and metaclass.inherits(name, type) and metaclass.inherits("__getattribute__", type):
        classes.require_unchanged(b, shape)
        return _pushed(b, b.constant(shape.name))
    if not metaclass.inherits("__getattribute__", type) or found is MISSING or may_lose:
        return None
    classes.require_unchanged(b, shape)
    if is_function(found) or is_built_in_method(found):
        return _pushed(b, b.constant(found))
    if type(found) is classmethod or type(found) is staticmethod:
        return _unwrapped(b, found, class_)
    if type(found) is ClassMethodDescriptorType and shape.is_immutable and _is_for_call(b):
        return _pushed(b, b.constant(found.__get__(None, class_)))
    getter = classes.shape_for(b, type(found)).lookup("__get__")
    if getter is MISSING:
        return _pushed(b, _class_value(b, [shape], b.address_of(b.constant(class_)), found))
    arguments = [_kept(b, found), b.operand(b.constant(None)), b.operand(b.constant(class_))]
    return _getter(b, metaclass, getter, arguments)


def store(b: Builder, owner: Operand, shapes: list[Shape]) -> Outcome:
    name, value = cast(str, b.instruction.value), b.operands()[0]
    classes.require(b, owner, shapes)
    if shapes[0].writes_plainly:
        return store_plainly(b, owner, shapes, name, value, True)
    arguments = [owner, b.operand(b.constant(name)), value]
    return _setter(b, shapes[0].lookup("__setattr__"), arguments)


def store_plainly(
    b: Builder, owner: Operand, shapes: list[Shape], name: str, value: Operand, may_call: bool
) -> Outcome:
    """As `object.__setattr__` does. The shapes have one manner."""
    shape = shapes[0]
    found: Any = shape.lookup(name)
    if type(found) is MemberDescriptorType and shape.place_of(name) is None:
        return None
    if type(found) is property:
        return _setter(b, found.fset, [owner, value]) if may_call else None
    if found is not MISSING and type(found) is not MemberDescriptorType:
        descriptor = classes.shape_for(b, type(found))
        if descriptor.lookup("__set__") is not MISSING or descriptor.lookup("__delete__") is not MISSING:
            return (
                _setter(b, descriptor.lookup("__set__"), [_kept(b, found), owner, value])
                if may_call
                else None
            )
        _require_same_class(b, owner, shapes, found)
    fields.store(b, owner, shape, name, value.value)
    return []


def _setter(b: Builder, function: object, arguments: list[Operand]) -> Target:
    return method_target(b, function, arguments).then(b, endings.STATEMENT, b.frame.top(2))


def load_from_super(b: Builder, class_: type, owner: Operand, is_for_call: bool) -> Outcome:
    """Of `super(class_, owner)`."""
    name, shapes = cast(str, b.instruction.value), require_below(b, class_, owner)
    found: Any = shapes[0].lookup(name, class_)
    if any(shape.lookup(name, class_) is not found for shape in shapes):
        return None
    if classes.likely_classes(b, owner):
        return _from_super_of_class(b, found, shapes[0].class_, is_for_call)
    if type(found) is property and not is_for_call:
        return method_target(b, found.fget, [owner])
    fits = is_built_in_method(found) and all(shape.derives_from(found.__objclass__) for shape in shapes)
    return bound(b, found, owner.value, is_for_call) if fits or is_function(found) else None


def _from_super_of_class(b: Builder, found: Any, class_: type, is_for_call: bool) -> Outcome:
    """In `__new__`, or in a class method."""
    if type(found) is classmethod and is_function(found.__func__):
        return bound(b, found.__func__, b.constant(class_), is_for_call)
    callee = found.__func__ if type(found) is staticmethod else found
    if not is_function(callee) and callee is not object.__new__:
        return None
    return without_self(b, b.constant(callee)) if is_for_call else [b.constant(callee)]


def _shapes_for_super(b: Builder, owner: Operand) -> list[Shape]:
    """Those whose bases it searches."""
    return [classes.shape_for(b, each) for each in classes.likely_classes(b, owner)] or classes.shapes_of(
        b, owner
    )


def require_below(b: Builder, class_: type, owner: Operand) -> list[Shape]:
    shapes = _shapes_for_super(b, owner)
    if not shapes or owner.kinds != kinds.OTHER or not all(shape.derives_from(class_) for shape in shapes):
        raise Declined
    if classes.likely_classes(b, owner):
        classes.require_class(b, owner)
        classes.require_unchanged(b, shapes[0])
    else:
        classes.require(b, owner, shapes)
    return shapes


def class_of_method(b: Builder, given: Value, owner: Operand) -> type:
    """For `super`: a value that is likely to be the class in which this code is defined, proved to be so."""
    if is_class(given.aux) and given.is_constant:
        return cast(type, given.aux)
    name = b.profile.bytecode.code.co_qualname.rpartition(".")[0]
    for shape in _shapes_for_super(b, owner)[:1]:
        for base in shape.bases:
            if vars(type)["__qualname__"].__get__(base) == name:
                b.check_same(b.operand(given), base, "another class was used")
                return base
    raise Declined
