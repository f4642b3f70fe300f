"""A sum that is not finite stays so, and a loop that has no effects can be run again from its start.

    loop: %s = phi [%a, entry], [%t, body]              loop: %s = phi [%a, entry], [%t, body]
          br (%i < %n), body, done                            br (%i < %n), body, done
    body: %t = fadd %s, %x                       =>     body: %t = fadd %s, %x
          guard (finite %t), %here                      done: guard (finite %s), %on_entry

Its other guards must then leave to its start too, lest they skip a test that is still to come. So no trip
keeps anything for an exit.
"""

from ophid.analysis.finite import add_sources, tested_number
from ophid.analysis.loops import Loop, Loops
from ophid.ir import ops
from ophid.ir.function import Function
from ophid.ir.graph import Edge, Value
from ophid.ir.ops import GUARD
from ophid.ir.types import I1, VOID


def exits_of(loops: Loops, loop: Loop) -> list[Edge]:
    return [
        edge for block in loop.own_blocks for edge in block.succs if not loops.contains(loop, edge.target)
    ]


def postpone_tests(fn: Function, loops: Loops, loop: Loop, poll: Value, state: Value) -> None:
    """The loop is innermost, and has lost this poll. `state` is the one on entry."""
    values = [value for block in loop.own_blocks for value in block.instructions()[:-1]]
    exits, header = exits_of(loops, loop), loop.header
    backs = [edge for edge in header.preds if loops.contains(loop, edge.source)]
    if len(exits) != 1 or len(backs) != 1 or len(exits[0].target.preds) != 1:
        return
    leaves_last = exits[0].source is backs[0].source
    if not leaves_last and (exits[0].source is not header or header.has(GUARD)):
        return
    if any(value.is_required and value.op is not GUARD for value in values):
        return
    guards = [value for value in values if value.op is GUARD]
    postponed: list[Value] = []
    for phi in header.phis:
        following = phi.args[backs[0].index]
        covered = _covered_by(phi, following, guards) if phi.type.is_float else []
        if covered and fn.fire("postpone_test"):
            postponed.append(_test(fn, following if leaves_last else phi, exits[0], state))
            for guard in covered:
                guards.remove(guard)
                guard.delete()
    for guard in guards + postponed if postponed else []:
        guard.set_arg(1, state)
        guard.aux, guard.imm = poll.aux, poll.imm + 3


def _covered_by(phi: Value, following: Value, guards: list[Value]) -> list[Value]:
    """The guards that must have held on every trip, if the phi ends up finite."""
    known: set[int] = set()
    add_sources(following, known)
    covered = []
    for guard in guards if phi.id in known else []:
        number = tested_number(guard)
        if number is not None and number.id in known:
            covered.append(guard)
    return covered


def _test(fn: Function, total: Value, edge: Edge, state: Value) -> Value:
    anchor = edge.target.first
    assert anchor is not None
    size = fn.insert(anchor, ops.FABS, total.type, [total])
    is_finite = fn.insert(anchor, ops.FOLT, I1, [size, fn.float_const(total.type, float("inf"))])
    return fn.insert(anchor, GUARD, VOID, [is_finite, state])
