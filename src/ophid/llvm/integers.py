"""Integers of any width, in terms of the five widths that the IR has.

An integer is a list of one scalar, or of 64-bit words. One of an odd width is held with zeros above it:

    %r = ashr i33 %a, %n    =>    %signed = ashr (shl %a, 31), 31
                                  %r = and (ashr %signed, %n), 0x1ffffffff
"""

from typing import Final, final

from ophid.ir.bits import align_up
from ophid.ir.effects import ANY_EFFECTS, NO_EFFECTS, Effects
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import WILL_RETURN, Value
from ophid.ir.module import Module
from ophid.ir.ops import (
    AND,
    ASHR,
    BSWAP,
    CTLZ,
    CTTZ,
    FPTOSI,
    FPTOUI,
    LSHR,
    OR,
    SDIV,
    SELECT,
    SEXT,
    SGE,
    SGT,
    SHL,
    SITOFP,
    SLE,
    SLT,
    SREM,
    SUB,
    TRUNC,
    UDIV,
    UITOFP,
    UREM,
    XOR,
    ZEXT,
    Op,
)
from ophid.ir.primitives import PREFIX
from ophid.ir.signature import Signature
from ophid.ir.types import I64, VOID, int_type
from ophid.llvm.type_table import TypeTable
from ophid.llvm.types import LlvmType
from ophid.llvm.wide import Wide

_DIVISIONS: Final = {SDIV: "__divti3", UDIV: "__udivti3", SREM: "__modti3", UREM: "__umodti3"}


def held_bits(bits: int) -> int:
    """The width of what holds an integer."""
    return align_up(bits, 64) if bits > 64 else int_type(bits).bits


@final
class Integers:
    def __init__(self, module: Module, types: TypeTable, emitter: Emitter) -> None:
        self.types = types
        self.module = module
        self.emitter = emitter
        self.wide = Wide(emitter)

    def const(self, bits: int, number: int) -> list[Value]:
        fn = self.emitter.fn
        if bits != held_bits(bits):
            number &= (1 << bits) - 1
        if bits > 64:
            return [fn.const(I64, number >> start) for start in range(0, bits, 64)]
        return [fn.const(int_type(bits), number)]

    def cleared(self, bits: int, a: list[Value]) -> list[Value]:
        """With zeros above the width, in place of whatever was there."""
        if bits == held_bits(bits):
            return a
        mask = self.const(bits, -1)[-1]
        return [*a[:-1], self.emitter.binary(AND, a[-1], mask)]

    def signed(self, bits: int, a: list[Value]) -> list[Value]:
        """With copies of the sign above the width."""
        if bits == held_bits(bits):
            return a
        spare = self.emitter.fn.const(a[-1].type, held_bits(bits) - bits)
        return [*a[:-1], self.emitter.binary(ASHR, self.emitter.binary(SHL, a[-1], spare), spare)]

    def binary(self, op: Op, bits: int, a: list[Value], b: list[Value]) -> list[Value]:
        if op is SDIV or op is SREM:
            a, b = self.signed(bits, a), self.signed(bits, b)
        elif op is ASHR:
            a = self.signed(bits, a)
        if bits <= 64:
            result = [self.emitter.binary(op, a[0], b[0])]
        elif op in _DIVISIONS and bits > 128:
            result = self._divide_long(op, held_bits(bits), a, b)
        elif op in _DIVISIONS:
            wide = self.types.integer(128)
            result = self.call_library(_DIVISIONS[op], wide, [wide, wide], [a, b])
        else:
            result = self.wide.binary(op, a, b)
        stays_clear = op is AND or op is OR or op is XOR or op is LSHR or op is UDIV or op is UREM
        return result if stays_clear else self.cleared(bits, result)

    def _divide_long(self, op: Op, bits: int, a: list[Value], b: list[Value]) -> list[Value]:
        from ophid.llvm.routines import division

        negative = self.emitter.fn.boolean(False)
        if op is SDIV or op is SREM:
            negative = self.is_negative(bits, a)
            if op is SDIV:
                negative = self.emitter.binary(XOR, negative, self.is_negative(bits, b))
            a, b = self.magnitude(bits, a), self.magnitude(bits, b)
        both = self.call_routine(division(self.module, bits), a + b)
        return self.negated_if(negative, bits, both[: len(a)] if op is SDIV or op is UDIV else both[len(a) :])

    def negated_if(self, condition: Value, bits: int, a: list[Value]) -> list[Value]:
        return self.select(condition, self.binary(SUB, bits, self.const(bits, 0), a), a)

    def magnitude(self, bits: int, a: list[Value]) -> list[Value]:
        return self.negated_if(self.is_negative(bits, a), bits, a)

    def with_const(self, op: Op, bits: int, a: list[Value], number: int) -> list[Value]:
        return self.binary(op, bits, a, self.const(bits, number))

    def compare(self, op: Op, bits: int, a: list[Value], b: list[Value]) -> Value:
        if op is SLT or op is SLE or op is SGT or op is SGE:
            a, b = self.signed(bits, a), self.signed(bits, b)
        return self.wide.compare(op, a, b) if bits > 64 else self.emitter.binary(op, a[0], b[0])

    def is_negative(self, bits: int, a: list[Value]) -> Value:
        top = self.signed(bits, a)[-1]
        return self.emitter.binary(SLT, top, self.emitter.fn.const(top.type, 0))

    def select(self, condition: Value, a: list[Value], b: list[Value]) -> list[Value]:
        """This one serves values of any type."""
        return [self.emitter.pure(SELECT, a[i].type, [condition, a[i], b[i]]) for i in range(len(a))]

    def unary(self, op: Op, bits: int, a: list[Value]) -> list[Value]:
        """`bswap`, and the counts of bits."""
        held = held_bits(bits)
        if op is CTTZ and bits < held:
            a = self.with_const(OR, held, a, 1 << bits)
        result = self.wide.unary(op, a) if bits > 64 else [self.emitter.pure(op, a[0].type, [a[0]])]
        if bits < held and (op is CTLZ or op is BSWAP):
            return self.with_const(SUB if op is CTLZ else LSHR, held, result, held - bits)
        return result

    def resize(self, a: list[Value], bits: int, new_bits: int, signed: bool = False) -> list[Value]:
        if new_bits == bits:
            return a
        signed = signed and new_bits > bits
        if signed:
            a = self.signed(bits, a)
        low, type_ = a[0], int_type(new_bits)
        if low.type is not type_:
            op = TRUNC if type_.bits < low.type.bits else SEXT if signed else ZEXT
            low = self.emitter.pure(op, type_, [low])
        result = [low]
        if new_bits > 64:
            fn, count = self.emitter.fn, held_bits(new_bits) // 64
            result += a[1:count]
            filler = self.emitter.binary(ASHR, result[-1], fn.const(I64, 63)) if signed else fn.const(I64, 0)
            result += [filler] * (count - len(result))
        return self.cleared(new_bits, result) if signed or new_bits < bits else result

    def to_float(self, a: list[Value], bits: int, type_: LlvmType, signed: bool) -> list[Value]:
        if bits > 64 or type_.register is VOID:
            from ophid.llvm.soft_floats import from_integer

            return from_integer(self, a, bits, type_, signed)
        if signed:
            a = self.signed(bits, a)
        return [self.emitter.pure(SITOFP if signed else UITOFP, type_.register, [a[0]])]

    def from_float(self, a: list[Value], type_: LlvmType, bits: int, signed: bool) -> list[Value]:
        if bits > 64 or type_.register is VOID:
            from ophid.llvm.soft_floats import to_integer

            return to_integer(self, a, type_, bits, signed)
        return self.cleared(bits, [self.emitter.pure(FPTOSI if signed else FPTOUI, int_type(bits), [a[0]])])

    # Calls that the source does not spell out. No argument or result may be a vector or a `half`.

    def call_routine(self, routine: Function, args: list[Value]) -> list[Value]:
        emitter = self.emitter
        return emitter.results(emitter.call(emitter.fn.address(routine), routine.signature, args))

    def call_library(
        self,
        name: str,
        result: LlvmType,
        types: list[LlvmType],
        args: list[list[Value]],
        effects: Effects = NO_EFFECTS,
    ) -> list[Value]:
        """A function of libgcc, libm or the like. Unless `effects` says more, it only computes."""
        signature = Signature(result.param(), [type_.param() for type_ in types])
        target = self.emitter.fn.address(self.module.declare(name, signature))
        call = self.emitter.call(target, signature, [part for arg in args for part in arg])
        call.effects = effects
        call.flags |= WILL_RETURN
        return self.emitter.results(call)

    def call_primitive(
        self,
        name: str,
        result: LlvmType,
        types: list[LlvmType],
        args: list[list[Value]],
        is_pure: bool = False,
    ) -> list[Value]:
        return self.call_library(PREFIX + name, result, types, args, NO_EFFECTS if is_pure else ANY_EFFECTS)
