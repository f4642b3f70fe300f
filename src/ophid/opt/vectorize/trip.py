"""The vectors of one trip, made on demand.

A node at some size of lanes fills one register or several, its *parts*. Each part is computed depth first,
so few are live at once. Lanes go by address, so in a loop that walks down the first has the latest trip.
"""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import float_bits
from ophid.ir.emitter import Emitter
from ophid.ir.graph import NSW, NUW, Block, Value
from ophid.ir.ops import ADD, COMPARES, CONST, LOAD, MUL, PHI, SEXT, TRUNC, ZEXT, Op
from ophid.ir.types import F64, I1, I32, I64, PTR, VOID, Type, int_type
from ophid.ir.vectors import lanes
from ophid.opt.vectorize.body import Access
from ophid.opt.vectorize.entry import Scalars, resized, with_number
from ophid.opt.vectorize.lanes import LaneBuilder, lane_of
from ophid.opt.vectorize.nodes import (
    COUNTED,
    EXTREMES,
    MAX_DEPTH,
    SIGNED_OF,
    UNIFORM,
    UNSIGNED_OF,
    Declined,
    Node,
    bits_for,
    is_shift,
    lane_range,
)
from ophid.opt.vectorize.plan import Plan
from ophid.opt.vectorize.reductions import Reduction, model_of

_KEEP_BITS: Final = (SEXT, ZEXT, TRUNC, ops.FREEZE, ops.BITCAST, ops.PTRTOINT, ops.INTTOPTR)


@final
class Carry:
    """A phi of the vector loop."""

    def __init__(self, header: Block, out: Emitter, start: Value) -> None:
        self.phi = out.fn.new_phi(header, start.type, out.loc)
        self.start = start
        self.following = self.phi
        self.final = self.phi  # After the last whole trip.


@final
class Trip:
    def __init__(self, plan: Plan, first: Scalars, before: Emitter, out: Emitter) -> None:
        self.plan = plan
        self.out = out
        self.builder = LaneBuilder(plan.unit, before, out)
        self._first = first
        self._header = out.block
        self._vector = plan.unit.vector
        self._is_upward = plan.overlaps.direction > 0
        self._parts: dict[tuple[int, int, int], Value] = {}
        self._depth = 0  # It may pass a node's own, by way of masks, recurrences and other sizes.
        self._loads = {load.node.id: load for load in plan.body.loads}
        self.carries: list[Carry] = []
        self.index = self.carry(out.fn.const(I64, 0))  # The trips so far; negated if it walks down.
        self.counters: list[tuple[Carry, Node, int]] = []
        self.previous: dict[int, Carry] = {}  # For each recurrence.
        for phi in plan.recurrences:
            start = plan.body.graph.invariant(model_of(phi).args[plan.body.loop.entry.index])
            self.previous[phi.id] = self.carry(self.part(start, phi.most, 0))

    def carry(self, start: Value) -> Carry:
        self.carries.append(Carry(self._header, self.out, start))
        return self.carries[-1]

    def count(self, bits: int) -> int:
        return self.plan.lanes * bits // self._vector.bits

    def parts(self, node: Node, bits: int) -> list[Value]:
        return [self.part(node, bits, index) for index in range(self.count(bits))]

    def part(self, node: Node, bits: int, index: int) -> Value:
        """The low `bits` bits of each lane's number."""
        key = (node.id, bits, 0 if node.kind == UNIFORM else index)
        if key not in self._parts:
            self._depth += 1
            if self._depth > MAX_DEPTH:
                raise Declined
            self._parts[key] = self._resize(node, bits, index)
            self._depth -= 1
        return self._parts[key]

    def any_part(self, test: Node) -> Value:
        """A mask that is empty only if all the parts of the test are."""
        builder, bits = self.builder, test.most
        if test.op is ops.FUGE and test.args[0].op is ops.FABS and _is_infinity(test.args[1]):
            return self._any_infinite(test)
        is_merged = test in self.plan.checks.high_bits
        tested = test.args[0] if is_merged else test
        union = self.part(tested, bits, 0)
        for index in range(1, self.count(bits)):
            union = builder.either(union, self.part(tested, bits, index))
        if not is_merged:
            return union
        lane = int_type(bits)
        return builder.compare(self._ordering(test, lane), lane, union, self.part(test.args[1], bits, 0))

    def _any_infinite(self, test: Node) -> Value:
        """The sum of the parts is finite only if each of them is."""
        builder, number = self.builder, test.args[0].args[0]
        lane = number.type
        total, *others = self.parts(number, lane.bits)
        for part in others:
            total = builder.apply(ops.FADD, lane, [total, part])
        size = builder.apply(ops.FABS, lane, [total])
        return builder.compare(ops.FUGE, lane, size, self.part(test.args[1], lane.bits, 0))

    def _resize(self, node: Node, bits: int, index: int) -> Value:
        builder = self.builder
        if node.kind == UNIFORM:
            scalar = self._first.of(node)
            is_ready = scalar.type.bits == bits
            return builder.splat(
                scalar if is_ready else resized(self._first.out, scalar, int_type(bits), SEXT)
            )
        if bits > node.most:
            narrow = self.part(node, bits // 2, index // 2)
            return builder.widen(SEXT if node.range.low < 0 else ZEXT, int_type(bits // 2), narrow, index % 2)
        if bits < node.least:
            halves = [self.part(node, 2 * bits, 2 * index + half) for half in range(2)]
            return builder.narrow(TRUNC, int_type(2 * bits), halves, _fits(node, bits))
        return self._compute(node, bits, index)

    def _compute(self, node: Node, bits: int, index: int) -> Value:
        builder, op, args = self.builder, node.op, node.args
        lane = lane_of(node.type, bits)
        if op is LOAD:
            return self._load(self._loads[node.id], index)
        if op is PHI:
            return (
                self._counter(node, bits, index) if node.kind == COUNTED else self._recur(node, bits, index)
            )
        if op in _KEEP_BITS:
            return self.part(args[0], bits, index)
        if op is ops.SITOFP or op is ops.FPTOSI or op is ops.FPEXT or op is ops.FPTRUNC:
            return self._convert(op, args[0], bits, index)
        if op.traits & ops.CHECKED or (node.type is I1 and op in (ADD, ops.SUB, MUL)):
            raise Declined
        if is_shift(op):
            return self._shift(node, bits, index)
        if op is MUL and args[1].op is CONST and (bits < 64 or args[1].number.bit_count() == 1):
            return builder.with_number(
                MUL, lane, self.part(args[0], bits, index), args[1].number % (1 << bits)
            )
        operands = [self.part(arg, bits, index) for arg in args]
        if op is ops.SELECT:
            return builder.select(operands[0], operands[1], operands[2], lane)
        if op.traits & COMPARES:
            lane = lane_of(args[0].type, bits)
            return builder.compare(self._ordering(node, lane), lane, operands[0], operands[1])
        if op is MUL and bits == 64:
            known = args[0].range.join(args[1].range)
            if bits_for(known) <= 32 and (known.low >= 0 or builder.has(SEXT, I64, ops.LONG_MUL)):
                return builder.long_product(ZEXT if known.low >= 0 else SEXT, operands[0], operands[1])
        if op is ops.XOR and node.type is I1 and args[1].op is CONST:
            return builder.invert(operands[0])
        return builder.apply(
            self._ordering(node, lane) if op in EXTREMES else ADD if op is ops.PTRADD else op, lane, operands
        )

    def _ordering(self, node: Node, lane: Type) -> Op:
        """Signed or unsigned, as the numbers lie in these lanes. Small ones may be either."""
        op, known = node.op, node.args[0].range.join(node.args[1].range)
        if known.low < 0 or lane.is_float:
            return op
        signed, unsigned = SIGNED_OF.get(op, op), UNSIGNED_OF.get(op, op)
        return unsigned if known.high >> lane.bits - 1 or self.builder.has(unsigned, lane) else signed

    def _shift(self, node: Node, bits: int, index: int) -> Value:
        builder, op, (operand, count) = self.builder, node.op, node.args
        if node.type is I1:
            raise Declined
        if count.op is not CONST:
            return builder.shift_by(
                op, int_type(bits), self.part(operand, bits, index), self.part(count, bits, index)
            )
        whole = node.type.bits if op is ops.LSHR and operand.range.low < 0 else bits_for(operand.range)
        if op is ops.SHL or bits >= whole:
            op = ops.LSHR if op is ops.ASHR and operand.range.low >= 0 else op
            return builder.shift(op, int_type(bits), self.part(operand, bits, index), count.number)
        # Bits come down from above these lanes. One more size is enough if they are all from there.
        if 2 * bits >= whole or not 0 <= count.number <= bits:
            halves = [self.part(node, 2 * bits, 2 * index + half) for half in range(2)]
            return builder.narrow(TRUNC, int_type(2 * bits), halves, _fits(node, bits))
        wide = int_type(2 * bits)
        halves = [self.part(operand, 2 * bits, 2 * index + half) for half in range(2)]
        return builder.narrow(
            TRUNC, wide, [builder.shift(ops.LSHR, wide, each, count.number) for each in halves]
        )

    def _convert(self, op: Op, source: Node, bits: int, index: int) -> Value:
        builder, lane = self.builder, source.type
        if op is ops.SITOFP:
            is_small = lane_range(32, True).low <= source.range.low and source.range.high >> 31 <= 0
            lane = I32 if is_small and (bits == 32 or self.count(32) > 0) else I64
            if lane is I64 and bits == 64 and source.range.low >= 0 and source.range.high >> 52 == 0:
                return builder.to_double(self.part(source, 64, index))
        if lane.bits == bits:
            return builder.apply(op, lane, [self.part(source, bits, index)])
        if lane.bits < bits:
            return builder.widen(op, lane, self.part(source, 32, index // 2), index % 2)
        if op is ops.SITOFP:  # By way of a double it would round twice.
            raise Declined
        return builder.narrow(op, F64, [self.part(source, 64, 2 * index + half) for half in range(2)])

    # Phis.

    def _counter(self, node: Node, bits: int, index: int) -> Value:
        builder, lane, total = self.builder, int_type(bits), self.plan.lanes
        each, step = self._vector.bits // bits, node.number * self.plan.overlaps.direction
        if index > 0:
            return builder.with_number(ADD, lane, self.part(node, bits, 0), step * each * index % (1 << bits))
        lowest = 0 if self._is_upward else node.number * (total - 1)
        steps = builder.const(bits, [(lowest + step * place) % (1 << bits) for place in range(each)])
        carry = self.carry(builder.apply(ADD, lane, [self.part(node.args[0], bits, 0), steps]))
        self.counters.append((carry, node, bits))
        return carry.phi

    def _recur(self, phi: Node, bits: int, index: int) -> Value:
        following, size = self.plan.body.following(model_of(phi)), bits // 8
        beside = index - 1 if self._is_upward else index + 1
        is_inside = 0 <= beside < self.count(bits)
        earlier = self.part(following, bits, beside) if is_inside else self.previous[phi.id].phi
        if self._is_upward:
            return self.builder.slide(earlier, self.part(following, bits, index), self._vector.size - size)
        return self.builder.slide(self.part(following, bits, index), earlier, size)

    def latest_part(self, phi: Node) -> Value:
        index = self.count(phi.most) - 1 if self._is_upward else 0
        return self.part(self.plan.body.following(model_of(phi)), phi.most, index)

    def latest_lane(self, vector: Value, type_: Type) -> Value:
        index = self._vector.bits // type_.bits - 1 if self._is_upward else 0
        return self.out.pure(ops.LANE, type_, [vector], 0, index)

    def combined(self, reduction: Reduction) -> Value:
        """The terms of all lanes in one register. Narrow ones fold in half each time that they widen."""
        term, op, builder, goal = reduction.term, reduction.op, self.builder, reduction.type.bits
        bits = goal if term.kind == UNIFORM else term.most
        parts = self.parts(term, bits)
        while bits < goal or len(parts) > 1:
            if bits < goal:
                extension = SEXT if term.range.low < 0 else ZEXT
                parts = [
                    builder.widen(extension, int_type(bits), part, half)
                    for part in parts
                    for half in range(2)
                ]
                bits *= 2
            while len(parts) > 1:
                parts = [
                    builder.apply(op, lane_of(term.type, bits), parts[at : at + 2])
                    for at in range(0, len(parts), 2)
                ]
        return parts[0]

    # Memory.

    def _address(self, access: Access, index: int) -> Value:
        out, stream, size = self.out, self.plan.overlaps.streams[access], access.type.size
        base = self._first.of(stream.first.address)
        offset = stream.offset_of(access) + index * self._vector.size
        moved = out.pure(ops.PTRADD, PTR, [base, with_number(out, MUL, self.index.phi, size)])
        return out.offset(moved, offset if self._is_upward else offset - (self.plan.lanes - 1) * size)

    def _mask_of(self, access: Access, op: Op, index: int) -> Value | None:
        if access.path is self.plan.body.always:
            return None
        cost = self.plan.unit.cost(
            op, lanes(LOAD if op is ops.MASKED_LOAD else ops.STORE, int_type(access.type.bits))
        )
        if cost == 0:
            raise Declined
        self.builder.cost += cost
        return self.part(access.path.node, access.type.bits, index)

    def _load(self, load: Access, index: int) -> Value:
        mask, address = self._mask_of(load, ops.MASKED_LOAD, index), self._address(load, index)
        self.builder.cost += 1
        if mask is None:
            return self.out.load(self._vector, address, 1)
        return self.out.emit(
            ops.MASKED_LOAD, self._vector, [address, mask], 0, lanes(LOAD, int_type(load.type.bits))
        )

    def store(self, store: Access, index: int) -> None:
        value = self.part(store.node, store.type.bits, index)
        mask = self._mask_of(store, ops.MASKED_STORE, index)
        self.builder.cost += 1
        if mask is None:
            self.out.store(self._address(store, index), value, 1)
        else:
            what = lanes(ops.STORE, int_type(store.type.bits))
            self.out.emit(ops.MASKED_STORE, VOID, [self._address(store, index), mask, value], 0, what)


def _is_infinity(node: Node) -> bool:
    return node.equals(float_bits(float("inf"), node.type))


def _fits(node: Node, bits: int) -> int:
    """The promises of a truncation to so many bits."""
    low, high = node.range.low, node.range.high
    return (NSW if max(high, ~low) >> bits - 1 == 0 else 0) | (NUW if low >= 0 and high >> bits == 0 else 0)
