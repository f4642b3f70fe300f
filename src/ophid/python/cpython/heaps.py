"""The parts of CPython's memory that never overlap. Whatever may run Python code writes all of `MEMORY`."""

from typing import Final

from ophid.ir.effects import MEMORY, Effects, Heap

REFERENCE_COUNT: Final = Heap("reference_count", MEMORY)
ALLOCATOR: Final = Heap("allocator", MEMORY)  # Free lists and arenas.
THREAD: Final = Heap("thread", MEMORY)  # The thread's state: its frame, its depth, its exception.
FRAME: Final = Heap("frame", MEMORY)

OBJECT_TYPE: Final = Heap("object_type", MEMORY)
# What never changes once an object is built: a number's value, a tuple's size and items, the text of a string
# or of bytes, a range's bounds, an `array.array`'s typecode.
IMMUTABLE: Final = Heap("immutable", MEMORY)
TYPE_FIELD: Final = Heap("type_field", MEMORY)  # Slots, flags and the version tag.
FUNCTION_FIELD: Final = Heap("function_field", MEMORY)
CELL_CONTENTS: Final = Heap("cell_contents", MEMORY)
ITERATOR_FIELD: Final = Heap("iterator_field", MEMORY)

DICT: Final = Heap("dict", MEMORY)
DICT_KEYS: Final = Heap("dict_keys", DICT)  # Which table a dict has, and that table's version.
DICT_VALUE: Final = Heap("dict_value", DICT)

LIST: Final = Heap("list", MEMORY)
LIST_SHAPE: Final = Heap("list_shape", LIST)  # Its length, its capacity, and where its items are.
LIST_ITEM: Final = Heap("list_item", LIST)

# Of a `bytearray`, an `array.array` or a NumPy array: data pointer, sizes, strides, dtype and flags.
BUFFER_SHAPE: Final = Heap("buffer_shape", MEMORY)
BUFFER_DATA: Final = Heap("buffer_data", MEMORY)  # One heap for all types, since any two may be views.

# A C function that makes or frees an inert object, and so runs no Python code.
ALLOCATES: Final = Effects([ALLOCATOR, IMMUTABLE, OBJECT_TYPE], [ALLOCATOR, REFERENCE_COUNT])
