"""Values as the bytes that they have in memory: taking a field out of one, and joining fields into one."""

from ophid.ir import ops
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.types import I64, PTR, Type, int_type


def build(fn: Function, anchor: Value, op: Op, type_: Type, args: list[Value]) -> Value:
    """A pure operation, before `anchor` unless it folds."""
    folded = fold(fn, op, type_, args, 0)
    return fn.insert(anchor, op, type_, args) if folded is None else folded


def field(fn: Function, anchor: Value, value: Value, shift: int, type_: Type) -> Value:
    """The bits of `value` from `shift` up, read as `type_`. Any beyond its end are zero."""
    if shift == 0 and value.type is type_:
        return value
    bits = _as_integer(fn, anchor, value)
    bits = build(fn, anchor, ops.LSHR, bits.type, [bits, fn.const(bits.type, shift)])
    bits = _resize(fn, anchor, bits, int_type(type_.bits))
    if type_.is_int:
        return bits
    return build(fn, anchor, ops.INTTOPTR if type_ is PTR else ops.BITCAST, type_, [bits])


def pack(fn: Function, anchor: Value, fields: list[Value], type_: Type) -> Value:
    """The value whose bytes are those of `fields`, lowest first."""
    if len(fields) == 1:
        return field(fn, anchor, fields[0], 0, type_)
    whole = int_type(type_.bits)
    bits, shift = fn.const(whole, 0), 0
    for part in fields:
        wide = field(fn, anchor, part, 0, whole)
        wide = build(fn, anchor, ops.SHL, whole, [wide, fn.const(whole, shift)])
        bits = build(fn, anchor, ops.OR, whole, [bits, wide])
        shift += 8 * part.type.size
    return field(fn, anchor, bits, 0, type_)


def repeat_byte(fn: Function, anchor: Value, byte: Value, type_: Type) -> Value:
    """The value that `memset` leaves."""
    whole = int_type(type_.bits)
    factors = [field(fn, anchor, byte, 0, whole), fn.const(whole, 0x0101010101010101)]
    return field(fn, anchor, build(fn, anchor, ops.MUL, whole, factors), 0, type_)


def _as_integer(fn: Function, anchor: Value, value: Value) -> Value:
    if value.type.is_int:
        return value
    if value.type is PTR:
        return build(fn, anchor, ops.PTRTOINT, I64, [value])
    return build(fn, anchor, ops.BITCAST, int_type(value.type.bits), [value])


def _resize(fn: Function, anchor: Value, value: Value, type_: Type) -> Value:
    if value.type is type_:
        return value
    return build(fn, anchor, ops.ZEXT if value.type.bits < type_.bits else ops.TRUNC, type_, [value])
