"""A code object, decoded. A *site* is the index of an instruction."""

from __future__ import annotations

from types import CodeType
from typing import Final, final

from ophid.python.bytecode.opcodes import STORE_LOCAL, Opcode

_SUSPENDS: Final = 0x20 | 0x80 | 0x100 | 0x200  # CO_GENERATOR and the three kinds of coroutine.

Position = tuple[int | None, int | None, int | None, int | None]  # As `co_positions` gives them.


@final
class Handler:
    """An entry of the exception table."""

    def __init__(self, target: int, depth: int, saves_offset: bool) -> None:
        self.target = target  # A site.
        self.depth = depth  # The stack is cut to this before the exception is pushed.
        self.saves_offset = saves_offset


@final
class Instruction:
    def __init__(self, opcode: Opcode, arg: int, value: object, pops: int, pushes: int) -> None:
        self.opcode = opcode
        self.arg = arg
        self.value = value
        self.pops = pops  # With `pushes`: when it goes on to the next instruction.
        self.pushes = pushes
        self.site = 0
        self.target = -1  # The site that it may jump to.
        self.depth = -1  # Of the stack before it; -1 if it can never run.
        self.handler: Handler | None = None
        self.is_handling = False  # Whether an exception that this frame has caught is being handled there.
        self.line = 0  # Its own, or else the last one before it.
        self.position: Position = (None, None, None, None)
        self.name = ""  # Of the CPython instruction that it came from,
        self.offset = 0  # and where that is in the original, in code units, past any prefix.
        self.spelling: list[tuple[int, int]] = []  # CPython's opcodes and arguments for it alone.

    def __repr__(self) -> str:
        return f"{self.site}: {self.opcode} {self.arg if self.target < 0 else self.target}"


@final
class BasicBlock:
    """The sites from `start` up to `end`. Edges to handlers are left out."""

    def __init__(self, index: int, start: int, end: int) -> None:
        self.index = index  # In `Bytecode.blocks`.
        self.start = start
        self.end = end
        self.successors: list[BasicBlock] = []  # The next block first, and then the target of the jump.
        self.predecessors: list[BasicBlock] = []  # One for each edge from a block that can run.
        self.order = -1  # In `Bytecode.ordered`; -1 if it can never run.
        self.loop: Loop | None = None  # The innermost that it is in.

    @property
    def is_loop_header(self) -> bool:
        return self.loop is not None and self.loop.header is self

    def __repr__(self) -> str:
        return f"block at {self.start}"


@final
class Loop:
    """A natural loop. An edge goes back to its header exactly when it does not go up in `order`."""

    def __init__(self, header: BasicBlock) -> None:
        self.header = header
        self.parent: Loop | None = None
        self.blocks: list[BasicBlock] = []  # In order, with those of inner loops.
        self.assigned: set[int] = set()  # The locals that it may store, clear or delete.

    def contains(self, block: BasicBlock) -> bool:
        loop = block.loop
        while loop is not None and loop is not self:
            loop = loop.parent
        return loop is self


@final
class Bytecode:
    def __init__(self, code: CodeType, local_names: list[str]) -> None:
        self.code = code
        self.local_names = local_names  # Parameters, other locals, cells and free variables: a slot each.
        self.local_count = len(local_names)
        has_stars = (code.co_flags >> 2 & 1) + (code.co_flags >> 3 & 1)
        self.parameter_count = code.co_argcount + code.co_kwonlyargcount + has_stars
        self.can_suspend = code.co_flags & _SUSPENDS != 0
        self.is_hidden = False  # Whether it has no RESUME, so that CPython shows its frames to no one.
        self.instructions: list[Instruction] = []
        self.first_site = 0  # Just after the first RESUME. An exit before it would resume too early.
        self.blocks: list[BasicBlock] = []  # By address.
        self.block_at: list[BasicBlock] = []  # For each site, the block that holds it.
        self.ordered: list[BasicBlock] = []  # Those that can run, in reverse postorder.
        self.loops: list[Loop] = []  # Outer before inner.
        self._first_stores: dict[int, int] = {}  # By local, once they are needed.

    def is_unbound_before(self, loop: Loop, index: int) -> bool:
        """Whether no code above the loop assigns this local."""
        if not self._first_stores:
            stores = [each for each in reversed(self.instructions) if each.opcode is STORE_LOCAL]
            self._first_stores = {each.arg: each.site for each in stores}
        start = loop.header.start
        return index >= self.parameter_count and self._first_stores.get(index, start) >= start
