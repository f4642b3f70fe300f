"""Walks and edits of the control-flow graph."""

from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import JUMP
from ophid.ir.types import VOID


def reverse_postorder(fn: Function) -> list[Block]:
    """The reachable blocks, each before its successors except along edges that close a cycle."""
    order: list[Block] = []
    unvisited = [-1] * fn.block_count  # How many of a block's edges are left, once it is seen.
    stack = [fn.entry]
    unvisited[fn.entry.id] = len(fn.entry.succs)
    while stack:
        block = stack[-1]
        left = unvisited[block.id]
        if left == 0:
            order.append(stack.pop())
            continue
        unvisited[block.id] = left - 1
        target = block.succs[left - 1].target  # Last edge first, so the first ends up next in the order.
        if unvisited[target.id] < 0:
            unvisited[target.id] = len(target.succs)
            stack.append(target)
    order.reverse()
    return order


def remove_unreachable(fn: Function) -> bool:
    """Delete the blocks that the entry cannot reach. Returns whether there were any."""
    reached = [False] * fn.block_count
    for block in reverse_postorder(fn):
        reached[block.id] = True
    dead = [block for block in fn.blocks if not reached[block.id]]
    for block in dead:
        for edge in block.succs:
            if reached[edge.target.id]:
                edge.detach()
    for block in dead:
        for value in block.phis + block.instructions():
            value.delete()
        block.preds = []
        block.succs = []
    fn.blocks = [block for block in fn.blocks if reached[block.id]]
    return len(dead) > 0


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
    block.succs = [kept]
    old = block.terminator
    fn.insert(old, JUMP, VOID, [])
    old.delete()


def split_edge(fn: Function, edge: Edge) -> Block:
    """Put an empty block on `edge`, which then enters it. The old target's phis are untouched."""
    middle = fn.new_block()
    middle.append(fn.new_value(JUMP, VOID, [], 0, None, edge.source.terminator.loc))
    onward = Edge(middle, edge.target)
    onward.index = edge.index
    edge.target.preds[edge.index] = onward
    middle.succs.append(onward)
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
    destination.succs = source.succs
    source.succs = []
    for edge in destination.succs:
        edge.source = destination
