"""Clean-up of the control-flow graph: fewer blocks, fewer edges, and no branch whose outcome is known.

entry: br true, a, b                 entry: %x = add %n, 1
a:     %x = add %n, 1; jump c   =>          ret %x
b:     jump c
c:     ret (phi [%x, a], [0, b])
"""

from typing import Final, final

from ophid.ir.cfg import absorb, keep_only, remove_unreachable, reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import NO_RETURN, Block, Edge, Value
from ophid.ir.ops import BR, CALL, EQ, JUMP, SWITCH, UNREACHABLE, Op
from ophid.ir.types import I1, VOID
from ophid.opt.copying import cut_off, taken_edge
from ophid.opt.threading import thread_jumps

RULES: Final = ("cut_after_call", "fold_branch", "join_blocks", "prune_switch", "skip_block", "thread_jump")
MAX_ROUNDS: Final = 5
MAX_NEW_INPUTS: Final = 32  # Each phi input may become a move, so an empty block that shares many stays.
THREADING_WORK: Final = 64  # For each block of the function.


def clean_cfg(fn: Function) -> None:
    if _cut_after_calls(fn):
        remove_unreachable(fn)
    budget = THREADING_WORK * (len(fn.blocks) + 100)
    for _ in range(MAX_ROUNDS):
        if len(fn.blocks) == 1:
            return
        taken = fn.tally.taken
        sweep = _Sweep(fn, budget)
        sweep.run()
        budget = sweep.budget
        if fn.tally.taken == taken:
            return
        remove_unreachable(fn)


def _cut_after_calls(fn: Function) -> bool:
    """Nothing runs after a call that does not return."""
    taken = fn.tally.taken
    for block in fn.blocks:
        value = block.first
        while value is not None:
            following = value.next
            is_last = value.op is CALL and value.flags & NO_RETURN != 0
            if (
                is_last
                and following is not None
                and following.op is not UNREACHABLE
                and fn.fire("cut_after_call")
            ):
                _end_with(fn, value)
            value = value.next
    return fn.tally.taken > taken


def _end_with(fn: Function, call: Value) -> None:
    block = call.block
    cut_off(block)
    while block.last is not call:
        last = block.terminator
        last.replace_with(fn.undef(last.type))
    block.append(fn.new_value(UNREACHABLE, VOID, [], 0, None, call.loc))


@final
class _Sweep:
    """One visit to each block on the way down, and one on the way up.

    Code that becomes unreachable stays until the end, and may be cyclic. Every cycle has a header, and
    headers are never joined, skipped or threaded, so no value comes to be defined by itself.
    """

    def __init__(self, fn: Function, budget: int) -> None:
        self.fn = fn
        self.budget = budget
        self.order = reverse_postorder(fn)
        self.headers: set[int] = set()
        seen = [False] * fn.block_count
        for block in self.order:
            seen[block.id] = True
            for edge in block.succs:
                if seen[edge.target.id]:
                    self.headers.add(edge.target.id)

    def run(self) -> None:
        for block in self.order:
            self._visit(block)
        for block in reversed(self.order):  # Upward, so that each edge skips a row of empty blocks at once.
            if len(block.succs) > 1:
                self._fold_branch(block)
            if block.preds and _is_empty(block, JUMP) and block.id not in self.headers:
                self._skip(block)

    def _visit(self, block: Block) -> None:
        fn = self.fn
        if block is not fn.entry and block.id not in self.headers:
            if block.phis and len(block.preds) > 1 and len(block.succs) > 1 and self.budget > 0:
                self.budget -= thread_jumps(fn, block)
            if not block.preds:
                cut_off(block)
            elif len(block.preds) == 1 and len(block.preds[0].source.succs) == 1 and fn.fire("join_blocks"):
                above = block.preds[0].source
                absorb(above, block)
                block = above
        if len(block.succs) > 1 or (block.succs and block.terminator.op is SWITCH):
            self._fold_branch(block)

    def _fold_branch(self, block: Block) -> None:
        kept = taken_edge(block, block.terminator.args[0])
        if kept is None and block.terminator.op is SWITCH:
            _prune_switch(self.fn, block)
        if kept is None:
            kept = _only_way(block)
        if kept is not None and self.fn.fire("fold_branch"):
            keep_only(self.fn, kept)

    def _skip(self, block: Block) -> None:
        """Send the edges into an empty block on to its target."""
        onward = block.succs[0]
        target = onward.target
        if len(block.preds) > 1 or block.phis:
            if target.id in self.headers:  # It is the loop's one entry, or its one latch.
                return
            if len(block.preds) * (len(target.phis) - len(block.phis)) > MAX_NEW_INPUTS:
                return
        inputs = onward.inputs()
        passed_on = len([arg for arg in inputs if arg.block is block])
        if passed_on == sum([len(phi.users) for phi in block.phis]) and self.fn.fire("skip_block"):
            cut_off(block)
            for edge in block.preds.copy():
                edge.redirect(target, [arg.args[edge.index] if arg.block is block else arg for arg in inputs])


def _is_empty(block: Block, terminator: Op) -> bool:
    return block.first is not None and block.first.op is terminator


def _are_alike(one: Edge, other: Edge) -> bool:
    if one.target is not other.target:
        return False
    return all(phi.args[one.index] is phi.args[other.index] for phi in one.target.phis)


def _only_way(block: Block) -> Edge | None:
    """The edge that stands for all, if they differ only in that some cannot be taken."""
    kept: Edge | None = None
    for edge in block.succs:
        if not _is_empty(edge.target, UNREACHABLE):
            if kept is not None and not _are_alike(kept, edge):
                return None
            kept = edge
    return block.succs[0] if kept is None else kept


def _prune_switch(fn: Function, block: Block) -> None:
    """Drop cases that do what the default does. With two ways left, a switch is a branch."""
    default, switch = block.succs[0], block.terminator
    kept = [default]
    for edge in block.succs[1:]:
        if (_are_alike(edge, default) or _is_empty(edge.target, UNREACHABLE)) and fn.fire("prune_switch"):
            edge.detach()
        else:
            kept.append(edge)
    if len(kept) == 3 and _is_empty(default.target, UNREACHABLE) and fn.fire("prune_switch"):
        kept.pop(0).detach()
    block.succs = kept
    if len(kept) == 2 and fn.fire("prune_switch"):
        kept.reverse()
        subject = switch.args[0]
        matches = fn.insert(switch, EQ, I1, [subject, fn.const(subject.type, kept[0].case)])
        fn.insert(switch, BR, VOID, [matches])
        switch.delete()
