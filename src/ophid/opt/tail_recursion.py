"""A function that ends by calling itself is a loop."""

from typing import Final

from ophid.ir import ops
from ophid.ir.cfg import append_jump, cut_off, remove_unreachable, split_after
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import RETURNS_TWICE, Block, Value
from ophid.ir.ops import ALLOCA, CALL, GUARD, JUMP, RET, SLOT, Op
from ophid.ir.types import TUPLE, VOID
from ophid.opt.slots import byval_params

# The operations that may be done in any order, and the operand that leaves the other as it is.
IDENTITIES: Final[dict[Op, int]] = {ops.ADD: 0, ops.MUL: 1, ops.AND: -1, ops.OR: 0, ops.XOR: 0}


def loop_tail_calls(fn: Function) -> None:
    """If one sum or product is left to do after the call, the loop gathers those as it goes.

    f(%n): br (%n < 2), one, more              top:  %n = phi [%n, entry], [%n - 1, more]
    one:   ret 1                        =>           %so_far = phi [1, entry], [%so_far * %n, more]
    more:  ret (%n * f(%n - 1))                      br (%n < 2), one, more
                                               one:  ret (%so_far * 1)
    """
    calls = []
    gather: Op | None = None
    for call in fn.find(CALL):
        if callee_of(call) is fn and _tail_call(fn, call.block) is call:
            op = _after(call).op
            if op not in IDENTITIES:
                calls.append(call)
            elif gather is None or gather is op:
                calls.append(call)
                gather = op
    if calls and _can_share_frame(fn) and fn.fire("tail_recursion"):
        _make_loop(fn, calls, gather)


def _after(call: Value) -> Value:
    assert call.next is not None
    return call.next


def _tail_call(fn: Function, block: Block) -> Value | None:
    end = block.terminator
    result = call = end.prev
    if result is not None and result.op in IDENTITIES and result.args[0] is not result.args[1]:
        call = result.prev
        if call not in result.args:
            return None
    if call is None or call.op is not CALL or call.type is TUPLE:
        return None
    returned = end.args
    if end.op is JUMP:
        edge = block.succs[0]
        end = edge.target.terminator
        if end.prev is not None:
            return None
        returned = [arg.args[edge.index] if arg.block is edge.target else arg for arg in end.args]
    is_returned = end.op is RET and returned == ([] if call.type is VOID else [result])
    return call if is_returned and call.signature.matches(fn.signature) else None


def _can_share_frame(fn: Function) -> bool:
    """A callee may see its caller's stack memory, and a guard's exit returns without what was gathered."""
    if not fn.is_final or fn.signature.variadic or byval_params(fn):
        return False
    for block in fn.blocks:
        for value in block.instructions():
            op = value.op
            if op is SLOT or op is ALLOCA or op is GUARD or (op is CALL and value.flags & RETURNS_TWICE):
                return False
    return True


def _make_loop(fn: Function, calls: list[Value], gather: Op | None) -> None:
    mark = fn.new_value(JUMP, VOID, [], 0, None, fn.loc)
    fn.entry.prepend(mark)
    top = split_after(fn, mark)
    fn.entry.connect(top)
    for param in fn.params:
        phi = fn.new_phi(top, param.type, param.loc)
        phi.name = param.name
        param.replace_uses(phi)
        phi.add_arg(param)
    so_far: Value | None = None
    if gather is not None:
        so_far = fn.new_phi(top, calls[0].type, fn.loc)
        so_far.add_arg(fn.const(so_far.type, IDENTITIES[gather]))
    for call in calls:
        _jump_back(fn, call, top, so_far)
    remove_unreachable(fn)
    if gather is not None and so_far is not None:
        for block in fn.blocks:
            end = block.terminator
            if end.op is RET:
                end.set_arg(0, fn.insert(end, gather, so_far.type, [so_far, end.args[0]]))


def _jump_back(fn: Function, call: Value, top: Block, so_far: Value | None) -> None:
    block, inputs, after = call.block, call.args[1:], _after(call)
    if so_far is not None:
        if after.op in IDENTITIES:  # In another order it may overflow, so its promises go.
            after.flags = 0
            call.replace_uses(so_far)
        inputs.append(after if after.op in IDENTITIES else so_far)
    cut_off(block)
    block.terminator.delete()
    append_jump(fn, block, top, call.loc)
    call.delete()
    for index, phi in enumerate(top.phis):
        phi.add_arg(inputs[index])
