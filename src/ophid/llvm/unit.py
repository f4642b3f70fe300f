"""What all parts of the reader share while they read one module."""

from typing import final

from ophid.ir.module import Module
from ophid.ir.symbols import Symbol
from ophid.llvm.alias_tags import AliasTags
from ophid.llvm.attributes import Attributes
from ophid.llvm.guards import is_reserved
from ophid.llvm.intrinsic_table import Intrinsic
from ophid.llvm.layout import DataLayout
from ophid.llvm.metadata import Metadata
from ophid.llvm.outline import Outline
from ophid.llvm.tokens import GLOBAL, Tokens, shown
from ophid.llvm.type_table import TypeTable
from ophid.llvm.types import LlvmType


@final
class Global:
    """A symbol, with what the text said of it that the IR does not keep."""

    def __init__(self, symbol: Symbol, type_: LlvmType, attributes: int) -> None:
        self.symbol = symbol
        self.type = type_
        self.attributes = attributes


@final
class Unit:
    def __init__(self, module: Module, tokens: Tokens, outline: Outline, layout: DataLayout) -> None:
        self.module = module
        self.tokens = tokens
        self.types = TypeTable(tokens, layout)
        self.attributes = Attributes(tokens, self.types)
        self.metadata = Metadata(tokens.source, outline.metadata, module.files)
        self.alias_tags = AliasTags(self.metadata)
        self.globals: dict[str, Global] = {}  # By token.
        self._intrinsics: dict[str, Intrinsic] = {}
        self._labels: dict[Symbol, dict[str, int]] = {}

    def label_number(self, fn: Symbol, label: str) -> int:
        """The labels whose addresses a function uses are numbered from 1, as they are met."""
        numbers = self._labels.setdefault(fn, {})
        return numbers.setdefault(label, len(numbers) + 1)

    def intrinsic(self, token: str) -> Intrinsic:
        intrinsic = self._intrinsics.get(token)
        if intrinsic is None:
            intrinsic = self._intrinsics[token] = Intrinsic(token)
        return intrinsic

    def read_global(self) -> Global:
        tokens = self.tokens
        found = self.globals.get(tokens.text)
        if found is None:
            if tokens.kind != GLOBAL:
                raise tokens.expected("the name of a function or global variable")
            if is_intrinsic(tokens.text):
                raise tokens.error(f"{shown(tokens.text)} is an intrinsic, so it has no address")
            raise tokens.error(f"{shown(tokens.text)} is not defined")
        tokens.advance()
        return found


def is_intrinsic(token: str) -> bool:
    return token.startswith("@llvm.") or is_reserved(token[1:])
