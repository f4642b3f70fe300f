"""Puts variables into sections, and says which symbols code can reach by a pc-relative address.

Such an address reaches 2 GiB or a little more. So that no amount of data can break that, a large variable
goes to a section that linkers place last (`.lbss`, `.ldata`, `.lrodata`), and is reached through the GOT.
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.module import DATA_SECTIONS, Module
from ophid.ir.symbols import EXTERN_WEAK, EXTERNAL, Alias, Symbol, Variable
from ophid.link.image import (
    COMMON,
    CONSTRUCTORS,
    DEFAULT_PRIORITY,
    DESTRUCTORS,
    LARGE,
    RELOCATED,
    RETAINED,
    THREAD_LOCAL,
    WRITABLE,
    ZEROED,
    Image,
    Label,
    Relocation,
    RelocationKind,
    Section,
    in_family,
)

LARGE_SIZE: Final = 4 << 20
MAX_SIZE: Final = 1 << 46  # Half of what a process can address.
_SMALL_TABLE: Final = 4096

_SECTION_NAMES: Final = {
    0: ".rodata",
    RELOCATED: ".data.rel.ro",
    WRITABLE: ".data",
    WRITABLE | ZEROED: ".bss",
    WRITABLE | THREAD_LOCAL: ".tdata",
    WRITABLE | THREAD_LOCAL | ZEROED: ".tbss",
    LARGE: ".lrodata",
    LARGE | RELOCATED: ".ldata.rel.ro",
    LARGE | ZEROED: ".lbss.ro",
    LARGE | WRITABLE: ".ldata",
    LARGE | WRITABLE | ZEROED: ".lbss",
}
_THREAD_FAMILIES: Final = (".tdata", ".tbss")
_ZEROED_FAMILIES: Final = (".bss", ".lbss", ".sbss", ".tbss")


def is_near(symbol: Symbol, in_memory: bool) -> bool:
    """Whether a pc-relative address is sure to reach `symbol`. If not, its address comes from the GOT."""
    if not symbol.is_emitted or _is_large(symbol) or isinstance(symbol, Alias):
        return False
    # `dso_local` is not enough: the object may yet go into a shared library, where an exported symbol can
    # resolve to the executable's copy.
    return in_memory or symbol.is_local or symbol.visibility == "hidden"


def label_for(image: Image, symbol: Symbol) -> Label:
    label = image.label(symbol.name)
    if symbol.is_local:
        label.binding = "local"
    elif symbol.linkage == EXTERN_WEAK or (symbol.is_emitted and symbol.linkage != EXTERNAL):
        label.binding = "global" if _is_common(symbol) else "weak"
    label.visibility = symbol.visibility
    if symbol.thread_local:
        label.kind = "thread"
    elif isinstance(symbol, Alias):
        label.kind = "ifunc" if symbol.is_ifunc else label_for(image, symbol.target).kind
    elif symbol.is_emitted:
        label.kind = "function" if isinstance(symbol, Function) else "object"
    return label


def emit_data(module: Module, image: Image, relative32: RelocationKind) -> None:
    members: dict[str, list[Variable]] = {}
    for variable in module.variables():
        if variable.is_emitted:
            members.setdefault(_section_name(module, variable), []).append(variable)
    code = {fn.section or ".text": fn for fn in module.functions()}
    for name, fn in code.items():
        if name in _SECTION_NAMES.values() or _in_any(name, _ZEROED_FAMILIES + _THREAD_FAMILIES):
            raise module.error(fn.loc, f"function {fn} cannot go in the data section '{name}'")
    for name, variables in members.items():
        flags = _shared_flags(module, name, variables)
        if (name in code or in_family(name, ".text")) and flags & (WRITABLE | RELOCATED | ZEROED):
            raise module.error(variables[0].loc, f"section '{name}' would be both writable and executable")
        section = image.section(name, flags)
        for variable in sorted(variables, key=_is_large):
            _emit_variable(image, section, variable, relative32)
    _emit_calls(image, CONSTRUCTORS, module.constructors)
    _emit_calls(image, DESTRUCTORS, module.destructors)


def emit_aliases(module: Module, image: Image) -> None:
    """Once all that they may name has its place."""
    for alias in module.aliases():
        label, target = label_for(image, alias), label_for(image, alias.target)
        label.section, label.offset = target.section, target.offset + alias.offset
        label.size = target.size if isinstance(alias.target, Function) else alias.size


def _is_large(symbol: Symbol) -> bool:
    return isinstance(symbol, Variable) and max(symbol.size, symbol.align) >= LARGE_SIZE


def _is_common(symbol: Symbol) -> bool:
    """Linkers put common symbols among the small zeros, so a large one is made weak instead."""
    return symbol.linkage == "common" and not (_is_large(symbol) or symbol.thread_local or symbol.section)


def _is_zero(variable: Variable) -> bool:
    return not variable.pointers and not any(any(chunk.data) for chunk in variable.chunks)


def _in_any(name: str, families: tuple[str, ...]) -> bool:
    return any(in_family(name, family) for family in families)


def _flags(variable: Variable) -> int:
    zeroed = ZEROED if _is_zero(variable) else 0
    if variable.thread_local:
        return WRITABLE | THREAD_LOCAL | zeroed
    large = LARGE if _is_large(variable) else 0
    if not variable.constant:
        return large | WRITABLE | zeroed
    if variable.pointers:
        return large | RELOCATED
    return large | zeroed if large else 0  # In an object zeros are writable: only worth it for many.


def _section_name(module: Module, variable: Variable) -> str:
    if variable.section or _is_common(variable):
        return variable.section or COMMON
    name = _SECTION_NAMES[_flags(variable)]
    if not module.flags & DATA_SECTIONS:
        return name
    return f"{name}._{variable.name}"  # Without the `_`, a variable named `rel.ro` would become read-only.


def _shared_flags(module: Module, name: str, variables: list[Variable]) -> int:
    """The flags of a section that is to hold all of `variables`."""
    must_be_zero = name == COMMON or _in_any(name, _ZEROED_FAMILIES)
    is_standard = must_be_zero or _in_any(name, tuple(_SECTION_NAMES.values()))
    per_thread = _in_any(name, _THREAD_FAMILIES) or (variables[0].thread_local and not is_standard)
    flags, all_zeroed, size = 0, True, 0
    for variable in variables:
        size += variable.size
        if size > MAX_SIZE:
            raise module.error(variable.loc, f"{variable} is too large: a section holds at most 64 TiB")
        if must_be_zero and not _is_zero(variable):
            raise module.error(variable.loc, f"{variable} is not zero, but section '{name}' holds only zeros")
        if variable.thread_local != per_thread:
            message = f"{variable} and its section '{name}' must both be thread-local, or neither"
            raise module.error(variable.loc, message)
        own = _flags(variable)
        flags |= own & ~ZEROED | (RETAINED if variable.retained else 0)
        all_zeroed = all_zeroed and own & ZEROED != 0
    # Objects build one table between `__start_NAME` and `__stop_NAME`, if their parts are of one type.
    is_table = name.isidentifier() and size < _SMALL_TABLE
    return flags | ZEROED if must_be_zero or (all_zeroed and not is_table) else flags


def _emit_variable(image: Image, section: Section, variable: Variable, relative32: RelocationKind) -> None:
    # An empty variable still has an address of its own, except in a table that the program lays out.
    start = section.reserve(variable.size if variable.section else max(variable.size, 1), variable.align)
    label = label_for(image, variable)
    label.section = section
    label.offset = start
    label.size = variable.size
    if _is_common(variable):
        label.common_align = variable.align
    if not section.flags & ZEROED:
        for chunk in variable.chunks:
            section.chunks.append((start + chunk.offset, chunk.data))
    for pointer in variable.pointers:
        kind = relative32 if pointer.is_relative else image.architecture.pointer
        target = label_for(image, pointer.symbol)
        section.relocations.append(Relocation(start + pointer.offset, kind, target, pointer.addend))


def _emit_calls(image: Image, family: str, calls: list[tuple[int, Function]]) -> None:
    for priority, fn in calls:
        name = family if priority == DEFAULT_PRIORITY else f"{family}.{priority:05}"
        section = image.section(name, RELOCATED)
        entry = Relocation(section.reserve(8, 8), image.architecture.pointer, label_for(image, fn), 0)
        section.relocations.append(entry)
