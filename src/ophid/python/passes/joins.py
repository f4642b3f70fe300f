"""Escape analysis where paths meet. Objects that are alike merge field by field, if that keeps their sharing.

    left:  %a = allocate {x: %p}           join: %x = phi %p, %q
    right: %b = allocate {x: %q}     =>          %v is {x: %x}
    join:  %v = phi %a, %b

That would be wrong if `%a` were still in use, or went to a second phi with another partner.
"""

from __future__ import annotations

from typing import final

from ophid.ir.graph import Block, Edge, Value
from ophid.ir.types import REF
from ophid.python.passes.virtuals import Content, Contents, Virtuals


def _key(inputs: list[Value]) -> str:
    return " ".join([str(value.id) for value in inputs])


@final
class Join:
    """Of forward edges. A list of *inputs* has a value for each of them."""

    def __init__(self, virtuals: Virtuals, block: Block, edges: list[Edge]) -> None:
        self.virtuals = virtuals
        self.block = block
        self.edges = edges
        self.merged: dict[str, Value] = {}  # By inputs.
        self.contents: Contents = {}

    def run(self, live: list[Value]) -> None:
        """`live` has the objects that are in use after it under names from before it."""
        virtuals = self.virtuals
        phis = [phi for phi in self.block.phis if phi.type is REF]
        roots = [[name] * len(self.edges) for name in live]
        roots += [[virtuals.meaning(phi.args[edge.index]) for edge in self.edges] for phi in phis]
        while self._allocate_misfits(roots):
            pass
        for index, phi in enumerate(phis):
            merged = self._merge(roots[len(live) + index], phi)
            if merged is not phi:
                virtuals.replace(phi, merged)
        for index, name in enumerate(live):
            merged = self._merge(roots[index], None)
            if merged is not name:
                self.contents[name.id] = Content(name, [], [], merged)
        virtuals.contents = self.contents

    def _current(self, inputs: list[Value]) -> list[Value]:
        found = []
        for index, edge in enumerate(self.edges):
            content = self.virtuals.at_end[edge.source.id].get(inputs[index].id)
            found.append(inputs[index] if content is None or content.real is None else content.real)
        return found

    def _virtual_ones(self, current: list[Value]) -> list[Content]:
        at_end = self.virtuals.at_end
        found = [at_end[edge.source.id].get(current[index].id) for index, edge in enumerate(self.edges)]
        return [content for content in found if content is not None]

    def _allocate_misfits(self, roots: list[list[Value]]) -> bool:
        """Returns whether there were any, since what they hold is then real too."""
        seen: set[str] = set()
        claimed: set[tuple[int, int]] = set()
        misfits = []
        pending = roots[::-1]
        while pending:
            inputs = self._current(pending.pop())
            found = self._virtual_ones(inputs)
            if not found or _key(inputs) in seen:
                continue
            seen.add(_key(inputs))
            claims = [(index, value.id) for index, value in enumerate(inputs)]
            are_alike = len(found) == len(inputs) and all(content.is_like(found[0]) for content in found)
            if are_alike and claimed.isdisjoint(claims):
                claimed.update(claims)
                pending += _columns(found)
            else:
                misfits.append(inputs)
        for inputs in misfits:
            for index, edge in enumerate(self.edges):
                self.virtuals.materialise_on(edge, inputs[index], True)
        return len(misfits) > 0

    def _merge(self, inputs: list[Value], phi: Value | None) -> Value:
        inputs = self._current(inputs)
        merged, found = self.merged.get(_key(inputs)), self._virtual_ones(inputs)
        if merged is not None:
            return merged
        if all(value is inputs[0] for value in inputs) and (found or phi is None):
            merged = inputs[0]
        elif found:
            merged = phi or self.virtuals.new_name()
        else:
            merged = phi or self.virtuals.add_phi(self.block, inputs[0].type)
            for index, edge in enumerate(self.edges):
                self.virtuals.set_operand(merged, edge.index, inputs[index])
        self.merged[_key(inputs)] = merged
        if found:
            fields = [self._merge(column, None) for column in _columns(found)]
            self.contents[merged.id] = found[0].holding(fields)
        return merged


def _columns(contents: list[Content]) -> list[list[Value]]:
    return [[content.fields[index] for content in contents] for index in range(len(contents[0].fields))]


@final
class Lessons:
    """What earlier attempts found at the ends of loops. A *path* names a header, a value, and its fields."""

    def __init__(self) -> None:
        self.varying: set[str] = set()
        self.real: set[str] = set()
        self.is_last_attempt = False  # Then everything is real in a loop, and nothing is left to learn.
        self.has_erred = False  # In this attempt.

    def learn(self, paths: set[str], path: str) -> None:
        paths.add(path)
        self.has_erred = True


@final
class _Carried:
    """What a header takes a name, a phi or a field to be."""

    def __init__(self, path: str, value: Value, varies: bool) -> None:
        self.path = path
        self.value = value
        self.varies = varies  # If so the value is a phi, or the name of one object on each trip.
        self.content: Content | None = None
        self.fields: list[_Carried] = []


@final
class Header:
    """It assumes the best of the edges that come back, within the lessons, and then checks each of them."""

    def __init__(self, virtuals: Virtuals, block: Block, entry: Edge, lessons: Lessons) -> None:
        self.virtuals = virtuals
        self.block = block
        self.entry = entry
        self.lessons = lessons
        self.phis = [phi for phi in block.phis if phi.type is REF]
        self.roots: list[_Carried] = []  # The phis first.
        self.contents: Contents = {}

    def open(self, live: list[Value]) -> None:
        virtuals = self.virtuals
        values = [virtuals.meaning(phi.args[self.entry.index]) for phi in self.phis] + live
        paths = [f"{self.block.id}:{name.id}" for name in self.phis + live]
        claims: dict[int, bool] = {}
        index = 0
        while index < len(values):  # In the order of `_carry`, so that a shared object has one path in both.
            if self._admits(values[index], paths[index], index < len(self.phis), claims):
                index += 1
            else:
                claims, index = {}, 0
        virtuals.stand_on(self.entry)
        for index, value in enumerate(values):
            phi = self.phis[index] if index < len(self.phis) else None
            self.roots.append(self._carry(value, paths[index], phi is not None, phi))
        virtuals.contents = self.contents

    def _admits(self, value: Value, path: str, varies: bool, claims: dict[int, bool]) -> bool:
        """Whether there was nothing to allocate. `claims` says which of the objects met so far vary."""
        self.virtuals.stand_on(self.entry)
        content, lessons = self.virtuals.virtual(value), self.lessons
        if content is None:
            return True
        varies = varies or path in lessons.varying
        is_met = value.id in claims
        if lessons.is_last_attempt or path in lessons.real or (is_met and (varies or claims[value.id])):
            self.virtuals.materialise_on(self.entry, value, varies or claims.get(value.id, False))
            return False
        claims[value.id] = varies
        fields = [] if is_met else content.fields
        return all(self._admits(each, f"{path}.{index}", varies, claims) for index, each in enumerate(fields))

    def _carry(self, value: Value, path: str, varies: bool, phi: Value | None) -> _Carried:
        virtuals = self.virtuals
        varies = varies or path in self.lessons.varying
        content = virtuals.virtual(value)
        if varies and content is None:
            phi = phi or virtuals.add_phi(self.block, value.type)
            virtuals.set_operand(phi, self.entry.index, virtuals.current(value))
            return _Carried(path, phi, True)
        carried = _Carried(path, phi or virtuals.new_name() if varies else value, varies)
        if content is None and value.id in virtuals.contents:
            self.contents[value.id] = virtuals.contents[value.id]
        elif content is not None and carried.value.id not in self.contents:
            for index, field in enumerate(content.fields):
                carried.fields.append(self._carry(field, f"{path}.{index}", varies, None))
            carried.content = content.holding([field.value for field in carried.fields])
            self.contents[carried.value.id] = carried.content
        return carried

    def close(self, edge: Edge) -> None:
        virtuals = self.virtuals
        pending = [
            (root, virtuals.meaning(root.value.args[edge.index]) if index < len(self.phis) else root.value)
            for index, root in enumerate(self.roots)
        ]
        objects = []
        while pending:
            carried, value = pending.pop()
            virtuals.stand_on(edge)
            content = virtuals.virtual(value)
            if not carried.varies and value is not carried.value:
                self.lessons.learn(self.lessons.varying, carried.path)
            elif carried.content is not None:
                objects.append((carried, value))
                if content is not None and content.is_like(carried.content):
                    pending += [(field, content.fields[index]) for index, field in enumerate(carried.fields)]
            elif carried.varies:
                virtuals.set_operand(carried.value, edge.index, virtuals.materialise_on(edge, value, True))
        claimed = {carried.value.id for carried, _ in objects if not carried.varies}
        for carried, value in objects:  # Only now, since feeding a phi may have made one real.
            content = virtuals.virtual(value)
            fits = content is not None and carried.content is not None and content.is_like(carried.content)
            if not fits or (carried.varies and value.id in claimed):
                self.lessons.learn(self.lessons.real, carried.path)
            claimed.add(value.id)
