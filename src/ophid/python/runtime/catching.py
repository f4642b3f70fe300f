"""Native routines for exceptions that compiled code catches itself.

A traceback needs real frames, so compiled code puts off making one, and exits before anything could look.
Where CPython keeps the exception that was being handled before, it keeps a *trail*: a tuple of

    TRAIL, the exception, the one before or null, where this frame raised,
    and for each inlined frame that the exception has ended: where it raised, its function, its locals

After an exit the driver has `settle` add the traceback, and put the earlier exception in the trail's place.
"""

from typing import Final

from ophid.ir.effects import ANY_EFFECTS, MEMORY, Effects
from ophid.ir.graph import Value
from ophid.ir.ops import AND, LSHR, PTRTOINT, SELECT, SEXT
from ophid.ir.types import I32, I64, PTR, VOID
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, objects, threads
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word
from ophid.python.kernels.kernel import kernel
from ophid.python.runtime import frames
from ophid.python.runtime import structures as s
from ophid.python.runtime.natives import routine
from ophid.python.runtime.writer import Writer

TRAIL: Final = object()
# Positions in one. A place is a tuple of its record and its shadow's code.
EXCEPTION: Final = 1
EARLIER: Final = 2
PLACE: Final = 3

IS_EXCEPTION: Final = 1 << 30  # Py_TPFLAGS_BASE_EXC_SUBCLASS.
_IS_CLASS: Final = 1 << 31
_IS_A_NUMBER: Final = 2  # This bit of a tagged slot.
_EXCEPTION_WORDS: Final = 3
_ARGS: Final = Field(layout.EXCEPTION_ARGS, PTR, MEMORY)
_GET_ATTRIBUTE: Final = Field(layout.TYPE_GET_ATTRIBUTE, PTR, MEMORY)
_STR: Final = Field(layout.TYPE_STR, PTR, MEMORY)
_MEMBER: Final = type(vars(StopIteration)["value"])
_READS: Final = Effects([MEMORY], heaps.ALLOCATES.writes)


def _has_flag(w: Writer, type_: Value, flag: int) -> Value:
    return w.differ(w.apply(AND, w.get(type_, fields.TYPE_FLAGS), flag), 0)


def _items(w: Writer, tuple_: Value) -> Value:
    return fields.TUPLE_ITEMS.address(w.e, tuple_)


def _fetch(w: Writer) -> Value:
    """The exception that is being raised, as one object."""
    if layout.MINOR >= 12:
        return w.call_c("PyErr_GetRaisedException", PTR)
    parts = w.e.slot(_EXCEPTION_WORDS * s.WORD, s.WORD)
    addresses = [w.word_at(parts, index) for index in range(_EXCEPTION_WORDS)]
    w.call_c("PyErr_Fetch", VOID, *addresses)
    w.call_c("PyErr_NormalizeException", VOID, *addresses)
    type_, exception, traceback = [w.read(address) for address in addresses]
    with w.when(traceback):
        w.call_c("PyException_SetTraceback", I32, exception, traceback)
        w.decref(traceback)
    w.decref(type_)
    return exception


def _restore(w: Writer, exception: Value) -> None:
    """It takes over the reference."""
    traceback = w.call_c("PyException_GetTraceback", PTR, exception)
    w.call_c("PyErr_Restore", VOID, w.incref(w.get(exception, fields.TYPE)), exception, traceback)


@kernel(PTR, [], Effects([MEMORY], [heaps.THREAD, *heaps.ALLOCATES.writes]))
def catch(w: Writer) -> None:
    """Null if something else holds the exception, and so could see its traceback. It is then still raised."""
    exception = _fetch(w)
    w.give_if(w.equal(w.get(exception, fields.REFERENCE_COUNT), 1), exception)
    _restore(w, exception)
    w.give(0)


@kernel(I32, [PTR, PTR], heaps.TYPE_FIELD.read)
def matches(w: Writer, exception: Value, class_: Value) -> None:
    """Negative unless it is a class of exceptions, or a tuple of them."""
    first, count = w.variable(w.e.slot(s.WORD, s.WORD)), w.variable(1)
    w.write(first.get(), 0, class_)
    with w.when(objects.has_type(w.e, class_, kinds.TUPLE)):
        first.set(_items(w, class_))
        count.set(w.get(class_, fields.FIXED_SIZE))
    with w.count(count.get()) as index:
        each = w.read(first.get(), index)
        w.give_if(w.equal(_has_flag(w, w.get(each, fields.TYPE), _IS_CLASS), 0), -1)
        w.give_if(w.equal(_has_flag(w, each, IS_EXCEPTION), 0), -1)
    w.give(w.call_c("PyErr_GivenExceptionMatches", I32, exception, class_))


@kernel(PTR, [PTR, PTR], _READS)
def attribute(w: Writer, exception: Value, name: Value) -> None:
    """Null unless it is plain data. Nothing is then raised."""
    type_ = w.get(exception, fields.TYPE)
    w.give_if(w.differ(w.get(type_, _GET_ATTRIBUTE), api.function(w.e, "PyObject_GenericGetAttr")), 0)
    found = w.call_c("_PyType_Lookup", PTR, type_, name)
    with w.when(w.both(found, w.differ(found, id(vars(BaseException)["args"])))):
        w.give_if(w.differ(w.get(found, fields.TYPE), id(_MEMBER)), 0)
    result = w.call_c("PyObject_GenericGetAttr", PTR, exception, name)
    with w.unless(result):
        w.call_c("PyErr_Clear", VOID)
    w.give(result)


@kernel(PTR, [PTR], _READS)
def message(w: Writer, exception: Value) -> None:
    """`str(exception)`, or null if that might run Python code."""
    method = w.get(w.get(exception, fields.TYPE), _STR)
    usual = [w.equal(method, read_word(id(each) + layout.TYPE_STR)) for each in (BaseException, KeyError)]
    w.give_if(w.equal(w.either(*usual), 0), 0)
    args = w.get(exception, _ARGS)
    w.give_if(w.equal(args, 0), 0)
    with w.count(w.get(args, fields.FIXED_SIZE)) as index:
        is_plain = objects.has_type(w.e, w.read(_items(w, args), index), kinds.STR | kinds.INT | kinds.FLOAT)
        w.give_if(w.equal(is_plain, 0), 0)
    result = w.call_pointer(method, PTR, exception)
    with w.unless(result):
        w.call_c("PyErr_Clear", VOID)
    w.give(result)


@kernel(PTR, [PTR], heaps.allocating([heaps.FRAME], []))
def make_trail(w: Writer, cells: Value) -> None:
    """A blueprint's maker. The cells are a count, and then the items."""
    w.give(
        w.call_pointer(w.value(routine("new_tuple"), PTR), PTR, w.word_at(cells, 1), w.read(cells, 0, I64))
    )


@kernel(VOID, [PTR, PTR], ANY_EFFECTS)
def settle(w: Writer, activation: Value, frame: Value) -> None:
    """For the thread's innermost frame, which stands in a handler. Another exception may be on its way."""
    slots, top = frames.slots_of(w, frame), w.get(frame, frames.STACK_TOP)
    if layout.HAS_TAGGED_SLOTS:
        count = w.apply(LSHR, w.subtract(*[w.e.pure(PTRTOINT, I64, [each]) for each in (top, slots)]), 3)
    else:
        count = w.e.pure(SEXT, I64, [top])
    with w.count(count) as index:
        slot = w.word_at(slots, index)
        trail = threads.load_slot(w.e, slot)
        with (
            w.when(w.both(trail, w.equal(w.apply(AND, w.read(slot, 0, I64), _IS_A_NUMBER), 0))),
            w.when(objects.has_type(w.e, trail, kinds.TUPLE)),
            w.when(w.get(trail, fields.FIXED_SIZE)),
            w.when(w.equal(w.read(_items(w, trail)), w.pinned(TRAIL))),
        ):
            raised = w.e.slot(_EXCEPTION_WORDS * s.WORD, s.WORD)
            w.call_c("PyErr_Fetch", VOID, *[w.word_at(raised, each) for each in range(_EXCEPTION_WORDS)])
            _add_traceback(w, activation, frame, trail)
            earlier = w.read(_items(w, trail), EARLIER)
            earlier = w.e.pure(SELECT, PTR, [w.differ(earlier, 0), earlier, api.pointer_to(w.e, None)])
            w.call_pointer(w.value(routine("fill_slot"), PTR), VOID, slot, earlier)
            w.decref(trail)
            w.call_c("PyErr_Restore", VOID, *[w.read(raised, each) for each in range(_EXCEPTION_WORDS)])


def _add_traceback(w: Writer, activation: Value, frame: Value, trail: Value) -> None:
    """The frames that have ended are made, and the exception is thrown at each. None has a handler for it."""

    def place_at(index: Value) -> Value:
        return w.get(w.read(_items(w, w.read(items, index))), fields.ARRAY_DATA)

    items, index = _items(w, trail), w.variable(PLACE + 1)
    _restore(w, w.incref(w.read(items, EXCEPTION)))
    with w.repeat():
        w.stop_unless(w.less(index.get(), w.get(trail, fields.FIXED_SIZE)))
        place, function = place_at(index.get()), w.read(items, w.add(index.get(), 1))
        locals_, count = w.word_at(items, w.add(index.get(), 2)), w.get(place, s.LOCAL_COUNT)
        ended = w.call_pointer(w.value(routine("new_frame"), PTR), PTR, place, function, locals_, count)
        w.call_pointer(w.value(routine("interpret"), PTR), PTR, activation, ended)
        index.set(w.add(index.get(), w.add(count, 2)))
    instruction = w.get(frame, frames.INSTRUCTION)
    w.set(frame, frames.INSTRUCTION, w.get(place_at(w.value(PLACE)), s.RUNNING))
    frame_object = w.call_c("PyEval_GetFrame", PTR)
    with w.when(frame_object):
        w.call_c("PyTraceBack_Here", I32, frame_object)
    w.set(frame, frames.INSTRUCTION, instruction)
    w.decref(_fetch(w))
