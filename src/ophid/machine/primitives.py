"""What the targets' expansions of primitives share. See `ir/primitives.py`."""

from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ADD, PTRADD, SELECT, SEXT, SLT
from ophid.ir.types import I32, I64, PTR, VOID, Type
from ophid.machine.ops import MachineOp
from ophid.machine.selector import Selector


def place(
    s: Selector, op: MachineOp, type_: Type = VOID, args: tuple[Value, ...] = (), width: int = 0
) -> Value:
    instruction = s.fn.insert(s.root, op, type_, list(args))
    instruction.width = width
    return instruction


def plain_access(s: Selector, type_: Type, args: list[Value]) -> list[Value]:
    """An ordinary load or store, which stays whole and in its place."""
    access = s.load(type_, args[0], 0) if len(args) == 1 else s.store(args[0], 0, args[1])
    access.flags, access.effects = VOLATILE, ANY_EFFECTS
    return [access]


def next_argument(
    s: Selector, va_list: Value, type_: Type, cursor_at: int, end: int, saved_at: int, stack_at: int
) -> list[Value]:
    """`va_arg`. The list has a cursor, which counts up to `end` from a pointer into the saved registers,
    and a pointer to the arguments on the stack. The `_at` parameters say where those three are."""
    cursor, stack = s.load(I32, va_list, cursor_at), s.load(PTR, va_list, stack_at)
    is_saved = s.binary(SLT, cursor, end)
    saved = s.emit(PTRADD, PTR, [s.load(PTR, va_list, saved_at), s.emit(SEXT, I64, [cursor])])
    onward = s.binary(ADD, cursor, 16 if type_.is_float else 8)
    s.store(va_list, cursor_at, s.emit(SELECT, I32, [is_saved, onward, cursor]))
    s.store(va_list, stack_at, s.emit(SELECT, PTR, [is_saved, stack, s.offset(stack, 8)]))
    return [s.load(type_, s.emit(SELECT, PTR, [is_saved, saved, stack]), 0)]
