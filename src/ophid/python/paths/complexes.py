"""Complex numbers. One is a `new` of two floats, with CPython's own formulas, signs of zero and all."""

from __future__ import annotations

from typing import Final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import F64, PTR
from ophid.python import kinds
from ophid.python.bytecode.profile import Seen
from ophid.python.cpython import api, fields, heaps, layout
from ophid.python.ops import OBJECT
from ophid.python.passes.blueprints import Blueprint
from ophid.python.paths import conversions, raw
from ophid.python.paths.cases import by_cases, constant_of, is_new, require, seen_of
from ophid.python.translate.builder import Builder, Operand

Parts = tuple[Value, Value]

_REALS: Final = kinds.BOOL | kinds.INT64 | kinds.FLOAT
_KEEPS_REALS: Final = layout.MINOR >= 14  # Before, a real operand first gets an imaginary part of zero.
_NEAR_ONE: Final = complex(1 + 2.0**-30, 1 + 2.0**-30)
# A C compiler may have fused CPython's multiplications with its additions.
_ROUNDS_PRODUCTS: Final = (_NEAR_ONE * _NEAR_ONE).real == 0 and (_NEAR_ONE * _NEAR_ONE.conjugate()).imag == 0


def _build(e: Emitter, parts: list[Value]) -> Value:
    return api.call(e, "PyComplex_FromDoubles", PTR, parts, heaps.ALLOCATES)


COMPLEX: Final = Blueprint("complex", kinds.OTHER, _build)


def was_always_one(seen: Seen) -> bool:
    return seen.kinds == kinds.OTHER and seen.was_only(complex)


def is_complex(b: Builder, operand: Operand) -> bool:
    if operand.value.op is OBJECT:
        return type(operand.value.aux) is complex
    return is_new(operand.value, COMPLEX) or (operand.index >= 0 and was_always_one(seen_of(b, operand)))


def parts_of(b: Builder, value: Value) -> Parts:
    e, constant = b.ir, value.aux
    if is_new(value, COMPLEX):
        return value.args[0], value.args[1]
    if value.op is OBJECT and type(constant) is complex:
        return b.fn.float_const(F64, constant.real), b.fn.float_const(F64, constant.imag)
    header = b.address_of(b.check(b.operand(value), kinds.OBJECT))
    is_one = e.binary(ops.EQ, fields.TYPE.load(e, header), api.pointer_to(e, complex))
    first = e.offset(b.guarded(header, is_one, "complex", "a value was not complex"), layout.SCALAR_VALUE)
    return e.load(F64, first, 8, heaps.IMMUTABLE), e.load(F64, e.offset(first, 8), 8, heaps.IMMUTABLE)


def unallocated(b: Builder, value: Value, is_unseen: bool) -> Value:
    """An equal `new`, for a loop to carry. A container finds a NaN by its identity, so that exits."""
    if is_new(value, COMPLEX) and is_unseen:
        return value
    parts = parts_of(b, value)
    b.guard(b.ir.binary(ops.FORD, *parts), "complex", "a NaN had to keep its identity")
    return b.new(COMPLEX, list(parts))


def _real(b: Builder, operand: Operand) -> Value:
    require(kinds.within(operand.kinds, _REALS))
    return by_cases(b, [operand], lambda case: conversions.to_double(b, case[0]))


def _widened(b: Builder, operand: Operand) -> Parts:
    return (
        parts_of(b, operand.value)
        if is_complex(b, operand)
        else (_real(b, operand), b.fn.float_const(F64, 0.0))
    )


def binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value:
    e = b.ir
    if operator == "**":
        require(constant_of(right) == 2 and right.known & kinds.INT != 0)
        base = parts_of(b, left.value)
        real, imaginary = _product(
            b, (b.fn.float_const(F64, 1.0), b.fn.float_const(F64, 0.0)), _product(b, base, base)
        )
        b.guard(
            raw.both(e, raw.is_finite(e, real), raw.is_finite(e, imaginary)), "finite", "a power overflowed"
        )
        return b.new(COMPLEX, [real, imaginary])
    require(operator in ("+", "-", "*") or (operator == "/" and not is_complex(b, right)))
    (p, q), (r, s) = _widened(b, left), _widened(b, right)
    is_left_real, is_right_real = [_KEEPS_REALS and not is_complex(b, each) for each in (left, right)]
    if operator == "/":
        b.guard(raw.with_float(e, ops.FONE, r, 0.0), "divisor", "a divisor was zero")
        if not is_right_real:
            ratio = e.binary(ops.FDIV, s, r)
            p, q = (
                e.binary(ops.FADD, p, e.binary(ops.FMUL, q, ratio)),
                e.binary(ops.FSUB, q, e.binary(ops.FMUL, p, ratio)),
            )
        return b.new(COMPLEX, [e.binary(ops.FDIV, p, r), e.binary(ops.FDIV, q, r)])
    if operator == "*" and (is_left_real or is_right_real):
        return b.new(
            COMPLEX, [e.binary(ops.FMUL, p, r), e.binary(ops.FMUL, *((p, s) if is_left_real else (q, r)))]
        )
    if operator == "*":
        return b.new(COMPLEX, list(_product(b, (p, q), (r, s))))
    op = ops.FADD if operator == "+" else ops.FSUB
    if is_left_real:
        return b.new(COMPLEX, [e.binary(op, p, r), s if operator == "+" else raw.unary(e, ops.FNEG, s)])
    return b.new(COMPLEX, [e.binary(op, p, r), q if is_right_real else e.binary(op, q, s)])


def _product(b: Builder, left: Parts, right: Parts) -> Parts:
    require(_ROUNDS_PRODUCTS)
    e, (p, q), (r, s) = b.ir, left, right
    real = e.binary(ops.FSUB, e.binary(ops.FMUL, p, r), e.binary(ops.FMUL, q, s))
    if _KEEPS_REALS:  # It then looks for infinities that have been lost.
        b.guard(e.binary(ops.FORD, real, real), "ordered", "a product was not a number")
    return real, e.binary(ops.FADD, e.binary(ops.FMUL, p, s), e.binary(ops.FMUL, q, r))


def unary(b: Builder, operator: str, operand: Operand) -> Value:
    e, parts = b.ir, parts_of(b, operand.value)
    if operator == "-":
        return b.new(COMPLEX, [raw.unary(e, ops.FNEG, part) for part in parts])
    require(operator == "abs")
    length = raw.call_libm(e, "hypot", list(parts))
    b.guard(raw.is_finite(e, length), "finite", "a complex number was not finite")
    return b.box(length, kinds.FLOAT)


def load_attribute(b: Builder, owner: Operand, name: str) -> Value:
    require(name == "real" or name == "imag")
    return b.box(parts_of(b, owner.value)[1 if name == "imag" else 0], kinds.FLOAT)


def call_complex(b: Builder, args: list[Operand]) -> Value:
    require(1 <= len(args) <= 2)
    return b.new(COMPLEX, [*[_real(b, arg) for arg in args], b.fn.float_const(F64, 0.0)][:2])
