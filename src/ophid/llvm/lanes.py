"""Between the lanes of a vector and its bits.

A vector is held as the scalars of its lanes, one lane after another. The exception is `<2 x float>`, which
x86-64 uses to pass structs: nearly always it is only copied, so it stays in the bits of one `f64`.
"""

from ophid.ir.graph import Value
from ophid.ir.ops import BITCAST, INTTOPTR, LSHR, OR, PTRTOINT, SHL, UNDEF
from ophid.ir.types import I64, PTR, REF, VOID, int_type
from ophid.llvm.integers import Integers
from ophid.llvm.types import INTEGER, VECTOR, LlvmType

Lanes = list[list[Value]]


def lanes_of(ints: Integers, type_: LlvmType, parts: list[Value]) -> Lanes:
    if type_.register is not VOID:
        return _split(ints, type_, to_bits(ints, type_, parts))
    count = type_.members[0].scalar_count
    return [parts[first : first + count] for first in range(0, len(parts), count)]


def vector_of(ints: Integers, type_: LlvmType, lanes: Lanes) -> list[Value]:
    if type_.register is not VOID:
        return from_bits(ints, type_, _join(ints, type_, lanes))
    return [part for lane in lanes for part in lane]


def to_bits(ints: Integers, type_: LlvmType, parts: list[Value]) -> list[Value]:
    """The integer of the same width, for any type but an aggregate."""
    held = type_.register
    if held is VOID:
        return _join(ints, type_, lanes_of(ints, type_, parts)) if type_.kind == VECTOR else parts
    value = ints.emitter.fn.const(held, 0) if parts[0].op is UNDEF else parts[0]  # It must not spoil others.
    if held is REF:
        value = ints.emitter.pure(BITCAST, PTR, [value])
    if held.is_int:
        return [value]
    return [ints.emitter.pure(BITCAST if held.is_float else PTRTOINT, int_type(held.bits), [value])]


def from_bits(ints: Integers, type_: LlvmType, bits: list[Value]) -> list[Value]:
    held = type_.register
    if held is VOID:
        return vector_of(ints, type_, _split(ints, type_, bits)) if type_.kind == VECTOR else bits
    if held.is_int:
        return bits
    value = ints.emitter.pure(
        BITCAST if held.is_float else INTTOPTR, held if held.is_float else PTR, bits[:1]
    )
    return [ints.emitter.pure(BITCAST, REF, [value]) if held is REF else value]


def _join(ints: Integers, vector: LlvmType, lanes: Lanes) -> list[Value]:
    element, size = vector.members[0], min(vector.bits, 64)
    words = [ints.const(size, 0) for _ in range(0, vector.bits, 64)]
    for index, lane in enumerate(lanes):
        for number, piece in enumerate(to_bits(ints, element, lane)):
            word, shift = divmod(index * element.bits + 64 * number, 64)
            width = min(element.bits - 64 * number, 64)
            widened = ints.resize([piece], piece.type.bits if element.bits > 64 else width, size)
            words[word] = ints.binary(OR, size, words[word], ints.with_const(SHL, size, widened, shift))
            if shift + width > 64:
                words[word + 1] = ints.with_const(LSHR, size, widened, 64 - shift)
    return [word[0] for word in words]


def _split(ints: Integers, vector: LlvmType, words: list[Value]) -> Lanes:
    element = vector.members[0]
    lanes = []
    for start in range(0, vector.bits, element.bits):
        window = words[start // 64 : (start + element.bits + 63) // 64]
        width = sum(word.type.bits for word in window)
        field = ints.resize(ints.with_const(LSHR, width, window, start % 64), width, element.bits)
        lanes.append(from_bits(ints, element, field))
    return lanes


# Across calls: see `LlvmType.param`.


def into_registers(ints: Integers, type_: LlvmType, parts: list[Value]) -> list[Value]:
    passed: list[Value] = []
    for leaf in type_.leaves():
        own = parts[leaf.first : leaf.end]
        if leaf.type.is_repacked:
            carriers = leaf.type.param().shape.scalars
            width = sum(carrier.bits for carrier in carriers)
            passed_as = _promoted(ints, leaf.type)
            own = _with_lanes_of(ints, passed_as, leaf.type, own)
            own = ints.resize(to_bits(ints, passed_as, own), passed_as.bits, width)
            if carriers[0] is not I64:
                own = [ints.emitter.pure(BITCAST, carriers[0], own)]
        passed += own
    return passed


def out_of_registers(ints: Integers, type_: LlvmType, passed: list[Value]) -> list[Value]:
    parts: list[Value] = []
    first = 0
    for leaf in type_.leaves():
        carriers = leaf.type.param().shape.scalars
        own = passed[first : first + len(carriers)]
        first += len(carriers)
        if leaf.type.is_repacked:
            width = sum(carrier.bits for carrier in carriers)
            if carriers[0] is not I64:
                own = [ints.emitter.pure(BITCAST, int_type(width), own)]
            passed_as = _promoted(ints, leaf.type)
            own = from_bits(ints, passed_as, ints.resize(own, width, passed_as.bits))
            own = _with_lanes_of(ints, leaf.type, passed_as, own)
        parts += own
    return parts


def _promoted(ints: Integers, type_: LlvmType) -> LlvmType:
    """A short vector of integers spreads out to fill 64 bits. Only on AArch64 does C return one."""
    if type_.bits >= 64 or type_.length not in (2, 4, 8) or type_.element.kind != INTEGER:
        return type_
    return ints.types.vector(type_.length, ints.types.integer(64 // type_.length), 0)


def _with_lanes_of(ints: Integers, target: LlvmType, source: LlvmType, parts: list[Value]) -> list[Value]:
    if target is source:
        return parts
    return [ints.resize([lane], source.element.bits, target.element.bits)[0] for lane in parts]
