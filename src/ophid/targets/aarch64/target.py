"""AArch64 (ARMv8.0) on Linux."""

from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.signature import Shape, Signature
from ophid.machine.assembler import Assembler, Output
from ophid.machine.convention import Passing
from ophid.machine.frame import Frame
from ophid.machine.selector import Selector
from ophid.machine.target import Target
from ophid.targets.aarch64 import convention, select_rules
from ophid.targets.aarch64.assembler import A64Assembler
from ophid.targets.aarch64.ops import CSET
from ophid.targets.aarch64.registers import REGISTERS
from ophid.targets.aarch64.relocations import ARCHITECTURE, PREL32


@final
class AArch64(Target):
    def pass_arguments(self, signature: Signature) -> Passing:
        return convention.pass_arguments(signature)

    def result_registers(self, shape: Shape) -> list[int] | None:
        return convention.result_registers(shape)

    def sets_overflow_flag(self, checked: Op, bits: int) -> bool:
        return bits >= 32

    def select(self, s: Selector, v: Value) -> Value | None:
        return select_rules.select(s, v)

    def assembler(self, output: Output, frame: Frame) -> Assembler:
        return A64Assembler(output, frame)


TARGET: Final = AArch64(ARCHITECTURE, REGISTERS, PREL32, CSET, convention.VA_LIST_SIZE)
