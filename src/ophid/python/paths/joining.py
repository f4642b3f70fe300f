"""`+`, `*` and `%` on sequences: closed calls whose results have known kinds."""

from typing import Final

from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import heaps
from ophid.python.kernels import lists
from ophid.python.paths import conversions
from ophid.python.paths.cases import hinted, known_items, require
from ophid.python.translate.builder import Builder, Operand

_TEXT: Final = kinds.STR | kinds.BYTES
_NESTED: Final = kinds.LIST | kinds.TUPLE


def binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value:
    """For the instruction itself, whose `arg` says whether it is in place."""
    if operator == "%":
        return _interpolate(b, left, right)
    if operator == "+" and b.instruction.arg == 1 and left.kinds == kinds.BYTEARRAY:
        require(kinds.within(right.kinds, kinds.BYTES | kinds.BYTEARRAY))
        return _extend(b, b.check(left, left.kinds), b.check(right, right.kinds), heaps.RESIZES_BUFFER)
    is_in_place = b.instruction.arg == 1 and left.kinds == kinds.LIST
    if operator == "*" and kinds.within(left.kinds, kinds.INT):
        left, right = right, left
    kind = left.kinds
    require(kinds.within(kind, _TEXT | _NESTED) and kind.bit_count() == 1)
    sequence, effects = b.check(left, kind), heaps.ALLOCATES if kind & _TEXT else heaps.MAKES_CONTAINER
    if operator == "*":
        require(not is_in_place and kinds.within(right.kinds, kinds.INT64))
        return b.take(
            b.call("PySequence_Repeat", PTR, [sequence, conversions.to_index(b, right)], effects), kind
        )
    require(operator == "+" and kinds.within(right.kinds, _NESTED if is_in_place else kind))
    args = [sequence, b.check(right, right.kinds)]
    if is_in_place:
        return _extend(b, args[0], args[1], lists.RESIZES)
    return b.take(b.call("PySequence_Concat", PTR, args, effects), kind)


def _extend(b: Builder, target: Value, more: Value, effects: Effects) -> Value:
    b.release(b.take(b.call("PySequence_InPlaceConcat", PTR, [target, more], effects), b.known(target)))
    return target


def _interpolate(b: Builder, template: Operand, given: Operand) -> Value:
    require(template.kinds == kinds.STR)
    items = known_items(b, given.value)
    for item in [given] if items is None else [hinted(b, each) for each in items]:
        require(kinds.within(item.kinds, lists.SCALARS))
        b.check(item, lists.SCALARS)
    return b.take(b.call("PyUnicode_Format", PTR, [b.check(template, kinds.STR), given.value]), kinds.STR)
