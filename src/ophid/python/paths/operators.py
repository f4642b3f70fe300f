"""Operators, compares and truth: each goes to the path for its operands' types."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.paths import (
    comparisons,
    complexes,
    conversions,
    floats,
    integers,
    joining,
    raw,
    scalars,
    sequences,
)
from ophid.python.paths.cases import by_cases, prove_seen, require
from ophid.python.paths.conversions import DOUBLES, FLOATS
from ophid.python.translate.builder import Builder, Operand

_WORDS: Final = kinds.INT64 | kinds.NP_INT64
_TESTS: Final = (opcodes.JUMP_IF_TRUE, opcodes.JUMP_IF_FALSE, opcodes.TO_BOOL)


def unary(b: Builder, operator: str, operand: Operand) -> Value:
    """`operator` may be "abs"."""
    if complexes.is_complex(b, operand):
        return complexes.unary(b, operator, operand)
    require(kinds.within(operand.kinds, kinds.NUMBER))
    return by_cases(b, [operand], lambda case: _unary(b, operator, case[0]))


def _unary(b: Builder, operator: str, operand: Operand) -> Value:
    if operand.kinds & kinds.NP_SCALAR and not operand.kinds & FLOATS:
        return scalars.unary(b, operator, operand)
    if not operand.kinds & FLOATS:
        return integers.unary(b, operator, operand)
    require(operator != "~")
    if operator == "+" and operand.kinds == kinds.FLOAT:
        return operand.value
    number = b.unbox(operand, operand.kinds)
    if operator != "+":
        number = raw.unary(b.ir, ops.FNEG if operator == "-" else ops.FABS, number)
    return b.box(number, operand.kinds)


def binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value:
    if complexes.is_complex(b, left) or (complexes.is_complex(b, right) and operator != "**"):
        return complexes.binary(b, operator, left, right)
    if not kinds.within(left.kinds | right.kinds, kinds.NUMBER):
        return joining.binary(b, operator, left, right)
    operands = [left, right] if operator == "**" and left.kinds & _WORDS else _numbers(b, left, right, False)
    return by_cases(b, operands, lambda case: _binary(b, operator, case[0], case[1]))


def _binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value:
    pair = left.kinds | right.kinds
    if pair & kinds.NP_SCALAR:
        return scalars.binary(b, operator, left, right)
    if pair & kinds.FLOAT:
        return floats.arithmetic(b, operator, conversions.to_double(b, left), conversions.to_double(b, right))
    return integers.binary(b, operator, left, right)


def compare(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    """A `bool`, or NumPy's."""
    if not kinds.within(left.kinds | right.kinds, kinds.NUMBER):
        return b.box(comparisons.holds(b, comparison, left, right), kinds.BOOL)

    def path(case: list[Operand]) -> Value:
        kind = kinds.NP_BOOL if (case[0].kinds | case[1].kinds) & kinds.NP_SCALAR else kinds.BOOL
        return b.box(_holds(b, comparison, case[0], case[1]), kind)

    following = b.profile.bytecode.instructions[b.instruction.site + 1].opcode
    is_only_tested = b.instruction.opcode is opcodes.COMPARE and following in _TESTS
    return by_cases(b, _numbers(b, left, right, is_only_tested), path)


def holds(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    """The truth of a compare of numbers, as an `i1`."""
    require(kinds.within(left.kinds | right.kinds, kinds.NUMBER))
    return by_cases(b, _numbers(b, left, right, True), lambda case: _holds(b, comparison, case[0], case[1]))


def _holds(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    pair = left.kinds | right.kinds
    if pair & kinds.NP_SCALAR:
        return scalars.compare(b, comparison, left, right)
    if pair & kinds.FLOAT:
        x, y = conversions.to_exact_double(b, left), conversions.to_exact_double(b, right)
        return b.ir.binary(raw.FLOAT_COMPARES[comparison], x, y)
    return integers.compare(b, comparison, left, right)


def _numbers(b: Builder, left: Operand, right: Operand, is_only_tested: bool) -> list[Operand]:
    """Beside a `float64` a `float` acts as one, and so does an `int` beside an `int64`: a mix needs no cases.

    Where only the truth of a compare matters, it may be on both sides.
    """
    for family, kind in (DOUBLES, kinds.NP_FLOAT64), (_WORDS, kinds.NP_INT64):
        if kinds.within(left.kinds | right.kinds, family):
            if is_only_tested or left.kinds == kind or right.kinds == kind:
                return [_as_numpy(b, left, kind), _as_numpy(b, right, kind)]
    return [left, right]


def _as_numpy(b: Builder, operand: Operand, kind: int) -> Operand:
    if operand.kinds == kind or not operand.kinds & kind:
        return operand
    number = b.unbox(operand, DOUBLES) if kind == kinds.NP_FLOAT64 else conversions.to_index(b, operand)
    return b.operand(b.box(number, kind))


def truth(b: Builder, operand: Operand) -> Value:
    """An `i1`."""
    if operand.kinds == kinds.OTHER:
        return raw.with_int(b.ir, ops.NE, sequences.length_of_other(b, operand, True), 0)
    if kinds.within(operand.kinds, DOUBLES):
        prove_seen(b, operand)
        return conversions.is_nonzero(b, operand)
    return by_cases(b, [operand], lambda case: _truth(b, case[0]))


def _truth(b: Builder, operand: Operand) -> Value:
    if operand.kinds == kinds.NONE:
        return b.fn.boolean(False)
    if operand.kinds & kinds.INT:
        return integers.is_nonzero(b, operand)
    if operand.kinds & kinds.NUMBER:
        return conversions.is_nonzero(b, operand)
    require(operand.kinds != kinds.NDARRAY)
    return raw.with_int(b.ir, ops.NE, sequences.length(b, operand), 0)
