"""The mechanics of inlining one call. `inline.py` decides which."""

from ophid.ir.cfg import append_jump, split_after
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import NO_BUILTIN, Value
from ophid.ir.ops import MEMCPY, RET
from ophid.ir.types import I64, VOID
from ophid.opt.copying import Copier
from ophid.opt.slots import byval_params, new_slot, slots_of


def splice(fn: Function, call: Value, callee: Function, inner_calls: list[Value]) -> list[Value]:
    """Replace `call` by as much of the callee's body as its constant arguments leave.

    Returns the copies of `inner_calls` that have become direct. It may leave blocks unreachable.
    """
    copier = Copier(fn)
    for index, param in enumerate(callee.params):
        copier.values[param.id] = call.args[index + 1]
    for param, size, align in byval_params(callee):
        slot = copier.values[param.id] = new_slot(fn, size, align, param)
        fn.insert(call, MEMCPY, VOID, [slot, call.args[param.imm + 1], fn.const(I64, size)])
    if callee.entry.terminator.op is RET:
        copier.copy_instructions(callee.entry, call.block, call)
        call.replace_results(copier.translate(callee.entry.terminator.args))
    else:
        call.replace_results(_copy_blocks(fn, call, callee, copier))
    call.delete()
    for slot in copier.translate(slots_of(callee)):
        slot.unlink()
        fn.entry.prepend(slot)
    now_direct = []
    for inner in inner_calls:
        copy = copier.values.get(inner.id)
        if copy is not None:
            copy.flags |= callee.flags & NO_BUILTIN
            if callee_of(inner) is None and callee_of(copy) is not None:
                now_direct.append(copy)
    return now_direct


def _copy_blocks(fn: Function, call: Value, callee: Function, copier: Copier) -> list[Value]:
    """Returns the results."""
    tail = split_after(fn, call)
    results = [fn.new_phi(tail, type_, call.loc) for type_ in callee.signature.result_types]
    copier.copy_region(callee.entry, call.block, {block.id for block in callee.blocks})
    for block in copier.blocks.values():
        last = block.terminator
        if last.op is RET:
            append_jump(fn, block, tail, last.loc)
            for index, result in enumerate(results):
                result.add_arg(last.args[index])
            last.delete()
    return results
