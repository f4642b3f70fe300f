"""Storing a raw number over another object, whose box is used again if nothing else has it."""

from array import array
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Heap
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.types import F64, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, integers, layout, numbers, objects
from ophid.python.cpython.native import fork, join
from ophid.python.kernels.kernel import kernel
from ophid.python.runtime.writer import Writer

FREED: Final[int] = kinds.INT | kinds.FLOAT

# Tables of lengths, counts and indices are full of such ints, so lists share one box for each.
SHARED: Final = 1 << 13
_BOXES: Final = array("Q", bytes(8 * SHARED))

_MAX_SHARED_INT: Final = 1024  # CPython keeps one object for each int from -5 to at most this.
_ONE_DIGIT: Final = 1 << 3 if layout.INT_HEADER_IS_TAGGED else 1  # The header of a positive int.


def give_if_reused(w: Writer, old: Value, number: Value, result: int) -> None:
    """That of an int is reused only where both numbers have the same header: positive, with one digit."""
    is_alike = objects.has_type(w.e, old, kinds.FLOAT if number.type is F64 else kinds.INT)
    with w.when(w.equal(w.get(old, fields.REFERENCE_COUNT), 1)), w.when(is_alike):
        if number.type is F64:
            w.e.store(w.e.offset(old, layout.SCALAR_VALUE), number, 8)
            w.give(result)
            return
        is_one_digit = _has_one_digit(w.e, number, _MAX_SHARED_INT + 1)
        with w.when(is_one_digit), w.when(w.equal(w.get(old, integers.HEADER), _ONE_DIGIT)):
            w.e.store(w.e.offset(old, layout.INT_DIGITS), w.e.pure(ops.TRUNC, I32, [number]), 4)
            w.give(result)


def store_in_line(e: Emitter, slot: Value, number: Value) -> list[Block]:
    """The usual cases of `lists.store_number`, over a number of the same type.

    It gives the blocks where the store is done, and goes on where it is not.
    """
    old, done = e.load(PTR, slot, 8, heaps.LIST_ITEM), []
    count = fields.REFERENCE_COUNT.load(e, old)
    is_sole = e.binary(ops.EQ, count, e.fn.const(count.type, 1))
    misses = [fork(e, is_sole, number.type is F64)]
    if number.type is F64:
        e.store(e.offset(old, layout.SCALAR_VALUE), number, 8, heaps.LIST_INERT_ITEM)
    else:
        held_elsewhere = misses.pop()
        misses.append(fork(e, _has_one_digit(e, number, _MAX_SHARED_INT + 1), True))
        misses.append(
            fork(e, e.binary(ops.EQ, integers.HEADER.load(e, old), e.fn.const(I64, _ONE_DIGIT)), True)
        )
        e.store(e.offset(old, layout.INT_DIGITS), e.pure(ops.TRUNC, I32, [number]), 4, heaps.LIST_INERT_ITEM)
        done.append(e.block)
        e.enter(held_elsewhere)
        misses.append(fork(e, e.binary(ops.ULT, number, e.fn.const(I64, SHARED)), True))
        box = e.load(PTR, _place_of(e, number), 8, heaps.ALLOCATOR)
        misses.append(fork(e, objects.is_bound(e, box), True))
        objects.decref_shared(e, old)
        objects.incref(e, box)
        e.store(slot, box, 8, heaps.LIST_INERT_ITEM)
    done.append(e.block)
    join(e, misses)
    return done


def _has_one_digit(e: Emitter, number: Value, least: int) -> Value:
    above = e.binary(ops.SUB, number, e.fn.const(I64, least))
    return e.binary(ops.ULT, above, e.fn.const(I64, (1 << layout.DIGIT_BITS) - least))


def share(w: Writer, number: Value, box: Value) -> None:
    """Enter a new box in the table, if it is of a modest int. It then lives for good."""
    with w.when(w.apply(ops.ULT, number, SHARED)), w.when(box), w.unless(w.read(_place_of(w.e, number))):
        w.write(_place_of(w.e, number), 0, w.incref(box))


def _place_of(e: Emitter, number: Value) -> Value:
    offset = e.binary(ops.SHL, number, e.fn.const(I64, 3))
    return e.pure(ops.PTRADD, PTR, [e.fn.const(PTR, _BOXES.buffer_info()[0]), offset])


def swap_number(e: Emitter, slot: Value, number: Value, heap: Heap) -> Value:
    """Gives the reference that it displaced, or null if that was to nothing or to one of the `FREED`."""
    call = (_SWAP_FLOAT if number.type is F64 else _SWAP_INT)(e, slot, number)
    call.effects = heaps.allocating([], [heap])
    return call


def _swap(w: Writer, slot: Value, number: Value) -> None:
    old = w.read(slot)
    with w.when(old):
        give_if_reused(w, old, number, 0)
    box = numbers.box(w.e, number, kinds.FLOAT if number.type is F64 else kinds.INT64)
    w.write(slot, 0, objects.allocated(w.e, box))
    w.give_if(w.equal(old, 0), 0)
    with w.when(objects.has_type(w.e, old, FREED)):
        objects.decref(w.e, old, FREED)
        w.give(0)
    w.give(old)


_SWAP_FLOAT: Final = kernel(PTR, [PTR, F64], heaps.ALLOCATES)(_swap)
_SWAP_INT: Final = kernel(PTR, [PTR, I64], heaps.ALLOCATES)(_swap)
