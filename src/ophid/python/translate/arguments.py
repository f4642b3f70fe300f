"""Arguments: matched to a Python function's parameters at compile time, or laid out for a vector call."""

from types import FunctionType
from typing import Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import EQ, OR
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, layout, objects, registry
from ophid.python.passes.blueprints import TUPLE
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.stars import NO_KEYWORDS

_HAS_STAR: Final = 4  # CO_VARARGS.
_HAS_DOUBLE_STAR: Final = 8
_MAY_USE_SLOT_BELOW: Final = -(1 << 63)  # PY_VECTORCALL_ARGUMENTS_OFFSET.
_CHANGED: Final = "a function's defaults changed"


def bind(
    b: Builder,
    sample: FunctionType,
    function: Value,
    arguments: list[Operand],
    keywords: tuple[str, ...] | None = None,
) -> list[Operand]:
    """An operand for each parameter. Declines a call that is wrong, so that CPython words the error."""
    code = sample.__code__
    keywords = cast(tuple[str, ...], b.instruction.value) if keywords is None else keywords
    positional = arguments[: len(arguments) - len(keywords)]
    surplus = positional[code.co_argcount :]
    if surplus and not code.co_flags & _HAS_STAR:
        raise Declined
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    given = dict(enumerate(positional[: code.co_argcount]))
    for index, keyword in enumerate(keywords):
        if keyword not in names[code.co_posonlyargcount :] or names.index(keyword) in given:
            raise Declined
        given[names.index(keyword)] = arguments[len(positional) + index]
    bound = []
    for index, name in enumerate(names):
        if index in given:
            bound.append(given[index])
        elif index < code.co_argcount:
            bound.append(_default(b, sample, function, code.co_argcount - index))
        else:
            bound.append(_keyword_default(b, sample, function, name))
    if code.co_flags & _HAS_STAR:
        bound.append(b.operand(new_tuple(b, [operand.value for operand in surplus])))
    if code.co_flags & _HAS_DOUBLE_STAR:
        bound.append(b.operand(b.new(NO_KEYWORDS, [])))
    return bound


def new_tuple(b: Builder, items: list[Value]) -> Value:
    return b.new(TUPLE, items) if items else b.constant(())


def _default(b: Builder, sample: FunctionType, function: Value, from_end: int) -> Operand:
    defaults = sample.__defaults__
    if type(defaults) is not tuple or from_end > len(defaults):
        raise Declined
    e, index = b.ir, len(defaults) - from_end
    actual = fields.FUNCTION_DEFAULTS.load(e, b.address_of(function))
    if function.is_constant and all(registry.kind_of(item) & kinds.INERT for item in defaults):
        b.guard(e.binary(EQ, actual, b.address_of(b.constant(defaults))), "same defaults", _CHANGED)
        return b.operand(b.constant(defaults[index]))
    actual = b.guarded(actual, objects.is_bound(e, actual), "defaults", _CHANGED)
    is_as_long = e.binary(EQ, fields.FIXED_SIZE.load(e, actual), b.fn.const(I64, len(defaults)))
    actual = b.guarded(actual, is_as_long, "defaults", _CHANGED)
    item = b.borrow(e.offset(actual, layout.TUPLE_ITEMS + 8 * index), heaps.FUNCTION_FIELD)
    return _like(b, item, defaults[index])


def _keyword_default(b: Builder, sample: FunctionType, function: Value, name: str) -> Operand:
    defaults = sample.__kwdefaults__
    if type(defaults) is not dict or name not in defaults:
        raise Declined
    actual = fields.FUNCTION_KEYWORD_DEFAULTS.load(b.ir, b.address_of(function))
    actual = b.guarded(actual, objects.is_bound(b.ir, actual), "defaults", _CHANGED)
    return _like(b, look_up(b, actual, name, _CHANGED), defaults[name])


def _like(b: Builder, default: Value, sample: object) -> Operand:
    return b.operand(default, registry.kind_of(sample) & kinds.NUMBER)


def look_up(b: Builder, names: Value, name: str, words: str) -> Value:
    """From the address of a dict whose keys are names. It exits if this one is not there."""
    found = b.call("PyDict_GetItem", PTR, [names, b.constant(name)], heaps.DICT.read)
    return b.own(b.guarded(found, objects.is_bound(b.ir, found), "is there", words))


def spread(b: Builder, pointers: list[Value]) -> Value:
    """An array of these, with a spare word before it."""
    array = b.ir.offset(b.scratch(len(pointers) + 1), 8)
    for index, pointer in enumerate(pointers):
        b.ir.store(b.ir.offset(array, 8 * index), pointer, 8, heaps.FRAME)
    return array


def vectorcall(
    b: Builder, callee: Value, array: Value, count: Value, keywords: tuple[str, ...], lent: list[Value]
) -> Value:
    """`lent` is what the array points to. As extra operands, which C ignores, they outlive the call."""
    flagged = b.ir.binary(OR, count, b.fn.const(I64, _MAY_USE_SLOT_BELOW))
    names = b.constant(keywords) if keywords else b.empty()
    extra = [pointer for pointer in lent if not pointer.is_constant]
    return b.take(b.open_call("PyObject_Vectorcall", PTR, [callee, array, flagged, names, *extra]))
