"""The relocations of the x86-64 psABI that the back end uses.

The CPU measures distances from the end of the instruction and ELF from the field, so addends are -4 or less.
"""

from typing import Final

from ophid.link.image import (
    DIRECT,
    THROUGH_GOT,
    THROUGH_STUB,
    Architecture,
    RelocationKind,
    patch_distance32,
    patch_never,
    patch_pointer,
)

ABS64: Final = RelocationKind("R_X86_64_64", 1, DIRECT, patch_pointer)
PC32: Final = RelocationKind("R_X86_64_PC32", 2, DIRECT, patch_distance32)
PLT32: Final = RelocationKind("R_X86_64_PLT32", 4, THROUGH_STUB, patch_distance32)
GOTPCREL: Final = RelocationKind("R_X86_64_GOTPCREL", 9, THROUGH_GOT, patch_distance32)
TLSGD: Final = RelocationKind("R_X86_64_TLSGD", 19, THROUGH_GOT, patch_never)
GOTTPOFF: Final = RelocationKind("R_X86_64_GOTTPOFF", 22, THROUGH_GOT, patch_never)


def _stub(address: int) -> bytes:
    """`jmp *2(%rip)`, two `int3`, and the address."""
    return b"\xff\x25\x02\x00\x00\x00\xcc\xcc" + address.to_bytes(8, "little")


ARCHITECTURE: Final = Architecture(
    "x86_64", 62, ABS64, _stub, elf_large_flag=0x10000000, coherent_caches=True, stat_version=1
)
