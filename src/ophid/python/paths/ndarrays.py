"""Where the elements of NumPy's arrays are.

One guard covers the dtype and the rank. All else is loaded through its result, one field at a time, so that
the optimiser can hoist whatever a loop does not change.
"""

from collections.abc import Callable
from functools import partial
from typing import Final, final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode.profile import ArrayShape
from ophid.python.cpython import api, containers, fields, heaps, objects
from ophid.python.cpython.native import fork, join, merge
from ophid.python.cpython.numbers import raw_type
from ophid.python.ops import NEW
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.paths import building, raw
from ophid.python.paths.cases import guard_layout, merge_results, require, seen_of
from ophid.python.translate.builder import Builder, Operand

MAX_SHAPES: Final = 4


def _build_row(e: Emitter, parts: list[Value]) -> Value:
    row = api.call(e, "PySequence_GetItem", PTR, parts[:2], heaps.ALLOCATES)
    for index in parts[2:]:
        row = building.consume(e, row, "PySequence_GetItem", [index])
    return row


def _build_window(e: Emitter, parts: list[Value]) -> Value:
    bounds = [parts[-2], e.binary(ops.ADD, parts[-2], parts[-1])]
    if len(parts) == 3:
        return api.call(e, "PySequence_GetSlice", PTR, [parts[0], *bounds], heaps.ALLOCATES)
    return building.consume(e, _build_row(e, parts[:-2]), "PySequence_GetSlice", bounds)


def _if_any(build: Callable[[Emitter, list[Value]], Value], e: Emitter, parts: list[Value]) -> Value:
    """An exit also builds a view that a variable does not hold yet, from stand-ins, and passes over it."""
    absent = fork(e, objects.has_type(e, parts[0], kinds.NDARRAY), True)
    view, present = build(e, parts), e.block
    e.enter(absent)
    objects.incref(e, parts[0])
    join(e, [present, absent])
    return merge(e, [view, parts[0]])


# Views. The fields of `a[i]` are the array and the indices, which are within bounds.
ROW: Final = Blueprint("row", kinds.NDARRAY, partial(_if_any, _build_row))
# Those of `a[i, j:k]` go on with the start and the length on the next axis.
WINDOW: Final = Blueprint("slice of an array", kinds.NDARRAY, partial(_if_any, _build_window))


def is_view(value: Value) -> bool:
    return value.aux is ROW or value.aux is WINDOW


@final
class Array:
    """An array that is proved to have this dtype and rank. The header is read afresh for each question.

    For a view it is the real array behind that. Axes count from there, so indices start with `before`.
    """

    def __init__(self, b: Builder, value: Value, shape: ArrayShape, name: str) -> None:
        self.value, self.before, self._window = _taken_apart(value)
        shape = _around(shape, self.before)
        e, header = b.ir, b.address_of(self.value)
        self.e = e
        self.element = shape.element
        self.ndim = shape.ndim
        self.header = guard_layout(
            b, header, has_shape(e, header, shape), name, "an array had another dtype or rank"
        )
        self.is_dense = shape.is_contiguous and not b.guess("dense", "").has_failed
        if self.is_dense:
            b.guard(containers.is_contiguous(e, self.header), "dense", "an array was not contiguous")

    def length(self, axis: int) -> Value:
        if self._window and axis == len(self.before):
            return self._window[1]
        return containers.axis_length(self.e, self.header, axis)

    def real_indices(self, indices: list[Value]) -> list[Value]:
        real, axis = indices.copy(), len(self.before)
        if self._window and axis < len(real):
            real[axis] = self.e.binary(ops.ADD, real[axis], self._window[0])
        return real

    def address(self, indices: list[Value]) -> Value:
        pointer = fields.NDARRAY_DATA.load(self.e, self.header)
        for axis, index in enumerate(self.real_indices(indices)):
            if self.is_dense and axis == self.ndim - 1:
                stride = raw.word(self.e, raw_type(self.element).size)
            else:
                stride = containers.axis_stride(self.e, self.header, axis)
            pointer = raw.advance(self.e, pointer, index, stride)
        return pointer


def _around(shape: ArrayShape, indices: list[Value]) -> ArrayShape:
    """A row may be contiguous where its array is not, and then that guess fails."""
    return ArrayShape(shape.element, shape.ndim + len(indices), shape.is_contiguous)


def has_shape(e: Emitter, header: Value, shape: ArrayShape) -> Value:
    has_rank = containers.has_ndim(e, header, shape.ndim)
    return (
        raw.both(e, containers.has_dtype(e, header, shape.element), has_rank) if shape.element else has_rank
    )


def _taken_apart(value: Value) -> tuple[Value, list[Value], list[Value]]:
    """A real array, the indices that lead from there to this one, and its window if it has one."""
    if value.op is not NEW:
        return value, [], []
    end = len(value.args) - (2 if value.aux is WINDOW else 0)
    return value.args[0], value.args[1:end], value.args[end:]


def by_shapes(b: Builder, operand: Operand, count: int, path: Callable[[Array, list[Value]], Value]) -> Value:
    """Repeat a path for each dtype and rank that was seen. It gets an array, and the indices that lead
    from there to the operand. Unless `count` more indices reach an element, one copy serves all dtypes.
    """
    shapes = seen_of(b, operand).shapes
    name = " ".join([f"{shape.element:x}/{shape.ndim}" for shape in shapes])
    if len(shapes) > 1:
        ranks = {
            shape.ndim: ArrayShape(kinds.NOTHING, shape.ndim, False) for shape in shapes if shape.ndim > count
        }
        shapes = [shape for shape in shapes if shape.ndim <= count] + list(ranks.values())
    require(1 <= len(shapes) <= MAX_SHAPES)
    value = b.check(operand, kinds.NDARRAY)
    real, indices, _ = _taken_apart(value)
    ends: list[Block] = []
    results: list[Value] = []
    for shape in shapes:
        whole = _around(shape, indices)
        rest = None if shape is shapes[-1] else fork(b.ir, has_shape(b.ir, b.address_of(real), whole))
        results.append(path(Array(b, value, shape, name), indices))
        ends.append(b.ir.block)
        if rest is not None:
            b.ir.enter(rest)
    return results[0] if len(shapes) == 1 else merge_results(b, ends, results)


def row(b: Builder, array: Array, indices: list[Value]) -> Value:
    return _view(b, ROW, array, array.real_indices(indices))


def window(b: Builder, array: Array, indices: list[Value], start: Value, stop: Value) -> Value:
    """The bounds are those of a slice."""
    e, length = b.ir, array.length(len(indices))
    start, stop = _clamped(e, start, length), _clamped(e, stop, length)
    count = raw.with_int(e, ops.SMAX, e.binary(ops.SUB, stop, start), 0)
    return _view(b, WINDOW, array, [*array.real_indices([*indices, start]), count])


def _clamped(e: Emitter, bound: Value, length: Value) -> Value:
    from_end = raw.with_int(e, ops.SMAX, e.binary(ops.ADD, bound, length), 0)
    return raw.select(e, raw.with_int(e, ops.SLT, bound, 0), from_end, e.binary(ops.SMIN, bound, length))


def _view(b: Builder, blueprint: Blueprint, array: Array, numbers: list[Value]) -> Value:
    """It stands on its array's header; `translate/views.py` checks that nothing can change that."""
    guess = b.guess("view", "a view was held while other code ran")
    if guess.has_failed:
        require(blueprint is ROW)
        return b.take(_build_row(b.ir, [b.address_of(array.value), *numbers]), kinds.NDARRAY)
    made = b.new(blueprint, [array.value, *numbers])
    b.routine.views[made.id] = guess
    return made


def length(b: Builder, operand: Operand) -> Value:
    def path(array: Array, indices: list[Value]) -> Value:
        require(array.ndim > len(indices))
        return array.length(len(indices))

    return by_shapes(b, operand, 0, path)


def load_attribute(b: Builder, owner: Operand, name: str) -> Value:
    require(owner.kinds == kinds.NDARRAY and name in ("shape", "size", "ndim"))
    return by_shapes(b, owner, 0, lambda array, indices: _attribute(b, array, len(indices), name))


def _attribute(b: Builder, array: Array, first_axis: int, name: str) -> Value:
    lengths = [array.length(axis) for axis in range(first_axis, array.ndim)]
    if name == "ndim":
        return b.constant(len(lengths))
    if name == "shape":
        return b.new(TUPLE, [b.box(each, kinds.INT_NATURAL) for each in lengths])
    size = raw.word(b.ir, 1)
    for each in lengths:
        size = b.ir.binary(ops.MUL, size, each)
    return b.box(size, kinds.INT_NATURAL)
