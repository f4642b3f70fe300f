"""Frees an object, but only if that can run no Python code, so that compiled code's guesses outlast it.

It finds what else would die by taking each reference away on trial, as the collector does, and then puts them
all back. Nothing that would die may have a finaliser or a weak reference, or be of a type that is not known.
"""

import itertools
import re
from array import array
from collections import OrderedDict, defaultdict, deque
from types import (
    BuiltinFunctionType,
    CellType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
    TracebackType,
)
from typing import Any, Final

from ophid.ir.effects import MEMORY, Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import AND, EQ, NE, PTRTOINT, SLE, ZEXT
from ophid.ir.types import I1, I8, I32, I64, PTR, VOID
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, routines, selftest
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.native import Routines
from ophid.python.runtime.writer import Writer, define

# In a `PyTypeObject`, of every version.
_DEALLOC: Final = 48
_TRAVERSE: Final = 184
_WEAK_LIST_OFFSET: Final = 208
_BASE: Final = 256
_DEL: Final = 376
_FINALIZE: Final = 392
_IS_COLLECTED: Final = 1 << 14

_MAX_TRIALS: Final = 1024  # References. The log has their count, and then each object.
_FREES: Final = Effects([MEMORY], heaps.ALLOCATES.writes)


class _Class:
    """All classes written in Python share its `tp_dealloc`. Its iterator is that of any other sequence."""

    def __getitem__(self, index: int) -> None: ...


_SEQUENCES: Final[list[Any]] = [[], (), "", b"", bytearray(), array("b"), deque(), _Class()]
_TABLES: Final[list[Any]] = [{}, {}.items(), {}.values(), set(), OrderedDict(), defaultdict()]
_PLAIN_TYPES: Final[list[type]] = [
    *(object, MethodType, FunctionType, CellType, BuiltinFunctionType, slice, complex, re.Match),
    *(enumerate, zip, reversed, type(reversed([])), map, filter),
    *(GeneratorType, itertools.chain, itertools.count, itertools.islice, itertools.groupby),
    *(itertools.product, itertools.permutations, itertools.combinations),
    type(next(itertools.groupby("a"))[1]),
    *(BaseException, StopIteration, TracebackType, FrameType),
]
_PLAIN_TYPES[1:1] = [type(each) for each in _SEQUENCES + _TABLES]  # The usual ones come first.
_PLAIN_TYPES.extend([type(iter(each)) for each in _SEQUENCES + _TABLES])
_PLAIN_DEALLOCS: Final = array("Q", [read_word(id(type_) + _DEALLOC) for type_ in _PLAIN_TYPES])


def free_quietly(e: Emitter, pointer: Value) -> Value:
    """For an object with one reference. Gives whether it is gone; otherwise nothing has changed."""
    return api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address("free_quietly")), I1, [pointer], _FREES)


def _slot(w: Writer, type_: Value, offset: int) -> Value:
    return w.read(w.e.offset(type_, offset))


def _define(module: Module) -> None:
    with define(module, "take_on_trial", I32, [PTR, PTR]) as w:
        _take_on_trial(w, *w.params)
    with define(module, "dies_quietly", I1, [PTR, PTR]) as w:
        _dies_quietly(w, w.params[0], w.params[1], w.e.fn.address(module.symbols["take_on_trial"]))
    with define(module, "free_quietly", I1, [PTR]) as w:
        _free_quietly(w, *w.params)


def _is_one_of(w: Writer, type_: Value, types: list[type]) -> Value:
    return w.either(*[w.equal(type_, id(each)) for each in types])


def _take_on_trial(w: Writer, child: Value, log: Value) -> None:
    """A `visitproc`. A class is in a cycle, and so never dies of this."""
    w.give_if(_is_one_of(w, w.get(child, fields.TYPE), [float, int, str, type, type(None)]), 0)
    count = w.add(w.read(log, 0, I64), 1)
    w.give_if(w.less(w.value(_MAX_TRIALS), count), 1)
    w.write(log, 0, count)
    is_last = w.apply(EQ, w.increase(child, fields.REFERENCE_COUNT, -1), 0)
    w.write(log, count, child)
    with w.when(is_last):
        w.write(log, count, w.e.offset(child, 1))
    w.give(0)


def _dies_quietly(w: Writer, dying: Value, log: Value, visit: Value) -> None:
    type_ = w.get(dying, fields.TYPE)
    is_collected = w.apply(AND, w.get(type_, fields.TYPE_FLAGS), _IS_COLLECTED)
    with w.unless(is_collected):
        w.give_if(w.apply(AND, routines.kinds_of(w.e, dying), kinds.INERT), True)
    with w.when(w.either(_slot(w, type_, _FINALIZE), _slot(w, type_, _DEL))):
        w.give_if(w.differ(type_, id(GeneratorType) if selftest.knows_generators() else 0), False)
        state = w.e.load(I8, w.e.offset(dying, layout.GENERATOR_STATE), 1)
        w.give_if(w.apply(SLE, state, layout.GENERATOR_RUNNING), False)  # Those that have ended come last.
    weak_list = w.read(w.e.offset(type_, _WEAK_LIST_OFFSET), 0, I64)
    with w.when(weak_list):
        w.give_if(w.read(w.advance(dying, weak_list)), False)
    with w.when(w.equal(routines.kinds_of(w.e, dying), kinds.NDARRAY)):
        _array_dies_quietly(w, dying, log, visit)
    base = w.variable(type_)
    with w.repeat():
        w.stop_unless(w.equal(_slot(w, base.get(), _DEALLOC), read_word(id(_Class) + _DEALLOC)))
        base.set(_slot(w, base.get(), _BASE))
    dealloc = _slot(w, base.get(), _DEALLOC)
    with w.count(w.value(len(_PLAIN_DEALLOCS))) as index:
        known = w.read(w.value(_PLAIN_DEALLOCS.buffer_info()[0], PTR), index)
        with w.when(w.equal(known, dealloc)):
            w.give_if(w.equal(is_collected, 0), True)
            w.give(w.equal(w.call_pointer(_slot(w, type_, _TRAVERSE), I32, dying, visit, log), 0))
    w.give(False)


def _array_dies_quietly(w: Writer, array_: Value, log: Value, visit: Value) -> None:
    """One of numbers holds only its dtype and its base."""
    dtype, base = w.get(array_, fields.NDARRAY_DTYPE), _slot(w, array_, layout.NDARRAY_BASE)
    scalar = w.e.pure(PTRTOINT, I64, [w.get(dtype, fields.DTYPE_SCALAR_TYPE)])
    w.give_if(w.equal(w.apply(AND, routines.look_up(w.e, scalar), kinds.NP_SCALAR), 0), False)
    w.give_if(w.apply(AND, w.get(array_, fields.NDARRAY_FLAGS), layout.NDARRAY_WRITES_BACK), False)
    with w.when(base):
        w.give_if(w.call_pointer(visit, I32, base, log), False)
    w.give(w.equal(w.call_pointer(visit, I32, dtype, log), 0))


def _is_atom(w: Writer, target: Value) -> Value:
    return _is_one_of(w, w.get(target, fields.TYPE), [float, int, str])


def _is_harmless_tuple(w: Writer, dying: Value) -> Value:
    """Each item is an atom, or has more references than this tuple can hold."""
    is_harmless = w.variable(w.equal(w.get(dying, fields.TYPE), id(tuple)))
    with w.when(is_harmless.get()):
        size = w.get(dying, fields.FIXED_SIZE)
        with w.count(size) as index:
            item = w.read(fields.TUPLE_ITEMS.address(w.e, dying), index)
            with w.when(item):  # It may be only partly filled.
                count = w.get(item, fields.REFERENCE_COUNT)
                survives = w.less(size, count if count.type is I64 else w.e.pure(ZEXT, I64, [count]))
                is_harmless.set(w.both(is_harmless.get(), w.either(_is_atom(w, item), survives)))
    return is_harmless.get()


def _free_quietly(w: Writer, dying: Value) -> None:
    with w.unless(w.either(_is_atom(w, dying), _is_harmless_tuple(w, dying))):
        log = w.e.slot(8 * (1 + _MAX_TRIALS), 8)
        w.write(log, 0, 0)
        is_quiet, following = w.variable(w.call("dies_quietly", dying, log)), w.variable(0)
        with w.repeat():
            w.stop_unless(w.both(is_quiet.get(), w.less(following.get(), w.read(log, 0, I64))))
            following.set(w.add(following.get(), 1))
            with w.when(w.apply(AND, w.read(log, following.get(), I64), 1)):
                child = w.e.offset(w.read(log, following.get()), -1)
                w.write(log, following.get(), child)
                is_quiet.set(w.call("dies_quietly", child, log))
        with w.count(w.read(log, 0, I64)) as index:
            entry = w.word_at(log, w.add(index, 1))
            w.write(entry, 0, w.apply(AND, w.read(entry, 0, I64), ~1))
            w.increase(w.read(entry), fields.REFERENCE_COUNT)
        w.give_if(w.apply(NE, is_quiet.get(), True), False)
    w.set(dying, fields.REFERENCE_COUNT, 0)
    w.call_c("_Py_Dealloc", VOID, dying)
    w.give(True)


_ROUTINES: Final = Routines("freeing", _define)
