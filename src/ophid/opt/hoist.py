"""Loop-invariant motion of arithmetic that cannot trap."""

from typing import Final, final

from ophid.analysis.frequency import TRIPS, block_frequencies
from ophid.analysis.loops import Loop, Loops
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.ops import COMPARES, MAY_TRAP, PROJ, PTRADD, PURE
from ophid.opt.loop_form import add_preheaders

MIN_SAVING: Final = 2.0  # Executions inside the loop for each one outside: the result ties up a register.
MAX_LEVELS: Final = 8


def hoist_invariants(fn: Function) -> None:
    """What a loop computes the same on every trip is computed once, before it.

    loop: %row = mul %i, %n          =>          %row = mul %i, %n
          %k = add %row, %j                loop: %k = add %row, %j
    """
    if len(fn.blocks) > 2:
        loops = Loops(fn, Dominators(fn))
        if loops.loops:
            _Hoister(fn, loops).run()


@final
class _Hoister:
    def __init__(self, fn: Function, loops: Loops) -> None:
        self.fn = fn
        self.loops = loops
        self.frequencies = block_frequencies(fn, loops)
        self.preheaders = [NOWHERE] * len(loops.loops)
        self.left: dict[int, Loop] = {}  # What each hoisted value has left: `loops` lacks new preheaders.

    def run(self) -> None:
        for block in self.loops.order:
            loop = self.loops.innermost(block)
            if loop is not None:
                for value in block.instructions():
                    if _can_move(value):
                        self._hoist(value, loop)

    def _hoist(self, value: Value, innermost: Loop) -> None:
        frequency = self.frequencies[value.block.id]
        best: Loop | None = None
        loop: Loop | None = innermost
        while (
            loop is not None and innermost.depth - loop.depth < MAX_LEVELS and self._is_invariant(value, loop)
        ):
            outside = self.frequencies[loop.header.id] / TRIPS
            if frequency >= MIN_SAVING * outside:
                best, frequency = loop, outside
            loop = loop.parent
        if best is not None and self.fn.fire("hoist"):
            anchor = self._preheader(best).terminator
            value.unlink()
            value.place_before(anchor)
            self.left[value.id] = best

    def _is_invariant(self, value: Value, loop: Loop) -> bool:
        for arg in value.args:
            left = self.left.get(arg.id)
            if left is not None:
                if left.depth > loop.depth and self.loops.contains(loop, left.header):
                    return False
            elif not arg.is_constant and self.loops.contains(loop, arg.block):
                return False
        return True

    def _preheader(self, loop: Loop) -> Block:
        if self.preheaders[loop.index] is NOWHERE:
            self.preheaders[loop.index] = add_preheaders(self.fn, self.loops, [loop])[0]
        return self.preheaders[loop.index]


def _can_move(value: Value) -> bool:
    """A compare belongs with its branch, and a constant offset with its access."""
    op = value.op
    if op.traits & (PURE | MAY_TRAP | COMPARES) != PURE or op is PROJ or value.type.bits == 0:
        return False
    return op is not PTRADD or not value.args[1].is_constant
