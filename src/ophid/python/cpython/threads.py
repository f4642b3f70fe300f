"""The thread's state and the slots of its frames, mostly as IR. None of it branches."""

from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import AND, EQ, INTTOPTR, NE
from ophid.ir.types import I32, I64, PTR
from ophid.python.cpython import api, heaps, layout, objects
from ophid.python.cpython.fields import Field

IS_FINALIZING: Final = "Py_IsFinalizing" if layout.MINOR >= 13 else "_Py_IsFinalizing"
DEPTH_LEFT: Final = Field(layout.THREAD_DEPTH_LEFT, I32, heaps.THREAD)
EXCEPTION: Final = Field(layout.THREAD_EXCEPTION, PTR, heaps.THREAD)
_INTERPRETER: Final = Field(layout.THREAD_INTERPRETER, PTR, heaps.IMMUTABLE)
_CFRAME: Final = Field(layout.THREAD_CFRAME, PTR, heaps.THREAD)


def thread_state(e: Emitter) -> Value:
    return api.call(e, "PyThreadState_Get", PTR, [], heaps.THREAD.read)


def current_frame_address(e: Emitter, thread: Value) -> Value:
    """Where the thread keeps its innermost frame. Before 3.13 each run of the interpreter has its own."""
    if layout.THREAD_CFRAME == layout.ABSENT:
        return e.offset(thread, layout.THREAD_FRAME)
    return e.offset(_CFRAME.load(e, thread), layout.CFRAME_FRAME)


def breaker_address(e: Emitter, thread: Value) -> Value:
    """Of a byte that is not zero when the interpreter wants control back."""
    if layout.THREAD_BREAKER == layout.ABSENT:
        return e.offset(_INTERPRETER.load(e, thread), layout.INTERPRETER_BREAKER)
    return e.offset(thread, layout.THREAD_BREAKER)


def load_slot(e: Emitter, address: Value) -> Value:
    """The object in a frame's slot, or in its field for the code or the function; null if it is empty."""
    if not layout.HAS_TAGGED_SLOTS:
        return e.load(PTR, address, 8, heaps.FRAME)
    return e.pure(INTTOPTR, PTR, [e.binary(AND, e.load(I64, address, 8, heaps.FRAME), e.fn.const(I64, ~1))])


def is_counted_slot(e: Emitter, address: Value) -> Value:
    """Whether a slot owns a reference."""
    bits, zero = e.load(I64, address, 8, heaps.FRAME), e.fn.const(I64, 0)
    if layout.HAS_TAGGED_SLOTS:
        return e.binary(EQ, e.binary(AND, bits, e.fn.const(I64, 1)), zero)
    return e.binary(NE, bits, zero)


def store_none(e: Emitter, address: Value) -> None:
    """Over whatever the slot has."""
    objects.incref(e, api.pointer_to(e, None))
    e.store(address, e.fn.const(I64, id(None) | layout.HAS_TAGGED_SLOTS), 8, heaps.FRAME)
