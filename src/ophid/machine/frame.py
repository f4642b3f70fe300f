"""The stack frame. From the stack pointer upward:

outgoing arguments | spill slots | areas, small ones first | canary | what the prologue saves | incoming
"""

from typing import Final, final

from ophid.ir.bits import align_up
from ophid.machine.registers import FIRST_SLOT

STACK_ALIGN: Final = 16
SPILL_SIZE: Final = 8
MAX_FRAME: Final = 1 << 30


@final
class StackArea:
    def __init__(self, name: str, size: int, align: int) -> None:
        self.name = name
        self.size = size
        self.align = align
        self.offset = 0  # From the stack pointer after the prologue.

    def __repr__(self) -> str:
        return self.name


@final
class Frame:
    def __init__(self) -> None:
        # Stays at the stack pointer if the frame grows.
        self.outgoing = StackArea("outgoing", 0, STACK_ALIGN)
        self.spills = StackArea("spills", 0, SPILL_SIZE)
        self.areas: list[StackArea] = []
        self.incoming = StackArea("incoming", 0, STACK_ALIGN)  # The prologue sets its offset.
        self.varargs: StackArea | None = None  # Where the prologue saves the argument registers.
        self.canary: StackArea | None = None  # What an overflow must cross to reach the saved registers.
        self.has_calls = False
        self.vector_bits = 0  # Of the widest vector that the function computes.
        self.exit_entries = 0  # The most that any guard hands over.
        self.is_reentered = False  # It calls `setjmp` or the like.
        self.grows = False  # By `alloca`; then all but `outgoing` is reached through the frame pointer.
        self.saved: list[int] = []  # The preserved registers that the allocator used, in rising order.
        self.size = 0  # Of everything below what the prologue saves; a multiple of STACK_ALIGN.

    def new_area(self, size: int, align: int) -> StackArea:
        assert align <= STACK_ALIGN
        area = StackArea(f"area{len(self.areas)}", size, align)
        self.areas.append(area)
        return area

    def new_slots(self, count: int) -> int:
        """The place of the first of `count` adjacent spill slots."""
        first = FIRST_SLOT + self.spills.size // SPILL_SIZE
        self.spills.size += count * SPILL_SIZE
        return first

    def new_slot_for(self, size: int) -> int:
        """A vector takes several slots, and goes by the place of the first."""
        self.spills.size = align_up(self.spills.size, min(size, STACK_ALIGN))
        return self.new_slots(size // SPILL_SIZE)

    def lay_out(self) -> None:
        self.outgoing.size = align_up(self.outgoing.size, STACK_ALIGN)
        end = self.outgoing.size
        areas = [self.spills, *sorted(self.areas, key=_size_of)]
        if self.canary is not None:
            areas.append(self.canary)
        for area in areas:
            area.offset = align_up(end, area.align)
            end = area.offset + area.size
        self.size = align_up(end, STACK_ALIGN)


def _size_of(area: StackArea) -> int:
    return area.size


def slot_offset(place: int) -> int:
    """Of a spill slot, within `Frame.spills`."""
    return (place - FIRST_SLOT) * SPILL_SIZE
