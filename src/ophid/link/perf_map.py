"""Names for code in memory, where `perf` looks for them: lines of address, size and name in one file."""

import os

from ophid.link.image import Image

_lines: list[str] = []


def announce(image: Image, addresses: dict[str, int]) -> None:
    file = os.path.basename(image.name)
    lines = [
        f"{addresses[name]:x} {label.size:x} {_printable(f'{name} [ophid {file}]')}\n"
        for name, label in image.labels.items()
        if label.kind == "function" and label.section is not None
    ]
    _write(lines, 0 if _lines else os.O_TRUNC)  # An earlier process may have had this number.
    _lines.extend(lines)


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def _write(lines: list[str], flags: int) -> None:
    flags |= os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW  # Anyone can plant a link there.
    with open(os.open(f"/tmp/perf-{os.getpid()}.map", flags, 0o600), "w", encoding="utf-8") as file:
        file.writelines(lines)


os.register_at_fork(after_in_child=lambda: _write(_lines, os.O_TRUNC))
