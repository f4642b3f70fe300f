"""Which borrowed objects need a reference of their own.

A borrow rests on the field that it was loaded from, on that field's owner, and on what the owner rests on.
It is safe until one of those fields is overwritten, one of those owners is let go of, or unknown code runs.

    %left = borrow %node.left; %key = borrow %left.key
    store %node.right, ...                      ; neither needs a count
    store %node.left, ...                       ; each does, if it is still in use
"""

from __future__ import annotations

from typing import final

from ophid.ir.effects import MEMORY, Effects, Heap
from ophid.ir.graph import Block, Value
from ophid.ir.ops import CALL, GUARD, LOAD, PARAM, PHI, PROJ, PTRADD
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import heaps
from ophid.python.ops import ADDRESS_OF, ADOPT, BORROW, OPEN_CALL, SHARE
from ophid.python.passes.blueprints import blueprint_of
from ophid.python.passes.exits import is_quiet_release
from ophid.python.passes.forms import BUILD
from ophid.python.passes.lifetimes import Lifetimes


def keeps_operands(value: Value) -> bool:
    """Whether each of them is sure to have another reference afterwards."""
    if value.op is not BUILD:
        return value.op is SHARE
    return blueprint_of(value).takes_anything or blueprint_of(value).release_order is not None


@final
class Dangers:
    """Every borrow is taken to be safe, until it is found live where it may lose its support."""

    def __init__(self, lifetimes: Lifetimes, known: dict[int, int]) -> None:
        self.lifetimes = lifetimes
        self.known = known
        self.owned = 0
        self.active = 0  # Those whose death may run any code.
        self.phis = 0
        self.dependants: dict[int, int] = {}  # By object: what rests on it.
        self.resting_on: dict[Heap, int] = {}
        self.adrift = 0  # Borrows from an unknown owner.
        # What may be let go of at one point, what is live past it, and whether finalisers may run there.
        self.deaths: list[tuple[int, int, bool]] = []
        for value in lifetimes.objects:
            self._classify(value, lifetimes.defined[value.id])
        self._close_support()
        for block in lifetimes.order:
            self._scan(block)

    def _classify(self, value: Value, bit: int) -> None:
        if self.known[value.id] & ~kinds.INERT:
            self.active |= bit
        if value.op is BORROW:
            self._trace(value, bit)
        elif value.op is PHI:
            self.phis |= bit
            for arg in value.args:
                self._rest(bit, arg)
        else:
            self.owned |= bit

    def _rest(self, bit: int, support: Value) -> None:
        for owner in self.lifetimes.members(self.lifetimes.held[support.id]):
            self.dependants[owner.id] = self.dependants.get(owner.id, 0) | bit

    def _trace(self, borrow: Value, bit: int) -> None:
        step = borrow
        while step is borrow or step.op is PTRADD or step.op is LOAD or step.op is GUARD:
            if step is borrow or step.op is LOAD:
                heap = step.effects.reads[0]
                self.resting_on[heap] = self.resting_on.get(heap, 0) | bit
            step = step.args[2 if step.op is GUARD else 0]
        if step.op is ADDRESS_OF:
            self._rest(bit, step)
        elif not step.is_constant and step.op is not PARAM:
            self.adrift |= bit

    def _close_support(self) -> None:
        objects = self.lifetimes.objects
        owners = [value.id for value in reversed(objects) if value.id in self.dependants]
        direct = {number: self.lifetimes.members(self.dependants[number]) for number in owners}
        has_grown = True
        while has_grown:
            has_grown = False
            for number in owners:
                before = after = self.dependants[number]
                for dependant in direct[number]:
                    after |= self.dependants.get(dependant.id, 0)
                self.dependants[number] = after
                has_grown = has_grown or after != before
        self.adrift = self._with_dependants(self.adrift)
        for heap, borrows in self.resting_on.items():
            self.resting_on[heap] = self._with_dependants(borrows)

    def _with_dependants(self, objects: int) -> int:
        for value in self.lifetimes.members(objects):
            objects |= self.dependants.get(value.id, 0)
        return objects

    def _scan(self, block: Block) -> None:
        lifetimes = self.lifetimes
        for value in block.instructions():
            live, used = lifetimes.live_after[value.id], lifetimes.used[value.id]
            if value.op is OPEN_CALL:
                self.owned |= live | used
            elif value.op is CALL and (live | used) & ~self.owned:
                self.owned |= (live | used) & self._changed_by(value.effects)
            elif value.op is ADOPT and live & ~self.owned:
                self._displace(value, live)
            dying = (used | lifetimes.defined[value.id]) & ~live
            if dying:
                self.deaths.append((dying, live, not keeps_operands(value) and not is_quiet_release(value)))
        for edge in block.succs:
            staying, passed = lifetimes.live_in[edge.target.id], lifetimes.passed(edge)
            self.deaths.append((lifetimes.live_out(block) & ~(staying | passed), staying | passed, True))
            self.deaths.append((passed & ~staying, staying | passed, False))

    def _changed_by(self, effects: Effects) -> int:
        changed = 0
        for written in effects.writes:
            if written is not heaps.ALLOCATOR and written is not heaps.REFERENCE_COUNT:
                changed |= self._resting_on(written)
        return changed

    def _resting_on(self, written: Heap) -> int:
        borrows = self.adrift
        for heap, resting in self.resting_on.items():
            if heap.overlaps(written):
                borrows |= resting
        return borrows

    def _displace(self, adopted: Value, live: int) -> None:
        """Unless a call gave it, this is the reference that a field has just lost."""
        source = adopted.args[0]
        while source.op is GUARD and source.type is PTR:
            source = source.args[2]
        if source.op is CALL or source.op is OPEN_CALL or source.op is PROJ:
            return
        endangered = (
            live & ~self.owned & self._resting_on(source.effects.reads[0] if source.op is LOAD else MEMORY)
        )
        freed = self.known[adopted.id] & kinds.OBJECT
        for value in self.lifetimes.members(endangered):
            if freed & (~kinds.INERT | kinds.RANGE | kinds.BYTES_ITERATOR | self.known[value.id]):
                self.owned |= self.lifetimes.defined[value.id]

    def find_owned(self) -> int:
        lifetimes, before = self.lifetimes, -1
        while self.owned != before:
            before = self.owned
            for dying, live, runs_code in self.deaths:
                dying &= self.owned
                if runs_code and dying & self.active:
                    self.owned |= live
                elif dying and live & ~self.owned:
                    self.owned |= live & (self._with_dependants(dying) | self.adrift)
            for phi in lifetimes.members(self.phis & ~self.owned):
                if any(lifetimes.held[arg.id] & self.owned for arg in phi.args):
                    self.owned |= lifetimes.defined[phi.id]
        return self.owned
