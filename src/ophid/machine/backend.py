"""The steps that take one function from IR to bytes, and what they hand to each other."""

from collections.abc import Callable
from typing import Final, final

from ophid.analysis.frequency import block_frequencies
from ophid.analysis.loops import loops_of
from ophid.ir.cfg import remove_unreachable, split_edge
from ophid.ir.dead_code import remove_dead_code
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block
from ophid.ir.module import Module
from ophid.ir.ops import JUMP
from ophid.ir.phis import clean_phis
from ophid.machine import calls, demotion, emit, extensions, if_conversion, label_tables, returns, sinking
from ophid.machine.allocation.allocator import allocate
from ophid.machine.allocation.checker import check_allocation
from ophid.machine.assembler import Output
from ophid.machine.checked import detach_side_flags
from ophid.machine.late import combine, dead, pairs, shrink_wrap
from ophid.machine.late.flags import mark_live_flags
from ophid.machine.late.verifier import kept_across_calls, verify_calls, verify_view
from ophid.machine.late.view import View
from ophid.machine.layout import lay_out
from ophid.machine.literals import place_literals
from ophid.machine.lower import lower
from ophid.machine.select import select_instructions
from ophid.machine.selector import Selector
from ophid.machine.stack import complete_frame
from ophid.machine.switches import lower_switches
from ophid.machine.target import Target

RULES: Final = (
    *if_conversion.RULES,
    *label_tables.RULES,
    *returns.RULES,
    *demotion.RULES,
    *calls.RULES,
    *extensions.RULES,
    *sinking.RULES,
    *combine.RULES,
    *pairs.RULES,
    *dead.RULES,
    *shrink_wrap.RULES,
    *emit.RULES,
)
MAX_DISCARDED: Final = 50_000  # Values. A larger view has left the caches, and new memory is cheaper.


@final
class Backend:
    """Making one settles the CFG. `STEPS` says what follows."""

    def __init__(
        self, module: Module, fn: Function, target: Target, output: Output, optimizes: bool, verifies: bool
    ) -> None:
        if optimizes:
            label_tables.switch_on_indices(fn)
        lower_switches(fn)
        remove_unreachable(fn)
        if optimizes:
            if_conversion.convert_branches(fn, target)
        _make_room_on_edges(fn)
        if optimizes:
            returns.separate_returns(fn)
            remove_unreachable(fn)
        _remove_lone_phis(fn)
        self.fn = fn
        self.target = target
        self.output = output
        self.optimizes = optimizes
        self.verifies = verifies
        self.selector = Selector(module, fn, target, output.in_memory)
        self.frame = self.selector.frame
        self.dominators = dominators_of(fn)
        self.loops = loops_of(fn)
        self.frequencies = block_frequencies(fn, self.loops)
        demotion.demote_long_ranges(fn, self.loops, self.frequencies)

    def lower(self) -> None:
        lower(self.selector, self.loops.order, self.optimizes)
        complete_frame(self.selector)

    def select(self) -> None:
        select_instructions(self.selector, self.loops.order)

    def tidy(self) -> None:
        """Aliases and dropped extensions leave new cycles of phis, which carry one value or are dead."""
        extensions.drop_needless_extensions(self.fn)
        clean_phis(self.fn)
        remove_dead_code(self.fn)
        sinking.sink_updates(self.fn, self.loops)

    def allocate(self) -> None:
        detach_side_flags(self.fn)
        place_literals(self.fn, self.dominators, self.loops, self.frequencies)
        allocate(self.fn, self.target.registers, self.frame, self.loops, self.frequencies)
        if self.verifies:
            check_allocation(self.fn, self.target.registers, self.frame)

    def late(self) -> None:
        view = self.view()
        checked = kept_across_calls(view) if self.verifies else set()
        combine.combine(self.fn, self.target, view)
        self._verify(view, checked)
        if self.target.has_pairs:
            pairs.fuse_pairs(self.fn, self.target, view)
        dead.remove_dead_definitions(self.fn, view)
        self._verify(view, checked)
        if self.fn.value_count < MAX_DISCARDED:
            view.discard()

    def encode(self) -> None:
        emitter = emit.FunctionEmitter(self.selector, self.output)
        flags_live_in = mark_live_flags(self.fn, self.loops.order)
        frameless: list[Block] = []
        if self.optimizes:
            registers = self.target.registers
            frameless = shrink_wrap.frameless_blocks(
                self.fn, registers, self.frame, self.loops, flags_live_in
            )
        emitter.place_prologues(frameless)
        emitter.emit(lay_out(self.fn, self.loops, self.frequencies), self.loops, self.frequencies)

    def view(self) -> View:
        return View(self.fn, self.loops.order, self.dominators, self.frequencies)

    def _verify(self, view: View, checked: set[tuple[int, int]]) -> None:
        if self.verifies:
            fresh = self.view()
            verify_view(view, fresh)
            verify_calls(checked, fresh)


# Each with its name, and whether it is needed without optimisation too.
STEPS: Final[tuple[tuple[str, Callable[[Backend], None], bool], ...]] = (
    ("lower", Backend.lower, True),
    ("select", Backend.select, True),
    ("tidy", Backend.tidy, False),
    ("allocate", Backend.allocate, True),
    ("late", Backend.late, False),
    ("encode", Backend.encode, True),
)


def _make_room_on_edges(fn: Function) -> None:
    """Let only plain jumps enter a join, so that the moves of an edge can go at the end of its source."""
    for block in fn.blocks.copy():
        if len(block.preds) > 1:
            for edge in block.preds.copy():
                if edge.source.terminator.op is not JUMP:
                    split_edge(fn, edge)


def _remove_lone_phis(fn: Function) -> None:
    for block in fn.blocks:
        if len(block.preds) == 1:
            for phi in block.phis.copy():
                phi.replace_with(phi.args[0])
