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
    # Going upward, one walk meets most steps after their users.
    doubtful: list[Step] = []
    for chain in reversed(view.chains):
        for step in reversed(chain.steps):
            if step.instruction is None or step.is_deleted or _is_needed(step):
                continue
            if _is_required(step.instruction):
                _mark_needed(step.uses.copy())
            else:
                doubtful.append(step)
    dead = [step for step in doubtful if not _is_needed(step)]
    if dead and fn.fire("dead_definition"):  # As one step, since they may read each other.
        for step in dead:
            remove(step)


def _mark_needed(pending: list[Definition]) -> None:
    while pending:
        definition = pending.pop()
        if not definition.is_needed:
            definition.is_needed = True
            pending += definition.inputs if definition.step.instruction is None else definition.step.uses


def _is_required(instruction: Value) -> bool:
    has_effect = instruction.is_required and instruction.op is not MOVE
    return has_effect or instruction.op is SIDE_FLAGS or writes_memory(instruction)


def _is_needed(step: Step) -> bool:
    return any(definition.is_needed for definition in step.definitions)
