"""Python's `//` and `%` of raw integers, for a positive divisor."""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import is_pow2
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.states import unguarded

NEAR_WORDS: Final = "a sum was far outside its modulus"
LEAST_MODULUS: Final = 1000  # Of the constants that a sum is likely to stay near.


def floor_divide(e: Emitter, number: Value, divisor: Value, wants_quotient: bool) -> Value:
    """Of a signed number. For a negative `x`, `x // d` is `~(~x // d)`."""
    sign = e.binary(ops.ASHR, number, e.fn.const(number.type, number.type.bits - 1))
    quotient = e.binary(ops.XOR, e.binary(ops.UDIV, e.binary(ops.XOR, number, sign), divisor), sign)
    return quotient if wants_quotient else e.binary(ops.SUB, number, e.binary(ops.MUL, quotient, divisor))


def is_likely_near(number: Value, divisor: Value) -> bool:
    """Whether it looks like `(i + 1) % n` or `(a + b) % PRIME`, which wrap at most once."""
    if divisor.op is ops.CONST and (divisor.imm < LEAST_MODULUS or is_pow2(divisor.imm)):
        return False
    total = _source(number)
    if _operation(total) is not ops.ADD and _operation(total) is not ops.SUB:
        return False
    terms = [_source(term) for term in total.args]
    terms += [_source(part) for term in terms if _operation(term) in (ops.ADD, ops.SUB) for part in term.args]
    return not any(_operation(term) in (ops.MUL, ops.SHL) for term in terms)


def near_remainder(e: Emitter, number: Value, divisor: Value, is_signed: bool) -> tuple[Value, Value]:
    """What adding or subtracting the divisor once can give, and whether that is the remainder."""
    if is_signed:
        is_negative = e.binary(ops.SLT, number, e.fn.const(number.type, 0))
        number = e.pure(ops.SELECT, number.type, [is_negative, e.binary(ops.ADD, number, divisor), number])
    rest = e.binary(ops.UMIN, number, e.binary(ops.SUB, number, divisor))
    return rest, e.binary(ops.ULT, rest, divisor)


def _source(value: Value) -> Value:
    value = unguarded(value)
    return value.args[0] if value.op is ops.PROJ else value


def _operation(value: Value) -> ops.Op:
    return ops.unchecked(value.op) if value.op.traits & ops.CHECKED else value.op
