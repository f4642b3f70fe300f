"""Lets a guard use the state of an earlier one, if nothing has happened since that could not happen again.

    guard %p, %first; %x = load %a                guard %p, %first; %x = load %a
    guard %q, state(..., %x)              =>      guard %q, %first

CPython then repeats a few instructions after the exit. Each state that goes saves a recipe, the code that
stores its entries, and the registers that held them for it.
"""

from __future__ import annotations

from typing import Final, cast, final

from ophid.analysis.loops import loops_of
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, Value
from ophid.ir.types import REF
from ophid.python import kinds
from ophid.python.ops import ADOPT, BORROW, NEW, RELEASE, SHARE, identity_of
from ophid.python.passes.exits import is_exit
from ophid.python.passes.forms import kinds_of
from ophid.python.passes.lifetimes import is_permanent
from ophid.python.translate.exits import RECOMPILE, RUN, Guess, position_of

# In a loop with fewer instructions, to keep the old values of variables would cost more than the states do.
MIN_LOOP_SIZE: Final = 300


def share_states(fn: Function) -> None:
    _Checkpoints(fn).run()


@final
class _Checkpoints:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.loops = loops_of(fn)
        self.times = [0] * fn.value_count  # In reverse postorder.
        self.latest: Value | None = None  # The guard whose state will do.

    def run(self) -> None:
        sizes = [
            sum([len(block.instructions()) for block in self.loops.blocks(loop)]) for loop in self.loops.loops
        ]
        after: dict[int, Value | None] = {}
        time = 0
        for block in self.loops.order:
            self.latest = _common([after.get(edge.source.id) for edge in block.preds])
            loop = self.loops.innermost(block)
            is_tight = loop is not None and sizes[loop.index] < MIN_LOOP_SIZE
            for value in block.phis + block.instructions():
                time += 1
                self.times[value.id] = time
                if not is_tight:
                    self._visit(value)
            after[block.id] = self.latest

    def _visit(self, value: Value) -> None:
        if value.op is RELEASE:  # It keeps its own state: an earlier one would hold what is to be let go of.
            if self.latest is not None and self._may_free(value.args[0], self.times[self.latest.id]):
                self.latest = None
        elif is_exit(value):
            self._exit(value)
        elif value.effects.writes or value.op is SHARE or value.op is ADOPT:
            self.latest = None

    def _exit(self, guard: Value) -> None:
        guess = cast(Guess, guard.aux)
        if position_of(guard.args[1]).resume != RUN:
            return
        # Other exits may be taken over and over, and should do no more work than they must.
        if self.latest is not None and guess.remedy == RECOMPILE and not guard.flags & LOOP_ENTRY:
            if guard.args[1] is not self.latest.args[1] and self.fn.fire("shared_state"):
                guard.set_arg(1, self.latest.args[1])
        elif guess.is_forcible:
            self.latest = guard

    def _may_free(self, released: Value, since: int) -> bool:
        """Whether it may let go of something that the state of that time holds, and whose death matters."""
        pending, seen = [released], {identity_of(released).id}
        while pending:
            value = pending.pop()
            origin = identity_of(value)
            if origin.op is NEW:
                fields = [arg for arg in origin.args if arg.type is REF and arg.id not in seen]
                seen.update([field.id for field in fields])
                pending += fields
            elif kinds_of(value) & ~kinds.INERT and not is_permanent(origin):
                if origin.op is not BORROW or self.times[origin.id] < since:
                    return True
        return False


def _common(guards: list[Value | None]) -> Value | None:
    """Along a back edge there is none."""
    return guards[0] if guards and all(guard is guards[0] for guard in guards) else None
