"""What an exit knows: the guess that failed, and the frames that CPython must carry on with.

    %outer = state %f, %n, %i, %iterator          ; Position(f, site 12, AWAIT)
    %inner = state %outer, %g, %x, %x, 2          ; Position(g, site 3, RUN)
    guard %ok, %inner                             ; Guess(g, site 3, "overflow")

A state's operands are its parent's state if the frame was inlined, the function, every local and then the
stack. All are `ref`, and an empty slot is the constant zero.
"""

from __future__ import annotations

from typing import Final, cast, final

from ophid.ir.graph import Value
from ophid.python.bytecode.profile import Profile

# How a frame resumes.
RUN: Final = 0  # Run the instruction at `site`. At a loop's header that is past the way back in.
THROW: Final = 1  # It has raised the thread's exception. Its operands are still on the stack.
# It is a call under way, with its operands gone from the stack. Push the result and run `site + 1`, or throw.
# This is the parent of an inlined frame. As the innermost state it has one more operand at the end: the `ptr`
# to the chain of frames that a direct callee returned.
AWAIT: Final = 2


@final
class Position:
    """The `aux` of a state. An open call's state is RUN, at the instruction that is calling."""

    def __init__(self, profile: Profile, site: int, resume: int, inlined: bool) -> None:
        self.profile = profile
        self.site = site
        self.resume = resume
        self.inlined = inlined  # Whether the first operand is the caller's state.
        self.local_count = profile.bytecode.local_count

    def __repr__(self) -> str:
        return f"{self.profile.bytecode.code.co_name}:{self.site}:{'RTA'[self.resume]}"


def position_of(state: Value) -> Position:
    return cast(Position, state.aux)


# What to do about an exit that gets hot.
RECOMPILE: Final = 0  # Mark the guess as failed, and compile again.
ENDURE: Final = 1  # Compiling again would not help: an exception, or an instruction left to CPython.
IGNORE: Final = 2  # Not a failure at all: a poll, or a callee's exit, which was counted there.
HURRY: Final = 3  # As RECOMPILE, but each such exit throws away much work, so a few are enough.

# This guess also fails after any other exit from its loop, which leaves the generator at another stop.
UNUSUAL_GENERATOR: Final = "a loop's generator was shared, or was not like those before"


@final
class Guess:
    """The `aux` of a guard or a check. `words` complete the sentence "Left compiled code because ..."."""

    def __init__(self, profile: Profile, site: int, name: str, words: str, remedy: int = RECOMPILE) -> None:
        self.profile = profile
        self.site = site
        self.name = name  # Tells it from the other guesses of its site.
        self.words = words
        self.remedy = remedy
        self.is_forcible = True  # Whether a test may take the exit although its guard holds.

    @property
    def line(self) -> int:
        return self.profile.bytecode.instructions[self.site].line

    @property
    def has_failed(self) -> bool:
        return self.profile.has_failed(self.site, self.name)

    def fail(self) -> None:
        self.profile.mark_failed(self.site, self.name)

    def variant(self, name: str, words: str) -> Guess:
        """Another guess at the same site, for a pass that makes its own."""
        return Guess(self.profile, self.site, name, words)

    def __repr__(self) -> str:
        return self.name


class Untranslatable(Exception):
    """The code stays with CPython. The message says why."""
