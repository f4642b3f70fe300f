"""LLVM's spelling of names, types, constants and attributes."""

import math
import re
from typing import Final

from ophid.ir.bits import float_bits, float_value, unsigned
from ophid.ir.effects import Effects
from ophid.ir.graph import (
    ALWAYS_INLINE,
    COLD,
    INLINE_HINT,
    NO_BUILTIN,
    NO_INLINE,
    NO_RETURN,
    PROTECT_ALWAYS,
    PROTECT_STACK,
    RETURNS_TWICE,
    STRICT_FP,
    WILL_RETURN,
    Value,
)
from ophid.ir.ops import ADDR, UNDEF
from ophid.ir.signature import (
    ARRAY,
    BYVAL,
    NOALIAS,
    PACKED,
    SCALAR,
    SIGNEXT,
    SRET,
    VECTOR,
    WIDE,
    ZEROEXT,
    Param,
    Shape,
)
from ophid.ir.symbols import Symbol
from ophid.ir.types import F32, F64, I1, REF, STATE, Type
from ophid.llvm.guards import REF_SPELLING

_BARE_NAME: Final = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_ESCAPES: Final = [chr(n) if 32 <= n < 127 and chr(n) not in '"\\' else f"\\{n:02X}" for n in range(256)]
_TYPE_NAMES: Final = {F32: "float", F64: "double", REF: REF_SPELLING, STATE: "ptr"}
_PARAM_ATTRIBUTES: Final = ((SIGNEXT, "signext"), (ZEROEXT, "zeroext"), (NOALIAS, "noalias"))
_FUNCTION_ATTRIBUTES: Final = (
    (ALWAYS_INLINE, "alwaysinline"),
    (COLD, "cold"),
    (INLINE_HINT, "inlinehint"),
    (NO_BUILTIN, "nobuiltin"),
    (NO_INLINE, "noinline"),
    (NO_RETURN, "noreturn"),
    (RETURNS_TWICE, "returns_twice"),
    (PROTECT_ALWAYS, "sspreq"),
    (PROTECT_STACK, "sspstrong"),
    (STRICT_FP, "strictfp"),
    (WILL_RETURN, "willreturn"),
)


def quote_bytes(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


def quote(text: str) -> str:
    return quote_bytes(text.encode("utf-8", "surrogateescape"))


def identifier(name: str) -> str:
    """Without its sigil."""
    return name if _BARE_NAME.fullmatch(name) else quote(name)


def type_text(type_: Type) -> str:
    return _TYPE_NAMES.get(type_, type_.name)


def is_plain(shape: Shape) -> bool:
    """Whether the shape is its one scalar, or void."""
    return shape.kind == SCALAR and (not shape.scalars or shape.bits == shape.scalars[0].bits)


def shape_text(shape: Shape) -> str:
    if is_plain(shape):
        return type_text(shape.scalars[0]) if shape.scalars else "void"
    if shape.kind == SCALAR or shape.kind == WIDE:
        return f"i{shape.bits}"
    if shape.spelling:
        return shape.spelling
    if shape.kind == VECTOR:
        return "<2 x float>"
    if shape.kind == ARRAY:
        return f"[{len(shape.members)} x {shape_text(shape.members[0]) if shape.members else 'i8'}]"
    return struct_text([shape_text(member) for member in shape.members], shape.kind == PACKED)


def struct_text(members: list[str], packed: bool) -> str:
    """The same braces serve a struct's type and its value."""
    text = "{ " + ", ".join(members) + " }" if members else "{}"
    return f"<{text}>" if packed else text


def address_text(symbol: Symbol, offset: int) -> str:
    name = "@" + identifier(symbol.name)
    return name if offset == 0 else f"getelementptr (i8, ptr {name}, i64 {offset})"


def constant_text(value: Value) -> str:
    type_ = value.type
    if value.op is UNDEF:
        return "undef"
    if value.op is ADDR:
        return address_text(value.symbol, value.imm)
    if type_ is I1:
        return "true" if value.imm else "false"
    if type_.is_int:
        return str(value.imm)
    if type_.is_float:
        return _float_text(value.imm, type_)
    return "null" if value.imm == 0 else f"inttoptr (i64 {value.imm} to {type_text(type_)})"


def _float_text(bits: int, type_: Type) -> str:
    """Short decimals if they are exact, and otherwise the bits of a double, even for a float."""
    number = float_value(bits, type_)
    decimal = f"{number:.6e}"
    if math.isfinite(number) and float(decimal) == number:
        return decimal
    if type_ is F32 and math.isnan(number):  # By hand: a conversion would make a signalling NaN quiet.
        bits = (0xFFF if bits < 0 else 0x7FF) << 52 | (bits & 0x7FFFFF) << 29
    elif type_ is F32:
        bits = float_bits(number, F64)
    return f"0x{unsigned(bits, 64):016X}"


def param_attributes(param: Param) -> list[str]:
    words = [word for flag, word in _PARAM_ATTRIBUTES if param.attributes & flag]
    if param.attributes & (BYVAL | SRET):
        kind = "byval" if param.attributes & BYVAL else "sret"
        words.append(f"{kind}([{param.pointee_size} x i8]) align {param.pointee_align}")
    if param.stack_align:
        words.append(f"alignstack({param.stack_align})")
    return words


def param_text(param: Param, value: str = "") -> str:
    return " ".join([shape_text(param.shape), *param_attributes(param), value]).rstrip()


def result_text(result: Param) -> str:
    return " ".join([*param_attributes(result), shape_text(result.shape)])


def function_attributes(flags: int, effects: Effects) -> list[str]:
    if flags & NO_INLINE:
        flags &= ~ALWAYS_INLINE  # LLVM refuses the two together.
    words = [word for flag, word in _FUNCTION_ATTRIBUTES if flags & flag]
    if not effects.writes:
        words.append("memory(read)" if effects.reads else "memory(none)")
    elif not effects.reads:
        words.append("memory(write)")
    return words
