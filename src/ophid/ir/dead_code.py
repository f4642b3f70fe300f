"""Dead code, by marking and sweeping."""

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.phis import delete_all


def remove_dead_code(fn: Function) -> None:
    """What no effect, guard or terminator depends on is dead, even if it has users.

    loop: %n = phi [0, entry], [%m, loop]    =>    loop:
          %m = add %n, 1                                 br %c, loop, done
          br %c, loop, done
    """
    dead = [False] * fn.value_count
    optional: list[Value] = []
    live: list[Value] = []
    for block in fn.blocks:
        for phi in block.phis:
            optional.append(phi)
        value = block.first
        while value is not None:
            (live if value.is_required else optional).append(value)
            value = value.next
    for candidate in optional:
        dead[candidate.id] = True
    while live:
        for arg in live.pop().args:
            if dead[arg.id]:
                dead[arg.id] = False
                live.append(arg)
    doomed = [candidate for candidate in optional if dead[candidate.id]]
    if doomed and fn.fire("dce"):
        delete_all(doomed, dead)
