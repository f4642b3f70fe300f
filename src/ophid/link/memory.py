"""Loads an image into this process, as a static and a dynamic linker together would.

    | code, stubs | constants, GOT | variables, zeros | large data |
      r-x           r--              rw-                r-- or rw-

It is one private mapping, filled in while writable and only then made executable. The GOT and the stubs
are next to the code, so whatever they lead to may be anywhere.
"""

import ctypes
import mmap
import os
import sys
import weakref
from collections.abc import Callable, Sequence
from ctypes import c_int, c_ssize_t, c_ulong, c_void_p
from functools import partial
from typing import Final, final

from ophid.errors import Error, plain_error
from ophid.link import libc
from ophid.link.image import (
    CONSTRUCTORS,
    DEFAULT_PRIORITY,
    DESTRUCTORS,
    EXECUTABLE,
    THROUGH_GOT,
    THROUGH_STUB,
    UNWIND_TABLES,
    WRITABLE,
    Image,
    Label,
    Section,
    in_family,
    patch_pointer,
)

Resolver = Callable[[str], int | None]

DSO_HANDLE: Final = "__dso_handle"  # Its address tells the C library whose exit handlers are whose.

_STUB_SIZE: Final = 16
_MAP_NORESERVE: Final = 0x4000  # Zeros that are never touched need no swap behind them.
_READ_WRITE: Final = mmap.PROT_READ | mmap.PROT_WRITE
_READ_EXECUTE: Final = mmap.PROT_READ | mmap.PROT_EXEC
_PYBUF_WRITE: Final = 0x200
_NAMES_SHOWN: Final = 20
_AT_HWCAP: Final = 16

_view_of: Final = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_ssize_t, c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_untrack: Final = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyObject_GC_UnTrack", ctypes.pythonapi))
_Constructor: Final = ctypes.CFUNCTYPE(None, c_int, c_void_p, c_void_p)
_Chooser: Final = ctypes.CFUNCTYPE(c_void_p, c_ulong, c_void_p)


@final
class _Lease:
    """It dies only when its holder is really freed.

    The collector calls weak references back before it runs the finalisers in the same garbage, and those may
    still call the code. So the collector is not shown this.
    """

    def __init__(self) -> None:
        _untrack(self)


@final
class Loaded:
    """An image in memory, until this object is dropped. `start` runs its constructors.

    `resolve` gives the address of an undefined symbol, or None.
    """

    def __init__(self, image: Image, resolve: Resolver) -> None:
        linker = _Linker(image, resolve)
        linker.map()
        self.base = linker.base
        self.keeps: list[object] = []  # What the code refers to.
        self.cleanups: list[Callable[[], object]] = []  # Run in order, just before the code goes.
        last: list[Callable[[], object]] = [partial(libc.munmap, linker.mapping, linker.mapped_size)]
        self._lease = _Lease()
        weakref.finalize(self, _run_all, self.cleanups).atexit = False
        weakref.finalize(self._lease, _run_all, last).atexit = False
        linker.link()
        tables = image.sections.get(UNWIND_TABLES)
        if tables is not None and libc.find("__register_frame"):  # Without libgcc nothing can unwind.
            start = linker.base + linker.offsets[tables]
            libc.function("__register_frame", None, c_void_p)(start)
            last.insert(0, partial(libc.function("__deregister_frame", None, c_void_p), start))
        self.addresses = {
            name: linker.address_of(label)
            for name, label in image.labels.items()
            if label.section is not None
        }
        if os.environ.get("OPHID_PERF") == "1":
            from ophid.link.perf_map import announce

            announce(image, self.addresses)
            last.pop()  # It stays mapped, or later code at the same address would get these names.
        self._constructors = linker.functions_in(".preinit_array") + linker.functions_in(CONSTRUCTORS)
        self._destructors = linker.functions_in(DESTRUCTORS)
        self._has_exit_handlers = bool(self._destructors) or DSO_HANDLE in image.labels

    def start(self, argc: int = 0, argv: object = None, envp: object = None) -> None:
        # The C library keeps the destructors, so that they also run if the code itself calls `exit`.
        for destructor in self._destructors:
            libc.cxa_atexit(destructor, None, self.base)
        if self._has_exit_handlers:
            # This also runs as Python starts to shut down: any later, a callback would find no interpreter.
            self.cleanups.insert(0, weakref.finalize(self, libc.cxa_finalize, self.base))
        for constructor in self._constructors:
            _Constructor(constructor)(argc, argv, envp)


def _run_all(cleanups: list[Callable[[], object]]) -> None:
    for cleanup in cleanups:
        cleanup()


def _protection(section: Section) -> int:
    if section.flags & EXECUTABLE:
        return _READ_EXECUTE
    return _READ_WRITE if section.flags & WRITABLE else mmap.PROT_READ


def _priority(section: Section) -> int:
    suffix = section.name.rpartition(".")[2]
    return int(suffix) if suffix.isdecimal() else DEFAULT_PRIORITY


@final
class _Linker:
    def __init__(self, image: Image, resolve: Resolver) -> None:
        self.image = image
        self.resolve = resolve
        self.got = Section(".got", 0)
        self.stubs = Section(".plt", EXECUTABLE)
        self.cells: dict[Label, int] = {}  # Offsets in the GOT,
        self.jumps: dict[Label, int] = {}  # and among the stubs.
        self.ifuncs = [label for label in image.labels.values() if label.kind == "ifunc"]
        self.imports: dict[Label, int] = {}  # The addresses of undefined symbols.
        self.offsets: dict[Section, int] = {}  # From `base`.
        self.runs: list[tuple[int, int]] = []  # Where each run of pages starts, and its protection.
        self.size = 0
        self.mapping = 0
        self.mapped_size = 0
        self.base = 0  # The first address in the mapping that is aligned enough.

    def map(self) -> None:
        self._reserve_indirections()
        align = self._lay_out()
        self.mapped_size = self.size + align - mmap.PAGESIZE
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        self.mapping = libc.mmap(None, self.mapped_size, _READ_WRITE, flags, -1, 0)
        if self.mapping == -1:
            raise self._error(f"cannot map {self.mapped_size} bytes of code and data: {libc.last_error()}")
        self.base = (self.mapping + align - 1) & -align

    def _reserve_indirections(self) -> None:
        for label in self.ifuncs:
            self.jumps[label] = self.stubs.reserve(_STUB_SIZE, _STUB_SIZE)
        for section in self.image.sections.values():
            for relocation in section.relocations:
                label, route = relocation.label, relocation.kind.route
                if label.section is None:
                    self.imports[label] = 0
                if route == THROUGH_GOT and label not in self.cells:
                    self.cells[label] = self.got.reserve(8, 8)
                elif route == THROUGH_STUB and label.section is None and label not in self.jumps:
                    self.jumps[label] = self.stubs.reserve(_STUB_SIZE, _STUB_SIZE)

    def _lay_out(self) -> int:
        """Returns the alignment that the whole needs."""
        sections = self.image.layout()
        code_count = sum(1 for section in sections if section.flags & EXECUTABLE)
        sections[code_count:code_count] = [self.stubs, self.got]
        end = 0
        for section in sections:
            protection = _protection(section)
            if section.size > 0 and (not self.runs or self.runs[-1][1] != protection):
                end += -end % mmap.PAGESIZE
                self.runs.append((end, protection))
            self.offsets[section] = end = end + -end % section.align
            end += section.size + (4 if section.name == UNWIND_TABLES else 0)  # A zero word ends those.
        self.size = max(end + -end % mmap.PAGESIZE, mmap.PAGESIZE)
        return max(mmap.PAGESIZE, *(section.align for section in sections))

    def link(self) -> None:
        self._resolve_imports()
        with _view_of(self.base, self.size, _PYBUF_WRITE) as memory:
            for label, cell in self.cells.items():
                patch_pointer(memory, self.offsets[self.got] + cell, 0, self.address_of(label))
            for label, jump in self.jumps.items():
                self.stubs.chunks.append((jump, self.image.architecture.stub(self.address_of(label))))
            for section, start in self.offsets.items():
                for offset, data in section.chunks:
                    memory[start + offset : start + offset + len(data)] = data
                self._relocate(memory, section)
        ends = [start for start, _ in self.runs[1:]] + [self.size]
        for (start, protection), end in zip(self.runs, ends, strict=False):
            self._protect(self.base + start, end - start, protection)
        for label in self.ifuncs:
            self._choose(label)

    def _choose(self, ifunc: Label) -> None:
        """An ifunc's address is that of its stub, which now gets to lead where the resolver says."""
        assert ifunc.section is not None
        resolver = _Chooser(self.base + self.offsets[ifunc.section] + ifunc.offset)
        chosen = resolver(libc.function("getauxval", c_ulong, c_ulong)(_AT_HWCAP), None)
        stub = self.address_of(ifunc)
        page = stub & -mmap.PAGESIZE
        if libc.mprotect(page, mmap.PAGESIZE, _READ_WRITE) != 0:
            raise self._error(f"cannot link the ifunc '{ifunc.name}': {libc.last_error()}")
        ctypes.memmove(stub, self.image.architecture.stub(chosen or 0), _STUB_SIZE)
        self._protect(page, mmap.PAGESIZE, _READ_EXECUTE)

    def _resolve_imports(self) -> None:
        missing = []
        for label in self.imports:
            address = self._own_symbol(label.name) or self.resolve(label.name)
            if address is None and label.binding != "weak":
                missing.append(f"'{label.name}'")
            self.imports[label] = address or 0
        if missing:
            raise self._error(f"undefined symbol{'s' * (len(missing) > 1)} {_listed(missing)}")

    def _own_symbol(self, name: str) -> int | None:
        """What a linker would define: the handle, and the bounds of each named section."""
        if name == DSO_HANDLE:
            return self.base
        for prefix in ("__start_", "__stop_"):
            section = self.image.sections.get(name.removeprefix(prefix))
            if name.startswith(prefix) and section is not None:
                return self.base + self.offsets[section] + (section.size if prefix == "__stop_" else 0)
        return None

    def address_of(self, label: Label) -> int:
        if label.section is None:
            return self.imports[label]
        if label.kind == "ifunc":
            return self.base + self.offsets[self.stubs] + self.jumps[label]
        return self.base + self.offsets[label.section] + label.offset

    def _relocate(self, memory: memoryview, section: Section) -> None:
        start = self.offsets[section]
        got, stubs = self.base + self.offsets[self.got], self.base + self.offsets[self.stubs]
        for relocation in section.relocations:
            kind, label, addend = relocation.kind, relocation.label, relocation.addend
            offset = start + relocation.offset
            place = self.base + offset
            address = got + self.cells[label] if kind.route == THROUGH_GOT else self.address_of(label)
            if kind.patch(memory, offset, place, address + addend):
                continue
            has_stub = kind.route == THROUGH_STUB and label in self.jumps
            if not (has_stub and kind.patch(memory, offset, place, stubs + self.jumps[label] + addend)):
                raise self._error(f"'{label.name}' is out of the reach of {kind.name} in {section.name}")

    def _protect(self, address: int, size: int, protection: int) -> None:
        # Where there is no libgcc, the flush that Linux makes when a page first becomes executable is enough.
        if protection == _READ_EXECUTE and not self.image.architecture.coherent_caches:
            if libc.find("__clear_cache"):
                libc.function("__clear_cache", None, c_void_p, c_void_p)(address, address + size)
        if protection != _READ_WRITE and libc.mprotect(address, size, protection) != 0:
            raise self._error(f"cannot protect the compiled code: {libc.last_error()}")

    def functions_in(self, family: str) -> list[int]:
        """The addresses in a family of sections such as `.init_array`, by rising priority."""
        sections = [section for section in self.image.sections.values() if in_family(section.name, family)]
        return [
            int.from_bytes(ctypes.string_at(self.base + self.offsets[section] + offset, 8), sys.byteorder)
            for section in sorted(sections, key=_priority)
            for offset in range(0, section.size - 7, 8)
        ]

    def _error(self, message: str) -> Error:
        return plain_error(message, self.image.name)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
