"""The lanes of `<2 x float>`, which is carried in the bits of one `f64`."""

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import BITCAST, LSHR, OR, SHL, TRUNC, UNDEF, ZEXT
from ophid.ir.types import F32, F64, I32, I64


def lanes(emitter: Emitter, pair: Value) -> list[Value]:
    low = emitter.pure(BITCAST, I64, [emitter.fn.const(F64, 0) if pair.op is UNDEF else pair])
    high = emitter.binary(LSHR, low, emitter.fn.const(I64, 32))
    return [emitter.pure(BITCAST, F32, [emitter.pure(TRUNC, I32, [half])]) for half in [low, high]]


def pair_of(emitter: Emitter, floats: list[Value]) -> Value:
    """A lane that is `undef` becomes zero, so that it cannot spoil the other."""
    defined = [emitter.fn.const(F32, 0) if lane.op is UNDEF else lane for lane in floats]
    low, high = [emitter.pure(ZEXT, I64, [emitter.pure(BITCAST, I32, [lane])]) for lane in defined]
    bits = emitter.binary(OR, low, emitter.binary(SHL, high, emitter.fn.const(I64, 32)))
    return emitter.pure(BITCAST, F64, [bits])
