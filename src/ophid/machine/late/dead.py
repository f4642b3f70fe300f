"""Dead definitions: instructions whose registers and flags nothing reads, found by marking through the phis.

loop: add rcx, 1              =>      loop:
      ...                                   ...              ; if only that `add` reads rcx
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.machine.late.changes import remove
from ophid.machine.late.resources import writes_memory
from ophid.machine.late.view import Definition, Step, View
from ophid.machine.ops import MOVE, SIDE_FLAGS

RULES: Final = ("dead_definition",)


def remove_dead_definitions(fn: Function, view: View) -> None:
    steps = [step for chain in view.chains for step in chain.steps if not step.is_deleted]
    pending: list[Definition] = []
    for step in steps:
        if step.instruction is not None and _is_required(step.instruction):
            pending += step.uses
    while pending:
        definition = pending.pop()
        if not definition.is_needed:
            definition.is_needed = True
            pending += definition.inputs if definition.step.instruction is None else definition.step.uses
    dead = [step for step in steps if _is_dead(step)]
    if dead and fn.fire("dead_definition"):  # As one step, since they may read each other.
        for step in dead:
            remove(step)


def _is_required(instruction: Value) -> bool:
    has_effect = instruction.is_required and instruction.op is not MOVE
    return has_effect or instruction.op is SIDE_FLAGS or writes_memory(instruction)


def _is_dead(step: Step) -> bool:
    if step.instruction is None or _is_required(step.instruction):
        return False
    return not any(definition.is_needed for definition in step.definitions)
