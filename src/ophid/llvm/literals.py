"""Literals of the scalar types, as bits."""

import math
import re
import struct
from typing import Final

from ophid.ir.bits import float_bits, float_value, wrap
from ophid.ir.types import F32, F64, VOID
from ophid.llvm.tokens import NUMBER, Tokens, is_integer
from ophid.llvm.types import FLOAT, INTEGER, POINTER, REFERENCE, LlvmType

_DECIMAL: Final = re.compile(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")
_HEXADECIMAL: Final = re.compile(r"0x[0-9a-fA-F]{1,16}")
_UNSIGNED_HEXADECIMAL: Final = re.compile(r"u0x[0-9a-fA-F]{1,1024}")
_OTHER_FORMATS: Final = {16: "0xH", 80: "0xK", 128: "0xL"}
_DIGITS: Final = re.compile(r"[0-9a-fA-F]+")
_SPARE_BITS: Final = 29  # The mantissa of a double has this many more than a float's.


def read_literal(tokens: Tokens, type_: LlvmType) -> int | None:
    """None, with nothing read, unless the token is a literal of this type. As in LLVM, integers wrap."""
    text = tokens.text
    if type_.kind == INTEGER:
        if tokens.kind == NUMBER and is_integer(text):
            number = int(text)
        elif type_.bits == 1 and (text == "true" or text == "false"):
            number = 1 if text == "true" else 0
        elif _UNSIGNED_HEXADECIMAL.fullmatch(text):
            number = int(text[1:], 16)
        else:
            return None
    elif type_.kind == FLOAT and type_.register is VOID:
        spelled = _other_float(tokens, type_)
        if spelled is None:
            return None
        number = spelled
    elif type_.kind == FLOAT and _HEXADECIMAL.fullmatch(text):
        number = _narrowed(tokens, wrap(int(text, 16), 64), type_)
    elif type_.kind == FLOAT and _DECIMAL.fullmatch(text):
        number = _narrowed(tokens, float_bits(float(text), F64), type_)
    elif text == "null" and (type_.kind == POINTER or type_.kind == REFERENCE):
        number = 0
    else:
        return None
    tokens.advance()
    return number


def _other_float(tokens: Tokens, type_: LlvmType) -> int | None:
    """Its bits, after a letter for the format. An `fp128` has its low word first."""
    text = tokens.text
    digits = text[3:]
    if text[:3] == _OTHER_FORMATS[type_.bits] and 4 * len(digits) == type_.bits and _DIGITS.fullmatch(digits):
        return int(digits[16:] + digits[:16] if type_.bits == 128 else digits, 16)
    if type_.bits != 16 or not (_DECIMAL.fullmatch(text) or _HEXADECIMAL.fullmatch(text)):
        return None
    number = float_value(wrap(int(text, 16), 64), F64) if "x" in text else float(text)
    data = b"" if 65504 < abs(number) < math.inf else struct.pack("<e", number)
    if not data or not (math.isnan(number) or struct.unpack("<e", data)[0] == number):
        raise tokens.error(f"{text} is not exactly a half")
    return int.from_bytes(data, "little")


def _narrowed(tokens: Tokens, bits: int, type_: LlvmType) -> int:
    """A `float` is written as the double of the same value."""
    if type_.register is F64:
        return bits
    number = float_value(bits, F64)
    if math.isnan(number):  # By hand, since the CPU would make a signalling NaN quiet.
        narrow = (bits >> 63 << 31) | 0x7F800000 | (bits >> _SPARE_BITS & 0x7FFFFF)
        exact = bits & (1 << _SPARE_BITS) - 1 == 0
    else:
        narrow = float_bits(number, F32)
        exact = float_value(narrow, F32) == number
    if not exact:
        raise tokens.error(f"{tokens.text} is not exactly a float")
    return narrow
