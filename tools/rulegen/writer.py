"""Lays out the module for a rules file: a function for each run of rules, and a dispatch on the root."""

import ast
import re
from dataclasses import dataclass, field

from ophid.ir.ops import Op
from rulegen.matcher import FLAGS, TYPE_NAMES, Matcher
from rulegen.opcodes import SPELLING, operand_shapes
from rulegen.parser import Rule, RuleFile
from rulegen.patterns import Pattern, commuted_forms
from rulegen.results import ResultBuilder

# All that generated code might need. The formatter drops what it does not.
IMPORTS = f"""\
from typing import Final
from ophid.ir import ops as ir
from ophid.ir.bits import unsigned, wrap
from ophid.ir.graph import Value, {", ".join(FLAGS)}
from ophid.ir.types import {", ".join(TYPE_NAMES)}
from ophid.machine import ops as pseudo
from ophid.machine.selector import Selector
from ophid.opt.rewriter import Rewriter"""


@dataclass(eq=False)
class Run:
    """Rules that have the same roots, and that no other rule of those roots comes between."""

    name: str
    roots: frozenset[Op]
    lines: list[str] = field(default_factory=list)

    @property
    def always_matches(self) -> bool:
        return bool(self.lines) and self.lines[-1].startswith("return")


def write_rules(file: RuleFile) -> str:
    op_sets: list[tuple[Op, ...]] = []
    runs: list[Run] = []
    runs_of: dict[Op, list[Run]] = {}
    for rule in file.rules:
        for form in commuted_forms(rule.pattern, rule.condition):
            roots = [op for op in form.ops if op not in runs_of or not runs_of[op][-1].always_matches]
            if roots:
                _run_for(roots, rule, runs, runs_of).lines += write_form(file, rule, form, op_sets)
        if not any(f"# {rule.name}" in run.lines for run in runs):
            raise rule.at.error(f"{rule.name} comes after a rule that always matches", rule.name)

    entry, state = ("select", "Selector") if file.selects else ("rewrite", "Rewriter")
    signature = f"(s: {state}, v: Value) -> Value | None:"
    lines = [f"# Generated from {file.name} by tools/generate.py. Do not edit.", IMPORTS]
    lines += [ast.unparse(line) for line in file.imports]
    if not file.selects:
        lines.append(f"RULES: Final[list[str]] = {list(dict.fromkeys(rule.name for rule in file.rules))}")
    for index, choices in enumerate(op_sets):
        lines.append(f"OPS_{index}: Final = frozenset([{', '.join(SPELLING[op] for op in choices)}])")
    lines += [f"def {entry}{signature}", *_indent(_write_dispatch(runs_of))]
    for run in runs:
        lines += [f"def {run.name}{signature}", *_indent(_write_body(run))]
    return "\n".join(lines) + "\n"


def _run_for(roots: list[Op], rule: Rule, runs: list[Run], runs_of: dict[Op, list[Run]]) -> Run:
    latest = {runs_of[op][-1] if op in runs_of else None for op in roots}
    run = latest.pop()
    if run is not None and not latest and run.roots == frozenset(roots):
        return run
    name = stem = "_" + (roots[0].name if len(roots) == 1 else rule.name)
    taken = [other.name for other in runs]
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    runs.append(Run(name, frozenset(roots)))
    for op in roots:
        runs_of.setdefault(op, []).append(runs[-1])
    return runs[-1]


def write_form(file: RuleFile, rule: Rule, form: Pattern, op_sets: list[tuple[Op, ...]]) -> list[str]:
    matcher = Matcher(file, rule, form, op_sets)
    conditions = matcher.conditions + ([] if file.selects else [f's.fn.fire("{rule.name}")'])
    body = _when(conditions, ResultBuilder(matcher).statements())
    used = _names_in(body)
    bindings = [f"{name} = {code}" for name, code in matcher.bindings.items() if name in used]
    return [f"# {rule.name}", *_when(matcher.tests, bindings + body)]


def _write_dispatch(runs_of: dict[Op, list[Run]]) -> list[str]:
    cases: dict[str, list[str]] = {}
    for op, runs in runs_of.items():
        calls = " or ".join(f"{run.name}(s, v)" for run in runs)
        cases.setdefault(calls, []).append(f"op is {SPELLING[op]}")
    lines = ["op = v.op"] if cases else []
    for calls, tests in cases.items():
        lines += _when([" or ".join(tests)], [f"return {calls}"])
    return [*lines, "return None"]


def _write_body(run: Run) -> list[str]:
    used = _names_in(run.lines)
    count = len(operand_shapes(next(iter(run.roots))))
    operands = [f"arg{index} = v.args[{index}]" for index in range(count) if f"arg{index}" in used]
    return operands + run.lines + ([] if run.always_matches else ["return None"])


def _names_in(lines: list[str]) -> set[str]:
    return set(re.findall(r'(?<![\w."])\w+\b(?!=)', "\n".join(lines)))


def _when(tests: list[str], body: list[str]) -> list[str]:
    if not tests:
        return body
    return [f"if {ast.unparse(ast.parse(' and '.join(tests)))}:", *_indent(body)]


def _indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]
