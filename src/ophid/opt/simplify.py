"""Folding, rewrite rules, value numbering and the removal of unused values, on one worklist."""

from typing import Final, final

from ophid.analysis.initializers import constant_loaded
from ophid.ir.dominators import dominators_of
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, Value
from ophid.ir.numbering import ValueTable
from ophid.ir.ops import BR, COMMUTES, COMPARES, CONST, DELETED, GUARD, LOAD, PARAM, PHI, PURE, STORE, XOR
from ophid.opt import byte_moves, simplify_rules
from ophid.opt.rewriter import Rewriter

STEPS: Final = (
    "fold",
    "number",
    "unused_value",
    "constant_right",
    "constant_load",
    "branch_on_not",
    "true_guard",
)
RULES: Final[tuple[str, ...]] = (*STEPS, *byte_moves.RULES, *simplify_rules.RULES)
UNSEEN: Final = -1


def simplify(fn: Function) -> None:
    """Visit each value after its operands, and again whenever one of them is replaced.

    %a = mul %x, 8            %a = shl %x, 3
    %b = shl %x, 3      =>    ret 0
    ret (sub %a, %b)          (and then %a goes too)
    """
    _Simplifier(fn).run()


@final
class _Simplifier:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.dominators = dominators_of(fn)
        self.rewriter = Rewriter(fn)
        self.known = ValueTable()
        self.work: list[Value] = []
        self.is_queued = [False] * fn.value_count
        self.position = [UNSEEN] * fn.value_count  # Never falls along a block. New values share their root's.

    def run(self) -> None:
        count = 0
        for block in self.dominators.preorder:
            for value in block.phis + block.instructions():
                self.position[value.id] = count
                count += 1
                self._visit(value)
                while self.work:
                    again = self.work.pop()
                    self.is_queued[again.id] = False
                    self._visit(again)

    def _queue(self, value: Value) -> None:
        if not value.is_constant and self.position[value.id] != UNSEEN and not self.is_queued[value.id]:
            self.is_queued[value.id] = True
            self.work.append(value)

    def _visit(self, value: Value) -> None:
        op = value.op
        if op is DELETED or op is PARAM:
            return
        if not value.users and not value.is_required:
            if self.fn.fire("unused_value"):
                self._delete(value)
        elif op.traits & PURE:
            self._simplify_pure(value)
        elif op is PHI:
            self._simplify_phi(value)
        elif op is LOAD:
            self._replace_if(value, constant_loaded(self.fn, value, value.args[0]), "constant_load")
        elif op is STORE:
            self._simplify_store(value)
        elif op is BR:
            self._simplify_branch(value)
        elif op is GUARD and _is_true(value.args[0]) and not value.flags & LOOP_ENTRY:
            self._replace_if(value, value.args[-1], "true_guard")

    def _simplify_pure(self, value: Value) -> None:
        args = value.args
        if self._replace_if(value, fold(self.fn, value.op, value.type, args, value.imm), "fold"):
            return
        is_reversible = value.op.traits & (COMMUTES | COMPARES) != 0
        if (
            is_reversible
            and args[0].is_constant
            and not args[1].is_constant
            and self.fn.fire("constant_right")
        ):
            args.reverse()
            value.op = value.op.swapped
        self.rewriter.root = value
        result = simplify_rules.rewrite(self.rewriter, value) or byte_moves.gather_bytes(self.rewriter, value)
        if result is None:
            self._number(value)
        else:
            self._rewrite(value, result)

    def _simplify_store(self, store: Value) -> None:
        self.rewriter.root = store
        result = byte_moves.scatter_bytes(self.rewriter, store)
        if result is not None:
            self._rewrite(store, result)

    def _rewrite(self, value: Value, result: Value) -> None:
        """Replace it by what the rewriter has built."""
        for _ in range(len(self.position), self.fn.value_count):
            self.position.append(self.position[value.id])
            self.is_queued.append(False)
        if not result.name and not result.is_constant:
            result.name = value.name
        self._replace(value, result)
        while self.rewriter.made:  # Last in, so that operands come out first.
            self._queue(self.rewriter.made.pop())

    def _simplify_phi(self, phi: Value) -> None:
        sole: Value | None = None
        for arg in phi.args:
            if arg is not phi and arg is not sole:
                if sole is not None:
                    return
                sole = arg
        self._replace_if(phi, sole, "fold")

    def _simplify_branch(self, branch: Value) -> None:
        condition = branch.args[0]
        if condition.op is XOR and _is_true(condition.args[1]) and self.fn.fire("branch_on_not"):
            branch.set_arg(0, condition.args[0])
            branch.block.set_succs(branch.block.succs[::-1])
            self._queue(condition)

    def _number(self, value: Value) -> None:
        twin = self.known.find(value.op, value.type, value.args, value.imm, value.aux)
        if twin is None or twin is value or not self._dominates(twin, value):
            self.known.add(value)
            if twin is not None and twin is not value and self._dominates(value, twin):
                self._queue(twin)
        elif self.fn.fire("number"):
            twin.flags &= value.flags  # One value now stands for both, so only the shared promises hold.
            self._replace(value, twin)

    def _dominates(self, above: Value, below: Value) -> bool:
        if above.block is not below.block:
            return self.dominators.dominates(above.block, below.block)
        position = self.position[above.id]
        if position != self.position[below.id]:
            return position < self.position[below.id]
        earlier = below.prev
        while earlier is not None and earlier is not above and self.position[earlier.id] == position:
            earlier = earlier.prev
        return earlier is above

    def _replace_if(self, value: Value, result: Value | None, step: str) -> bool:
        if result is None or not self.fn.fire(step):
            return False
        self._replace(value, result)
        return True

    def _replace(self, value: Value, result: Value) -> None:
        for user in value.users:
            self._queue(user)
        value.replace_uses(result)
        self._delete(value)

    def _delete(self, value: Value) -> None:
        args = value.args
        value.delete()
        for arg in args:
            if len(arg.users) == 1:  # Rules that want a single use may apply now.
                self._queue(arg.users[0])
        for arg in args:
            if not arg.users:
                self._queue(arg)


def _is_true(condition: Value) -> bool:
    return condition.op is CONST and condition.imm != 0
