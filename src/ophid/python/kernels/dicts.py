"""Searching a dict's table as CPython does. Keys are added and removed by CPython's own functions, once the
search has shown that they will run no Python code.
"""

from functools import cache
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import F64, I1, I8, I16, I32, I64, PTR, VOID, Type
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, numbers, objects
from ophid.python.cpython.fields import Field, size_field
from ophid.python.cpython.namespaces import EMPTY_KEYS_VERSION
from ophid.python.kernels import lists, values
from ophid.python.kernels.kernel import Kernel
from ophid.python.kernels.keys import (
    ABSENT,
    ANY,
    MEMBER,
    REFUSED,
    TEXT,
    Key,
    allocated,
    give_up,
    parameters_of,
)
from ophid.python.kernels.values import choose
from ophid.python.runtime.writer import Writer

KEYS: Final = Field(layout.DICT_KEYS, PTR, heaps.DICT_TABLE)
SHARED_VALUES: Final = Field(layout.DICT_VALUES, PTR, heaps.DICT_TABLE)
ENTRY_COUNT: Final = size_field(layout.KEYS_ENTRY_COUNT, heaps.DICT_TABLE)
KIND: Final = Field(layout.KEYS_KIND, I8, heaps.DICT_TABLE)  # Zero if the entries have hashes.
LOG2_INDEX_BYTES: Final = Field(layout.KEYS_LOG2_INDEX_BYTES, I8, heaps.DICT_TABLE)
_LOG2_SIZE: Final = Field(layout.KEYS_LOG2_SIZE, I8, heaps.DICT_TABLE)
_WATCHERS: Final = Field(layout.DICT_WATCHERS, I8, heaps.DICT_TABLE)
_VERSION: Final = Field(layout.DICT_VERSION, I64, heaps.DICT_TABLE)

# An entry ends with its key and its value. Before them is the hash, unless all keys are strings.
STRING_ENTRY: Final = 16
HASHED_ENTRY: Final = 24
PERTURB_SHIFT: Final = 5
_EMPTY: Final = -1  # An index. The other negative one is that of a deleted key.
_NEW_VERSION: Final = 1 << 40  # Extensions compare versions. CPython's own will never catch up with this.

_SEARCHES: Final = Effects([heaps.DICT_TABLE, heaps.DICT_KEYS, *values.COMPARED], [])
CHANGES: Final = heaps.allocating(_SEARCHES.reads, [heaps.DICT_TABLE, heaps.DICT_ITEM])


@cache
def find(form: str) -> Kernel:
    """`(dict, key...)` gives the address of the value, or ABSENT, or REFUSED."""

    def find_in_dict(w: Writer, target: Value, *parts: Value) -> None:
        keys, key = w.get(target, KEYS), Key(w, form, parts, REFUSED)
        is_special = [
            w.get(target, SHARED_VALUES),
            w.apply(ops.UGT, w.get(keys, fields.KEYS_VERSION), EMPTY_KEYS_VERSION),
            *([w.get(target, _WATCHERS)] if _WATCHERS.offset != layout.ABSENT else []),
        ]
        w.give_if(w.either(*is_special), REFUSED)
        hash_, has_hashes = key.hash(), w.equal(w.get(keys, KIND), 0)
        if form not in (TEXT, ANY, MEMBER):
            w.give_if(w.equal(has_hashes, 0), ABSENT)
            has_hashes = w.e.fn.boolean(True)
        _search(w, keys, key, hash_, has_hashes)

    return Kernel(PTR, [PTR, *parameters_of(form)], _SEARCHES, find_in_dict)


def _search(w: Writer, keys: Value, key: Key, hash_: Value, has_hashes: Value) -> None:
    log2_size, log2_bytes = (
        w.e.pure(ops.ZEXT, I64, [w.get(keys, each)]) for each in (_LOG2_SIZE, LOG2_INDEX_BYTES)
    )
    indices, mask = (
        w.e.offset(keys, layout.KEYS_INDICES),
        w.subtract(w.apply(ops.SHL, w.value(1), log2_size), 1),
    )
    stride = choose(w, has_hashes, HASHED_ENTRY, STRING_ENTRY)
    first_value = w.advance(indices, w.add(w.apply(ops.SHL, w.value(1), log2_bytes), w.subtract(stride, 8)))
    position, perturb = w.variable(hash_), w.variable(hash_)
    with w.repeat():
        masked = w.apply(ops.AND, position.get(), mask)
        index = _index_at(w, indices, masked, w.subtract(log2_bytes, log2_size))
        w.give_if(w.equal(index, _EMPTY), ABSENT)
        with w.when(w.apply(ops.SGE, index, 0)):
            slot = w.advance(first_value, w.apply(ops.MUL, index, stride))
            stored = w.read(slot, -1)
            key.give_if_identical(stored, slot)
            hash_place = choose(w, has_hashes, w.word_at(slot, -2), values.STR_HASH.address(w.e, stored))
            with w.when(w.equal(w.read(hash_place, 0, I64), hash_)), key.if_equal(stored):
                w.give(slot)
        perturb.set(w.apply(ops.LSHR, perturb.get(), PERTURB_SHIFT))
        position.set(w.add(w.add(w.apply(ops.MUL, masked, 5), perturb.get()), 1))


def _index_at(w: Writer, indices: Value, position: Value, log2_width: Value) -> Value:
    """Indices are as narrow as the table allows."""
    address, index = w.advance(indices, w.apply(ops.SHL, position, log2_width)), w.variable(0)
    with w.once():
        for log2, type_ in enumerate((I8, I16, I32)):
            index.set(w.e.pure(ops.SEXT, I64, [w.e.load(type_, address, 1)]))
            w.stop_unless(w.differ(log2_width, log2))
        index.set(w.read(address, 0, I64))
    return index.get()


@cache
def store(form: str) -> Kernel:
    """`(dict, value, key...)` gives the reference that it displaced, None for a new key, or REFUSED."""

    def store_in_dict(w: Writer, target: Value, item: Value, *parts: Value) -> None:
        slot, none = _find_or_refuse(w, form, target, parts), api.pointer_to(w.e, None)
        with w.when(w.equal(slot, ABSENT)):
            objects.incref(w.e, item)
            _insert(w, target, Key(w, form, parts, REFUSED), item)
            objects.incref(w.e, none)
            w.give(none)
        if layout.MINOR < 14:  # A dict is left untracked until it holds a container.
            with w.unless(w.call_c("PyObject_GC_IsTracked", I32, target)):
                with w.when(w.call_c("PyObject_IS_GC", I32, item)):
                    w.call_c("PyObject_GC_Track", VOID, target)
        _note_change(w, target)
        old = w.read(slot)
        objects.incref(w.e, item)
        w.write(slot, 0, item)
        w.give(old)

    return Kernel(PTR, [PTR, PTR, *parameters_of(form)], CHANGES, store_in_dict)


@cache
def store_inert(form: str, type_: Type) -> Kernel:
    """The same for an inert value, which may be a raw number. It refuses to displace one that is not."""

    def store_inert_in_dict(w: Writer, target: Value, item: Value, *parts: Value) -> None:
        slot = _find_or_refuse(w, form, target, parts)
        with w.when(w.equal(slot, ABSENT)):
            if type_ is PTR:
                objects.incref(w.e, item)
            owned = (
                item if type_ is PTR else numbers.box(w.e, item, kinds.FLOAT if type_ is F64 else kinds.INT64)
            )
            _insert(w, target, Key(w, form, parts, REFUSED), allocated(w, owned, REFUSED))
            w.give(1)
        old = w.read(slot)
        w.give_if(w.equal(objects.has_type(w.e, old, lists.SCALARS), 0), REFUSED)
        _note_change(w, target)
        if type_ is PTR:
            objects.incref(w.e, item)
            w.write(slot, 0, item)
            objects.decref(w.e, old)
        else:
            with w.unless(lists.store_number(type_)(w.e, slot, item)):
                give_up(w, REFUSED)
        w.give(1)

    return Kernel(I1, [PTR, type_, *parameters_of(form)], CHANGES, store_inert_in_dict)


def _find_or_refuse(w: Writer, form: str, target: Value, parts: tuple[Value, ...]) -> Value:
    slot = find(form)(w.e, target, *parts)
    w.give_if(w.equal(slot, REFUSED), REFUSED)
    return slot


def _insert(w: Writer, target: Value, key: Key, owned: Value) -> None:
    known = [key.hash()] if key.is_hashed_in_python else []  # The search has shown that it does not refuse.
    made, setter = key.make(owned), "_PyDict_SetItem_KnownHash" if known else "PyDict_SetItem"
    with w.when(w.call_c(setter, I32, target, made, owned, *known)):
        give_up(w, REFUSED, made, owned)
    objects.decref_shared(w.e, made)
    objects.decref_shared(w.e, owned)


def _note_change(w: Writer, target: Value) -> None:
    if _VERSION.offset != layout.ABSENT:
        w.increase(target, _VERSION, _NEW_VERSION)
