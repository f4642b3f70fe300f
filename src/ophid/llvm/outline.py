"""A first pass that only finds where each top-level entity is, since any may refer to a later one."""

from typing import Final, final

from ophid.llvm.tokens import END, GLOBAL, GROUP, LOCAL, METADATA, STRING, WORD, Tokens, shown

_KEYWORDS: Final = frozenset(
    [
        "define",
        "declare",
        "attributes",
        "target",
        "source_filename",
        "module",
        "uselistorder",
        "uselistorder_bb",
    ]
)


@final
class Entity:
    def __init__(self, head: str, at: int, line: int) -> None:
        self.head = head  # Its first token: a keyword, or the name that it defines.
        self.at = at
        self.line = line
        self.end = at  # Where the next entity starts.

    def open(self, tokens: Tokens) -> None:
        tokens.seek(self.at, self.line)

    def close(self, tokens: Tokens) -> None:
        if tokens.at != self.end:
            raise tokens.expected("a new definition or declaration")


@final
class Outline:
    def __init__(self, tokens: Tokens) -> None:
        self.settings: list[Entity] = []  # The target, and assembly.
        self.types: list[Entity] = []
        self.attribute_groups: list[Entity] = []
        self.symbols: list[Entity] = []
        self.metadata: dict[str, int] = {}  # Where each node starts. Most are never read.
        tokens.seek(0, 1)
        while tokens.kind != END:
            if not _starts_entity(tokens):
                raise tokens.expected("a definition or declaration of LLVM IR")
            if tokens.kind == METADATA:
                self._note_metadata(tokens)
            else:
                self._note_entity(tokens)

    def _note_metadata(self, tokens: Tokens) -> None:
        name = tokens.text
        if name in self.metadata and name[1:].isdigit():
            raise tokens.error(f"{shown(name)} is defined twice")
        tokens.advance()
        tokens.expect("=")
        tokens.accept("distinct")
        if tokens.kind != METADATA:
            raise tokens.expected("a metadata node")
        self.metadata[name] = tokens.at
        tokens.advance()
        tokens.skip_group()

    def _note_entity(self, tokens: Tokens) -> None:
        entity = Entity(tokens.text, tokens.at, tokens.line)
        if tokens.kind == LOCAL:
            self.types.append(entity)
        elif tokens.kind == GLOBAL or entity.head in ("define", "declare"):
            self.symbols.append(entity)
        elif entity.head == "attributes":
            self.attribute_groups.append(entity)
        elif entity.head in ("target", "source_filename", "module"):
            self.settings.append(entity)
        tokens.advance()
        while tokens.kind != END and not _starts_entity(tokens):
            if tokens.at_bracket():
                tokens.skip_group()
            else:
                tokens.advance()
        entity.end = tokens.at


def _starts_entity(tokens: Tokens) -> bool:
    kind = tokens.kind
    if kind == WORD:
        if tokens.text == "$":  # A comdat with a quoted name.
            return tokens.source.classes[tokens.at + 1] == STRING
        return tokens.text in _KEYWORDS or (tokens.text.startswith("$") and tokens.precedes_equals())
    named = LOCAL <= kind <= METADATA or (kind == GROUP and tokens.text.startswith("^"))
    return named and tokens.precedes_equals()
