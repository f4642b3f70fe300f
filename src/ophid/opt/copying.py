"""Copying code with some of its inputs known: the core of inlining, jump threading and loop rotation."""

from typing import Final, final

from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import RETURNS_TWICE, Block, Edge, Value
from ophid.ir.ops import BR, CALL, CONST, JUMP, PHI, PURE, UNDEF
from ophid.ir.ssa import SSAUpdater
from ophid.ir.types import VOID

CALL_SIZE: Final = 4  # In instructions, with the moves around it.


def taken_edge(block: Block, condition: Value) -> Edge | None:
    """Where the branch or switch that ends `block` goes for `condition`, if that is a constant."""
    if condition.op is not CONST and condition.op is not UNDEF:
        return None
    if block.terminator.op is BR:
        return block.succs[0 if condition.imm != 0 else 1]
    for index in range(1, len(block.succs)):
        if block.succs[index].case == condition.imm:
            return block.succs[index]
    return block.succs[0]


def copy_or_fold(fn: Function, model: Value, args: list[Value], block: Block, anchor: Value | None) -> Value:
    """`model` with other operands, before `anchor` or else at the end of `block`, unless it folds."""
    if model.op.traits & PURE:
        folded = fold(fn, model.op, model.type, args, model.imm)
        if folded is not None:
            return folded
    value = fn.copy_of(model, args)
    block.link(value, block.last if anchor is None else anchor.prev, anchor)
    return value


def copy_terminator(fn: Function, model: Block, args: list[Value], block: Block) -> list[Edge]:
    """End `block` like `model`. Returns the edges that can still be taken, for `copy_edge`."""
    taken = taken_edge(model, args[0]) if args else None
    if taken is None:
        block.append(fn.copy_of(model.terminator, args))
        return model.succs
    block.append(fn.new_value(JUMP, VOID, [], 0, None, model.terminator.loc))
    return [taken]


def copy_edge(model: Edge, source: Block, target: Block) -> None:
    edge = source.connect(target)
    edge.case = model.case
    edge.weight = model.weight


def is_small(block: Block, limit: int) -> bool:
    """Whether `duplicate` can copy the block, and would add at most `limit` instructions."""
    value = block.first
    while value is not None and value.next is not None:
        limit -= CALL_SIZE if value.op is CALL else 1
        if limit < 0 or (value.op is CALL and value.flags & RETURNS_TWICE):
            return False
        if value.type.bits == 0 and any(user.block is not block for user in value.users):
            return False  # No phi could merge it with its copy.
        value = value.next
    return True


def duplicate(fn: Function, block: Block, edges: list[Edge]) -> int:
    """Give each of `edges` its own copy of the block that it enters. Returns how much work SSA repair was.

    None may be a back edge. If the block is left with no edge in, it is left with none out.
    """
    copies = [_Copy(fn, edge) for edge in edges]
    if not block.preds:
        cut_off(block)
    work = 0
    for value in block.phis + block.instructions():
        if any(user.block is not block or user.op is PHI for user in value.users):
            work += _repair(fn, value, copies)
    return work


def cut_off(block: Block) -> None:
    """Take the edges out of a block that nothing reaches, ahead of `remove_unreachable`."""
    for edge in block.succs:
        edge.detach()
    block.succs = []


@final
class _Copy:
    def __init__(self, fn: Function, edge: Edge) -> None:
        model = edge.target
        self.block = fn.new_block(model.name)
        self.values = {phi.id: phi.args[edge.index] for phi in model.phis}
        for value in model.instructions()[:-1]:
            self.values[value.id] = copy_or_fold(fn, value, self.translate(value.args), self.block, None)
        for onward in copy_terminator(fn, model, self.translate(model.terminator.args), self.block):
            inputs = self.translate(onward.inputs())
            copy_edge(onward, self.block, onward.target)
            for index, phi in enumerate(onward.target.phis):
                phi.add_arg(inputs[index])
        edge.redirect(self.block, [])

    def translate(self, values: list[Value]) -> list[Value]:
        return [self.values.get(value.id, value) for value in values]


def _repair(fn: Function, value: Value, copies: list[_Copy]) -> int:
    updater = SSAUpdater(fn, value.type, value.name, value.loc)
    updater.define(value.block, value)
    for copy in copies:
        updater.define(copy.block, copy.values[value.id])
    users = {user.id: user for user in value.users if user.block is not value.block or user.op is PHI}
    for user in users.values():
        for index, arg in enumerate(user.args):
            if arg is value:
                updater.rewrite_use(user, index)
    return updater.blocks_visited
