"""Growing, shrinking, searching and slicing lists."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F64, I1, I32, I64, PTR, Type
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, layout, numbers, objects
from ophid.python.kernels import values
from ophid.python.kernels.boxes import give_if_reused, share
from ophid.python.kernels.kernel import Kernel, kernel
from ophid.python.kernels.keys import give_up, without_collecting
from ophid.python.kernels.values import choose
from ophid.python.runtime.writer import Writer

SCALARS: Final = kinds.INT | kinds.FLOAT | kinds.BOOL | kinds.NONE | kinds.STR  # The usual inert kinds.
NOT_FOUND: Final = -1
UNDECIDED: Final = -2
RESIZES: Final = heaps.allocating([], [heaps.LIST])

_IS_A_LIST: Final = 1 << 25  # Py_TPFLAGS_LIST_SUBCLASS.
_NOT_SMALL: Final = 1 << layout.DIGIT_BITS
_SMALL_CAPACITY: Final = 32  # Up to this, a list shrinks only on paper: its memory stays where it is.
_BUFFERED: Final = 64  # The most items that a list copies within itself without allocating.
_REPLACES: Final = heaps.allocating([], [heaps.LIST_INERT_ITEM])


def _slot(w: Writer, target: Value, index: Value) -> Value:
    return w.word_at(w.get(target, fields.LIST_ITEMS), index)


@kernel(I1, [PTR, PTR], RESIZES)
def append(w: Writer, target: Value, item: Value) -> None:
    """It takes over the item's reference. Like the next few, it gives false having raised MemoryError."""
    size = w.get(target, fields.LIST_SIZE)
    with w.when(w.less(size, w.get(target, fields.LIST_CAPACITY))):
        w.write(_slot(w, target, size), 0, item)
        w.set(target, fields.LIST_SIZE, w.add(size, 1))
        w.give(1)
    status = w.call_c("PyList_Append", I32, target, item)
    w.decref(item)
    w.give(w.equal(status, 0))


@kernel(I1, [PTR, F64], _REPLACES)
def _store_float(w: Writer, slot: Value, number: Value) -> None:
    old = w.read(slot)
    give_if_reused(w, old, number, 1)
    _replace(w, slot, old, numbers.box(w.e, number, kinds.FLOAT))


@kernel(I1, [PTR, I64], _REPLACES)
def _store_int(w: Writer, slot: Value, number: Value) -> None:
    old = w.read(slot)
    give_if_reused(w, old, number, 1)
    box = numbers.box(w.e, number, kinds.INT64)
    share(w, number, box)
    _replace(w, slot, old, box)


def _replace(w: Writer, slot: Value, old: Value, new: Value) -> None:
    w.give_if(w.equal(new, 0), 0)
    w.write(slot, 0, new)
    objects.decref(w.e, old)
    w.give(1)


def store_number(type_: Type) -> Kernel:
    """`(slot, number)`, over an inert item. If only the slot holds that, its box is used again."""
    return _store_float if type_ is F64 else _store_int


@kernel(PTR, [PTR, I64], RESIZES)
def pop(w: Writer, target: Value, index: Value) -> None:
    """The index is within bounds. A list that is less than half full shrinks, as in CPython."""
    last, slot = w.subtract(w.get(target, fields.LIST_SIZE), 1), _slot(w, target, index)
    item, capacity = w.read(slot), w.get(target, fields.LIST_CAPACITY)
    with w.when(w.less(last, w.apply(ops.ASHR, capacity, 1))):
        with w.when(w.apply(ops.SGT, capacity, _SMALL_CAPACITY)):
            objects.incref(w.e, item)
            status = w.call_c("PyList_SetSlice", I32, target, index, w.add(index, 1), w.null)
            w.give_if(w.equal(status, 0), item)
            objects.decref_shared(w.e, item)
            w.give(0)
        shrunk = w.apply(ops.AND, w.add(w.add(last, w.apply(ops.ASHR, last, 3)), 6), ~3)
        w.set(
            target, fields.LIST_CAPACITY, choose(w, w.equal(last, 0), 0, w.apply(ops.SMIN, shrunk, capacity))
        )
    w.set(target, fields.LIST_SIZE, last)
    with w.when(w.differ(index, last)):
        w.call_c("memmove", PTR, slot, w.word_at(slot, 1), w.size_of(w.subtract(last, index)))
    w.give(item)


@kernel(I1, [PTR, I64, PTR], RESIZES)
def insert(w: Writer, target: Value, position: Value, item: Value) -> None:
    size = w.get(target, fields.LIST_SIZE)
    with w.unless(
        w.both(w.less(size, w.get(target, fields.LIST_CAPACITY)), w.apply(ops.ULE, position, size))
    ):
        w.give(w.equal(w.call_c("PyList_Insert", I32, target, position, item), 0))
    slot = _slot(w, target, position)
    w.call_c("memmove", PTR, w.word_at(slot, 1), slot, w.size_of(w.subtract(size, position)))
    objects.incref(w.e, item)
    w.write(slot, 0, item)
    w.set(target, fields.LIST_SIZE, w.add(size, 1))
    w.give(1)


@kernel(I64, [PTR, I64, PTR], values.COMPARES)
def search(w: Writer, items: Value, count: Value, wanted: Value) -> None:
    """The index of the first equal item, or NOT_FOUND, or UNDECIDED."""
    number = w.variable(_NOT_SMALL)
    with values.if_small_ints(w, wanted) as (small,):
        number.set(small)
    with w.count(count) as index, w.once():
        item = w.read(items, index)
        w.give_if(w.equal(item, wanted), index)
        with values.if_small_ints(w, item) as (other,):
            w.give_if(w.equal(other, number.get()), index)
            w.stop_unless(w.equal(number.get(), _NOT_SMALL))
        answer = values.equal(w.e, item, wanted, values.MAX_DEPTH)
        w.give_if(answer, choose(w, w.equal(answer, values.UNDECIDED), UNDECIDED, index))
    w.give(NOT_FOUND)


def clamp(w: Writer, bound: Value, size: Value, lowest: Value) -> Value:
    """As `slice.indices` does. `lowest` is -1 for a step that goes down, and otherwise 0."""
    from_start = choose(w, w.less(bound, 0), w.add(bound, size), bound)
    return w.apply(ops.SMIN, w.apply(ops.SMAX, from_start, lowest), w.add(size, lowest))


def _span(w: Writer, source: Value, start: Value, stop: Value, step: Value) -> tuple[Value, Value]:
    """The address of a slice's first item, and how many there are."""
    size, lowest = w.get(source, fields.LIST_SIZE), w.apply(ops.ASHR, step, 63)
    first, end = clamp(w, start, size, lowest), clamp(w, stop, size, lowest)
    distance = choose(w, w.less(step, 0), w.subtract(first, end), w.subtract(end, first))
    count, stride = w.variable(w.apply(ops.SMAX, distance, 0)), w.e.pure(ops.ABS, I64, [step])
    with w.when(w.both(w.differ(stride, 1), count.get())):
        count.set(w.add(w.apply(ops.UDIV, w.subtract(distance, 1), stride), 1))
    items = values.items_of(
        w, source, w.apply(ops.AND, values.slot_of(w, source, fields.TYPE_FLAGS), _IS_A_LIST)
    )
    return w.word_at(items, first), count.get()


def _gather(w: Writer, destination: Value, first: Value, count: Value, step: Value) -> None:
    with w.count(count) as index:
        item = w.read(first, w.apply(ops.MUL, index, step))
        objects.incref(w.e, item)
        w.write(destination, index, item)


@kernel(PTR, [PTR, I64, I64, I64], heaps.MAKES_CONTAINER)
def sliced(w: Writer, source: Value, start: Value, stop: Value, step: Value) -> None:
    """From a list or a tuple: a new list, or null having raised."""
    first, count = _span(w, source, start, stop, step)
    made = without_collecting(w, "PyList_New", count)
    with w.when(made):
        _gather(w, w.get(made, fields.LIST_ITEMS), first, count, step)
    w.give(made)


@kernel(I1, [PTR, I64, I64, PTR, I64, I64, I64], RESIZES)
def copy_slice(
    w: Writer, target: Value, low: Value, high: Value, source: Value, start: Value, stop: Value, step: Value
) -> None:
    """`target[low:high] = source[start:stop:step]`. It refuses to displace anything but scalars."""
    place, room = _span(w, target, low, high, w.value(1))
    with w.count(room) as index:
        w.give_if(w.equal(objects.has_type(w.e, w.read(place, index), SCALARS), 0), 0)
    first, count = _span(w, source, start, stop, step)
    with w.when(w.either(w.differ(count, room), w.apply(ops.SGT, count, _BUFFERED))):
        _copy_through_list(w, target, place, room, first, count, step)
    buffer = w.e.slot(8 * _BUFFERED, 8)
    _gather(w, buffer, first, count, step)
    with w.count(count) as index:
        old = w.read(place, index)
        w.write(place, index, w.read(buffer, index))
        objects.decref(w.e, old)
    w.give(1)


def _copy_through_list(
    w: Writer, target: Value, place: Value, room: Value, first: Value, count: Value, step: Value
) -> None:
    made = without_collecting(w, "PyList_New", count)
    with w.unless(made):
        give_up(w, 0)
    _gather(w, w.get(made, fields.LIST_ITEMS), first, count, step)
    low = w.apply(ops.ASHR, _distance(w, w.get(target, fields.LIST_ITEMS), place), 3)
    with w.when(w.call_c("PyList_SetSlice", I32, target, low, w.add(low, room), made)):
        give_up(w, 0, made)
    w.decref(made)
    w.give(1)


def _distance(w: Writer, start: Value, end: Value) -> Value:
    return w.subtract(w.e.pure(ops.PTRTOINT, I64, [end]), w.e.pure(ops.PTRTOINT, I64, [start]))
