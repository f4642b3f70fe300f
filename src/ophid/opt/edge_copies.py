"""Computing on an edge what its target would compute from its phis."""

from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import MAY_TRAP, PHI, PURE
from ophid.opt.copying import Copier


def pure_operands(root: Value, block: Block, dominators: Dominators, limit: int) -> list[Value] | None:
    """The instructions that make `root` from the phis of `block` and the values above it, operands first.

    None if there are more than `limit`, or if one of them cannot run early.
    """
    order: list[Value] = []
    is_ordered: dict[int, bool] = {}
    pending = [root]
    while pending:
        value = pending[-1]
        is_given = value.is_constant or (
            value.op is PHI if value.block is block else dominators.dominates(value.block, block)
        )
        if is_given or value.id in is_ordered:
            pending.pop()
            if not is_given and not is_ordered[value.id]:
                is_ordered[value.id] = True
                order.append(value)
        elif value.op.traits & (PURE | MAY_TRAP) != PURE or len(is_ordered) >= limit:
            return None
        else:
            is_ordered[value.id] = False
            pending += value.args
    return order


def copy_along(fn: Function, root: Value, operands: list[Value], edge: Edge) -> Value:
    """`root` as it would be after `edge`, computed at the end of its source from its `pure_operands`."""
    copier = Copier(fn)
    for phi in edge.target.phis:
        copier.values[phi.id] = phi.args[edge.index]
    for value in operands:
        copy = copier.values[value.id] = fn.copy_of(value, copier.translate(value.args))
        copy.place_before(edge.source.terminator)
    return copier.translate([root])[0]
