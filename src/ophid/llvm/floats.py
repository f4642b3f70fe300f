"""Arithmetic and comparison of one float. The formats that the IR lacks are left to `soft_floats.py`."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import FNEG, OPS, Op
from ophid.ir.types import VOID
from ophid.llvm.integers import Integers
from ophid.llvm.types import LlvmType


def by_name(names: str, prefix: str = "") -> dict[str, Op]:
    """Our operations, for the names that LLVM shares with us."""
    ours = {op.name: op for op in OPS}
    return {name: ours[prefix + name] for name in names.split()}


FLOAT_ARITHMETIC: Final[frozenset[str]] = frozenset(["fadd", "fsub", "fmul", "fdiv", "frem", "fneg"])
FLOAT_TESTS: Final[dict[str, Op]] = by_name("oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge", "f")
_OPS: Final = by_name("fadd fsub fmul fdiv")
_LIBM_SUFFIXES: Final = {32: "f", 64: "", 80: "l", 128: "f128"}


def compute(ints: Integers, opcode: str, type_: LlvmType, a: list[Value], b: list[Value]) -> list[Value]:
    if opcode == "frem":
        return call_libm(ints, "fmod", type_, [type_, type_], [a, b])
    if type_.register is VOID:
        from ophid.llvm import soft_floats

        return soft_floats.compute(ints, opcode, type_, a, b)
    if opcode == "fneg":
        return [ints.emitter.pure(FNEG, type_.register, [a[0]])]
    return [ints.emitter.binary(_OPS[opcode], a[0], b[0])]


def compare(ints: Integers, test: str, type_: LlvmType, a: list[Value], b: list[Value]) -> Value:
    if test not in FLOAT_TESTS:
        return ints.emitter.fn.boolean(test == "true")
    if type_.register is VOID:
        from ophid.llvm import soft_floats

        return soft_floats.compare(ints, test, type_, a, b)
    return ints.emitter.binary(FLOAT_TESTS[test], a[0], b[0])


def libm_name(name: str, type_: LlvmType) -> str:
    return name + _LIBM_SUFFIXES[type_.bits]


def call_libm(
    ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[list[Value]]
) -> list[Value]:
    """The function of this name for the first argument's format."""
    if types[0].bits == 16:
        from ophid.llvm import soft_floats

        return soft_floats.in_double(ints, name, result, types, args)
    return ints.call_library(libm_name(name, types[0]), result, types, args)
