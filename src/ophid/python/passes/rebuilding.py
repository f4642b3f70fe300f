"""Rewrites a block from top to bottom, so that an instruction may grow into code that branches."""

from typing import final

from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Edge, Value
from ophid.ir.ops import GUARD
from ophid.ir.types import VOID
from ophid.python.translate.exits import Guess


@final
class Rebuilder:
    def __init__(self, fn: Function) -> None:
        self.ir = Emitter(fn, fn.entry)
        self.succs: list[Edge] = []  # Of the block at hand.

    def open(self, block: Block) -> list[Value]:
        """Empty a block but for its phis. Each of the instructions is then to be kept or deleted."""
        values = block.instructions()
        for value in values:
            value.block = NOWHERE
        block.first = block.last = None
        self.succs = block.succs
        block.set_succs([])
        self.ir.enter(block)
        return values

    def keep(self, value: Value) -> None:
        self.ir.block.append(value)

    def close(self) -> None:
        """The edges out now leave from the block in which the code has ended."""
        self.ir.block.set_succs(self.succs)


def emit_guard(ir: Emitter, condition: Value, state: Value, guess: Guess) -> None:
    if not condition.is_constant or condition.imm == 0:
        ir.emit(GUARD, VOID, [condition, state], 0, guess)


def emit_guarded(ir: Emitter, raw: Value, condition: Value, state: Value, guess: Guess) -> Value:
    if condition.is_constant and condition.imm != 0:
        return raw
    return ir.emit(GUARD, raw.type, [condition, state, raw], 0, guess)
