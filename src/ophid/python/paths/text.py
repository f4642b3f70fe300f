"""Single characters, which are borrowed from a table, and compares and searches of strings."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import containers, fields, heaps
from ophid.python.kernels import strings as kernels
from ophid.python.kernels.lists import SCALARS
from ophid.python.ops import BORROW
from ophid.python.paths import conversions, raw
from ophid.python.paths.cases import constant_of, require
from ophid.python.translate.builder import Builder, Declined, Operand

CHARACTERS: Final = tuple([chr(code) for code in range(256)])  # The very objects that CPython shares.
# By method: its C function, and the direction or the end that it is given.
SEARCHES: Final[dict[str, tuple[str, int]]] = {
    "find": ("PyUnicode_Find", 1),
    "index": ("PyUnicode_Find", 1),
    "rfind": ("PyUnicode_Find", -1),
    "rindex": ("PyUnicode_Find", -1),
    "count": ("PyUnicode_Count", 0),
    "startswith": ("PyUnicode_Tailmatch", -1),
    "endswith": ("PyUnicode_Tailmatch", 1),
}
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
    if comparison in (raw.EQUAL, raw.UNEQUAL):
        is_same = kernels.equal(b.ir, b.address_of(strings[0]), b.address_of(strings[1]))
        return raw.with_int(b.ir, ops.XOR, is_same, -(comparison == raw.UNEQUAL))
    order = b.call("PyUnicode_Compare", I32, strings, _READS_TEXT)
    return raw.with_int(b.ir, raw.SIGNED_COMPARES[comparison], order, 0)


def load_any_character(b: Builder, operands: list[Operand]) -> Value:
    string, index = operands
    require(string.kinds == kinds.STR)
    args = [b.check(string, kinds.STR), conversions.to_index(b, index)]
    return b.take(b.call("PySequence_GetItem", PTR, args, heaps.ALLOCATES), kinds.STR)


def _look_up(b: Builder, operand: Operand, answers: list[bool]) -> Value:
    """The answer for the code of a character from the table."""
    e, known = b.ir, known_code(b, operand)
    if known is None or operand.value.is_constant:
        raise Declined
    table = fields.BYTES_DATA.address(e, b.address_of(b.constant(bytes(answers))))
    return raw.with_int(e, ops.NE, e.load(I8, e.pure(ops.PTRADD, PTR, [table, known]), 1, heaps.IMMUTABLE), 0)


def is_among(b: Builder, operands: list[Operand]) -> Value:
    """`ch in "+-"`, or in a constant tuple or set of strings."""
    candidates = constant_of(operands[1])
    if not isinstance(candidates, (str, tuple, frozenset)) or type(candidates) not in (str, tuple, frozenset):
        raise Declined
    require(known_code(b, operands[0]) is not None and all(type(each) is str for each in candidates))
    members = set(candidates)
    return _look_up(b, operands[0], [each in members for each in CHARACTERS])


def call_test(b: Builder, name: str, args: list[Operand]) -> Value:
    """`ch.isdigit()` and the like."""
    require(len(args) == 1 and known_code(b, args[0]) is not None)
    return b.box(_look_up(b, args[0], list(map(vars(str)[name], CHARACTERS))), kinds.BOOL)


def call_lower(b: Builder, args: list[Operand]) -> Value:
    return _change_case(b, args, "A", "a")


def call_upper(b: Builder, args: list[Operand]) -> Value:
    return _change_case(b, args, "a", "A")


def _change_case(b: Builder, args: list[Operand], old: str, new: str) -> Value:
    """Of a character from the table. `old` and `new` are where the two alphabets start."""
    e, known = b.ir, known_code(b, args[0]) if len(args) == 1 else None
    if known is None:
        raise Declined
    b.guard(raw.with_int(e, ops.ULT, known, 128), "character", "a character was not ASCII")
    is_letter = raw.with_int(e, ops.ULT, raw.with_int(e, ops.SUB, known, ord(old)), 26)
    return character(b, raw.select(e, is_letter, raw.with_int(e, ops.ADD, known, ord(new) - ord(old)), known))


def _exact(b: Builder, operand: Operand) -> Value:
    require(operand.kinds == kinds.STR)
    return b.check(operand, kinds.STR)


def is_within(b: Builder, operands: list[Operand]) -> Value:
    strings = [_exact(b, operands[1]), _exact(b, operands[0])]
    return raw.with_int(b.ir, ops.NE, b.call("PyUnicode_Contains", I32, strings, _READS_TEXT), 0)


def call_search(b: Builder, name: str, args: list[Operand]) -> Value:
    """The methods that take a string and optional bounds."""
    require(2 <= len(args) <= 4)
    e, (function, direction) = b.ir, SEARCHES[name]
    bounds = [conversions.to_index(b, arg) for arg in args[2:]]
    bounds += [raw.word(e, 0), raw.word(e, conversions.INT64_MAX)][len(bounds) :]
    given = [_exact(b, args[0]), _exact(b, args[1]), *bounds, b.fn.const(I32, direction)]
    result = b.call(function, I64, given, _READS_TEXT)
    if name.endswith("with"):
        return b.box(raw.with_int(e, ops.SGT, result, 0), kinds.BOOL)
    if name.endswith("index"):
        b.guard(raw.with_int(e, ops.SGE, result, 0), "present", "a substring was missing")
    return b.box(result, kinds.INT64)


def of_scalar(b: Builder, operand: Operand) -> Value:
    """What `str` gives. CPython's own routine for an int may run signal handlers."""
    if operand.kinds == kinds.STR:
        return b.check(operand, kinds.STR)
    if kinds.within(operand.kinds, kinds.INT64):
        return b.take(kernels.of_int(b.ir, b.unbox(operand, kinds.INT64)), kinds.STR)
    require(kinds.within(operand.kinds, SCALARS))
    return b.take(b.call("PyObject_Str", PTR, [b.check(operand, SCALARS)]), kinds.STR)
