"""Type inference (after V8's and dx's): the kinds of every value, as a lattice of the sparse solver.

    loop: %i = phi [0, entry], [%j, loop]    =>    loop: %i = phi [0, entry], [%j, loop]    ; INT_NATURAL
          %c = check %i          ; INT64                 %j = %i + 1                        ; INT_NATURAL
          %j = %c + 1

Feedback adds a check; only a proof removes one.
"""

from __future__ import annotations

from typing import Final, final

from ophid.analysis.dataflow import Flow, Lattice
from ophid.ir.cfg import keep_only, remove_unreachable, reverse_postorder, split_after
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import BR, CONST, GUARD, PARAM, UNREACHABLE
from ophid.ir.types import REF, VOID
from ophid.python.kinds import INT, INT64, INT_NATURAL, INT_NEGATIVE, NOTHING, UINT64
from ophid.python.ops import BOX, CHECK, HAS_KINDS, INT_ARITHMETIC, REFINE
from ophid.python.passes import operations
from ophid.python.passes.forms import fits_word, int_constant, is_natural, is_signed, is_unsigned, kinds_of
from ophid.python.passes.operations import Operator
from ophid.python.passes.wrapping import plan_of

# The facts of a `has_kinds`.
MAY_HOLD: Final = 1
MAY_FAIL: Final = 2


@final
class Kinds(Lattice):
    def __init__(self, fn: Function) -> None:
        self.facts = [NOTHING] * fn.value_count

    def of(self, value: Value) -> int:
        return kinds_of(value) if value.is_constant or value.op is PARAM else self.facts[value.id]

    def evaluate(self, value: Value) -> bool:
        op = value.op
        if op is HAS_KINDS:
            known = self.of(value.args[0])
            fact = (MAY_HOLD if known & value.imm else 0) | (MAY_FAIL if known & ~value.imm else 0)
        elif value.type is not REF:
            return False
        elif op is CHECK or op is REFINE:
            fact = self.of(value.args[0]) & value.imm
        elif op is INT_ARITHMETIC:
            plan = plan_of(value)
            left, right = self.of(value.args[0]) & plan.left, self.of(value.args[1]) & plan.right
            fact = range_of(plan.operator, left, right, int_constant(value.args[1])) & plan.result
        elif op is BOX and value.imm & INT and value.args[0].op is CONST and value.args[0].imm >= 0:
            fact = INT_NATURAL
        else:
            fact = kinds_of(value)
        return self._widen(value, fact)

    def merge(self, phi: Value, inputs: list[Value], changes: int) -> bool:
        if phi.type is not REF:
            return False
        fact = NOTHING
        for arg in inputs:
            fact |= self.of(arg)
        return self._widen(phi, fact)

    def exits(self, terminator: Value) -> list[Edge]:
        edges, condition = terminator.block.succs, terminator.args[0]
        if terminator.op is not BR or condition.op is not HAS_KINDS:
            return edges
        fact = self.facts[condition.id]
        return [edges[index] for index in range(2) if fact & (MAY_FAIL if index else MAY_HOLD)]

    def _widen(self, value: Value, fact: int) -> bool:
        old = self.facts[value.id]
        self.facts[value.id] = old | fact
        return fact & ~old != 0


def range_of(operator: Operator, left: int, right: int, constant: int | None) -> int:
    """The kinds of an exact result. `constant` is the right operand, if that is known."""
    if left == NOTHING or right == NOTHING:
        return NOTHING
    if operator is operations.BIT_AND:
        if is_natural(left) or is_natural(right):
            return INT_NATURAL
        if is_unsigned(left) or is_unsigned(right):
            return UINT64
        return INT64 if is_signed(left | right) else INT
    if operator is operations.BIT_OR or operator is operations.BIT_XOR:
        return left | right | INT_NATURAL if fits_word(left | right) else INT
    if operator is operations.SHIFT_RIGHT:
        if is_unsigned(left) and constant is not None and constant >= 1:
            return INT_NATURAL
        return left | INT_NATURAL if fits_word(left) else INT
    if operator is operations.MODULO:
        return right | INT_NATURAL if fits_word(right) else INT
    if operator is operations.FLOOR_DIVIDE:
        if is_unsigned(left | right):
            return INT_NATURAL if constant is not None and constant >= 2 else left | INT_NATURAL
        return INT64 if is_signed(left) and is_natural(right) else INT
    if operator is operations.ABSOLUTE:
        return left if is_unsigned(left) else UINT64 if is_signed(left) else INT & ~INT_NEGATIVE
    if operator is operations.MINUS:
        return INT64 if is_natural(left | right) else INT
    return INT & ~INT_NEGATIVE if is_unsigned(left | right) else INT


def infer_kinds(fn: Function) -> Kinds:
    lattice = Kinds(fn)
    Flow(fn, lattice)
    return lattice


def apply_kinds(fn: Function, lattice: Kinds) -> None:
    """Record the kinds in `imm`, and remove the tests that they decide, with the code that cannot run."""
    proved = []
    for block in reverse_postorder(fn):
        for phi in block.phis:
            if phi.type is REF:
                phi.imm = lattice.facts[phi.id]
        for value in block.instructions():
            fact = lattice.facts[value.id]
            if value.op is HAS_KINDS:
                if fact == MAY_HOLD or fact == MAY_FAIL:
                    fn.tally.note("decided_test")
                    value.replace_with(fn.boolean(fact == MAY_HOLD))
            elif value.op is BR and value.args[0].op is CONST:
                keep_only(fn, block.succs[0 if value.args[0].imm else 1])
            elif value.type is REF:
                if fact == NOTHING:
                    _cut(fn, block, value)
                    break
                value.imm = fact
                if value.op is CHECK and lattice.of(value.args[0]) == fact:
                    proved.append(value)
    for check in proved:
        if fn.fire("proved_check"):
            check.replace_with(check.args[0])
    remove_unreachable(fn)


def _cut(fn: Function, block: Block, value: Value) -> None:
    """No value arrives here: a guess is sure to fail, or control never comes."""
    stop = fn.insert(value, UNREACHABLE, VOID, [])
    if value.op is CHECK or value.op is INT_ARITHMETIC:
        guard = fn.insert(stop, GUARD, VOID, [fn.boolean(False), value.args[1 if value.op is CHECK else 2]])
        guard.aux = value.aux if value.op is CHECK else plan_of(value).guess
    split_after(fn, stop)
