"""What abstract base classes have answered. CPython trusts that until another class is registered."""

import _abc
import ctypes
from functools import cache
from typing import Any, cast

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I64, PTR
from ophid.python.cpython import heaps
from ophid.python.cpython.memory import read_word, symbol_address


@cache
def _token_address() -> int:
    """In the module's state, after a pointer to a type."""
    get_state = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(symbol_address("PyModule_GetState"))
    return int(get_state(_abc)) + 8


def token() -> int:
    """It counts the registrations."""
    return cast(int, _abc.get_cache_token())


def load_token(e: Emitter) -> Value:
    return e.load(I64, e.fn.const(PTR, _token_address()), 8, heaps.TYPE_FIELD)


def remembered_answer(base: type, class_: type) -> bool | None:
    """None if `issubclass` would have to work it out, which may run any code."""
    dump: Any = _abc._get_dump(base)
    _, accepted, refused, refused_at = dump
    if read_word(_token_address()) != token():
        return None
    if any(reference() is class_ for reference in accepted):
        return True
    return False if refused_at == token() and any(reference() is class_ for reference in refused) else None
