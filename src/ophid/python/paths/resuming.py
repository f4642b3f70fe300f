"""Entering a loop in mid-run: its real iterator becomes the cursor that its start would have made.

What the loop's start was seen to iterate over says which cursor to guess. Guards then prove it, and that
nothing else holds the iterator.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.profile import Seen
from ophid.python.bytecode.suspensions import MOVED
from ophid.python.cpython import api, containers, fields, heaps, layout, registry
from ophid.python.cpython.fields import Field
from ophid.python.paths import raw
from ophid.python.paths.cases import require
from ophid.python.paths.cursors import (
    Cursor,
    EnumerateCursor,
    RangeCursor,
    SequenceCursor,
    ZipCursor,
    new_iterator,
)
from ophid.python.paths.iteration import MAX_ZIPPED, guard_modest, guess_rising
from ophid.python.paths.sequences import Layout, has_layout
from ophid.python.translate.builder import Builder, Operand

_COUNT: Final = Field(layout.WRAPPER_COUNT, I64, heaps.ITERATOR_FIELD)
_INNER: Final = Field(layout.WRAPPER_INNER, PTR, heaps.ITERATOR_FIELD)
_SAMPLES: Final[dict[int, str | bytes | bytearray | list[int] | tuple[()]]] = {
    kinds.LIST: [],
    kinds.TUPLE: (),
    kinds.STR: "",
    kinds.BYTES: b"",
    kinds.BYTEARRAY: bytearray(),
}
_ITERATED: Final = {
    kinds.RANGE_ITERATOR: kinds.RANGE,
    kinds.LIST_ITERATOR: kinds.LIST,
    kinds.TUPLE_ITERATOR: kinds.TUPLE,
    kinds.BYTES_ITERATOR: kinds.BYTES,
}


def resume_iterator(b: Builder, operand: Operand, header: int) -> Value:
    """`header` is the site of the loop's FOR_ITER."""
    instructions, start = b.profile.bytecode.instructions, header
    while start > 0 and instructions[start].opcode is not opcodes.GET_ITER:
        start -= 1
    iterator, iterable = b.address_of(b.check(operand, kinds.OBJECT)), b.profile.operand(start, 0)
    is_given = (
        instructions[header].depth == opcodes.ITERATOR_SLOTS and MOVED in b.profile.bytecode.local_names
    )
    if is_given or iterable.kinds == kinds.NOTHING:  # A generator's shadow may not have seen the loop begin.
        require(operand.kinds in _ITERATED)
        return new_iterator(b, *_resume(b, iterator, Seen(_ITERATED[operand.kinds], 0), False))
    call = instructions[start - 1]
    if call.opcode is not opcodes.CALL or (
        iterable.kinds != kinds.OTHER and iterable.kinds != kinds.RANGE_ITERATOR
    ):
        cursor, parts = _resume(b, iterator, iterable, False)
    else:
        require(not call.value and 1 <= call.arg <= MAX_ZIPPED)
        args = [b.profile.operand(call.site, 2 + index) for index in range(call.arg)]
        cursor, parts = _resume_wrapper(b, iterator, b.profile.callee(call.site), args)
    if iterable.kinds == kinds.RANGE and call.opcode is opcodes.CALL and b.profile.callee(call.site) is range:
        written = instructions[start - 2]
        step = 1 if call.arg < 3 else written.value if written.opcode is opcodes.LOAD_CONST else None
        if type(step) is int and abs(step) < 1 << 30:  # A constant step lets the optimiser bound the items.
            _guard(b, raw.with_int(b.ir, ops.EQ, parts[2], step))
            parts[2] = raw.word(b.ir, step)
        guess_rising(b, parts[2], b.profile.operand(call.site, 4).kinds)
        if step != 1 and step != -1:
            parts[1] = _least_stop(b, parts[0], parts[1], parts[2])
    return new_iterator(b, cursor, parts)


def _least_stop(b: Builder, item: Value, stop: Value, step: Value) -> Value:
    """One past the last item of a rising range, rather than a whole step: that may be out of bounds."""
    e = b.ir
    least = raw.with_int(e, ops.ADD, e.binary(ops.SUB, stop, step), 1)
    return raw.select(e, e.binary(ops.SLT, item, stop), least, stop)


def _resume_wrapper(
    b: Builder, iterator: Value, type_: object, args: list[Seen]
) -> tuple[Cursor, list[Value]]:
    e = b.ir
    if type_ is reversed:
        return _resume(b, iterator, args[0], True)
    require(type_ is enumerate or type_ is zip)
    iterator = unshared(b, iterator, type_)
    count, inner = _COUNT.load(e, iterator), _INNER.load(e, iterator)
    if type_ is enumerate:
        guard_modest(b, count)
        cursor, parts = _resume(b, inner, args[0], False)
        return EnumerateCursor(cursor), [count, *parts]
    _guard(b, raw.with_int(e, ops.EQ, count, len(args)))
    first = fields.TUPLE_ITEMS.address(e, inner)
    zipped = [
        _resume(b, e.load(PTR, e.offset(first, 8 * index), 8, heaps.ITERATOR_FIELD), seen, False)
        for index, seen in enumerate(args)
    ]
    return ZipCursor([each for each, _ in zipped]), [part for _, parts in zipped for part in parts]


def _resume(b: Builder, iterator: Value, iterable: Seen, is_reversed: bool) -> tuple[Cursor, list[Value]]:
    e = b.ir
    if iterable.kinds == kinds.RANGE:
        return RangeCursor(), _resume_range(b, unshared(b, iterator, registry.type_of(kinds.RANGE_ITERATOR)))
    guess = Layout(iterable.kinds, iterable)
    iterator = unshared(b, iterator, _iterator_type(guess.kind, is_reversed))
    held = b.borrow(fields.ITERATOR_SEQUENCE.address(e, iterator), heaps.ITERATOR_FIELD, kinds.ANYTHING)
    sequence = b.check(b.operand(held), guess.kind)
    _guard(b, has_layout(e, guess, b.address_of(sequence)))
    return SequenceCursor(guess, is_reversed), [sequence, fields.ITERATOR_INDEX.load(e, iterator)]


def _resume_range(b: Builder, iterator: Value) -> list[Value]:
    e = b.ir
    item, step, left = containers.read_range_iterator(e, iterator)
    span, span_fits = raw.checked(e, ops.SMUL_CHECKED, left, step)
    stop, stop_fits = raw.checked(e, ops.SADD_CHECKED, item, span)
    _guard(b, raw.both(e, span_fits, stop_fits))
    return [item, stop, step]


def _iterator_type(kind: int, is_reversed: bool) -> type:
    if kind == kinds.ARRAY or kind == kinds.NDARRAY:
        sample = registry.type_of(kind)("b" if kind == kinds.ARRAY else 0)
    else:
        sample = _SAMPLES[kind]
    return type(reversed(sample) if is_reversed else iter(sample))


def unshared(b: Builder, iterator: Value, type_: object) -> Value:
    e = b.ir
    is_same = e.binary(ops.EQ, fields.TYPE.load(e, iterator), api.pointer_to(e, type_))
    is_sole = raw.with_int(e, ops.EQ, fields.REFERENCE_COUNT.load(e, iterator), 1)
    return b.guarded(iterator, raw.both(e, is_same, is_sole), "resumes", "a loop had an unusual iterator")


def _guard(b: Builder, condition: Value) -> None:
    b.guard(condition, "resumes", "a loop had an unusual iterator")
