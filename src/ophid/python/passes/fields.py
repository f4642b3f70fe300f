"""Turns the accesses to fields that escape analysis has left into plain loads and stores.

A store of a number that has no box reuses the box that it displaces, if nothing else has that. So
`self.x += 0.5` allocates nothing.
"""

from ophid.ir.cfg import reverse_postorder
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import FORD, Op
from ophid.ir.types import PTR, REF
from ophid.python import kinds
from ophid.python.cpython import objects
from ophid.python.cpython.native import fork, join
from ophid.python.kernels import boxes
from ophid.python.ops import ADOPT, ALLOCATE, BORROW, BOX, GET_FIELD, SET_FIELD, SHARE, identity_of
from ophid.python.passes.forms import BUILD, is_signed
from ophid.python.passes.molds import member_of, mold_of
from ophid.python.passes.rebuilding import Rebuilder, emit_guard
from ophid.python.translate.exits import Guess, position_of


def expand_reads(fn: Function) -> None:
    """And the allocations that were not followed."""
    _expand(fn, [GET_FIELD, ALLOCATE])


def expand_stores(fn: Function) -> None:
    """Once it is known which numbers have no box."""
    _expand(fn, [SET_FIELD])


def _expand(fn: Function, wanted: list[Op]) -> None:
    blocks = Rebuilder(fn)
    ir = blocks.ir
    for block in reverse_postorder(fn):
        if not any(value.op in wanted for value in block.instructions()):
            continue
        for value in blocks.open(block):
            ir.loc = value.loc
            if value.op is SET_FIELD and SET_FIELD in wanted:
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
    member, owner, number = member_of(access), access.args[0], _unboxed(ir, access)
    shared = ir.emit(SHARE, PTR, [access.args[1]]) if number is None else None
    slot = member.locate(ir, owner)
    old = displaced = ir.load(PTR, slot, PTR.size, member.heap)
    if shared is not None:
        ir.store(slot, shared, PTR.size, member.heap)
    elif number is not None:
        displaced = boxes.swap_number(ir, slot, number, member.heap)
    if member.note_first_store is not None and access.imm & kinds.UNBOUND:
        was_set = fork(ir, objects.is_null(ir, old))
        member.note_first_store(ir, owner)
        join(ir, [ir.block, was_set])
    left = access.imm if number is None else access.imm & ~boxes.FREED | kinds.UNBOUND
    return ir.fn.const(REF, 0) if left == kinds.UNBOUND else ir.emit(ADOPT, REF, [displaced], left)


def _unboxed(ir: Emitter, access: Value) -> Value | None:
    box = identity_of(access.args[1])
    if box.op is not BOX or box.args[0].is_constant or len(access.args) < 3 or not access.imm & box.imm:
        return None
    if is_signed(box.imm):
        return box.args[0] if ir.fn.fire("reused_box") else None
    state = access.args[2]
    position = position_of(state)
    guess = Guess(position.profile, position.site, "number", "a NaN needed its own object")
    if box.imm != kinds.FLOAT or guess.has_failed or not ir.fn.fire("reused_box"):
        return None
    emit_guard(ir, ir.binary(FORD, box.args[0], box.args[0]), state, guess)
    return box.args[0]
