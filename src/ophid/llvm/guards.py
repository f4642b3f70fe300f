"""How guards and frame states (`ir/states.py`) are spelled in LLVM text: as calls to reserved functions.

    %s = call ptr (i64, ...) @ophid.state(i64 TAG, i32 %a, ptr %outer_state)
    call void @ophid.guard(i1 %ok, ptr %s, ptr @handler, i64 EXIT)
    %q = call ptr @ophid.guard.ptr(i1 %ok, ptr %s, ptr @handler, i64 EXIT, ptr %p)
    call void @ophid.poll(i1 %ok, ptr %s, ptr @handler, i64 EXIT)    ; A guard with `LOOP_ENTRY`.

LLVM lets only its own intrinsics make tokens, so a state passes for a `ptr`. The declarations of these
functions are not symbols of the module.
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, Value
from ophid.ir.ops import ADDR, CONST, FRAME_STATE, GUARD
from ophid.ir.primitives import PREFIX
from ophid.ir.types import PTR, STATE, VOID, Type

STATE_NAME: Final = "ophid.state"
GUARD_NAME: Final = "ophid.guard"
POLL_NAME: Final = "ophid.poll"
HEADER_PREFIX: Final = "ophid.header."  # Starts the name of the `!tbaa` type of a heap that `is_header`.
REF_SPELLING: Final = "ptr addrspace(1)"  # The type `ref`; a `bitcast` to or from it is an `addrspacecast`.

USAGE: Final = (
    "expected `ptr @ophid.state(i64 TAG, ...)` or `@ophid.guard(i1, ptr STATE, ptr @HANDLER, i64 EXIT)`, "
    "with a constant tag, handler and exit; `@ophid.guard.TYPE` takes and returns one more value"
)


def is_reserved(name: str) -> bool:
    return name in (STATE_NAME, GUARD_NAME, POLL_NAME) or name.startswith((GUARD_NAME + ".", PREFIX))


def guard_name(result: Type, flags: int) -> str:
    if result is not VOID:
        return f"{GUARD_NAME}.{result.name}"
    return POLL_NAME if flags & LOOP_ENTRY else GUARD_NAME


def from_call(fn: Function, name: str, result: Type, args: list[Value], loc: int) -> Value | None:
    """The instruction, in no block yet, that a call to a reserved name spells. If None, report `USAGE`.

    The verifier checks the types of the operands.
    """
    if name == STATE_NAME:
        if result is not PTR or len(args) == 0 or args[0].op is not CONST:
            return None
        return fn.new_value(FRAME_STATE, STATE, args[1:], args[0].imm, None, loc)
    flags = LOOP_ENTRY if name == POLL_NAME else 0
    if name != guard_name(result, flags) or len(args) != (4 if result is VOID else 5):
        return None
    handler, exit_number = args[2], args[3]
    if handler.op is not ADDR or handler.imm != 0 or exit_number.op is not CONST:
        return None
    guard = fn.new_value(GUARD, result, args[:2] + args[4:], exit_number.imm, handler.symbol, loc)
    guard.flags = flags
    return guard
