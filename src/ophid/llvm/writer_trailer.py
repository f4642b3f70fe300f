"""What instructions refer to, and the end of the file then spells out: intrinsics and metadata."""

from typing import final

from ophid.ir.effects import MEMORY, Heap
from ophid.ir.graph import Edge
from ophid.llvm.guards import HEADER_PREFIX
from ophid.llvm.writer_syntax import quote


@final
class Trailer:
    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self._nodes: dict[str, str] = {}  # The reference to each, by its contents.
        self._heap_types = {MEMORY: ""}

    def declare(self, name: str, result: str, params: list[str]) -> None:
        if name not in self.declarations:
            self.declarations[name] = f"declare {result} @{name}({', '.join(params)})"

    def alias_tag(self, heaps: list[Heap]) -> str:
        """The attachment that confines an access to its heap, if it has just one."""
        if len(heaps) != 1 or heaps[0] is MEMORY:
            return ""
        node = self._heap_type(heaps[0])
        return ", !tbaa " + self._node(f"{node}, {node}, i64 0")

    def branch_weights(self, edges: list[Edge]) -> str:
        if all(edge.weight == edges[0].weight for edge in edges):
            return ""
        scale = max([edge.weight for edge in edges]) // 2**32 + 1
        weights = ", ".join([f"i32 {edge.weight // scale}" for edge in edges])
        return ", !prof " + self._node(f'!"branch_weights", {weights}')

    def metadata(self) -> list[str]:
        return [f"{reference} = !{{{contents}}}" for contents, reference in self._nodes.items()]

    def _node(self, contents: str) -> str:
        return self._nodes.setdefault(contents, f"!{len(self._nodes)}")

    def _heap_type(self, heap: Heap) -> str:
        missing = []
        while heap not in self._heap_types and heap.parent is not None:
            missing.append(heap)
            heap = heap.parent
        # A root of our own, so that LLVM assumes nothing between these tags and clang's.
        node = self._heap_types.get(heap) or self._node('!"ophid"')
        for heap in reversed(missing):
            name = HEADER_PREFIX + heap.name if heap.is_header else heap.name
            node = self._heap_types[heap] = self._node(f"!{quote(name)}, {node}, i64 0")
        return node
