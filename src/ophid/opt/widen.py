"""Loop counters that index memory are kept in 64 bits, so that no trip has to extend them."""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import NSW, NUW, Value
from ophid.ir.ops import ADD, CONST, MUL, SEXT, SHL, SUB, TRUNC, ZEXT, Op
from ophid.ir.types import I32, I64
from ophid.opt.packing import build

MAX_DEPTH: Final = 3  # Operations between the counter and an extension, as in `a[row + 3 * i + 1]`.


def widen_counters(fn: Function) -> None:
    """A sum that cannot wrap is the same in 64 bits, so the extension moves out to where the counter starts.

    %i = phi i32 [0, entry], [%j, loop]          %i = phi i64 [0, entry], [%j, loop]
    %p = ptradd %a, (sext %i)              =>    %p = ptradd %a, %i
    %j = add nsw %i, 1                           %j = add nsw %i, 1

    `sext` needs `nsw`, and `zext` needs `nuw`. A counter that is never negative serves both.
    """
    for block in fn.blocks:
        for phi in block.phis.copy():
            step = _step_of(phi) if phi.type is I32 else None
            if step is None:
                continue
            serves_both = _is_never_negative(phi, step)
            for kind in (SEXT, ZEXT):
                if (serves_both or _is_exact(step, kind)) and _wants(phi, step, kind) and fn.fire("widen"):
                    _widen(fn, phi, step, [SEXT, ZEXT] if serves_both else [kind])
                    break


def _step_of(phi: Value) -> Value | None:
    """The sum that comes back to `phi`, if what it adds seems to come from outside the loop."""
    for arg in phi.args:
        if arg.op is ADD and (arg.args[0] is phi or arg.args[1] is phi):
            source = arg.args[1 if arg.args[0] is phi else 0].block
            if source is not phi.block and source is not arg.block:
                return arg
    return None


def _is_never_negative(phi: Value, step: Value) -> bool:
    numbers = [arg for arg in phi.args + step.args if arg is not step and arg is not phi]
    return step.flags & NSW != 0 and all(each.op is CONST and each.imm >= 0 for each in numbers)


def _promise(kind: Op) -> int:
    return NSW if kind is SEXT else NUW


def _is_exact(value: Value, kind: Op) -> bool:
    """Whether extending its operands is as good as extending its result."""
    op = value.op
    is_linear = op is ADD or op is SUB or op is MUL or (op is SHL and value.args[1].op is CONST)
    return is_linear and value.flags & _promise(kind) != 0 and value.args[0] is not value.args[1]


def _wants(phi: Value, step: Value, kind: Op) -> bool:
    return _is_extended(phi, kind, MAX_DEPTH) or _is_extended(step, kind, MAX_DEPTH)


def _is_extended(value: Value, kind: Op, depth: int) -> bool:
    for user in value.users:
        if user.op is kind or (depth > 0 and _is_exact(user, kind) and _is_extended(user, kind, depth - 1)):
            return True
    return False


def _widen(fn: Function, phi: Value, step: Value, kinds: list[Op]) -> None:
    """`kinds` are the extensions that the wide counter stands for."""
    block = phi.block
    wide = fn.new_phi(block, I64, phi.loc)
    wide.name = phi.name
    wide_step = _wide_copy(fn, step, phi, wide, kinds[0])
    for edge in block.preds:
        arg = phi.args[edge.index]
        wide.add_arg(wide_step if arg is step else build(fn, edge.source.terminator, kinds[0], I64, [arg]))
    for kind in kinds:
        _forward(fn, step, wide_step, kind, MAX_DEPTH)
    step.replace_with(fn.insert(step, TRUNC, I32, [wide_step]))
    for kind in kinds:
        _forward(fn, phi, wide, kind, MAX_DEPTH)
    narrow = fn.new_value(TRUNC, I32, [wide], 0, None, phi.loc)
    block.prepend(narrow)
    phi.replace_with(narrow)


def _forward(fn: Function, narrow: Value, wide: Value, kind: Op, depth: int) -> None:
    """Use `wide` for the extensions of `narrow`, and of the arithmetic on it."""
    for user in narrow.users.copy():
        if user.op is kind:
            user.replace_with(wide)
        elif depth > 0 and _is_exact(user, kind) and _is_extended(user, kind, depth - 1):
            _forward(fn, user, _wide_copy(fn, user, narrow, wide, kind), kind, depth - 1)


def _wide_copy(fn: Function, model: Value, narrow: Value, wide: Value, kind: Op) -> Value:
    args = [wide if arg is narrow else build(fn, model, kind, I64, [arg]) for arg in model.args]
    copy = fn.insert(model, model.op, I64, args)
    copy.flags = _promise(kind)
    return copy
