"""Addresses in a normal form: a base, plus indices times their scales, plus a constant.

`ptradd (ptradd %p, 8), (shl (sext (add nsw %i, 1)), 2)` is `%p + 4 * sext(%i)`, its *stem*, plus 12.
Equal stems are one object, so two places with one stem differ by a known number of bytes.
"""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import unsigned
from ophid.ir.dominators import Dominators
from ophid.ir.effects import Heap
from ophid.ir.function import Function
from ophid.ir.graph import NSW, NUW, Block, Edge, Value
from ophid.ir.ops import ADDR, CONST, DELETED, GUARD, PHI, PTRADD
from ophid.ir.types import PTR

UNBOUNDED: Final = 1 << 60  # The size of a place whose end is not known.
MAX_CONSTANT: Final = 1 << 48  # Sums of offsets and scales below this cannot wrap.
MAX_STEPS: Final = 16
MAX_DEPTH: Final = 5

# How an index becomes 64 bits wide. Each is the promise that arithmetic under it must make.
WHOLE: Final = 0
SIGNED: Final = NSW
UNSIGNED: Final = NUW


@final
class Term:
    def __init__(self, index: Value, extension: int, scale: int) -> None:
        self.index = index
        self.extension = extension
        self.scale = scale
        self.key = index.id * 4 + extension


@final
class Stem:
    def __init__(self, id_: int, base: Value, terms: list[Term]) -> None:
        self.id = id_
        self.base = base
        self.terms = terms
        self.leaves = [term.index for term in terms]  # All that it is made of, but for constants.
        if not base.is_constant:
            self.leaves.append(base)
        self.stride = UNBOUNDED  # A power of two that divides what the terms add.
        for term in terms:
            self.stride = min(self.stride, term.scale & -term.scale)

    def is_fixed_above(self, block: Block, dominators: Dominators) -> bool:
        """Whether it means on every edge into `block` what it means below."""
        for leaf in self.leaves:
            if leaf.block is block or not dominators.dominates(leaf.block, block):
                return False
        return True

    def is_known_at(self, block: Block, dominators: Dominators) -> bool:
        """Whether it has a meaning at the top of `block`, just below the phis."""
        for leaf in self.leaves:
            if not dominators.dominates(leaf.block, block) or (leaf.block is block and leaf.op is not PHI):
                return False
        return True


@final
class Place:
    """The bytes that an access touches."""

    def __init__(self, stem: Stem, offset: int, size: int, heap: Heap) -> None:
        self.stem = stem
        self.offset = offset
        self.size = size
        self.heap = heap

    @property
    def key(self) -> int:
        """A number for its address."""
        return self.offset << 32 | self.stem.id

    def is_same(self, other: "Place") -> bool:
        return self.stem is other.stem and self.offset == other.offset and self.size == other.size

    def covers(self, other: "Place") -> bool:
        start = other.offset - self.offset
        return self.stem is other.stem and start >= 0 and start + other.size <= self.size < UNBOUNDED


@final
class Places:
    """It remembers what it has worked out, so make another for each pass."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self._of_access: list[Place | None] = [None] * fn.value_count
        self._plain_stems: dict[int, Stem] = {}
        self._indexed_stems: dict[str, Stem] = {}
        self._terms: list[Term] = []  # These two are the sum at hand.
        self._offset = 0

    def of(self, access: Value) -> Place:
        """What a load reads, or what a store, a fill or a copy writes."""
        place = self._of_access[access.id] if access.id < len(self._of_access) else None
        if place is None or _is_stale(place.stem):
            if access.op is ops.LOAD:
                place = self.at(access.args[0], access.type.size, access.effects.reads[0])
            else:
                size = access.args[1].type.size if access.op is ops.STORE else bulk_size(access)
                place = self.at(access.args[0], size, access.effects.writes[0])
            if access.id < len(self._of_access):
                self._of_access[access.id] = place
        return place

    def at(self, address: Value, size: int, heap: Heap) -> Place:
        self._terms, self._offset = [], 0
        stem = self._finish(address)
        return Place(stem, self._offset, size, heap)

    def anywhere(self, heap: Heap) -> Place:
        """All of a heap that a call can reach."""
        return self.at(self.fn.undef(PTR), UNBOUNDED, heap)

    def along(self, place: Place, edge: Edge) -> Place:
        """The same bytes, in the terms of the edge's source: each phi of its target becomes its input."""
        stem = place.stem
        if not any(leaf.block is edge.target for leaf in stem.leaves):
            return place
        self._terms, self._offset = [], place.offset
        for term in stem.terms:
            self._add(_input(term.index, edge), term.extension, term.scale, 0)
        stem = self._finish(_input(stem.base, edge))
        return Place(stem, self._offset, place.size, place.heap)

    def _finish(self, address: Value) -> Stem:
        for _ in range(MAX_STEPS):
            if address.op is PTRADD:
                self._add(address.args[1], WHOLE, 1, 0)
                address = address.args[0]
            elif address.op is GUARD:
                address = address.args[2]
            else:
                break
        if (address.op is ADDR or address.op is CONST) and 0 < abs(address.imm) < MAX_CONSTANT:
            self._offset += address.imm
            address = self.fn.address(address.symbol) if address.op is ADDR else self.fn.const(PTR, 0)
        terms = [term for term in self._terms if term.scale != 0]
        fresh_id = len(self._plain_stems) + len(self._indexed_stems)
        if not terms:
            stem = self._plain_stems.get(address.id)
            if stem is None:
                stem = self._plain_stems[address.id] = Stem(fresh_id, address, terms)
            return stem
        key = str(address.id)
        for term in terms:
            key = f"{key} {term.key} {term.scale}"
        stem = self._indexed_stems.get(key)
        if stem is None:
            stem = self._indexed_stems[key] = Stem(fresh_id, address, terms)
        return stem

    def _add(self, index: Value, extension: int, scale: int, depth: int) -> None:
        if index.op is CONST:
            number = unsigned(index.imm, index.type.bits) if extension == UNSIGNED else index.imm
            if abs(number * scale) < MAX_CONSTANT:
                self._offset += number * scale
                return
        elif depth < MAX_DEPTH and self._add_parts(index, extension, scale, depth + 1):
            return
        term = Term(index, extension, scale)
        at = 0
        while at < len(self._terms) and self._terms[at].key < term.key:
            at += 1
        if at < len(self._terms) and self._terms[at].key == term.key:
            self._terms[at].scale += scale
        else:
            self._terms.insert(at, term)

    def _add_parts(self, index: Value, extension: int, scale: int, depth: int) -> bool:
        """Add the operands in place of `index`, if it is linear in them."""
        op, args = index.op, index.args
        if op is ops.PROJ and index.imm == 0 and extension == WHOLE:
            op, args = args[0].op, args[0].args
            if not op.traits & ops.CHECKED:
                return False
        if op is GUARD:
            self._add(args[2], extension, scale, depth)
        elif op is ops.ZEXT or (op is ops.SEXT and extension != UNSIGNED):
            self._add(args[0], UNSIGNED if op is ops.ZEXT else SIGNED, scale, depth)
        elif index.flags & extension != extension:
            return False
        elif op is ops.ADD or op is ops.SADD_CHECKED or op is ops.SUB or op is ops.SSUB_CHECKED:
            self._add(args[0], extension, scale, depth)
            self._add(args[1], extension, scale if op.traits & ops.COMMUTES else -scale, depth)
        elif (op is ops.MUL or op is ops.SHL) and args[1].op is CONST and args[1].imm > 0:
            factor = args[1].imm if op is ops.MUL else 1 << min(args[1].imm, 60)
            if abs(factor * scale) >= MAX_CONSTANT:
                return False
            self._add(args[0], extension, factor * scale, depth)
        else:
            return False
        return True


def bulk_size(bulk: Value) -> int:
    """Of a fill or a copy."""
    size = bulk.args[2]
    return size.imm if size.op is CONST and 0 <= size.imm < MAX_CONSTANT else UNBOUNDED


def _input(leaf: Value, edge: Edge) -> Value:
    return leaf.args[edge.index] if leaf.block is edge.target else leaf


def _is_stale(stem: Stem) -> bool:
    """Whether a part of it has been replaced."""
    return any(leaf.op is DELETED for leaf in stem.leaves)
