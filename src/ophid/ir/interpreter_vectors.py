"""What operations on vectors mean to the reference interpreter: the scalar meaning, lane by lane.

A lane that would be poison is only unset, since it must not spoil its neighbours.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import unsigned
from ophid.ir.graph import Value
from ophid.ir.interpreter_memory import Memory
from ophid.ir.interpreter_values import (
    POISON,
    Datum,
    UndefinedBehavior,
    defined,
    evaluate,
    partly_known,
    split,
)
from ophid.ir.ops import Op
from ophid.ir.types import F32, F64, I8, I32, I64, Type, int_type
from ophid.ir.vectors import lanes_of

_TO_FLOAT: Final = (ops.SITOFP, ops.FPEXT, ops.FPTRUNC)


def run_on_lanes(value: Value, data: list[Datum], memory: Memory) -> Datum:
    op = value.op
    if op is ops.END_VECTORS:
        return POISON
    vector = value.type if value.type.is_vector else value.args[-1 if op is ops.MASKED_STORE else 0].type
    if op is ops.SPLAT or op is ops.PAIR:
        lane = value.args[0].type
        return _join(data * (vector.bits // lane.bits // len(data)), lane)
    if op is ops.LANE:
        return _take_apart(data[0], vector, value.type)[value.imm]
    if op is ops.ANY_LANE:
        return int(any(_as_mask(_take_apart(data[0], vector, I8))))
    if op is ops.SLIDE:
        both = _take_apart(data[0], vector, I8) + _take_apart(data[1], vector, I8)
        return _join(both[value.imm : value.imm + vector.size], I8)
    if op is ops.MASKED_LOAD or op is ops.MASKED_STORE:
        return _access(value, data, vector, memory)
    return _compute(value, [_take_apart(datum, vector, lanes_of(value).type) for datum in data])


def _compute(value: Value, operands: list[list[Datum]]) -> Datum:
    op, lane = lanes_of(value).op, lanes_of(value).type
    count, bits = len(operands[0]), lane.bits
    if value.op is ops.LONG_MUL:
        operands = [[_scalar(op, I64, I32, [_cut(each, 0, 32)]) for each in side] for side in operands]
        op = ops.MUL
    elif value.op is ops.WIDEN:
        operands, bits = [operands[0][value.imm * count // 2 :][: count // 2]], 2 * bits
    elif value.op is ops.NARROW:
        operands, bits = [operands[0] + operands[1]], bits // 2
    elif op is ops.SELECT:
        mask = _as_mask(operands[0])
        return _join([operands[1 if mask[index] else 2][index] for index in range(count)], lane)
    elif len(operands) == 1 and op in (ops.SHL, ops.LSHR, ops.ASHR):
        operands.append([value.imm] * count)
    is_float = op in _TO_FLOAT or (lane.is_float and op is not ops.FPTOSI and not op.traits & ops.COMPARES)
    result = (F32 if bits == 32 else F64) if is_float else int_type(bits)
    rows = [list(row) for row in zip(*operands, strict=True)]
    return _join([_scalar(op, result, lane, row, value.flags) for row in rows], result)


def _scalar(op: Op, result: Type, lane: Type, data: list[Datum], flags: int = 0) -> Datum:
    model = Value(-1, op, result, [Value(-1, ops.UNDEF, lane, [], 0, None, 0)] * len(data), 0, None, 0)
    model.flags = flags
    datum = evaluate(model, data)
    return -datum if op.traits & ops.COMPARES and datum == 1 and isinstance(datum, int) else datum


def _access(value: Value, data: list[Datum], vector: Type, memory: Memory) -> Datum:
    lane, start = lanes_of(value).type, defined(data[0], "the address")
    contents = _take_apart(data[2] if value.op is ops.MASKED_STORE else 0, vector, lane)
    for index, is_set in enumerate(_as_mask(_take_apart(data[1], vector, lane))):
        if is_set and value.op is ops.MASKED_STORE:
            memory.store(lane, start + index * lane.size, contents[index])
        elif is_set:
            contents[index] = memory.load(lane, start + index * lane.size)
    return _join(contents, lane)


def _as_mask(parts: list[Datum]) -> list[bool]:
    if any(defined(part, "a mask") not in (0, -1) for part in parts):
        raise UndefinedBehavior("a lane of a mask is neither 0 nor -1")
    return [part != 0 for part in parts]


def _cut(datum: Datum, shift: int, bits: int) -> Datum:
    known, mask = split(datum)
    return partly_known(known >> shift, mask >> shift, bits)


def _take_apart(datum: Datum, vector: Type, lane: Type) -> list[Datum]:
    return [_cut(datum, shift, lane.bits) for shift in range(0, vector.bits, lane.bits)]


def _join(parts: list[Datum], lane: Type) -> Datum:
    known = mask = 0
    for index, part in enumerate(parts):
        known |= unsigned(split(part)[0], lane.bits) << index * lane.bits
        mask |= unsigned(split(part)[1], lane.bits) << index * lane.bits
    return partly_known(known, mask, len(parts) * lane.bits)
