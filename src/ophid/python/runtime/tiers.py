"""When to compile a function, when to compile it again, and when to leave it to CPython.

Each gate counts down. At zero, or once an exit of its unit is hot, native code asks `respond`.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable
from time import thread_time
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, Final, final

from ophid.python import kinds, settings
from ophid.python.bytecode import records
from ophid.python.bytecode.code import Loop
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython.fields import Field
from ophid.python.runtime import structures as s
from ophid.python.runtime.binding import describe_parameters
from ophid.python.runtime.counters import copy_for_later_loops
from ophid.python.runtime.failures import Note, describe_failure
from ophid.python.runtime.natives import routine
from ophid.python.runtime.places import BEFORE_PROLOGUE, describe_place, place_in, unit_of
from ophid.python.runtime.policy import Policy
from ophid.python.translate.exits import RUN, Untranslatable

if TYPE_CHECKING:
    from ophid.python.runtime.installed import Installed

Finder = Callable[[FunctionType], "Tier | None"]
Recruiter = Callable[["Tier"], tuple[bool, list[Profile]]]

TOP: Final = BEFORE_PROLOGUE

MOST_RECOMPILES: Final = 12
_LOOKS: Final = 4  # For new callees while a gate warms up; and twice as many more, while each finds some.
_TOP_PATIENCE: Final = 16  # For a function that is seldom called, and whose hottest loop is compiled.
_MANY_CALLS: Final = 4
_SHORT_TRIP: Final = 160  # Passes, in one trip of an outer loop.
_LONG_TRIP: Final = 16_000
_LEAST_RUNS: Final = 2000  # Of the average instruction. They cost less than a second compilation would.
_MOST_UNPAID: Final = 20_000  # Passes. By then the shadow has cost about as much as compiling would.
_HOT_EXIT: Final = 32  # It doubles with every other recompilation.
_EAGER: Final = 2  # Recompilations.
_CHEAP_SECONDS: Final = 0.08
_EXIT_SECONDS: Final = 100e-6  # What is worth compiling for, to avoid one exit that has been seen.
_PASS_SECONDS: Final = 2e-6  # The same, for a pass through the shadow on the way to another unit.
_WIDENING_WAIT: Final = 50  # After a hot exit, so that the shadow sees more of what has changed.


class _Native:
    __slots__ = ("words",)  # At an offset that native code knows.
    words: array[int]


@final
class Tier(_Native):
    """For one code object with one dictionary of globals."""

    def __init__(self, code: CodeType, globals_: dict[str, Any], policy: Policy) -> None:
        self.words = s.TIER.new()
        self.code = code
        self.globals = globals_
        self.policy = policy
        self.patience = 1
        self.counted = 0  # Passes before there was a shadow.
        self.profile: Profile | None = None
        self.nested: list[Tier] = []  # Those of the functions that it defines, which come and go.
        self.units: dict[int, Installed] = {}  # By site.
        self.is_given_up = False
        # For `explain`.
        self.compiles: list[Note] = []
        self.notes: list[Note] = []
        self._past_exits: Counter[Note] = Counter()
        self._past_osr_entries = 0

        self._gates = s.GATE.new(0)
        self._kept: list[object] = []
        self._warmth: dict[int, int] = {}  # By site: the passes so far, with those that it is waiting for.
        self._recompiles = 0
        self._compile_seconds = 0.0  # Of its latest unit.

    def __del__(self, limit: int = records.LIMIT, never: int = records.NEVER) -> None:
        """A frame may still be running the shadow."""
        if self.profile is not None:
            self.profile.shadow.words[limit] = never

    @property
    def threshold(self) -> int:
        return self.policy.threshold * self.patience

    def is_for(self, function: FunctionType) -> bool:
        return function.__code__ is self.code and function.__globals__ is self.globals

    @property
    def exits(self) -> Counter[Note]:
        return sum((unit.count_exits() for unit in list(self.units.values())), self._past_exits.copy())

    @property
    def osr_entries(self) -> int:
        return self._past_osr_entries + sum(
            self._get(site, s.ENTERED) for site in list(self.units) if site != TOP
        )

    def prepare(self) -> None:
        try:
            profile = Profile(self.code)
        except Exception as error:
            self._close(TOP, describe_failure(error, self.code))
            return
        start = describe_place(profile, TOP, RUN)
        gates = s.GATE.new(len(profile.bytecode.instructions) + 1)
        parameters = describe_parameters(self.code, self.words) if self.profile is None else None
        if self.profile is not None:  # Another thread was quicker.
            return
        self.profile, self._gates, self._kept = profile, gates, [start, parameters]
        self._cool()
        probes = profile.shadow.words
        probes[records.OWNER] = id(self)
        probes[records.HOOK], probes[records.DEFINED] = routine("at_loop"), routine("defined")
        probes[records.LIMIT] = 0
        profile.look_for_generators(self.policy, gates)
        self.words[s.index_of(s.START)] = s.address_of(start)
        self.words[s.index_of(s.GATES)] = s.address_of(gates)
        self.words[s.index_of(s.GLOBALS)] = id(self.globals)
        self.words[s.index_of(s.ORIGINAL)] = id(self.code)

    def respond(self, function: FunctionType, site: int, recruit: Recruiter, tier_of: Finder) -> None:
        try:
            if site in self.units:
                self._review(site)
            elif self._is_warm(site, *recruit(self)):
                site = TOP if self._is_better_at_top() else self._best_loop_around(site)
                self._compile(function, site, tier_of)
        except Exception as error:
            self._close(site, describe_failure(error, self.code))

    def wait(self, site: int, passes: int) -> None:
        self._set(site, s.WAIT, passes)

    def _sites(self) -> list[int]:
        assert self.profile is not None
        return [TOP, *[loop.header.start for loop in self.profile.bytecode.loops]]

    @property
    def _step(self) -> int:
        return max(1, self.threshold // _LOOKS)

    def _cool(self) -> None:
        """A gate with no unit starts counting again, since another may now do its work."""
        for site in self._sites():
            if site not in self.units:
                self._warmth[site] = self._step
                self.wait(site, self._step)
        if self.profile is not None and self.profile.bytecode.is_hidden:
            self.wait(TOP, records.NEVER)  # A stand-in can take over a generator only in its loop.

    def _start_again(self) -> None:
        """A caller's unit has taken it in, and most of its calls will probably come from there."""
        if TOP not in self.units and self._get(TOP, s.WAIT) <= self.threshold and not self._recompiles:
            self._warmth[TOP] = self._step
            self.wait(TOP, self._step)

    def _is_warm(self, site: int, has_new_callees: bool, reached: list[Profile]) -> bool:
        assert self.profile is not None
        warmth, calls = self._warmth[site] - self._get(site, s.WAIT), self.profile.calls
        needed = max(2, self.threshold)  # There is no feedback before the second pass.
        if self._leads_to_unit(site) and not has_new_callees:
            return True
        if site != TOP and calls > 1:
            needed *= 2  # The top will probably come first, and serve the loop too.
        if site == TOP and self.units and calls < self.threshold:
            needed *= _TOP_PATIENCE
        if site != TOP and self.policy.is_thrifty and self._has_unit_around(site):
            needed = max(needed, int(self._compile_seconds / _PASS_SECONDS))
        if has_new_callees:
            needed += 2 * _LOOKS * self._step
        if self._awaits_outer_trip(site):
            needed += _LONG_TRIP
        if site == TOP and calls == 0:  # A call that came from a counting copy began in mid-loop.
            needed = max(needed, warmth + 1)
        passes = min(self._step, needed - warmth)
        if passes <= 0 and self.policy.is_thrifty:
            passes = min(warmth, min(self._price(warmth, reached), needed + _MOST_UNPAID) - warmth)
        if passes <= 0:
            return True
        self._warmth[site] = warmth + passes
        self.wait(site, passes)
        return False

    def _leads_to_unit(self, site: int) -> bool:
        """Whether a loop, as one that fills a table, would slow every call on its way to compiled code."""
        is_before = site != TOP and any(each > site for each in self.units)
        return is_before and self._is_cheap and not self._has_unit_around(site)

    @property
    def _is_cheap(self) -> bool:
        """To compile once more."""
        return self._compile_seconds < _CHEAP_SECONDS and self.policy.has_time

    def _has_unit_around(self, site: int) -> bool:
        """Whether another loop of its nest leads to compiled code, which would be compiled all over again."""
        assert self.profile is not None
        blocks = self.profile.bytecode.block_at
        return any(_nest_of(blocks[site].loop).contains(blocks[each]) for each in self.units if each != TOP)

    def _is_better_at_top(self) -> bool:
        """Calls are frequent, so this one will probably end soon. If it does not, its loop gets hot again."""
        assert self.profile is not None
        is_free = not (self.units or self.profile.bytecode.is_hidden or self.policy.is_exact)
        return is_free and self.profile.calls >= _MANY_CALLS

    def _best_loop_around(self, site: int) -> int:
        """An entry inside a nest needs a copy of its loop for each level, so a short one may finish."""
        assert self.profile is not None
        if site == TOP or self.units or self.profile.bytecode.is_hidden or self.policy.is_exact:
            return site
        count, loop = self.profile.count, self.profile.bytecode.block_at[site].loop
        assert loop is not None
        passes = count(loop.header)
        while loop.parent is not None and passes <= _SHORT_TRIP * (count(loop.parent.header) - 1):
            if _may_start_otherwise(self.profile, loop.parent):
                break
            loop = loop.parent
        return loop.header.start

    def _awaits_outer_trip(self, site: int) -> bool:
        """Whether a loop around it is yet to come round. Each of its trips would then be an exit."""
        assert self.profile is not None
        if site == TOP or self.units or self.policy.is_exact:
            return False
        return self.profile.count(_nest_of(self.profile.bytecode.block_at[site].loop).header) == 0

    def _price(self, warmth: int, reached: list[Profile]) -> int:
        """In passes through the shadow. It is higher where each runs a small part of the unit."""
        from ophid.python.runtime.worth import size_run, work_in

        runs = _LEAST_RUNS + max(0, self.policy.extra_passes - self.counted)
        return runs * sum(map(size_run, reached)) * warmth // max(1, sum(map(work_in, reached)))

    def _compile(self, function: FunctionType, site: int, tier_of: Finder) -> None:
        from ophid.python.compiler import compile_unit
        from ophid.python.runtime.installed import Installed

        callees: dict[Profile | None, Tier] = {}
        is_doubted = False

        def profile_of(callee: FunctionType) -> Profile | None:
            tier = tier_of(callee)
            if tier is not None and tier is not self:
                callees[tier.profile] = tier
            return None if tier is None else tier.profile

        def doubt() -> None:
            """If the user named the function, its unit still serves the call that is under way."""
            nonlocal is_doubted
            is_doubted = not self.policy.is_exact and self._has_seen_enough(site)
            if is_doubted and self.policy.is_thrifty:
                raise Untranslatable(
                    "it does little but call or be called: compiled code would not be faster"
                )

        assert self.profile is not None
        hot_tiers = [] if settings.hot_tiers is None else settings.hot_tiers
        hot_tiers.append(self)
        start = thread_time()
        compiled = compile_unit(self.profile, function, site, profile_of, doubt)
        self._compile_seconds = thread_time() - start
        compiled.table.header[s.index_of(s.IS_FOR_ONE_RUN)] = is_doubted
        hot = min(_HOT_EXIT, max(2, self.threshold)) << self._recompiles // 2
        # A loop is compiled from a part of one run, so its first mending is seldom wasted.
        is_eager = site != TOP and self._recompiles < _EAGER and self._is_cheap
        if self.policy.is_thrifty and not is_eager:  # Other guesses fail meanwhile, and are mended at once.
            hot = max(hot, min(self.threshold, int(self._compile_seconds / _EXIT_SECONDS)))
        unit = self.units[site] = Installed(compiled, hot)
        self._open(site)
        self._cool()
        self.compiles.append(self._note(site, "compiled" if site == TOP else "compiled from this loop on"))
        self.notes += unit.left_out
        for callee in [callees[profile] for profile in compiled.unit.profiles if profile in callees]:
            hot_tiers.append(callee)
            callee._start_again()
            callee.compiles.append(callee._note(TOP, f"compiled as a part of {self.code.co_qualname}"))

    def _has_seen_enough(self, site: int) -> bool:
        """The shadow's counts leave out loops that are compiled, and neighbours that have yet to run."""
        assert self.profile is not None
        bytecode, count = self.profile.bytecode, self.profile.count
        if self.units or site == TOP:
            return not self.units
        block, nest = bytecode.block_at[site], _nest_of(bytecode.block_at[site].loop)
        return all(
            count(loop.header) or loop.contains(block) for loop in bytecode.loops if _nest_of(loop) is nest
        )

    def _review(self, site: int) -> None:
        from ophid.python.runtime.installed import GIVE_UP, GO_ON

        unit = self.units[site]
        verdict = unit.review(self._get(site, s.ENTERED))
        if verdict == GO_ON:
            unit.reopen()
            self._open(site)
        elif verdict == GIVE_UP:
            self._close(site, self._note(site, "left to CPython, since compiled code would not be faster"))
        elif self._recompiles == MOST_RECOMPILES:
            self._close(site, self._note(site, "left to CPython, since its guesses kept failing"))
        else:
            self._recompiles += 1
            self._remove(site)
            self._warmth[site] = 2 * max(2, self.threshold)
            self.wait(site, min(_WIDENING_WAIT, self.threshold))

    def _open(self, site: int) -> None:
        unit = self.units[site]
        self._set(site, s.GATE_OWNER, id(unit))
        self._set(site, s.GATE_UNIT, s.address_of(unit.table.header))
        self.wait(site, 0)  # So that a hot exit is reviewed at once.

    def _remove(self, site: int) -> None:
        """Code that is running keeps its unit."""
        if site in self.units:
            self._set(site, s.GATE_UNIT, 0)
            self._past_exits += self.units.pop(site).count_exits()
            self._past_osr_entries += 0 if site == TOP else self._get(site, s.ENTERED)
            self._set(site, s.ENTERED, 0)

    def _close(self, site: int, reason: Note) -> None:
        """For good. A frame that comes to a closed loop goes on in the code that has no probes."""
        self.notes.append(reason)
        if site == TOP:
            self.is_given_up = True
            self.words[s.index_of(s.ORIGINAL)] = 0
        if self.profile is None:
            return
        for closed in self._sites() if site == TOP else [site]:
            self._remove(closed)
            self.wait(closed, records.NEVER)
            if closed != TOP:
                place = self._way_out(closed)
                self._set(closed, s.GATE_OWNER, id(self))
                self._set(closed, s.GATE_PLACE, s.address_of(place))

    def _way_out(self, site: int) -> array[int]:
        """The loop's top in CPython's own code, or in a copy from which later loops can come back."""
        assert self.profile is not None
        bytecode = self.profile.bytecode
        nest = _nest_of(bytecode.block_at[site].loop)
        later = [each for each in bytecode.loops if _nest_of(each).header.order > nest.header.order]
        code, unit = self.code, unit_of(bytecode, site)
        if later and not self.is_given_up:
            headers = {unit_of(bytecode, each.header.start) for each in later}
            code, unit = copy_for_later_loops(self.code, self.policy, headers, unit)
        place = place_in(code, bytecode.local_count, unit, unit)
        self._kept += [code, place]
        return place

    def _note(self, site: int, words: str) -> Note:
        assert self.profile is not None
        line = self.code.co_firstlineno if site == TOP else self.profile.bytecode.instructions[site].line
        return Note(self.code.co_filename, line, words)

    def _get(self, site: int, field: Field) -> int:
        return self._gates[s.element_index(s.GATE, site + 1, field)]

    def _set(self, site: int, field: Field, word: int) -> None:
        self._gates[s.element_index(s.GATE, site + 1, field)] = word


def _nest_of(loop: Loop | None) -> Loop:
    """The outermost loop around it."""
    assert loop is not None
    return loop if loop.parent is None else _nest_of(loop.parent)


def _may_start_otherwise(profile: Profile, loop: Loop) -> bool:
    """Whether the shadow may have missed that a variable starts as a Python number, as a sum does."""
    if any(profile.count(block) for block in loop.header.predecessors if not loop.contains(block)):
        return False
    return any(
        profile.slot(loop.header.start, index).kinds & kinds.NP_SCALAR
        and not profile.bytecode.is_unbound_before(loop, index)
        for index in loop.assigned
    )
