"""The dominator tree, by Georgiadis's Semi-NCA: near linear even where iteration would be quadratic."""

from typing import final

from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block


@final
class Dominators:
    """A snapshot: build another after editing the CFG. Unreachable blocks are in no relation to any."""

    def __init__(self, fn: Function) -> None:
        self._parent = [NOWHERE] * fn.block_count
        self._depth = [0] * fn.block_count
        self._start = [-1] * fn.block_count  # A subtree is one run of `preorder`.
        self._size = [1] * fn.block_count
        blocks, parents = _immediate_dominators(fn)
        for number in range(len(blocks) - 1, 0, -1):
            parent = self._parent[blocks[number].id] = blocks[parents[number]]
            self._size[parent.id] += self._size[blocks[number].id]
        self.preorder = blocks.copy()  # Each block before those that it dominates.
        free = [1] * fn.block_count  # Where the next child of a block starts.
        self._start[fn.entry.id] = 0
        for block in blocks[1:]:
            parent = self._parent[block.id]
            start = self._start[block.id] = free[parent.id]
            free[parent.id] = start + self._size[block.id]
            free[block.id] = start + 1
            self._depth[block.id] = self._depth[parent.id] + 1
            self.preorder[start] = block

    def is_reachable(self, block: Block) -> bool:
        return self._start[block.id] >= 0

    def parent(self, block: Block) -> Block:
        """The immediate dominator; `NOWHERE` for the entry."""
        return self._parent[block.id]

    def depth(self, block: Block) -> int:
        return self._depth[block.id]

    def dominates(self, above: Block, below: Block) -> bool:
        """A block dominates itself."""
        start = self._start[above.id]
        return start >= 0 and start <= self._start[below.id] < start + self._size[above.id]

    def common(self, one: Block, other: Block) -> Block:
        """The lowest block that dominates both."""
        while not self.dominates(one, other):
            one = self._parent[one.id]
        return one


def _immediate_dominators(fn: Function) -> tuple[list[Block], list[int]]:
    blocks = [NOWHERE] * fn.block_count
    successors: list[list[int]] = [[]] * fn.block_count
    for block in fn.blocks:
        blocks[block.id] = block
        successors[block.id] = [edge.target.id for edge in block.succs]
    nodes, parents = dominator_tree(successors, fn.entry.id)
    return [blocks[node] for node in nodes], parents


def dominator_tree(successors: list[list[int]], root: int) -> tuple[list[int], list[int]]:
    """The nodes of a graph in depth-first preorder, and where in that list each one's dominator is."""
    nodes: list[int] = []
    parents: list[int] = []
    sources: list[list[int]] = []
    number = [-1] * len(successors)
    pending, origins = [root], [0]
    while pending:
        node, origin = pending.pop(), origins.pop()
        if number[node] >= 0:
            sources[number[node]].append(origin)
            continue
        number[node] = len(nodes)
        for target in successors[node]:
            pending.append(target)
            origins.append(len(nodes))
        nodes.append(node)
        parents.append(origin)
        sources.append([origin])

    semi = list(range(len(nodes)))
    least = semi.copy()  # The least semidominator on the compressed path up to `ancestor`.
    ancestor = parents.copy()
    path: list[int] = []
    for current in range(len(nodes) - 1, 0, -1):
        for source in sources[current]:
            node = source
            while node > current and ancestor[node] > current:
                path.append(node)
                node = ancestor[node]
            while path:
                node = path.pop()
                least[node] = min(least[node], least[ancestor[node]])
                ancestor[node] = ancestor[ancestor[node]]
            semi[current] = min(semi[current], least[source])
        least[current] = semi[current]

    for current in range(1, len(nodes)):
        while parents[current] > semi[current]:
            parents[current] = parents[parents[current]]
    return nodes, parents
