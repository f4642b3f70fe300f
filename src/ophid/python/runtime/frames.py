"""Native routines that make CPython's own frames on the heap, and have the interpreter run them."""

from typing import Final

from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import AND, OR, PTRTOINT, SELECT, SEXT, SGT, ULT, ZEXT
from ophid.ir.types import I8, I32, I64, PTR, VOID, Type
from ophid.python.cpython import fields, layout, objects, threads
from ophid.python.cpython.fields import Field
from ophid.python.runtime import endings
from ophid.python.runtime import structures as s
from ophid.python.runtime.writer import Writer, define


def _field(offset: int, type_: Type = PTR) -> Field:
    return Field(offset, type_, MEMORY)


FUNCTION: Final = _field(layout.FRAME_FUNCTION)
CODE: Final = _field(layout.FRAME_CODE)
GLOBALS: Final = _field(layout.FRAME_GLOBALS)
BUILTINS: Final = _field(layout.FRAME_BUILTINS)
NAMESPACE: Final = _field(layout.FRAME_NAMESPACE)
FRAME_OBJECT: Final = _field(layout.FRAME_OBJECT)
PREVIOUS: Final = _field(layout.FRAME_PREVIOUS)
INSTRUCTION: Final = _field(layout.FRAME_INSTRUCTION)
STACK_TOP: Final = _field(layout.FRAME_STACK_TOP, PTR if layout.HAS_TAGGED_SLOTS else I32)
OWNER: Final = _field(layout.FRAME_OWNER, I8)
OWNER_WORD: Final = _field(layout.FRAME_OWNER & -s.WORD, I64)  # With its neighbours, which all start as zero.

OBJECT_BACK: Final = _field(layout.FRAME_OBJECT_BACK)
OBJECT_FRAME: Final = _field(layout.FRAME_OBJECT_FRAME)

_DATA_STACK_TOP: Final = _field(layout.THREAD_DATA_STACK_TOP)
_IS_A_NUMBER: Final = 2  # This bit of a tagged slot.
_INTERPRETER_CLEARS: Final = layout.MINOR >= 12


def slots_of(w: Writer, frame: Value) -> Value:
    return w.e.offset(frame, layout.FRAME_SLOTS)


def new_slot(w: Writer, pointer: Value) -> Value:
    """The word for a slot that owns a new reference to the object, or is empty."""
    bits = w.variable(layout.EMPTY_SLOT)
    with w.when(pointer):
        objects.incref(w.e, pointer)
        word = w.e.pure(PTRTOINT, I64, [pointer])
        if layout.HAS_TAGGED_SLOTS:  # The interpreter trusts an untagged object to be mortal.
            is_immortal = w.less(w.get(pointer, fields.REFERENCE_COUNT), 0)
            word = w.apply(OR, word, w.e.pure(ZEXT, I64, [is_immortal]))
        bits.set(word)
    return bits.get()


def release_slot(w: Writer, address: Value) -> None:
    with w.when(threads.is_counted_slot(w.e, address)):
        objects.decref(w.e, w.read(address))


def stand_at(w: Writer, frame: Value, place: Value, function: Value, slot_count: Value) -> None:
    """Fill in what takes no reference."""
    w.set(frame, GLOBALS, w.get(function, fields.FUNCTION_GLOBALS))
    w.set(frame, BUILTINS, w.get(function, fields.FUNCTION_BUILTINS))
    w.set(frame, INSTRUCTION, w.get(place, s.RUNNING))
    w.set(frame, FRAME_OBJECT, 0)
    if layout.HAS_TAGGED_SLOTS:
        w.set(frame, OWNER_WORD, 0)
        w.set(frame, STACK_TOP, w.word_at(slots_of(w, frame), slot_count))
    else:
        w.set(frame, OWNER_WORD, slot_count)
    namespace = [w.differ(w.get(place, s.HAS_NAMESPACE), 0), w.get(frame, GLOBALS), w.null]
    w.set(frame, NAMESPACE, w.e.pure(SELECT, PTR, namespace))


def has_own_namespace(w: Writer, frame: Value) -> Value:
    """Whether it has made a dictionary of its locals, as `locals()` does before 3.13."""
    namespace = w.get(frame, NAMESPACE)
    return w.both(namespace, w.differ(namespace, w.get(frame, GLOBALS)))


def free_frame(w: Writer, frame: Value) -> None:
    w.call_c("PyMem_Free", VOID, w.e.offset(frame, -s.HEADER.size))


def define_frames(module: Module) -> None:
    with define(module, "allocate", PTR, [I64]) as w:
        _allocate(w, *w.params)
    with define(module, "fill_slot", VOID, [PTR, PTR]) as w:
        w.write(w.params[0], 0, new_slot(w, w.params[1]))
    with define(module, "release_all", VOID, [PTR, I64]) as w, w.count(w.params[1]) as index:
        w.decref(w.read(w.params[0], index))
    with define(module, "new_frame", PTR, [PTR, PTR, PTR, I64]) as w:
        _new_frame(w, *w.params)
    with define(module, "push", VOID, [PTR, PTR]) as w:
        _push(w, *w.params)
    with define(module, "conclude", VOID, [PTR]) as w:
        _conclude(w, *w.params)
    with define(module, "interpret", PTR, [PTR, PTR]) as w:
        _interpret(w, *w.params)


_NO_MEMORY: Final = b"ophid: no memory for a frame"


def _allocate(w: Writer, size: Value) -> None:
    """Without a frame there is nowhere to raise `MemoryError`."""
    memory = w.call_c("PyMem_Malloc", PTR, size)
    with w.unless(memory):
        w.call_c("Py_FatalError", VOID, id(_NO_MEMORY) + layout.BYTES_DATA)
    w.give(memory)


def allocate_frame(w: Writer, slot_capacity: Value) -> Value:
    size = w.add(w.size_of(slot_capacity), s.HEADER.size + layout.FRAME_SLOTS)
    return w.e.offset(w.call("allocate", size), s.HEADER.size)


def _new_frame(w: Writer, place: Value, function: Value, objects_: Value, count: Value) -> None:
    """It takes its own references. Any locals past `count` are empty."""
    frame = allocate_frame(w, w.get(place, s.SLOT_CAPACITY))
    local_count, slots = w.get(place, s.LOCAL_COUNT), slots_of(w, frame)
    with w.count(count) as index:
        w.call("fill_slot", w.word_at(slots, index), w.read(objects_, index))
    with w.count(local_count, count) as index:
        w.write(slots, index, layout.EMPTY_SLOT)
    stand_at(
        w, frame, place, function, w.e.pure(SELECT, I64, [w.less(count, local_count), local_count, count])
    )
    w.incref(w.get(frame, NAMESPACE))
    w.call("fill_slot", FUNCTION.address(w.e, frame), function)
    w.call("fill_slot", CODE.address(w.e, frame), w.get(place, s.CODE))
    throws = w.differ(w.get(place, s.THROWS), 0)
    w.set(frame, s.RESUME_AT, w.e.pure(SELECT, PTR, [throws, w.null, w.get(place, s.RESUMING)]))
    w.set(frame, s.SETTLED_BY, w.get(place, s.SETTLER))
    w.set(frame, s.FRAME_WEIGHT, w.get(place, s.WEIGHT))
    w.set(frame, s.SIGNATURE, frame)
    w.set(frame, s.NEXT, 0)
    w.give(frame)


def _push(w: Writer, frame: Value, result: Value) -> None:
    """Give a waiting frame its callee's result, with the reference that it carries, or else the exception."""
    with w.unless(result):
        w.set(frame, s.RESUME_AT, 0)
        w.give()
    top = w.get(frame, STACK_TOP)
    if layout.HAS_TAGGED_SLOTS:
        w.set(frame, STACK_TOP, w.word_at(top, 1))
    else:
        w.set(frame, STACK_TOP, w.add(top, 1))
        top = w.word_at(slots_of(w, frame), w.e.pure(SEXT, I64, [top]))
    w.call("fill_slot", top, result)
    w.decref(result)


def _conclude(w: Writer, frame: Value) -> None:
    """If an `Ending` lies under the result on a frame's stack, call it."""
    old_top = top = w.get(frame, STACK_TOP)
    if not layout.HAS_TAGGED_SLOTS:
        top = w.word_at(slots_of(w, frame), w.e.pure(SEXT, I64, [top]))
    first = w.word_at(top, -1 - endings.WAITING)
    w.give_if(w.either(w.apply(ULT, first, slots_of(w, frame)), w.equal(w.get(frame, s.RESUME_AT), 0)))
    left, right, _, ending, result = (
        threads.load_slot(w.e, w.word_at(first, index)) for index in range(1 + endings.WAITING)
    )
    w.give_if(w.either(w.equal(ending, 0), w.apply(AND, w.e.pure(PTRTOINT, I64, [ending]), _IS_A_NUMBER)))
    w.give_if(w.differ(w.get(ending, fields.TYPE), w.pinned(endings.Ending)))
    outcome = w.call_c("PyObject_CallFunctionObjArgs", PTR, ending, left, right, result, w.null)
    w.set(frame, STACK_TOP, first if layout.HAS_TAGGED_SLOTS else w.subtract(old_top, 1 + endings.WAITING))
    with w.count(w.value(1 + endings.WAITING)) as index:
        release_slot(
            w, w.word_at(first, w.subtract(w.value(endings.WAITING), index) if layout.MINOR >= 14 else index)
        )
    with w.when(w.differ(outcome, ending)):
        w.call("push", frame, outcome)
        w.give()
    w.decref(outcome)


def _interpret(w: Writer, activation: Value, frame: Value) -> None:
    """Run a frame to its end, and free it."""
    thread, resume_at = w.get(activation, s.THREAD), w.get(frame, s.RESUME_AT)
    with w.when(resume_at):
        w.set(frame, INSTRUCTION, resume_at)
    w.set(frame, s.ACTIVATED_BY, activation)
    top = w.get(thread, _DATA_STACK_TOP)
    throws = w.e.pure(ZEXT, I32, [w.equal(resume_at, 0)])
    refund = w.e.pure(ZEXT, I32, [w.equal(w.get(frame, s.FRAME_WEIGHT), 0)])  # CPython charges one.
    w.increase(thread, threads.DEPTH_LEFT, refund)
    result = w.call_c("_PyEval_EvalFrameDefault", PTR, thread, frame, throws)
    w.set(thread, threads.DEPTH_LEFT, w.subtract(w.get(thread, threads.DEPTH_LEFT), refund))
    if _INTERPRETER_CLEARS:
        w.set(thread, _DATA_STACK_TOP, top)  # It has popped the frame, as if that lay on its data stack.
    else:
        _clear(w, frame)
    free_frame(w, frame)
    w.give(result)


def _clear(w: Writer, frame: Value) -> None:
    count, frame_object = w.e.pure(SEXT, I64, [w.get(frame, STACK_TOP)]), w.get(frame, FRAME_OBJECT)
    w.set(frame, FRAME_OBJECT, 0)
    is_outlived = w.variable(w.e.fn.boolean(False))
    with w.when(frame_object):
        is_outlived.set(w.apply(SGT, w.get(frame_object, fields.REFERENCE_COUNT), 1))
        with w.when(is_outlived.get()):
            _move_into_object(w, frame, frame_object, count)
        w.decref(frame_object)
    with w.unless(is_outlived.get()):
        w.call("release_all", slots_of(w, frame), count)
        for field in NAMESPACE, FUNCTION, CODE:
            w.decref(w.get(frame, field))


def _move_into_object(w: Writer, frame: Value, frame_object: Value, count: Value) -> None:
    w.set(frame_object, OBJECT_BACK, w.call_c("PyFrame_GetBack", PTR, frame_object))
    moved = w.e.offset(frame_object, layout.FRAME_OBJECT_DATA)
    w.call_c("memcpy", PTR, moved, frame, w.add(w.size_of(count), layout.FRAME_SLOTS))
    w.set(moved, OWNER, layout.OWNED_BY_FRAME_OBJECT)
    w.set(moved, PREVIOUS, 0)
    w.set(frame_object, OBJECT_FRAME, moved)
    with w.unless(w.call_c("PyObject_GC_IsTracked", I32, frame_object)):
        w.call_c("PyObject_GC_Track", VOID, frame_object)
