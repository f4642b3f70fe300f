"""Calls of `str`, `list` and the other built-in types, and numbers from text."""

from typing import Final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps
from ophid.python.kernels import strings
from ophid.python.passes.molds import LISTS, Member, Mold
from ophid.python.paths import raw, text
from ophid.python.paths.cases import prove_seen, require
from ophid.python.translate.builder import Builder, Operand

_MOST_DIGITS: Final = 1000  # Far longer numbers are read by a module that is written in Python.
_ITERATED_IN_C: Final = (
    kinds.LIST | kinds.TUPLE | kinds.RANGE | kinds.STR | kinds.BYTES | kinds.SET | kinds.DICT
)


def _build_dict(e: Emitter, members: list[Member], held: list[Value]) -> Value:
    return api.call(e, "PyDict_New", PTR, [], heaps.ALLOCATES)


def _build_set(e: Emitter, members: list[Member], held: list[Value]) -> Value:
    return api.call(e, "PySet_New", PTR, [e.fn.const(PTR, 0)], heaps.ALLOCATES)


# Empty ones, so that `d.setdefault(key, {})` seldom makes any.
DICT: Final[Mold] = Mold("dict", kinds.DICT, {}, _build_dict)
SET: Final[Mold] = Mold("set", kinds.SET, {}, _build_set)


def _text(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 1 and args[0].kinds == kinds.STR)
    return b.check(args[0], kinds.STR)


def parse_int(b: Builder, args: list[Operand]) -> Value:
    digits = _text(b, args)
    length = fields.FIXED_SIZE.load(b.ir, b.address_of(digits))
    b.guard(raw.with_int(b.ir, ops.SLE, length, _MOST_DIGITS), "short", "a number had very many digits")
    return b.take(strings.to_int(b.ir, b.address_of(digits)), kinds.INT)


def parse_float(b: Builder, args: list[Operand]) -> Value:
    return b.take(strings.to_float(b.ir, b.address_of(_text(b, args))), kinds.FLOAT)


def call_str(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 1)
    return text.of_scalar(b, args[0])


def call_list(b: Builder, args: list[Operand]) -> Value:
    if not args:
        return b.allocate(LISTS[0], [])
    return _copy(b, "PySequence_List", args, kinds.LIST)


def call_tuple(b: Builder, args: list[Operand]) -> Value:
    return _copy(b, "PySequence_Tuple", args, kinds.TUPLE)


def _copy(b: Builder, function: str, args: list[Operand], result: int) -> Value:
    require(len(args) == 1 and kinds.within(args[0].kinds, _ITERATED_IN_C))
    return b.take(b.call(function, PTR, [b.check(args[0], args[0].kinds)], heaps.MAKES_CONTAINER), result)


def call_set(b: Builder, args: list[Operand]) -> Value:
    require(len(args) <= 1)
    return b.take(b.open_call("PySet_New", PTR, [args[0].value]), kinds.SET) if args else b.allocate(SET, [])


def call_dict(b: Builder, args: list[Operand]) -> Value:
    require(not args)
    return b.allocate(DICT, [])


def call_index(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 1 and kinds.within(args[0].kinds, kinds.INT))
    return prove_seen(b, args[0])
