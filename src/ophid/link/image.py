"""What the back end hands to either way out: sections, symbols, and relocations between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

# `Section.flags`.
WRITABLE: Final = 1
EXECUTABLE: Final = 2
THREAD_LOCAL: Final = 4
ZEROED: Final = 8  # Has a size but no bytes: ELF's NOBITS.
RELOCATED: Final = 16  # Written only by whoever loads it, to fill in addresses.
LARGE: Final = 32  # Goes after all others, so that it does not come between code and what code reaches.
RETAINED: Final = 64  # A linker must keep it, although nothing refers to it.

# Sections of addresses of functions to call at the start and the end. A suffix `.N` gives a priority.
CONSTRUCTORS: Final = ".init_array"
DESTRUCTORS: Final = ".fini_array"
DEFAULT_PRIORITY: Final = 65535

UNWIND_TABLES: Final = ".eh_frame"
COMMON: Final = ".bss.COMMON"  # Holds common symbols in memory. An object leaves them to the linker.


def in_family(name: str, family: str) -> bool:
    """Whether linkers treat the section `name` as a part of `family`, as `.bss.x` is of `.bss`."""
    return name == family or name.startswith(family + ".")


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


def patch_pointer(data: memoryview, offset: int, place: int, address: int) -> bool:
    data[offset : offset + 8] = (address % 2**64).to_bytes(8, "little")
    return True


def patch_distance32(data: memoryview, offset: int, place: int, address: int) -> bool:
    distance = address - place
    if not -(2**31) <= distance < 2**31:
        return False
    data[offset : offset + 4] = distance.to_bytes(4, "little", signed=True)
    return True


def patch_never(data: memoryview, offset: int, place: int, address: int) -> bool:
    """For what only a system linker can fill in, such as the offset of a thread-local."""
    return False


@final
class Architecture:
    """What linking needs to know of a CPU. Each target has one, in its `relocations.py`."""

    def __init__(
        self,
        name: str,
        elf_machine: int,
        pointer: RelocationKind,
        stub: Callable[[int], bytes],
        elf_large_flag: int,
        coherent_caches: bool,
        stat_version: int,
    ) -> None:
        self.name = name
        self.elf_machine = elf_machine
        self.pointer = pointer  # A whole 64-bit address in data.
        self.stub = stub  # Code that jumps to any address and disturbs no argument.
        self.elf_large_flag = elf_large_flag  # Keeps the linker from shortening references to a section.
        self.coherent_caches = coherent_caches  # Whether instruction fetch sees stores with no flush.
        self.stat_version = stat_version  # `_STAT_VER`, for glibc before 2.33.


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
        self.kind = "none"  # Or "function", "object", "thread", or "ifunc": code that picks a function.
        self.common_align = 0  # If not zero, the linker merges it with its namesakes, at this alignment.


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
        section.flags |= flags
        return section

    def layout(self) -> list[Section]:
        """The sections in the order of their addresses: code, constants, variables, zeros, large data."""
        return sorted(self.sections.values(), key=_rank)

    def label(self, name: str) -> Label:
        label = self.labels.get(name)
        if label is None:
            label = self.labels[name] = Label(name)
        return label


def _rank(section: Section) -> tuple[int, bool, int, int]:
    flags = section.flags
    return flags & LARGE, not flags & EXECUTABLE, flags & WRITABLE, flags & ZEROED
