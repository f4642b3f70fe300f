"""Deques, heaps and sorted lists."""

from collections import deque
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, layout
from ophid.python.cpython.fields import Field
from ophid.python.kernels import queues as kernels
from ophid.python.kernels.lists import insert
from ophid.python.kernels.values import has_plain_order
from ophid.python.paths import conventions, conversions, lists, raw
from ophid.python.paths.cases import require, seen_of
from ophid.python.paths.owners import exactly, instance_of
from ophid.python.paths.sequences import open_sequence
from ophid.python.translate.builder import Builder, Operand

CHANGES: Final[Effects] = heaps.allocating([], [heaps.DEQUE])
_LIMIT: Final = Field(layout.DEQUE_LIMIT, I64, heaps.DEQUE)
_ORDERED_IN_C: Final = (
    kinds.INT | kinds.BOOL | kinds.FLOAT | kinds.STR | kinds.BYTES | kinds.TUPLE | kinds.LIST
)
_OWN_ORDER: Final = "an item had its own comparison"


def load(b: Builder, container: Operand, key: Operand) -> Value:
    args = [exactly(b, container, deque), conversions.to_index(b, key)]
    return b.take(b.call("PySequence_GetItem", PTR, args, heaps.allocating([heaps.DEQUE], [])))


def call_append(b: Builder, method: object, args: list[Operand]) -> Value:
    """At either end. One that has a limit may drop an item."""
    require(len(args) == 2)
    header = instance_of(b, args[0], deque)
    b.guard(raw.with_int(b.ir, ops.SLT, _LIMIT.load(b.ir, header), 0), "unlimited", "a deque had a limit")
    b.release(b.take(conventions.call_closed(b, method, header, args[1:], CHANGES), kinds.NONE))
    return b.constant(None)


def _require_plain_order(seen: int, classes: list[type]) -> None:
    require(kinds.within(seen, _ORDERED_IN_C | kinds.OTHER))
    require(not seen & kinds.OTHER or (len(classes) > 0 and all(map(has_plain_order, classes))))


def _item(b: Builder, item: Operand) -> Value:
    _require_plain_order(item.kinds, seen_of(b, item).classes)
    return b.address_of(item.value)


def call_heappush(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    b.guard_done(
        kernels.push(b.ir, lists.header_of(b, args[0]), _item(b, args[1])), "plain items", _OWN_ORDER
    )
    return b.constant(None)


def call_heappop(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 1)
    _require_plain_order(b.result_kinds(), b.profile.result(b.instruction.site).classes)
    return _root(b, kernels.pop(b.ir, _heap(b, args[0])))


def call_heapreplace(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    return _root(b, kernels.replace(b.ir, _heap(b, args[0]), _item(b, args[1])))


def _heap(b: Builder, heap: Operand) -> Value:
    e, header = b.ir, lists.header_of(b, heap)
    return b.guarded(
        header, raw.with_int(e, ops.NE, fields.LIST_SIZE.load(e, header), 0), "empty", "a heap was empty"
    )


def _root(b: Builder, taken: Value) -> Value:
    b.guard_done(raw.with_int(b.ir, ops.NE, taken, 0), "plain items", _OWN_ORDER)
    return b.adopt(taken)


def call_bisect(b: Builder, name: str, args: list[Operand]) -> Value:
    """`bisect_left`, `insort_right` and so on."""
    require(len(args) == 2 and args[0].kinds in (kinds.LIST, kinds.TUPLE))
    e, sequence, item = b.ir, open_sequence(b, args[0]), _item(b, args[1])
    index = kernels.bisect(e, sequence.address(raw.word(e, 0)), sequence.length(), item, int("right" in name))
    index = b.guarded(index, raw.with_int(e, ops.NE, index, kernels.NO_PLACE), "plain items", _OWN_ORDER)
    if name.startswith("bisect"):
        return b.box(index, kinds.INT_NATURAL)
    b.throw_unless(insert(e, lists.header_of(b, args[0]), index, item))
    return b.constant(None)
