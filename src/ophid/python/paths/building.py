"""Steps for blueprints. Each takes over the references that it is given, and passes a null on."""

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import api, heaps, objects
from ophid.python.cpython.native import fork, join, merge
from ophid.python.paths import raw


def new_int(e: Emitter, number: Value) -> Value:
    return api.call(e, "PyLong_FromLong", PTR, [number], heaps.ALLOCATES)


def consume(e: Emitter, owned: Value, function: str, others: list[Value]) -> Value:
    """The result of a C function, which must keep `owned` alive if freeing that could run code."""
    missing = fork(e, objects.is_bound(e, owned), True)
    result = api.call(e, function, PTR, [owned, *others], heaps.ALLOCATES)
    objects.decref(e, owned, kinds.RANGE)
    join(e, [e.block, missing])
    return merge(e, [result, owned])


def construct(e: Emitter, type_: type, args: list[Value]) -> Value:
    """An instance of a built-in type, which likewise keeps its arguments alive."""
    vector, null = e.slot(8 * len(args), 8), e.fn.const(PTR, 0)
    are_present = e.fn.boolean(True)
    for index, arg in enumerate(args):
        e.store(e.offset(vector, 8 * index), arg, 8)
        are_present = raw.both(e, are_present, objects.is_bound(e, arg))
    missing = fork(e, are_present, True)
    made = api.call(
        e, "PyObject_Vectorcall", PTR, [api.pointer_to(e, type_), vector, raw.word(e, len(args)), null]
    )
    join(e, [e.block, missing])
    made = merge(e, [made, null])
    for arg in args:
        objects.decref(e, arg, kinds.INERT)
    return made
