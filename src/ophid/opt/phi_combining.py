"""Moves an operation across a phi, in whichever direction leaves fewer of them.

phi [%a + 1, left], [%b + 1, right]        =>    (phi [%a, left], [%b, right]) + 1
(phi [2, left], [%b, right]) * 4           =>    phi [8, left], [%b * 4, right]

Sinking needs two inputs that are not constants, and raising allows only one, so neither undoes the other.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Block, Value
from ophid.ir.ops import CONST, LOAD, MAY_TRAP, PTRADD, PURE, SEXT, SLOT, TRUNC, ZEXT

RULES: Final = ("narrow_phi", "pointer_phi", "raise_into_phi", "sink_load", "sink_operation")
MAX_MOVES: Final = 8  # For each phi of a block.
WINDOW: Final = 16  # How many instructions a load may move down.


def combine_phis(fn: Function, block: Block) -> None:
    """`block` must not be a loop's header, whose phis are better left as plain counters."""
    pending = block.phis.copy()
    for _ in range(MAX_MOVES * len(pending)):
        if not pending:
            return
        phi = pending.pop()
        if phi.users:
            new = _sink(fn, phi) or _narrow(fn, phi) or _raise(fn, phi)
            if new is not None:
                pending.append(new)


def restore_pointers(fn: Function, block: Block) -> None:
    """For a loop's header: a phi that only carries pointers as integers becomes a phi of pointers."""
    for phi in block.phis.copy():
        if len(phi.users) != 1 or phi.users[0].op is not ops.INTTOPTR:
            continue
        if all(arg.op is ops.PTRTOINT for arg in phi.args) and fn.fire("pointer_phi"):
            pointer = _new_phi(fn, phi, [arg.args[0] for arg in phi.args])
            phi.users[0].replace_with(pointer)
            _delete_with_inputs(phi)


def _sink(fn: Function, phi: Value) -> Value | None:
    """Returns the phi to look at next, or None if nothing moved. So do `_narrow` and `_raise`."""
    model, inputs = phi.args[0], phi.args
    if model.op is not LOAD and (not model.op.traits & PURE or not model.args):
        return None
    varying = -1  # Only one operand may: two phis for one would take another register.
    for edge in phi.block.preds:
        each = inputs[edge.index]
        if not _is_near(each, edge.source) or len(each.users) != 1 or not _is_like(each, model):
            return None
        for index, arg in enumerate(each.args):
            if arg is not model.args[index]:
                if varying not in (-1, index) or not _can_merge(arg, model.args[index]):
                    return None
                varying = index
    if any(arg.block is phi.block for arg in model.args):
        return None
    if not fn.fire("sink_load" if model.op is LOAD else "sink_operation"):
        return None
    args, merged = model.args.copy(), phi
    if varying >= 0:
        merged = args[varying] = _new_phi(fn, phi, [each.args[varying] for each in inputs])
    sunk = fn.copy_of(model, args)
    for each in inputs:
        sunk.flags &= each.flags
        sunk.align = min(sunk.align, each.align)
    _replace_phi(phi, sunk)
    return merged


def _is_near(value: Value, source: Block) -> bool:
    """From further up it might sink into a loop, or past a write."""
    is_just_above = len(source.preds) == 1 and source.preds[0].source is value.block
    return value.block is source or (is_just_above and value.op is not LOAD)


def _is_like(value: Value, model: Value) -> bool:
    if value.op is not model.op or value.imm != model.imm:
        return False
    return value.op is not LOAD or (value.effects is model.effects and _can_sink(value))


def _can_sink(load: Value) -> bool:
    below = load.next
    for _ in range(WINDOW):
        if below is None:
            return not load.flags & VOLATILE
        if below.effects.writes or below.flags & VOLATILE:
            break
        below = below.next
    return False


def _can_merge(one: Value, other: Value) -> bool:
    return one.type is other.type and one.type.bits > 0 and not _is_fixed(one) and not _is_fixed(other)


def _is_fixed(value: Value) -> bool:
    """Behind a phi, a constant would no longer fold, and a slot could no longer be promoted."""
    return value.is_constant or (value.args[0] if value.op is PTRADD else value).op is SLOT


def _narrow(fn: Function, phi: Value) -> Value | None:
    """phi [zext %a], [zext %b], [7]    =>    zext (phi [%a], [%b], [7])"""
    extensions = [each for each in phi.args if each.op is not CONST]
    if len(extensions) < 2 or (extensions[0].op is not ZEXT and extensions[0].op is not SEXT):
        return None
    op, narrow = extensions[0].op, extensions[0].args[0].type
    inputs = []
    for edge in phi.block.preds:
        each = phi.args[edge.index]
        if each.op is CONST:
            inputs.append(fn.const(narrow, each.imm))
            if fold(fn, op, phi.type, [inputs[-1]], 0) is not each:
                return None
        elif (
            each.op is op
            and each.args[0].type is narrow
            and len(each.users) == 1
            and each.args[0].op is not LOAD
        ):
            inputs.append(each.args[0])  # A load extends for free.
        else:
            return None
    if not fn.fire("narrow_phi"):
        return None
    merged = _new_phi(fn, phi, inputs)
    _replace_phi(phi, fn.new_value(op, phi.type, [merged], 0, None, phi.loc))
    return merged


def _raise(fn: Function, phi: Value) -> Value | None:
    user = phi.users[0]
    if len(phi.users) != 1 or user.block is not phi.block or user.type.bits == 0:
        return None
    if user.op.traits & (PURE | MAY_TRAP) != PURE or any(
        arg is not phi and not arg.is_constant for arg in user.args
    ):
        return None
    if user.op is PTRADD or (user.op.traits & ops.COMPARES and not _decides_data(user, phi)):
        return None  # They belong with their access or their branch.
    inputs, unfolded = [], -1
    for edge in phi.block.preds:
        folded = _folded(fn, user, phi, phi.args[edge.index])
        if folded is None:
            if unfolded >= 0 or len(edge.source.succs) > 1:
                return None
            unfolded = edge.index
        inputs.append(folded or phi)
    if not fn.fire("raise_into_phi"):
        return None
    if unfolded >= 0:
        inputs[unfolded] = fn.copy_of(user, _operands(user, phi, phi.args[unfolded]))
        inputs[unfolded].place_before(phi.block.preds[unfolded].source.terminator)
    merged = _new_phi(fn, user, inputs)
    user.replace_with(merged)
    _delete_with_inputs(phi)
    return merged


def _decides_data(compare: Value, phi: Value) -> bool:
    """Whether it folds on every edge, and nothing chooses by it."""
    is_tested = any(
        user.op is ops.BR or user.op is ops.SELECT or user.op is ops.GUARD for user in compare.users
    )
    return not is_tested and all(arg.op is CONST for arg in phi.args)


def _folded(fn: Function, user: Value, phi: Value, arg: Value) -> Value | None:
    if arg.is_constant:
        return fold(fn, user.op, user.type, _operands(user, phi, arg), user.imm)
    op = user.op
    undoes = (
        (op is TRUNC and (arg.op is ZEXT or arg.op is SEXT))
        or (op is ops.INTTOPTR and arg.op is ops.PTRTOINT)
        or (op is ops.BITCAST and arg.op is ops.BITCAST)
    )
    return arg.args[0] if undoes and arg.args[0].type is user.type else None


def _operands(user: Value, phi: Value, arg: Value) -> list[Value]:
    return [arg if each is phi else each for each in user.args]


def _new_phi(fn: Function, model: Value, inputs: list[Value]) -> Value:
    phi = fn.new_phi(model.block, inputs[0].type, model.loc)
    phi.name = model.name
    for each in inputs:
        phi.add_arg(each)
    return phi


def _replace_phi(phi: Value, instruction: Value) -> None:
    phi.block.prepend(instruction)
    phi.replace_uses(instruction)
    _delete_with_inputs(phi)


def _delete_with_inputs(phi: Value) -> None:
    inputs = phi.args
    phi.delete()
    for each in inputs:
        if not each.users and (each.op is LOAD or each.op.traits & PURE) and not each.is_required:
            each.delete()
