"""Terminators and phis. A phi's inputs wait for the end of the function, when all the edges are known."""

from typing import final

from ophid.ir.graph import LIKELY_WEIGHT, Block, Value
from ophid.ir.ops import CONST, EQ, PTRTOINT, SELECT, SWITCH, UNREACHABLE
from ophid.ir.types import I32, I64, VOID
from ophid.llvm.abi import to_outside
from ophid.llvm.attributes import skip_fast_math
from ophid.llvm.operands import Operands
from ophid.llvm.tokens import LOCAL
from ophid.llvm.types import INTEGER, LlvmType


@final
class _Input:
    def __init__(self, at: int, name: str, constant: list[Value], source: Block, source_at: int) -> None:
        self.at = at
        self.name = name  # Empty for a constant.
        self.constant = constant
        self.source = source
        self.source_at = source_at


@final
class _Phi:
    def __init__(self, at: int, type_: LlvmType, block: Block, parts: list[Value]) -> None:
        self.at = at
        self.type = type_
        self.block = block
        self.parts = parts
        self.inputs: list[_Input] = []


@final
class Flow:
    def __init__(self, operands: Operands, result: LlvmType) -> None:
        self._operands = operands
        self._tokens = operands.tokens
        self._types = operands.types
        self._scope = operands.scope
        self._emitter = operands.emitter
        self._result = result
        self._phis: list[_Phi] = []

    def _target(self) -> Block:
        self._tokens.expect("label")
        return self._label()

    def _label(self) -> Block:
        at = self._tokens.at
        block = self._scope.read_label()
        if block is self._operands.fn.entry:
            raise self._tokens.error_at(at, "nothing may branch to the entry block")
        return block

    def read_branch(self) -> None:
        tokens = self._tokens
        if tokens.text == "label":
            self._emitter.jump(self._target())
            return
        self._operands.expect_type(self._types.boolean)
        condition = self._operands.scalar(self._types.boolean)
        tokens.expect(",")
        if_true = self._target()
        tokens.expect(",")
        self._emitter.branch(condition, if_true, self._target())
        probable = self._operands.expected.get(condition.id)
        if probable is not None:
            self._emitter.block.succs[0 if probable.imm else 1].weight = LIKELY_WEIGHT

    def read_switch(self) -> None:
        tokens, operands, block = self._tokens, self._operands, self._emitter.block
        type_ = self._types.read_kind(INTEGER, "an integer type")
        parts = operands.parts(type_)
        tokens.expect(",")
        likely = block.connect(self._target())
        tokens.expect("[")
        selector = parts[0] if type_.bits <= 64 else operands.fn.const(I32, 0)
        probable = operands.expected.get(selector.id)
        seen: set[tuple[int, ...]] = set()
        while not tokens.accept("]"):
            at = tokens.at
            case = operands.typed(type_)
            if any(word.op is not CONST for word in case):
                raise tokens.error_at(at, "a case must be a constant integer")
            number = tuple([word.imm for word in case])
            if number in seen:
                raise tokens.error_at(at, "this case is listed twice")
            seen.add(number)
            tokens.expect(",")
            edge = block.connect(self._target())
            edge.case = case[0].imm
            if type_.bits > 64:  # Switch on the position of the case that matches.
                edge.case = len(seen)
                matches = operands.integers.compare(EQ, type_.bits, parts, case)
                selector = self._emitter.pure(
                    SELECT, I32, [matches, operands.fn.const(I32, edge.case), selector]
                )
            if case[0] is probable:
                likely = edge
        if probable is not None:
            likely.weight = LIKELY_WEIGHT
        self._emitter.emit(SWITCH, VOID, [selector])

    def read_indirect_branch(self) -> None:
        """A `switch` on the number of the label, so that each of its edges can be split like any other."""
        tokens, operands, block = self._tokens, self._operands, self._emitter.block
        number = self._emitter.pure(PTRTOINT, I64, [operands.pointer()])
        tokens.expect(",")
        tokens.expect("[")
        block.connect(self._scope.dead_end())
        cases: set[int] = set()
        while tokens.next_item("]", len(block.succs) == 1):
            tokens.expect("label")
            label = tokens.text
            edge = block.connect(self._label())
            edge.case = operands.unit.label_number(operands.fn, label)
            if edge.case in cases:  # Phis count an edge that is listed twice, though it is never taken.
                edge.case = operands.unit.label_number(operands.fn, str(len(block.succs)))
            cases.add(edge.case)
        self._emitter.emit(SWITCH, VOID, [number])

    def read_return(self) -> None:
        at = self._tokens.at
        type_ = self._types.read()
        if type_ is not self._result:
            raise self._tokens.error_at(at, f"this function returns {self._result}, not {type_}")
        parts = [] if type_ is self._types.void else self._operands.parts(type_)
        self._emitter.ret(
            to_outside(self._operands.integers, type_, self._operands.fn.signature.result, parts)
        )

    def unreachable(self) -> None:
        self._emitter.emit(UNREACHABLE, VOID, [])

    def read_phi(self, at: int) -> None:
        tokens, block = self._tokens, self._emitter.block
        if block is self._operands.fn.entry:
            raise tokens.error_at(at, "the entry block cannot have a phi")
        skip_fast_math(tokens)
        type_ = self._types.read_value_type()
        parts = [self._operands.fn.new_phi(block, scalar, self._emitter.loc) for scalar in type_.scalars()]
        phi = _Phi(at, type_, block, parts)
        more = tokens.text == "["
        while more:
            tokens.expect("[")
            value_at = tokens.at
            name = tokens.take() if tokens.kind == LOCAL else ""
            constant = [] if name else self._operands.constant(type_)
            tokens.expect(",")
            source_at = tokens.at
            phi.inputs.append(_Input(value_at, name, constant, self._scope.read_label(), source_at))
            tokens.expect("]")
            more = tokens.more()
        self._phis.append(phi)
        self._scope.define_parts(type_, parts)

    def connect_phis(self) -> None:
        """This moves the cursor."""
        self._scope.user = "phi"
        for phi in self._phis:
            inputs = self._inputs_by_source(phi)
            values: dict[int, list[Value]] = {}
            for edge in phi.block.preds:
                if edge.source.id not in values:
                    values[edge.source.id] = self._value_of(inputs[edge.source.id], phi.type)
                for index, part in enumerate(values[edge.source.id]):
                    phi.parts[index].add_arg(part)

    def _inputs_by_source(self, phi: _Phi) -> dict[int, _Input]:
        """A block needs one input for each of its edges, and those must agree."""
        error_at, label_of = self._tokens.error_at, self._scope.label_of
        unmatched: dict[int, int] = {}
        for edge in phi.block.preds:
            unmatched[edge.source.id] = unmatched.get(edge.source.id, 0) + 1
        inputs: dict[int, _Input] = {}
        for each in phi.inputs:
            source = each.source
            if unmatched.get(source.id, 0) == 0:
                problem = "has more inputs than edges to" if source.id in inputs else "does not branch to"
                raise error_at(each.source_at, f"{label_of(source)} {problem} the block of this phi")
            unmatched[source.id] -= 1
            first = inputs.setdefault(source.id, each)
            if first.name != each.name or first.constant != each.constant:
                raise error_at(each.at, f"this phi has two different inputs for {label_of(source)}")
        for edge in phi.block.preds:
            if unmatched[edge.source.id] > 0:
                raise error_at(phi.at, f"this phi has no input for an edge from {label_of(edge.source)}")
        return inputs

    def _value_of(self, input_: _Input, type_: LlvmType) -> list[Value]:
        """An input is used at the end of the block that it comes from."""
        source = self._scope.block = input_.source
        if input_.name:
            return self._scope.use(input_.name, type_, input_.at).parts()
        if all(part.is_constant for part in input_.constant):
            return input_.constant
        terminator = source.terminator  # It needs instructions, so read it again where they belong.
        terminator.unlink()
        self._emitter.enter(source)
        self._emitter.loc = terminator.loc
        self._tokens.seek(input_.at)
        parts = self._operands.constant(type_)
        source.append(terminator)
        return parts
