"""A unit: a root function and the specialised copies of those that it calls directly, compiled and freed whole.

Every routine is `{ptr pending, result} f(ptr activation, i64 depth, ref function, ...)`. The root goes on with
a pointer to its slots, and any other with its arguments: raw numbers, or objects that it borrows. The result is
a raw number or a `ptr` that carries a reference, and means nothing unless `pending` is null.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.python.bytecode.profile import Profile
from ophid.python.translate.exits import Guess

AT_TOP: Final = -1  # In place of a loop header's site.

# Positions in `Function.params`.
ACTIVATION: Final = 0
DEPTH: Final = 1
FUNCTION: Final = 2
ARGUMENTS: Final = 3


@final
class Routine:
    """One function of the unit. Kinds that have no raw form stand for an object."""

    def __init__(self, fn: Function, profile: Profile, parameters: list[int], result: int) -> None:
        self.fn = fn
        self.profile = profile
        self.parameters = parameters
        self.result = result
        self.is_open = False  # Whether it, or a routine that it calls, makes an open call.


@final
class Unit:
    def __init__(self, name: str) -> None:
        self.module = Module(name)
        self.routines: list[Routine] = []  # The root first.
        self.profiles: list[Profile] = []  # Of all the code in it, inlined or not.
        self.kept: list[object] = []  # What the code points to, and so must outlive it.
        self.left_out: list[Guess] = []  # Instructions that ran, and that only CPython can run.

    @property
    def root(self) -> Routine:
        return self.routines[0]
