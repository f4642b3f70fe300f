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
from ophid.python.bytecode.first_values import seed_first_values
from ophid.python.bytecode.profile import Profile
from ophid.python.explain.outcomes import Outcomes
from ophid.python.passes.call_effects import narrow_call_effects
from ophid.python.passes.pipeline import lower_routine
from ophid.python.runtime import forcing
from ophid.python.runtime.recipes import ExitTable
from ophid.python.runtime.structures import IS_LEAF, index_of
from ophid.python.runtime.worth import BREAK_EVEN, cost_over_saving
from ophid.python.translate.translator import translate
from ophid.python.translate.unit import ACTIVATION, Unit


@final
class Compiled:
    """Code that is unmapped when this is dropped, and all that the code points to."""

    def __init__(self, unit: Unit, table: ExitTable, options: Options) -> None:
        self.unit = unit
        self.table = table
        table.header[index_of(IS_LEAF)] = not unit.root.fn.params[ACTIVATION].users
        self._loaded = load_optimized(unit.module, options, lambda name: None)
        self.root = self._loaded.addresses[unit.root.fn.name]
        unit.module, unit.routines = Module(""), []  # The IR is far larger than the code.
        table.seal()


def compile_unit(
    profile: Profile,
    function: FunctionType,
    site: int,
    profile_of: Callable[[FunctionType], Profile | None],
    if_losing: Callable[[], None] = lambda: None,
) -> Compiled:
    """`if_losing` is called, before most of the work, if the unit is not likely to be faster than CPython."""
    with PausedCollector():  # Until no frame holds the IR, so that the first collection frees it.
        profile.refresh()
        seed_first_values(profile)
        return _compile(translate(profile, function, site, profile_of), site, if_losing)


def _compile(unit: Unit, site: int, if_losing: Callable[[], None]) -> Compiled:
    options = settings.options or Options()
    if cost_over_saving(unit, site) > BREAK_EVEN:
        if_losing()
    for _ in unit.profiles:
        options.tally.note("compiled_functions")
    if options.observer is not None:
        options.observer("", unit.module)
    outcomes, table = Outcomes(unit), ExitTable(unit.module)
    for routine in unit.routines:
        lower_routine(routine.fn, table, options)
    narrow_call_effects([routine.fn for routine in unit.routines])
    optimize_module(unit.module, options)
    if forcing.is_on:
        forcing.count_guards(unit.module, table)
    compiled = Compiled(unit, table, options)
    outcomes.record(table.allocations)
    return compiled
