"""The forest of natural loops. A cycle with several entries is no loop, but part of the one around it."""

from __future__ import annotations

from typing import final

from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block


@final
class Loop:
    def __init__(self, header: Block) -> None:
        self.header = header
        self.index = 0  # In `Loops.loops`.
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 1
        self.own_blocks: list[Block] = []  # Those in no inner loop, the header first.
        self.start = 0  # All its blocks are `Loops.order[start:end]`.
        self.end = 0


@final
class Loops:
    """A snapshot, which `loops_of` shares."""

    def __init__(self, fn: Function, dominators: Dominators) -> None:
        self.loops: list[Loop] = []  # Each before those inside it.
        self.order: list[Block] = []  # A reverse postorder in which every loop is one run.
        self._innermost: list[Loop | None] = [None] * fn.block_count
        self._position = [-1] * fn.block_count
        merged = [NOWHERE] * fn.block_count  # Leads from a block to the header of its outermost loop so far.
        for header in reversed(dominators.headers):
            latches = [edge.source for edge in header.preds if dominators.dominates(header, edge.source)]
            self._collect(Loop(header), latches, merged, dominators)
        self._arrange(dominators.order)

    def innermost(self, block: Block) -> Loop | None:
        return self._innermost[block.id]

    def depth(self, block: Block) -> int:
        loop = self._innermost[block.id]
        return 0 if loop is None else loop.depth

    def headed_by(self, block: Block) -> Loop | None:
        loop = self._innermost[block.id]
        return loop if loop is not None and loop.header is block else None

    def position(self, block: Block) -> int:
        """In `order`."""
        return self._position[block.id]

    def contains(self, loop: Loop, block: Block) -> bool:
        return loop.start <= self._position[block.id] < loop.end

    def blocks(self, loop: Loop) -> list[Block]:
        return self.order[loop.start : loop.end]

    def _collect(self, loop: Loop, pending: list[Block], merged: list[Block], dominators: Dominators) -> None:
        """Walk back from the latches to the header, stepping over inner loops, which are known by now."""
        header = loop.header
        self._innermost[header.id] = loop
        while pending:
            block = pending.pop()
            while block is not header and merged[block.id] is not NOWHERE:
                above = merged[block.id]
                merged[block.id] = header  # Which shortens the path: all of it is joining this loop.
                block = above
            if block is header or not dominators.is_reachable(block):
                continue
            merged[block.id] = header
            inner = self._innermost[block.id]
            if inner is None:
                self._innermost[block.id] = loop
            else:
                inner.parent = loop
            for edge in block.preds:
                pending.append(edge.source)

    def _arrange(self, blocks: list[Block]) -> None:
        """Give each loop a run of positions as long as its size, where its header comes in `blocks`."""
        sizes = [1] * len(self._position)  # For a header, of its whole loop.
        for block in reversed(blocks):
            around = self._around(block)
            if around is not None:
                sizes[around.header.id] += sizes[block.id]
        self.order = blocks.copy()
        top = 0
        for block in blocks:
            around = self._around(block)
            if around is None:
                position = top
                top += sizes[block.id]
            else:
                position = around.end
                around.end += sizes[block.id]
            self._position[block.id] = position
            self.order[position] = block
            loop = self._innermost[block.id]
            if loop is None:
                continue
            loop.own_blocks.append(block)
            if loop.header is block:
                loop.index, loop.start, loop.end = len(self.loops), position, position + 1
                self.loops.append(loop)
                if around is not None:
                    loop.depth = around.depth + 1
                    around.children.append(loop)

    def _around(self, block: Block) -> Loop | None:
        """The innermost loop that contains a block and is not headed by it."""
        loop = self._innermost[block.id]
        return loop.parent if loop is not None and loop.header is block else loop


def loops_of(fn: Function) -> Loops:
    """Built once for each state of the CFG."""
    known = fn.cfg.loops
    if not isinstance(known, Loops):
        known = fn.cfg.loops = Loops(fn, dominators_of(fn))
    return known
