"""Loads and stores of items, unpacking, and `in`."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F32, I1, I8
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.cpython import containers, heaps
from ophid.python.cpython.numbers import raw_type
from ophid.python.ops import OBJECT
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import conversions, lists, ndarrays, operators, raw, scalars, sequences, text
from ophid.python.paths.cases import by_cases, constant_of, is_new, narrowed, prove_seen, require, seen_of
from ophid.python.paths.conversions import INDICES
from ophid.python.paths.ndarrays import Array
from ophid.python.paths.sequences import SEQUENCES, open_sequence
from ophid.python.translate.builder import Builder, Declined, Operand

MAX_CANDIDATES: Final = 12  # For `in`, which compares with each.


def load_item(b: Builder, container: Operand, key: Operand) -> Value:
    require(kinds.within(container.kinds, SEQUENCES))
    if container.kinds == kinds.NDARRAY:
        return _load_element(b, container, key)
    items, position = known_items(b, container.value), constant_of(key)
    if items is not None and isinstance(position, int) and -len(items) <= position < len(items):
        return items[position]
    require(not key.kinds & kinds.BOOL or not container.kinds & kinds.NDARRAY)
    index = conversions.to_index(b, key)

    def path(case: list[Operand]) -> Value:
        sequence = open_sequence(b, case[0])
        within = _within(b, key, index, sequence.length(), 0)
        return lists.load(b, sequence, within) if case[0].kinds == kinds.LIST else sequence.load(within)

    return by_cases(b, [container], path)


def store_item(b: Builder, container: Operand, key: Operand, item: Operand) -> bool:
    if container.kinds == kinds.NDARRAY:
        _store_element(b, container, key, item)
        return True
    require(kinds.within(container.kinds, kinds.LIST | kinds.BYTEARRAY | kinds.ARRAY))
    sequence = open_sequence(b, container)
    index = _within(b, key, conversions.to_index(b, key), sequence.length(), 0)
    if container.kinds == kinds.LIST:
        lists.store(b, sequence, index, item)
    else:
        number = _to_element(b, item, sequence.layout.element)
        b.ir.store(sequence.address(index), number, 1, heaps.BUFFER_DATA)
    return True


def _to_element(b: Builder, item: Operand, element: int) -> Value:
    """For a `bytearray` or an `array.array`."""
    type_ = raw_type(element)
    if type_.is_float:
        number = conversions.any_to_double(b, item)
        return conversions.to_single(b, number) if type_ is F32 else number
    require(kinds.within(item.kinds, INDICES))
    return by_cases(b, [item], lambda case: scalars.convert(b, case[0], element))


def _within(b: Builder, key: Operand, index: Value, length: Value, axis: int) -> Value:
    """An index from the start. Until a negative one has been seen, one test covers sign and bounds."""
    e, name = b.ir, f"index {axis}"
    if key.kinds & kinds.INT_NEGATIVE or b.guess(name, "").has_failed:
        index = raw.select(e, raw.with_int(e, ops.SLT, index, 0), e.binary(ops.ADD, index, length), index)
        return b.guarded(index, e.binary(ops.ULT, index, length), "bounds", "an index was out of range")
    return b.guarded(index, e.binary(ops.ULT, index, length), name, "an index was negative or out of range")


def _load_element(b: Builder, container: Operand, key: Operand) -> Value:
    keys = _read_keys(b, container, key)

    def path(array: Array, before: list[Value]) -> Value:
        indices = _locate(b, array, before, keys)
        if len(indices) < array.ndim:
            return ndarrays.row(b, array, indices)
        return sequences.load_scalar(b, array.address(indices), array.element)

    return ndarrays.by_shapes(b, container, len(keys), path)


def _store_element(b: Builder, container: Operand, key: Operand, item: Operand) -> None:
    require(kinds.within(item.kinds, kinds.NUMBER))
    keys = _read_keys(b, container, key)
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


def _read_keys(b: Builder, container: Operand, key: Operand) -> list[tuple[Operand, Value]]:
    """One for each axis, with its raw value."""
    keys = _split_key(b, container, key) if key.kinds == kinds.TUPLE else [key]
    require(len(keys) > 0 and not any(each.kinds & kinds.BOOL for each in keys))  # To NumPy that is a mask.
    return [(each, conversions.to_index(b, each)) for each in keys]


def _locate(b: Builder, array: Array, before: list[Value], keys: list[tuple[Operand, Value]]) -> list[Value]:
    require(len(before) + len(keys) <= array.ndim)
    return before + [
        _within(b, key, index, array.length(axis), axis)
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


def known_items(b: Builder, value: Value) -> list[Value] | None:
    """Those of a tuple that is a `new`, or a short constant."""
    if is_new(value, TUPLE):
        return value.args.copy()
    constant = value.aux
    if value.op is OBJECT and type(constant) is tuple and len(constant) <= MAX_CANDIDATES:
        return [b.constant(item) for item in constant]
    return None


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
    sequence = open_sequence(b, operand)
    return [sequence.load(index) for index in _all_indices(b, sequence.length(), count)]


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
    """An integer or a character among a few constants."""
    candidates = constant_of(container)
    if not isinstance(candidates, (str, tuple, frozenset)) or type(candidates) not in (str, tuple, frozenset):
        raise Declined
    require(0 < len(candidates) <= MAX_CANDIDATES)
    is_character = text.known_code(b, item) is not None
    require(is_character or kinds.within(item.kinds, kinds.INT | conversions.NP_INTEGERS))
    found = b.fn.boolean(False)
    for candidate in candidates:
        require(type(candidate) is (str if is_character else int))
        other = b.operand(b.constant(candidate))
        is_equal = (text.compare if is_character else operators.holds)(b, raw.EQUAL, item, other)
        found = raw.either(b.ir, found, is_equal)
    return found
