"""Removes the tests, checks and conversions that ranges and dominating conditions show to be needless.

loop: %i = phi [0, entry], [%j, body]              loop: %i = phi [0, entry], [%j, body]
      br (slt %i, %n), body, done                        br (slt %i, %n), body, done
body: guard (ult %i, %n)                     =>    body: %j = add nsw %i, 1
      %j, %overflow = sadd_checked %i, 1
      guard (not %overflow)
"""

from typing import Final, final

from ophid.analysis.conditions import Conditions
from ophid.analysis.interval_arithmetic import exact_result, fits
from ophid.analysis.intervals import Range
from ophid.analysis.ranges import Ranges
from ophid.analysis.relations import Relations
from ophid.ir import ops
from ophid.ir.cfg import keep_only, remove_unreachable
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, NSW, NUW, Block, Edge, Value
from ophid.ir.ops import (
    BR,
    CHECKED,
    COMPARES,
    CONST,
    GUARD,
    PURE,
    SELECT,
    SWITCH,
    Op,
    is_signed_checked,
    unchecked,
)
from ophid.ir.states import unguarded
from ophid.ir.types import I1, I32, I64

RULES: Final = (
    "known_branch",
    "known_guard",
    "known_operand",
    "known_value",
    "known_case",
    "mirror_phi",
    "narrow_division",
    "needless_operation",
    "no_overflow",
    "no_wrap",
    "known_sign",
)
MAX_USERS: Final = 16
_ORDERED: Final = (ops.FOLT, ops.FOLE, ops.FOGT, ops.FOGE)


def apply_ranges(fn: Function) -> None:
    _Pass(fn).run()


@final
class _Pass:
    """It works upward, so whatever a question leads to is still as the analyses saw it."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.dominators = dominators_of(fn)
        self.conditions = Conditions(fn, self.dominators)
        self.ranges = Ranges(fn, self.conditions)
        self.relations = Relations(self.conditions, self.ranges)
        self.point = 0
        self.decided: list[Edge] = []
        self.dead_cases: list[Edge] = []

    def run(self) -> None:
        for block in reversed(self.dominators.preorder):
            if self.ranges.flow.is_reached(block):
                for value in reversed(block.instructions()):
                    if value.op is not ops.DELETED:
                        self.point = self.conditions.point(value)
                        self._visit(value)
                for phi in block.phis.copy():
                    if phi.type.is_int:
                        self._visit_phi(phi)
        self._remove_edges()

    def _visit(self, value: Value) -> None:
        op = value.op
        if op is BR:
            truth = self._truth(value.args[0])
            if truth.is_single and self.fn.fire("known_branch"):
                self.decided.append(value.block.succs[0 if truth.low != 0 else 1])
        elif op is SWITCH:
            self._visit_switch(value.block)
        elif op is GUARD:
            self._visit_guard(value)
        elif op.traits & CHECKED:
            self._visit_checked(value)
        elif op.traits & PURE and value.type.bits > 0 and value.users:
            self._visit_pure(value)

    def _truth(self, test: Value) -> Range:
        """A compare may be decided where it is used, though not where it was made."""
        known = self.ranges.at(test, self.point)
        if test.op is ops.FORD and test.args[0] is test.args[1] and self._is_ordered(test.args[0]):
            return Range(-1, -1)
        if known.is_single or not test.op.traits & COMPARES or test.args[0].type.is_float:
            return known
        return self.relations.decide(test.op, test.args[0], test.args[1], self.point)

    def _is_ordered(self, number: Value) -> bool:
        """Whether a float or its magnitude has passed a compare that a NaN would fail."""
        users = number.users[:MAX_USERS]
        tests = users + [test for user in users if user.op is ops.FABS for test in user.users[:MAX_USERS]]
        return any(test.op in _ORDERED and self.ranges.at(test, self.point).high < 0 for test in tests)

    def _holds(self, compare: Op, left: Value, right: Value) -> bool:
        return self.relations.decide(compare, left, right, self.point).high < 0

    def _replace(self, value: Value, result: Value, step: str) -> None:
        if self.fn.fire(step):
            value.replace_with(result)

    # Control flow.

    def _visit_switch(self, block: Block) -> None:
        feasible = [edge for edge in block.succs if self.ranges.flow.is_feasible(edge)]
        if len(feasible) < len(block.succs) and self.fn.fire("known_case"):
            self.dead_cases += [edge for edge in block.succs if not self.ranges.flow.is_feasible(edge)]
            block.set_succs(feasible)  # If the default goes, a case takes its place.

    def _remove_edges(self) -> None:
        for edge in self.decided:
            keep_only(self.fn, edge)
        for edge in self.dead_cases:
            edge.detach()
        if self.decided or self.dead_cases:
            remove_unreachable(self.fn)

    def _visit_guard(self, guard: Value) -> None:
        if guard.flags & LOOP_ENTRY or self._truth(guard.args[0]).high == 0:
            return
        self._replace(guard, self._checked_before(guard), "known_guard")

    def _checked_before(self, guard: Value) -> Value:
        """What relied on a repeated guard must now rely on the first one, and on no unrelated one."""
        test, operand = guard.args[0], guard.args[-1]
        causes = self.conditions.about(test, self.point)
        if test.op.traits & COMPARES:
            about_left = self.conditions.about(test.args[0], self.point)
            causes = causes + [
                each for each in about_left if each.op is test.op and each.bound is test.args[1]
            ]
        for condition in causes:
            first = condition.cause
            if first.op is GUARD and len(first.args) == 3 and unguarded(first) is unguarded(operand):
                return first
        return unguarded(operand) if operand.type.is_int else operand

    def _visit_phi(self, phi: Value) -> None:
        known, head = self.ranges.of(phi), self.dominators.parent(phi.block)
        if known.is_single:
            self._replace(phi, self.fn.const(phi.type, known.low), "known_value")
        elif len(head.succs) > 1 and head.terminator.args[0].type is phi.type:
            tested = head.terminator.args[0]
            if self._mirrors(phi, tested, 0):
                self._replace(phi, tested, "mirror_phi")
            elif phi.type is I1 and self._mirrors(phi, tested, -1) and self.fn.fire("mirror_phi"):
                opposite = self.fn.new_value(ops.XOR, I1, [tested, self.fn.boolean(True)], 0, None, phi.loc)
                phi.block.prepend(opposite)
                phi.replace_with(opposite)

    def _mirrors(self, phi: Value, tested: Value, flipped: int) -> bool:
        """Whether each input is the constant that `tested` is on its edge."""
        for edge in phi.block.preds:
            arg = phi.args[edge.index]
            if arg is not tested or flipped:
                if arg.op is not CONST:
                    return False
                known = self.ranges.at(tested, self.conditions.point_on(edge))
                if not known.is_single or known.low != arg.imm ^ flipped:
                    return False
        return True

    # Arithmetic.

    def _visit_checked(self, checked: Value) -> None:
        if not self.ranges.never_overflows(checked) or not self.fn.fire("no_overflow"):
            return
        plain = self.fn.insert(checked, unchecked(checked.op), checked.args[0].type, checked.args.copy())
        plain.flags = NSW if is_signed_checked(checked.op) else NUW
        for result in checked.users.copy():
            result.replace_with(plain if result.imm == 0 else self.fn.boolean(False))
        checked.delete()

    def _visit_pure(self, value: Value) -> None:
        op, args = value.op, value.args
        known = self._truth(value) if value.type is I1 else self.ranges.of(value)
        if known.is_single:
            self._replace(value, self.fn.const(value.type, known.low), "known_value")
        elif op is SELECT:
            truth = self._truth(args[0])
            if truth.is_single:
                self._replace(value, args[1 if truth.low != 0 else 2], "known_operand")
        elif args and args[0].type.is_int and not op.traits & COMPARES:
            first, last = self.ranges.at(args[0], self.point), self.ranges.at(args[-1], self.point)
            same = self._equal_operand(value, first, last)
            if same is not None:
                self._replace(value, same, "needless_operation")
            elif op is ops.ADD or op is ops.SUB or op is ops.MUL:
                self._promise(value, first, last)
            elif first.low >= 0 and last.low >= 0:
                self._use_sign(value, max(first.high, last.high))

    def _equal_operand(self, value: Value, a: Range, b: Range) -> Value | None:
        op, first, last = value.op, value.args[0], value.args[-1]
        if op is ops.AND:
            return first if a.possible_bits & ~b.must == 0 else None
        if op is ops.OR:
            return first if b.possible_bits & ~a.must == 0 else None
        if op is ops.ABS:
            return first if a.low >= 0 else None
        if op is ops.UREM or op is ops.SREM:
            return first if a.low >= 0 and self._holds(ops.SLT, first, last) else None
        if op is ops.SMIN or op is ops.SMAX or op is ops.UMIN or op is ops.UMAX:
            at_most = ops.SLE if op is ops.SMIN or op is ops.SMAX else ops.ULE
            wins = at_most if op is ops.SMIN or op is ops.UMIN else at_most.swapped
            return (
                first if self._holds(wins, first, last) else last if self._holds(wins, last, first) else None
            )
        if (op is ops.SEXT or op is ops.ZEXT) and first.op is ops.TRUNC and first.args[0].type is value.type:
            wide = self.ranges.at(first.args[0], self.point)
            if op is ops.SEXT:
                return first.args[0] if fits(wide, first.type) else None
            return first.args[0] if wide.low >= 0 and wide.high >> first.type.bits == 0 else None
        return None

    def _promise(self, value: Value, a: Range, b: Range) -> None:
        flags = value.flags
        if not flags & NSW and fits(exact_result(value.op, a, b), value.type):
            flags |= NSW
        if flags & NSW and b.low >= 0 and a.low >= (b.high if value.op is ops.SUB else 0):
            flags |= NUW
        if value.op is ops.ADD and b.is_single and b.low == 1:  # What is below anything is not the largest.
            if any(each.op is ops.ULT for each in self.conditions.about(value.args[0], self.point)):
                flags |= NUW
        if flags != value.flags and self.fn.fire("no_wrap"):
            value.flags = flags

    def _use_sign(self, value: Value, largest: int) -> None:
        """No operand is negative, so the cheaper of the signed and the unsigned operation will do."""
        fn, cheaper = self.fn, self._cheaper(value)
        if cheaper is not value.op and fn.fire("known_sign"):
            fn.change_op(value, cheaper)
        is_division = value.op is ops.UDIV or value.op is ops.UREM
        if (
            is_division
            and value.type is I64
            and largest >> 32 == 0
            and not value.args[1].is_constant
            and fn.fire("narrow_division")
        ):
            halves = [fn.insert(value, ops.TRUNC, I32, [arg]) for arg in value.args]
            value.replace_with(fn.insert(value, ops.ZEXT, I64, [fn.insert(value, value.op, I32, halves)]))

    def _cheaper(self, value: Value) -> Op:
        op = value.op
        if op is ops.SDIV or op is ops.SREM:
            return ops.UDIV if op is ops.SDIV else ops.UREM
        if op is ops.ASHR:
            return ops.LSHR
        if op is ops.UITOFP:
            return ops.SITOFP
        if op is ops.SEXT:
            # Widening removes the extensions of counters. And no value should be extended both ways.
            operand = value.args[0]
            may_count = operand.op is ops.PHI or operand.flags & NSW != 0 or operand.op is ops.ADD
            return ops.ZEXT if not may_count and self.ranges.of(operand).low >= 0 else op
        return op
