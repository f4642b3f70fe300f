"""Writes an image as a relocatable, little-endian ELF64 object, after the System V gABI."""

import struct
from typing import Final, final

from ophid.errors import plain_error
from ophid.link.image import (
    COMMON,
    CONSTRUCTORS,
    DESTRUCTORS,
    EXECUTABLE,
    LARGE,
    RELOCATED,
    RETAINED,
    THREAD_LOCAL,
    WRITABLE,
    ZEROED,
    Image,
    Label,
    Section,
    in_family,
)

MAX_CONTENTS: Final = 1 << 30  # Bytes of code and initialised data in one object.

_FILE_HEADER: Final = struct.Struct("<16sHHIQQQIHHHHHH")
_SECTION_HEADER: Final = struct.Struct("<IIQQQQIIQQ")
_SYMBOL: Final = struct.Struct("<IBBHQQ")
_RELA: Final = struct.Struct("<QIIq")

_IDENT: Final = b"\x7fELF\x02\x01\x01"  # 64 bits, little-endian, version 1.
_GNU_ABI: Final = b"\x03"  # Follows that, in a file that uses ifuncs or retained sections.
_ET_REL: Final = 1
_SHT_PROGBITS, _SHT_SYMTAB, _SHT_STRTAB, _SHT_RELA, _SHT_NOBITS = 1, 2, 3, 4, 8
_FAMILY_TYPES: Final = {".note": 7, CONSTRUCTORS: 14, DESTRUCTORS: 15, ".preinit_array": 16}
_SHF_WRITE, _SHF_ALLOC, _SHF_EXECINSTR, _SHF_INFO_LINK, _SHF_TLS = 1, 2, 4, 0x40, 0x400
_SHF_GNU_RETAIN: Final = 0x200000
_SHN_UNDEF, _SHN_LORESERVE, _SHN_ABS, _SHN_COMMON = 0, 0xFF00, 0xFFF1, 0xFFF2
_STT_SECTION, _STT_FILE = 3, 4
_KINDS: Final = {"none": 0, "object": 1, "function": 2, "thread": 6, "ifunc": 10}
_BINDINGS: Final = {"local": 0, "global": 1, "weak": 2}
_VISIBILITIES: Final = {"default": 0, "hidden": 2, "protected": 3}


def write_object(image: Image) -> bytes:
    sections = [section for section in image.layout() if section.name != COMMON]
    if sum(section.size for section in sections if not section.flags & ZEROED) > MAX_CONTENTS:
        raise plain_error("an object holds at most 1 GiB of code and initialised data", image.name)
    if 2 * len(sections) + 4 >= _SHN_LORESERVE:
        raise plain_error(f"{len(sections)} sections are too many for one object", image.name)

    file = _File()
    numbers = {section: _add_contents(file, image, section) for section in sections}
    file.add(".note.GNU-stack", _SHT_PROGBITS, b"")  # Without it, the linker makes the stack executable.
    symbols = _Symbols(file, image, numbers)
    strings = file.count + 1 + sum(1 for section in sections if section.relocations)
    table = file.add(
        ".symtab",
        _SHT_SYMTAB,
        b"".join(symbols.entries),
        link=strings,
        info=symbols.locals,
        entry=_SYMBOL.size,
    )
    for section, number in numbers.items():
        if section.relocations:
            entries = symbols.relocations(section)
            file.add(".rela" + section.name, _SHT_RELA, entries, _SHF_INFO_LINK, table, number, _RELA.size)
    is_gnu = any(section.flags & RETAINED for section in sections)
    is_gnu = is_gnu or any(label.kind == "ifunc" for label in image.labels.values())
    return file.finish(_IDENT + _GNU_ABI if is_gnu else _IDENT, image.architecture.elf_machine)


@final
class _File:
    """The bytes so far. One string table, the last section, has the names of sections and of symbols."""

    def __init__(self) -> None:
        self.data = bytearray(_FILE_HEADER.size)
        self.headers = [bytes(_SECTION_HEADER.size)]
        self.strings = bytearray(1)

    @property
    def count(self) -> int:
        return len(self.headers)

    def string(self, text: str) -> int:
        offset = len(self.strings)
        self.strings += text.encode("utf-8", "surrogateescape") + b"\0"
        return offset

    def add(
        self,
        name: str,
        type_: int,
        contents: bytes | bytearray,
        flags: int = 0,
        link: int = 0,
        info: int = 0,
        entry: int = 0,
        align: int = 8,
        zeros: int = 0,
    ) -> int:
        """Returns the new section's number."""
        name_at = self.string(name)  # First, for `contents` may be the strings.
        self.data += bytes(-len(self.data) % 16)
        offset, size = len(self.data), len(contents) + zeros
        self.data += contents
        header = _SECTION_HEADER.pack(name_at, type_, flags, 0, offset, size, link, info, align, entry)
        self.headers.append(header)
        return self.count - 1

    def finish(self, ident: bytes, machine: int) -> bytes:
        strings = self.add(".strtab", _SHT_STRTAB, self.strings, align=1)
        self.data += bytes(-len(self.data) % 8)
        places = (0, 0, len(self.data))  # No entry point and no program headers; then the section headers.
        sizes = (_FILE_HEADER.size, 0, 0, _SECTION_HEADER.size, self.count)
        _FILE_HEADER.pack_into(self.data, 0, ident, _ET_REL, machine, 1, *places, 0, *sizes, strings)
        return b"".join([self.data, *self.headers])


def _add_contents(file: _File, image: Image, section: Section) -> int:
    flags = _SHF_ALLOC
    if section.flags & (WRITABLE | RELOCATED | ZEROED):  # A linker would give read-only zeros file space.
        flags |= _SHF_WRITE
    if section.flags & EXECUTABLE:
        flags |= _SHF_EXECINSTR
    if section.flags & THREAD_LOCAL:
        flags |= _SHF_TLS
    if section.flags & RETAINED:
        flags |= _SHF_GNU_RETAIN
    if section.flags & LARGE:
        flags |= image.architecture.elf_large_flag
    if section.flags & ZEROED:
        return file.add(section.name, _SHT_NOBITS, b"", flags, align=section.align, zeros=section.size)
    contents = bytearray(section.size)
    for offset, data in section.chunks:
        contents[offset : offset + len(data)] = data
    types = (type_ for family, type_ in _FAMILY_TYPES.items() if in_family(section.name, family))
    return file.add(section.name, next(types, _SHT_PROGBITS), contents, flags, align=section.align)


@final
class _Symbols:
    """The symbol table: the file, a symbol for each section, the other local symbols, and then the rest."""

    def __init__(self, file: _File, image: Image, numbers: dict[Section, int]) -> None:
        source = file.string(image.name.rpartition("/")[2])
        self.entries = [bytes(_SYMBOL.size), _SYMBOL.pack(source, _STT_FILE, 0, _SHN_ABS, 0, 0)]
        self.indices: dict[Label | Section | None, int] = {}
        for section, number in numbers.items():
            self.indices[section] = len(self.entries)
            self.entries.append(_SYMBOL.pack(0, _STT_SECTION, 0, number, 0, 0))
        labels = image.labels.values()
        self.locals = len(self.entries) + sum(1 for label in labels if label.binding == "local")
        for label in sorted(labels, key=lambda label: label.binding != "local"):
            if label.common_align:
                number, value = _SHN_COMMON, label.common_align
            else:
                number, value = _SHN_UNDEF if label.section is None else numbers[label.section], label.offset
            info = _BINDINGS[label.binding] << 4 | _KINDS[label.kind]
            other = _VISIBILITIES[label.visibility]
            self.indices[label] = len(self.entries)
            self.entries.append(_SYMBOL.pack(file.string(label.name), info, other, number, value, label.size))

    def relocations(self, section: Section) -> bytes:
        entries = []
        for relocation in section.relocations:
            label = relocation.label
            if label.name:
                index, addend = self.indices[label], relocation.addend
            else:
                index, addend = self.indices[label.section], relocation.addend + label.offset
            entries.append(_RELA.pack(relocation.offset, relocation.kind.number, index, addend))
        return b"".join(entries)
