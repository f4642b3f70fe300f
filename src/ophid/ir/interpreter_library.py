"""The interpreter's own libgcc, and the primitives of the x87. Floats are exact fractions, rounded once."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Final

from ophid.ir.bits import quotient, unsigned, wrap
from ophid.ir.interpreter_values import POISON, Datum, UndefinedBehavior
from ophid.ir.primitives import PREFIX
from ophid.ir.signature import Signature

Real = Fraction | float  # A float for a zero, an infinity or a NaN.

# By libgcc's names: the bits of the exponent, and those below it.
_FORMATS: Final = {"hf": (5, 10), "sf": (8, 23), "df": (11, 52), "xf": (15, 64), "tf": (15, 112)}
_WIDTHS: Final = {"di": 64, "ti": 128}
_ARITHMETIC: Final[dict[str, Callable[[Real, Real], Real]]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda a, b: a * math.copysign(math.inf, b) if b == 0 else a / b,
}
# Each primitive goes by the name that libgcc would give it.
_X87: Final = {
    **{f"f{name}": f"{name}xf3" for name in _ARITHMETIC},
    **{name: f"{name}xf2" for name in ("sqrt", "oeq", "olt", "ole", "uno")},
    "from.i64": "floatdixf",
    "from.f32": "extendsfxf2",
    "from.f64": "extenddfxf2",
    "to.i64": "fixxfdi",
    "to.f32": "truncxfsf2",
    "to.f64": "truncxfdf2",
}
_NAME: Final = re.compile(
    "(u?div|u?mod|add|sub|mul|sqrt|o?eq|o?lt|o?le|uno|unord|extend|trunc|float|floatun|fix|fixuns)"
    "([hsdxt]f|[dt]i)([hsdxt]f|[dt]i)?[23]?"
)


def call_library(name: str, site: Signature, data: list[Datum]) -> list[Datum] | None:
    """None if it has no such function."""
    found = _NAME.fullmatch(_X87.get(name.removeprefix(f"{PREFIX}x87."), name.removeprefix("__")))
    if found is None or not name.startswith(("__", PREFIX)):
        return None
    words = [datum for datum in data if isinstance(datum, int)]
    if len(words) < len(data):
        return [POISON] * len(site.result_types)
    operands = []
    for param in site.params:
        own, words = words[: len(param.shape.scalars)], words[len(param.shape.scalars) :]
        operands.append(sum(unsigned(word, 64) << 64 * n for n, word in enumerate(own)))
    result = _compute(found[1], found[2], found[3] or found[2], operands[0], operands[-1])
    if result is None:
        return [POISON] * len(site.result_types)
    return [wrap(result >> 64 * n, type_.bits) for n, type_ in enumerate(site.result_types)]


def _compute(name: str, source: str, target: str, left: int, right: int) -> int | None:
    if source in _WIDTHS:
        if not name.startswith("u") and name != "floatun":
            left, right = wrap(left, _WIDTHS[source]), wrap(right, _WIDTHS[source])
        if target in _FORMATS:
            return _encode(Fraction(left), target)
        if right == 0:
            raise UndefinedBehavior("a division by zero")
        return quotient(left, right) if name.endswith("div") else left - right * quotient(left, right)
    a, b = _decode(left, source), _decode(right, source)
    if target in _WIDTHS:
        return None if isinstance(a, float) and not math.isfinite(a) else int(a)
    if name in _ARITHMETIC:
        return _encode(_arithmetic(name, a, b), target)
    if name == "sqrt":
        return _encode(_square_root(a), target)
    if name in ("extend", "trunc"):
        return _encode(a, target)
    is_unordered = any(isinstance(each, float) and math.isnan(each) for each in (a, b))
    if name in ("eq", "lt", "le"):
        return 1 if is_unordered else (a > b) - (a < b)
    return int({"oeq": a == b, "olt": a < b, "ole": a <= b}.get(name, is_unordered))


def _arithmetic(name: str, a: Real, b: Real) -> Real:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return _ARITHMETIC[name](a, b)
    if name in ("add", "sub") and (a == 0) != (b == 0):
        return a if b == 0 else b if name == "add" else -b
    # Beside a special value only the sign of the other matters.
    a, b = [each if isinstance(each, float) else 1.0 if each > 0 else -1.0 for each in (a, b)]
    return _ARITHMETIC[name](a, b)


def _square_root(a: Real) -> Real:
    if a < 0 or isinstance(a, float):
        return math.nan if a < 0 else a
    scaled = a.numerator * a.denominator << 512
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), a.denominator << 257)


def _decode(bits: int, mode: str) -> Real:
    exponent_bits, fraction_bits = _FORMATS[mode]
    point, special = fraction_bits - (mode == "xf"), (1 << exponent_bits) - 1
    sign = -1 if bits >> exponent_bits + fraction_bits & 1 else 1
    exponent, digits = bits >> fraction_bits & special, bits & (1 << point) - 1
    if exponent == special:
        return math.nan if digits else sign * math.inf
    digits |= (exponent != 0) << point
    return sign * digits * Fraction(2) ** (max(exponent, 1) - special // 2 - point) if digits else sign * 0.0


def _encode(number: Real, mode: str) -> int:
    exponent_bits, fraction_bits = _FORMATS[mode]
    point, special = fraction_bits - (mode == "xf"), (1 << exponent_bits) - 1
    if isinstance(number, float) or number == 0:
        is_negative = math.copysign(1, number) < 0
        size = 0 if number == 0 else special << point | math.isnan(number) << point - 1
    else:
        is_negative, magnitude = number < 0, abs(number)
        power = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        power = max(power - (magnitude < Fraction(2) ** power), 1 - special // 2)
        digits = round(magnitude / Fraction(2) ** (power - point))  # A carry goes on into the exponent.
        size = min((power + special // 2 - 1 << point) + digits, special << point)
    if mode == "xf":  # It spells out the leading one.
        size = size >> point << 64 | (size >> point != 0) << point | size & (1 << point) - 1
    return is_negative << exponent_bits + fraction_bits | size
