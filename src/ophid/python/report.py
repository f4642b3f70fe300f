"""`ophid.explain`."""

from __future__ import annotations

import linecache
from collections import Counter
from types import FunctionType
from typing import TYPE_CHECKING, final

from ophid.python.api import is_awake, is_switched_off
from ophid.python.cpython.support import why_unsupported
from ophid.python.members import functions_in

if TYPE_CHECKING:
    from ophid.python.runtime.failures import Note
    from ophid.python.runtime.policy import Policy
    from ophid.python.runtime.tiers import Tier


@final
class Report:
    """What the JIT has done so far. The counts are for programs, and the text is for people."""

    def __init__(self, compiles: int, osr_entries: int, deopts: int, text: str) -> None:
        self.compiles = compiles
        self.osr_entries = osr_entries  # How often a running loop moved to native code.
        self.deopts = deopts  # How often native code handed a call back to CPython.
        self._text = text

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<report: compiles={self.compiles}, osr_entries={self.osr_entries}, deopts={self.deopts}>"


def explain(target: object, /) -> Report:
    """Say what was compiled, what was not, and why. For a class or a module, the counts are totals."""
    parts = [_explain_function(function) for function in functions_in(target)]
    return Report(
        sum(part.compiles for part in parts),
        sum(part.osr_entries for part in parts),
        sum(part.deopts for part in parts),
        "\n\n".join(map(str, parts)) or f"This {type(target).__name__} has no Python code to compile.",
    )


def _explain_function(function: FunctionType) -> Report:
    code = function.__code__
    title = f"{function.__qualname__} ({code.co_filename}:{code.co_firstlineno})"
    tier = _find_tier(function)
    if isinstance(tier, str):
        return Report(0, 0, 0, f"{title}: runs in CPython, since {tier}")
    exits, osr_entries = tier.exits, tier.osr_entries
    compiles, deopts = len(tier.compiles), exits.total()
    lines = [f"{title}: compiles {compiles}, OSR entries {osr_entries}, deopts {deopts}"]
    if not tier.compiles and not tier.notes:
        lines.append(f"  {_why_waiting(tier.policy)}")
    remarks = Counter(tier.compiles) + Counter(dict.fromkeys(tier.notes, 1))
    remarks.update(
        {note._replace(words=f"left compiled code because {note.words}"): n for note, n in exits.items()}
    )
    return Report(compiles, osr_entries, deopts, "\n".join(lines + _by_line(remarks, code.co_filename)))


def _find_tier(function: FunctionType) -> Tier | str:
    """Or else why there is none."""
    reason = "OPHID_JIT is 0" if is_switched_off() else why_unsupported()
    if reason:
        return reason
    from ophid.python.runtime.counters import can_suspend, counter_of

    if is_awake():
        from ophid.python.runtime.marks import tier_of

        if tier := tier_of(function):
            return tier
    if counter := counter_of(function.__code__):
        return _why_waiting(counter.policy)
    if can_suspend(function.__code__):
        return "it is a generator or a coroutine"
    return "it has not been given to ophid.jit"


def _why_waiting(policy: Policy) -> str:
    from ophid.python.runtime.tampering import patched_name

    if patched_name():
        return f"nothing is compiled while `{patched_name()}` is patched, since the compiler uses it too"
    threshold = f"{'at least ' if policy.is_thrifty else ''}{policy.counted + policy.threshold}"
    return f"it is not hot yet: the threshold is {threshold} calls and loop iterations"


def _by_line(remarks: Counter[Note], home: str) -> list[str]:
    lines, last = [], None
    for note in sorted(remarks, key=lambda note: (note.file != home, note.file, note.line)):
        if (note.file, note.line) != last:
            last = note.file, note.line
            where = f"line {note.line}" if note.file == home else f"{note.file}:{note.line}"
            lines.append(f"  {where}: {linecache.getline(note.file, note.line).strip()}".rstrip())
        lines.append(f"      {note.words}" + (f" ({remarks[note]} times)" if remarks[note] > 1 else ""))
    return lines
