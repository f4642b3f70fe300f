"""The optimiser: which passes run, in what order, and why."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final, final

from ophid.analysis.memory_updater import first_difference
from ophid.analysis.references import CallGraph
from ophid.ir import phis
from ophid.ir.dead_code import remove_dead_code
from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.ir.tally import Tally
from ophid.machine import backend
from ophid.opt import (
    fields,
    hoist,
    induction,
    library_calls,
    loads,
    merges,
    predication,
    ranges,
    simplify,
    slots,
    stores,
)
from ophid.opt.cells import promote_cells
from ophid.opt.effects import apply_effects, infer_effects
from ophid.opt.inline import Inliner
from ophid.opt.loop_form import rotate_loops
from ophid.opt.peel import peel_loops
from ophid.opt.remainders import share_divisions
from ophid.opt.sccp import propagate
from ophid.opt.symbols import find_constants, remove_unused
from ophid.opt.tail_recursion import loop_tail_calls
from ophid.opt.unroll import unroll_loops
from ophid.opt.unswitch import unswitch_for_guards, unswitch_loops
from ophid.opt.widen import widen_counters

if TYPE_CHECKING:
    from ophid.driver.options import Options


@final
class Pass:
    def __init__(self, name: str, run: Callable[[Function], None], after: str = "") -> None:
        self.name = name
        self.run = run
        self.after = after.split()  # If any, it runs again only once one of these has changed something.


def pipeline(inliner: Inliner) -> tuple[Pass, ...]:
    """Each function goes through all of this before any of its callers starts."""
    return (
        Pass("slots", slots.promote_slots),  # First: it removes half of what a front end writes.
        Pass("libcalls", library_calls.replace_library_calls),
        Pass("inline", inliner.run),  # After slots, which shows the arguments that are constants.
        Pass("slots", slots.promote_slots, after="inline libcalls"),
        Pass("sccp", propagate),  # Early: later passes need not visit the branches it kills.
        Pass("fields", fields.forward_fields),  # Before simplify disguises the packing.
        Pass("simplify", simplify.simplify),
        Pass("inline", inliner.run, after="sccp simplify"),  # Some indirect calls are direct by now,
        Pass("libcalls", library_calls.replace_library_calls, after="inline sccp"),
        Pass("slots", slots.promote_slots, after="inline sccp simplify"),  # and some offsets constant.
        Pass("callees", apply_effects),
        Pass("dce", remove_dead_code),  # Before cfg: blocks look emptier.
        Pass("cfg", merges.clean_cfg),
        Pass("tail_recursion", loop_tail_calls),  # After cfg, which brings each call next to its return.
        Pass("loads", loads.eliminate_loads),  # After simplify and cfg: equal addresses are one value by now.
        Pass("ranges", ranges.apply_ranges),  # After loads, which makes a repeated test read one value.
        Pass("guards", hoist.hoist_with_guards),  # Before rotate, which moves the polls.
        Pass("unswitch_guards", unswitch_for_guards),  # After guards, which shows the invariant tests.
        Pass("phis", phis.clean_phis, after="unswitch_guards"),
        Pass("guards", hoist.hoist_with_guards, after="unswitch_guards"),
        Pass("predicate", predication.predicate_loops),  # After guards, which shows the bounds invariant.
        Pass("dce", remove_dead_code, after="predicate"),
        Pass("ranges", ranges.apply_ranges, after="predicate"),
        Pass("merges", merges.rewrite_merges),  # After ranges, which learn less from a select.
        Pass("rotate", rotate_loops),
        Pass("phis", phis.clean_phis),
        Pass("unroll", unroll_loops),  # After rotate and phis, which leave the counter in plain sight.
        Pass("slots", slots.promote_slots, after="unroll"),
        Pass("phis", phis.clean_phis, after="unroll"),
        Pass("simplify", simplify.simplify, after="slots inline cfg loads ranges merges rotate phis unroll"),
        Pass("loads", loads.eliminate_loads, after="rotate unroll"),  # More are sure to run by now.
        Pass("cells", promote_cells),
        Pass("stores", stores.eliminate_stores),  # After loads, which takes their readers away.
        Pass("simplify", simplify.simplify, after="loads cells"),
        Pass("widen", widen_counters),  # Before hoist, which takes the extensions of invariants away.
        Pass("dce", remove_dead_code, after="cfg ranges merges rotate simplify widen stores"),
        Pass("cfg", merges.clean_cfg, after="rotate phis simplify dce"),
        Pass("phis", phis.clean_phis, after="widen"),  # Rotation may have left a wide counter's twin.
        Pass("remainders", share_divisions),  # Late: a remainder has a range, and its expansion has none.
        Pass("hoist", hoist.hoist_invariants),  # After cfg, which would remove the preheaders.
        Pass("unswitch", unswitch_loops),  # After hoist, which shows the conditions that are invariant,
        Pass("peel", peel_loops),  # and what it could not move.
        Pass("loads", loads.eliminate_loads, after="peel"),
        Pass("simplify", simplify.simplify, after="unswitch peel"),
        Pass("ranges", ranges.apply_ranges, after="peel"),
        Pass("dce", remove_dead_code, after="unswitch peel"),
        Pass("cfg", merges.clean_cfg, after="unswitch peel"),
        Pass("hoist", hoist.hoist_invariants, after="unswitch peel"),
        Pass("effects", infer_effects),  # Last, when the fewest are left.
    )


# For the functions that are left once inlining is over: these hide what a caller's passes would look for.
FINISH: Final = (Pass("counters", induction.optimize_counters),)

MODULE_PASSES: Final[dict[str, Callable[[Module, Tally], None]]] = {
    "unused": remove_unused,
    "constants": find_constants,
}


# The optional passes and rules of `python/`, which is not loaded until it is needed.
JIT_STEPS: Final = """
    alias_phi checked_phi_input checkpoints constant_integer deferral deferred_phi double_word escape
    followed_object later_finite masked_phi narrowed_call power_of_two_divisor proved_check quiet_release
    repeated_check repeated_guard repeated_read repeats reused_box shared_state shared_tag unboxed_phi
    wrapped_integer
"""


def pass_names() -> list[str]:
    steps = pipeline(Inliner(CallGraph(Module("")))) + FINISH
    return [*dict.fromkeys([step.name for step in steps]), *MODULE_PASSES]


def rule_names() -> list[str]:
    """The steps within passes that `--stats` counts and `--disable` can turn off."""
    return [
        *slots.RULES,
        *library_calls.RULES,
        *fields.RULES,
        *simplify.RULES,
        *merges.RULES,
        *ranges.RULES,
        *phis.RULES,
        *loads.RULES,
        *stores.RULES,
        *hoist.RULES,
        *predication.RULES,
        *induction.RULES,
        "vectorize",  # It needs a target, so code generation runs it.
        *backend.RULES,
        *JIT_STEPS.split(),
        *[name for name, _, is_required in backend.STEPS if not is_required],
    ]


def optimize_module(module: Module, options: Options) -> None:
    for fn in module.functions():
        fn.tally = options.tally
        if options.verify:
            _verify(fn, "the front end")
    if options.passes is not None:
        for name in options.passes:
            _run_by_name(name, module, options)
        for fn in module.functions():
            fn.memory = None
    elif options.level > 0:
        _run_by_name("unused", module, options)  # Headers bring many functions that nothing calls.
        _run_by_name("constants", module, options)
        graph = options.run("inline", CallGraph, module)
        steps = pipeline(Inliner(graph))
        for fn in graph.bottom_up:
            _run_all(steps, fn, options)
            fn.memory = None
        _run_by_name("unused", module, options)
        for fn in module.functions():
            _run_all(FINISH, fn, options)


def _run_by_name(name: str, module: Module, options: Options) -> None:
    if name not in MODULE_PASSES:
        graph = CallGraph(module)
        step = next(step for step in pipeline(Inliner(graph)) + FINISH if step.name == name)
        for fn in graph.bottom_up:
            run_pass(step, fn, options)
    elif name not in options.disable:
        options.run(name, lambda whole: MODULE_PASSES[name](whole, options.tally), module)


def _run_all(steps: tuple[Pass, ...], fn: Function, options: Options) -> None:
    ran: dict[str, int] = {}  # When each pass last ran,
    changed: dict[str, int] = {}  # and when it last changed something.
    for now, step in enumerate(steps):
        since = ran.get(step.name, -1)
        if not step.after or any(changed.get(name, -1) > since for name in step.after):
            ran[step.name] = now
            if run_pass(step, fn, options):
                changed[step.name] = now


def run_pass(step: Pass, fn: Function, options: Options) -> bool:
    """Returns whether the pass changed anything."""
    if step.name in options.disable:
        return False
    taken = options.tally.taken
    options.run(step.name, step.run, fn)
    if options.verify:
        _verify(fn, f"the pass '{step.name}'")
    return options.tally.taken > taken


def _verify(fn: Function, culprit: str) -> None:
    from ophid.ir.printer import show
    from ophid.ir.verifier import InvalidIR, verify_fully

    try:
        verify_fully(fn)
    except InvalidIR as error:
        raise AssertionError(f"{culprit} broke @{fn.name}: {error.message}\n{show(fn)}") from error
    difference = first_difference(fn)
    if difference:
        raise AssertionError(f"after {culprit}, in @{fn.name}, {difference}\n{show(fn)}")
