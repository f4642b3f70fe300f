"""The order of blocks in memory: chains along the hottest edges (Pettis and Hansen), with cold code last.

    head: br %c, body, out            jump head
    body: ...; jump head      =>      body: ...
    out:                              head: br %c, body;  out:

A block that only jumps is bypassed first. A loop that tests at the top comes out with its test at the bottom.
"""

from typing import Final, final

from ophid.analysis.loops import Loop, Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge
from ophid.machine.ops import GOTO, LITERAL

COLD_SHARE: Final = 0.01  # Of its loop's header, or of the entry.


def lay_out(fn: Function, loops: Loops, frequencies: list[float]) -> list[Block]:
    """The last step before encoding: it leaves `Edge.target` right, but not phis or lists of predecessors."""
    onward = _bypasses(fn, loops)
    blocks = [block for block in loops.order if onward[block.id] is block]
    chains = _Chains(fn, loops, frequencies)
    for block in blocks:
        for edge in block.succs:
            heat = min(frequencies[block.id], frequencies[edge.target.id])
            edge.target = onward[edge.target.id]
            chains.offer(edge, heat)
    fn.cfg.changed()
    for loop in reversed(loops.loops):
        chains.join_within(loop)
        chains.close(loop, [block for block in loop.own_blocks if onward[block.id] is block])
    chains.join_within(None)

    ranked: list[tuple[bool, int, list[Block]]] = []
    for chain in chains.starting_in(blocks):
        start = min([loops.position(block) for block in chain])
        ranked.append((start > 0 and chains.is_cold(chain[0]), start, chain))
    ranked.sort()
    return [block for _, _, chain in ranked for block in chain]


@final
class _Chains:
    """Inner loops are chained first. One joins the code around it only if that strands none of its blocks."""

    def __init__(self, fn: Function, loops: Loops, frequencies: list[float]) -> None:
        self._loops = loops
        self._frequencies = frequencies
        self._offers: list[list[tuple[float, int, Edge]]] = [[] for _ in range(len(loops.loops) + 1)]
        self._following: list[Block | None] = [None] * fn.block_count
        self._is_led = [False] * fn.block_count
        self._other_end = list(range(fn.block_count))  # For the first or last block of a chain.
        self._is_whole = [False] * len(loops.loops)  # Whether a loop's warm blocks are one chain.

    def is_cold(self, block: Block) -> bool:
        loop = self._loops.innermost(block)
        return self._frequencies[block.id] < COLD_SHARE * (
            1.0 if loop is None else self._frequencies[loop.header.id]
        )

    def offer(self, edge: Edge, heat: float) -> None:
        source, target, loops = edge.source, edge.target, self._loops
        if len(source.succs) > 2 or self.is_cold(source) != self.is_cold(target):
            return
        loop = own = loops.innermost(source)
        while loop is not None and not loops.contains(loop, target):
            loop = loop.parent
        if loops.position(target) <= loops.position(source) and not self._may_rotate(edge):
            return
        if len(source.succs) == 1 or loop is not own:
            heat *= 1.2  # Otherwise it takes a jump of its own.
        offers = self._offers[0 if loop is None else loop.index + 1]
        offers.append((-heat, len(offers), edge))

    def _may_rotate(self, back: Edge) -> bool:
        """Whether it jumps to the top of an innermost loop, which then tests for its exit."""
        loop = self._loops.headed_by(back.target)
        if loop is None or loop.children or len(back.source.succs) > 1:
            return False
        return not all(self._loops.contains(loop, edge.target) for edge in back.target.succs)

    def join_within(self, loop: Loop | None) -> None:
        other_end = self._other_end
        for _, _, edge in sorted(self._offers[0 if loop is None else loop.index + 1]):
            source, target = edge.source, edge.target
            if (
                self._following[source.id] is not None
                or self._is_led[target.id]
                or other_end[source.id] == target.id
            ):
                continue
            if self._may_join(source, loop) and self._may_join(target, loop):
                self._following[source.id] = target
                self._is_led[target.id] = True
                head, tail = other_end[source.id], other_end[target.id]
                other_end[head], other_end[tail] = tail, head

    def _may_join(self, block: Block, around: Loop | None) -> bool:
        loop = self._loops.innermost(block)
        return loop is around or (loop is not None and loop.parent is around and self._is_whole[loop.index])

    def close(self, loop: Loop, own_blocks: list[Block]) -> None:
        parts = [block for block in own_blocks if not self.is_cold(block)]
        heads = len([block for block in parts if not self._is_led[block.id]])
        is_whole = heads == 1
        for inner in loop.children:
            is_whole = is_whole and self._is_whole[inner.index] and self._is_led[inner.header.id]
        self._is_whole[loop.index] = is_whole

    def starting_in(self, blocks: list[Block]) -> list[list[Block]]:
        chains = [[block] for block in blocks if not self._is_led[block.id]]
        for chain in chains:
            while (successor := self._following[chain[-1].id]) is not None:
                chain.append(successor)
        return chains


def _bypasses(fn: Function, loops: Loops) -> list[Block]:
    """For each block id, the first block on the way from it that does something."""
    onward = [fn.entry] * fn.block_count
    for block in loops.order:
        onward[block.id] = block
    for block in reversed(loops.order):
        value = block.first
        while value is not None and value.op is LITERAL:
            value = value.next
        if value is not None and value.op is GOTO and block is not fn.entry:
            target = block.succs[0].target
            if onward[target.id] is not block:  # An empty endless loop keeps one block.
                onward[block.id] = onward[target.id]
    for block in loops.order:  # A back edge may have led to a block that was bypassed later.
        while onward[onward[block.id].id] is not onward[block.id]:
            onward[block.id] = onward[onward[block.id].id]
    return onward
