"""IR that boxes and unboxes numbers. `known` is kinds that have one raw form, as for `ops.BOX`."""

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import BITCAST, EQ, NE, SELECT, ZEXT
from ophid.ir.types import F32, F64, I1, I8, I16, I32, I64, PTR, Type, int_type
from ophid.python import kinds
from ophid.python.cpython import api, heaps, integers, layout, libraries, objects, registry, routines
from ophid.python.cpython.fields import Field
from ophid.python.cpython.native import fork, join, merge


def raw_type(known: int) -> Type:
    if known & (kinds.BOOL | kinds.NP_BOOL):
        return I1
    if known & (kinds.FLOAT | kinds.NP_FLOAT):
        return F32 if known == kinds.NP_FLOAT32 else F64
    if known & (kinds.NP_INT8 | kinds.NP_UINT8):
        return I8
    if known & (kinds.NP_INT16 | kinds.NP_UINT16):
        return I16
    return I32 if known & (kinds.NP_INT32 | kinds.NP_UINT32) else I64


def unbox(e: Emitter, pointer: Value, known: int) -> Value:
    """It branches for an int, and gives the low 64 bits of one of any size."""
    if known == kinds.BOOL:
        return e.binary(EQ, pointer, api.pointer_to(e, True))
    if known == kinds.NP_BOOL:
        return e.binary(
            NE, Field(layout.SCALAR_VALUE, I8, heaps.FIXED_FIELD).load(e, pointer), e.fn.const(I8, 0)
        )
    if not known & kinds.INT:
        return Field(layout.SCALAR_VALUE, raw_type(known), heaps.FIXED_FIELD).load(e, pointer)
    header = integers.HEADER.load(e, pointer)
    large = fork(e, integers.is_small(e, header), True)
    small, small_value = e.block, integers.small_value(e, pointer, header)
    e.enter(large)
    large_value = routines.low_bits(e, pointer)
    join(e, [small, large])
    return merge(e, [small_value, large_value])


def box(e: Emitter, raw: Value, known: int) -> Value:
    """A new reference, or null with `MemoryError` set. It does not branch."""
    if known & (kinds.BOOL | kinds.NP_BOOL):
        singleton = borrow_bool(e, raw, known)
        objects.incref(e, singleton)
        return singleton
    if known == kinds.FLOAT:
        return api.call(e, "PyFloat_FromDouble", PTR, [raw], heaps.ALLOCATES)
    if known & kinds.INT:
        maker = "PyLong_FromUnsignedLong" if known & kinds.INT_HIGH else "PyLong_FromLong"
        return api.call(e, maker, PTR, [raw], heaps.ALLOCATES)
    bits = e.pure(BITCAST, int_type(raw.type.bits), [raw]) if raw.type.is_float else raw
    bits = bits if bits.type is I64 else e.pure(ZEXT, I64, [bits])
    return routines.new_scalar(e, api.pointer_to(e, registry.type_of(known)), bits)


def borrow_bool(e: Emitter, truth: Value, known: int = kinds.BOOL) -> Value:
    true, false = (
        (True, False) if known == kinds.BOOL else (libraries.numpy().True_, libraries.numpy().False_)
    )
    return e.pure(SELECT, PTR, [truth, api.pointer_to(e, true), api.pointer_to(e, false)])
