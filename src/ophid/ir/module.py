"""A module: the functions and variables of one translation unit."""

from typing import Final, final

from ophid.errors import Error, located_error, plain_error
from ophid.ir.function import Function
from ophid.ir.locations import column_of, file_of, line_of
from ophid.ir.signature import Signature
from ophid.ir.symbols import Alias, Symbol, Variable

# `Module.flags`: how its code is to be made.
FOR_LIBRARY: Final = 1  # It may be loaded while threads run, so its thread-locals have no fixed place.
FRAME_POINTERS: Final = 2
FUNCTION_SECTIONS: Final = 4  # One for each, so that a linker can drop those that are unused.
DATA_SECTIONS: Final = 8
NO_UNWIND_TABLES: Final = 16


@final
class Module:
    def __init__(self, name: str) -> None:
        self.name = name
        self.triple = ""  # As the source gave them; empty if it did not.
        self.data_layout = ""
        self.flags = 0
        self.symbols: dict[str, Symbol] = {}
        self.constructors: list[tuple[int, Function]] = []  # With their priorities.
        self.destructors: list[tuple[int, Function]] = []
        self.routines: dict[str, Function] = {}  # What the reader has added, by purpose. Only it looks here.
        self.files = [name]  # What source locations index.
        self.text = ""  # Of the first file, for errors found after reading.

    def functions(self) -> list[Function]:
        """Those with a body."""
        return [each for each in self.symbols.values() if isinstance(each, Function) and each.is_defined]

    def variables(self) -> list[Variable]:
        return [each for each in self.symbols.values() if isinstance(each, Variable)]

    def aliases(self) -> list[Alias]:
        return [each for each in self.symbols.values() if isinstance(each, Alias)]

    def add(self, symbol: Symbol) -> None:
        assert symbol.name not in self.symbols, symbol
        self.symbols[symbol.name] = symbol

    def declare(self, name: str, signature: Signature) -> Symbol:
        """A library function for the compiler's own calls. The program's own use of the name is respected."""
        symbol = self.symbols.get(name)
        if symbol is not None and not symbol.is_local:
            return symbol
        if symbol is not None:  # A `static` namesake is not the library's, so it steps aside.
            symbol.name = self.unused_name(name)
            self.symbols[symbol.name] = symbol
        declaration = self.symbols[name] = Function(name, signature)
        return declaration

    def unused_name(self, stem: str) -> str:
        name, number = stem, len(self.symbols)
        while name in self.symbols:
            name, number = f"{stem}.{number}", number + 1
        return name

    def error(self, loc: int, message: str) -> Error:
        file, line, column = self.files[file_of(loc)], line_of(loc), max(1, column_of(loc))
        if line == 0:
            return plain_error(message, file)
        if file_of(loc) != 0 or not self.text:
            return plain_error(message, f"{file}:{line}:{column}")
        return located_error(file, line, column, self.text.split("\n", line)[line - 1], message)
