"""Operators on `int` and `bool`. The passes choose how each `int_arithmetic` is computed."""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.types import I1, REF
from ophid.python import kinds
from ophid.python.ops import INT_ARITHMETIC, INT_COMPARE
from ophid.python.passes import operations
from ophid.python.passes.operations import IntOperation, Operator
from ophid.python.paths import conversions, floats, raw, routines
from ophid.python.paths.cases import constant_of, require
from ophid.python.translate.builder import Builder, Operand

BITWISE: Final[dict[str, Op]] = {"&": ops.AND, "|": ops.OR, "^": ops.XOR}
MAX_MULTIPLIED_POWER: Final = 8


def binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value:
    if operator in BITWISE and left.kinds | right.kinds == kinds.BOOL:
        truth = b.ir.binary(BITWISE[operator], b.unbox(left, kinds.BOOL), b.unbox(right, kinds.BOOL))
        return b.box(truth, kinds.BOOL)
    if operator == "/":
        return _true_divide(b, left, right)
    if operator == "**":
        return _power(b, as_int(b, left), as_int(b, right))
    require(operator in operations.OPERATORS)
    return _arithmetic(b, operations.OPERATORS[operator], as_int(b, left), as_int(b, right))


def unary(b: Builder, operator: str, operand: Operand) -> Value:
    if operator == "~":
        require(operand.kinds != kinds.BOOL)  # From 3.12 it warns.
        return _arithmetic(b, operations.BIT_XOR, operand, _constant(b, -1))
    number = as_int(b, operand)
    if operator == "-":
        return _arithmetic(b, operations.MINUS, _constant(b, 0), number)
    return _arithmetic(b, operations.ABSOLUTE, number, number) if operator == "abs" else number.value


def compare(b: Builder, comparison: int, left: Operand, right: Operand) -> Value:
    args = [as_int(b, left).value, as_int(b, right).value]
    return b.ir.pure(INT_COMPARE, I1, args, aux=raw.SIGNED_COMPARES[comparison])


def is_nonzero(b: Builder, operand: Operand) -> Value:
    return b.ir.pure(INT_COMPARE, I1, [operand.value, b.constant(0)], aux=ops.NE)


def as_int(b: Builder, operand: Operand) -> Operand:
    if operand.kinds & kinds.INT:
        return operand
    return b.operand(conversions.box_integer(b, conversions.to_integer(b, operand)))


def _constant(b: Builder, number: int) -> Operand:
    return b.operand(b.constant(number))


def _arithmetic(b: Builder, operator: Operator, left: Operand, right: Operand) -> Value:
    site = b.guess("integer", "an integer was not of the expected size")
    operation = IntOperation(operator, left.kinds, right.kinds, b.result_kinds() & kinds.INT, site)
    return b.ir.emit(INT_ARITHMETIC, REF, [left.value, right.value, b.state()], 0, operation)


def _true_divide(b: Builder, left: Operand, right: Operand) -> Value:
    """CPython rounds once. So does a division of exact doubles, or a conversion and then an exact scaling."""
    divisor = constant_of(right)
    scales = isinstance(divisor, int) and divisor.bit_count() == 1
    dividend = conversions.to_double(b, left) if scales else conversions.to_exact_double(b, left)
    return floats.arithmetic(b, "/", dividend, conversions.to_exact_double(b, right))


def _power(b: Builder, base: Operand, exponent: Operand) -> Value:
    count = constant_of(exponent)
    if isinstance(count, int) and 0 < count <= MAX_MULTIPLIED_POWER:
        product = base
        for _ in range(count - 1):
            value = _arithmetic(b, operations.TIMES, product, base)
            product = b.operand(value, base.kinds | b.result_kinds() | kinds.INT_NATURAL)
        return product.value
    if exponent.kinds == kinds.INT_NEGATIVE:
        b.check(exponent, kinds.INT_NEGATIVE)
        return floats.arithmetic(b, "**", conversions.to_double(b, base), conversions.to_double(b, exponent))
    require(exponent.kinds == kinds.INT_NATURAL)
    natural = conversions.fit(b, conversions.to_integer(b, exponent), 0, conversions.INT64_MAX)
    if constant_of(base) == -1:
        twice_odd = raw.with_int(b.ir, ops.SHL, raw.with_int(b.ir, ops.AND, natural, 1), 1)
        return b.box(b.ir.binary(ops.SUB, raw.word(b.ir, 1), twice_odd), kinds.INT64)
    if constant_of(base) == 2:
        return _arithmetic(b, operations.SHIFT_LEFT, _constant(b, 1), exponent)
    require(kinds.within(b.result_kinds(), kinds.INT64))
    power = routines.power(b.ir, conversions.to_index(b, base), natural)
    b.guard(raw.with_int(b.ir, ops.NE, power, routines.OVERFLOWED), "power", "a power did not fit 64 bits")
    return b.box(power, kinds.INT64)
