"""Shrink-wrapping: the frame is made, and registers saved, only on the paths that need them.

    push rbx; cmp rdi, 2; jl out                   cmp rdi, 2; jl out
         call ...; pop rbx; ret         =>              push rbx; call ...; pop rbx; ret
    out: pop rbx; ret                              out: ret

A block has the frame if it needs it, or follows one that has it. Each edge into that region gets a prologue.
"""

from typing import Final

from ophid.analysis.loops import Loops
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.machine.frame import Frame, StackArea
from ophid.machine.ops import INVOKE, USES_STACK, Address
from ophid.machine.registers import FIRST_SLOT, RegisterFile

RULES: Final = ("shrink_wrap",)
MAX_PROLOGUES: Final = 3
MAX_SIZE: Final = 2048  # A prologue that probes the stack needs registers.


def frameless_blocks(
    fn: Function, registers: RegisterFile, frame: Frame, loops: Loops, flags_live_in: list[bool]
) -> list[Block]:
    """Those that run without the frame. The flags are dead on each edge out of them."""
    if (
        frame.grows
        or frame.varargs is not None
        or frame.canary is not None
        or frame.size > MAX_SIZE
        or not (frame.saved or frame.has_calls)
    ):
        return []
    blocks: list[Block] = []
    is_frameless = [False] * fn.block_count
    for block in loops.order:  # A loop's header has a predecessor that is not yet known, so no loop joins.
        if all(is_frameless[edge.source.id] for edge in block.preds) and not _needs_frame(block, registers):
            is_frameless[block.id] = True
            blocks.append(block)
    # Those that cannot return without the frame gain nothing, and would only multiply the prologues.
    for block in reversed(blocks):
        if block.succs and not any(is_frameless[edge.target.id] for edge in block.succs):
            is_frameless[block.id] = False
    blocks = [block for block in blocks if is_frameless[block.id]]
    entries = [edge.target for block in blocks for edge in block.succs if not is_frameless[edge.target.id]]
    is_closed = all(is_frameless[edge.source.id] for block in blocks for edge in block.preds)
    if (
        not blocks
        or not is_closed
        or len(entries) > MAX_PROLOGUES
        or any(flags_live_in[each.id] for each in entries)
    ):
        return []
    return blocks if fn.fire("shrink_wrap") else []


def _needs_frame(block: Block, registers: RegisterFile) -> bool:
    for instruction in block.instructions():
        if instruction.op is INVOKE or _is_in_frame(instruction.aux) or instruction.op.traits & USES_STACK:
            return True
        for place in [instruction.place, *instruction.places]:
            if place >= FIRST_SLOT or (place >= 0 and registers.is_preserved(place)):
                return True
    return False


def _is_in_frame(operand: object) -> bool:
    if isinstance(operand, Value):
        return isinstance(operand.aux, StackArea)
    return isinstance(operand, Address) and operand.area is not None
