"""The bytes of one function, with labels, relocations, and branches whose size is settled last."""

from __future__ import annotations

from typing import Final, cast, final

from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.symbols import Symbol
from ophid.link.image import Image, Label, Relocation, RelocationKind, Section
from ophid.machine.data import is_near, label_for
from ophid.machine.frame import Frame, StackArea
from ophid.machine.unwind import Row, UnwindTable

# The kind of an unconditional branch. Other kinds are the target's; `kind ^ 1` is the opposite.
ALWAYS: Final = -1
_PADDING: Final = -2


@final
class Output:
    """What the functions of one module share."""

    def __init__(self, image: Image, in_memory: bool) -> None:
        self.image = image
        self.in_memory = in_memory
        self.unwind_table: UnwindTable | None = None
        self.marks: list[tuple[int, Value]] | None = None  # If wanted: where each instruction's code starts.
        self._pool: dict[bytes, Label] = {}

    def label(self, symbol: Symbol) -> Label:
        return label_for(self.image, symbol)

    def is_near(self, symbol: Symbol) -> bool:
        return is_near(symbol, self.in_memory)

    def read_only(self) -> Section:
        return self.image.section(".rodata", 0)

    def pooled(self, data: bytes) -> Label:
        """Read-only bytes, aligned to their size, which is a power of two."""
        label = self._pool.get(data)
        if label is None:
            section = self.read_only()
            label = self._pool[data] = section.label_at(section.append(data, len(data)))
        return label


@final
class Gap:
    """A branch or padding, which lies between two bytes of `Assembler.code` until its size is known."""

    def __init__(self, position: int, kind: int, operand: int) -> None:
        self.position = position
        self.kind = kind
        self.operand = operand  # The label, or the alignment.
        self.size = 0


class Assembler:
    """Labels are integers, and a block's label is its id. Each target adds its instructions."""

    def __init__(self, output: Output, frame: Frame) -> None:
        self.output = output
        self.frame = frame
        self.code: list[int] = []
        self.next_block = NOWHERE  # The one that the current block falls into.
        self.label_count = 0
        self.saves: list[tuple[int, int]] = []  # The prologue's registers, each with its depth.
        self.rows: list[Row] = []
        self._marks: list[tuple[int, Value]] = []
        self._gaps: list[Gap] = []
        self._labels: dict[int, tuple[int, int]] = {}  # A position in `code`, and how many gaps precede it.
        self._relocations: list[tuple[Relocation, int]] = []
        self._tables: dict[int, tuple[Label, list[int]]] = {}

    # What a target supplies.

    def settle_frame(self) -> None:
        """Before any code: set `frame.incoming.offset` and `saves`, and decide how to reach the areas."""
        raise NotImplementedError

    def prologue(self) -> None:
        """Save `frame.saved`, make the frame, and fill `frame.varargs`.

        Unless the frame grows, has `varargs` or is a page long, it disturbs no register but the flags.
        """
        raise NotImplementedError

    def epilogue(self) -> None:
        """Undo the prologue, without disturbing any register that a call may clobber."""
        raise NotImplementedError

    def note_whole_frame(self) -> None:
        """`note_frame`, as the prologue leaves things."""
        raise NotImplementedError

    def store_canary(self, area: StackArea) -> None:
        """Just after the prologue, copy the C library's secret word to `area`."""
        raise NotImplementedError

    def check_canary(self, area: StackArea, failure: int) -> None:
        """Just before the epilogue, branch to the label `failure` if `area` no longer holds that word."""
        raise NotImplementedError

    def find_thread_local(self, symbol: Symbol) -> None:
        """As a call would, give the address of a thread-local that any library may hold."""
        raise NotImplementedError

    def ret(self) -> None:
        raise NotImplementedError

    def move(self, destination: int, source: int) -> None:
        """Copy 64 bits between registers of any banks, or between a register and a spill slot."""
        raise NotImplementedError

    def move_vector(self, destination: int, source: int, width: int) -> None:
        """The same for a vector of `width` bits, which is never in a general register."""
        raise NotImplementedError

    def load_constant(self, register: int, constant: Value, keep_flags: bool) -> None:
        """Load a `const`, `addr` or `stack_addr`, using no other register that the allocator knows.

        The register may be of either bank for a scalar float. Up to 32 bits, the upper half is zero.
        """
        raise NotImplementedError

    def call(self, symbol: Symbol, is_tail: bool = False) -> None:
        """A tail call is a jump."""
        raise NotImplementedError

    def call_register(self, register: int, is_tail: bool = False) -> None:
        raise NotImplementedError

    def trap(self) -> None:
        raise NotImplementedError

    def branch_size(self, kind: int, distance: int) -> int:
        """The least size of a branch that goes `distance` bytes from its own start."""
        raise NotImplementedError

    def encode_branch(self, kind: int, distance: int, size: int) -> None:
        """Append exactly `size` bytes: an answer of `branch_size` for this kind, and at least the one now."""
        raise NotImplementedError

    def encode_padding(self, size: int) -> None:
        """Append so many bytes of instructions that do nothing."""
        raise NotImplementedError

    # What a target uses.

    def word(self, number: int) -> None:
        """Four bytes, low first."""
        code = self.code
        code.append(number & 255)
        code.append(number >> 8 & 255)
        code.append(number >> 16 & 255)
        code.append(number >> 24 & 255)

    def relocate(self, kind: RelocationKind, label: Label, addend: int) -> None:
        """For the field that starts at the next byte."""
        self._relocations.append((Relocation(len(self.code), kind, label, addend), len(self._gaps)))

    def note_frame(self, base: int, offset: int, saved: int) -> None:
        """After each instruction that changes what an unwinder must do; see `Row`."""
        if self.rows:
            last = self.rows[-1]
            if last.base == base and last.offset == offset and last.saved == saved:
                return
        self.rows.append(Row(len(self.code), len(self._gaps), base, offset, saved))

    def new_label(self) -> int:
        self.label_count += 1
        return self.label_count - 1

    def bind(self, label: int) -> None:
        self._labels[label] = (len(self.code), len(self._gaps))

    def mark(self, value: Value) -> None:
        """What follows is the code of this instruction."""
        if self.output.marks is not None:
            self._marks.append((self.new_label(), value))
            self.bind(self._marks[-1][0])

    def branch(self, kind: int, label: int) -> None:
        self._gaps.append(Gap(len(self.code), kind, label))

    def align(self, alignment: int) -> None:
        self._gaps.append(Gap(len(self.code), _PADDING, alignment))

    def goto(self, block: Block) -> None:
        if block is not self.next_block:
            self.branch(ALWAYS, block.id)

    def fork(self, terminator: Value, kind: int) -> None:
        """End a block with two edges out, of which the first is taken when a branch of `kind` would be."""
        first, second = terminator.block.succs
        if first.target is self.next_block or (
            second.target is not self.next_block and second.weight > first.weight
        ):
            first, second, kind = second, first, kind ^ 1
        self.branch(kind, first.target.id)
        self.goto(second.target)

    def jump_table(self, terminator: Value) -> Label:
        """A table of the signed 32-bit distances from its own start to each case."""
        if terminator.id in self._tables:
            return self._tables[terminator.id][0]
        cases = [terminator.block.succs[index].target.id for index in cast(list[int], terminator.aux)]
        section = self.output.read_only()
        table = section.label_at(section.reserve(4 * len(cases), 4))
        self._tables[terminator.id] = (table, cases)
        return table

    # The end.

    def finish(self, section: Section, alignment: int, relative32: RelocationKind) -> tuple[int, int]:
        """Add the function to `section`, and return its offset and size there."""
        shifts = self._relax()
        fixed = self.code
        if section.size % alignment:  # With zeros here, a disassembler would lose its step.
            self.code = []
            self.encode_padding(-section.size % alignment)
            section.append(bytes(self.code), 1)
        self.code = []
        done = 0
        for gap in self._gaps:
            self.code += fixed[done : gap.position]
            done = gap.position
            if gap.kind == _PADDING:
                self.encode_padding(gap.size)
            else:
                self.encode_branch(gap.kind, self._offset_of(gap.operand, shifts) - len(self.code), gap.size)
        self.code += fixed[done:]
        assert len(self.code) == len(fixed) + shifts[-1]

        start = section.append(bytes(self.code), alignment)
        for relocation, gaps_before in self._relocations:
            relocation.offset += start + shifts[gaps_before]
            section.relocations.append(relocation)
        for row in self.rows:
            row.position += shifts[row.gaps_before]
        if self.output.marks is not None:
            self.output.marks += [
                (start + self._offset_of(label, shifts), value) for label, value in self._marks
            ]
        for table, cases in self._tables.values():
            origin = section.label_at(start)
            for index, case in enumerate(cases):
                entry = Relocation(
                    table.offset + 4 * index, relative32, origin, self._offset_of(case, shifts) + 4 * index
                )
                self.output.read_only().relocations.append(entry)
        return start, len(self.code)

    def _offset_of(self, label: int, shifts: list[int]) -> int:
        position, gaps_before = self._labels[label]
        return position + shifts[gaps_before]

    def _relax(self) -> list[int]:
        """Start every branch short, and lengthen those that do not reach until all do.

        Returns the total size of the first 0, 1, 2 … gaps.
        """
        for gap in self._gaps:
            if gap.kind != _PADDING:
                gap.size = self.branch_size(gap.kind, 0)
        rounds = 0
        while True:
            shifts = [0]
            for gap in self._gaps:
                if gap.kind == _PADDING:
                    gap.size = -(gap.position + shifts[-1]) % gap.operand
                shifts.append(shifts[-1] + gap.size)
            # A chain of branches that each just reach could take a round apiece, so one round wants a margin.
            margin = 4 if rounds == 8 else 1
            settled = True
            for index, gap in enumerate(self._gaps):
                if gap.kind != _PADDING:
                    distance = self._offset_of(gap.operand, shifts) - gap.position - shifts[index]
                    size = self.branch_size(gap.kind, distance * margin)
                    if size > gap.size:
                        gap.size = size
                        settled = False
            if settled:
                return shifts
            rounds += 1
