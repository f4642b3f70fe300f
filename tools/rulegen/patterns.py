"""The left side of a rule, and the commuted forms that follow from it."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ophid.ir.ops import COMMUTES, CONST, CONSTANT, Op
from rulegen.opcodes import TYPE_NAMED, is_variadic, opcode, operand_shapes, split_types
from rulegen.source import Statement

TRUTHS = {"true": -1, "false": 0}
RESERVED = ("s", "v", "W")


@dataclass(frozen=True)
class Pattern:
    """One value. Each field that is not empty constrains or names it."""

    ops: tuple[Op, ...] = ()  # Any one of them.
    op_name: str = ""  # The `for` variable that the opcode binds.
    args: tuple[Pattern, ...] = ()
    name: str = ""
    types: tuple[str, ...] = ()
    imm_name: str = ""  # The capital that `imm` binds,
    imm: ast.expr | None = None  # or what it must equal.

    @property
    def is_constant(self) -> bool:
        return bool(self.ops and self.ops[0].traits & CONSTANT)

    def walk(self) -> Iterator[Pattern]:
        yield self
        for arg in self.args:
            yield from arg.walk()


def is_capital(name: str) -> bool:
    return name != "W" and re.fullmatch(r"[A-Z]\d*", name) is not None


def parse_pattern(node: ast.expr, groups: dict[str, tuple[Op, ...]], at: Statement) -> Pattern:
    """`groups` has the opcodes that each of the rule's `for` variables ranges over."""
    if isinstance(node, ast.NamedExpr):
        inner = parse_pattern(node.value, groups, at)
        if inner.name:
            raise at.error(f"this value is already named {inner.name}", node.target.id)
        return replace(inner, name=_value_name(node.target.id, at))
    head, subscripts = split_types(node.func if isinstance(node, ast.Call) else node)
    types = tuple(ast.unparse(each) for each in subscripts)
    for name in types:
        if name not in TYPE_NAMED and name not in ("int", "float"):
            raise at.error(f"unknown type {name}", name)
    if isinstance(node, ast.Call):
        return replace(_parse_instruction(head, node.args, groups, at), types=types)
    match head:
        case ast.Name("_"):
            return Pattern(types=types)
        case ast.Name(name) if name in TRUTHS:
            return Pattern((CONST,), types=("i1",), imm=ast.Constant(TRUTHS[name]))
        case ast.Name(name) if name.islower():
            return Pattern(name=_value_name(name, at), types=types)
    return _with_imm(Pattern((CONST,), types=types), head)


def _value_name(name: str, at: Statement) -> str:
    if name in RESERVED or not name.islower():
        raise at.error(f"{name} cannot name a value", name)
    return name


def _with_imm(pattern: Pattern, node: ast.expr) -> Pattern:
    match node:
        case ast.Name("_"):
            return pattern
        case ast.Name(name) if is_capital(name):
            return replace(pattern, imm_name=name)
    return replace(pattern, imm=node)


def _parse_instruction(
    head: ast.expr, args: list[ast.expr], groups: dict[str, tuple[Op, ...]], at: Statement
) -> Pattern:
    name = ast.unparse(head)
    if name in groups:
        pattern = Pattern(groups[name], name)
    elif op := opcode(head):
        pattern = Pattern((op,))
    else:
        raise at.error(f"unknown opcode {name}", name)
    count = len(operand_shapes(pattern.ops[0]))
    if args and ast.unparse(args[-1]) == "..." and len(args) <= count + 1:
        args = args[:-1]
    elif is_variadic(pattern.ops[0]):
        raise at.error(f"write {name} with at most {count} operands and then ...", name)
    elif len(args) == count + 1 and (pattern.is_constant or name in ("proj", "slot", "param")):
        pattern, args = _with_imm(pattern, args[-1]), args[:-1]
    elif len(args) != count:
        raise at.error(f"{name} takes {count} operands, not {len(args)}", name)
    return replace(pattern, args=tuple(parse_pattern(arg, groups, at) for arg in args))


def commuted_forms(root: Pattern, condition: ast.expr | None) -> list[Pattern]:
    """The pattern itself, and then each other order of operands that could match where it does not."""
    names = [each.name for each in root.walk()]
    tested = {node.id for node in ast.walk(condition) if isinstance(node, ast.Name)} if condition else set()

    def is_free(pattern: Pattern) -> bool:
        if pattern.ops or pattern.types:
            return False
        return not pattern.name or (names.count(pattern.name) == 1 and pattern.name not in tested)

    def forms(pattern: Pattern) -> Iterator[Pattern]:
        orders = list(itertools.product(*map(forms, pattern.args)))
        yield from (replace(pattern, args=args) for args in orders)
        commuting = tuple(op for op in pattern.ops if op.traits & COMMUTES)
        if commuting and len(pattern.args) == 2:
            left, right = pattern.args
            if not (left == right or right.is_constant or (is_free(left) and is_free(right))):
                yield from (replace(pattern, ops=commuting, args=args[::-1]) for args in orders)

    return list(forms(root))
