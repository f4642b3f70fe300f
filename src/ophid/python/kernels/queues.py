"""`heapq` and `bisect`. Each first finds where the items will go, and then moves them as CPython would."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import I1, I64, PTR
from ophid.python.cpython import fields, heaps, objects
from ophid.python.kernels import lists, values
from ophid.python.kernels.kernel import kernel
from ophid.python.kernels.keys import REFUSED, give_up
from ophid.python.runtime.writer import Writer

NO_PLACE: Final = -1
_REORDERS: Final = heaps.allocating(values.COMPARED, [heaps.LIST])


def _is_less(w: Writer, one: Value, other: Value, refusal: int) -> Value:
    answer = values.order(w.e, one, other, values.MAX_DEPTH)
    w.give_if(w.equal(answer, values.UNDECIDED), refusal)
    return w.less(answer, 0)


def _parent(w: Writer, position: Value) -> Value:
    return w.apply(ops.LSHR, w.subtract(position, 1), 1)


@kernel(I1, [PTR, PTR], _REORDERS)
def push(w: Writer, heap: Value, item: Value) -> None:
    size, items = w.get(heap, fields.LIST_SIZE), w.get(heap, fields.LIST_ITEMS)
    place = w.variable(size)
    with w.repeat():
        w.stop_unless(place.get())
        parent = _parent(w, place.get())
        w.stop_unless(_is_less(w, item, w.read(items, parent), REFUSED))
        place.set(parent)
    objects.incref(w.e, item)
    with w.unless(lists.append(w.e, heap, item)):
        give_up(w, REFUSED)
    items, hole = w.get(heap, fields.LIST_ITEMS), w.variable(size)
    with w.repeat():
        w.stop_unless(w.differ(hole.get(), place.get()))
        parent = _parent(w, hole.get())
        w.write(items, hole.get(), w.read(items, parent))
        hole.set(parent)
    w.write(items, place.get(), item)
    w.give(1)


def _sink(w: Writer, items: Value, size: Value, item: Value) -> Value:
    """Where an item that replaces the root belongs: down by the smaller children to a leaf, and back up."""
    place = w.variable(0)
    with w.repeat():
        left = w.add(w.add(place.get(), place.get()), 1)
        w.stop_unless(w.less(left, size))
        right = w.add(left, 1)
        place.set(left)
        with w.when(w.less(right, size)):
            is_left = _is_less(w, w.read(items, left), w.read(items, right), REFUSED)
            place.set(values.choose(w, is_left, left, right))
    with w.repeat():
        w.stop_unless(place.get())
        w.stop_unless(_is_less(w, item, w.read(items, place.get()), REFUSED))
        place.set(_parent(w, place.get()))
    return place.get()


def _lift(w: Writer, items: Value, place: Value, item: Value) -> Value:
    """Put it there, move each of its ancestors up by one, and give the root that falls out."""
    position, carried = w.variable(place), w.variable(item)
    with w.repeat():
        displaced = w.read(items, position.get())
        w.write(items, position.get(), carried.get())
        carried.set(displaced)
        w.stop_unless(position.get())
        position.set(_parent(w, position.get()))
    return carried.get()


@kernel(PTR, [PTR], _REORDERS)
def pop(w: Writer, heap: Value) -> None:
    """The heap is not empty."""
    last, items = w.subtract(w.get(heap, fields.LIST_SIZE), 1), w.get(heap, fields.LIST_ITEMS)
    place = _sink(w, items, last, w.read(items, last))
    item = lists.pop(w.e, heap, last)
    with w.unless(item):
        give_up(w, REFUSED)
    w.give_if(w.equal(last, 0), item)
    w.give(_lift(w, w.get(heap, fields.LIST_ITEMS), place, item))


@kernel(PTR, [PTR, PTR], _REORDERS)
def replace(w: Writer, heap: Value, item: Value) -> None:
    """The heap is not empty."""
    items = w.get(heap, fields.LIST_ITEMS)
    place = _sink(w, items, w.get(heap, fields.LIST_SIZE), item)
    objects.incref(w.e, item)
    w.give(_lift(w, items, place, item))


@kernel(I64, [PTR, I64, PTR, I64], values.COMPARES)
def bisect(w: Writer, items: Value, count: Value, item: Value, bias: Value) -> None:
    """`bias` is 0 to go before equal items, and 1 to go after them. It may give NO_PLACE."""
    low, high = w.variable(0), w.variable(count)
    with w.repeat():
        w.stop_unless(w.less(low.get(), high.get()))
        middle = w.apply(ops.LSHR, w.add(low.get(), high.get()), 1)
        answer = values.order(w.e, w.read(items, middle), item, values.MAX_DEPTH)
        w.give_if(w.equal(answer, values.UNDECIDED), NO_PLACE)
        is_before = w.less(answer, bias)
        low.set(values.choose(w, is_before, w.add(middle, 1), low.get()))
        high.set(values.choose(w, is_before, high.get(), middle))
    w.give(low.get())
