"""Metadata nodes, each read only when something asks for it: source locations and branch weights."""

from typing import Final, final

from ophid.ir.locations import location
from ophid.llvm.tokens import END, LABEL, METADATA, STRING, Source, Tokens, is_integer, shown

_MAX_FILES: Final = 1 << 16


@final
class Metadata:
    """A node goes by its name, such as `!12`. One that is written in place is given a name."""

    def __init__(self, source: Source, definitions: dict[str, int], files: list[str]) -> None:
        self._cursor = Tokens(source)
        self._definitions = definitions
        self._files = files
        self._file_numbers: dict[str, int] = {}
        self._file_of_scope: dict[str, int] = {}
        self._locations: dict[str, int] = {}
        self._tuples: dict[str, list[str]] = {}

    def reference(self, tokens: Tokens) -> str:
        """Read a mention of a node."""
        name, at = tokens.text, tokens.at
        if tokens.kind != METADATA:
            raise tokens.expected("a metadata node")
        tokens.advance()
        if name in self._definitions:
            return name
        if is_integer(name[1:]) or not tokens.at_bracket():
            raise tokens.error_at(at, f"the metadata {shown(name)} is not defined")
        tokens.skip_group()
        name = f"!at {at}"
        self._definitions[name] = at
        return name

    def is_node(self, item: str) -> bool:
        return item in self._definitions

    def items(self, node: str) -> list[str]:
        """The last token of each item of a tuple: a node, a `!"string"` or a number. Empty for all else."""
        items = self._tuples.get(node)
        if items is None:
            items = self._tuples[node] = []
            if self.is_node(node) and self._open(node) == "!":
                self._cursor.expect("{")
                while self._cursor.next_item("}", len(items) == 0):
                    items.append(self._read_item("}"))
        return items

    def _open(self, node: str) -> str:
        self._cursor.seek(self._definitions[node])
        return self._cursor.take()

    def _read_item(self, closer: str) -> str:
        cursor = self._cursor
        item = ""
        while cursor.text != "," and cursor.text != closer:
            if cursor.kind == END:
                raise cursor.expected(f"'{closer}'")
            if cursor.kind == METADATA and not cursor.text.startswith('!"'):
                item = self.reference(cursor)
            elif cursor.at_bracket():
                cursor.skip_group()
            else:
                item = cursor.take()
        return item

    def _fields(self, node: str) -> dict[str, str]:
        """Those of a node such as `!DIFile(filename: "a.c")`, with strings decoded."""
        cursor = self._cursor
        fields: dict[str, str] = {}
        if self.is_node(node) and self._open(node) != "!":
            cursor.expect("(")
            while cursor.next_item(")", len(fields) == 0):
                key = cursor.take() if cursor.kind == LABEL else ""
                fields[key] = cursor.string() if cursor.kind == STRING else self._read_item(")")
        return fields

    def source_location(self, node: str) -> int:
        """Where a `!dbg` points, or zero."""
        loc = self._locations.get(node, -1)
        if loc < 0:
            fields = self._fields(node)
            line, column = count_in(fields.get("line:", "")), count_in(fields.get("column:", ""))
            file = self._file_of(fields.get("scope:", ""))
            loc = self._locations[node] = location(file, line, max(column, 0)) if file and line > 0 else 0
        return loc

    def _file_of(self, scope: str) -> int:
        number = self._file_of_scope.get(scope, -1)
        if number < 0:
            name = self._fields(self._fields(scope).get("file:", "")).get("filename:", "")
            if name and name not in self._file_numbers and len(self._files) < _MAX_FILES:
                self._file_numbers[name] = len(self._files)
                self._files.append(name)
            number = self._file_of_scope[scope] = self._file_numbers.get(name, 0)
        return number

    def branch_weights(self, node: str) -> list[int]:
        """Those of a `!prof`, each at least 1."""
        items = self.items(node)
        if items[:1] != ['!"branch_weights"']:
            return []
        return [max(1, int(item) % (1 << 32)) for item in items if is_integer(item)]


def count_in(item: str) -> int:
    """Negative unless the item is a count."""
    return int(item) if is_integer(item) else -1
