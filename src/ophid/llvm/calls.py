"""The `call` instruction: of a function, an intrinsic, a guard, or inline assembly."""

from typing import final

from ophid.ir.function import Function
from ophid.ir.graph import MUST_TAIL, Value
from ophid.ir.signature import NOALIAS, Param, Signature
from ophid.ir.types import VOID
from ophid.llvm import guards
from ophid.llvm.abi import from_outside, to_outside
from ophid.llvm.attributes import effects_in, flags_in, skip_fast_math
from ophid.llvm.intrinsic_table import CONSTRAINED, NOTES
from ophid.llvm.intrinsics import lower
from ophid.llvm.operands import Operands
from ophid.llvm.tokens import GLOBAL, name_of, shown
from ophid.llvm.types import FUNCTION, VECTOR, LlvmType
from ophid.llvm.unit import Global, is_intrinsic


@final
class Calls:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._unit = operands.unit
        self._tokens = operands.tokens
        self._types = operands.types
        self._emitter = operands.emitter
        self.has_guards = False
        # Of the call being read.
        self._written_type = operands.types.void
        self._arg_types: list[LlvmType] = []
        self._params: list[Param] = []
        self._args: list[list[Value]] = []
        self._least_align = 0  # Among the first two pointers, for `llvm.memcpy` and its kin.
        self._attributes = 0

    def read(self, must_tail: bool) -> None:
        tokens, attributes = self._tokens, self._unit.attributes
        skip_fast_math(tokens)
        attributes.read_convention()
        attributes.read_for_value()
        self._types.read_address_space()
        at = tokens.at
        type_ = self._written_type = self._types.read()
        if type_.kind == FUNCTION:
            type_ = type_.members[0]
        if type_ is not self._types.void:
            self._types.require_values(type_, at)
        result = attributes.result(type_)
        if tokens.kind == GLOBAL and is_intrinsic(tokens.text):
            parts = self._guard(type_) if guards.is_reserved(tokens.text[1:]) else self._intrinsic(type_)
        elif tokens.text == "asm":
            parts = self._assembly(type_)
        else:
            parts = from_outside(self._operands.integers, type_, self._function(type_, result, must_tail))
        if type_ is not self._types.void:
            self._operands.scope.define_parts(type_, parts)

    def _read_arguments(self, bundles_are_hints: bool = False) -> None:
        tokens, attributes, written = self._tokens, self._unit.attributes, self._written_type
        fixed = len(written.members) - 1 if written.kind == FUNCTION else 0
        self._arg_types, self._params, self._args, self._least_align = [], [], [], 0
        tokens.expect("(")
        while tokens.next_item(")", len(self._args) == 0):
            at, index = tokens.at, len(self._args)
            type_ = self._types.read_value_type()
            if index < fixed and type_ is not written.members[index + 1]:
                raise tokens.error_at(at, f"expected {written.members[index + 1]}, found {type_}")
            if index >= fixed and written.kind == FUNCTION and not written.variadic:
                raise tokens.error_at(at, f"too many arguments for {written}")
            attributes.read_for_value()
            if index == 0 or (type_ is self._types.pointer and attributes.align < self._least_align):
                self._least_align = attributes.align
            self._arg_types.append(type_)
            self._params.append(attributes.param(type_))
            self._args.append(self._operands.parts(type_))
        if len(self._args) < fixed:
            raise tokens.error_at(self._operands.scope.name_at, f"too few arguments for {written}")
        self._attributes = attributes.read_for_function()
        if tokens.text == "[":
            if not bundles_are_hints:
                raise tokens.unsupported("an operand bundle")
            tokens.skip_group()

    def _function(self, type_: LlvmType, result: Param, must_tail: bool) -> list[Value]:
        callee = self._unit.globals.get(self._tokens.text)
        target = self._operands.scalar(self._types.pointer)
        self._read_arguments()
        signature = self._signature(type_, result, callee)
        args: list[Value] = []
        for index, parts in enumerate(self._args):
            args += to_outside(
                self._operands.integers, self._arg_types[index], signature.params[index], parts
            )
        call = self._emitter.call(target, signature, args)
        attributes = self._attributes if callee is None else self._attributes | callee.attributes
        call.flags |= flags_in(attributes)
        if must_tail:
            call.flags |= MUST_TAIL
        call.effects = effects_in(attributes, signature.params)
        return self._emitter.results(call)

    def _signature(self, type_: LlvmType, result: Param, callee: Global | None) -> Signature:
        """As in LLVM, a direct call also has the attributes of its callee, if their types agree."""
        params, written = self._params, self._written_type
        fixed = len(written.members) - 1 if written.variadic else len(params)
        if callee is not None and isinstance(callee.symbol, Function) and self._has_type(type_, callee.type):
            declared = callee.symbol.signature
            result = _merged(result, declared.result)
            same = result is declared.result and len(params) == fixed
            for index in range(fixed):
                params[index] = _merged(params[index], declared.params[index])
                same = same and params[index] is declared.params[index]
            if same:
                return declared
        return Signature(result, params, written.variadic, fixed)

    def _has_type(self, result: LlvmType, function: LlvmType) -> bool:
        if self._written_type.kind == FUNCTION:
            return self._written_type is function
        members = function.members
        return not function.variadic and members[0] is result and members[1:] == self._arg_types

    def _intrinsic(self, type_: LlvmType) -> list[Value]:
        tokens = self._tokens
        token, at = tokens.text, tokens.at
        intrinsic = self._unit.intrinsic(token)
        if intrinsic.name in NOTES and type_ is self._types.void:
            tokens.advance()
            tokens.skip_group()
            self._unit.attributes.read_for_function()
            return []
        if token.startswith(CONSTRAINED):
            from ophid.llvm.constrained import read_constrained

            return read_constrained(self._operands, type_)
        if not intrinsic.forms:
            return self._target_intrinsic(type_)
        tokens.advance()
        self._read_arguments(intrinsic.name == "assume")
        types, args = self._arg_types, self._args
        parts: list[Value] | None = None
        if any(each.kind == VECTOR for each in types):
            parts = self._operands.vectors().intrinsic(intrinsic, type_, types, args)
        elif intrinsic.takes(type_, types, args):
            parts = lower(self._operands, intrinsic.name, type_, types, args, self._least_align or 1)
        if parts is None:
            called = self._types.function([type_, *types], False)
            raise tokens.error_at(
                at, f"{shown(token)} cannot be called as {called}, or needs a constant argument"
            )
        return parts

    def _target_intrinsic(self, type_: LlvmType) -> list[Value]:
        from ophid.llvm.x86_intrinsics import known_name, lower_x86

        tokens = self._tokens
        token, at, name = tokens.text, tokens.at, known_name(tokens.text)
        if not name:
            raise tokens.unsupported(f"the intrinsic {shown(token)}")
        tokens.advance()
        self._read_arguments()
        parts = lower_x86(self._operands.integers, name, type_, self._arg_types, self._args)
        if parts is None:
            raise tokens.error_at(at, f"{shown(token)} cannot be called with these types")
        return parts

    def _guard(self, type_: LlvmType) -> list[Value]:
        at = self._tokens.at
        name = name_of(self._tokens.take())
        self._read_arguments()
        value = None
        if all(each.register is not VOID for each in self._arg_types) and type_.scalars() in (
            [],
            [type_.register],
        ):
            args = [parts[0] for parts in self._args]
            value = guards.from_call(self._operands.fn, name, type_.register, args, self._emitter.loc)
        if value is None or type_.is_aggregate:
            raise self._tokens.error_at(at, guards.USAGE)
        self._emitter.block.append(value)
        self.has_guards = True
        return [value]

    def _assembly(self, type_: LlvmType) -> list[Value]:
        from ophid.llvm import assembly

        tokens = self._tokens
        at = tokens.at
        instructions = assembly.read_instructions(tokens)
        tokens.expect(",")
        constraints = [each for each in tokens.string().split(",") if each]
        self._read_arguments()
        parts = assembly.lower(self._operands, instructions, constraints, type_, self._arg_types, self._args)
        if parts is None:
            raise tokens.error_at(at, "inline asm with these constraints is not supported")
        return parts


def _merged(own: Param, declared: Param) -> Param:
    adds_nothing = own.attributes & ~(declared.attributes | NOALIAS) == 0
    return declared if adds_nothing and own.stack_align in (0, declared.stack_align) else own
