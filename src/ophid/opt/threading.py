"""Jump threading: an edge that decides the branch ahead of it goes straight to the outcome.

a:    br %x, b, test                              a: br %x, b, no
b:    %y = ...; jump test                   =>    b: %y = ...; br %y, yes, no
test: %c = phi [false, a], [%y, b]
      br %c, yes, no
"""

from typing import Final

from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import BR, COMPARES, CONST, PHI, PURE, UNDEF
from ophid.opt.copying import Duplicator, copy_size

MAX_SIZE: Final = 5  # Instructions that each threaded edge copies. It also bounds the depth of `_along`.
MAX_PHIS: Final = 64


def thread_jumps(fn: Function, block: Block) -> int:
    """Thread the edges into a branching block that is no loop header. Returns how much work that was."""
    condition = block.terminator.args[0]
    if condition.block is not block or len(block.phis) > MAX_PHIS or copy_size(block, MAX_SIZE) > MAX_SIZE:
        return 0
    edges = [edge for edge in block.preds if _pays(fn, condition, edge) and fn.fire("thread_jump")]
    if not edges:
        return 0
    duplicator = Duplicator(fn, [block])
    for edge in edges:
        duplicator.copy_for(edge)
    return len(edges) * len(block.succs) + duplicator.finish()


def _pays(fn: Function, condition: Value, edge: Edge) -> bool:
    if any(phi.args[edge.index].block is edge.target for phi in edge.target.phis):
        return False  # A back edge after all: an irreducible loop has just lost its other entry.
    known = _along(fn, condition, edge)
    if known.op is CONST or known.op is UNDEF:
        return True
    # Next to its compare, a branch needs no boolean in a register.
    is_bare_branch = edge.target.terminator.op is BR and edge.target.terminator.prev is None
    ends_source = known.block is edge.source and len(edge.source.succs) == 1
    return is_bare_branch and ends_source and known.op.traits & COMPARES != 0


def _along(fn: Function, value: Value, edge: Edge) -> Value:
    """What `value` is when its block is entered by `edge`; itself, if that tells nothing."""
    if value.block is not edge.target:
        return value
    if value.op is PHI:
        return value.args[edge.index]
    if not value.op.traits & PURE:
        return value
    folded = fold(fn, value.op, value.type, [_along(fn, arg, edge) for arg in value.args], value.imm)
    return value if folded is None else folded
