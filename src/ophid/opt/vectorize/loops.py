"""Vectorisation: a vector loop goes in front of an innermost loop, and makes as many of its trips as it can.

    loop: %i = phi [0, entry], [%j, loop]          br (%n >= 8 and %b is not just ahead of %a), lanes, rest
          guard (%i < %length)               =>    lanes: store v256 (%b + %k), fadd(load v256 (%a + %k), %x)
          store (%b + %i), load (%a + %i) + %x            br (%k + 4 < min(%n, %length) & -4), lanes, rest
          %j = add %i, 1; br (%j < %n), loop       rest:  the loop as it was, from %k on

The vector loop has no guards, and does whole trips or nothing. Whatever is unusual, from an index out of
bounds to a signal, it leaves to the scalar loop, so results are exact. It runs last, for a known target.

`body.py` reads the loop, `plan.py` decides, and `entry.py` and `trip.py` emit. The cost model counts what
they have emitted, and takes it back if it does not pay.
"""

from typing import Final, final

from ophid.analysis.counters import InnerLoop, inner_loops
from ophid.analysis.loops import loops_of
from ophid.ir import ops
from ophid.ir.cfg import drop_blocks, keep_only, remove_unreachable
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import CHECKS_BOUNDS, LIKELY_WEIGHT, STRICT_FP, VOLATILE, Block, Value
from ophid.ir.ops import ADD, BR, CONST, GUARD, PHI, Op
from ophid.ir.ssa import SSAUpdater
from ophid.ir.types import I32, VOID, int_type
from ophid.ir.vectors import VectorUnit
from ophid.opt.copying import Duplicator, region_size
from ophid.opt.vectorize.body import Body
from ophid.opt.vectorize.entry import Entry, Scalars, with_number
from ophid.opt.vectorize.nodes import Declined
from ophid.opt.vectorize.overlap import Provenance
from ophid.opt.vectorize.plan import Plan, used_outside
from ophid.opt.vectorize.reductions import Reduction, identity, model_of
from ophid.opt.vectorize.trip import Carry, Trip

MAX_SIZE: Final = 200  # Instructions of a loop,
MAX_COST: Final = 240  # and of its vector trip.
MAX_LOOPS: Final = 64  # For each function.
LOOP_COST: Final = 2
GAIN: Final = 1.25  # The least that is worth the code.
# What scalar instructions cost, if not 1. A branch may be mispredicted.
_COSTS: Final[dict[Op, int]] = {
    **dict.fromkeys([ops.FRAME_STATE, ops.PROJ, ops.PTRADD, ops.TRUNC, ops.ZEXT, ops.SEXT, ops.JUMP], 0),
    **dict.fromkeys([ops.SELECT, ops.SITOFP, ops.FPTOSI, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX], 2),
    **dict.fromkeys([BR, ops.SDIV, ops.UDIV, ops.SREM, ops.UREM], 4),
}


def vectorize_loops(unit: VectorUnit, fn: Function) -> None:
    if len(fn.blocks) < 2 or fn.flags & STRICT_FP:
        return
    provenance = Provenance(fn)
    plans: list[Plan] = []
    for loop in inner_loops(loops_of(fn)):
        plan = _plan(fn, loop, provenance, unit) if len(plans) < MAX_LOOPS else None
        if plan is not None:
            plans.append(plan)
    taken, first_new = fn.tally.taken, len(fn.blocks)
    for plan in reversed(plans):  # Merging a loop's results changes the operands of later loops.
        _vectorize(fn, plan, provenance, plan.body.must_peel or plan.body.wants_peeling)
    if fn.tally.taken > taken:
        for block in fn.blocks[first_new:]:
            if block.terminator.op is BR and block.terminator.args[0].op is CONST:
                keep_only(fn, block.succs[0 if block.terminator.args[0].imm else 1])
        remove_unreachable(fn)


def _plan(fn: Function, loop: InnerLoop, provenance: Provenance, unit: VectorUnit) -> Plan | None:
    values = [value for block in loop.blocks for value in block.phis + block.instructions()]
    if len(values) > MAX_SIZE or any(each.op is ops.CALL and each.block is loop.header for each in values):
        return None
    is_polled = any(each.op is GUARD for each in values) and any(each.flags & VOLATILE for each in values)
    is_polled = is_polled or fn.flags & CHECKS_BOUNDS != 0
    try:
        body = Body(fn, loop, is_polled)
        body.read()
        plan = Plan(body, provenance, unit)
    except Declined:
        return None
    leaving = sum([edge.weight for edge in loop.latch.succs]) - loop.back.weight
    is_short = loop.back.weight != leaving and loop.back.weight < leaving * (plan.fewest_trips - 1)
    return None if is_short else plan


def _vectorize(fn: Function, plan: Plan, provenance: Provenance, peels: bool) -> None:
    """If it `peels`, the first attempt only shows whether that is worth while."""
    loop, first_new = plan.body.loop, len(fn.blocks)
    vector_loop = _VectorLoop(fn, plan)
    try:
        cost = vector_loop.emit(peels)
        pays = cost <= MAX_COST and cost * GAIN <= _scalar_cost(loop) * plan.lanes
    except Declined:
        pays = False
    if pays and not peels and fn.fire("vectorize"):
        vector_loop.connect()
        return
    drop_blocks(fn, first_new)
    if pays and peels and region_size(loop.blocks, MAX_SIZE) <= MAX_SIZE and fn.fire("peel"):
        duplicator = Duplicator(fn, loop.blocks)
        duplicator.copy_for(loop.entry)
        duplicator.finish()
        again = _plan(fn, loop, provenance, plan.unit) if len(loop.header.preds) == 2 else None
        if again is not None and not again.body.must_peel:
            _vectorize(fn, again, provenance, False)


def _scalar_cost(loop: InnerLoop) -> float:
    cost = 0.0
    for block in loop.blocks:
        share = 1.0 if block is loop.header or block is loop.latch else 0.5
        for value in block.instructions():
            is_test = value.op.traits & ops.COMPARES != 0 and all(user.type is VOID for user in value.users)
            is_index = value.op is ops.SHL and all(user.op is ops.PTRADD for user in value.users)
            if not is_test and not is_index:
                cost += share * (1 if value is loop.latch.terminator else _COSTS.get(value.op, 1))
    return cost


def _with_start(out: Emitter, first: Scalars, reduction: Reduction, total: Value) -> Value:
    start = model_of(reduction.start)
    if reduction.mark is not None:
        is_set = with_number(out, ops.NE, total, 0)
        return out.pure(ops.SELECT, start.type, [is_set, first.of(reduction.mark), start])
    both = out.binary(reduction.op, start, total)
    return out.pure(ops.SELECT, start.type, [both, start, total]) if start.type.is_float else both


@final
class _VectorLoop:
    """It is built apart from the function's other blocks, so that it is simple to drop."""

    def __init__(self, fn: Function, plan: Plan) -> None:
        self._fn = fn
        self._plan = plan
        self._loop = plan.body.loop
        self._start = fn.new_block()
        self._scalar = fn.new_block()  # Jumps to the scalar loop.
        self._leave = fn.new_block()
        self._before = Emitter(fn, self._start)
        self._out = Emitter(fn, self._leave)
        self._before.loc = self._out.loc = self._loop.latch.terminator.loc
        self._resumed: list[Value] = []  # What each phi of the scalar loop goes on from.
        self._results: list[tuple[Value, Value]] = []  # What is used after the loop, and its last value.
        self._finishes = plan.can_finish()
        self._stays = fn.boolean(True)

    def emit(self, is_trial: bool) -> int:
        """Returns the cost of a trip."""
        plan, before, out = self._plan, self._before, self._out
        entry = Entry(plan, before, self._scalar, is_trial)
        trips = with_number(before, ops.AND, entry.emit(self._finishes), -plan.lanes)
        # Some CPUs are slow to mix scalar and vector code, so the invariant vectors have their own block.
        splats = Emitter(self._fn, self._fn.new_block())
        splats.loc = out.loc
        header = self._fn.new_block("lanes")
        out.enter(header)
        trip = Trip(plan, entry.first, splats, out)
        for poll in plan.checks.polls:
            self._leave_unless(entry.first.at(out, trips).of(poll))
        totals = self._emit_trip(trip)
        cost = trip.builder.cost + LOOP_COST + 2 * len(self._leave.preds)

        can_fail = len(self._leave.preds) > 0
        direction = plan.overlaps.direction
        trip.index.following = with_number(out, ADD, trip.index.phi, plan.lanes * direction)
        end = with_number(before, ops.MUL, trips, direction)
        out.branch(out.binary(ops.NE, trip.index.following, end), header, self._leave)
        out.block.succs[0].weight = plan.fewest_trips
        for carry in trip.carries:
            carry.phi.add_arg(carry.following)
            carry.phi.add_arg(carry.start)
            carry.final = (
                self._fn.new_phi(self._leave, carry.phi.type, out.loc) if can_fail else carry.following
            )
            for edge in self._leave.preds if can_fail else []:
                carry.final.add_arg(carry.following if edge.source is out.block else carry.phi)
        out.enter(self._leave)
        done = with_number(out, ops.MUL, trip.index.final, direction) if can_fail else trips
        self._emit_results(trip, totals, entry.first, done, can_fail)
        before.jump(splats.block)
        splats.jump(header)
        return cost

    def _leave_unless(self, condition: Value) -> None:
        onward = self._fn.new_block()
        self._out.branch(condition, onward, self._leave)
        self._out.block.succs[0].weight = LIKELY_WEIGHT
        self._out.enter(onward)

    def _emit_trip(self, trip: Trip) -> list[Carry]:
        """Loads and arithmetic, then the tests, and only then what cannot be taken back."""
        plan, out, builder = self._plan, self._out, trip.builder
        failed: Value | None = None
        for failure in plan.checks.failures:
            mask = trip.any_part(failure)
            failed = mask if failed is None else builder.either(failed, mask)
        for store in plan.body.stores:
            trip.parts(store.node, store.type.bits)
            if store.path is not plan.body.always:
                trip.parts(store.path.node, store.type.bits)
        terms = [trip.combined(reduction) for reduction in plan.reductions]
        for phi in plan.recurrences:
            trip.previous[phi.id].following = trip.latest_part(phi)
        if failed is not None:
            self._leave_unless(with_number(out, ops.EQ, out.pure(ops.ANY_LANE, I32, [failed]), 0))

        for store in plan.body.stores:
            for index in range(trip.count(store.type.bits)):
                trip.store(store, index)
        totals = []
        for index, reduction in enumerate(plan.reductions):
            type_ = reduction.type
            totals.append(trip.carry(builder.const(type_.bits, [identity(reduction.op, type_)])))
            totals[-1].following = builder.apply(reduction.op, type_, [totals[-1].phi, terms[index]])
        for carry, counter, bits in trip.counters:
            step = counter.number * plan.lanes % (1 << bits)
            carry.following = builder.with_number(ADD, int_type(bits), carry.phi, step)
        return totals

    def _emit_results(
        self, trip: Trip, totals: list[Carry], first: Scalars, done: Value, can_fail: bool
    ) -> None:
        plan, body, out, loop = self._plan, self._plan.body, self._out, self._loop
        known: dict[int, Value] = {}  # By the node of a phi.
        for phi in plan.recurrences:
            known[phi.id] = trip.latest_lane(trip.previous[phi.id].final, phi.type)
        for index, reduction in enumerate(plan.reductions):
            known[reduction.phi.id] = trip.builder.reduce(reduction.op, reduction.type, totals[index].final)
        out.emit(ops.END_VECTORS, VOID, [])
        for reduction in plan.reductions:
            known[reduction.phi.id] = _with_start(out, first, reduction, known[reduction.phi.id])

        coming, last = first.at(out, done), first.at(out, with_number(out, ADD, done, -1))
        is_fresh = with_number(out, ops.EQ, done, 0) if can_fail else self._fn.boolean(False)
        for node in body.carried:
            if node.id not in known:
                start = model_of(node).args[loop.entry.index]
                latest = last.of(body.following(model_of(node)))
                known[node.id] = out.pure(ops.SELECT, node.type, [is_fresh, start, latest])
        nodes = [body.node(phi) for phi in loop.header.phis]
        self._resumed = [known.get(node.id) or coming.of(node) for node in nodes]

        if not self._finishes:
            return
        carried = {body.following(model_of(node)).id: known[node.id] for node in body.carried}
        for value in used_outside(loop):
            result = carried.get(body.node(value).id)
            self._results.append((value, result or last.of(body.node(value))))
        self._stays = out.binary(ops.OR, last.of(body.stays), is_fresh)

    def connect(self) -> None:
        fn, loop, out, scalar = self._fn, self._loop, self._out, self._scalar
        entry = loop.entry
        inputs = entry.inputs()
        finished = fn.new_block() if self._finishes else None
        if finished is None:
            out.jump(scalar)
        else:
            out.branch(self._stays, scalar, finished)
        for index, start in enumerate(inputs):
            if self._resumed[index] is not start:
                phi = inputs[index] = fn.new_phi(scalar, start.type, out.loc)
                for edge in scalar.preds:
                    phi.add_arg(self._resumed[index] if edge.source is self._leave else start)
        entry.redirect(self._start, [])
        out.enter(scalar)
        out.jump(loop.header)
        for index, phi in enumerate(loop.header.phis):
            phi.add_arg(inputs[index])
        if finished is not None:
            self._join_exit(finished)

    def _join_exit(self, finished: Block) -> None:
        loop = self._loop
        exit_ = next(edge for edge in loop.latch.succs if edge is not loop.back)
        inputs = exit_.inputs()
        self._out.enter(finished)
        self._out.jump(exit_.target)
        for index, phi in enumerate(exit_.target.phis):
            phi.add_arg(inputs[index])
        for value, result in self._results:
            updater = SSAUpdater(self._fn, value.type, value.name, value.loc)
            updater.define(value.block, value)
            updater.define(finished, result)
            for user, index in value.uses():
                place = user.block.preds[index].source if user.op is PHI else user.block
                if not loop.contains(place):
                    updater.rewrite_use(user, index)
