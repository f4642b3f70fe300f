"""Native routines that take a generator's slots out of it, and put them back.

While its slots are out, CPython takes the generator to be running. They may be in compiled code, or in a
plain frame on the heap that runs its shadow as far as the next `yield`. That frame finds the generator in a
slot of the frame that called it. It returns the item in a tuple, or None if the generator has ended, or LEFT
if it has only paused, so that a filter that seldom yields gives its consumer the chance to be compiled.
"""

from __future__ import annotations

from array import array
from types import CodeType, GeneratorType
from typing import Final

from ophid.ir.effects import ANY_EFFECTS, MEMORY
from ophid.ir.graph import Value
from ophid.ir.ops import AND, ASHR, MUL, SELECT, SEXT, SGT, TRUNC, UGT, ULE, ZEXT
from ophid.ir.types import I8, I32, I64, PTR, VOID, Type
from ophid.python import kinds
from ophid.python.bytecode import opcodes, records, taps
from ophid.python.bytecode.code import Bytecode, Instruction
from ophid.python.bytecode.suspensions import delegates, slots_at, stops_of
from ophid.python.cpython import api, fields, layout, objects, threads
from ophid.python.cpython.fields import Field
from ophid.python.kernels.kernel import kernel
from ophid.python.runtime import frames
from ophid.python.runtime import structures as s
from ophid.python.runtime.natives import routine
from ophid.python.runtime.open_frames import ATTACHMENTS
from ophid.python.runtime.room import has_depth
from ophid.python.runtime.writer import Writer


def _field(offset: int, type_: Type = PTR) -> Field:
    return Field(offset, type_, MEMORY)


STATE: Final = _field(layout.GENERATOR_STATE, I8)

# A place in the original code at which a generator can be suspended.
STOP: Final = s.Structure()
_CODE: Final = STOP.field(PTR)
_POINTER: Final = STOP.field(PTR)
_START: Final = STOP.field(PTR)  # The pointer of one that has not begun.
_STATE: Final = STOP.field(I8)
_SLOT_COUNT: Final = STOP.field(I64)
_LOCAL_COUNT: Final = STOP.field(I64)
_CAPACITY: Final = STOP.field(I64)
SHADOW_PLACE: Final = STOP.field(PTR)  # Where its shadow goes on from there.

# The OWNER of a generator's shadow, and the DETAIL of the tap that runs it.
STEPPING: Final = s.Structure()
STOPS: Final = STEPPING.field(PTR)
STOP_COUNT: Final = STEPPING.field(I64)
HOLDER_SLOT: Final = STEPPING.field(I64)
GATE: Final = STEPPING.field(PTR)  # That of the loop that it feeds in the end, which its own loops warm up.

# The DETAIL of a tap before a call.
DRAINING: Final = s.Structure()
DRAINER: Final = DRAINING.field(PTR)
DRAINER_SLOT: Final = DRAINING.field(I64)
MOST_HOLDERS: Final = DRAINING.field(I64)
STAND_IN: Final = DRAINING.field(PTR)  # A weak reference.

_TRIPS_TO_A_PAUSE: Final = 64
_CODE_UNIT: Final = 2
_INT_TAG: Final = 3  # From 3.15, a loop over a sequence keeps it and such an index in place of an iterator.
_INDEXED: Final = kinds.LIST | kinds.TUPLE | kinds.STR | kinds.BYTES
_COUNT: Final = _field(layout.WRAPPER_COUNT, I64)
_LARGEST_COUNT: Final = 2**62
_PAIR: Final = b"(nO)"
_CLOSE: Final = GeneratorType.close
_RAISED_STOP: Final = "generator raised StopIteration"


def pointer_at(bytecode: Bytecode, stop: Instruction) -> int:
    unit = stop.offset + 1 - layout.RESUMES_AFTER_INSTRUCTION
    return id(bytecode.code) + layout.CODE_INSTRUCTIONS + _CODE_UNIT * unit


def state_at(bytecode: Bytecode, stop: Instruction) -> int:
    if delegates(bytecode, stop):
        return layout.GENERATOR_DELEGATING
    return layout.GENERATOR_CREATED if stop.opcode is opcodes.START else layout.GENERATOR_SUSPENDED


def describe_stop(bytecode: Bytecode, stop: Instruction | None) -> array[int]:
    """None stands for a generator whose slots are out."""
    start, record = stops_of(bytecode)[0], STOP.new()
    for field, word in [
        (_CODE, id(bytecode.code)),
        (_POINTER, pointer_at(bytecode, stop or start)),
        (_START, pointer_at(bytecode, start)),
        (_STATE, layout.GENERATOR_RUNNING if stop is None else state_at(bytecode, stop)),
        (_SLOT_COUNT, 0 if stop is None else slots_at(bytecode, stop)),
        (_LOCAL_COUNT, bytecode.local_count),
        (_CAPACITY, bytecode.local_count + bytecode.code.co_stacksize),
    ]:
        record[s.index_of(field)] = word
    return record


def _frame_of(w: Writer, generator: Value) -> Value:
    return w.e.offset(generator, layout.GENERATOR_FRAME)


def _none(w: Writer) -> Value:
    return w.incref(api.pointer_to(w.e, None))


def _set_top(w: Writer, frame: Value, count: Value) -> None:
    if layout.HAS_TAGGED_SLOTS:
        w.set(frame, frames.STACK_TOP, w.word_at(frames.slots_of(w, frame), count))
    else:
        w.set(frame, frames.STACK_TOP, w.e.pure(TRUNC, I32, [count]))


def _fill_slot(w: Writer, address: Value, value: Value) -> None:
    w.call_pointer(w.value(routine("fill_slot"), PTR), VOID, address, value)


@kernel(VOID, [PTR, PTR, PTR], ANY_EFFECTS)
def fill(w: Writer, generator: Value, stop: Value, values: Value) -> None:
    """Suspend one whose slots are out. The values are borrowed, and may be tagged like a frame's."""
    frame, count = _frame_of(w, generator), w.get(stop, _SLOT_COUNT)
    with w.count(count) as index:
        slot = w.word_at(frames.slots_of(w, frame), index)
        old = w.variable(w.null)
        with w.when(w.less(index, w.get(stop, _LOCAL_COUNT))):
            old.set(threads.load_slot(w.e, slot))
        _fill_slot(w, slot, threads.load_slot(w.e, w.word_at(values, index)))
        w.decref(old.get())
    with w.when(count):
        _set_top(w, frame, count)
    w.set(frame, frames.INSTRUCTION, w.get(stop, _POINTER))
    w.set(generator, STATE, w.get(stop, _STATE))


@kernel(PTR, [PTR], ANY_EFFECTS)
def make(w: Writer, cells: Value) -> None:
    """A blueprint's maker. The cells are a stop, the generator or null, its function and its slots."""
    stop, generator = w.read(cells, 0), w.variable(w.incref(w.read(cells, 1)))
    with w.unless(generator.get()):
        generator.set(_allocate(w, stop, w.read(cells, 2)))
    fill(w.e, generator.get(), stop, w.word_at(cells, 3))
    w.give(generator.get())


def _allocate(w: Writer, stop: Value, function: Value) -> Value:
    made = w.call_c("_PyObject_GC_NewVar", PTR, id(GeneratorType), w.get(stop, _CAPACITY))
    w.give_if(w.equal(made, 0), 0)
    for offset in range(object.__basicsize__, layout.GENERATOR_FRAME + layout.FRAME_SLOTS, s.WORD):
        w.set(made, _field(offset), 0)
    for offset in 0, s.WORD:  # The name, and the qualified name.
        name = w.incref(w.get(function, _field(layout.FUNCTION_NAME + offset)))
        w.set(made, _field(layout.GENERATOR_NAME + offset), name)
    if layout.GENERATOR_CODE != layout.ABSENT:
        w.set(made, _field(layout.GENERATOR_CODE), w.incref(w.get(stop, _CODE)))
    frame, local_count = _frame_of(w, made), w.get(stop, _LOCAL_COUNT)
    _fill_slot(w, frames.FUNCTION.address(w.e, frame), function)
    _fill_slot(w, frames.CODE.address(w.e, frame), w.get(stop, _CODE))
    w.set(frame, frames.GLOBALS, w.get(function, fields.FUNCTION_GLOBALS))
    w.set(frame, frames.BUILTINS, w.get(function, fields.FUNCTION_BUILTINS))
    w.set(frame, frames.OWNER, layout.OWNED_BY_GENERATOR)
    with w.count(local_count) as index:
        w.write(frames.slots_of(w, frame), index, layout.EMPTY_SLOT)
    _set_top(w, frame, local_count)
    w.call_c("PyObject_GC_Track", VOID, made)
    return made


@kernel(VOID, [PTR, PTR, PTR], ANY_EFFECTS)
def take(w: Writer, generator: Value, stop: Value, values: Value) -> None:
    """Each value gets a reference, or null. The generator keeps its cells, or `f_locals` would crash."""
    frame, count = _frame_of(w, generator), w.get(stop, _SLOT_COUNT)
    slots = frames.slots_of(w, frame)
    w.set(generator, STATE, layout.GENERATOR_RUNNING)
    _set_top(w, frame, w.get(stop, _LOCAL_COUNT))
    with w.count(count) as index:
        slot = w.word_at(slots, index)
        value = w.incref(threads.load_slot(w.e, slot))
        w.write(values, index, value)
        is_cell = w.variable(w.e.fn.boolean(False))
        with w.when(w.both(value, w.less(index, w.get(stop, _LOCAL_COUNT)))):
            is_cell.set(objects.has_type(w.e, value, kinds.CELL))
        with w.unless(is_cell.get()):
            frames.release_slot(w, slot)
            w.write(slot, 0, layout.EMPTY_SLOT)


@kernel(VOID, [PTR, PTR], ANY_EFFECTS)
def finish(w: Writer, generator: Value, stop: Value) -> None:
    """End one whose slots are out. No handler covers its start, so closing it there only clears it."""
    w.set(_frame_of(w, generator), frames.INSTRUCTION, w.get(stop, _START))
    w.set(generator, STATE, layout.GENERATOR_SUSPENDED)
    result = w.call_c("PyObject_CallOneArg", PTR, id(_CLOSE), generator)
    with w.unless(result):
        w.call_c("PyErr_Clear", VOID)
    w.decref(result)


def _drop_idle_frame_object(w: Writer, frame: Value) -> None:
    """One is left over from each traceback, once the generator has caught an exception."""
    frame_object = w.get(frame, frames.FRAME_OBJECT)
    with w.when(frame_object):
        attachments = [w.read(w.e.offset(frame_object, offset)) for offset in ATTACHMENTS]
        with w.unless(w.either(w.differ(w.get(frame_object, fields.REFERENCE_COUNT), 1), *attachments)):
            w.set(frame, frames.FRAME_OBJECT, 0)
            w.decref(frame_object)


@kernel(PTR, [PTR, PTR, PTR], ANY_EFFECTS)
def step(w: Writer, words: Value, consumer: Value, generator: Value) -> None:
    """The handler of a tap before FOR_ITER. None leaves the step to that instruction."""
    stepping, frame = w.get(words, taps.DETAIL), _frame_of(w, generator)
    iterator = threads.load_slot(w.e, w.word_at(frames.slots_of(w, consumer), w.get(words, taps.SLOT)))
    with w.when(w.differ(iterator, generator)), w.when(w.apply(SGT, w.get(iterator, _COUNT), _LARGEST_COUNT)):
        w.give(_none(w))
    with w.when(w.less(w.get(generator, STATE), layout.GENERATOR_RUNNING)):  # It is suspended.
        _drop_idle_frame_object(w, frame)
    is_seen = w.either(w.get(frame, frames.FRAME_OBJECT), w.get(frame, frames.NAMESPACE))
    with w.unless(is_seen), w.count(w.get(stepping, STOP_COUNT)) as number:
        stop = _stop(w, stepping, number)
        is_there = w.equal(w.get(frame, frames.INSTRUCTION), w.get(stop, _POINTER))
        with w.when(w.both(is_there, w.equal(w.get(generator, STATE), w.get(stop, _STATE)))):
            if opcodes.ITERATOR_SLOTS == 2:
                _make_iterators(w, frame, stop)
            w.give(_run_shadow(w, generator, stop))
    w.give(_none(w))


def _stop(w: Writer, stepping: Value, number: Value) -> Value:
    return w.advance(w.get(stepping, STOPS), w.apply(MUL, number, STOP.size))


def _make_iterators(w: Writer, frame: Value, stop: Value) -> None:
    """It gives up the step if it cannot."""
    slots = frames.slots_of(w, frame)
    with w.count(w.get(stop, _SLOT_COUNT), w.get(stop, _LOCAL_COUNT)) as index:
        word, below = w.read(slots, index, I64), w.word_at(slots, w.subtract(index, 1))
        with w.when(w.equal(w.apply(AND, word, _INT_TAG), _INT_TAG)):
            sequence = threads.load_slot(w.e, below)
            with w.unless(objects.has_type(w.e, sequence, _INDEXED)):
                w.give(_none(w))
            iterator = w.call_c("PyObject_GetIter", PTR, sequence)
            w.give_if(w.equal(iterator, 0), 0)
            w.set(iterator, fields.ITERATOR_INDEX, w.apply(ASHR, word, _INT_TAG.bit_length()))
            frames.release_slot(w, below)
            w.write(below, 0, iterator)
            w.write(slots, index, layout.EMPTY_SLOT)


def _run_shadow(w: Writer, generator: Value, stop: Value) -> Value:
    def call(name: str, result: Type, *args: Value) -> Value:
        return w.call_pointer(w.value(routine(name), PTR), result, *args)

    count = w.get(stop, _SLOT_COUNT)
    values = call("allocate", PTR, w.size_of(w.add(count, 1)))
    take(w.e, generator, stop, values)
    w.write(values, count, api.pointer_to(w.e, None))  # What `next` sends.
    function = threads.load_slot(w.e, frames.FUNCTION.address(w.e, _frame_of(w, generator)))
    frame = call("new_frame", PTR, w.get(stop, SHADOW_PLACE), function, values, w.add(count, 1))
    call("release_all", VOID, values, count)
    w.call_c("PyMem_Free", VOID, values)
    activation = w.e.slot(s.ACTIVATION.size, s.WORD)
    w.set(activation, s.THREAD, threads.thread_state(w.e))
    result = call("interpret", PTR, activation, frame)
    with w.unless(result), w.when(w.equal(w.get(generator, STATE), layout.GENERATOR_RUNNING)):
        _finish_raising(w, generator, stop)  # The recursion limit kept the frame from starting.
    return result


def _finish_raising(w: Writer, generator: Value, stop: Value) -> None:
    exception = w.e.slot(3 * s.WORD, s.WORD)
    w.call_c("PyErr_Fetch", VOID, *[w.word_at(exception, index) for index in range(3)])
    finish(w.e, generator, stop)
    w.call_c("PyErr_Restore", VOID, *[w.read(exception, index) for index in range(3)])


@kernel(PTR, [PTR, PTR, I64, I64], ANY_EFFECTS)
def at_stop(w: Writer, probes: Value, frame: Value, number: Value, slot_count: Value) -> None:
    """The hook of a generator's shadow. In place of the number of a stop it may get one of `records`."""
    # A program can get hold of a shadow, and run it in a frame of CPython's.
    with w.when(w.equal(w.get(frame, s.SIGNATURE), frame)):
        stepping, caller = w.read(probes, records.OWNER), w.get(frame, frames.PREVIOUS)
        if layout.MINOR >= 12:  # Each entry to the interpreter has a frame of its own.
            caller = w.get(caller, frames.PREVIOUS)
        holder = w.word_at(frames.slots_of(w, caller), w.get(stepping, HOLDER_SLOT))
        iterator, slots = threads.load_slot(w.e, holder), frames.slots_of(w, frame)
        generator = taps.held_by(w, iterator, id(enumerate))
        with w.when(w.less(number, records.LOOPS + 1)):
            w.increase(w.get(stepping, GATE), s.WAIT, -1)
            is_early = w.apply(AND, w.read(probes, records.HEAT, I64), _TRIPS_TO_A_PAUSE - 1)
            with w.unless(
                w.either(is_early, w.equal(number, records.LOOPS), w.get(frame, frames.FRAME_OBJECT))
            ):
                fill(w.e, generator, _stop(w, stepping, w.subtract(w.value(records.LOOPS), number)), slots)
                w.give(w.incref(api.pointer_to(w.e, True)))
            w.give(_none(w))
        with w.when(w.less(number, 0)):
            finish(w.e, generator, w.get(stepping, STOPS))
            if layout.MINOR < 12:
                with w.when(w.equal(number, records.RAISES)):
                    _replace_stop_iteration(w, w.word_at(slots, w.subtract(slot_count, 1)))
            w.give(_none(w))
        stop = _stop(w, stepping, number)
        fill(w.e, generator, stop, slots)
        with w.when(w.differ(generator, iterator)):
            _number_item(w, iterator, threads.load_slot(w.e, w.word_at(slots, w.get(stop, _SLOT_COUNT))))
    w.give(_none(w))


def _number_item(w: Writer, numberer: Value, package: Value) -> None:
    """Do the work of `enumerate` on the item that the frame is about to return."""
    place, count = fields.TUPLE_ITEMS.address(w.e, package), w.get(numberer, _COUNT)
    pair = w.call_c("Py_BuildValue", PTR, id(_PAIR) + layout.BYTES_DATA, count, w.read(place))
    w.give_if(w.equal(pair, 0), 0)
    w.decref(w.read(place))
    w.write(place, 0, pair)
    w.set(numberer, _COUNT, w.add(count, 1))


def _replace_stop_iteration(w: Writer, slot: Value) -> None:
    """Later versions have an instruction for this."""
    raised = w.read(slot)
    with w.when(w.call_c("PyErr_GivenExceptionMatches", I32, raised, id(StopIteration))):
        message = w.pinned(_RAISED_STOP)
        error = w.call_c("PyObject_CallOneArg", PTR, id(RuntimeError), message)
        w.give_if(w.equal(error, 0), 0)
        w.call_c("PyException_SetCause", VOID, error, w.incref(raised))
        w.call_c("PyException_SetContext", VOID, error, raised)
        w.write(slot, 0, error)


@kernel(PTR, [PTR, PTR, PTR], ANY_EFFECTS)
def substitute(w: Writer, words: Value, frame: Value, generator: Value) -> None:
    """The handler of a tap before a call. It puts the stand-in in the builtin's place."""
    draining = w.get(words, taps.DETAIL)
    slot = w.word_at(frames.slots_of(w, frame), w.get(draining, DRAINER_SLOT))
    stand_in = w.get(w.get(draining, STAND_IN), _field(layout.WEAK_REFERENT))
    holders = w.get(generator, _field(layout.OBJECT_COUNT, I32))
    with w.unless(
        w.either(
            w.differ(threads.load_slot(w.e, slot), w.get(draining, DRAINER)),
            w.equal(stand_in, id(None)),
            w.equal(has_depth(w, threads.thread_state(w.e)), 0),  # It would run plainly, and so count.
            w.apply(SGT, holders, w.e.pure(TRUNC, I32, [w.get(draining, MOST_HOLDERS)])),
        )
    ):
        frames.release_slot(w, slot)
        _fill_slot(w, slot, stand_in)
    w.give(_none(w))


@kernel(I64, [PTR, PTR], MEMORY.read)
def held_by_caller(w: Writer, activation: Value, generator: Value) -> None:
    """For a root: how many references to it the frame that waits for the root is sure to own."""
    frame, count = w.read(w.get(activation, s.CURRENT_FRAME)), w.variable(0)
    w.give_if(w.equal(frame, 0), 0)
    code, slots = threads.load_slot(w.e, frames.CODE.address(w.e, frame)), frames.slots_of(w, frame)
    w.give_if(w.differ(w.get(code, fields.TYPE), id(CodeType)), 0)
    local_count, stack_size = [
        w.e.pure(SEXT, I64, [w.get(code, _field(offset, I32))])
        for offset in (layout.CODE_LOCAL_COUNT, layout.CODE_STACK_SIZE)
    ]
    end, top = w.variable(w.word_at(slots, local_count)), w.get(frame, frames.STACK_TOP)
    if not layout.HAS_TAGGED_SLOTS:  # While it calls C, its top is not saved, but its arguments show it.
        saved = w.word_at(slots, w.e.pure(SEXT, I64, [top]))
        top = w.e.pure(SELECT, PTR, [w.less(top, 0), w.get(activation, s.ARGUMENTS_END), saved])
    with w.when(w.both(w.apply(UGT, top, end.get()), w.apply(ULE, top, w.word_at(end.get(), stack_size)))):
        end.set(top)
    slot = w.variable(slots)
    with w.repeat():
        w.stop_unless(w.apply(UGT, end.get(), slot.get()))
        count.set(w.add(count.get(), w.e.pure(ZEXT, I64, [w.equal(w.read(slot.get()), generator)])))
        slot.set(w.word_at(slot.get(), 1))
    w.give(count.get())
