"""Gives each constant that must be in a register a `literal`, which its uses in one block or loop share.

                                          %k = literal 0x100000001b3
    loop: mul %h, 0x100000001b3    =>     loop: mul %h, %k

A literal emits nothing. It only bounds a live range, within which the allocator loads the constant when it
likes, and may drop it for free.
"""

from typing import Final

from ophid.analysis.loops import Loops
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.types import FLAGS
from ophid.machine.ops import ANY, EXIT_UNLESS, LITERAL, constraints_of

MAX_PER_LOOP: Final = 16  # More would not get registers, and each costs liveness in every block of the loop.
RARE: Final = 0.04


def place_literals(fn: Function, dominators: Dominators, loops: Loops, frequencies: list[float]) -> None:
    hoisted: list[dict[int, Value]] = [{} for _ in loops.loops]
    for block in loops.order:
        loop = loops.innermost(block)
        local: dict[int, Value] = {}
        user = block.first
        while user is not None:
            for index, constant in enumerate(user.args):
                if not constant.is_constant or not _needs_register(user, index):
                    continue
                literal = local.get(constant.id) or (
                    None if loop is None else hoisted[loop.index].get(constant.id)
                )
                if literal is None:
                    literal = fn.new_value(LITERAL, constant.type, [], 0, constant, user.loc)
                    if (
                        loop is not None
                        and not (loop.children and constant.type.is_vector)  # Scalar code would lie between.
                        and len(hoisted[loop.index]) < MAX_PER_LOOP
                        and frequencies[block.id] >= RARE * frequencies[loop.header.id]
                    ):
                        hoisted[loop.index][constant.id] = literal
                        _place_before(literal, dominators.parent(loop.header).terminator)
                    else:
                        local[constant.id] = literal
                        _place_before(literal, user)
                user.set_arg(index, literal)
            user = user.next


def _needs_register(user: Value, index: int) -> bool:
    """A fixed register is loaded directly."""
    fixed = constraints_of(user).operands
    return user.op is not EXIT_UNLESS and (index >= len(fixed) or fixed[index] == ANY)


def _place_before(literal: Value, user: Value) -> None:
    literal.place_before(user.args[-1] if user.args and user.args[-1].type is FLAGS else user)
