"""The whole way from a profile to a unit's native code."""

from collections.abc import Callable
from types import FunctionType
from typing import final

from ophid.driver.collector import PausedCollector
from ophid.driver.compiler import load_optimized
from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.ir.module import Module
from ophid.python import settings
from ophid.python.bytecode.profile import Profile
from ophid.python.passes.call_effects import narrow_call_effects
from ophid.python.passes.pipeline import lower_routine
from ophid.python.runtime import forcing
from ophid.python.runtime.recipes import ExitTable
from ophid.python.translate.translator import translate
from ophid.python.translate.unit import Unit


@final
class Compiled:
    """Code that is unmapped when this is dropped, and all that the code points to."""

    def __init__(self, unit: Unit, table: ExitTable, options: Options) -> None:
        self.unit = unit
        self.table = table
        self._loaded = load_optimized(unit.module, options, lambda name: None)
        self.root = self._loaded.addresses[unit.root.fn.name]
        unit.module, unit.routines = Module(""), []  # The IR is far larger than the code.
        table.seal()


def compile_unit(
    profile: Profile, function: FunctionType, site: int, profile_of: Callable[[FunctionType], Profile | None]
) -> Compiled:
    options = settings.options or Options()
    with PausedCollector():
        profile.refresh()
        unit = translate(profile, function, site, profile_of)
        if options.observer is not None:
            options.observer("", unit.module)
        table = ExitTable(unit.module)
        for routine in unit.routines:
            lower_routine(routine.fn, table, options)
        narrow_call_effects([routine.fn for routine in unit.routines])
        optimize_module(unit.module, options)
        if forcing.is_on:
            forcing.count_guards(unit.module, table)
        return Compiled(unit, table, options)
