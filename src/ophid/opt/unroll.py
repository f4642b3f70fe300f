"""Full unrolling of short loops, whose counters then fold, and whose arrays can then be split."""

from typing import Final

from ophid.analysis.addresses import base_of
from ophid.analysis.loops import Loop, loops_of
from ophid.ir.cfg import remove_unreachable
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import BR, CALL, PHI, PTRADD, PURE, SLOT
from ophid.opt.copying import Duplicator, region_size, taken_edge

MAX_TRIPS: Final = 8
# The most instructions of all the trips together…
ANYWHERE: Final = 48
IN_LOOP: Final = 80
AT_BEST: Final = 240  # …if the loop is the heart of another, or alone keeps a small array in memory.
MAX_ARRAY: Final = 128  # Bytes.
MAX_LEVELS: Final = 2
MAX_WORK: Final = 4000  # Instructions made and blocks visited, for one level of one function.


def unroll_loops(fn: Function) -> None:
    """Peel every trip off an innermost loop, if running it on constants alone shows when it ends.

    loop: %i = phi [0, entry], [%j, loop]                store (%a + 0), 0
          store (%a + %i), 0                       =>    store (%a + 1), 0
          %j = add %i, 1; br (%j < 2), loop, done
    """
    for _ in range(MAX_LEVELS):
        if len(fn.blocks) < 3 or not _unroll_innermost(fn):
            return
        remove_unreachable(fn)


def _unroll_innermost(fn: Function) -> bool:
    loops = loops_of(fn)
    work = 0
    for loop in loops.loops:
        header = loop.header
        if loop.children or len(header.preds) != 2 or work > MAX_WORK:
            continue
        blocks = loops.blocks(loop)
        entry, back = header.preds[0], header.preds[1]
        if entry.source in blocks:
            entry, back = back, entry
        if back.source.terminator.op is not BR or not any(each.is_constant for each in entry.inputs()):
            continue
        size = region_size(blocks, AT_BEST)
        trips = _count_trips(fn, blocks, entry, back, min(MAX_TRIPS, AT_BEST // max(size, 1)))
        if trips > 0 and (trips == 1 or trips * size <= _allowance(loop, blocks)) and fn.fire("unroll"):
            duplicator = Duplicator(fn, blocks)
            edges = [entry]
            for _ in range(trips):
                if edges:
                    edges = [edge for edge in duplicator.copy_for(edges[0]) if edge.target is header]
            work += trips * size + duplicator.finish()
    return work > 0


def _allowance(loop: Loop, blocks: list[Block]) -> int:
    """A loop that stays gets another chance wherever its function is inlined."""
    around = loop.parent
    if (around is not None and len(around.children) == 1) or any(map(_indexes_small_array, blocks)):
        return AT_BEST
    return ANYWHERE if around is None else IN_LOOP


def _indexes_small_array(block: Block) -> bool:
    for value in block.instructions():
        if value.op is PTRADD and not value.args[1].is_constant:
            array = base_of(value)
            if array.op is SLOT and array.imm <= MAX_ARRAY:
                if not any(user.op is CALL or user.op is PHI for user in array.users):
                    return True
    return False


def _count_trips(fn: Function, blocks: list[Block], entry: Edge, back: Edge, limit: int) -> int:
    """The trip on which the latch is sure to leave the loop; zero if there is none within `limit`."""
    inputs = entry.inputs()
    for trip in range(1, limit + 1):
        known = {
            phi.id: inputs[index] for index, phi in enumerate(entry.target.phis) if inputs[index].is_constant
        }
        for block in blocks:
            for value in block.instructions():
                if value.op.traits & PURE:
                    folded = fold(fn, value.op, value.type, _look_up(known, value.args), value.imm)
                    if folded is not None and folded.is_constant:
                        known[value.id] = folded
        taken = taken_edge(back.source, _look_up(known, back.source.terminator.args)[0])
        if taken is not back:
            return 0 if taken is None or taken.target in blocks else trip
        inputs = _look_up(known, back.inputs())
    return 0


def _look_up(known: dict[int, Value], values: list[Value]) -> list[Value]:
    return [known.get(value.id, value) for value in values]
