"""The runtime's native routines, compiled together on first use."""

from typing import Final

from ophid.ir.module import Module
from ophid.python.cpython.native import Routines


def routine(name: str) -> int:
    return _ROUTINES.address(name)


def _define(module: Module) -> None:
    from ophid.python.runtime.driver import define_driver

    define_driver(module)


_ROUTINES: Final = Routines("runtime", _define)
