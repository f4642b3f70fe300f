"""LLVM's types: their layout in memory, and the scalars of ours that carry their values."""

from __future__ import annotations

from typing import Final, final

from ophid.ir import signature
from ophid.ir.signature import Param, Shape
from ophid.ir.types import I64, VOID, Type, int_type
from ophid.llvm.tokens import shown

# Kinds of type.
INTEGER: Final = 0
FLOAT: Final = 1
POINTER: Final = 2
FLOAT_PAIR: Final = 3  # `<2 x float>`, which x86-64 uses to pass structs.
STRUCT: Final = 4
ARRAY: Final = 5
FUNCTION: Final = 6
NOTHING: Final = 7  # `void`
REFERENCE: Final = 8  # Our own `ref`; see `guards.py`.
OTHER: Final = 9  # It may have a layout, but we have no values of it.

UNSIZED: Final = -1
MAX_SIZE: Final = 1 << 47  # All of a process's address space.
MAX_INTEGER_BITS: Final = 4096  # The code for a product grows with the square of this.
MAX_VALUE_MEMBERS: Final = 4096  # In an aggregate that is used as a value, at all levels together.


@final
class LlvmType:
    """There is one object for each type of a module, so compare them with `is`."""

    def __init__(self, kind: int, name: str) -> None:
        self.kind = kind
        self.name = name
        self.bits = 0  # Of a type that is not an aggregate.
        self.members: list[LlvmType] = []  # Fields, one element, or a function's result and parameters.
        self.length = 0  # Of an array.
        self.packed = False
        self.variadic = False
        self.refusal = ""  # Why there are no values of it, if there are none.
        self.register = VOID  # The scalar that holds it exactly, if one does: the case to make fast.

        self.size = UNSIZED  # With padding, as an element of an array.
        self.align = 1
        self.offsets: list[int] = []  # Of a struct's fields.
        self.depth = 0  # Of nesting; zero until it is laid out.
        self.member_count = 0  # At all levels. It stops counting once past the limit.
        self.scalar_count = 0

        self._param: Param | None = None
        self._leaves: list[Leaf] | None = None

    @property
    def is_aggregate(self) -> bool:
        return self.kind == STRUCT or self.kind == ARRAY

    @property
    def arity(self) -> int:
        """How many fields or elements an aggregate has."""
        return self.length if self.kind == ARRAY else len(self.members)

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
        return self.param().shape.scalars

    def _shape(self) -> Shape:
        if self.kind == NOTHING:
            return signature.scalar_shape(VOID)
        scalars: list[Type] = []
        offsets: list[int] = []
        for leaf in self.leaves():
            carriers = integer_scalars(leaf.type.bits) if leaf.type.kind == INTEGER else [leaf.type.register]
            scalars += carriers
            offsets += [leaf.offset + 8 * index for index in range(len(carriers))]
        shape = Shape(self._shape_kind(), scalars, offsets, self.size, self.align)
        if not self.is_aggregate:
            shape.bits = self.bits
        for index in range(self.arity):
            shape.members.append(self.member(index).param().shape)
        return shape

    def _shape_kind(self) -> int:
        if self.kind == STRUCT:
            return signature.PACKED if self.packed else signature.STRUCT
        if self.kind == ARRAY:
            return signature.ARRAY
        if self.kind == FLOAT_PAIR:
            return signature.VECTOR
        return signature.WIDE if self.bits > 64 else signature.SCALAR

    def __str__(self) -> str:
        return shown(self.name)


@final
class Leaf:
    def __init__(self, type_: LlvmType, offset: int, first: int) -> None:
        self.type = type_
        self.offset = offset  # In memory.
        self.first = first  # Its scalars, among those of the whole.
        self.end = first + type_.scalar_count


def integer_scalars(bits: int) -> list[Type]:
    return [I64] * ((bits + 63) // 64) if bits > 64 else [int_type(bits)]
