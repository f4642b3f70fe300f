"""Arithmetic in its simplest form, for the passes that run after the simplifier."""

from ophid.ir.bits import is_pow2, log2
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, CONST, MUL, PTRADD, SHL, SUB
from ophid.ir.types import PTR
from ophid.opt.packing import build


def plus(fn: Function, anchor: Value, left: Value, right: Value) -> Value:
    """`left` may be a pointer."""
    if left.op is CONST and left.type is not PTR:
        left, right = right, left
    if right.op is CONST and right.imm == 0:
        return left
    return build(fn, anchor, PTRADD if left.type is PTR else ADD, left.type, [left, right])


def minus(fn: Function, anchor: Value, left: Value, right: Value) -> Value:
    if right.op is CONST:
        return plus(fn, anchor, left, fn.const(right.type, -right.imm))
    return build(fn, anchor, SUB, left.type, [left, right])


def scaled(fn: Function, anchor: Value, value: Value, factor: int) -> Value:
    type_ = value.type
    constant = fn.const(type_, factor)
    if constant.imm == 0:
        return constant
    if constant.imm == 1:
        return value
    if is_pow2(constant.imm):
        return build(fn, anchor, SHL, type_, [value, fn.const(type_, log2(constant.imm))])
    return build(fn, anchor, MUL, type_, [value, constant])
