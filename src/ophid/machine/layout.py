"""The order of blocks in memory: chains along the hottest edges (Pettis and Hansen), with cold code last.

    head: br %c, body, out            jump head
    body: ...; jump head      =>      body: ...
    out:                              head: br %c, body;  out:

A block that only jumps is bypassed first. A loop that tests at the top comes out with its test at the bottom.
"""

from typing import Final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge
from ophid.machine.ops import GOTO, LITERAL

COLD_SHARE: Final = 0.01  # Of its loop's header, or of the entry.


def lay_out(fn: Function, loops: Loops, frequencies: list[float]) -> list[Block]:
    """The last step before encoding: it leaves `Edge.target` right, but not phis or lists of predecessors."""
    edges: list[Edge] = []
    heats: list[float] = []
    onward = _bypasses(fn, loops)
    blocks = [block for block in loops.order if onward[block.id] is block]
    for block in blocks:
        for edge in block.succs:
            heat = min(frequencies[block.id], frequencies[edge.target.id])
            edge.target = onward[edge.target.id]
            if _may_fall_through(edge, loops, frequencies):
                edges.append(edge)
                heats.append(heat * (1.1 if len(block.succs) == 1 else 1.0))  # That saves a whole jump.

    following: list[Block | None] = [None] * fn.block_count
    is_led = [False] * fn.block_count
    other_end = list(range(fn.block_count))  # For the first or last block of a chain.
    for _, index in sorted([(-heat, index) for index, heat in enumerate(heats)]):
        source, target = edges[index].source, edges[index].target
        if following[source.id] is None and not is_led[target.id] and other_end[source.id] != target.id:
            following[source.id] = target
            is_led[target.id] = True
            head, tail = other_end[source.id], other_end[target.id]
            other_end[head], other_end[tail] = tail, head

    chains: list[tuple[bool, int, list[Block]]] = []
    for block in blocks:
        if not is_led[block.id]:
            chain = [block]
            while (successor := following[chain[-1].id]) is not None:
                chain.append(successor)
            start = min([loops.position(each) for each in chain])
            chains.append((start > 0 and _is_cold(block, loops, frequencies), start, chain))
    chains.sort()
    return [block for _, _, chain in chains for block in chain]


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


def _may_fall_through(edge: Edge, loops: Loops, frequencies: list[float]) -> bool:
    source, target = edge.source, edge.target
    loop = loops.innermost(source)
    if loop is not loops.innermost(target) or len(source.succs) > 2:
        return False
    if _is_cold(source, loops, frequencies) != _is_cold(target, loops, frequencies):
        return False
    if loops.position(target) > loops.position(source):
        return True
    if loop is None or loop.children or len(source.succs) > 1:
        return False
    return not all(loops.contains(loop, each.target) for each in target.succs)


def _is_cold(block: Block, loops: Loops, frequencies: list[float]) -> bool:
    loop = loops.innermost(block)
    return frequencies[block.id] < COLD_SHARE * (1.0 if loop is None else frequencies[loop.header.id])
