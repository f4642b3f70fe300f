"""How the objects that belong to classes are made, when something needs one after all."""

from __future__ import annotations

from functools import partial
from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import api, heaps, instance_routines, instances, layout, objects
from ophid.python.cpython.native import fork, join
from ophid.python.cpython.shapes import Place, Shape
from ophid.python.passes.blueprints import Blueprint
from ophid.python.passes.molds import Member, Mold


def member_at(place: Place) -> Member:
    locate = partial(_locate, place)
    note = partial(_note_first_store, place) if place.index >= 0 else None
    return Member(place.name, place.rank, place.heap, locate, note, instance_routines.word_for(place))


def _locate(place: Place, e: Emitter, owner: Value) -> Value:
    return instances.address_of(e, owner, place)


def _note_first_store(place: Place, e: Emitter, owner: Value) -> None:
    instances.note_first_store(e, owner, place)


def mold_for(shape: Shape) -> Mold:
    build = partial(_build_instance, shape)
    header = instances.header_of(shape)
    return Mold(shape.name, kinds.OTHER, header, build, instance_routines.maker, id(shape.class_))


def _build_instance(shape: Shape, e: Emitter, members: list[Member], contents: list[Value]) -> Value:
    places = [instance_routines.place_for(member.name, member.word) for member in members]
    made = instances.allocate(e, shape, places, heaps.ALLOCATES)
    if places:
        failed = fork(e, objects.is_bound(e, made), True)
        addresses = [instances.address_of(e, made, place) for place in places]
        for index, place in enumerate(places):
            objects.incref(e, contents[index])
            e.store(addresses[index], contents[index], 8, place.heap)
        join(e, [e.block, failed])
    return made


def _build_method(e: Emitter, parts: list[Value]) -> Value:
    return api.call(e, "PyMethod_New", PTR, parts, heaps.ALLOCATES)


def _build_super(e: Emitter, parts: list[Value]) -> Value:
    args = [api.pointer_to(e, super), *parts, e.fn.const(PTR, 0)]
    return api.call(e, "PyObject_CallFunctionObjArgs", PTR, args, heaps.ALLOCATES)


def _build_named_tuple(e: Emitter, parts: list[Value]) -> Value:
    count = e.fn.const(I64, len(parts) - 1)
    made = api.call(e, "PyType_GenericAlloc", PTR, [parts[0], count], heaps.ALLOCATES)
    failed = fork(e, objects.is_bound(e, made), True)
    if layout.MINOR >= 14:  # Its hash is not known yet.
        e.store(e.offset(made, layout.TUPLE_ITEMS - 8), e.fn.const(I64, -1), 8, heaps.IMMUTABLE)
    for index, item in enumerate(parts[1:]):
        objects.incref(e, item)
        e.store(e.offset(made, layout.TUPLE_ITEMS + 8 * index), item, 8, heaps.IMMUTABLE)
    join(e, [e.block, failed])
    return made


BOUND_METHOD: Final = Blueprint("method", kinds.METHOD, _build_method)  # A function, and its `self`.
SUPER: Final = Blueprint("super", kinds.OTHER, _build_super)  # A class, and an instance of it.
NAMED_TUPLE: Final = Blueprint("named_tuple", kinds.OTHER, _build_named_tuple)  # Its class, and its items.
