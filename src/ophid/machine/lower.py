"""Lowering: rewrite, from last to first, what no CPU selects directly. See `lower.rules`."""

from ophid.ir.function import Function, calls_setjmp
from ophid.ir.graph import Block, Value
from ophid.ir.module import FOR_LIBRARY
from ophid.ir.ops import (
    ALLOCA,
    CALL,
    CONST,
    GUARD,
    MACHINE,
    PTRADD,
    RET,
    SLOT,
    THREAD_ADDR,
    UNREACHABLE,
    VA_START,
)
from ophid.ir.signature import BYVAL
from ophid.machine import lower_rules
from ophid.machine.calls import (
    lower_call,
    lower_parameters,
    lower_return,
    lower_tail_call,
    lower_thread_address,
)
from ophid.machine.frame import MAX_FRAME, STACK_ALIGN
from ophid.machine.ops import INCOMING
from ophid.machine.selector import Selector
from ophid.machine.stack import aligned_area, lower_alloca


def lower(s: Selector, order: list[Block], optimizes: bool) -> None:
    s.may_tail_call = optimizes and not _lends_its_frame(s.fn)
    _lower_slots(s)
    if s.fn.signature.has_quads:
        from ophid.machine.quads import pack_own_quads

        pack_own_quads(s)
    lower_parameters(s)
    if s.result_pointer is not None:
        _refuse_guards(s)
    for block in reversed(order):
        value = block.last
        while value is not None:
            s.root = value
            is_spent = is_dead(value) or _lower_one(s, value)
            before = value.prev  # What was just built comes next.
            if is_spent:
                value.delete()
            value = before


def is_dead(value: Value) -> bool:
    if value.users or value.is_required:
        return False
    return not value.op.traits & MACHINE or value.op is INCOMING


def _lends_its_frame(fn: Function) -> bool:
    """Whether a callee might use this function's stack, or come back to it with `longjmp`."""
    if fn.entry.has(SLOT) or fn.find(ALLOCA) or fn.find(VA_START) or calls_setjmp(fn):
        return True
    return any(param.attributes & BYVAL for param in fn.signature.params)


def _lower_slots(s: Selector) -> None:
    """First, so that every use sees a constant, and constant offsets fold into it."""
    total = 0
    for value in s.fn.entry.instructions():
        s.root = value
        if value.op is SLOT and value.users:
            total += value.imm + max(value.align, STACK_ALIGN)
            if total > MAX_FRAME:
                raise s.module.error(
                    value.loc, f"the stack frame of {s.fn} is larger than the limit of 1 GiB"
                )
            value.replace_with(aligned_area(s, max(value.imm, 1), value.align))


def _refuse_guards(s: Selector) -> None:
    for block in s.fn.blocks:
        for value in block.instructions():
            if value.op is GUARD:
                raise s.module.error(value.loc, "a function with guards must return its result in registers")


def _lower_one(s: Selector, value: Value) -> bool:
    """Returns whether it has been replaced."""
    op = value.op
    if op.traits & MACHINE:
        return False
    if op is CALL:
        lower_call(s, value)
    elif op is RET:
        if not lower_tail_call(s, value):
            lower_return(s, value)
    elif op is UNREACHABLE:
        return lower_tail_call(s, value)
    elif op is ALLOCA:
        lower_alloca(s, value)
        return not value.users
    elif op is THREAD_ADDR and s.module.flags & FOR_LIBRARY and "exec" not in value.symbol.thread_model:
        lower_thread_address(s, value)
    elif op is PTRADD:
        base, offset = value.args
        if offset.op is not CONST or not s.is_within(base, offset.imm):
            return False
        value.replace_uses(s.offset(base, offset.imm))
    else:
        replacement = lower_rules.select(s, value)
        if replacement is None:
            return False
        value.replace_uses(replacement)
    return True
