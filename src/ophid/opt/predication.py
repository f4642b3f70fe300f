"""Loop predication: what a guard asks of a counter on every trip is asked of its two ends, before the loop.

    loop: poll; br (%i < %n), body, done              guard (0 <= %start + %k); guard (%n - 1 + %k < %length)
    body: guard (%i + %k u< %length)          =>      guard (%n - 1 - %start <= 10000000)
          ...                                   loop: br (%i < %n), body, done

A linear function has its extremes at the ends, so if it neither overflows nor leaves its bounds there, it
does so nowhere. Each end is tested on one side only, which a loop that makes no trip is likely to pass too.
The new guards are linear in the counters of the loop around, and so go on rising.

They may fail where the loop would not have, as when it breaks early. That is only an exit, with the state of
the poll on entry. A loop that is sure to end soon needs no poll at all.
"""

import math
from typing import Final, final

from ophid.analysis.counters import sum_behind
from ophid.analysis.loops import Loop, Loops, loops_of
from ophid.ir import ops
from ophid.ir.cfg import split_edge
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import (
    CHECKS_BOUNDS,
    HAS_ENDED,
    INBOUNDS,
    MAY_PREDICATE,
    MAY_REPLAY,
    NSW,
    VOLATILE,
    Block,
    Value,
)
from ophid.ir.ops import ADD, BR, CHECKED, COMPARES, CONST, GUARD, MUL, PROJ, SUB, Op
from ophid.ir.states import unguarded
from ophid.ir.types import I1, I64, TUPLE, VOID
from ophid.opt.edge_copies import copy_along, pure_operands
from ophid.opt.hoist import MAX_STATE
from ophid.opt.loop_form import add_preheaders
from ophid.opt.replay import exits_of, postpone_tests
from ophid.opt.speculation import has_polls, is_vouched_for, poll_of

RULES: Final = ("predicate_guard", "drop_poll", "postpone_test")
MAX_UNPOLLED: Final = 1 << 27  # Instructions: a few hundredths of a second.
MAX_BRIEF: Final = 500  # Of a loop that leaves the one around it enough trips to do without a poll too.
SLOW_COST: Final = 40  # Of a division, or a call such as `exp`.
MAX_DEPTH: Final = 10  # Of an expression.
MAX_GUARDS: Final = 64  # For one loop.
_CHECKED: Final[dict[Op, Op]] = {ADD: ops.SADD_CHECKED, SUB: ops.SSUB_CHECKED, MUL: ops.SMUL_CHECKED}
_SIGNED: Final[dict[Op, Op]] = {ops.ULT: ops.SLT, ops.ULE: ops.SLE, ops.UGT: ops.SGT, ops.UGE: ops.SGE}


def predicate_loops(fn: Function) -> None:
    """Each poll must still be at the top of its loop, and what is invariant must have left."""
    if not has_polls(fn):
        return
    loops = loops_of(fn)
    willing = [loop for loop in loops.loops if _willing_poll(loop.header) is not None]
    exits = [edge for loop in willing if not loop.children for edge in exits_of(loops, loop)]
    add_preheaders(fn, loops, willing)
    for edge in exits:
        if len(edge.target.preds) > 1:
            split_edge(fn, edge)
    dominators, loops = dominators_of(fn), loops_of(fn)
    nest = _Nest(loops)
    for loop in reversed(loops.loops):
        poll = _willing_poll(loop.header)
        state = None if poll is None else pure_operands(poll.args[1], loop.header, dominators, MAX_STATE)
        if poll is not None and state is not None:
            _Predicator(fn, loop, poll, state, nest).run(dominators)


def _willing_poll(header: Block) -> Value | None:
    poll = poll_of(header)
    return poll if poll is not None and poll.flags & MAY_PREDICATE else None


@final
class _Nest:
    """What inner loops hand on to those around them."""

    def __init__(self, loops: Loops) -> None:
        self.loops = loops
        self.made: set[int] = set()  # The guards that are predicates already.
        self.costs = [MAX_UNPOLLED] * len(loops.loops)  # At most, of a loop with no poll.


@final
class _Line:
    """A value that changes by `slope` on each trip, which is a NaN if it is not a constant."""

    def __init__(self, slope: float, op: Op, operands: list["_Line"], ends: list[Value]) -> None:
        self.slope = slope
        self.op = op
        self.operands = operands
        self.ends = ends  # Its first and its last value, once they have been emitted.
        self.depth: int = 1 + max([each.depth for each in operands], default=0)


def _fixed(value: Value) -> _Line:
    return _Line(0.0, ADD, [], [value, value])


def _combined(op: Op, left: _Line, right: _Line) -> _Line | None:
    if op is not MUL:
        slope = left.slope + right.slope if op is ADD else left.slope - right.slope
    elif left.slope == 0 and right.slope != 0:
        return _combined(op, right, left)
    elif right.slope != 0:
        return None
    elif left.slope == 0 or (not right.operands and right.ends[0].op is CONST):
        slope = left.slope and left.slope * right.ends[0].imm
    else:
        slope = math.nan
    line = _Line(slope if abs(slope) < 2.0**40 else math.nan, op, [left, right], [])
    return line if line.depth <= MAX_DEPTH else None


@final
class _Predicator:
    def __init__(self, fn: Function, loop: Loop, poll: Value, state: list[Value], nest: _Nest) -> None:
        self.fn = fn
        self.loops = loops = nest.loops
        self.loop = loop
        self.poll = poll
        self.state_operands = state
        self.state: Value | None = None
        self.nest = nest
        self.entry = next(edge for edge in loop.header.preds if not loops.contains(loop, edge.source))
        self.backs = [edge for edge in loop.header.preds if edge is not self.entry]
        self.out = Emitter(fn, self.entry.source)
        self.out.loc = poll.loc
        self.demanded: set[int] = set()
        self.lines: dict[int, _Line] = {}
        self.counted: set[int] = set()  # What is computed from the counters, linear or not.
        self.span: _Line | None = None  # At least the number of trips, less one.
        self.provisos: list[tuple[Op, _Line, _Line]] = []  # Compares that the lines of the counters rely on.
        self.is_tested_first = False  # The header then runs once more than the rest.
        self.is_exact = False  # Whether the counter really takes its last value.

    def run(self, dominators: Dominators) -> None:
        header, jump = self.loop.header, self.entry.source.terminator
        self._find_counters()
        steered: set[int] = set()  # The blocks that run only for some values of the counter.
        chosen: list[Value] = []
        for block in self.loops.blocks(self.loop):
            above = dominators.parent(block)
            if block is not header and (above.id in steered or self._steers(above, block, dominators)):
                steered.add(block.id)
            for value in block.instructions() if self.loops.innermost(block) is self.loop else []:
                if value.op is not GUARD:
                    self._read(value)
                elif block.id not in steered and not (block is header and self.is_tested_first):
                    if len(chosen) < MAX_GUARDS and self._can_predicate(value):
                        chosen.append(value)
        chosen = [guard for guard in chosen if self.fn.fire("predicate_guard")]
        cost = self._cost_of_trip()
        drops_poll = cost < MAX_UNPOLLED and self.fn.fire("drop_poll")
        if not chosen and not drops_poll:
            return
        self.fn.flags |= CHECKS_BOUNDS
        self.state = copy_along(self.fn, self.poll.args[1], self.state_operands, self.entry)
        jump.unlink()
        for op, left, right in self.provisos:
            self._demand(self.out.binary(op, self._ends(left)[0], self._ends(right)[0]))
        for guard in chosen:
            self._predicate(guard.args[0])
        if drops_poll and self.span is not None:
            span = self._ends(self.span)[0]
            self._demand(self.out.binary(ops.SLT, span, self.fn.const(I64, MAX_UNPOLLED // cost)))
            if span.op is CONST and 0 <= span.imm * cost < MAX_BRIEF:
                self.nest.costs[self.loop.index] = (span.imm + 1) * cost
            self.poll.args[0].args[0].flags &= ~VOLATILE
            self.poll.delete()
        self.entry.source.append(jump)
        self._remove(chosen)
        if drops_poll and self.poll.flags & MAY_REPLAY and not self.loop.children:
            postpone_tests(self.fn, self.loops, self.loop, self.poll, self.state)

    # Reading the loop.

    def _find_counters(self) -> None:
        header, latch = self.loop.header, self.backs[0].source
        if not self._count_by(header, True) and len(self.backs) == 1:
            self._count_by(latch, False)
        span = self.span
        for phi in header.phis if span is not None and self.is_exact else []:
            step = None if phi.id in self.lines else self._step_of(phi)
            if span is not None and step is not None and step.op is CONST:
                start = _fixed(phi.args[self.entry.index])
                self._add_counter(
                    phi, step.imm, _combined(ADD, start, _Line(0.0, MUL, [span, _fixed(step)], []))
                )

    def _count_by(self, block: Block, is_first: bool) -> bool:
        """Whether the block ends the loop by a test of a counter, or else of its next value."""
        stays = [self.loops.contains(self.loop, edge.target) for edge in block.succs]
        if block.terminator.op is not BR or stays[0] == stays[1]:
            return False
        test = block.terminator.args[0]
        if not test.op.traits & COMPARES or test.args[0].type is not I64:
            return False
        op, tested, bound = test.op if stays[0] else test.op.inverse, test.args[0], test.args[1]
        if self._is_invariant(tested):
            op, tested, bound = op.swapped, bound, tested
        for phi in self.loop.header.phis if self._is_invariant(bound) else []:
            if unguarded(tested) is unguarded(phi if is_first else phi.args[self.backs[0].index]):
                self.is_tested_first = is_first and self._count(phi, op, _fixed(bound))
                if not is_first and self._count(phi, op, _fixed(bound)) and self.span is not None:
                    self.provisos.append((ops.SGE, self.span, self._constant(0)))  # One trip is always made.
                return self.span is not None
        return False

    def _count(self, phi: Value, op: Op, bound: _Line) -> bool:
        step, start = self._step_of(phi), _fixed(phi.args[self.entry.index])
        rises = op is ops.SLT or op is ops.SLE or op is ops.ULT
        if step is None or not (rises or op is ops.SGT or op is ops.SGE):
            return False
        direction = 1 if rises else -1
        is_strict = op is not ops.SLE and op is not ops.SGE
        is_exact = step is self.fn.const(I64, direction)
        if step.op is CONST and step.imm * direction <= 0:
            return False
        if not (is_exact and is_strict) and not _cannot_wrap(phi.args[self.backs[0].index]):
            return False
        self.is_exact = is_exact
        self.provisos.append((ops.SGT if rises else ops.SLT, _fixed(step), self._constant(0)))
        if op is ops.ULT:
            self.provisos.append((ops.SGE, bound, self._constant(0)))
            self.provisos.append((ops.SGE, start, self._constant(0)))
        last = _Line(0.0, ADD, [bound, self._constant(-direction)], []) if is_strict else bound
        self.span = _Line(0.0, SUB, [last, start] if rises else [start, last], [])
        self._add_counter(phi, direction, last)
        return True

    def _add_counter(self, phi: Value, slope: int, last: _Line | None) -> None:
        if last is not None and abs(slope) < 1 << 30:
            self.lines[phi.id] = _Line(float(slope), ops.PHI, [_fixed(phi.args[self.entry.index]), last], [])
            self.counted.add(phi.id)

    def _step_of(self, phi: Value) -> Value | None:
        following = phi.args[self.backs[0].index]
        if phi.type is not I64 or phi.args[self.entry.index].op is ops.UNDEF:
            return None
        if any(phi.args[edge.index] is not following for edge in self.backs):
            return None
        total = sum_behind(following)
        if total is None or unguarded(total.args[0]) is not phi or not self._is_invariant(total.args[1]):
            return None
        return total.args[1]

    def _constant(self, number: int) -> _Line:
        return _fixed(self.fn.const(I64, number))

    def _is_invariant(self, value: Value) -> bool:
        return value.is_constant or not self.loops.contains(self.loop, value.block)

    def _line(self, value: Value) -> _Line | None:
        while value.op is GUARD and not self._is_invariant(value):
            value = value.args[2]
        return _fixed(value) if self._is_invariant(value) else self.lines.get(value.id)

    def _read(self, value: Value) -> None:
        op, args = value.op, value.args
        if not op.traits & ops.PURE or op is ops.FRAME_STATE:
            return
        if any(unguarded(arg).id in self.counted for arg in args):
            self.counted.add(value.id)
            if not self.is_exact:
                return
        line: _Line | None = None
        if op is PROJ:
            line = self.lines.get(args[0].id) if value.imm == 0 else None
        elif len(args) == 2 and args[0].type is I64:
            left, right = self._line(args[0]), self._line(args[1])
            if op is ops.SHL and args[1].op is CONST and 0 <= args[1].imm < 32:
                op, right = MUL, self._constant(1 << args[1].imm)
            op = ops.unchecked(op) if ops.is_signed_checked(op) else op
            if left is not None and right is not None and op in _CHECKED:
                line = _combined(op, left, right)
        if line is not None:
            self.lines[value.id] = line

    def _steers(self, above: Block, block: Block, dominators: Dominators) -> bool:
        """Whether a test at the end of its dominator may keep it from running where its guards would fail."""
        if len(above.succs) < 2 or (above is self.loop.header and self.is_tested_first):
            return False
        if self.loops.innermost(above) is not self.loop:
            return False
        if len(block.preds) > 1 and all(dominators.dominates(block, edge.source) for edge in self.backs):
            return False
        test = above.terminator.args[0]
        operands = test.args if test.op.traits & COMPARES else [test]
        return test.id in self.counted or all(self._is_invariant(each) for each in operands)

    def _can_predicate(self, guard: Value) -> bool:
        test = guard.args[0]
        checked = _checked_by(test)
        if checked is not None:
            line = self.lines.get(checked.id)
            return line is not None and (line.slope != 0 or guard.id in self.nest.made)
        if not test.op.traits & COMPARES or test.op.traits & ops.COMMUTES or test.args[0].type is not I64:
            return False
        left, right = self._line(test.args[0]), self._line(test.args[1])
        if left is None or right is None or math.isnan(left.slope - right.slope):
            return False
        if test.op in _SIGNED:
            bound = right if test.op is ops.ULT or test.op is ops.ULE else left
            if bound.slope != 0 or any(arg.op is CONST and arg.imm < 0 for arg in test.args):
                return False
        return left.slope != right.slope or guard.id in self.nest.made

    def _cost_of_trip(self) -> int:
        """`MAX_UNPOLLED` if it needs its poll. One that has not been seen to end is likely to be long."""
        is_plain_poll = self.poll.args[0].op is ops.EQ  # It reads one flag.
        if self.span is None or not self.poll.flags & HAS_ENDED or not is_plain_poll:
            return MAX_UNPOLLED
        cost = sum([self.nest.costs[child.index] for child in self.loop.children])
        for block in self.loop.own_blocks:
            for value in block.instructions():
                if value.op is ops.CALL and (value.effects.reads or value.effects.writes):
                    return MAX_UNPOLLED
                is_slow = value.op is ops.CALL or value.op is ops.UDIV or value.op is ops.UREM
                cost += SLOW_COST if is_slow else 1
        return cost

    # Emitting.

    def _predicate(self, test: Value) -> None:
        checked = _checked_by(test)
        if checked is not None:
            self._ends(self.lines[checked.id])
            return
        op, left, right = test.op, self._line(test.args[0]), self._line(test.args[1])
        assert left is not None and right is not None
        if op is ops.SGT or op is ops.SGE or op is ops.UGT or op is ops.UGE:
            op, left, right = op.swapped, right, left
        if op in _SIGNED:
            self._demand_order(ops.SLE, self._constant(0), left)
        self._demand_order(_SIGNED.get(op, op), left, right)

    def _demand_order(self, op: Op, lesser: _Line, greater: _Line) -> None:
        """At the end where they are closest."""
        end = 1 if lesser.slope > greater.slope else 0
        self._demand(self.out.binary(op, self._ends(lesser)[end], self._ends(greater)[end]))

    def _ends(self, line: _Line) -> list[Value]:
        """From here on it is known not to overflow."""
        if not line.ends:
            left, right = self._ends(line.operands[0]), self._ends(line.operands[1])
            if line.op is ops.PHI:
                line.ends = [left[0], right[0]]
            else:
                line.ends = [self._exactly(line.op, left[end], right[end]) for end in range(2)]
        return line.ends

    def _exactly(self, op: Op, left: Value, right: Value) -> Value:
        out = self.out
        if left.op is CONST and op is not SUB:
            left, right = right, left
        if right is self.fn.const(I64, 1 if op is MUL else 0):
            return left
        if left.op is CONST and right.op is CONST and max(abs(left.imm), abs(right.imm)) < 1 << 30:
            return out.binary(op, left, right)
        pair = out.pure(_CHECKED[op], TUPLE, [left, right])
        result = out.pure(PROJ, I64, [pair], 0, 0)
        self._demand(out.binary(ops.XOR, out.pure(PROJ, I1, [pair], 0, 1), self.fn.boolean(True)))
        return result

    def _demand(self, condition: Value) -> None:
        if condition is not self.fn.boolean(True) and condition.id not in self.demanded:
            assert self.state is not None
            self.demanded.add(condition.id)
            guard = self.out.emit(GUARD, VOID, [condition, self.state], self.poll.imm + 2, self.poll.aux)
            self.nest.made.add(guard.id)

    def _remove(self, guards: list[Value]) -> None:
        values = [value for block in self.loop.own_blocks for value in block.instructions()]
        vouched = [load for load in values if load.op is ops.LOAD and is_vouched_for(load)]
        for guard in guards:
            checked = _checked_by(guard.args[0])
            guard.replace_with(guard.args[-1])
            if checked is not None and not (checked.block is self.loop.header and self.is_tested_first):
                plain = self.fn.insert(checked, ops.unchecked(checked.op), I64, checked.args.copy())
                plain.flags = NSW
                checked.replace_results([plain, self.fn.boolean(False)])
                checked.delete()
        for load in vouched:
            if not is_vouched_for(load):  # Its guard has gone, since it holds on every trip and path.
                load.flags |= INBOUNDS


def _checked_by(test: Value) -> Value | None:
    """The arithmetic, if this says that it did not overflow."""
    if test.op is not ops.XOR or test.args[0].op is not PROJ or test.args[1].op is not CONST:
        return None
    source = test.args[0].args[0]
    return source if test.args[1].imm != 0 and source.op.traits & CHECKED else None


def _cannot_wrap(following: Value) -> bool:
    following = unguarded(following)
    if following.op is not PROJ:
        return following.flags & NSW != 0
    tests = [test for flag in following.args[0].users for test in flag.users if _checked_by(test) is not None]
    return any(user.op is GUARD and user.block is following.block for test in tests for user in test.users)
