"""Changing a list.

A store of a number that has no box yet reuses the box of the one that it displaces, if only the list holds
that. So `xs[i] += 0.5` allocates nothing.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import F64, I1, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, integers, layout, numbers, objects
from ophid.python.cpython.native import Routines, begin_routine, fork, join
from ophid.python.ops import BOX, INT_ARITHMETIC
from ophid.python.paths import raw
from ophid.python.paths.cases import prove_seen, require
from ophid.python.paths.sequences import Sequence
from ophid.python.translate.builder import Builder, Operand
from ophid.python.translate.frame import identity_of

_MAX_SHARED_INT: Final = 1024  # CPython keeps one object for each int from -5 to at most this.
_ONE_DIGIT: Final = 1 << 3 if layout.INT_HEADER_IS_TAGGED else 1  # The header of a positive int.
_RESIZES: Final = Effects([heaps.LIST, *heaps.ALLOCATES.reads], [heaps.LIST, *heaps.ALLOCATES.writes])
_REPLACES: Final = Effects(
    [heaps.LIST_INERT_ITEM, heaps.REFERENCE_COUNT, *heaps.ALLOCATES.reads],
    [heaps.LIST_INERT_ITEM, *heaps.ALLOCATES.writes],
)
_ROWS: Final = kinds.LIST | kinds.TUPLE | kinds.ARRAY | kinds.NDARRAY


def load(b: Builder, sequence: Sequence, index: Value) -> Value:
    """A row is checked at once. Then stores of numbers neither disturb its load nor make it need a count."""
    seen, guess = b.result_kinds(), b.guess("row", "an item was not a sequence like the others")
    if not kinds.within(seen, _ROWS) or guess.has_failed:
        return sequence.load(index)
    return b.narrow(b.borrow(sequence.address(index), heaps.LIST_ROW), seen, guess)


def store(b: Builder, sequence: Sequence, index: Value, item: Operand) -> None:
    e, slot = b.ir, sequence.address(index)
    displaced, heap = _guess_displaced(b, slot, item), heaps.LIST_ITEM
    if displaced != kinds.OBJECT:
        prove_seen(b, item)
        heap, number = heaps.LIST_INERT_ITEM, _unboxed(b, item)
        if number is not None:
            b.throw_unless(
                _call(e, "store_float" if number.type is F64 else "store_int", [slot, number], _REPLACES)
            )
            return
    old = e.load(PTR, slot, 8, heaps.LIST_ITEM)
    e.store(slot, b.share(item.value), 8, heap)
    b.release(b.adopt(old, displaced))


def _guess_displaced(b: Builder, slot: Value, item: Operand) -> int:
    """The kinds of the item in a slot. If they are inert, freeing it changes nothing that a loop reads."""
    if kinds.within(item.kinds, kinds.INERT):
        alike = item.kinds | kinds.INT if item.kinds & kinds.INT else item.kinds
        for name, guess in (
            ("alike", alike),
            ("plain", alike | kinds.INT | kinds.FLOAT | kinds.BOOL | kinds.NONE),
        ):
            if not b.guess(name, "").has_failed:
                is_so = objects.has_kinds(b.ir, b.ir.load(PTR, slot, 8, heaps.LIST_ITEM), guess)
                b.guard(is_so, name, "a store displaced another type of item")
                return guess
    return kinds.OBJECT


def _unboxed(b: Builder, item: Operand) -> Value | None:
    """The raw value of a number that this code has computed."""
    if identity_of(item.value).op not in (BOX, INT_ARITHMETIC, ops.PHI) or b.guess("number", "").has_failed:
        return None
    if item.kinds == kinds.FLOAT:
        number = b.unbox(item, kinds.FLOAT)
        b.guard(b.ir.binary(ops.FORD, number, number), "number", "a NaN needed its own object")
        return number
    return b.unbox(item, kinds.INT64) if kinds.within(item.kinds, kinds.INT64) else None


def append(b: Builder, target: Value, item: Value) -> None:
    b.throw_unless(_call(b.ir, "append", [b.address_of(target), b.share(item)], _RESIZES))


def pop(b: Builder, target: Operand) -> Value:
    require(target.kinds == kinds.LIST)
    e, header = b.ir, b.address_of(b.check(target, kinds.LIST))
    b.guard(raw.with_int(e, ops.NE, fields.LIST_SIZE.load(e, header), 0), "empty", "a list was empty")
    return b.take(api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address("pop")), PTR, [header], _RESIZES))


def _call(e: Emitter, name: str, args: list[Value], effects: Effects) -> Value:
    """Whether there was enough memory."""
    return api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address(name)), I1, args, effects)


def _define(module: Module) -> None:
    _define_append(begin_routine(module, "append", I1, [PTR, PTR]))
    _define_pop(begin_routine(module, "pop", PTR, [PTR]))
    _define_store_float(begin_routine(module, "store_float", I1, [PTR, F64]))
    _define_store_int(begin_routine(module, "store_int", I1, [PTR, I64]))


def _slot(e: Emitter, target: Value, index: Value) -> Value:
    return raw.advance(e, fields.LIST_ITEMS.load(e, target), index, raw.word(e, 8))


def _define_append(e: Emitter) -> None:
    """It takes over the item's reference."""
    target, item = e.fn.params
    size = fields.LIST_SIZE.load(e, target)
    full = fork(e, e.binary(ops.SLT, size, fields.LIST_CAPACITY.load(e, target)), True)
    e.store(_slot(e, target, size), item, 8)
    fields.LIST_SIZE.store(e, target, raw.with_int(e, ops.ADD, size, 1))
    e.ret([e.fn.boolean(True)])
    e.enter(full)
    status = api.call(e, "PyList_Append", I32, [target, item])
    objects.decref(e, item)
    e.ret([raw.with_int(e, ops.EQ, status, 0)])


def _define_pop(e: Emitter) -> None:
    """A list that is less than half full shrinks, as in CPython."""
    target, null = e.fn.params[0], e.fn.const(PTR, 0)
    size = fields.LIST_SIZE.load(e, target)
    last = raw.with_int(e, ops.SUB, size, 1)
    item = e.load(PTR, _slot(e, target, last), 8)
    half = raw.with_int(e, ops.ASHR, fields.LIST_CAPACITY.load(e, target), 1)
    sparse = fork(e, e.binary(ops.SGE, last, half), True)
    fields.LIST_SIZE.store(e, target, last)
    e.ret([item])
    e.enter(sparse)
    objects.incref(e, item)
    status = api.call(e, "PyList_SetSlice", I32, [target, last, size, null])
    failed = fork(e, raw.with_int(e, ops.EQ, status, 0), True)
    e.ret([item])
    e.enter(failed)
    objects.decref_shared(e, item)
    e.ret([null])


def _is_sole(e: Emitter, old: Value, kind: int) -> Value:
    is_unshared = raw.with_int(e, ops.EQ, fields.REFERENCE_COUNT.load(e, old), 1)
    return raw.both(e, is_unshared, objects.has_type(e, old, kind))


def _define_store_float(e: Emitter) -> None:
    slot, number = e.fn.params
    old = e.load(PTR, slot, 8)
    shared = fork(e, _is_sole(e, old, kinds.FLOAT), True)
    e.store(e.offset(old, layout.SCALAR_VALUE), number, 8)
    e.ret([e.fn.boolean(True)])
    e.enter(shared)
    _return_replaced(e, slot, old, numbers.box(e, number, kinds.FLOAT))


def _define_store_int(e: Emitter) -> None:
    """It reuses a box only where both numbers have the same header: positive, with one digit."""
    slot, number = e.fn.params
    old = e.load(PTR, slot, 8)
    above_shared = raw.with_int(e, ops.SUB, number, _MAX_SHARED_INT + 1)
    is_one_digit = raw.with_int(e, ops.ULT, above_shared, (1 << layout.DIGIT_BITS) - _MAX_SHARED_INT - 1)
    unfit = fork(e, raw.both(e, is_one_digit, _is_sole(e, old, kinds.INT)))
    header = integers.HEADER.load(e, old)
    unlike = fork(e, raw.with_int(e, ops.EQ, header, _ONE_DIGIT), True)
    e.store(e.offset(old, layout.INT_DIGITS), raw.resize(e, number, I32), 4)
    e.ret([e.fn.boolean(True)])
    join(e, [unfit, unlike])
    _return_replaced(e, slot, old, numbers.box(e, number, kinds.INT64))


def _return_replaced(e: Emitter, slot: Value, old: Value, new: Value) -> None:
    failed = fork(e, objects.is_bound(e, new), True)
    e.store(slot, new, 8)
    objects.decref(e, old)
    e.ret([e.fn.boolean(True)])
    e.enter(failed)
    e.ret([e.fn.boolean(False)])


_ROUTINES: Final = Routines("lists", _define)
