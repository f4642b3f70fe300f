"""Comparing and slicing exact strings."""

from ophid.ir import ops
from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import I1, I8, I64, PTR
from ophid.python.cpython import containers, fields, heaps
from ophid.python.kernels import values
from ophid.python.kernels.kernel import kernel
from ophid.python.kernels.lists import clamp
from ophid.python.runtime.writer import Writer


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
