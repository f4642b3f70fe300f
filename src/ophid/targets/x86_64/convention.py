"""The System V calling convention, as LLVM applies it to signatures that a front end has already classified.

An aggregate is only its scalars, each of which takes the next register of its bank or eight bytes of stack.
"""

from typing import Final

from ophid.ir.bits import align_up
from ophid.ir.graph import Value
from ophid.ir.signature import BYVAL, EXTENDED, SRET, VECTOR, WIDE, Shape, Signature
from ophid.ir.types import I32
from ophid.machine.convention import Passing
from ophid.machine.registers import NO_PLACE
from ophid.machine.selector import Selector
from ophid.targets.x86_64.registers import R8, R9, RAX, RCX, RDI, RDX, RSI, XMM0

GENERAL_ARGUMENTS: Final = [RDI, RSI, RDX, RCX, R8, R9]
FLOAT_ARGUMENTS: Final = list(range(XMM0, XMM0 + 8))
GENERAL_RESULTS: Final = [RAX, RDX, RCX]
FLOAT_RESULTS: Final = list(range(XMM0, XMM0 + 4))

# A variadic function saves the general argument registers, and after them the whole vector ones.
SAVED_FLOATS_OFFSET: Final = 8 * len(GENERAL_ARGUMENTS)
SAVE_AREA_SIZE: Final = SAVED_FLOATS_OFFSET + 16 * len(FLOAT_ARGUMENTS)
VA_LIST_SIZE: Final = 24


def pass_arguments(signature: Signature) -> Passing:
    passing = Passing()
    for param in signature.params:
        if param.attributes & BYVAL:
            _pass_on_stack(passing, param.pointee_size, param.pointee_align)
        else:
            _pass_shape(passing, param.shape)
        if param.attributes & SRET:
            passing.sret_register = RAX
    if signature.variadic:
        passing.float_count_register = RAX
    return passing


def _pass_shape(passing: Passing, shape: Shape) -> None:
    is_short = passing.general_used + 2 > len(GENERAL_ARGUMENTS)
    if shape.kind == EXTENDED or (shape.kind == WIDE and shape.bits <= 128 and is_short):
        # The halves stay together. A later argument may take the register that they leave, as the psABI,
        # gcc and LLVM 22 have it; LLVM 19 wastes it.
        _pass_on_stack(passing, 8, 16)
        _pass_on_stack(passing, 8, 8)
    elif shape.kind == VECTOR and passing.floats_used == len(FLOAT_ARGUMENTS):
        _pass_on_stack(passing, 16, 16)  # LLVM widens it to four floats.
    elif not shape.members:
        for scalar in shape.scalars:
            _pass_scalar(passing, scalar.is_float, max(scalar.size, 8))
    else:
        for member in shape.members:
            _pass_shape(passing, member)


def _pass_scalar(passing: Passing, is_float: bool, size: int) -> None:
    if is_float and passing.floats_used < len(FLOAT_ARGUMENTS):
        passing.add(FLOAT_ARGUMENTS[passing.floats_used])
        passing.floats_used += 1
    elif not is_float and passing.general_used < len(GENERAL_ARGUMENTS):
        passing.add(GENERAL_ARGUMENTS[passing.general_used])
        passing.general_used += 1
    else:
        _pass_on_stack(passing, size, size)


def _pass_on_stack(passing: Passing, size: int, align: int) -> None:
    offset = align_up(passing.stack_size, align)
    passing.add(NO_PLACE, offset)
    passing.stack_size = offset + align_up(max(size, 8), 8)


def result_registers(shape: Shape) -> list[int] | None:
    """LLVM returns a third and a fourth scalar float on the x87 stack, which no C type asks for. We use the
    registers that it gives to vectors, so only our own code can call such a function."""
    if len(shape.scalars) <= 4 and all(member.kind == EXTENDED for member in shape.members or [shape]):
        return []
    general, floats = GENERAL_RESULTS[::-1], FLOAT_RESULTS[::-1]
    registers = []
    for scalar in shape.scalars:
        left = floats if scalar.is_float else general
        if not left:
            return None
        registers.append(left.pop())
    return registers


def start_va_list(s: Selector, va_list: Value) -> Value:
    """Fill in `{gp_offset, fp_offset, overflow_arg_area, reg_save_area}`."""
    frame, named = s.frame, s.incoming
    saved = frame.varargs or frame.new_area(SAVE_AREA_SIZE, 16)
    frame.varargs = saved
    s.store(va_list, 0, s.fn.const(I32, 8 * named.general_used))
    s.store(va_list, 4, s.fn.const(I32, SAVED_FLOATS_OFFSET + 16 * named.floats_used))
    s.store(va_list, 8, s.stack_address(frame.incoming, named.stack_size))
    return s.store(va_list, 16, s.stack_address(saved))
