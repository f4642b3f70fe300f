"""Expressions whose operands and result fit a word, but whose steps need two: `a * b % m`, `x * n >> 64`.

The last operation computes all of the expression again, modulo 2**128, from operands that it guards itself.
That leaves nothing demanded of the steps before it, which therefore wrap.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, ASHR, CTLZ, LSHR, MUL, OR, SHL, SUB, UDIV, UGT, ULT, UMULH, ZEXT
from ophid.ir.types import I64
from ophid.python.kinds import INT, INT_HIGH, INT_NATURAL, INT_NEGATIVE
from ophid.python.ops import INT_ARITHMETIC
from ophid.python.passes.forms import fits_word, int_constant
from ophid.python.passes.operations import MINUS, PLUS, SHIFT_LEFT, TIMES, Operator, operation_of

MAX_DEPTH: Final = 4
HALF: Final = 32

Pair = tuple[Value, Value]  # The low word, and the high one.


@final
class Term:
    """A constant, an operand whose kinds are guessed, or an operation on two terms."""

    def __init__(self, least: int, most: int) -> None:
        self.least = least
        self.most = most
        self.operand = -1  # Its index among those of the last operation.
        self.kinds = 0
        self.operator: Operator | None = None
        self.terms: list[Term] = []

    @property
    def is_signed(self) -> bool:
        return self.least < 0

    @property
    def fits(self) -> bool:
        return self.least >= -(1 << 127) and self.most < 1 << (127 if self.is_signed else 128)


def term_of(value: Value, seen: int, operands: list[Value], depth: int = 0) -> Term | None:
    """The operands that it needs are appended to the list."""
    number = int_constant(value)
    if number is not None:
        return Term(number, number)
    if not fits_word(seen & INT):
        return steps_of(value, operands, depth) if value.op is INT_ARITHMETIC and depth < MAX_DEPTH else None
    term = Term(-(1 << 63) if seen & INT_NEGATIVE else 0, (1 << (64 if seen & INT_HIGH else 63)) - 1)
    term.operand, term.kinds = len(operands), seen & INT | INT_NATURAL
    operands.append(value)
    return term


def steps_of(value: Value, operands: list[Value], depth: int = 0) -> Term | None:
    operation, count = operation_of(value), int_constant(value.args[1])
    operator = operation.operator
    if operator is SHIFT_LEFT and count is not None and 0 <= count < 128:
        operator, right = TIMES, Term(1 << count, 1 << count)
    elif operator is PLUS or operator is MINUS or operator is TIMES:
        found = term_of(value.args[1], operation.right, operands, depth + 1)
        if found is None:
            return None
        right = found
    else:
        return None
    left = term_of(value.args[0], operation.left, operands, depth + 1)
    if left is None:
        return None
    ends = [operator.evaluate(a, b) for a in (left.least, left.most) for b in (right.least, right.most)]
    term = Term(min(ends), max(ends))
    term.operator, term.terms = operator, [left, right]
    return term


def operand_terms(term: Term) -> list[Term]:
    return [term] if term.operand >= 0 else [found for each in term.terms for found in operand_terms(each)]


def evaluate(ir: Emitter, term: Term, words: dict[int, Value]) -> Pair:
    if term.operand >= 0:
        word = words[term.operand]
        return word, ir.binary(ASHR, word, ir.fn.const(I64, 63)) if term.is_signed else ir.fn.const(I64, 0)
    if term.operator is None:
        return ir.fn.const(I64, term.least), ir.fn.const(I64, term.least >> 64)
    (a, a_high), (b, b_high) = evaluate(ir, term.terms[0], words), evaluate(ir, term.terms[1], words)
    if term.operator is TIMES:
        crossed = ir.binary(ADD, ir.binary(MUL, a, b_high), ir.binary(MUL, a_high, b))
        return ir.binary(MUL, a, b), ir.binary(ADD, ir.binary(UMULH, a, b), crossed)
    op = ADD if term.operator is PLUS else SUB
    low = ir.binary(op, a, b)
    carry = ir.binary(ULT, low, a) if op is ADD else ir.binary(ULT, a, b)
    return low, ir.binary(op, ir.binary(op, a_high, b_high), ir.pure(ZEXT, I64, [carry]))


def shift_right(ir: Emitter, pair: Pair, count: int, is_signed: bool) -> Pair:
    """For a count from 1 to 127."""
    (low, high), const, op = pair, ir.fn.const, ASHR if is_signed else LSHR
    if count >= 64:
        fill = ir.binary(ASHR, high, const(I64, 63)) if is_signed else const(I64, 0)
        return ir.binary(op, high, const(I64, count - 64)), fill
    low = ir.binary(OR, ir.binary(LSHR, low, const(I64, count)), ir.binary(SHL, high, const(I64, 64 - count)))
    return low, ir.binary(op, high, const(I64, count))


def divide(ir: Emitter, pair: Pair, divisor: Value) -> Value:
    """The unsigned quotient, if the high word is less than the divisor (Knuth's algorithm D, in halves)."""
    (low, high), const = pair, ir.fn.const
    shift = ir.pure(CTLZ, I64, [divisor])
    divisor = ir.binary(SHL, divisor, shift)
    spilled = ir.binary(LSHR, ir.binary(LSHR, low, const(I64, 1)), ir.binary(SUB, const(I64, 63), shift))
    rest, low = ir.binary(OR, ir.binary(SHL, high, shift), spilled), ir.binary(SHL, low, shift)
    quotient = const(I64, 0)
    for half in _halves(ir, low):
        digit = _next_digit(ir, rest, half, divisor)
        rest = ir.binary(SUB, _append(ir, rest, half), ir.binary(MUL, digit, divisor))
        quotient = _append(ir, quotient, digit)
    return quotient


def _halves(ir: Emitter, word: Value) -> Pair:
    return ir.binary(LSHR, word, ir.fn.const(I64, HALF)), ir.binary(
        AND, word, ir.fn.const(I64, (1 << HALF) - 1)
    )


def _append(ir: Emitter, word: Value, half: Value) -> Value:
    return ir.binary(OR, ir.binary(SHL, word, ir.fn.const(I64, HALF)), half)


def _next_digit(ir: Emitter, rest: Value, half: Value, divisor: Value) -> Value:
    """An estimate from the divisor's upper half is at most two too large. The excess says by how much."""
    upper, lower = _halves(ir, divisor)
    digit = ir.binary(UDIV, rest, upper)
    owed = ir.binary(MUL, digit, lower)
    left = _append(ir, ir.binary(SUB, rest, ir.binary(MUL, digit, upper)), half)
    once = ir.binary(UGT, owed, left)
    twice = ir.binary(AND, once, ir.binary(UGT, ir.binary(SUB, owed, left), divisor))
    return ir.binary(SUB, ir.binary(SUB, digit, ir.pure(ZEXT, I64, [once])), ir.pure(ZEXT, I64, [twice]))
