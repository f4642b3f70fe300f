"""Arithmetic on integers of two or more `i64` words, each a list with the lowest first. It adds no blocks."""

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
    SELECT,
    SGE,
    SGT,
    SHL,
    SLE,
    SLT,
    SMULH,
    SUB,
    UGE,
    UGT,
    ULE,
    ULT,
    UMULH,
    XOR,
    ZEXT,
    Op,
)
from ophid.ir.types import I64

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
        if op is ADD or op is SUB:
            return self._with_carries(op, a, b)
        return [self._op(op, a[index], b[index]) for index in range(len(a))]

    def _with_carries(self, op: Op, a: list[Value], b: list[Value]) -> list[Value]:
        words: list[Value] = []
        carry = self._number(0)
        for index in range(len(a)):
            plain = self._op(op, a[index], b[index])
            words.append(self._op(op, plain, carry) if index > 0 else plain)
            if index < len(a) - 1:
                wraps = self._op(ULT, plain, a[index]) if op is ADD else self._op(ULT, a[index], b[index])
                if index > 0:
                    again = self._op(ULT, words[-1], plain) if op is ADD else self._op(ULT, plain, carry)
                    wraps = self._op(OR, wraps, again)
                carry = self._emitter.pure(ZEXT, I64, [wraps])
        return words

    def _multiply(self, a: list[Value], b: list[Value]) -> list[Value]:
        """Long multiplication: each word of `b` adds a row of low halves and a row of high halves."""
        if len(a) == 2 and _is_sign_extended(a) and _is_sign_extended(b):
            return [self._op(MUL, a[0], b[0]), self._op(SMULH, a[0], b[0])]
        zero = self._number(0)
        total = [zero] * len(a)
        for index, factor in enumerate(b):
            for op, start in [(UMULH, index + 1), (MUL, index)]:
                row = [
                    zero if word is zero or factor is zero else self._op(op, word, factor)
                    for word in a[: len(a) - start]
                ]
                while row and (row[0] is zero or total[start] is zero):  # No carry can arise here.
                    word = row.pop(0)
                    total[start] = total[start] if word is zero else word
                    start += 1
                total = total[:start] + self._with_carries(ADD, total[start:], row)
        return total

    def _shift(self, op: Op, a: list[Value], amount: Value) -> list[Value]:
        """First by the bits within a word, and then by 1, 2, 4 … whole words.

        `words` runs against the direction of the shift, so each takes bits from the next.
        """
        words = a[::-1] if op is SHL else a
        along, against = (SHL, LSHR) if op is SHL else (LSHR, SHL)
        filler = self._with(ASHR, a[-1], 63) if op is ASHR else self._number(0)
        places = self._with(AND, amount, 63)
        if places is not self._number(0):
            moved: list[Value] = []
            for index in range(len(words) - 1):
                source = words[index + 1]
                if places.op is CONST:
                    crossing = self._with(against, source, 64 - places.imm)
                else:  # In two steps, since a shift by 64 is poison.
                    crossing = self._op(against, self._with(against, source, 1), self._with(XOR, places, 63))
                moved.append(self._op(OR, self._op(along, words[index], places), crossing))
            words = [*moved, self._op(op, words[-1], places)]
        step = 1
        while step < len(words):
            far = self._with(NE, self._with(AND, amount, 64 * step), 0)
            onward = words[step:] + [filler] * step
            words = [self._select(far, onward[index], words[index]) for index in range(len(words))]
            step *= 2
        return words[::-1] if op is SHL else words

    def compare(self, op: Op, a: list[Value], b: list[Value]) -> Value:
        if op is EQ or op is NE:
            differences = self._op(XOR, a[0], b[0])
            for index in range(1, len(a)):
                differences = self._op(OR, differences, self._op(XOR, a[index], b[index]))
            return self._with(op, differences, 0)
        below_top = _UNSIGNED_FORMS.get(op, op)
        result = self._op(below_top, a[0], b[0])
        for index in range(1, len(a)):
            own = self._op(op if index == len(a) - 1 else below_top, a[index], b[index])
            result = self._select(self._op(EQ, a[index], b[index]), result, own)
        return result

    def unary(self, op: Op, a: list[Value]) -> list[Value]:
        """`bswap`, and the counts of bits."""
        words = a if op is CTLZ else a[::-1]  # A count of zeros looks at the last of these first.
        results = [self._emitter.pure(op, I64, [word]) for word in words]
        if op is BSWAP:
            return results
        count = results[0]
        for index in range(1, len(words)):
            count = self._op(ADD, count, results[index])
            if op is not CTPOP:
                count = self._select(self._with(EQ, words[index], 0), count, results[index])
        return [count] + [self._number(0)] * (len(a) - 1)


def _is_sign_extended(a: list[Value]) -> bool:
    low, high = a
    if high.op is CONST:
        return low.op is CONST and high.imm == low.imm >> 63
    return high.op is ASHR and high.args[0] is low and high.args[1].op is CONST and high.args[1].imm == 63
