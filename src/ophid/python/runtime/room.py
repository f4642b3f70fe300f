"""Whether a thread has room to go deeper in native code.

The interpreter calls a Python function without using the C stack, and a marked function's entry does use it.
So the runtime takes only the first half of what there is, and leaves deeper calls to CPython.
"""

import ctypes
from array import array
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import LSHR, PTRTOINT, SGE, SMAX, SMIN, UGE, UGT, ULE
from ophid.ir.types import I32, I64, PTR, VOID
from ophid.python.cpython import layout, memory, threads
from ophid.python.runtime.checks import FREE_DEPTH
from ophid.python.runtime.structures import WORD, address_of
from ophid.python.runtime.writer import Writer, define

_LEAST_SPARE: Final = 96 << 10  # The compiler runs in this, too.
_MOST_USED: Final = 4 << 20  # A stack with no limit may still meet another mapping.
_LAST_RESERVE: Final = 12 << 10
_NO_ROOM: Final = -1  # As a limit.

_main_stack: Final = array("q", [0, 0])  # Its limit, and the distance from there to its top.


def define_stack_limits(module: Module) -> None:
    """`stack_limit()` is where the runtime stops, and `stack_end()` just short of where everything must."""
    limit_key, end_key = _new_key(), _new_key()
    with define(module, "stack_limit", PTR, []) as w:
        known = w.call_c("pthread_getspecific", PTR, w.value(limit_key, I32))
        w.give_if(known, known)
        attributes, bounds = w.e.slot(memory.PTHREAD_ATTRIBUTES_SIZE, WORD), w.e.slot(2 * WORD, WORD)
        w.give_if(w.call_c("pthread_getattr_np", I32, w.call_c("pthread_self", I64), attributes), _NO_ROOM)
        w.call_c("pthread_attr_getstack", I32, attributes, bounds, w.word_at(bounds, 1))
        w.call_c("pthread_attr_destroy", I32, attributes)
        lowest, size = w.read(bounds), w.read(bounds, 1, I64)
        used = w.apply(SMIN, w.apply(LSHR, size, 1), _MOST_USED)
        limit = w.advance(lowest, w.apply(SMAX, w.subtract(size, used), _LEAST_SPARE))
        w.call_c("pthread_setspecific", I32, w.value(limit_key, I32), limit)
        w.call_c("pthread_setspecific", I32, w.value(end_key, I32), w.e.offset(lowest, _LAST_RESERVE))
        top = w.e.pure(PTRTOINT, I64, [w.advance(lowest, size)])
        first_frame = w.value(memory.read_word(memory.symbol_address("__libc_stack_end")))
        with w.when(w.apply(ULE, w.subtract(top, first_frame), size)):
            main = w.value(address_of(_main_stack), PTR)
            w.write(main, 0, limit)
            w.write(main, 1, w.subtract(top, w.read(main, 0, I64)))
        w.give(limit)
    with define(module, "stack_end", I64, []) as w:
        w.give(w.call_c("pthread_getspecific", I64, w.value(end_key, I32)))


def quick_stack_limit(w: Writer) -> Value:
    """`stack_limit()`, with no call on the main thread, whose stack is never given to another."""
    main = w.value(address_of(_main_stack), PTR)
    limit = w.variable(w.read(main))
    used = w.subtract(w.e.pure(PTRTOINT, I64, [w.e.slot(1, 1)]), w.read(main, 0, I64))
    with w.when(w.apply(UGE, used, w.read(main, 1, I64)), is_rare=True):
        limit.set(w.call("stack_limit"))
    return limit.get()


def _new_key() -> int:
    key = ctypes.c_uint32()
    if ctypes.pythonapi.pthread_key_create(ctypes.byref(key), None) != 0:
        raise OSError("there are no thread-specific keys left")
    return key.value


def refuse_if_exhausted(w: Writer) -> None:
    """Each of a long chain of distinct marked functions takes some stack, even when it is left to CPython."""
    excess = w.subtract(w.call("stack_end"), w.e.pure(PTRTOINT, I64, [w.e.slot(1, 1)]))
    with w.when(w.apply(ULE, excess, _LAST_RESERVE)):  # Any lower, and this is some library's own stack.
        w.call_c("PyErr_SetObject", VOID, id(RecursionError), w.pinned("maximum recursion depth exceeded"))
        w.give(0)


def has_depth(w: Writer, thread: Value) -> Value:
    return w.apply(SGE, w.get(thread, threads.DEPTH_LEFT), FREE_DEPTH)


def has_stack(w: Writer, thread: Value, stack_limit: Value) -> list[Value]:
    """Conditions, which must all hold."""
    conditions = [w.apply(UGT, w.e.slot(1, 1), stack_limit)]
    if layout.THREAD_C_DEPTH_LEFT != layout.ABSENT:
        left = w.e.load(I32, w.e.offset(thread, layout.THREAD_C_DEPTH_LEFT), 4)
        half = memory.read_int32(memory.thread_state() + layout.THREAD_C_DEPTH_LEFT) // 2
        conditions.append(w.apply(SGE, left, half))
    return conditions
