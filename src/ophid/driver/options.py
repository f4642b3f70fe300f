"""The options that every way in shares, and the record behind `--stats` and `--bisect`."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar, final

from ophid.driver.collector import breathe
from ophid.driver.pipeline import pass_names, rule_names
from ophid.errors import nearest, plain_error
from ophid.ir.tally import Tally

Subject = TypeVar("Subject")
Result = TypeVar("Result")


@final
class Options:
    def __init__(
        self,
        level: int = 2,
        passes: Sequence[str] | None = None,
        disable: frozenset[str] = frozenset(),
        stats: bool = False,
        verify: bool = False,
        bisect: int = -1,
    ) -> None:
        if passes:
            _check_names(passes, pass_names(), "pass")
        if disable:
            _check_names(sorted(disable), pass_names() + rule_names(), "pass or rule")
        self.level = level
        self.passes = passes  # If given, these run in place of the level's pipeline.
        self.disable = disable
        self.stats = stats
        self.verify = verify or os.environ.get("OPHID_VERIFY") == "1"
        self.bisect = bisect
        self.tally = Tally(bisect, disable, stats)
        # Told of each step's subject: first with no name, and with the step's name once it has run.
        self.observer: Callable[[str, object], None] | None = None
        self._seconds: dict[str, float] = {}
        self._changes: dict[str, int] = {}

    def run(self, name: str, step: Callable[[Subject], Result], subject: Subject) -> Result:
        """`step(subject)`, with its time and its changes put down to `name`."""
        breathe()
        observer = self.observer
        if not self.stats and observer is None:
            return step(subject)
        if observer is not None:
            observer("", subject)
        start, taken = time.perf_counter(), self.tally.taken
        result = step(subject)
        self._seconds[name] = self._seconds.get(name, 0.0) + time.perf_counter() - start
        self._changes[name] = self._changes.get(name, 0) + self.tally.taken - taken
        if observer is not None:
            observer(name, subject)
        return result

    def report(self) -> str:
        """Whole lines for standard error; empty without `stats` or `bisect`."""
        lines = []
        if self.stats:
            lines.append(f"{'pass':<32}{'ms':>10}{'changes':>10}")
            for name, seconds in self._seconds.items():
                lines.append(f"{name:<32}{seconds * 1000:>10.2f}{self._changes[name]:>10}")
            lines.append(f"{'total':<32}{sum(self._seconds.values()) * 1000:>10.2f}{self.tally.taken:>10}")
        if self.stats and self.tally.counts:
            lines.append(f"\n{'rule':<42}{'changes':>10}")
            lines += [f"{name:<42}{count:>10}" for name, count in sorted(self.tally.counts.items())]
        if self.stats and self.tally.events:
            lines.append(f"\n{'upkeep':<42}{'times':>10}")
            lines += [f"{name:<42}{count:>10}" for name, count in sorted(self.tally.events.items())]
        if self.bisect >= 0:
            last = f"; the last was {self.tally.last}" if self.tally.taken else ""
            lines.append(f"bisect: {self.tally.taken} of at most {self.bisect} optional steps ran{last}")
        return "".join(f"{line}\n" for line in lines)


def _check_names(names: Iterable[str], known: list[str], kind: str) -> None:
    for name in names:
        if name not in known:
            if name in rule_names():
                raise plain_error(f"'{name}' cannot run by itself: --disable takes it, and --passes does not")
            raise plain_error(f"there is no {kind} named '{name}'; {nearest(name, known)}")
