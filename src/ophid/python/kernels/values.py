"""Hashes, equality and order of plain values: numbers, text, tuples of them, and objects that are only
equal to themselves. A type is known by its slots, so a named tuple counts, and a subclass that overrides
does not.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import NoneType
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I1, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, integers, layout, numbers, objects
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word
from ophid.python.kernels.kernel import ITSELF, kernel
from ophid.python.runtime.writer import Writer

NO_HASH: Final = -1
UNDECIDED: Final = 2  # In place of false or true, or of an order from -1 to 1.
MAX_DEPTH: Final = 12  # Of nested tuples and lists.

MEMBER_NAME: Final = "_name_"  # What an enum hashes.
COMPARED: Final = [
    heaps.OBJECT_TYPE,
    heaps.TYPE_FIELD,
    heaps.IMMUTABLE,
    heaps.LIST,
    heaps.attribute(MEMBER_NAME),
]
COMPARES: Final = Effects(COMPARED, [])
STR_HASH: Final = Field(layout.STR_HASH, I64, heaps.IMMUTABLE)

_LESS, _EQUAL, _GREATER = 0, 2, 4
_HASHED_IN_C: Final = (object, str, int, float, bytes, NoneType)
_COMPARED_IN_C: Final = (object, NoneType, str, int, float, tuple, list)
_MODULUS: Final = 2**61 - 1
# Tuples are hashed as by xxHash.
_PRIMES: Final = (11400714785074694791, 14029467366897019727, 2870177450012600261)
_LENGTH_SALT: Final = _PRIMES[2] ^ 3527539
_FOR_MINUS_ONE: Final = 1546275796


def shares_slot(class_: type, offset: int, types: tuple[type, ...]) -> bool:
    return any(read_word(id(class_) + offset) == read_word(id(each) + offset) for each in types)


def has_plain_hash(class_: type) -> bool:
    return shares_slot(class_, layout.TYPE_HASH, (tuple, *_HASHED_IN_C))


def has_plain_equality(class_: type) -> bool:
    return shares_slot(class_, layout.TYPE_COMPARE, _COMPARED_IN_C)


def has_plain_order(class_: type) -> bool:
    return shares_slot(class_, layout.TYPE_COMPARE, (str, int, float, tuple, list))


def choose(w: Writer, condition: Value, if_true: Value | int, if_false: Value | int) -> Value:
    first = w.value(if_true)
    return w.e.pure(ops.SELECT, first.type, [condition, first, w.value(if_false, first.type)])


def _signed(number: int) -> int:
    return number - (number >> 63 << 64)


def slot_of(w: Writer, target: Value, slot: Field) -> Value:
    return w.get(w.get(target, fields.TYPE), slot)


def is_slot_of(w: Writer, function: Value, slot: Field, *types: type) -> Value:
    addresses = dict.fromkeys(read_word(id(type_) + slot.offset) for type_ in types)
    return w.either(*[w.equal(function, address) for address in addresses])


@contextmanager
def if_small_ints(w: Writer, *targets: Value) -> Iterator[list[Value]]:
    with w.when(_all(w, [objects.has_type(w.e, each, kinds.INT) for each in targets])):
        headers = [w.get(each, integers.HEADER) for each in targets]
        with w.when(_all(w, [integers.is_small(w.e, header) for header in headers])):
            yield [integers.small_value(w.e, *pair) for pair in zip(targets, headers, strict=True)]


def _all(w: Writer, conditions: list[Value]) -> Value:
    return conditions[0] if len(conditions) == 1 else w.both(*conditions)


def hash_of_int(w: Writer, number: Value) -> Value:
    result = w.variable(number)
    with w.unless(w.apply(ops.ULT, number, _MODULUS)):
        rest = w.apply(ops.UREM, w.e.pure(ops.ABS, I64, [number]), _MODULUS)
        signed = choose(w, w.less(number, 0), w.subtract(w.value(0), rest), rest)
        result.set(choose(w, w.equal(signed, -1), -2, signed))
    return result.get()


def begin_tuple_hash(w: Writer) -> Value:
    return w.value(_PRIMES[2])


def mix_tuple_hash(w: Writer, state: Value, lane: Value) -> Value:
    state = w.add(state, w.apply(ops.MUL, lane, _signed(_PRIMES[1])))
    rotated = w.apply(ops.OR, w.apply(ops.SHL, state, 31), w.apply(ops.LSHR, state, 33))
    return w.apply(ops.MUL, rotated, _signed(_PRIMES[0]))


def finish_tuple_hash(w: Writer, state: Value, length: Value) -> Value:
    state = w.add(state, w.apply(ops.XOR, length, _LENGTH_SALT))
    return choose(w, w.equal(state, -1), _FOR_MINUS_ONE, state)


def quick_hash(w: Writer, target: Value, depth: Value | None = None) -> Value:
    """`hash_of`, which passes its `depth`, with the commonest cases in line."""
    result = w.variable(NO_HASH)
    with w.when(objects.has_type(w.e, target, kinds.STR)):
        result.set(w.get(target, STR_HASH))
    with if_small_ints(w, target) as (number,):
        result.set(number)
    with w.when(w.equal(result.get(), NO_HASH)):
        result.set(hash_of(w.e, target, MAX_DEPTH) if depth is None else w.call(ITSELF, target, depth))
    return result.get()


@kernel(I64, [PTR, I64], COMPARES)
def hash_of(w: Writer, target: Value, depth: Value) -> None:
    function = slot_of(w, target, fields.TYPE_HASH)
    with w.when(w.both(is_slot_of(w, function, fields.TYPE_HASH, tuple), depth)):
        state, length = w.variable(begin_tuple_hash(w)), w.get(target, fields.FIXED_SIZE)
        with w.count(length) as index:
            item = w.read(fields.TUPLE_ITEMS.address(w.e, target), index)
            lane = quick_hash(w, item, w.subtract(depth, 1))
            w.give_if(w.equal(lane, NO_HASH), NO_HASH)
            state.set(mix_tuple_hash(w, state.get(), lane))
        w.give(finish_tuple_hash(w, state.get(), length))
    with w.when(is_slot_of(w, function, fields.TYPE_HASH, *_HASHED_IN_C)):
        w.give(w.call_pointer(function, I64, target))
    w.give(NO_HASH)


def is_same_text(w: Writer, one: Value, other: Value) -> Value:
    return w.equal(w.call_c("_PyUnicode_Equal", I32, one, other), 1)


def _has_slot(w: Writer, function: Value, *types: type) -> Value:
    return is_slot_of(w, function, fields.TYPE_COMPARE, *types)


def items_of(w: Writer, sequence: Value, is_list: Value) -> Value:
    in_place = fields.TUPLE_ITEMS.address(w.e, sequence)
    result = w.variable(in_place)
    with w.when(is_list):
        result.set(w.get(sequence, fields.LIST_ITEMS))
    return result.get()


@contextmanager
def _pairs(w: Writer, one: Value, other: Value, function: Value) -> Iterator[list[Value]]:
    """Of the items of two tuples or two lists, but for those that are identical."""
    arrays = [items_of(w, each, _has_slot(w, function, list)) for each in (one, other)]
    with w.count(w.apply(ops.SMIN, _size(w, one), _size(w, other))) as index:
        pair = [w.read(array, index) for array in arrays]
        with w.when(w.differ(*pair)):
            yield pair


def _size(w: Writer, sequence: Value) -> Value:
    return w.get(sequence, fields.LIST_SIZE)


def _widened(w: Writer, condition: Value) -> Value:
    return w.e.pure(ops.ZEXT, I64, [condition])


@kernel(I1, [PTR, PTR, I32], COMPARES)
def _holds(w: Writer, one: Value, other: Value, comparison: Value) -> None:
    """For two numbers, or two `bytes`. Only a float knows how to compare itself with an int."""
    function = slot_of(w, other, fields.TYPE_COMPARE)
    is_swapped = _has_slot(w, function, float)
    mirrored = w.subtract(w.value(_GREATER, I32), comparison)
    answer = w.call_pointer(
        choose(w, is_swapped, function, slot_of(w, one, fields.TYPE_COMPARE)),
        PTR,
        choose(w, is_swapped, other, one),
        choose(w, is_swapped, one, other),
        choose(w, is_swapped, mirrored, comparison),
    )
    w.decref(answer)
    w.give(w.equal(answer, api.pointer_to(w.e, True)))


def _are_alike(w: Writer, function: Value, others: Value) -> Value:
    are_numbers = w.both(_has_slot(w, function, int, float), _has_slot(w, others, int, float))
    return w.either(are_numbers, w.both(_has_slot(w, function, bytes), _has_slot(w, others, bytes)))


@kernel(I64, [PTR, PTR, I64], COMPARES)
def equal(w: Writer, one: Value, other: Value, depth: Value) -> None:
    """What `==` gives, or UNDECIDED. A container asks first whether they are identical."""
    with if_small_ints(w, one, other) as pair:
        w.give(_widened(w, w.equal(*pair)))
    function, others = (slot_of(w, each, fields.TYPE_COMPARE) for each in (one, other))
    with w.when(w.equal(function, others)):
        with w.when(_has_slot(w, function, str)):
            w.give(_widened(w, is_same_text(w, one, other)))
        with w.when(_has_slot(w, function, tuple, list)):
            w.give_if(w.equal(depth, 0), UNDECIDED)
            are_as_long = w.equal(_size(w, one), _size(w, other))
            with w.unless(are_as_long):
                w.give_if(_has_slot(w, function, list), 0)
            with _pairs(w, one, other, function) as pair:
                answer = w.call(ITSELF, *pair, w.subtract(depth, 1))
                w.give_if(w.differ(answer, 1), answer)
            w.give(_widened(w, are_as_long))
    with w.when(_are_alike(w, function, others)):
        w.give(_widened(w, _holds(w.e, one, other, _EQUAL)))
    are_plain = w.both(_has_slot(w, function, *_COMPARED_IN_C), _has_slot(w, others, *_COMPARED_IN_C))
    w.give(choose(w, are_plain, _widened(w, w.equal(one, other)), UNDECIDED))


@kernel(I64, [PTR, PTR, I64], COMPARES)
def order(w: Writer, one: Value, other: Value, depth: Value) -> None:
    """-1, 0 or 1, or UNDECIDED."""
    function, others = (slot_of(w, each, fields.TYPE_COMPARE) for each in (one, other))
    with w.when(w.equal(function, others)):
        with w.when(_has_slot(w, function, tuple, list)):
            w.give_if(w.equal(depth, 0), UNDECIDED)
            with _pairs(w, one, other, function) as pair:
                with if_small_ints(w, *pair) as ints:
                    w.give_if(w.differ(*ints), _sign(w, ops.SLT, *ints))
                answer = w.call(ITSELF, *pair, w.subtract(depth, 1))
                w.give_if(answer, answer)
            w.give(_sign(w, ops.SLT, _size(w, one), _size(w, other)))
        with if_small_ints(w, one, other) as ints:
            w.give(_sign(w, ops.SLT, *ints))
        with w.when(_has_slot(w, function, float)):
            left, right = (numbers.unbox(w.e, each, kinds.FLOAT) for each in (one, other))
            w.give(choose(w, w.apply(ops.FORD, left, right), _sign(w, ops.FOLT, left, right), UNDECIDED))
        with w.when(_has_slot(w, function, str)):
            w.give(w.e.pure(ops.SEXT, I64, [w.call_c("PyUnicode_Compare", I32, one, other)]))
    with w.when(_are_alike(w, function, others)):
        for comparison, result in (_LESS, -1), (_GREATER, 1), (_EQUAL, 0):
            w.give_if(_holds(w.e, one, other, comparison), result)
    w.give(UNDECIDED)


def _sign(w: Writer, is_less: ops.Op, left: Value, right: Value) -> Value:
    return w.subtract(_widened(w, w.apply(is_less, right, left)), _widened(w, w.apply(is_less, left, right)))
