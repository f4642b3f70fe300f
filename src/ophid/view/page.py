"""Writes the records into one HTML file, with its style and its scripts."""

import json
from bisect import bisect_right
from collections.abc import Callable
from html import escape
from importlib.resources import files
from string import Template

from ophid.link.image import Image, Label
from ophid.view.recorder import History

# The offset and text of each instruction of a function. Without a disassembler there are none.
Disassembler = Callable[[Image, Label], list[tuple[int, str]]]


def write_page(
    title: str, histories: list[History], read_source: Callable[[str], str], disassemble: Disassembler
) -> str:
    used = {each.files[facts.file] for each in histories for facts in each.values.values() if facts.line}
    record = {
        "sources": {name: read_source(name) for name in sorted(used)},
        "functions": [_describe(history, disassemble) for history in histories],
    }
    folder = files("ophid.view")
    return Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(title),
        style=folder.joinpath("page.css").read_text("utf-8"),
        # The only way out of a script element starts with a "<".
        record=json.dumps(record, separators=(",", ":")).replace("<", "\\u003c"),
        scripts="\n".join(folder.joinpath(name).read_text("utf-8") for name in ("graph.js", "page.js")),
    )


def _describe(history: History, disassemble: Disassembler) -> dict[str, object]:
    return {
        "name": history.name,
        "files": history.files,
        "rows": list(history.rows),
        "stages": history.stages,
        "values": history.values,
        "code": _code(history, disassemble),
    }


def _code(history: History, disassemble: Disassembler) -> list[tuple[int, str, int]]:
    """Each instruction, with the number of the value that it was made for."""
    if history.code is None or not history.marks:
        return []
    image, label = history.code
    starts = [start for start, _ in history.marks]
    rows = disassemble(image, label) or _without_disassembler(history, label)
    return [
        (offset - label.offset, text, history.marks[max(0, bisect_right(starts, offset) - 1)][1].id)
        for offset, text in rows
    ]


def _without_disassembler(history: History, label: Label) -> list[tuple[int, str]]:
    ends = [start for start, _ in history.marks[1:]] + [label.offset + label.size]
    spans = zip(history.marks, ends, strict=True)
    return [
        (start, f"{value.op.name}  ; {end - start} bytes") for (start, value), end in spans if end > start
    ]
