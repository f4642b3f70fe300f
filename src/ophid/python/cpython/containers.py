"""IR for the containers whose layout takes more than one field to read. None of it branches."""

from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, EQ, MUL, NE, SUB
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python.cpython import api, fields, heaps, layout, libraries, registry
from ophid.python.cpython.fields import Field, size_field

_INDEX: Final = Field(layout.RANGE_ITERATOR_INDEX, I64, heaps.ITERATOR_FIELD)
_START: Final = Field(layout.RANGE_ITERATOR_START, I64, heaps.ITERATOR_FIELD)
_STEP: Final = Field(layout.RANGE_ITERATOR_STEP, I64, heaps.FIXED_FIELD)
_LENGTH: Final = Field(layout.RANGE_ITERATOR_LENGTH, I64, heaps.ITERATOR_FIELD)


def read_range_iterator(e: Emitter, iterator: Value) -> tuple[Value, Value, Value]:
    """Its next item, its step, and how many items are left."""
    start, step, length = _START.load(e, iterator), _STEP.load(e, iterator), _LENGTH.load(e, iterator)
    if _INDEX.offset == layout.ABSENT:
        return start, step, length
    index = _INDEX.load(e, iterator)
    return e.binary(ADD, start, e.binary(MUL, index, step)), step, e.binary(SUB, length, index)


def is_ascii(e: Emitter, text: Value) -> Value:
    """Whether a `str` has its characters at `STR_ASCII_DATA`."""
    mask = e.fn.const(I8, layout.STR_COMPACT | layout.STR_ASCII)
    return e.binary(EQ, e.binary(AND, fields.STR_STATE.load(e, text), mask), mask)


def has_typecode(e: Emitter, array: Value, typecode: str) -> Value:
    wanted = e.fn.const(PTR, libraries.array_descriptor(typecode))
    return e.binary(EQ, fields.ARRAY_DESCRIPTOR.load(e, array), wanted)


def has_dtype(e: Emitter, ndarray: Value, element: int) -> Value:
    """Whether its elements are of this kind, in this machine's byte order."""
    dtype = fields.NDARRAY_DTYPE.load(e, ndarray)  # Not unique: an unpickled array has its own.
    wanted = api.pointer_to(e, registry.type_of(element))
    is_same = e.binary(EQ, fields.DTYPE_SCALAR_TYPE.load(e, dtype), wanted)
    return e.binary(AND, is_same, is_native_order(e, dtype))


def is_native_order(e: Emitter, dtype: Value) -> Value:
    return e.binary(NE, fields.DTYPE_BYTE_ORDER.load(e, dtype), e.fn.const(I8, ord(">")))


def has_ndim(e: Emitter, ndarray: Value, ndim: int) -> Value:
    return e.binary(EQ, fields.NDARRAY_NDIM.load(e, ndarray), e.fn.const(I32, ndim))


def is_contiguous(e: Emitter, ndarray: Value) -> Value:
    """In C's order. The stride of an axis of length one may still be anything."""
    return _has_flags(e, ndarray, layout.NDARRAY_C_CONTIGUOUS, 0)


def is_writeable(e: Emitter, ndarray: Value) -> Value:
    return _has_flags(e, ndarray, layout.NDARRAY_WRITEABLE, layout.NDARRAY_WARNS_ON_WRITE)


def _has_flags(e: Emitter, ndarray: Value, set_: int, clear: int) -> Value:
    flags = e.binary(AND, fields.NDARRAY_FLAGS.load(e, ndarray), e.fn.const(I32, set_ | clear))
    return e.binary(EQ, flags, e.fn.const(I32, set_))


def axis_length(e: Emitter, ndarray: Value, axis: int) -> Value:
    return size_field(8 * axis, heaps.BUFFER_SHAPE).load(e, fields.NDARRAY_SHAPE.load(e, ndarray))


def axis_stride(e: Emitter, ndarray: Value, axis: int) -> Value:
    """In bytes."""
    return Field(8 * axis, I64, heaps.BUFFER_SHAPE).load(e, fields.NDARRAY_STRIDES.load(e, ndarray))
