"""The optimiser: which passes run, in what order, and why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ophid.ir.module import Module

if TYPE_CHECKING:
    from ophid.driver.options import Options


def pass_names() -> list[str]:
    return ["slots", "sccp", "simplify"]


def rule_names() -> list[str]:
    return []


def optimize_module(module: Module, options: Options) -> None:
    for fn in module.functions():
        fn.tally = options.tally
