"""A mode for tests, in which any one execution of a guard can be made to fail.

with forcing.enabled():
    warm_up()                  # Code compiled in here counts its guards.
forcing.fail_after(17)         # The 17th from now on exits, whatever its condition.
"""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from ophid.ir.graph import VOLATILE
from ophid.ir.module import Module
from ophid.ir.ops import AND, GUARD, LOAD, NE, STORE, SUB
from ophid.ir.types import I1, I64, PTR, VOID
from ophid.python.runtime.recipes import ExitTable
from ophid.python.runtime.structures import address_of

is_on = False

_countdown: Final = array("q", [0])


@contextmanager
def enabled() -> Iterator[None]:
    global is_on
    is_on = True
    try:
        yield
    finally:
        is_on = False


def fail_after(guards: int) -> None:
    _countdown[0] = guards


def has_failed() -> bool:
    return _countdown[0] <= 0


def count_guards(module: Module, table: ExitTable) -> None:
    """After the optimiser, so that these are the guards that really run, hoisted ones included."""
    for fn in module.functions():
        counter = fn.const(PTR, address_of(_countdown))
        for block in fn.blocks:
            for guard in block.instructions():
                if guard.op is GUARD and table.can_be_forced[guard.imm]:
                    before = fn.insert(guard, LOAD, I64, [counter])
                    left = fn.insert(guard, SUB, I64, [before, fn.const(I64, 1)])
                    before.flags = fn.insert(guard, STORE, VOID, [counter, left]).flags = VOLATILE
                    spared = fn.insert(guard, NE, I1, [left, fn.const(I64, 0)])
                    guard.set_arg(0, fn.insert(guard, AND, I1, [guard.args[0], spared]))
