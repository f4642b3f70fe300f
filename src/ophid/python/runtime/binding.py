"""Binds arguments to parameters, natively. CPython gets any call that is wrong, and says why."""

from array import array
from types import CodeType
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import SGE, SMIN
from ophid.ir.types import I1, I32, I64, PTR
from ophid.python.cpython import fields
from ophid.python.runtime import structures as s
from ophid.python.runtime.writer import Writer, define

_CO_VARARGS: Final = 4
_CO_VARKEYWORDS: Final = 8


def describe_parameters(code: CodeType, tier: "array[int]") -> object:
    """Fill in that part of the record. Returns what must be kept alive with it."""
    named = code.co_argcount + code.co_kwonlyargcount
    has_arguments, has_keywords = code.co_flags & _CO_VARARGS != 0, code.co_flags & _CO_VARKEYWORDS != 0
    count = named + has_arguments + has_keywords
    names = code.co_varnames
    indices = {names[index]: index for index in range(code.co_posonlyargcount, named)}
    for field, word in [
        (s.PLAIN_COUNT, count if count == code.co_argcount else -1),
        (s.POSITIONAL_ONLY_COUNT, code.co_posonlyargcount),
        (s.POSITIONAL_COUNT, code.co_argcount),
        (s.NAMED_COUNT, named),
        (s.PARAMETER_COUNT, count),
        (s.EXTRA_ARGUMENTS, named if has_arguments else -1),
        (s.EXTRA_KEYWORDS, count - 1 if has_keywords else -1),
        (s.NAMES, id(names)),
        (s.KEYWORD_INDICES, id(indices)),
    ]:
        tier[s.index_of(field)] = word
    return names, indices


def define_binding(module: Module) -> None:
    """`slots` start as null, and carry references afterwards, even if it fails."""
    with define(module, "bind", I1, [PTR, PTR, PTR, I64, PTR, PTR]) as w:
        tier, function, arguments, count, names, slots = w.params
        bound = _bind_positional(w, tier, arguments, count, slots)
        _bind_keywords(w, tier, w.word_at(arguments, count), names, slots)
        with w.count(w.get(tier, s.NAMED_COUNT), bound) as index, w.unless(w.read(slots, index)):
            w.write(slots, index, w.incref(_default(w, tier, function, index)))
        w.give(True)


def _need(w: Writer, condition: Value) -> Value:
    with w.unless(condition):
        w.give(False)
    return condition


def item_of(w: Writer, tuple_: Value, index: Value) -> Value:
    return w.read(fields.TUPLE_ITEMS.address(w.e, tuple_), index)


def _bind_positional(w: Writer, tier: Value, arguments: Value, count: Value, slots: Value) -> Value:
    bound, extra = w.apply(SMIN, count, w.get(tier, s.POSITIONAL_COUNT)), w.get(tier, s.EXTRA_ARGUMENTS)
    with w.count(bound) as index:
        w.write(slots, index, w.incref(w.read(arguments, index)))
    takes_more = w.apply(SGE, extra, 0)
    _need(w, w.either(takes_more, w.equal(bound, count)))
    with w.when(takes_more):
        w.write(
            slots, extra, _need(w, w.call("new_tuple", w.word_at(arguments, bound), w.subtract(count, bound)))
        )
    return bound


def _bind_keywords(w: Writer, tier: Value, values: Value, names: Value, slots: Value) -> None:
    extra, others = w.get(tier, s.EXTRA_KEYWORDS), w.variable(w.null)
    with w.when(w.apply(SGE, extra, 0)):
        others.set(_need(w, w.call_c("PyDict_New", PTR)))
        w.write(slots, extra, others.get())
    with w.when(names), w.count(w.get(names, fields.FIXED_SIZE)) as number:
        name, value = item_of(w, names, number), w.read(values, number)
        _need(w, w.equal(w.get(name, fields.TYPE), id(str)))  # A subclass might compare in its own way.
        found = w.call_c("PyDict_GetItem", PTR, w.get(tier, s.KEYWORD_INDICES), name)
        with w.when(found):
            index = w.call_c("PyLong_AsLong", I64, found)
            _need(w, w.equal(w.read(slots, index), 0))
            w.write(slots, index, w.incref(value))
        with w.unless(found):
            _need(w, w.equal(w.call_c("PyDict_SetItem", I32, _need(w, others.get()), name, value), 0))


def _default(w: Writer, tier: Value, function: Value, index: Value) -> Value:
    found, from_end = w.variable(w.null), w.subtract(index, w.get(tier, s.POSITIONAL_COUNT))
    is_positional = w.less(from_end, 0)
    with w.when(is_positional):
        defaults = _need(w, w.get(function, fields.FUNCTION_DEFAULTS))
        position = w.add(w.get(defaults, fields.FIXED_SIZE), from_end)
        _need(w, w.apply(SGE, position, 0))
        found.set(item_of(w, defaults, position))
    with w.unless(is_positional):
        defaults = _need(w, w.get(function, fields.FUNCTION_KEYWORD_DEFAULTS))
        found.set(w.call_c("PyDict_GetItem", PTR, defaults, item_of(w, w.get(tier, s.NAMES), index)))
    return _need(w, found.get())
