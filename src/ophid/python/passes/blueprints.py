"""How a `new` is allocated, when something needs the object after all."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final, cast, final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import I64, PTR, REF, Type
from ophid.python import kinds
from ophid.python.cpython import api, heaps, layout, objects
from ophid.python.cpython.native import Routines, begin_routine, fork, join


@final
class Blueprint:
    """There is one for each sort of object.

    A field is a `ref` or a raw value. `build` emits core IR that makes the object from the fields, of which
    the objects are borrowed `ptr`s. It gives a new reference, or null if there is no memory.
    It may branch. No garbage is collected meanwhile.
    """

    def __init__(self, name: str, kinds_: int, build: Callable[[Emitter, list[Value]], Value]) -> None:
        self.name = name
        self.kinds = kinds_
        self.build = build
        # Of its fields, unless that is from the last to the first.
        self.release_order: list[int] | None = None
        self.takes_anything = False  # Whether `build` only stores its fields, whatever objects they are.
        self.shared_maker: tuple[int, list[int]] | None = None  # With the words that come before the fields.
        self.about: object = None  # For whoever made it.
        self._makers: dict[str, Routines] = {}

    def maker(self, field_types: list[Type]) -> int:
        """For exits: the address of `ptr make(ptr cells)`, which has a field in each cell of eight bytes."""
        key = " ".join([type_.name for type_ in field_types])
        if key not in self._makers:
            self._makers[key] = Routines(self.name, partial(_define_maker, self, field_types))
        return self._makers[key].address("make")

    def __repr__(self) -> str:
        return self.name


def blueprint_of(value: Value) -> Blueprint:
    return cast(Blueprint, value.aux)


def _define_maker(blueprint: Blueprint, field_types: list[Type], module: Module) -> None:
    e = begin_routine(module, "make", PTR, [PTR])
    cells = e.fn.params[0]
    fields = [
        e.load(PTR if type_ is REF else type_, e.offset(cells, 8 * index), 8)
        for index, type_ in enumerate(field_types)
    ]
    e.ret([blueprint.build(e, fields)])


def _build_tuple(e: Emitter, items: list[Value]) -> Value:
    made = api.call(e, "PyTuple_New", PTR, [e.fn.const(I64, len(items))], heaps.ALLOCATES)
    failed = fork(e, objects.is_bound(e, made), True)
    for index, item in enumerate(items):
        objects.incref(e, item)
        e.store(e.offset(made, layout.TUPLE_ITEMS + 8 * index), item, 8, heaps.IMMUTABLE)
    join(e, [e.block, failed])
    return made


TUPLE: Final = Blueprint("tuple", kinds.TUPLE, _build_tuple)  # Its fields are its items.
TUPLE.takes_anything = True
