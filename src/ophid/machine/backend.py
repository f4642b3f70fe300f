"""The steps that take one function from IR to bytes, and what they hand to each other."""

from typing import final

from ophid.analysis.frequency import block_frequencies
from ophid.analysis.loops import Loops
from ophid.ir.cfg import remove_unreachable, split_edge
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.ir.ops import JUMP
from ophid.machine.allocation.allocator import allocate
from ophid.machine.assembler import Output
from ophid.machine.emit import FunctionEmitter
from ophid.machine.extensions import drop_needless_extensions
from ophid.machine.layout import lay_out
from ophid.machine.literals import place_literals
from ophid.machine.lower import lower
from ophid.machine.select import select_instructions
from ophid.machine.selector import Selector
from ophid.machine.switches import lower_switches
from ophid.machine.target import Target


@final
class Backend:
    """Making one settles the CFG. The methods then run in the order in which they stand."""

    def __init__(self, module: Module, fn: Function, target: Target, output: Output) -> None:
        lower_switches(fn)
        remove_unreachable(fn)
        _make_room_on_edges(fn)
        self.fn = fn
        self.output = output
        self.selector = Selector(module, fn, target, output.in_memory)
        self.dominators = Dominators(fn)
        self.loops = Loops(fn, self.dominators)
        self.frequencies = block_frequencies(fn, self.loops)

    def lower(self) -> None:
        lower(self.selector, self.loops.order)

    def select(self) -> None:
        select_instructions(self.selector, self.loops.order)
        drop_needless_extensions(self.fn)
        place_literals(self.fn, self.dominators, self.loops, self.frequencies)

    def allocate(self) -> None:
        allocate(self.fn, self.selector.target.registers, self.selector.frame, self.loops, self.frequencies)

    def encode(self) -> None:
        blocks = lay_out(self.fn, self.loops, self.frequencies)
        FunctionEmitter(self.selector, self.output).emit(blocks, self.loops, self.frequencies)


def _make_room_on_edges(fn: Function) -> None:
    """Let only plain jumps enter a join, so that the moves of an edge can go at the end of its source."""
    for block in fn.blocks.copy():
        if len(block.preds) == 1:
            for phi in block.phis.copy():
                phi.replace_with(phi.args[0])
            continue
        for edge in block.preds.copy():
            if edge.source.terminator.op is not JUMP:
                split_edge(fn, edge)
