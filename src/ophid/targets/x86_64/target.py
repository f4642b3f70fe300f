"""x86-64 Linux, with nothing beyond SSE2 unless it is tuned."""

from typing import Final, final

from ophid.ir.bits import fits_signed
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.signature import Shape, Signature
from ophid.ir.types import Type
from ophid.ir.vectors import VectorUnit
from ophid.machine.assembler import Assembler, Output
from ophid.machine.convention import Passing
from ophid.machine.frame import Frame
from ophid.machine.ops import Address
from ophid.machine.selector import Selector
from ophid.machine.target import Target
from ophid.targets.x86_64 import vectors
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.conditions import NOT_EQUAL
from ophid.targets.x86_64.convention import VA_LIST_SIZE, pass_arguments, result_registers
from ophid.targets.x86_64.features import AVX2, features_of
from ophid.targets.x86_64.ops import (
    ADD,
    ADD_FLAGS,
    AND,
    CMP_IMM,
    LOAD,
    MOVSX8,
    MOVSX16,
    MOVSX32,
    MOVZX8,
    MOVZX16,
    NEG,
    OR,
    SETCC,
    SUB,
    XOR,
)
from ophid.targets.x86_64.registers import REGISTERS, UNWINDING
from ophid.targets.x86_64.relocations import ARCHITECTURE, PC32
from ophid.targets.x86_64.select_rules import select

_LOAD_FOR: Final[dict[Op, Op]] = {MOVSX8: MOVZX8, MOVSX16: MOVZX16, MOVSX32: LOAD}
_SETTING_ZERO: Final[dict[Op, Op]] = {ADD: ADD_FLAGS, SUB: SUB, NEG: NEG}


@final
class X86Target(Target):
    def __init__(self, features: int) -> None:
        super().__init__(ARCHITECTURE, REGISTERS, UNWINDING, PC32, SETCC, VA_LIST_SIZE)
        self.features = features
        self.loop_align = 32
        self.float_select_latency = 5

    def tuned(self, cpu: str) -> Target:
        return X86Target(features_of(cpu))

    def pass_arguments(self, signature: Signature) -> Passing:
        return pass_arguments(signature)

    def result_registers(self, shape: Shape) -> list[int] | None:
        return result_registers(shape)

    def sets_overflow_flag(self, checked: Op, bits: int) -> bool:
        return bits >= 32

    def select(self, s: Selector, v: Value) -> Value | None:
        return select(s, v)

    def expand(self, s: Selector, primitive: str, type_: Type, args: list[Value]) -> list[Value] | None:
        from ophid.targets.x86_64.primitives import expand

        return expand(s, primitive, type_, args)

    def vector_unit(self) -> VectorUnit:
        return vectors.vector_unit(self.features & AVX2 != 0)

    def select_vector(self, s: Selector, v: Value) -> Value:
        return vectors.VectorSelector(s, v).select()

    def can_encode(self, instruction: Value) -> bool:
        address = instruction.aux
        return not isinstance(address, Address) or (address.step == 0 and fits_signed(address.offset, 31))

    def setting_flags(self, arithmetic: Value, compare: Value) -> Op | None:
        if compare.op is not CMP_IMM or compare.width < 32:
            return None
        if arithmetic.op is AND or arithmetic.op is OR or arithmetic.op is XOR:
            return arithmetic.op  # These leave exactly the flags of a `test`.
        return _SETTING_ZERO.get(arithmetic.op) if compare.cond | 1 == NOT_EQUAL else None

    def extending_load(self, load: Value, extension: Value) -> tuple[Op, int] | None:
        is_same_size = _LOAD_FOR[extension.op] is load.op and (load.op is not LOAD or load.width == 32)
        return (extension.op, extension.width) if is_same_size else None

    def assembler(self, output: Output, frame: Frame) -> Assembler:
        return X86Assembler(output, frame)


TARGET: Final = X86Target(0)
