"""The canonical form of a loop: one edge in, from a preheader, and the test at the bottom."""

from typing import Final

from ophid.analysis.counters import InnerLoop
from ophid.analysis.loops import Loop, Loops, loops_of
from ophid.ir.cfg import append_jump, remove_unreachable
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import BR
from ophid.ir.types import STATE
from ophid.opt.copying import Duplicator, copy_size

MAX_HEADER: Final = 16  # Instructions.
ROTATION_WORK: Final = 64  # For each block of the function.


def rotate_loops(fn: Function) -> None:
    """A `while` loop becomes an `if` around a `do` loop, with one branch a trip and a body that always runs.

    head: %i = phi [0, entry], [%j, body]          entry: br (0 < %n), body, done
          br (%i < %n), body, done           =>    body:  %i = phi [0, entry], [%j, body]
    body: %j = add %i, 1; jump head                       %j = add %i, 1; br (%j < %n), body, done
    """
    if len(fn.blocks) < 4:
        return
    loops = loops_of(fn)
    chosen = [loop for loop in loops.loops if _tests_at_top(fn, loops, loop) and fn.fire("rotate")]
    budget = ROTATION_WORK * (len(fn.blocks) + 100)
    for block in add_preheaders(fn, loops, chosen):
        if budget > 0:
            duplicator = Duplicator(fn, [block.succs[0].target])
            duplicator.copy_for(block.succs[0])
            budget -= duplicator.finish()
    if chosen:
        remove_unreachable(fn)


def _tests_at_top(fn: Function, loops: Loops, loop: Loop) -> bool:
    header = loop.header
    if header.terminator.op is not BR or not _exits(loops, loop, header):
        return False
    _hand_out_states(fn, header)
    if copy_size(header, MAX_HEADER) > MAX_HEADER:
        return False
    latches = [edge.source for edge in header.preds if loops.contains(loop, edge.source)]
    return not all(_exits(loops, loop, latch) for latch in latches)


def _hand_out_states(fn: Function, header: Block) -> None:
    """No phi could merge a state with its copy, so each other block that uses one gets its own."""
    for state in reversed(header.instructions()):
        users = [user for user in state.users if user.block is not header] if state.type is STATE else []
        copies: dict[Block, Value] = {}
        for user in users:
            if user.block not in copies:
                copies[user.block] = fn.copy_of(state, state.args.copy())
                user.block.prepend(copies[user.block])
            user.set_arg(user.args.index(state), copies[user.block])


def _exits(loops: Loops, loop: Loop, block: Block) -> bool:
    return any(not loops.contains(loop, edge.target) for edge in block.succs)


def add_preheaders(fn: Function, loops: Loops, chosen: list[Loop]) -> list[Block]:
    """For each loop, the one block that enters it, by a jump. `loops` knows none of the new ones."""
    entries = [
        [edge for edge in loop.header.preds if not loops.contains(loop, edge.source)] for loop in chosen
    ]
    return [_funnel(fn, edges) for edges in entries]


def join_back_edges(fn: Function, loops: Loops, chosen: list[Loop]) -> None:
    """Give each loop one latch."""
    backs = [[edge for edge in loop.header.preds if loops.contains(loop, edge.source)] for loop in chosen]
    for latch in [_funnel(fn, edges) for edges in backs if len(edges) > 1]:
        for phi in latch.phis.copy():
            if all(arg is phi.args[0] for arg in phi.args):
                phi.replace_with(phi.args[0])


def preheader_of(fn: Function, loop: InnerLoop) -> Block:
    return _funnel(fn, [loop.entry])


def _funnel(fn: Function, edges: list[Edge]) -> Block:
    """A block that jumps to the target of `edges`, and which they all go through."""
    if len(edges) == 1 and len(edges[0].source.succs) == 1:
        return edges[0].source
    target = edges[0].target
    block = fn.new_block()
    merged = edges[0].inputs()
    if len(edges) > 1:
        merged = [fn.new_phi(block, phi.type, phi.loc) for phi in target.phis]
    for edge in edges:
        edge.redirect(block, edge.inputs())
    append_jump(fn, block, target, target.terminator.loc)
    for index, phi in enumerate(target.phis):
        phi.add_arg(merged[index])
    return block
