"""What the simplifier's rules build with, and the questions that they ask."""

from typing import Final, final

from ophid.ir.bits import float_bits, float_value
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, CONST, MUL, OR, PTRADD, SELECT, SEXT, SHL, SUB, XOR, ZEXT, Op
from ophid.ir.types import F32, F64, Type

MAX_NARROWED: Final = 4  # Levels of arithmetic between an extension and a truncation.


@final
class Rewriter:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.root = fn.entry.terminator  # The instruction being replaced. New ones go just before it.
        self.made: list[Value] = []  # Those, until the simplifier takes them.

    def emit(self, op: Op, type_: Type, args: list[Value], flags: int = 0) -> Value:
        value = fold(self.fn, op, type_, args, 0)
        if value is None:
            value = self.fn.insert(self.root, op, type_, args)
            value.flags = flags
            self.made.append(value)
        return value

    def discard(self, instruction: Value) -> None:
        """Delete one that has no result. Its operands may then be unused, so they are looked at again."""
        self.made += instruction.args
        instruction.delete()


def is_index(value: Value) -> bool:
    """Whether it is only added to pointers, perhaps after scaling."""
    for user in value.users:
        is_scaling = (user.op is SHL or user.op is MUL) and user.args[1].op is CONST
        if user.op is not PTRADD and not (is_scaling and user.users and user.users[0].op is PTRADD):
            return False
    return True


def sheds(value: Value, bits: int, depth: int = MAX_NARROWED) -> bool:
    """Whether it only works on values extended from `bits`, so that truncating it cancels the extensions."""
    op, args = value.op, value.args
    if op is ZEXT or op is SEXT:
        return args[0].type.bits == bits
    if depth == 0 or len(value.users) != 1:
        return False
    if op is SHL:
        return args[1].op is CONST and 0 <= args[1].imm < bits and sheds(args[0], bits, depth - 1)
    if op is ADD or op is SUB or op is MUL or op is AND or op is OR or op is XOR or op is SELECT:
        varying = [arg for arg in args[-2:] if arg.op is not CONST]
        return len(varying) > 0 and all(sheds(arg, bits, depth - 1) for arg in varying)
    return False


def has_exact_reciprocal(bits: int, type_: Type) -> bool:
    """Whether a float constant is a power of two, and both it and its reciprocal are normal."""
    fraction, top = (23, 0xFF) if type_ is F32 else (52, 0x7FF)
    return bits & (1 << fraction) - 1 == 0 and 0 < bits >> fraction & top < top - 1


def reciprocal(bits: int, type_: Type) -> int:
    return float_bits(1 / float_value(bits, type_), type_)


def narrowed(bits: int) -> int:
    return float_bits(float_value(bits, F64), F32)


def narrows_exactly(bits: int) -> bool:
    """Whether an `f32` holds the number that an `f64` constant is."""
    return float_value(narrowed(bits), F32) == float_value(bits, F64)
