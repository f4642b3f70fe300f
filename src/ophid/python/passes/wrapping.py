"""Unsigned and wrapped integers (after V8's uint32 analysis): how each `int_arithmetic` is to be computed.

Backward, it finds how many low bits of each result are demanded. If they fit a word, the operation wraps,
with no check for overflow, and only an exit ever works out its whole value:

    %p = %h * K          ; 64 bits demanded         %low = mul %h, K
    %n = %p & MASK64                          =>    %p = wrapped %low, %h, K
                                                    %n = box %low     ; UINT64

Any other operation guesses the ranges that were seen. `inference.py` then carries the ranges forward.
"""

from __future__ import annotations

from typing import Final, cast, final

from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import FRAME_STATE
from ophid.python.kinds import INT, INT64, INT_NATURAL, UINT64
from ophid.python.ops import CHECK, INT_ARITHMETIC, OBJECT, RELEASE
from ophid.python.passes.double_words import Term, steps_of, term_of
from ophid.python.passes.forms import (
    fits_word,
    int_constant,
    is_natural,
    is_signed,
    is_unsigned,
    kinds_of,
    object_constant,
    shown_values,
)
from ophid.python.passes.operations import (
    BIT_AND,
    FLOOR_DIVIDE,
    MODULO,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    Operator,
    operation_of,
)
from ophid.python.translate.exits import Guess

WORD_BITS: Final = 64
WHOLE: Final = 1 << 20  # In place of a count of bits.
MAX_SHIFT: Final = 1024  # Of a wrapped `<<`, whose exit must not run out of memory.
MAX_FOLDED_BITS: Final = 256
FIRST_TERM: Final = 3  # The operands of a `Term` follow the state.


@final
class Plan:
    """It replaces the `IntOperation`. The kinds are guesses, to be guarded unless they are proved."""

    def __init__(self, operator: Operator, guess: Guess) -> None:
        self.operator = operator
        self.guess = guess
        self.left = INT
        self.right = INT
        self.result = INT
        self.left_bits = WHOLE  # How many low bits of each operand it needs.
        self.right_bits = WHOLE
        self.is_wrapped = False
        self.term: Term | None = None  # If it takes two words: its left operand, or for `+ - * <<` itself.

    def __repr__(self) -> str:
        return f"{self.operator}{' wrapped' if self.is_wrapped else ''}"


def plan_of(value: Value) -> Plan:
    return cast(Plan, value.aux)


def plan_integers(fn: Function) -> None:
    operations = []
    for block in reverse_postorder(fn):
        for value in block.instructions():
            if value.op is CHECK and value.args[0].op is INT_ARITHMETIC and value.imm & INT == INT:
                value.replace_with(value.args[0])
            elif value.op is INT_ARITHMETIC and not _fold(fn, value):
                operations.append(value)
    shown = shown_values(fn) if operations else {}
    for value in reversed(operations):
        value.aux = _plan(fn, value, WHOLE if value.id in shown else _demanded_bits(value))


def _fold(fn: Function, value: Value) -> bool:
    """A mask such as `(1 << BITS) - 1` must be seen as a constant."""
    left, right = int_constant(value.args[0]), int_constant(value.args[1])
    if left is None or right is None or max(left.bit_length(), right.bit_length()) > MAX_FOLDED_BITS:
        return False
    operator = operation_of(value).operator
    if (operator is SHIFT_LEFT or operator is SHIFT_RIGHT) and not 0 <= right <= MAX_FOLDED_BITS:
        return False
    if (operator is FLOOR_DIVIDE or operator is MODULO) and right == 0:
        return False
    if not fn.fire("constant_integer"):
        return False
    value.replace_with(object_constant(fn, operator.evaluate(left, right)))
    return True


def _demanded_bits(value: Value) -> int:
    """A state demands none: its exit can compute the value again."""
    bits = 0
    for user in value.users:
        if user.op is INT_ARITHMETIC and value not in user.args[FIRST_TERM:]:
            if user.args[0] is value:
                bits = max(bits, plan_of(user).left_bits)
            if user.args[1] is value:
                bits = max(bits, plan_of(user).right_bits)
        elif user.op is not FRAME_STATE and user.op is not RELEASE:
            return WHOLE
    return bits


def _plan(fn: Function, value: Value, demanded: int) -> Plan:
    operation = operation_of(value)
    operator = _reduce_strength(fn, value, operation.operator)
    left, right = _seen(value.args[0], operation.left), _seen(value.args[1], operation.right)
    result = operation.result & INT or INT_NATURAL
    # What fails the guess also widens the feedback, and so the next guess has another name.
    words = f"an integer `{operation.operator.symbol}` left the range seen so far"
    plan = Plan(operator, operation.site.variant(f"{operator} {left} {right} {result}", words))
    may_guess = not plan.guess.has_failed
    if operator is BIT_AND and _plan_mask(plan, value, left, right, may_guess):
        return plan
    if demanded <= WORD_BITS and _can_wrap(operator, value, right, demanded, may_guess):
        if fn.fire("wrapped_integer"):
            _plan_wrapping(plan, value, demanded)
            return plan
    if may_guess:
        _plan_ranges(plan, left, right, result)
        is_shift = operator is SHIFT_LEFT or operator is SHIFT_RIGHT
        if fits_word(result) and not fits_word(left | result if is_shift else left | right | result):
            _plan_double_word(fn, plan, value)
    return plan


def _seen(operand: Value, seen: int) -> int:
    if operand.op is OBJECT:
        return kinds_of(operand)
    return seen & INT or INT_NATURAL  # A bool was seen as such, and is a natural number by now.


def _reduce_strength(fn: Function, value: Value, operator: Operator) -> Operator:
    """Rounding down, `%` and `//` by a power of two are a mask and a shift for either sign."""
    divisor = int_constant(value.args[1])
    if operator is not MODULO and operator is not FLOOR_DIVIDE:
        return operator
    if divisor is None or divisor <= 0 or divisor & divisor - 1 or not fn.fire("power_of_two_divisor"):
        return operator
    value.set_arg(1, object_constant(fn, divisor - 1 if operator is MODULO else divisor.bit_length() - 1))
    return BIT_AND if operator is MODULO else SHIFT_RIGHT


def _plan_mask(plan: Plan, value: Value, left: int, right: int, may_guess: bool) -> bool:
    """If one side of `&` is a word that is not negative, the result is exact from the other's low bits."""
    left_mask, right_mask = int_constant(value.args[0]), int_constant(value.args[1])
    if right_mask is not None and is_unsigned(right):
        plan.left_bits = right_mask.bit_length()
    elif left_mask is not None and is_unsigned(left):
        plan.right_bits = left_mask.bit_length()
    elif not may_guess or fits_word(left | right):
        return False
    elif is_unsigned(right):
        plan.left_bits, plan.right = WORD_BITS, right | INT_NATURAL
    elif is_unsigned(left):
        plan.right_bits, plan.left = WORD_BITS, left | INT_NATURAL
    else:
        return False
    return True


def _can_wrap(operator: Operator, value: Value, right: int, demanded: int, may_guess: bool) -> bool:
    count = int_constant(value.args[1])
    if operator is SHIFT_RIGHT:
        return count is not None and 0 <= count < WORD_BITS and demanded + count <= WORD_BITS
    if operator is SHIFT_LEFT:
        return may_guess and is_natural(right) if count is None else 0 <= count < MAX_SHIFT
    return operator.wraps


def _plan_wrapping(plan: Plan, value: Value, demanded: int) -> None:
    plan.is_wrapped = True
    if plan.operator is SHIFT_RIGHT:
        plan.left_bits = demanded + (int_constant(value.args[1]) or 0)
    elif plan.operator is SHIFT_LEFT:
        plan.left_bits, plan.right = demanded, INT_NATURAL
    else:  # If one side of `&` proves to be a mask, the whole word is taken for the result.
        plan.left_bits = plan.right_bits = WORD_BITS if plan.operator is BIT_AND else demanded


def _plan_ranges(plan: Plan, left: int, right: int, result: int) -> None:
    operator = plan.operator
    is_shift = operator is SHIFT_LEFT or operator is SHIFT_RIGHT
    together = left | result if is_shift else left | right | result
    if fits_word(together):
        plan.left = plan.right = plan.result = _word_range(together)
    else:
        plan.left, plan.right, plan.result = _word_range(left), _word_range(right), _word_range(result)
    if is_shift:
        plan.right = INT_NATURAL if is_natural(right) else INT
    elif operator is FLOOR_DIVIDE or operator is MODULO:  # These are much cheaper without signs.
        if is_natural(left) and plan.left == INT64:
            plan.left = INT_NATURAL
        if is_natural(right) and plan.right == INT64:
            plan.right = INT_NATURAL


def _plan_double_word(fn: Function, plan: Plan, value: Value) -> None:
    operator, count, operands = plan.operator, int_constant(value.args[1]), value.args.copy()
    divides = (operator is MODULO or operator is FLOOR_DIVIDE) and is_unsigned(plan.right)
    if operator.wraps:
        term = steps_of(value, operands)
    elif divides or (operator is SHIFT_RIGHT and count is not None and 0 < count < 128):
        term = term_of(value.args[0], operation_of(value).left, operands)
    else:
        return
    if term is None or not term.fits or not fn.fire("double_word"):
        return
    for operand in operands[FIRST_TERM:]:
        value.add_arg(operand)
    plan.term, plan.left, plan.left_bits = term, INT, 0
    if operator.wraps:
        plan.right, plan.right_bits = INT, 0


def _word_range(seen: int) -> int:
    return INT64 if is_signed(seen) else UINT64 if is_unsigned(seen) else INT
