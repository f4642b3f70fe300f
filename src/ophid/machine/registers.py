"""Places: where a value can be. A place is a small integer.

0 to 31 are the general registers and 32 to 63 the float registers, by the CPU's own numbers. Spill slots
follow. A set of registers is a mask for one bank, so that it stays a machine integer.
"""

from typing import Final, final

NO_PLACE: Final = -1  # A constant operand that is in no register, or a result that needs none.
GENERAL: Final = 0  # The banks: `place >> 5`.
FLOAT: Final = 1
FIRST_FLOAT: Final = 32
FIRST_SLOT: Final = 64
# No target allocates these two numbers, so after allocation they name the other things that code writes.
MEMORY_RESOURCE: Final = 30
FLAGS_RESOURCE: Final = 31


def masks_of(registers: list[int]) -> list[int]:
    """A mask for each bank."""
    masks = [0, 0]
    for register in registers:
        masks[register >> 5] |= 1 << (register & 31)
    return masks


@final
class RegisterFile:
    def __init__(
        self,
        names: dict[int, str],
        order: list[int],
        preserved: list[int],
        frame_pointer: int,
        float_scratch: int,
    ) -> None:
        self.names = names
        # What the allocator may use in each bank, best first.
        self.order = [[each for each in order if each >> 5 == bank] for bank in (GENERAL, FLOAT)]
        self.preserved = masks_of(preserved)  # By a callee; of a float register, only 64 bits.
        self.clobbered_by_calls = [each for each in order if each not in preserved]
        self.frame_pointer = frame_pointer  # Withheld from the allocator in a frame that grows.
        # Never allocated. It carries copies between slots, and an instruction may use it within itself.
        self.float_scratch = float_scratch

    def is_preserved(self, register: int) -> bool:
        return self.preserved[register >> 5] >> (register & 31) & 1 != 0
