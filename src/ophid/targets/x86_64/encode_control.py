"""Encoders of the instructions that change the flow of control, or reach the stack and thread pointers."""

from ophid.ir.graph import Value
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64.assembler import PAGE, X86Assembler
from ophid.targets.x86_64.conditions import ABOVE
from ophid.targets.x86_64.registers import RSP
from ophid.targets.x86_64.relocations import GOTTPOFF


def branch(asm: X86Assembler, v: Value) -> None:
    asm.fork(v, v.args[-1].cond)


def jump_through_table(asm: X86Assembler, v: Value) -> None:
    index, table, target = v.places
    asm.relative(code.LEA, 64, table, asm.jump_table(v))
    asm.memory(code.MOVSX32, 64, target, table, 0, index, 2)
    asm.arithmetic(code.ADD, 64, target, table)
    asm.direct(0xFF, 32, 4, target)


def trap(asm: X86Assembler, v: Value) -> None:
    asm.trap()


def thread_address(asm: X86Assembler, v: Value) -> None:
    """The thread pointer is at `fs:[0]`, and the linker puts the variable's distance from it in the GOT."""
    asm.in_thread(code.LOAD, v.place, 0)
    asm.relative(code.arithmetic(code.ADD), 64, v.place, asm.output.label(v.symbol), 0, GOTTPOFF)


def read_stack_pointer(asm: X86Assembler, v: Value) -> None:
    asm.move(v.place, RSP)


def write_stack_pointer(asm: X86Assembler, v: Value) -> None:
    asm.move(RSP, v.places[0])


def grow_stack(asm: X86Assembler, v: Value) -> None:
    """Touches each page on the way down, so as not to step over the guard page."""
    bottom = v.place
    asm.direct(code.UNARY, 64, code.NEG, bottom)
    asm.arithmetic(code.ADD, 64, bottom, RSP)
    again = asm.new_label()
    asm.bind(again)
    asm.touch_stack()
    asm.arithmetic_immediate(code.SUB, 64, RSP, PAGE)
    asm.arithmetic(code.CMP, 64, RSP, bottom)
    asm.branch(ABOVE, again)
    asm.move(RSP, bottom)
    asm.touch_stack()
    asm.memory(code.LEA, 64, v.place, RSP, asm.frame.outgoing.size)
