"""The passes that take a translated function down to core IR: which run, in what order, and why."""

from __future__ import annotations

from ophid.driver.options import Options
from ophid.ir.cfg import remove_unreachable, split_edge
from ophid.ir.dead_code import remove_dead_code
from ophid.ir.function import Function
from ophid.ir.tally import Tally
from ophid.python.passes.aliases import merge_aliases
from ophid.python.passes.boxing import place_boxes
from ophid.python.passes.checkpoints import share_states
from ophid.python.passes.conversion import insert_conversions
from ophid.python.passes.deferral import defer_through_phis
from ophid.python.passes.escape import remove_allocations
from ophid.python.passes.fields import expand_reads, expand_stores
from ophid.python.passes.finiteness import merge_finite_tests
from ophid.python.passes.lowering import lower_to_core
from ophid.python.passes.ownership import count_references, drop_idle_releases
from ophid.python.passes.repeats import remove_repeats
from ophid.python.passes.representation import choose_representations
from ophid.python.passes.wrapping import plan_integers
from ophid.python.runtime.recipes import ExitTable


def lower_routine(fn: Function, table: ExitTable, options: Options) -> None:
    """Leave only core IR, and enter its exits in the table."""
    fn.tally = options.tally
    options.run("aliases", _tidy, fn)
    if "repeats" not in options.disable:
        options.run("repeats", remove_repeats, fn)  # First: it leaves a third less for all the others.
        options.run("repeats", remove_dead_code, fn)
    if "escape" not in options.disable and options.run("escape", remove_allocations, fn):
        options.run("escape", _sweep, fn)
        options.run("aliases", _tidy, fn)
    options.run("accesses", expand_reads, fn)
    if "deferral" not in options.disable:
        options.run("deferral", defer_through_phis, fn)  # Before wrapping: a phi demands all of its inputs.
    options.run("wrapping", plan_integers, fn)  # Before inference: what wraps makes no guess about its range.
    chosen = options.run("representations", choose_representations, fn)
    options.run("conversions", lambda each: insert_conversions(each, chosen), fn)
    options.run("accesses", expand_stores, fn)
    if "checkpoints" not in options.disable:
        options.run("checkpoints", share_states, fn)  # Once every guard is there.
    options.run("boxes", lambda each: place_boxes(each, table), fn)
    options.run("ownership", drop_idle_releases, fn)
    options.run("finiteness", merge_finite_tests, fn)  # Once the releases that do nothing are gone.
    options.run("boxes", _sweep, fn)  # The boxes that are left are real, and each use is a true one.
    owned = options.run("ownership", count_references, fn)
    if options.verify:
        from ophid.python.passes.balance import check_balance

        check_balance(fn, owned)
    options.run("lowering", lambda each: lower_to_core(each, table), fn)


def _sweep(fn: Function) -> None:
    """This is not optional, whatever `--bisect` says: a virtual value cannot be lowered."""
    tally, fn.tally = fn.tally, Tally()
    remove_dead_code(fn)
    fn.tally = tally


def _tidy(fn: Function) -> None:
    remove_unreachable(fn)
    merge_aliases(fn)
    remove_dead_code(fn)  # An unused `unbox` would demand all of an integer.
    for block in fn.blocks.copy():  # Conversions and counts need a place on each edge.
        if len(block.succs) > 1:
            for edge in block.succs:
                if len(edge.target.preds) > 1 or edge.target.phis:
                    split_edge(fn, edge)
