"""Encodes an allocated function, block by block, with the exits of its guards out of line."""

from typing import Final, cast, final

from ophid.analysis.loops import Loops
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.module import FUNCTION_SECTIONS
from ophid.ir.ops import UNDEF
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import Symbol
from ophid.ir.types import I64, PTR, VOID
from ophid.link.image import EXECUTABLE, RETAINED
from ophid.machine.allocation.state import constant_in
from ophid.machine.assembler import ALWAYS, Output
from ophid.machine.frame import slot_offset
from ophid.machine.ops import (
    DEAD_END,
    EXIT_UNLESS,
    GOTO,
    INVOKE,
    MOVE,
    PROLOGUE,
    RETURN,
    TAIL_CALL,
    MachineOp,
    Site,
)
from ophid.machine.registers import FIRST_SLOT, NO_PLACE
from ophid.machine.selector import Selector

CODE_ALIGN: Final = 16
RULES: Final = ("own_dispatch",)
MAX_DISPATCH: Final = 14  # Instructions.
MAX_CASES: Final = 256
HOT_LOOP: Final = 2.0  # Trips for each call of the function, from which on a loop is worth its padding.


@final
class FunctionEmitter:
    def __init__(self, s: Selector, output: Output) -> None:
        self._s = s
        self._output = output
        self._asm = s.target.assembler(output, s.frame)
        self._exits: list[tuple[int, Value]] = []
        self._smashed = -1  # The label of the call that reports an overwritten canary.
        self._is_frameless = [False] * s.fn.block_count
        self._buffer = s.frame.new_slots(s.frame.exit_entries)  # Where an exit hands over its entries.
        s.frame.lay_out()
        self._asm.settle_frame()

    def place_prologues(self, frameless: list[Block]) -> None:
        """On each way from the caller, or from a block without the frame, into a block with it."""
        fn = self._s.fn
        for block in frameless:
            self._is_frameless[block.id] = True
        if not frameless:
            fn.entry.prepend(fn.new_value(PROLOGUE, VOID, []))
        for block in frameless:
            for edge in block.succs:
                if self._is_frameless[edge.target.id]:
                    continue
                if len(edge.target.preds) == 1:
                    edge.target.prepend(fn.new_value(PROLOGUE, VOID, []))
                else:
                    fn.insert(block.terminator, PROLOGUE, VOID, [])

    def emit(self, blocks: list[Block], loops: Loops, frequencies: list[float]) -> None:
        s, asm, fn = self._s, self._asm, self._s.fn
        asm.label_count = fn.block_count
        alignment = max(CODE_ALIGN, fn.align)
        is_begun = [False] * len(loops.loops)
        for index, block in enumerate(blocks):
            loop = loops.innermost(block)
            if loop is not None and not is_begun[loop.index]:
                is_begun[loop.index] = True
                if not loop.children and frequencies[loop.header.id] >= HOT_LOOP:
                    asm.align(s.target.loop_align)
                    alignment = max(alignment, s.target.loop_align)
            asm.bind(block.id)
            asm.next_block = blocks[index + 1] if index + 1 < len(blocks) else NOWHERE
            self._emit_block(block)
        self._emit_exits()
        if self._smashed >= 0:
            asm.bind(self._smashed)
            asm.note_whole_frame()
            asm.call(s.module.declare("__stack_chk_fail", plain_signature(VOID, [])))
            asm.trap()
        self._finish(alignment)

    def _finish(self, alignment: int) -> None:
        s, asm, fn, output = self._s, self._asm, self._s.fn, self._output
        label = output.label(fn)
        name = fn.section or (f".text.{fn.name}" if s.module.flags & FUNCTION_SECTIONS else ".text")
        section = label.section = output.image.section(name, EXECUTABLE | (RETAINED if fn.retained else 0))
        label.offset, label.size = asm.finish(section, alignment, s.target.relative32)
        if output.unwind_table is not None:
            output.unwind_table.describe(label, asm.saves, asm.rows)

    def _note_frame(self, is_frameless: bool) -> None:
        """Where a jump arrives, the frame need not be as the code just above left it."""
        if is_frameless:
            entry = self._s.target.unwinding.entry
            self._asm.note_frame(entry.base, entry.offset, 0)
        else:
            self._asm.note_whole_frame()

    def _prologue(self) -> None:
        self._asm.prologue()
        if self._s.frame.canary is not None:
            self._asm.store_canary(self._s.frame.canary)

    def _epilogue(self) -> None:
        if self._s.frame.canary is not None:
            if self._smashed < 0:
                self._smashed = self._asm.new_label()
            self._asm.check_canary(self._s.frame.canary, self._smashed)
        self._asm.epilogue()

    def _emit_block(self, block: Block) -> None:
        asm = self._asm
        value = block.first
        self._note_frame(self._is_frameless[block.id] or (value is not None and value.op is PROLOGUE))
        while value is not None:
            asm.mark(value)
            op = value.op
            encode = cast(MachineOp, op).encode
            if encode is not None:
                encode(asm, value)
            elif op is MOVE and value.width:
                asm.move_vector(value.place, value.places[0], value.width)
            elif op is MOVE:
                self._move(value.place, value.places[0], cast(Value | None, value.aux), value.cond != 0)
            elif op is GOTO:
                self._goto(block.succs[0].target)
            elif op is INVOKE:
                self._call(value, False)
            elif op is PROLOGUE:
                self._prologue()
            elif op is RETURN or op is TAIL_CALL:
                if not self._is_frameless[block.id]:
                    self._epilogue()
                if op is RETURN:
                    asm.ret()
                else:
                    self._call(value, True)
            elif op is EXIT_UNLESS:
                self._exits.append((asm.new_label(), value))
                asm.branch(value.args[-1].cond ^ 1, self._exits[-1][0])
            elif op is DEAD_END:
                asm.trap()
            value = value.next

    def _goto(self, target: Block) -> None:
        """An interpreter's cases each get a copy of its dispatch, so that each is predicted by itself."""
        asm = self._asm
        path = [] if target is asm.next_block else _path_to_table(target)
        if not path or not self._s.fn.fire("own_dispatch"):
            asm.goto(target)
            return
        following = asm.next_block
        for index, block in enumerate(path):
            asm.next_block = path[index + 1] if index + 1 < len(path) else following
            self._emit_block(block)

    def _call(self, call: Value, is_tail: bool) -> None:
        symbol = cast(Site, call.aux).symbol
        if symbol is None:
            self._asm.call_register(call.places[-1], is_tail)
        elif symbol.thread_local:
            self._asm.find_thread_local(symbol)
        else:
            self._asm.call(symbol, is_tail)

    def _move(self, destination: int, source: int, constant: Value | None, keep_flags: bool) -> None:
        if source != NO_PLACE:
            self._asm.move(destination, source)
        elif constant is not None and constant.op is not UNDEF:
            self._asm.load_constant(destination, constant, keep_flags)

    def _emit_exits(self) -> None:
        """Each exit fills the buffer and names itself. Those with one handler then share its call."""
        if not self._exits:
            return
        s, asm = self._s, self._asm
        number, pointer = s.target.pass_arguments(plain_signature(VOID, [I64, PTR])).registers
        calls: dict[Symbol, int] = {}
        for label, exit_ in self._exits:
            asm.bind(label)
            asm.mark(exit_)
            self._note_frame(self._is_frameless[exit_.block.id])
            if self._is_frameless[exit_.block.id]:
                asm.prologue()
            entries = exit_.places[:-1]
            for index, place in enumerate(entries):
                if 0 <= place < FIRST_SLOT:
                    asm.move(self._buffer + index, place)
            for index, place in enumerate(entries):  # Now every register is free.
                if not 0 <= place < FIRST_SLOT:
                    self._move(number, place, constant_in(exit_.args[index]), False)
                    asm.move(self._buffer + index, number)
            asm.load_constant(number, s.fn.const(I64, exit_.imm), False)
            handler = cast(Symbol, cast(Site, exit_.aux).symbol)
            if handler not in calls:
                calls[handler] = asm.new_label()
            asm.branch(ALWAYS, calls[handler])
        for handler, label in calls.items():
            asm.bind(label)
            asm.note_whole_frame()
            asm.load_constant(pointer, s.stack_address(s.frame.spills, slot_offset(self._buffer)), False)
            asm.call(handler)
            self._epilogue()
            asm.ret()


def _path_to_table(block: Block) -> list[Block]:
    """The likeliest blocks from this one to a jump table, if they are short."""
    path: list[Block] = []
    size = 0
    while block.succs and block not in path:
        path.append(block)
        value = block.first
        while value is not None and size <= MAX_DISPATCH:
            size += 1
            value = value.next
        if size > MAX_DISPATCH or len(block.succs) > 2:
            break
        one, other = block.succs[0], block.succs[-1]
        if one is not other and one.weight == other.weight:
            break
        block = (one if one.weight > other.weight else other).target
    return path if path and size <= MAX_DISPATCH and 2 < len(path[-1].succs) <= MAX_CASES else []
