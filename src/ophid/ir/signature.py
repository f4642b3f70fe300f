"""Signatures. Values are scalars, but a signature keeps its aggregates and attributes: they are the ABI."""

from __future__ import annotations

from typing import Final, final

from ophid.ir.types import TUPLE, VOID, Type

# Kinds of shape.
SCALAR: Final = 0  # One value. `bits` may be fewer than its type has: the bits above are junk across a call.
WIDE: Final = 1  # An integer of more than 64 bits, as several `i64`, the lowest first.
VECTOR: Final = 2  # A vector of up to 64 bits, carried in one `f64`.
STRUCT: Final = 3
PACKED: Final = 4
ARRAY: Final = 5  # AArch64 puts all of it in registers, or all on the stack.
# These two are bits of the type that `spelling` names, in two `i64`.
EXTENDED: Final = 6  # `x86_fp80`: passed on the stack, and returned in an x87 register.
QUAD: Final = 7  # `fp128` or a vector: one whole vector register holds both words.
HALF: Final = 8  # `half`, in the low bits of an `f32`.


@final
class Shape:
    """A parameter's or result's type as the source wrote it, and the scalars that carry it."""

    def __init__(self, kind: int, scalars: list[Type], offsets: list[int], size: int, align: int) -> None:
        self.kind = kind
        self.scalars = scalars
        self.offsets = offsets  # Of each scalar, when the whole is in memory.
        self.size = size
        self.align = align
        self.bits = 8 * size  # Unless it is an aggregate.
        self.has_quads = kind == QUAD  # At any depth.
        self.spelling = ""  # In LLVM IR, for EXTENDED, QUAD and HALF.
        self.members: list[Shape] = []  # For STRUCT, PACKED and ARRAY, which repeats its element.


def scalar_shape(type_: Type) -> Shape:
    if type_ is VOID:
        return Shape(SCALAR, [], [], 0, 1)
    shape = Shape(SCALAR, [type_], [0], type_.size, type_.size)
    shape.bits = type_.bits
    return shape


# Attributes of a parameter or result.
SIGNEXT: Final = 1
ZEROEXT: Final = 2
BYVAL: Final = 4  # A pointer, but the callee gets its own copy of `pointee_size` bytes, on the stack.
SRET: Final = 8  # Points to where the result goes.
NOALIAS: Final = 16


@final
class Param:
    def __init__(self, shape: Shape, attributes: int = 0) -> None:
        self.shape = shape
        self.attributes = attributes
        self.pointee_size = 0  # For BYVAL and SRET.
        self.pointee_align = 1
        self.stack_align = 0  # LLVM's `alignstack`, or zero.

    def passed_like(self, other: Param) -> bool:
        copied = self.pointee_size if self.attributes & BYVAL else -1
        other_copied = other.pointee_size if other.attributes & BYVAL else -1
        same_shape = self.shape.kind == other.shape.kind and self.shape.scalars == other.shape.scalars
        return same_shape and copied == other_copied and self.attributes & SRET == other.attributes & SRET


@final
class Signature:
    """Immutable. At a variadic call `params` has the extra arguments too, after the first `fixed`."""

    def __init__(self, result: Param, params: list[Param], variadic: bool = False, fixed: int = -1) -> None:
        self.result = result
        self.params = params
        self.variadic = variadic
        self.fixed = len(params) if fixed < 0 else fixed
        self.param_types = [scalar for param in params for scalar in param.shape.scalars]
        self.result_types = result.shape.scalars
        self.has_quads = result.shape.has_quads or any(param.shape.has_quads for param in params)
        count = len(self.result_types)
        self.call_type = VOID if count == 0 else self.result_types[0] if count == 1 else TUPLE

    def matches(self, other: Signature) -> bool:
        """Whether a call made with one reaches a body with the other intact. C allows calls that do not."""
        if self.variadic != other.variadic or len(self.params) != len(other.params):
            return False
        pairs = zip(self.params, other.params, strict=True)
        return self.result.passed_like(other.result) and all(a.passed_like(b) for a, b in pairs)


def plain_signature(result: Type, params: list[Type], variadic: bool = False) -> Signature:
    return Signature(Param(scalar_shape(result)), [Param(scalar_shape(type_)) for type_ in params], variadic)
