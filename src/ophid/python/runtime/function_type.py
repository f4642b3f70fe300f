"""The type of a marked function. CPython 3.11 ignores the `vectorcall` of an exact function."""

import ctypes
from functools import cache
from types import FunctionType
from typing import Final

from ophid.python import kinds
from ophid.python.cpython import layout, memory, registry

NEEDS_SUBCLASS: Final = layout.MINOR < 12

_BASE_TYPE: Final = 1 << 10
_HAS_VECTORCALL: Final = 1 << 11
_METHOD_DESCRIPTOR: Final = 1 << 17


@cache
def marked_type() -> type:
    if not NEEDS_SUBCLASS:
        return FunctionType
    inherited = {name: vars(FunctionType)[name] for name in ("__doc__", "__module__")}
    _set_flags(FunctionType, FunctionType.__flags__ | _BASE_TYPE)
    try:
        subclass = type("function", (FunctionType,), {"__slots__": (), "__reduce__": _by_name, **inherited})
    finally:
        _set_flags(FunctionType, FunctionType.__flags__ & ~_BASE_TYPE)
    _set_flags(subclass, subclass.__flags__ | _HAS_VECTORCALL | _METHOD_DESCRIPTOR)
    # Each of its functions drops a reference as it dies. With these to spare, none need take one.
    ctypes.c_ssize_t.from_address(id(subclass) + layout.OBJECT_COUNT).value += 1 << 60
    registry.register(kinds.FUNCTION, subclass)
    return subclass


def _by_name(function: FunctionType) -> str:
    return function.__qualname__


def _set_flags(type_: type, flags: int) -> None:
    memory.write_word(id(type_) + layout.TYPE_FLAGS, flags)
