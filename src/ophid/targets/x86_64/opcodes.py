"""The opcodes that several encoders share, written as in the manuals, with their prefix and escape bytes."""

from typing import Final

# Marks on an opcode. Without a REX prefix, the byte registers 4 to 7 are ah, ch, dh and bh.
BYTE_RM: Final = 1 << 24
BYTE_REG: Final = 1 << 25
YMM: Final = 1 << 26  # With a VEX prefix: it works on 256 bits.

PUSH: Final = 0x50
POP: Final = 0x58
TEST: Final = 0x85
STORE: Final = 0x89
LOAD: Final = 0x8B
LEA: Final = 0x8D
MOVZX8: Final = 0x0FB6 | BYTE_RM
MOVZX16: Final = 0x0FB7
MOVSX8: Final = 0x0FBE | BYTE_RM
MOVSX16: Final = 0x0FBF
MOVSX32: Final = 0x63
CMOV: Final = 0x0F40
BSF: Final = 0x0FBC
BSR: Final = 0x0FBD

LOAD_FLOAT: Final = 0x0F10
STORE_FLOAT: Final = 0x0F11
MOVAPS: Final = 0x0F28
STORE_VECTOR: Final = 0x0F29
ANDPS: Final = 0x0F54
XORPS: Final = 0x0F57
PCMPEQD: Final = 0x660F76
MOVD_TO_FLOAT: Final = 0x660F6E
MOVD_FROM_FLOAT: Final = 0x660F7E

# Some opcodes stand for a group, whose member is in the `reg` field. Arithmetic with an immediate:
ADD: Final = 0
OR: Final = 1
AND: Final = 4
SUB: Final = 5
XOR: Final = 6
CMP: Final = 7
# Shifts:
ROL: Final = 0
SHL: Final = 4
SHR: Final = 5
SAR: Final = 7
# And the group with one operand:
UNARY: Final = 0xF7
NOT: Final = 2
NEG: Final = 3
MUL: Final = 4
IMUL: Final = 5
DIV: Final = 6
IDIV: Final = 7


def arithmetic(member: int) -> int:
    """`reg = reg op rm`, for a member of the arithmetic group."""
    return member << 3 | 3


def update(member: int) -> int:
    """`rm = rm op reg`."""
    return member << 3 | 1


def sized(opcode: int, width: int) -> int:
    """An opcode whose low bit chooses between bytes and words, given in its word form."""
    return opcode - 1 | BYTE_RM | BYTE_REG if width == 8 else opcode


def scalar(opcode: int, width: int) -> int:
    """The `ss` or `sd` form of an SSE opcode."""
    return (0xF30000 if width == 32 else 0xF20000) | opcode
