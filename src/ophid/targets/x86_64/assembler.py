"""What shared code emits on x86-64: frames, moves, constants, calls and branches."""

from typing import Final, cast, final

from ophid.ir.bits import fits_signed, unsigned
from ophid.ir.graph import Value
from ophid.ir.ops import ADDR, CONST
from ophid.ir.symbols import Symbol
from ophid.link.image import Label
from ophid.machine.assembler import ALWAYS
from ophid.machine.frame import StackArea
from ophid.machine.registers import FIRST_FLOAT, FIRST_SLOT, NO_PLACE
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64.conditions import EQUAL, NOT_EQUAL, ORDERED_EQUAL, PARITY
from ophid.targets.x86_64.convention import FLOAT_ARGUMENTS, GENERAL_ARGUMENTS, SAVED_FLOATS_OFFSET
from ophid.targets.x86_64.encoding import Encoder
from ophid.targets.x86_64.opcodes import scalar, sized
from ophid.targets.x86_64.registers import R11, RAX, RBP, RDI, RSP, XMM15
from ophid.targets.x86_64.relocations import GOTPCREL, PLT32, TLSGD

PAGE: Final = 4096
RED_ZONE: Final = 128  # Bytes below rsp that no signal handler touches.
CANARY: Final = 0x28  # Where glibc keeps the stack protector's secret, from the thread pointer.
SMALL_OFFSET: Final = 1 << 24  # So far past a near symbol is still within reach.

_NOPS: Final = [
    bytes.fromhex(nop)
    for nop in "90 6690 0f1f00 0f1f4000 0f1f440000 660f1f440000 0f1f8000000000 0f1f840000000000 "
    "660f1f840000000000 662e0f1f840000000000".split()
]


@final
class X86Assembler(Encoder):
    def arithmetic(self, operation: int, width: int, register: int, source: int) -> None:
        self.direct(code.arithmetic(operation), width, register, source)

    def arithmetic_immediate(self, operation: int, width: int, register: int, number: int) -> None:
        """At 32 or 64 bits."""
        is_short = fits_signed(number, 8)
        self.direct(0x83 if is_short else 0x81, width, operation, register)
        self.immediate(number, 1 if is_short else 4)

    def pooled(self, bits: int, size: int) -> Label:
        return self.output.pooled(bits.to_bytes(size, "little", signed=True))

    # Frames.

    def settle_frame(self) -> None:
        frame, size = self.frame, self._padded_size()
        frame.incoming.offset = size + self._pushed_size()
        pushed = [RBP, *frame.saved] if frame.grows else frame.saved
        self.saves = [(register, 16 + 8 * index) for index, register in enumerate(pushed)]
        if frame.grows:
            self.frame_base = RBP
            self.frame_bias = -size - 8 * len(frame.saved)
        elif self._fits_red_zone():
            self.frame_bias = -size

    def prologue(self) -> None:
        """`push`es, then room for the frame. The call left rsp 8 bytes below a multiple of 16."""
        frame = self.frame
        for index, (register, _) in enumerate(self.saves):
            self.short_form(code.PUSH, 32, register)
            if frame.grows and index == 0:
                self.note_frame(RSP, 16, 1)
                self.move(RBP, RSP)
            self._note_pushed(index + 1)
        if not self._fits_red_zone():
            self._lower_stack(self._padded_size())
        self.note_whole_frame()
        if frame.varargs is not None:
            self._save_arguments(frame.varargs)

    def epilogue(self) -> None:
        frame = self.frame
        if frame.grows:
            self.memory(code.LEA, 64, RSP, RBP, -8 * len(frame.saved))
        elif not self._fits_red_zone() and self._padded_size() > 0:
            self.arithmetic_immediate(code.ADD, 64, RSP, self._padded_size())
        for count in range(len(self.saves), 0, -1):
            self._note_pushed(count)
            self.short_form(code.POP, 32, self.saves[count - 1][0])
        self._note_pushed(0)

    def note_whole_frame(self) -> None:
        self._note_pushed(len(self.saves), 0 if self._fits_red_zone() else self._padded_size())

    def _note_pushed(self, count: int, room: int = 0) -> None:
        if self.frame.grows and count > 0:
            self.note_frame(RBP, 16, count)
        else:
            self.note_frame(RSP, 8 + 8 * count + room, count)

    def store_canary(self, area: StackArea) -> None:
        self.in_thread(code.LOAD, R11, CANARY)
        self.in_frame(code.STORE, 64, R11, area, 0)

    def check_canary(self, area: StackArea, failure: int) -> None:
        """No result or argument is ever in r11."""
        self.in_frame(code.LOAD, 64, R11, area, 0)
        self.in_thread(code.arithmetic(code.SUB), R11, CANARY)
        self.branch(NOT_EQUAL, failure)

    def in_thread(self, opcode: int, register: int, offset: int) -> None:
        """The other operand is `fs:[offset]`."""
        self.code.append(0x64)
        self.memory(opcode, 64, register, NO_PLACE, offset)

    def ret(self) -> None:
        self.code.append(0xC3)

    def touch_stack(self) -> None:
        self.memory(code.TEST, 32, RAX, RSP, 0)

    def _pushed_size(self) -> int:
        """With the return address."""
        return 8 * (1 + len(self.frame.saved) + int(self.frame.grows))

    def _padded_size(self) -> int:
        return self.frame.size + self._pushed_size() % 16

    def _fits_red_zone(self) -> bool:
        return not self.frame.has_calls and not self.frame.grows and self._padded_size() <= RED_ZONE

    def _lower_stack(self, size: int) -> None:
        """A page at a time, so as not to step over the guard page below the stack."""
        if size >= PAGE:
            self.memory(code.LEA, 64, R11, RSP, -(size - size % PAGE))
            self._note_descent(R11, size - size % PAGE)
            again = self.new_label()
            self.bind(again)
            self.arithmetic_immediate(code.SUB, 64, RSP, PAGE)
            self.touch_stack()
            self.arithmetic(code.CMP, 64, RSP, R11)
            self.branch(NOT_EQUAL, again)
            self._note_descent(RSP, size - size % PAGE)
        if size % PAGE:
            self.arithmetic_immediate(code.SUB, 64, RSP, size % PAGE)

    def _note_descent(self, base: int, size: int) -> None:
        if not self.frame.grows:
            self.note_frame(base, self._pushed_size() + size, len(self.saves))

    def _save_arguments(self, area: StackArea) -> None:
        for index, register in enumerate(GENERAL_ARGUMENTS):
            self.in_frame(code.STORE, 64, register, area, 8 * index)
        done = self.new_label()
        self.direct(sized(code.TEST, 8), 8, RAX, RAX)
        self.branch(EQUAL, done)
        for index, register in enumerate(FLOAT_ARGUMENTS):
            self.in_frame(code.STORE_VECTOR, 32, register, area, SAVED_FLOATS_OFFSET + 16 * index)
        self.bind(done)

    # Moves and constants.

    def move(self, destination: int, source: int) -> None:
        if destination == source:
            return
        if FIRST_FLOAT <= destination < FIRST_SLOT or FIRST_FLOAT <= source < FIRST_SLOT:
            self._suit_vectors(0)
        if destination >= FIRST_SLOT:
            if source < FIRST_FLOAT:
                self.direct(code.STORE, 64, source, destination)
            else:
                self.direct(scalar(code.STORE_FLOAT, 64), 32, source, destination)
        elif destination < FIRST_FLOAT:
            if FIRST_FLOAT <= source < FIRST_SLOT:
                self.direct(code.MOVD_FROM_FLOAT, 64, source, destination)
            else:
                self.direct(code.LOAD, 64, destination, source)
        elif source < FIRST_FLOAT:
            self.direct(code.MOVD_TO_FLOAT, 64, destination, source)
        else:
            # Between registers `movsd` would keep, and so wait for, the old upper half.
            self.direct(
                code.MOVAPS if source < FIRST_SLOT else scalar(code.LOAD_FLOAT, 64), 32, destination, source
            )

    def move_vector(self, destination: int, source: int, width: int) -> None:
        self._suit_vectors(0)
        length = code.YMM if width == 256 else 0
        if destination >= FIRST_SLOT:
            self.direct(code.STORE_FLOAT | length, 32, source, destination)
        else:
            self.direct(
                (code.MOVAPS if source < FIRST_SLOT else code.LOAD_FLOAT) | length, 32, destination, source
            )

    def _suit_vectors(self, third: int) -> None:
        """While the upper halves of the registers are in use, an instruction without VEX is very slow."""
        if self.frame.vector_bits == 256:
            self.vex(third)

    def _load_float(self, register: int, number: int, bits: int) -> None:
        length = code.YMM if bits == 256 else 0
        if number == 0:
            self._suit_vectors(register)
            self.direct(code.XORPS, 32, register, register)
        elif number == -1:
            self._suit_vectors(register)
            self.direct(code.PCMPEQD | length, 32, register, register)
        else:
            self._suit_vectors(0)
            opcode = code.MOVAPS | length if bits > 64 else scalar(code.LOAD_FLOAT, bits)
            self.relative(opcode, 32, register, self.pooled(number, bits >> 3))

    def load_constant(self, register: int, constant: Value, keep_flags: bool) -> None:
        number, bits = constant.imm, constant.type.bits
        if constant.op is ADDR:
            self._load_address(register, constant.symbol, number)
        elif constant.op is not CONST:
            self.in_frame(code.LEA, 64, register, cast(StackArea, constant.aux), number)
        elif register >= FIRST_FLOAT:
            self._load_float(register, number, bits)
        elif number == 0 and not keep_flags:
            self.arithmetic(code.XOR, 32, register, register)
        else:
            self.load_number(register, number if bits == 64 else unsigned(number, bits))

    def load_number(self, register: int, number: int) -> None:
        """Leaves the flags alone."""
        if number >> 32 == 0:
            self.short_form(0xB8, 32, register)
        elif fits_signed(number, 32):
            self.direct(0xC7, 64, 0, register)
        else:
            self.short_form(0xB8, 64, register)
            self.word(number & 0xFFFFFFFF)
            number >>= 32
        self.word(number)

    def _load_address(self, register: int, symbol: Symbol, offset: int) -> None:
        label = self.output.label(symbol)
        if not self.output.is_near(symbol):
            self.relative(code.LOAD, 64, register, label, 0, GOTPCREL)
        elif abs(offset) < SMALL_OFFSET:
            self.relative(code.LEA, 64, register, label, offset)
            return
        else:
            self.relative(code.LEA, 64, register, label)
        if not fits_signed(offset, 32):
            # No general register is free, and `add` would change the flags.
            self.move(XMM15, register)
            self.relative(0x660FD4, 32, XMM15, self.pooled(offset, 16))  # paddq
            self.move(register, XMM15)
        elif offset != 0:
            self.memory(code.LEA, 64, register, register, offset)

    # Control.

    def call(self, symbol: Symbol, is_tail: bool = False) -> None:
        self.code.append(0xE9 if is_tail else 0xE8)
        self.relocate(PLT32, self.output.label(symbol), -4)
        self.word(0)

    def find_thread_local(self, symbol: Symbol) -> None:
        """The idle prefixes are the ABI's: they make room for what a linker puts here in an executable."""
        self.code.append(0x66)
        self.relative(code.LEA, 64, RDI, self.output.label(symbol), 0, TLSGD)
        self.code += [0x66, 0x66, 0x48, 0xE8]
        self.relocate(PLT32, self.output.image.label("__tls_get_addr"), -4)
        self.word(0)

    def call_register(self, register: int, is_tail: bool = False) -> None:
        self.direct(0xFF, 32, 4 if is_tail else 2, register)

    def trap(self) -> None:
        self.opcode(0x0F0B, 32)

    def branch_size(self, kind: int, distance: int) -> int:
        if kind >= ORDERED_EQUAL:
            return 4 if fits_signed(distance - 2, 8) and fits_signed(distance - 4, 8) else 12
        if fits_signed(distance - 2, 8):
            return 2
        return 5 if kind == ALWAYS else 6

    def encode_branch(self, kind: int, distance: int, size: int) -> None:
        if kind >= ORDERED_EQUAL:
            half = size >> 1
            self.encode_branch(NOT_EQUAL, size if kind == ORDERED_EQUAL else distance, half)
            self.encode_branch(PARITY ^ 1 if kind == ORDERED_EQUAL else PARITY, distance - half, half)
        elif size == 2:
            self.code.append(0xEB if kind == ALWAYS else 0x70 | kind)
            self.code.append(distance - size & 255)
        else:
            self.opcode(0xE9 if kind == ALWAYS else 0x0F80 | kind, 32)
            self.word(distance - size)

    def encode_padding(self, size: int) -> None:
        while size > 0:
            nop = _NOPS[min(size, len(_NOPS)) - 1]
            self.code.extend(nop)
            size -= len(nop)
