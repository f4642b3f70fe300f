"""IR for the instances of classes, which are `ptr`s here. `shapes` says where their attributes are.

An instance with a `__dict__` starts with only an array of *values*, one for each of its class's shared keys,
and a list of those that are set, in order. It becomes *loose* once something asks for the dict itself.
"""

from typing import Final

from ophid.ir.effects import Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, EQ, NE, OR, PTRADD, PTRTOINT, SHL, SUB, ZEXT
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python.cpython import api, heaps, layout, objects
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.native import fork, join
from ophid.python.cpython.shapes import Place, Shape

VERSION: Final = Field(layout.TYPE_VERSION, I32, heaps.TYPE_FIELD)

SHARED_KEYS: Final = Field(layout.TYPE_SHARED_KEYS, PTR, heaps.TYPE_FIELD)
_KEY_COUNT: Final = Field(layout.KEYS_ENTRY_COUNT, I64, heaps.TYPE_FIELD)
DICT: Final = Field(layout.MANAGED_DICT, PTR, heaps.INSTANCE_LAYOUT)
_VALUES: Final = Field(layout.VALUES_POINTER, PTR, heaps.INSTANCE_LAYOUT)

_ARE_INLINE: Final = layout.INLINE_VALUES != layout.ABSENT
_SHARES_A_WORD: Final = layout.VALUES_POINTER == layout.MANAGED_DICT  # The values' address, less one.
_FROM_BASE: Final = layout.INLINE_VALUES if _ARE_INLINE else 0
_CAPACITY: Final = Field(_FROM_BASE, I8, heaps.INSTANCE_LAYOUT)
_ARE_VALID: Final = Field(_FROM_BASE + 3, I8, heaps.INSTANCE_LAYOUT)
_SET_COUNT: Final = Field(_FROM_BASE + layout.VALUES_SET_COUNT, I8, heaps.ATTRIBUTE_ORDER)

NO_ARGUMENTS: Final = ()


def has_version(e: Emitter, class_: Value, shapes: list[Shape]) -> Value:
    """Whether a class is that of one of the shapes, and has not changed."""
    version, result = VERSION.load(e, class_), None
    for shape in sorted(shapes, key=lambda shape: shape.version):
        same = e.binary(EQ, version, e.fn.const(I32, shape.version))
        result = same if result is None else e.binary(OR, result, same)
    return e.fn.boolean(False) if result is None else result


def header_of(shape: Shape) -> dict[int, int]:
    """By offset, what the tests here find in a new instance."""
    header = {layout.OBJECT_TYPE: id(shape.class_)}
    if shape.manages_dict:
        header[DICT.offset] = 0
    if shape.has_values:
        header[_ARE_VALID.offset if _ARE_INLINE else _VALUES.offset] = 1
    return header


def has_values(e: Emitter, pointer: Value, may_have_dict: bool = True) -> Value:
    """For an object whose shape `has_values`: whether it is not loose."""
    if _ARE_INLINE:  # Values that a dict shares would be written behind our back.
        are_valid = e.binary(NE, _ARE_VALID.load(e, pointer), e.fn.const(I8, 0))
        return e.binary(AND, are_valid, has_no_dict(e, pointer)) if may_have_dict else are_valid
    values = _VALUES.load(e, pointer)
    if not _SHARES_A_WORD:
        return objects.is_bound(e, values)
    low_bit = e.binary(AND, e.pure(PTRTOINT, I64, [values]), e.fn.const(I64, 1))
    return e.binary(NE, low_bit, e.fn.const(I64, 0))


def has_no_dict(e: Emitter, pointer: Value) -> Value:
    """For an object whose shape `manages_dict`."""
    is_null = objects.is_null(e, DICT.load(e, pointer))
    return e.binary(OR, has_values(e, pointer), is_null) if _SHARES_A_WORD else is_null


def key_count(e: Emitter, class_: Value) -> Value:
    return _KEY_COUNT.load(e, SHARED_KEYS.load(e, class_))


def values_of(e: Emitter, pointer: Value) -> Value:
    """What the offsets of values count from, in an object that is not loose."""
    return pointer if _ARE_INLINE else e.offset(_VALUES.load(e, pointer), 1 if _SHARES_A_WORD else 0)


def address_of(e: Emitter, pointer: Value, place: Place) -> Value:
    return e.offset(pointer if place.index < 0 else values_of(e, pointer), place.offset)


def note_first_store(e: Emitter, pointer: Value, place: Place) -> None:
    """When a value stops being empty. It does not branch."""
    append_to_order(e, values_of(e, pointer), e.fn.const(I8, place.index))


def append_to_order(e: Emitter, base: Value, index: Value) -> None:
    count = _SET_COUNT.load(e, base)
    _set_order(e, base, e.pure(ZEXT, I64, [count]), index)
    _SET_COUNT.store(e, base, e.binary(ADD, count, e.fn.const(I8, 1)))


def _set_order(e: Emitter, base: Value, position: Value, index: Value) -> None:
    """The list runs down from the values, or up from their end if they are inline."""
    if _ARE_INLINE:
        size = e.binary(SHL, e.pure(ZEXT, I64, [_CAPACITY.load(e, base)]), e.fn.const(I64, 3))
        start = e.pure(PTRADD, PTR, [e.offset(base, _FROM_BASE + layout.VALUES_ITEMS), size])
        address = e.pure(PTRADD, PTR, [start, position])
    else:
        distance = e.binary(SUB, e.fn.const(I64, layout.VALUES_SET_COUNT - 1), position)
        address = e.pure(PTRADD, PTR, [base, distance])
    e.store(address, index, 1, heaps.ATTRIBUTE_ORDER)


def allocate(e: Emitter, shape: Shape, places: list[Place], effects: Effects) -> Value:
    """As `object.__new__` does: a new reference, or null. The caller must fill the places, which count as set
    in this order. It branches if any is a value. The class must be kept alive, and not be abstract.
    """
    class_, null = api.pointer_to(e, shape.class_), e.fn.const(PTR, 0)
    if shape.manages_dict and not _ARE_INLINE:
        new = e.fn.const(PTR, read_word(id(object) + layout.TYPE_NEW))
        made = api.call_pointer(e, new, PTR, [class_, api.pointer_to(e, NO_ARGUMENTS), null], effects)
    else:
        made = api.call(e, "PyType_GenericAlloc", PTR, [class_, e.fn.const(I64, 0)], effects)
    values = [place for place in places if place.index >= 0]
    if values:
        failed = fork(e, objects.is_bound(e, made), True)
        base = values_of(e, made)
        for position, place in enumerate(values):
            _set_order(e, base, e.fn.const(I64, position), e.fn.const(I8, place.index))
        _SET_COUNT.store(e, base, e.fn.const(I8, len(values)))
        join(e, [e.block, failed])
    return made
