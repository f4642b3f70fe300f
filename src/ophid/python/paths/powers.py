"""`pow`, mostly without the call for squares and square roots.

`x ** 2` is not always `x * x`: the product is rounded correctly, and `pow` only nearly so. The `pow` of glibc
and of musl is within 0.5151 of a unit in the last place, for results between 2**-128 and 2**128: 0.511 for
its `exp`, and 1.5 * 2**-15 for each unit of the result's logarithm. So the two can differ only if the exact
result lies within 0.0151 of halfway between two doubles. Integer arithmetic on the significands finds the
cases within 1/64, and only those call `pow`.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import F64
from ophid.python.cpython.native import fork, join, merge
from ophid.python.paths import raw

_FRACTION_BITS: Final = 52
_BIAS: Final = 1023
_MAX_EXPONENT: Final = 63  # Of the base.
_MARGIN_BITS: Final = 6  # The 1/64.


def power(e: Emitter, base: Value, exponent: Value) -> Value:
    if exponent is e.fn.float_const(F64, 2.0):
        quick = e.binary(ops.FMUL, base, base)
        bits = raw.bits_of(e, raw.unary(e, ops.FABS, base))
        is_same = _square_is_clear(e, bits)
    elif exponent is e.fn.float_const(F64, 0.5):
        quick = raw.unary(e, ops.FSQRT, base)
        bits = raw.bits_of(e, base)
        is_same = _root_is_clear(e, bits, raw.bits_of(e, quick))
    else:
        return raw.call_libm(e, "pow", [base, exponent])
    doubts = [fork(e, is_same, True)]
    doubts.append(fork(e, _is_moderate(e, bits), True))
    clear = e.block
    join(e, doubts)
    doubtful = e.block
    called = raw.call_libm(e, "pow", [base, exponent])
    join(e, [clear, doubtful])
    return merge(e, [quick, called])


def _square_is_clear(e: Emitter, base: Value) -> Value:
    spare = 63 - _FRACTION_BITS
    significand = raw.with_int(e, ops.OR, raw.with_int(e, ops.SHL, base, spare), 1 << 63)
    square = e.binary(ops.UMULH, significand, significand)
    normal = raw.select(e, raw.with_int(e, ops.SLT, square, 0), square, raw.with_int(e, ops.SHL, square, 1))
    # What rounding drops is in the spare bits, where `1 << spare` is one unit.
    margin = 1 << spare - _MARGIN_BITS
    moved = raw.with_int(e, ops.ADD, normal, margin + (1 << spare - 1))
    return raw.with_int(e, ops.NE, raw.with_int(e, ops.AND, moved, (1 << spare) - 2 * margin), 0)


def _root_is_clear(e: Emitter, base: Value, root: Value) -> Value:
    """With integer significands, the root's error in units is `(base - root**2) / (2 * root)`."""
    has_odd_exponent = raw.with_int(e, ops.EQ, raw.with_int(e, ops.AND, base, 1 << _FRACTION_BITS), 0)
    scaled = raw.with_int(e, ops.SHL, base, _FRACTION_BITS)  # Only the low bits matter: the others cancel.
    scaled = raw.select(e, has_odd_exponent, raw.with_int(e, ops.SHL, scaled, 1), scaled)
    fraction = raw.with_int(e, ops.AND, root, (1 << _FRACTION_BITS) - 1)
    significand = raw.with_int(e, ops.OR, fraction, 1 << _FRACTION_BITS)
    residue = raw.unary(e, ops.ABS, e.binary(ops.SUB, scaled, e.binary(ops.MUL, significand, significand)))
    limit = e.binary(ops.SUB, significand, raw.with_int(e, ops.LSHR, significand, _MARGIN_BITS - 1))
    return e.binary(ops.ULT, residue, limit)


def _is_moderate(e: Emitter, base: Value) -> Value:
    """Whether the bits are of a positive number that is neither huge nor tiny."""
    exponent = raw.with_int(e, ops.LSHR, base, _FRACTION_BITS)
    return raw.with_int(
        e, ops.ULE, raw.with_int(e, ops.ADD, exponent, _MAX_EXPONENT - _BIAS), 2 * _MAX_EXPONENT
    )
