"""Folding of float operations, to the very bits that the CPU would give.

An `f32` operation is done in a double and rounded again, which is exact for `+ - * /` and the square root.
Whatever yields a NaN is left to run time, since CPUs differ in which NaN they make.
"""

import math

from ophid.ir import ops
from ophid.ir.bits import fits_signed, float_bits, float_value, unsigned
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import COMPARES, Op
from ophid.ir.types import F32, Type


def fold_floats(fn: Function, op: Op, type_: Type, args: list[Value]) -> Value | None:
    """The operands are all constants."""
    first = args[0]
    if op is ops.SITOFP:
        return _from_integer(fn, type_, first.imm)
    if op is ops.UITOFP:
        return _from_integer(fn, type_, unsigned(first.imm, first.type.bits))
    if op is ops.FNEG:
        return fn.const(type_, first.imm ^ (1 << type_.bits - 1))
    if op is ops.FABS:
        return fn.const(type_, first.imm & ((1 << type_.bits - 1) - 1))
    a, b = float_value(first.imm, first.type), float_value(args[-1].imm, first.type)
    if op.traits & COMPARES:
        return fn.boolean(_compare(op, a, b))
    if op is ops.FPTOSI or op is ops.FPTOUI:
        if not math.isfinite(a):
            return fn.undef(type_)
        fits = fits_signed(int(a), type_.bits) if op is ops.FPTOSI else int(a) >> type_.bits == 0
        return fn.const(type_, int(a)) if fits else fn.undef(type_)
    if op is ops.FMULADD:
        result = _exact_product(a, float_value(args[1].imm, type_), type_) + b
    else:
        result = _arithmetic(op, a, b)
    return None if math.isnan(result) else fn.float_const(type_, result)


def _arithmetic(op: Op, a: float, b: float) -> float:
    if op is ops.FADD:
        return a + b
    if op is ops.FSUB:
        return a - b
    if op is ops.FMUL:
        return a * b
    if op is ops.FDIV:
        return a / b if b != 0 else a * math.copysign(math.inf, b)
    if op is ops.FSQRT:
        return math.sqrt(a) if a >= 0 else math.nan
    assert op is ops.FPEXT or op is ops.FPTRUNC, op
    return a


def _exact_product(a: float, b: float, type_: Type) -> float:
    """A NaN if the product needs rounding, for then it matters whether the CPU fuses it with the sum."""
    product = a * b
    if type_ is F32:
        product = float_value(float_bits(product, F32), F32)
    if not math.isfinite(product):
        return math.nan
    a_top, a_bottom = a.as_integer_ratio()
    b_top, b_bottom = b.as_integer_ratio()
    top, bottom = product.as_integer_ratio()
    return product if a_top * b_top * bottom == top * a_bottom * b_bottom else math.nan


def _compare(op: Op, a: float, b: float) -> bool:
    if op is ops.FOEQ:
        return a == b
    if op is ops.FONE:
        return a < b or a > b
    if op is ops.FOLT:
        return a < b
    if op is ops.FOLE:
        return a <= b
    if op is ops.FOGT:
        return a > b
    if op is ops.FOGE:
        return a >= b
    if op is ops.FORD:
        return not (math.isnan(a) or math.isnan(b))
    return not _compare(op.inverse, a, b)


def _from_integer(fn: Function, type_: Type, number: int) -> Value:
    magnitude = abs(number)
    if type_ is F32 and magnitude >> 53 != 0 and magnitude & 0x7FF != 0:
        # Going through a double would round twice. One sticky bit stands for those that it cannot hold.
        magnitude = magnitude & ~0x7FF | 0x800
    return fn.float_const(type_, float(magnitude if number >= 0 else -magnitude))
