"""The relocations of ELF for the Arm 64-bit Architecture that the back end uses."""

import struct
from collections.abc import Callable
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


def _set_field(data: memoryview, offset: int, shift: int, width: int, value: int) -> None:
    mask = ((1 << width) - 1) << shift
    word: int = struct.unpack_from("<I", data, offset)[0]
    struct.pack_into("<I", data, offset, word & ~mask | value << shift & mask)


def _patch_branch(data: memoryview, offset: int, place: int, address: int) -> bool:
    distance = address - place
    if distance % 4 != 0 or not -(2**27) <= distance < 2**27:
        return False
    _set_field(data, offset, 0, 26, distance >> 2)
    return True


def _patch_page(data: memoryview, offset: int, place: int, address: int) -> bool:
    """`adrp` counts in 4 KiB, whatever the size of the system's pages."""
    pages = (address >> 12) - (place >> 12)
    if not -(2**20) <= pages < 2**20:
        return False
    _set_field(data, offset, 29, 2, pages)
    _set_field(data, offset, 5, 19, pages >> 2)
    return True


def _low_bits(scale: int) -> Callable[[memoryview, int, int, int], bool]:
    """What `adrp` leaves out, for an instruction that counts it in units of `scale` bytes."""

    def patch(data: memoryview, offset: int, place: int, address: int) -> bool:
        if address % scale != 0:
            return False
        _set_field(data, offset, 10, 12, (address & 0xFFF) // scale)
        return True

    return patch


ABS64: Final = RelocationKind("R_AARCH64_ABS64", 257, DIRECT, patch_pointer)
PREL32: Final = RelocationKind("R_AARCH64_PREL32", 261, DIRECT, patch_distance32)
ADR_PREL_PG_HI21: Final = RelocationKind("R_AARCH64_ADR_PREL_PG_HI21", 275, DIRECT, _patch_page)
ADD_ABS_LO12_NC: Final = RelocationKind("R_AARCH64_ADD_ABS_LO12_NC", 277, DIRECT, _low_bits(1))
LDST8_ABS_LO12_NC: Final = RelocationKind("R_AARCH64_LDST8_ABS_LO12_NC", 278, DIRECT, _low_bits(1))
JUMP26: Final = RelocationKind("R_AARCH64_JUMP26", 282, THROUGH_STUB, _patch_branch)
CALL26: Final = RelocationKind("R_AARCH64_CALL26", 283, THROUGH_STUB, _patch_branch)
LDST16_ABS_LO12_NC: Final = RelocationKind("R_AARCH64_LDST16_ABS_LO12_NC", 284, DIRECT, _low_bits(2))
LDST32_ABS_LO12_NC: Final = RelocationKind("R_AARCH64_LDST32_ABS_LO12_NC", 285, DIRECT, _low_bits(4))
LDST64_ABS_LO12_NC: Final = RelocationKind("R_AARCH64_LDST64_ABS_LO12_NC", 286, DIRECT, _low_bits(8))
LDST128_ABS_LO12_NC: Final = RelocationKind("R_AARCH64_LDST128_ABS_LO12_NC", 299, DIRECT, _low_bits(16))
ADR_GOT_PAGE: Final = RelocationKind("R_AARCH64_ADR_GOT_PAGE", 311, THROUGH_GOT, _patch_page)
LD64_GOT_LO12_NC: Final = RelocationKind("R_AARCH64_LD64_GOT_LO12_NC", 312, THROUGH_GOT, _low_bits(8))
TLSIE_ADR_GOTTPREL_PAGE21: Final = RelocationKind(
    "R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21", 541, THROUGH_GOT, patch_never
)
TLSIE_LD64_GOTTPREL_LO12_NC: Final = RelocationKind(
    "R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC", 542, THROUGH_GOT, patch_never
)
TLSDESC_ADR_PAGE21: Final = RelocationKind("R_AARCH64_TLSDESC_ADR_PAGE21", 562, THROUGH_GOT, patch_never)
TLSDESC_LD64_LO12: Final = RelocationKind("R_AARCH64_TLSDESC_LD64_LO12", 563, THROUGH_GOT, patch_never)
TLSDESC_ADD_LO12: Final = RelocationKind("R_AARCH64_TLSDESC_ADD_LO12", 564, THROUGH_GOT, patch_never)
TLSDESC_CALL: Final = RelocationKind("R_AARCH64_TLSDESC_CALL", 569, THROUGH_GOT, patch_never)


def _stub(address: int) -> bytes:
    """`ldr x16, .+8`, `br x16`, and the address. AAPCS64 lets any call destroy x16."""
    return struct.pack("<IIQ", 0x58000050, 0xD61F0200, address)


ARCHITECTURE: Final = Architecture(
    "aarch64", 183, ABS64, _stub, elf_large_flag=0, coherent_caches=False, stat_version=0
)
