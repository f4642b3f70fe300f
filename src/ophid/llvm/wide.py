"""Arithmetic on 128-bit integers, each a list of two `i64` with the low half first. It adds no blocks."""

from typing import Final, final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import (
    ADD,
    AND,
    ASHR,
    BSWAP,
    CONST,
    CTLZ,
    CTPOP,
    EQ,
    LSHR,
    MUL,
    NE,
    OR,
    PROJ,
    SELECT,
    SGE,
    SGT,
    SHL,
    SLE,
    SLT,
    SMULH,
    SUB,
    UADD_CHECKED,
    UGE,
    UGT,
    ULE,
    ULT,
    UMUL_CHECKED,
    UMULH,
    XOR,
    ZEXT,
    Op,
)
from ophid.ir.types import I1, I64, TUPLE

_UNSIGNED_FORMS: Final = {SLT: ULT, SLE: ULE, SGT: UGT, SGE: UGE}


@final
class Wide:
    def __init__(self, emitter: Emitter) -> None:
        self._emitter = emitter

    def _op(self, op: Op, left: Value, right: Value) -> Value:
        return self._emitter.binary(op, left, right)

    def _with(self, op: Op, left: Value, number: int) -> Value:
        return self._op(op, left, self._number(number))

    def _number(self, number: int) -> Value:
        return self._emitter.fn.const(I64, number)

    def _select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self._emitter.pure(SELECT, if_true.type, [condition, if_true, if_false])

    def binary(self, op: Op, a: list[Value], b: list[Value]) -> list[Value]:
        """All but division."""
        if op is MUL:
            return self._multiply(a, b)
        if op is SHL or op is LSHR or op is ASHR:
            return self._shift(op, a, b[0])
        low, high = self._op(op, a[0], b[0]), self._op(op, a[1], b[1])
        if op is ADD or op is SUB:
            carry = self._op(ULT, low, a[0]) if op is ADD else self._op(ULT, a[0], b[0])
            high = self._op(op, high, self._emitter.pure(ZEXT, I64, [carry]))
        return [low, high]

    def _multiply(self, a: list[Value], b: list[Value]) -> list[Value]:
        low = self._op(MUL, a[0], b[0])
        if _is_sign_extended(a) and _is_sign_extended(b):
            return [low, self._op(SMULH, a[0], b[0])]
        high = self._op(UMULH, a[0], b[0])
        for upper, lower in [(a[1], b[0]), (b[1], a[0])]:
            if upper is not self._number(0):
                high = self._op(ADD, high, self._op(MUL, upper, lower))
        return [low, high]

    def _shift(self, op: Op, a: list[Value], amount: Value) -> list[Value]:
        """Bits leave the `source` half for the `sink` half. From 64 places on, they replace it."""
        source, sink = (a[0], a[1]) if op is SHL else (a[1], a[0])
        along, against = (SHL, LSHR) if op is SHL else (LSHR, SHL)
        places = self._with(AND, amount, 63)
        far = self._with(NE, self._with(AND, amount, 64), 0)
        moved = self._op(op, source, places)
        filler = self._with(ASHR, source, 63) if op is ASHR else self._number(0)
        if far is self._emitter.fn.boolean(True):
            return [filler, moved] if op is SHL else [moved, filler]
        if places.op is CONST and places.imm != 0:
            crossing = self._with(against, source, 64 - places.imm)
        else:  # In two steps, since a shift by 64 is poison.
            crossing = self._op(against, self._with(against, source, 1), self._with(XOR, places, 63))
        sink = self._select(far, moved, self._op(OR, self._op(along, sink, places), crossing))
        source = self._select(far, filler, moved)
        return [source, sink] if op is SHL else [sink, source]

    def compare(self, op: Op, a: list[Value], b: list[Value]) -> Value:
        if op is EQ or op is NE:
            return self._with(op, self._op(OR, self._op(XOR, a[0], b[0]), self._op(XOR, a[1], b[1])), 0)
        by_low = self._op(_UNSIGNED_FORMS.get(op, op), a[0], b[0])
        return self._select(self._op(EQ, a[1], b[1]), by_low, self._op(op, a[1], b[1]))

    def unary(self, op: Op, a: list[Value]) -> list[Value]:
        """`bswap`, and the counts of bits."""
        low, high = self._emitter.pure(op, I64, [a[0]]), self._emitter.pure(op, I64, [a[1]])
        if op is BSWAP:
            return [high, low]
        count = self._op(ADD, low, high)
        if op is not CTPOP:
            first_half, its_count = (a[1], high) if op is CTLZ else (a[0], low)
            count = self._select(self._with(EQ, first_half, 0), count, its_count)
        return [count, self._number(0)]

    def product_overflows(self, a: list[Value], b: list[Value]) -> Value:
        """Whether the unsigned product needs more than 128 bits."""
        overflows = self._op(AND, self._with(NE, a[1], 0), self._with(NE, b[1], 0))
        cross = self._op(ADD, self._op(MUL, a[1], b[0]), self._op(MUL, a[0], b[1]))
        for op, left, right in [
            (UMUL_CHECKED, a[1], b[0]),
            (UMUL_CHECKED, a[0], b[1]),
            (UADD_CHECKED, cross, self._op(UMULH, a[0], b[0])),
        ]:
            checked = self._emitter.pure(op, TUPLE, [left, right])
            overflows = self._op(OR, overflows, self._emitter.pure(PROJ, I1, [checked], imm=1))
        return overflows


def _is_sign_extended(a: list[Value]) -> bool:
    low, high = a
    if high.op is CONST:
        return low.op is CONST and high.imm == low.imm >> 63
    return high.op is ASHR and high.args[0] is low and high.args[1].op is CONST and high.args[1].imm == 63
