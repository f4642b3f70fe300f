"""Storing a raw number over another object, whose box is used again if nothing else has it."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Heap
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import F64, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, integers, layout, numbers, objects
from ophid.python.kernels.kernel import kernel
from ophid.python.runtime.writer import Writer

FREED: Final[int] = kinds.INT | kinds.FLOAT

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
        above_shared = w.subtract(number, _MAX_SHARED_INT + 1)
        is_one_digit = w.apply(ops.ULT, above_shared, (1 << layout.DIGIT_BITS) - _MAX_SHARED_INT - 1)
        with w.when(is_one_digit), w.when(w.equal(w.get(old, integers.HEADER), _ONE_DIGIT)):
            w.e.store(w.e.offset(old, layout.INT_DIGITS), w.e.pure(ops.TRUNC, I32, [number]), 4)
            w.give(result)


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
