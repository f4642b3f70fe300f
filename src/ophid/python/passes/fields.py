"""Turns the accesses to fields that escape analysis has left into plain loads and stores."""

from ophid.ir.cfg import reverse_postorder
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.types import PTR, REF
from ophid.python import kinds
from ophid.python.cpython import objects
from ophid.python.cpython.native import fork, join
from ophid.python.ops import ADOPT, ALLOCATE, BORROW, GET_FIELD, SET_FIELD, SHARE
from ophid.python.passes.forms import BUILD
from ophid.python.passes.molds import member_of, mold_of
from ophid.python.passes.rebuilding import Rebuilder


def expand_fields(fn: Function) -> None:
    blocks = Rebuilder(fn)
    ir = blocks.ir
    for block in reverse_postorder(fn):
        for value in blocks.open(block):
            ir.loc = value.loc
            if value.op is SET_FIELD:
                value.replace_with(_store(ir, value))
                continue
            if value.op is GET_FIELD:
                value.set_arg(0, member_of(value).locate(ir, value.args[0]))
                value.op, value.aux, value.align = BORROW, None, PTR.size
            elif value.op is ALLOCATE:
                value.op, value.aux = BUILD, mold_of(value).blueprint(len(value.args), [])
            blocks.keep(value)
        blocks.close()


def _store(ir: Emitter, access: Value) -> Value:
    member, owner = member_of(access), access.args[0]
    slot = member.locate(ir, owner)
    old = ir.load(PTR, slot, PTR.size, member.heap)
    ir.store(slot, ir.emit(SHARE, PTR, [access.args[1]]), PTR.size, member.heap)
    if member.note_first_store is not None and access.imm & kinds.UNBOUND:
        was_set = fork(ir, objects.is_null(ir, old))
        member.note_first_store(ir, owner)
        join(ir, [ir.block, was_set])
    return ir.emit(ADOPT, REF, [old], access.imm)
