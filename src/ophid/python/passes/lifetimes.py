"""Where each object is live. Sets of objects are the bits of an integer.

An object that outlives the call is left out. All the names of an object count as one, and so does any pointer
into it.
"""

from __future__ import annotations

from typing import final

from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import FRAME_STATE, GUARD, LOAD, PARAM, PHI, PTRADD
from ophid.ir.types import PTR, REF
from ophid.python.cpython import heaps
from ophid.python.ops import ADDRESS_OF, BORROW, CHECK, REFINE, identity_of


@final
class Lifetimes:
    def __init__(self, fn: Function) -> None:
        self.order = reverse_postorder(fn)
        self.objects: list[Value] = []  # By bit.
        self.held = [0] * fn.value_count  # What a use of a value keeps alive.
        self.defined = [0] * fn.value_count
        self.used = [0] * fn.value_count
        self.live_after = [0] * fn.value_count
        self.phis_of = [0] * fn.block_count
        self.live_in = [0] * fn.block_count  # Less the block's own phis.
        self._number(self._passing_phis())
        self._solve(fn)

    def members(self, objects: int) -> list[Value]:
        found = []
        while objects:
            lowest = objects & -objects
            found.append(self.objects[lowest.bit_length() - 1])
            objects ^= lowest
        return found

    def passed(self, edge: Edge) -> int:
        """What the phis of the target take."""
        objects = 0
        for phi in edge.target.phis:
            if phi.type is REF:
                objects |= self.held[phi.args[edge.index].id]
        return objects

    def live_out(self, block: Block) -> int:
        live = 0
        for edge in block.succs:
            live |= self.live_in[edge.target.id] | self.passed(edge)
        return live

    def _passing_phis(self) -> set[int]:
        """The numbers of those that may have an object that does not outlive the call."""
        pending = []
        for block in self.order:
            for phi in block.phis:
                if phi.type is REF:
                    origins = [identity_of(arg) for arg in phi.args]
                    if any(origin.op is not PHI and not is_permanent(origin) for origin in origins):
                        pending.append(phi)
        passing: set[int] = set()
        while pending:
            value = pending.pop()
            if value.id not in passing:
                passing.add(value.id)
                pending += [user for user in value.users if user.op is PHI or _renames(user)]
        return passing

    def _number(self, passing: set[int]) -> None:
        held = self.held
        for block in self.order:
            for phi in block.phis:
                if phi.id in passing:
                    self.phis_of[block.id] |= self._add(phi)
            for value in block.instructions():
                used = 0
                for arg in value.args:
                    used |= held[arg.id]
                op = value.op
                if op is FRAME_STATE:  # It emits nothing: its guard is the use.
                    held[value.id] = used
                    continue
                self.used[value.id] = used
                if _renames(value) or op is ADDRESS_OF or op is PTRADD or (op is LOAD and value.type is PTR):
                    held[value.id] = held[value.args[0].id]
                elif op is GUARD and value.type is PTR:
                    held[value.id] = held[value.args[2].id]
                elif value.type is REF and not is_permanent(value):
                    self._add(value)

    def _add(self, value: Value) -> int:
        bit = self.held[value.id] = self.defined[value.id] = 1 << len(self.objects)
        self.objects.append(value)
        return bit

    def _solve(self, fn: Function) -> None:
        exposed, made = [0] * fn.block_count, self.phis_of.copy()
        for block in self.order:
            for value in block.instructions():
                exposed[block.id] |= self.used[value.id]
                made[block.id] |= self.defined[value.id]
        changed = len(self.objects) > 0
        while changed:
            changed = False
            for block in reversed(self.order):
                live = (self.live_out(block) | exposed[block.id]) & ~made[block.id]
                changed = changed or live != self.live_in[block.id]
                self.live_in[block.id] = live
        for block in self.order:
            live = self.live_out(block)
            for value in reversed(block.instructions()):
                self.live_after[value.id] = live
                live = live & ~self.defined[value.id] | self.used[value.id]


def _renames(value: Value) -> bool:
    return value.op is CHECK or value.op is REFINE


def is_permanent(value: Value) -> bool:
    """A constant, what the caller lends, and whatever one of those holds for good."""
    while not value.is_constant and value.op is not PARAM:
        op = value.op
        if op is GUARD:
            value = value.args[2]
        elif op is PTRADD or op is ADDRESS_OF or _renames(value):
            value = value.args[0]
        elif (op is BORROW or op is LOAD) and heaps.IMMUTABLE.contains(value.effects.reads[0]):
            value = value.args[0]
        else:
            return False
    return True
