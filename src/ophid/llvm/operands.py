"""Operands: names, constants, and the expressions that are written alike as constants and as instructions.

A constant expression is emitted like any instruction, and the emitter folds what it can.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from ophid.errors import Error
from ophid.ir.bits import wrap
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import EXACT, INBOUNDS, NSW, NUW, Value
from ophid.ir.ops import CONST, MUL, PTRADD, THREAD_ADDR, Op
from ophid.ir.types import I64, PTR, VOID
from ophid.llvm.attributes import skip_fast_math
from ophid.llvm.conversions import CASTS, convert
from ophid.llvm.floats import FLOAT_TESTS, by_name, compare
from ophid.llvm.integers import Integers
from ophid.llvm.literals import read_literal
from ophid.llvm.scope import Scope
from ophid.llvm.tokens import GLOBAL, LOCAL, NUMBER, WORD, Tokens, shown
from ophid.llvm.types import ARRAY, FLOAT, INTEGER, POINTER, REFERENCE, STRUCT, UNSIZED, VECTOR, LlvmType
from ophid.llvm.unit import Unit

if TYPE_CHECKING:
    from ophid.llvm.vectors import Vectors

ARITHMETIC: Final[dict[str, Op]] = by_name("add sub mul sdiv udiv srem urem and or xor shl lshr ashr")
_INTEGER_TESTS: Final = by_name("eq ne slt sle sgt sge ult ule ugt uge")
_FLAGS: Final = {"nsw": NSW, "nuw": NUW, "exact": EXACT, "disjoint": 0}
_ALLOWED_FLAGS: Final[dict[str, tuple[str, ...]]] = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], ("nsw", "nuw")),
    **dict.fromkeys(["sdiv", "udiv", "lshr", "ashr"], ("exact",)),
    "or": ("disjoint",),
}
_REFUSED: Final = ("ptrauth", "asm")


@final
class Operands:
    """`scalar` is for types that one register holds; `parts` is for any, and returns a fresh list."""

    def __init__(self, unit: Unit, fn: Function) -> None:
        self.unit = unit
        self.fn = fn
        self.tokens = unit.tokens
        self.types = unit.types
        self.emitter = Emitter(fn, fn.entry)
        self.integers = Integers(unit.module, unit.types, self.emitter)
        self.scope = Scope(unit.tokens, fn)
        self.expected: dict[int, Value] = {}  # By `Value.id`: the constant that it probably equals.
        self._lane_count = 0  # Of the vectors among the operands of a `getelementptr`.

    def vectors(self) -> Vectors:
        from ophid.llvm.vectors import Vectors

        return Vectors(self)

    def scalar(self, type_: LlvmType) -> Value:
        tokens = self.tokens
        if tokens.kind == LOCAL and tokens.depth == 0:
            return self.scope.read_use(type_).value
        if tokens.kind == NUMBER:
            number = read_literal(tokens, type_)
            if number is not None:
                return self.fn.const(type_.register, number)
        return self.constant(type_)[0]

    def parts(self, type_: LlvmType) -> list[Value]:
        if type_.register is not VOID:
            return [self.scalar(type_)]
        if self.tokens.kind == LOCAL and self.tokens.depth == 0:
            return self.scope.read_use(type_).parts()
        return self.constant(type_)

    def typed(self, type_: LlvmType) -> list[Value]:
        """An operand that is written with its type, which must be this one."""
        self.expect_type(type_)
        return self.parts(type_)

    def expect_type(self, type_: LlvmType) -> None:
        at = self.tokens.at
        found = self.types.read()
        if found is not type_:
            raise self.tokens.error_at(at, found.refusal or f"expected {type_}, found {found}")

    def pointer(self) -> Value:
        self.expect_type(self.types.pointer)
        return self.scalar(self.types.pointer)

    # Constants.

    def constant(self, type_: LlvmType) -> list[Value]:
        tokens = self.tokens
        if tokens.kind == GLOBAL or tokens.accept("no_cfi") or tokens.accept("dso_local_equivalent"):
            if type_.kind != POINTER:
                raise tokens.error(f"{shown(tokens.text)} is ptr, but this {self.scope.user} takes {type_}")
            symbol = self.unit.read_global().symbol
            if symbol.thread_local:
                return [self.emitter.pure(THREAD_ADDR, PTR, [], aux=symbol)]
            return [self.fn.address(symbol)]
        number = read_literal(tokens, type_)
        if number is not None:
            if type_.register is VOID:
                return self.integers.const(type_.bits, number)
            return [self.fn.const(type_.register, number)]
        if tokens.accept("zeroinitializer"):
            return [self.fn.const(scalar, 0) for scalar in type_.scalars()]
        if tokens.accept("undef") or tokens.accept("poison"):
            return self._undefined(type_)
        if type_.kind == ARRAY and tokens.text == "c":
            return [self.fn.const(type_.members[0].register, byte) for byte in read_bytes(tokens, type_)]
        if type_.kind == POINTER and tokens.accept("blockaddress"):
            return [self._block_address()]
        tokens.descend()
        if type_.is_aggregate and tokens.kind != WORD:
            parts: list[Value] = []
            for index in range(self.open_aggregate(type_)):
                parts += self.constant(self.next_member(type_, index))
            self.close_aggregate(type_)
        elif type_.kind == VECTOR and (tokens.text == "<" or tokens.text == "splat"):
            parts = self.vectors().read_constant(type_)
        else:
            parts = self._nested(type_)
        tokens.ascend()
        return parts

    def _undefined(self, type_: LlvmType) -> list[Value]:
        """Zero for an odd width, which must have zeros above it, and for lanes, which may be joined."""
        parts = [self.fn.undef(scalar) for scalar in type_.scalars()]
        for leaf in type_.leaves():
            is_vector = leaf.type.kind == VECTOR
            if leaf.type.register is VOID and (is_vector or leaf.type.bits % 64 != 0):
                for index in range(leaf.first if is_vector else leaf.end - 1, leaf.end):
                    parts[index] = self.fn.const(parts[index].type, 0)
        return parts

    def _block_address(self) -> Value:
        """A label's address is its number. See `Flow.read_indirect_branch`."""
        tokens = self.tokens
        tokens.expect("(")
        at = tokens.at
        symbol = self.unit.read_global().symbol
        if not isinstance(symbol, Function):
            raise tokens.error_at(at, f"{shown(repr(symbol))} is not a function")
        tokens.expect(",")
        if tokens.kind != LOCAL:
            raise tokens.expected("the name of a block")
        number = self.unit.label_number(symbol, tokens.take())
        tokens.expect(")")
        return self.fn.const(PTR, number)

    def open_aggregate(self, type_: LlvmType) -> int:
        """Returns how many members must follow."""
        if not self.tokens.accept("[" if type_.kind == ARRAY else "<" if type_.packed else "{"):
            raise self._not_a(type_)
        if type_.packed:
            self.tokens.expect("{")
        return type_.arity

    def next_member(self, type_: LlvmType, index: int) -> LlvmType:
        """Read up to the value of a member."""
        tokens = self.tokens
        if tokens.text == "]" or tokens.text == "}":
            raise tokens.error(f"{type_} needs {type_.arity} members, but this has {index}")
        if index > 0:
            tokens.expect(",")
        member = type_.member(index)
        self.expect_type(member)
        return member

    def close_aggregate(self, type_: LlvmType) -> None:
        if self.tokens.text == ",":
            raise self.tokens.error(f"{type_} has only {type_.arity} members")
        self.tokens.expect("]" if type_.kind == ARRAY else "}")
        if type_.packed:
            self.tokens.expect(">")

    def _not_a(self, type_: LlvmType) -> Error:
        if self.tokens.kind == LOCAL:
            return self.tokens.error(f"{shown(self.tokens.text)} cannot be part of a constant")
        if self.tokens.text in _REFUSED:
            return self.tokens.unsupported(self.tokens.text)
        return self.tokens.expected(f"a value of type {type_}")

    def _nested(self, type_: LlvmType) -> list[Value]:
        tokens = self.tokens
        opcode, at = tokens.text, tokens.at
        if not (opcode in CASTS or opcode in ARITHMETIC or opcode in ("getelementptr", "icmp", "select")):
            raise self._not_a(type_)
        tokens.advance()
        if opcode == "getelementptr":
            found, parts = self.element_addresses()
        elif opcode == "icmp":
            found, parts = self.compare_integers()
        elif opcode == "select":
            found, parts = self.select()
        else:
            found, parts = self.cast(opcode) if opcode in CASTS else self.arithmetic(ARITHMETIC[opcode])
        tokens.expect(")")
        if found is not type_:
            raise tokens.error_at(at, f"this {opcode} gives {found}, but {type_} is needed")
        return parts

    # Expressions, from just after the opcode. Within a constant, the operands are in brackets and all typed.

    def _open(self) -> None:
        if self.tokens.depth > 0:
            self.tokens.expect("(")

    def _second(self, type_: LlvmType) -> None:
        self.tokens.expect(",")
        if self.tokens.depth > 0:
            self.expect_type(type_)

    def arithmetic(self, op: Op) -> tuple[LlvmType, list[Value]]:
        tokens = self.tokens
        flags = 0
        while tokens.text in _FLAGS:
            if tokens.text not in _ALLOWED_FLAGS.get(op.name, ()):
                raise tokens.error(f"{tokens.text} does not apply to {op.name}")
            flags |= _FLAGS[tokens.take()]
        self._open()
        type_ = self.types.read_elements(INTEGER, "an integer type")
        if type_.register is not VOID:
            left = self.scalar(type_)
            self._second(type_)
            return type_, [self.emitter.binary(op, left, self.scalar(type_), flags)]
        parts = self.parts(type_)
        self._second(type_)
        if type_.kind == VECTOR:
            return type_, self.vectors().arithmetic(op, type_, parts, self.parts(type_))
        return type_, self.integers.binary(op, type_.bits, parts, self.parts(type_))

    def compare_integers(self) -> tuple[LlvmType, list[Value]]:
        tokens = self.tokens
        tokens.accept("samesign")
        op = _INTEGER_TESTS.get(tokens.text)
        if op is None:
            raise tokens.expected("a predicate such as eq, slt or ult")
        tokens.advance()
        self._open()
        at = tokens.at
        type_ = self.types.read_value_type()
        kind = type_.element.kind
        if kind != INTEGER and kind != POINTER and kind != REFERENCE:
            raise tokens.error_at(at, f"icmp takes integers or pointers, not {type_}")
        left = self.parts(type_)
        self._second(type_)
        right = self.parts(type_)
        if type_.kind == VECTOR:
            return self.vectors().mask_for(type_), self.vectors().compare_integers(op, type_, left, right)
        result = self.integers.compare(op, type_.bits, left, right)
        if self.expected and len(left) == 1 and left[0].id in self.expected and right[0].op is CONST:
            self.expect(result, self.emitter.binary(op, self.expected[left[0].id], right[0]))
        return self.types.boolean, [result]

    def expect(self, value: Value, probable: Value) -> None:
        if probable.op is CONST and not value.is_constant:
            self.expected[value.id] = probable

    def compare_floats(self) -> tuple[LlvmType, list[Value]]:
        tokens = self.tokens
        skip_fast_math(tokens)
        test = tokens.text
        if test not in FLOAT_TESTS and test != "true" and test != "false":
            raise tokens.expected("a predicate such as oeq, olt or une")
        tokens.advance()
        type_ = self.types.read_elements(FLOAT, "a floating-point type")
        left = self.parts(type_)
        tokens.expect(",")
        right = self.parts(type_)
        if type_.kind == VECTOR:
            return self.vectors().mask_for(type_), self.vectors().compare_floats(test, type_, left, right)
        return self.types.boolean, [compare(self.integers, test, type_, left, right)]

    def select(self) -> tuple[LlvmType, list[Value]]:
        tokens = self.tokens
        skip_fast_math(tokens)
        self._open()
        at = tokens.at
        mask = self.types.read_value_type()
        conditions = self.parts(mask)
        tokens.expect(",")
        type_ = self.types.read_value_type()
        if_true = self.parts(type_)
        tokens.expect(",")
        if mask is self.types.boolean:
            return type_, self.integers.select(conditions[0], if_true, self.typed(type_))
        if type_.kind != VECTOR or mask is not self.vectors().mask_for(type_):
            raise tokens.error_at(at, f"expected i1, found {mask}")
        return type_, self.vectors().select(conditions, type_, if_true, self.typed(type_))

    def cast(self, cast: str) -> tuple[LlvmType, list[Value]]:
        tokens = self.tokens
        while tokens.text == "nneg" or tokens.text == "nuw" or tokens.text == "nsw":
            tokens.advance()
        if cast.startswith("fp"):
            skip_fast_math(tokens)
        self._open()
        source = self.types.read_value_type()
        parts = self.parts(source)
        tokens.expect("to")
        at = tokens.at
        target = self.types.read_value_type()
        if source.kind == VECTOR and target.kind == VECTOR and source.length == target.length:
            result = self.vectors().cast(cast, parts, source, target)
        else:
            result = convert(self.integers, cast, parts, source, target)
        if result is None:
            raise tokens.error_at(at, f"{cast} cannot turn {source} into {target}")
        return target, result

    def element_addresses(self) -> tuple[LlvmType, list[Value]]:
        """`getelementptr`. If any operand is a vector, it is read once for each lane."""
        tokens, outer_count = self.tokens, self._lane_count
        at, line = tokens.at, tokens.line
        self._lane_count = 0
        addresses = [self._element_address(0)]
        count = self._lane_count
        for lane in range(1, count):
            tokens.seek(at, line)
            addresses.append(self._element_address(lane))
        self._lane_count = outer_count
        return self.types.vector(count, self.types.pointer, at) if count else self.types.pointer, addresses

    def _lane(self, type_: LlvmType, lane: int, at: int) -> list[Value]:
        if type_.kind != VECTOR:
            return self.parts(type_)
        if self._lane_count not in (0, type_.length) or self.tokens.depth > 1:
            raise self.tokens.error_at(at, f"{type_} does not suit the other operands")
        self._lane_count, count = type_.length, type_.element.scalar_count
        return self.parts(type_)[lane * count : (lane + 1) * count]

    def _element_address(self, lane: int) -> Value:
        """A step for each variable index, and then one for all the constant ones."""
        tokens = self.tokens
        flags = scaling = 0
        while tokens.text == "inbounds" or tokens.text == "nuw" or tokens.text == "nusw":
            word = tokens.take()
            flags |= INBOUNDS if word == "inbounds" else 0
            scaling |= NUW if word == "nuw" else NSW
        if tokens.accept("inrange"):
            tokens.skip_group()
        self._open()
        type_at = tokens.at
        type_ = self.types.read()
        tokens.expect(",")
        at = tokens.at
        pointer = self._lane(self.types.read_elements(POINTER, "ptr"), lane, at)[0]
        offset, outermost = 0, True
        while tokens.more():
            if type_.size == UNSIZED:
                raise tokens.error_at(type_at, f"{type_} has no size")
            tokens.accept("inrange")
            at = tokens.at
            index_type = self.types.read_elements(INTEGER, "an integer index")
            written = self._lane(index_type, lane, at)
            index = self.integers.resize(written, index_type.element.bits, 64, True)[0]
            if outermost:
                outermost = False
            elif type_.kind == STRUCT:
                if index.op is not CONST or not 0 <= index.imm < len(type_.members):
                    message = f"an index into {type_} must be a constant below {len(type_.members)}"
                    raise tokens.error_at(at, message)
                offset += type_.offsets[index.imm]
                type_ = type_.members[index.imm]
                continue
            elif type_.kind == ARRAY or type_.kind == VECTOR:
                type_ = type_.members[0]
            else:
                raise tokens.error_at(at, type_.refusal or f"{type_} has no members to index")
            if index.op is CONST:
                offset += index.imm * type_.size
                continue
            if offset != 0:  # With a step put off, the pointers on the way may lie outside the object.
                flags = 0
            scaled = self.emitter.binary(MUL, index, self.fn.const(I64, type_.size), scaling)
            pointer = self.emitter.pure(PTRADD, PTR, [pointer, scaled], flags)
        return self.emitter.offset(pointer, wrap(offset, 64), flags)


def read_bytes(tokens: Tokens, array: LlvmType) -> bytes:
    """A `c"..."`."""
    at = tokens.at
    tokens.advance()
    data = tokens.data()
    if array.members[0].name != "i8" or array.length != len(data):
        raise tokens.error_at(at, f"this string is [{len(data)} x i8], but {array} is needed")
    return data
