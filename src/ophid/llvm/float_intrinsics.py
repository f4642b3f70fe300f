"""Intrinsics on floats: an instruction, a few operations on the bits, or a call to libm."""

from typing import Final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import AND, BITCAST, OR, SELECT, SUB, ULE
from ophid.ir.types import F32, I32, I64, int_type
from ophid.llvm.integers import Integers
from ophid.llvm.types import INTEGER, LlvmType

_DIRECT: Final = {"sqrt": ops.FSQRT, "fabs": ops.FABS, "fmuladd": ops.FMULADD}
_IN_LIBM: Final = {"minnum": "fmin", "maxnum": "fmax"}  # The others have the same name there.
# The bits of `is.fpclass` for zero, subnormal, normal, infinite, signalling NaN and quiet NaN.
_POSITIVE_CLASSES: Final = [6, 7, 8, 9, 0, 1]
_NEGATIVE_CLASSES: Final = [5, 4, 3, 2, 0, 1]


def lower_float(
    ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[list[Value]]
) -> list[Value]:
    emitter = ints.emitter
    a, b = args[0][0], args[-1][0]
    if name in _DIRECT:
        return [emitter.pure(_DIRECT[name], a.type, [parts[0] for parts in args])]
    if name == "copysign":
        return [_copy_sign(emitter, a, b)]
    if name == "minimum" or name == "maximum":
        return [_extreme(emitter, name == "minimum", a, b)]
    if name == "is.fpclass":
        return [_is_in_classes(emitter, a, b.imm)]
    if name.endswith(".sat"):
        return _saturated(ints, a, result.bits, name == "fptosi.sat")
    if name == "powi" or name == "ldexp":
        args = [args[0], _as_c_int(ints, args[1], types[1].bits)]
    if name == "powi":
        return ints.call_library("__powisf2" if a.type is F32 else "__powidf2", [a.type], args)
    if result.kind == INTEGER:
        return ints.resize(ints.call_library(libm_name(name, a), [I64], args), 64, result.bits, True)
    return ints.call_library(libm_name(_IN_LIBM.get(name, name), a), [a.type], args)


def libm_name(name: str, operand: Value) -> str:
    return name + "f" if operand.type is F32 else name


def _as_c_int(ints: Integers, number: list[Value], bits: int) -> list[Value]:
    if bits > I32.bits:
        for beyond, limit in [(ops.SLT, -(1 << 31)), (ops.SGT, (1 << 31) - 1)]:
            bound = ints.const(bits, limit)
            number = ints.select(ints.compare(beyond, bits, number, bound), bound, number)
    return ints.resize(number, bits, I32.bits, True)


def _bits(emitter: Emitter, value: Value) -> Value:
    return emitter.pure(BITCAST, int_type(value.type.bits), [value])


def _masked(emitter: Emitter, value: Value, mask: int) -> Value:
    bits = _bits(emitter, value)
    return emitter.binary(AND, bits, emitter.fn.const(bits.type, mask))


def _copy_sign(emitter: Emitter, magnitude: Value, model: Value) -> Value:
    sign = 1 << model.type.bits - 1
    bits = emitter.binary(OR, _masked(emitter, magnitude, sign - 1), _masked(emitter, model, sign))
    return emitter.pure(BITCAST, model.type, [bits])


def _extreme(emitter: Emitter, least: bool, a: Value, b: Value) -> Value:
    """IEEE 754-2019's `minimum` and `maximum`: a NaN wins, and -0 is less than +0."""
    type_ = a.type
    if_equal = emitter.binary(OR if least else AND, _bits(emitter, a), _bits(emitter, b))
    result = emitter.pure(BITCAST, type_, [if_equal])
    for test, choice in [
        (ops.FOLT, a if least else b),
        (ops.FOGT, b if least else a),
        (ops.FUNO, emitter.binary(ops.FADD, a, b)),
    ]:
        result = emitter.pure(SELECT, type_, [emitter.binary(test, a, b), choice, result])
    return result


def _is_in_classes(emitter: Emitter, value: Value, mask: int) -> Value:
    """Read as unsigned integers, the classes are consecutive ranges, so each run of them is one compare."""
    sign = 1 << value.type.bits - 1
    normal = 1 << (23 if value.type is F32 else 52)
    infinity = sign - normal
    starts = [0, 1, normal, infinity, infinity + 1, infinity + normal // 2]
    wanted = [mask >> bit & 1 != 0 for bit in _POSITIVE_CLASSES]
    negatives = [mask >> bit & 1 != 0 for bit in _NEGATIVE_CLASSES]
    if negatives == wanted:
        bits = _masked(emitter, value, sign - 1)
        starts.append(sign)
    else:
        bits = _bits(emitter, value)
        starts += [sign + start for start in starts] + [2 * sign]
        wanted += negatives
    result = emitter.fn.boolean(False)
    first = 0
    for index, is_wanted in enumerate([*wanted, False]):
        if not is_wanted and first < index:
            above = emitter.binary(SUB, bits, emitter.fn.const(bits.type, starts[first]))
            span = emitter.fn.const(bits.type, starts[index] - 1 - starts[first])
            result = emitter.binary(OR, result, emitter.binary(ULE, above, span))
        if not is_wanted:
            first = index + 1
    return result


def _saturated(ints: Integers, value: Value, bits: int, signed: bool) -> list[Value]:
    emitter, type_ = ints.emitter, value.type
    least, end = (-(1 << bits - 1), 1 << bits - 1) if signed else (0, 1 << bits)
    below = emitter.binary(ops.FOLT, value, emitter.fn.float_const(type_, float(least)))
    above = emitter.binary(ops.FOGE, value, emitter.fn.float_const(type_, float(end)))
    result = ints.from_float(value, bits, signed)  # Poison just where another arm is chosen.
    result = ints.select(below, ints.const(bits, least), result)
    result = ints.select(above, ints.const(bits, end - 1), result)
    return ints.select(emitter.binary(ops.FUNO, value, value), ints.const(bits, 0), result)
