"""AArch64 (ARMv8.0) on Linux."""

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
from ophid.targets.aarch64 import convention, opcodes, select_rules, vectors
from ophid.targets.aarch64.assembler import A64Assembler
from ophid.targets.aarch64.immediates import access_scale, field_from, fits_offset
from ophid.targets.aarch64.ops import ADD, ADDS, AND, ANDS, CMP, CSET, LDR, LDRS_W, LDRS_X, SUB, SUBS
from ophid.targets.aarch64.registers import REGISTERS, UNWINDING
from ophid.targets.aarch64.relocations import ARCHITECTURE, PREL32

_SETTING_FLAGS: Final[dict[Op, Op]] = {ADD: ADDS, SUB: SUBS, AND: ANDS}


@final
class AArch64(Target):
    def __init__(self) -> None:
        super().__init__(ARCHITECTURE, REGISTERS, UNWINDING, PREL32, CSET, convention.VA_LIST_SIZE)
        self.has_pairs = True
        self.float_select_latency = 2

    def pass_arguments(self, signature: Signature) -> Passing:
        return convention.pass_arguments(signature)

    def result_registers(self, shape: Shape) -> list[int] | None:
        return convention.result_registers(shape)

    def sets_overflow_flag(self, checked: Op, bits: int) -> bool:
        return bits >= 32

    def select(self, s: Selector, v: Value) -> Value | None:
        return select_rules.select(s, v)

    def expand(self, s: Selector, primitive: str, type_: Type, args: list[Value]) -> list[Value] | None:
        from ophid.targets.aarch64.primitives import expand

        return expand(s, primitive, type_, args)

    def vector_unit(self) -> VectorUnit:
        return vectors.vector_unit()

    def select_vector(self, s: Selector, v: Value) -> Value:
        return vectors.select(s, v)

    def can_encode(self, instruction: Value) -> bool:
        address = instruction.aux
        if not isinstance(address, Address):
            return True
        if address.step != 0:
            return address.offset == 0 and address.index < 0 and fits_signed(address.step, 9)
        if address.base < 0:
            return True
        return address.offset == 0 or (
            address.index < 0 and fits_offset(address.offset, access_scale(instruction.width))
        )

    def setting_flags(self, arithmetic: Value, compare: Value) -> Op | None:
        if compare.op is not CMP or compare.cond | 1 != opcodes.NE or compare.width < 32:
            return None
        return _SETTING_FLAGS.get(arithmetic.op)

    def extending_load(self, load: Value, extension: Value) -> tuple[Op, int] | None:
        width = max(extension.width, 32)
        if (
            load.op is not LDR
            or not 8 <= load.width < width
            or extension.imm != field_from(0, load.width, width)
        ):
            return None
        return (LDRS_X if width == 64 else LDRS_W), load.width

    def assembler(self, output: Output, frame: Frame) -> Assembler:
        return A64Assembler(output, frame)


TARGET: Final = AArch64()
