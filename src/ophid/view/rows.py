"""A function at one moment, as rows of text with notes beside them."""

from typing import NamedTuple

from ophid.analysis.memory_ssa import DEF, ENTRY, MERGE, Access
from ophid.analysis.memory_updater import memory_of
from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.ops import FRAME_STATE, GUARD, PARAM, PHI
from ophid.ir.printer import Printer
from ophid.machine.ops import EXIT_UNLESS
from ophid.machine.registers import FIRST_SLOT

MARK = "\0"  # Around each value's number, so that the page need not guess what is one.


class Row(NamedTuple):
    kind: str  # "block", "phi", "guard", "state" or "plain".
    id: int
    text: str
    targets: tuple[int, ...] = ()  # A block's successors.
    notes: tuple[tuple[str, str], ...] = ()  # Each with the name of the switch that shows it.


class Speller(Printer):
    """Spells values as the page wants them. The JIT has its own, which knows of Python's objects."""

    def __init__(self) -> None:
        self.registers: dict[int, str] = {}

    def name(self, value: Value) -> str:
        return f"{MARK}{value.id}{MARK}"

    def words(self, thing: object) -> str:
        return str(thing).replace(MARK, "\\0")

    def place(self, place: int) -> str:
        return f"{{{self.place_name(place)}}}" if place >= 0 else ""

    def place_name(self, place: int) -> str:
        return f"slot {place - FIRST_SLOT}" if place >= FIRST_SLOT else self.registers.get(place, str(place))

    def notes(self, value: Value) -> list[tuple[str, str]]:
        return []


def rows_of(fn: Function, speller: Speller, with_memory: bool) -> list[Row]:
    blocks = reverse_postorder(fn)
    memory = _memory_notes(fn) if with_memory and len(blocks) == len(fn.blocks) else {}
    rows = []
    for block in blocks:
        heading = f"{block}:" + (f"  ; {speller.words(block.name)}" if block.name else "")
        targets = tuple(edge.target.id for edge in block.succs)
        rows.append(Row("block", block.id, heading, targets, _noted(memory.get(block), [])))
        for value in values_in(fn, block):
            notes = _noted(memory.get(value), speller.notes(value))
            rows.append(Row(_kind(value), value.id, speller.instruction(value), (), notes))
    return rows


def values_in(fn: Function, block: Block) -> list[Value]:
    params = [param for param in fn.params if param.op is PARAM] if block is fn.entry else []
    return params + block.phis + block.instructions()


def _kind(value: Value) -> str:
    if value.op is GUARD or value.op is EXIT_UNLESS:
        return "guard"
    return "phi" if value.op is PHI else "state" if value.op is FRAME_STATE else "plain"


def _noted(memory: str | None, others: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return (*others, ("memory", memory)) if memory else tuple(others)


def _memory_notes(fn: Function) -> dict[Value | Block, str]:
    """Looking must not change what the passes do, so a form that they did not have is dropped again."""
    had_one = fn.memory is not None
    memory = memory_of(fn)
    notes: dict[Value | Block, str] = {}
    for block in fn.blocks:
        for access in memory.accesses_in(block):
            inputs = ", ".join(map(_state_name, access.inputs()))
            if access.kind == MERGE:
                notes[block] = f"{_state_name(access)} = phi({inputs})"
            else:
                notes[access.value] = (
                    f"{_state_name(access)} = def({inputs})" if access.kind == DEF else f"use({inputs})"
                )
    if not had_one:
        fn.memory = None
    return notes


def _state_name(access: Access) -> str:
    if access.kind == ENTRY:
        return "entry"
    return f"m.{access.block}" if access.kind == MERGE else f"m{access.value.id}"
