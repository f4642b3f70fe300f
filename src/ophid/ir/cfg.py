"""Walks and edits of the control-flow graph."""

from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import JUMP
from ophid.ir.types import VOID


def reverse_postorder(fn: Function) -> list[Block]:
    """The reachable blocks, each before its successors except along edges that close a cycle."""
    return dominators_of(fn).order.copy()


def remove_unreachable(fn: Function) -> bool:
    """Delete the blocks that the entry cannot reach. Returns whether there were any."""
    dominators = dominators_of(fn)
    if len(dominators.order) == len(fn.blocks):
        return False
    dead = [block for block in fn.blocks if not dominators.is_reachable(block)]
    for block in dead:
        for edge in block.succs:
            if dominators.is_reachable(edge.target):
                edge.detach()
    for block in dead:
        for value in block.phis + block.instructions():
            value.delete()
        block.preds = []
        block.set_succs([])
    fn.blocks = [block for block in fn.blocks if dominators.is_reachable(block)]
    fn.cfg.dominators = dominators  # It never saw what has gone.
    return True


def drop_blocks(fn: Function, start: int) -> None:
    """Give up an attempt: delete `fn.blocks[start:]`, of which nothing that stays may make use."""
    for block in reversed(fn.blocks[start:]):
        for value in reversed(block.phis + block.instructions()):
            value.delete()
    del fn.blocks[start:]
    fn.cfg.changed()


def end_of_arm(edge: Edge) -> Edge:
    """The edge that leaves the arm which `edge` enters, or itself if it enters none."""
    arm = edge.target
    is_arm = len(arm.preds) == 1 and not arm.phis and arm.terminator.op is JUMP
    return arm.succs[0] if is_arm else edge


def append_jump(fn: Function, block: Block, target: Block, loc: int) -> Edge:
    """End `block`. The caller then gives each phi of `target` one more operand."""
    block.append(fn.new_value(JUMP, VOID, [], 0, None, loc))
    return block.connect(target)


def keep_only(fn: Function, kept: Edge) -> None:
    """Turn the terminator of an edge's source into a jump along it. Other blocks may become unreachable."""
    block = kept.source
    for edge in block.succs:
        if edge is not kept:
            edge.detach()
    block.set_succs([kept])
    old = block.terminator
    fn.insert(old, JUMP, VOID, [])
    old.delete()


def cut_off(block: Block) -> None:
    """Take the edges out of a block that no longer ends in a branch, or that nothing reaches."""
    for edge in block.succs:
        edge.detach()
    block.set_succs([])


def split_edge(fn: Function, edge: Edge) -> Block:
    """Put an empty block on `edge`, which then enters it. The old target's phis are untouched."""
    middle = fn.new_block()
    middle.append(fn.new_value(JUMP, VOID, [], 0, None, edge.source.terminator.loc))
    onward = Edge(middle, edge.target)
    onward.index = edge.index
    edge.target.preds[edge.index] = onward
    middle.set_succs([onward])
    edge.attach(middle)
    return middle


def split_after(fn: Function, value: Value) -> Block:
    """Move what follows `value`, and the edges out, to a new block. The old one then needs a terminator."""
    tail = fn.new_block()
    _move_rest(value.block, value.next, tail)
    return tail


def absorb(block: Block, successor: Block) -> None:
    """Join the only successor, which has no other predecessor. It is left empty, for `remove_unreachable`."""
    for phi in successor.phis.copy():
        phi.replace_with(phi.args[0])
    block.terminator.delete()
    successor.preds = []
    _move_rest(successor, successor.first, block)


def _move_rest(source: Block, value: Value | None, destination: Block) -> None:
    while value is not None:
        following = value.next
        value.unlink()
        destination.append(value)
        value = following
    destination.is_edited = True
    destination.set_succs(source.succs)
    source.set_succs([])
