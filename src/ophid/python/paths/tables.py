"""Loops over dicts and sets, with no iterator or view. If one changes size, an exit lets CPython raise."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import NSW, Value
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, objects
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.native import fork, join
from ophid.python.kernels import dicts, sets
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.paths import building, raw
from ophid.python.paths.cases import guard_layout, is_new, require
from ophid.python.paths.conventions import definition_of
from ophid.python.paths.cursors import Cursor
from ophid.python.paths.owners import Owner, instance_of
from ophid.python.translate.builder import Builder, Operand

_CHANGED: Final = "a dict or a set changed during a loop over it"


def _build_view(e: Emitter, name: str, target: Value) -> Value:
    function = read_word(definition_of(vars(dict)[name]) + layout.DEFINITION_FUNCTION)
    args = [target, e.fn.const(PTR, 0)]
    return api.call_pointer(e, e.fn.const(PTR, function), PTR, args, heaps.ALLOCATES)


def _view(name: str) -> Blueprint:
    return Blueprint(f"view of {name}", kinds.OTHER, lambda e, parts: _build_view(e, name, parts[0]))


VIEWS: Final[dict[str, Blueprint]] = {name: _view(name) for name in ("keys", "values", "items")}


def call_view(b: Builder, name: str, args: list[Operand]) -> Value:
    require(len(args) == 1)
    instance_of(b, args[0], dict)
    return b.new(VIEWS[name], [args[0].value])


def begin(b: Builder, iterable: Operand) -> tuple[Cursor, list[Value]]:
    e, start = b.ir, raw.word(b.ir, 0)
    if iterable.kinds == kinds.SET:
        target = b.check(iterable, kinds.SET)
        return _SetCursor(), [target, start, fields.SET_SIZE.load(e, b.address_of(target))]
    views = [name for name, blueprint in VIEWS.items() if is_new(iterable.value, blueprint)]
    if views:
        target, header = iterable.value.args[0], b.address_of(iterable.value.args[0])
    else:
        header, target = Owner(b, iterable, dict, "__iter__").header, iterable.value
    size = fields.DICT_SIZE.load(e, header)
    b.guard(_is_dense(e, header, size), "dense", "a dict had lost keys, or was an object's")
    return _DictCursor(views[0] if views else "keys"), [target, start, size]


def _is_dense(e: Emitter, header: Value, size: Value) -> Value:
    """Whether its first `size` entries are all that it has, and hold its values."""
    is_full = e.binary(ops.EQ, dicts.ENTRY_COUNT.load(e, dicts.KEYS.load(e, header)), size)
    return raw.both(e, is_full, objects.is_null(e, dicts.SHARED_VALUES.load(e, header)))


def _set_fields(e: Emitter, iterator: Value, words: list[tuple[int, Value]]) -> Value:
    missing = fork(e, objects.is_bound(e, iterator), True)
    for offset, word in words:
        e.store(e.offset(iterator, offset), word, 8, heaps.ITERATOR_FIELD)
    join(e, [e.block, missing])
    return iterator


@final
class _DictCursor(Cursor):
    """The dict, the index of the next entry, and the size that it began with."""

    def __init__(self, view: str) -> None:
        super().__init__(f"dict {view}", kinds.OTHER, 3)
        self.view = view

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        e, header = b.ir, b.address_of(parts[0])
        is_same = e.binary(ops.EQ, fields.DICT_SIZE.load(e, header), parts[2])
        guard_layout(b, header, raw.both(e, is_same, _is_dense(e, header, parts[2])), "dict", _CHANGED)
        return e.binary(ops.SLT, parts[1], parts[2])

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        e = b.ir
        keys, following = (
            dicts.KEYS.load(e, b.address_of(parts[0])),
            e.binary(ops.ADD, parts[1], raw.word(e, 1), NSW),
        )
        has_hashes = raw.with_int(e, ops.EQ, dicts.KIND.load(e, keys), 0)
        stride = raw.select(e, has_hashes, raw.word(e, dicts.HASHED_ENTRY), raw.word(e, dicts.STRING_ENTRY))
        index_bytes = e.binary(
            ops.SHL, raw.word(e, 1), raw.resize(e, dicts.LOG2_INDEX_BYTES.load(e, keys), I64)
        )
        entries = e.pure(ops.PTRADD, PTR, [e.offset(keys, layout.KEYS_INDICES), index_bytes])
        end = raw.advance(e, entries, following, stride)
        offsets = {"keys": [-16], "values": [-8], "items": [-16, -8]}[self.view]
        items = [b.borrow(e.offset(end, offset), heaps.DICT) for offset in offsets]
        return b.new(TUPLE, items) if len(items) == 2 else items[0], [parts[0], following, parts[2]]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        made = building.consume(e, _build_view(e, self.view, parts[0]), "PyObject_GetIter", [])
        words = [(layout.TABLE_ITERATOR_POSITION, parts[1]), (layout.TABLE_ITERATOR_SIZE, parts[2])]
        return _set_fields(
            e, made, [*words, (layout.DICT_ITERATOR_LEFT, e.binary(ops.SUB, parts[2], parts[1]))]
        )


@final
class _SetCursor(Cursor):
    """The set, the index from which to look for a key, and the size that it began with."""

    def __init__(self) -> None:
        super().__init__("set", kinds.OTHER, 3)

    def has_next(self, b: Builder, parts: list[Value]) -> Value:
        e, header = b.ir, b.address_of(parts[0])
        guard_layout(b, header, e.binary(ops.EQ, fields.SET_SIZE.load(e, header), parts[2]), "set", _CHANGED)
        return raw.with_int(e, ops.SGE, sets.next_position(e, header, parts[1]), 0)

    def step(self, b: Builder, parts: list[Value]) -> tuple[Value, list[Value]]:
        e, header = b.ir, b.address_of(parts[0])
        index = sets.next_position(e, header, parts[1])
        entry = raw.advance(e, sets.TABLE.load(e, header), index, raw.word(e, sets.ENTRY_SIZE))
        return b.borrow(entry, heaps.SET), [parts[0], raw.with_int(e, ops.ADD, index, 1), parts[2]]

    def build(self, e: Emitter, parts: list[Value]) -> Value:
        made = api.call(e, "PyObject_GetIter", PTR, [parts[0]], heaps.ALLOCATES)
        return _set_fields(
            e, made, [(layout.TABLE_ITERATOR_POSITION, parts[1]), (layout.TABLE_ITERATOR_SIZE, parts[2])]
        )
