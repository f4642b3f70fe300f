"""Copying code with some of its inputs known: the core of inlining, threading, rotation and unrolling."""

from typing import Final, final

from ophid.ir.cfg import cut_off
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import RETURNS_TWICE, Block, Edge, Value
from ophid.ir.ops import BR, CALL, CONST, JUMP, PHI, PURE, UNDEF
from ophid.ir.ssa import SSAUpdater
from ophid.ir.types import STATE, VOID

CALL_SIZE: Final = 4  # In instructions, with the moves around it.
TOO_LARGE: Final = 1 << 30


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


def copy_size(block: Block, limit: int) -> int:
    """The instructions before the terminator; `TOO_LARGE` if over `limit`, or if they cannot be copied."""
    return _size_within(block, [block], limit)


def _size_within(block: Block, region: list[Block], limit: int) -> int:
    size = 0
    value = block.first
    while value is not None and value.next is not None:
        size += CALL_SIZE if value.op is CALL else 0 if value.type is STATE else 1
        if size > limit or (value.op is CALL and value.flags & RETURNS_TWICE):
            return TOO_LARGE
        if value.type.bits == 0 and any(user.block not in region for user in value.users):
            return TOO_LARGE  # No phi could merge it with its copy.
        value = value.next
    return size


def region_size(blocks: list[Block], limit: int) -> int:
    """The instructions and branches; `TOO_LARGE` if over `limit`, or if they cannot be copied."""
    size = 0
    for block in blocks:
        size += _size_within(block, blocks, limit - size) + len(block.succs) - 1
        if size > limit:
            return TOO_LARGE
    return size


@final
class Copier:
    """Makes one copy in `fn`, of its own code or another's. It folds as it goes, branches too."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.values: dict[int, Value] = {}  # By the model's number. The caller puts in what it knows.
        self.blocks: dict[int, Block] = {}
        self.exits: list[Edge] = []  # The new edges that lead back to code that is not a copy.

    def translate(self, models: list[Value]) -> list[Value]:
        return [
            self.fn.adopt(each) if each.is_constant else self.values.get(each.id, each) for each in models
        ]

    def copy_instructions(self, model: Block, block: Block, anchor: Value | None) -> None:
        """All but the phis and the terminator, before `anchor` or else at the end of `block`."""
        value = model.first
        while value is not None and value.next is not None:
            args = self.translate(value.args)
            copy = fold(self.fn, value.op, value.type, args, value.imm) if value.op.traits & PURE else None
            if copy is None:
                copy = self.fn.copy_of(value, args)
                block.link(copy, block.last if anchor is None else anchor.prev, anchor)
            self.values[value.id] = copy
            value = value.next

    def copy_region(self, start: Block, first: Block, region: set[int]) -> None:
        """Copy `start`, but for its phis, into `first`, and then the blocks of `region` that it reaches.

        A block is copied only once an edge to it has been, and so after its dominators.
        """
        self.blocks[start.id] = first
        models: list[Edge] = []
        copies: list[Edge] = []
        pending = [start]
        while pending:
            model = pending.pop()
            block = self.blocks[model.id]
            self.copy_instructions(model, block, None)
            for edge in self._copy_terminator(model, block):
                target = edge.target
                stays = target is not start and target.id in region
                if stays and target.id not in self.blocks:
                    self._begin(target)
                    pending.append(target)
                copy = block.connect(self.blocks[target.id] if stays else target)
                copy.case, copy.weight = edge.case, edge.weight
                models.append(edge)
                copies.append(copy)
                if not stays:
                    self.exits.append(copy)
        for number, edge in enumerate(models):
            inputs = self.translate(edge.inputs())
            for index, phi in enumerate(copies[number].target.phis):
                phi.add_arg(inputs[index])

    def _begin(self, model: Block) -> None:
        block = self.blocks[model.id] = self.fn.new_block(model.name)
        for phi in model.phis:
            copy = self.values[phi.id] = self.fn.new_phi(block, phi.type, phi.loc)
            copy.name = phi.name

    def _copy_terminator(self, model: Block, block: Block) -> list[Edge]:
        """Returns the model's edges that can still be taken."""
        args = self.translate(model.terminator.args)
        taken = taken_edge(model, args[0]) if args and model.succs else None
        if taken is None:
            block.append(self.fn.copy_of(model.terminator, args))
            return model.succs
        block.append(self.fn.new_value(JUMP, VOID, [], 0, None, model.terminator.loc))
        return [taken]


@final
class Duplicator:
    """Gives edges their own copies of a region, which only its first block enters. End with `finish`."""

    def __init__(self, fn: Function, blocks: list[Block]) -> None:
        self.fn = fn
        self.blocks = blocks
        self.region = {block.id for block in blocks}
        self.copiers: list[Copier] = []

    def copy_for(self, edge: Edge) -> list[Edge]:
        """`edge` must not be a back edge. Returns the edges out of the copy."""
        start = self.blocks[0]
        copier = Copier(self.fn)
        self.copiers.append(copier)
        for phi in start.phis:
            copier.values[phi.id] = phi.args[edge.index]
        first = self.fn.new_block(start.name)
        copier.copy_region(start, first, self.region)
        edge.redirect(first, [])
        return copier.exits

    def finish(self) -> int:
        """Merge each value with its copies for its uses outside. Returns how much work that was."""
        if not self.blocks[0].preds:
            cut_off(self.blocks[0])
        work = 0
        for block in self.blocks:
            for value in block.phis + block.instructions():
                if any(user.op is PHI or user.block.id not in self.region for user in value.users):
                    work += self._repair(value)
        return work

    def _repair(self, value: Value) -> int:
        updater = SSAUpdater(self.fn, value.type, value.name, value.loc)
        updater.define(value.block, value)
        for copier in self.copiers:
            if value.block.id in copier.blocks:
                updater.define(copier.blocks[value.block.id], copier.values[value.id])
        for user, index in value.uses():
            place = user.block.preds[index].source if user.op is PHI else user.block
            if place.id not in self.region:
                updater.rewrite_use(user, index)
        return updater.blocks_visited
