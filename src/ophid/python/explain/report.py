"""`ophid.explain`."""

from __future__ import annotations

import sys
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, final

from ophid.python.api import is_awake, is_switched_off
from ophid.python.cpython.support import why_unsupported
from ophid.python.explain.sheets import Sheet
from ophid.python.members import functions_in

if TYPE_CHECKING:
    from ophid.python.runtime.policy import Policy
    from ophid.python.runtime.tiers import Tier

_HOTTEST = 10


@final
class Report:
    """What the JIT has done so far. The counts are for programs, and the text is for people."""

    def __init__(self, compiles: int, osr_entries: int, deopts: int, sheets: list[Sheet]) -> None:
        self.compiles = compiles
        self.osr_entries = osr_entries  # How often a running loop moved to native code.
        self.deopts = deopts  # How often native code handed a call back to CPython.
        self._sheets = sheets

    def __str__(self) -> str:
        return "\n\n".join(sheet.as_text() for sheet in self._sheets)

    __repr__ = __str__  # So that `ophid.explain(f)` at a prompt prints it.

    def _repr_html_(self) -> str:
        return "".join(sheet.as_html() for sheet in self._sheets)


def explain(target: object, /) -> Report:
    """Say what each line became, what stayed generic, which guards failed, and what might help.

    Print the result, or let a notebook show it. For a class or a module, the counts are totals.
    """
    parts = [_explain_function(function) for function in functions_in(target)]
    nothing = Sheet(f"This {type(target).__name__} has no Python code to compile.", [])
    return Report(
        sum(part.compiles for part in parts),
        sum(part.osr_entries for part in parts),
        sum(part.deopts for part in parts),
        [sheet for part in parts for sheet in part._sheets] or [nothing],
    )


def explain_hottest(tiers: list[Tier]) -> None:
    """For `ophid run --explain`. Native code counts nothing, so they go by their work before it."""
    from ophid.python.runtime.worth import work_in

    tiers = [each for each in dict.fromkeys(tiers) if not each.code.co_name.endswith("comp>")]
    tiers.sort(key=lambda tier: -work_in(tier.profile) if tier.profile else 0)
    reports = [str(_explain_tier(tier, tier.code.co_qualname)) for tier in tiers[:_HOTTEST]]
    if len(tiers) > _HOTTEST:
        reports.append(f"{len(tiers) - _HOTTEST} more functions were hot.")
    sys.stdout.flush()
    print("\n\n".join(reports) or "ophid: nothing was hot enough to compile", file=sys.stderr)


def _explain_function(function: FunctionType) -> Report:
    tier = _find_tier(function)
    if isinstance(tier, str):
        title = f"{_title(function.__qualname__, function.__code__)}: runs in CPython, since {tier}"
        return Report(0, 0, 0, [Sheet(title, [])])
    return _explain_tier(tier, function.__qualname__)


def _explain_tier(tier: Tier, name: str) -> Report:
    from ophid.python.explain.margin import annotate

    compiles, osr_entries, deopts = len(tier.compiles), tier.osr_entries, tier.exits.total()
    for drainer in _drainers(tier):
        compiles += len(drainer.compiles)
        osr_entries += drainer.osr_entries
        deopts += drainer.exits.total()
    title = f"{_title(name, tier.code)}: compiles {compiles}, OSR entries {osr_entries}, deopts {deopts}"
    if not compiles and not tier.notes:
        title += f"; {_why_waiting(tier.policy)}"
    return Report(compiles, osr_entries, deopts, [Sheet(title, annotate(tier))])


def _drainers(tier: Tier) -> list[Tier]:
    """The stand-ins for its calls of `sum` and the like, if they have run compiled by themselves."""
    from ophid.python.runtime.marks import tier_of

    found = [tier_of(function) for _, function in tier.profile.stand_ins.values()] if tier.profile else []
    return [each for each in found if each is not None and each.osr_entries]


def _title(name: str, code: CodeType) -> str:
    return f"{name} ({code.co_filename}:{code.co_firstlineno})"


def _find_tier(function: FunctionType) -> Tier | str:
    """Or else why there is none."""
    reason = "OPHID_JIT is 0" if is_switched_off() else why_unsupported()
    if reason:
        return reason
    from ophid.python.runtime import resting
    from ophid.python.runtime.counters import can_suspend, counter_of

    if is_awake():
        from ophid.python.runtime.marks import tier_of

        if tier := tier_of(function):
            return tier
    if counter := counter_of(resting.copies.get(function, [function.__code__])[0]):
        return _why_waiting(counter.policy)
    if can_suspend(function.__code__):
        return "it is a coroutine, or a generator, which is compiled only as a part of a loop that drains it"
    return "it has not been given to ophid.jit"


def _why_waiting(policy: Policy) -> str:
    from ophid.python.runtime.tampering import patched_name

    if patched_name():
        return f"nothing is compiled while `{patched_name()}` is patched, since the compiler uses it too"
    threshold = f"{'at least ' if policy.is_thrifty else ''}{policy.counted + policy.threshold}"
    return f"it is not hot yet: the threshold is {threshold} calls and loop iterations"
