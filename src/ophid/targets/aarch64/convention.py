"""AAPCS64 on Linux, from the point where a front end has classified the C types, as LLVM lowers it."""

from typing import Final, final

from ophid.ir.bits import align_up
from ophid.ir.graph import Value
from ophid.ir.signature import ARRAY, BYVAL, HALF, SRET, WIDE, Param, Shape, Signature
from ophid.ir.types import I32, Type
from ophid.machine.convention import Passing
from ophid.machine.frame import STACK_ALIGN
from ophid.machine.registers import FIRST_FLOAT, NO_PLACE
from ophid.machine.selector import Selector
from ophid.targets.aarch64.registers import ARGUMENT_REGISTERS, INDIRECT_RESULT

STACK_SLOT: Final = 8
VA_LIST_SIZE: Final = 32
# The area that `va_arg` reads: x0 to x7, and then the whole of q0 to q7.
GENERAL_SAVE_SIZE: Final = 8 * ARGUMENT_REGISTERS
SAVE_SIZE: Final = GENERAL_SAVE_SIZE + 16 * ARGUMENT_REGISTERS


def pass_arguments(signature: Signature) -> Passing:
    """Variadic arguments go just where fixed ones would."""
    assigner = _Assigner()
    for param in signature.params:
        assigner.add(param)
    return assigner.passing


def result_registers(shape: Shape) -> list[int] | None:
    assigner = _Assigner()
    for type_ in shape.scalars:
        assigner.add_block([type_], STACK_SLOT)
    return None if assigner.passing.stack_size else assigner.passing.registers


@final
class _Assigner:
    def __init__(self) -> None:
        self.passing = Passing()

    def add(self, param: Param) -> None:
        passing, shape = self.passing, param.shape
        if param.attributes & SRET and INDIRECT_RESULT not in passing.registers:
            passing.add(INDIRECT_RESULT)
        elif param.attributes & BYVAL:
            align = param.stack_align or param.pointee_align
            passing.add(NO_PLACE, self._reserve(max(param.pointee_size, 1), align))
        elif not shape.members and shape.kind != WIDE:
            if shape.scalars:
                self.add_block(shape.scalars, STACK_SLOT)
        else:
            leaves = _leaves(shape)
            if shape.kind == ARRAY and _is_block(leaves):
                align = min(param.stack_align or shape.align, STACK_ALIGN)
                self.add_block(shape.scalars, align, leaves[0].size if leaves[0].kind == HALF else 0)
                return
            for leaf in leaves:
                if leaf.kind == WIDE:
                    passing.general_used = align_up(passing.general_used, 2)
                self.add_block(leaf.scalars, STACK_ALIGN if leaf.kind == WIDE else STACK_SLOT)

    def add_block(self, scalars: list[Type], align: int, stride: int = 0) -> None:
        """Scalars of one kind go in consecutive registers, or else side by side on the stack.

        After that no later argument may use a register of the bank.
        """
        passing, is_float = self.passing, scalars[0].is_float
        first = passing.floats_used if is_float else passing.general_used
        end = first + len(scalars)
        if is_float:
            passing.floats_used = min(end, ARGUMENT_REGISTERS)
        else:
            passing.general_used = min(end, ARGUMENT_REGISTERS)
        if end <= ARGUMENT_REGISTERS:
            for number in range(first, end):
                passing.add(FIRST_FLOAT + number if is_float else number)
        else:
            size = stride or scalars[0].size
            offset = self._reserve(size * len(scalars), max(align, size))
            for index in range(len(scalars)):
                passing.add(NO_PLACE, offset + size * index)

    def _reserve(self, size: int, align: int) -> int:
        offset = align_up(self.passing.stack_size, align)
        self.passing.stack_size = align_up(offset + size, STACK_SLOT)
        return offset


def _leaves(shape: Shape) -> list[Shape]:
    """The parts that are not aggregates, in order."""
    leaves = []
    pending = [shape]
    while pending:
        part = pending.pop()
        if part.members:
            pending += part.members[::-1]
        elif part.scalars:
            leaves.append(part)
    return leaves


def _is_block(leaves: list[Shape]) -> bool:
    """Whether an array of these stays together. One of narrow integers, or of mixed structs, does not."""
    if not leaves:
        return False
    first = leaves[0]
    type_ = first.scalars[0]
    for leaf in leaves:
        if leaf.kind != first.kind or leaf.bits != first.bits or leaf.scalars[0].is_float != type_.is_float:
            return False
    return type_.is_float or type_.bits == 64


def start_va_list(s: Selector, va_list: Value) -> Value:
    """Fill in `{ stack, gr_top, vr_top, gr_offs, vr_offs }`. Each offset counts up to zero, at its top."""
    frame, fixed = s.frame, s.incoming
    area = frame.varargs
    if area is None:
        area = frame.varargs = frame.new_area(SAVE_SIZE, STACK_ALIGN)
    s.store(va_list, 0, s.stack_address(frame.incoming, fixed.stack_size))
    s.store(va_list, 8, s.stack_address(area, GENERAL_SAVE_SIZE))
    s.store(va_list, 16, s.stack_address(area, SAVE_SIZE))
    s.store(va_list, 24, s.fn.const(I32, 8 * (fixed.general_used - ARGUMENT_REGISTERS)))
    return s.store(va_list, 28, s.fn.const(I32, 16 * (fixed.floats_used - ARGUMENT_REGISTERS)))
