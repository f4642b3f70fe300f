"""The fields of objects, each with its type and its heap: `LIST_SIZE.load(e, pointer)`."""

from typing import Final, final

from ophid.ir.effects import Heap
from ophid.ir.emitter import Emitter
from ophid.ir.graph import NOT_NEGATIVE, Value
from ophid.ir.types import I8, I32, I64, PTR, Type
from ophid.python.cpython import heaps, layout


@final
class Field:
    def __init__(self, offset: int, type_: Type, heap: Heap, flags: int = 0) -> None:
        self.offset = offset
        self.type = type_
        self.heap = heap
        self.flags = flags  # Of each load.

    def address(self, e: Emitter, owner: Value) -> Value:
        return e.offset(owner, self.offset)

    def load(self, e: Emitter, owner: Value) -> Value:
        load = e.load(self.type, self.address(e, owner), self.type.size, self.heap)
        load.flags |= self.flags
        return load

    def store(self, e: Emitter, owner: Value, value: Value) -> Value:
        return e.store(self.address(e, owner), value, self.type.size, self.heap)


def size_field(offset: int, heap: Heap) -> Field:
    return Field(offset, I64, heap, NOT_NEGATIVE)


REFERENCE_COUNT: Final = Field(
    layout.OBJECT_COUNT, I32 if layout.HAS_IMMORTALS else I64, heaps.REFERENCE_COUNT
)
TYPE: Final = Field(layout.OBJECT_TYPE, PTR, heaps.OBJECT_TYPE)
TYPE_FLAGS: Final = Field(layout.TYPE_FLAGS, I64, heaps.TYPE_FIELD)
TYPE_HASH: Final = Field(layout.TYPE_HASH, PTR, heaps.TYPE_FIELD)
TYPE_COMPARE: Final = Field(layout.TYPE_COMPARE, PTR, heaps.TYPE_FIELD)
TYPE_ITER: Final = Field(layout.TYPE_ITER, PTR, heaps.TYPE_FIELD)
TYPE_ALLOC: Final = Field(layout.TYPE_ALLOC, PTR, heaps.TYPE_FIELD)

LIST_SIZE: Final = size_field(layout.OBJECT_SIZE, heaps.LIST_SHAPE)
LIST_ITEMS: Final = Field(layout.LIST_ITEMS, PTR, heaps.LIST_SHAPE)
LIST_CAPACITY: Final = size_field(layout.LIST_CAPACITY, heaps.LIST_SHAPE)
FIXED_SIZE: Final = size_field(layout.OBJECT_SIZE, heaps.FIXED_FIELD)  # Of a tuple, a str or bytes.
TUPLE_ITEMS: Final = Field(layout.TUPLE_ITEMS, PTR, heaps.IMMUTABLE)  # The first of them,
BYTES_DATA: Final = Field(layout.BYTES_DATA, I8, heaps.IMMUTABLE)  # like these two.
STR_ASCII_DATA: Final = Field(layout.STR_ASCII_DATA, I8, heaps.IMMUTABLE)
STR_STATE: Final = Field(layout.STR_STATE, I8, heaps.FIXED_FIELD)

RANGE_START: Final = Field(layout.RANGE_START, PTR, heaps.FIXED_FIELD)
RANGE_STOP: Final = Field(layout.RANGE_STOP, PTR, heaps.FIXED_FIELD)
RANGE_STEP: Final = Field(layout.RANGE_STEP, PTR, heaps.FIXED_FIELD)
ITERATOR_INDEX: Final = Field(layout.ITERATOR_INDEX, I64, heaps.ITERATOR_FIELD)
ITERATOR_SEQUENCE: Final = Field(layout.ITERATOR_SEQUENCE, PTR, heaps.ITERATOR_FIELD)

CELL_CONTENTS: Final = Field(layout.CELL_CONTENTS, PTR, heaps.CELL_CONTENTS)
MODULE_DICT: Final = Field(layout.MODULE_DICT, PTR, heaps.FIXED_FIELD)
METHOD_FUNCTION: Final = Field(layout.METHOD_FUNCTION, PTR, heaps.FIXED_FIELD)
METHOD_SELF: Final = Field(layout.METHOD_SELF, PTR, heaps.FIXED_FIELD)
BUILTIN_DEFINITION: Final = Field(layout.BUILTIN_DEFINITION, PTR, heaps.FIXED_FIELD)
BUILTIN_SELF: Final = Field(layout.BUILTIN_SELF, PTR, heaps.FIXED_FIELD)
FUNCTION_GLOBALS: Final = Field(layout.FUNCTION_GLOBALS, PTR, heaps.FIXED_FIELD)
FUNCTION_BUILTINS: Final = Field(layout.FUNCTION_BUILTINS, PTR, heaps.FIXED_FIELD)
FUNCTION_CLOSURE: Final = Field(layout.FUNCTION_CLOSURE, PTR, heaps.FIXED_FIELD)
FUNCTION_CODE: Final = Field(layout.FUNCTION_CODE, PTR, heaps.FUNCTION_FIELD)
FUNCTION_DEFAULTS: Final = Field(layout.FUNCTION_DEFAULTS, PTR, heaps.FUNCTION_FIELD)
FUNCTION_KEYWORD_DEFAULTS: Final = Field(layout.FUNCTION_KEYWORD_DEFAULTS, PTR, heaps.FUNCTION_FIELD)

SET_SIZE: Final = size_field(layout.SET_SIZE, heaps.SET_SHAPE)
DEQUE_SIZE: Final = size_field(layout.OBJECT_SIZE, heaps.DEQUE)
DICT_SIZE: Final = size_field(layout.OBJECT_SIZE, heaps.DICT_TABLE)
DICT_KEYS: Final = Field(layout.DICT_KEYS, PTR, heaps.DICT_KEYS)
KEYS_VERSION: Final = Field(layout.KEYS_VERSION, I32, heaps.DICT_KEYS)

BUFFER_SIZE: Final = size_field(layout.OBJECT_SIZE, heaps.BUFFER_SHAPE)  # Of a bytearray or `array.array`.
BYTEARRAY_DATA: Final = Field(layout.BYTEARRAY_DATA, PTR, heaps.BUFFER_SHAPE)
ARRAY_DATA: Final = Field(layout.ARRAY_DATA, PTR, heaps.BUFFER_SHAPE)
ARRAY_DESCRIPTOR: Final = Field(layout.ARRAY_DESCRIPTOR, PTR, heaps.FIXED_FIELD)
NDARRAY_DATA: Final = Field(layout.NDARRAY_DATA, PTR, heaps.BUFFER_SHAPE)
NDARRAY_NDIM: Final = Field(layout.NDARRAY_NDIM, I32, heaps.BUFFER_SHAPE)
NDARRAY_SHAPE: Final = Field(layout.NDARRAY_SHAPE, PTR, heaps.BUFFER_SHAPE)
NDARRAY_STRIDES: Final = Field(layout.NDARRAY_STRIDES, PTR, heaps.BUFFER_SHAPE)
NDARRAY_DTYPE: Final = Field(layout.NDARRAY_DTYPE, PTR, heaps.BUFFER_SHAPE)
NDARRAY_FLAGS: Final = Field(layout.NDARRAY_FLAGS, I32, heaps.BUFFER_SHAPE)
DTYPE_SCALAR_TYPE: Final = Field(layout.DTYPE_SCALAR_TYPE, PTR, heaps.FIXED_FIELD)
DTYPE_BYTE_ORDER: Final = Field(layout.DTYPE_BYTE_ORDER, I8, heaps.BUFFER_SHAPE)
