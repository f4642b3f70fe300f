"""Checked arithmetic: by the CPU's overflow flag where it has one, otherwise by wider arithmetic.

%t = sadd_checked %a, %b              %r = add %a, %b
%r = proj %t, 0             =>        %f = side_flags      ; "overflow"
guard (not (proj %t, 1))              exit_unless %f       ; with the condition inverted
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import (
    ASHR,
    CHECKED,
    CONST,
    FRAME_STATE,
    MUL,
    NE,
    PROJ,
    SEXT,
    SMULH,
    TRUNC,
    UMULH,
    XOR,
    ZEXT,
    is_signed_checked,
    unchecked,
)
from ophid.ir.types import FLAGS, I1, I64
from ophid.machine.ops import SIDE_FLAGS
from ophid.machine.selector import Selector

_QUICK_FACTORS: Final = (2, 3, 4, 5, 8, 9)  # The product takes one cycle, and need not wait for the test.


def expand_checked(s: Selector, x: Value, y: Value) -> Value | None:
    op, type_ = s.root.op, x.type
    if s.target.sets_overflow_flag(op, type_.bits):
        if unchecked(op) is MUL and y.op is CONST and y.imm in _QUICK_FACTORS:
            for product in [user for user in s.root.users if user.imm == 0]:
                product.replace_with(s.emit(MUL, type_, [x, y]))
        return None
    is_signed, plain = is_signed_checked(op), unchecked(op)
    if type_ is I64:
        assert plain is MUL, "every CPU flags the overflow of a 64-bit sum"
        result = s.emit(MUL, I64, [x, y])
        high = s.emit(SMULH if is_signed else UMULH, I64, [x, y])
        overflow = s.emit(NE, I1, [high, s.binary(ASHR, result, 63) if is_signed else s.fn.const(I64, 0)])
    else:
        extend = SEXT if is_signed else ZEXT
        exact = s.emit(plain, I64, [s.emit(extend, I64, [x]), s.emit(extend, I64, [y])])
        result = s.emit(TRUNC, type_, [exact])
        overflow = s.emit(NE, I1, [exact, s.emit(extend, I64, [result])])
    s.root.replace_results([result, overflow])
    return result


def overflow_flags(s: Selector, condition: Value) -> Value | None:
    """The flags for a condition that is the overflow of arithmetic just above, with no code in between."""
    if condition.op is not PROJ or not condition.args[0].op.traits & CHECKED:
        return None
    between = s.root.prev
    while between is not None and between is not condition.args[0]:
        is_spent = between.op is XOR and len(between.users) == 1 and between.users[0] is s.root
        if (
            not (between.op is PROJ and between.args[0] is condition.args[0])
            and between.op is not FRAME_STATE
        ):
            if not is_spent:
                return None
        between = between.prev
    return None if between is None else s.fn.insert(s.root, SIDE_FLAGS, FLAGS, [between])


def finish_checked(s: Selector, instruction: Value) -> None:
    """Hand the users of the root's results to the instruction that was selected for it."""
    for user in s.root.users.copy():
        if user.op is SIDE_FLAGS:
            user.cond ^= instruction.cond  # So far it only said whether it is inverted.
        elif user.imm == 0:
            user.replace_with(instruction)
        elif user.users:
            flags = s.place(s.start(SIDE_FLAGS, FLAGS, instruction.width))
            flags.cond = instruction.cond
            flags.add_arg(instruction)
            truth = s.start(s.target.flags_to_bool, I1, 32)
            truth.add_arg(flags)
            user.replace_with(s.place(truth))
        else:
            user.delete()


def detach_side_flags(fn: Function) -> None:
    """Their operand kept the arithmetic alive and in place, but is no use of its register."""
    for block in fn.blocks:
        value = block.first
        while value is not None:
            if value.op is SIDE_FLAGS:
                value.drop_args()
            value = value.next
