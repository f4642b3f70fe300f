"""Values at calls and returns, where some are not held as they are within a function.

The bits above an odd width are junk there, and not our zeros. A vector or a `half` fills float registers.
"""

from ophid.ir.graph import Value
from ophid.ir.signature import SIGNEXT, Param
from ophid.ir.types import VOID
from ophid.llvm.integers import Integers
from ophid.llvm.types import VECTOR, LlvmType


def to_outside(integers: Integers, type_: LlvmType, param: Param, parts: list[Value]) -> list[Value]:
    if type_.is_repacked:
        from ophid.llvm.lanes import into_registers

        return into_registers(integers, type_, parts)
    return integers.signed(type_.bits, parts) if param.attributes & SIGNEXT else parts


def from_outside(integers: Integers, type_: LlvmType, parts: list[Value]) -> list[Value]:
    if type_.is_repacked:
        from ophid.llvm.lanes import out_of_registers

        parts = out_of_registers(integers, type_, parts)
    return without_junk(integers, type_, parts)


def without_junk(integers: Integers, type_: LlvmType, parts: list[Value]) -> list[Value]:
    if type_.register is not VOID:
        return parts
    cleared: list[Value] = []
    for leaf in type_.leaves():
        is_lanes = leaf.type.kind == VECTOR and leaf.type.register is VOID
        each = leaf.type.members[0] if is_lanes else leaf.type
        for first in range(leaf.first, leaf.end, each.scalar_count):
            cleared += integers.cleared(each.bits, parts[first : first + each.scalar_count])
    return cleared
