"""Operators, items and truth: what is asked of the fast paths, and the generic form if they decline."""

from typing import Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import EQ, NE, SGE, XOR
from ophid.ir.types import I32, PTR, VOID
from ophid.python import kinds
from ophid.python.bytecode.opcodes import STORE_LOCAL
from ophid.python.cpython import heaps
from ophid.python.ops import identity_of
from ophid.python.paths import entry as paths
from ophid.python.translate.builder import Builder, Operand

_UNARY: Final = {"-": "PyNumber_Negative", "+": "PyNumber_Positive", "~": "PyNumber_Invert"}
_BINARY: Final = {
    "+": "Add",
    "-": "Subtract",
    "*": "Multiply",
    "@": "MatrixMultiply",
    "/": "TrueDivide",
    "//": "FloorDivide",
    "%": "Remainder",
    "**": "Power",
    "<<": "Lshift",
    ">>": "Rshift",
    "&": "And",
    "|": "Or",
    "^": "Xor",
}
# Operators on these run no Python code, and issue no warnings.
_PLAIN: Final = kinds.NONE | kinds.BOOL | kinds.INT | kinds.FLOAT | kinds.STR


def listed(result: Value | None) -> list[Value] | None:
    return None if result is None else [result]


def succeeded(b: Builder, status: Value) -> Value:
    """Throw if a C function's `int` result is negative. Gives whether it is positive."""
    zero = b.fn.const(I32, 0)
    b.throw_unless(b.ir.binary(SGE, status, zero))
    return b.ir.binary(NE, status, zero)


def call_on_operands(b: Builder, name: str, extra: list[Value]) -> Value:
    """A C function of what the instruction pops. No frames are linked if the operands are plain."""
    is_closed = b.attempt(_check_plain) is not None
    args = b.frame.top(b.instruction.pops) + extra
    return b.take(b.call(name, PTR, args) if is_closed else b.open_call(name, PTR, args))


def _check_plain(b: Builder) -> list[Value] | None:
    operands = b.operands()
    if not all(kinds.within(operand.kinds, _PLAIN) for operand in operands):
        return None
    return [b.check(operand, kinds.whole_types(operand.kinds)) for operand in operands]


def _negated_if(b: Builder, condition: Value, is_negated: bool) -> list[Value]:
    return [b.box(b.ir.binary(XOR, condition, b.fn.boolean(is_negated)), kinds.BOOL)]


def fast_unary(b: Builder) -> list[Value] | None:
    return listed(paths.unary(b, cast(str, b.instruction.value), b.operands()[0]))


def unary(b: Builder) -> list[Value]:
    return [b.take(b.open_call(_UNARY[cast(str, b.instruction.value)], PTR, b.frame.top(1)))]


def fast_binary(b: Builder) -> list[Value] | None:
    left, right = b.operands()
    operator = cast(str, b.instruction.value)
    if (operator == "//" or operator == "%") and right.kinds & kinds.INT and b.is_caught():
        return None  # A zero divisor would exit.
    if operator == "+" and left.kinds == kinds.STR and right.kinds == kinds.STR:
        appended = _append_in_place(b, left, right)
        if appended is not None:
            return appended
    return listed(paths.binary(b, operator, left, right))


def _append_in_place(b: Builder, left: Operand, right: Operand) -> list[Value] | None:
    """`s += t` takes quadratic time unless, as in CPython, the local lets go of `s` first."""
    following = b.profile.bytecode.instructions[b.instruction.site + 1]
    if following.opcode is not STORE_LOCAL or b.frame.slots[following.arg] is not left.value:
        return None
    text, suffix = b.check(left, kinds.STR), b.check(right, kinds.STR)
    b.frame.slots[following.arg] = b.empty()
    b.frame.slots[-2] = b.constant(None)
    cell = b.scratch(1)
    b.ir.store(cell, b.share(text), 8, heaps.FRAME)
    b.call("PyUnicode_Append", VOID, [cell, suffix], heaps.allocating([], [heaps.FRAME]))
    return [b.take(b.ir.load(PTR, cell, 8, heaps.FRAME), kinds.STR)]


def binary(b: Builder) -> list[Value]:
    operator = cast(str, b.instruction.value)
    name = ("PyNumber_InPlace" if b.instruction.arg else "PyNumber_") + _BINARY[operator]
    return [call_on_operands(b, name, [b.constant(None)] if operator == "**" else [])]


def fast_compare(b: Builder) -> list[Value] | None:
    left, right = b.operands()
    return listed(paths.compare(b, b.instruction.arg, left, right))


def compare(b: Builder) -> list[Value]:
    return [call_on_operands(b, "PyObject_RichCompare", [b.fn.const(I32, b.instruction.arg)])]


def is_same(b: Builder) -> list[Value]:
    left, right = b.frame.top(2)
    return _negated_if(b, are_same(b, left, right), b.instruction.arg == 1)


def are_same(b: Builder, left: Value, right: Value) -> Value:
    left_kinds, right_kinds = b.known(left), b.known(right)
    if identity_of(left) is identity_of(right) or not left_kinds & right_kinds:
        return b.fn.boolean(left_kinds & right_kinds != 0)
    if left_kinds == kinds.NONE or right_kinds == kinds.NONE:
        return b.has_kinds(right if left_kinds == kinds.NONE else left, kinds.NONE)
    if left_kinds == kinds.BOOL and right_kinds == kinds.BOOL:
        return b.ir.binary(EQ, b.unbox(b.operand(left), kinds.BOOL), b.unbox(b.operand(right), kinds.BOOL))
    return b.ir.binary(EQ, b.address_of(left), b.address_of(right))


def fast_contains(b: Builder) -> list[Value] | None:
    item, container = b.operands()
    found = paths.contains(b, item, container)
    return None if found is None else _negated_if(b, found, b.instruction.arg == 1)


def contains(b: Builder) -> list[Value]:
    item, container = b.frame.top(2)
    found = succeeded(b, b.open_call("PySequence_Contains", I32, [container, item]))
    return _negated_if(b, found, b.instruction.arg == 1)


def truth(b: Builder) -> Value:
    """Of the top of the stack, as an `i1`."""
    return b.attempt(_fast_truth) or succeeded(b, b.open_call("PyObject_IsTrue", I32, b.frame.top(1)))


def _fast_truth(b: Builder) -> Value | None:
    operand = b.operands()[0]
    return b.unbox(operand, kinds.BOOL) if operand.kinds == kinds.BOOL else paths.truth(b, operand)


def to_bool(b: Builder) -> list[Value]:
    return _negated_if(b, truth(b), False)


def negation(b: Builder) -> list[Value]:
    return _negated_if(b, truth(b), True)


def fast_load_item(b: Builder) -> list[Value] | None:
    container, key = b.operands()
    return listed(paths.load_item(b, container, key))


def load_item(b: Builder) -> list[Value]:
    return [b.take(b.open_call("PyObject_GetItem", PTR, b.frame.top(2)))]


def fast_store_item(b: Builder) -> list[Value] | None:
    item, container, key = b.operands()
    return [] if paths.store_item(b, container, key, item) else None


def store_item(b: Builder) -> list[Value]:
    item, container, key = b.frame.top(3)
    succeeded(b, b.open_call("PyObject_SetItem", I32, [container, key, item]))
    return []


def fast_delete_item(b: Builder) -> list[Value] | None:
    container, key = b.operands()
    return [] if paths.delete_item(b, container, key) else None


def delete_item(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("PyObject_DelItem", I32, b.frame.top(2)))
    return []
