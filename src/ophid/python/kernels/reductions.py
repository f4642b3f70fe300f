"""Sums, extremes and truth of the items of a list or a tuple, as long as they are plain numbers."""

from functools import cache
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F64, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import layout, numbers, objects
from ophid.python.kernels.kernel import Kernel, kernel
from ophid.python.kernels.values import COMPARES, UNDECIDED, if_small_ints
from ophid.python.runtime.writer import Writer

NO_SUM: Final = -(2**63)
_MOST_ITEMS: Final = 2**31  # So that small integers cannot overflow.


@kernel(I64, [PTR, I64], COMPARES)
def sum_of_ints(w: Writer, items: Value, count: Value) -> None:
    total = w.variable(0)
    w.give_if(w.apply(ops.UGT, count, _MOST_ITEMS), NO_SUM)
    with w.count(count) as index:
        item, number = w.read(items, index), w.variable(NO_SUM)
        with if_small_ints(w, item) as (small,):
            number.set(small)
        with w.when(w.equal(number.get(), NO_SUM)):
            w.give_if(w.equal(objects.has_type(w.e, item, kinds.BOOL), 0), NO_SUM)
            number.set(w.e.pure(ops.ZEXT, I64, [w.equal(item, id(True))]))
        total.set(w.add(total.get(), number.get()))
    w.give(total.get())


@kernel(F64, [PTR, I64], COMPARES)
def sum_of_floats(w: Writer, items: Value, count: Value) -> None:
    """NaN if there are none, or if there is anything else. From 3.12 it has Neumaier's correction."""
    e, zero, nan = w.e, w.e.fn.float_const(F64, 0.0), w.e.fn.float_const(F64, float("nan"))
    total, error = w.variable(zero), w.variable(zero)
    w.give_if(w.equal(count, 0), nan)
    with w.count(count) as index:
        item = w.read(items, index)
        w.give_if(w.equal(objects.has_type(e, item, kinds.FLOAT), 0), nan)
        before, number = total.get(), numbers.unbox(e, item, kinds.FLOAT)
        after = e.binary(ops.FADD, before, number)
        total.set(after)
        if layout.MINOR >= 12:
            is_larger = e.binary(ops.FOGE, e.pure(ops.FABS, F64, [before]), e.pure(ops.FABS, F64, [number]))
            large, small = [
                e.pure(ops.SELECT, F64, [is_larger, *pair]) for pair in [(before, number), (number, before)]
            ]
            error.set(
                e.binary(ops.FADD, error.get(), e.binary(ops.FADD, e.binary(ops.FSUB, large, after), small))
            )
    w.give(e.binary(ops.FADD, total.get(), error.get()))


@cache
def extreme(is_max: bool, are_floats: bool) -> Kernel:
    """It gives the address of the first best item, or null."""

    def number_at(w: Writer, slot: Value) -> Value:
        item = w.read(slot)
        if are_floats:
            w.give_if(w.equal(objects.has_type(w.e, item, kinds.FLOAT), 0), 0)
            return numbers.unbox(w.e, item, kinds.FLOAT)
        number = w.variable(NO_SUM)
        with if_small_ints(w, item) as (small,):
            number.set(small)
        w.give_if(w.equal(number.get(), NO_SUM), 0)
        return number.get()

    @kernel(PTR, [PTR, I64], COMPARES)
    def find_extreme(w: Writer, items: Value, count: Value) -> None:
        w.give_if(w.equal(count, 0), 0)
        place, best = w.variable(items), w.variable(number_at(w, items))
        with w.count(count, 1) as index:
            slot = w.word_at(items, index)
            rival = number_at(w, slot)
            pair = (best.get(), rival) if is_max else (rival, best.get())
            with w.when(w.e.binary(ops.FOLT if are_floats else ops.SLT, *pair)):
                place.set(slot)
                best.set(rival)
        w.give(place.get())

    return find_extreme


@kernel(I64, [PTR, I64, I64], COMPARES)
def has_truth(w: Writer, items: Value, count: Value, wanted: Value) -> None:
    """Whether an item is as true as `wanted`, which is 0 or 1."""
    with w.count(count) as index:
        item, truth = w.read(items, index), w.variable(UNDECIDED)
        with if_small_ints(w, item) as (small,):
            truth.set(w.e.pure(ops.ZEXT, I64, [w.differ(small, 0)]))
        with w.when(w.either(*[w.equal(item, id(each)) for each in (None, False, True)])):
            truth.set(w.e.pure(ops.ZEXT, I64, [w.equal(item, id(True))]))
        w.give_if(w.equal(truth.get(), UNDECIDED), UNDECIDED)
        w.give_if(w.equal(truth.get(), wanted), 1)
    w.give(0)
