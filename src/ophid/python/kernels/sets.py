"""Sets. Each key goes to the entry that CPython would choose, so the order of iteration is the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I1, I32, I64, PTR
from ophid.python.cpython import fields, heaps, layout, objects
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word, symbol_address
from ophid.python.kernels import values
from ophid.python.kernels.dicts import PERTURB_SHIFT
from ophid.python.kernels.kernel import Kernel, kernel
from ophid.python.kernels.keys import ABSENT, REFUSED, Key, give_up, parameters_of
from ophid.python.runtime.writer import Variable, Writer

TABLE: Final = Field(layout.SET_TABLE, PTR, heaps.SET_SHAPE)
ENTRY_SIZE: Final = 16
_MASK: Final = Field(layout.SET_MASK, I64, heaps.SET_SHAPE)
_FILL: Final = Field(layout.SET_FILL, I64, heaps.SET_SHAPE)
_KEY: Final = Field(0, PTR, heaps.SET)
_HASH: Final = Field(8, I64, heaps.SET)  # NO_HASH if the key has been deleted.
_NEIGHBOURS: Final = 9  # That are tried before a jump.

_SEARCHES: Final = Effects([heaps.SET, *values.COMPARED], [])
_CHANGES: Final = heaps.allocating(values.COMPARED, [heaps.SET])


def _entry(w: Writer, target: Value, index: Value) -> Value:
    return w.advance(w.get(target, TABLE), w.apply(ops.MUL, index, ENTRY_SIZE))


@contextmanager
def _probes(w: Writer, target: Value, hash_: Value) -> Iterator[Value]:
    """The entries in which a hash may be, without end."""
    mask = w.get(target, _MASK)
    position, perturb = w.variable(hash_), w.variable(hash_)
    with w.repeat():
        first = w.apply(ops.AND, position.get(), mask)
        last = w.add(first, _NEIGHBOURS)
        last = values.choose(w, w.apply(ops.ULE, last, mask), last, first)
        index = w.variable(first)
        with w.repeat():
            here = index.get()
            yield _entry(w, target, here)
            w.stop_unless(w.differ(here, last))
            index.set(w.add(here, 1))
        perturb.set(w.apply(ops.LSHR, perturb.get(), PERTURB_SHIFT))
        position.set(w.add(w.add(w.apply(ops.MUL, first, 5), perturb.get()), 1))


@contextmanager
def _if_found(w: Writer, target: Value, key: Key) -> Iterator[Value]:
    hash_ = key.hash()
    with _probes(w, target, hash_) as entry:
        stored = w.get(entry, _KEY)
        w.give_if(w.equal(stored, 0), ABSENT)
        with w.when(w.equal(w.get(entry, _HASH), hash_)), key.if_equal(stored):
            yield entry


@cache
def find(form: str) -> Kernel:
    """`(set, key...)` gives the address of its entry, or ABSENT, or REFUSED."""

    def find_in_set(w: Writer, target: Value, *parts: Value) -> None:
        with _if_found(w, target, Key(w, form, parts, REFUSED)) as entry:
            w.give(entry)

    return Kernel(PTR, [PTR, *parameters_of(form)], _SEARCHES, find_in_set)


@cache
def add(form: str) -> Kernel:
    """`(set, key...)` gives false if it refuses."""

    def add_to_set(w: Writer, target: Value, *parts: Value) -> None:
        key = Key(w, form, parts, REFUSED)
        hash_, deleted = key.hash(), w.variable(w.null)
        with _probes(w, target, hash_) as entry:
            stored, stored_hash = w.get(entry, _KEY), w.get(entry, _HASH)
            with w.unless(stored):
                _insert(w, target, key, hash_, entry, deleted)
            with w.when(w.equal(stored_hash, hash_)), key.if_equal(stored):
                w.give(1)
            deleted.set(values.choose(w, w.equal(stored_hash, values.NO_HASH), entry, deleted.get()))

    return Kernel(I1, [PTR, *parameters_of(form)], _CHANGES, add_to_set)


def _insert(w: Writer, target: Value, key: Key, hash_: Value, unused: Value, deleted: Variable) -> None:
    owned = key.make()
    with w.unless(deleted.get()):
        fill = w.add(w.get(target, _FILL), 1)
        with w.unless(w.less(w.apply(ops.MUL, fill, 5), w.apply(ops.MUL, w.get(target, _MASK), 3))):
            # It grows.
            failed = w.value(1) if key.is_hashed_in_python else w.call_c("PySet_Add", I32, target, owned)
            with w.when(failed):
                give_up(w, REFUSED, owned)
            objects.decref_shared(w.e, owned)
            w.give(1)
        w.set(target, _FILL, fill)
        deleted.set(unused)
    w.set(deleted.get(), _KEY, owned)
    w.set(deleted.get(), _HASH, hash_)
    w.increase(target, fields.SET_SIZE)
    w.give(1)


def _vacate(w: Writer, target: Value, entry: Value) -> None:
    w.set(entry, _KEY, read_word(symbol_address("_PySet_Dummy")))
    w.set(entry, _HASH, values.NO_HASH)
    w.increase(target, fields.SET_SIZE, -1)


@cache
def take(form: str) -> Kernel:
    """`(set, key...)` removes a key and gives the set's reference to it, or ABSENT, or REFUSED."""

    def take_from_set(w: Writer, target: Value, *parts: Value) -> None:
        with _if_found(w, target, Key(w, form, parts, REFUSED)) as entry:
            stored = w.get(entry, _KEY)
            _vacate(w, target, entry)
            w.give(stored)

    return Kernel(PTR, [PTR, *parameters_of(form)], _CHANGES, take_from_set)


@kernel(I64, [PTR, I64], Effects([heaps.SET], []))
def next_position(w: Writer, target: Value, start: Value) -> None:
    """Of the first key from `start` on, or -1."""
    with w.count(w.add(w.get(target, _MASK), 1), start) as index:
        entry = _entry(w, target, index)
        w.give_if(w.both(w.get(entry, _KEY), w.differ(w.get(entry, _HASH), values.NO_HASH)), index)
    w.give(-1)
