"""Checks that reference counts balance on every path. It shares no analysis with `ownership.py`."""

from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Edge, Value
from ophid.ir.ops import CONST, FRAME_STATE, RET
from ophid.ir.printer import show
from ophid.ir.types import REF
from ophid.python.ops import ADOPT, BORROW, BOX, SHARE, identity_of
from ophid.python.passes.exits import exit_of, is_exit
from ophid.python.passes.forms import BUILD, DECREF, DECREF_SHARED, INCREF


def check_balance(fn: Function, owned: set[int]) -> None:
    """`owned` numbers the values that are only safe to use while the code has a reference."""
    at_top: dict[int, dict[int, int]] = {fn.entry.id: {}}
    for block in reverse_postorder(fn):
        counts = at_top[block.id].copy()
        for value in block.instructions():
            _step(fn, value, counts, owned)
        for edge in block.succs:
            arriving = _cross(fn, edge, counts.copy(), owned)
            if at_top.setdefault(edge.target.id, arriving) != arriving:
                raise _imbalance(fn, f"{edge} brings {arriving}, and another edge {at_top[edge.target.id]}")


def _step(fn: Function, value: Value, counts: dict[int, int], owned: set[int]) -> None:
    op = value.op
    if op is FRAME_STATE:
        return
    for arg in value.args:
        for operand in arg.args if arg.op is FRAME_STATE else [arg]:
            origin = identity_of(operand)
            is_taken_now = op is INCREF and origin.op is BORROW and value.prev is origin
            if origin.id in owned and origin.id not in counts and not is_taken_now:
                raise _imbalance(fn, f"{value} uses {operand} with no reference")
    if is_exit(value) or op is RET:
        left = counts.copy()
        for released in [] if op is RET else exit_of(value).released:
            _change(fn, left, released, -1)
        if left:
            raise _imbalance(fn, f"{value} leaks {left}")
    if op is ADOPT or op is BOX or op is BUILD:
        _change(fn, counts, value, 1)
    elif op is INCREF:
        _change(fn, counts, value.args[0], 1)
    elif op is DECREF or op is DECREF_SHARED or op is SHARE:
        _change(fn, counts, value.args[0], -1)


def _cross(fn: Function, edge: Edge, counts: dict[int, int], owned: set[int]) -> dict[int, int]:
    phis = [phi for phi in edge.target.phis if phi.type is REF]
    for phi in phis:
        arg = phi.args[edge.index]
        if phi.id in owned:
            _change(fn, counts, arg, -1)
        elif identity_of(arg).id in owned:
            raise _imbalance(fn, f"{phi} borrows {arg}, which may die first")
    for phi in phis:
        if phi.id in owned:
            _change(fn, counts, phi, 1)
    return counts


def _change(fn: Function, counts: dict[int, int], value: Value, step: int) -> None:
    origin = identity_of(value)
    if origin.op is CONST:
        return
    count = counts[origin.id] = counts.get(origin.id, 0) + step
    if count < 0:
        raise _imbalance(fn, f"{value} loses a reference that it does not have")
    if count == 0:
        del counts[origin.id]


def _imbalance(fn: Function, message: str) -> AssertionError:
    return AssertionError(f"the reference counts of @{fn.name} do not balance: {message}\n{show(fn)}")
