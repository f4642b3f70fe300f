"""Early if-conversion (after LLVM's pass): run both arms of a diamond or triangle, and select the results.

          br %c, then, join                          %y = add %x, %z
    then: %y = add %x, %z; jump join           =>    %r = select %c, %y, %x
    join: %r = phi [%y, then], [%x, entry]

A select must wait for the condition and for both arms, where a predicted branch waits for one arm alone. So
the critical path may grow by at most half the cost of a misprediction.

An arm may have guards, as for overflow. Each becomes a branch to a cold block, which exits only if the arm
was the one to be taken.
"""

from typing import Final, final

from ophid.analysis.loops import loops_of
from ophid.ir import ops
from ophid.ir.cfg import absorb, append_jump, cut_off, end_of_arm, keep_only, remove_unreachable, split_after
from ophid.ir.function import Function
from ophid.ir.graph import LIKELY_WEIGHT, LOOP_ENTRY, VOLATILE, Block, Value
from ophid.ir.ops import ADDR, BR, GUARD, LOAD, MAY_TRAP, PURE, SELECT, SLOT, STORE, Op
from ophid.ir.symbols import Variable
from ophid.ir.types import I1, VOID
from ophid.machine.selector import split_offset
from ophid.machine.target import Target

RULES: Final = ("if_convert",)
MISPREDICTION: Final = 16  # Cycles.
MAX_WORK: Final = 12  # The instructions of both arms, and the selects.
MAX_BIAS: Final = 10  # A branch that goes one way more often than this is predicted well.
LOOK_BACK: Final = 24  # Instructions above the branch that count towards the critical path.

_LATENCIES: Final[dict[Op, int]] = {
    **dict.fromkeys([ops.TRUNC, ops.ZEXT, ops.PTRADD, ops.PTRTOINT, ops.INTTOPTR, ops.FREEZE], 0),
    **dict.fromkeys([ops.PROJ, ops.FRAME_STATE], 0),
    **dict.fromkeys([ops.MUL, ops.SMULH, ops.UMULH, ops.CTLZ, ops.CTTZ, ops.FADD, ops.FSUB, ops.FMUL], 3),
    **dict.fromkeys([LOAD, ops.FMULADD, ops.SITOFP, ops.FPTOSI, ops.FPEXT, ops.FPTRUNC], 4),
    **dict.fromkeys([ops.FDIV, ops.FSQRT, ops.CTPOP, ops.UITOFP, ops.FPTOUI, ops.THREAD_ADDR], 14),
    **dict.fromkeys([ops.SDIV, ops.UDIV, ops.SREM, ops.UREM], 14),
}


def convert_branches(fn: Function, target: Target) -> None:
    if not any(block.phis for block in fn.blocks):
        return
    converter = _Converter(fn, target)
    for block in reversed(converter.loops.order):  # Inner ones first.
        while block.succs and block.terminator.op is BR and converter.convert(block):
            pass
    for tail in reversed(converter.long_tails):
        absorb(tail.preds[0].source, tail)
    remove_unreachable(fn)
    for guard, (opposite, is_true_arm) in reversed(converter.guards.items()):
        _excuse(fn, guard, opposite, is_true_arm)


def _excuse(fn: Function, guard: Value, opposite: Value, is_true_arm: bool) -> None:
    block, holds = guard.block, guard.args[0]
    onward, cold = split_after(fn, guard), fn.new_block()
    guard.unlink()
    cold.append(guard)
    append_jump(fn, cold, onward, guard.loc)
    opposite.unlink()
    opposite.place_before(guard)
    guard.set_arg(0, opposite if is_true_arm else opposite.args[0])
    block.append(fn.new_value(BR, VOID, [holds], 0, None, guard.loc))
    block.connect(onward).weight = LIKELY_WEIGHT
    block.connect(cold)


@final
class _Converter:
    def __init__(self, fn: Function, target: Target) -> None:
        self._fn = fn
        self._target = target
        self.loops = loops_of(fn)
        self.long_tails: list[Block] = []  # Joined to their heads last, or a long row would move many times.
        # Each with the opposite of its branch's condition, which keeps that in the graph, and its arm.
        self.guards: dict[Value, tuple[Value, bool]] = {}

    def convert(self, head: Block) -> bool:
        if_true, if_false = head.succs
        true_end, false_end = end_of_arm(if_true), end_of_arm(if_false)
        tail = true_end.target
        if false_end.target is not tail or not tail.phis or self._is_predictable(head):
            return False
        arms = [end.source for end in (true_end, false_end) if end.source is not head]
        speculated = _instructions_of(arms)
        is_profiled, has_guards = (
            if_true.weight != if_false.weight,
            any(each.op is GUARD for each in speculated),
        )
        if len(speculated) > MAX_WORK * (2 if has_guards else 1) or (has_guards and not is_profiled):
            return False
        above = _above(head.terminator)
        if not all(_is_safe(value, above) and value not in self.guards for value in speculated):
            return False
        choices = list(zip(true_end.inputs(), false_end.inputs(), strict=True))
        can_wait = is_profiled and self._only_accumulates(head, tail, arms)
        if not self._pays(head.terminator.args[0], above, speculated, choices, can_wait):
            return False
        if not self._fn.fire("if_convert"):
            return False

        branch = head.terminator
        for value in speculated:
            if value.op is GUARD:
                opposite = self._fn.insert(branch, ops.XOR, I1, [branch.args[0], self._fn.boolean(True)])
                self.guards[value] = opposite, value.block is if_true.target
            value.unlink()
            value.place_before(branch)
        merged = [
            one if one is other else self._fn.insert(branch, SELECT, one.type, [branch.args[0], one, other])
            for one, other in choices
        ]
        keep_only(self._fn, if_true)
        if_true.redirect(tail, merged)
        for arm in arms:
            cut_off(arm)
        if len(tail.preds) == 1 and len(_instructions_of([tail])) > MAX_WORK:
            self.long_tails.append(tail)
        elif len(tail.preds) == 1:
            absorb(head, tail)
        return True

    def _is_predictable(self, head: Block) -> bool:
        one, other = head.succs[0].weight, head.succs[1].weight
        loop = self.loops.innermost(head)
        is_invariant = loop is not None and not self.loops.contains(loop, head.terminator.args[0].block)
        return is_invariant or max(one, other) > MAX_BIAS * min(one, other)

    def _only_accumulates(self, head: Block, tail: Block, arms: list[Block]) -> bool:
        """Whether only this same choice waits for its results in the loop, as with a count or a minimum."""
        loop, condition = self.loops.innermost(head), head.terminator.args[0]
        pending = tail.phis.copy()
        seen = {phi.id for phi in pending}
        while loop is not None and pending and len(seen) <= LOOK_BACK:
            for user in pending.pop().users:
                if user.id in seen or not self.loops.contains(loop, user.block):
                    continue
                if user.op is ops.PHI:
                    seen.add(user.id)
                    pending.append(user)
                elif user.op is not ops.FRAME_STATE and user is not condition and user.block not in arms:
                    return False
        return not pending

    def _pays(
        self,
        condition: Value,
        above: list[Value],
        speculated: list[Value],
        choices: list[tuple[Value, Value]],
        can_wait: bool,
    ) -> bool:
        depths: dict[int, int] = {}
        for value in above + speculated:
            start = max([depths.get(arg.id, 0) for arg in value.args], default=0)
            depths[value.id] = start + _LATENCIES.get(value.op, 1)
        work = sum([(_LATENCIES.get(value.op, 1) + 2) // 3 for value in speculated])
        for one, other in choices:
            if one is not other:
                latency = self._target.float_select_latency if one.type.is_float else 1
                soonest = min(depths.get(one.id, 0), depths.get(other.id, 0))
                latest = max(depths.get(one.id, 0), depths.get(other.id, 0), depths.get(condition.id, 0))
                if latest + latency - soonest > MISPREDICTION // 2 and not can_wait:
                    return False
                work += latency
        return work <= MAX_WORK


def _instructions_of(arms: list[Block]) -> list[Value]:
    """It stops as soon as they are too many."""
    values: list[Value] = []
    for arm in arms:
        value = arm.first
        while value is not None and value.next is not None and len(values) <= 2 * MAX_WORK:
            values.append(value)
            value = value.next
    return values


def _above(branch: Value) -> list[Value]:
    """The last few instructions before it, back to one that could unmap memory."""
    values: list[Value] = []
    value = branch.prev
    while value is not None and len(values) < LOOK_BACK and (value.op is STORE or not value.effects.writes):
        values.append(value)
        value = value.prev
    values.reverse()
    return values


def _is_safe(value: Value, above: list[Value]) -> bool:
    """A load is, if the same bytes have just been touched or are surely there."""
    if value.op is not LOAD:
        if value.op is GUARD:
            return value.type is VOID and not value.args[0].is_constant and not value.flags & LOOP_ENTRY
        return value.op.traits & (PURE | MAY_TRAP) == PURE
    pointer, size = value.args[0], value.type.size
    if value.flags & VOLATILE:
        return False
    for access in above:
        if (access.op is LOAD or access.op is STORE) and access.args[0] is pointer:
            if size <= (access if access.op is LOAD else access.args[1]).type.size:
                return True
    base, offset = split_offset(pointer)
    variable = base.aux
    if base.op is ADDR and isinstance(variable, Variable) and variable.is_final:
        return 0 <= base.imm + offset <= variable.size - size
    return base.op is SLOT and 0 <= offset <= base.imm - size
