"""The passes that take a translated function down to core IR."""

from ophid.driver.options import Options
from ophid.ir.function import Function
from ophid.ir.symbols import Symbol
from ophid.python.passes.recipes import Recipe


def lower_routine(fn: Function, handler: Symbol, recipes: list[Recipe], options: Options) -> None:
    """Leave only core IR. Each guard calls `handler`, with the index of a recipe that is appended here."""
    raise NotImplementedError
