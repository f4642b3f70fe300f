"""`sum`, `min`, `max`, `any` and `all` of a list or a tuple, the sum of a range, and `round(x, n)`."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F64
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, objects
from ophid.python.cpython.native import fork, join, merge
from ophid.python.kernels import reductions
from ophid.python.kernels.values import UNDECIDED
from ophid.python.paths import raw
from ophid.python.paths.cases import constant_of, is_new, require
from ophid.python.paths.iteration import RANGE
from ophid.python.translate.builder import Builder, Operand

ROUNDER: Final = 1.5 * 2.0**52  # Adding it leaves no room for a fraction.
_MOST_PLACES: Final = 22  # Larger powers of ten are not exact.
_LARGEST_BOUND: Final = 2**30
_UNUSUAL: Final = "the items were not all plain numbers of one type"


def _items(b: Builder, args: list[Operand]) -> tuple[Value, Value]:
    """The address of the first, and their count."""
    require(len(args) == 1 and (args[0].kinds == kinds.LIST or args[0].kinds == kinds.TUPLE))
    e, header = b.ir, b.address_of(b.check(args[0], args[0].kinds))
    if args[0].kinds == kinds.LIST:
        return fields.LIST_ITEMS.load(e, header), fields.LIST_SIZE.load(e, header)
    return fields.TUPLE_ITEMS.address(e, header), fields.FIXED_SIZE.load(e, header)


def call_sum(b: Builder, args: list[Operand]) -> Value:
    if len(args) == 1 and is_new(args[0].value, RANGE):
        return _sum_of_range(b, args[0].value.args)
    e, items = b.ir, _items(b, args)
    if b.result_kinds() == kinds.FLOAT:
        total = reductions.sum_of_floats(e, *items)
        b.guard(e.binary(ops.FORD, total, total), "numbers", _UNUSUAL)
        return b.box(total, kinds.FLOAT)
    require(kinds.within(b.result_kinds(), kinds.INT64))
    total = reductions.sum_of_ints(e, *items)
    b.guard(raw.with_int(e, ops.NE, total, reductions.NO_SUM), "numbers", _UNUSUAL)
    return b.box(total, kinds.INT64)


def _sum_of_range(b: Builder, bounds: list[Value]) -> Value:
    e, (start, stop, step) = b.ir, bounds
    require(step is raw.word(e, 1))
    for bound in start, stop:
        is_small = raw.with_int(
            e, ops.ULT, raw.with_int(e, ops.ADD, bound, _LARGEST_BOUND), 2 * _LARGEST_BOUND
        )
        b.guard(is_small, "small", "a range was huge")
    count = raw.with_int(e, ops.SMAX, e.binary(ops.SUB, stop, start), 0)
    ends = raw.with_int(e, ops.SUB, e.binary(ops.ADD, start, stop), 1)
    return b.box(raw.with_int(e, ops.ASHR, e.binary(ops.MUL, count, ends), 1), kinds.INT64)


def call_extreme(b: Builder, args: list[Operand], is_max: bool) -> Value:
    are_floats = b.result_kinds() == kinds.FLOAT
    require(are_floats or kinds.within(b.result_kinds(), kinds.INT64))
    slot = reductions.extreme(is_max, are_floats)(b.ir, *_items(b, args))
    slot = b.guarded(slot, objects.is_bound(b.ir, slot), "numbers", _UNUSUAL)
    heap = heaps.LIST_ITEM if args[0].kinds == kinds.LIST else heaps.IMMUTABLE
    return b.borrow(slot, heap, kinds.FLOAT if are_floats else kinds.INT64)


def call_any(b: Builder, args: list[Operand]) -> Value:
    return b.box(raw.with_int(b.ir, ops.NE, _find_truth(b, args, 1), 0), kinds.BOOL)


def call_all(b: Builder, args: list[Operand]) -> Value:
    return b.box(raw.with_int(b.ir, ops.EQ, _find_truth(b, args, 0), 0), kinds.BOOL)


def _find_truth(b: Builder, args: list[Operand], wanted: int) -> Value:
    found = reductions.has_truth(b.ir, *_items(b, args), wanted)
    b.guard(raw.with_int(b.ir, ops.NE, found, UNDECIDED), "numbers", _UNUSUAL)
    return found


def round_to_places(b: Builder, number: Operand, places: Operand) -> Value:
    """CPython rounds the exact value. Scaling is monotonic, so it can mislead only by landing on a half."""
    count, e = constant_of(places), b.ir
    require(number.kinds == kinds.FLOAT and type(count) is int and 0 <= count <= _MOST_PLACES)
    assert isinstance(count, int)
    value, scale = b.unbox(number, kinds.FLOAT), b.fn.float_const(F64, float(10**count))
    scaled = e.binary(ops.FMUL, value, scale)
    b.guard(raw.is_below(e, scaled, 2.0**51), "rounds", "a float was too large to round")
    nearest = raw.with_float(e, ops.FSUB, raw.with_float(e, ops.FADD, scaled, ROUNDER), ROUNDER)
    tie = fork(
        e, raw.with_float(e, ops.FONE, raw.unary(e, ops.FABS, e.binary(ops.FSUB, scaled, nearest)), 0.5), True
    )
    clear = e.block
    e.enter(tie)
    lost = raw.call_libm(e, "fma", [value, scale, raw.unary(e, ops.FNEG, scaled)])
    beyond = e.binary(ops.FADD, scaled, raw.copy_sign(e, b.fn.float_const(F64, 0.5), lost))
    decided = raw.select(e, raw.with_float(e, ops.FONE, lost, 0.0), beyond, nearest)
    join(e, [clear, tie])
    return b.box(
        raw.copy_sign(e, e.binary(ops.FDIV, merge(e, [nearest, decided]), scale), value), kinds.FLOAT
    )
