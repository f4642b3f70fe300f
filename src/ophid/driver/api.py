"""ophid as a back end: `compile`, `parse`, `optimize` and `Module`. Each imports only what it needs."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, final

from ophid.driver.collector import PausedCollector
from ophid.errors import plain_error

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ophid.driver.library import Library
    from ophid.ir import module as ir


@final
class Module:
    """Functions and variables, from `ophid.parse` or an `ophid.Builder`. `str` gives their LLVM IR text."""

    __module__ = "ophid"

    def __init__(self, _ir: ir.Module) -> None:
        self._ir = _ir

    def __str__(self) -> str:
        from ophid.llvm.writer import write_module

        with PausedCollector():
            return write_module(self._ir)

    def __repr__(self) -> str:
        return f"<ophid.Module of {len(self._ir.functions())} functions>"


def parse(text: str) -> Module:
    """Read and check LLVM IR text. Raises `ophid.Error` if it is malformed or unsupported."""
    from ophid.llvm.reader import read_module

    if not isinstance(text, str):
        raise TypeError(f"expected LLVM IR text, not {_kind_of(text)}")
    with PausedCollector():
        return Module(read_module(text))


def optimize(module: Module) -> None:
    """Optimise `module` in place."""
    from ophid.driver.options import Options
    from ophid.driver.pipeline import optimize_module

    if not isinstance(module, Module):
        raise TypeError(f"expected an ophid.Module, not {type(module).__name__}: see ophid.parse")
    with PausedCollector():
        optimize_module(module._ir, Options())


def compile(text_or_module: str | Module, symbols: Mapping[str, object] | None = None) -> Library:
    """Optimise and compile into this process. A module is left as it was.

    `symbols` gives addresses, or ctypes objects, for undefined names. The C library has the rest.
    """
    if sys.platform != "linux":
        raise plain_error(f"compiled code runs only on Linux, and this is {sys.platform}")
    from ophid.driver.compiler import compile_in_memory
    from ophid.driver.options import Options
    from ophid.ir.clone import clone_module

    with PausedCollector():
        if isinstance(text_or_module, Module):
            module = clone_module(text_or_module._ir)
        else:
            module = parse(text_or_module)._ir
        return compile_in_memory(module, Options(), symbols or {})


def _kind_of(value: object) -> str:
    kind = type(value)
    return "an llvmlite module: pass str(module)" if kind.__module__.startswith("llvmlite") else kind.__name__
