"""What the back end hands to either way out: sections, symbols, and relocations between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

# `Section.flags`.
WRITABLE: Final = 1
EXECUTABLE: Final = 2
THREAD_LOCAL: Final = 4
ZEROED: Final = 8  # Has a size but no bytes: ELF's NOBITS.

# `RelocationKind.route`: what a relocation's address is the address of.
DIRECT: Final = 0
THROUGH_GOT: Final = 1  # A cell that holds the symbol's address.
THROUGH_STUB: Final = 2  # The function, or a jump to it if it is out of reach.


@final
class RelocationKind:
    """`patch(data, offset, place, address)` makes the field at `data[offset]`, which will be loaded at
    `place`, refer to `address` (addend included). It returns false if the field cannot reach that far."""

    def __init__(
        self, name: str, number: int, route: int, patch: Callable[[memoryview, int, int, int], bool]
    ) -> None:
        self.name = name
        self.number = number  # In ELF.
        self.route = route
        self.patch = patch


@final
class Architecture:
    """What linking needs to know of a CPU. Each target has one, in its `relocations.py`."""

    def __init__(
        self, name: str, elf_machine: int, pointer: RelocationKind, stub: Callable[[int], bytes]
    ) -> None:
        self.name = name
        self.elf_machine = elf_machine
        self.pointer = pointer  # A whole 64-bit address in data.
        self.stub = stub  # Code that jumps to any address and disturbs no argument.


@final
class Label:
    """A symbol as the linker sees it. It is undefined until it has a section."""

    def __init__(self, name: str) -> None:
        self.name = name  # Empty for a label that only relocations refer to.
        self.section: Section | None = None
        self.offset = 0
        self.size = 0
        self.binding = "global"  # Or "local", or "weak".
        self.visibility = "default"  # Or "hidden", or "protected".
        self.kind = "none"  # Or "function", "object" or "thread".


@final
class Relocation:
    def __init__(self, offset: int, kind: RelocationKind, label: Label, addend: int) -> None:
        self.offset = offset
        self.kind = kind
        self.label = label
        self.addend = addend


@final
class Section:
    def __init__(self, name: str, flags: int) -> None:
        self.name = name
        self.flags = flags
        self.align = 1
        self.size = 0
        self.chunks: list[tuple[int, bytes]] = []  # Offsets and bytes, in order. The gaps are zeros.
        self.relocations: list[Relocation] = []

    def reserve(self, size: int, align: int) -> int:
        """Make room at the end, and return its offset."""
        self.align = max(self.align, align)
        offset = (self.size + align - 1) & -align
        self.size = offset + size
        return offset

    def append(self, data: bytes, align: int) -> int:
        offset = self.reserve(len(data), align)
        self.chunks.append((offset, data))
        return offset

    def label_at(self, offset: int) -> Label:
        label = Label("")
        label.section = self
        label.offset = offset
        label.binding = "local"
        return label


@final
class Image:
    def __init__(self, name: str, architecture: Architecture) -> None:
        self.name = name  # Of the source file.
        self.architecture = architecture
        self.sections: dict[str, Section] = {}
        self.labels: dict[str, Label] = {}

    def section(self, name: str, flags: int) -> Section:
        section = self.sections.get(name)
        if section is None:
            section = self.sections[name] = Section(name, flags)
        return section

    def label(self, name: str) -> Label:
        label = self.labels.get(name)
        if label is None:
            label = self.labels[name] = Label(name)
        return label
