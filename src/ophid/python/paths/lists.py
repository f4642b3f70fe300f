"""Changing and searching a list.

A store of a number that has no box yet reuses the box of the one that it displaces, if only the list holds
that. So `xs[i] += 0.5` allocates nothing.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, objects
from ophid.python.cpython.native import join
from ophid.python.kernels import boxes, lists
from ophid.python.kernels.values import has_plain_equality
from ophid.python.ops import BOX, INT_ARITHMETIC, identity_of
from ophid.python.paths import conversions, raw
from ophid.python.paths.cases import prove_seen, require, seen_of
from ophid.python.paths.sequences import Sequence, open_sequence
from ophid.python.translate.builder import Builder, Operand

_TIGHT: Final = 120  # Instructions, of a loop in which a call would cost much of the time.
_ROWS: Final = kinds.LIST | kinds.TUPLE | kinds.ARRAY | kinds.NDARRAY
_COMPARED_IN_C: Final = lists.SCALARS | kinds.BYTES | kinds.TUPLE | kinds.LIST


def load(b: Builder, sequence: Sequence, index: Value) -> Value:
    """A row is checked at once. Then stores of numbers neither disturb its load nor make it need a count."""
    seen, guess = b.result_kinds(), b.guess("row", "an item was not a sequence like the others")
    if not kinds.within(seen, _ROWS) or guess.has_failed:
        return sequence.load(index)
    return b.narrow(b.borrow(sequence.address(index), heaps.LIST_ROW), seen, guess)


def store(b: Builder, sequence: Sequence, index: Value, item: Operand) -> None:
    e, slot = b.ir, sequence.address(index)
    displaced, heap = _guess_displaced(b, slot, item), heaps.LIST_ITEM
    if displaced != kinds.OBJECT:
        prove_seen(b, item)
        heap, number = heaps.LIST_INERT_ITEM, unboxed(b, item)
        if number is not None:
            is_alike = displaced == kinds.whole_types(item.kinds)
            done = boxes.store_in_line(e, slot, number) if is_alike and _is_in_tight_loop(b) else []
            b.throw_unless(lists.store_number(number.type)(e, slot, number))
            if done:
                join(e, [*done, e.block])
            return
    old = e.load(PTR, slot, 8, heaps.LIST_ITEM)
    e.store(slot, b.share(item.value), 8, heap)
    b.release(b.adopt(old, displaced))


def _is_in_tight_loop(b: Builder) -> bool:
    loop = b.profile.bytecode.block_at[b.instruction.site].loop
    return loop is not None and sum([block.end - block.start for block in loop.blocks]) <= _TIGHT


def _guess_displaced(b: Builder, slot: Value, item: Operand) -> int:
    """The kinds of the item in a slot. If they are inert, freeing it changes nothing that a loop reads."""
    if kinds.within(item.kinds, kinds.INERT):
        alike = kinds.whole_types(item.kinds)
        for name, guess in (
            ("alike", alike),
            ("plain", alike | kinds.INT | kinds.FLOAT | kinds.BOOL | kinds.NONE),
        ):
            if not b.guess(name, "").has_failed:
                is_so = objects.has_kinds(b.ir, b.ir.load(PTR, slot, 8, heaps.LIST_ITEM), guess)
                b.guard(is_so, name, "a store displaced another type of item")
                return guess
    return kinds.OBJECT


def unboxed(b: Builder, item: Operand) -> Value | None:
    """The raw value of a number that this code has computed."""
    if identity_of(item.value).op not in (BOX, INT_ARITHMETIC, ops.PHI) or b.guess("number", "").has_failed:
        return None
    if item.kinds == kinds.FLOAT:
        number = b.unbox(item, kinds.FLOAT)
        b.guard(b.ir.binary(ops.FORD, number, number), "number", "a NaN needed its own object")
        return number
    return b.unbox(item, kinds.INT64) if kinds.within(item.kinds, kinds.INT64) else None


def append(b: Builder, target: Value, item: Value) -> None:
    b.throw_unless(lists.append(b.ir, b.address_of(target), b.share(item)))


def within(b: Builder, key: Operand, index: Value, length: Value, axis: int = 0) -> Value:
    """An index from the start. Until a negative one has been seen, one test covers sign and bounds."""
    e, name = b.ir, f"index {axis}"
    if key.kinds & kinds.INT_NEGATIVE or b.guess(name, "").has_failed:
        index = raw.select(e, raw.with_int(e, ops.SLT, index, 0), e.binary(ops.ADD, index, length), index)
        return b.guarded(index, e.binary(ops.ULT, index, length), "bounds", "an index was out of range")
    return b.guarded(index, e.binary(ops.ULT, index, length), name, "an index was negative or out of range")


def header_of(b: Builder, target: Operand) -> Value:
    require(target.kinds == kinds.LIST)
    return b.address_of(b.check(target, kinds.LIST))


def call_append(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2 and args[0].kinds == kinds.LIST)
    append(b, b.check(args[0], kinds.LIST), args[1].value)
    return b.constant(None)


def call_pop(b: Builder, args: list[Operand]) -> Value:
    require(1 <= len(args) <= 2)
    header, key = header_of(b, args[0]), args[1] if len(args) == 2 else b.operand(b.constant(-1))
    index = within(b, key, conversions.to_index(b, key), fields.LIST_SIZE.load(b.ir, header))
    return b.take(lists.pop(b.ir, header, index))


def call_insert(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 3)
    header, index = header_of(b, args[0]), conversions.to_index(b, args[1])
    b.throw_unless(lists.insert(b.ir, header, index, b.address_of(args[2].value)))
    return b.constant(None)


def search(b: Builder, container: Operand, item: Operand) -> Value:
    """In a list or a tuple: the index of an item, or NOT_FOUND."""
    require(container.kinds in (kinds.LIST, kinds.TUPLE) and is_compared_in_c(b, item))
    e, sequence = b.ir, open_sequence(b, container)
    index = lists.search(e, sequence.address(raw.word(e, 0)), sequence.length(), b.address_of(item.value))
    is_decided = raw.with_int(e, ops.NE, index, lists.UNDECIDED)
    return b.guarded(index, is_decided, "plain items", "an item had its own equality")


def is_compared_in_c(b: Builder, item: Operand) -> bool:
    if item.kinds & kinds.OTHER and not all(has_plain_equality(each) for each in seen_of(b, item).classes):
        return False
    return kinds.within(item.kinds, _COMPARED_IN_C | kinds.OTHER)


def _index_of(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    index = search(b, args[0], args[1])
    return b.guarded(index, raw.with_int(b.ir, ops.SGE, index, 0), "present", "an item was missing")


def call_index(b: Builder, args: list[Operand]) -> Value:
    return b.box(_index_of(b, args), kinds.INT_NATURAL)


def call_remove(b: Builder, args: list[Operand]) -> Value:
    index = _index_of(b, args)
    b.release(b.take(lists.pop(b.ir, header_of(b, args[0]), index)))
    return b.constant(None)
