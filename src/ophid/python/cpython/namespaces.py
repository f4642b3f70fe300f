"""Where a dict of globals keeps a name.

A table of keys has a version, which goes to zero when a key comes or goes, but not when a value changes.
While it holds, a name's value stays in one place, and an absent name stays absent. Ask for the version first:
then a change in between only makes a guard fail. The reading is native, so no other thread can interrupt it.
"""

import contextlib
import ctypes
import types
from typing import Any, Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import ADD, EQ, PTRADD, SEXT, SHL, ULT, ZEXT
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python.cpython import api, fields, layout, objects
from ophid.python.cpython.native import Routines, begin_routine, fork, join, merge

EMPTY_KEYS_VERSION: Final = 1  # Of the one table that all new dicts share.
_ALL_STRINGS: Final = 1
_ENTRY_SHIFT: Final = 4
_WARM_UP: Final = 64  # Calls, after which every version has specialised a function.

_Query: Final = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)


def keys_version(namespace: dict[str, Any]) -> int:
    """As a signed 32-bit number; zero if it cannot have one."""
    if type(namespace) is not dict:
        return 0
    read = _Query(_ROUTINES.address("version"))
    if not read(id(namespace), None):
        _ask_for_version(namespace)
    version = int(read(id(namespace), None))
    return 0 if version == EMPTY_KEYS_VERSION else version


def value_offset(namespace: dict[str, Any], name: str) -> int | None:
    """From the start of the keys, for a dict that has a version. None if it lacks the name."""
    return int(_Query(_ROUTINES.address("offset"))(id(namespace), id(name))) or None


def _read_a_global() -> object:
    return __name__  # The builtins have one too.


def _ask_for_version(namespace: dict[str, Any]) -> None:
    """CPython gives a version only when it specialises a load of a global."""
    reader = types.FunctionType(_read_a_global.__code__.replace(), namespace)
    with contextlib.suppress(NameError):
        for _ in range(_WARM_UP):
            reader()


def _define(module: Module) -> None:
    e = begin_routine(module, "version", I64, [PTR, PTR])
    e.ret([e.pure(SEXT, I64, [fields.KEYS_VERSION.load(e, _keys_or_return(e))])])
    e = begin_routine(module, "offset", I64, [PTR, PTR])
    _return_offset(e, _keys_or_return(e), e.fn.params[1])


def _keys_or_return(e: Emitter) -> Value:
    """The routine returns zero unless all the keys are strings, with their values beside them."""
    keys = fields.DICT_KEYS.load(e, e.fn.params[0])
    kind = e.load(I8, e.offset(keys, layout.KEYS_KIND), 1)
    _return_zero_unless(e, e.binary(EQ, kind, e.fn.const(I8, _ALL_STRINGS)))
    return keys


def _return_zero_unless(e: Emitter, condition: Value) -> None:
    Emitter(e.fn, fork(e, condition)).ret([e.fn.const(I64, 0)])


def _return_offset(e: Emitter, keys: Value, name: Value) -> None:
    const = e.fn.const
    log2_size = e.pure(ZEXT, I64, [e.load(I8, e.offset(keys, layout.KEYS_LOG2_INDEX_BYTES), 1)])
    first = e.binary(ADD, e.binary(SHL, const(I64, 1), log2_size), const(I64, layout.KEYS_INDICES))
    count = e.load(I64, e.offset(keys, layout.KEYS_ENTRY_COUNT), 8)
    end = e.binary(ADD, first, e.binary(SHL, count, const(I64, _ENTRY_SHIFT)))
    join(e, [e.block])
    offset = merge(e, [first])
    _return_zero_unless(e, e.binary(ULT, offset, end))
    key = e.load(PTR, e.pure(PTRADD, PTR, [keys, offset]), 8)
    deleted = fork(e, objects.is_bound(e, key))
    differs = fork(e, e.binary(EQ, api.call(e, "PyUnicode_Compare", I32, [key, name]), const(I32, 0)))
    e.ret([e.binary(ADD, offset, const(I64, 8))])
    join(e, [deleted, differs])
    offset.add_arg(e.binary(ADD, offset, const(I64, 1 << _ENTRY_SHIFT)))
    e.jump(offset.block)


_ROUTINES: Final = Routines("namespaces", _define)
