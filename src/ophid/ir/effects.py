"""Effects as data: each instruction names the abstract heaps that it reads and writes.

Heaps form a tree under `MEMORY`, and two of them overlap only if one contains the other. C's type-based
alias tags are such a tree, and so are a JIT's "length of a list" and "type of an object".
"""

from __future__ import annotations

from typing import Final, final


@final
class Heap:
    def __init__(self, name: str, parent: Heap | None, is_header: bool = False) -> None:
        self.name = name
        self.parent = parent
        # Every object of the right type has these fields: only tests of equality protect a load of one.
        self.is_header = is_header
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.read = Effects([self], [])
        self.write = Effects([], [self])

    def contains(self, other: Heap) -> bool:
        while other.depth > self.depth and other.parent is not None:
            other = other.parent
        return other is self

    def overlaps(self, other: Heap) -> bool:
        return self.contains(other) or other.contains(self)

    def __repr__(self) -> str:
        return self.name


@final
class Effects:
    """Immutable, and shared between instructions."""

    def __init__(self, reads: list[Heap], writes: list[Heap]) -> None:
        self.reads = reads
        self.writes = writes

    def may_change(self, other: Effects) -> bool:
        """Whether these writes can change what `other` reads."""
        return _any_overlap(self.writes, other.reads)

    def commutes_with(self, other: Effects) -> bool:
        return not (
            self.may_change(other) or other.may_change(self) or _any_overlap(self.writes, other.writes)
        )


def _any_overlap(these: list[Heap], those: list[Heap]) -> bool:
    return any(one.overlaps(other) for one in these for other in those)


MEMORY: Final = Heap("memory", None)
NO_EFFECTS: Final = Effects([], [])
ANY_EFFECTS: Final = Effects([MEMORY], [MEMORY])
