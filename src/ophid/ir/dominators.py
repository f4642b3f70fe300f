"""The dominator tree, by Georgiadis's Semi-NCA: near linear even where iteration would be quadratic."""

from __future__ import annotations

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block

_NO_SOURCES: Final[list[int]] = []


@final
class _Node:
    """Nodes go by their numbers in depth-first preorder. These are fields, as a list would box each."""

    def __init__(self, number: int, parent: int, block: Block = NOWHERE) -> None:
        self.number = number
        self.parent = parent  # In the depth-first tree, and once solved in the dominator tree.
        self.semi = parent
        self.least = number  # The least semidominator on the compressed path up to `ancestor`.
        self.ancestor = parent
        self.later_sources = _NO_SOURCES  # Of its back edges and cross edges.
        self.block = block
        self.edges_left = len(block.succs)
        self.depth = 0
        self.start = -1  # A subtree is one run of `Dominators.preorder`.
        self.size = 1

    def enter_from(self, source: int) -> None:
        if source < self.number:
            self.semi = min(self.semi, source)
        elif self.later_sources:
            self.later_sources.append(source)
        else:
            self.later_sources = [source]


_UNREACHED: Final = _Node(0, 0)


@final
class Dominators:
    """A snapshot, which `dominators_of` shares. Unreachable blocks are in no relation to any."""

    def __init__(self, fn: Function) -> None:
        self.order: list[Block] = []  # Reverse postorder.
        self._node_of = [_UNREACHED] * fn.block_count
        self._nodes = nodes = self._search(fn.entry)
        _solve(nodes)
        self.preorder = self.order.copy()  # Each block before those that it dominates.
        self._number_subtrees()
        # Those that dominate one of their own predecessors, each before those that it dominates.
        self.headers = [node.block for node in nodes if self._is_header(node)]

    def is_reachable(self, block: Block) -> bool:
        return self._node_of[block.id] is not _UNREACHED

    def parent(self, block: Block) -> Block:
        """The immediate dominator; `NOWHERE` for the entry."""
        node = self._node_of[block.id]
        return self._nodes[node.parent].block if node.number > 0 else NOWHERE

    def depth(self, block: Block) -> int:
        return self._node_of[block.id].depth

    def dominates(self, above: Block, below: Block) -> bool:
        """A block dominates itself."""
        node = self._node_of[above.id]
        return node.start >= 0 and node.start <= self._node_of[below.id].start < node.start + node.size

    def common(self, one: Block, other: Block) -> Block:
        """The lowest block that dominates both."""
        while not self.dominates(one, other):
            one = self.parent(one)
        return one

    def matches(self, other: Dominators) -> bool:
        if self.order != other.order or self.headers != other.headers:
            return False
        return all(self.parent(block) is other.parent(block) for block in self.order)

    def _search(self, entry: Block) -> list[_Node]:
        """The only walk of the graph itself, which in a huge function is far from the CPU's caches."""
        nodes = [_Node(0, 0, entry)]
        node = self._node_of[entry.id] = nodes[0]
        while True:
            if node.edges_left == 0:
                self.order.append(node.block)
                if node.number == 0:
                    self.order.reverse()
                    return nodes
                node = nodes[node.parent]
                continue
            node.edges_left -= 1  # Last edge first, so the first ends up next in the order.
            target = node.block.succs[node.edges_left].target
            seen = self._node_of[target.id]
            if seen is _UNREACHED:
                node = _Node(len(nodes), node.number, target)
                self._node_of[target.id] = node
                nodes.append(node)
            else:
                seen.enter_from(node.number)

    def _number_subtrees(self) -> None:
        nodes = self._nodes
        for number in range(len(nodes) - 1, 0, -1):
            node = nodes[number]
            parent = nodes[node.parent]
            node.start = parent.size - 1  # For now, the room that its later siblings take.
            parent.size += node.size
        nodes[0].start = 0
        for number in range(1, len(nodes)):
            node = nodes[number]
            parent = nodes[node.parent]
            node.start = parent.start + parent.size - node.start - node.size
            node.depth = parent.depth + 1
            self.preorder[node.start] = node.block

    def _is_header(self, node: _Node) -> bool:
        return any(self.dominates(node.block, self._nodes[source].block) for source in node.later_sources)


def dominators_of(fn: Function) -> Dominators:
    """Built once for each state of the CFG."""
    known = fn.cfg.dominators
    if not isinstance(known, Dominators):
        known = fn.cfg.dominators = Dominators(fn)
    return known


def dominator_tree(successors: list[list[int]], root: int) -> tuple[list[int], list[int]]:
    """The vertices of any graph in depth-first preorder, and where in that list each one's dominator is."""
    vertices: list[int] = []
    nodes: list[_Node] = []
    node_of = [_UNREACHED] * len(successors)
    pending, origins = [root], [0]
    while pending:
        vertex, origin = pending.pop(), origins.pop()
        if node_of[vertex] is not _UNREACHED:
            node_of[vertex].enter_from(origin)
            continue
        for target in successors[vertex]:
            pending.append(target)
            origins.append(len(nodes))
        node_of[vertex] = _Node(len(nodes), origin)
        nodes.append(node_of[vertex])
        vertices.append(vertex)
    _solve(nodes)
    return vertices, [node.parent for node in nodes]


def _solve(nodes: list[_Node]) -> None:
    path: list[_Node] = []
    for number in range(len(nodes) - 1, 0, -1):
        current = nodes[number]
        for source in current.later_sources:
            node = nodes[source]
            while node.ancestor > number:
                path.append(node)
                node = nodes[node.ancestor]
            while path:
                above, node = node, path.pop()
                node.least = min(node.least, above.least)
                node.ancestor = above.ancestor
            current.semi = min(current.semi, node.least)
        current.least = current.semi
    for current in nodes:
        while current.parent > current.semi:
            current.parent = nodes[current.parent].parent
