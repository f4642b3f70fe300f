"""The SSA updater: given one variable's value at the end of some blocks, find its value anywhere.

A query walks back to the definitions and takes the dominator tree of that region alone, under an imaginary
root whose children are the values found. Any other child of the root is reached from two values by disjoint
paths, so it needs a phi, and every block below a child has that child's value. The cost follows the region,
not the function. `ir/variables.py` is quicker for many variables at once.
"""

from typing import Final, final

from ophid.ir.dominators import dominator_tree
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.ops import PHI
from ophid.ir.types import Type

ROOT: Final = 0
MAX_CANDIDATES: Final = 16  # How many of a block's phis are tried before a new one is made.


@final
class SSAUpdater:
    """Give every definition before the first query, and leave the CFG alone from then on."""

    def __init__(self, fn: Function, type_: Type, name: str = "", loc: int = 0) -> None:
        self.fn = fn
        self.type = type_
        self.name = name
        self.loc = loc
        self.new_phis: list[Value] = []
        self._at_end: dict[int, Value] = {}
        self._on_entry: dict[int, Value] = {}

    @property
    def blocks_visited(self) -> int:
        """For callers that keep to a budget."""
        return len(self._on_entry)

    def define(self, block: Block, value: Value) -> None:
        self._at_end[block.id] = value

    def value_at_end(self, block: Block) -> Value:
        value = self._at_end.get(block.id)
        return self.value_on_entry(block) if value is None else value

    def value_on_entry(self, block: Block) -> Value:
        """What a use above the block's own definition reads. A path with no definition gives `undef`."""
        if block.id not in self._on_entry:
            self._solve(self._region_above(block))
        return self._on_entry[block.id]

    def rewrite_use(self, user: Value, index: int) -> None:
        """Repair one operand. Unless `user` is a phi, it must be above any definition in its block."""
        if user.op is PHI:
            user.set_arg(index, self.value_at_end(user.block.preds[index].source))
        else:
            user.set_arg(index, self.value_on_entry(user.block))

    def _region_above(self, start: Block) -> "_Region":
        region = _Region()
        node = region.block_node(start)
        while node < len(region.blocks):
            block = region.blocks[node]
            for edge in block.preds:
                known = self._at_end.get(edge.source.id)
                if known is None:
                    known = self._on_entry.get(edge.source.id)
                region.link(
                    region.block_node(edge.source) if known is None else region.value_node(known), node
                )
            if block is self.fn.entry:
                region.link(region.value_node(self.fn.undef(self.type)), node)
            node += 1
        return region

    def _solve(self, region: "_Region") -> None:
        joins = region.find_joins()
        for node in joins:
            for phi in region.blocks[node].phis[:MAX_CANDIDATES]:
                if region.values[node] is None and phi.type is self.type:
                    region.adopt_web(node, phi)
        unmatched = [node for node in joins if region.values[node] is None]
        for node in unmatched:  # All are made before any is filled, so that they can form cycles.
            phi = self.fn.new_phi(region.blocks[node], self.type, self.loc)
            phi.name = self.name
            region.values[node] = phi
            self.new_phis.append(phi)
        for node in unmatched:
            phi = self._value_of(region, node)
            for source in region.sources[node]:
                phi.add_arg(self._value_of(region, source))
        for node, block in enumerate(region.blocks):
            if block is not NOWHERE:
                self._on_entry[block.id] = self._value_of(region, node)

    def _value_of(self, region: "_Region", node: int) -> Value:
        value = region.values[region.leaders[node]]
        return self.fn.undef(self.type) if value is None else value


@final
class _Region:
    """A graph with a node for each known value, and one for the entry of each block on the way from them."""

    def __init__(self) -> None:
        self.blocks = [NOWHERE]
        self.values: list[Value | None] = [None]
        self.sources: list[list[int]] = [[]]  # Parallel to the block's `preds`.
        self.targets: list[list[int]] = [[]]
        self.leaders = [ROOT]  # The child of the root whose value each has. The root, for unreachable code.
        self._of_block: dict[int, int] = {}
        self._of_value: dict[int, int] = {}

    def block_node(self, block: Block) -> int:
        node = self._of_block.get(block.id, ROOT)
        if node == ROOT:
            node = self._of_block[block.id] = self._add(block, None)
        return node

    def value_node(self, value: Value) -> int:
        node = self._of_value.get(value.id, ROOT)
        if node == ROOT:
            node = self._of_value[value.id] = self._add(NOWHERE, value)
            self.link(ROOT, node)
        return node

    def _add(self, block: Block, value: Value | None) -> int:
        self.blocks.append(block)
        self.values.append(value)
        self.sources.append([])
        self.targets.append([])
        self.leaders.append(ROOT)
        return len(self.blocks) - 1

    def link(self, source: int, target: int) -> None:
        self.sources[target].append(source)
        self.targets[source].append(target)

    def find_joins(self) -> list[int]:
        """Fill in `leaders`, and return the nodes that need a phi."""
        nodes, parents = dominator_tree(self.targets, ROOT)
        for index in range(1, len(nodes)):
            node, parent = nodes[index], nodes[parents[index]]
            self.leaders[node] = node if parent == ROOT else self.leaders[parent]
        return [node for node in nodes if self.leaders[node] == node and self.blocks[node] is not NOWHERE]

    def adopt_web(self, start: int, candidate: Value) -> None:
        """If `candidate` and the phis that feed it are just what their joins need, those take them."""
        assumed = {start: candidate}
        pending = [start]
        while pending:
            node = pending.pop()
            args = assumed[node].args
            if len(args) != len(self.sources[node]):
                return
            for index, arg in enumerate(args):
                leader = self.leaders[self.sources[node][index]]
                wanted = assumed.get(leader, self.values[leader])
                if wanted is None and arg.op is PHI and arg.block is self.blocks[leader]:
                    assumed[leader] = arg
                    pending.append(leader)
                elif wanted is not arg:
                    return
        for node, phi in assumed.items():
            self.values[node] = phi
