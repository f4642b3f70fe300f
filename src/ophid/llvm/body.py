"""The body of a function: its blocks, and the choice of who reads each instruction."""

from typing import Final, final

from ophid.ir.cfg import remove_unreachable
from ophid.ir.components import components
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.ops import TERMINATOR, VA_START
from ophid.ir.verifier import InvalidIR, verify
from ophid.llvm.abi import from_outside
from ophid.llvm.calls import Calls
from ophid.llvm.conversions import CASTS
from ophid.llvm.floats import FLOAT_ARITHMETIC
from ophid.llvm.flow import Flow
from ophid.llvm.instructions import Instructions
from ophid.llvm.operands import ARITHMETIC, Operands
from ophid.llvm.tokens import GROUP, LABEL, LOCAL, METADATA, WORD, shown
from ophid.llvm.types import LlvmType
from ophid.llvm.unit import Unit

_REFUSED: Final = {
    **dict.fromkeys(
        ["invoke", "catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret"], " (exceptions)"
    ),
    "callbr": " (asm goto)",
    "uselistorder": "",
}


@final
class Body:
    def __init__(self, unit: Unit, fn: Function, type_: LlvmType) -> None:
        fn.begin()
        self._unit = unit
        self._fn = fn
        self._type = type_
        self._tokens = unit.tokens
        self._operands = operands = Operands(unit, fn)
        self._scope = operands.scope
        self._emitter = operands.emitter
        self._instructions = Instructions(operands)
        self._calls = Calls(operands)
        self._flow = Flow(operands, type_.members[0])
        self._unwinding: list[tuple[Block, int]] = []  # Refused only if they can be reached.

    def read(self, params: list[tuple[str, int]]) -> None:
        """`params` has the name and place of each. The cursor is at the opening brace."""
        tokens, scope = self._tokens, self._scope
        self._emitter.loc = self._fn.loc
        first = 0
        for index, type_ in enumerate(self._type.members[1:]):
            scope.name, scope.name_at = params[index]
            parts = self._fn.params[first : first + len(type_.param().shape.scalars)]
            scope.define_parts(type_, from_outside(self._operands.integers, type_, parts))
            first += len(parts)
        tokens.expect("{")
        self._read_block()
        while not tokens.accept("}"):
            self._read_block()
        end = tokens.at
        self._finish()
        tokens.seek(end)

    def _read_block(self) -> None:
        tokens, scope = self._tokens, self._scope
        scope.name_at = tokens.at
        if tokens.kind == LABEL:
            scope.name = "%" + tokens.take()[:-1]
        block = scope.start_block()
        self._emitter.enter(block)
        past_phis = False
        while True:
            while tokens.kind == GROUP and tokens.text.startswith("#dbg_"):
                tokens.advance()
                tokens.skip_group()
            before = block.last
            at = scope.name_at = tokens.at
            self._emitter.loc = tokens.loc()
            if tokens.kind == LOCAL:
                scope.name = tokens.take()
                tokens.expect("=")
            if tokens.kind != WORD:
                if len(scope.name) == 0 and (tokens.kind == LABEL or tokens.text == "}"):
                    raise tokens.error(f"the block {scope.label_of(block)} does not end in a terminator")
                raise tokens.expected("an instruction")
            opcode_at = tokens.at
            opcode = scope.user = tokens.take()
            if opcode != "phi":
                past_phis = True
                self._read_instruction(opcode, opcode_at)
            elif past_phis:
                raise tokens.error_at(opcode_at, "a phi must come before the other instructions of its block")
            else:
                self._flow.read_phi(at)
            if len(scope.name) > 0:
                raise tokens.error_at(at, f"this {opcode} has no result to name {shown(scope.name)}")
            self._attach(block, before)
            last = block.last
            if last is not None and last.op.traits & TERMINATOR:
                return

    def _read_instruction(self, opcode: str, at: int) -> None:
        """The most common come first."""
        operands, instructions, scope = self._operands, self._instructions, self._scope
        if opcode == "load":
            instructions.read_load()
        elif opcode == "store":
            instructions.read_store()
        elif opcode == "br":
            self._flow.read_branch()
        elif opcode == "call":
            self._read_call(at)
        elif opcode == "getelementptr":
            type_, parts = operands.element_addresses()
            scope.define_parts(type_, parts)
        elif opcode == "alloca":
            instructions.read_alloca()
        elif opcode == "icmp":
            type_, parts = operands.compare_integers()
            scope.define_parts(type_, parts)
        elif opcode in CASTS:
            type_, parts = operands.cast(opcode)
            scope.define_parts(type_, parts)
        elif opcode in ARITHMETIC:
            type_, parts = operands.arithmetic(ARITHMETIC[opcode])
            scope.define_parts(type_, parts)
        elif opcode in FLOAT_ARITHMETIC:
            instructions.read_float_arithmetic(opcode)
        elif opcode == "fcmp":
            type_, parts = operands.compare_floats()
            scope.define_parts(type_, parts)
        elif opcode == "select":
            type_, parts = operands.select()
            scope.define_parts(type_, parts)
        elif opcode == "ret":
            self._flow.read_return()
        elif opcode == "switch":
            self._flow.read_switch()
        elif opcode == "unreachable":
            self._flow.unreachable()
        else:
            self._read_rare_instruction(opcode, at)

    def _read_rare_instruction(self, opcode: str, at: int) -> None:
        tokens, instructions = self._tokens, self._instructions
        if opcode == "tail" or opcode == "notail" or opcode == "musttail":
            self._scope.user = "call"
            tokens.expect("call")
            self._read_call(at, opcode == "musttail")
        elif opcode == "extractvalue":
            instructions.read_extract_value()
        elif opcode == "insertvalue":
            instructions.read_insert_value()
        elif opcode == "freeze":
            instructions.read_freeze()
        elif opcode == "extractelement" or opcode == "insertelement" or opcode == "shufflevector":
            type_, parts = self._operands.vectors().read(opcode)
            self._scope.define_parts(type_, parts)
        elif opcode == "atomicrmw" or opcode == "cmpxchg" or opcode == "fence":
            instructions.read_atomic(opcode)
        elif opcode == "indirectbr":
            self._flow.read_indirect_branch()
        elif opcode == "va_arg":
            instructions.read_va_arg()
        elif opcode == "resume" or opcode == "landingpad":
            self._unwinding.append((self._scope.block, at))
            self._read_unwinding(opcode)
        elif opcode in _REFUSED:
            raise tokens.error_at(at, f"{opcode} is not supported{_REFUSED[opcode]}")
        else:
            raise tokens.error_at(at, f"'{shown(opcode)}' is not a known instruction or attribute")

    def _read_call(self, at: int, must_tail: bool = False) -> None:
        self._calls.read(must_tail)
        last = self._emitter.block.last
        if last is not None and last.op is VA_START and not self._type.variadic:
            raise self._tokens.error_at(at, "llvm.va_start needs a function that takes '...'")

    def _read_unwinding(self, opcode: str) -> None:
        """rustc leaves these behind, with no `invoke` to reach them, when panics abort."""
        tokens, operands = self._tokens, self._operands
        type_ = operands.types.read_value_type()
        if opcode == "resume":
            operands.parts(type_)
            self._flow.unreachable()
            return
        tokens.accept("cleanup")
        while tokens.accept("catch") or tokens.accept("filter"):
            operands.constant(operands.types.read_value_type())
        self._scope.define_parts(type_, [self._fn.undef(scalar) for scalar in type_.scalars()])

    def _attach(self, block: Block, before: Value | None) -> None:
        """Apply the metadata of an instruction to all that it became, which follows `before`."""
        instructions = self._instructions
        if self._tokens.kind == METADATA or self._tokens.text == ",":
            instructions.read_attachments()
        if instructions.source_loc != 0:
            value = block.last
            while value is not None and value is not before:
                value.loc = instructions.source_loc
                value = value.prev
            instructions.source_loc = 0
        if len(instructions.profile) > 0:
            weights = self._unit.metadata.branch_weights(instructions.profile)
            if len(weights) == len(block.succs):
                for index, edge in enumerate(block.succs):
                    edge.weight = weights[index]
            instructions.profile = ""

    def _finish(self) -> None:
        self._scope.close_labels()
        self._flow.connect_phis()
        self._scope.check_uses()
        remove_unreachable(self._fn)
        for block, at in self._unwinding:
            if block.last is not None:
                raise self._tokens.error_at(at, "landingpad and resume are not supported (exceptions)")
        self._scope.replace_placeholders()
        if self._instructions.late_allocas:
            self._hoist_allocas(self._instructions.late_allocas)
        if self._calls.has_guards:  # A state passes for a pointer, so only the verifier can tell them apart.
            try:
                verify(self._fn)
            except InvalidIR as invalid:
                raise self._unit.module.error(invalid.value.loc, invalid.message) from None

    def _hoist_allocas(self, allocas: list[Value]) -> None:
        """One that is on no cycle runs at most once, so it can be a slot of the frame."""
        successors: list[list[int]] = [[] for _ in range(self._fn.block_count)]
        for block in self._fn.blocks:
            successors[block.id] = [edge.target.id for edge in block.succs]
        runs_once = [False] * self._fn.block_count
        for members in components(successors):
            runs_once[members[0]] = len(members) == 1 and members[0] not in successors[members[0]]
        for alloca in allocas:
            if alloca.block is not NOWHERE and runs_once[alloca.block.id]:
                slot = self._emitter.slot(alloca.args[0].imm, alloca.align)
                slot.name, slot.loc = alloca.name, alloca.loc
                alloca.replace_with(slot)
