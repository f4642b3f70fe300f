"""What intrinsics become: those for memory, the stack and hints here, those for numbers next door."""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import float_value
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.types import I64, PTR, VOID
from ophid.llvm.integer_intrinsics import lower_integer
from ophid.llvm.intrinsic_table import SYSTEM
from ophid.llvm.operands import Operands
from ophid.llvm.types import FLOAT, LlvmType

_DROPPED: Final = frozenset(
    """lifetime.start lifetime.end assume prefetch donothing sideeffect va_end invariant.end
    var.annotation""".split()
)
_COPIES: Final = frozenset(
    """threadlocal.address launder.invariant.group strip.invariant.group ssa.copy arithmetic.fence annotation
    ptr.annotation""".split()
)
_BULK: Final = {
    "memcpy": ops.MEMCPY,
    "memcpy.inline": ops.MEMCPY,
    "memmove": ops.MEMMOVE,
    "memset": ops.MEMSET,
    "memset.inline": ops.MEMSET,
}
_ON_FLOATS: Final = {"sqrt": ops.FSQRT, "fabs": ops.FABS, "fmuladd": ops.FMULADD}
_DIRECT: Final = {
    "va_start": ops.VA_START,
    "va_copy": ops.VA_COPY,
    "stacksave": ops.STACK_SAVE,
    "stackrestore": ops.STACK_RESTORE,
    "trap": ops.TRAP,
    "debugtrap": ops.TRAP,
}


def lower(
    operands: Operands,
    name: str,
    result: LlvmType,
    types: list[LlvmType],
    args: list[list[Value]],
    align: int,
) -> list[Value]:
    """The types have been checked. `align` is what holds for all the pointers."""
    if name in _DROPPED:
        return []
    emitter, integers, fn = operands.emitter, operands.integers, operands.fn
    if name in _BULK:
        size = integers.resize(args[2], types[2].bits, 64)
        bulk = emitter.emit(_BULK[name], VOID, args[0] + args[1] + size)
        bulk.align = align
        bulk.flags = VOLATILE if args[3][0].imm else 0
        return []
    if name in _DIRECT:
        return [emitter.emit(_DIRECT[name], result.register, [parts[0] for parts in args])]
    if name == "ubsantrap":
        return [emitter.emit(ops.TRAP, VOID, [])]
    if name in _COPIES:  # Naming a thread-local has already given this thread's address.
        return args[0]
    if name == "expect" or name == "expect.with.probability":
        if result.register is not VOID and (name == "expect" or _is_probable(args[2][0])):
            operands.expect(args[0][0], args[1][0])
        return args[0]
    if name == "invariant.start":
        return [fn.const(PTR, 0)]
    if name == "is.constant":
        return [fn.boolean(all(part.op is ops.CONST for part in args[0]))]
    if name == "objectsize":  # Unknown: zero as a least size, and all ones as a greatest.
        return integers.const(result.bits, 0 if args[1][0].imm else -1)
    if name == "ptrmask":  # As a step from the pointer, which keeps it in the same object.
        address = emitter.pure(ops.PTRTOINT, I64, [args[0][0]])
        masked = emitter.binary(ops.AND, address, integers.resize(args[1], types[1].bits, 64)[0])
        return [emitter.pure(ops.PTRADD, PTR, [args[0][0], emitter.binary(ops.SUB, masked, address)])]
    if name in SYSTEM:
        from ophid.llvm.system_intrinsics import lower_system

        return lower_system(integers, name, result, types, args)
    if name in _ON_FLOATS and result.register is not VOID:
        return [emitter.pure(_ON_FLOATS[name], result.register, [parts[0] for parts in args])]
    if types[0].kind == FLOAT:
        from ophid.llvm.float_intrinsics import lower_float

        return lower_float(integers, name, result, types, args)
    return lower_integer(integers, name, result.bits, types[0].bits, args)


def _is_probable(probability: Value) -> bool:
    return (
        probability.op is ops.CONST
        and probability.type.is_float
        and float_value(probability.imm, probability.type) > 0.9
    )
