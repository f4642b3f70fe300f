"""What pure operations mean to the reference interpreter. It shares no code with the folder that it judges.

A datum is a signed integer, as constants are, or else `Unknown`.
"""

import math
from collections.abc import Callable
from typing import Final, final

from ophid.ir import bits, ops
from ophid.ir.bits import fits_signed, float_bits, float_value, unsigned, wrap
from ophid.ir.graph import EXACT, NSW, NUW, Value
from ophid.ir.ops import COMPARES, MAY_TRAP, Op
from ophid.ir.types import F32


class UndefinedBehavior(Exception):
    pass


@final
class Unknown:
    """Bits that were never set: those of `mask`. Masking can remove them, as code for bit-fields does."""

    def __init__(self, known: int, mask: int) -> None:
        self.known = known & ~mask
        self.mask = mask


Datum = int | Unknown
UNSET: Final = Unknown(0, -1)
POISON: Final = Unknown(0, -1)  # Unlike `UNSET`, it spoils whatever is computed from it.


def partly_known(known: int, mask: int, width: int) -> Datum:
    mask = wrap(mask, width)
    return wrap(known, width) if mask == 0 else Unknown(wrap(known, width), mask)


def split(datum: Datum) -> tuple[int, int]:
    """The known bits, and the mask of the others."""
    return (datum, 0) if isinstance(datum, int) else (datum.known, datum.mask)


def defined(datum: Datum, use: str) -> int:
    if isinstance(datum, Unknown):
        raise UndefinedBehavior(f"{use} is {'poison' if datum is POISON else 'undefined'}")
    return datum


def evaluate(value: Value, data: list[Datum]) -> Datum:
    """The result of a pure instruction with one result."""
    op = value.op
    if op is ops.SELECT and isinstance(data[0], int):
        return data[1] if data[0] else data[2]
    if op is ops.FREEZE:
        return split(data[0])[0]
    numbers = [datum for datum in data if isinstance(datum, int)]
    if len(numbers) < len(data):
        return _evaluate_unknown(value, data)
    if not op.means:
        return _evaluate_floats(value, numbers)
    a, b, width = numbers[0], numbers[-1], value.args[0].type.bits
    if op.needs and not _formula(op.needs, a, b, width):
        if op.traits & MAY_TRAP:
            raise UndefinedBehavior(f"{op.name} of {a} and {b}")
        return POISON
    if value.flags and _breaks_promise(value, a, b, width):
        return POISON
    return wrap(_formula(op.means, a, b, width), value.type.bits)


def evaluate_checked(op: Op, left: Datum, right: Datum, width: int) -> list[Datum]:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return [POISON if left is POISON or right is POISON else UNSET] * 2
    exact = _formula(op.means, left, right, width)
    fits = fits_signed(exact, width) if op.name.startswith("s") else exact >> width == 0
    return [wrap(exact, width), 0 if fits else -1]


_formulas: Final[dict[tuple[str, int], Callable[[int, int], int]]] = {}


def _formula(text: str, a: int, b: int, width: int) -> int:
    """Evaluate a `means` or a `needs` of the opcode table."""
    formula = _formulas.get((text, width))
    if formula is None:
        names = {**vars(bits), "W": width, "u": lambda n: unsigned(n, width)}
        formula = _formulas[text, width] = eval(f"lambda a, b: int({text})", names)
    return formula(a, b)


def _breaks_promise(value: Value, a: int, b: int, width: int) -> bool:
    op, flags = value.op, value.flags
    if op is ops.ADD or op is ops.SUB or op is ops.MUL or op is ops.SHL or op is ops.TRUNC:
        if flags & NSW and not fits_signed(_formula(op.means, a, b, width), value.type.bits):
            return True
        exact = _formula(op.means, unsigned(a, width), unsigned(b, width), width)
        return flags & NUW != 0 and exact >> value.type.bits != 0
    if not flags & EXACT:
        return False
    if op is ops.LSHR or op is ops.ASHR:
        return a % (1 << b) != 0
    if op is ops.UDIV:
        return unsigned(a, width) % unsigned(b, width) != 0
    return op is ops.SDIV and a % b != 0


def _evaluate_unknown(value: Value, data: list[Datum]) -> Datum:
    op, width = value.op, value.args[0].type.bits
    if op.traits & MAY_TRAP and defined(data[1], "a divisor") == 0:
        raise UndefinedBehavior(f"{op.name} by zero")
    if POISON in data:
        return POISON
    (a, a_mask), (b, b_mask) = split(data[0]), split(data[-1])
    if op is ops.AND:
        mask = (a_mask | b_mask) & (a | a_mask) & (b | b_mask)
    elif op is ops.OR:
        mask = (a_mask | b_mask) & ~a & ~b
    elif op is ops.XOR:
        mask = a_mask | b_mask
    elif op is ops.SHL or op is ops.LSHR or op is ops.ASHR:
        if b_mask != 0 or unsigned(b, width) >= width:
            return POISON
        mask = _formula(op.means, a_mask, b, width)
    elif op in (ops.ZEXT, ops.SEXT, ops.TRUNC, ops.BITCAST, ops.PTRTOINT, ops.INTTOPTR):
        mask = _formula(op.means, a_mask, 0, width)
    else:
        return UNSET
    return partly_known(_formula(op.means, a, b, width), mask, value.type.bits)


# Floats. Doing an `f32` operation in a double and rounding again is exact for all of these.


def _evaluate_floats(value: Value, numbers: list[int]) -> Datum:
    op, type_, source = value.op, value.type, value.args[0].type
    if op is ops.SITOFP or op is ops.UITOFP:
        number = numbers[0] if op is ops.SITOFP else unsigned(numbers[0], source.bits)
        return float_bits(float(_round_to_even(number, 24 if type_ is F32 else 53)), type_)
    if op is ops.FNEG or op is ops.FABS:
        negate = op is ops.FNEG or numbers[0] < 0
        return wrap(numbers[0] ^ 1 << type_.bits - 1, type_.bits) if negate else numbers[0]
    a, b = float_value(numbers[0], source), float_value(numbers[-1], source)
    if op.traits & COMPARES:
        return -1 if _compare(op, a, b) else 0
    if op is ops.FPTOSI or op is ops.FPTOUI:
        least = -(1 << type_.bits - 1) if op is ops.FPTOSI else 0
        fits = math.isfinite(a) and least <= int(a) < least + (1 << type_.bits)
        return wrap(int(a), type_.bits) if fits else POISON
    if op is ops.FMULADD:
        product = float_bits(a * float_value(numbers[1], type_), type_)
        return float_bits(float_value(product, type_) + b, type_)
    return float_bits(_arithmetic(op, a, b), type_)


def _round_to_even(number: int, digits: int) -> int:
    unit = 1 << max(0, number.bit_length() - digits)
    units, rest = divmod(number, unit)
    return (units + (1 if 2 * rest + units % 2 > unit else 0)) * unit


def _compare(op: Op, a: float, b: float) -> bool:
    if math.isnan(a) or math.isnan(b):
        return op.name.startswith("fu")
    outcomes = {"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b}
    return outcomes.get(op.name[2:], op is ops.FORD)


def _arithmetic(op: Op, a: float, b: float) -> float:
    if op is ops.FADD:
        return a + b
    if op is ops.FSUB:
        return a - b
    if op is ops.FMUL:
        return a * b
    if op is ops.FDIV:
        return a * math.copysign(math.inf, b) if b == 0 else a / b
    if op is ops.FSQRT:
        return math.nan if a < 0 else math.sqrt(a)
    assert op is ops.FPEXT or op is ops.FPTRUNC, op
    return a
