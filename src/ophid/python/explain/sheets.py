"""A function's source with its margin, as text and as HTML."""

from html import escape
from typing import NamedTuple

NATIVE, GENERIC, INTERPRETED, COLD = "native", "generic", "CPython", "cold"
_COLOURS = {NATIVE: "#1a9c3c", GENERIC: "#c77700", INTERPRETED: "#d1242f"}
_FAINT = "opacity:.7"
_WIDEST = 64  # Remarks line up after source lines of up to this length.


class Line(NamedTuple):
    number: int
    text: str
    status: str
    became: list[str]
    warnings: list[str]


class Sheet(NamedTuple):
    title: str
    lines: list[Line]

    def as_text(self) -> str:
        width = max([len(line.text) for line in self.lines if len(line.text) <= _WIDEST], default=0)
        rows = [self.title]
        for line in self.lines:
            became = f"  # {'; '.join(line.became)}" if line.became else ""
            rows.append(f"{line.number:>5} {line.status:<7} | {line.text:<{width}}{became}".rstrip())
            indent = " " * (len(line.text) - len(line.text.lstrip()))
            rows += [f"{'':>13} | {indent}  ^ {warning}" for warning in line.warnings]
        return "\n".join(rows)

    def as_html(self) -> str:
        rows = []
        for line in self.lines:
            remarks = [f'<div style="{_FAINT}">{escape("; ".join(line.became))}</div>']
            remarks += [
                f'<div style="color:{_COLOURS[GENERIC]}">{escape(each)}</div>' for each in line.warnings
            ]
            cells = [
                (str(line.number), _FAINT),
                (line.status, f"white-space:nowrap;color:{_COLOURS.get(line.status, 'gray')}"),
                (escape(line.text), "white-space:pre;font-family:monospace"),
                ("".join(remarks), ""),
            ]
            style = "text-align:left;vertical-align:top;padding:0 .6em"
            rows.append("".join(f'<td style="{style};{own}">{content}</td>' for content, own in cells))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep a notebook from reading dollar signs as mathematics.
        content = f"<b>{escape(self.title)}</b><table>{body}</table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
