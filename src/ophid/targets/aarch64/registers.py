"""The registers, and their roles in AAPCS64."""

from typing import Final

from ophid.machine.registers import FIRST_FLOAT, RegisterFile
from ophid.machine.unwind import Unwinding

INDIRECT_RESULT: Final = 8
# Never allocated. Any one instruction, move or constant may use them, and none leaves anything there.
SCRATCH: Final = 16
SECOND_SCRATCH: Final = 17
FLOAT_SCRATCH: Final = FIRST_FLOAT + 31
FRAME_POINTER: Final = 29  # Never allocated either: profilers on Linux rely on the chain of frame records.
LINK: Final = 30
# One number with two meanings. The instruction, and the operand's position in it, say which.
SP: Final = 31
ZERO: Final = 31

ARGUMENT_REGISTERS: Final = 8  # In each bank, from the first. They carry results too.


def _floats(first: int, last: int) -> list[int]:
    return list(range(FIRST_FLOAT + first, FIRST_FLOAT + last + 1))


_PRESERVED: Final = [*range(19, 29), *_floats(8, 15)]

UNWINDING: Final = Unwinding(
    {number: number for number in range(32)} | {FIRST_FLOAT + number: 64 + number for number in range(32)},
    SP,
    return_column=LINK,
    pushed=0,
)

REGISTERS: Final = RegisterFile(
    names={number: f"x{number}" for number in range(31)}
    | {FIRST_FLOAT + number: f"v{number}" for number in range(32)},
    # Argument registers come late, so that they are free for the values that are hinted there.
    order=[*range(8, 16), *range(7, -1, -1), *_floats(16, 30), *reversed(_floats(0, 7)), *_PRESERVED],
    preserved=_PRESERVED,
    frame_pointer=FRAME_POINTER,
    float_scratch=FLOAT_SCRATCH,
)
