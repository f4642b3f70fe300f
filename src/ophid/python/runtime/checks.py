"""How compiled functions are called, and the conditions that they guard in order to be good citizens.

Each is `{ptr pending, result} f(ptr activation, i64 depth, function, ...)`. `depth` counts the frames
between it and the driver: a direct call passes its own `depth` plus its frames, inlined ones included.

A root goes on with `ptr slots`, and its result is a `ptr` that carries a reference. At a function's top
the slots are its parameters, borrowed. At a loop's header they are the locals and then the stack, each null
or carrying a reference, which the root takes over.
"""

from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ADD, EQ, SEXT, SLE, UGT
from ophid.ir.types import I8, I64, PTR
from ophid.python.cpython import heaps, threads
from ophid.python.runtime.structures import BREAKER, DISTURBED, STACK_LIMIT, THREAD, WORD

FREE_DEPTH: Final = 16


def load_root_slot(e: Emitter, index: int) -> Value:
    """A `ptr`. A root at a loop's header must load them all before its first guard."""
    return e.load(PTR, e.offset(e.fn.params[3], WORD * index), WORD, heaps.IMMUTABLE)


def is_quiet(e: Emitter) -> Value:
    """The poll, for loop headers and recursive entries: no signal, thread or collection is waiting."""
    breaker = e.load(I8, BREAKER.load(e, e.fn.params[0]), 1, heaps.THREAD)
    breaker.flags |= VOLATILE
    return e.binary(EQ, breaker, e.fn.const(I8, 0))


def has_depth(e: Emitter, frames: int) -> Value:
    """Whether the recursion limit allows this function so many frames, its own included.

    The driver leaves room for `FREE_DEPTH`, so a root that needs no more need not ask.
    """
    left = e.pure(SEXT, I64, [threads.DEPTH_LEFT.load(e, THREAD.load(e, e.fn.params[0]))])
    return e.binary(SLE, e.binary(ADD, e.fn.params[1], e.fn.const(I64, frames)), left)


def add_depth(e: Emitter, frames: int) -> None:
    """Let the thread go so much deeper. A stand-in is in `depth`, but CPython counts no builtin."""
    if frames:
        thread = THREAD.load(e, e.fn.params[0])
        left = threads.DEPTH_LEFT.load(e, thread)
        threads.DEPTH_LEFT.store(e, thread, e.binary(ADD, left, e.fn.const(left.type, frames)))


def has_stack(e: Emitter) -> Value:
    """For recursive entries."""
    return e.binary(UGT, e.slot(1, 1), STACK_LIMIT.load(e, e.fn.params[0]))


def is_undisturbed(e: Emitter) -> Value:
    """After open calls, and before any local changes: none of them kept a frame, or began to trace."""
    return e.binary(EQ, DISTURBED.load(e, e.fn.params[0]), e.fn.const(I64, 0))
