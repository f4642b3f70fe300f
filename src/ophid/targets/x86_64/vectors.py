"""Selection for vectors: 128 bits with SSE2, and 256 as well with AVX2."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import log2
from ophid.ir.graph import NSW, NUW, VOLATILE, Value
from ophid.ir.ops import COMMUTES, CONST, LANEWISE, LOAD, NARROW, WIDEN, Op
from ophid.ir.types import F32, F64, I8, I16, I32, I64, V128, V256, VOID, Type
from ophid.ir.vectors import Lanes, VectorUnit, lanes, lanes_of, vector_const
from ophid.machine.ops import FENCE, Address
from ophid.machine.selector import Selector
from ophid.targets.x86_64.features import AVX2, has
from ophid.targets.x86_64.operands import address, mem
from ophid.targets.x86_64.vector_ops import VZEROUPPER, instructions

NO_IMMEDIATE: Final = -1
MAX_DISTANCE: Final = 200  # How far a load may move down, into an extension.

# The start of an instruction's name. The lanes give the rest.
_INTEGER_STEMS: Final[dict[Op, str]] = {
    ops.ADD: "padd",
    ops.SUB: "psub",
    ops.MUL: "pmull",
    ops.EQ: "pcmpeq",
    ops.SGT: "pcmpgt",
    ops.SMIN: "pmins",
    ops.SMAX: "pmaxs",
    ops.UMIN: "pminu",
    ops.UMAX: "pmaxu",
    ops.ABS: "pabs",
    ops.SHL: "psll",
    ops.LSHR: "psrl",
    ops.ASHR: "psra",
}
_FLOAT_STEMS: Final[dict[Op, str]] = {
    ops.FADD: "add",
    ops.FSUB: "sub",
    ops.FMUL: "mul",
    ops.FDIV: "div",
    ops.FSQRT: "sqrt",
}
_LOGIC: Final[dict[Op, str]] = {ops.AND: "pand", ops.OR: "por", ops.XOR: "pxor"}
_PREDICATES: Final = [ops.FOEQ, ops.FOLT, ops.FOLE, ops.FUNO, ops.FUNE, ops.FUGE, ops.FUGT, ops.FORD]
_UNPACKED: Final = {8: "bw", 16: "wd", 32: "dq"}
_UNITS: Final[dict[bool, VectorUnit]] = {}


def _letter(bits: int) -> str:
    return "bwdq"[log2(bits) - 3]


def _packed(lane: Type) -> str:
    return "ps" if lane is F32 else "pd"


def vector_unit(has_avx2: bool) -> VectorUnit:
    unit = _UNITS.get(has_avx2)
    if unit is not None:
        return unit
    unit, known = VectorUnit(V256 if has_avx2 else V128, 15), instructions(has_avx2)
    for lane in (I8, I16, I32, I64):
        letter = _letter(lane.bits)
        for op, stem in _INTEGER_STEMS.items():
            if stem + letter in known:
                unit.add(LANEWISE, lanes(op, lane), 2 if op is ops.MUL and lane is I32 else 1)
            if f"{stem}v{letter}" in known:
                unit.add(op, lanes(op, lane))
            if f"{stem}{letter}_by" in known:
                unit.add(ops.SPLAT, lanes(op, lane))
        unit.add(LANEWISE, lanes(ops.SELECT, lane), 2 if has_avx2 else 3)
        unit.add(NARROW, lanes(ops.TRUNC, lane), 3)
        if f"pmaskmov{letter}" in known:
            unit.add(ops.MASKED_LOAD, lanes(LOAD, lane), 2)
            unit.add(ops.MASKED_STORE, lanes(ops.STORE, lane), 6)
    for lane in (F32, F64):
        for op in list(_FLOAT_STEMS) + _PREDICATES:
            unit.add(LANEWISE, lanes(op, lane))
    unit.add(LANEWISE, lanes(ops.SITOFP, I32))
    unit.add(LANEWISE, lanes(ops.FPTOSI, F32))
    unit.add(WIDEN, lanes(ops.SITOFP, I32), 2)
    unit.add(NARROW, lanes(ops.FPTOSI, F64), 3)
    if has_avx2:
        unit.add(ops.LONG_MUL, lanes(ops.SEXT, I64))
    return _UNITS.setdefault(has_avx2, unit)


@final
class VectorSelector:
    def __init__(self, s: Selector, v: Value) -> None:
        self.s = s
        self.v = v
        self.has_avx2 = has(s, AVX2)
        self.known = instructions(self.has_avx2)
        self.vector = V256 if v.type is V256 or any(arg.type is V256 for arg in v.args) else V128

    def select(self) -> Value:
        s, v, op, args = self.s, self.v, self.v.op, self.v.args
        if op is LANEWISE:
            return self._lanewise(lanes_of(v))
        if op is LOAD:
            return self._access("movups", [])
        if op is ops.STORE:
            return self._access("movups_out", args[1:])
        if op is ops.MASKED_LOAD or op is ops.MASKED_STORE:
            name = f"pmaskmov{_letter(lanes_of(v).type.bits)}"
            return self._access(name if op is ops.MASKED_LOAD else f"{name}_out", args[1:])
        if op is WIDEN:
            return self._widen(lanes_of(v), args[0], v.imm)
        if op is NARROW:
            return self._narrow(lanes_of(v), args[0], args[1])
        if op is ops.LONG_MUL:
            return self._binary("pmuldq" if lanes_of(v).op is ops.SEXT else "pmuludq", args[0], args[1])
        if op is ops.SPLAT:
            return self._splat(args[0])
        if op is ops.PAIR:
            return self._emit("punpcklqdq", [self._in_first_lane(arg) for arg in args])
        if op is ops.SLIDE:
            return self._slide(args[0], args[1], v.imm)
        if op is ops.LANE:
            name = "movaps" if v.type.is_float else "movq_out" if v.type.bits == 64 else "movd_out"
            return self._emit_as(name, v.type, 128, [self._slide(args[0], args[0], v.imm * v.type.size)])
        if op is ops.ANY_LANE:
            return self._emit_as("pmovmskb", I32, self.vector.bits, args)
        assert op is ops.END_VECTORS, op
        return s.place(s.start(VZEROUPPER if self.has_avx2 else FENCE, VOID, 0))

    def _emit_as(
        self, name: str, type_: Type, width: int, args: list[Value], imm: int = NO_IMMEDIATE
    ) -> Value:
        instruction = self.s.start(self.known[name], type_, width)
        for arg in args:
            instruction.add_arg(arg)
        if imm != NO_IMMEDIATE:
            self.s.immediate(instruction, imm)
        return self.s.place(instruction)

    def _emit(self, name: str, args: list[Value], imm: int = NO_IMMEDIATE) -> Value:
        return self._emit_as(name, self.vector, self.vector.bits, args, imm)

    def _access(self, name: str, args: list[Value]) -> Value:
        instruction = self._emit_as(name, self.v.type, self.vector.bits, args)
        address(self.s, instruction, self.v.args[0])
        return instruction

    def _binary(self, name: str, left: Value, right: Value, imm: int = NO_IMMEDIATE) -> Value:
        """Only a VEX form can take its last operand from memory that may be unaligned."""
        s = self.s
        if self.has_avx2 and self.known[name].traits & COMMUTES and s.can_fold(left):
            left, right = right, left
        if not self.has_avx2 or not s.can_fold(right):
            return self._emit(name, [left, right], imm)
        instruction = self._emit(name, [left], imm)
        mem(s, instruction, right)
        return instruction

    def _lanewise(self, what: Lanes) -> Value:
        op, lane, args = what.op, what.type, self.v.args
        if op is ops.SELECT:
            return self._choose(args[0], args[1], args[2])
        if op is ops.SITOFP or op is ops.FPTOSI:
            return self._emit("cvtdq2ps" if op is ops.SITOFP else "cvttps2dq", args)
        if op in _PREDICATES:
            return self._binary(f"cmp{_packed(lane)}", args[0], args[1], _PREDICATES.index(op))
        if op is ops.AND:
            for index, arg in enumerate(args):
                if _is_inversion(arg):
                    return self._binary("pandn", arg.args[0], args[1 - index])
        if op in _LOGIC:
            name = _LOGIC[op]
        elif lane.is_float:
            name = _FLOAT_STEMS[op] + _packed(lane)
        elif op is ops.SHL or op is ops.LSHR or op is ops.ASHR:
            if len(args) == 1:
                return self._emit(_INTEGER_STEMS[op] + _letter(lane.bits), args, self.v.imm)
            name = f"{_INTEGER_STEMS[op]}v{_letter(lane.bits)}"
            if name not in self.known:  # All lanes shift by the low 64 bits of the second operand.
                count = args[1].args[0]
                count = self._in_first_lane(self.s.emit(ops.ZEXT, I32, [count]) if lane is I16 else count)
                return self._emit(f"{_INTEGER_STEMS[op]}{_letter(lane.bits)}_by", [args[0], count])
        else:
            name = _INTEGER_STEMS[op] + _letter(lane.bits)
        return self._emit(name, args) if len(args) == 1 else self._binary(name, args[0], args[1])

    def _choose(self, mask: Value, if_true: Value, if_false: Value) -> Value:
        if mask.op is LANEWISE and lanes_of(mask).op is ops.FOLT:
            # `minpd a, b` is exactly `a < b ? a : b`, also for NaNs and zeros.
            if mask.args == [if_true, if_false] or mask.args == [if_false, if_true]:
                stem = "min" if mask.args[0] is if_true else "max"
                return self._emit(stem + _packed(lanes_of(mask).type), [if_true, if_false])
        if self.has_avx2:
            return self._emit("pblendvb", [if_false, if_true, mask])
        return self._emit("por", [self._emit("pand", [if_true, mask]), self._emit("pandn", [mask, if_false])])

    def _in_first_lane(self, scalar: Value) -> Value:
        if scalar.type.is_float:
            return scalar
        return self._emit_as("movq" if scalar.type.bits == 64 else "movd", V128, 128, [scalar])

    def _splat(self, scalar: Value) -> Value:
        bits, first = scalar.type.bits, self._in_first_lane(scalar)
        if self.has_avx2:
            return self._emit(f"pbroadcast{_letter(bits)}", [first])
        while bits < 32:
            first, bits = self._emit(f"punpckl{_UNPACKED[bits]}", [first, first]), 2 * bits
        return self._emit("pshufd", [first], 0x00 if bits == 32 else 0x44)

    def _slide(self, low: Value, high: Value, count: int) -> Value:
        if count == 0:
            return low
        if self.vector is V256:  # `vpalignr` works within each half.
            middle = self._emit("perm2i128", [low, high], 0x21)
            if count == 16:
                return middle
            return self._emit("palignr", [middle, low] if count < 16 else [high, middle], count & 15)
        if low is high and count % 4 == 0:
            return self._emit("pshufd", [low], 0xE4E4 >> count // 2 & 255)
        if count == 8:
            return self._emit("shufps", [low, high], 0x4E)
        return self._emit(
            "por", [self._emit("psrldq", [low], count), self._emit("pslldq", [high], 16 - count)]
        )

    def _half(self, vector: Value, half: int) -> Value:
        """In the low half of a register."""
        if self.vector is V128 or half == 0:
            return self._slide(vector, vector, 8 * half)
        return self._emit_as("extracti128", V128, 256, [vector], 1)

    def _widen(self, what: Lanes, source: Value, half: int) -> Value:
        op, bits = what.op, what.type.bits
        if op is ops.FPEXT or op is ops.SITOFP:
            return self._emit("cvtps2pd" if op is ops.FPEXT else "cvtdq2pd", [self._half(source, half)])
        if not self.has_avx2:
            upper = self.s.fn.const(V128, 0)
            if op is ops.SEXT:
                upper = self._emit(f"pcmpgt{_letter(bits)}", [upper, source])
            return self._emit(f"punpck{'lh'[half]}{_UNPACKED[bits]}", [source, upper])
        stem, size = "pmovsx" if op is ops.SEXT else "pmovzx", self.vector.size
        # Extending straight from memory takes one step, however far it goes.
        load, least, offset = source, bits, half * size // 2
        while load.op is WIDEN and lanes_of(load).op is op:
            load, least, offset = load.args[0], least // 2, (load.imm * size + offset) // 2
        if not self._can_repeat(load):
            return self._emit(stem + _letter(bits) + _letter(2 * bits), [self._half(source, half)])
        instruction = self._emit(stem + _letter(least) + _letter(2 * bits), [])
        mem(self.s, instruction, load)
        place = instruction.aux
        assert isinstance(place, Address)
        place.offset += offset
        return instruction

    def _can_repeat(self, load: Value) -> bool:
        """Whether the root would read the same."""
        between = self.v.prev
        for _ in range(MAX_DISTANCE if load.op is LOAD and not load.flags & VOLATILE else 0):
            if between is None or between is load or between.effects.writes:
                return between is load
            between = between.prev
        return False

    def _narrow(self, what: Lanes, low: Value, high: Value) -> Value:
        bits, flags = what.type.bits, self.v.flags
        if what.op is not ops.TRUNC:
            name = "cvtpd2ps" if what.op is ops.FPTRUNC else "cvttpd2dq"
            halves = [self._emit_as(name, V128, self.vector.bits, [each]) for each in (low, high)]
            return (
                self._emit("inserti128", halves, 1)
                if self.vector is V256
                else self._emit("punpcklqdq", halves)
            )
        suffix = "wb" if bits == 16 else "dw"
        if bits == 64:
            packed = self._emit("shufps", [low, high], 0x88)
        elif flags & NSW:  # Packing saturates, so it needs numbers that fit.
            packed = self._emit(f"packss{suffix}", [low, high])
        elif f"packus{suffix}" not in self.known:
            extended = [self._emit("psrad", [self._emit("pslld", [each], 16)], 16) for each in (low, high)]
            packed = self._emit("packssdw", extended)
        else:
            mask = vector_const(self.s.fn, self.vector, bits, [(1 << bits // 2) - 1])
            masked = [each if flags & NUW else self._emit("pand", [each, mask]) for each in (low, high)]
            packed = self._emit(f"packus{suffix}", masked)
        return self._emit("permq", [packed], 0xD8) if self.vector is V256 else packed


def _is_inversion(value: Value) -> bool:
    if value.op is not LANEWISE or lanes_of(value).op is not ops.XOR:
        return False
    return value.args[1].op is CONST and value.args[1].imm == -1
