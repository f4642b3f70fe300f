"""Dead code, by marking and sweeping."""

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import DELETED


def remove_dead_code(fn: Function) -> None:
    """What no effect, guard or terminator depends on is dead, even if it has users.

    loop: %n = phi [0, entry], [%m, loop]    =>    loop:
          %m = add %n, 1                                 br %c, loop, done
          br %c, loop, done
    """
    # Going upward, one walk meets most values after their users. The rest are dead until those revive them.
    needed, dead = [False] * fn.value_count, [False] * fn.value_count
    doubtful: list[Value] = []
    revived: list[Value] = []
    for block in reversed(fn.blocks):
        for value in reversed(block.phis + block.instructions()):
            if not needed[value.id] and not value.is_required:
                dead[value.id] = True
                doubtful.append(value)
                continue
            for arg in value.args:
                needed[arg.id] = True
                if dead[arg.id]:
                    dead[arg.id] = False
                    revived.append(arg)
    revive_operands(revived, dead)
    doomed = [value for value in doubtful if dead[value.id]]
    if doomed and fn.fire("dce"):
        delete_all(doomed, dead)


def revive_operands(live: list[Value], dead: list[bool]) -> None:
    """Clear the mark in `dead`, which goes by number, of all that `live` depends on. It uses up `live`."""
    while live:
        for arg in live.pop().args:
            if dead[arg.id]:
                dead[arg.id] = False
                live.append(arg)


def delete_all(doomed: list[Value], dead: list[bool]) -> None:
    """Delete values that only each other use, which `dead` marks by number.

    One by one, each would search its operands' lists of users. Here each list is filtered once.
    """
    operands = []
    for value in doomed:
        for arg in value.args:
            if not dead[arg.id] and arg.users:
                operands.append(arg)
        value.args = []
        value.users = []
        value.delete()
    filtered: set[int] = set()
    for operand in operands:
        if operand.id not in filtered:
            filtered.add(operand.id)
            operand.users = [user for user in operand.users if user.op is not DELETED]
