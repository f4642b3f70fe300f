"""The form that nearly every instruction has: `[prefix] [REX] [0F] opcode ModRM [SIB] [displacement]`.

An opcode is written as in the manuals, prefix and escape included: `0xF20F58` is `addsd`. The ModRM byte
names two operands, `reg` (a register, or three more bits of opcode) and `rm` (a register or memory).
"""

from typing import Final

from ophid.ir.bits import fits_signed
from ophid.ir.graph import Value
from ophid.link.image import Label, RelocationKind
from ophid.machine.assembler import Assembler, Output
from ophid.machine.frame import Frame, StackArea, slot_offset
from ophid.machine.ops import Address
from ophid.machine.registers import FIRST_SLOT, NO_PLACE
from ophid.targets.x86_64.opcodes import BYTE_REG, BYTE_RM, YMM
from ophid.targets.x86_64.registers import RBP, RSP
from ophid.targets.x86_64.relocations import PC32

_REX: Final = 0x40
_VEX_ESCAPES: Final = {0x0F: 1, 0x38: 2, 0x3A: 3}
_VEX_PREFIXES: Final = {0: 0, 0x66: 1, 0xF3: 2, 0xF2: 3}
_SIB_FOLLOWS: Final = 4  # As `rm`; and as an index, that there is none.
_NO_BASE: Final = 5  # With no displacement bits: as `rm`, relative to rip; in a SIB byte, no base.


def immediate_size(width: int) -> int:
    """In bytes. A 64-bit operation extends the sign of 32 bits."""
    return min(width, 32) >> 3


class Encoder(Assembler):
    """A `width` of 16 or 64 adds the prefix for that operand size; any other adds none."""

    def __init__(self, output: Output, frame: Frame) -> None:
        super().__init__(output, frame)
        # The offsets of stack areas count from `frame_base + frame_bias`.
        self.frame_base = RSP
        self.frame_bias = 0
        self._third = NO_PLACE

    def vex(self, third: int) -> None:
        """Give the next instruction a VEX prefix, which names a third register, or 0 if it has none.

        Its opcode may have `38` or `3A` for an escape byte, meaning `0F 38` or `0F 3A`.
        """
        self._third = third & 15

    def immediate(self, number: int, size: int) -> None:
        for index in range(size):
            self.code.append(number >> 8 * index & 255)

    def opcode(self, opcode: int, width: int, rex: int = 0) -> None:
        code = self.code
        if width == 16:
            code.append(0x66)
        elif width == 64:
            rex |= 8
        if self._third != NO_PLACE:
            self._vex_opcode(opcode, rex)
            return
        if opcode & 0xFF0000:
            code.append(opcode >> 16 & 255)
        if rex:
            code.append(_REX | rex)
        if opcode & 0xFF00:
            code.append(0x0F)
        code.append(opcode & 255)

    def _vex_opcode(self, opcode: int, rex: int) -> None:
        escape = _VEX_ESCAPES[opcode >> 8 & 255]
        rest = (self._third ^ 15) << 3 | (4 if opcode & YMM else 0) | _VEX_PREFIXES[opcode >> 16 & 255]
        if escape == 1 and rex & 0b1011 == 0:
            self.code += [0xC5, (~rex & 4) << 5 | rest, opcode & 255]
        else:
            self.code += [0xC4, (~rex & 7) << 5 | escape, (rex & 8) << 4 | rest, opcode & 255]
        self._third = NO_PLACE

    def short_form(self, opcode: int, width: int, register: int) -> None:
        """The register is in the low bits of the opcode."""
        self.opcode(opcode | register & 7, width, register >> 3)

    def direct(self, opcode: int, width: int, reg: int, rm: int) -> None:
        """`rm` is a register or a spill slot."""
        if rm >= FIRST_SLOT:
            self.in_frame(opcode, width, reg, self.frame.spills, slot_offset(rm))
            return
        rex = _rex_for_reg(opcode, reg) | rm >> 3 & 1
        if opcode & BYTE_RM and rm >= 4:
            rex |= _REX
        self.opcode(opcode, width, rex)
        self.code.append(0xC0 | (reg & 7) << 3 | rm & 7)

    def memory(
        self, opcode: int, width: int, reg: int, base: int, offset: int, index: int = NO_PLACE, shift: int = 0
    ) -> None:
        """`rm` is `[base + (index << shift) + offset]`, and either register may be missing."""
        assert fits_signed(offset, 32)
        rex = _rex_for_reg(opcode, reg)
        if base >= 8:
            rex |= 1
        if index >= 8:
            rex |= 2
        self.opcode(opcode, width, rex)
        if base == NO_PLACE:
            mode, size, low = 0, 4, _NO_BASE
        elif offset == 0 and base & 7 != RBP:
            mode, size, low = 0, 0, base & 7
        elif fits_signed(offset, 8):
            mode, size, low = 0x40, 1, base & 7
        else:
            mode, size, low = 0x80, 4, base & 7
        if index == NO_PLACE and base != NO_PLACE and low != _SIB_FOLLOWS:
            self.code.append(mode | (reg & 7) << 3 | low)
        else:
            self.code.append(mode | (reg & 7) << 3 | _SIB_FOLLOWS)
            self.code.append(shift << 6 | (_SIB_FOLLOWS if index == NO_PLACE else index & 7) << 3 | low)
        self.immediate(offset, size)

    def in_frame(self, opcode: int, width: int, reg: int, area: StackArea, offset: int) -> None:
        self.memory(opcode, width, reg, self._base_of(area), self._offset_of_area(area) + offset)

    def relative(
        self, opcode: int, width: int, reg: int, label: Label, addend: int = 0, kind: RelocationKind = PC32
    ) -> None:
        """`rm` is at `label + addend`, if the instruction ends with this operand."""
        self.opcode(opcode, width, _rex_for_reg(opcode, reg))
        self.code.append((reg & 7) << 3 | _NO_BASE)
        self.relocate(kind, label, addend - 4)
        self.word(0)

    def operand(self, opcode: int, width: int, reg: int, v: Value, position: int, trailing: int = 0) -> None:
        """`rm` is the instruction's `Address`, or else its operand at `position`.

        `trailing` bytes of immediate follow, which an address relative to rip must allow for.
        """
        address = v.aux
        if not isinstance(address, Address):
            self.direct(opcode, width, reg, v.places[position])
        elif address.symbol is not None:
            self.relative(opcode, width, reg, self.output.label(address.symbol), address.offset - trailing)
        else:
            base = v.places[address.base] if address.base >= 0 else NO_PLACE
            index = v.places[address.index] if address.index >= 0 else NO_PLACE
            offset = address.offset
            if address.area is not None:
                base = self._base_of(address.area)
                offset += self._offset_of_area(address.area)
            self.memory(opcode, width, reg, base, offset, index, address.shift)

    def _base_of(self, area: StackArea) -> int:
        return RSP if area is self.frame.outgoing else self.frame_base

    def _offset_of_area(self, area: StackArea) -> int:
        return area.offset if area is self.frame.outgoing else area.offset + self.frame_bias


def _rex_for_reg(opcode: int, reg: int) -> int:
    return reg >> 1 & 4 | (_REX if opcode & BYTE_REG and reg >= 4 else 0)
