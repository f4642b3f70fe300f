"""What selection rules build with. `machine/lower.py` and `machine/select.py` drive it."""

from typing import Final, cast, final

from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import HAS_IMM, VOLATILE, Value
from ophid.ir.module import Module
from ophid.ir.ops import COMPARES, CONST, LOAD, PTRADD, STORE, Op
from ophid.ir.symbols import Symbol
from ophid.ir.types import I1, I64, PTR, VOID, Type
from ophid.machine.convention import Passing
from ophid.machine.data import is_near
from ophid.machine.frame import Frame, StackArea
from ophid.machine.ops import STACK_ADDR, Address
from ophid.machine.target import Target

FOLD_WINDOW: Final = 24  # How many instructions a load may move down, into its user.


@final
class Selector:
    def __init__(self, module: Module, fn: Function, target: Target, in_memory: bool) -> None:
        self.module = module
        self.fn = fn
        self.target = target
        self.in_memory = in_memory
        self.frame = Frame()
        self.incoming = Passing()  # How this function's own parameters arrive.
        self.result_pointer: Value | None = None  # Its `sret` parameter, written or hidden.
        self.may_tail_call = False
        self.root = fn.entry.terminator  # The instruction being replaced. New ones go just before it.
        self.result_areas: dict[int, Value] = {}  # By `Value.id`: where a primitive leaves its result.
        self._stack_addresses: dict[tuple[StackArea, int], Value] = {}

    def emit(self, op: Op, type_: Type, args: list[Value]) -> Value:
        """An instruction of the IR, which is selected in its turn."""
        is_core = all(arg.op is not STACK_ADDR for arg in args)  # The folder knows no machine's constants.
        folded = fold(self.fn, op, type_, args, 0) if is_core else None
        return folded or self.fn.insert(self.root, op, type_, args)

    def binary(self, op: Op, left: Value, right: int) -> Value:
        return self.emit(
            op, I1 if op.traits & COMPARES else left.type, [left, self.fn.const(left.type, right)]
        )

    def start(self, op: Op, type_: Type, width: int) -> Value:
        """A machine instruction with no operands yet."""
        instruction = self.fn.new_value(op, type_, [], 0, None, self.root.loc)
        instruction.width = width
        return instruction

    def immediate(self, instruction: Value, number: int) -> None:
        # True is -1 here, and 1 in a register.
        instruction.imm = number & 1 if instruction.width == 1 else number
        instruction.flags |= HAS_IMM

    def place(self, instruction: Value) -> Value:
        instruction.place_before(self.root)
        return instruction

    def can_fold(self, load: Value) -> bool:
        """Whether the instruction that replaces the root may do this load itself."""
        if load.op is not LOAD or load.flags & VOLATILE or len(load.users) != 1:
            return False
        between = self.root.prev
        for _ in range(FOLD_WINDOW):
            if between is load:
                return True
            if between is None or (between.effects.writes and between.effects.may_change(load.effects)):
                break
            between = between.prev
        return False

    def is_near(self, symbol: Symbol) -> bool:
        """Whether a pc-relative address is sure to reach it."""
        return is_near(symbol, self.in_memory)

    def stack_address(self, area: StackArea, offset: int = 0) -> Value:
        address = self._stack_addresses.get((area, offset))
        if address is None:
            address = self._stack_addresses[area, offset] = self.fn.new_value(
                STACK_ADDR, PTR, [], offset, area
            )
        return address

    def is_within(self, pointer: Value, count: int) -> bool:
        """Whether `pointer` is a constant address in a stack area, and so is `count` bytes further on."""
        area = pointer.aux
        return (
            pointer.op is STACK_ADDR and isinstance(area, StackArea) and 0 <= pointer.imm + count <= area.size
        )

    def offset(self, pointer: Value, count: int) -> Value:
        if self.is_within(pointer, count):
            return self.stack_address(cast(StackArea, pointer.aux), pointer.imm + count)
        return self.emit(PTRADD, PTR, [pointer, self.fn.const(I64, count)])

    def load(self, type_: Type, pointer: Value, count: int) -> Value:
        return self.fn.insert(self.root, LOAD, type_, [self.offset(pointer, count)])

    def store(self, pointer: Value, count: int, value: Value) -> Value:
        return self.fn.insert(self.root, STORE, VOID, [self.offset(pointer, count), value])


def split_offset(pointer: Value) -> tuple[Value, int]:
    """A pointer as another one plus a constant, of less than 2**30 either way."""
    offset = 0
    while (
        pointer.op is PTRADD and pointer.args[1].op is CONST and abs(offset + pointer.args[1].imm) < 1 << 30
    ):
        offset += pointer.args[1].imm
        pointer = pointer.args[0]
    return pointer, offset


def set_base(instruction: Value, address: Address, base: Value) -> None:
    """Give `address` its base, which takes no register if it is in the frame, and make it the operand."""
    area = base.aux
    if isinstance(area, StackArea) and base.op is STACK_ADDR and abs(address.offset + base.imm) < 1 << 30:
        address.area = area
        address.offset += base.imm
    else:
        address.base = len(instruction.args)
        instruction.add_arg(base)
    instruction.aux = address


def set_index(instruction: Value, address: Address, index: Value, shift: int) -> None:
    address.index = len(instruction.args)
    address.shift = shift
    instruction.add_arg(index)
