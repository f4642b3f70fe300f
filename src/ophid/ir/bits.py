"""Arithmetic on constants. A constant is stored signed, so the `i1` true is -1; a float is its bits."""

import math
import struct
from typing import Final

from ophid.ir.types import F32, Type

F32_OVERFLOW: Final = 2.0**128 - 2.0**103  # The least double that rounds to infinity as a float.


def wrap(n: int, bits: int) -> int:
    """The signed value of the low `bits` bits of `n`."""
    top = n >> (bits - 1)
    if top == 0 or top == -1:  # The usual case makes no big integer.
        return n
    half = 1 << (bits - 1)
    return ((n + half) & (2 * half - 1)) - half


def unsigned(n: int, bits: int) -> int:
    """The unsigned value of a constant of `bits` bits."""
    return n if n >= 0 else n + (1 << bits)


def fits_signed(n: int, bits: int) -> bool:
    top = n >> (bits - 1)
    return top == 0 or top == -1


def is_pow2(n: int) -> bool:
    return n > 0 and n & (n - 1) == 0


def log2(n: int) -> int:
    return n.bit_length() - 1


def align_up(n: int, alignment: int) -> int:
    return (n + alignment - 1) & -alignment


def align_at(align: int, offset: int) -> int:
    """What is known of an address `offset` bytes past a multiple of `align`."""
    return align if offset == 0 else min(align, offset & -offset)


def quotient(a: int, b: int) -> int:
    """Rounded toward zero, where Python's `//` rounds down."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def leading_zeros(n: int, bits: int) -> int:
    return 0 if n < 0 else bits - n.bit_length()


def trailing_zeros(n: int, bits: int) -> int:
    return bits if n == 0 else log2(n & -n)


def count_ones(n: int, bits: int) -> int:
    return unsigned(n, bits).bit_count()


def swap_bytes(n: int, bits: int) -> int:
    return int.from_bytes(unsigned(n, bits).to_bytes((bits + 7) // 8, "little"), "big")


def float_bits(number: float, type_: Type) -> int:
    """The constant for `number` rounded to a float type."""
    if type_ is F32 and abs(number) >= F32_OVERFLOW:
        number = math.copysign(math.inf, number)  # `struct` would raise.
    raw = struct.pack("<f" if type_ is F32 else "<d", number)
    return int.from_bytes(raw, "little", signed=True)


def float_value(bits: int, type_: Type) -> float:
    raw = bits.to_bytes(type_.size, "little", signed=True)
    number: float = struct.unpack("<f" if type_ is F32 else "<d", raw)[0]
    return number
