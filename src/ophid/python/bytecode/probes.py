"""The native side of a shadow: what runs when it negates its table. `records` has the table's layout."""

import types
import weakref
from typing import Any, Final, final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.module import Module
from ophid.ir.ops import ADD, AND, EQ, LSHR, NE, OR, PTRADD, PTRTOINT, SELECT, SGE, SHL, SUB, ULT, UMIN, ZEXT
from ophid.ir.types import I32, I64, PTR, VOID, Type
from ophid.python import kinds
from ophid.python.bytecode import records
from ophid.python.cpython import (
    api,
    containers,
    fields,
    instances,
    integers,
    layout,
    memory,
    objects,
    routines,
    shapes,
    threads,
)
from ophid.python.cpython.native import Routines, begin_routine, fork, join, merge


@final
class ProbeTable(bytearray):
    """A constant of the shadow, so it lives as long as a frame or a traceback can reach that code."""

    __slots__ = ("holders",)
    __hash__ = object.__hash__  # type: ignore[assignment]  # A code object hashes its constants.

    def __init__(self) -> None:
        numbers = memory.read_word(id(ProbeTable) + layout.TYPE_AS_NUMBER)
        memory.write_word(numbers + layout.NUMBER_NEGATIVE, _ROUTINES.address("probe"))
        # For each call: a weak reference to its latest callee, a method descriptor, or None.
        # After those come the lists of classes and of functions.
        self.holders: list[object] = []

    def references(self, index: int) -> Any:
        """The list that a word points to."""
        return memory.read_object(memory.read_word(id(self) + layout.BYTEARRAY_DATA) + 8 * index)

    def callee(self, index: int) -> object:
        holder = self.holders[index]
        return holder() if type(holder) is weakref.ref else holder


def move_slots_out(e: Emitter, frame: Value, slot_count: Value, destination: Value) -> None:
    """For a hook that makes the shadow leave: each word of `destination` gets an owned object, or null.

    The frame gets None in their place, but keeps its cells, or `f_locals` would crash. It branches.
    """
    index, done = _begin_count(e, e.fn.const(I64, 0), slot_count)
    address = _slot_address(e, frame, index)
    value = threads.load_slot(e, address)
    e.store(_element(e, destination, index), value, 8)
    objects.incref(e, value, may_be_null=True)
    cell = fork(e, objects.has_kinds(e, value, kinds.ANYTHING & ~kinds.CELL, kinds.ANYTHING))
    borrowed = fork(e, threads.is_counted_slot(e, address))
    objects.decref_shared(e, value)
    join(e, [e.block, borrowed])
    threads.store_none(e, address)
    join(e, [e.block, cell])
    _end_count(e, index, 1, done)


def _begin_count(e: Emitter, start: Value, stop: Value) -> tuple[Value, Block]:
    join(e, [e.block])
    index = merge(e, [start])
    return index, fork(e, e.binary(ULT, index, stop))


def _end_count(e: Emitter, index: Value, step: int, done: Block) -> None:
    index.add_arg(e.binary(ADD, index, e.fn.const(I64, step)))
    e.jump(index.block)
    e.enter(done)


def _element(e: Emitter, words: Value, index: Value) -> Value:
    return e.pure(PTRADD, PTR, [words, e.binary(SHL, index, e.fn.const(I64, 3))])


def _slot_address(e: Emitter, frame: Value, index: Value) -> Value:
    return _element(e, e.offset(frame, layout.FRAME_SLOTS), index)


def _get(e: Emitter, words: Value, index: int, type_: Type = I64) -> Value:
    return e.load(type_, e.offset(words, 8 * index), 8)


def _set(e: Emitter, words: Value, index: int, value: Value) -> None:
    e.store(e.offset(words, 8 * index), value, 8)


def _add_bits(e: Emitter, words: Value, index: int, bits: Value) -> None:
    _set(e, words, index, e.binary(OR, _get(e, words, index), bits))


def _increment(e: Emitter, words: Value, index: int) -> Value:
    count = e.binary(ADD, _get(e, words, index), e.fn.const(I64, 1))
    _set(e, words, index, count)
    return count


def _equals(e: Emitter, value: Value, number: int) -> Value:
    return e.binary(EQ, value, e.fn.const(value.type, number))


def _has_bits(e: Emitter, value: Value, bits: int) -> Value:
    return e.binary(NE, e.binary(AND, value, e.fn.const(I64, bits)), e.fn.const(I64, 0))


def _choose(e: Emitter, condition: Value, if_true: int, if_false: int) -> Value:
    return e.pure(SELECT, I64, [condition, e.fn.const(I64, if_true), e.fn.const(I64, if_false)])


def _define(module: Module) -> None:
    e = begin_routine(module, "probe", PTR, [PTR])
    words = fields.BYTEARRAY_DATA.load(e, e.fn.params[0])
    frame = e.load(PTR, threads.current_frame_address(e, threads.thread_state(e)), 8)
    ends = [fork(e, objects.is_bound(e, frame))]
    code = threads.load_slot(e, e.offset(frame, layout.FRAME_CODE))
    ends.append(fork(e, e.binary(EQ, code, _get(e, words, records.CODE, PTR))))
    entry = _entry_at(e, words, frame, code)
    # Otherwise the program has found the table, and negated it.
    ends.append(fork(e, _has_bits(e, entry, ~0)))
    index = e.binary(LSHR, entry, e.fn.const(I64, 1))
    probe = _element(e, words, index)
    _fill_records(e, words, frame, index, _get(e, probe, records.END))

    counts = fork(e, _has_bits(e, entry, 1))
    ends.append(fork(e, e.binary(SGE, _increment(e, words, records.HEAT), _get(e, words, records.LIMIT))))
    args = [words, frame, _get(e, probe, records.SITE), _get(e, probe, records.SLOT_COUNT)]
    e.ret([api.call_pointer(e, _get(e, words, records.HOOK, PTR), PTR, args)])

    e.enter(counts)
    _increment(e, probe, records.RUNS)
    _report_function(e, words, frame, _get(e, probe, records.FUNCTION_END))
    ends.append(fork(e, _has_bits(e, _get(e, probe, records.CALLEE_SLOT), ~0)))
    _note_callee(e, words, probe, _find_callee(e, frame, probe))
    join(e, [*ends, e.block])
    none = api.pointer_to(e, None)
    objects.incref(e, none)
    e.ret([none])


def _entry_at(e: Emitter, words: Value, frame: Value, code: Value) -> Value:
    first = e.pure(PTRTOINT, I64, [e.offset(code, layout.CODE_INSTRUCTIONS)])
    distance = e.binary(SUB, e.load(I64, e.offset(frame, layout.FRAME_INSTRUCTION), 8), first)
    entries = _element(e, words, _get(e, words, records.UNITS))
    address = e.pure(PTRADD, PTR, [entries, e.binary(ADD, distance, distance)])
    return e.pure(ZEXT, I64, [e.load(I32, address, 4)])


def _fill_records(e: Emitter, words: Value, frame: Value, probe: Value, end: Value) -> None:
    index, done = _begin_count(e, e.binary(ADD, probe, e.fn.const(I64, records.PROBE_SIZE)), end)
    record = _element(e, words, index)
    value = threads.load_slot(e, _slot_address(e, frame, _get(e, record, records.SLOT)))
    kind = routines.kinds_of(e, value)
    _add_bits(e, record, records.KINDS, kind)
    not_int = fork(e, _has_bits(e, kind, kinds.INT))
    is_small = integers.is_small(e, integers.HEADER.load(e, value))
    _add_bits(e, record, records.DETAILS, _choose(e, is_small, 0, records.SAW_WIDE))
    ends = [e.block]
    e.enter(not_int)
    not_ndarray = fork(e, _equals(e, kind, kinds.NDARRAY))
    _add_bits(e, record, records.DETAILS, _ndarray_details(e, value))
    ends.append(e.block)
    e.enter(not_ndarray)
    not_other = fork(e, _equals(e, kind, kinds.OTHER))
    _note_class(e, words, record, value)
    ends.append(e.block)
    e.enter(not_other)
    ends.append(fork(e, _equals(e, kind, kinds.ARRAY)))
    _add_bits(e, record, records.DETAILS, _array_details(e, value))
    join(e, [*ends, e.block])
    _end_count(e, index, records.RECORD_SIZE, done)


def _note_class(e: Emitter, words: Value, record: Value, value: Value) -> None:
    type_ = fields.TYPE.load(e, value)
    flags = fields.TYPE_FLAGS.load(e, type_)
    is_class = _has_bits(e, flags, shapes.IS_METACLASS)
    _add_bits(e, record, records.DETAILS, _choose(e, is_class, records.SAW_CLASS, records.SAW_INSTANCE))
    unmanaged = fork(e, _has_bits(e, flags, shapes.MANAGES_DICT))
    _add_bits(e, record, records.DETAILS, _choose(e, instances.has_no_dict(e, value), 0, records.SAW_LOOSE))
    join(e, [e.block, unmanaged])
    _list_once(e, words, e.offset(record, 8 * records.CLASSES), e.pure(SELECT, PTR, [is_class, value, type_]))


def _list_once(e: Emitter, words: Value, place: Value, target: Value) -> None:
    """Add a weak reference to the list in this place, which is made on first use."""
    listed = fork(e, objects.is_null(e, e.load(PTR, place, 8)))
    made = api.call(e, "PyList_New", PTR, [e.fn.const(I64, 0)])
    failures = _append(e, _get(e, words, records.HOLDERS, PTR), made)
    e.store(place, made, 8)
    join(e, [e.block, listed])
    references = e.load(PTR, place, 8)
    count = fields.LIST_SIZE.load(e, references)
    ends = [fork(e, e.binary(ULT, count, e.fn.const(I64, records.MOST_LISTED + 1)))]
    index, absent = _begin_count(e, e.fn.const(I64, 0), count)
    reference = e.load(PTR, _element(e, fields.LIST_ITEMS.load(e, references), index), 8)
    ends.append(fork(e, e.binary(NE, e.load(PTR, e.offset(reference, layout.WEAK_REFERENT), 8), target)))
    _end_count(e, index, 1, absent)
    failures += _append(e, references, api.call(e, "PyWeakref_NewRef", PTR, [target, e.fn.const(PTR, 0)]))
    ends.append(e.block)
    join(e, failures)
    api.call(e, "PyErr_Clear", VOID, [])
    join(e, [*ends, e.block])


def _append(e: Emitter, list_: Value, made: Value) -> list[Block]:
    """Hand over what has just been made. Returns the blocks where there was no memory."""
    failures = [fork(e, objects.is_bound(e, made))]
    status = api.call(e, "PyList_Append", I32, [list_, made])
    api.call(e, "Py_DecRef", VOID, [made])
    return [*failures, fork(e, _equals(e, status, 0))]


def _ndarray_details(e: Emitter, ndarray: Value) -> Value:
    dtype = fields.NDARRAY_DTYPE.load(e, ndarray)
    element = routines.look_up(e, e.pure(PTRTOINT, I64, [fields.DTYPE_SCALAR_TYPE.load(e, dtype)]))
    is_known = e.binary(AND, _has_bits(e, element, kinds.NP_SCALAR), containers.is_native_order(e, dtype))
    element = e.pure(SELECT, I64, [is_known, element, e.fn.const(I64, kinds.OTHER)])
    ndim = e.pure(ZEXT, I64, [fields.NDARRAY_NDIM.load(e, ndarray)])
    ndim = e.binary(UMIN, ndim, e.fn.const(I64, records.TOO_MANY_AXES))
    rank = e.binary(SHL, e.fn.const(I64, 1 << records.RANK_SHIFT), ndim)
    strided = _choose(e, containers.is_contiguous(e, ndarray), 0, records.STRIDED)
    return e.binary(OR, e.binary(OR, element, rank), strided)


def _array_details(e: Emitter, array: Value) -> Value:
    bit = routines.look_up(e, e.pure(PTRTOINT, I64, [fields.ARRAY_DESCRIPTOR.load(e, array)]))
    bit = e.binary(UMIN, bit, e.fn.const(I64, records.OTHER_TYPECODE))
    return e.binary(SHL, bit, e.fn.const(I64, records.TYPECODE_SHIFT))


def _report_function(e: Emitter, words: Value, frame: Value, end: Value) -> None:
    ends = [fork(e, _has_bits(e, end, ~0))]
    defined = _get(e, words, records.DEFINED, PTR)
    ends.append(fork(e, objects.is_bound(e, defined)))
    function = threads.load_slot(e, e.offset(_slot_address(e, frame, end), -8))
    ends.append(fork(e, _equals(e, api.call_pointer(e, defined, I32, [function]), 0)))
    e.ret([e.fn.const(PTR, 0)])
    join(e, ends)


def _find_callee(e: Emitter, frame: Value, probe: Value) -> Value:
    second = _slot_address(e, frame, _get(e, probe, records.CALLEE_SLOT))
    first = threads.load_slot(e, e.offset(second, -8))
    callee = e.pure(SELECT, PTR, [objects.is_null(e, first), threads.load_slot(e, second), first])
    plain = fork(e, objects.has_type(e, callee, kinds.METHOD))
    function = fields.METHOD_FUNCTION.load(e, callee)
    join(e, [e.block, plain])
    return merge(e, [function, callee])


def _note_callee(e: Emitter, words: Value, probe: Value, callee: Value) -> None:
    holder = _new_holder(e, callee)  # First, since a collection may run other probes, which move the holders.
    holders = fields.LIST_ITEMS.load(e, _get(e, words, records.HOLDERS, PTR))
    place = _element(e, holders, _get(e, probe, records.CALLEE_HOLDER))
    old = e.load(PTR, place, 8)
    e.store(place, holder, 8)
    is_unknown = objects.has_type(e, holder, kinds.NONE)
    # While `old` lives, CPython gives out that same weak reference to the same object.
    same = fork(e, e.binary(OR, e.binary(NE, old, holder), is_unknown))
    _note_change(e, words, probe, callee, is_unknown)
    join(e, [e.block, same])
    objects.decref(e, old)


def _new_holder(e: Emitter, callee: Value) -> Value:
    """Instances are left alone, since a program may count the weak references to them."""
    type_ = fields.TYPE.load(e, callee)
    is_class = _has_bits(e, fields.TYPE_FLAGS.load(e, type_), shapes.IS_METACLASS)
    is_routine = _has_bits(e, routines.kinds_of(e, callee), kinds.FUNCTION | kinds.BUILTIN)
    other = fork(e, e.binary(OR, is_class, is_routine))
    reference = api.call(e, "PyWeakref_NewRef", PTR, [callee, e.fn.const(PTR, 0)])
    made = fork(e, objects.is_null(e, reference))
    api.call(e, "PyErr_Clear", VOID, [])
    join(e, [e.block, other])
    is_descriptor = e.binary(EQ, type_, api.pointer_to(e, types.MethodDescriptorType))
    strong = e.pure(SELECT, PTR, [is_descriptor, callee, api.pointer_to(e, None)])
    objects.incref(e, strong)
    join(e, [made, e.block])
    return merge(e, [reference, strong])


def _note_change(e: Emitter, words: Value, probe: Value, callee: Value, is_unknown: Value) -> None:
    is_function = _equals(e, routines.kinds_of(e, callee), kinds.FUNCTION)
    other = fork(e, is_function)
    code = e.pure(PTRTOINT, I64, [fields.FUNCTION_CODE.load(e, callee)])
    join(e, [e.block, other])
    code, last = merge(e, [code, e.fn.const(I64, 1)]), _get(e, probe, records.CALLEE_CODE)
    _set(e, probe, records.CALLEE_CODE, code)
    is_closure = e.binary(AND, is_function, e.binary(EQ, code, last))
    is_alike = e.binary(OR, is_closure, _equals(e, last, 0))
    _add_bits(
        e, probe, records.MANY_CALLEES, e.binary(OR, _choose(e, is_alike, 0, 1), _choose(e, is_unknown, 1, 0))
    )
    known = fork(e, e.binary(AND, is_function, e.binary(NE, code, last)))
    _list_once(e, words, e.offset(probe, 8 * records.FUNCTIONS), callee)
    join(e, [e.block, known])


_ROUTINES: Final = Routines("probes", _define)
