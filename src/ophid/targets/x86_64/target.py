"""x86-64 Linux, with nothing beyond SSE2."""

from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.signature import Shape, Signature
from ophid.machine.assembler import Assembler, Output
from ophid.machine.convention import Passing
from ophid.machine.frame import Frame
from ophid.machine.selector import Selector
from ophid.machine.target import Target
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.convention import VA_LIST_SIZE, pass_arguments, result_registers
from ophid.targets.x86_64.ops import SETCC
from ophid.targets.x86_64.registers import REGISTERS
from ophid.targets.x86_64.relocations import ARCHITECTURE, PC32
from ophid.targets.x86_64.select_rules import select


@final
class X86Target(Target):
    def pass_arguments(self, signature: Signature) -> Passing:
        return pass_arguments(signature)

    def result_registers(self, shape: Shape) -> list[int] | None:
        return result_registers(shape)

    def sets_overflow_flag(self, checked: Op, bits: int) -> bool:
        return bits >= 32

    def select(self, s: Selector, v: Value) -> Value | None:
        return select(s, v)

    def assembler(self, output: Output, frame: Frame) -> Assembler:
        return X86Assembler(output, frame)


TARGET: Final = X86Target(ARCHITECTURE, REGISTERS, PC32, SETCC, VA_LIST_SIZE)
