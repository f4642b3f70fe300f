"""Unswitching: a test that no trip changes is made once, and chooses between copies of the loop."""

from typing import Final

from ophid.analysis.counters import InnerLoop, inner_loops
from ophid.analysis.loops import Loop, Loops, loops_of
from ophid.ir.cfg import cut_off, keep_only, remove_unreachable, split_edge
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.ops import BR, CALL, COMPARES, FREEZE, GUARD, PHI
from ophid.ir.types import VOID
from ophid.opt.copying import Duplicator, region_size
from ophid.opt.loop_form import join_back_edges, preheader_of
from ophid.opt.speculation import has_polls, poll_of, tests_equality

MAX_SIZE: Final = 100  # Instructions, of the loop;
MAX_SHARED: Final = 16  # of the part that every copy keeps;
MAX_GROWTH: Final = 64  # and of that part in all the new copies.
MAX_GUARDED: Final = 300  # The size of a loop that has
MIN_GUARDS: Final = 3  # so many guards under the test.
MAX_WORK: Final = 2000  # Instructions made and blocks visited, in one function.
MAX_ROUNDS: Final = 2


def unswitch_loops(fn: Function) -> None:
    """Only a small loop gains much by losing a branch that is so easily predicted.

    loop: br %c, a, b                        br %c, one, two
    a:    A; jump next               =>      one: A; br %more, one, done
    b:    B; jump next                       two: B; br %more, two, done
    next: br %more, loop, done
    """
    _unswitch_chosen(fn, False)


def unswitch_for_guards(fn: Function) -> None:
    """A guard cannot leave a loop from under such a test, so there a much larger loop gains too."""
    if not has_polls(fn):
        return
    loops = loops_of(fn)
    chosen = [loop for loop in loops.loops if not loop.children and _has_fixed_test(loops, loop)]
    if chosen:
        join_back_edges(fn, loops, chosen)
        _unswitch_chosen(fn, True)


def _has_fixed_test(loops: Loops, loop: Loop) -> bool:
    for test in [block.terminator.args[0] for block in loop.own_blocks if block.terminator.op is BR]:
        operands = test.args if test.op.traits & COMPARES else [test]
        if all(each.is_constant or not loops.contains(loop, each.block) for each in operands):
            return True
    return False


def _unswitch_chosen(fn: Function, for_guards: bool) -> None:
    work = 0
    for _ in range(MAX_ROUNDS):
        if len(fn.blocks) < 4:
            return
        dominators = dominators_of(fn)
        chosen = []
        for loop in inner_loops(loops_of(fn)):
            test = _test_over_guards(loop, dominators) if for_guards else _choose_test(loop, dominators)
            if test is not None and work < MAX_WORK and fn.fire("unswitch"):
                preheader_of(fn, loop)  # Now, or a copy of the loop before it could give it a second entry.
                chosen.append((loop, test))
                work += MAX_SIZE
        if not chosen:
            return
        for loop, block in chosen:
            work += _unswitch(fn, loop, block)
        remove_unreachable(fn)


def _choose_test(loop: InnerLoop, dominators: Dominators) -> Block | None:
    if region_size(loop.blocks, MAX_SIZE) > MAX_SIZE:
        return None
    for block in loop.blocks:
        if len(block.succs) < 2 or not dominators.dominates(block, loop.latch):
            continue
        tested = block.terminator.args[0]
        if not tested.is_constant and loop.is_fixed(tested):
            shared = [each for each in loop.blocks if not _is_in_arm(each, block, dominators)]
            size = region_size(shared, MAX_SIZE) - len(block.succs)
            is_small = size <= MAX_SHARED and size * (len(block.succs) - 1) <= MAX_GROWTH
            if is_small and not any(each.has(CALL) for each in shared):
                return block
    return None


def _test_over_guards(loop: InnerLoop, dominators: Dominators) -> Block | None:
    if poll_of(loop.header) is None or region_size(loop.blocks, MAX_GUARDED) > MAX_GUARDED:
        return None
    values = [value for block in loop.blocks for value in block.instructions()]
    if any(value.op is CALL and value.effects.writes for value in values):
        return None
    guards = [value for value in values if value.op is GUARD and tests_equality(value.args[0])]
    for block in loop.blocks:
        tested = block.terminator.args[0] if block.terminator.op is BR else None
        if tested is not None and not tested.is_constant and loop.is_fixed(tested):
            below = [guard for guard in guards if _is_in_arm(guard.block, block, dominators)]
            if len(below) >= MIN_GUARDS and dominators.dominates(block, loop.latch):
                return block
    return None


def _is_in_arm(block: Block, test: Block, dominators: Dominators) -> bool:
    """Whether only one outcome of the test leads to it."""
    return any(
        len(edge.target.preds) == 1 and dominators.dominates(edge.target, block) for edge in test.succs
    )


def _unswitch(fn: Function, loop: InnerLoop, test: Block) -> int:
    """Enter by an edge for each outcome, and give all but one a copy. Returns the work of repair."""
    preheader = loop.entry.source
    gate = split_edge(fn, loop.entry)
    jump, branch = preheader.terminator, test.terminator
    tested = branch.args[0]
    # The loop may have ended before its test, and a branch on poison is undefined.
    frozen = fn.insert(jump, FREEZE, tested.type, [_copy_out(fn, loop, tested, jump)])
    fn.insert(jump, branch.op, VOID, [frozen])
    cut_off(preheader)
    jump.delete()
    outcome = fn.new_phi(gate, tested.type, branch.loc)
    for index, model in enumerate(test.succs):
        edge = preheader.connect(gate)
        edge.case, edge.weight = model.case, model.weight
        if branch.op is BR:
            outcome.add_arg(fn.boolean(index == 0))
        else:
            outcome.add_arg(frozen if index == 0 else fn.const(tested.type, model.case))
    for user in tested.users.copy():
        if user.op is not PHI and loop.contains(user.block):
            user.set_arg(user.args.index(tested), outcome)
    duplicator = Duplicator(fn, [gate, *loop.blocks])
    for edge in preheader.succs[1:]:
        duplicator.copy_for(edge)
    work = duplicator.finish()
    keep_only(fn, test.succs[0])
    return work


def _copy_out(fn: Function, loop: InnerLoop, value: Value, anchor: Value) -> Value:
    if loop.is_invariant(value):
        return value
    copy = fn.copy_of(value, [_copy_out(fn, loop, arg, anchor) for arg in value.args])
    copy.place_before(anchor)
    return copy
