"""What a calling convention decides about one signature."""

from typing import final


@final
class Passing:
    def __init__(self) -> None:
        # For each scalar of `param_types`: its register, or NO_PLACE and its offset on the stack.
        # For a `byval` pointer the offset is that of the copy.
        self.registers: list[int] = []
        self.offsets: list[int] = []
        self.stack_size = 0
        # How many argument registers of each bank are taken or skipped, for `va_start`.
        self.general_used = 0
        self.floats_used = 0
        self.float_count_register = -1  # Where a caller passes `floats_used`, if this call must.
        self.sret_register = -1  # Where the callee returns its `sret` pointer, if it must.

    def add(self, register: int, offset: int = 0) -> None:
        self.registers.append(register)
        self.offsets.append(offset)
