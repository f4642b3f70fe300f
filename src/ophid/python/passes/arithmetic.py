"""Exact integer arithmetic: in a word wherever the ranges allow, and otherwise by CPython's big integers."""

from __future__ import annotations

from typing import Final, cast, final

from ophid.ir import ops
from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.types import I1, I32, I64, PTR, REF, STATE, TUPLE
from ophid.python.cpython import api, heaps, objects
from ophid.python.cpython.native import fork, join, merge
from ophid.python.kinds import INT, INT64, INT_NEGATIVE, UINT64
from ophid.python.ops import ADDRESS_OF, ADOPT, BOX, CHECK
from ophid.python.passes import division, double_words
from ophid.python.passes.double_words import Term
from ophid.python.passes.forms import (
    WRAPPED,
    fits_word,
    int_constant,
    is_natural,
    is_signed,
    is_unsigned,
    kinds_of,
)
from ophid.python.passes.inference import range_of
from ophid.python.passes.operations import (
    ABSOLUTE,
    BIT_AND,
    BIT_OR,
    BIT_XOR,
    FLOOR_DIVIDE,
    MINUS,
    MODULO,
    PLUS,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    TIMES,
)
from ophid.python.passes.raw_values import RawValues
from ophid.python.passes.rebuilding import emit_guard, emit_guarded
from ophid.python.passes.wrapping import MAX_SHIFT, WHOLE, WORD_BITS, plan_of
from ophid.python.translate.exits import ENDURE, THROW, Guess, Position, position_of

WRAPPING: Final = {
    PLUS: ops.ADD,
    MINUS: ops.SUB,
    TIMES: ops.MUL,
    BIT_AND: ops.AND,
    BIT_OR: ops.OR,
    BIT_XOR: ops.XOR,
}
SIGNED_CHECKED: Final = {PLUS: ops.SADD_CHECKED, MINUS: ops.SSUB_CHECKED, TIMES: ops.SMUL_CHECKED}
UNSIGNED_CHECKED: Final = {PLUS: ops.UADD_CHECKED, MINUS: ops.USUB_CHECKED, TIMES: ops.UMUL_CHECKED}
UNSIGNED_COMPARE: Final = {
    ops.SLT: ops.ULT,
    ops.SLE: ops.ULE,
    ops.SGT: ops.UGT,
    ops.SGE: ops.UGE,
    ops.EQ: ops.EQ,
    ops.NE: ops.NE,
}
RICH_COMPARE: Final = (ops.SLT, ops.SLE, ops.EQ, ops.NE, ops.SGT, ops.SGE)  # In the order of `Py_LT` and kin.


def lower_arithmetic(values: RawValues, value: Value) -> Value:
    """The `ref` that takes the place of an `int_arithmetic`."""
    return _Operation(values, value).lower()


@final
class _Operation:
    def __init__(self, values: RawValues, value: Value) -> None:
        self.values = values
        self.ir = values.ir
        self.plan = plan = plan_of(value)
        self.operator = plan.operator
        self.operands = value.args[:2]
        self.state = value.args[2]
        self.args = value.args
        self.left = kinds_of(value.args[0]) & plan.left
        self.right = kinds_of(value.args[1]) & plan.right
        self.exact = range_of(plan.operator, self.left, self.right, int_constant(value.args[1]))
        self.result = value.imm  # What is left of `exact` after the guess.

    def lower(self) -> Value:
        plan = self.plan
        if plan.term is not None:
            return self._box(self._in_two_words(plan.term))
        if plan.is_wrapped or plan.left_bits != WHOLE or plan.right_bits != WHOLE:
            low = self._wrap(self._word(0, self.left), self._word(1, self.right))
            if not fits_word(self.result):
                return self.ir.emit(WRAPPED, REF, [low, *self.operands], INT, self.operator)
            return self._box(low)
        if not self._stays_in_word():
            return self._call_cpython()
        return self._box(self._compute(self._word(0, self.left), self._word(1, self.right)))

    def _box(self, word: Value) -> Value:
        if not is_signed(self.result):
            self.ir.fn.tally.note("unsigned_integer")
        return self.ir.emit(BOX, REF, [word], self.result)

    def _word(self, index: int, wanted: int) -> Value:
        return self.values.checked_word(self.args[index], wanted, self.state, self.plan.guess)

    def _const(self, number: int) -> Value:
        return self.ir.fn.const(I64, number)

    def _require(self, condition: Value) -> None:
        emit_guard(self.ir, condition, self.state, self.plan.guess)

    def _raising(self) -> Guess:
        guess = self.plan.guess
        return Guess(guess.profile, guess.site, "raises", f"`{self.operator}` raised an exception", ENDURE)

    def _wrap(self, left: Value, right: Value) -> Value:
        ir = self.ir
        if self.operator is SHIFT_RIGHT:
            return self._shift_right(left, right)
        if self.operator is not SHIFT_LEFT:
            return ir.binary(WRAPPING[self.operator], left, right)
        self._require(ir.binary(ops.ULT, right, self._const(MAX_SHIFT)))
        return self._shift_or_zero(ops.SHL, left, right)

    def _stays_in_word(self) -> bool:
        if self.operator is SHIFT_LEFT or self.operator is SHIFT_RIGHT:
            return is_natural(self.right) and fits_word(self.left | self.result)
        if self.operator is ABSOLUTE:
            return fits_word(self.left)
        if self.operator is MINUS and is_natural(self.left | self.right):
            return True
        return fits_word(self.left | self.right | self.result)

    def _compute(self, left: Value, right: Value) -> Value:
        operator = self.operator
        if operator is SHIFT_LEFT:
            return self._shift_left(left, right)
        if operator in SIGNED_CHECKED and not fits_word(self.exact):
            return self._checked(left, right)
        if operator is SHIFT_RIGHT:
            word = self._shift_right(left, right)
        elif operator is FLOOR_DIVIDE or operator is MODULO:
            word = self._divide(left, right)
        elif operator is ABSOLUTE:
            word = left if is_unsigned(self.left) else self.ir.pure(ops.ABS, I64, [left])
        else:
            word = self.ir.binary(WRAPPING[operator], left, right)
        if fits_word(self.exact):
            self._require(self.values.in_range(word, self.exact, self.result))
        return word

    def _checked(self, left: Value, right: Value) -> Value:
        ir = self.ir
        table = SIGNED_CHECKED if is_signed(self.left | self.right | self.result) else UNSIGNED_CHECKED
        both = ir.pure(table[self.operator], TUPLE, [left, right])
        word = ir.pure(ops.PROJ, I64, [both], 0, 0)
        self._require(ir.binary(ops.XOR, ir.pure(ops.PROJ, I1, [both], 0, 1), ir.fn.boolean(True)))
        if table is UNSIGNED_CHECKED and is_natural(self.result):
            self._require(ir.binary(ops.SGE, word, self._const(0)))
        return word

    def _shift_left(self, left: Value, count: Value) -> Value:
        ir = self.ir
        is_short = ir.binary(ops.ULT, count, self._const(WORD_BITS))
        count = emit_guarded(ir, count, is_short, self.state, self.plan.guess)
        word = ir.binary(ops.SHL, left, count)
        signed = is_signed(self.left | self.result)
        self._require(ir.binary(ops.EQ, ir.binary(ops.ASHR if signed else ops.LSHR, word, count), left))
        if not signed and is_natural(self.result):
            self._require(ir.binary(ops.SGE, word, self._const(0)))
        return word

    def _shift_right(self, left: Value, count: Value) -> Value:
        if not is_signed(self.left):
            return self._shift_or_zero(ops.LSHR, left, count)
        count = self.ir.binary(ops.UMIN, count, self._const(WORD_BITS - 1))
        return self.ir.binary(ops.LSHR if is_natural(self.left) else ops.ASHR, left, count)

    def _shift_or_zero(self, op: Op, left: Value, count: Value) -> Value:
        """A CPU takes the count modulo 64, where Python shifts everything out."""
        ir = self.ir
        shifted = ir.binary(op, left, ir.binary(ops.AND, count, self._const(WORD_BITS - 1)))
        is_short = ir.binary(ops.ULT, count, self._const(WORD_BITS))
        return ir.pure(ops.SELECT, I64, [is_short, shifted, self._const(0)])

    def _divisor(self, word: Value) -> Value:
        is_usable = self.ir.binary(ops.NE, word, self._const(0))
        return emit_guarded(self.ir, word, is_usable, self.state, self._raising())

    def _divide(self, left: Value, right: Value) -> Value:
        ir, zero, wants_quotient = self.ir, self._const(0), self.operator is FLOOR_DIVIDE
        near = self.plan.guess.variant("near", division.NEAR_WORDS)
        is_near = not wants_quotient and is_natural(self.right) and division.is_likely_near(left, right)
        if is_near and not near.has_failed:
            rest, is_right = division.near_remainder(ir, left, right, not is_unsigned(self.left))
            return emit_guarded(ir, rest, is_right, self.state, near)
        right = self._divisor(right)
        if is_unsigned(self.left | self.right):
            return ir.binary(ops.UDIV if wants_quotient else ops.UREM, left, right)
        if is_natural(self.right):
            return division.floor_divide(ir, left, right, wants_quotient)
        is_not_least = ir.binary(ops.NE, left, self._const(-1 << WORD_BITS - 1))
        fits = ir.binary(ops.OR, is_not_least, ir.binary(ops.NE, right, self._const(-1)))
        right = emit_guarded(ir, right, fits, self.state, self.plan.guess)
        quotient = ir.binary(ops.SDIV, left, right)
        rest = ir.binary(ops.SUB, left, ir.binary(ops.MUL, quotient, right))
        signs_differ = ir.binary(ops.SLT, ir.binary(ops.XOR, rest, right), zero)
        rounded_up = ir.binary(ops.AND, ir.binary(ops.NE, rest, zero), signs_differ)
        if wants_quotient:
            return ir.binary(ops.SUB, quotient, ir.pure(ops.ZEXT, I64, [rounded_up]))
        return ir.pure(ops.SELECT, I64, [rounded_up, ir.binary(ops.ADD, rest, right), rest])

    def _in_two_words(self, term: Term) -> Value:
        ir, zero = self.ir, self._const(0)
        words = {
            each.operand: self._word(each.operand, each.kinds) for each in double_words.operand_terms(term)
        }
        low, high = double_words.evaluate(ir, term, words)
        if self.operator is SHIFT_RIGHT:
            count = int_constant(self.args[1]) or 0
            low, high = double_words.shift_right(ir, (low, high), count, term.is_signed)
        elif not self.operator.wraps:
            low, high = self._divide_two_words(low, high, term.is_signed)
        if term.is_signed and self.result & INT_NEGATIVE:
            self._require(ir.binary(ops.EQ, high, ir.binary(ops.ASHR, low, self._const(WORD_BITS - 1))))
            self._require(self.values.in_range(low, INT64, self.result))
        else:
            self._require(ir.binary(ops.EQ, high, zero))
            self._require(self.values.in_range(low, UINT64, self.result))
        return low

    def _divide_two_words(self, low: Value, high: Value, may_be_negative: bool) -> tuple[Value, Value]:
        ir, zero = self.ir, self._const(0)
        divisor = self._divisor(self._word(1, self.right))
        sign = ir.binary(ops.ASHR, high, self._const(WORD_BITS - 1)) if may_be_negative else zero
        high = ir.binary(ops.XOR, high, sign)
        is_reduced = fork(ir, ir.binary(ops.UGE, high, divisor))  # In modular arithmetic it always is.
        rest = ir.binary(ops.UREM, high, divisor)
        join(ir, [ir.block, is_reduced])
        dividend = ir.binary(ops.XOR, low, sign), merge(ir, [rest, high])
        quotient = ir.binary(ops.XOR, double_words.divide(ir, dividend, divisor), sign)
        if self.operator is MODULO:
            return ir.binary(ops.SUB, low, ir.binary(ops.MUL, quotient, divisor)), zero
        return quotient, ir.binary(ops.XOR, ir.binary(ops.UDIV, high, divisor), sign)

    def _call_cpython(self) -> Value:
        ir, operator = self.ir, self.operator
        ir.fn.tally.note("big_integer")
        operands = self.operands[:1] if operator is ABSOLUTE else self.operands
        runs_signal_handlers = operator is TIMES or operator is FLOOR_DIVIDE or operator is MODULO
        effects = ANY_EFFECTS if runs_signal_handlers else heaps.ALLOCATES
        pointer = api.call(ir, operator.function, PTR, _addresses(self.values, operands), effects)
        at = position_of(self.state)
        throwing = Position(at.profile, at.site, THROW, at.inlined)
        state = ir.emit(ops.FRAME_STATE, STATE, self.state.args.copy(), 0, throwing)
        emit_guard(ir, objects.is_bound(ir, pointer), state, self._raising())
        # The guesses about the operands were not needed, and so do not hold.
        proved = range_of(operator, kinds_of(operands[0]), kinds_of(operands[-1]), int_constant(operands[-1]))
        number = ir.emit(ADOPT, REF, [pointer], proved)
        if proved & ~self.result:
            return ir.emit(CHECK, REF, [number, self.state], self.result, self.plan.guess)
        return number


def _addresses(values: RawValues, operands: list[Value]) -> list[Value]:
    return [values.ir.emit(ADDRESS_OF, PTR, [operand]) for operand in operands]


def lower_comparison(values: RawValues, value: Value) -> Value:
    """The `i1` that takes the place of an `int_compare`."""
    ir, op = values.ir, cast(Op, value.aux)
    first, second = value.args
    if not fits_word(kinds_of(first)):
        first, second, op = second, first, op.swapped
    left, right = kinds_of(first), kinds_of(second)
    if fits_word(left) and fits_word(right):
        words = [values.raw(first, left), values.raw(second, right)]
        if is_signed(left | right):
            return ir.binary(op, words[0], words[1])
        as_unsigned = ir.binary(UNSIGNED_COMPARE[op], words[0], words[1])
        if is_unsigned(left | right):
            return as_unsigned
        left_is_signed = is_signed(left)
        is_negative = ir.binary(ops.SLT, words[0 if left_is_signed else 1], ir.fn.const(I64, 0))
        if_negative = ir.fn.boolean(_holds_if_less(op if left_is_signed else op.swapped))
        return ir.pure(ops.SELECT, I1, [is_negative, if_negative, as_unsigned])
    bound = int_constant(second)
    if fits_word(left) and bound is not None:  # It lies beyond every word.
        return ir.fn.boolean(_holds_if_less(op if bound > 0 else op.swapped))
    args = [*_addresses(values, [first, second]), ir.fn.const(I32, RICH_COMPARE.index(op))]
    truth = api.call(ir, "PyObject_RichCompareBool", I32, args, heaps.ALLOCATES)
    return ir.binary(ops.SGT, truth, ir.fn.const(I32, 0))


def _holds_if_less(op: Op) -> bool:
    return op is ops.SLT or op is ops.SLE or op is ops.NE
