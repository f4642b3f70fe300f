"""The opcodes and types that rules can name."""

import ast

from ophid.ir import ops
from ophid.ir.ops import Op
from ophid.ir.types import TYPES, Type
from ophid.machine import ops as pseudo

# How generated code spells each one.
SPELLING: dict[Op, str] = {
    op: f"{prefix}.{name}"
    for prefix, module in [("pseudo", pseudo), ("ir", ops)]
    for name, op in vars(module).items()
    if type(op) is Op
}
_OPCODES = {op.name: op for op in SPELLING}

TYPE_NAMED: dict[str, Type] = {type_.name: type_ for type_ in TYPES}


def opcode(node: ast.expr) -> Op | None:
    """The operation that `add`, `and_` or `slt.inverse` names."""
    match node:
        case ast.Name(name):
            return _OPCODES.get(name.removesuffix("_"))
        case ast.Attribute(base, "swapped" | "inverse" as relation) if op := opcode(base):
            related: Op = getattr(op, relation)
            return related
    return None


def operand_shapes(op: Op) -> list[str]:
    """Those that every instruction with this opcode has."""
    return [shape for shape in op.shape.partition("->")[0].split() if shape != "..."]


def result_shape(op: Op) -> str:
    return op.shape.partition("->")[2].strip()


def is_variadic(op: Op) -> bool:
    return "..." in op.shape.partition("->")[0]


def is_sized(op: Op) -> bool:
    result = TYPE_NAMED.get(result_shape(op))
    return result is None or result.bits > 0


def typed_operand(op: Op) -> int | None:
    """The operand whose type counts as the instruction's, if its result's does not."""
    if op is ops.STORE:
        return 1
    return 0 if op.traits & ops.COMPARES or (operand_shapes(op) and not is_sized(op)) else None


def split_types(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """`add[i32, i64]` as its head and its types."""
    if not isinstance(node, ast.Subscript):
        return node, []
    return node.value, list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]
