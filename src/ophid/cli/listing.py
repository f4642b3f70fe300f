"""An image as text for people to read: what `cc -S` writes. It is not meant for an assembler."""

from __future__ import annotations

import json
import re
from itertools import pairwise
from typing import Any

from ophid.errors import plain_error
from ophid.link.image import EXECUTABLE, UNWIND_TABLES, Image, Label, Relocation, Section
from ophid.targets.toolchains import TOOLCHAINS

BYTES_IN_ROW = 16


def listing(image: Image) -> str:
    decoder = decoder_for(image.architecture.name)
    names = _Names(image)
    lines = [f"; {image.name!r} for {image.architecture.name}: a listing to read, not to assemble"]
    for section in image.layout():
        if section.size == 0 or section.name == UNWIND_TABLES:
            continue
        is_code = section.flags & EXECUTABLE != 0
        rows = _code_rows(section, decoder, names) if is_code else _data_rows(section, names)
        lines += ["", f".section {section.name}  ; {section.size} bytes, aligned to {section.align}"]
        lines += _annotate(section, rows, names)
    return "\n".join(lines) + "\n"


class _Names:
    """The labels at each place, with invented ones where a branch or a relocation finds none."""

    def __init__(self, image: Image) -> None:
        self.places: dict[Section, dict[int, list[str]]] = {each: {} for each in image.sections.values()}
        self.invented = 0
        for label in image.labels.values():
            if label.section is not None:
                self.places[label.section].setdefault(label.offset, []).append(label.name)
        for section in image.sections.values():
            for relocation in section.relocations:
                self.of(relocation.label)

    def at(self, section: Section, offset: int) -> str:
        if offset not in self.places[section]:
            self.invented += 1
            self.places[section][offset] = [f".L{self.invented}"]
        return self.places[section][offset][0]

    def of(self, label: Label) -> str:
        return label.name if label.name or label.section is None else self.at(label.section, label.offset)

    def describe(self, relocation: Relocation) -> str:
        addend = f"{relocation.addend:+}" if relocation.addend else ""
        return f"{relocation.kind.name} {self.of(relocation.label)}{addend}"


def decoder_for(cpu: str) -> Any:
    try:
        import capstone
    except ImportError:
        raise plain_error(
            "-S needs the capstone package to write a listing, and it is not installed: "
            "run 'pip install capstone', or install ophid with its 'listing' extra"
        ) from None
    decoder = capstone.Cs(*(getattr(capstone, name) for name in TOOLCHAINS[cpu].capstone))
    decoder.detail = True
    decoder.skipdata = True
    return decoder


def _code_rows(section: Section, decoder: Any, names: _Names) -> list[tuple[int, str]]:
    """Each instruction's offset and text."""
    relocated = {relocation.offset: relocation.label for relocation in section.relocations}
    rows = []
    for start, data in section.chunks:
        for instruction in decoder.disasm(data, start):
            offset, operands = instruction.address, instruction.op_str
            target = re.search(r"#?\b(0x[0-9a-f]+|\d+)$", operands)
            if target and _is_branch(instruction):
                outside = [
                    relocated[at] for at in range(offset, offset + instruction.size) if at in relocated
                ]
                name = names.of(outside[0]) if outside else names.at(section, int(target[1], 0))
                operands = operands[: target.start()] + name
            rows.append((offset, f"{instruction.mnemonic:<7} {operands}".rstrip()))
    return rows


def _is_branch(instruction: Any) -> bool:
    is_data = instruction.id == 0
    return not is_data and any(
        instruction.group_name(each) == "branch_relative" for each in instruction.groups
    )


def _data_rows(section: Section, names: _Names) -> list[tuple[int, str]]:
    """Rows break at labels and relocations. Zeros are only counted, since there may be gigabytes of them."""
    chunks = {start: data for start, data in section.chunks if data}
    cuts = {0, section.size, *names.places[section], *(each.offset for each in section.relocations), *chunks}
    edges = sorted(cuts | {start + len(data) for start, data in chunks.items()})
    rows = []
    chunk_start, chunk = 0, b""
    for start, end in pairwise(edges):
        if start in chunks:
            chunk_start, chunk = start, chunks[start]
        data = chunk[start - chunk_start : end - chunk_start]
        if not any(data):
            rows.append((start, f".zero   {end - start}"))
        elif re.fullmatch(rb"[ -~\t\n]+\0", data):
            rows.append((start, f".asciz  {json.dumps(data[:-1].decode())}"))
        else:
            steps = range(0, len(data), BYTES_IN_ROW)
            rows += [(start + at, f".hex    {data[at : at + BYTES_IN_ROW].hex(' ')}") for at in steps]
    return rows


def _annotate(section: Section, rows: list[tuple[int, str]], names: _Names) -> list[str]:
    """Put labels above their rows, and relocations beside them."""
    labels = sorted(names.places[section].items(), reverse=True)
    relocations = sorted(section.relocations, key=lambda each: each.offset, reverse=True)
    lines = []
    for (offset, text), (end, _) in pairwise([*rows, (section.size, "")]):
        while labels and labels[-1][0] < end:
            for name in labels.pop()[1]:
                lines += [f"{name}:"] if name.startswith(".L") else ["", f"{name}:"]
        notes = []
        while relocations and relocations[-1].offset < end:
            notes.append(names.describe(relocations.pop()))
        lines.append(f"{offset:8x}  {text:<44}  ; {', '.join(notes)}" if notes else f"{offset:8x}  {text}")
    return lines
