"""`memcpy`, `memmove` and `memset`: a few loads and stores if the size is small and known, else a call.

memcpy %p, %q, 12      =>      store %p, (load i64 %q);  store %p + 8, (load i32 %q + 8)
"""

from typing import Final

from ophid.ir.graph import VOLATILE, Value
from ophid.ir.module import Module
from ophid.ir.ops import CALL, CONST, MUL, TRUNC, ZEXT
from ophid.ir.signature import plain_signature
from ophid.ir.types import I32, I64, PTR, Type, int_type
from ophid.machine.selector import Selector

MAX_INLINE: Final = 96
MAX_INLINE_MOVE: Final = 32  # All of it must be in registers at once.

_COPY: Final = plain_signature(PTR, [PTR, PTR, I64])
_LIBRARY: Final = {"memcpy": _COPY, "memmove": _COPY, "memset": plain_signature(PTR, [PTR, I32, I64])}


def declare_library(module: Module) -> None:
    """Before any symbol has a label, since a `static` namesake is renamed."""
    for name, signature in _LIBRARY.items():
        module.declare(name, signature)


def copy_memory(s: Selector, destination: Value, source: Value, size: Value) -> Value:
    if not _is_small(s, size, MAX_INLINE):
        return _call(s, "memcpy", [destination, source, size])
    pieces = _pieces(size.imm)
    for start in range(0, len(pieces), 2):  # In pairs, which some CPUs load and store at once.
        _copy_pieces(s, destination, source, pieces[start : start + 2])
    return destination


def move_memory(s: Selector, destination: Value, source: Value, size: Value) -> Value:
    if not _is_small(s, size, MAX_INLINE_MOVE):
        return _call(s, "memmove", [destination, source, size])
    _copy_pieces(s, destination, source, _pieces(size.imm))
    return destination


def fill_memory(s: Selector, destination: Value, byte: Value, size: Value) -> Value:
    if not _is_small(s, size, MAX_INLINE):
        return _call(s, "memset", [destination, s.emit(ZEXT, I32, [byte]), size])
    pattern = s.binary(MUL, s.emit(ZEXT, I64, [byte]), 0x0101010101010101)
    for type_, offset in _pieces(size.imm):
        s.store(destination, offset, pattern if type_ is I64 else s.emit(TRUNC, type_, [pattern]))
    return destination


def _copy_pieces(s: Selector, destination: Value, source: Value, pieces: list[tuple[Type, int]]) -> None:
    for value, offset in [(s.load(type_, source, offset), offset) for type_, offset in pieces]:
        s.store(destination, offset, value)


def _is_small(s: Selector, size: Value, limit: int) -> bool:
    return size.op is CONST and 0 <= size.imm <= limit and not s.root.flags & VOLATILE


def _pieces(size: int) -> list[tuple[Type, int]]:
    """They do not overlap, since a later load of a field is only forwarded from a store that covers it."""
    pieces = []
    offset = 0
    for width in (8, 4, 2, 1):
        while offset + width <= size:
            pieces.append((int_type(8 * width), offset))
            offset += width
    return pieces


def _call(s: Selector, name: str, args: list[Value]) -> Value:
    call = s.fn.insert(s.root, CALL, PTR, [s.fn.address(s.module.symbols[name]), *args])
    call.aux = _LIBRARY[name]
    return call
