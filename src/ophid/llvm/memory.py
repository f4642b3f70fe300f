"""Loads and stores of any type, as accesses of scalars. An `i40` is 4 bytes and 1, and never touches 8."""

from typing import final

from ophid.ir.bits import align_at
from ophid.ir.effects import MEMORY, Heap
from ophid.ir.graph import Value
from ophid.ir.ops import LSHR, OR, SHL
from ophid.ir.types import VOID, Type, int_type
from ophid.llvm.integers import Integers, held_bits
from ophid.llvm.types import VECTOR, LlvmType


@final
class Access:
    """One `load` or `store` of the source."""

    def __init__(self, integers: Integers, pointer: Value, align: int, heap: Heap, flags: int) -> None:
        self._integers = integers
        self._emitter = integers.emitter
        self._pointer = pointer
        self._align = align
        self._heap = heap
        self._flags = flags

    def load(self, type_: LlvmType) -> list[Value]:
        self._drop_tag_of_aggregate(type_)
        parts: list[Value] = []
        for leaf in type_.leaves():
            bits = leaf.type.bits
            if leaf.type.register is not VOID:
                parts.append(self._load(leaf.type.register, leaf.offset))
            elif leaf.type.kind == VECTOR:
                parts += self._load_vector(leaf.type, leaf.offset)
            else:
                parts += self._load_integer(bits, leaf.offset)
        return parts

    def _load_vector(self, type_: LlvmType, offset: int) -> list[Value]:
        """Lanes lie side by side, with no padding, even if they are single bits."""
        from ophid.llvm.lanes import from_bits

        if type_.element.bits % 8 != 0:
            return from_bits(self._integers, type_, self._load_integer(type_.bits, offset))
        parts: list[Value] = []
        for index in range(type_.length):
            parts += self._lane(type_, offset, index).load(type_.element)
        return parts

    def _store_vector(self, type_: LlvmType, parts: list[Value], offset: int) -> None:
        from ophid.llvm.lanes import lanes_of, to_bits

        if type_.element.bits % 8 != 0:
            self._store_integer(to_bits(self._integers, type_, parts), type_.bits, offset)
            return
        for index, lane in enumerate(lanes_of(self._integers, type_, parts)):
            self._lane(type_, offset, index).store(type_.element, lane)

    def _lane(self, type_: LlvmType, offset: int, index: int) -> "Access":
        offset += index * type_.element.bits // 8
        pointer = self._emitter.offset(self._pointer, offset)
        return Access(self._integers, pointer, align_at(self._align, offset), self._heap, self._flags)

    def _load_integer(self, bits: int, offset: int) -> list[Value]:
        held = min(held_bits(bits), 64)
        words = [self._load_pieces(min(bits - at, 64), held, offset + at // 8) for at in range(0, bits, 64)]
        return self._integers.cleared(bits, words)

    def store(self, type_: LlvmType, parts: list[Value]) -> None:
        self._drop_tag_of_aggregate(type_)
        for leaf in type_.leaves():
            bits = leaf.type.bits
            if leaf.type.register is not VOID:
                self._store(parts[leaf.first], leaf.offset)
            elif leaf.type.kind == VECTOR:
                self._store_vector(leaf.type, parts[leaf.first : leaf.end], leaf.offset)
            else:
                self._store_integer(parts[leaf.first : leaf.end], bits, leaf.offset)

    def _store_integer(self, words: list[Value], bits: int, offset: int) -> None:
        for index, word in enumerate(words):
            self._store_pieces(word, min(bits - 64 * index, 64), offset + 8 * index)

    def _drop_tag_of_aggregate(self, type_: LlvmType) -> None:
        if type_.is_aggregate:  # A tag describes one scalar.
            self._heap = MEMORY

    def _load_pieces(self, bits: int, held: int, offset: int) -> Value:
        integers = self._integers
        whole = integers.const(held, 0)
        for start, size in _pieces(bits):
            piece = integers.resize([self._load(int_type(8 * size), offset + start)], 8 * size, held)
            if start > 0:
                piece = integers.binary(OR, held, whole, integers.with_const(SHL, held, piece, 8 * start))
            whole = piece
        return whole[0]

    def _store_pieces(self, value: Value, bits: int, offset: int) -> None:
        held = value.type.bits
        for start, size in _pieces(bits):
            piece = self._integers.with_const(LSHR, held, [value], 8 * start) if start > 0 else [value]
            self._store(self._integers.resize(piece, held, 8 * size)[0], offset + start)

    def _load(self, type_: Type, offset: int) -> Value:
        pointer = self._emitter.offset(self._pointer, offset)
        load = self._emitter.load(type_, pointer, align_at(self._align, offset), self._heap)
        load.flags = self._flags
        return load

    def _store(self, value: Value, offset: int) -> None:
        pointer = self._emitter.offset(self._pointer, offset)
        self._emitter.store(pointer, value, align_at(self._align, offset), self._heap).flags = self._flags


def _pieces(bits: int) -> list[tuple[int, int]]:
    """The start and size of each access that covers the bytes of an integer."""
    size = (bits + 7) // 8
    return [(size & -2 * piece, piece) for piece in (8, 4, 2, 1) if size & piece]
