"""How often each block runs in one call of its function, by edge weights and the shape of the code."""

from typing import Final

from ophid.analysis.loops import Loop, Loops
from ophid.ir.function import Function
from ophid.ir.graph import COLD, LIKELY_WEIGHT, Edge
from ophid.ir.ops import CALL, UNREACHABLE

TRIPS: Final = 12.0  # What a loop is taken to make each time it is entered.
ENTERED: Final = 3.0  # The odds that a test before a loop lets it run.
LEAST: Final = 1e-20
MOST: Final = 1e20


def block_frequencies(fn: Function, loops: Loops) -> list[float]:
    """By block id. What enters a loop is shared among its exits, so what follows is as hot again."""
    cold = _cold_blocks(fn, loops)
    exit_shares = [0.0] * len(loops.loops)
    for block in loops.order:
        for edge in block.succs:
            left = _outermost_left(edge, loops)
            if left is not None:
                exit_shares[left.index] += _exit_share(edge, cold)

    frequencies = [0.0] * fn.block_count
    frequencies[fn.entry.id] = 1.0
    for block in loops.order:
        frequency = frequencies[block.id] * (1.0 if loops.headed_by(block) is None else TRIPS)
        frequency = frequencies[block.id] = min(max(frequency, LEAST), MOST)
        staying = 0.0
        for edge in block.succs:
            if _outermost_left(edge, loops) is None:
                staying += _weight(edge, cold, loops)
        for edge in block.succs:
            if loops.position(edge.target) <= loops.position(block):
                continue
            left = _outermost_left(edge, loops)
            if left is None:
                frequencies[edge.target.id] += frequency * _weight(edge, cold, loops) / staying
            else:
                entered = frequencies[left.header.id] / TRIPS
                frequencies[edge.target.id] += entered * _exit_share(edge, cold) / exit_shares[left.index]
    return frequencies


def _weight(edge: Edge, cold: list[bool], loops: Loops) -> float:
    weight = float(max(edge.weight, 1))
    succs = edge.source.succs
    if len(succs) == 2 and succs[0].weight == succs[1].weight and _enters_loop(edge, loops):
        weight *= ENTERED
    return weight / LIKELY_WEIGHT if cold[edge.target.id] else weight


def _enters_loop(edge: Edge, loops: Loops) -> bool:
    target = edge.target
    loop = loops.headed_by(target.succs[0].target if len(target.succs) == len(target.preds) == 1 else target)
    return loop is not None and not loops.contains(loop, edge.source)


def _exit_share(edge: Edge, cold: list[bool]) -> float:
    return 1.0 / LIKELY_WEIGHT if cold[edge.target.id] else 1.0


def _outermost_left(edge: Edge, loops: Loops) -> Loop | None:
    left = None
    loop = loops.innermost(edge.source)
    while loop is not None and not loops.contains(loop, edge.target):
        left, loop = loop, loop.parent
    return left


def _cold_blocks(fn: Function, loops: Loops) -> list[bool]:
    """Those from which every path gives up, or calls a function marked cold."""
    cold = [False] * fn.block_count
    for call in fn.find(CALL):
        if call.flags & COLD:
            cold[call.block.id] = True
    for block in reversed(loops.order):
        doomed = len(block.succs) > 0 or block.terminator.op is UNREACHABLE
        for edge in block.succs:
            doomed = doomed and cold[edge.target.id]
        cold[block.id] = doomed or cold[block.id]
    return cold
