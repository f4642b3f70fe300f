"""Calls of built-in functions and types."""

import _random
import builtins
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, registry
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.native import fork
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import (
    conversions,
    items,
    iteration,
    lists,
    maths,
    operators,
    raw,
    routines,
    scalars,
    sequences,
    text,
    ufuncs,
)
from ophid.python.paths.cases import by_cases, constant_of, prove_seen, require
from ophid.python.paths.conversions import DOUBLES, FLOATS, INT64_MAX, NP_INTEGERS
from ophid.python.translate.builder import Builder, Declined, Operand

MAX_EXTREME_ARGS: Final = 8
_A_DRAW: Final = _random.Random(0).random  # Under mypyc, a local would be freed as `id` returns.
_ROUNDER: Final = 1.5 * 2.0**52  # Adding it leaves no room for a fraction.


def call(b: Builder, callee: object, args: list[Operand]) -> Value:
    """A function is known by its own name and module, since the program may have rebound any name."""
    if type(callee) is BuiltinFunctionType and type(callee.__self__) is ModuleType:
        if callee.__self__.__name__ in ("math", "math.integer"):  # From 3.15, `gcd` is in the second.
            return maths.call(b, callee.__name__, args)
        require(callee.__self__ is builtins and callee.__name__ in _FUNCTIONS)
        return _FUNCTIONS[callee.__name__](b, args)
    if id(callee) in _TYPES_AND_METHODS:
        return _TYPES_AND_METHODS[id(callee)](b, args)
    if callee is _random.Random.random:
        return _draw(b, _only(args))
    kind = registry.kind_of_type(callee)
    if not kind & kinds.NP_SCALAR:
        return ufuncs.call(b, callee, _only(args))
    require(kinds.within(_only(args).kinds, kinds.NUMBER))
    return by_cases(b, args, lambda case: scalars.cast(b, case[0], kind))


def _only(args: list[Operand]) -> Operand:
    require(len(args) == 1)
    return args[0]


def _len(b: Builder, args: list[Operand]) -> Value:
    return b.box(by_cases(b, [_only(args)], lambda case: sequences.length(b, case[0])), kinds.INT_NATURAL)


def _abs(b: Builder, args: list[Operand]) -> Value:
    return operators.unary(b, "abs", _only(args))


def _bool(b: Builder, args: list[Operand]) -> Value:
    return b.box(operators.truth(b, _only(args)), kinds.BOOL)


def _int(b: Builder, args: list[Operand]) -> Value:
    def path(case: list[Operand]) -> Value:
        if case[0].kinds & kinds.INT:
            return case[0].value
        return conversions.box_integer(b, scalars.whole_part(b, case[0]))

    return by_cases(b, [_only(args)], path)


def _float(b: Builder, args: list[Operand]) -> Value:
    def path(case: list[Operand]) -> Value:
        if case[0].kinds == kinds.FLOAT:
            return case[0].value
        return b.box(conversions.to_double(b, case[0]), kinds.FLOAT)

    constant = constant_of(_only(args))
    if type(constant) is str and constant in ("inf", "-inf"):
        return b.constant(float(constant))
    return by_cases(b, args, path)


def _round(b: Builder, args: list[Operand]) -> Value:
    if kinds.within(_only(args).kinds, kinds.INT):
        return b.check(args[0], kinds.INT)
    require(kinds.within(args[0].kinds, DOUBLES))
    e, number = b.ir, conversions.to_double(b, args[0])
    b.guard(raw.is_below(e, number, 2.0**51), "rounds", "a float was too large to round")
    sum_ = raw.bits_of(e, raw.with_float(e, ops.FADD, number, _ROUNDER))
    return b.box(
        e.binary(ops.SUB, sum_, raw.bits_of(e, b.fn.float_const(number.type, _ROUNDER))), kinds.INT64
    )


def _divmod(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    return b.new(TUPLE, [operators.binary(b, operator, args[0], args[1]) for operator in ("//", "%")])


def _pow(b: Builder, args: list[Operand]) -> Value:
    if len(args) == 2:
        return operators.binary(b, "**", args[0], args[1])
    require(len(args) == 3 and all(arg.kinds == kinds.INT_NATURAL for arg in args))
    base, exponent, modulus = [conversions.to_integer(b, arg) for arg in args]
    result = routines.modular_power(
        b.ir,
        conversions.fit(b, base, 0, INT64_MAX),
        conversions.fit(b, exponent, 0, INT64_MAX),
        conversions.fit(b, modulus, 1, routines.MAX_MODULUS),
    )
    return b.box(result, kinds.INT_NATURAL)


def _ord(b: Builder, args: list[Operand]) -> Value:
    require(_only(args).kinds == kinds.STR)
    return b.box(text.code(b, args[0]), kinds.INT_NATURAL)


def _chr(b: Builder, args: list[Operand]) -> Value:
    code = conversions.to_index(b, _only(args))
    is_shared = raw.with_int(b.ir, ops.ULT, code, len(text.CHARACTERS))
    return text.character(b, b.guarded(code, is_shared, "code", "a character was not in Latin-1"))


def _isinstance(b: Builder, args: list[Operand]) -> Value:
    """For an object of a built-in type, and classes that leave the question to `type`."""
    require(len(args) == 2 and not args[0].kinds & kinds.OTHER)
    listed = items.known_items(b, args[1].value) or [args[1].value]
    classes = [constant_of(b.operand(each)) for each in listed]
    matching = kinds.NOTHING
    for class_ in classes:
        if not isinstance(class_, type) or type(class_) is not type:
            raise Declined
        matching |= registry.kinds_below(class_)
    return b.box(b.has_kinds(prove_seen(b, args[0]), matching), kinds.BOOL)


def _min(b: Builder, args: list[Operand]) -> Value:
    return _extreme(b, raw.LESS, args)


def _max(b: Builder, args: list[Operand]) -> Value:
    return _extreme(b, raw.GREATER, args)


def _extreme(b: Builder, comparison: int, args: list[Operand]) -> Value:
    """Of equal numbers the first wins, and keeps its type."""
    require(2 <= len(args) <= MAX_EXTREME_ARGS)
    for arg in args:
        require(kinds.within(arg.kinds, kinds.NUMBER))
        prove_seen(b, arg)
    best = args[0]
    for rival in args[1:]:
        best = b.operand(_better(b, comparison, best, rival), best.kinds | rival.kinds)
    return best.value


def _better(b: Builder, comparison: int, best: Operand, rival: Operand) -> Value:
    e, pair = b.ir, best.kinds | rival.kinds
    if kinds.within(pair, kinds.INT64) or (pair.bit_count() == 1 and pair & NP_INTEGERS):
        form = kinds.INT64 if pair & kinds.INT else pair
        least, greatest = (ops.UMIN, ops.UMAX) if form & kinds.NP_UNSIGNED else (ops.SMIN, ops.SMAX)
        op = least if comparison == raw.LESS else greatest
        return b.box(e.binary(op, b.unbox(best, form), b.unbox(rival, form)), form)
    for each in best, rival:
        if each.kinds & FLOATS:  # The result may get a new box, and a NaN would show that.
            number = conversions.any_to_double(b, each)
            b.guard(e.binary(ops.FORD, number, number), "ordered", "a NaN was compared")
    wins = operators.holds(b, comparison, rival, best)
    if pair.bit_count() == 1 and pair & FLOATS:
        return b.box(raw.select(e, wins, b.unbox(rival, pair), b.unbox(best, pair)), pair)
    loses = fork(e, wins)
    return b.merge([e.block, loses], [rival.value, best.value])


def _append(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2 and args[0].kinds == kinds.LIST)
    lists.append(b, b.check(args[0], kinds.LIST), args[1].value)
    return b.constant(None)


def _pop(b: Builder, args: list[Operand]) -> Value:
    return lists.pop(b, _only(args))


def _draw(b: Builder, generator: Operand) -> Value:
    """`random` runs no Python code, so its C function is called directly, with no frames."""
    e, header = b.ir, b.address_of(b.check(generator, kinds.OTHER))
    types = [fields.TYPE.load(e, header), api.pointer_to(e, _random.Random)]
    is_generator = raw.with_int(e, ops.NE, b.call("PyType_IsSubtype", I32, types, heaps.TYPE_FIELD.read), 0)
    b.guard(is_generator, "generator", "an object was not a random generator")
    function = read_word(read_word(id(_A_DRAW) + layout.BUILTIN_DEFINITION) + layout.DEFINITION_FUNCTION)
    args = [header, b.fn.const(PTR, 0)]
    return b.take(api.call_pointer(e, b.fn.const(PTR, function), PTR, args, heaps.ALLOCATES), kinds.FLOAT)


def _magnitude(b: Builder, args: list[Operand]) -> Value:
    require(kinds.within(_only(args).kinds, kinds.INT))
    number = conversions.to_integer(b, args[0])
    return number.value if number.low >= 0 else raw.unary(b.ir, ops.ABS, number.value)


def _bit_length(b: Builder, args: list[Operand]) -> Value:
    zeros = raw.unary(b.ir, ops.CTLZ, _magnitude(b, args))
    return b.box(b.ir.binary(ops.SUB, raw.word(b.ir, I64.bits), zeros), kinds.INT_NATURAL)


def _bit_count(b: Builder, args: list[Operand]) -> Value:
    return b.box(raw.unary(b.ir, ops.CTPOP, _magnitude(b, args)), kinds.INT_NATURAL)


_FUNCTIONS: Final[dict[str, Callable[[Builder, list[Operand]], Value]]] = {
    "abs": _abs,
    "chr": _chr,
    "divmod": _divmod,
    "isinstance": _isinstance,
    "len": _len,
    "max": _max,
    "min": _min,
    "ord": _ord,
    "pow": _pow,
    "round": _round,
}

_TYPES_AND_METHODS: Final[dict[int, Callable[[Builder, list[Operand]], Value]]] = {
    id(bool): _bool,
    id(int): _int,
    id(float): _float,
    id(range): iteration.call_range,
    id(enumerate): iteration.call_enumerate,
    id(zip): iteration.call_zip,
    id(reversed): iteration.call_reversed,
    id(list.append): _append,
    id(list.pop): _pop,
    id(int.bit_length): _bit_length,
    id(int.bit_count): _bit_count,
}
