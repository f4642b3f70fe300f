"""Peeling: a first trip that differs from the rest is copied out, which leaves a simpler loop."""

from typing import Final

from ophid.analysis.clobbers import Clobbers
from ophid.analysis.counters import InnerLoop, inner_loops
from ophid.analysis.loops import loops_of
from ophid.ir import ops
from ophid.ir.cfg import remove_unreachable
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import NSW, NUW, VOLATILE, Value
from ophid.ir.ops import ADD, BR, COMPARES, CONST, GUARD, LOAD, MAY_TRAP, PURE, SELECT, Op
from ophid.ir.types import I1
from ophid.opt.copying import Duplicator, region_size
from ophid.opt.loop_form import preheader_of

MAX_SIZE: Final = 100  # Instructions.
SIZE_PER_SAVING: Final = 16  # What may be copied for each instruction that every later trip is spared.
CHECK_COST: Final = 2
DIVISION_COST: Final = 10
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

    It also pays if an invariant may fault, and so was not hoisted: the first trip's copy then serves all.
    """
    if len(fn.blocks) < 3:
        return
    dominators = dominators_of(fn)
    paying = [loop for loop in inner_loops(loops_of(fn)) if _pays(fn, loop, dominators)]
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


def _pays(fn: Function, loop: InnerLoop, dominators: Dominators) -> bool:
    size = region_size(loop.blocks, MAX_SIZE)
    if size > MAX_SIZE:
        return False
    saving = CHECK_COST * (len(_settled_tests(fn, loop)) + int(_has_flag(loop)))
    loads = []
    for block in loop.blocks:
        if dominators.dominates(block, loop.latch):
            for value in block.instructions():
                if value.op.traits & MAY_TRAP and not value.flags & VOLATILE:
                    saving += _repeated_work(loop, value)
                    if value.op is LOAD and loop.is_fixed(value.args[0]):
                        loads.append(value)
    if SIZE_PER_SAVING * saving < size <= SIZE_PER_SAVING * (saving + len(loads)):
        clobbers = Clobbers(fn, dominators)
        saving += len([load for load in loads if not loop.contains(clobbers.of(load).block)])
    return saving > 0 and size <= SIZE_PER_SAVING * saving


def _repeated_work(loop: InnerLoop, value: Value) -> int:
    if value.op is GUARD:
        return CHECK_COST if not value.args[0].is_constant and loop.is_fixed(value.args[0]) else 0
    is_repeated = value.op.traits & PURE and all(loop.is_invariant(arg) for arg in value.args)
    return DIVISION_COST if is_repeated else 0


def _decides(test: Value) -> bool:
    """Whether it compares with a constant, to make a choice."""
    if not test.op.traits & COMPARES or test.args[1].op is not CONST:
        return False
    return any(user.op is BR or user.op is SELECT for user in test.users)


def _has_flag(loop: InnerLoop) -> bool:
    """Whether a choice depends on a phi that is one constant from the second trip on."""
    for phi in loop.header.phis:
        if phi.args[loop.back.index].op is CONST and phi.args[0] is not phi.args[1]:
            for user in phi.users:
                is_condition = (user.op is BR or user.op is SELECT) and user.args[0] is phi
                if loop.contains(user.block) and (is_condition or _decides(user)):
                    return True
    return False


def _settled_tests(fn: Function, loop: InnerLoop) -> list[tuple[Value, Value]]:
    """The compares of a rising counter that change only after the first trip, and what they then give."""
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
