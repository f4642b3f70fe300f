"""Calls of built-in functions and types."""

from functools import partial
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import I64, STATE
from ophid.python import kinds
from ophid.python.cpython import registry
from ophid.python.cpython.native import fork
from ophid.python.ops import BOX
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import (
    complexes,
    constructors,
    conventions,
    conversions,
    dicts,
    iteration,
    keys,
    lists,
    maths,
    methods,
    operators,
    queues,
    raw,
    reductions,
    routines,
    scalars,
    sequences,
    sets,
    tables,
    text,
    ufuncs,
)
from ophid.python.paths.cases import Form, by_cases, constant_of, first_of, known_items, prove_seen, require
from ophid.python.paths.conversions import DOUBLES, FLOATS, INT64_MAX, NP_INTEGERS
from ophid.python.translate.builder import Builder, Declined, Operand

MAX_EXTREME_ARGS: Final = 8


def call(b: Builder, callee: object, args: list[Operand]) -> Value:
    """By a path of its own, or else by a direct call of its C function."""
    name, keywords = methods.name_of(callee), conventions.keywords_of(b)
    paths: list[Form] = []
    if not keywords or (name == "enumerate" and keywords == ("start",) and len(args) == 2):
        paths.append(_PATHS.get(name) or partial(_call_family, name, callee))
    paths += [partial(methods.call_closed, callee), partial(methods.call_open, callee)]
    return first_of(b, args, paths)


def _call_family(name: str, callee: object, b: Builder, args: list[Operand]) -> Value:
    owner, _, member = name.rpartition(".")
    if owner == "math":
        return maths.call(b, member, args)
    if owner == "str":
        require(member in text.SEARCHES or member in methods.TEXT_TESTS)
        return (text.call_search if member in text.SEARCHES else text.call_test)(b, member, args)
    if owner == "dict" and member in tables.VIEWS:
        return tables.call_view(b, member, args)
    if owner == "collections.deque" and member in ("append", "appendleft"):
        return queues.call_append(b, callee, args)
    if owner == "_bisect":
        return queues.call_bisect(b, member, args)
    kind = registry.kind_of_type(callee)
    if not kind & kinds.NP_SCALAR:
        return ufuncs.call(b, callee, _only(args))
    require(kinds.within(_only(args).kinds, kinds.NUMBER))
    return by_cases(b, args, lambda case: scalars.cast(b, case[0], kind))


def _only(args: list[Operand]) -> Operand:
    require(len(args) == 1)
    return args[0]


def _len(b: Builder, args: list[Operand]) -> Value:
    if _only(args).kinds == kinds.OTHER:
        return b.box(sequences.length_of_other(b, args[0], False), kinds.INT_NATURAL)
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

    return constructors.parse_int(b, args) if _only(args).kinds == kinds.STR else by_cases(b, args, path)


def _float(b: Builder, args: list[Operand]) -> Value:
    def path(case: list[Operand]) -> Value:
        if case[0].kinds == kinds.FLOAT:
            return case[0].value
        return b.box(conversions.to_double(b, case[0]), kinds.FLOAT)

    constant = constant_of(_only(args))
    if type(constant) is str and constant in ("inf", "-inf"):
        return b.constant(float(constant))
    return constructors.parse_float(b, args) if args[0].kinds == kinds.STR else by_cases(b, args, path)


def _round(b: Builder, args: list[Operand]) -> Value:
    if len(args) == 2:
        return reductions.round_to_places(b, args[0], args[1])
    if kinds.within(_only(args).kinds, kinds.INT):
        return b.check(args[0], kinds.INT)
    require(kinds.within(args[0].kinds, DOUBLES))
    e, number = b.ir, conversions.to_double(b, args[0])
    b.guard(raw.is_below(e, number, 2.0**51), "rounds", "a float was too large to round")
    sum_ = raw.bits_of(e, raw.with_float(e, ops.FADD, number, reductions.ROUNDER))
    return b.box(
        e.binary(ops.SUB, sum_, raw.bits_of(e, b.fn.float_const(number.type, reductions.ROUNDER))),
        kinds.INT64,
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
    listed = known_items(b, args[1].value) or [args[1].value]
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
    if len(args) == 1:
        return reductions.call_extreme(b, args, comparison == raw.GREATER)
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
        is_fresh = each.value.op is BOX and b.frame.holders(each.value) <= 1
        is_fresh = is_fresh and all(user.type is STATE for user in each.value.users)
        if each.kinds & FLOATS and not is_fresh:  # The result may get a new box, and a NaN would show that.
            number = conversions.any_to_double(b, each)
            b.guard(e.binary(ops.FORD, number, number), "ordered", "a NaN was compared")
    wins = operators.holds(b, comparison, rival, best)
    if pair.bit_count() == 1 and pair & FLOATS:
        return b.box(raw.select(e, wins, b.unbox(rival, pair), b.unbox(best, pair)), pair)
    loses = fork(e, wins)
    return b.merge([e.block, loses], [rival.value, best.value])


def _magnitude(b: Builder, args: list[Operand]) -> Value:
    require(kinds.within(_only(args).kinds, kinds.INT))
    number = conversions.to_integer(b, args[0])
    return number.value if number.low >= 0 else raw.unary(b.ir, ops.ABS, number.value)


def _bit_length(b: Builder, args: list[Operand]) -> Value:
    zeros = raw.unary(b.ir, ops.CTLZ, _magnitude(b, args))
    return b.box(b.ir.binary(ops.SUB, raw.word(b.ir, I64.bits), zeros), kinds.INT_NATURAL)


def _bit_count(b: Builder, args: list[Operand]) -> Value:
    return b.box(raw.unary(b.ir, ops.CTPOP, _magnitude(b, args)), kinds.INT_NATURAL)


_PATHS: Final[dict[str, Form]] = {
    "builtins.abs": _abs,
    "builtins.all": reductions.call_all,
    "builtins.any": reductions.call_any,
    "builtins.chr": _chr,
    "builtins.divmod": _divmod,
    "builtins.hash": keys.call_hash,
    "builtins.isinstance": _isinstance,
    "builtins.len": _len,
    "builtins.max": _max,
    "builtins.min": _min,
    "builtins.ord": _ord,
    "builtins.pow": _pow,
    "builtins.round": _round,
    "builtins.sum": reductions.call_sum,
    "_operator.index": constructors.call_index,
    "str.lower": text.call_lower,
    "str.upper": text.call_upper,
    "bool": _bool,
    "int": _int,
    "float": _float,
    "complex": complexes.call_complex,
    "str": constructors.call_str,
    "list": constructors.call_list,
    "tuple": constructors.call_tuple,
    "set": constructors.call_set,
    "dict": constructors.call_dict,
    "range": iteration.call_range,
    "enumerate": iteration.call_enumerate,
    "zip": iteration.call_zip,
    "reversed": iteration.call_reversed,
    "int.bit_length": _bit_length,
    "int.bit_count": _bit_count,
    "list.append": lists.call_append,
    "list.pop": lists.call_pop,
    "list.insert": lists.call_insert,
    "list.index": lists.call_index,
    "list.remove": lists.call_remove,
    "tuple.index": lists.call_index,
    "dict.get": dicts.call_get,
    "dict.setdefault": dicts.call_setdefault,
    "dict.pop": dicts.call_pop,
    "set.add": sets.call_add,
    "set.discard": sets.call_discard,
    "set.remove": sets.call_remove,
    "_heapq.heappush": queues.call_heappush,
    "_heapq.heappop": queues.call_heappop,
    "_heapq.heapreplace": queues.call_heapreplace,
}
