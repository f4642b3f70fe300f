"""Loads and stores of items, unpacking, and `in`."""

from collections import deque
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F32, I1, I8, PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.cpython import containers, fields, heaps, layout
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.native import fork, join, merge
from ophid.python.cpython.numbers import raw_type
from ophid.python.kernels.lists import sliced
from ophid.python.kernels.values import shares_slot
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import (
    conversions,
    dicts,
    iteration,
    lists,
    ndarrays,
    operators,
    queues,
    raw,
    scalars,
    sequences,
    sets,
    slices,
    text,
)
from ophid.python.paths.cases import (
    by_cases,
    constant_of,
    first_of,
    known_items,
    narrowed,
    prove_seen,
    require,
    seen_of,
)
from ophid.python.paths.conversions import INDICES
from ophid.python.paths.ndarrays import Array
from ophid.python.paths.owners import class_of, exactly
from ophid.python.paths.sequences import SEQUENCES, open_sequence
from ophid.python.translate.builder import Builder, Declined, Operand

MAX_CANDIDATES: Final = 12  # For `in`, which compares with each.
_MAPPINGS: Final = kinds.DICT | kinds.OTHER


def load_item(b: Builder, container: Operand, key: Operand) -> Value:
    if container.kinds & _MAPPINGS:
        return dicts.load(b, container, key) if _is_mapping(b, container) else queues.load(b, container, key)
    require(kinds.within(container.kinds, SEQUENCES))
    if container.kinds == kinds.NDARRAY:
        return _load_element(b, container, key)
    if key.kinds == kinds.SLICE:
        return slices.load(b, container, key)
    return first_of(b, [container, key], [_load_indexed, text.load_any_character])


def _is_mapping(b: Builder, container: Operand) -> bool:
    return class_of(b, container) is not deque


def _load_indexed(b: Builder, operands: list[Operand]) -> Value:
    container, key = operands
    items, position = known_items(b, container.value), constant_of(key)
    if items is not None and isinstance(position, int) and -len(items) <= position < len(items):
        return items[position]
    require(not key.kinds & kinds.BOOL or not container.kinds & kinds.NDARRAY)
    index = conversions.to_index(b, key)

    def path(case: list[Operand]) -> Value:
        sequence = open_sequence(b, case[0])
        within = lists.within(b, key, index, sequence.length(), 0)
        return lists.load(b, sequence, within) if case[0].kinds == kinds.LIST else sequence.load(within)

    return by_cases(b, [container], path)


def store_item(b: Builder, container: Operand, key: Operand, item: Operand) -> bool:
    if container.kinds == kinds.NDARRAY:
        _store_element(b, container, key, item)
    elif container.kinds & _MAPPINGS:
        dicts.store(b, container, key, item)
    elif key.kinds == kinds.SLICE:
        slices.store(b, container, key, item)
    else:
        _store_indexed(b, container, key, item)
    return True


def delete_item(b: Builder, container: Operand, key: Operand) -> bool:
    if container.kinds & _MAPPINGS:
        dicts.delete(b, container, key)
    elif key.kinds == kinds.SLICE:
        slices.delete(b, container, key)
    else:
        b.release(lists.call_pop(b, [container, key]))
    return True


def _store_indexed(b: Builder, container: Operand, key: Operand, item: Operand) -> None:
    require(kinds.within(container.kinds, kinds.LIST | kinds.BYTEARRAY | kinds.ARRAY))
    sequence = open_sequence(b, container)
    index = lists.within(b, key, conversions.to_index(b, key), sequence.length(), 0)
    if container.kinds == kinds.LIST:
        lists.store(b, sequence, index, item)
    else:
        number = _to_element(b, item, sequence.layout.element)
        b.ir.store(sequence.address(index), number, 1, heaps.BUFFER_DATA)


def _to_element(b: Builder, item: Operand, element: int) -> Value:
    """For a `bytearray` or an `array.array`."""
    type_ = raw_type(element)
    if type_.is_float:
        number = conversions.any_to_double(b, item)
        return conversions.to_single(b, number) if type_ is F32 else number
    require(kinds.within(item.kinds, INDICES))
    return by_cases(b, [item], lambda case: scalars.convert(b, case[0], element))


def _load_element(b: Builder, container: Operand, key: Operand) -> Value:
    parts = _split_key(b, container, key) if key.kinds == kinds.TUPLE else [key]
    count = len(parts)
    while len(parts) > 1 and slices.is_whole(parts[-1].value):
        parts.pop()
    # Outside a loop a slice is most likely for NumPy itself.
    is_sliced = len(parts) > 0 and parts[-1].kinds == kinds.SLICE and b.loop_start > 0
    bounds = slices.plain_bounds(b, parts.pop()) if is_sliced else []
    require(count > 0)
    keys = _read_keys(b, parts)

    def path(array: Array, before: list[Value]) -> Value:
        indices = _locate(b, array, before, keys)
        require(len(before) + count <= array.ndim)
        if bounds:
            return ndarrays.window(b, array, indices, bounds[0], bounds[1])
        if len(indices) < array.ndim:
            return ndarrays.row(b, array, indices)
        return sequences.load_scalar(b, array.address(indices), array.element)

    return ndarrays.by_shapes(b, container, len(keys), path)


def _store_element(b: Builder, container: Operand, key: Operand, item: Operand) -> None:
    require(kinds.within(item.kinds, kinds.NUMBER))
    keys = _read_keys(b, _split_key(b, container, key) if key.kinds == kinds.TUPLE else [key])
    require(len(keys) > 0)
    prove_seen(b, item)

    def path(array: Array, before: list[Value]) -> Value:
        indices = _locate(b, array, before, keys)
        require(len(indices) == array.ndim)
        b.guard(containers.is_writeable(b.ir, array.header), "writeable", "an array was read-only")
        number = by_cases(
            b, [narrowed(b, item, item.known)], lambda case: scalars.convert(b, case[0], array.element)
        )
        number = raw.resize(b.ir, number, I8) if number.type is I1 else number
        b.ir.store(array.address(indices), number, 1, heaps.BUFFER_DATA)
        return b.fn.boolean(True)

    ndarrays.by_shapes(b, container, len(keys), path)


def _read_keys(b: Builder, keys: list[Operand]) -> list[tuple[Operand, Value]]:
    """Each with its raw value."""
    require(not any(each.kinds & kinds.BOOL for each in keys))  # To NumPy that is a mask.
    return [(each, conversions.to_index(b, each)) for each in keys]


def _locate(b: Builder, array: Array, before: list[Value], keys: list[tuple[Operand, Value]]) -> list[Value]:
    require(len(before) + len(keys) <= array.ndim)
    return before + [
        lists.within(b, key, index, array.length(axis), axis)
        for axis, (key, index) in enumerate(keys, len(before))
    ]


def _split_key(b: Builder, container: Operand, key: Operand) -> list[Operand]:
    """The items of a tuple. One that is not spelt out just here is guessed to hold an `int` for each axis."""
    items = known_items(b, key.value)
    before = b.profile.bytecode.instructions[b.instruction.site - 1]
    if before.opcode is opcodes.COPY:  # In `a[i, j] += x`, there are two.
        before = b.profile.bytecode.instructions[before.site - 2]
    if items is not None and before.opcode is opcodes.BUILD_TUPLE:
        seen = [b.profile.operand(before.site, index).kinds for index in range(len(items))]
        return [b.operand(item, seen[index] or kinds.INT_NATURAL) for index, item in enumerate(items)]
    if items is None:
        shapes = seen_of(b, container).shapes
        require(len(shapes) > 0)
        items = unpack(b, key, shapes[0].ndim)
    return [b.operand(item, kinds.INT_NATURAL) for item in items]


def unpack(b: Builder, operand: Operand, count: int) -> list[Value]:
    items = known_items(b, operand.value)
    if items is not None:
        require(len(items) == count)
        return items
    if operand.kinds == kinds.NDARRAY:
        require(seen_of(b, operand).shape is not None)
        return ndarrays.by_shapes(
            b, operand, 1, lambda array, before: _unpack_row(b, array, before, count)
        ).args.copy()
    if operand.kinds.bit_count() > 1 or operand.kinds == kinds.OTHER:
        return _unpack_any(b, operand, count)
    sequence = open_sequence(b, operand)
    return [sequence.load(index) for index in _all_indices(b, sequence.length(), count)]


def _unpack_any(b: Builder, operand: Operand, count: int) -> list[Value]:
    """Lists, tuples and named tuples, in any mix."""
    classes = seen_of(b, operand).classes
    require(kinds.within(operand.kinds, kinds.LIST | kinds.TUPLE | kinds.OTHER))
    require(not operand.kinds & kinds.OTHER or len(classes) > 0)
    require(all(shares_slot(each, layout.TYPE_ITER, (tuple,)) for each in classes))
    e, header = b.ir, b.address_of(b.check(operand, kinds.OBJECT))
    as_tuple = b.fn.const(PTR, read_word(id(tuple) + layout.TYPE_ITER))
    is_tuple = e.binary(ops.EQ, fields.TYPE_ITER.load(e, fields.TYPE.load(e, header)), as_tuple)
    is_list = b.has_kinds(operand.value, kinds.LIST) if operand.kinds & kinds.LIST else b.fn.boolean(False)
    header = b.guarded(
        header, raw.either(e, is_tuple, is_list), "unpacks", "an object was not a list or a tuple"
    )
    indices, first = (
        _all_indices(b, fields.LIST_SIZE.load(e, header), count),
        fields.TUPLE_ITEMS.address(e, header),
    )
    if operand.kinds & kinds.LIST:
        in_place = fork(e, is_list)
        apart = fields.LIST_ITEMS.load(e, header)
        join(e, [e.block, in_place])
        first = merge(e, [apart, first])
    return [b.borrow(raw.advance(e, first, index, raw.word(e, 8)), heaps.LIST_ITEM) for index in indices]


def unpack_star(b: Builder, operand: Operand, before: int, after: int) -> list[Value]:
    require(operand.kinds in (kinds.LIST, kinds.TUPLE))
    e, sequence = b.ir, open_sequence(b, operand)
    length = sequence.length()
    has_enough = raw.with_int(e, ops.SGE, length, before + after)
    zero = b.guarded(raw.word(e, 0), has_enough, "count", "there were too few items to unpack")
    end = e.binary(ops.ADD, zero, raw.with_int(e, ops.SUB, length, after))
    firsts = [sequence.load(raw.with_int(e, ops.ADD, zero, index)) for index in range(before)]
    lasts = [sequence.load(raw.with_int(e, ops.ADD, end, index)) for index in range(after)]
    return [*firsts, b.take(sliced(e, sequence.header, before, end, 1), kinds.LIST), *lasts]


def _unpack_row(b: Builder, array: Array, before: list[Value], count: int) -> Value:
    require(array.ndim == len(before) + 1)
    indices = _all_indices(b, array.length(len(before)), count)
    return b.new(
        TUPLE, [sequences.load_scalar(b, array.address([*before, index]), array.element) for index in indices]
    )


def _all_indices(b: Builder, length: Value, count: int) -> list[Value]:
    has_count = raw.with_int(b.ir, ops.EQ, length, count)
    first = b.guarded(raw.word(b.ir, 0), has_count, "count", "there were too many or too few items to unpack")
    return [raw.with_int(b.ir, ops.ADD, first, index) for index in range(count)]


def contains(b: Builder, item: Operand, container: Operand) -> Value:
    return first_of(b, [item, container], [text.is_among, _is_among_ints, _search, text.is_within])


def _search(b: Builder, operands: list[Operand]) -> Value:
    item, container = operands
    constant, class_ = constant_of(container), class_of(b, container)
    if type(constant) is tuple and all(type(each) is str or type(each) is int for each in constant):
        if kinds.within(item.kinds, kinds.STR | kinds.INT):
            prove_seen(b, item)
            return sets.contains(b, item, b.address_of(b.constant(frozenset(constant))))
    if container.kinds in (kinds.LIST, kinds.TUPLE):
        return raw.with_int(b.ir, ops.SGE, lists.search(b, container, item), 0)
    if container.kinds == kinds.RANGE:
        return iteration.is_in_range(b, item, container)
    if class_ is set or class_ is frozenset:
        return sets.contains(b, item, exactly(b, container, class_))
    return dicts.contains(b, item, container)


def _is_among_ints(b: Builder, operands: list[Operand]) -> Value:
    item, container = operands
    candidates = constant_of(container)
    if not isinstance(candidates, (tuple, frozenset)) or type(candidates) not in (tuple, frozenset):
        raise Declined
    require(0 < len(candidates) <= MAX_CANDIDATES)
    require(kinds.within(item.kinds, kinds.INT | conversions.NP_INTEGERS))
    found = b.fn.boolean(False)
    for candidate in candidates:
        require(type(candidate) is int)
        found = raw.either(b.ir, found, operators.holds(b, raw.EQUAL, item, b.operand(b.constant(candidate))))
    return found
