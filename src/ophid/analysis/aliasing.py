"""Alias analysis: whether two places may share a byte, and what an instruction may do to a place.

Places are apart if their heaps are, or their objects, or their offsets from one base. Pointers that are
chosen together are compared choice by choice, as in LLVM's BasicAA:

    loop: %from = phi [%a, entry], [%to, loop]
          %to   = phi [%b, entry], [%from, loop]

These two are apart on each trip, yet each is what the other was on the last. So a question says whether both
places are named in the `same_trip`: if not, one name may mean two values.
"""

from typing import Final, final

from ophid.analysis.library import ALLOCATES, FREES, UNKNOWN, library_kind
from ophid.analysis.objects import GLOBAL, STACK, Objects, ObjectTable
from ophid.analysis.places import UNBOUNDED, Place, Places, bulk_size
from ophid.ir import ops
from ophid.ir.effects import MEMORY, Heap
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import ADDR, LOAD, MEMCPY, MEMMOVE, MEMSET, PHI, SELECT, STORE
from ophid.ir.symbols import Variable

MAX_CHOICES: Final = 12  # Pairs of alternatives that one question may look at.
ERRNO_SIZE: Final = 4


@final
class Aliases:
    """It remembers what it has worked out, so make another for each pass."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.places = Places(fn)
        self._objects = ObjectTable(fn)
        self._choices_left = 0
        self._assumed: list[tuple[Place, Place]] = []

    def objects(self, place: Place) -> Objects:
        return self._objects.of(place.stem.base)

    def may_write(self, value: Value, place: Place, same_trip: bool) -> bool:
        op = value.op
        if op is STORE or op is MEMSET or op is MEMCPY or op is MEMMOVE:
            return self.may_overlap(self.places.of(value), place, same_trip)
        if op is ops.STACK_RESTORE:
            return True
        return self._may_reach(value, value.effects.writes, place) and not is_constant(place)

    def may_read(self, value: Value, place: Place, same_trip: bool) -> bool:
        op = value.op
        if op is LOAD:
            return self.may_overlap(self.places.of(value), place, same_trip)
        if op is MEMCPY or op is MEMMOVE:
            return self.may_overlap(self.source_of(value), place, same_trip)
        if not value.effects.reads:
            return False
        objects = self.objects(place)
        if op is ops.RET:
            return objects.least_kind != STACK and not objects.is_local
        # A call may leave by `longjmp` as a guard does by its exit, and then the caller sees its own objects.
        if objects.is_private and not objects.is_local and library_kind(self.fn, value) == UNKNOWN:
            return True
        return self._may_reach(value, value.effects.reads, place)

    def source_of(self, copy: Value) -> Place:
        return self.places.at(copy.args[1], bulk_size(copy), MEMORY)

    def _may_reach(self, value: Value, heaps: list[Heap], place: Place) -> bool:
        """For an instruction, such as a call, whose operands do not say what it touches."""
        if not any(heap.overlaps(place.heap) for heap in heaps):
            return False
        objects = self.objects(place)
        kind = library_kind(self.fn, value)
        if kind == UNKNOWN:
            return not objects.is_private
        if kind == ALLOCATES or kind == FREES:
            if not objects.is_apart_from(self._objects.of(value if kind == ALLOCATES else value.args[1])):
                return True
        is_part_of_errno = not ERRNO_SIZE < place.size < UNBOUNDED or place.heap is MEMORY
        return is_part_of_errno and objects.least_kind < GLOBAL

    def may_overlap(self, one: Place, other: Place, same_trip: bool) -> bool:
        # Offsets come before heaps, so that a program which puns in plain sight gets what it means.
        if one.stem is other.stem and (same_trip or self._never_varies(one)):
            return _ranges_meet(one, other)
        if not one.heap.overlaps(other.heap) or is_constant(other):
            return False
        self._choices_left = MAX_CHOICES
        return not self._are_apart(one, other, same_trip)

    def _never_varies(self, place: Place) -> bool:
        return all(leaf.block is self.fn.entry for leaf in place.stem.leaves)

    def _are_apart(self, one: Place, other: Place, same_trip: bool) -> bool:
        base, other_base = one.stem.base, other.stem.base
        if base is other_base:
            if not (same_trip or base.is_constant or base.block is self.fn.entry):
                return False
            if one.stem is other.stem and same_trip:
                return not _ranges_meet(one, other)
            stride = min(one.stem.stride, other.stem.stride)
            distance = (other.offset - one.offset) & (stride - 1)
            return one.size <= distance <= stride - other.size
        if self.objects(one).is_apart_from(self.objects(other)):
            return True
        if not same_trip:
            return False
        if base.op is PHI and other_base.op is PHI and base.block is other_base.block:
            return self._are_apart_on_each_edge(one, other)
        if base.op is SELECT and other_base.op is SELECT and base.args[0] is other_base.args[0]:
            return self._are_apart_in_pairs(one, other, base.args[1:], other_base.args[1:])
        if base.op is SELECT:
            return self._are_apart_in_pairs(one, other, base.args[1:], [other_base, other_base])
        return other_base.op is SELECT and self._are_apart(other, one, True)

    def _are_apart_on_each_edge(self, one: Place, other: Place) -> bool:
        """By induction on the trips: a cycle may assume what is being shown. No such answer is kept."""
        for first, second in self._assumed:
            if _implies(first, second, one, other) or _implies(second, first, one, other):
                return True
        self._assumed.append((one, other))
        are_apart = self._are_apart_in_pairs(one, other, one.stem.base.args, other.stem.base.args)
        self._assumed.pop()
        return are_apart

    def _are_apart_in_pairs(self, one: Place, other: Place, bases: list[Value], others: list[Value]) -> bool:
        self._choices_left -= len(bases)
        if self._choices_left < 0:
            return False
        is_vague = _is_vague(one, other)
        for index, base in enumerate(bases):
            first, second = self._rebased(one, base, is_vague), self._rebased(other, others[index], is_vague)
            if not self._are_apart(first, second, True):
                return False
        return True

    def _rebased(self, place: Place, base: Value, is_vague: bool) -> Place:
        """The indices belong to another trip than `base` may, so with any it is all of the object."""
        moved = self.places.at(base, 2 * UNBOUNDED if is_vague else place.size, place.heap)
        moved.offset += -UNBOUNDED if is_vague else place.offset
        return moved


def is_constant(place: Place) -> bool:
    base = place.stem.base
    symbol = base.aux
    return base.op is ADDR and isinstance(symbol, Variable) and symbol.constant


def _ranges_meet(one: Place, other: Place) -> bool:
    return one.offset < other.offset + other.size and other.offset < one.offset + one.size


def _is_vague(one: Place, other: Place) -> bool:
    return len(one.stem.terms) > 0 or len(other.stem.terms) > 0 or max(one.size, other.size) >= UNBOUNDED


def _implies(first: Place, second: Place, one: Place, other: Place) -> bool:
    """Whether showing that the first two are apart shows it of the other two."""
    if first.stem.base is not one.stem.base or second.stem.base is not other.stem.base:
        return False
    if _is_vague(first, second):
        return True
    is_shifted = second.offset - first.offset == other.offset - one.offset
    return is_shifted and first.size == one.size and second.size == other.size and not _is_vague(one, other)
