"""What is known of one integer: a signed interval, and which of its bits may and must be set."""

from __future__ import annotations

from typing import Final, final

from ophid.ir.ops import EQ, NE, SGE, SGT, SLE, SLT, ULE, ULT, Op
from ophid.ir.types import TYPES, Type


@final
class Range:
    """Immutable, and never empty. It says nothing of poison. The masks are signed, like constants."""

    def __init__(self, low: int, high: int, may: int = -1, must: int = 0) -> None:
        if low == high:
            may = must = low
        self.low = low
        self.high = high
        self.may = may
        self.must = must

    @property
    def is_single(self) -> bool:
        return self.low == self.high

    @property
    def possible_bits(self) -> int:
        """`may`, less the bits that the interval rules out."""
        return self.may if self.low < 0 else self.may & ((1 << self.high.bit_length()) - 1)

    def covers(self, other: Range) -> bool:
        if self is other:
            return True
        has_bits = other.may & ~self.may == 0 and self.must & ~other.must == 0
        return has_bits and self.low <= other.low and other.high <= self.high

    def join(self, other: Range) -> Range:
        if self.covers(other):
            return self
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Range(low, high, self.may | other.may, self.must & other.must)

    def within(self, low: int, high: int) -> Range:
        """If nothing is left the code cannot run yet. The nearer limit is a guess for when it does."""
        if low <= self.low and self.high <= high:
            return self
        if self.high < low:
            return Range(low, low)
        if self.low > high:
            return Range(high, high)
        return Range(max(self.low, low), min(self.high, high), self.may, self.must)

    def __repr__(self) -> str:
        return f"[{self.low}, {self.high}] may {self.may:#x} must {self.must:#x}"


def _whole(bits: int) -> Range:
    return Range(-(1 << bits - 1), (1 << bits - 1) - 1)


WHOLE: Final = [_whole(type_.bits or 64) for type_ in TYPES]  # By `Type.index`.
TRUE: Final = Range(-1, -1)
FALSE: Final = Range(0, 0)


def from_bits(may: int, must: int, type_: Type) -> Range:
    whole = WHOLE[type_.index]
    if may >= 0 or must < 0:  # The sign is known.
        return Range(must, may, may, must)
    if may == -1 and must == 0:
        return whole
    return Range(must + whole.low, may - whole.low, may, must)


def widened(old: Range, new: Range, type_: Type) -> Range:
    """A range that covers both, and has jumped ahead wherever `new` goes past `old`."""
    whole, both = WHOLE[type_.index], old.join(new)
    low = old.low if both.low == old.low else 0 if both.low >= 0 else whole.low
    high = old.high if both.high == old.high else whole.high
    return Range(low, high, both.may | -both.may, old.must if both.must == old.must else 0)


def refined(known: Range, op: Op, bound: Range, type_: Type) -> Range:
    """What is left of `known` where the compare `op` of it with something in `bound` is true."""
    whole = WHOLE[type_.index]
    if op is EQ:
        return known.within(bound.low, bound.high)
    if op is NE:
        if not bound.is_single or known.is_single:
            return known
        if bound.low == known.low:
            return known.within(known.low + 1, known.high)
        return known.within(known.low, known.high - 1) if bound.low == known.high else known
    if op is SLT or op is SLE:
        return known.within(whole.low, max(bound.high - 1, whole.low) if op is SLT else bound.high)
    if op is SGT or op is SGE:
        return known.within(min(bound.low + 1, whole.high) if op is SGT else bound.low, whole.high)
    if op is ULT or op is ULE:
        return (
            known if bound.low < 0 else known.within(0, max(bound.high - 1, 0) if op is ULT else bound.high)
        )
    if known.low < 0:
        return known
    least = max(bound.low, 0)
    return known.within(least if op.swapped is ULE else min(least + 1, whole.high), whole.high)
