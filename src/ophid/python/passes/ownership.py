"""Late reference counts. An owned object holds one reference from its definition to its last use.

    %row = borrow %slot                    %row = borrow %slot; incref %row
    open_call @print, %row          =>     open_call @print, %row
    release %row                           decref %row

Without the call, nothing could have freed the row: it would stay borrowed, and cost no counts at all.
"""

from __future__ import annotations

from typing import final

from ophid.ir.effects import Effects
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import CALL, CONST, FRAME_STATE, JUMP, PHI, STORE, UNREACHABLE, Op
from ophid.ir.types import REF, STATE, VOID
from ophid.python import kinds
from ophid.python.ops import ADOPT, BORROW, CHECK, OPEN_CALL, RELEASE, SHARE
from ophid.python.passes.blueprints import ALLOCATION_RUNS_CODE
from ophid.python.passes.exits import exit_of, is_exit
from ophid.python.passes.forms import BUILD, DECREF, INCREF, kinds_of, origin_of
from ophid.python.passes.lifetimes import Lifetimes
from ophid.python.runtime.recipes import Recipe


def drop_idle_releases(fn: Function) -> None:
    """Nothing can tell when a borrowed number is let go of, or an object that was just stored."""
    for block in fn.blocks:
        stored: list[Value] = []
        for value in block.instructions():
            if value.op is SHARE:
                stored.append(origin_of(value.args[0]))
            elif is_exit(value) or value.op is OPEN_CALL:
                stored.clear()
            elif value.op is RELEASE:
                origin = origin_of(value.args[0])
                is_number = kinds.within(kinds_of(value.args[0]), kinds.NUMBER)
                if origin in stored or (origin.op is BORROW and is_number):
                    value.delete()


def count_references(fn: Function) -> set[int]:
    """Afterwards `share` and owned phis take over a reference. Returns the numbers of the owned values."""
    lifetimes = Lifetimes(fn)
    known = {value.id: _kinds_when_dropped(value) for value in lifetimes.objects}
    owned = _Dangers(lifetimes, known).find_owned()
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
class _Dangers:
    """Every borrow is taken to be safe, until it is found live where its container may let go of it."""

    def __init__(self, lifetimes: Lifetimes, known: dict[int, int]) -> None:
        self.lifetimes = lifetimes
        self.known = known
        self.owned = 0
        self.active = 0  # Those whose death may run any code.
        self.displaced = 0  # Those that may be the last reference of an object that is also borrowed.
        self.by_effects: dict[Effects, int] = {}  # Borrows, by how they were loaded.
        self.phis = 0
        self.deaths: list[tuple[int, int]] = []  # What may die at one point, and what is live past it.
        for value in lifetimes.objects:
            self._classify(value, lifetimes.defined[value.id])
        for block in lifetimes.order:
            self._scan(block)

    def _classify(self, value: Value, bit: int) -> None:
        if self.known[value.id] & ~kinds.INERT:
            self.active |= bit
        elif value.op is ADOPT or value.op is PHI:
            self.displaced |= bit
        if value.op is BORROW:
            self.by_effects[value.effects] = self.by_effects.get(value.effects, 0) | bit
        elif value.op is PHI:
            self.phis |= bit
        else:
            self.owned |= bit

    def _scan(self, block: Block) -> None:
        lifetimes = self.lifetimes
        for value in block.instructions():
            live, used = lifetimes.live_after[value.id], lifetimes.used[value.id]
            if value.op is OPEN_CALL or (value.op is BUILD and ALLOCATION_RUNS_CODE):
                self.owned |= live | used
            elif value.op is CALL:
                for effects, borrows in self.by_effects.items():
                    if value.effects.may_change(effects):
                        self.owned |= (live | used) & (borrows | self.phis)
            dying = (used | lifetimes.defined[value.id]) & ~live
            if dying and value.op is not SHARE:
                self.deaths.append((dying, live))
        for edge in block.succs:
            live = lifetimes.live_in[edge.target.id] | lifetimes.passed(edge)
            self.deaths.append((lifetimes.live_out(block) & ~live, live))

    def find_owned(self) -> int:
        lifetimes, before = self.lifetimes, -1
        while self.owned != before:
            before = self.owned
            for dying, live in self.deaths:
                if dying & self.owned & self.active:
                    self.owned |= live
                elif live & ~self.owned:
                    for value in lifetimes.members(dying & self.owned & self.displaced):
                        self._endanger(live & ~self.owned, self.known[value.id] & kinds.OBJECT)
            for phi in lifetimes.members(self.phis & ~self.owned):
                if any(lifetimes.held[arg.id] & self.owned for arg in phi.args):
                    self.owned |= lifetimes.defined[phi.id]
        return self.owned

    def _endanger(self, borrows: int, freed: int) -> None:
        for value in self.lifetimes.members(borrows):
            if self.known[value.id] & freed:
                self.owned |= self.lifetimes.defined[value.id]


@final
class _Counts:
    def __init__(self, fn: Function, lifetimes: Lifetimes, known: dict[int, int], owned: int) -> None:
        self.fn = fn
        self.lifetimes = lifetimes
        self.known = known
        self.owned = owned
        self.first_new = fn.value_count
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
                if dying:
                    origin = origin_of(value.args[0])
                    self._count(DECREF, value.args[0], self.known[origin.id] & kinds_of(value.args[0]), value)
                value.delete()
            else:
                if is_exit(value):
                    self._release_on_exit(value, (live | used) & self.owned)
                elif value.op is BORROW:
                    self._keep_borrow(value, defined, after)
                if after.op is not UNREACHABLE:
                    self._drop(dying, after)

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

    def _release_on_exit(self, guard: Value, objects: int) -> None:
        if not objects:
            return
        exit_, key = exit_of(guard), (guard.args[1].id, objects)
        exit_.released = self.lifetimes.members(objects)
        if key not in self.finished:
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
