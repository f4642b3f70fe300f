"""Single characters, which are borrowed from a table, and compares of strings."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import containers, fields, heaps
from ophid.python.ops import BORROW
from ophid.python.paths import raw
from ophid.python.paths.cases import constant_of
from ophid.python.translate.builder import Builder, Operand

CHARACTERS: Final = tuple([chr(code) for code in range(256)])  # The very objects that CPython shares.
_READS_TEXT: Final = Effects([heaps.IMMUTABLE], [])


def _table(b: Builder) -> Value:
    return b.fn.const(PTR, id(CHARACTERS) + fields.TUPLE_ITEMS.offset)


def character(b: Builder, code: Value) -> Value:
    offset = b.ir.emit(ops.SHL, I64, [code, raw.word(b.ir, 3)])
    return b.borrow(b.ir.emit(ops.PTRADD, PTR, [_table(b), offset]), heaps.IMMUTABLE, kinds.STR)


def known_code(b: Builder, operand: Operand) -> Value | None:
    """The `i64` code of a constant character, or of a result of `character`."""
    constant, value = constant_of(operand), operand.value
    if isinstance(constant, str) and len(constant) == 1:
        return raw.word(b.ir, ord(constant))
    if value.op is BORROW and value.args[0].op is ops.PTRADD and value.args[0].args[0] is _table(b):
        return value.args[0].args[1].args[0]
    return None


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
    """What is compared with an item of a string is guessed to be a character too."""
    known = [each for each in (left, right) if known_code(b, each) is not None]
    is_likely = len(known) == 1 and not (left.value.is_constant or right.value.is_constant)
    if len(known) == 2 or (is_likely and not b.guess("character", "").has_failed):
        return b.ir.binary(raw.SIGNED_COMPARES[comparison], code(b, left), code(b, right))
    strings = [b.check(left, kinds.STR), b.check(right, kinds.STR)]
    order = b.call("PyUnicode_Compare", I32, strings, _READS_TEXT)
    return raw.with_int(b.ir, raw.SIGNED_COMPARES[comparison], order, 0)
