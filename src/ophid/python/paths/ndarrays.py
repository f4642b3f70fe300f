"""Where the elements of NumPy's arrays are.

One guard covers the dtype and the rank. All else is loaded through its result, one field at a time, so that
the optimiser can hoist whatever a loop does not change.
"""

from collections.abc import Callable
from typing import Final, final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.profile import ArrayShape
from ophid.python.cpython import api, containers, fields, heaps
from ophid.python.cpython.native import fork
from ophid.python.cpython.numbers import raw_type
from ophid.python.ops import NEW
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.paths import building, raw
from ophid.python.paths.cases import guard_layout, merge_results, require, seen_of
from ophid.python.translate.builder import Builder, Operand

MAX_SHAPES: Final = 4
_MAX_LOOKAHEAD: Final = 40
_SIMPLE: Final = (
    *(opcodes.NOP, opcodes.LOAD_CONST, opcodes.LOAD_LOCAL, opcodes.LOAD_GLOBAL, opcodes.LOAD_CELL),
    *(opcodes.UNARY, opcodes.BINARY, opcodes.LOAD_ITEM, opcodes.BUILD_TUPLE),
)


def _build_row(e: Emitter, parts: list[Value]) -> Value:
    row = api.call(e, "PySequence_GetItem", PTR, parts[:2], heaps.ALLOCATES)
    for index in parts[2:]:
        row = building.consume(e, row, "PySequence_GetItem", [index])
    return row


# The `a[i]` of `a[i][j]`. Its fields are the array, and the indices so far, which are within bounds.
ROW: Final = Blueprint("row", kinds.NDARRAY, _build_row)


@final
class Array:
    """An array that is proved to have this dtype and rank. The header is read afresh for each question."""

    def __init__(self, b: Builder, value: Value, shape: ArrayShape, name: str) -> None:
        e, header = b.ir, b.address_of(value)
        self.e = e
        self.value = value
        self.element = shape.element
        self.ndim = shape.ndim
        self.header = guard_layout(
            b, header, has_shape(e, header, shape), name, "an array had another dtype or rank"
        )
        self.is_dense = shape.is_contiguous and not b.guess("dense", "").has_failed
        if self.is_dense:
            b.guard(containers.is_contiguous(e, self.header), "dense", "an array was not contiguous")

    def length(self, axis: int) -> Value:
        return containers.axis_length(self.e, self.header, axis)

    def address(self, indices: list[Value]) -> Value:
        pointer = fields.NDARRAY_DATA.load(self.e, self.header)
        for axis, index in enumerate(indices):
            if self.is_dense and axis == self.ndim - 1:
                stride = raw.word(self.e, raw_type(self.element).size)
            else:
                stride = containers.axis_stride(self.e, self.header, axis)
            pointer = raw.advance(self.e, pointer, index, stride)
        return pointer


def has_shape(e: Emitter, header: Value, shape: ArrayShape) -> Value:
    has_rank = containers.has_ndim(e, header, shape.ndim)
    return (
        raw.both(e, containers.has_dtype(e, header, shape.element), has_rank) if shape.element else has_rank
    )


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
    value, indices = b.check(operand, kinds.NDARRAY), list[Value]()
    if value.op is NEW:
        value, indices = value.args[0], value.args[1:]
    ends: list[Block] = []
    results: list[Value] = []
    for shape in shapes:
        # A row may be contiguous where its array is not, and then that guess fails.
        whole = ArrayShape(shape.element, shape.ndim + len(indices), shape.is_contiguous)
        rest = None if shape is shapes[-1] else fork(b.ir, has_shape(b.ir, b.address_of(value), whole))
        results.append(path(Array(b, value, whole, name), indices))
        ends.append(b.ir.block)
        if rest is not None:
            b.ir.enter(rest)
    return results[0] if len(shapes) == 1 else merge_results(b, ends, results)


def row(b: Builder, array: Array, indices: list[Value]) -> Value:
    if _is_indexed_at_once(b):
        return b.new(ROW, [array.value, *indices])
    return b.take(_build_row(b.ir, [b.address_of(array.value), *indices]), kinds.NDARRAY)


def _is_indexed_at_once(b: Builder) -> bool:
    """Whether the result is only indexed or unpacked, before a call could reshape its array."""
    site, instructions = b.instruction.site, b.profile.bytecode.instructions
    above = 0  # How many slots lie on top of it.
    for each in instructions[site + 1 : site + _MAX_LOOKAHEAD]:
        if above == 1 and each.opcode is opcodes.COPY and each.arg == 2:
            return _is_updated_simply(b, each.site)
        if above == 1 and (each.opcode is opcodes.LOAD_ITEM or each.opcode is opcodes.STORE_ITEM):
            return True
        if each.opcode not in _SIMPLE or each.pops > above:
            return above == 0 and each.opcode is opcodes.UNPACK
        above += each.pushes - each.pops
    return False


def _is_updated_simply(b: Builder, site: int) -> bool:
    """`a[i][j] += x` is COPY, COPY, LOAD_ITEM, the operand, BINARY, SWAP, SWAP and STORE_ITEM."""
    for each in b.profile.bytecode.instructions[site + 2 : site + _MAX_LOOKAHEAD]:
        if each.opcode not in _SIMPLE:
            return each.opcode is opcodes.SWAP
    return False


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
