"""SSA on the side over allocated code (after GCC's RTL-SSA): each read of a resource is linked to the write
that reaches it, and nothing is renamed.

Blocks are chained into extended basic blocks, in which each block but the first has the one before as its
only predecessor. Phis stand only at the head of a chain. A value from another chain is restated there by
a degenerate phi, and one that leaves a block for another chain has an artificial use at the end of that
block. So all that matters to an edit is within its chain.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.machine.late.resources import RESOURCES, reads_of, writes_of
from ophid.machine.ops import INCOMING, LITERAL
from ophid.machine.registers import MEMORY_RESOURCE

_LOOK_BACK: Final = 8


@final
class Definition:
    """A write, or a phi if its step is the head of a chain. A phi with no inputs is undefined, or comes
    from the caller."""

    def __init__(self, resource: int, step: Step) -> None:
        self.resource = resource
        self.step = step
        self.users: list[Step] = []
        self.inputs = _NO_INPUTS
        self.is_degenerate = False
        self.is_needed = False  # For the pass that removes those that are not.
        self._last_dropped = 0  # Where in `users`.

    def drop(self, user: Step) -> None:
        """Passes go down a chain, so this search starts a little before where the last search ended."""
        users = self.users
        start = max(0, self._last_dropped - _LOOK_BACK)
        for offset in range(len(users)):
            self._last_dropped = (start + offset) % len(users)
            if users[self._last_dropped] is user:
                del users[self._last_dropped]
                return
        raise AssertionError("it is no user")

    def original(self) -> Definition:
        return self.inputs[0] if self.is_degenerate and self.inputs else self


@final
class Step:
    """An instruction, or without one a marker: the head of a chain, or the end of a block."""

    def __init__(self, instruction: Value | None, block: Block, position: int) -> None:
        self.instruction = instruction
        self.block = block
        self.position = position  # In the chain's steps.
        self.uses: list[Definition] = []
        self.definitions: list[Definition] = []
        self.live_out = 0  # For the end of a block: the resources that other chains need, as a mask.
        self.is_deleted = False

    def use(self, definition: Definition) -> None:
        self.uses.append(definition)
        definition.users.append(self)

    def source(self, resource: int) -> Definition | None:
        return _find(self.uses, resource)

    def result(self, resource: int) -> Definition | None:
        return _find(self.definitions, resource)


_NO_INPUTS: Final[list[Definition]] = []
# What a step uses until the view is linked.
_UNLINKED: Final = [Definition(resource, Step(None, NOWHERE, 0)) for resource in range(RESOURCES)]


def _find(definitions: list[Definition], resource: int) -> Definition | None:
    for definition in definitions:
        if definition.resource == resource:
            return definition
    return None


@final
class Chain:
    def __init__(self, first: Block) -> None:
        self.head = Step(None, first, 0)
        self.steps = [self.head]

    def append(self, instruction: Value | None, block: Block) -> Step:
        step = Step(instruction, block, len(self.steps))
        self.steps.append(step)
        return step

    def holds(self, step: Step) -> bool:
        return step.position < len(self.steps) and self.steps[step.position] is step

    def new_phi(self, resource: int) -> Definition:
        phi = Definition(resource, self.head)
        phi.inputs = []
        self.head.definitions.append(phi)
        return phi


@final
class View:
    def __init__(
        self, fn: Function, order: list[Block], dominators: Dominators, frequencies: list[float]
    ) -> None:
        self.chains: list[Chain] = []
        self._chain_of = [Chain(NOWHERE)] * fn.block_count
        self._first_step = [self._chain_of[0].head] * fn.block_count
        self._live_in = [0] * fn.block_count
        self._written = [0] * fn.block_count
        continues = [False] * fn.block_count
        for block in order:
            self._add_block(block, continues[block.id])
            following = _likeliest(block, frequencies)
            if following is not NOWHERE:
                continues[following.id] = True
        self._find_liveness(order)
        self._place_phis(fn, order, dominators)
        self._link(dominators)

    def discard(self) -> None:
        """Break the cycles, so that the next function's view can have this one's memory."""
        for chain in self.chains:
            for step in chain.steps:
                step.uses.clear()
                for definition in step.definitions:
                    definition.inputs = _NO_INPUTS
                step.definitions.clear()

    def _add_block(self, block: Block, continues_chain: bool) -> None:
        if continues_chain:
            chain = self._chain_of[block.preds[0].source.id]
        else:
            chain = Chain(block)
            self.chains.append(chain)
        first = len(chain.steps) if continues_chain else 0
        live_in, written = 1 << MEMORY_RESOURCE, 0
        instruction = block.first
        while instruction is not None:
            if instruction.op is not LITERAL and instruction.op is not INCOMING:
                step = chain.append(instruction, block)
                for resource in reads_of(instruction):
                    step.uses.append(_UNLINKED[resource])
                    live_in |= 1 << resource & ~written
                for resource in writes_of(instruction):
                    step.definitions.append(Definition(resource, step))
                    written |= 1 << resource
            instruction = instruction.next
        chain.append(None, block)
        self._chain_of[block.id], self._first_step[block.id] = chain, chain.steps[first]
        self._live_in[block.id], self._written[block.id] = live_in, written

    def _find_liveness(self, order: list[Block]) -> None:
        live_in = self._live_in
        again = True
        while again:
            again = False
            for block in reversed(order):
                live = live_in[block.id]
                for edge in block.succs:
                    live |= live_in[edge.target.id] & ~self._written[block.id]
                again = again or live != live_in[block.id]
                live_in[block.id] = live

    def _place_phis(self, fn: Function, order: list[Block], dominators: Dominators) -> None:
        """Iterated dominance frontiers, for all resources at once. A join is in the frontier of each block on
        the way up from a predecessor to the join's dominator."""
        joins = [block for block in order if len(block.preds) > 1]
        merged = [0] * fn.block_count
        visited = [0] * fn.block_count
        visit = 0
        again = True
        while again:
            again = False
            for join in joins:
                visit += 1
                found = merged[join.id]
                for edge in join.preds:
                    block = edge.source
                    while block is not dominators.parent(join) and visited[block.id] != visit:
                        visited[block.id] = visit
                        found |= self._written[block.id] | merged[block.id]
                        block = dominators.parent(block)
                again = again or found != merged[join.id]
                merged[join.id] = found
        for join in joins:
            for resource in _members(merged[join.id] & self._live_in[join.id]):
                self._chain_of[join.id].new_phi(resource)

    def _link(self, dominators: Dominators) -> None:
        current: list[Definition | None] = [None] * RESOURCES
        shadowed: list[Definition | None] = []  # What each entry of `defined` replaced in `current`.
        defined: list[Definition] = []
        marks: list[int] = []  # The length of `defined` on entering each block above this one.
        for block in dominators.preorder:
            while len(marks) > dominators.depth(block):
                mark = marks.pop()
                while len(defined) > mark:
                    current[defined.pop().resource] = shadowed.pop()
            marks.append(len(defined))
            chain, step = self._chain_of[block.id], self._first_step[block.id]
            while step.instruction is not None or step is chain.head:
                for index, use in enumerate(step.uses):
                    source = step.uses[index] = _within(chain, use.resource, current[use.resource])
                    source.users.append(step)
                for definition in step.definitions:
                    shadowed.append(current[definition.resource])
                    defined.append(definition)
                    current[definition.resource] = definition
                step = chain.steps[step.position + 1]
            self._leave(chain, step, current)

    def _leave(self, chain: Chain, end: Step, current: list[Definition | None]) -> None:
        for edge in end.block.succs:
            head = self._chain_of[edge.target.id].head
            if head.block is edge.target:
                end.live_out |= self._live_in[edge.target.id]
                for phi in head.definitions:
                    reaching = current[phi.resource]
                    if reaching is not None and not phi.is_degenerate:
                        phi.inputs.append(reaching)
        for resource in _members(end.live_out):
            reaching = current[resource]
            if reaching is not None and chain.holds(reaching.step):
                end.use(reaching)


def _within(chain: Chain, resource: int, reaching: Definition | None) -> Definition:
    if reaching is not None and chain.holds(reaching.step):
        return reaching
    phi = chain.head.result(resource)
    if phi is None:
        phi = chain.new_phi(resource)
        phi.is_degenerate = True
        if reaching is not None:
            phi.inputs.append(reaching)
    return phi


def _likeliest(block: Block, frequencies: list[float]) -> Block:
    """The successor that continues a chain: not a cold one, and not one that other blocks enter."""
    best, most = NOWHERE, frequencies[block.id] / 16
    for edge in block.succs:
        if frequencies[edge.target.id] > most and len(edge.target.preds) == 1:
            best, most = edge.target, frequencies[edge.target.id]
    return best


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append(mask.bit_length() - 1)
        mask ^= 1 << members[-1]
    return members
