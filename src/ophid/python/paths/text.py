"""Single characters, which are held as their codes, and compares of strings."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, containers, fields, heaps
from ophid.python.passes.blueprints import Blueprint
from ophid.python.paths import raw
from ophid.python.paths.cases import constant_of, is_new
from ophid.python.translate.builder import Builder, Operand

MAX_CODE: Final = 0x10FFFF
_READS_TEXT: Final = Effects([heaps.IMMUTABLE], [])


def _build_character(e: Emitter, parts: list[Value]) -> Value:
    return api.call(e, "PyUnicode_FromOrdinal", PTR, [raw.resize(e, parts[0], I32)], heaps.ALLOCATES)


CHARACTER: Final = Blueprint("character", kinds.STR, _build_character)


def known_code(b: Builder, operand: Operand) -> Value | None:
    """The `i64` code of a string that is known to be one character."""
    constant = constant_of(operand)
    if isinstance(constant, str) and len(constant) == 1:
        return raw.word(b.ir, ord(constant))
    return operand.value.args[0] if is_new(operand.value, CHARACTER) else None


def code(b: Builder, operand: Operand) -> Value:
    """What `ord` gives."""
    e, known = b.ir, known_code(b, operand)
    if known is not None:
        return known
    string = b.address_of(b.check(operand, kinds.STR))
    is_single = raw.with_int(e, ops.EQ, fields.FIXED_SIZE.load(e, string), 1)
    is_simple = raw.both(e, is_single, containers.is_ascii(e, string))
    string = b.guarded(string, is_simple, "character", "a string was not one ASCII character")
    return raw.resize(e, e.load(I8, fields.STR_ASCII_DATA.address(e, string), 1, heaps.IMMUTABLE), I64)


def compare(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    x, y = known_code(b, left), known_code(b, right)
    if x is not None and y is not None:
        return b.ir.binary(raw.SIGNED_COMPARES[comparison], x, y)
    order = b.call(
        "PyUnicode_Compare", I32, [b.check(left, kinds.STR), b.check(right, kinds.STR)], _READS_TEXT
    )
    return raw.with_int(b.ir, raw.SIGNED_COMPARES[comparison], order, 0)
