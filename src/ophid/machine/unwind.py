"""Unwind tables: for each instruction, how to find the caller's frame and registers.

Debuggers, profilers, `backtrace`, thread cancellation and C++ exceptions all read `.eh_frame`, which is
DWARF's call frame information (section 6.4 of version 5) in the layout of the Linux Standard Base. The
assembler notes a `Row` wherever the frame changes, and the table says how each differs from the one before.

    push rbx        rsp + 8
    sub rsp, 32     rsp + 16, rbx saved       advance 1; def_cfa_offset 16; offset rbx, -16
    call f          rsp + 48, rbx saved       advance 4; def_cfa_offset 48
"""

from typing import Final, final

from ophid.link.image import UNWIND_TABLES, Image, Label, Relocation, RelocationKind

_SLOT: Final = 8  # The unit of a saved register's depth.
_PC_RELATIVE_32: Final = 0x1B  # How an entry gives the address of its function.

# The first three have their first operand, if it is small, in their low bits.
_ADVANCE: Final = 0x40
_OFFSET: Final = 0x80
_RESTORE: Final = 0xC0
_SMALL: Final = 0x40
_NOP: Final = 0
_ADVANCE_1: Final = 2
_ADVANCE_4: Final = 4
_OFFSET_EXTENDED: Final = 5
_RESTORE_EXTENDED: Final = 6
_DEF_CFA: Final = 12
_DEF_CFA_OFFSET: Final = 14


@final
class Row:
    """From `position` on, the caller's stack pointer was `base + offset`, and the first `saved` of the
    function's saved registers are in the frame."""

    def __init__(self, position: int, gaps_before: int, base: int, offset: int, saved: int) -> None:
        self.position = position
        self.gaps_before = gaps_before
        self.base = base
        self.offset = offset
        self.saved = saved


@final
class Unwinding:
    """What a CPU's ABI says of these tables."""

    def __init__(self, numbers: dict[int, int], stack_pointer: int, return_column: int, pushed: int) -> None:
        self.numbers = numbers  # DWARF's number for each register.
        self.return_column = return_column
        self.entry = Row(0, 0, stack_pointer, pushed, 0)  # `pushed` is what a call puts on the stack.


@final
class UnwindTable:
    """One common entry, and then one for each function."""

    def __init__(self, image: Image, abi: Unwinding, relative32: RelocationKind) -> None:
        self._abi = abi
        self._relative32 = relative32
        self._section = image.section(UNWIND_TABLES, 0)
        entry = abi.entry
        # The version, the augmentations, the units of code and data, and the augmentations' one byte.
        code = [1, *b"zR\0", 1, -_SLOT & 0x7F, abi.return_column, 1, _PC_RELATIVE_32]
        code += [_DEF_CFA, abi.numbers[entry.base], entry.offset]
        if entry.offset:
            code += [_OFFSET | abi.return_column, 1]
        self._start = self._add(0, code)

    def describe(self, function: Label, saves: list[tuple[int, int]], rows: list[Row]) -> None:
        """`saves` has each saved register, and how far below the caller's stack pointer it goes."""
        section, numbers = self._section, self._abi.numbers
        code = [0, 0, 0, 0, *function.size.to_bytes(4, "little"), 0]
        last = self._abi.entry
        for row in rows:
            _advance(code, row.position - last.position)
            if row.base != last.base:
                code += [_DEF_CFA, numbers[row.base]]
                _append_number(code, row.offset)
            elif row.offset != last.offset:
                code.append(_DEF_CFA_OFFSET)
                _append_number(code, row.offset)
            for register, depth in saves[last.saved : row.saved]:
                _name_register(code, _OFFSET, _OFFSET_EXTENDED, numbers[register])
                _append_number(code, depth // _SLOT)
            for register, _ in saves[row.saved : last.saved]:
                _name_register(code, _RESTORE, _RESTORE_EXTENDED, numbers[register])
            last = row
        start = self._add(section.size + 4 - self._start, code)
        assert function.section is not None
        own = function.section.label_at(function.offset)  # Its name may come to mean another's definition.
        section.relocations.append(Relocation(start + 8, self._relative32, own, 0))

    def _add(self, distance_to_common: int, code: list[int]) -> int:
        code += [_NOP] * (-len(code) % 8)
        head = (len(code) + 4).to_bytes(4, "little") + distance_to_common.to_bytes(4, "little")
        return self._section.append(head + bytes(code), 8)


def _advance(code: list[int], distance: int) -> None:
    if distance > 255:
        code.append(_ADVANCE_4)
        code.extend(distance.to_bytes(4, "little"))
    elif distance >= _SMALL:
        code += [_ADVANCE_1, distance]
    elif distance > 0:
        code.append(_ADVANCE | distance)


def _name_register(code: list[int], short: int, extended: int, number: int) -> None:
    code += [short | number] if number < _SMALL else [extended, number]


def _append_number(code: list[int], number: int) -> None:
    """In unsigned LEB128."""
    while number >= 128:
        code.append(number & 127 | 128)
        number >>= 7
    code.append(number)
