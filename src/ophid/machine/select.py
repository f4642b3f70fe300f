"""Instruction selection: greedy, from the last instruction to the first, by the target's rules.

    %a = shl %i, 2
    %p = ptradd %base, %a        =>       %x = load [%base + %i * 4]
    %x = load %p

A rule swallows the operands that its pattern spells out. Those with no other user are dead by the time the
walk reaches them. The result is still SSA.
"""

from ophid.ir.graph import VOLATILE, Block, Value
from ophid.ir.ops import (
    BARRIER,
    BITCAST,
    CHECKED,
    CONST,
    FRAME_STATE,
    FREEZE,
    GUARD,
    INTTOPTR,
    JUMP,
    LANEWISE,
    MACHINE,
    ON_LANES,
    OPAQUE,
    PROJ,
    PTRTOINT,
    SELECT,
    SPLAT,
    STORE,
    SUB,
    TRUNC,
    UNREACHABLE,
    XOR,
    ZEXT,
)
from ophid.ir.states import state_entries
from ophid.ir.types import FLAGS, I1, I32, I64, VOID
from ophid.ir.vectors import lanes
from ophid.machine.checked import finish_checked, overflow_flags
from ophid.machine.lower import is_dead
from ophid.machine.ops import COPY, DEAD_END, EXIT_UNLESS, FENCE, FLAGS_OF, GOTO, PLAIN, Site
from ophid.machine.selector import Selector


def select_instructions(s: Selector, order: list[Block]) -> None:
    for block in reversed(order):
        value = block.last
        while value is not None:
            s.root = value
            if is_dead(value):
                before = value.prev
                value.delete()
            elif value.op.traits & MACHINE or value.op is PROJ or value.op is FRAME_STATE:
                before = value.prev  # A projection is replaced along with its tuple.
            else:
                replacement = _select(s, value)
                before = value.prev  # What was just built comes next.
                value.replace_with(replacement)
            value = before
        for phi in block.phis.copy():
            if not phi.users:
                phi.delete()


def _select(s: Selector, value: Value) -> Value:
    op = value.op
    if op is FLAGS_OF:
        return _select_flags(s, value)
    if op is JUMP or op is UNREACHABLE or op is BARRIER:
        return s.place(s.start(GOTO if op is JUMP else DEAD_END if op is UNREACHABLE else FENCE, VOID, 0))
    if op is GUARD:
        return _select_guard(s, value)
    if op is OPAQUE or op is FREEZE:
        # Unlike `undef`, which may be another register at each use, a copy is one value.
        return s.fn.insert(value, COPY, value.type, [value.args[0]])
    if _is_alias(value):
        return value.args[0]
    is_vector = op.traits & ON_LANES != 0 or (value.args[1] if op is STORE else value).type.is_vector
    replacement = _select_vector(s, value) if is_vector else _by_rule(s, value)
    if op.traits & CHECKED:
        finish_checked(s, replacement)
    elif replacement.op.traits & MACHINE and (value.effects.reads or value.effects.writes):
        replacement.effects = value.effects
        replacement.flags |= value.flags & VOLATILE
    return replacement


def _by_rule(s: Selector, value: Value) -> Value:
    replacement = s.target.select(s, value)
    assert replacement is not None, (
        f"no rule selects {value.op} {value.type} of {[a.type for a in value.args]}"
    )
    return replacement


def _select_vector(s: Selector, value: Value) -> Value:
    type_ = value.type
    s.frame.vector_bits = max(s.frame.vector_bits, type_.bits, value.args[-1].type.bits if value.args else 0)
    if value.op is not SELECT:
        return s.target.select_vector(s, value)
    condition, if_true, if_false = value.args
    mask = s.emit(SPLAT, type_, [s.emit(SUB, I32, [s.fn.const(I32, 0), s.emit(ZEXT, I32, [condition])])])
    choice = s.emit(LANEWISE, type_, [mask, if_true, if_false])
    choice.aux = lanes(SELECT, I32)
    return choice


def _is_alias(value: Value) -> bool:
    op = value.op
    if op is BITCAST:
        return value.type.is_float == value.args[0].type.is_float
    if op is ZEXT:
        return value.args[0].type is I1 and value.type is not I64 and value.args[0].op is not CONST
    return op is TRUNC or op is PTRTOINT or op is INTTOPTR


def _select_flags(s: Selector, root: Value) -> Value:
    """A negation costs nothing: it only flips the condition. `root.cond` counts those so far."""
    condition = root.args[0]
    inverted = root.cond
    while condition.op is XOR and condition.args[1].op is CONST and condition.args[1].imm != 0:
        condition = condition.args[0]
        inverted ^= 1
    flags = overflow_flags(s, condition)
    if flags is None:
        root.set_arg(0, condition)
        flags = _by_rule(s, root)
    flags.cond ^= inverted
    return flags


def _select_guard(s: Selector, guard: Value) -> Value:
    flags = s.fn.insert(guard, FLAGS_OF, FLAGS, [guard.args[0]])
    exit_ = s.fn.insert(guard, EXIT_UNLESS, VOID, [*state_entries(guard.args[1]), flags], guard.imm)
    exit_.aux = Site(PLAIN, guard.symbol)
    s.frame.has_calls = True
    s.frame.exit_entries = max(s.frame.exit_entries, len(exit_.args) - 1)
    return guard.args[2] if len(guard.args) > 2 else exit_
