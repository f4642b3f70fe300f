"""Iterators that are never allocated. Each sort is a few fields, and a rule that gives the next fields.

    for i, x in enumerate(xs)    =>    (count, xs, index) -> (count + 1, xs, index + 1)

Only the loop can reach such an iterator, so nothing can tell how it ends.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import NSW, Value
from ophid.ir.types import I8, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, objects
from ophid.python.cpython.native import fork, join
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.paths import building, raw
from ophid.python.paths.sequences import Layout, Sequence
from ophid.python.translate.builder import Builder

_ITERATOR_KINDS: Final = {
    kinds.LIST: kinds.LIST_ITERATOR,
    kinds.TUPLE: kinds.TUPLE_ITERATOR,
    kinds.BYTES: kinds.BYTES_ITERATOR,
}


class Cursor:
    def __init__(self, name: str, kind: int, width: int) -> None:
        self.name = name  # Cursors of one name are alike.
        self.kind = kind
        self.width = width  # How many fields it has.

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        raise NotImplementedError

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        """The item, and the fields after it."""
        raise NotImplementedError

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        """CPython's own iterator, for a `Blueprint`."""
        raise NotImplementedError


def build_range(e: Emitter, parts: list[Value]) -> Value:
    return building.construct(e, range, [building.new_int(e, part) for part in parts])


@final
class RangeCursor(Cursor):
    """The next item, the stop and the step. `stop + step` does not overflow, so no step does."""

    def __init__(self) -> None:
        super().__init__("range", kinds.RANGE_ITERATOR, 3)

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        e, item, stop = b.ir, parts[0], parts[1]
        goes_up = raw.with_int(e, ops.SGT, parts[2], 0)
        return raw.select(e, goes_up, e.binary(ops.SLT, item, stop), e.binary(ops.SGT, item, stop))

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        return b.box(parts[0], kinds.INT64), [
            b.ir.binary(ops.ADD, parts[0], parts[2], NSW),
            parts[1],
            parts[2],
        ]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        return building.consume(e, build_range(e, parts), "PyObject_GetIter", [])


@final
class SequenceCursor(Cursor):
    """The sequence, and the next index. The length is read on each trip, so it sees changes."""

    def __init__(self, layout: Layout, is_reversed: bool) -> None:
        kind = kinds.OTHER if is_reversed else _ITERATOR_KINDS.get(layout.kind, kinds.OTHER)
        super().__init__(("reversed " if is_reversed else "items ") + layout.name, kind, 2)
        self.layout = layout
        self.is_reversed = is_reversed

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        return b.ir.binary(ops.ULT, parts[1], Sequence(b, self.layout, parts[0]).length())

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        following = b.ir.binary(ops.ADD, parts[1], raw.word(b.ir, -1 if self.is_reversed else 1), NSW)
        return Sequence(b, self.layout, parts[0]).load(parts[1]), [parts[0], following]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        if self.is_reversed:
            objects.incref(e, parts[0])
            made = building.construct(e, reversed, [parts[0]])
        else:
            made = api.call(e, "PyObject_GetIter", PTR, [parts[0]], heaps.ALLOCATES)
        missing = fork(e, objects.is_bound(e, made), True)
        fields.ITERATOR_INDEX.store(e, made, parts[1])  # All of these iterators start with their index.
        join(e, [e.block, missing])
        return made


@final
class TableCursor(Cursor):
    """A short constant tuple of small ints, or of tuples of them that are unpacked, as steps on a grid are.

    Its fields are those of a `SequenceCursor`. Each column is the bytes of one word, so nothing is loaded.
    """

    def __init__(self, items: SequenceCursor, rows: list[tuple[int, ...]], has_tuples: bool) -> None:
        super().__init__(f"table {rows} {has_tuples}", items.kind, 2)
        self.items = items
        self.rows = rows
        self.has_tuples = has_tuples

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        return raw.with_int(b.ir, ops.SLT, parts[1], len(self.rows))

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        e, numbers = b.ir, []
        shift = raw.with_int(e, ops.SHL, parts[1], 3)
        for column in range(len(self.rows[0])):
            packed = int.from_bytes(bytes([row[column] & 255 for row in self.rows]), "little")
            byte = raw.resize(e, e.binary(ops.LSHR, raw.word(e, packed), shift), I8)
            numbers.append(b.box(raw.resize(e, byte, I64, True), kinds.INT64))
        following = e.binary(ops.ADD, parts[1], raw.word(e, 1), NSW)
        return b.new(TUPLE, numbers) if self.has_tuples else numbers[0], [parts[0], following]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        return self.items.build(e, parts)


@final
class EnumerateCursor(Cursor):
    """The count, and then the fields of the inner cursor."""

    def __init__(self, inner: Cursor) -> None:
        super().__init__(f"enumerate({inner.name})", kinds.OTHER, 1 + inner.width)
        self.inner = inner

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        return self.inner.has_next(b, parts[1:])

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        item, rest = self.inner.step(b, parts[1:])
        count = b.ir.binary(ops.ADD, parts[0], raw.word(b.ir, 1), NSW)
        return b.new(TUPLE, [b.box(parts[0], kinds.INT64), item]), [count, *rest]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        return building.construct(
            e, enumerate, [self.inner.build(e, parts[1:]), building.new_int(e, parts[0])]
        )


@final
class ZipCursor(Cursor):
    """The fields of each inner cursor in turn."""

    def __init__(self, inner: list[Cursor]) -> None:
        names = ", ".join([each.name for each in inner])
        super().__init__(f"zip({names})", kinds.OTHER, sum([each.width for each in inner]))
        self.inner = inner

    def _share_out(self, parts: list[Value]) -> list[tuple[Cursor, list[Value]]]:
        shares, start = [], 0
        for each in self.inner:
            shares.append((each, parts[start : start + each.width]))
            start += each.width
        return shares

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        all_have = b.fn.boolean(True)
        for each, own in self._share_out(parts):
            all_have = raw.both(b.ir, all_have, each.has_next(b, own))
        return all_have

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        steps = [each.step(b, own) for each, own in self._share_out(parts)]
        return b.new(TUPLE, [item for item, _ in steps]), [part for _, rest in steps for part in rest]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        return building.construct(e, zip, [each.build(e, own) for each, own in self._share_out(parts)])


_blueprints: Final[dict[str, Blueprint]] = {}
_cursors: Final[dict[str, Cursor]] = {}


def new_iterator(b: Builder, cursor: Cursor, parts: list[Value]) -> Value:
    cursor = _cursors.setdefault(cursor.name, cursor)
    return b.new(
        _blueprints.setdefault(cursor.name, Blueprint(cursor.name, cursor.kind, cursor.build)), parts
    )


def cursor_of(value: Value) -> Cursor | None:
    """None unless the value is such an iterator."""
    blueprint = value.aux
    return _cursors.get(blueprint.name) if isinstance(blueprint, Blueprint) else None


def is_cursor(value: Value) -> bool:
    return cursor_of(value) is not None
