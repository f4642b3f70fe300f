"""Dead stores: those that nothing can read, and those that change nothing."""

from typing import Final, final

from ophid.analysis.clobbers import Clobbers
from ophid.analysis.memory_ssa import DEF, MERGE, Access
from ophid.analysis.memory_updater import remove
from ophid.analysis.objects import is_plain_access
from ophid.analysis.places import Place
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import LOAD, STORE, UNDEF

RULES: Final = ("dead_store", "idle_store")
MAX_STEPS: Final = 64  # Accesses that the search from one store may visit,
MAX_LOCAL_STEPS: Final = 200  # and from a store that no call can see.


def eliminate_stores(fn: Function) -> None:
    """Follow the users of each store down memory SSA. If none reads it before it is overwritten, it is dead.

    store %p, 1
    br %c, then, else          =>    br %c, then, else
    then: store %p, 2                then: store %p, 2
    else: store %p, 3                else: store %p, 3

    A return reads all but the frame, and so does a guard's exit.
    """
    writes = _plain_writes(fn)
    if not writes:
        return
    clobbers = Clobbers(fn, dominators_of(fn))
    for write in writes:
        if write.op is STORE and _changes_nothing(clobbers, write) and fn.fire("idle_store"):
            remove(clobbers.memory, write)
    search = _Search(fn, clobbers)
    dead = [write for write in writes if is_plain_access(write) and search.is_dead(write)]
    for write in dead:
        if fn.fire("dead_store"):
            remove(clobbers.memory, write)


def _plain_writes(fn: Function) -> list[Value]:
    writes = []
    for block in fn.blocks:
        value = block.first
        while value is not None:
            if value.effects.writes and is_plain_access(value) and not value.flags & VOLATILE:
                writes.append(value)
            value = value.next
    return writes


def _changes_nothing(clobbers: Clobbers, store: Value) -> bool:
    """Whether it stores `undef`, or puts back what was loaded from there."""
    load = store.args[1]
    if load.op is not LOAD or load.flags & VOLATILE:
        return load.op is UNDEF
    places = clobbers.aliases.places
    place = places.of(load)
    if not place.is_same(places.of(store)):
        return False
    return clobbers.of(load) is clobbers.above(place, clobbers.memory.access(store).previous)


@final
class _Search:
    def __init__(self, fn: Function, clobbers: Clobbers) -> None:
        self.memory = memory = clobbers.memory
        self.aliases = clobbers.aliases
        self.dominators = clobbers.dominators
        self.users: list[list[Access]] = [[] for _ in range(memory.access_count)]
        for block in fn.blocks:
            for access in memory.accesses_in(block):
                for state in access.inputs():
                    self.users[state.id].append(access)
        self.seen = [0] * memory.access_count
        self.number = 0

    def is_dead(self, write: Value) -> bool:
        place = self.aliases.places.of(write)
        start = self.memory.access(write)
        if self._is_unread(start, place, True):
            return True
        return self.aliases.objects(place).is_local and self._is_unread(start, place, False)

    def _is_unread(self, start: Access, place: Place, same_trip: bool) -> bool:
        """Only within one trip does a later store to the same address overwrite it."""
        is_local = self.aliases.objects(place).is_local
        steps = MAX_LOCAL_STEPS if is_local else MAX_STEPS
        self.number += 1
        pending = [start]
        while pending:
            users = self.users[pending.pop().id]
            steps -= len(users)
            if steps < 0:
                return False
            for user in users:
                if self.seen[user.id] == self.number:
                    continue
                self.seen[user.id] = self.number
                if user.kind == MERGE:
                    if same_trip and not self._stays_in_trip(start, place, user, is_local):
                        return False
                    pending.append(user)
                elif self.aliases.may_read(user.value, place, same_trip):
                    return False
                elif user.kind == DEF and not (same_trip and self._overwrites(user.value, place)):
                    pending.append(user)
        return True

    def _stays_in_trip(self, start: Access, place: Place, phi: Access, is_local: bool) -> bool:
        """A loop that never ends keeps the stores that others could see."""
        if not is_local and self.dominators.dominates(phi.block, start.block):
            return False
        return place.stem.is_fixed_above(phi.block, self.dominators)

    def _overwrites(self, write: Value, place: Place) -> bool:
        return is_plain_access(write) and self.aliases.places.of(write).covers(place)
