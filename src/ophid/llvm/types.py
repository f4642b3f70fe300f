"""LLVM's types: their layout in memory, and the scalars of ours that carry their values."""

from __future__ import annotations

from typing import Final, final

from ophid.ir import signature
from ophid.ir.signature import Param, Shape
from ophid.ir.types import F32, F64, I64, VOID, Type, int_type
from ophid.llvm.tokens import shown

# Kinds of type.
INTEGER: Final = 0
FLOAT: Final = 1
POINTER: Final = 2
VECTOR: Final = 3  # See `lanes.py`.
STRUCT: Final = 4
ARRAY: Final = 5
FUNCTION: Final = 6
NOTHING: Final = 7  # `void`
REFERENCE: Final = 8  # Our own `ref`; see `guards.py`.
OTHER: Final = 9  # It may have a layout, but we have no values of it.

UNSIZED: Final = -1
MAX_SIZE: Final = 1 << 47  # All of a process's address space.
MAX_INTEGER_BITS: Final = 4096  # The code for a product grows with the square of this.
MAX_LANES: Final = 1024
MAX_VALUE_MEMBERS: Final = 4096  # In an aggregate that is used as a value, at all levels together.
_MODES: Final = {16: "hf", 32: "sf", 64: "df", 80: "xf", 128: "tf"}
_FLOAT_SHAPES: Final = {16: signature.HALF, 80: signature.EXTENDED, 128: signature.QUAD}


@final
class LlvmType:
    """There is one object for each type of a module, so compare them with `is`."""

    def __init__(self, kind: int, name: str) -> None:
        self.kind = kind
        self.name = name
        self.bits = 0  # Of a type that is not an aggregate.
        self.members: list[LlvmType] = []  # Fields, one element, or a function's result and parameters.
        self.length = 0  # Of an array or a vector.
        self.packed = False
        self.variadic = False
        self.refusal = ""  # Why there are no values of it, if there are none.
        self.register = VOID  # The scalar that holds it exactly, if one does: the case to make fast.
        self.is_repacked = False  # Whether other scalars carry it across a call than within a function.

        self.size = UNSIZED  # With padding, as an element of an array.
        self.align = 1
        self.offsets: list[int] = []  # Of a struct's fields.
        self.depth = 0  # Of nesting; zero until it is laid out.
        self.member_count = 0  # At all levels. It stops counting once past the limit.
        self.scalar_count = 0

        self._param: Param | None = None
        self._leaves: list[Leaf] | None = None
        self._scalars: list[Type] | None = None

    @property
    def is_aggregate(self) -> bool:
        return self.kind == STRUCT or self.kind == ARRAY

    @property
    def element(self) -> LlvmType:
        """The type of a vector's lanes, and otherwise itself."""
        return self.members[0] if self.kind == VECTOR else self

    @property
    def mode(self) -> str:
        """libgcc's name for a float type."""
        return _MODES[self.bits]

    @property
    def arity(self) -> int:
        """How many fields or elements an aggregate has."""
        return self.length if self.kind == ARRAY else len(self.members) if self.kind == STRUCT else 0

    def member(self, index: int) -> LlvmType:
        return self.members[0 if self.kind == ARRAY else index]

    def offset_of(self, index: int) -> int:
        return index * self.members[0].size if self.kind == ARRAY else self.offsets[index]

    def scalars_before(self, index: int) -> int:
        if self.kind == ARRAY:
            return index * self.members[0].scalar_count
        return sum([member.scalar_count for member in self.members[:index]])

    # The rest is only for types that have values.

    def leaves(self) -> list[Leaf]:
        """What is left when all aggregates are taken apart."""
        if self._leaves is None:
            leaves = [] if self.is_aggregate or self.kind == NOTHING else [Leaf(self, 0, 0)]
            first = 0
            for index in range(self.arity):
                member, offset = self.member(index), self.offset_of(index)
                for leaf in member.leaves():
                    leaves.append(Leaf(leaf.type, offset + leaf.offset, first + leaf.first))
                first += member.scalar_count
            self._leaves = leaves
        return self._leaves

    def param(self) -> Param:
        """As a parameter without attributes."""
        if self._param is None:
            self._param = Param(self._shape())
        return self._param

    def scalars(self) -> list[Type]:
        """Those that hold it within a function."""
        if self._scalars is None:
            if self.register is not VOID:
                self._scalars = [self.register]
            elif self.kind == VECTOR:
                self._scalars = self.members[0].scalars() * self.length
            elif self.kind == INTEGER or self.kind == FLOAT:
                self._scalars = integer_scalars(self.bits)
            else:
                self._scalars = [scalar for leaf in self.leaves() for scalar in leaf.type.scalars()]
        return self._scalars

    def _shape(self) -> Shape:
        if self.kind == NOTHING:
            return signature.scalar_shape(VOID)
        if self.is_aggregate:
            struct = signature.PACKED if self.packed else signature.STRUCT
            kind = signature.ARRAY if self.kind == ARRAY else struct
            members = [self.member(index).param().shape for index in range(self.arity)]
            offsets = [self.offset_of(index) for index in range(self.arity)]
            return _aggregate_shape(kind, members, offsets, self.size, self.align)
        if self.kind == VECTOR:
            if self.bits <= 64:
                return Shape(signature.VECTOR, [F64], [0], 8, 8)
            quad = Shape(signature.QUAD, [I64, I64], [0, 8], 16, 16)
            quad.spelling = self.name if self.bits == 128 and self.members[0].kind <= FLOAT else "<2 x i64>"
            offsets = list(range(0, (self.bits + 7) // 8, 16))
            return (
                quad
                if self.bits <= 128
                else _aggregate_shape(signature.STRUCT, [quad] * len(offsets), offsets, 0, 16)
            )
        kind, scalars = signature.WIDE if self.bits > 64 else signature.SCALAR, self.scalars()
        if self.kind == FLOAT and self.register is VOID:
            kind = _FLOAT_SHAPES[self.bits]
            scalars = [F32] if self.bits == 16 else scalars
        shape = Shape(kind, scalars, list(range(0, 8 * len(scalars), 8)), self.size, self.align)
        shape.bits = self.bits
        shape.spelling = self.name if kind >= signature.EXTENDED else ""
        return shape

    def __str__(self) -> str:
        return shown(self.name)


@final
class Leaf:
    def __init__(self, type_: LlvmType, offset: int, first: int) -> None:
        self.type = type_
        self.offset = offset  # In memory.
        self.first = first  # Its scalars, among those of the whole.
        self.end = first + type_.scalar_count


def _aggregate_shape(kind: int, members: list[Shape], offsets: list[int], size: int, align: int) -> Shape:
    shape = Shape(kind, [], [], size, align)
    shape.members = members
    for index, member in enumerate(members):
        shape.has_quads = shape.has_quads or member.has_quads
        shape.scalars += member.scalars
        shape.offsets += [offsets[index] + offset for offset in member.offsets]
    if shape.scalars:  # A carrier may be larger than what it carries.
        shape.size = max(size, shape.offsets[-1] + shape.scalars[-1].size)
    return shape


def integer_scalars(bits: int) -> list[Type]:
    return [I64] * ((bits + 63) // 64) if bits > 64 else [int_type(bits)]
