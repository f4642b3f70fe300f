"""Instructions and intrinsics on vectors, each done lane by lane.

%r = add <2 x i32> %a, %b      =>      %r0 = add i32 %a0, %b0
                                       %r1 = add i32 %a1, %b1
"""

from collections.abc import Callable
from functools import reduce
from typing import Final, final

from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.ops import CONST, EQ, UNDEF, Op
from ophid.llvm import floats
from ophid.llvm.conversions import convert
from ophid.llvm.intrinsic_table import Intrinsic
from ophid.llvm.intrinsics import lower
from ophid.llvm.lanes import Lanes, lanes_of, vector_of
from ophid.llvm.memory import Access
from ophid.llvm.operands import ARITHMETIC, Operands
from ophid.llvm.types import FLOAT, INTEGER, POINTER, STRUCT, VECTOR, LlvmType

Parts = list[Value]

_INTEGER_REDUCTIONS: Final = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
_FLOAT_REDUCTIONS: Final = {"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}


@final
class Vectors:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._ints = operands.integers
        self._tokens = operands.tokens
        self._types = operands.types

    def _each(self, result: LlvmType, step: Callable[..., Parts], type_: LlvmType, *vectors: Parts) -> Parts:
        columns = [lanes_of(self._ints, type_, parts) for parts in vectors]
        return vector_of(self._ints, result, [step(*lanes) for lanes in zip(*columns, strict=True)])

    def mask_for(self, type_: LlvmType) -> LlvmType:
        return self._types.vector(type_.length, self._types.boolean, self._tokens.at)

    # What scalars have too.

    def arithmetic(self, op: Op, type_: LlvmType, a: Parts, b: Parts) -> Parts:
        bits = type_.members[0].bits
        return self._each(type_, lambda x, y: self._ints.binary(op, bits, x, y), type_, a, b)

    def compare_integers(self, op: Op, type_: LlvmType, a: Parts, b: Parts) -> Parts:
        bits = type_.members[0].bits
        return self._each(
            self.mask_for(type_), lambda x, y: [self._ints.compare(op, bits, x, y)], type_, a, b
        )

    def float_arithmetic(self, opcode: str, type_: LlvmType, a: Parts, b: Parts) -> Parts:
        element = type_.members[0]
        return self._each(type_, lambda x, y: floats.compute(self._ints, opcode, element, x, y), type_, a, b)

    def compare_floats(self, test: str, type_: LlvmType, a: Parts, b: Parts) -> Parts:
        element, mask = type_.members[0], self.mask_for(type_)
        return self._each(mask, lambda x, y: [floats.compare(self._ints, test, element, x, y)], type_, a, b)

    def select(self, mask: Parts, type_: LlvmType, a: Parts, b: Parts) -> Parts:
        conditions = iter(mask)
        return self._each(type_, lambda x, y: self._ints.select(next(conditions), x, y), type_, a, b)

    def cast(self, cast: str, parts: Parts, source: LlvmType, target: LlvmType) -> Parts | None:
        lanes: Lanes = []
        for lane in lanes_of(self._ints, source, parts):
            converted = convert(self._ints, cast, lane, source.members[0], target.members[0])
            if converted is None:
                return None
            lanes.append(converted)
        return vector_of(self._ints, target, lanes)

    def read_constant(self, type_: LlvmType) -> Parts:
        tokens, element = self._tokens, type_.members[0]
        if tokens.accept("splat"):
            tokens.expect("(")
            lanes = [self._operands.typed(element)] * type_.length
            tokens.expect(")")
        else:
            lanes = []
            for index in range(type_.length):
                tokens.expect("," if index else "<")
                lanes.append(self._operands.typed(element))
            tokens.expect(">")
        return vector_of(self._ints, type_, lanes)

    # Moving lanes. Each method starts just after the opcode.

    def read(self, opcode: str) -> tuple[LlvmType, Parts]:
        tokens, ints = self._tokens, self._ints
        type_ = self._types.read_kind(VECTOR, "a vector type")
        lanes = lanes_of(ints, type_, self._operands.parts(type_))
        tokens.expect(",")
        if opcode == "shufflevector":
            return self._read_shuffle(type_, lanes)
        if opcode == "extractelement":
            chosen = lanes[0]
            for is_here, lane in zip(self._read_index(type_), lanes, strict=True):
                chosen = ints.select(is_here, lane, chosen)
            return type_.members[0], chosen
        new = self._operands.typed(type_.members[0])
        tokens.expect(",")
        places = zip(self._read_index(type_), lanes, strict=True)
        return type_, vector_of(ints, type_, [ints.select(is_here, new, lane) for is_here, lane in places])

    def _read_index(self, vector: LlvmType) -> Parts:
        """Whether it names each lane."""
        ints, type_ = self._ints, self._types.read_kind(INTEGER, "an integer index")
        index = ints.resize(self._operands.parts(type_), type_.bits, 32)
        return [ints.compare(EQ, 32, index, ints.const(32, lane)) for lane in range(vector.length)]

    def _read_shuffle(self, type_: LlvmType, lanes: Lanes) -> tuple[LlvmType, Parts]:
        tokens = self._tokens
        lanes += lanes_of(self._ints, type_, self._operands.typed(type_))
        tokens.expect(",")
        at = tokens.at
        mask = self._types.read_kind(VECTOR, "a vector of i32")
        if mask.members[0].name != "i32":
            raise tokens.error_at(at, f"expected a vector of i32, found {mask}")
        indices = self._operands.constant(mask)
        if not all(index.op in (CONST, UNDEF) and 0 <= index.imm < len(lanes) for index in indices):
            raise tokens.error_at(at, f"a lane of this mask must be a constant below {len(lanes)}")
        result = self._types.vector(mask.length, type_.members[0], at)
        return result, vector_of(self._ints, result, [lanes[index.imm] for index in indices])

    # Intrinsics. Each method gives None if the types are wrong.

    def intrinsic(
        self, intrinsic: Intrinsic, result: LlvmType, types: list[LlvmType], args: list[Parts]
    ) -> Parts | None:
        name, vectors = intrinsic.name, [each for each in types if each.kind == VECTOR]
        if name == "is.constant":
            return [self._operands.fn.boolean(False)] if result is self._types.boolean else None
        if not vectors or any(each.length != vectors[0].length for each in vectors):
            return None
        columns = [
            lanes_of(self._ints, type_, parts) if type_.kind == VECTOR else [parts] * vectors[0].length
            for type_, parts in zip(types, args, strict=True)
        ]
        if name.startswith("vector.reduce."):
            return self._reduce(name.removeprefix("vector.reduce."), result, types, columns)
        if name.startswith("masked."):
            return self._masked(name.removeprefix("masked."), result, types, columns)
        if name == "vector.reverse":
            return vector_of(self._ints, result, columns[0][::-1]) if types == [result] else None
        return self._by_lanes(intrinsic, result, [each.element for each in types], columns)

    def _by_lanes(
        self, intrinsic: Intrinsic, result: LlvmType, types: list[LlvmType], columns: list[Lanes]
    ) -> Parts | None:
        """The result is a vector, or a struct of them."""
        fields = result.members if result.kind == STRUCT else [result]
        if not fields or any(field.kind != VECTOR or field.length != len(columns[0]) for field in fields):
            return None
        scalar = result.element
        if result.kind == STRUCT:
            scalar = LlvmType(STRUCT, "")
            scalar.members = [field.element for field in fields]
        rows = []
        for lanes in zip(*columns, strict=True):
            if not intrinsic.takes(scalar, types, list(lanes)):
                return None
            rows.append(lower(self._operands, intrinsic.name, scalar, types, list(lanes), 1))
        parts: Parts = []
        for field in fields:
            count = field.element.scalar_count
            parts += vector_of(self._ints, field, [row[:count] for row in rows])
            rows = [row[count:] for row in rows]
        return parts

    def _reduce(
        self, name: str, result: LlvmType, types: list[LlvmType], columns: list[Lanes]
    ) -> Parts | None:
        """From the first lane to the last, which is the order that a sum of floats must have."""
        ints, lanes = self._ints, columns[-1]
        has_start = name in ("fadd", "fmul")
        if types[-1].kind != VECTOR or types[-1].element is not result or types[:-1] != [result] * has_start:
            return None
        if result.kind != (INTEGER if name in _INTEGER_REDUCTIONS else FLOAT):
            return None

        def step(a: Parts, b: Parts) -> Parts:
            if has_start:
                return floats.compute(ints, name, result, a, b)
            if name in ARITHMETIC:
                return ints.binary(ARITHMETIC[name], result.bits, a, b)
            return lower(self._operands, _FLOAT_REDUCTIONS.get(name, name), result, [result] * 2, [a, b], 1)

        return reduce(step, [columns[0][0], *lanes] if has_start else lanes)

    def _masked(
        self, name: str, result: LlvmType, types: list[LlvmType], columns: list[Lanes]
    ) -> Parts | None:
        """A lane that is masked off goes to a spare slot, so no branch is needed."""
        ints, emitter, is_load = self._ints, self._ints.emitter, name in ("load", "gather")
        if len(types) == 4:  # Before LLVM 22 an alignment comes before the mask.
            dropped = 1 if is_load else 2
            types, columns = (
                types[:dropped] + types[dropped + 1 :],
                columns[:dropped] + columns[dropped + 1 :],
            )
        if len(types) != 3:
            return None
        where, mask, data = (0, 1, 2) if is_load else (1, 2, 0)
        vector, element = types[data], types[data].element
        if (
            vector.kind != VECTOR
            or element.bits != 8 * element.size
            or types[mask] is not self.mask_for(vector)
            or types[where].element.kind != POINTER
            or (types[where].kind == VECTOR) != (name in ("gather", "scatter"))
            or result is not (vector if is_load else self._types.void)
        ):
            return None
        spare = emitter.slot(element.size, element.align)
        lanes = []
        for index, (is_on,) in enumerate(columns[mask]):
            pointer = emitter.offset(
                columns[where][index][0], 0 if types[where].kind == VECTOR else index * element.size
            )
            access = Access(ints, ints.select(is_on, [pointer], [spare])[0], 1, MEMORY, 0)
            if is_load:
                lanes.append(ints.select(is_on, access.load(element), columns[data][index]))
            else:
                access.store(element, columns[data][index])
        return vector_of(ints, vector, lanes) if is_load else []
