"""The reference interpreter's memory: separate objects, far apart, whose every access is checked."""

from typing import Final, final

from ophid.ir.bits import unsigned
from ophid.ir.interpreter_values import Datum, UndefinedBehavior, partly_known, split
from ophid.ir.types import Type

SPACING: Final = 36  # An address, shifted right by this, numbers its object.


@final
class _Object:
    def __init__(self, start: int, size: int, zeroed: bool) -> None:
        self.start = start
        self.data = bytearray(size)
        self.unset = bytearray(size) if zeroed else bytearray(b"\xff" * size)  # A mask over `data`.
        self.writable = True


@final
class Memory:
    def __init__(self) -> None:
        self._objects: dict[int, _Object] = {}
        self._made = 0

    def allocate(self, size: int, align: int = 16, zeroed: bool = False) -> int:
        if not 0 <= size < 1 << SPACING - 1:
            raise UndefinedBehavior(f"an allocation of {size} bytes")
        self._made += 1
        start = (
            self._made << SPACING
        ) + align  # No better aligned than was asked, so that false claims show.
        self._objects[self._made] = _Object(start, size, zeroed)
        return start

    def free(self, address: int) -> None:
        if self._find(address, 0).start != address:
            raise UndefinedBehavior("freeing the middle of an object")
        del self._objects[address >> SPACING]

    def protect(self, address: int) -> None:
        self._find(address, 0).writable = False

    def leaves_object(self, address: int, moved: int) -> bool:
        """Whether `moved` is outside the live object of `address`. Just past its end is inside."""
        found = self._objects.get(address >> SPACING)
        return found is not None and not 0 <= moved - found.start <= len(found.data)

    def read(self, address: int, size: int) -> bytes:
        data, unset = self._get(address, size, 1)
        if any(unset):
            raise UndefinedBehavior("reading bytes that were never set")
        return data

    def write(self, address: int, data: bytes) -> None:
        self._put(address, data, bytes(len(data)), 1)

    def load(self, type_: Type, address: int, align: int = 1) -> Datum:
        data, unset = self._get(address, type_.size, align)
        return partly_known(int.from_bytes(data, "little"), int.from_bytes(unset, "little"), type_.bits)

    def store(self, type_: Type, address: int, datum: Datum, align: int = 1, count: int = 1) -> None:
        """Store `count` copies in a row."""
        self._find(address, type_.size * count)
        data, unset = [unsigned(part, type_.bits).to_bytes(type_.size, "little") for part in split(datum)]
        self._put(address, data * count, unset * count, align)

    def copy(self, to: int, source: int, size: int, align: int = 1) -> None:
        data, unset = self._get(source, size, align)
        self._put(to, data, unset, align)

    def _get(self, address: int, size: int, align: int) -> tuple[bytes, bytes]:
        found = self._find(address, size, align)
        at = address - found.start
        return bytes(found.data[at : at + size]), bytes(found.unset[at : at + size])

    def _put(self, address: int, data: bytes, unset: bytes, align: int) -> None:
        found = self._find(address, len(data), align)
        if not found.writable:
            raise UndefinedBehavior("writing to a constant")
        at = address - found.start
        found.data[at : at + len(data)] = data
        found.unset[at : at + len(data)] = unset

    def _find(self, address: int, size: int, align: int = 1) -> _Object:
        found = self._objects.get(address >> SPACING)
        if found is None:
            raise UndefinedBehavior(f"the address {address:#x} is in no live object")
        at = address - found.start
        if at < 0 or size < 0 or at + size > len(found.data):
            raise UndefinedBehavior(f"an access of {size} bytes at offset {at} of {len(found.data)}")
        if address % align != 0:
            raise UndefinedBehavior(f"an access claims an alignment of {align}, which its address lacks")
        return found
