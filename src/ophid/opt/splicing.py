"""The mechanics of inlining one call. `inline.py` decides which."""

from typing import final

from ophid.ir.cfg import append_jump, split_after
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import NO_BUILTIN, NOWHERE, Block, Edge, Value
from ophid.ir.ops import CALL, MEMCPY, RET, SLOT
from ophid.ir.types import I64, TUPLE, VOID
from ophid.opt.copying import copy_edge, copy_or_fold, copy_terminator
from ophid.opt.slots import byval_params, new_slot


def splice(fn: Function, call: Value, callee: Function) -> list[Value]:
    """Replace `call` by as much of the callee's body as its constant arguments leave.

    Returns the copied calls that have become direct. If the body cannot return, blocks are left unreachable.
    """
    splicer = _Splicer(fn, call, callee)
    if len(callee.blocks) == 1 and callee.entry.terminator.op is RET:
        splicer.copy_instructions(callee.entry, call.block, call)
        results = splicer.translate(callee.entry.terminator.args)
    else:
        results = splicer.copy_blocks()
    if call.type is TUPLE:
        for projection in call.users.copy():
            projection.replace_with(results[projection.imm])
    elif results:
        call.replace_uses(results[0])
    call.delete()
    return splicer.now_direct


@final
class _Splicer:
    def __init__(self, fn: Function, call: Value, callee: Function) -> None:
        self.fn = fn
        self.call = call
        self.callee = callee
        self.values: list[Value | None] = [None] * callee.value_count
        self.now_direct: list[Value] = []
        for index, param in enumerate(callee.params):
            self.values[param.id] = call.args[index + 1]
        for param, size, align in byval_params(callee):
            slot = self.values[param.id] = new_slot(fn, size, align, param)
            fn.insert(call, MEMCPY, VOID, [slot, call.args[param.imm + 1], fn.const(I64, size)])

    def translate(self, models: list[Value]) -> list[Value]:
        values = []
        for model in models:
            value = self.values[model.id]
            if value is None:
                value = self.values[model.id] = self.fn.adopt(model)
            values.append(value)
        return values

    def copy_instructions(self, model: Block, block: Block, anchor: Value | None) -> None:
        """All but the phis and the terminator."""
        value = model.first
        while value is not None and value.next is not None:
            if value.op is SLOT:
                copy = new_slot(self.fn, value.imm, value.align, value)
            else:
                copy = copy_or_fold(self.fn, value, self.translate(value.args), block, anchor)
            if value.op is CALL:
                copy.flags |= self.callee.flags & NO_BUILTIN
                if callee_of(value) is None and callee_of(copy) is not None:
                    self.now_direct.append(copy)
            self.values[value.id] = copy
            value = value.next

    def copy_blocks(self) -> list[Value]:
        """Returns the results. A block is copied once an edge reaches it, and so after its dominators."""
        fn, call, callee = self.fn, self.call, self.callee
        tail = split_after(fn, call)
        results = [fn.new_phi(tail, type_, call.loc) for type_ in callee.signature.result_types]
        blocks = [NOWHERE] * callee.block_count
        blocks[callee.entry.id] = call.block
        edges: list[Edge] = []
        pending = [callee.entry]
        while pending:
            model = pending.pop()
            block = blocks[model.id]
            for phi in model.phis:
                copy = self.values[phi.id] = fn.new_phi(block, phi.type, phi.loc)
                copy.name = phi.name
            self.copy_instructions(model, block, None)
            args = self.translate(model.terminator.args)
            if model.terminator.op is RET:
                append_jump(fn, block, tail, model.terminator.loc)
                for index, result in enumerate(results):
                    result.add_arg(args[index])
                continue
            for edge in copy_terminator(fn, model, args, block):
                if blocks[edge.target.id] is NOWHERE:
                    blocks[edge.target.id] = fn.new_block(edge.target.name)
                    pending.append(edge.target)
                copy_edge(edge, block, blocks[edge.target.id])
                edges.append(edge)
        for edge in edges:
            inputs = self.translate(edge.inputs())
            for index, phi in enumerate(blocks[edge.target.id].phis):
                phi.add_arg(inputs[index])
        return results
