"""Which exact types have which kind, for Python and for native code."""

import ctypes
import types
from typing import Final, TypeGuard

from ophid.python import kinds

# Native code searches an open hash table of (address, bits) pairs, in which a free entry says OTHER.
TABLE_ENTRIES: Final = 256
HASH_SHIFT: Final = 5
_table: Final = (ctypes.c_uint64 * (2 * TABLE_ENTRIES))()
_table[1::2] = [kinds.OTHER] * TABLE_ENTRIES
TABLE_ADDRESS: Final = ctypes.addressof(_table)

_types: Final[list[tuple[int, type]]] = []
_kinds: Final[dict[int, int]] = {}  # By address, since a metaclass may define `__hash__`.


def register(kind: int, type_: type) -> None:
    """A kind may have several types: in 3.11 a function with a native entry is of a subclass."""
    if id(type_) not in _kinds:
        _types.append((kind, type_))
        _kinds[id(type_)] = kind
        enter_in_table(id(type_), kind)


def enter_in_table(address: int, bits: int) -> None:
    index = (address >> HASH_SHIFT) % TABLE_ENTRIES
    while _table[2 * index] not in (0, address):
        index = (index + 1) % TABLE_ENTRIES
    _table[2 * index : 2 * index + 2] = [address, bits]


def types_of(wanted: int) -> list[type]:
    """The known types that have any of these kinds."""
    return [type_ for kind, type_ in _types if kind & wanted]


def type_of(kind: int) -> type:
    return types_of(kind)[0]


def kind_of_type(type_: object) -> int:
    return _kinds.get(id(type_), kinds.OTHER)


def kinds_below(class_: type) -> int:
    """The kinds whose objects are instances of a class."""
    below = kinds.NOTHING
    for kind, type_ in _types:
        below |= kind if issubclass(type_, class_) else kinds.NOTHING
    return below


def kind_of(value: object) -> int:
    if type(value) is not int:
        return kind_of_type(type(value))
    if value < 0:
        return kinds.INT_NEGATIVE if value >= -(2**63) else kinds.INT_BIG
    return kinds.INT_NATURAL if value < 2**63 else kinds.INT_HIGH if value < 2**64 else kinds.INT_BIG


def is_function(value: object) -> TypeGuard[types.FunctionType]:
    """`isinstance` would ask any other object for its `__class__`, which may run the program's code."""
    return kind_of_type(type(value)) == kinds.FUNCTION


def _register_builtins() -> None:
    register(kinds.INT, int)
    register(kinds.FLOAT, float)
    register(kinds.BOOL, bool)
    register(kinds.NONE, types.NoneType)
    register(kinds.STR, str)
    register(kinds.BYTES, bytes)
    register(kinds.BYTEARRAY, bytearray)
    register(kinds.LIST, list)
    register(kinds.TUPLE, tuple)
    register(kinds.DICT, dict)
    register(kinds.SET, set)
    register(kinds.RANGE, range)
    register(kinds.SLICE, slice)
    register(kinds.RANGE_ITERATOR, type(iter(range(0))))
    register(kinds.LIST_ITERATOR, type(iter([])))
    register(kinds.TUPLE_ITERATOR, type(iter(())))
    register(kinds.BYTES_ITERATOR, type(iter(b"")))
    register(kinds.FUNCTION, types.FunctionType)
    register(kinds.BUILTIN, types.BuiltinFunctionType)
    register(kinds.METHOD, types.MethodType)
    register(kinds.MODULE, types.ModuleType)
    register(kinds.CELL, types.CellType)


_register_builtins()
