"""Type-based alias tags (`!tbaa`) as a tree of heaps.

    memory ("omnipotent char")
      int                          an access through an `int *`
        Point+0, Point+4           `p->x` and `p->y`: apart from each other, but not from `int`
      any pointer

A field goes by the innermost struct that holds it, so `line->start.x` and `point->x` share a heap. Whatever
does not fit this picture is all of memory.
"""

from typing import Final, final

from ophid.ir.effects import MEMORY, Heap
from ophid.llvm.guards import HEADER_PREFIX
from ophid.llvm.metadata import Metadata, count_in

_MAX_PATH: Final = 64  # Also what ends a walk round nodes that form a cycle.


@final
class AliasTags:
    """LLVM merges nodes with equal contents, so heaps are keyed by contents and never by a node's number."""

    def __init__(self, metadata: Metadata) -> None:
        self._metadata = metadata
        self._root = ""  # The first met. Types under different roots may alias.
        self._by_tag: dict[str, Heap] = {}
        self._children: dict[tuple[Heap, str], Heap] = {}

    def heap(self, tag: str) -> Heap:
        heap = self._by_tag.get(tag)
        if heap is None:
            heap = self._by_tag[tag] = self._translate(self._metadata.items(tag))
        return heap

    def _translate(self, tag: list[str]) -> Heap:
        if len(tag) < 3:
            return MEMORY
        base, access, offset = tag[0], tag[1], count_in(tag[2])
        scalar = self._scalar(access)
        if scalar is None:
            return MEMORY
        for _ in range(_MAX_PATH):
            if base == access:
                return scalar
            struct = self._metadata.items(base)
            fields = [at for at in range(1, len(struct) - 1, 2) if 0 <= count_in(struct[at + 1]) <= offset]
            if not fields:
                break
            base, start = struct[fields[-1]], count_in(struct[fields[-1] + 1])
            # A struct of one field is written just like a scalar type, so it gets no heap of its own.
            if base == access and start == offset and len(struct) > 3:
                return self._field(scalar, struct, offset)
            offset -= start
        return MEMORY

    def _scalar(self, node: str) -> Heap | None:
        names: list[str] = []
        items = self._metadata.items(node)
        while 2 <= len(items) <= 3 and items[0].startswith('!"') and len(names) < _MAX_PATH:
            names.append(items[0])
            items = self._metadata.items(items[1])
        if len(items) != 1 or not items[0].startswith('!"'):
            return None
        self._root = self._root or items[0]
        if items[0] != self._root:
            return None
        if names[-1:] == ['!"omnipotent char"']:
            names.pop()
        heap = MEMORY
        for name in reversed(names):
            heap = self._child(heap, name, name[2:-1])
        return heap

    def _field(self, scalar: Heap, struct: list[str], offset: int) -> Heap:
        # The name is not enough: those of C's untagged structs are all empty.
        outline = [item if not self._metadata.is_node(item) else self._name(item) for item in struct]
        return self._child(scalar, f"{offset} {' '.join(outline)}", f"{struct[0][2:-1]}+{offset}")

    def _name(self, node: str) -> str:
        items = self._metadata.items(node)
        return items[0] if items and items[0].startswith('!"') else ""

    def _child(self, parent: Heap, key: str, name: str) -> Heap:
        heap = self._children.get((parent, key))
        if heap is None:
            heap = self._children[parent, key] = Heap(
                name.removeprefix(HEADER_PREFIX), parent, name.startswith(HEADER_PREFIX)
            )
        return heap
