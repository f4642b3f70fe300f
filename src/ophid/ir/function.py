"""A function: its blocks, its constants, and the numbering of both."""

from __future__ import annotations

from typing import final

from ophid.ir.bits import float_bits, wrap
from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import NOWHERE, RETURNS_TWICE, Block, Cfg, Value
from ophid.ir.ops import ADDR, CALL, CONST, LISTED, PARAM, PHI, UNDEF, Op
from ophid.ir.signature import Signature
from ophid.ir.symbols import Symbol
from ophid.ir.tally import Tally
from ophid.ir.types import I1, PTR, TYPES, Type


@final
class Function(Symbol):
    """A declaration until `begin` gives it a body. Between passes every block is reachable."""

    def __init__(self, name: str, signature: Signature) -> None:
        super().__init__(name)
        self.signature = signature
        self.flags = 0  # Those of `ir/graph.py` that describe functions.
        self.effects = ANY_EFFECTS  # As callers see them.
        self.params: list[Value] = []  # One for each of `signature.param_types`.
        self.blocks: list[Block] = []  # The first is the entry, which no edge enters. Otherwise in any order.
        self.value_count = 0
        self.block_count = 0
        self.cfg = Cfg()
        self.tally = Tally()
        self.memory: object = None  # Its memory SSA, while the optimiser keeps one.
        self._listed: dict[Op, list[Value]] = {}
        self._numbers: dict[int, Value] = {}
        self._addresses: dict[tuple[Symbol, int], Value] = {}
        self._undefs: dict[int, Value] = {}

    @property
    def is_defined(self) -> bool:
        return len(self.blocks) > 0

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def begin(self) -> Block:
        """Make the entry block and the parameters."""
        entry = self.new_block()
        for index, type_ in enumerate(self.signature.param_types):
            param = self.new_value(PARAM, type_, [], index, None, self.loc)
            param.block = entry
            self.params.append(param)
        return entry

    def fire(self, step: str) -> bool:
        return self.tally.fire(step)

    def new_block(self, name: str = "") -> Block:
        block = Block(self.block_count, self.cfg, name)
        self.block_count += 1
        self.cfg.changed()
        self.blocks.append(block)
        return block

    def new_value(
        self, op: Op, type_: Type, args: list[Value], imm: int = 0, aux: object = None, loc: int = 0
    ) -> Value:
        """An instruction that is in no block yet. It takes over the list `args`."""
        value = Value(self.value_count, op, type_, args, imm, aux, loc)
        self.value_count += 1
        if op.traits & LISTED:
            self._listed.setdefault(op, []).append(value)
        return value

    def find(self, op: Op) -> list[Value]:
        """The instructions with a `LISTED` opcode, without a walk of the body, and so not in its order."""
        listed = self._listed.get(op)
        if listed is None:
            return []
        listed = self._listed[op] = [value for value in listed if value.op is op]
        return [value for value in listed if value.block is not NOWHERE]

    def change_op(self, value: Value, op: Op) -> None:
        """A value must not come back to a `LISTED` opcode that it has had, or `find` may give it twice."""
        value.op = op
        if op.traits & LISTED:
            self._listed.setdefault(op, []).append(value)

    def new_phi(self, block: Block, type_: Type, loc: int = 0) -> Value:
        """A phi with no operands yet."""
        phi = self.new_value(PHI, type_, [], 0, None, loc)
        block.add_phi(phi)
        return phi

    def insert(self, anchor: Value, op: Op, type_: Type, args: list[Value], imm: int = 0) -> Value:
        """A new instruction just before `anchor`, with its source location."""
        value = self.new_value(op, type_, args, imm, None, anchor.loc)
        value.place_before(anchor)
        return value

    def copy_of(self, model: Value, args: list[Value]) -> Value:
        """An instruction like `model`, which may be another function's, in no block yet."""
        value = self.new_value(model.op, model.type, args, model.imm, model.aux, model.loc)
        value.flags = model.flags
        value.align = model.align
        value.effects = model.effects
        value.name = model.name
        return value

    # Equal constants of one function are one object, so `is` compares them.

    def const(self, type_: Type, number: int) -> Value:
        """`number` is wrapped to the type. For a float type it is the bits."""
        number = wrap(number, type_.bits)
        key = number * len(TYPES) + type_.index
        value = self._numbers.get(key)
        if value is None:
            value = self._numbers[key] = self.new_value(CONST, type_, [], number)
        return value

    def boolean(self, truth: bool) -> Value:
        return self.const(I1, -1 if truth else 0)

    def float_const(self, type_: Type, number: float) -> Value:
        return self.const(type_, float_bits(number, type_))

    def address(self, symbol: Symbol, offset: int = 0) -> Value:
        key = (symbol, wrap(offset, 64))
        value = self._addresses.get(key)
        if value is None:
            value = self._addresses[key] = self.new_value(ADDR, PTR, [], key[1], symbol)
        return value

    def undef(self, type_: Type) -> Value:
        value = self._undefs.get(type_.index)
        if value is None:
            value = self._undefs[type_.index] = self.new_value(UNDEF, type_, [])
        return value

    def adopt(self, constant: Value) -> Value:
        """This function's own copy of another's constant."""
        if constant.op is CONST:
            return self.const(constant.type, constant.imm)
        return (
            self.address(constant.symbol, constant.imm) if constant.op is ADDR else self.undef(constant.type)
        )


def calls_setjmp(fn: Function) -> bool:
    """A second return comes by an edge that the CFG lacks, and finds only memory as it was left."""
    return any(call.flags & RETURNS_TWICE for call in fn.find(CALL))


def callee_of(call: Value) -> Function | None:
    """The function that a call names, unless the call is indirect."""
    target = call.args[0]
    symbol = target.aux
    return symbol if target.op is ADDR and target.imm == 0 and isinstance(symbol, Function) else None
