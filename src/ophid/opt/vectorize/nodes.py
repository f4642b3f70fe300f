"""One trip of a loop as a graph of expressions, with no branches and only the operations that lanes have.

Each node knows its range, and from that how narrow its lanes may be: the `i64` sum of two bytes is computed
in 16 bits, or in 8 if only a byte of it is stored.
"""

from __future__ import annotations

from typing import Final, final

from ophid.analysis.interval_arithmetic import binary_result, exact_result, fits, unary_result
from ophid.analysis.intervals import WHOLE, Range
from ophid.ir import ops
from ophid.ir.bits import is_pow2, log2
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, CHECKED, COMPARES, CONST, MUL, OR, SELECT, SEXT, SUB, TRUNC, XOR, ZEXT, Op
from ophid.ir.types import F32, F64, I1, I32, I64, Type

# What a node depends on. It has the greatest kind of its operands.
UNIFORM: Final = 0  # Nothing that changes with the trip.
COUNTED: Final = 1  # Counters, so that scalar code can compute it for any trip.
VARYING: Final = 2  # Memory, or what other phis carry.
POLLED: Final = 3  # A volatile load.

MAX_WORK: Final = 2000
MAX_DEPTH: Final = 100  # Of an expression, since code is made from it by recursion.

EXTREMES: Final[dict[Op, Op]] = {ops.SMIN: ops.SLT, ops.SMAX: ops.SGT, ops.UMIN: ops.ULT, ops.UMAX: ops.UGT}
UNSIGNED_OF: Final[dict[Op, Op]] = {
    ops.SLT: ops.ULT,
    ops.SLE: ops.ULE,
    ops.SGT: ops.UGT,
    ops.SGE: ops.UGE,
    ops.SMIN: ops.UMIN,
    ops.SMAX: ops.UMAX,
}
SIGNED_OF: Final[dict[Op, Op]] = {unsigned: signed for signed, unsigned in UNSIGNED_OF.items()}
_CHOOSES: Final[dict[Op, Op]] = {
    test: extreme for extreme, strict in EXTREMES.items() for test in (strict, strict.swapped.inverse)
}


class Declined(Exception):
    """The loop stays as it is."""


@final
class Node:
    """A leaf has a `value`. An `i1` is 0 or -1, like a mask. A checked operation is whether it overflows."""

    def __init__(self, id_: int, op: Op, type_: Type, args: list[Node], value: Value | None) -> None:
        self.id = id_
        self.op = op
        self.type = type_
        self.args = args
        self.value = value
        self.number = 0  # Of a constant; the step of a counter.
        self.kind = UNIFORM
        self.carried = 0  # The phis other than counters that it depends on, as a mask.
        self.range = WHOLE[type_.index]
        # It is computed in lanes of `least` to `most` bits, and other sizes are made from those.
        self.least = self.most = type_.bits
        self.depth = 0
        for arg in args:
            self.depth = max(self.depth, arg.depth + 1)
            self.kind = max(self.kind, arg.kind)
            self.carried |= arg.carried

    def equals(self, number: int) -> bool:
        return self.op is CONST and self.number == number


def bits_for(known: Range) -> int:
    """The narrowest lanes that hold it: signed if it may be negative, and else unsigned."""
    length = known.high.bit_length() if known.low >= 0 else max(known.high, ~known.low).bit_length() + 1
    return 8 if length <= 8 else 1 << (length - 1).bit_length()


def latest_load(root: Node) -> int:
    """The greatest id of a load that it depends on, or -1."""
    latest = -1
    seen: set[int] = set()
    pending = [root]
    while pending:
        node = pending.pop()
        if node.op is ops.LOAD:
            latest = max(latest, node.id)
        elif node.id not in seen:
            seen.add(node.id)
            pending += node.args
    return latest


def lane_range(bits: int, is_signed: bool) -> Range:
    return Range(-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else Range(0, (1 << bits) - 1)


@final
class Graph:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.nodes: list[Node] = []
        self._leaves: dict[int, Node] = {}
        self._known: dict[tuple[int, ...], Node] = {}
        self._work = 0
        self.true = self.const(I1, -1)

    def spend(self) -> None:
        """Rewrites that follow every path through shared nodes could take for ever."""
        self._work += 1
        if self._work > MAX_WORK:
            raise Declined

    def new(self, op: Op, type_: Type, args: list[Node], value: Value | None = None) -> Node:
        self.nodes.append(Node(len(self.nodes), op, type_, args, value))
        if self.nodes[-1].depth > MAX_DEPTH:
            raise Declined
        return self.nodes[-1]

    def invariant(self, value: Value) -> Node:
        if value.op is ops.UNDEF:
            return self.const(value.type, 0)
        node = self._leaves.get(value.id)
        if node is None:
            node = self.new(CONST if value.op is CONST else ops.OPAQUE, value.type, [], value)
            self._leaves[value.id] = node
            if value.op is CONST:
                node.number, node.range = value.imm, Range(value.imm, value.imm)
            elif value.op is ZEXT or value.op is SEXT:
                node.range = lane_range(value.args[0].type.bits, value.op is SEXT)
        return node

    def const(self, type_: Type, number: int) -> Node:
        return self.invariant(self.fn.const(type_, number))

    def binary(self, op: Op, left: Node, right: Node) -> Node:
        return self.make(op, I1 if op.traits & COMPARES else left.type, [left, right])

    def with_number(self, op: Op, left: Node, number: int) -> Node:
        return self.binary(op, left, self.const(left.type, number))

    def select(self, condition: Node, if_true: Node, if_false: Node) -> Node:
        return self.make(SELECT, if_true.type, [condition, if_true, if_false])

    def invert(self, node: Node) -> Node:
        op = node.op
        if op.traits & COMPARES:
            return self.make(op.inverse, I1, node.args)
        if op is AND or op is OR:
            return self.binary(OR if op is AND else AND, self.invert(node.args[0]), self.invert(node.args[1]))
        if op is XOR and node.args[1] is self.true:
            return node.args[0]
        return self.const(I1, ~node.number) if op is CONST else self._add(XOR, I1, [node, self.true])

    def resize(self, node: Node, type_: Type, extension: Op) -> Node:
        if node.type is type_:
            return node
        return self.make(extension if node.type.bits < type_.bits else TRUNC, type_, [node])

    def assumed(self, node: Node, known: Range) -> Node:
        """The same number, where a test has shown it to be in a range."""
        copy = self.new(ops.FREEZE, node.type, [node])
        copy.range = node.range.within(known.low, known.high)
        copy.least, copy.most = node.least, node.most
        return copy

    def overflow(self, checked: Op, plain: Op, left: Node, right: Node) -> Node:
        is_signed = checked is ops.SADD_CHECKED or checked is ops.SSUB_CHECKED or checked is ops.SMUL_CHECKED
        if is_signed and fits(exact_result(plain, left.range, right.range), left.type):
            return self.const(I1, 0)
        return self._add(checked, I1, [left, right])

    def make(self, op: Op, type_: Type, args: list[Node]) -> Node:
        self.spend()
        constants = [arg.value for arg in args if arg.op is CONST and arg.value is not None]
        if len(constants) == len(args):
            folded = fold(self.fn, op, type_, constants, 0)
            if folded is not None:
                return self.invariant(folded)
        if op.traits & ops.COMMUTES and args[0].op is CONST:
            args = [args[1], args[0]]
        simpler = self._simplify(op, type_, args) or self._unpromote(op, type_, args)
        return simpler or self._expand(op, type_, args) or self._add(op, type_, args)

    def _unpromote(self, op: Op, type_: Type, args: list[Node]) -> Node | None:
        """C computes on narrow variables as `int`, which would hide that one is a reduction."""
        first, last = args[0], args[-1]
        if not first.carried and not last.carried:
            return None
        is_extended = first.op is ZEXT or first.op is SEXT
        if op is TRUNC and is_extended and first.args[0].type is type_:
            return first.args[0]
        if op is TRUNC and first.op in (ADD, SUB, AND, OR, XOR) and type_ is not I1:
            return self.make(first.op, type_, [self.make(TRUNC, type_, [arg]) for arg in first.args])
        if (op.traits & COMPARES or op in EXTREMES) and is_extended and last.op is first.op:
            if first.args[0].type is last.args[0].type is not I1:
                narrow = self.binary(
                    UNSIGNED_OF.get(op, op) if first.op is ZEXT else op, first.args[0], last.args[0]
                )
                return self.make(first.op, type_, [narrow]) if op in EXTREMES else narrow
        return None

    def _simplify(self, op: Op, type_: Type, args: list[Node]) -> Node | None:
        first, last = args[0], args[-1]
        if op is SELECT:
            if first.op is CONST or args[1] is last:
                return last if first.equals(0) else args[1]
            if first.op in _CHOOSES and type_.is_int and first.args in (args[1:], args[:0:-1]):
                return self.binary(
                    _CHOOSES[first.op if first.args[0] is args[1] else first.op.swapped], args[1], last
                )
        elif op.traits & COMPARES and first.type.is_int:
            return self._decide(op, first.range, last.range)
        elif last.equals(0) and (op is ADD or op is SUB or op is OR or op is XOR or op is AND):
            return last if op is AND else first
        elif last.equals(-1) and (op is AND or op is OR or (op is XOR and type_ is I1)):
            return first if op is AND else last if op is OR else self.invert(first)
        elif op is ops.ABS and first.range.low >= 0:
            return first
        return None

    def _decide(self, op: Op, left: Range, right: Range) -> Node | None:
        if op in SIGNED_OF and left.low >= 0 and right.low >= 0:
            op = SIGNED_OF[op]
        if op is ops.SGT or op is ops.SLE:
            op, left, right = op.swapped, right, left
        if (op is ops.SLT or op is ops.SGE) and (left.high < right.low or left.low >= right.high):
            return self.const(I1, -int((left.high < right.low) == (op is ops.SLT)))
        return None

    def _expand(self, op: Op, type_: Type, args: list[Node]) -> Node | None:
        """In terms of operations that lanes have."""
        first, last = args[0], args[-1]
        if op.traits & ops.MAY_TRAP:
            if last.op is not CONST or last.number <= 0 or type_ is I1:
                raise Declined
            return None if first.kind == UNIFORM else self._divide(op, first, last.number)
        if all(arg.kind == UNIFORM for arg in args):
            return None
        if op is ZEXT and first.type is I1:
            return self.binary(SUB, self.const(type_, 0), self.make(SEXT, type_, args))
        if op is TRUNC and type_ is I1:
            return self.with_number(ops.NE, self.with_number(AND, first, 1), 0)
        if op is ops.ROTL and last.op is CONST and type_ is not I1:
            count = last.number % type_.bits
            high = self.with_number(ops.LSHR, first, -count % type_.bits)
            return self.binary(OR, self.with_number(ops.SHL, first, count), high)
        if op is ops.UITOFP and (first.type is not I64 or first.range.low >= 0):
            return self.make(ops.SITOFP, type_, [self.resize(first, I64, ZEXT)])
        if op is ops.FPTOUI and type_.bits <= 32:
            return self.make(TRUNC, type_, [self.make(ops.FPTOSI, I32 if type_.bits < 32 else I64, args)])
        if op is ops.FPTOSI and type_.bits < 32:
            return self.make(TRUNC, type_, [self.make(op, I32, args)])
        if op is ops.FPTOSI and type_ is I64 and first.type is F32:
            return self.make(op, type_, [self.make(ops.FPEXT, F64, args)])
        return None

    def _divide(self, op: Op, dividend: Node, divisor: int) -> Node:
        """By the least reciprocal that is exact over the dividend's range."""
        type_, is_signed = dividend.type, op is ops.SDIV or op is ops.SREM
        if op is ops.SREM or op is ops.UREM:
            quotient = self._divide(ops.SDIV if is_signed else ops.UDIV, dividend, divisor)
            rest = self.binary(SUB, dividend, self.with_number(MUL, quotient, divisor))
            return self.assumed(
                rest, binary_result(op, dividend.range, Range(divisor, divisor), type_, False)
            )
        if is_signed and dividend.range.low < 0:
            sign = self.with_number(ops.ASHR, dividend, type_.bits - 1)
            size = self.make(ops.ABS, type_, [dividend])
            quotient = self._divide_up_to(size, max(dividend.range.high, -dividend.range.low), divisor)
            return self.binary(SUB, self.binary(XOR, quotient, sign), sign)
        greatest = dividend.range.high if dividend.range.low >= 0 else (1 << type_.bits) - 1
        return self._divide_up_to(dividend, greatest, divisor)

    def _divide_up_to(self, dividend: Node, greatest: int, divisor: int) -> Node:
        if is_pow2(divisor):
            return self.with_number(ops.LSHR, dividend, log2(divisor))
        for shift in range(64):
            factor = (1 << shift) // divisor + 1
            if (factor * divisor - (1 << shift)) * greatest < 1 << shift and factor * greatest < 1 << 64:
                product = self.with_number(MUL, self.resize(dividend, I64, ZEXT), factor)
                return self.resize(self.with_number(ops.LSHR, product, shift), dividend.type, ZEXT)
        raise Declined

    def _add(self, op: Op, type_: Type, args: list[Node]) -> Node:
        key = tuple([op.index, type_.index] + [arg.id for arg in args])
        node = self._known.get(key)
        if node is None:
            node = self._known[key] = self.new(op, type_, args)
            if type_.is_int and not op.traits & (COMPARES | CHECKED):
                node.range = _range_of(node)
            if node.kind != UNIFORM and not type_.is_float:
                _set_widths(node)
        return node


def _range_of(node: Node) -> Range:
    op, first, last = node.op, node.args[0], node.args[-1]
    if op is SELECT:
        return node.args[1].range.join(last.range)
    if not first.type.is_int:
        return node.range
    if len(node.args) == 1:
        return unary_result(op, first.range, first.type, node.type)
    if (op is ops.UMIN or op is ops.UMAX) and min(first.range.low, last.range.low) < 0:
        return first.range.join(last.range)
    return binary_result(op, first.range, last.range, node.type, False)


def _set_widths(node: Node) -> None:
    op, first, last = node.op, node.args[0], node.args[-1]
    moving = [arg for arg in node.args if arg.kind != UNIFORM]
    widest = max([arg.most for arg in moving])
    if op.traits & COMPARES or op in EXTREMES or op is ops.ABS:  # These read every bit.
        exact = first.type.bits if first.type.is_float else bits_for(first.range.join(last.range))
        node.least = node.most = max(exact, widest)
    elif not first.type.is_float and not (is_shift(op) and last.op is not CONST):
        node.most = max(bits_for(node.range), widest)
        if op is ops.LSHR and first.range.low < 0:
            node.most = node.type.bits
        elif node.type is not I1:
            node.most = min(node.most, node.type.bits)
        node.least = min(node.most, min([arg.least for arg in moving]))


def is_shift(op: Op) -> bool:
    return op is ops.SHL or op is ops.LSHR or op is ops.ASHR
