"""Which accesses must be apart for a vector trip, which makes all its loads and then all its stores.

A store may not touch what a later one of those trips loads, or what an earlier store of a later trip writes.
For two accesses that keep pace, that is one window of distances. Any others must be wholly apart.
"""

from typing import Final, final

from ophid.analysis.aliasing import Aliases
from ophid.analysis.objects import Objects
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.opt.vectorize.body import Access, Body
from ophid.opt.vectorize.nodes import Declined

MAX_TESTS: Final = 12
MAX_LANES: Final = 1 << 10


@final
class Provenance:
    """The objects behind accesses. Ask of each before the function changes."""

    def __init__(self, fn: Function) -> None:
        self._fn = fn
        self._aliases: Aliases | None = None
        self._objects: dict[int, Objects] = {}

    def _of(self, access: Value) -> Objects:
        if access.id not in self._objects:
            aliases = self._aliases = self._aliases or Aliases(self._fn)
            self._objects[access.id] = aliases.objects(aliases.places.of(access))
        return self._objects[access.id]

    def are_apart(self, store: Access, other: Access) -> bool:
        return all(
            one.effects.commutes_with(each.effects) or self._of(one).is_apart_from(self._of(each))
            for one in store.models
            for each in other.models
        )


@final
class Stream:
    """Accesses whose addresses differ by constants."""

    def __init__(self, first: Access) -> None:
        self.first = first
        self.slope = first.form.slope
        self.low = 0  # The bytes that they touch on one trip, from the address of the first.
        self.high = 0

    def offset_of(self, access: Access) -> int:
        return access.form.offset - self.first.form.offset


@final
class Hazard:
    """At one slope, `store` must not lead `other` by `nearest` to `farthest` bytes plus a vector trip."""

    def __init__(self, store: Stream, other: Stream, nearest: int, farthest: int) -> None:
        self.store = store
        self.other = other
        self.nearest = nearest
        self.farthest = farthest


@final
class Overlaps:
    def __init__(self, body: Body, provenance: Provenance) -> None:
        self.streams: dict[Access, Stream] = {}
        self.hazards: list[Hazard] = []
        self.direction = 0  # Of all the accesses that move.
        self.most_lanes = MAX_LANES
        for access in body.loads + body.stores:
            self._place(access)
        self.direction = self.direction or 1
        for index, store in enumerate(body.stores):
            for other in body.loads + body.stores[:index]:
                if self.streams[store] is self.streams[other] or not provenance.are_apart(store, other):
                    self._separate(store, other)

    def _place(self, access: Access) -> None:
        form = access.form
        if form.slope * self.direction < 0:
            raise Declined
        self.direction = self.direction or (1 if form.slope > 0 else -1 if form.slope < 0 else 0)
        stream = Stream(access)
        for known in self.streams.values():
            is_near = abs(known.offset_of(access)) < 1 << 30
            if is_near and known.slope == form.slope and known.first.form.terms == form.terms:
                stream = known
        self.streams[access] = stream
        stream.low = min(stream.low, stream.offset_of(access))
        stream.high = max(stream.high, stream.offset_of(access) + access.type.size)

    def _separate(self, store: Access, other: Access) -> None:
        stream, other_stream, size = self.streams[store], self.streams[other], store.type.size
        lead = (stream.offset_of(store) - other_stream.offset_of(other)) * self.direction
        nearest = 1 - size if store in other.follows else 1
        if stream is other_stream:
            if lead >= nearest:
                self.most_lanes = min(self.most_lanes, max(lead, 0) // size)
            return
        for hazard in self.hazards:
            if hazard.store is stream and hazard.other is other_stream:
                hazard.nearest = min(hazard.nearest, nearest - lead)
                hazard.farthest = max(hazard.farthest, -1 - lead)
                return
        self.hazards.append(Hazard(stream, other_stream, nearest - lead, -1 - lead))
        if len(self.hazards) > MAX_TESTS:
            raise Declined
