"""Taps: the places where a shadow looks out for generators. Like a probe, a tap runs when it is negated.

One stands before each FOR_ITER, and before each call that may drain a generator, such as `sum(...)`. It gives
None unless its slot holds a generator, or a loop's `enumerate` of one. Then the runtime's handler takes over.

A tap is a constant of the shadow, where the collector cannot see it. So it holds no globals alive.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable
from types import GeneratorType
from typing import Final, final

from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import I32, I64, PTR
from ophid.python.cpython import api, fields, layout, memory, threads
from ophid.python.cpython.fields import Field
from ophid.python.cpython.native import Routines
from ophid.python.runtime import frames
from ophid.python.runtime.structures import Structure, index_of
from ophid.python.runtime.watchers import is_watched
from ophid.python.runtime.writer import Writer, define

TAP: Final = Structure()
AT: Final = TAP.field(PTR)  # The instruction that negates it. From anywhere else it does nothing.
SLOT: Final = TAP.field(I64)
IS_ON: Final = TAP.field(I64)
SEES_THROUGH: Final = TAP.field(PTR)  # `enumerate`, or null.
CODE: Final = TAP.field(PTR)  # Of those that the handler is ready for. Any other goes to the listener first.
HANDLER: Final = TAP.field(PTR)  # `ptr handler(ptr words, ptr frame, ptr generator)`.
DETAIL: Final = TAP.field(PTR)  # For the handler.

_HEADROOM: Final = 100  # Of recursion, for the listener.
_WORDS: Final = Field(object.__basicsize__, PTR, MEMORY)
_GENERATOR_CODE: Final = layout.GENERATOR_FRAME + layout.FRAME_CODE


class _Native:
    __slots__ = ("words",)  # At an offset that native code knows.
    words: array[int]


@final
class Tap(_Native):
    def __init__(self, site: int, slot: int) -> None:
        numbers = memory.read_word(id(Tap) + layout.TYPE_AS_NUMBER)
        memory.write_word(numbers + layout.NUMBER_NEGATIVE, _ROUTINES.address("tap"))
        self.words = TAP.new()
        self.site = site
        self.slot = slot
        self.listener: Callable[[Tap, GeneratorType[object]], None] | None = None
        self.kept: list[object] = []  # What its words point to.
        self.set(SLOT, slot)

    def set(self, field: Field, word: int) -> None:
        self.words[index_of(field)] = word

    def aim(self, code: int, handler: int, detail: int) -> None:
        """In one step, since another thread may be running the shadow."""
        self.words[index_of(CODE) :] = array("q", [code, handler, detail])

    def __call__(self, generator: GeneratorType[object]) -> None:
        assert self.listener is not None
        self.listener(self, generator)


def held_by(w: Writer, iterator: Value, wrapper: Value | int) -> Value:
    """The iterator itself, unless it is of this type."""
    inner = w.variable(iterator)
    with w.when(w.equal(w.get(iterator, fields.TYPE), wrapper)):
        inner.set(w.read(w.e.offset(iterator, layout.WRAPPER_INNER)))
    return inner.get()


def _define(module: Module) -> None:
    with define(module, "tap", PTR, [PTR]) as w:
        e, tap = w.e, w.params[0]
        words, thread = w.get(w.get(tap, _WORDS), fields.ARRAY_DATA), threads.thread_state(e)
        frame = w.read(threads.current_frame_address(e, thread))
        with w.when(frame), w.when(w.equal(w.get(frame, frames.INSTRUCTION), w.get(words, AT))):
            found = threads.load_slot(e, w.word_at(frames.slots_of(w, frame), w.get(words, SLOT)))
            found = held_by(w, found, w.get(words, SEES_THROUGH))
            with (
                w.when(w.equal(w.get(found, fields.TYPE), id(GeneratorType))),
                w.unless(w.either(w.equal(w.get(words, IS_ON), 0), is_watched(w, thread))),
            ):
                code = threads.load_slot(e, e.offset(found, _GENERATOR_CODE))
                with (
                    w.when(w.differ(code, w.get(words, CODE))),
                    w.unless(w.call_c(threads.IS_FINALIZING, I32)),
                ):
                    w.increase(thread, threads.DEPTH_LEFT, _HEADROOM)
                    answer = w.call_c("PyObject_CallOneArg", PTR, tap, found)
                    w.increase(thread, threads.DEPTH_LEFT, -_HEADROOM)
                    w.give_if(w.equal(answer, 0), 0)
                    w.decref(answer)
                with w.when(w.equal(code, w.get(words, CODE))):
                    w.give(w.call_pointer(w.get(words, HANDLER), PTR, words, frame, found))
        w.give(w.incref(api.pointer_to(e, None)))


_ROUTINES: Final = Routines("taps", _define)
