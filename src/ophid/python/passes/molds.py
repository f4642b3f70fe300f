"""Mutable objects whose fields escape analysis can follow: instances and cells.

    %v = allocate                 ; Mold(Vec)
    %old = set_field (address_of %v), %x      ; Member(x)
    %y = get_field (address_of %v)            ; Member(x)

Whatever else a path does with the address is ordinary IR. While the object does not exist, a load at one of
the offsets in its mold's `header` gives that constant, so that guards on its class fold, and so does a
comparison of its address. Any other use makes the object real.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final, cast, final

from ophid.ir.effects import Heap
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, objects
from ophid.python.cpython.native import fork, join
from ophid.python.passes.blueprints import Blueprint


@final
class Member:
    """One field. The callbacks emit core IR, and are given the owner's address. They may branch."""

    def __init__(
        self,
        name: str,
        rank: int,
        heap: Heap,
        locate: Callable[[Emitter, Value], Value],
        note_first_store: Callable[[Emitter, Value], None] | None = None,
        word: int = 0,
    ) -> None:
        self.name = name  # Two members of one object are the same if their names are.
        self.rank = rank  # A dying object lets go of its fields from the lowest rank up.
        self.heap = heap
        self.locate = locate  # Gives the address of the field. It must not branch.
        self.note_first_store = note_first_store  # Runs after a store that found the field empty.
        self.word = word  # What names it to its mold's `maker`.

    def __repr__(self) -> str:
        return self.name


@final
class Mold:
    """A sort of object that has no finaliser. Phis merge only objects of the very same mold.

    `build(e, members, objects)` emits core IR that makes one, as a `Blueprint` does. The objects are the
    operands of `allocate`, and then the contents of the members, in the order of their first stores.

    Exits compile that again for each list of members, unless there is a `maker`. That gives the address of
    `ptr make(ptr cells)`, whose cells hold `word`, the count of members, their words, and the objects.
    """

    def __init__(
        self,
        name: str,
        kinds_: int,
        header: dict[int, int],
        build: Callable[[Emitter, list[Member], list[Value]], Value],
        maker: Callable[[], int] | None = None,
        word: int = 0,
    ) -> None:
        self.name = name
        self.kinds = kinds_
        self.header = header  # By offset, what a load finds in a new object. Of a pointer: anything but null.
        self._build = build
        self._maker = maker
        self._word = word
        self._blueprints: dict[str, Blueprint] = {}

    def blueprint(self, operand_count: int, members: list[Member]) -> Blueprint:
        """For an object of which just these members are set."""
        name = f"{self.name}({' '.join([member.name for member in members])})"
        blueprint = self._blueprints.get(name)
        if blueprint is None:
            blueprint = Blueprint(name, self.kinds, partial(_build_with, self._build, members))
            ranked = sorted([(member.rank, operand_count + index) for index, member in enumerate(members)])
            blueprint.release_order = [index for _, index in ranked] + list(range(operand_count))[::-1]
            blueprint.takes_anything = True
            if self._maker is not None:
                words = [self._word, len(members), *[member.word for member in members]]
                blueprint.shared_maker = self._maker(), words
            self._blueprints[name] = blueprint
        return blueprint

    def __repr__(self) -> str:
        return self.name


def mold_of(value: Value) -> Mold:
    return cast(Mold, value.aux)


def member_of(value: Value) -> Member:
    return cast(Member, value.aux)


def _build_with(
    build: Callable[[Emitter, list[Member], list[Value]], Value],
    members: list[Member],
    e: Emitter,
    contents: list[Value],
) -> Value:
    return build(e, members, contents)


def _build_cell(e: Emitter, members: list[Member], contents: list[Value]) -> Value:
    return api.call(e, "PyCell_New", PTR, contents or [e.fn.const(PTR, 0)], heaps.ALLOCATES)


def _build_list(e: Emitter, members: list[Member], items: list[Value]) -> Value:
    made = api.call(e, "PyList_New", PTR, [e.fn.const(I64, len(items))], heaps.ALLOCATES)
    failed = fork(e, objects.is_bound(e, made), True)
    array = fields.LIST_ITEMS.load(e, made)
    for index, item in enumerate(items):
        objects.incref(e, item)
        e.store(e.offset(array, PTR.size * index), item, PTR.size, heaps.LIST_ITEM)
    join(e, [e.block, failed])
    return made


# By length. The items are the operands of `allocate`, and plain loads of them fold.
LISTS: Final[list[Mold]] = [
    Mold("list", kinds.LIST, {layout.OBJECT_SIZE: count}, _build_list) for count in range(9)
]
CELL: Final[Mold] = Mold("cell", kinds.CELL, {}, _build_cell)
CONTENTS: Final[Member] = Member("contents", 0, heaps.CELL_CONTENTS, fields.CELL_CONTENTS.address)
