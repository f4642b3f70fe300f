"""Numbers of one type, as raw integers and floats. What does not fit exits, for CPython to raise or warn."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import F32, F64, I64, Type
from ophid.python import kinds
from ophid.python.cpython.numbers import raw_type
from ophid.python.paths import raw
from ophid.python.paths.cases import by_cases, constant_of, int_form, require
from ophid.python.translate.builder import Builder, Declined, Operand

BOOLS: Final = kinds.BOOL | kinds.NP_BOOL
NP_INTEGERS: Final = kinds.NP_SIGNED | kinds.NP_UNSIGNED
FLOATS: Final = kinds.FLOAT | kinds.NP_FLOAT
DOUBLES: Final = kinds.FLOAT | kinds.NP_FLOAT64
INDICES: Final = kinds.INT | kinds.BOOL | NP_INTEGERS  # These have `__index__`.

INT64_MIN: Final = -(2**63)
INT64_MAX: Final = 2**63 - 1
EXACT_LIMIT: Final = 2**53  # A double holds every integer up to this.


@final
class Integer:
    """An `i64` that is known to lie from `low` to `high`. It is unsigned if `high` needs that."""

    def __init__(self, value: Value, low: int, high: int) -> None:
        self.value = value
        self.low = low
        self.high = high
        self.is_unsigned = high > INT64_MAX


def limits(kind: int) -> tuple[int, int]:
    """Of a bool or a NumPy integer, or of one raw form of `int`."""
    bits = raw_type(kind).bits
    if kind & (kinds.NP_SIGNED | kinds.INT_NEGATIVE):
        return -1 << bits - 1, (1 << bits - 1) - 1
    return 0, (1 << bits) - 1


def to_integer(b: Builder, operand: Operand) -> Integer:
    form = int_form(operand.kinds) if operand.kinds & kinds.INT else operand.kinds
    require(form != kinds.INT and kinds.within(form, INDICES | kinds.NP_BOOL))
    constant = constant_of(operand)
    if isinstance(constant, int):
        return Integer(raw.word(b.ir, int(constant)), int(constant), int(constant))
    low, high = limits(form)
    value = raw.resize(b.ir, b.unbox(operand, form), I64, low < 0)
    return Integer(value, low if operand.known & ~kinds.UINT64 else 0, high)


def fit(b: Builder, number: Integer, low: int, high: int) -> Value:
    if number.low >= low and number.high <= high:
        return number.value
    low, high = max(low, number.low), min(high, number.high)
    require(low <= high)
    fits = raw.with_int(b.ir, ops.ULE, raw.with_int(b.ir, ops.ADD, number.value, -low), high - low)
    b.guard(fits, "fits", "an integer was out of range")
    return number.value


def to_index(b: Builder, operand: Operand) -> Value:
    """The `i64` of an operand of any mix of types that have `__index__`."""
    require(kinds.within(operand.kinds, INDICES))
    return by_cases(b, [operand], lambda case: fit(b, to_integer(b, case[0]), INT64_MIN, INT64_MAX))


def box_integer(b: Builder, number: Integer) -> Value:
    """As an `int`."""
    form = kinds.UINT64 if number.is_unsigned else kinds.INT64 if number.low < 0 else kinds.INT_NATURAL
    return b.box(number.value, form)


def integer_to_float(b: Builder, number: Integer, type_: Type) -> Value:
    return b.ir.pure(ops.UITOFP if number.is_unsigned else ops.SITOFP, type_, [number.value])


def to_double(b: Builder, operand: Operand) -> Value:
    """As `float` converts it. The operand may be a mix of `DOUBLES`."""
    constant = constant_of(operand)
    if isinstance(constant, float) or (isinstance(constant, int) and constant.bit_length() < 1000):
        return b.fn.float_const(F64, float(constant))
    if operand.kinds & FLOATS:
        return raw.resize(b.ir, b.unbox(operand, operand.kinds), F64)
    return integer_to_float(b, to_integer(b, operand), F64)


def any_to_double(b: Builder, operand: Operand) -> Value:
    """The same for any mix of numbers."""
    require(kinds.within(operand.kinds, kinds.NUMBER))
    if kinds.within(operand.kinds, DOUBLES):
        return to_double(b, operand)
    return by_cases(b, [operand], lambda case: to_double(b, case[0]))


def to_exact_double(b: Builder, operand: Operand) -> Value:
    """It exits unless nothing is lost."""
    constant = constant_of(operand)
    if isinstance(constant, int):
        require(constant.bit_length() < 1000 and int(float(constant)) == constant)
    elif not operand.kinds & FLOATS:
        return b.ir.pure(ops.SITOFP, F64, [fit(b, to_integer(b, operand), -EXACT_LIMIT, EXACT_LIMIT)])
    return to_double(b, operand)


def to_single(b: Builder, number: Value) -> Value:
    """An `f32` from an `f64`."""
    single = raw.resize(b.ir, number, F32)
    is_safe = raw.is_finite(b.ir, single)
    if single.is_constant or b.guess("narrows", "").has_failed:
        b.guard(raw.either(b.ir, is_safe, raw.is_infinite(b.ir, number)), "single", "a float was too large")
    else:
        b.guard(is_safe, "narrows", "a float was not finite in single precision")
    return single


def truncate(b: Builder, number: Value) -> Integer:
    """As `int` converts a float."""
    fits = raw.is_below(b.ir, number, 2.0**63)
    number = b.guarded(number, fits, "truncates", "a float did not fit 64 bits")
    return Integer(b.ir.pure(ops.FPTOSI, I64, [number]), INT64_MIN, INT64_MAX)


def is_nonzero(b: Builder, operand: Operand) -> Value:
    if operand.kinds & FLOATS:
        return raw.with_float(b.ir, ops.FUNE, b.unbox(operand, operand.kinds), 0.0)
    if operand.kinds & BOOLS:
        return b.unbox(operand, operand.kinds)
    if operand.kinds & INDICES:
        return raw.with_int(b.ir, ops.NE, to_integer(b, operand).value, 0)
    raise Declined
