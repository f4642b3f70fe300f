"""Reads types, makes each one once, and lays it out. Any `T*` is `ptr`."""

from typing import Final, final

from ophid.errors import Error
from ophid.ir.bits import align_up
from ophid.ir.types import F32, F64, PTR, REF, Type, int_type
from ophid.llvm.guards import REF_SPELLING
from ophid.llvm.layout import DataLayout
from ophid.llvm.outline import Entity
from ophid.llvm.tokens import LOCAL, MAX_NESTING, PUNCTUATION, WORD, Tokens, is_integer, shown
from ophid.llvm.types import (
    ARRAY,
    FLOAT,
    FUNCTION,
    INTEGER,
    MAX_INTEGER_BITS,
    MAX_LANES,
    MAX_SIZE,
    MAX_VALUE_MEMBERS,
    NOTHING,
    OTHER,
    POINTER,
    REFERENCE,
    STRUCT,
    UNSIZED,
    VECTOR,
    LlvmType,
)

_MAX_VALID_BITS: Final = 1 << 23  # LLVM's own limit on integers.
_LONGEST_SYNONYM: Final = 1000  # Synonyms are spelled out, so a chain of them could double at each link.
_IN_PROGRESS: Final = -1


@final
class TypeTable:
    def __init__(self, tokens: Tokens, layout: DataLayout) -> None:
        self._tokens = tokens
        self._layout = layout
        self._known: dict[str, LlvmType] = {}
        self._waiting: list[tuple[LlvmType, int]] = []  # Met before all named structs had their fields.
        self._defining = False

        self.void = self._add(NOTHING, "void")
        self.void.refusal = "a value cannot have the type void"
        self.pointer = self._add_scalar(POINTER, "ptr", PTR, "p")
        self.reference = self._add_scalar(REFERENCE, REF_SPELLING, REF, "p")
        self.float = self._add_scalar(FLOAT, "float", F32, "f32")
        self.double = self._add_scalar(FLOAT, "double", F64, "f64")
        self.half = self._add_float(FLOAT, "half", 16)
        self.half.is_repacked = True
        self._add_float(FLOAT, "x86_fp80", 80)
        self._add_float(FLOAT, "fp128", 128)
        pair = self._add_scalar(VECTOR, "<2 x float>", F64, "v64")
        pair.members, pair.length = [self.float], 2
        self.boolean = self.integer(1)
        for name in ("label", "metadata", "token", "x86_mmx", "x86_amx"):
            self._add(OTHER, name).refusal = f"values of type {name} are not supported"
        for name, bits in [("bfloat", 16), ("ppc_fp128", 128)]:
            self._add_float(OTHER, name, bits).refusal = f"{name} is not supported"

    def _add(self, kind: int, name: str) -> LlvmType:
        type_ = self._known[name] = LlvmType(kind, name)
        return type_

    def _add_scalar(self, kind: int, name: str, register: Type, head: str) -> LlvmType:
        type_ = self._add(kind, name)
        type_.register = register
        self._measure(type_, register.bits, self._layout.align_of(head, register.size))
        return type_

    def _add_float(self, kind: int, name: str, bits: int) -> LlvmType:
        type_ = self._add(kind, name)
        self._measure(type_, bits, self._layout.align_of(f"f{bits}", bits // 8))
        return type_

    def _measure(self, type_: LlvmType, bits: int, align: int) -> None:
        type_.bits = bits
        type_.align = align
        type_.size = align_up((bits + 7) // 8, align)
        type_.scalar_count = (bits + 63) // 64

    def integer(self, bits: int) -> LlvmType:
        type_ = self._known.get(f"i{bits}")
        if type_ is None:
            type_ = self._add(INTEGER if bits <= MAX_INTEGER_BITS else OTHER, f"i{bits}")
            self._measure(type_, bits, self._layout.align_of_integer(bits))
            if bits > MAX_INTEGER_BITS:
                type_.refusal = f"i{bits} is not supported: the widest integer is i{MAX_INTEGER_BITS}"
            elif int_type(bits).bits == bits:
                type_.register = int_type(bits)
        return type_

    # Named types.

    def define(self, entities: list[Entity]) -> None:
        tokens = self._tokens
        for entity in entities:
            if entity.head in self._known:
                raise tokens.error_at(entity.at, f"the type {shown(entity.head)} is defined twice")
            self._waiting.append((self._add(OTHER, entity.head), entity.at))
        self._defining = True
        for entity in entities:
            entity.open(tokens)
            named = self._known[tokens.take()]
            tokens.expect("=")
            tokens.expect("type")
            named.refusal = f"{named} is opaque, so it has no values"
            if not tokens.accept("opaque"):
                self._define_as(named, self.read(), entity.at)
            entity.close(tokens)
        self._defining = False
        for type_, at in self._waiting:
            self._lay_out(type_, at, 0)

    def _define_as(self, named: LlvmType, body: LlvmType, at: int) -> None:
        if body is named:
            raise self._contains_itself(named, at)
        if body.kind == STRUCT and not body.name.startswith("%"):
            named.kind, named.members, named.packed, named.refusal = STRUCT, body.members, body.packed, ""
        elif len(body.name) > _LONGEST_SYNONYM:
            raise self._tokens.error_at(at, f"{named} is too complex for a type that is not a struct")
        else:  # Only another name, from here on.
            named.refusal = f"{named} is used before its definition, which only a struct may be"
            self._known[named.name] = body

    def _contains_itself(self, type_: LlvmType, at: int) -> Error:
        return self._tokens.error_at(at, f"the type {type_} contains itself")

    # Syntax.

    def read(self) -> LlvmType:
        tokens = self._tokens
        type_ = self._known.get(tokens.text)
        if type_ is None:
            type_ = self._read_new()
        else:
            tokens.advance()
        while tokens.kind == PUNCTUATION or tokens.text == "addrspace":
            if tokens.accept("*"):
                type_ = self.pointer
            elif tokens.text == "(":
                type_ = self._read_function(type_)
            elif tokens.text != "addrspace":
                break
            elif self.read_address_space(type_ is self.pointer):
                type_ = self.reference
        return type_

    def read_value_type(self) -> LlvmType:
        at = self._tokens.at
        type_ = self.read()
        self.require_values(type_, at)
        return type_

    def require_values(self, type_: LlvmType, at: int) -> None:
        if len(type_.refusal) > 0:
            raise self._tokens.error_at(at, type_.refusal)

    def read_sized(self) -> LlvmType:
        at = self._tokens.at
        type_ = self.read()
        if type_.size == UNSIZED:
            raise self._tokens.error_at(at, f"{type_} has no size")
        return type_

    def read_kind(self, kind: int, what: str) -> LlvmType:
        """The type of an operand that must be `what`."""
        at = self._tokens.at
        type_ = self.read_value_type()
        if type_.kind != kind:
            raise self._tokens.error_at(at, f"expected {what}, found {type_}")
        return type_

    def read_elements(self, kind: int, what: str) -> LlvmType:
        """The type of an operand that must be `what`, or a vector of such."""
        at = self._tokens.at
        type_ = self.read_value_type()
        if type_.element.kind != kind:
            raise self._tokens.error_at(at, f"expected {what}, found {type_}")
        return type_

    def read_address_space(self, may_be_reference: bool = False) -> bool:
        """Pass an `addrspace(N)`, if there is one, and say whether it is that of references."""
        tokens = self._tokens
        if not tokens.accept("addrspace"):
            return False
        tokens.expect("(")
        is_reference = may_be_reference and tokens.accept("1")
        if not is_reference and not tokens.accept("0"):
            raise tokens.unsupported("an addrspace other than 0")
        tokens.expect(")")
        if is_reference and tokens.text == "*":
            raise tokens.unsupported("a pointer into an addrspace other than 0")
        return is_reference

    def _read_new(self) -> LlvmType:
        tokens = self._tokens
        text, at = tokens.text, tokens.at
        if tokens.kind == LOCAL:
            raise tokens.error(f"expected a type, but no type is named {shown(text)}")
        if tokens.kind == WORD and text.startswith("i") and is_integer(text[1:]):
            if not 0 < int(text[1:]) <= _MAX_VALID_BITS:
                raise tokens.error(f"{text} is not a valid integer type")
            tokens.advance()
            return self.integer(int(text[1:]))
        tokens.descend()
        if tokens.accept("["):
            type_ = self._read_array(at)
        elif tokens.text == "{":
            type_ = self._read_struct(False, at)
        elif tokens.accept("<"):
            type_ = self._read_struct(True, at) if tokens.text == "{" else self._read_vector(at)
            tokens.expect(">")
        else:
            raise tokens.expected("a type")
        tokens.ascend()
        return type_

    def _read_array(self, at: int) -> LlvmType:
        length = self._tokens.count()
        self._tokens.expect("x")
        element = self.read()
        self._tokens.expect("]")
        name = f"[{length} x {element.name}]"
        type_ = self._known.get(name)
        if type_ is None:
            type_ = self._add(ARRAY, name)
            type_.length = length
            self._finish(type_, [element], at)
        return type_

    def _read_struct(self, packed: bool, at: int) -> LlvmType:
        self._tokens.expect("{")
        fields: list[LlvmType] = []
        while self._tokens.next_item("}", len(fields) == 0):
            fields.append(self.read())
        return self.struct(fields, packed, at)

    def struct(self, fields: list[LlvmType], packed: bool, at: int) -> LlvmType:
        name = "{ " + ", ".join([field.name for field in fields]) + " }"
        name = f"<{name}>" if packed else name
        type_ = self._known.get(name)
        if type_ is None:
            type_ = self._add(STRUCT, name)
            type_.packed = packed
            self._finish(type_, fields, at)
        return type_

    def _read_vector(self, at: int) -> LlvmType:
        tokens = self._tokens
        if tokens.text == "vscale":
            raise tokens.error_at(at, "scalable vectors are not supported")
        length = tokens.count()
        tokens.expect("x")
        return self.vector(length, self.read(), at)

    def vector(self, length: int, element: LlvmType, at: int) -> LlvmType:
        name = f"<{length} x {element.name}>"
        type_ = self._known.get(name)
        if type_ is None:
            bits = length * element.bits
            if not 0 < bits < MAX_SIZE or element.kind == VECTOR:
                raise self._tokens.error_at(at, f"{shown(name)} is not a valid vector type")
            type_ = self._add(VECTOR, name)
            self._measure(type_, bits, self._layout.align_of(f"v{bits}", (bits + 7) // 8))
            type_.members, type_.length, type_.is_repacked = [element], length, True
            type_.scalar_count = type_.member_count = length * element.scalar_count
            type_.refusal = element.refusal
            if type_.scalar_count > MAX_LANES:
                type_.refusal = f"{type_} is too large for a value (the limit is {MAX_LANES} lanes)"
        return type_

    def _read_function(self, result: LlvmType) -> LlvmType:
        tokens = self._tokens
        tokens.descend()
        tokens.expect("(")
        members = [result]
        variadic = False
        while not variadic and tokens.next_item(")", len(members) == 1):
            variadic = tokens.accept("...")
            if variadic:
                tokens.expect(")")
            else:
                members.append(self.read())
        if tokens.text == "(":
            raise tokens.error("a function cannot return a function")
        tokens.ascend()
        return self.function(members, variadic)

    def function(self, members: list[LlvmType], variadic: bool) -> LlvmType:
        params = [member.name for member in members[1:]] + (["..."] if variadic else [])
        name = f"{members[0].name} ({', '.join(params)})"
        type_ = self._known.get(name)
        if type_ is None:
            type_ = self._add(FUNCTION, name)
            type_.members = members
            type_.variadic = variadic
            type_.refusal = "a function is not a value: use a pointer to it"
        return type_

    # Layout.

    def _finish(self, type_: LlvmType, members: list[LlvmType], at: int) -> None:
        type_.members = members
        for member in members:
            if member.kind == NOTHING or member.kind == FUNCTION:
                raise self._tokens.error_at(at, f"an aggregate cannot contain {member}")
        if self._defining:
            self._waiting.append((type_, at))
        else:
            self._lay_out(type_, at, 0)

    def _lay_out(self, type_: LlvmType, at: int, level: int) -> None:
        if type_.depth == _IN_PROGRESS:
            raise self._contains_itself(type_, at)
        if type_.depth > 0 or not type_.is_aggregate:
            return
        type_.depth = _IN_PROGRESS
        depth = 1
        for member in type_.members:
            if level < MAX_NESTING:
                self._lay_out(member, at, level + 1)
            depth = max(depth, member.depth + 1)
            type_.refusal = type_.refusal or member.refusal
            type_.is_repacked = type_.is_repacked or member.is_repacked
        if level + depth > MAX_NESTING:
            raise self._tokens.error_at(at, f"this type is nested more than {MAX_NESTING} deep")
        type_.depth = depth
        if all(member.size != UNSIZED for member in type_.members):
            self._place_members(type_)
        if type_.size > MAX_SIZE:
            raise self._tokens.error_at(at, f"{type_} is larger than any address space")
        if type_.member_count > MAX_VALUE_MEMBERS:
            type_.refusal = (
                f"{type_} is too large for a value (the limit is {MAX_VALUE_MEMBERS} members): "
                "keep it in memory, and copy it with llvm.memcpy"
            )

    def _place_members(self, type_: LlvmType) -> None:
        repeats = type_.length if type_.kind == ARRAY else 1
        size = members = scalars = 0
        if type_.kind == STRUCT and not type_.packed:
            type_.align = self._layout.align_of("a", 1)
        for member in type_.members:
            if not type_.packed:
                type_.align = max(type_.align, member.align)
                size = align_up(size, member.align)
            type_.offsets.append(size)
            size += member.size
            members += max(member.member_count + 1, member.scalar_count // 2)
            scalars += member.scalar_count
        type_.size = align_up(size * repeats, type_.align)
        type_.member_count = min(members * repeats, MAX_VALUE_MEMBERS + 1)
        type_.scalar_count = scalars * repeats
