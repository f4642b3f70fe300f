"""The float formats that the IR lacks. A value of one is held as the integer of its bits.

`x86_fp80` is computed by primitives, `fp128` by libgcc, and `half` in a wider format, rounding afterwards.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, BITCAST, CTLZ, EQ, LSHR, NE, OR, SHL, SLE, SLT, SUB, UGE, UGT, ULT, XOR
from ophid.ir.types import F32, F64, I32, I64, VOID
from ophid.llvm import floats
from ophid.llvm.integers import Integers, held_bits
from ophid.llvm.lanes import from_bits, to_bits
from ophid.llvm.types import FLOAT, LlvmType

Parts = list[Value]

# Each test as one of four, perhaps with its operands exchanged, perhaps negated.
_TESTS: Final = {
    "oeq": ("oeq", False, False),
    "une": ("oeq", False, True),
    "olt": ("olt", False, False),
    "uge": ("olt", False, True),
    "ogt": ("olt", True, False),
    "ule": ("olt", True, True),
    "ole": ("ole", False, False),
    "ugt": ("ole", False, True),
    "oge": ("ole", True, False),
    "ult": ("ole", True, True),
    "uno": ("uno", False, False),
    "ord": ("uno", False, True),
}
# libgcc's function for each of the four, and how its result compares with zero if the test holds.
_QUAD_TESTS: Final = {"oeq": ("eq", EQ), "olt": ("lt", SLT), "ole": ("le", SLE), "uno": ("unord", NE)}
_FRACTION_BITS: Final = {16: 10, 32: 23, 64: 52, 80: 64, 128: 112}  # Below the exponent.


def compute(ints: Integers, opcode: str, type_: LlvmType, a: Parts, b: Parts) -> Parts:
    if opcode == "fneg":
        return ints.with_const(XOR, held_bits(type_.bits), a, 1 << type_.bits - 1)
    if type_.bits == 16:  # A float has digits enough that rounding twice does no harm.
        single = ints.types.float
        exact = floats.compute(ints, opcode, single, _half_to_float(ints, a), _half_to_float(ints, b))
        return resize(ints, exact, single, type_)
    if type_.bits == 80:
        return ints.call_primitive(f"x87.{opcode}", type_, [type_, type_], [a, b], True)
    return ints.call_library(f"__{opcode[1:]}tf3", type_, [type_, type_], [a, b])


def compare(ints: Integers, test: str, type_: LlvmType, a: Parts, b: Parts) -> Value:
    emitter, types = ints.emitter, ints.types
    if type_.bits == 16:
        return floats.compare(ints, test, types.float, _half_to_float(ints, a), _half_to_float(ints, b))
    if test not in _TESTS:
        first, second = ("olt", "ogt") if test == "one" else ("oeq", "uno")
        return emitter.binary(OR, compare(ints, first, type_, a, b), compare(ints, second, type_, a, b))
    test, exchanges, negates = _TESTS[test]
    args = [b, a] if exchanges else [a, b]
    if type_.bits == 80:
        (holds,) = ints.call_primitive(f"x87.{test}", types.boolean, [type_, type_], args, True)
    else:
        name, op = _QUAD_TESTS[test]
        (order,) = ints.call_library(f"__{name}tf2", types.integer(32), [type_, type_], args)
        holds = emitter.binary(op, order, emitter.fn.const(I32, 0))
    return emitter.binary(XOR, holds, emitter.fn.boolean(negates))


def in_double(ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[Parts]) -> Parts:
    """A function of libm on `half`."""
    double = ints.types.double
    args = [resize(ints, a, t, double) if t.kind == FLOAT else a for t, a in zip(types, args, strict=True)]
    types = [double if each.kind == FLOAT else each for each in types]
    if result.kind != FLOAT:
        return floats.call_libm(ints, name, result, types, args)
    return resize(ints, floats.call_libm(ints, name, double, types, args), double, result)


# Between formats.


def resize(ints: Integers, a: Parts, source: LlvmType, target: LlvmType) -> Parts:
    types = ints.types
    if source is target:
        return a
    if source.bits == 16:
        return resize(ints, _half_to_float(ints, a), types.float, target)
    if source.register is not VOID and target.register is not VOID:
        return [
            ints.emitter.pure(ops.FPEXT if target.bits > source.bits else ops.FPTRUNC, target.register, a[:1])
        ]
    if target.bits == 16 and source.register is not VOID:
        return _double_to_half(ints, resize(ints, a, source, types.double))
    if source.bits == 80 and target.register is not VOID:
        return ints.call_primitive(f"x87.to.{target.register}", target, [source], [a], True)
    if target.bits == 80 and source.register is not VOID:
        return ints.call_primitive(f"x87.from.{source.register}", target, [source], [a], True)
    name = "extend" if target.bits > source.bits else "trunc"
    if target.bits == 16:
        carrier = ints.call_library(f"__{name}{source.mode}hf2", target, [source], [a])
        return ints.resize([ints.emitter.pure(BITCAST, I32, carrier)], 32, 16)
    return ints.call_library(f"__{name}{source.mode}{target.mode}2", target, [source], [a])


def _half_to_float(ints: Integers, half: Parts) -> Parts:
    """With its fields moved into place it only needs scaling, even if it is subnormal."""
    emitter, bits = ints.emitter, ints.resize(half, 16, 32)
    moved = ints.with_const(SHL, 32, ints.with_const(AND, 32, bits, 0x7FFF), 13)
    scaled = emitter.binary(
        ops.FMUL, emitter.pure(BITCAST, F32, moved[:1]), emitter.fn.float_const(F32, 2.0**112)
    )
    is_special = ints.compare(UGE, 32, moved, ints.const(32, 0x7C00 << 13))
    size = ints.select(
        is_special, ints.with_const(OR, 32, moved, 0x7F800000), [emitter.pure(BITCAST, I32, [scaled])]
    )
    sign = ints.with_const(SHL, 32, ints.with_const(AND, 32, bits, 0x8000), 16)
    return [emitter.pure(BITCAST, F32, ints.binary(OR, 32, size, sign))]


def _double_to_half(ints: Integers, double: Parts) -> Parts:
    emitter, bits = ints.emitter, to_bits(ints, ints.types.double, double)
    size = ints.with_const(AND, 64, bits, (1 << 63) - 1)
    # A normal result: move the exponent's bias, and round the 42 spare bits away, ties to even.
    is_odd = ints.with_const(AND, 64, ints.with_const(LSHR, 64, size, 42), 1)
    rounded = ints.with_const(ADD, 64, ints.binary(ADD, 64, size, is_odd), (1 << 41) - 1 - (1008 << 52))
    half = [
        emitter.binary(ops.UMIN, ints.with_const(LSHR, 64, rounded, 42)[0], emitter.fn.const(I64, 0x7C00))
    ]
    # A subnormal one: adding 2**28 leaves it in the lowest bits.
    anchor = emitter.fn.float_const(F64, 2.0**28)
    total = emitter.pure(
        BITCAST, I64, [emitter.binary(ops.FADD, emitter.pure(BITCAST, F64, size[:1]), anchor)]
    )
    is_tiny = ints.compare(ULT, 64, size, ints.const(64, 1009 << 52))
    half = ints.select(is_tiny, ints.with_const(SUB, 64, [total], anchor.imm), half)
    half = ints.select(ints.compare(UGT, 64, size, ints.const(64, 0x7FF << 52)), ints.const(64, 0x7E00), half)
    sign = ints.with_const(AND, 64, ints.with_const(LSHR, 64, bits, 48), 0x8000)
    return ints.resize(ints.binary(OR, 64, half, sign), 64, 16)


# Integers, where the format or the width is beyond the IR.


def from_integer(ints: Integers, a: Parts, bits: int, target: LlvmType, signed: bool) -> Parts:
    types = ints.types
    if target.bits == 16:  # A double is exact for all that does not overflow.
        return _double_to_half(ints, ints.to_float(a, bits, types.double, signed))
    if bits > 128:
        return _from_long_integer(ints, a, bits, target, signed)
    if bits > 64 or target.bits == 128:
        width = 128 if bits > 64 else 64
        name = f"__float{'' if signed else 'un'}{'ti' if bits > 64 else 'di'}{target.mode}"
        return ints.call_library(name, target, [types.integer(width)], [ints.resize(a, bits, width, signed)])
    a = ints.resize(a, bits, 64, signed)
    result = ints.call_primitive("x87.from.i64", target, [types.integer(64)], [a], True)
    if signed or bits < 64:
        return result
    return ints.select(
        ints.is_negative(64, a), compute(ints, "fadd", target, result, power_of_two(ints, target, 64)), result
    )


def _from_long_integer(ints: Integers, a: Parts, bits: int, target: LlvmType, signed: bool) -> Parts:
    """Convert the top 128 bits, with a last one that stands for all below, and scale the result."""
    negative = ints.is_negative(bits, a) if signed else ints.emitter.fn.boolean(False)
    size = ints.negated_if(negative, bits, a)
    spare = ints.binary(
        SUB, 32, ints.const(32, bits - 128), ints.resize(ints.unary(CTLZ, bits, size), bits, 32)
    )
    spare = [ints.emitter.binary(ops.SMAX, spare[0], ints.const(32, 0)[0])]
    top = ints.binary(LSHR, bits, size, ints.resize(spare, 32, bits))
    is_inexact = ints.compare(NE, bits, ints.binary(SHL, bits, top, ints.resize(spare, 32, bits)), size)
    top = ints.binary(OR, 128, ints.resize(top, bits, 128), ints.resize([is_inexact], 1, 128))
    scaled = [ints.to_float(top, 128, target, False), spare]
    result = floats.call_libm(ints, "ldexp", target, [target, ints.types.integer(32)], scaled)
    return ints.select(negative, floats.compute(ints, "fneg", target, result, result), result)


def to_integer(ints: Integers, a: Parts, source: LlvmType, bits: int, signed: bool) -> Parts:
    types = ints.types
    if source.bits == 16:
        return ints.from_float(_half_to_float(ints, a), types.float, bits, signed)
    if bits > 128:
        return _to_long_integer(ints, a, source, bits)
    width = 128 if bits > 64 else 64
    signed = signed or bits < width
    if source.bits == 80 and width == 64 and signed:
        result = ints.call_primitive("x87.to.i64", types.integer(64), [source], [a], True)
    else:
        name = f"__fix{'' if signed else 'uns'}{source.mode}{'ti' if bits > 64 else 'di'}"
        result = ints.call_library(name, types.integer(width), [source], [a])
    return ints.resize(result, width, bits)


def _to_long_integer(ints: Integers, a: Parts, source: LlvmType, bits: int) -> Parts:
    """Shift the digits by the exponent."""
    width, fraction = source.bits, _FRACTION_BITS[source.bits]
    point = fraction - (width == 80)  # That format spells out its leading one.
    raw = to_bits(ints, source, a)
    exponent = ints.resize(ints.with_const(LSHR, width, raw, fraction), width, width - 1 - fraction)
    exponent = ints.with_const(SUB, 32, ints.resize(exponent, width - 1 - fraction, 32), _bias(source))
    digits = ints.with_const(
        OR, bits, ints.resize(ints.resize(raw, width, fraction), fraction, bits), 1 << point
    )
    up = ints.with_const(SUB, 32, exponent, point)
    down = ints.binary(SUB, 32, ints.const(32, 0), up)
    size = ints.select(
        ints.is_negative(32, up),
        ints.binary(LSHR, bits, digits, ints.resize(down, 32, bits)),
        ints.binary(SHL, bits, digits, ints.resize(up, 32, bits)),
    )
    size = ints.select(ints.is_negative(32, exponent), ints.const(bits, 0), size)
    return ints.negated_if(ints.is_negative(width, raw), bits, size)


def _bias(type_: LlvmType) -> int:
    return (1 << type_.bits - 2 - _FRACTION_BITS[type_.bits]) - 1


def power_of_two(ints: Integers, type_: LlvmType, exponent: int) -> Parts:
    """Or infinity, if it is too great."""
    bias = _bias(type_)
    bits = min(exponent + bias, 2 * bias + 1) << _FRACTION_BITS[type_.bits] | (type_.bits == 80) << 63
    return from_bits(ints, type_, ints.const(type_.bits, bits))


def class_starts(type_: LlvmType) -> list[int]:
    """The least bits of a positive zero, subnormal, normal, infinity, signalling NaN and quiet NaN."""
    unit, leading = 1 << _FRACTION_BITS[type_.bits], (type_.bits == 80) << 63
    infinity = (1 << type_.bits - 1) - unit + leading
    return [0, 1, unit, infinity, infinity + 1, infinity + (leading or unit) // 2]
