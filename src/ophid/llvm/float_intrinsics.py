"""Intrinsics on floats: an instruction, a few operations on the bits, or a call to libm."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.ops import AND, OR, SUB, ULE
from ophid.llvm.floats import call_libm, compare, compute, libm_name
from ophid.llvm.integers import Integers, held_bits
from ophid.llvm.lanes import from_bits, to_bits
from ophid.llvm.memory import Access
from ophid.llvm.soft_floats import class_starts, power_of_two, resize
from ophid.llvm.types import INTEGER, LlvmType

Parts = list[Value]

# The others have the same name there.
_IN_LIBM: Final = {"minnum": "fmin", "maxnum": "fmax", "minimumnum": "fmin", "maximumnum": "fmax"}
# The bits of `is.fpclass` for zero, subnormal, normal, infinite, signalling NaN and quiet NaN.
_POSITIVE_CLASSES: Final = [6, 7, 8, 9, 0, 1]
_NEGATIVE_CLASSES: Final = [5, 4, 3, 2, 0, 1]


def lower_float(
    ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[Parts]
) -> Parts:
    type_, a, b = types[0], args[0], args[-1]
    if name == "fabs":
        return from_bits(ints, type_, _masked(ints, type_, a, (1 << type_.bits - 1) - 1))
    if name == "fmuladd":
        return compute(ints, "fadd", type_, compute(ints, "fmul", type_, a, args[1]), b)
    if name == "sqrt" and type_.bits == 80:
        return ints.call_primitive("x87.sqrt", type_, types, args, True)
    if name == "canonicalize":
        return compute(ints, "fmul", type_, a, power_of_two(ints, type_, 0))
    if name == "copysign":
        return _copy_sign(ints, type_, a, b)
    if name == "minimum" or name == "maximum":
        return _extreme(ints, name == "minimum", type_, a, b)
    if name == "is.fpclass":
        return [_is_in_classes(ints, type_, a, b[0].imm)]
    if name.endswith(".sat"):
        return _saturated(ints, type_, a, result.bits, name == "fptosi.sat")
    if name == "convert.to.fp16":
        return resize(ints, a, type_, ints.types.half)
    return _by_library(ints, name, result, types, args)


def _by_library(
    ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[Parts]
) -> Parts:
    type_, long = types[0], ints.types.integer(64)
    if name == "sincos":
        return [part for each in ("sin", "cos") for part in call_libm(ints, each, type_, types, args)]
    if name == "frexp" or name == "modf":
        return _with_second_result(ints, name, type_, result.members[1], args[0])
    if name == "powi" or name == "ldexp":
        types, args = [type_, ints.types.integer(32)], [args[0], _as_c_int(ints, args[1], types[1].bits)]
    if name == "powi":
        wide = ints.types.float if type_.bits == 16 else type_
        args[0] = resize(ints, args[0], type_, wide)
        return resize(
            ints, ints.call_library(f"__powi{wide.mode}2", wide, [wide, types[1]], args), wide, type_
        )
    if result.kind == INTEGER:
        return ints.resize(call_libm(ints, name, long, types, args), 64, result.bits, True)
    return call_libm(ints, _IN_LIBM.get(name, name), type_, types, args)


def _with_second_result(ints: Integers, name: str, type_: LlvmType, second: LlvmType, a: Parts) -> Parts:
    """libm gives that one through a pointer."""
    wide = ints.types.float if type_.bits == 16 else type_
    stored = ints.types.integer(32) if name == "frexp" else wide
    slot = ints.emitter.slot(stored.size, stored.align)
    args = [resize(ints, a, type_, wide), [slot]]
    first = ints.call_library(libm_name(name, wide), wide, [wide, ints.types.pointer], args, MEMORY.write)
    other = Access(ints, slot, stored.align, MEMORY, 0).load(stored)
    other = ints.resize(other, 32, second.bits, True) if name == "frexp" else resize(ints, other, wide, type_)
    return resize(ints, first, wide, type_) + other


def _as_c_int(ints: Integers, number: Parts, bits: int) -> Parts:
    if bits > 32:
        for beyond, limit in [(ops.SLT, -(1 << 31)), (ops.SGT, (1 << 31) - 1)]:
            bound = ints.const(bits, limit)
            number = ints.select(ints.compare(beyond, bits, number, bound), bound, number)
    return ints.resize(number, bits, 32, True)


def _masked(ints: Integers, type_: LlvmType, a: Parts, mask: int) -> Parts:
    return ints.with_const(AND, held_bits(type_.bits), to_bits(ints, type_, a), mask)


def _copy_sign(ints: Integers, type_: LlvmType, magnitude: Parts, model: Parts) -> Parts:
    sign = 1 << type_.bits - 1
    bits = ints.binary(
        OR, type_.bits, _masked(ints, type_, magnitude, sign - 1), _masked(ints, type_, model, sign)
    )
    return from_bits(ints, type_, bits)


def _extreme(ints: Integers, least: bool, type_: LlvmType, a: Parts, b: Parts) -> Parts:
    """IEEE 754-2019's `minimum` and `maximum`: a NaN wins, and -0 is less than +0."""
    if_equal = ints.binary(OR if least else AND, type_.bits, to_bits(ints, type_, a), to_bits(ints, type_, b))
    result = from_bits(ints, type_, if_equal)
    for test, choice in [
        ("olt", a if least else b),
        ("ogt", b if least else a),
        ("uno", compute(ints, "fadd", type_, a, b)),
    ]:
        result = ints.select(compare(ints, test, type_, a, b), choice, result)
    return result


def _is_in_classes(ints: Integers, type_: LlvmType, a: Parts, mask: int) -> Value:
    """Read as unsigned integers, the classes are consecutive ranges, so each run of them is one compare."""
    width, sign, starts = type_.bits, 1 << type_.bits - 1, class_starts(type_)
    wanted = [mask >> bit & 1 != 0 for bit in _POSITIVE_CLASSES]
    negatives = [mask >> bit & 1 != 0 for bit in _NEGATIVE_CLASSES]
    if negatives == wanted:
        bits = _masked(ints, type_, a, sign - 1)
        starts.append(sign)
    else:
        bits = to_bits(ints, type_, a)
        starts += [sign + start for start in starts] + [2 * sign]
        wanted += negatives
    result = ints.emitter.fn.boolean(False)
    first = 0
    for index, is_wanted in enumerate([*wanted, False]):
        if not is_wanted and first < index:
            above = ints.with_const(SUB, width, bits, starts[first])
            span = ints.const(width, starts[index] - 1 - starts[first])
            result = ints.emitter.binary(OR, result, ints.compare(ULE, width, above, span))
        if not is_wanted:
            first = index + 1
    return result


def _saturated(ints: Integers, type_: LlvmType, a: Parts, bits: int, signed: bool) -> Parts:
    least, greatest = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
    end = power_of_two(ints, type_, greatest.bit_length())
    start = (
        compute(ints, "fneg", type_, end, end)
        if signed
        else from_bits(ints, type_, ints.const(type_.bits, 0))
    )
    result = ints.from_float(a, type_, bits, signed)  # Poison just where another arm is chosen.
    result = ints.select(compare(ints, "ole", type_, a, start), ints.const(bits, least), result)
    result = ints.select(compare(ints, "oge", type_, a, end), ints.const(bits, greatest), result)
    return ints.select(compare(ints, "uno", type_, a, a), ints.const(bits, 0), result)
