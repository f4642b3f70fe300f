"""The registers of x86-64, by their numbers in an instruction."""

from typing import Final

from ophid.machine.registers import FIRST_FLOAT, RegisterFile
from ophid.machine.unwind import Unwinding

RAX: Final = 0
RCX: Final = 1
RDX: Final = 2
RBX: Final = 3
RSP: Final = 4
RBP: Final = 5
RSI: Final = 6
RDI: Final = 7
R8: Final = 8
R9: Final = 9
R10: Final = 10
R11: Final = 11
R12: Final = 12
R13: Final = 13
R14: Final = 14
R15: Final = 15
XMM0: Final = FIRST_FLOAT
XMM15: Final = XMM0 + 15

_NAMES: Final = dict(enumerate(["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"]))
_NAMES.update({number: f"r{number}" for number in range(R8, R15 + 1)})
_NAMES.update({XMM0 + number: f"xmm{number}" for number in range(16)})

# r12 and r13 cost a byte more as a base, and so does rbp.
_PRESERVED: Final = [RBX, R14, R15, RBP, R12, R13]

_DWARF_ORDER: Final = [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, *range(R8, R15 + 1)]
UNWINDING: Final = Unwinding(
    {register: number for number, register in enumerate(_DWARF_ORDER)}, RSP, return_column=16, pushed=8
)

REGISTERS: Final = RegisterFile(
    _NAMES,
    # Shifts want rcx and divisions rdx, so those are the last of the registers that need no prefix.
    order=[RAX, RSI, RDI, RDX, RCX, R8, R9, R10, R11, *_PRESERVED, *range(XMM0, XMM15)],
    preserved=_PRESERVED,
    frame_pointer=RBP,
    float_scratch=XMM15,
)
