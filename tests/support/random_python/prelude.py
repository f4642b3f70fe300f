"""Gives a program a fresh copy of what it needs from library.py, since it may patch any of that."""

import ast
import re
from functools import cache
from pathlib import Path
from types import ModuleType


@cache
def _library():
    """For each statement: the names that it defines, its text, and its code."""
    text = Path(__file__).with_name("library.py").read_text()
    parts = []
    for node in ast.parse(text).body[1:]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = {each.asname or each.name for each in node.names}
        elif isinstance(node, ast.Assign):
            names = {each.id for each in ast.walk(node.targets[0]) if isinstance(each, ast.Name)}
        else:
            names = {node.name}
        words = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        parts.append((names, words, ast.unparse(node), compile(ast.Module([node], []), "<library>", "exec")))
    return parts


def _needed(text):
    """A statement of the library uses only those before it."""
    wanted, found = {"log", "Fuse", *re.findall(r"\w+", text)}, []
    for names, words, source, code in reversed(_library()):
        if names & wanted:
            wanted |= words
            found.append((source, code))
    return found[::-1]


def whole_text(text):
    return "".join(f"{source}\n" for source, _ in _needed(text)) + "\n" + text


def load_twice(text):
    codes = [*[code for _, code in _needed(text)], compile(text, "<generated>", "exec")]
    modules = ModuleType("generated"), ModuleType("generated")
    for module in modules:
        for code in codes:
            exec(code, vars(module))
    return modules
