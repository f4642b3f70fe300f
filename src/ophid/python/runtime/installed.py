"""A unit that is in use, and what its exits say about it."""

from collections import Counter
from time import monotonic
from typing import Final, final

from ophid.python.bytecode.profile import Profile
from ophid.python.compiler import Compiled
from ophid.python.cpython.fields import Field
from ophid.python.runtime import forcing
from ophid.python.runtime import structures as s
from ophid.python.runtime.failures import Note
from ophid.python.runtime.worth import work_in
from ophid.python.translate.exits import ENDURE, HURRY, IGNORE, RECOMPILE, UNUSUAL_GENERATOR, Guess

# Verdicts.
GO_ON: Final = 0
COMPILE_AGAIN: Final = 1
GIVE_UP: Final = 2

_NEVER: Final = 1 << 62
_ENDURED: Final = 1000  # Exits that no new guess would avoid, between two reviews.
_COSTLY: Final = 4
_RARE: Final = 16
_HARMLESS_SPACING: Final = 500e-6  # Seconds between exits, each of which costs a few microseconds.
# In instructions of plain bytecode.
_EXIT_COST: Final = 30
_RAISING_EXIT_COST: Final = 120  # Each frame is also copied into a traceback.
_SHADOW_COST: Final = 2.5


@final
class Installed:
    """Its code is unmapped when the last reference goes. The driver holds one while the code runs."""

    def __init__(self, compiled: Compiled, hot: int) -> None:
        self.table = compiled.table
        self.left_out = [
            _note(guess, f"CPython takes over, because {guess.words}") for guess in compiled.unit.left_out
        ]
        self._compiled = compiled
        self._patience = {RECOMPILE: _NEVER if forcing.is_on else hot, ENDURE: _ENDURED, IGNORE: _NEVER}
        self._patience[HURRY] = _NEVER if forcing.is_on else _COSTLY
        # How often each exit had been taken by the last review.
        self._reviewed = [0] * len(self.table.guesses)
        self._reviewed_at = 0.0
        self._reviewed_entries = 0
        # From now on the shadow runs only after exits, so its counts no longer describe the program.
        self._counts = {id(profile): _block_counts(profile) for profile in compiled.unit.profiles}
        self._profiled_work = self._reviewed_work = self._shadow_work()
        self.reopen()

    def count_exits(self) -> Counter[Note]:
        counts: Counter[Note] = Counter()
        for number, guess in enumerate(self.table.guesses):
            if guess.remedy != IGNORE and self._get(number, s.TAKEN):
                counts[_note(guess, guess.words)] += self._get(number, s.TAKEN)
        return counts

    def reopen(self) -> None:
        for number, guess in enumerate(self.table.guesses):
            taken = self._reviewed[number] = self._get(number, s.TAKEN)
            limit = taken + self._patience[guess.remedy]
            self.table.records[s.element_index(s.EXIT, number, s.TAKEN_LIMIT)] = limit
        self._reviewed_at, self._reviewed_work = monotonic(), self._shadow_work()
        self.table.header[s.index_of(s.ENTRY)] = self._compiled.root

    def review(self, entries: int) -> int:
        """Once an exit is hot. `entries` counts the unit's runs. It marks the guilty guesses as failed."""
        guesses, unit = self.table.guesses, self._compiled.unit
        recent = [self._get(number, s.TAKEN) - taken for number, taken in enumerate(self._reviewed)]
        recent_entries, self._reviewed_entries = entries - self._reviewed_entries, entries
        if self.table.header[s.index_of(s.IS_FOR_ONE_RUN)]:
            return GIVE_UP
        if unit.review():
            return GO_ON
        if unit.is_stale:
            return COMPILE_AGAIN
        for guess, count in zip(guesses, recent, strict=True):
            if guess.remedy == HURRY and count >= self._patience[HURRY]:
                guess.fail()
                return COMPILE_AGAIN
        hot = self._patience[RECOMPILE]
        missed = [
            (guess, count) for guess, count in zip(guesses, recent, strict=True) if guess.remedy == RECOMPILE
        ]
        if any(count >= hot for _, count in missed):
            if monotonic() - self._reviewed_at > sum(count for _, count in missed) * _HARMLESS_SPACING:
                return GO_ON
            # One that failed just once or twice is still worth making.
            guilty = [guess for guess, count in missed if count > min(hot // 4, _RARE)]
            for guess in [each for each in guilty if each.words != UNUSUAL_GENERATOR] or guilty:
                guess.fail()
            return COMPILE_AGAIN
        count, number = max(
            ((count, n) for n, count in enumerate(recent) if guesses[n].remedy != IGNORE), default=(0, 0)
        )
        return GIVE_UP if 2 * count > recent_entries and self._is_a_loss(guesses[number], count) else GO_ON

    def _is_a_loss(self, guess: Guess, exits: int) -> bool:
        """Whether an exit, with what the shadow must then run, costs more than the compiled code saves."""
        bytecode, counts = guess.profile.bytecode, self._counts[id(guess.profile)]
        block, handler = bytecode.block_at[guess.site], bytecode.instructions[guess.site].handler
        arrivals = counts[block.index]
        if handler is not None and not bytecode.instructions[guess.site].is_handling:
            arrivals = min(arrivals, counts[bytecode.block_at[handler.target].index])
        in_shadow = (self._shadow_work() - self._reviewed_work) / exits + block.end - guess.site
        cost = _RAISING_EXIT_COST if handler is not None else _EXIT_COST
        return cost + _SHADOW_COST * in_shadow > self._profiled_work / max(1, arrivals)

    def _shadow_work(self) -> int:
        """How many instructions the shadows have run so far."""
        return sum(map(work_in, self._compiled.unit.profiles))

    def _get(self, number: int, field: Field) -> int:
        return self.table.records[s.element_index(s.EXIT, number, field)]


def _block_counts(profile: Profile) -> list[int]:
    return [profile.count(block) for block in profile.bytecode.blocks]


def _note(guess: Guess, words: str) -> Note:
    return Note(guess.profile.bytecode.code.co_filename, guess.line, words)
