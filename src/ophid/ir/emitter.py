"""Appends instructions to a function, folding and numbering as it goes, so most dead work is never built."""

from typing import final

from ophid.ir.cfg import append_jump
from ophid.ir.effects import MEMORY, Heap
from ophid.ir.fold import fold
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.numbering import ValueTable
from ophid.ir.ops import BR, CALL, COMPARES, LOAD, PROJ, PTRADD, RET, SLOT, STORE, Op
from ophid.ir.signature import Signature
from ophid.ir.types import I1, I64, PTR, TUPLE, VOID, Type


@final
class Emitter:
    """It trusts its caller about types; the verifier does not."""

    def __init__(self, fn: Function, block: Block) -> None:
        self.fn = fn
        self.block = block
        self.loc = 0  # Given to each new instruction.
        self._known = ValueTable()
        self._last_slot: Value | None = None

    def enter(self, block: Block) -> None:
        self.block = block
        self._known.clear()

    def emit(self, op: Op, type_: Type, args: list[Value], imm: int = 0, aux: object = None) -> Value:
        """Always a new instruction."""
        value = self.fn.new_value(op, type_, args, imm, aux, self.loc)
        self.block.append(value)
        return value

    def pure(
        self, op: Op, type_: Type, args: list[Value], flags: int = 0, imm: int = 0, aux: object = None
    ) -> Value:
        """The result of a pure operation, which may be a constant or an earlier value of this block."""
        value = fold(self.fn, op, type_, args, imm)
        if value is not None:
            return value
        value = self._known.find(op, type_, args, imm, aux)
        if value is not None:
            value.flags &= flags  # One value now stands for both, so only the shared promises hold.
            return value
        value = self.emit(op, type_, args, imm, aux)
        value.flags = flags
        self._known.add(value)
        return value

    def binary(self, op: Op, left: Value, right: Value, flags: int = 0) -> Value:
        return self.pure(op, I1 if op.traits & COMPARES else left.type, [left, right], flags)

    def offset(self, pointer: Value, count: int, flags: int = 0) -> Value:
        return pointer if count == 0 else self.pure(PTRADD, PTR, [pointer, self.fn.const(I64, count)], flags)

    def slot(self, size: int, align: int) -> Value:
        """Stack memory for the whole call. It goes to the top of the entry block."""
        slot = self.fn.new_value(SLOT, PTR, [], size, None, self.loc)
        slot.align = align
        if self._last_slot is None:
            self.fn.entry.prepend(slot)
        else:
            slot.place_after(self._last_slot)
        self._last_slot = slot
        return slot

    def load(self, type_: Type, pointer: Value, align: int, heap: Heap = MEMORY) -> Value:
        load = self.emit(LOAD, type_, [pointer])
        load.align = align
        load.effects = heap.read
        return load

    def store(self, pointer: Value, value: Value, align: int, heap: Heap = MEMORY) -> Value:
        store = self.emit(STORE, VOID, [pointer, value])
        store.align = align
        store.effects = heap.write
        return store

    def call(self, target: Value, signature: Signature, args: list[Value]) -> Value:
        """The call starts with the effects and flags that its callee has now."""
        call = self.emit(CALL, signature.call_type, [target, *args], 0, signature)
        callee = callee_of(call)
        if callee is not None:
            call.effects = callee.effects
            call.flags = callee.flags
        return call

    def results(self, call: Value) -> list[Value]:
        if call.type is TUPLE:
            return [self.emit(PROJ, type_, [call], i) for i, type_ in enumerate(call.signature.result_types)]
        return [] if call.type is VOID else [call]

    def jump(self, target: Block) -> Edge:
        return append_jump(self.fn, self.block, target, self.loc)

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> None:
        self.emit(BR, VOID, [condition])
        self.block.connect(if_true)
        self.block.connect(if_false)

    def ret(self, results: list[Value]) -> None:
        self.emit(RET, VOID, results)
