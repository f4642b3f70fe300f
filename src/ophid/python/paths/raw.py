"""Short spellings for core IR on raw numbers."""

import math
from typing import Final

from ophid.ir import ops
from ophid.ir.effects import NO_EFFECTS
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.types import F32, I1, I64, PTR, TUPLE, Type, int_type
from ophid.python.cpython import api

# Indexed by Py_LT to Py_GE.
SIGNED_COMPARES: Final[list[Op]] = [ops.SLT, ops.SLE, ops.EQ, ops.NE, ops.SGT, ops.SGE]
UNSIGNED_COMPARES: Final[list[Op]] = [ops.ULT, ops.ULE, ops.EQ, ops.NE, ops.UGT, ops.UGE]
FLOAT_COMPARES: Final[list[Op]] = [ops.FOLT, ops.FOLE, ops.FOEQ, ops.FUNE, ops.FOGT, ops.FOGE]
LESS: Final = 0
EQUAL: Final = 2
UNEQUAL: Final = 3
GREATER: Final = 4


def word(e: Emitter, number: int) -> Value:
    return e.fn.const(I64, number)


def with_int(e: Emitter, op: Op, left: Value, right: int) -> Value:
    return e.binary(op, left, e.fn.const(left.type, right))


def with_float(e: Emitter, op: Op, left: Value, right: float) -> Value:
    return e.binary(op, left, e.fn.float_const(left.type, right))


def unary(e: Emitter, op: Op, operand: Value) -> Value:
    return e.pure(op, operand.type, [operand])


def select(e: Emitter, condition: Value, if_true: Value, if_false: Value) -> Value:
    return e.pure(ops.SELECT, if_true.type, [condition, if_true, if_false])


def both(e: Emitter, one: Value, other: Value) -> Value:
    return e.binary(ops.AND, one, other)


def either(e: Emitter, one: Value, other: Value) -> Value:
    return e.binary(ops.OR, one, other)


def resize(e: Emitter, number: Value, type_: Type, is_signed: bool = False) -> Value:
    if number.type is type_:
        return number
    if type_.is_float:
        return e.pure(ops.FPTRUNC if type_ is F32 else ops.FPEXT, type_, [number])
    if type_.bits < number.type.bits:
        return e.pure(ops.TRUNC, type_, [number])
    return e.pure(ops.SEXT if is_signed else ops.ZEXT, type_, [number])


def bits_of(e: Emitter, number: Value) -> Value:
    return e.pure(ops.BITCAST, int_type(number.type.bits), [number])


def is_below(e: Emitter, number: Value, limit: float) -> Value:
    """Whether a float's magnitude is less than `limit`. A NaN's is not."""
    return with_float(e, ops.FOLT, unary(e, ops.FABS, number), limit)


def is_finite(e: Emitter, number: Value) -> Value:
    return is_below(e, number, math.inf)


def is_infinite(e: Emitter, number: Value) -> Value:
    return with_float(e, ops.FOEQ, unary(e, ops.FABS, number), math.inf)


def copy_sign(e: Emitter, magnitude: Value, sign: Value) -> Value:
    sign_bit = with_int(e, ops.AND, bits_of(e, sign), -1 << sign.type.bits - 1)
    joined = e.binary(ops.OR, bits_of(e, unary(e, ops.FABS, magnitude)), sign_bit)
    return e.pure(ops.BITCAST, sign.type, [joined])


def call_libm(e: Emitter, name: str, args: list[Value]) -> Value:
    """`name` is that of the function for doubles."""
    type_ = args[0].type
    return api.call(e, name + "f" if type_ is F32 else name, type_, args, NO_EFFECTS)


def advance(e: Emitter, pointer: Value, index: Value, stride: Value) -> Value:
    return e.pure(ops.PTRADD, PTR, [pointer, e.binary(ops.MUL, index, stride)])


def checked(e: Emitter, op: Op, left: Value, right: Value) -> tuple[Value, Value]:
    """The wrapped result of checked arithmetic, and whether it is exact."""
    pair = e.emit(op, TUPLE, [left, right])
    return e.emit(ops.PROJ, left.type, [pair], 0), with_int(e, ops.XOR, e.emit(ops.PROJ, I1, [pair], 1), -1)
