"""Selection and encodings for NEON. An instruction's `imm` has the bits that give its lanes or its count."""

from typing import Final, cast

from ophid.ir import ops
from ophid.ir.bits import log2
from ophid.ir.graph import Value
from ophid.ir.ops import LANEWISE, NARROW, WIDEN, Op
from ophid.ir.types import F32, F64, I8, I16, I32, I64, V128, VOID, Type
from ophid.ir.vectors import Lanes, VectorUnit, lanes, lanes_of
from ophid.machine.ops import FENCE, PLAIN, TIED, Constraints, MachineOp
from ophid.machine.selector import Selector
from ophid.targets.aarch64.assembler import A64Assembler
from ophid.targets.aarch64.operands import memory
from ophid.targets.aarch64.ops import LDR, STR

UPPER: Final = 1 << 30  # Makes a long or narrow instruction use the upper half, and `umov` move 64 bits.

_CODES: Final = (
    "add=4E208400 sub=6E208400 mul=4E209C00 abs=4E20B800 neg=6E20B800 smax=4E206400 smin=4E206C00 "
    "umax=6E206400 umin=6E206C00 cmeq=6E208C00 cmgt=4E203400 cmge=4E203C00 cmhi=6E203400 cmhs=6E203C00 "
    "and=4E201C00 orr=4EA01C00 eor=6E201C00 ushl=6E204400 sshl=4E204400 shl=4F005400 ushr=6F000400 "
    "sshr=4F000400 fadd=4E20D400 fsub=4EA0D400 fmul=6E20DC00 fdiv=6E20FC00 fsqrt=6EA1F800 fabs=4EA0F800 "
    "fneg=6EA0F800 fcmeq=4E20E400 fcmge=6E20E400 fcmgt=6EA0E400 scvtf=4E21D800 fcvtzs=4EA1B800 "
    "ushll=2F00A400 sshll=0F00A400 fcvtl=0E617800 uzp1=4E001800 fcvtn=0E616800 xtn=0EA12800 umull=2EA0C000 "
    "smull=0EA0C000 ext=6E000000 dup=4E000C00 dup_lane=4E000400 umov=0E003C00 umaxp=6EA0A400"
)
_TIED_CODES: Final = "bsl=6E601C00 fmla=4E20CC00 fcvtn2=4E616800 ins=4E001C00"  # They also read their result.

_INTEGER_NAMES: Final[dict[Op, str]] = {
    ops.ADD: "add",
    ops.SUB: "sub",
    ops.ABS: "abs",
    ops.EQ: "cmeq",
    ops.SGT: "cmgt",
    ops.SGE: "cmge",
    ops.UGT: "cmhi",
    ops.UGE: "cmhs",
}
_BELOW_64_BITS: Final = (ops.MUL, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX)  # Named as in the IR.
_FLOAT_NAMES: Final[dict[Op, str]] = {
    ops.FOEQ: "fcmeq",
    ops.FOGE: "fcmge",
    ops.FOGT: "fcmgt",
    ops.FPTOSI: "fcvtzs",
    **{op: op.name for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FSQRT, ops.FABS, ops.FNEG)},
}
_BITWISE: Final[dict[Op, str]] = {ops.AND: "and", ops.OR: "orr", ops.XOR: "eor", ops.SELECT: "bsl"}
_SHIFTS: Final[dict[Op, str]] = {ops.SHL: "shl", ops.LSHR: "ushr", ops.ASHR: "sshr"}
_INSTRUCTIONS: Final[dict[str, MachineOp]] = {}
_UNITS: Final[list[VectorUnit]] = []


def _encode(asm: A64Assembler, v: Value) -> None:
    op = cast(MachineOp, v.op)
    sources = v.places[1:] if op.constraints.tie == TIED else v.places
    asm.emit(op.code | v.imm, v.place, sources[0], sources[1] if len(sources) > 1 else 0)


def instructions() -> dict[str, MachineOp]:
    """They are made on first use, since most programs need none."""
    if not _INSTRUCTIONS:
        found = {}
        for entries, constraints in ((_CODES, PLAIN), (_TIED_CODES, Constraints(tie=TIED))):
            for entry in entries.split():
                name, _, code = entry.partition("=")
                found[name] = MachineOp(name, _encode, constraints, 0, int(code, 16))
        _INSTRUCTIONS.update(found)
    return _INSTRUCTIONS


def vector_unit() -> VectorUnit:
    if _UNITS:
        return _UNITS[0]
    unit = VectorUnit(V128, 31)
    for lane in (I8, I16, I32, I64):
        for op in list(_INTEGER_NAMES) + list(_SHIFTS) + ([] if lane is I64 else list(_BELOW_64_BITS)):
            unit.add(LANEWISE, lanes(op, lane))
        for op in _SHIFTS:
            unit.add(op, lanes(op, lane), 1 if op is ops.SHL else 2)
    for lane in (F32, F64):
        for op in [*_FLOAT_NAMES, ops.FMULADD]:
            unit.add(LANEWISE, lanes(op, lane))
    for lane in (I32, I64):
        unit.add(LANEWISE, lanes(ops.SITOFP, lane))
    for op in (ops.SEXT, ops.ZEXT):
        unit.add(ops.LONG_MUL, lanes(op, I64), 3)
    _UNITS.append(unit)
    return unit


def select(s: Selector, v: Value) -> Value:
    op, args = v.op, v.args
    if op is LANEWISE:
        return _lanewise(s, lanes_of(v), args, v.imm)
    if op is ops.LOAD or op is ops.STORE:
        access = s.start(LDR if op is ops.LOAD else STR, v.type, 128)
        if op is ops.STORE:
            access.add_arg(args[1])
        memory(s, access, args[0])
        return s.place(access)
    if op is WIDEN:
        what, half = lanes_of(v), UPPER * v.imm
        if what.op is ops.FPEXT:
            return _emit(s, "fcvtl", args, half)
        return _emit(s, "sshll" if what.op is ops.SEXT else "ushll", args, half | what.type.bits << 16)
    if op is NARROW:
        if lanes_of(v).op is ops.FPTRUNC:
            return _emit(s, "fcvtn2", [_emit(s, "fcvtn", args[:1]), args[1]])
        return _emit(s, "uzp1", args, _size_field(lanes_of(v).type.bits // 2))
    if op is ops.LONG_MUL:
        halves = [_emit(s, "xtn", [arg]) for arg in args]
        return _emit(s, "smull" if lanes_of(v).op is ops.SEXT else "umull", halves)
    if op is ops.SPLAT:
        return _emit(s, "dup_lane" if args[0].type.is_float else "dup", args, _lane_field(args[0].type, 0))
    if op is ops.PAIR:
        low = _emit(s, "dup", args[:1], _lane_field(I64, 0))
        return _emit(s, "ins", [low, args[1]], _lane_field(I64, 1))
    if op is ops.SLIDE:
        return _emit(s, "ext", args, v.imm << 11)
    if op is ops.LANE:
        return _lane(s, args[0], v.type, v.imm)
    if op is ops.ANY_LANE:
        once = _emit(s, "umaxp", [args[0], args[0]])
        return _lane(s, _emit(s, "umaxp", [once, once]), I32, 0)
    assert op is ops.END_VECTORS, op
    return s.place(s.start(FENCE, VOID, 0))


def _emit(s: Selector, name: str, args: list[Value], fields: int = 0, type_: Type = V128) -> Value:
    instruction = s.fn.insert(s.root, instructions()[name], type_, args.copy(), fields)
    instruction.width = 128
    return instruction


def _size_field(bits: int) -> int:
    return log2(bits) - 3 << 22


def _lane_field(lane: Type, index: int) -> int:
    return (2 * index + 1) * lane.size << 16


def _lane(s: Selector, vector: Value, lane: Type, index: int) -> Value:
    if lane.is_float:
        return _emit(s, "dup_lane", [vector], _lane_field(lane, index), lane)
    return _emit(s, "umov", [vector], _lane_field(lane, index) | (UPPER if lane.bits == 64 else 0), lane)


def _lanewise(s: Selector, what: Lanes, args: list[Value], count: int) -> Value:
    op, bits = what.op, what.type.bits
    size, double = _size_field(bits), bits // 64 << 22
    if op in _BITWISE:
        return _emit(s, _BITWISE[op], args)
    if op in _SHIFTS and len(args) == 1:
        return _emit(s, _SHIFTS[op], args, (bits + count if op is ops.SHL else 2 * bits - count) << 16)
    if op in _SHIFTS:  # A negative count shifts right.
        counts = args[1] if op is ops.SHL else _emit(s, "neg", args[1:], size)
        return _emit(s, "sshl" if op is ops.ASHR else "ushl", [args[0], counts], size)
    if op is ops.FMULADD:
        return _emit(s, "fmla", [args[2], args[0], args[1]], double)
    if op is ops.SITOFP or what.type.is_float:
        return _emit(s, _FLOAT_NAMES.get(op, "scvtf"), args, double)
    return _emit(s, _INTEGER_NAMES.get(op, op.name), args, size)
