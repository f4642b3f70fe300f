"""Integers of odd widths at calls and returns, where the bits above them are junk and not our zeros."""

from ophid.ir.graph import Value
from ophid.ir.signature import SIGNEXT, Param
from ophid.ir.types import VOID
from ophid.llvm.integers import Integers
from ophid.llvm.types import LlvmType


def to_outside(integers: Integers, type_: LlvmType, param: Param, parts: list[Value]) -> list[Value]:
    return integers.signed(type_.bits, parts) if param.attributes & SIGNEXT else parts


def from_outside(integers: Integers, type_: LlvmType, parts: list[Value]) -> list[Value]:
    if type_.register is not VOID:
        return parts
    cleared: list[Value] = []
    for leaf in type_.leaves():
        cleared += integers.cleared(leaf.type.bits, parts[leaf.first : leaf.end])
    return cleared
