"""What memory is known to hold, from the loads and stores that have run."""

from typing import Final, final

from ophid.analysis.clobbers import Clobbers
from ophid.analysis.memory_ssa import DEF, Access
from ophid.analysis.places import Place
from ophid.ir.graph import VOLATILE, Block, Value
from ophid.ir.ops import STORE
from ophid.ir.types import Type

MAX_RIVALS: Final = 16  # Loads of one address that are tried, the latest first.


@final
class _Address:
    def __init__(self) -> None:
        self.accesses = 0
        self.loads: list[Value] = []
        self.clobbers: list[Access] = []  # Of each of those.


@final
class Contents:
    """Two loads of one place with one clobber are equal, if one of them dominates the other."""

    def __init__(self, clobbers: Clobbers) -> None:
        self.clobbers = clobbers
        self._addresses: dict[int, _Address] = {}
        self._calls: dict[str, Value] = {}

    def count(self, store: Value) -> None:
        self._address(self.clobbers.aliases.places.of(store)).accesses += 1

    def add_load(self, load: Value, place: Place, clobber: Access) -> None:
        address = self._address(place)
        address.accesses += 1
        address.loads.append(load)
        address.clobbers.append(clobber)

    def accesses(self, place: Place) -> int:
        """How many loads and stores have its address."""
        address = self._addresses.get(place.key)
        return 0 if address is None else address.accesses

    def loads_since(self, place: Place, clobber: Access) -> int:
        """How many of the loads that `loaded` tries have this clobber."""
        address = self._addresses.get(place.key)
        return 0 if address is None else address.clobbers[-MAX_RIVALS:].count(clobber)

    def loaded(self, place: Place, type_: Type, clobber: Access, block: Block) -> Value | None:
        """A load that has been added, in `block` or above, and that has read `place` since `clobber`."""
        address = self._addresses.get(place.key)
        if address is not None:
            count = len(address.loads)
            for index in range(count - 1, max(count - MAX_RIVALS, 0) - 1, -1):
                load = address.loads[index]
                is_match = address.clobbers[index] is clobber and load.type is type_
                if is_match and self.clobbers.dominators.dominates(load.block, block):
                    return load
        return None

    def stored(self, place: Place, type_: Type, clobber: Access) -> Value | None:
        """What `clobber` put there, if it is a store of just that place."""
        store = clobber.value
        if clobber.kind != DEF or store.op is not STORE or store.flags & VOLATILE:
            return None
        is_match = store.args[1].type is type_ and self.clobbers.aliases.places.of(store).is_same(place)
        return store.args[1] if is_match else None

    def first_call(self, call: Value) -> Value:
        """An earlier call that must have had the same result, or else `call`. Ask in order of dominance."""
        numbers = [arg.id for arg in call.args] + [clobber.id for clobber in self.clobbers.of_call(call)]
        key = str(numbers)
        twin = self._calls.get(key, call)
        is_alike = twin.type is call.type and twin.effects.reads == call.effects.reads
        if twin is not call and is_alike and self.clobbers.dominators.dominates(twin.block, call.block):
            return twin
        self._calls[key] = call
        return call

    def _address(self, place: Place) -> _Address:
        address = self._addresses.get(place.key)
        if address is None:
            address = self._addresses[place.key] = _Address()
        return address
