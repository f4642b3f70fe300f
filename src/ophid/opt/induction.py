"""Induction variables: the fewest counters that serve an inner loop, and the cheapest addresses from them."""

from typing import Final

from ophid.analysis.counters import Counter, InnerLoop, inner_loops
from ophid.analysis.loops import loops_of
from ophid.analysis.progress import may_stop
from ophid.ir import ops
from ophid.ir.bits import fits_signed, wrap
from ophid.ir.cfg import split_edge
from ophid.ir.dead_code import remove_dead_code
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import PROMISES, Value
from ophid.ir.ops import ADD, BR, CONST, EQ, GUARD, LOAD, NE, PTRADD, SHL, STORE, TRUNC, ZEXT, Op
from ophid.ir.types import I1, I64, PTR
from ophid.opt import strength
from ophid.opt.loop_form import preheader_of
from ophid.opt.packing import build
from ophid.opt.sums import minus, plus, scaled

RULES: Final = ("merge_counters", "leave_with_next", "replace_exit_test", *strength.RULES)
MAX_COUNTERS: Final = 16

# A test that keeps a loop going: the step that makes it end, and where the counter then stands.
ENDINGS: Final[dict[Op, tuple[int, Op]]] = {
    ops.SLT: (1, ops.SMAX),
    ops.ULT: (1, ops.UMAX),
    ops.SGT: (-1, ops.SMIN),
    ops.UGT: (-1, ops.UMIN),
}


def optimize_counters(fn: Function) -> None:
    """Merge counters, reduce addresses (`strength.py`), and then drop a counter that only ends the loop.

    loop: %i = phi [0, entry], [%j, loop]                 %end = ptradd %a, 24 * max(%n, 1)
          store (%a + 24 * %i), 0              =>   loop: %p = phi [%a, entry], [%q, loop]
          %j = add %i, 1                                  store %p, 0
          br (%j < %n), loop, done                        %q = ptradd %p, 24; br (%q != %end), loop, done
    """
    if len(fn.blocks) < 3:
        return
    dominators = dominators_of(fn)
    loops = inner_loops(loops_of(fn))
    taken = fn.tally.taken
    for loop in loops:
        _merge_counters(fn, loop)
        strength.reduce_addresses(fn, loop, dominators)
    if fn.tally.taken > taken:
        remove_dead_code(fn)
    for loop in loops:
        _replace_exit_test(fn, loop, dominators)
    for loop in loops:
        _leave_with_next(fn, loop)


def _merge_counters(fn: Function, loop: InnerLoop) -> None:
    """Of two counters that keep pace, the second is a function of the first, which may cost nothing."""
    leaders: list[Counter] = []
    for counter in sorted(loop.counters()[:MAX_COUNTERS], key=_rank):
        if counter.following.op is not ADD and counter.following.op is not PTRADD:
            continue
        for leader in leaders:
            if _can_follow(loop, leader, counter) and fn.fire("merge_counters"):
                _follow(fn, loop, leader, counter)
                break
        else:
            if counter.phi.type is not PTR:
                leaders.append(counter)


def _rank(counter: Counter) -> tuple[bool, int, int]:
    """Wide integers lead, and above all the one that the exit tests."""
    return counter.phi.type is PTR, -counter.phi.type.bits, -len(counter.following.users)


def _can_follow(loop: InnerLoop, leader: Counter, counter: Counter) -> bool:
    type_, step = counter.phi.type, counter.step
    if type_ is PTR:
        is_scaled = leader.step.op is CONST and leader.step.imm == 1 and step.op is CONST
        is_scaled = is_scaled and leader.phi.type is I64 and step.imm in strength.SCALES
        return is_scaled and _only_addresses(loop, counter)
    if step.op is CONST and leader.step.op is CONST:
        if wrap(leader.step.imm, type_.bits) != step.imm:
            return False
    elif step is not leader.step:
        return False
    if leader.start is counter.start or (leader.start.op is CONST and counter.start.op is CONST):
        return True
    return type_ is I64 and _only_addresses(loop, counter)


def _only_addresses(loop: InnerLoop, counter: Counter) -> bool:
    """Whether it only says where to load and store, so that a base can absorb its lead."""
    uses = [user for user in counter.phi.users if user is not counter.following]
    if counter.phi.type is not PTR:
        uses = [each for use in uses for each in (use.users if use.op is SHL else [use])]
        if not all(use.op is PTRADD and loop.is_invariant(use.args[0]) for use in uses):
            return False
        uses = [each for use in uses for each in use.users]
    is_local = len(counter.following.users) == 1 and all(loop.contains(use.block) for use in uses)
    return is_local and all(
        use.op is LOAD or (use.op is STORE and use.args[1].type is not PTR) for use in uses
    )


def _follow(fn: Function, loop: InnerLoop, leader: Counter, counter: Counter) -> None:
    type_, top, before = counter.phi.type, loop.header.first, preheader_of(fn, loop).terminator
    assert top is not None
    leader.following.flags &= ~PROMISES  # It may overflow unseen, on trips where the other is still in use.
    value, start = leader.phi, leader.start
    if type_ is PTR:
        base = plus(fn, before, counter.start, scaled(fn, before, start, -counter.step.imm))
        for access in counter.phi.users.copy():  # Each gets its own sum, to fold into its addressing mode.
            access.set_arg(0, plus(fn, access, base, scaled(fn, access, value, counter.step.imm)))
        return
    if value.type is not type_:
        value, start = fn.insert(top, TRUNC, type_, [value]), build(fn, before, TRUNC, type_, [start])
    lead = fn.const(type_, 0) if start is counter.start else minus(fn, before, counter.start, start)
    counter.phi.replace_with(plus(fn, top, value, lead))


def _leave_with_next(fn: Function, loop: InnerLoop) -> None:
    """After the loop, a counter is its next value less the step. The two then share a register."""
    exits = [edge for edge in loop.latch.succs if not loop.contains(edge.target)]
    if len(exits) != 1 or not exits[0].target.phis:
        return
    edge = exits[0]
    phis, position, way_out = edge.target.phis, edge.index, None
    for counter in loop.counters()[:MAX_COUNTERS]:
        takers = [phi for phi in phis if phi.args[position] is counter.phi]
        if takers and counter.following.op is ADD and counter.step.op is CONST and fn.fire("leave_with_next"):
            way_out = way_out or split_edge(fn, edge)
            counter.following.flags &= ~PROMISES
            last = minus(fn, way_out.terminator, counter.following, counter.step)
            for phi in takers:
                phi.set_arg(position, last)


def _replace_exit_test(fn: Function, loop: InnerLoop, dominators: Dominators) -> None:
    branch = loop.latch.terminator
    if branch.op is not BR:
        return
    test = branch.args[0]
    if not test.op.traits & ops.COMPARES or len(test.users) > 1 or not loop.is_invariant(test.args[1]):
        return
    stays_if_true = loop.latch.succs[0] is loop.back
    relation = test.op if stays_if_true else test.op.inverse
    counters = loop.counters()[:MAX_COUNTERS]
    for counter in counters:
        if _only_ends_loop(counter, test, relation):
            for other in counters:
                if _can_count_trips(loop, other, test.args[0].type.bits, dominators):
                    if fn.fire("replace_exit_test"):
                        end = _end_of(fn, loop, other, counter, relation, test.args[1])
                        op = NE if stays_if_true else EQ
                        branch.set_arg(0, fn.insert(branch, op, I1, [other.following, end]))
                        for dead in (test, test.args[0], counter.following, counter.phi):
                            dead.delete()
                    return


def _only_ends_loop(counter: Counter, test: Value, relation: Op) -> bool:
    tested, step = test.args[0], counter.step
    if counter.following.op is not ADD or step.op is not CONST or abs(step.imm) != 1:
        return False
    if relation is not NE and (relation not in ENDINGS or ENDINGS[relation][0] != step.imm):
        return False
    if tested.op is TRUNC and len(tested.users) == 1:
        tested = tested.args[0]
    return tested is counter.following and len(tested.users) == 2 and len(counter.phi.users) == 1


def _can_count_trips(loop: InnerLoop, pointer: Counter, bits: int, dominators: Dominators) -> bool:
    """Whether it is a pointer that cannot wrap round to its last value early, in `2 ** bits` trips."""
    step = pointer.step
    if pointer.phi.type is not PTR or step.op is not CONST or step.imm == 0 or not fits_signed(step.imm, 31):
        return False
    if bits <= 32:
        return True
    # Every trip is made, and touches memory: so many would run out of addresses.
    for block in loop.blocks:
        if block is not loop.latch and not all(loop.contains(edge.target) for edge in block.succs):
            return False
        if any(may_stop(value) or value.op is GUARD for value in block.instructions()):
            return False
    for user in pointer.phi.users:
        is_access = (user.op is LOAD or user.op is STORE) and user.args[0] is pointer.phi
        if is_access and loop.contains(user.block) and dominators.dominates(user.block, loop.latch):
            return True
    return False


def _end_of(
    fn: Function, loop: InnerLoop, pointer: Counter, counter: Counter, relation: Op, limit: Value
) -> Value:
    """What `pointer` has become when the loop ends."""
    anchor, type_ = preheader_of(fn, loop).terminator, limit.type
    pointer.following.flags &= ~PROMISES  # A branch now depends on it, even on the last trip.
    first = plus(fn, anchor, counter.start, counter.step)
    if first.type is not type_:
        first = build(fn, anchor, TRUNC, type_, [first])
    last = limit if relation is NE else build(fn, anchor, ENDINGS[relation][1], type_, [limit, first])
    repeats = minus(fn, anchor, last, first) if counter.step.imm > 0 else minus(fn, anchor, first, last)
    if type_ is not I64:
        repeats = build(fn, anchor, ZEXT, I64, [repeats])
    distance = plus(fn, anchor, scaled(fn, anchor, repeats, pointer.step.imm), pointer.step)
    return plus(fn, anchor, pointer.start, distance)
