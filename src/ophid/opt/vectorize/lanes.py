"""Operations on whole registers, each made of those that the CPU has. It adds up what they cost."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import log2, unsigned
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, CONST, LANEWISE, LSHR, MUL, OR, SHL, SUB, XOR, Op
from ophid.ir.types import F32, F64, I16, I32, I64, Type, int_type
from ophid.ir.vectors import VectorUnit, lanes, lanes_of, vector_const
from ophid.opt.vectorize.nodes import EXTREMES, SIGNED_OF, Declined

_EVERYWHERE: Final = (ADD, SUB, AND, OR, XOR)
# The bits of the doubles 2**52, 2**84 + 2**63, and their sum.
_LOW_BIAS: Final = 0x4330000000000000
_HIGH_BIAS: Final = 0x4530000080000000
_BOTH_BIASES: Final = 0x4530000080100000


@final
class LaneBuilder:
    """What depends on nothing but invariants goes `before` the loop."""

    def __init__(self, unit: VectorUnit, before: Emitter, out: Emitter) -> None:
        self.unit = unit
        self.before = before
        self.out = out
        self.cost = 0

    def has(self, op: Op, lane: Type, shape: Op = LANEWISE) -> bool:
        return self.unit.cost(shape, lanes(op, lane)) > 0

    def emit(self, shape: Op, op: Op, lane: Type, args: list[Value], imm: int = 0, flags: int = 0) -> Value:
        what = lanes(op, lane)
        if all(arg.op is CONST or arg.block is self.before.block for arg in args):
            return self.before.pure(shape, self.unit.vector, args, flags, imm, what)
        self.cost += self.unit.cost(shape, what) or 1
        return self.out.pure(shape, self.unit.vector, args, flags, imm, what)

    def const(self, bits: int, numbers: list[int]) -> Value:
        return vector_const(self.out.fn, self.unit.vector, bits, numbers)

    def splat(self, scalar: Value) -> Value:
        if scalar.op is CONST:
            return self.const(scalar.type.bits, [scalar.imm])
        return self.before.pure(ops.SPLAT, self.unit.vector, [scalar])

    def slide(self, low: Value, high: Value, count: int) -> Value:
        self.cost += 2
        return self.out.pure(ops.SLIDE, self.unit.vector, [low, high], 0, count)

    def with_number(self, op: Op, lane: Type, left: Value, number: int) -> Value:
        if op is MUL and 0 < unsigned(number, lane.bits).bit_count() <= (1 if self.has(MUL, lane) else 2):
            number = unsigned(number, lane.bits)
            high, rest = self.shift(SHL, lane, left, log2(number)), number - (1 << log2(number))
            return (
                high if rest == 0 else self.apply(ADD, lane, [high, self.shift(SHL, lane, left, log2(rest))])
            )
        return self.apply(op, lane, [left, self.const(lane.bits, [number])])

    def apply(self, op: Op, lane: Type, args: list[Value]) -> Value:
        first, last, bits = args[0], args[-1], lane.bits
        if op.traits & ops.COMPARES or (op in EXTREMES and not self.has(op, lane)):  # Whichever wins.
            return self.select(self.compare(EXTREMES.get(op, op), lane, first, last), first, last, lane)
        if op in _EVERYWHERE or self.has(op, lane):
            return self.emit(LANEWISE, op, lane, args)
        if op is ops.ABS:
            sign = self.compare(ops.SLT, lane, first, self.const(bits, [0]))
            return self.apply(SUB, lane, [self.apply(XOR, lane, [first, sign]), sign])
        if op is MUL:
            return self._multiply(lane, first, last)
        if op is ops.FNEG or op is ops.FABS:
            top = 1 << bits - 1
            return self.with_number(
                XOR if op is ops.FNEG else AND, int_type(bits), first, top - (op is ops.FABS)
            )
        if op is ops.FMULADD:
            return self.apply(ops.FADD, lane, [self.apply(ops.FMUL, lane, args[:2]), last])
        if op is ops.SITOFP and lane is I64:  # Each half becomes a double exactly, so only the sum rounds.
            low = self.with_number(OR, I64, self.with_number(AND, I64, first, 0xFFFFFFFF), _LOW_BIAS)
            high = self.with_number(XOR, I64, self.shift(LSHR, I64, first, 32), _HIGH_BIAS)
            return self.apply(ops.FADD, F64, [self.with_number(ops.FSUB, F64, high, _BOTH_BIASES), low])
        raise Declined

    def to_double(self, value: Value) -> Value:
        """For an `i64` from 0 to 2**52, which fits the fraction."""
        if self.has(ops.SITOFP, I64):
            return self.apply(ops.SITOFP, I64, [value])
        return self.with_number(ops.FSUB, F64, self.with_number(OR, I64, value, _LOW_BIAS), _LOW_BIAS)

    def long_product(self, extension: Op, left: Value, right: Value) -> Value:
        return self.emit(ops.LONG_MUL, extension, I64, [left, right])

    def _multiply(self, lane: Type, left: Value, right: Value) -> Value:
        """From the products of halves, or from those of the even and of the odd lanes at twice the size."""
        if lane is I64:
            one = self.long_product(ops.ZEXT, self.shift(LSHR, I64, left, 32), right)
            other = self.long_product(ops.ZEXT, left, self.shift(LSHR, I64, right, 32))
            high = self.shift(SHL, I64, self.apply(ADD, I64, [one, other]), 32)
            return self.apply(ADD, I64, [self.long_product(ops.ZEXT, left, right), high])
        wide, bits = I64 if lane is I32 else I16, lane.bits
        even, odd = [
            self.long_product(ops.ZEXT, pair[0], pair[1]) if lane is I32 else self.apply(MUL, wide, pair)
            for pair in ([left, right], [self.shift(LSHR, wide, each, bits) for each in (left, right)])
        ]
        return self.apply(
            OR, wide, [self.with_number(AND, wide, even, (1 << bits) - 1), self.shift(SHL, wide, odd, bits)]
        )

    def shift(self, op: Op, lane: Type, value: Value, count: int) -> Value:
        bits = lane.bits
        if not 0 <= count < bits:
            if op is not ops.ASHR:
                return self.const(bits, [0])
            count = bits - 1
        if count == 0:
            return value
        if self.has(op, lane):
            return self.emit(LANEWISE, op, lane, [value], count)
        if op is ops.ASHR:
            sign = 1 << bits - 1 - count
            flipped = self.with_number(XOR, lane, self.shift(LSHR, lane, value, count), sign)
            return self.with_number(SUB, lane, flipped, sign)
        if op is SHL and count == 1:
            return self.apply(ADD, lane, [value, value])
        kept = 255 << count if op is SHL else 255 >> count
        return self.with_number(AND, lane, self.shift(op, I16, value, count), kept)

    def shift_by(self, op: Op, lane: Type, value: Value, counts: Value) -> Value:
        if not self.has(op, lane, op) and not (counts.op is ops.SPLAT and self.has(op, lane, ops.SPLAT)):
            raise Declined
        return self.emit(LANEWISE, op, lane, [value, counts])

    def invert(self, mask: Value) -> Value:
        return mask.args[0] if _is_inverted(mask) else self.with_number(XOR, I32, mask, -1)

    def either(self, one: Value, other: Value) -> Value:
        if _is_inverted(one) and _is_inverted(other):
            return self.invert(self.apply(AND, I32, [one.args[0], other.args[0]]))
        return self.apply(OR, I32, [one, other])

    def select(self, mask: Value, if_true: Value, if_false: Value, lane: Type) -> Value:
        if _is_inverted(mask):
            mask, if_true, if_false = mask.args[0], if_false, if_true
        if if_false.op is CONST and if_false.imm == 0:
            return self.apply(AND, I32, [mask, if_true])
        if if_true.op is CONST and if_true.imm == 0:
            return self.apply(AND, I32, [self.invert(mask), if_false])
        return self.emit(LANEWISE, ops.SELECT, int_type(lane.bits), [mask, if_true, if_false])

    def compare(self, op: Op, lane: Type, left: Value, right: Value) -> Value:
        for each in (op, op.inverse):
            if self.has(each, lane) or self.has(each.swapped, lane):
                is_direct = self.has(each, lane)
                args = [left, right] if is_direct else [right, left]
                mask = self.emit(LANEWISE, each if is_direct else each.swapped, lane, args)
                return mask if each is op else self.invert(mask)
        if op in SIGNED_OF:
            top = 1 << lane.bits - 1
            flipped = [self.with_number(XOR, lane, each, top) for each in (left, right)]
            return self.compare(SIGNED_OF[op], lane, flipped[0], flipped[1])
        if op is ops.FONE or op is ops.FORD:
            above = self.compare(ops.FOGT if op is ops.FONE else ops.FOGE, lane, left, right)
            return self.apply(OR, I32, [above, self.compare(ops.FOLT, lane, left, right)])
        if op is ops.EQ:
            halves = self.compare(op, I32, left, right)
            swapped = self.apply(
                OR, I64, [self.shift(SHL, I64, halves, 32), self.shift(LSHR, I64, halves, 32)]
            )
            return self.apply(AND, I64, [halves, swapped])
        if op is ops.SGT:
            return self.compare(ops.SLT, lane, right, left)
        if op is not ops.SLT:
            return self.invert(self.compare(op.inverse, lane, left, right))
        if right.op is not CONST or right.imm != 0:  # The sign of the difference, unless that overflows.
            difference = self.apply(SUB, lane, [left, right])
            signs = [self.apply(XOR, lane, [left, each]) for each in (right, difference)]
            left = self.apply(XOR, lane, [difference, self.apply(AND, lane, signs)])
        return self.apply(SUB, lane, [self.const(64, [0]), self.shift(LSHR, lane, left, 63)])

    def widen(self, op: Op, lane: Type, value: Value, half: int) -> Value:
        if op is ops.SITOFP and not self.has(op, lane, ops.WIDEN):
            return self.apply(op, I64, [self.widen(ops.SEXT, lane, value, half)])
        return self.emit(ops.WIDEN, op, lane, [value], half)

    def narrow(self, op: Op, lane: Type, halves: list[Value], flags: int = 0) -> Value:
        if op is ops.FPTOSI and not self.has(op, lane, ops.NARROW):
            return self.narrow(ops.TRUNC, I64, [self.apply(op, lane, [each]) for each in halves])
        return self.emit(ops.NARROW, op, lane, halves, 0, flags)

    def reduce(self, op: Op, lane: Type, value: Value) -> Value:
        """All the lanes into one scalar."""
        count = self.unit.vector.size // 2
        while count >= lane.size:
            value, count = self.apply(op, lane, [value, self.slide(value, value, count)]), count // 2
        return self.out.pure(ops.LANE, lane, [value])


def lane_of(type_: Type, bits: int) -> Type:
    return (F32 if bits == 32 else F64) if type_.is_float else int_type(bits)


def _is_inverted(mask: Value) -> bool:
    if mask.op is not LANEWISE or lanes_of(mask).op is not XOR:
        return False
    return mask.args[1].op is CONST and mask.args[1].imm == -1
