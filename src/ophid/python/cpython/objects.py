"""IR for what all objects share: their kinds and their counts. Objects are `ptr`s here.

A snippet that *branches* leaves the emitter in a new block.
"""

from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.emitter import Emitter
from ophid.ir.graph import LIKELY_WEIGHT, VOLATILE, Block, Value
from ophid.ir.ops import ADD, AND, EQ, NE, OR, SGE, SUB, XOR, ZEXT
from ophid.ir.types import I64, PTR, VOID
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, integers, layout, registry, routines
from ophid.python.cpython.native import fork, join, merge


def is_null(e: Emitter, pointer: Value) -> Value:
    return e.binary(EQ, pointer, e.fn.const(PTR, 0))


def is_bound(e: Emitter, pointer: Value) -> Value:
    return e.binary(NE, pointer, e.fn.const(PTR, 0))


def has_type(e: Emitter, pointer: Value, wanted: int) -> Value:
    """Whether an object's type is that of one of these kinds, but `OTHER`. An int's range is ignored."""
    if wanted == kinds.NONE:
        return e.binary(EQ, pointer, api.pointer_to(e, None))
    actual, result = fields.TYPE.load(e, pointer), None
    for type_ in registry.types_of(wanted):
        same = e.binary(EQ, actual, api.pointer_to(e, type_))
        result = same if result is None else e.binary(OR, result, same)
    return e.fn.boolean(False) if result is None else result


def has_kinds(e: Emitter, pointer: Value, wanted: int, known: int = kinds.OBJECT) -> Value:
    """Whether a value of the `known` kinds is of the `wanted` ones.

    It branches if the value may be unbound, or if an int's range matters.
    """
    wanted &= known
    if wanted in (known, kinds.NOTHING):
        return e.fn.boolean(wanted == known)
    if wanted == kinds.UNBOUND:
        return is_null(e, pointer)
    if wanted == known & kinds.OBJECT:
        return is_bound(e, pointer)
    if wanted == kinds.NONE:
        return has_type(e, pointer, wanted)
    if known & kinds.UNBOUND:
        unbound = fork(e, is_bound(e, pointer))
        result = has_kinds(e, pointer, wanted, known & kinds.OBJECT)
        join(e, [e.block, unbound])
        return merge(e, [result, e.fn.boolean(wanted & kinds.UNBOUND != 0)])
    if wanted & kinds.OTHER:
        return e.binary(XOR, has_kinds(e, pointer, known & ~wanted, known), e.fn.boolean(True))
    if wanted & kinds.INT in (kinds.NOTHING, known & kinds.INT):
        return has_type(e, pointer, wanted)
    return _has_int_range(e, pointer, wanted, known)


def _has_int_range(e: Emitter, pointer: Value, wanted: int, known: int) -> Value:
    ends: list[Block] = []
    results: list[Value] = []
    if known & ~kinds.INT:
        results.append(has_type(e, pointer, wanted & ~kinds.INT))
        ends.append(fork(e, has_type(e, pointer, kinds.INT), wanted & ~kinds.INT == 0))
    header = integers.HEADER.load(e, pointer)
    large = fork(e, integers.is_small(e, header), True)
    if wanted & kinds.INT64 in (kinds.NOTHING, kinds.INT64):
        results.append(e.fn.boolean(wanted & kinds.INT64 != 0))
    else:
        wants_natural = e.fn.boolean(wanted & kinds.INT_NATURAL != 0)
        results.append(e.binary(XOR, integers.is_negative(e, header), wants_natural))
    ends.append(e.block)
    e.enter(large)
    found = e.binary(AND, routines.kinds_of(e, pointer), e.fn.const(I64, wanted))
    results.append(e.binary(NE, found, e.fn.const(I64, 0)))
    join(e, [*ends, large])
    return merge(e, results)


def allocated(e: Emitter, pointer: Value) -> Value:
    """No state is at hand to raise from, so the process stops if a small object finds no memory."""
    fields.TYPE.load(e, pointer).flags |= VOLATILE  # It faults on null, and takes no branch.
    return pointer


def incref(e: Emitter, pointer: Value, may_be_null: bool = False) -> None:
    """It branches only if the pointer may be null."""
    if may_be_null:
        null = fork(e, is_bound(e, pointer))
        incref(e, pointer)
        join(e, [e.block, null])
        return
    count = fields.REFERENCE_COUNT.load(e, pointer)
    step = e.pure(ZEXT, count.type, [_is_mortal(e, count)]) if layout.HAS_IMMORTALS else e.fn.const(I64, 1)
    fields.REFERENCE_COUNT.store(e, pointer, e.binary(ADD, count, step))


def decref(e: Emitter, pointer: Value, known: int = kinds.OBJECT) -> None:
    """It branches. Unless the `known` kinds are inert, it may run any code."""
    ends = [fork(e, is_bound(e, pointer))] if known & kinds.UNBOUND else []
    count = fields.REFERENCE_COUNT.load(e, pointer)
    if layout.HAS_IMMORTALS:
        ends.append(fork(e, _is_mortal(e, count)))
    count = e.binary(SUB, count, e.fn.const(count.type, 1))
    fields.REFERENCE_COUNT.store(e, pointer, count)
    ends.append(fork(e, e.binary(EQ, count, e.fn.const(count.type, 0))))
    ends[-1].preds[0].weight = LIKELY_WEIGHT
    api.call(e, "_Py_Dealloc", VOID, [pointer], ANY_EFFECTS if known & ~kinds.INERT else heaps.ALLOCATES)
    join(e, [*ends, e.block])


def decref_unless_last(e: Emitter, pointer: Value, known: int) -> list[Block]:
    """Go on where it is the last reference, which is left alone. Returns the blocks where it was dropped."""
    ends = [fork(e, is_bound(e, pointer))] if known & kinds.UNBOUND else []
    count = fields.REFERENCE_COUNT.load(e, pointer)
    last = fork(e, e.binary(NE, count, e.fn.const(count.type, 1)), True)
    _store_less(e, pointer, count)
    ends.append(e.block)
    e.enter(last)
    return ends


def decref_shared(e: Emitter, pointer: Value) -> None:
    """Drop a reference that is known not to be the last. It does not branch."""
    _store_less(e, pointer, fields.REFERENCE_COUNT.load(e, pointer))


def _store_less(e: Emitter, pointer: Value, count: Value) -> None:
    step = e.pure(ZEXT, count.type, [_is_mortal(e, count)]) if layout.HAS_IMMORTALS else e.fn.const(I64, 1)
    fields.REFERENCE_COUNT.store(e, pointer, e.binary(SUB, count, step))


def _is_mortal(e: Emitter, count: Value) -> Value:
    return e.binary(SGE, count, e.fn.const(count.type, 0))
