"""Lists, tuples, strings, bytes and arrays, as a length and an address for each index."""

from collections import deque
from typing import Final, final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I1, I8, I64
from ophid.python import kinds
from ophid.python.bytecode.profile import ArrayShape, Seen
from ophid.python.cpython import containers, fields, heaps
from ophid.python.cpython.numbers import raw_type
from ophid.python.cpython.shapes import MISSING
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import conversions, ndarrays, raw, text
from ophid.python.paths.cases import guard_layout, is_new, require, seen_of
from ophid.python.paths.conversions import Integer
from ophid.python.paths.ndarrays import Array
from ophid.python.paths.owners import Owner, class_of
from ophid.python.translate.builder import Builder, Declined, Operand

_FIXED: Final = kinds.TUPLE | kinds.STR | kinds.BYTES
_OF_OBJECTS: Final = kinds.LIST | kinds.TUPLE
SEQUENCES: Final = _FIXED | kinds.LIST | kinds.BYTEARRAY | kinds.ARRAY | kinds.NDARRAY
_SIZES: Final[list[tuple[type, fields.Field]]] = [
    (deque, fields.DEQUE_SIZE),
    (dict, fields.DICT_SIZE),
    (set, fields.SET_SIZE),
    (frozenset, fields.SET_SIZE),
    (list, fields.LIST_SIZE),
    (tuple, fields.FIXED_SIZE),
]

# The elements of an `array.array`, by the NumPy types that have the same form.
_ELEMENTS: Final = {
    "b": kinds.NP_INT8,
    "B": kinds.NP_UINT8,
    "h": kinds.NP_INT16,
    "H": kinds.NP_UINT16,
    "i": kinds.NP_INT32,
    "I": kinds.NP_UINT32,
    "l": kinds.NP_INT64,
    "L": kinds.NP_UINT64,
    "q": kinds.NP_INT64,
    "Q": kinds.NP_UINT64,
    "f": kinds.NP_FLOAT32,
    "d": kinds.NP_FLOAT64,
}


@final
class Layout:
    """A guess about a sequence. The items of an array with several axes are its rows."""

    def __init__(self, kind: int, seen: Seen) -> None:
        self.kind = kind
        self.typecode = (seen.typecode or "") if kind == kinds.ARRAY else ""
        self.shape: ArrayShape | None = seen.shape if kind == kinds.NDARRAY else None
        self.element = _ELEMENTS.get(self.typecode, kinds.NP_UINT8)
        self.name = f"{kind:x}{self.typecode}"  # Equal layouts have equal names.
        require(
            kind.bit_count() == 1 and kind & SEQUENCES != 0 and (kind != kinds.ARRAY or self.typecode != "")
        )
        if kind == kinds.NDARRAY:
            if self.shape is None or self.shape.ndim == 0:
                raise Declined
            self.element = self.shape.element
            self.name += f" {self.element:x}/{self.shape.ndim} {self.shape.is_contiguous}"


@final
class Sequence:
    """An object of the layout's type, which is then proved to have the rest of it."""

    def __init__(self, b: Builder, layout: Layout, value: Value) -> None:
        self.b = b
        self.layout = layout
        self.value = value
        self._array = None if layout.shape is None else Array(b, value, layout.shape, layout.name)
        header = b.address_of(value)
        if layout.kind & (kinds.STR | kinds.ARRAY):
            words = "a string was not ASCII" if layout.kind == kinds.STR else "an array had another typecode"
            header = guard_layout(b, header, has_layout(b.ir, layout, header), layout.name, words)
        self.header = header

    def length(self) -> Value:
        if self._array is not None:
            return self._array.length(len(self._array.before))
        return _size_field(self.layout.kind).load(self.b.ir, self.header)

    def address(self, index: Value) -> Value:
        e, kind = self.b.ir, self.layout.kind
        if self._array is not None:
            return self._array.address([*self._array.before, index])
        if kind & _FIXED:
            inline = fields.TUPLE_ITEMS if kind == kinds.TUPLE else fields.BYTES_DATA
            data = (fields.STR_ASCII_DATA if kind == kinds.STR else inline).address(e, self.header)
        else:
            apart = fields.ARRAY_DATA if kind == kinds.ARRAY else fields.BYTEARRAY_DATA
            data = (fields.LIST_ITEMS if kind == kinds.LIST else apart).load(e, self.header)
        size = 8 if kind & _OF_OBJECTS else raw_type(self.layout.element).size
        return raw.advance(e, data, index, raw.word(e, size))

    def load(self, index: Value) -> Value:
        """The item at an index that is within bounds."""
        b, kind, element = self.b, self.layout.kind, self.layout.element
        if self._array is not None and self._array.ndim > len(self._array.before) + 1:
            return ndarrays.row(b, self._array, [*self._array.before, index])
        pointer = self.address(index)
        if kind & _OF_OBJECTS:
            return b.borrow(pointer, heaps.LIST_ITEM if kind == kinds.LIST else heaps.IMMUTABLE)
        if kind == kinds.NDARRAY:
            return load_scalar(b, pointer, element)
        number = b.ir.load(
            raw_type(element), pointer, 1, heaps.IMMUTABLE if kind & _FIXED else heaps.BUFFER_DATA
        )
        if element & kinds.NP_FLOAT:
            return b.box(raw.resize(b.ir, number, raw_type(kinds.FLOAT)), kinds.FLOAT)
        low, high = conversions.limits(element)
        number = raw.resize(b.ir, number, I64, low < 0)
        if kind == kinds.STR:
            return text.character(b, number)
        return conversions.box_integer(b, Integer(number, low, high))


def has_layout(e: Emitter, layout: Layout, header: Value) -> Value:
    """For an object of the layout's type."""
    if layout.shape is not None:
        return ndarrays.has_shape(e, header, layout.shape)
    if layout.kind == kinds.ARRAY:
        return containers.has_typecode(e, header, layout.typecode)
    return containers.is_ascii(e, header) if layout.kind == kinds.STR else e.fn.boolean(True)


def open_sequence(b: Builder, operand: Operand) -> Sequence:
    layout = Layout(operand.kinds, seen_of(b, operand))
    return Sequence(b, layout, b.check(operand, layout.kind))


def load_scalar(b: Builder, pointer: Value, element: int) -> Value:
    """NumPy's arrays need not be aligned, and any byte but zero is true."""
    type_ = raw_type(element)
    number = b.ir.load(I8 if type_ is I1 else type_, pointer, 1, heaps.BUFFER_DATA)
    return b.box(raw.with_int(b.ir, ops.NE, number, 0) if type_ is I1 else number, element)


def _size_field(kind: int) -> fields.Field:
    return (
        fields.FIXED_SIZE if kind & _FIXED else fields.LIST_SIZE if kind == kinds.LIST else fields.BUFFER_SIZE
    )


def length(b: Builder, operand: Operand) -> Value:
    """What `len` gives, for an operand of one type."""
    if is_new(operand.value, TUPLE):
        return raw.word(b.ir, len(operand.value.args))
    if operand.kinds == kinds.NDARRAY:
        return ndarrays.length(b, operand)
    if operand.kinds == kinds.SET:
        return fields.SET_SIZE.load(b.ir, b.address_of(operand.value))
    require(operand.kinds & (SEQUENCES | kinds.DICT) != 0)
    field = fields.DICT_SIZE if operand.kinds == kinds.DICT else _size_field(operand.kinds)
    return field.load(b.ir, b.address_of(operand.value))


def length_of_other(b: Builder, operand: Operand, is_truth: bool) -> Value:
    """For a deque, a frozen set, or a subclass that leaves its length and its truth to a built-in base."""
    class_ = class_of(b, operand)
    for base, field in _SIZES:
        if class_ is not None and type.__subclasscheck__(base, class_):
            owner = Owner(b, operand, base, "__len__")
            require(not is_truth or owner.shape.lookup("__bool__") is MISSING)
            return field.load(b.ir, owner.header)
    raise Declined
