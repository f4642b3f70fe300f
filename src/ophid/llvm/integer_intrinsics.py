"""Intrinsics on integers of any width: one instruction where the IR has it, and otherwise its definition."""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import is_pow2
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, ASHR, LSHR, MUL, NE, OR, SGT, SHL, SLT, SUB, UGT, ULT, UREM, XOR
from ophid.ir.types import I1, TUPLE
from ophid.llvm.floats import by_name
from ophid.llvm.integers import Integers, held_bits

_COUNTS: Final = by_name("ctlz cttz ctpop bswap")
_EXTREMES: Final = by_name("smin smax umin umax")
_FIRST_IF: Final = {"smin": SLT, "smax": SGT, "umin": ULT, "umax": UGT}
_CHECKED: Final = by_name("sadd_checked ssub_checked smul_checked uadd_checked usub_checked umul_checked")


def lower_integer(
    ints: Integers, name: str, result_bits: int, bits: int, args: list[list[Value]]
) -> list[Value]:
    a, b = args[0], args[-1]
    if name in _COUNTS:
        return ints.unary(_COUNTS[name], bits, a)
    if name in _EXTREMES:
        if _is_native(bits):
            return [ints.emitter.binary(_EXTREMES[name], a[0], b[0])]
        return ints.select(ints.compare(_FIRST_IF[name], bits, a, b), a, b)
    if name == "abs":
        return _magnitude(ints, bits, a)
    if name == "bitreverse":
        return _reversed(ints, bits, a)
    if name == "fshl" or name == "fshr":
        return _funnel(ints, name == "fshl", bits, a, args[1], args[2])
    signed, op = name.startswith("s"), name[1:4]
    if op == "cmp":
        above = ints.resize([ints.compare(SGT if signed else UGT, bits, a, b)], 1, result_bits)
        below = ints.resize([ints.compare(SLT if signed else ULT, bits, a, b)], 1, result_bits)
        return ints.binary(SUB, result_bits, above, below)
    wrapped, overflows = _checked(ints, op, signed, bits, a, b)
    if name.endswith("overflow"):
        return [*wrapped, overflows]
    if not signed:
        return ints.select(overflows, ints.const(bits, 0 if op == "sub" else -1), wrapped)
    least = 1 << bits - 1  # A sum, difference or shift can overflow only on the side that `a` is on.
    limit = ints.select(ints.is_negative(bits, a), ints.const(bits, least), ints.const(bits, least - 1))
    return ints.select(overflows, limit, wrapped)


def _is_native(bits: int) -> bool:
    return 8 <= bits <= 64 and is_pow2(bits)


def _magnitude(ints: Integers, bits: int, a: list[Value]) -> list[Value]:
    if _is_native(bits):
        return [ints.emitter.pure(ops.ABS, a[0].type, [a[0]])]
    return ints.magnitude(bits, a)


def _reversed(ints: Integers, bits: int, a: list[Value]) -> list[Value]:
    """Reverse the bytes, and then swap the nibbles, pairs and bits within each."""
    if bits == 1:
        return a
    held = held_bits(bits)
    if held > 8:
        a = ints.unary(ops.BSWAP, held, a)
    for step, byte in [(4, 0x0F), (2, 0x33), (1, 0x55)]:
        mask = (1 << held) // 255 * byte
        up = ints.with_const(SHL, held, ints.with_const(AND, held, a, mask), step)
        a = ints.binary(OR, held, up, ints.with_const(AND, held, ints.with_const(LSHR, held, a, step), mask))
    return ints.with_const(LSHR, held, a, held - bits)


def _funnel(
    ints: Integers, left: bool, bits: int, high: list[Value], low: list[Value], amount: list[Value]
) -> list[Value]:
    if bits == 1:
        return high if left else low
    if _is_native(bits) and high[0] is low[0]:
        places = amount if left else ints.binary(SUB, bits, ints.const(bits, 0), amount)
        return [ints.emitter.binary(ops.ROTL, high[0], places[0])]
    if amount[0].op is ops.CONST and amount == ints.const(bits, amount[0].imm) and amount[0].imm >= 0:
        places = ints.const(bits, amount[0].imm % bits)
    elif is_pow2(bits):
        places = ints.with_const(AND, bits, amount, bits - 1)
    else:
        places = ints.with_const(UREM, bits, amount, bits)
    rest = ints.binary(SUB, bits, ints.const(bits, bits - 1), places)
    if left:  # The other operand moves in two steps, since a shift by the whole width is poison.
        low = ints.binary(LSHR, bits, ints.with_const(LSHR, bits, low, 1), rest)
        return ints.binary(OR, bits, ints.binary(SHL, bits, high, places), low)
    high = ints.binary(SHL, bits, ints.with_const(SHL, bits, high, 1), rest)
    return ints.binary(OR, bits, high, ints.binary(LSHR, bits, low, places))


def _checked(
    ints: Integers, op: str, signed: bool, bits: int, a: list[Value], b: list[Value]
) -> tuple[list[Value], Value]:
    """The wrapped result, and whether it differs from the exact one."""
    emitter = ints.emitter
    if op == "shl":
        shifted = ints.binary(SHL, bits, a, b)
        return shifted, ints.compare(NE, bits, ints.binary(ASHR if signed else LSHR, bits, shifted, b), a)
    if _is_native(bits):
        both = emitter.pure(_CHECKED[f"{'s' if signed else 'u'}{op}_checked"], TUPLE, a + b)
        return [emitter.pure(ops.PROJ, a[0].type, [both])], emitter.pure(ops.PROJ, I1, [both], imm=1)
    if op == "mul":
        return ints.binary(MUL, bits, a, b), _product_overflows(ints, signed, bits, a, b)
    wrapped = ints.binary(ADD if op == "add" else SUB, bits, a, b)
    if not signed:
        return wrapped, ints.compare(ULT if op == "add" else UGT, bits, wrapped, a)
    fell = ints.compare(SLT if op == "add" else SGT, bits, wrapped, a)
    return wrapped, emitter.binary(XOR, fell, ints.is_negative(bits, b))


def _product_overflows(ints: Integers, signed: bool, bits: int, a: list[Value], b: list[Value]) -> Value:
    """Whether the product at twice the width differs from its own low half."""
    double = max(2 * bits, 8)
    exact = ints.binary(
        MUL, double, ints.resize(a, bits, double, signed), ints.resize(b, bits, double, signed)
    )
    return ints.compare(
        NE, double, exact, ints.resize(ints.resize(exact, double, bits), bits, double, signed)
    )
