"""Memory SSA: all of memory as one variable, kept beside the IR (after LLVM's `MemorySSA`).

    entry: store %p, 1         ; 1 = def(entry)
           br %c, then, join
    then:  call @f             ; 2 = def(1)
    join:                      ; 3 = phi(1, 2)
           %x = load %q        ; use(3)

The form is minimal, so equal code has equal forms however they came about. `memory_updater.py` builds it
and keeps it up to date, and `clobbers.py` walks it.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value

# Kinds of access.
ENTRY: Final = 0  # Memory as the caller left it.
MERGE: Final = 1  # A memory phi.
DEF: Final = 2  # An instruction that may write. It may read too.
USE: Final = 3  # One that only reads.


@final
class Access:
    def __init__(self, id_: int, kind: int, block: Block, value: Value) -> None:
        self.id = id_  # Below `MemorySSA.access_count`.
        self.kind = kind
        self.block = block
        self.value = value  # The instruction of a def or a use.
        self.operands: list[Access] = []  # One for a def or a use, and one for each edge into a phi.
        # Once removed, it hands its users to this. They notice when they next look, so there are no
        # lists of users to keep.
        self.heir: Access | None = None

    @property
    def previous(self) -> Access:
        """The state of memory that a def or a use starts from."""
        return current(self.operands[0])

    def inputs(self) -> list[Access]:
        return [current(operand) for operand in self.operands]


def current(access: Access) -> Access:
    """What stands for an access by now."""
    last = access
    while last.heir is not None:
        last = last.heir
    while access.heir is not None:
        heir = access.heir
        access.heir = last
        access = heir
    return last


@final
class MemorySSA:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.access_count = 0
        self.entry = self.new_access(ENTRY, NOWHERE, fn.entry.terminator)
        self.by_value: list[Access | None] = []
        # These three are by block.
        self.phis: list[Access | None] = []
        self.tops: list[Access | None] = []
        self.ends: list[Access | None] = []

    def new_access(self, kind: int, block: Block, value: Value) -> Access:
        self.access_count += 1
        return Access(self.access_count - 1, kind, block, value)

    def access(self, value: Value) -> Access:
        """Of an instruction that reads or writes."""
        access = self.by_value[value.id]
        assert access is not None
        return access

    def entering(self, block: Block) -> Access:
        state = self.tops[block.id]
        assert state is not None
        return current(state)

    def leaving(self, block: Block) -> Access:
        state = self.ends[block.id]
        assert state is not None
        return current(state)

    def accesses_in(self, block: Block) -> list[Access]:
        """In order, the phi first."""
        phi = self.phis[block.id]
        accesses = [] if phi is None else [phi]
        value = block.first
        while value is not None:
            if touches_memory(value):
                accesses.append(self.access(value))
            value = value.next
        return accesses

    def describe(self) -> list[str]:
        """A line for each access, in terms that do not depend on how the form was made."""
        lines = []
        for block in self.fn.blocks:
            lines.append(f"{block}: {_name(self.entering(block))} ... {_name(self.leaving(block))}")
            for access in self.accesses_in(block):
                operands = ", ".join([_name(operand) for operand in access.inputs()])
                lines.append(f"  {_name(access)} in {access.block} after {operands}")
        return lines


def touches_memory(value: Value) -> bool:
    effects = value.effects
    return len(effects.reads) > 0 or len(effects.writes) > 0


def _name(access: Access) -> str:
    if access.kind == ENTRY:
        return "entry"
    if access.kind == MERGE:
        return f"phi {access.block}"
    return f"{'def' if access.kind == DEF else 'use'} {access.value}"
