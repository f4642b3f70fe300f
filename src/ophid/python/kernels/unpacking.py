"""Unpacking any iterable. Unlike the other kernels this runs Python code, so it is given an open call."""

from functools import cache

from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.types import I1, I64, PTR, VOID
from ophid.python.cpython import api, fields
from ophid.python.kernels.kernel import kernel
from ophid.python.runtime.writer import Writer


@cache
def complaints(count: int) -> tuple[str, ...]:
    """By how many items had been taken when it went wrong."""
    too_few = [f"not enough values to unpack (expected {count}, got {taken})" for taken in range(count)]
    return (*too_few, f"too many values to unpack (expected {count})")


@kernel(I1, [PTR, I64, PTR, PTR], ANY_EFFECTS)
def unpack(w: Writer, iterable: Value, count: Value, cells: Value, messages: Value) -> None:
    """Each cell gets a reference. Or it gives false, having raised. The iterable has `__iter__`."""
    iterator, taken = w.call_c("PyObject_GetIter", PTR, iterable), w.variable(0)
    w.give_if(w.equal(iterator, 0), 0)
    with w.repeat():
        item, is_full = w.call_c("PyIter_Next", PTR, iterator), w.equal(taken.get(), count)
        with w.unless(item):
            w.stop_unless(w.equal(w.call_c("PyErr_Occurred", PTR), 0))
            with w.when(is_full):
                w.decref(iterator)
                w.give(1)
        is_wrong = w.either(w.equal(item, 0), is_full)
        with w.when(is_wrong):
            w.decref(item)
            message = w.read(fields.TUPLE_ITEMS.address(w.e, messages), taken.get())
            w.call_c("PyErr_SetObject", VOID, api.pointer_to(w.e, ValueError), message)
        w.stop_unless(w.equal(is_wrong, 0))
        w.write(cells, taken.get(), item)
        taken.set(w.add(taken.get(), 1))
    with w.count(taken.get()) as index:
        w.decref(w.read(cells, w.subtract(w.subtract(taken.get(), index), 1)))
    w.decref(iterator)
    w.give(0)
