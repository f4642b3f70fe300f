"""Loop counters that index memory are kept in 64 bits, so that no trip has to extend them."""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import NSW, Value
from ophid.ir.ops import ADD, SEXT, TRUNC
from ophid.ir.types import I32, I64
from ophid.opt.packing import build

MAX_DEPTH: Final = 2  # Sums between the counter and an extension, as in `a[row + i + 1]`.


def widen_counters(fn: Function) -> None:
    """A sum that cannot wrap is the same in 64 bits, so the extension moves out to where the counter starts.

    %i = phi i32 [0, entry], [%j, loop]          %i = phi i64 [0, entry], [%j, loop]
    %p = ptradd %a, (sext %i)              =>    %p = ptradd %a, %i
    %j = add nsw %i, 1                           %j = add nsw %i, 1
    """
    for block in fn.blocks:
        for phi in block.phis.copy():
            step = _step_of(phi) if phi.type is I32 else None
            if step is not None and _is_extended(phi, MAX_DEPTH) and fn.fire("widen"):
                _widen(fn, phi, step)


def _step_of(phi: Value) -> Value | None:
    for arg in phi.args:
        if _is_exact_sum(arg) and arg.args[0] is phi and arg.args[1].is_constant:
            return arg
    return None


def _is_exact_sum(value: Value) -> bool:
    return value.op is ADD and value.flags & NSW != 0 and value.args[0] is not value.args[1]


def _is_extended(value: Value, depth: int) -> bool:
    for user in value.users:
        if user.op is SEXT or (depth > 0 and _is_exact_sum(user) and _is_extended(user, depth - 1)):
            return True
    return False


def _widen(fn: Function, phi: Value, step: Value) -> None:
    block = phi.block
    wide = fn.new_phi(block, I64, phi.loc)
    wide.name = phi.name
    wide_step = _wide_sum(fn, step, phi, wide)
    for edge in block.preds:
        arg = phi.args[edge.index]
        wide.add_arg(wide_step if arg is step else build(fn, edge.source.terminator, SEXT, I64, [arg]))
    _forward(fn, step, wide_step, MAX_DEPTH - 1)
    step.replace_with(fn.insert(step, TRUNC, I32, [wide_step]))
    _forward(fn, phi, wide, MAX_DEPTH)
    narrow = fn.new_value(TRUNC, I32, [wide], 0, None, phi.loc)
    block.prepend(narrow)
    phi.replace_with(narrow)


def _forward(fn: Function, narrow: Value, wide: Value, depth: int) -> None:
    """Use `wide` for the extensions of `narrow`, and of sums that include it."""
    for user in narrow.users.copy():
        if user.op is SEXT:
            user.replace_with(wide)
        elif depth > 0 and _is_exact_sum(user) and _is_extended(user, depth - 1):
            _forward(fn, user, _wide_sum(fn, user, narrow, wide), depth - 1)


def _wide_sum(fn: Function, total: Value, narrow: Value, wide: Value) -> Value:
    other = total.args[1] if total.args[0] is narrow else total.args[0]
    result = fn.insert(total, ADD, I64, [wide, build(fn, total, SEXT, I64, [other])])
    result.flags = NSW
    return result
