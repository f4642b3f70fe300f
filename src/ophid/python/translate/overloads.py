"""Operators, items and truth on instances: each becomes a call of the special method that CPython would call.

A class that inherits the method from `list` or `tuple` is *viewed* as its base for that one instruction.
"""

from __future__ import annotations

import operator
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import XOR
from ophid.python import kinds
from ophid.python.bytecode import opcodes, specials
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import MISSING, Shape
from ophid.python.ops import identity_of
from ophid.python.passes.blueprints import TUPLE
from ophid.python.runtime import endings
from ophid.python.translate import classes
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.calls import Outcome, Target, method_target
from ophid.python.translate.operators import are_same

# Their operators give `NotImplemented` for an instance of any class that does not derive from them.
_SIMPLE: Final = kinds.NONE | kinds.BOOL | kinds.INT | kinds.FLOAT
_REPEATS: Final = kinds.OBJECT & ~kinds.NUMBER & ~kinds.NONE & ~kinds.OTHER  # Or may do, under `*`.
_EQUAL: Final = 2
_UNEQUAL: Final = 3


def unary(b: Builder, operand: Operand, shapes: list[Shape]) -> Outcome:
    classes.require(b, operand, shapes)
    return method_target(b, shapes[0].lookup(specials.names_for(b.instruction)[0]), [operand])


def item(b: Builder, container: Operand, shapes: list[Shape]) -> Outcome:
    """For loads, stores, deletions and `in`."""
    opcode, operands = b.instruction.opcode, b.operands()
    classes.require(b, container, shapes)
    others = [each for each in operands[::-1] if each.index != container.index]
    target = method_target(b, shapes[0].lookup(specials.names_for(b.instruction)[0]), [container, *others])
    kept = b.frame.top(b.instruction.pops)
    if opcode is opcodes.CONTAINS:
        return target.then(b, endings.LACKS if b.instruction.arg else endings.CONTAINS, kept)
    return target if opcode is opcodes.LOAD_ITEM else target.then(b, endings.STATEMENT, kept)


def is_always_true(shape: Shape) -> bool:
    return shape.lookup("__bool__") is MISSING and shape.lookup("__len__") is MISSING


def truth(b: Builder, operand: Operand, shapes: list[Shape]) -> Outcome:
    """A `bool` to put in its place. If the classes are always true, it may also be None."""
    shape = shapes[0]
    classes.require(b, operand, shapes)
    if is_always_true(shape):
        is_none = (
            b.has_kinds(operand.value, kinds.NONE) if operand.kinds & kinds.NONE else b.fn.boolean(False)
        )
        return [b.box(b.ir.binary(XOR, is_none, b.fn.boolean(True)), kinds.BOOL)]
    if shape.lookup("__bool__") is not MISSING:
        return method_target(b, shape.lookup("__bool__"), [operand]).then(b, endings.TRUTH, [operand.value])
    return method_target(b, shape.lookup("__len__"), [operand]).then(
        b, endings.TRUTH_OF_LENGTH, [operand.value]
    )


def _pair(
    b: Builder, subject: Operand, shapes: list[Shape]
) -> tuple[Operand, list[Shape], Operand, list[Shape]]:
    """Both operands, proved. Declines if the right one might be asked first."""
    left, right = b.operands()
    left_shapes = shapes if subject.index == 0 else []
    right_shapes = shapes if subject.index == 1 else classes.shapes_of(b, right)
    if (right.kinds & kinds.OTHER and not right_shapes) or (left.kinds & kinds.OTHER and not left_shapes):
        raise Declined
    classes.require(b, left, left_shapes)
    right = b.operands()[1]  # They may be one value, which now has a new name.
    classes.require(b, right, right_shapes)
    return left, left_shapes, right, right_shapes


def _derived(left_shapes: list[Shape], right_shapes: list[Shape]) -> list[tuple[Shape, Shape]]:
    pairs = [(one, other) for one in left_shapes for other in right_shapes]
    return [(one, other) for one, other in pairs if one is not other and other.derives_from(one.class_)]


def _reflected(
    b: Builder, name: str, left: Operand, left_shapes: list[Shape], right: Operand, right_shapes: list[Shape]
) -> Target:
    """For when the left operand has no answer."""
    if right.kinds != kinds.OTHER or not kinds.within(left.kinds, _SIMPLE | kinds.OTHER):
        raise Declined
    method = right_shapes[0].lookup(name)
    for shape in right_shapes + left_shapes:
        if not shape.is_plain or (shape in right_shapes and shape.lookup(name) is not method):
            raise Declined
    return method_target(b, method, [right, left])


def binary(b: Builder, subject: Operand, shapes: list[Shape]) -> Outcome:
    names = specials.names_for(b.instruction)
    left, left_shapes, right, right_shapes = _pair(b, subject, shapes)
    if any(
        one.lookup(names[1]) is not other.lookup(names[1])
        for one, other in _derived(left_shapes, right_shapes)
    ):
        return None
    is_sequence = right.kinds & _REPEATS or not all(shape.is_plain for shape in right_shapes)
    if (is_sequence and names[0] == "__mul__") or not all(shape.is_plain for shape in left_shapes):
        return None
    operation = getattr(operator, names[-1] if b.instruction.arg else names[0])
    order = [(name, False) for name in names[2:] + names[:1]] + [(names[1], True)]
    for index, (name, _) in enumerate(order[:-1]):
        if left_shapes and left_shapes[0].lookup(name) is not MISSING:
            target = method_target(b, left_shapes[0].lookup(name), [left, right])
            return target.then(b, endings.OPERATOR, [left.value, right.value], order[index + 1 :], operation)
    if any(shape in left_shapes for shape in right_shapes):
        return None
    target = _reflected(b, names[1], left, left_shapes, right, right_shapes)
    return target.then(b, endings.OPERATOR, [left.value, right.value], [], operation)


def compares_identity(shape: Shape) -> bool:
    return shape.inherits("__eq__", object) and shape.inherits("__ne__", object)


def compare(b: Builder, subject: Operand, shapes: list[Shape]) -> Outcome:
    comparison = b.instruction.arg
    name, mirrored = specials.COMPARISONS[comparison], specials.MIRRORED[comparison]
    left, left_shapes, right, right_shapes = _pair(b, subject, shapes)
    is_equality = comparison == _EQUAL or comparison == _UNEQUAL
    if is_equality and all(compares_identity(shape) for shape in left_shapes + right_shapes):
        if (left.kinds | right.kinds) & ~(_SIMPLE | kinds.STR | kinds.OTHER):
            return None
        if left.kinds & ~(kinds.NONE | kinds.OTHER) and right.kinds & ~(kinds.NONE | kinds.OTHER):
            return None
        is_unequal = b.fn.boolean(comparison == _UNEQUAL)
        return [b.box(b.ir.binary(XOR, are_same(b, left.value, right.value), is_unequal), kinds.BOOL)]
    if _derived(left_shapes, right_shapes) or (left_shapes and left.kinds != kinds.OTHER):
        return None
    kept, operation = [left.value, right.value], getattr(operator, name)
    if left_shapes and not left_shapes[0].inherits(name, object):
        target = method_target(b, left_shapes[0].lookup(name), [left, right])
        return target.then(b, endings.OPERATOR, kept, [(mirrored, True)], operation)
    if left_shapes and comparison == _UNEQUAL and not left_shapes[0].inherits("__eq__", object):
        target = method_target(b, left_shapes[0].lookup("__eq__"), [left, right])
        return target.then(b, endings.NEGATED_EQUALITY, kept, [(mirrored, True)], operation)
    target = _reflected(b, mirrored, left, left_shapes, right, right_shapes)
    return target.then(b, endings.OPERATOR, kept, [], operation)


def view(b: Builder, operand: Operand, shapes: list[Shape], name: str) -> Value | None:
    """Another name for an instance, as the `list` or `tuple` that it is to the method with this name."""
    shape = shapes[0]
    base = list if shape.derives_from(list) else tuple
    if (
        not shape.derives_from(base)
        or shape.lookup(name) is not vars(base).get(name)
        or operand.kinds != kinds.OTHER
    ):
        return None
    made = identity_of(classes.require(b, operand, shapes))
    if classes.is_named_tuple(made):
        is_wrong = b.instruction.opcode is opcodes.UNPACK and b.instruction.arg != len(made.args) - 1
        return b.new(TUPLE, made.args[1:]) if len(made.args) > 1 and not is_wrong else None
    return b.adopt(b.share(operand.value), kinds.LIST if base is list else kinds.TUPLE)


def name_to_view(b: Builder, shape: Shape) -> str:
    """The method that decides whether the instruction can be done on a view. Empty if it cannot anyway."""
    instruction = b.instruction
    opcode, names = instruction.opcode, specials.names_for(instruction)
    if specials.tests_truth(instruction):
        return "__len__" if shape.lookup("__bool__") is MISSING else ""
    if opcode is opcodes.LOAD_ITEM and not kinds.within(b.operands()[1].kinds, kinds.INT):
        return "" if shape.derives_from(tuple) else names[0]  # All of an exact tuple is that very tuple.
    is_viewed = opcode in (
        opcodes.LOAD_ITEM,
        opcodes.STORE_ITEM,
        opcodes.CONTAINS,
        opcodes.GET_ITER,
        opcodes.UNPACK,
    )
    return names[0] if is_viewed and not is_function(shape.lookup(names[0])) else ""
