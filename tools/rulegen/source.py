"""Splits a rules file into statements, and parses their parts as Python, keeping track of where they were."""

import ast
import keyword
import re
from dataclasses import dataclass

from ophid.errors import Error, located_error

# Where a keyword is an opcode: called or subscripted with no space, after a dot, or as an item of a group.
OPCODE_KEYWORD = re.compile(rf"\b(?:and|or)(?=[(\[]|\s*[,)])|(?<=\w\.)(?:{'|'.join(keyword.kwlist)})\b")


@dataclass(frozen=True)
class Statement:
    """A line and its continuations, without comments."""

    file: str
    line: int
    text: str

    def error(self, message: str, near: str = "") -> Error:
        """It points at the word `near`, or else at the start."""
        found = re.search(rf"(?<!\w){re.escape(near.rstrip('_'))}(?!\w)", self.text) if near else None
        start, width = (found.start(), len(found[0])) if found else (0, 1)
        row = self.text.count("\n", 0, start)
        column = start - self.text.rfind("\n", 0, start)
        return located_error(self.file, self.line + row, column, self.text.split("\n")[row], message, width)

    def expression(self, text: str) -> ast.expr:
        """Opcodes that are Python's keywords come out with a trailing underscore."""
        try:
            return ast.parse("(" + OPCODE_KEYWORD.sub(r"\g<0>_", text) + "\n)", mode="eval").body
        except SyntaxError as error:
            raise self.error(error.msg, text.strip().split("\n")[0]) from None


def statements(file: str, text: str) -> list[Statement]:
    found: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].rstrip()
        if found and (not line or line[0] in " \t)"):
            found[-1][1].append(line)
        elif line:
            found.append((number, [line]))
    return [Statement(file, number, "\n".join(lines).strip()) for number, lines in found]


def split_at(word: str, text: str) -> list[str]:
    """Split at each `word` that is outside all brackets."""
    parts, start, depth = [], 0, 0
    for token in re.finditer(rf"[(\[]|[)\]]|(?<![\w.]){word}\b", text):
        if token[0] != word:
            depth += 1 if token[0] in "([" else -1
        elif depth == 0:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]
