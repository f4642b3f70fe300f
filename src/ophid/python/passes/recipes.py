"""What an exit must do to rebuild CPython's frames from the cells that its guard has written.

A part that occurs twice in one recipe is one object, to be made once. A cell's bytes past its type are junk.
"""

from __future__ import annotations

from typing import Final, final

from ophid.python.translate.exits import Guess, Position

# The first cells of every exit.
ACTIVATION_CELL: Final = 0
DEPTH_CELL: Final = 1

# Sorts of part. Each gives a new reference, or an empty slot, unless it says otherwise.
EMPTY: Final = 0
CONSTANT: Final = 1  # The object at the address `number`.
OBJECT: Final = 2  # The object in `cell`, which may be null.
NUMBER: Final = 3  # A box of the raw value in `cell`. `number` is its kinds, as for `box`.
RAW: Final = 4  # No object: the bytes of `cell`, as a field.
BUILT: Final = 5  # `ptr make(ptr cells)` at the address `number`, given `parts`, which it borrows.
COMPUTED: Final = 6  # `ptr f(ptr, ptr)` at the address `number`, given the two `parts`, which it borrows.
CHOSEN: Final = 7  # Only one of `parts`: the one whose entry in `tags` is the `i32` in `cell`.
EITHER: Final = 8  # The object in `cell`, and only if that is null, `parts[0]`.

NO_CELL: Final = -1


@final
class Part:
    def __init__(self, sort: int, cell: int, number: int, parts: list[Part]) -> None:
        self.sort = sort
        self.cell = cell
        self.number = number
        self.parts = parts
        self.tags: list[int] = []


@final
class FrameRecipe:
    def __init__(self, position: Position, function: Part, slots: list[Part]) -> None:
        self.position = position
        self.function = function
        self.slots = slots  # The locals, and then the stack.


@final
class Recipe:
    def __init__(self, guess: Guess, frames: list[FrameRecipe]) -> None:
        self.guess = guess
        self.frames = frames  # The outermost first.
        self.chain_cell = NO_CELL  # If the innermost awaits a direct callee: the frames that it returned.
        self.owned: list[
            int
        ] = []  # Cells whose references, if not null, are dropped once the frames are built.
        self.cell_count = 0
