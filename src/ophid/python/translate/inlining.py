"""Which callees a unit takes in, and which of those it inlines. Sizes count the bytecode that has run.

Compiling costs as much as running an instruction some hundred thousand times, so a callee is left out, and
called through its own entry, wherever that call is lost in the work around it.
"""

from __future__ import annotations

from types import FunctionType
from typing import Final

from ophid.python.bytecode.code import BasicBlock
from ophid.python.bytecode.profile import Profile
from ophid.python.translate.builder import Builder
from ophid.python.translate.exits import position_of
from ophid.python.translate.frame import Scope
from ophid.python.translate.routines import MAX_INLINED
from ophid.python.translate.unit import Draft

TINY: Final = 24  # No larger than a call of it, unless it makes calls.
MAX_INLINED_SIZE: Final = 140
MAX_UNROLLED_SIZE: Final = 60
MAX_CALLEE_SIZE: Final = 1_500
INLINING_STOPS_AT: Final = 1_500  # For the size of the unit, like the next.
DIRECT_CALLS_STOP_AT: Final = 4_000
_MOST_SEARCHED: Final = 100  # Functions, for a cycle.

# Instructions that run between two calls from one site.
_RARE: Final = 2_000  # It need not be inlined,
_VERY_RARE: Final = 20_000  # or even be direct.
# A callee that has its own unit is not compiled again if that is so large, and does so much on each call.
_LARGE_UNIT: Final = 400
_LARGE_AND_LONG: Final = 200_000  # Its size, times the instructions that one call runs.


def profile_to_call(b: Builder, sample: FunctionType) -> Profile | None:
    """None if the unit is to leave it out."""
    draft = b.draft
    profile = draft.profile_of(sample)
    if profile is None or profile.calls == 0 or profile.bytecode.code is not sample.__code__:
        return None
    is_tiny = _size_of(profile) <= TINY and not _callees_of(draft, profile)
    if not is_tiny and not any(each.profile is profile for each in draft.unit.routines):
        if len(profile.bytecode.instructions) > MAX_CALLEE_SIZE or draft.size > DIRECT_CALLS_STOP_AT:
            return None
        if profile.unit_size >= _LARGE_UNIT and profile.unit_size * profile.unit_work >= _LARGE_AND_LONG:
            draft.work += _frequency(b) * profile.unit_work
            return None
        if b.routine is draft.unit.root and _spacing(b) > _VERY_RARE:
            return None
    elif draft.size > 2 * DIRECT_CALLS_STOP_AT:
        return None
    draft.note(profile)
    return profile


def should_inline(b: Builder, profile: Profile) -> bool:
    """Asked once for each call that the unit takes in."""
    if _is_worth_inlining(b, profile):
        b.draft.work += _frequency(b) * _work_of(profile, profile.bytecode.blocks) / profile.calls
        return True
    note_direct_call(b, profile, 1.0)
    return False


def note_direct_call(b: Builder, profile: Profile, share: float) -> None:
    draft, frequency = b.draft, share * _frequency(b)
    draft.work += frequency * _work_of(profile, profile.bytecode.blocks) / profile.calls
    draft.frequencies[id(profile)] = draft.frequencies.get(id(profile), 0.0) + frequency


def _is_worth_inlining(b: Builder, profile: Profile) -> bool:
    size, level, draft = _size_of(profile), b.frame.scope.level, b.draft
    if size > MAX_INLINED_SIZE or level >= MAX_INLINED:
        return False
    if (size > TINY or _callees_of(draft, profile)) and (
        draft.size > INLINING_STOPS_AT or _spacing(b) > _RARE
    ):
        return False
    if profile is b.routine.profile:  # One level of a tiny recursion saves the calls to all of its leaves.
        is_small = len(profile.bytecode.instructions) <= MAX_UNROLLED_SIZE and not profile.bytecode.loops
        return (
            is_small and level == 0 and b.routine is not draft.unit.root and draft.size <= INLINING_STOPS_AT
        )
    return not _is_active(b.frame.scope, profile) and not _is_recursive(draft, profile)


def _is_recursive(draft: Draft, profile: Profile) -> bool:
    """Even through others. To inline the methods of a tree's nodes in each other would never end."""
    found = _callees_of(draft, profile).copy()
    for callee in found:
        if callee is profile:
            return True
        if len(found) < _MOST_SEARCHED:
            found += [each for each in _callees_of(draft, callee) if each not in found]
    return False


def _callees_of(draft: Draft, profile: Profile) -> list[Profile]:
    if id(profile) not in draft.callees:
        profiles = [draft.profile_of(each) for each in profile.callees() if isinstance(each, FunctionType)]
        draft.callees[id(profile)] = [each for each in dict.fromkeys(profiles) if each is not None]
    return draft.callees[id(profile)]


def _is_active(scope: Scope | None, profile: Profile) -> bool:
    while scope is not None and scope.profile is not profile:
        scope = scope.caller
    return scope is not None


def _size_of(profile: Profile) -> int:
    return sum([block.end - block.start for block in profile.bytecode.blocks if profile.count(block)])


def _work_of(profile: Profile, blocks: list[BasicBlock]) -> float:
    return float(sum([profile.count(block) * (block.end - block.start) for block in blocks]))


def _outermost_call(b: Builder) -> tuple[BasicBlock, float]:
    """The routine's own block that leads to this instruction, and how often one run of that block does so."""
    scope, site, times = b.frame.scope, b.instruction.site, 1.0
    while scope.caller is not None:
        profile, waiting = scope.profile, scope.waiting
        assert waiting is not None
        times *= max(1, profile.count(profile.bytecode.block_at[site])) / max(1, profile.calls)
        scope, site = scope.caller, position_of(waiting).site
    return scope.profile.bytecode.block_at[site], times


def _frequency(b: Builder) -> float:
    """How often the instruction runs for each call of the root."""
    profile = b.routine.profile
    block, times = _outermost_call(b)
    entries = 1.0 if b.routine is b.draft.unit.root else b.draft.frequencies.get(id(profile), 1.0)
    return entries * times * profile.count(block) / max(1, profile.calls)


def _spacing(b: Builder) -> float:
    """At least. Other loops of the routine do not count, since their feedback may be of another phase."""
    profile = b.routine.profile
    block, times = _outermost_call(b)
    loop = block.loop
    while loop is not None and loop.parent is not None:
        loop = loop.parent
    work = _work_of(profile, profile.bytecode.blocks if loop is None else loop.blocks)
    return work / (times * max(1, profile.count(block)))
