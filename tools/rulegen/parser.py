"""Reads a rules file: its header, its groups, and its rules with their `for` clauses expanded."""

import ast
import copy
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ophid.ir.ops import Op
from rulegen.opcodes import opcode, split_types
from rulegen.patterns import Pattern, parse_pattern
from rulegen.source import Statement, split_at, statements


@dataclass
class Rule:
    name: str
    pattern: Pattern
    result: ast.expr
    condition: ast.expr | None
    groups: dict[str, tuple[Op, ...]]  # The `for` variables that the pattern binds when it matches.
    at: Statement


@dataclass
class RuleFile:
    name: str
    selects: bool  # Instruction selection, rather than simplification.
    imports: list[ast.ImportFrom] = field(default_factory=list)
    operand_matchers: list[str] = field(default_factory=list)
    groups: dict[str, list[ast.expr]] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)

    @property
    def imported(self) -> set[str]:
        return {alias.asname or alias.name for line in self.imports for alias in line.names}


def read_rules(path: Path) -> RuleFile:
    file = RuleFile(path.name, selects=path.parent.name != "opt")
    for at in statements(str(path), path.read_text(encoding="utf-8-sig")):
        if rule := re.fullmatch(r"(\w+):(.*?)=>(.*)", at.text, re.DOTALL):
            if any(other.name == rule[1] for other in file.rules):
                raise at.error(f"there is already a rule named {rule[1]}", rule[1])
            file.rules += _expand(rule[1], rule[2], rule[3], file, at)
        elif at.text.startswith("from "):
            file.imports.append(_parse_import(at))
        elif at.text.startswith("operands "):
            file.operand_matchers += re.findall(r"\w+", at.text)[1:]
        elif group := re.fullmatch(r"(\w+)\s*=(.*)", at.text, re.DOTALL):
            file.groups[group[1]] = _items(at.expression(group[2]), file, at)
        else:
            raise at.error("expected `name: pattern => result`, an import, `operands` or a group")
    return file


def _parse_import(at: Statement) -> ast.ImportFrom:
    try:
        line = ast.parse(at.text).body[0]
    except SyntaxError as error:
        raise at.error(error.msg) from None
    assert isinstance(line, ast.ImportFrom)
    return line


def _items(node: ast.expr, file: RuleFile, at: Statement) -> list[ast.expr]:
    match node:
        case ast.Name(name) if name in file.groups:
            return file.groups[name]
        case ast.Tuple(items):
            parts = [
                _items(each.value, file, at) if isinstance(each, ast.Starred) else [each] for each in items
            ]
            return [item for part in parts for item in part]
    raise at.error("expected a tuple or the name of a group", ast.unparse(node))


def _expand(name: str, left: str, right: str, file: RuleFile, at: Statement) -> Iterator[Rule]:
    right, *clauses = split_at("for", right)
    result, *conditions = split_at("if", right)
    parts = [at.expression(left), at.expression(result)]
    if conditions:
        parts.append(at.expression("if".join(conditions)))
    heads = {
        ast.unparse(split_types(node.func)[0]) for node in ast.walk(parts[0]) if isinstance(node, ast.Call)
    }

    groups: dict[str, tuple[Op, ...]] = {}
    choices: list[list[dict[str, ast.expr]]] = []
    for clause in clauses:
        variables, rows = _parse_for(clause, file, at)
        ops = tuple(op for row in rows if (op := opcode(row[0])))
        alike = len(ops) == len(rows) and len({op.shape for op in ops}) == 1
        if alike and len(variables) == 1 and variables[0] in heads:
            groups[variables[0]] = ops
        else:
            choices.append([dict(zip(variables, row, strict=True)) for row in rows])

    for choice in itertools.product(*choices):
        substitute = _Substitute({key: node for row in choice for key, node in row.items()})
        source, outcome, *condition = (substitute.visit(copy.deepcopy(part)) for part in parts)
        pattern = parse_pattern(source, groups, at)
        if not pattern.ops or pattern.is_constant:
            raise at.error("the root of a pattern must be an instruction", left.strip())
        yield Rule(name, pattern, outcome, condition[0] if condition else None, groups, at)


def _parse_for(clause: str, file: RuleFile, at: Statement) -> tuple[list[str], list[list[ast.expr]]]:
    targets, *source = split_at("in", clause)
    if len(source) != 1:
        raise at.error("expected `for NAME in GROUP`", "for")
    variables = re.findall(r"\w+", targets)
    items = _items(at.expression(source[0]), file, at)
    rows = [list(item.elts) if isinstance(item, ast.Tuple) else [item] for item in items]
    if any(len(row) != len(variables) for row in rows):
        raise at.error(f"each item must have {len(variables)} parts", "for")
    return variables, rows


class _Substitute(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self.values.get(node.id, node))
