"""The rewrites of branches and merges, on one worklist of blocks (after `ir_sccp.c` of dstogov/ir).

Each rewrite queues the blocks around it. Phis are combined and selects formed only when nothing else is left
to do, since a branch that can be threaded beats a select. `control_flow.py`, `threading.py`,
`phi_combining.py` and `diamonds.py` have the rewrites, and an example of each.
"""

from typing import Final, final

from ophid.ir.cfg import absorb, cut_off, remove_unreachable, reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Block
from ophid.ir.ops import BR, SWITCH
from ophid.opt import control_flow, phi_combining
from ophid.opt.diamonds import form_selects
from ophid.opt.threading import thread_jumps

RULES: Final = ("form_select", "join_blocks", "thread_jump", *control_flow.RULES, *phi_combining.RULES)
MAX_ROUNDS: Final = 4
WORK: Final = 100  # For each block of the function, in edges looked at.


def clean_cfg(fn: Function) -> None:
    """Only the rewrites that move no instruction across a branch or a phi."""
    _rewrite(fn, False)


def rewrite_merges(fn: Function) -> None:
    _rewrite(fn, True)


def _rewrite(fn: Function, moves_code: bool) -> None:
    if control_flow.cut_after_calls(fn):
        remove_unreachable(fn)
    for _ in range(MAX_ROUNDS):
        if len(fn.blocks) == 1:
            return
        taken = fn.tally.taken
        worklist = _Worklist(fn, moves_code)
        worklist.run()
        if fn.tally.taken > taken:
            remove_unreachable(fn)
        if not worklist.has_broken_loop():
            return


@final
class _Worklist:
    """Code that becomes unreachable stays until the end, and may be cyclic.

    Every cycle has a header, and headers are never joined, skipped or threaded, so no value comes to be
    defined by itself.
    """

    def __init__(self, fn: Function, moves_code: bool) -> None:
        self.fn = fn
        self.moves_code = moves_code
        self.budget = WORK * (len(fn.blocks) + 100)
        self.order = reverse_postorder(fn)  # And then the blocks that are made on the way.
        self.ranks: dict[int, int] = {}  # Where each block is in `order`.
        self.headers: dict[int, int] = {}  # How many edges entered each at first.
        for block in self.order:
            self.ranks[block.id] = len(self.ranks)
            for edge in block.succs:
                if edge.target.id in self.ranks:
                    self.headers[edge.target.id] = len(edge.target.preds)
        self.queued: set[int] = set(range(len(self.order)))  # By rank.
        self.deferred: set[int] = set()

    def has_broken_loop(self) -> bool:
        """Whether a header may be one no longer, or may have died with its loop."""
        return any(len(block.preds) < self.headers.get(block.id, 0) for block in self.order)

    def run(self) -> None:
        while self.budget > 0 and (self.queued or self.deferred):
            if self.queued:
                if self.moves_code:
                    self.deferred.update(self.queued)
                batch = self._take(self.queued)
                for block in batch:
                    self._shorten(block)
                for block in reversed(batch):  # Upward, so that an edge skips a row of empty blocks at once.
                    self._bypass(block)
            else:
                for block in reversed(self._take(self.deferred)):  # Inner diamonds first.
                    self._move_code(block)

    def _take(self, ranks: set[int]) -> list[Block]:
        batch = [self.order[rank] for rank in sorted(ranks)]
        ranks.clear()
        for block in batch:
            self.budget -= 1 + len(block.preds) + len(block.succs)
        return batch

    def _queue(self, block: Block) -> None:
        rank = self.ranks.setdefault(block.id, len(self.order))
        if rank == len(self.order):
            self.order.append(block)
        self.queued.add(rank)

    def _queue_all(self, blocks: list[Block]) -> None:
        for block in blocks:
            self._queue(block)

    def _is_plain(self, block: Block) -> bool:
        return block is not self.fn.entry and block.id not in self.headers

    def _shorten(self, block: Block) -> None:
        fn = self.fn
        if self._is_plain(block):
            if block.phis and len(block.preds) > 1 and len(block.succs) > 1 and self.budget > 0:
                self._thread(block)
            if not block.preds:
                self._queue_all(_targets(block))
                cut_off(block)
            elif len(block.preds) == 1 and len(block.preds[0].source.succs) == 1 and fn.fire("join_blocks"):
                above = block.preds[0].source
                absorb(above, block)
                self._queue(above)
                block = above
        self._fold(block)

    def _thread(self, block: Block) -> None:
        count, targets = len(self.fn.blocks), _targets(block)
        self.budget -= thread_jumps(self.fn, block)
        if len(self.fn.blocks) > count:
            self._queue_all(self.fn.blocks[count:] + targets)

    def _fold(self, block: Block) -> None:
        if len(block.succs) > 1 or (block.succs and block.terminator.op is SWITCH):
            taken, targets = self.fn.tally.taken, _targets(block)
            control_flow.fold_branch(self.fn, block)
            if self.fn.tally.taken > taken:
                self._queue_all([block, *targets])

    def _bypass(self, block: Block) -> None:
        self._fold(block)
        if len(block.succs) == 1 and block.preds and self._is_plain(block):
            target, entries = block.succs[0].target, block.preds.copy()
            if control_flow.skip_if_empty(self.fn, block, target.id in self.headers):
                self._queue_all([target, *[edge.source for edge in entries]])

    def _move_code(self, block: Block) -> None:
        fn = self.fn
        taken, neighbours = fn.tally.taken, [edge.source for edge in block.preds] + _targets(block)
        if len(block.preds) > 1 and block.phis and self._is_plain(block):
            phi_combining.combine_phis(fn, block)
        elif block.phis:
            phi_combining.restore_pointers(fn, block)
        if block.succs and block.terminator.op is BR:
            control_flow.join_tests(fn, block)
            if all(self._is_plain(target) or len(target.preds) > 1 for target in _targets(block)):
                form_selects(fn, block)
        if fn.tally.taken > taken:
            self._queue_all([block, *neighbours, *_targets(block)])


def _targets(block: Block) -> list[Block]:
    return [edge.target for edge in block.succs]
