"""Moving an error from the IR that clang wrote, which the user never sees, to the C that it came from."""

import re

from ophid.errors import Error, located_error, plain_error


def locate_in_c(error: Error, text: str) -> Error | None:
    """`error` is about `text`, which is IR with line tables. None if they do not cover its line."""
    located = re.match(r".*?:(\d+):\d+: error: (.*)", str(error))
    place = _place_of(text, int(located[1])) if located else None
    if located is None or place is None:
        return None
    name, line, column = place
    try:
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            source = file.read().split("\n")[line - 1]
    except (OSError, IndexError):  # After a #line directive, the place may not exist.
        return plain_error(located[2], f"{name}:{line}:{column}")
    return located_error(name, line, column, source, located[2])


def _place_of(text: str, ir_line: int) -> tuple[str, int, int] | None:
    """A stack slot has no place of its own, so the next instruction that has one stands in for it."""
    nodes = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))

    def field(node: str, name: str) -> str:
        found = re.search(rf'\b{name}: ("[^"]*"|[!\d]+)', nodes.get(node, ""))
        return found[1] if found else ""

    lines = text.split("\n")[ir_line - 1 :]
    for line in lines if lines[0].startswith(("define", " ")) else []:
        if line == "}":
            break
        tag = re.search(r"!dbg (!\d+)", line)
        if tag and field(tag[1], "line") not in ("", "0"):
            node = tag[1]
            file = field(node, "file") or field(field(node, "scope"), "file")
            quoted = field(file, "filename")[1:-1].encode()
            name = re.sub(rb"\\([0-9A-F]{2})", lambda escape: bytes([int(escape[1], 16)]), quoted)
            return (
                name.decode(errors="surrogateescape"),
                int(field(node, "line")),
                int(field(node, "column") or 1),
            )
    return None
