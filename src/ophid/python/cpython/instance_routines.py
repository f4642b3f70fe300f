"""The rare or long cases of `instances`, out of line."""

from typing import Final

from ophid.ir.effects import Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import AND, LSHR, SGE, SHL, TRUNC, ZEXT
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python.cpython import api, fields, heaps, instances, layout, shapes
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.native import Routines
from ophid.python.cpython.shapes import Place
from ophid.python.runtime.writer import Writer, define

_READS_ATTRIBUTES: Final = Effects([heaps.DICT, heaps.ATTRIBUTE, heaps.INSTANCE_LAYOUT], [])
_STR_HASH: Final = 3  # In words.
_OFFSET_SHIFT: Final = 8


def own_attribute(e: Emitter, pointer: Value, name: Value, index: int) -> Value:
    """What any object with a dict has under a name whose hash is known, borrowed, or null.

    `index` is that of the name among its class's shared keys, or -1 if it may not be there.
    """
    target = e.fn.const(PTR, _ROUTINES.address("own_attribute"))
    return api.call_pointer(e, target, PTR, [pointer, name, e.fn.const(I64, index)], _READS_ATTRIBUTES)


def maker() -> int:
    """`ptr make(ptr cells)`. They hold a class, a count, so many words for places, and their contents."""
    return _ROUTINES.address("make")


def word_for(place: Place) -> int:
    return place.offset << _OFFSET_SHIFT | place.index + 1


def place_for(name: str, word: int) -> Place:
    return Place(name, word >> _OFFSET_SHIFT, word % (1 << _OFFSET_SHIFT) - 1, 0)


def _define(module: Module) -> None:
    with define(module, "own_attribute", PTR, [PTR, PTR, I64]) as w:
        _own_attribute(w, *w.params)
    with define(module, "make", PTR, [PTR]) as w:
        _make(w, w.params[0])


def _own_attribute(w: Writer, pointer: Value, name: Value, index: Value) -> None:
    e, class_ = w.e, w.get(pointer, fields.TYPE)
    flags = w.get(class_, fields.TYPE_FLAGS)
    with w.unless(w.apply(AND, flags, shapes.MANAGES_DICT)):
        dict_ = w.read(w.call_c("_PyObject_GetDictPtr", PTR, pointer))
        w.give_if(w.equal(dict_, 0), 0)
        w.give(w.call_c("PyDict_GetItem", PTR, dict_, name))
    keys = w.get(class_, instances.SHARED_KEYS)
    with w.unless(instances.has_no_dict(e, pointer)):
        dict_ = w.get(pointer, instances.DICT)
        with w.when(w.both(w.apply(SGE, index, 0), w.equal(w.get(dict_, fields.DICT_KEYS), keys))):
            values = w.read(e.offset(dict_, layout.DICT_VALUES))
            w.give(w.read(e.offset(values, layout.VALUES_ITEMS), index))
        w.give(w.call_c("PyDict_GetItem", PTR, dict_, name))
    if layout.INLINE_VALUES == layout.ABSENT:
        w.give_if(w.equal(instances.has_values(e, pointer), 0), 0)
        values = instances.values_of(e, pointer)
    else:
        w.give_if(w.equal(w.apply(AND, flags, shapes.HAS_INLINE_VALUES), 0), 0)
        inline = w.advance(pointer, w.read(e.offset(class_, layout.TYPE_BASIC_SIZE), 0, I64))
        w.give_if(w.equal(instances.has_values(e, e.offset(inline, -layout.INLINE_VALUES), False), 0), 0)
        values = e.offset(inline, layout.VALUES_ITEMS)
    w.give_if(w.apply(SGE, index, 0), w.read(values, e.binary(AND, index, w.value(0xFF))))
    log2_size = e.pure(ZEXT, I64, [e.load(I8, e.offset(keys, layout.KEYS_LOG2_INDEX_BYTES), 1)])
    entries = w.advance(e.offset(keys, layout.KEYS_INDICES), w.apply(SHL, w.value(1), log2_size))
    with w.count(instances.key_count(e, class_)) as number:
        key = w.read(entries, w.add(number, number))
        with w.when(w.equal(w.read(key, _STR_HASH), w.read(name, _STR_HASH))):
            is_same = w.equal(w.call_c("PyUnicode_Compare", I32, key, name), 0)
            with w.when(is_same):
                w.give(w.read(values, number))
    w.give(0)


def _make(w: Writer, cells: Value) -> None:
    e, count = w.e, w.read(cells, 1, I64)
    new = e.fn.const(PTR, read_word(id(object) + layout.TYPE_NEW))
    made = w.call_pointer(new, PTR, w.read(cells), api.pointer_to(e, instances.NO_ARGUMENTS), w.null)
    with w.when(made), w.count(count) as number:
        cell = w.word_at(w.word_at(cells, 2), number)
        word, base = w.read(cell, 0, I64), w.variable(made)
        tag = e.pure(TRUNC, I8, [word])
        with w.when(tag):
            base.set(instances.values_of(e, made))
            instances.append_to_order(e, base.get(), w.subtract(tag, 1))
        w.write(w.advance(base.get(), w.apply(LSHR, word, _OFFSET_SHIFT)), 0, w.incref(w.read(cell, count)))
    w.give(made)


_ROUTINES: Final = Routines("instances", _define)
