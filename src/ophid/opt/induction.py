"""Induction variables: the fewest counters that serve an inner loop, and the cheapest addresses from them."""

from typing import Final

from ophid.analysis.counters import Counter, InnerLoop, inner_loops
from ophid.analysis.loops import Loops
from ophid.analysis.progress import may_stop
from ophid.ir import ops
from ophid.ir.bits import fits_signed, wrap
from ophid.ir.dead_code import remove_dead_code
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import PROMISES, Value
from ophid.ir.ops import ADD, BR, CONST, EQ, GUARD, LOAD, NE, STORE, TRUNC, ZEXT, Op
from ophid.ir.types import I1, I64, PTR
from ophid.opt import strength
from ophid.opt.loop_form import preheader_of
from ophid.opt.packing import build
from ophid.opt.sums import minus, plus, scaled

RULES: Final = ("merge_counters", "replace_exit_test", *strength.RULES)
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
    dominators = Dominators(fn)
    loops = inner_loops(Loops(fn, dominators))
    taken = fn.tally.taken
    for loop in loops:
        _merge_counters(fn, loop)
        strength.reduce_addresses(fn, loop, dominators)
    if fn.tally.taken > taken:
        remove_dead_code(fn)
    for loop in loops:
        _replace_exit_test(fn, loop, dominators)


def _merge_counters(fn: Function, loop: InnerLoop) -> None:
    """Of two counters a constant apart, the second is the first plus that constant."""
    counters = [each for each in loop.counters()[:MAX_COUNTERS] if each.following.op is ADD]
    kept: list[Counter] = []
    for counter in sorted(counters, key=_width, reverse=True):
        for leader in kept:
            if _keep_pace(leader, counter) and fn.fire("merge_counters"):
                _follow(fn, loop, leader, counter)
                break
        else:
            kept.append(counter)


def _width(counter: Counter) -> int:
    return counter.phi.type.bits


def _keep_pace(leader: Counter, counter: Counter) -> bool:
    if leader.start is not counter.start and (leader.start.op is not CONST or counter.start.op is not CONST):
        return False
    if leader.step.op is CONST and counter.step.op is CONST:
        return wrap(leader.step.imm, _width(counter)) == counter.step.imm
    return leader.step is counter.step


def _follow(fn: Function, loop: InnerLoop, leader: Counter, counter: Counter) -> None:
    type_, anchor = counter.phi.type, loop.header.first
    assert anchor is not None
    leader.following.flags &= ~PROMISES  # It may overflow unseen, on trips where the other is still in use.
    lead = 0 if counter.start is leader.start else counter.start.imm - leader.start.imm
    value = leader.phi if leader.phi.type is type_ else fn.insert(anchor, TRUNC, type_, [leader.phi])
    counter.phi.replace_with(plus(fn, anchor, value, fn.const(type_, lead)))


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
