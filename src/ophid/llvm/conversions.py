"""LLVM's casts."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import BITCAST, FPEXT, FPTRUNC, INTTOPTR, PTRTOINT
from ophid.ir.types import I64, PTR, VOID
from ophid.llvm.integers import Integers
from ophid.llvm.types import FLOAT, INTEGER, POINTER, REFERENCE, LlvmType

CASTS: Final[frozenset[str]] = frozenset(
    """trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast
    addrspacecast""".split()
)


def convert(
    integers: Integers, cast: str, parts: list[Value], source: LlvmType, target: LlvmType
) -> list[Value] | None:
    """None if that cast does not go between these types."""
    emitter = integers.emitter
    if cast == "bitcast":
        if source.kind == POINTER and target.kind == POINTER:
            return parts
        if source.bits != target.bits or not _is_number(source) or not _is_number(target):
            return None
        if source is target:
            return parts
        if source.register is VOID or target.register is VOID:
            from ophid.llvm.lanes import from_bits, to_bits

            return from_bits(integers, target, to_bits(integers, source, parts))
        same = source.register is target.register
        return parts if same else [emitter.pure(BITCAST, target.register, [parts[0]])]
    if source.kind == INTEGER:
        if target.kind == INTEGER:
            widens = (cast == "zext" or cast == "sext") and target.bits > source.bits
            if widens or (cast == "trunc" and target.bits < source.bits):
                return integers.resize(parts, source.bits, target.bits, cast == "sext")
        elif target.kind == FLOAT and (cast == "sitofp" or cast == "uitofp"):
            return integers.to_float(parts, source.bits, target, cast == "sitofp")
        elif target.kind == POINTER and cast == "inttoptr":
            return [emitter.pure(INTTOPTR, PTR, integers.resize(parts, source.bits, 64))]
    elif source.kind == FLOAT:
        if target.kind == INTEGER and (cast == "fptosi" or cast == "fptoui"):
            return integers.from_float(parts, source, target.bits, cast == "fptosi")
        op = FPEXT if target.bits > source.bits else FPTRUNC
        if target.kind == FLOAT and target is not source and cast == op.name:
            if source.register is VOID or target.register is VOID:
                from ophid.llvm.soft_floats import resize

                return resize(integers, parts, source, target)
            return [emitter.pure(op, target.register, [parts[0]])]
    elif source.kind == POINTER and target.kind == INTEGER and (cast == "ptrtoint" or cast == "ptrtoaddr"):
        return integers.resize([emitter.pure(PTRTOINT, I64, [parts[0]])], 64, target.bits)
    elif cast == "addrspacecast" and {source.kind, target.kind} == {POINTER, REFERENCE}:
        return [emitter.pure(BITCAST, target.register, [parts[0]])]
    return None


def _is_number(type_: LlvmType) -> bool:
    return type_.element.kind == INTEGER or type_.element.kind == FLOAT
