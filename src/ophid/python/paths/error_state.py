"""`numpy.errstate`, which says what NumPy does about each floating-point condition.

It is in a context variable, as a capsule that starts with three bits for each condition. Zero means "ignore".
"""

import contextvars
import sys
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import MEMORY, Heap
from ophid.ir.module import Module
from ophid.ir.types import I32, PTR
from ophid.python.cpython import api, libraries, objects
from ophid.python.cpython.memory import read_int32, read_word
from ophid.python.cpython.native import Routines, begin_routine
from ophid.python.paths import raw
from ophid.python.paths.cases import require
from ophid.python.translate.builder import Builder

OVERFLOW: Final = 7 << 3
UNDERFLOW: Final = 7 << 6

_CAPSULE_POINTER: Final = 16
_HEAP: Final = Heap("numpy_error_state", MEMORY, is_header=True)  # Only Python code changes it.
_found: Final[list[object]] = []  # The variable, or None if it is not as expected.


def guard_ignored(b: Builder, condition: int) -> None:
    if not _found:
        _found.append(_find_variable())
    require(_found[0] is not None)
    mask = api.call_pointer(b.ir, b.fn.const(PTR, _ROUTINES.address("mask")), I32, [], _HEAP.read)
    is_ignored = raw.with_int(b.ir, ops.EQ, raw.with_int(b.ir, ops.AND, mask, condition), 0)
    b.guard(is_ignored, "errstate", "NumPy was set to report a floating-point condition")


def _find_variable() -> object:
    variable = getattr(sys.modules.get("numpy._core._multiarray_umath"), "_extobj_contextvar", None)
    if not isinstance(variable, contextvars.ContextVar) or type(variable.get()).__name__ != "PyCapsule":
        return None
    with libraries.numpy().errstate(all="ignore", over="warn", under="raise"):
        mask = read_int32(read_word(id(variable.get()) + _CAPSULE_POINTER))
    return variable if mask == 1 << 3 | 2 << 6 else None


def _define(module: Module) -> None:
    e = begin_routine(module, "mask", I32, [])
    found = e.slot(8, 8)
    # This cannot fail, since the variable has a default.
    api.call(e, "PyContextVar_Get", I32, [api.pointer_to(e, _found[0]), e.fn.const(PTR, 0), found])
    capsule = e.load(PTR, found, 8)
    objects.decref_shared(e, capsule)
    e.ret([e.load(I32, e.load(PTR, e.offset(capsule, _CAPSULE_POINTER), 8), 4)])


_ROUTINES: Final = Routines("error_state", _define)
