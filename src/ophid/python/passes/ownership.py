"""Late reference counts. An owned object holds one reference from its definition to its last use.

    %row = borrow %slot                    %row = borrow %slot; incref %row
    open_call @print, %row          =>     open_call @print, %row
    release %row                           decref %row

Without the call, nothing could have freed the row: it would stay borrowed, and cost no counts at all.
"""

from __future__ import annotations

from typing import final

from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import CALL, CONST, FRAME_STATE, JUMP, PHI, STORE, UNREACHABLE, Op
from ophid.ir.types import REF, STATE, VOID
from ophid.python import kinds
from ophid.python.ops import BORROW, CHECK, OPEN_CALL, RELEASE, SHARE, identity_of
from ophid.python.passes.dangers import Dangers, keeps_operands
from ophid.python.passes.exits import exit_of, is_exit, is_quiet_release
from ophid.python.passes.forms import DECREF, DECREF_SHARED, INCREF, kinds_of
from ophid.python.passes.lifetimes import Lifetimes
from ophid.python.runtime.recipes import Recipe


def drop_idle_releases(fn: Function) -> None:
    """Nothing can tell when a borrowed number is let go of, or an object that was just stored."""
    for block in fn.blocks:
        stored: list[Value] = []
        for value in block.instructions():
            if keeps_operands(value):
                stored += [identity_of(arg) for arg in value.args]
            elif value.op is RELEASE:
                origin = identity_of(value.args[0])
                is_number = kinds.within(kinds_of(value.args[0]), kinds.NUMBER)
                if origin in stored or (origin.op is BORROW and is_number):
                    value.delete()
                elif is_quiet_release(value):
                    stored = [each for each in stored if each not in value.args[1].args]
            elif is_exit(value) or value.op is OPEN_CALL:
                stored.clear()


def count_references(fn: Function) -> set[int]:
    """Afterwards `share` and owned phis take over a reference. Returns the numbers of the owned values."""
    lifetimes = Lifetimes(fn)
    known = {value.id: _kinds_when_dropped(value) for value in lifetimes.objects}
    owned = Dangers(lifetimes, known).find_owned()
    counts = _Counts(fn, lifetimes, known, owned)
    for block in lifetimes.order:
        counts.insert_in(block)
    return {value.id for value in lifetimes.members(owned)}


def _kinds_when_dropped(value: Value) -> int:
    """A check tells about the object too, if nothing can be freed on the way to it."""
    known, name = kinds_of(value), value
    after = None if value.op is PHI else value.next
    while after is not None and any(user.op is CHECK and user.block is value.block for user in name.users):
        op = after.op
        if op is CALL or op is OPEN_CALL or op is RELEASE or op is STORE:
            break
        if op is CHECK and after.args[0] is name:
            known, name = after.imm, after
        after = after.next
    return known


@final
class _Counts:
    def __init__(self, fn: Function, lifetimes: Lifetimes, known: dict[int, int], owned: int) -> None:
        self.fn = fn
        self.lifetimes = lifetimes
        self.known = known
        self.owned = owned
        self.first_new = fn.value_count
        self.dominators = dominators_of(fn)
        self.finished: dict[tuple[int, int], tuple[Value, Recipe]] = {}  # By state, and what is owned there.

    def insert_in(self, block: Block) -> None:
        lifetimes = self.lifetimes
        for value in block.instructions():
            if value.id >= self.first_new or value.op is FRAME_STATE:
                continue
            live, used = lifetimes.live_after[value.id], lifetimes.used[value.id]
            defined, after = lifetimes.defined[value.id], value.next
            dying = (used | defined) & ~live & self.owned
            if after is None:
                for edge in block.succs:
                    self._cross(edge, live & self.owned)
            elif value.op is SHARE:
                if not dying:
                    self._count(INCREF, value.args[0], kinds_of(value.args[0]), value)
            elif value.op is RELEASE:
                self._release(value, live, dying)
            elif keeps_operands(value) and not dying & defined:
                for kept in lifetimes.members(dying):
                    self._count(DECREF_SHARED, kept, self.known[kept.id], after)
            else:
                if is_exit(value):
                    self._release_on_exit(value, (live | used) & self.owned)
                elif value.op is BORROW:
                    self._keep_borrow(value, defined, after)
                if after.op is not UNREACHABLE:
                    self._drop(dying, after)

    def _release(self, release: Value, live: int, dying: int) -> None:
        """If it does not end a reference, it was only there to keep its operands alive so far."""
        released, after = release.args[0], release.next
        assert after is not None
        own = self.lifetimes.held[released.id] & dying
        self._drop(dying & ~own, after)
        known = kinds_of(released) & self.known[identity_of(released).id] if own else kinds.NOTHING
        if known & ~kinds.INERT and is_quiet_release(release):
            self.fn.tally.note("reference_count")
            self._release_on_exit(release, (live | dying) & self.owned)
            release.op, release.imm = DECREF, known
            return
        if own:
            self._count(DECREF, released, known, release)
        release.delete()

    def _keep_borrow(self, borrow: Value, bit: int, after: Value) -> None:
        if bit & self.owned:
            self._count(INCREF, borrow, borrow.imm, after)
        else:
            self.fn.tally.note("borrowed_reference")

    def _count(self, op: Op, value: Value, known: int, anchor: Value) -> None:
        if value.op is not CONST:
            self.fn.tally.note("reference_count")
            self.fn.insert(anchor, op, VOID, [value], known)

    def _drop(self, objects: int, anchor: Value) -> None:
        for value in self.lifetimes.members(objects):
            self._count(DECREF, value, self.known[value.id], anchor)

    def _cross(self, edge: Edge, held: int) -> None:
        """No edge is critical, so its code has a place at one end."""
        lifetimes, anchor = self.lifetimes, edge.source.terminator
        dying = held & ~lifetimes.live_in[edge.target.id]
        if anchor.op is not JUMP:
            assert edge.target.first is not None and len(edge.target.preds) == 1
            anchor = edge.target.first
        for phi in edge.target.phis:
            if phi.type is REF and lifetimes.defined[phi.id] & self.owned:
                arg = phi.args[edge.index]
                if dying & lifetimes.held[arg.id]:
                    dying &= ~lifetimes.held[arg.id]
                else:
                    self._count(INCREF, arg, kinds_of(arg), anchor)
        self._drop(dying, anchor)

    def _released_from(self, first: Value, objects: int) -> list[Value]:
        """The exit must let go of these in the order in which the code would have."""
        found: list[Value] = []
        release: Value | None = first
        while release is not None and (release.op is RELEASE or release.op is FRAME_STATE):
            if release.op is RELEASE:
                last = self.lifetimes.held[release.args[0].id] & ~self.lifetimes.live_after[release.id]
                found += self.lifetimes.members(last & objects)
            release = release.next
        return found

    def _release_on_exit(self, guard: Value, objects: int) -> None:
        if not objects:
            return
        exit_, key = exit_of(guard), (guard.args[1].id, objects)
        exit_.released = self.lifetimes.members(objects)
        if guard.op is RELEASE:
            exit_.released = list(dict.fromkeys(self._released_from(guard, objects) + exit_.released))
        if key not in self.finished or not self.dominators.dominates(
            self.finished[key][0].block, guard.block
        ):
            recipe = exit_.recipe.copy()
            recipe.release(exit_.released)
            state = guard.args[1]
            if len(recipe.entries) > len(state.args):
                state = self.fn.insert(
                    guard, FRAME_STATE, STATE, [*state.args, *recipe.entries[len(state.args) :]]
                )
            self.finished[key] = state, recipe
        state, exit_.recipe = self.finished[key]
        guard.set_arg(1, state)
