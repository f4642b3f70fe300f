"""`range`, `enumerate`, `zip` and `reversed`, and the start of a `for` loop."""

from typing import Any, Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import REF
from ophid.opt.unroll import MAX_TRIPS
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.cpython import fields, heaps
from ophid.python.ops import NEW, REFINE
from ophid.python.passes.blueprints import Blueprint
from ophid.python.paths import conversions, cursors, raw, tables
from ophid.python.paths.cases import constant_of, is_new, require
from ophid.python.paths.cursors import (
    Cursor,
    EnumerateCursor,
    RangeCursor,
    SequenceCursor,
    TableCursor,
    ZipCursor,
)
from ophid.python.paths.sequences import Sequence, open_sequence
from ophid.python.translate.builder import Builder, Operand

RANGE: Final = Blueprint("range object", kinds.RANGE, cursors.build_range)  # Start, stop and step.
MAX_ZIPPED: Final = 4
_LEAST_RUNS: Final = 50
_MAX_START: Final = 2**60  # Of a count, or the bounds of a range that is reversed. It leaves room to add.


def call_range(b: Builder, args: list[Operand]) -> Value:
    require(1 <= len(args) <= 3)
    bounds = [conversions.to_index(b, arg) for arg in args]
    if len(bounds) == 1:
        bounds = [raw.word(b.ir, 0), _usual_count(b, bounds[0])]
    if len(bounds) == 2:
        bounds.append(raw.word(b.ir, 1))
    if not guess_rising(b, bounds[2], args[-1].kinds):
        b.guard(raw.with_int(b.ir, ops.NE, bounds[2], 0), "step", "the step of a range was zero")
    return b.new(RANGE, bounds)


def _usual_count(b: Builder, count: Value) -> Value:
    """A constant, if the loop over this range seems always to make the same few trips: it can be unrolled."""
    header = _loop_begun_at(b, b.instruction.site + 1)
    if count.is_constant or header < 0:
        return count
    trips, ends = b.profile.branch_counts(header)
    usual = round(trips / max(ends, 1))
    # The shadow may have begun in one run of the loop, and been left in another.
    is_usual = ends >= _LEAST_RUNS and 2 <= usual <= MAX_TRIPS and abs(trips - usual * ends) <= usual
    if not is_usual or b.guess("trips", "").has_failed:
        return count
    b.guard(raw.with_int(b.ir, ops.EQ, count, usual), "trips", "a short loop made another number of trips")
    return raw.word(b.ir, usual)


def _loop_begun_at(b: Builder, site: int) -> int:
    """The FOR_ITER that follows a GET_ITER at this site, or -1."""
    instructions, header = b.profile.bytecode.instructions, site + opcodes.ITERATOR_SLOTS
    is_start = instructions[site].opcode is opcodes.GET_ITER and header < len(instructions)
    return header if is_start and instructions[header].opcode is opcodes.FOR_ITER else -1


def guess_rising(b: Builder, step: Value, seen: int) -> bool:
    """The loop's test then needs no choice of direction."""
    if step.is_constant or seen & kinds.INT_NEGATIVE or b.guess("rises", "").has_failed:
        return False
    b.guard(raw.with_int(b.ir, ops.SGT, step, 0), "rises", "the step of a range was not positive")
    return True


def call_enumerate(b: Builder, args: list[Operand]) -> Value:
    require(1 <= len(args) <= 2 and is_for_a_loop(b))
    count = conversions.to_index(b, args[1]) if len(args) == 2 else raw.word(b.ir, 0)
    guard_modest(b, count)
    cursor, parts = _begin(b, args[0])
    return cursors.new_iterator(b, EnumerateCursor(cursor), [count, *parts])


def call_zip(b: Builder, args: list[Operand]) -> Value:
    require(1 <= len(args) <= MAX_ZIPPED and is_for_a_loop(b))
    inner = [_begin(b, arg) for arg in args]
    cursor = ZipCursor([each for each, _ in inner])
    return cursors.new_iterator(b, cursor, [part for _, parts in inner for part in parts])


def call_reversed(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 1 and is_for_a_loop(b))
    e = b.ir
    if args[0].kinds != kinds.RANGE:
        sequence = open_sequence(b, args[0])
        last = raw.with_int(e, ops.SUB, sequence.length(), 1)
        return cursors.new_iterator(b, SequenceCursor(sequence.layout, True), [_held(b, sequence), last])
    start, stop, step = _range_bounds(b, args[0])
    require(step is raw.word(e, 1))
    guard_modest(b, start)
    guard_modest(b, stop)
    parts = [raw.with_int(e, ops.SUB, stop, 1), raw.with_int(e, ops.SUB, start, 1), raw.word(e, -1)]
    return cursors.new_iterator(b, RangeCursor(), parts)


def guard_modest(b: Builder, number: Value) -> None:
    is_modest = raw.with_int(b.ir, ops.ULT, raw.with_int(b.ir, ops.ADD, number, _MAX_START), 2 * _MAX_START)
    b.guard(is_modest, "modest", "a loop started from a huge number")


def is_for_a_loop(b: Builder) -> bool:
    """Whether this call's result goes straight to a loop. An iterator with two holders must be real."""
    for following in b.profile.bytecode.instructions[b.instruction.site + 1 :]:
        if following.opcode is opcodes.CALL:
            if (
                following.arg == 0
                and opcodes.ITERATOR_SLOTS == 2
                and following.site == b.instruction.site + 1
            ):
                return True  # From 3.15 a generator expression is given the iterable itself.
            if not any(b.profile.callee(following.site) is each for each in (enumerate, zip)):
                return False
        elif following.opcode not in (opcodes.NOP, opcodes.LOAD_CONST, opcodes.LOAD_LOCAL):
            return following.opcode is opcodes.GET_ITER
    return False


def get_iter(b: Builder, operand: Operand) -> Value:
    cursor, parts = _begin(b, operand)
    constant = constant_of(operand)
    if isinstance(cursor, SequenceCursor) and type(constant) is tuple and 0 < len(constant) <= 8:
        cursor = _as_table(b, cursor, constant)
    return cursors.new_iterator(b, cursor, parts)


def _as_table(b: Builder, cursor: SequenceCursor, items: tuple[Any, ...]) -> Cursor:
    header = _loop_begun_at(b, b.instruction.site)
    has_tuples = header >= 0 and b.profile.bytecode.instructions[header + 1].opcode is opcodes.UNPACK
    rows = list(items) if has_tuples else [(item,) for item in items]
    if not all(type(row) is tuple and len(row) == len(rows[0]) for row in rows):
        return cursor
    is_small = all(type(number) is int and -128 <= number < 128 for row in rows for number in row)
    return TableCursor(cursor, rows, has_tuples) if is_small else cursor


def _begin(b: Builder, iterable: Operand) -> tuple[Cursor, list[Value]]:
    cursor = cursors.cursor_of(iterable.value)
    if cursor is not None:
        require(b.is_temporary(iterable.value))
        return cursor, iterable.value.args.copy()
    if iterable.kinds in (kinds.DICT, kinds.SET, kinds.OTHER):
        return tables.begin(b, iterable)
    if iterable.kinds == kinds.RANGE:
        bounds = _range_bounds(b, iterable)
        _guard_steps(b, bounds[1], bounds[2])
        return RangeCursor(), bounds
    sequence = open_sequence(b, iterable)
    return SequenceCursor(sequence.layout, False), [_held(b, sequence), raw.word(b.ir, 0)]


def _held(b: Builder, sequence: Sequence) -> Value:
    """A `new` among the fields would be made afresh on each trip, but a view is only read through."""
    value, kind = sequence.value, sequence.layout.kind
    return b.ir.emit(REFINE, REF, [value], kind) if value.op is NEW and kind != kinds.NDARRAY else value


def _range_bounds(b: Builder, operand: Operand) -> list[Value]:
    if is_new(operand.value, RANGE):
        return operand.value.args.copy()
    header = b.address_of(b.check(operand, kinds.RANGE))
    bounds = (fields.RANGE_START, fields.RANGE_STOP, fields.RANGE_STEP)
    numbers = [b.borrow(field.address(b.ir, header), heaps.IMMUTABLE, kinds.INT) for field in bounds]
    return [b.unbox(b.operand(number), kinds.INT64) for number in numbers]


def is_in_range(b: Builder, item: Operand, range_: Operand) -> Value:
    require(kinds.within(item.kinds, kinds.INT64))
    e, number = b.ir, b.unbox(item, kinds.INT64)
    start, stop, step = _range_bounds(b, range_)
    b.guard(raw.with_int(e, ops.EQ, step, 1), "step", "a range had a step")
    return raw.both(e, e.binary(ops.SLE, start, number), e.binary(ops.SLT, number, stop))


def _guard_steps(b: Builder, stop: Value, step: Value) -> None:
    if step is not raw.word(b.ir, 1) and step is not raw.word(b.ir, -1):  # These land on the stop.
        b.guard(raw.checked(b.ir, ops.SADD_CHECKED, stop, step)[1], "steps", "a range went too near 2**63")
