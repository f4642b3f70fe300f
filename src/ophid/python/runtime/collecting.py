"""Garbage collection in 3.11, made to wait for a poll as it does in later versions.

There, making any container may collect at once and so run any code. Compiled code turns the collector off
around its own allocations. Its polls then exit if a collection is due, and the exit has it done.
"""

import gc
from array import array
from functools import cache
from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.module import Module
from ophid.ir.ops import LSHR, MUL, SELECT, SUB, ULE, UMIN
from ophid.ir.types import I32, PTR, VOID
from ophid.python.cpython import api, heaps, layout, memory
from ophid.python.cpython.fields import Field
from ophid.python.cpython.native import Routines, fork, join
from ophid.python.runtime.writer import define

IS_EAGER: Final[bool] = layout.MINOR < 12

# From the list of the youngest generation, in the interpreter's state.
_ENABLED: Final = Field(-12, I32, heaps.ALLOCATOR)
_THRESHOLD: Final = Field(16, I32, heaps.ALLOCATOR)
_COUNT: Final = Field(20, I32, heaps.ALLOCATOR, VOLATILE)
_OWN_ADDRESS: Final = 72

_LEAST_WAIT: Final = 100  # Allocations between exits, whatever the threshold.
# Compiled code allocates many times faster than CPython, and an exit costs it more. So it lets a collection
# be overdue by this many thresholds, in which most objects die without ever being traversed.
_DELAY: Final = 7
_USUAL_THRESHOLD: Final = 700
# Polls pass while the count is within this range. It starts above zero only if a collection was refused.
_range: Final = array("i", [0, _LEAST_WAIT])
_START: Final = Field(0, I32, heaps.ALLOCATOR)
_LENGTH: Final = Field(4, I32, heaps.ALLOCATOR)


@cache
def _youngest() -> int:
    interpreter = memory.read_word(memory.thread_state() + layout.THREAD_INTERPRETER)
    for address in range(interpreter + 16, interpreter + 2048, 8):
        if memory.read_word(address + _OWN_ADDRESS) == address:
            found = [memory.read_int32(address + field.offset) for field in (_ENABLED, _THRESHOLD)]
            if found == [gc.isenabled(), gc.get_threshold()[0]]:
                return address
    raise AssertionError("the collector's state is not where it should be")


def pause(e: Emitter) -> Value:
    """Gives what `resume` takes."""
    state = e.fn.const(PTR, _youngest())
    was_enabled = _ENABLED.load(e, state)
    _ENABLED.store(e, state, e.fn.const(I32, 0))
    return was_enabled


def resume(e: Emitter, was_enabled: Value) -> None:
    _ENABLED.store(e, e.fn.const(PTR, _youngest()), was_enabled)


def is_not_due(e: Emitter) -> Value:
    range_, count = e.fn.const(PTR, _range.buffer_info()[0]), _COUNT.load(e, e.fn.const(PTR, _youngest()))
    return e.binary(ULE, e.binary(SUB, count, _START.load(e, range_)), _LENGTH.load(e, range_))


def collect_if_due(e: Emitter) -> None:
    """It branches, and may run any code."""
    due = fork(e, is_not_due(e), True)
    skipped = e.block
    e.enter(due)
    api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address("collect")), VOID, [])
    join(e, [skipped, due])


def _define(module: Module) -> None:
    with define(module, "collect", VOID, []) as w:
        with w.when(w.call_c("PyErr_Occurred", PTR)):
            w.give()
        w.decref(w.call_c("PyCell_New", PTR, w.null))  # CPython decides, as for any container.
        state = w.value(_youngest(), PTR)
        count, threshold = w.get(state, _COUNT), w.get(state, _THRESHOLD)
        was_refused, range_ = w.less(threshold, count), w.value(_range.buffer_info()[0], PTR)
        w.set(range_, _START, w.e.pure(SELECT, I32, [was_refused, w.apply(LSHR, count, 1), w.value(0, I32)]))
        delay = w.add(w.apply(MUL, w.apply(UMIN, threshold, _USUAL_THRESHOLD), _DELAY), _LEAST_WAIT)
        w.set(range_, _LENGTH, w.add(w.e.pure(SELECT, I32, [was_refused, count, threshold]), delay))


_ROUTINES: Final = Routines("collecting", _define)
