"""All that the shared back end asks of a CPU."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.signature import Shape, Signature
from ophid.ir.types import Type
from ophid.ir.vectors import VectorUnit
from ophid.link.image import Architecture, RelocationKind
from ophid.machine.convention import Passing
from ophid.machine.ops import MachineOp
from ophid.machine.registers import RegisterFile
from ophid.machine.unwind import Unwinding

if TYPE_CHECKING:
    from ophid.machine.assembler import Assembler, Output
    from ophid.machine.frame import Frame
    from ophid.machine.selector import Selector


class Target:
    def __init__(
        self,
        architecture: Architecture,
        registers: RegisterFile,
        unwinding: Unwinding,
        relative32: RelocationKind,
        flags_to_bool: MachineOp,
        va_list_size: int,
    ) -> None:
        self.name = architecture.name
        self.triple = f"{self.name}-linux-gnu"
        self.architecture = architecture
        self.registers = registers
        self.unwinding = unwinding
        self.relative32 = relative32  # A 32-bit distance in data, for jump tables.
        self.flags_to_bool = flags_to_bool  # Takes `flags`, gives an `i1`, and leaves the flags as they are.
        self.va_list_size = va_list_size
        self.features = 0  # Extensions that its rules may use, as bits of its own.
        self.loop_align = 16
        self.has_pairs = False  # Whether any instruction has the trait `PAIRS`.
        self.float_select_latency = 1

    def tuned(self, cpu: str) -> Target:
        """This target with the extensions of the CPU that `-march` names; "native" is this one."""
        return self

    def pass_arguments(self, signature: Signature) -> Passing:
        raise NotImplementedError

    def result_registers(self, shape: Shape) -> list[int] | None:
        """One for each scalar. With None the result goes through a hidden first `sret` parameter.

        With none at all it is `x86_fp80`, or two of them: the primitives `x87.push` and `x87.pop` move those.
        """
        raise NotImplementedError

    def sets_overflow_flag(self, checked: Op, bits: int) -> bool:
        """Whether a rule selects this checked operation. If not, it is expanded to plain arithmetic."""
        raise NotImplementedError

    def select(self, s: Selector, v: Value) -> Value | None:
        """The code generated from the target's rules."""
        raise NotImplementedError

    def expand(self, s: Selector, primitive: str, type_: Type, args: list[Value]) -> list[Value] | None:
        """Build a primitive before the root, and return its results. None if this CPU lacks it."""
        raise NotImplementedError

    def vector_unit(self) -> VectorUnit:
        raise NotImplementedError

    def select_vector(self, s: Selector, v: Value) -> Value:
        """For an operation on lanes, and the load or store of a vector."""
        raise NotImplementedError

    def can_encode(self, instruction: Value) -> bool:
        """Asked of an allocated instruction that a late pass has edited within its constraints."""
        raise NotImplementedError

    def setting_flags(self, arithmetic: Value, compare: Value) -> Op | None:
        """The form of `arithmetic` that also answers `compare`, of its result with zero, if there is one."""
        raise NotImplementedError

    def extending_load(self, load: Value, extension: Value) -> tuple[Op, int] | None:
        """The operation and width of one load that does the work of both, if there is one."""
        raise NotImplementedError

    def assembler(self, output: Output, frame: Frame) -> Assembler:
        """A fresh one for each function."""
        raise NotImplementedError
