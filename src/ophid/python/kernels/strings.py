"""Comparing, slicing and making exact strings."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I1, I8, I64, PTR
from ophid.python.cpython import containers, fields, heaps
from ophid.python.kernels import values
from ophid.python.kernels.kernel import kernel
from ophid.python.kernels.lists import clamp
from ophid.python.runtime.writer import Writer

_MOST_DIGITS: Final = 24  # With the sign.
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
