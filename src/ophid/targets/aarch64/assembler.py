"""Moves, constants, addresses, frames and branches. None of this changes the flags."""

from typing import Final, cast, final

from ophid.ir.bits import fits_signed, wrap
from ophid.ir.graph import Value
from ophid.ir.ops import ADDR, CONST
from ophid.ir.symbols import Symbol
from ophid.ir.types import I1
from ophid.link.image import Label
from ophid.machine.assembler import ALWAYS, Assembler, Output
from ophid.machine.frame import STACK_ALIGN, Frame, StackArea, slot_offset
from ophid.machine.registers import FIRST_FLOAT, FIRST_SLOT
from ophid.targets.aarch64 import opcodes as a64
from ophid.targets.aarch64 import relocations
from ophid.targets.aarch64.convention import GENERAL_SAVE_SIZE
from ophid.targets.aarch64.immediates import (
    NO_FIT,
    arithmetic_field,
    fits_offset,
    fits_scaled,
    float_field,
    halfwords_to_set,
    logical_field,
)
from ophid.targets.aarch64.registers import (
    ARGUMENT_REGISTERS,
    FRAME_POINTER,
    LINK,
    SCRATCH,
    SECOND_SCRATCH,
    SP,
    ZERO,
)

PAGE: Final = 4096  # The smallest there is, and so the smallest guard below a stack.
MAX_ADDEND: Final = 1 << 20  # A larger one might take an address out of the reach of `adrp`.

_LOW_BITS: Final = (
    relocations.LDST8_ABS_LO12_NC,
    relocations.LDST16_ABS_LO12_NC,
    relocations.LDST32_ABS_LO12_NC,
    relocations.LDST64_ABS_LO12_NC,
    relocations.LDST128_ABS_LO12_NC,
)


# The kind of a branch is a condition, or else its `cbz` or `tbz` above a low bit that negates it.
_CONDITIONS: Final = 16


def if_zero(register: int, width: int) -> int:
    return (a64.CBZ | (a64.X if width == 64 else 0) | register) << 1


def if_bit_clear(register: int, bit: int) -> int:
    return (a64.TBZ | bit >> 5 << 31 | (bit & 31) << 19 | register) << 1


def _offset_bits(kind: int) -> int:
    return 14 if kind >> 1 & a64.TBZ == a64.TBZ else 19


def _scale_of(code: int) -> int:
    return 4 if code & a64.QUADWORD == a64.QUADWORD else code >> 30


def _bank_bit(register: int) -> int:
    return a64.FLOAT_ACCESS if register >= FIRST_FLOAT else 0


@final
class _Access:
    """A load or store that ends at `end` in the code, and that the next one might join."""

    def __init__(self, end: int, code: int, register: int, base: int, offset: int) -> None:
        self.end = end
        self.code = code
        self.register = register
        self.base = base
        self.offset = offset


_NO_ACCESS: Final = _Access(-1, 0, 0, 0, 0)
_PAIRS: Final = {
    direction | size | bank: direction | pair | a64.PAIR_OFFSET
    for direction in (a64.LOAD, a64.STORE)
    for size, bank, pair in (
        (a64.WORD, 0, a64.PAIR_W),
        (a64.DOUBLEWORD, 0, a64.PAIR_X),
        (a64.WORD, a64.FLOAT_ACCESS, a64.PAIR_S),
        (a64.DOUBLEWORD, a64.FLOAT_ACCESS, a64.PAIR_D),
        (a64.QUADWORD, a64.FLOAT_ACCESS, a64.PAIR_Q),
    )
}


@final
class A64Assembler(Assembler):
    def __init__(self, output: Output, frame: Frame) -> None:
        super().__init__(output, frame)
        self._unpaired = _NO_ACCESS

    def emit(self, code: int, d: int, n: int = 0, m: int = 0) -> None:
        """An instruction with registers, of either bank, in the three usual fields."""
        self.word(code | (m & 31) << 16 | (n & 31) << 5 | d & 31)

    def move(self, destination: int, source: int) -> None:
        if source >= FIRST_SLOT:
            self.access_area(a64.LOAD | a64.DOUBLEWORD, destination, self.frame.spills, slot_offset(source))
        elif destination >= FIRST_SLOT:
            self.access_area(a64.STORE | a64.DOUBLEWORD, source, self.frame.spills, slot_offset(destination))
        elif destination < FIRST_FLOAT:
            if source < FIRST_FLOAT:
                self.emit(a64.ORR | a64.X, destination, ZERO, source)
            else:
                self.emit(a64.FMOV_TO_GENERAL | a64.X | a64.DOUBLE, destination, source)
        elif source < FIRST_FLOAT:
            self.emit(a64.FMOV_TO_FLOAT | a64.X | a64.DOUBLE, destination, source)
        else:
            self.emit(a64.ORR_VECTOR, destination, source, source)  # More cores rename this than `fmov`.

    def move_vector(self, destination: int, source: int, width: int) -> None:
        if source >= FIRST_SLOT:
            self.access_area(a64.LOAD | a64.QUADWORD, destination, self.frame.spills, slot_offset(source))
        elif destination >= FIRST_SLOT:
            self.access_area(a64.STORE | a64.QUADWORD, source, self.frame.spills, slot_offset(destination))
        else:
            self.move(destination, source)

    # Constants.

    def load_constant(self, register: int, constant: Value, keep_flags: bool) -> None:
        if constant.op is CONST:
            if constant.type.is_vector:
                self._load_vector(register, constant.imm.to_bytes(16, "little", signed=True))
            elif register >= FIRST_FLOAT:
                self._load_float(register, constant.imm, constant.type.bits)
            else:
                number = constant.imm & 1 if constant.type is I1 else constant.imm
                self.load_integer(register, number, constant.type.bits)
        elif constant.op is ADDR:
            self._load_address(register, constant.symbol, constant.imm)
        else:
            self._load_area_address(register, cast(StackArea, constant.aux), constant.imm)

    def load_integer(self, register: int, number: int, width: int) -> None:
        width = 64 if width == 64 and number >> 32 != 0 else 32
        size = a64.X if width == 64 else 0
        number = wrap(number, width)
        pieces = halfwords_to_set(number, width, 0)
        code, first = a64.MOVZ, number
        if len(pieces) > 1:
            over_ones = halfwords_to_set(number, width, 0xFFFF)
            if len(over_ones) < len(pieces):
                pieces, code, first = over_ones, a64.MOVN, ~number
        if len(pieces) > 1:
            field = logical_field(number, width)
            if field != NO_FIT:
                self.emit(a64.ORR ^ a64.TO_LOGICAL_IMMEDIATE | size | field << 10, register, ZERO)
                return
        for shift in pieces or [0]:
            self.emit(code | size | shift << 17 | (first >> shift & 0xFFFF) << 5, register)
            code, first = a64.MOVK, number

    def _load_float(self, register: int, bits: int, width: int) -> None:
        field = float_field(bits, width)
        if bits == 0:
            self.emit(a64.MOVI_ZERO, register)
        elif field != NO_FIT:
            self.emit(a64.FMOV_IMMEDIATE | (a64.DOUBLE if width == 64 else 0) | field << 13, register)
        elif len(halfwords_to_set(bits, width, 0)) <= 2:
            self.load_integer(SCRATCH, bits, width)
            self.move(register, SCRATCH)
        else:
            label = self.output.pooled(bits.to_bytes(8, "little", signed=True))
            self.access_label(a64.LOAD | a64.DOUBLEWORD, register, label, 0)

    def _load_vector(self, register: int, data: bytes) -> None:
        byte = data[0]
        if data.count(byte) == len(data):
            self.emit(a64.MOVI_BYTES, register, byte & 31, byte >> 5)
        else:
            self.access_label(a64.LOAD | a64.QUADWORD, register, self.output.pooled(data), 0)

    def _load_address(self, register: int, symbol: Symbol, offset: int) -> None:
        label = self.output.label(symbol)
        if not self.output.is_near(symbol):
            self._load_from_got(register, label)
        elif abs(offset) < MAX_ADDEND:
            self.load_label(register, label, offset)
            return
        else:
            self.load_label(register, label, 0)
        self.add_offset(register, register, offset)

    def _load_from_got(self, register: int, label: Label) -> None:
        self.relocate(relocations.ADR_GOT_PAGE, label, 0)
        self.emit(a64.ADRP, register)
        self.relocate(relocations.LD64_GOT_LO12_NC, label, 0)
        self.emit(a64.LOAD | a64.DOUBLEWORD | a64.SCALED_OFFSET, register, register)

    def load_label(self, register: int, label: Label, addend: int) -> None:
        self.relocate(relocations.ADR_PREL_PG_HI21, label, addend)
        self.emit(a64.ADRP, register)
        self.relocate(relocations.ADD_ABS_LO12_NC, label, addend)
        self.emit(a64.ADD_IMMEDIATE | a64.X, register, register)

    def _load_area_address(self, register: int, area: StackArea, offset: int) -> None:
        base = self._base_of(area)
        self.add_offset(register, base, self._offset_from(base, area) + offset)

    def add_offset(self, destination: int, source: int, offset: int) -> None:
        """Either register may be the stack pointer. Only the destination may be the scratch register."""
        size = abs(offset)
        if size >= 1 << 24:
            self.load_integer(SCRATCH, offset, 64)
            self.emit(a64.ADD | a64.X | a64.EXTENDED | a64.UXTX << 13, destination, source, SCRATCH)
            return
        code = (a64.SUB_IMMEDIATE if offset < 0 else a64.ADD_IMMEDIATE) | a64.X
        if size >= 1 << 12:
            self.emit(code | arithmetic_field(size & ~0xFFF) << 10, destination, source)
            source = destination
        if size & 0xFFF or source != destination:
            self.emit(code | (size & 0xFFF) << 10, destination, source)

    # Loads and stores. `code` has the direction and the size.

    def access(self, code: int, register: int, base: int, offset: int) -> None:
        """It joins the access just before, if they are neighbours, as an `ldp` or `stp`."""
        code |= _bank_bit(register)
        last, scale = self._unpaired, _scale_of(code)
        if last.end == len(self.code) and last.code == code and last.base == base and code in _PAIRS:
            low = min(offset, last.offset)
            are_neighbours = abs(offset - last.offset) == 1 << scale and low % (1 << scale) == 0
            # The first load must not feed the second, and `ldp` into one register twice is unpredictable.
            overlaps = code & a64.LOAD != 0 and (last.register == base or last.register == register)
            if are_neighbours and fits_signed(low >> scale, 7) and not overlaps:
                del self.code[-4:]
                first, second = (register, last.register) if offset == low else (last.register, register)
                self._pair(_PAIRS[code], first, second, base, low >> scale)
                self._unpaired = _NO_ACCESS
                return
        self.access_alone(code, register, base, offset)
        if fits_offset(offset, scale):
            self._unpaired = _Access(len(self.code), code, register, base, offset)

    def keep_apart(self) -> None:
        """Let nothing before this point join anything after it."""
        self._unpaired = _NO_ACCESS

    def access_alone(self, code: int, register: int, base: int, offset: int) -> None:
        scale = _scale_of(code)
        if not fits_offset(offset, scale):
            near = offset & 0xFFF if fits_scaled(offset & 0xFFF, scale) else 0
            self.add_offset(SCRATCH, base, offset - near)
            base, offset = SCRATCH, near
        code |= _bank_bit(register)
        if fits_scaled(offset, scale):
            self.emit(code | a64.SCALED_OFFSET | offset >> scale << 10, register, base)
        else:
            self.emit(code | a64.UNSCALED_OFFSET | (offset & 0x1FF) << 12, register, base)

    def access_indexed(
        self, code: int, register: int, base: int, index: int, extend: int, shift: int
    ) -> None:
        """The shift is zero, or the logarithm of the size."""
        code |= a64.REGISTER_OFFSET | _bank_bit(register) | extend << 13 | (1 << 12 if shift else 0)
        self.emit(code, register, base, index)

    def access_and_step(self, code: int, register: int, base: int, step: int) -> None:
        self.emit(code | a64.POST_INDEX | _bank_bit(register) | (step & 0x1FF) << 12, register, base)

    def access_area(self, code: int, register: int, area: StackArea, offset: int) -> None:
        base = self._base_of(area)
        self.access(code, register, base, self._offset_from(base, area) + offset)

    def access_label(self, code: int, register: int, label: Label, addend: int) -> None:
        """The address must be a multiple of the size."""
        self.relocate(relocations.ADR_PREL_PG_HI21, label, addend)
        self.emit(a64.ADRP, SCRATCH)
        self.relocate(_LOW_BITS[_scale_of(code)], label, addend)
        self.access_alone(code, register, SCRATCH, 0)

    def _base_of(self, area: StackArea) -> int:
        return FRAME_POINTER if self.frame.grows and area is not self.frame.outgoing else SP

    def _offset_from(self, base: int, area: StackArea) -> int:
        return area.offset if base == SP else area.offset - self.frame.size

    # The frame. The registers that it saves start with the frame record, which x29 then points to.
    # The CPU faults on any access through a stack pointer that is not a multiple of 16, so it always is one.

    def settle_frame(self) -> None:
        saved = self._saved_groups()
        self.frame.incoming.offset = self.frame.size + STACK_ALIGN * len(saved)
        for index, group in enumerate(saved):
            for half, register in enumerate(group):
                self.saves.append((register, STACK_ALIGN * (len(saved) - index) - 8 * half))

    def prologue(self) -> None:
        frame = self.frame
        saved = self._saved_groups()
        pushed = STACK_ALIGN * len(saved)
        count = 0
        for index, group in enumerate(saved):
            if index == 0:
                self._transfer(a64.STORE, group, -pushed, a64.PRE_INDEX, a64.PAIR_PRE_INDEX)
            else:
                self._transfer(a64.STORE, group, STACK_ALIGN * index, a64.UNSCALED_OFFSET, a64.PAIR_OFFSET)
            count += len(group)
            self.note_frame(SP, pushed, count)
        if self._has_record():
            self.add_offset(FRAME_POINTER, SP, 0)
            self.note_whole_frame()
        self._descend(frame.size)
        self.note_whole_frame()
        if frame.varargs is not None:
            self._save_arguments(frame.varargs)

    def epilogue(self) -> None:
        if self.frame.grows or self.frame.size >= PAGE:
            self.add_offset(SP, FRAME_POINTER, 0)
        else:
            self.add_offset(SP, SP, self.frame.size)
        saved = self._saved_groups()
        self.note_frame(SP, STACK_ALIGN * len(saved), len(self.saves))
        for index in range(len(saved) - 1, 0, -1):
            self._transfer(a64.LOAD, saved[index], STACK_ALIGN * index, a64.UNSCALED_OFFSET, a64.PAIR_OFFSET)
        if saved:
            self._transfer(a64.LOAD, saved[0], STACK_ALIGN * len(saved), a64.POST_INDEX, a64.PAIR_POST_INDEX)
        self.note_frame(SP, 0, 0)

    def note_whole_frame(self) -> None:
        frame = self.frame
        if self._has_record():
            self.note_frame(FRAME_POINTER, frame.incoming.offset - frame.size, len(self.saves))
        else:
            self.note_frame(SP, frame.incoming.offset, len(self.saves))

    def store_canary(self, area: StackArea) -> None:
        self._load_secret(SECOND_SCRATCH)
        self.access_area(a64.STORE | a64.DOUBLEWORD, SECOND_SCRATCH, area, 0)

    def check_canary(self, area: StackArea, failure: int) -> None:
        self.access_area(a64.LOAD | a64.DOUBLEWORD, SECOND_SCRATCH, area, 0)
        self._load_secret(SCRATCH)
        self.emit(a64.EOR | a64.X, SCRATCH, SCRATCH, SECOND_SCRATCH)
        self.branch(if_zero(SCRATCH, 64) ^ 1, failure)

    def _load_secret(self, register: int) -> None:
        self._load_from_got(register, self.output.image.label("__stack_chk_guard"))
        self.access_alone(a64.LOAD | a64.DOUBLEWORD, register, register, 0)

    def ret(self) -> None:
        self.word(a64.RET)

    def _has_record(self) -> bool:
        """A large frame takes many steps to make, through which an unwinder needs a fixed point."""
        return self.frame.has_calls or self.frame.grows or self.frame.size >= PAGE

    def _saved_groups(self) -> list[list[int]]:
        """One or two registers of a bank, for each 16 bytes."""
        groups = [[FRAME_POINTER, LINK]] if self._has_record() else []
        for register in self.frame.saved:
            if groups and len(groups[-1]) == 1 and _bank_bit(groups[-1][0]) == _bank_bit(register):
                groups[-1].append(register)
            else:
                groups.append([register])
        return groups

    def _transfer(self, direction: int, group: list[int], offset: int, mode: int, pair_mode: int) -> None:
        first = group[0]
        if len(group) == 1:
            self.emit(
                direction | a64.DOUBLEWORD | _bank_bit(first) | mode | (offset & 0x1FF) << 12, first, SP
            )
        else:
            pair = a64.PAIR_D if first >= FIRST_FLOAT else a64.PAIR_X
            self._pair(direction | pair | pair_mode, first, group[1], SP, offset // 8)

    def _pair(self, code: int, first: int, second: int, base: int, steps: int) -> None:
        self.emit(code | (steps & 0x7F) << 15 | (second & 31) << 10, first, base)

    def _descend(self, size: int) -> None:
        """Touch each page on the way down, so as to hit the guard below the stack and not jump it."""
        if size >= PAGE:
            self.load_integer(SCRATCH, size // PAGE, 32)
            self.add_offset(SP, SP, -PAGE)
            self.probe()
            self.emit(a64.SUB_IMMEDIATE | 1 << 10, SCRATCH, SCRATCH)
            self.short_branch(if_zero(SCRATCH, 32) ^ 1, -12)
        self.add_offset(SP, SP, -(size % PAGE))

    def probe(self) -> None:
        self.access_alone(a64.LOAD | a64.DOUBLEWORD, ZERO, SP, 0)

    def _save_arguments(self, area: StackArea) -> None:
        self._load_area_address(SCRATCH, area, 0)
        for number in range(0, ARGUMENT_REGISTERS, 2):
            self._pair(a64.PAIR_X | a64.PAIR_OFFSET, number, number + 1, SCRATCH, number)
            steps = GENERAL_SAVE_SIZE // 16 + number
            self._pair(a64.PAIR_Q | a64.PAIR_OFFSET, number, number + 1, SCRATCH, steps)

    # Control.

    def bind(self, label: int) -> None:
        self.keep_apart()
        super().bind(label)

    def branch(self, kind: int, label: int) -> None:
        self.keep_apart()
        super().branch(kind, label)

    def call(self, symbol: Symbol, is_tail: bool = False) -> None:
        self.relocate(relocations.JUMP26 if is_tail else relocations.CALL26, self.output.label(symbol), 0)
        self.word(a64.B if is_tail else a64.BL)

    def find_thread_local(self, symbol: Symbol) -> None:
        """Its descriptor's function gives its offset. A linker shortens this in an executable."""
        label = self.output.label(symbol)
        self.relocate(relocations.TLSDESC_ADR_PAGE21, label, 0)
        self.emit(a64.ADRP, 0)
        self.relocate(relocations.TLSDESC_LD64_LO12, label, 0)
        self.access_alone(a64.LOAD | a64.DOUBLEWORD, 1, 0, 0)
        self.relocate(relocations.TLSDESC_ADD_LO12, label, 0)
        self.emit(a64.ADD_IMMEDIATE | a64.X, 0, 0)
        self.relocate(relocations.TLSDESC_CALL, label, 0)
        self.call_register(1)
        self.emit(a64.MRS_THREAD_POINTER, 1)
        self.emit(a64.ADD | a64.X, 0, 1, 0)

    def call_register(self, register: int, is_tail: bool = False) -> None:
        self.emit(a64.BR if is_tail else a64.BLR, 0, register)

    def trap(self) -> None:
        self.word(a64.BRK | 1 << 5)

    def branch_size(self, kind: int, distance: int) -> int:
        return 4 if kind == ALWAYS or fits_signed(distance >> 2, _offset_bits(kind)) else 8

    def encode_branch(self, kind: int, distance: int, size: int) -> None:
        if size == 8:  # The opposite test skips a branch that goes anywhere.
            self.short_branch(kind ^ 1, 8)
            kind, distance = ALWAYS, distance - 4
        self.short_branch(kind, distance)

    def short_branch(self, kind: int, distance: int) -> None:
        bits = 26 if kind == ALWAYS else _offset_bits(kind)
        assert fits_signed(distance >> 2, bits)
        field = distance >> 2 & (1 << bits) - 1
        if kind == ALWAYS:
            self.word(a64.B | field)
        elif kind < _CONDITIONS:
            self.word(a64.B_COND | field << 5 | kind)
        else:
            self.word(kind >> 1 | (a64.IF_NOT_ZERO if kind & 1 else 0) | field << 5)

    def encode_padding(self, size: int) -> None:
        for _ in range(size // 4):
            self.word(a64.NOP)
