"""Comparing, slicing and making exact strings, and reading numbers from them."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import F64, I1, I8, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import containers, fields, heaps, numbers
from ophid.python.kernels import values
from ophid.python.kernels.kernel import kernel
from ophid.python.kernels.lists import clamp
from ophid.python.runtime.writer import Writer

_MOST_DIGITS: Final = 24  # With the sign.
_INT_DIGITS: Final = 18  # That always fit in a word,
_FLOAT_DIGITS: Final = 15  # or in a float.
_TENTH: Final = 2**67 // 10 + 1 - 2**64  # To multiply by, since these routines are not optimised.


@kernel(I1, [PTR, PTR], Effects([heaps.IMMUTABLE], []))
def equal(w: Writer, one: Value, other: Value) -> None:
    """Most strings that differ do so in their length, or at once."""
    w.give_if(w.equal(one, other), 1)
    w.give_if(w.differ(w.get(one, fields.FIXED_SIZE), w.get(other, fields.FIXED_SIZE)), 0)
    with w.when(w.both(containers.is_ascii(w.e, one), containers.is_ascii(w.e, other))):
        firsts = [w.e.load(I8, fields.STR_ASCII_DATA.address(w.e, each), 1) for each in (one, other)]
        w.give_if(w.differ(*firsts), 0)
    w.give(values.is_same_text(w, one, other))


@kernel(PTR, [PTR, I64, I64], heaps.ALLOCATES)
def sliced(w: Writer, text: Value, start: Value, stop: Value) -> None:
    size = w.get(text, fields.FIXED_SIZE)
    first, end = (clamp(w, bound, size, w.value(0)) for bound in (start, stop))
    w.give(w.call_c("PyUnicode_Substring", PTR, text, first, w.apply(ops.SMAX, first, end)))


@kernel(PTR, [I64], heaps.ALLOCATES)
def of_int(w: Writer, number: Value) -> None:
    end = w.e.offset(w.e.slot(_MOST_DIGITS, 8), _MOST_DIGITS)
    start, rest = w.variable(0), w.variable(w.e.pure(ops.ABS, I64, [number]))

    def prepend(code: Value) -> None:
        start.set(w.subtract(start.get(), 1))
        w.e.store(w.advance(end, start.get()), w.e.pure(ops.TRUNC, I8, [code]), 1)

    with w.repeat():
        tens = w.apply(ops.LSHR, w.apply(ops.UMULH, rest.get(), _TENTH), 3)
        prepend(w.add(w.subtract(rest.get(), w.apply(ops.MUL, tens, 10)), ord("0")))
        rest.set(tens)
        w.stop_unless(tens)
    with w.when(w.less(number, 0)):
        prepend(w.value(ord("-")))
    size = w.subtract(w.value(0), start.get())
    w.give(w.call_c("PyUnicode_DecodeLatin1", PTR, w.advance(end, start.get()), size, w.null))


def _read_decimal(w: Writer, text: Value, most_digits: int) -> tuple[Value, Value, Value]:
    """Its digits as a number, ten to the power of those after the point (or 0), and whether it is negative.

    It leaves the innermost loop unless the text is only those, as "-12.5" is.
    """
    size, data = w.get(text, fields.FIXED_SIZE), fields.STR_ASCII_DATA.address(w.e, text)
    w.expect(containers.is_ascii(w.e, text), w.apply(ops.SLE, size, most_digits))
    is_negative = w.equal(w.e.load(I8, data, 1), ord("-"))
    number, scale, digits, is_odd = w.variable(0), w.variable(0), w.variable(0), w.variable(0)
    with w.count(size, w.e.pure(ops.ZEXT, I64, [is_negative])) as index:
        code = w.e.pure(ops.ZEXT, I64, [w.e.load(I8, w.advance(data, index), 1)])
        is_digit = w.apply(ops.ULT, w.subtract(code, ord("0")), 10)
        with w.when(is_digit):
            number.set(w.add(w.apply(ops.MUL, number.get(), 10), w.subtract(code, ord("0"))))
            scale.set(w.apply(ops.MUL, scale.get(), 10))
            digits.set(1)
        with w.unless(is_digit):
            with w.when(w.either(w.differ(code, ord(".")), scale.get())):
                is_odd.set(1)
            scale.set(1)
    w.expect(digits.get(), w.equal(is_odd.get(), 0))
    return number.get(), scale.get(), is_negative


@kernel(PTR, [PTR], heaps.ALLOCATES)
def to_int(w: Writer, text: Value) -> None:
    with w.once():
        number, scale, is_negative = _read_decimal(w, text, _INT_DIGITS)
        w.expect(w.equal(scale, 0))
        signed = values.choose(w, is_negative, w.subtract(w.value(0), number), number)
        w.give(numbers.box(w.e, signed, kinds.INT64))
    w.give(w.call_c("PyNumber_Long", PTR, text))


@kernel(PTR, [PTR], heaps.ALLOCATES)
def to_float(w: Writer, text: Value) -> None:
    """Both the digits and the power of ten are exact, so their quotient is rounded correctly (Clinger)."""
    with w.once():
        number, scale, is_negative = _read_decimal(w, text, _FLOAT_DIGITS)
        divisor = w.apply(ops.SMAX, scale, 1)
        signed = values.choose(w, is_negative, w.subtract(w.value(0), divisor), divisor)
        quotient = w.apply(ops.FDIV, *[w.e.pure(ops.SITOFP, F64, [each]) for each in (number, signed)])
        w.give(numbers.box(w.e, quotient, kinds.FLOAT))
    w.give(w.call_c("PyFloat_FromString", PTR, text))
