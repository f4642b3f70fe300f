"""Writes a module as text that LLVM 19 accepts, and that `llvm/reader.py` reads back to the same meaning."""

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import NO_BUILTIN
from ophid.ir.module import Module
from ophid.ir.primitives import PREFIX
from ophid.ir.symbols import EXTERN_WEAK, EXTERNAL, Alias, Symbol, Variable
from ophid.llvm.writer_body import BodyWriter
from ophid.llvm.writer_syntax import (
    address_text,
    function_attributes,
    identifier,
    param_text,
    quote,
    quote_bytes,
    result_text,
    struct_text,
)
from ophid.llvm.writer_trailer import Trailer

LONG_ZERO_RUN: Final = 32  # Shorter runs of zeros are spelled out, with the bytes around them.


def write_module(module: Module) -> str:
    trailer = Trailer()
    functions = [each for each in module.symbols.values() if isinstance(each, Function)]
    paragraphs = [_target(module), [_variable(each) for each in module.variables()], _special_lists(module)]
    paragraphs.append([_alias(each) for each in module.aliases()])
    paragraphs += [_definition(fn, trailer) for fn in functions if fn.is_defined]
    declarations = [_declaration(fn) for fn in functions if not (fn.is_defined or fn.name.startswith(PREFIX))]
    declarations += [text for name, text in trailer.declarations.items() if name not in module.symbols]
    paragraphs += [declarations, trailer.metadata()]
    return "\n".join(["\n".join(lines) + "\n" for lines in paragraphs if lines])


def _target(module: Module) -> list[str]:
    lines = [f"target datalayout = {quote(module.data_layout)}"] if module.data_layout else []
    # llvmlite writes an unknown one, which LLVM cannot compile for.
    if module.triple and not module.triple.startswith("unknown"):
        lines.append(f"target triple = {quote(module.triple)}")
    return lines


def _linkage(symbol: Symbol) -> list[str]:
    stated = symbol.linkage != EXTERNAL if symbol.is_defined else symbol.linkage == EXTERN_WEAK
    words = [symbol.linkage] if stated else []
    if not symbol.is_local:
        if symbol.dso_local:
            words.append("dso_local")
        if symbol.visibility != "default":
            words.append(symbol.visibility)
    if symbol.thread_local:
        words.append(f"thread_local({symbol.thread_model})" if symbol.thread_model else "thread_local")
    return words


def _alias(alias: Alias) -> str:
    is_code = isinstance(alias.target, Function)
    kind = "ifunc void ()" if alias.is_ifunc else "alias void ()" if is_code else f"alias [{alias.size} x i8]"
    words = " ".join([*_linkage(alias), kind])
    return f"@{identifier(alias.name)} = {words}, ptr {address_text(alias.target, alias.offset)}"


# Functions.


def _declaration(fn: Function) -> str:
    return "declare " + _prototype(fn, [""] * len(fn.signature.params))


def _definition(fn: Function, trailer: Trailer) -> list[str]:
    body = BodyWriter(fn, trailer)
    body.write()
    return [f"define {_prototype(fn, body.param_names)} {{", *body.lines, "}"]


def _prototype(fn: Function, names: list[str]) -> str:
    params = [param_text(param, names[index]) for index, param in enumerate(fn.signature.params)]
    if fn.signature.variadic:
        params.append("...")
    words = [*_linkage(fn), result_text(fn.signature.result), f"@{identifier(fn.name)}({', '.join(params)})"]
    if fn.unnamed_addr:
        words.append("unnamed_addr")
    words += function_attributes(fn.flags, fn.effects)
    if fn.flags & NO_BUILTIN and fn.is_defined:
        words.append('"no-builtins"')  # `nobuiltin` speaks of calls to a function, and this of calls from it.
    if fn.section:
        words.append(f"section {quote(fn.section)}")
    if fn.align > 1:
        words.append(f"align {fn.align}")
    return " ".join(words)


def _special_lists(module: Module) -> list[str]:
    lines = []
    for name, entries in [("ctors", module.constructors), ("dtors", module.destructors)]:
        values = [f"{{ i32 {priority}, ptr {address_text(fn, 0)}, ptr null }}" for priority, fn in entries]
        if values:
            lines.append(_appending(f"global_{name}", "{ i32, ptr, ptr }", values))
    retained = [address_text(each, 0) for each in module.symbols.values() if each.retained]
    if retained:
        lines.append(_appending("used", "ptr", retained) + ', section "llvm.metadata"')
    return lines


def _appending(name: str, element: str, values: list[str]) -> str:
    elements = ", ".join([f"{element} {value}" for value in values])
    return f"@llvm.{name} = appending global [{len(values)} x {element}] [{elements}]"


# Variables.


def _variable(variable: Variable) -> str:
    words = _linkage(variable)
    if not variable.is_defined and variable.linkage != EXTERN_WEAK:
        words.insert(0, EXTERNAL)
    if variable.unnamed_addr:
        words.append("unnamed_addr")
    words.append("constant" if variable.constant else "global")
    words.append(_initializer(variable) if variable.is_defined else f"[{variable.size} x i8]")
    section = f", section {quote(variable.section)}" if variable.section else ""
    return f"@{identifier(variable.name)} = {' '.join(words)}{section}, align {variable.align}"


def _initializer(variable: Variable) -> str:
    """The source's type is gone: this is an integer, a string, or a packed struct of strings and pointers."""
    data = _Data(variable)
    if not variable.pointers and variable.size in (1, 2, 4, 8) and variable.align >= variable.size:
        return f"i{8 * variable.size} {int.from_bytes(data.take(variable.size), 'little', signed=True)}"
    for pointer in variable.pointers:
        data.add_bytes(pointer.offset)
        data.take(pointer.offset + (4 if pointer.is_relative else 8))
        target = address_text(pointer.symbol, pointer.addend)
        if pointer.is_relative:
            ends = [
                f"i64 ptrtoint (ptr {each} to i64)"
                for each in (target, address_text(variable, pointer.offset))
            ]
            data.add("i32", f"trunc (i64 sub ({', '.join(ends)}) to i32)")
        else:
            data.add("ptr", target)
    data.add_bytes(variable.size)
    if len(data.fields) == 1:
        return data.fields[0]
    return struct_text(data.types, True) + " " + struct_text(data.fields, True)


@final
class _Data:
    """Cuts an initialiser into fields, from its start to its end."""

    def __init__(self, variable: Variable) -> None:
        self.types: list[str] = []
        self.fields: list[str] = []
        self._chunks = variable.chunks
        self._next = 0  # The first chunk that ends after `_offset`.
        self._offset = 0

    def add(self, type_: str, value: str) -> None:
        self.types.append(type_)
        self.fields.append(f"{type_} {value}")

    def add_bytes(self, end: int) -> None:
        while self._offset < end:
            zeros = (
                self._chunks[self._next].offset if self._next < len(self._chunks) else end
            ) - self._offset
            if zeros >= min(LONG_ZERO_RUN, end - self._offset):
                zeros = min(zeros, end - self._offset)
                self.add(f"[{zeros} x i8]", "zeroinitializer")
                self._offset += zeros
            else:
                data = self.take(self._string_end(end))
                self.add(f"[{len(data)} x i8]", "c" + quote_bytes(data))

    def _string_end(self, limit: int) -> int:
        """Where the next long run of zeros starts."""
        end = self._offset
        for index in range(self._next, len(self._chunks)):
            chunk = self._chunks[index]
            if chunk.offset >= limit or chunk.offset - end >= LONG_ZERO_RUN:
                break
            end = chunk.offset + len(chunk.data)
        return limit if limit - end < LONG_ZERO_RUN else end

    def take(self, end: int) -> bytes:
        start, self._offset = self._offset, end
        data = bytearray(end - start)
        while self._next < len(self._chunks) and self._chunks[self._next].offset < end:
            chunk = self._chunks[self._next]
            first = max(start, chunk.offset)
            part = chunk.data[first - chunk.offset : end - chunk.offset]
            data[first - start : first - start + len(part)] = part
            if chunk.offset + len(chunk.data) > end:
                break
            self._next += 1
        return bytes(data)
