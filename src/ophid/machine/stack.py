"""Stack memory. The frame is never realigned: an object that needs more is padded, and found by masking."""

from ophid.ir.graph import PROTECT_ALWAYS, PROTECT_STACK, Value
from ophid.ir.module import FRAME_POINTERS
from ophid.ir.ops import ADD, ALLOCA, AND, INTTOPTR, PTRTOINT
from ophid.ir.types import I64, PTR
from ophid.machine.frame import STACK_ALIGN, StackArea
from ophid.machine.selector import Selector


def aligned_area(s: Selector, size: int, align: int) -> Value:
    area = s.frame.new_area(size + max(0, align - STACK_ALIGN), min(align, STACK_ALIGN))
    return _align_pointer(s, s.stack_address(area), align)


def lower_alloca(s: Selector, alloca: Value) -> None:
    """Round the size in place, since the stack pointer must stay aligned."""
    s.frame.grows = True
    padding = max(alloca.align, STACK_ALIGN) - 1
    alloca.set_arg(0, s.binary(AND, s.binary(ADD, alloca.args[0], padding), -STACK_ALIGN))
    if alloca.align > STACK_ALIGN:
        padded = s.fn.insert(alloca, ALLOCA, PTR, [alloca.args[0]])
        alloca.replace_uses(_align_pointer(s, padded, alloca.align))


def complete_frame(s: Selector) -> None:
    """Add what the build asks of each frame, now that the function's own needs are known."""
    frame, flags, registers = s.frame, s.fn.flags, s.target.registers
    if flags & PROTECT_ALWAYS or (flags & PROTECT_STACK and (frame.areas or frame.grows)):
        frame.canary = StackArea("canary", 8, 8)
        frame.has_calls = True
    # Where the allocator is never given the frame pointer, every caller has one already.
    if s.module.flags & FRAME_POINTERS and registers.is_preserved(registers.frame_pointer):
        frame.grows = True


def _align_pointer(s: Selector, pointer: Value, align: int) -> Value:
    if align <= STACK_ALIGN:
        return pointer
    number = s.emit(PTRTOINT, I64, [pointer])
    return s.emit(INTTOPTR, PTR, [s.binary(AND, s.binary(ADD, number, align - 1), -align)])
