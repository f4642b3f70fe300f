"""The scalar code around a vector loop: the test before it, which also counts the trips that it may make."""

from __future__ import annotations

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import is_pow2, log2
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.ops import ADD, AND, CONST, LOAD, PTRADD, SUB, UGE, Op
from ophid.ir.types import I1, I64, PTR, TUPLE, Type
from ophid.opt.vectorize.body import FETCH
from ophid.opt.vectorize.checks import Limit
from ophid.opt.vectorize.nodes import COUNTED, POLLED, UNIFORM, Declined, Node, latest_load
from ophid.opt.vectorize.overlap import Hazard, Stream
from ophid.opt.vectorize.plan import Plan

LIKELY: Final = 8
_UPWARD: Final = (ops.SLT, ops.SLE, ops.ULT, ops.ULE)
_SIGNED: Final = (ops.SLT, ops.SLE, ops.SGT, ops.SGE)
_STRICT: Final[dict[Op, Op]] = {ops.SLT: ops.SMAX, ops.ULT: ops.UMAX, ops.SGT: ops.SMIN, ops.UGT: ops.UMIN}


def with_number(out: Emitter, op: Op, value: Value, number: int) -> Value:
    if (op is ops.MUL or op is ops.UDIV) and is_pow2(number):
        op, number = ops.SHL if op is ops.MUL else ops.LSHR, log2(number)
    elif op is ADD and (value.op is ADD or value.op is SUB) and value.args[1].op is CONST and not value.flags:
        value, number = value.args[0], number + value.args[1].imm * (1 if value.op is ADD else -1)
    return out.binary(op, value, out.fn.const(value.type, number))


def resized(out: Emitter, value: Value, type_: Type, extension: Op) -> Value:
    if value.type is PTR:
        value = out.pure(ops.PTRTOINT, I64, [value])
    if value.type is type_:
        return value
    return out.pure(extension if value.type.bits < type_.bits else ops.TRUNC, type_, [value])


@final
class Scalars:
    """Computes what nodes are on one trip."""

    def __init__(self, out: Emitter, trip: Value, count: Value) -> None:
        self.out = out
        self.trip = trip
        self.count = count  # No fewer than the trips that the vector loop makes.
        self._uniform: dict[int, Value] = {}
        self._moving: dict[int, Value] = {}

    def at(self, out: Emitter, trip: Value) -> Scalars:
        """For code that the present block dominates."""
        other = Scalars(out, trip, self.count)
        other._uniform = self._uniform.copy()
        return other

    def of(self, node: Node) -> Value:
        known = self._uniform if node.kind == UNIFORM else self._moving
        if node.id not in known:
            known[node.id] = self._compute(node)
        return known[node.id]

    def _compute(self, node: Node) -> Value:
        out, op, model = self.out, node.op, node.value
        if node.kind > COUNTED and node.kind != POLLED:
            raise Declined
        if model is not None and not node.args:
            return model
        if op is ops.PARAM:  # `number` shared among the trips, of which there are at most half as many.
            length = out.binary(SUB, out.fn.const(I64, 64), out.pure(ops.CTLZ, I64, [self.count]))
            length = with_number(out, ops.UMIN, length, log2(node.number))
            return resized(
                out, out.binary(ops.LSHR, out.fn.const(I64, node.number), length), node.type, ops.ZEXT
            )
        args = [self.of(arg) for arg in node.args]
        if op is ops.FREEZE:
            return args[0]
        if op is LOAD and model is not None:
            load = out.fn.copy_of(model, args)
            out.block.append(load)
            return load
        if op is ops.PHI:
            distance = with_number(out, ops.MUL, self.trip, node.number)
            if node.type is PTR:
                return out.pure(PTRADD, PTR, [args[0], distance])
            op, args = ADD, [resized(out, distance, node.type, ops.ZEXT), args[0]]
        if op is ADD and args[1].op is CONST:
            return with_number(out, ADD, args[0], args[1].imm)
        if op.traits & ops.CHECKED:
            return out.pure(ops.PROJ, I1, [out.pure(op, TUPLE, args)], 0, 1)
        return out.pure(op, node.type, args)


@final
class Entry:
    """Emits the tests, each of which leaves for `scalar`. The cheapest comes first, for short loops' sake."""

    def __init__(self, plan: Plan, out: Emitter, scalar: Block, is_trial: bool) -> None:
        self._plan = plan
        self._is_trial = is_trial  # The first trip will be peeled, so a test may fail on it.
        self._out = out
        self._scalar = scalar
        self._unlimited = out.fn.const(I64, -1)
        self._passes = out.fn.boolean(True)
        self._tested = self._unlimited
        self.first = Scalars(out, out.fn.const(I64, 0), self._unlimited)

    def emit(self, finishes: bool) -> Value:
        """Returns how many trips the vector loop may make."""
        checks, last = self._plan.checks, self._plan.checks.last_trip
        is_early = last is not None and latest_load(last.node) < 0 and latest_load(last.bound) < 0
        if last is not None and is_early:
            self._limit(self._trips_within(last, int(finishes)))
            self._branch()
        for step in checks.before:
            if isinstance(step, Limit):
                self._limit(self._trips_within(step, 0))
            elif step.reason == FETCH:
                self._branch()
                self.first.of(step.node)
            else:
                self._require(self.first.of(step.node))
        if last is not None and not is_early:
            self._limit(self._trips_within(last, int(finishes)))
        if self.first.count is self._unlimited:
            raise Declined
        if checks.most_trips:
            self._limit(self._out.fn.const(I64, checks.most_trips))
        for hazard in self._plan.overlaps.hazards:
            self._require(self._is_harmless(hazard))
        self._branch()
        return self.first.count

    def _require(self, condition: Value) -> None:
        self._passes = self._out.binary(AND, self._passes, condition)

    def _limit(self, trips: Value) -> None:
        count = self.first.count
        self.first.count = trips if count is self._unlimited else self._out.binary(ops.UMIN, count, trips)

    def _branch(self) -> None:
        out, count = self._out, self.first.count
        if count is not self._tested:
            self._require(with_number(out, UGE, count, self._plan.fewest_trips))
        if self._passes.op is not CONST:
            onward = out.fn.new_block()
            out.branch(self._passes, onward, self._scalar)
            out.block.succs[0].weight = LIKELY
            out.enter(onward)
        elif self._passes.imm == 0 and not self._is_trial:
            raise Declined
        self._passes, self._tested = out.fn.boolean(True), count

    def _trips_within(self, limit: Limit, more: int) -> Value:
        """How many trips in a row pass the test, plus `more`. Where that wraps it is only too few."""
        out, op, rises = self._out, limit.op, limit.slope > 0
        first, end = self.first.of(limit.node), self.first.of(limit.bound)
        type_ = first.type if first.type.is_int else I64
        first, end = resized(out, first, type_, ops.ZEXT), resized(out, end, type_, ops.ZEXT)
        is_closed = op is not ops.NE and (op not in _STRICT or (op in _UPWARD) != rises)
        if is_closed:
            self._require(out.binary(op, first, end))
            if (op in _UPWARD) != rises:  # It moves away from the bound, so it holds until it wraps.
                least = -(1 << type_.bits - 1) if op in _SIGNED else 0
                end = out.fn.const(type_, ~least if rises else least)
        elif op is not ops.NE and not (op is ops.ULT and first.op is CONST and first.imm == 0):
            end = out.binary(_STRICT[op], end, first)
        distance = out.binary(SUB, end, first) if rises else out.binary(SUB, first, end)
        step = abs(limit.slope)
        rounding = step if is_closed else 0 if op is ops.NE else step - 1
        distance = with_number(out, ADD, distance, rounding + more * step)
        return with_number(out, ops.UDIV, resized(out, distance, I64, ops.ZEXT), step)

    def _is_harmless(self, hazard: Hazard) -> Value:
        out, store, other = self._out, hazard.store, hazard.other
        if store.slope != other.slope:
            below = out.binary(ops.ULE, self._edge(store, True), self._edge(other, False))
            return out.binary(
                ops.OR, below, out.binary(ops.ULE, self._edge(other, True), self._edge(store, False))
            )
        ahead, behind = (store, other) if store.slope > 0 else (other, store)
        lead = out.binary(SUB, self._address(ahead), self._address(behind))
        window = hazard.farthest - hazard.nearest + self._plan.lanes * abs(store.slope)
        return with_number(out, ops.UGT, with_number(out, ADD, lead, -hazard.nearest), window)

    def _address(self, stream: Stream) -> Value:
        return resized(self._out, self.first.of(stream.first.address), I64, ops.ZEXT)

    def _edge(self, stream: Stream, is_upper: bool) -> Value:
        """Of the bytes that it touches on all the trips."""
        out, edge, offset = self._out, self._address(stream), stream.high if is_upper else stream.low
        if stream.slope != 0 and (stream.slope > 0) == is_upper:
            edge = out.binary(ADD, edge, with_number(out, ops.MUL, self.first.count, stream.slope))
            offset -= stream.slope
        return with_number(out, ADD, edge, offset)
