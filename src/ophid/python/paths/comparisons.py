"""Comparisons of anything but two numbers."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.python import kinds
from ophid.python.cpython import fields, heaps
from ophid.python.kernels import values
from ophid.python.kernels.lists import SCALARS
from ophid.python.paths import integers, raw, text
from ophid.python.paths.cases import first_of, hinted, known_items, prove_seen, require, seen_of
from ophid.python.translate.builder import Builder, Declined, Operand

MAX_UNROLLED: Final = 4  # Items of a tuple.
_NESTED: Final = kinds.TUPLE | kinds.LIST


def holds(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    if left.kinds | right.kinds == kinds.STR:
        return text.compare(b, comparison, left, right)
    return first_of(
        b,
        [left, right],
        [lambda b, pair: _by_items(b, comparison, pair), lambda b, pair: _in_kernel(b, comparison, pair)],
    )


def _by_items(b: Builder, comparison: int, pair: list[Operand]) -> Value:
    """`(x, y) == goal`: one tuple has no object, and the other is guessed to be like it."""
    require(pair[0].kinds | pair[1].kinds == kinds.TUPLE)
    known = [known_items(b, each.value) for each in pair]
    model = [hinted(b, item) for item in known[0] or known[1] or []]
    require(0 < len(model) <= MAX_UNROLLED)
    left, right = [_items_like(b, pair[side], known[side], model) for side in range(2)]
    e, result = b.ir, _compare_items(b, comparison, left[-1], right[-1])
    for index in reversed(range(len(model) - 1)):
        are_equal = _compare_items(b, raw.EQUAL, left[index], right[index])
        result = raw.select(e, are_equal, result, _compare_items(b, comparison, left[index], right[index]))
    return result


def _items_like(b: Builder, whole: Operand, items: list[Value] | None, model: list[Operand]) -> list[Operand]:
    if items is not None:
        require(len(items) == len(model))
        return [hinted(b, item) for item in items]
    e, header = b.ir, b.address_of(b.check(whole, kinds.TUPLE))
    is_as_long = raw.with_int(e, ops.EQ, fields.FIXED_SIZE.load(e, header), len(model))
    first = fields.TUPLE_ITEMS.address(e, b.guarded(header, is_as_long, "count", "tuples differed in length"))
    return [
        b.operand(b.borrow(e.offset(first, 8 * index), heaps.IMMUTABLE), like.kinds)
        for index, like in enumerate(model)
    ]


def _compare_items(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    if left.kinds | right.kinds == kinds.STR:
        return text.compare(b, comparison, left, right)
    if left.kinds == right.kinds == kinds.FLOAT:
        x, y = b.unbox(left, kinds.FLOAT), b.unbox(right, kinds.FLOAT)
        # In a tuple a NaN equals itself, but no other.
        b.guard(b.ir.binary(ops.FORD, x, y), "ordered", "an item was a NaN")
        return b.ir.binary(raw.FLOAT_COMPARES[comparison], x, y)
    if not kinds.within(left.kinds | right.kinds, kinds.INT):
        raise Declined
    prove_seen(b, left)
    prove_seen(b, right)
    return integers.compare(b, comparison, left, right)


def _in_kernel(b: Builder, comparison: int, pair: list[Operand]) -> Value:
    is_equality = comparison in (raw.EQUAL, raw.UNEQUAL)
    is_plain = values.has_plain_equality if is_equality else values.has_plain_order
    for each in pair:
        require(
            kinds.within(each.kinds, _NESTED | kinds.BYTES | kinds.OTHER | (SCALARS if is_equality else 0))
        )
        classes = seen_of(b, each).classes
        require(not each.kinds & kinds.OTHER or (len(classes) > 0 and all(map(is_plain, classes))))
    e, headers = b.ir, [b.address_of(each.value) for each in pair]
    answer = (values.equal if is_equality else values.order)(e, headers[0], headers[1], values.MAX_DEPTH)
    b.guard(
        raw.with_int(e, ops.NE, answer, values.UNDECIDED), "plain items", "an item had its own comparison"
    )
    return raw.with_int(e, raw.SIGNED_COMPARES[comparison], answer, 1 if is_equality else 0)
