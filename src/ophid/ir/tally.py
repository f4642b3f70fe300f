"""The count of optional steps behind `--stats`, `--bisect` and `--disable`."""

from typing import final


@final
class Tally:
    def __init__(
        self, limit: int = -1, disabled: frozenset[str] = frozenset(), counting: bool = False
    ) -> None:
        self.limit = limit  # Only this many optional steps run; negative for all.
        self.disabled = disabled
        self.watching = counting or limit >= 0 or len(disabled) > 0
        self.taken = 0
        self.last = ""  # At the least limit that breaks a program, this step is to blame.
        self.counts: dict[str, int] = {}
        self.events: dict[str, int] = {}

    def fire(self, step: str) -> bool:
        """Ask just before making one optional change, and make it only if the answer is true."""
        if self.watching:
            if self.taken == self.limit or step in self.disabled:
                return False
            self.last = step
            self.counts[step] = self.counts.get(step, 0) + 1
        self.taken += 1
        return True

    def note(self, event: str) -> None:
        """Count work that is not optional."""
        if self.watching:
            self.events[event] = self.events.get(event, 0) + 1
