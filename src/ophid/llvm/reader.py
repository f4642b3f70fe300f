"""Reads LLVM IR text into a module. What it cannot represent exactly, it refuses by name."""

from typing import Final

from ophid.errors import check_source_size, plain_error
from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.ir.symbols import Variable
from ophid.llvm.layout import DataLayout
from ophid.llvm.outline import Entity, Outline
from ophid.llvm.symbols import Definition, Symbols
from ophid.llvm.tokens import Source, Tokens, shown
from ophid.llvm.types import ARRAY, STRUCT
from ophid.llvm.unit import Unit

# Bitcode, bare and wrapped, as the usual ways of decoding it leave its first bytes.
_BITCODE: Final = (
    "BC\xc0\xde",
    "BC\ufffd",
    "\xde\xc0\x17\x0b",
    b"BC\xc0".decode(errors="surrogateescape"),
    b"\xde\xc0\x17\x0b".decode(errors="surrogateescape"),
)


def read_module(text: str, filename: str = "<string>") -> Module:
    """The result is valid, and has no unreachable block. Anything wrong with the text raises `Error`."""
    if text.startswith(_BITCODE):
        raise plain_error("this is LLVM bitcode, not text: convert it with llvm-dis", filename)
    check_source_size(len(text), filename)
    module = Module(filename)
    module.text = text.removeprefix("\ufeff")
    source = Source(module.text, filename)
    if "\0" in module.text:
        raise source.error(
            module.text.index("\0"), "a NUL byte: this is a binary or UTF-16 file, not UTF-8 text"
        )
    tokens = Tokens(source)
    outline = Outline(tokens)
    layout = DataLayout()
    for entity in outline.settings:
        _read_setting(tokens, entity, module, layout)
    unit = Unit(module, tokens, outline, layout)
    unit.types.define(outline.types)
    for entity in outline.attribute_groups:
        unit.attributes.define_group(entity)
    symbols = Symbols(unit)
    symbols.read(outline.symbols)
    for table in symbols.tables:
        _apply_table(unit, table)
    return module


def _read_setting(tokens: Tokens, entity: Entity, module: Module, layout: DataLayout) -> None:
    entity.open(tokens)
    if tokens.accept("module"):
        tokens.expect("asm")
        if tokens.string().strip():
            raise tokens.error_at(entity.at, "module asm is not supported")
    else:
        if tokens.accept("target") and tokens.text not in ("triple", "datalayout"):
            raise tokens.expected("'triple' or 'datalayout'")
        setting = tokens.take()
        tokens.expect("=")
        if setting == "datalayout":
            module.data_layout = layout.read(tokens)
        elif setting == "triple":
            module.triple = tokens.string()
        else:
            tokens.string()
    entity.close(tokens)


def _apply_table(unit: Unit, table: Definition) -> None:
    """A variable named `llvm.*` is an instruction to the compiler."""
    variable = table.symbol
    assert isinstance(variable, Variable)
    if variable.name in ("llvm.used", "llvm.compiler.used"):
        for pointer in variable.pointers:
            pointer.symbol.retained = True
    elif variable.name == "llvm.global_ctors":
        unit.module.constructors += _prioritized(unit, table, variable)
    elif variable.name == "llvm.global_dtors":
        unit.module.destructors += _prioritized(unit, table, variable)
    elif variable.section != "llvm.metadata":
        raise unit.tokens.error_at(table.at, f"{shown(table.entity.head)} is not supported")


def _prioritized(unit: Unit, table: Definition, variable: Variable) -> list[tuple[int, Function]]:
    malformed = f"@{variable.name} must be an array of {{ i32, ptr, ptr }} that names functions"
    entry = table.type.members[0] if table.type.kind == ARRAY else table.type
    fields = [field.name for field in entry.members[:2]]
    if entry is table.type or entry.kind != STRUCT or fields != ["i32", "ptr"]:
        raise unit.tokens.error_at(table.entity.at, malformed)
    data = {chunk.offset + index: byte for chunk in variable.chunks for index, byte in enumerate(chunk.data)}
    functions: list[tuple[int, Function]] = []
    for pointer in variable.pointers:
        start = pointer.offset - entry.offsets[1]
        if start % entry.size == 0:
            if not isinstance(pointer.symbol, Function) or pointer.addend != 0:
                raise unit.tokens.error_at(table.entity.at, malformed)
            priority = bytes([data.get(start + index, 0) for index in range(4)])
            functions.append((int.from_bytes(priority, "little"), pointer.symbol))
    return functions
