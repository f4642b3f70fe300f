"""Literals of the scalar types, as bits."""

import math
import re
from typing import Final

from ophid.ir.bits import float_bits, float_value, wrap
from ophid.ir.types import F32, F64
from ophid.llvm.tokens import NUMBER, Tokens, is_integer
from ophid.llvm.types import FLOAT, INTEGER, POINTER, REFERENCE, LlvmType

_DECIMAL: Final = re.compile(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")
_HEXADECIMAL: Final = re.compile(r"0x[0-9a-fA-F]{1,16}")
_UNSIGNED_HEXADECIMAL: Final = re.compile(r"u0x[0-9a-fA-F]{1,1024}")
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
