"""Builds memory SSA once, and repairs it locally as the code is edited (after LLVM's `MemorySSAUpdater`).

LLVM has a routine for each kind of edit, which a pass must remember to call. Here the IR's own editing
methods mark the blocks that they touch, and one repair serves every kind, alone or in any mixture:

    insert, move or remove an access         its block is linked again; if that changes the state in which
    cut, split or join a block               it ends, so are its successors, down to the next def on each path
    insert, remove or reroute edges          the target takes its inputs again, and gains a phi if they differ
    clone a loop, or a block into another    the copies are classified afresh, and their exits are new edges
    remove blocks                            their edges leave the live phis, and their accesses go with them

Last, phis that merge a single state are pruned, cycles of them too. A pass that goes on asking as it edits
uses `insert_use`, `move_use` and `remove`, which take effect at once.
"""

from typing import final

from ophid.analysis.memory_ssa import DEF, MERGE, USE, Access, MemorySSA, current, touches_memory
from ophid.ir.cfg import reverse_postorder
from ophid.ir.dominators import dominator_tree
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value


def memory_of(fn: Function) -> MemorySSA:
    """The function's memory SSA, up to date. Every block must be reachable."""
    memory = fn.memory
    if isinstance(memory, MemorySSA):
        edited = [block for block in fn.blocks if block.is_edited]
        if edited:
            _Repair(memory, True).run(edited)
    else:
        fn.tally.note("memory_build")
        memory = fn.memory = build(fn)
        edited = fn.blocks
    for block in edited:
        block.is_edited = False
    return memory


def build(fn: Function) -> MemorySSA:
    memory = MemorySSA(fn)
    _Repair(memory, False).run(reverse_postorder(fn))
    return memory


def first_difference(fn: Function) -> str:
    """Between the form that has been kept up to date and a fresh one. Empty if there is none."""
    if fn.memory is not None:
        for kept, fresh in zip(memory_of(fn).describe(), build(fn).describe(), strict=False):
            if kept != fresh:
                return f"memory SSA has '{kept.strip()}' where a fresh build has '{fresh.strip()}'"
    return ""


def insert_use(memory: MemorySSA, value: Value, block: Block) -> None:
    """Put a new instruction that only reads just before the terminator of `block`."""
    _grow(memory.by_value, value.id + 1)
    memory.by_value[value.id] = memory.new_access(USE, block, value)
    _place_use(memory, value, block)
    memory.fn.tally.note("memory_insert_use")


def move_use(memory: MemorySSA, value: Value, block: Block) -> None:
    """Move an instruction that only reads to just before the terminator of `block`."""
    _unlink_use(value)
    _place_use(memory, value, block)
    memory.fn.tally.note("memory_move_use")


def remove(memory: MemorySSA, value: Value) -> None:
    """Delete an instruction, and hand the users of its access to the state before it."""
    access = memory.access(value)
    access.heir = access.previous
    if access.kind == USE:
        _unlink_use(value)
    value.delete()
    memory.fn.tally.note("memory_remove")


# No other access depends on a use, so these two leave nothing to repair.


def _unlink_use(value: Value) -> None:
    block = value.block
    was_edited = block.is_edited
    value.unlink()
    block.is_edited = was_edited


def _place_use(memory: MemorySSA, value: Value, block: Block) -> None:
    was_edited = block.is_edited
    value.place_before(block.terminator)
    block.is_edited = was_edited
    access = memory.access(value)
    access.block = block
    access.operands = [memory.leaving(block)]


def _grow(table: list[Access | None], size: int) -> None:
    for _ in range(size - len(table)):
        table.append(None)


@final
class _Repair:
    def __init__(self, memory: MemorySSA, is_update: bool) -> None:
        self.memory = memory
        self.is_update = is_update
        self.queue: list[Block] = []
        self.is_queued = [False] * memory.fn.block_count
        _grow(memory.by_value, memory.fn.value_count)
        for table in (memory.phis, memory.tops, memory.ends):
            _grow(table, memory.fn.block_count)

    def run(self, edited: list[Block]) -> None:
        """A block keeps a phi that it gains, so its state changes only a few times and the queue drains."""
        memory = self.memory
        for block in edited:
            self._enqueue(block)
        done = 0
        while done < len(self.queue):
            block = self.queue[done]
            was_edited = done < len(edited)
            done += 1
            self.is_queued[block.id] = False
            top, end = self._merge_edges(block), memory.ends[block.id]
            if was_edited or top is not memory.entering(block):
                memory.tops[block.id] = top
                state = memory.ends[block.id] = self._link(block, top)
                if was_edited or end is None or state is not current(end):
                    for edge in block.succs:
                        self._enqueue(edge.target)
        self._prune()

    def _enqueue(self, block: Block) -> None:
        if not self.is_queued[block.id]:
            self.is_queued[block.id] = True
            self.queue.append(block)

    def _note(self, event: str) -> None:
        if self.is_update:
            self.memory.fn.tally.note(event)

    def _merge_edges(self, block: Block) -> Access:
        """The state on entry. A predecessor that is not linked yet may disagree, and will call again."""
        memory = self.memory
        if not block.preds:
            return memory.entry
        phi = memory.phis[block.id]
        if phi is None:
            agreed = self._agreed_state(block)
            if agreed is not None:
                return agreed
            phi = memory.phis[block.id] = memory.new_access(MERGE, block, block.terminator)
            self._note("memory_add_phi")
        return phi

    def _agreed_state(self, block: Block) -> Access | None:
        agreed: Access | None = None
        for edge in block.preds:
            end = self.memory.ends[edge.source.id]
            if end is None or (agreed is not None and current(end) is not agreed):
                return None
            agreed = current(end)
        return agreed

    def _link(self, block: Block, state: Access) -> Access:
        """Chain the accesses of a block onto `state`, and return the state that they leave."""
        memory = self.memory
        self._note("memory_link_block")
        value = block.first
        while value is not None:
            if touches_memory(value):
                kind = DEF if value.effects.writes else USE
                access = memory.by_value[value.id]
                if access is None or access.kind != kind:
                    access = memory.by_value[value.id] = memory.new_access(kind, block, value)
                    access.operands.append(state)
                    self._note("memory_insert_def" if kind == DEF else "memory_insert_use")
                access.block = block
                access.operands[0] = state
                if kind == DEF:
                    state = access
            value = value.next
        return state

    def _prune(self) -> None:
        """Fill in the phis, and keep those that two states reach by disjoint paths.

        Those are the children of the root in the dominator tree of the graph that leads from a root to the
        defs, and from each state to the phis that take it. Any other phi is the child that it is under.
        """
        memory = self.memory
        states = [memory.entry]  # The root's is a placeholder.
        for block in memory.fn.blocks:
            phi = memory.phis[block.id]
            if phi is not None:
                phi.operands = [memory.leaving(edge.source) for edge in block.preds]
                states.append(phi)
        if len(states) == 1:
            return
        node_of = [0] * memory.access_count
        targets: list[list[int]] = [[] for _ in states]
        for node in range(1, len(states)):
            node_of[states[node].id] = node
        for node in range(1, len(states)):
            for operand in states[node].operands:
                if node_of[operand.id] == 0:
                    node_of[operand.id] = len(states)
                    targets[0].append(len(states))
                    states.append(operand)
                    targets.append([])
                targets[node_of[operand.id]].append(node)
        nodes, parents = dominator_tree(targets, 0)
        for index in range(1, len(nodes)):
            if parents[index] != 0:
                redundant = states[nodes[index]]
                redundant.heir = states[nodes[parents[index]]]
                memory.phis[redundant.block.id] = None
                self._note("memory_prune_phi")
