"""Sparse conditional propagation of constants and copies."""

from ophid.analysis.constants import Constants
from ophid.analysis.dataflow import Flow
from ophid.ir.cfg import keep_only, remove_unreachable
from ophid.ir.function import Function
from ophid.ir.graph import Edge


def propagate(fn: Function) -> None:
    """Assume the best of every value and edge until the code shows otherwise, and keep what survives.

    loop: %k = phi [1, entry], [%k, loop], [2, odd]    =>    loop: jump loop
          br (eq %k, 1), loop, odd
    """
    constants = Constants(fn)
    flow = Flow(fn, constants)
    known = [value for value in constants.hopefuls if constants.fact(value) is not value]
    decided: list[Edge] = []
    for block in fn.blocks:
        if flow.is_reached(block) and len(block.succs) > 1:
            taken = [edge for edge in block.succs if flow.is_feasible(edge)]
            if len(taken) < len(block.succs):
                decided.append(taken[0])
    # It is all one step, as the facts about values hold only without the other edges.
    if (known or decided) and fn.fire("sccp"):
        for value in known:
            value.replace_with(constants.fact(value))
        for edge in decided:
            keep_only(fn, edge)
        if decided:
            remove_unreachable(fn)
