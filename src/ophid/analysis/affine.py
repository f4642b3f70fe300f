"""An address in a loop as `base + invariants + counter * slope + offset`, all modulo 2 ** 64."""

from typing import Final, final

from ophid.analysis.counters import Counter, InnerLoop, sum_behind
from ophid.ir.graph import Value
from ophid.ir.ops import CONST, MUL, PTRADD, SHL, SUB
from ophid.ir.states import unguarded
from ophid.ir.types import PTR

MAX_NODES: Final = 16
MAX_SHIFT: Final = 24
MAX_FACTOR: Final = 1 << MAX_SHIFT


@final
class Term:
    """`value * factor`, and that times `stride` if there is one."""

    def __init__(self, value: Value, factor: int, stride: Value | None) -> None:
        self.value = value
        self.factor = factor
        self.stride = stride

    def key(self) -> tuple[int, int, int]:
        return self.value.id, self.factor, -1 if self.stride is None else self.stride.id


@final
class Affine:
    def __init__(self, base: Value, counter: Counter, moving: Term, fixed: list[Term], offset: int) -> None:
        self.base = base
        self.counter = counter
        self.moving = moving  # The counter's term.
        self.fixed = fixed  # In the order of their keys.
        self.offset = offset


def affine_form(loop: InnerLoop, counters: dict[int, Counter], address: Value) -> Affine | None:
    """`counters` has the loop's integer counters, by the numbers of their phis."""
    base: Value | None = None
    moving: list[Term] = []
    fixed: list[Term] = []
    offset = 0
    pending = [Term(address, 1, None)]
    for _ in range(MAX_NODES):
        term = pending.pop()
        value = term.value = unguarded(term.value)
        if value.op is CONST and value.type is not PTR:
            if term.stride is None:
                offset += value.imm * term.factor
            else:
                fixed.append(Term(term.stride, value.imm * term.factor, None))
        elif value.id in counters:
            moving.append(term)
        elif not loop.is_invariant(value):
            if not _expand(loop, term, pending):
                return None
        elif value.type is PTR:
            base = value
        else:
            fixed.append(term)
        if not pending:
            break
    if pending or base is None or len(moving) != 1:
        return None
    fixed.sort(key=Term.key)
    return Affine(base, counters[moving[0].value.id], moving[0], fixed, offset)


def _expand(loop: InnerLoop, term: Term, parts: list[Term]) -> bool:
    """Append the terms that add up to `term`, if it is linear in its operands."""
    value, factor, stride = term.value, term.factor, term.stride
    op = value.op
    total = value if op is SUB or op is PTRADD else sum_behind(value)
    if total is not None:
        parts.append(Term(total.args[0], factor, stride))
        parts.append(Term(total.args[1], -factor if op is SUB else factor, stride))
        return True
    if op is not MUL and op is not SHL:
        return False
    left, right = value.args[0], value.args[1]
    if op is MUL and loop.is_invariant(left):
        left, right = right, left
    if right.op is CONST and (op is MUL or 0 <= right.imm < MAX_SHIFT):
        factor *= right.imm if op is MUL else 1 << right.imm
    elif op is MUL and stride is None and loop.is_invariant(right):
        stride = right
    else:
        return False
    parts.append(Term(left, factor, stride))
    return 0 < abs(factor) < MAX_FACTOR
