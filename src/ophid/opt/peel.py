"""Peeling: a first trip that differs from the rest is copied out, and the loop stops asking which it is on."""

from typing import Final

from ophid.analysis.counters import InnerLoop, inner_loops
from ophid.analysis.loops import Loops
from ophid.ir import ops
from ophid.ir.cfg import remove_unreachable
from ophid.ir.dominators import Dominators
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import NSW, NUW, VOLATILE, Value
from ophid.ir.ops import ADD, BR, COMPARES, CONST, GUARD, LOAD, MAY_TRAP, PURE, SELECT, Op
from ophid.ir.types import I1
from ophid.opt.copying import Duplicator, region_size
from ophid.opt.loop_form import preheader_of

MAX_SIZE: Final = 40  # Instructions.
MAX_LOOPS: Final = 16  # In one function.

# The promises that keep a rising counter on one side of a bound, for each way to compare them.
ORDERS: Final[dict[Op, int]] = {
    **dict.fromkeys([ops.EQ, ops.NE], NSW | NUW),
    **dict.fromkeys([ops.SLT, ops.SLE, ops.SGT, ops.SGE], NSW),
    **dict.fromkeys([ops.ULT, ops.ULE, ops.UGT, ops.UGE], NUW),
}


def peel_loops(fn: Function) -> None:
    """It pays if a flag or a counter settles a choice from the second trip on.

    loop: %i = phi [0, entry], [%j, next]                 B(0)
          br (%i > 0), a, next                =>    loop: %i = phi [1, entry], [%j, loop]
    a:    A; jump next                                    A; B(%i); ...
    next: B(%i); ...

    It also pays if an invariant could not be hoisted since it may fault: the first trip's copy then serves all.
    """
    if len(fn.blocks) < 3:
        return
    dominators = Dominators(fn)
    small = [
        each for each in inner_loops(Loops(fn, dominators)) if region_size(each.blocks, MAX_SIZE) <= MAX_SIZE
    ]
    paying = [
        each for each in small if _has_flag(each) or _settled_tests(fn, each) or _repeats(each, dominators)
    ]
    chosen = [loop for loop in paying[:MAX_LOOPS] if fn.fire("peel")]
    for loop in chosen:
        preheader_of(fn, loop)  # Now, or a copy of the loop before it could give it a second entry.
    for loop in chosen:
        settled = _settled_tests(fn, loop)
        duplicator = Duplicator(fn, loop.blocks)
        duplicator.copy_for(loop.entry)
        duplicator.finish()
        for test, outcome in settled:
            test.replace_with(outcome)
    if chosen:
        remove_unreachable(fn)


def _repeats(loop: InnerLoop, dominators: Dominators) -> bool:
    """Whether each whole trip makes the same division, the same check, or the same load of unchanged memory."""
    has_load = has_write = False
    for block in loop.blocks:
        is_on_every_trip = dominators.dominates(block, loop.latch)
        for value in block.instructions():
            op = value.op
            has_write = has_write or len(value.effects.writes) > 0
            if not (is_on_every_trip and op.traits & MAY_TRAP) or value.flags & VOLATILE:
                continue
            if op.traits & PURE and all(loop.is_invariant(arg) for arg in value.args):
                return True
            if op is GUARD and not value.args[0].is_constant and loop.is_fixed(value.args[0]):
                return True
            has_load = has_load or (op is LOAD and loop.is_fixed(value.args[0]))
    return has_load and not has_write


def _decides(test: Value) -> bool:
    """Whether it compares with a constant, to make a choice."""
    if not test.op.traits & COMPARES or test.args[1].op is not CONST:
        return False
    return any(user.op is BR or user.op is SELECT for user in test.users)


def _has_flag(loop: InnerLoop) -> bool:
    """Whether a choice depends on a phi that is one constant on entry, and another ever after."""
    for phi in loop.header.phis:
        if phi.args[0].op is CONST and phi.args[1].op is CONST and phi.args[0] is not phi.args[1]:
            for user in phi.users:
                is_condition = (user.op is BR or user.op is SELECT) and user.args[0] is phi
                if loop.contains(user.block) and (is_condition or _decides(user)):
                    return True
    return False


def _settled_tests(fn: Function, loop: InnerLoop) -> list[tuple[Value, Value]]:
    """The compares of a rising counter that change after the first trip and never again, with their outcomes."""
    settled = []
    for counter in loop.counters():
        start, step = counter.start, counter.step
        if counter.following.op is not ADD or start.op is not CONST or step.op is not CONST or step.imm <= 0:
            continue
        second = fn.const(start.type, start.imm + step.imm)
        for test in counter.phi.users:
            if not (
                loop.contains(test.block) and _decides(test) and counter.following.flags & ORDERS[test.op]
            ):
                continue
            bound = test.args[1]
            outcome = fold(fn, test.op, I1, [second, bound], 0)
            is_passing = bound is start or (test.op is not ops.EQ and test.op is not ops.NE)
            if is_passing and outcome is not None and outcome is not fold(fn, test.op, I1, [start, bound], 0):
                settled.append((test, outcome))
    return settled
