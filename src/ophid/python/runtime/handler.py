"""The native handler of all exits. It follows a recipe, and returns a chain of frames, outermost first."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import AND, LSHR, MUL, OR, SELECT, SGE, SLE
from ophid.ir.types import I32, I64, PTR, VOID
from ophid.python.cpython import api, fields, layout
from ophid.python.runtime import collecting, recipes
from ophid.python.runtime import structures as s
from ophid.python.runtime.writer import Variable, Writer, define

_EXCEPTION_WORDS: Final = 3  # Its type, its value and its traceback.
_COLLECTED_CLASS: Final = 1 << 9 | 1 << 14  # Py_TPFLAGS_HEAPTYPE and Py_TPFLAGS_HAVE_GC.
_FINALISED: Final = 1  # In the last word of the collector's header.


def define_handler(module: Module) -> None:
    with define(module, "new_tuple", PTR, [PTR, I64]) as w:
        _new_tuple(w, *w.params)
    with define(module, "try_to_make", PTR, [I64, PTR, I64]) as w:
        _try_to_make(w, *w.params)
    with define(module, "take_exit", PTR, [I64, PTR, PTR]) as w:
        number, entries, unit = w.params
        record = w.advance(w.get(unit, s.EXITS), w.apply(MUL, number, s.EXIT.size))
        with w.when(w.apply(SGE, w.increase(record, s.TAKEN), w.get(record, s.TAKEN_LIMIT))):
            w.set(unit, s.ENTRY, 0)
        _follow(w, w.get(record, s.RECIPE), entries)


def _new_tuple(w: Writer, items: Value, count: Value) -> None:
    made = w.call_c("PyTuple_New", PTR, count)
    with w.when(made), w.count(count) as index:
        w.write(fields.TUPLE_ITEMS.address(w.e, made), index, w.incref(w.read(items, index)))
    w.give(made)


def _try_to_make(w: Writer, action: Value, parts: Value, count: Value) -> None:
    with w.when(w.equal(action, recipes.TUPLE)):
        w.give(w.call("new_tuple", parts, count))
    first = w.read(parts)
    with w.when(w.equal(action, recipes.COMPUTE)):
        w.give(w.call_pointer(first, PTR, w.read(parts, 1), w.read(parts, 2)))
    with w.when(w.equal(action, recipes.MAKE)):
        w.give(w.call_pointer(first, PTR, w.word_at(parts, 1)))
    scalar = w.call_pointer(w.get(first, fields.TYPE_ALLOC), PTR, first, 0)
    with w.when(scalar):
        w.write(w.e.offset(scalar, layout.SCALAR_VALUE), 0, w.read(parts, 1))
    w.give(scalar)


def _follow(w: Writer, recipe: Value, entries: Value) -> None:
    step_count, literals = w.read(recipe, 0, I64), w.word_at(recipe, 3)
    # The results of the steps, the objects among them that are owned, and one step's parts.
    scratch_words = w.add(w.add(step_count, step_count), w.read(recipe, 2, I64))
    results = w.call("allocate", w.size_of(scratch_words))
    made = w.word_at(results, step_count)
    parts = w.word_at(made, step_count)
    sources = w.e.slot(3 * s.WORD, s.WORD)
    for source, words in (recipes.LITERAL, literals), (recipes.ENTRY, entries), (recipes.RESULT, results):
        w.write(sources, source, words)

    exception = w.e.slot(_EXCEPTION_WORDS * s.WORD, s.WORD)
    _fetch(w, exception)
    was_collecting = w.call_c("PyGC_Disable", I32)
    chain, step = w.variable(w.null), w.variable(w.word_at(literals, w.read(recipe, 1, I64)))
    with w.count(step_count) as number:
        action, count = w.read(step.get(), 0, I64), w.read(step.get(), 1, I64)
        encoded = w.word_at(step.get(), 2)
        step.set(w.word_at(encoded, count))
        with w.count(count) as index:
            part = w.read(encoded, index, I64)
            source_words = w.read(sources, w.apply(AND, part, (1 << recipes.SOURCE_BITS) - 1))
            w.write(parts, index, w.read(source_words, w.apply(LSHR, part, recipes.SOURCE_BITS)))
        w.write(made, number, 0)
        with w.when(w.apply(SLE, action, recipes.TUPLE)):
            result = _make(w, action, parts, count, exception)
            w.write(made, number, result)
            w.write(results, number, result)
        _take_other_step(w, action, parts, count, w.word_at(results, number), chain)
    with w.count(step_count) as number:  # Holders first.
        _release_made(w, w.read(made, w.subtract(w.subtract(step_count, number), 1)))
    w.call_c("PyMem_Free", VOID, results)
    with w.when(was_collecting):
        w.call_c("PyGC_Enable", I32)
    if collecting.IS_EAGER:
        collecting.collect_if_due(w.e)
    w.call_c("PyErr_Restore", VOID, *[w.read(exception, index) for index in range(_EXCEPTION_WORDS)])
    w.give(chain.get())


def _release_made(w: Writer, made: Value) -> None:
    """One that no frame took never existed for the program, whose class may have gained a `__del__`."""
    with w.when(made), w.when(w.equal(w.get(made, fields.REFERENCE_COUNT), 1)):
        flags = w.get(w.get(made, fields.TYPE), fields.TYPE_FLAGS)
        with w.when(w.equal(w.apply(AND, flags, _COLLECTED_CLASS), _COLLECTED_CLASS)):
            w.write(made, -1, w.apply(OR, w.read(made, -1, I64), _FINALISED))
    w.decref(made)


def _fetch(w: Writer, exception: Value) -> None:
    w.call_c("PyErr_Fetch", VOID, *[w.word_at(exception, index) for index in range(_EXCEPTION_WORDS)])


def _make(w: Writer, action: Value, parts: Value, count: Value, exception: Value) -> Value:
    """Long multiplication looks for signals, so it may raise once. The driver throws that at the frame."""
    result = w.variable(w.call("try_to_make", action, parts, count))
    with w.unless(result.get()):
        w.call("release_all", exception, _EXCEPTION_WORDS)
        _fetch(w, exception)
        result.set(w.call("try_to_make", action, parts, count))
        with w.unless(result.get()):
            w.call_c("PyErr_Clear", VOID)
            result.set(w.incref(api.pointer_to(w.e, 0)))
    return result.get()


def _take_other_step(
    w: Writer, action: Value, parts: Value, count: Value, result: Value, chain: Variable
) -> None:
    first = w.read(parts)
    with w.when(w.equal(action, recipes.CHOOSE)):
        tag = w.apply(AND, w.read(parts, 0, I64), w.read(parts, 1, I64))
        with w.when(w.less(w.add(tag, 2), count)):  # Otherwise it is junk, which a later choice passes over.
            w.write(result, 0, w.read(parts, w.add(tag, 2)))
    with w.when(w.equal(action, recipes.EITHER)):
        w.write(result, 0, w.e.pure(SELECT, PTR, [w.differ(first, 0), first, w.read(parts, 1)]))
    with w.when(w.equal(action, recipes.SUM)):
        w.write(result, 0, w.add(w.read(parts, 0, I64), w.read(parts, 1, I64)))
    with w.when(w.equal(action, recipes.AWAIT_CHAIN)):
        chain.set(first)
    with w.when(w.equal(action, recipes.FRAME)):
        frame = w.call("new_frame", first, w.read(parts, 1), w.word_at(parts, 2), w.subtract(count, 2))
        w.set(frame, s.NEXT, chain.get())
        chain.set(frame)
    with w.when(w.equal(action, recipes.RELEASE)):
        w.call("release_all", parts, count)
