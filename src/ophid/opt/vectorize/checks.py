"""Sorts a loop's demands by where they can be tested.

* A uniform one is tested before the loop.
* A linear one limits the number of trips that the vector loop makes (loop predication).
* Any other is tested on all lanes, before the trip's first store. If it fails, the scalar loop takes over
  and makes those trips again, so it fails there after exactly the stores that it should.

A test may be stricter than its demand: that only leaves more to the scalar loop.
"""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import float_bits, is_pow2
from ophid.ir.ops import ADD, AND, CHECKED, COMPARES, CONST, OR, SGE, ULT, XOR, Op
from ophid.ir.types import I64, int_type
from ophid.opt.vectorize.body import EXIT, FETCH, Body, Demand, Path
from ophid.opt.vectorize.linear import Linear
from ophid.opt.vectorize.nodes import POLLED, UNIFORM, Declined, Node
from ophid.opt.vectorize.reductions import Reduction

SMALL: Final = 1 << 40  # Linear forms of such numbers, over so many trips, are far from overflow.
MAX_WEIGHT: Final = 1 << 20
ENOUGH_TRIPS: Final = 1 << 24
_KEEP_INFINITY: Final = (ops.FADD, ops.FSUB, ops.FMUL, ops.FMULADD, ops.FNEG, ops.FABS, ops.FSQRT, ops.FPEXT)


@final
class Limit:
    """The vector loop runs while `op(node, bound)` holds and the node does not wrap."""

    def __init__(self, node: Node, slope: int, op: Op, bound: Node) -> None:
        self.node = node
        self.slope = slope
        self.op = op
        self.bound = bound


@final
class Checks:
    def __init__(self, body: Body, reductions: list[Reduction]) -> None:
        self._body = body
        self._graph = body.graph
        self._reductions = reductions
        self.before: list[Demand | Limit] = []  # In the order in which they are safe to compute.
        self.last_trip: Limit | None = None  # From the latch: one more trip runs than it allows.
        self.most_trips = 0  # If not zero.
        self.polls: list[Node] = []
        self.failures: list[Node] = []  # Masks that must be empty.
        self.high_bits: list[Node] = []  # Those of them that only look for set bits, which can be merged.
        self._on_lanes: list[Demand] = []
        self._seen: set[int] = set()
        self._small: list[Node] = []
        self._bounded: list[Reduction] = []

    def sort(self) -> None:
        body, graph = self._body, self._graph
        for demand in body.demands:
            if demand.reason == FETCH:
                self.before.append(demand)
            else:
                self._meet(demand)
        for access in body.loads + body.stores:
            self._trust(access.form)
        self.last_trip = self._as_limit(body.stays)
        if self.last_trip is None:
            self._meet(Demand(body.stays, body.always, EXIT))
        if self._small:
            bits = graph.const(I64, 0)
            for node in self._small:
                bits = graph.binary(OR, bits, graph.with_number(ADD, node, SMALL))
            self.before.append(Demand(graph.with_number(ULT, bits, 2 * SMALL), body.always))
        self._merge_failures()

    def cap(self, trips: int) -> None:
        self.most_trips = min(self.most_trips or trips, trips)

    def _meet(self, demand: Demand) -> None:
        count = len(self._on_lanes)
        self._require(demand.node, demand.path)
        if demand.reason == EXIT and len(self._on_lanes) > count:
            self._body.allow_early_loads(demand.node)

    def _require(self, node: Node, path: Path) -> None:
        op, args = node.op, node.args
        self._graph.spend()
        if node is self._graph.true or node.id in self._seen:
            return
        if (
            op is ops.FORD
            and args[0] is args[1]
            and any(each.is_extreme_of(args[0]) for each in self._reductions)
        ):
            return  # Neither its start nor its terms are NaNs.
        if node.kind == POLLED:
            self.polls.append(node)
        elif op is AND:
            self._require(args[0], path)
            self._require(args[1], path)
        elif op is CONST:
            if path is self._body.always:
                raise Declined
            self._require(self._graph.invert(path.node), self._body.always)
        elif (
            op is XOR and args[0].op.traits & CHECKED and args[1] is self._graph.true and node.kind != UNIFORM
        ):
            self._forbid_overflow(args[0], path)
        else:
            step = Demand(node, path) if node.kind == UNIFORM else self._as_limit(node)
            if step is None:
                self._on_lanes.append(Demand(node, path))
            else:
                self.before.append(step)
                self._seen.add(node.id)

    def _as_limit(self, node: Node) -> Limit | None:
        if not node.op.traits & COMPARES or node.op is ops.EQ or node.args[0].type.is_float:
            return None
        op, (moving, bound) = node.op, node.args
        if moving.kind == UNIFORM:
            op, moving, bound = op.swapped, bound, moving
        form = self._body.forms.of(moving)
        if form is None or form.slope == 0 or bound.kind != UNIFORM:
            return None
        self._trust(form)
        return Limit(moving, form.slope, op, bound)

    def _trust(self, form: Linear) -> None:
        for extension in form.extensions:
            operand = extension.args[0]
            inner = self._body.forms.of(operand)
            if extension.id not in self._seen and inner is not None:
                self._seen.add(extension.id)
                is_signed = extension.op is ops.SEXT
                least = -(1 << operand.type.bits - 1) if is_signed else 0
                end = self._graph.const(operand.type, ~least if inner.slope > 0 else least)
                op = ops.SLE if is_signed else ops.ULE
                self.before.append(Limit(operand, inner.slope, op if inner.slope > 0 else op.swapped, end))

    # Overflow.

    def _forbid_overflow(self, overflow: Node, path: Path) -> None:
        graph, op, (left, right) = self._graph, overflow.op, overflow.args
        result = graph.binary(ops.unchecked(op), left, right)
        if op is ops.SADD_CHECKED or op is ops.SSUB_CHECKED:
            for reduction in self._reductions:
                if result.id in reduction.steps:
                    self._bound_sum(reduction)
                    return
        elif op is not ops.SMUL_CHECKED:
            raise Declined
        forms = [self._body.forms.of(node) for node in (left, right, result)]
        is_product = op is ops.SMUL_CHECKED
        if left.type is I64 and all(form is not None and self._stays_small(form) for form in forms):
            if not is_product or max(_size_of(forms[0]), 1) * max(_size_of(forms[1]), 1) < MAX_WEIGHT:
                for form in forms[:2]:
                    assert form is not None
                    self._make_small(form)
                return
        if not is_product:
            other = (
                graph.binary(XOR, result, right) if op is ops.SADD_CHECKED else graph.binary(XOR, left, right)
            )
            sign = graph.binary(AND, graph.binary(XOR, result, left), other)
            self._require(graph.with_number(SGE, sign, 0), path)
        elif left.type is not I64:
            bits = left.type.bits
            wide = [graph.resize(each, int_type(2 * bits), ops.SEXT) for each in (left, right)]
            shifted = graph.with_number(ADD, graph.binary(ops.MUL, wide[0], wide[1]), 1 << bits - 1)
            self._require(graph.with_number(ULT, shifted, 1 << bits), path)
        else:
            raise Declined

    def _stays_small(self, form: Linear) -> bool:
        atoms = [self._graph.nodes[id_] for id_ in form.terms]
        return _size_of(form) < MAX_WEIGHT and all(
            each.kind == UNIFORM and each.type is I64 for each in atoms
        )

    def _make_small(self, form: Linear) -> None:
        self.cap(SMALL)
        for id_ in form.terms:
            if self._graph.nodes[id_] not in self._small:
                self._small.append(self._graph.nodes[id_])

    def _bound_sum(self, reduction: Reduction) -> None:
        """No partial sum overflows if the start takes half of the range, and all the operands the other."""
        if reduction in self._bounded:
            return
        self._bounded.append(reduction)
        body, graph, type_ = self._body, self._graph, reduction.phi.type
        half = 1 << type_.bits - 2
        self._require(graph.with_number(SGE, graph.with_number(ADD, reduction.start, half), 0), body.always)
        share = half >> (len(reduction.operands) - 1).bit_length()
        for operand in reduction.operands:
            trips = share // max(operand.range.high, -operand.range.low, 1)
            if trips >= ENOUGH_TRIPS:
                self.cap(trips)
                continue
            self.cap(share >> 1)
            if share < 2:
                raise Declined
            room = graph.new(ops.PARAM, type_, [])  # The share of each trip, rounded down to a power of two.
            room.number = share
            span = graph.binary(ADD, room, room)
            self._require(graph.binary(ULT, graph.binary(ADD, operand, room), span), body.always)

    # Tests on lanes.

    def _merge_failures(self) -> None:
        """Several tests for no high bits are one, and a test for a finite result covers its operands."""
        graph, always = self._graph, self._body.always
        finite: dict[int, int] = {}  # By node, the table of the paths where a later test covers it.
        merged: dict[int, Node] = {}
        certain = {each.node.id for each in self._on_lanes if each.path is always}
        self._on_lanes.sort(key=_covers_others)
        for demand in reversed(self._on_lanes):
            node, table = demand.node, demand.path.table
            if node.id in certain and demand.path is not always:
                continue
            tested = _tested_float(node)
            if tested is not None:
                while tested.op is ops.FABS and tested.id not in finite:
                    tested = tested.args[0]
                if table & ~finite.get(tested.id, 0) == 0:
                    continue
                if node.op is ops.FOLT:
                    _cover(tested, table, finite)
            if demand.path is always and _tests_high_bits(node):
                bound = node.args[1]
                earlier = merged.get(bound.id)
                bits = node.args[0] if earlier is None else graph.binary(OR, earlier.args[0], node.args[0])
                merged[bound.id] = graph.new(node.op, node.type, [bits, bound])
            else:
                self.failures.append(graph.binary(AND, demand.path.node, graph.invert(node)))
        self.high_bits = [graph.make(node.op.inverse, node.type, node.args) for node in merged.values()]
        self.failures += self.high_bits
        self.before += [Demand(graph.invert(each), always) for each in self.failures if each.kind == UNIFORM]
        self.failures = [each for each in self.failures if each.kind != UNIFORM]


def _size_of(form: Linear | None) -> int:
    assert form is not None
    return sum([abs(count) for count in form.terms.values()]) + abs(form.slope) + abs(form.offset)


def _tests_high_bits(node: Node) -> bool:
    if node.op is not ULT:
        return node.op is SGE and node.args[1].equals(0)
    bound = node.args[1]
    is_room = bound.op is ADD and bound.args[0] is bound.args[1] and bound.args[0].op is ops.PARAM
    return is_room or (bound.op is CONST and is_pow2(bound.number))


def _covers_others(demand: Demand) -> bool:
    return demand.node.op is ops.FOLT


def _tested_float(test: Node) -> Node | None:
    """What it finds to be finite, or at least a number."""
    if test.op is ops.FORD and test.args[0] is test.args[1]:
        return test.args[0]
    if test.op is ops.FOLT and test.args[0].op is ops.FABS:
        if test.args[1].equals(float_bits(float("inf"), test.args[1].type)):
            return test.args[0].args[0]
    return None


def _cover(result: Node, table: int, finite: dict[int, int]) -> None:
    pending = [result]
    while pending:
        node = pending.pop()
        if table & ~finite.get(node.id, 0):
            finite[node.id] = finite.get(node.id, 0) | table
            if node.op is ops.FDIV or node.op is ops.FPTRUNC:
                pending.append(node.args[0])
            elif node.op in _KEEP_INFINITY:
                pending += node.args
