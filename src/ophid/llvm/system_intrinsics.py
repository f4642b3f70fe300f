"""Intrinsics that reach the stack, the CPU or the C library. Their types have been checked."""

from typing import Final

from ophid.ir.effects import ANY_EFFECTS, MEMORY
from ophid.ir.graph import NO_RETURN, RETURNS_TWICE, WILL_RETURN, Value
from ophid.ir.ops import ADD, INTTOPTR, PTRADD, PTRTOINT
from ophid.ir.types import I32, I64, PTR
from ophid.llvm.integers import Integers
from ophid.llvm.soft_floats import resize
from ophid.llvm.types import LlvmType

_JUMP_BUFFER_SIZE: Final = 512  # At least glibc's `jmp_buf`.
_MAX_FRAMES: Final = 256
_HINTS: Final = {0: "nop", 1: "yield"}


def lower_system(
    ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[list[Value]]
) -> list[Value]:
    emitter, pointer, void = ints.emitter, ints.types.pointer, ints.types.void
    if name == "frameaddress" or name == "returnaddress":
        (record,) = ints.call_primitive("frame_address", pointer, [], [])
        for _ in range(min(args[0][0].imm, _MAX_FRAMES)):
            record = emitter.load(PTR, record, 8)
        return [record if name == "frameaddress" else emitter.load(PTR, emitter.offset(record, 8), 8)]
    if name == "get.rounding" or name == "flt.rounds":
        return ints.resize(
            ints.call_primitive("rounding_mode", ints.types.integer(32), [], []), 32, result.bits
        )
    if name == "clear_cache":
        return ints.call_library("__clear_cache", void, types, args, ANY_EFFECTS)
    if name == "convert.from.fp16":
        return resize(ints, ints.resize(args[0], types[0].bits, 16), ints.types.half, result)
    if name == "load.relative":
        entry = emitter.pure(PTRADD, PTR, args[0] + ints.resize(args[1], types[1].bits, 64, True))
        distance = ints.resize([emitter.load(I32, entry, 4)], 32, 64, True)
        number = ints.binary(ADD, 64, [emitter.pure(PTRTOINT, I64, args[0][:1])], distance)
        return [emitter.pure(INTTOPTR, PTR, number)]  # It is in another object than the table.
    if name.startswith("eh.sjlj."):
        return _jump(ints, name == "eh.sjlj.setjmp", result, args[0][0])
    instruction = _HINTS.get(args[0][0].imm, "nop") if name.endswith(".hint") else name.rpartition(".")[2]
    return ints.call_primitive(f"asm.{instruction}", void, [], [])


def _jump(ints: Integers, saves: bool, result: LlvmType, buffer: Value) -> list[Value]:
    """`__builtin_setjmp` has only five words, so one of them points to a real `jmp_buf` in the frame."""
    emitter, types = ints.emitter, ints.types
    integer, link = types.integer(32), emitter.offset(buffer, 8)
    if saves:
        state = emitter.slot(_JUMP_BUFFER_SIZE, 16)
        emitter.store(link, state, 8, MEMORY)
        returned = ints.call_library("_setjmp", integer, [types.pointer], [[state]], ANY_EFFECTS)
    else:
        args = [[emitter.load(PTR, link, 8)], ints.const(32, 1)]
        returned = ints.call_library("_longjmp", types.void, [types.pointer, integer], args, ANY_EFFECTS)
    call = emitter.block.terminator
    call.flags = call.flags & ~WILL_RETURN | (RETURNS_TWICE if saves else NO_RETURN)
    return ints.resize(returned, 32, result.bits) if saves else []
