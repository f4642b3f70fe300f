"""The parts of CPython's memory that never overlap. Whatever may run Python code writes all of `MEMORY`."""

from typing import Final

from ophid.ir.effects import MEMORY, Effects, Heap

REFERENCE_COUNT: Final = Heap("reference_count", MEMORY)
ALLOCATOR: Final = Heap("allocator", MEMORY)  # Free lists and arenas.
THREAD: Final = Heap("thread", MEMORY)  # The thread's state: its frame, its depth, its exception.
FRAME: Final = Heap("frame", MEMORY)

OBJECT_TYPE: Final = Heap("object_type", MEMORY, is_header=True)
# What never changes once an object is built, such as a tuple's items and a string's text.
IMMUTABLE: Final = Heap("immutable", MEMORY)
# The part of it that every object of the type has: a number's value, a tuple's size, a range's bounds.
FIXED_FIELD: Final = Heap("fixed_field", IMMUTABLE, is_header=True)
TYPE_FIELD: Final = Heap("type_field", MEMORY, is_header=True)  # Slots, flags and the version tag.
FUNCTION_FIELD: Final = Heap("function_field", MEMORY, is_header=True)
CELL_CONTENTS: Final = Heap("cell_contents", MEMORY, is_header=True)
ITERATOR_FIELD: Final = Heap("iterator_field", MEMORY)

DICT: Final = Heap("dict", MEMORY)
DICT_KEYS: Final = Heap("dict_keys", DICT, is_header=True)  # A dict's table of keys, and its version.
DICT_VALUE: Final = Heap("dict_value", DICT, is_header=True)  # Where the version of the keys says it is.

INSTANCE_LAYOUT: Final = Heap("instance_layout", MEMORY, is_header=True)  # Its dict, or its values' address.
ATTRIBUTE: Final = Heap("attribute", MEMORY)
ATTRIBUTE_ORDER: Final = Heap("attribute_order", ATTRIBUTE)
_BY_NAME: Final = [Heap(f"attribute{number}", ATTRIBUTE, is_header=True) for number in range(251)]


def attribute(name: str) -> Heap:
    """Names share a fixed number of heaps, in the same way on every run."""
    return _BY_NAME[int.from_bytes(name.encode(errors="replace")) % len(_BY_NAME)]


# The same two, of a dict whose keys have no version, and which is therefore not a namespace of compiled code.
DICT_TABLE: Final = Heap("dict_table", DICT, is_header=True)
DICT_ITEM: Final = Heap("dict_item", DICT)
SET: Final = Heap("set", MEMORY)
SET_SHAPE: Final = Heap("set_shape", SET, is_header=True)
DEQUE: Final = Heap("deque", MEMORY)

LIST: Final = Heap("list", MEMORY)
LIST_SHAPE: Final = Heap("list_shape", LIST, is_header=True)  # Length, capacity, address of items.
LIST_ITEM: Final = Heap("list_item", LIST)
# A store of one inert item over another cannot change a slot that is proved to hold a sequence.
LIST_INERT_ITEM: Final = Heap("list_inert_item", LIST_ITEM)
LIST_ROW: Final = Heap("list_row", LIST_ITEM)

# Of a `bytearray`, an `array.array` or a NumPy array: data pointer, sizes, strides, dtype and flags.
BUFFER_SHAPE: Final = Heap("buffer_shape", MEMORY, is_header=True)
BUFFER_DATA: Final = Heap("buffer_data", MEMORY)  # One heap for all types, since any two may be views.

# A C function that makes or frees an inert object, and so runs no Python code.
ALLOCATES: Final = Effects([ALLOCATOR, IMMUTABLE, OBJECT_TYPE], [ALLOCATOR, REFERENCE_COUNT])


def allocating(reads: list[Heap], writes: list[Heap]) -> Effects:
    """Of such a function that also reads and writes these."""
    return Effects([*reads, *writes, REFERENCE_COUNT, *ALLOCATES.reads], [*writes, *ALLOCATES.writes])


# One that makes a container, from others. Lowering keeps such a call from collecting garbage.
MAKES_CONTAINER: Final = allocating([LIST, DICT, SET, DEQUE], [])
RESIZES_BUFFER: Final = allocating([], [BUFFER_SHAPE, BUFFER_DATA])
