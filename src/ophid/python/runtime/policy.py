"""How hot a function must be, and how much of a run may go into compiling.

A *pass* is a call or a trip round a loop. Compiling an instruction takes as long as interpreting it some
twenty thousand times, whatever the size of the function, so passes say when compiling has been paid for.
"""

from builtins import int, max  # noqa: UP029  # A program may patch them later.
from time import process_time

_PASSES_PER_SECOND_OF_DEBT = 80_000
_SHARE = 0.02  # Of the process's time, which adds to a policy's allowance.
_LARGEST_CHARGE = 0.1  # One big unit does not make a program lukewarm, and its size has raised its own price.
_RESERVE = 0.7  # Seconds.
_LEAF_PATIENCE = 5  # With no loop, most of the gain needs the caller to be compiled, which then takes it in.


class Policy:
    def __init__(self, key: int | str, counted: int, threshold: int, allowance: float = 0.0) -> None:
        self.key = key  # What `policy_for` takes.
        self.counted = counted  # Passes in a counting copy,
        self.threshold = threshold  # and then in the shadow.
        self.allowance = allowance  # Seconds of compiling that need no justification.
        self.is_thrifty = allowance > 0  # Whether it needs more passes after those.

    @property
    def is_exact(self) -> bool:
        """Whether the user chose the threshold."""
        return isinstance(self.key, int)

    def passes_needed(self, is_leaf: bool) -> int:
        """In a counting copy."""
        if not self.is_thrifty:
            return self.counted
        patience = _LEAF_PATIENCE if is_leaf else 1
        return self.counted * (patience if self is SCRIPTED else 1) + self.extra_passes * patience

    @property
    def extra_passes(self) -> int:
        """What a thrifty policy adds. It grows until lukewarm code no longer gets there."""
        return max(0, int((_spent - self.allowance - _SHARE * process_time()) * _PASSES_PER_SECOND_OF_DEBT))

    @property
    def has_time(self) -> bool:
        """Whether the user named the function, or most of a generous allowance is left."""
        return self is NAMED or _spent + _RESERVE < self.allowance

    @property
    def for_callees(self) -> "Policy":
        return FOUND if self is NAMED else self


NAMED = Policy("named", 500, 500)  # The user says that it matters.
FOUND = Policy("found", 1000, 1000, 1.0)  # In a module, or called by hot code.
SCRIPTED = Policy("scripted", 10_000, 1000, 0.05)  # It must also pay for loading the compiler.

_policies: dict[int | str, Policy] = {policy.key: policy for policy in (NAMED, FOUND, SCRIPTED)}
_spent = 0.0


def policy_for(key: int | str) -> Policy:
    return _policies.get(key) or _policies.setdefault(key, Policy(key, 0, int(key)))


def charge(seconds: float) -> None:
    global _spent
    _spent += min(seconds, _LARGEST_CHARGE)
