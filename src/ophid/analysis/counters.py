"""Innermost loops of the plainest shape, and their counters: the basic induction variables."""

from typing import Final, final

from ophid.analysis.loops import Loops
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import ADD, MAY_TRAP, PROJ, PTRADD, PURE, SADD_CHECKED, UNDEF
from ophid.ir.states import unguarded

FIXED_DEPTH: Final = 2


@final
class Counter:
    """A phi of a header that is `start` on the first trip, and `step` more on each one after."""

    def __init__(self, phi: Value, start: Value, step: Value, following: Value) -> None:
        self.phi = phi
        self.start = start
        self.step = step
        self.following = following  # What the back edge carries.


@final
class InnerLoop:
    """A loop with no other inside it, one edge in, and one edge back. Edits outside it leave it valid."""

    def __init__(self, blocks: list[Block], back: Edge) -> None:
        self.blocks = blocks  # In reverse postorder.
        self.header = blocks[0]
        self.back = back
        self.latch = back.source
        self._members = {block.id for block in blocks}

    @property
    def entry(self) -> Edge:
        return self.header.preds[1 - self.back.index]

    def contains(self, block: Block) -> bool:
        return block.id in self._members

    def is_invariant(self, value: Value) -> bool:
        return value.block.id not in self._members

    def is_fixed(self, value: Value, depth: int = FIXED_DEPTH) -> bool:
        """Whether it is invariant, or a few harmless instructions make it from invariants."""
        if self.is_invariant(value):
            return True
        if depth == 0 or value.op.traits & (PURE | MAY_TRAP) != PURE or value.type.bits == 0:
            return False
        return all(self.is_fixed(arg, depth - 1) for arg in value.args)

    def counters(self) -> list[Counter]:
        found = []
        for phi in self.header.phis:
            following = phi.args[self.back.index]
            total = sum_behind(following)
            start = phi.args[self.entry.index]
            if total is not None and start.op is not UNDEF:  # That is a new number at each use.
                left, right = unguarded(total.args[0]), unguarded(total.args[1])
                step = right if left is phi else left
                if (left is phi or right is phi) and self.is_invariant(step):
                    found.append(Counter(phi, start, step, following))
        return found


def inner_loops(loops: Loops) -> list[InnerLoop]:
    found = []
    for loop in loops.loops:
        edges = loop.header.preds
        if not loop.children and len(edges) == 2:
            found.append(
                InnerLoop(loops.blocks(loop), edges[0 if loops.contains(loop, edges[0].source) else 1])
            )
    return found


def sum_behind(value: Value) -> Value | None:
    """The instruction whose two operands add up to `value`, modulo its width."""
    value = unguarded(value)
    if value.op is PROJ and value.imm == 0 and value.args[0].op is SADD_CHECKED:
        return value.args[0]
    return value if value.op is ADD or value.op is PTRADD else None
