"""The rare or long cases of the snippets, out of line. None runs Python code."""

from typing import Final

from ophid.ir.effects import NO_EFFECTS, Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import ADD, AND, EQ, LSHR, NE, OR, PTRADD, SELECT, SHL, SUB, UGT, ULE, ULT
from ophid.ir.types import I64, PTR, Type
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, integers, layout, registry
from ophid.python.cpython.native import Routines, begin_routine, fork, join, merge

_READS_NUMBER: Final = Effects([heaps.OBJECT_TYPE, heaps.IMMUTABLE], [])


def kinds_of(e: Emitter, pointer: Value) -> Value:
    """The one kind of an object, or `UNBOUND` for null, as an `i64`."""
    return _call(e, "kinds_of", I64, [pointer], _READS_NUMBER)


def low_bits(e: Emitter, number: Value) -> Value:
    """The low 64 bits of any `int`, in two's complement."""
    return _call(e, "low_bits", I64, [number], _READS_NUMBER)


def look_up(e: Emitter, address: Value) -> Value:
    """What the registry's table has for an address."""
    return _call(e, "look_up", I64, [address], NO_EFFECTS)


def new_scalar(e: Emitter, scalar_type: Value, bits: Value) -> Value:
    """A new NumPy scalar, or null if there is no memory."""
    return _call(e, "new_scalar", PTR, [scalar_type, bits], heaps.ALLOCATES)


def _call(e: Emitter, name: str, result: Type, args: list[Value], effects: Effects) -> Value:
    return api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address(name)), result, args, effects)


def _define(module: Module) -> None:
    e = begin_routine(module, "look_up", I64, [I64])
    e.ret([_search_table(e, e.fn.params[0])])
    e = begin_routine(module, "low_bits", I64, [PTR])
    _return_low_bits(e, e.fn.params[0])
    e = begin_routine(module, "kinds_of", I64, [PTR])
    _return_kind(e, e.fn.params[0])
    e = begin_routine(module, "new_scalar", PTR, [PTR, I64])
    _return_new_scalar(e, *e.fn.params)


def _search_table(e: Emitter, address: Value) -> Value:
    const = e.fn.const
    first = e.binary(LSHR, address, const(I64, registry.HASH_SHIFT))
    join(e, [e.block])
    top, index = e.block, merge(e, [first])
    offset = e.binary(SHL, e.binary(AND, index, const(I64, registry.TABLE_ENTRIES - 1)), const(I64, 4))
    entry = e.pure(PTRADD, PTR, [const(PTR, registry.TABLE_ADDRESS), offset])
    key = e.load(I64, entry, 8)
    found = fork(e, e.binary(AND, e.binary(NE, key, address), e.binary(NE, key, const(I64, 0))))
    index.add_arg(e.binary(ADD, index, const(I64, 1)))
    e.jump(top)
    e.enter(found)
    return e.load(I64, e.offset(entry, 8), 8)


def _low_magnitude(e: Emitter, number: Value, count: Value) -> Value:
    """The low 64 bits of the absolute value."""
    magnitude = e.fn.const(I64, 0)
    ends, magnitudes = [], []
    for index in range(3):
        ends.append(fork(e, e.binary(UGT, count, e.fn.const(I64, index))))
        magnitudes.append(magnitude)
        shift = e.fn.const(I64, index * layout.DIGIT_BITS)
        magnitude = e.binary(OR, magnitude, e.binary(SHL, integers.digit(e, number, index), shift))
    join(e, [*ends, e.block])
    return merge(e, [*magnitudes, magnitude])


def _return_low_bits(e: Emitter, number: Value) -> None:
    header = integers.HEADER.load(e, number)
    magnitude = _low_magnitude(e, number, integers.digit_count(e, header))
    negated = e.binary(SUB, e.fn.const(I64, 0), magnitude)
    e.ret([e.pure(SELECT, I64, [integers.is_negative(e, header), negated, magnitude])])


def _return_kind(e: Emitter, pointer: Value) -> None:
    bound = fork(e, e.binary(EQ, pointer, e.fn.const(PTR, 0)))
    e.ret([e.fn.const(I64, kinds.UNBOUND)])
    e.enter(bound)
    type_address = e.load(I64, fields.TYPE.address(e, pointer), 8)
    not_int = fork(e, e.binary(EQ, type_address, e.fn.const(I64, id(int))))
    _return_int_kind(e, pointer)
    e.enter(not_int)
    e.ret([_search_table(e, type_address)])


def _return_int_kind(e: Emitter, number: Value) -> None:
    def word(value: int) -> Value:
        return e.fn.const(I64, value)

    def choose(condition: Value, if_true: Value, if_false: Value) -> Value:
        return e.pure(SELECT, I64, [condition, if_true, if_false])

    header = integers.HEADER.load(e, number)
    count, is_negative = integers.digit_count(e, header), integers.is_negative(e, header)
    long = fork(e, e.binary(ULT, count, word(3)))
    e.ret([choose(is_negative, word(kinds.INT_NEGATIVE), word(kinds.INT_NATURAL))])

    e.enter(long)
    top_fits = e.binary(ULT, integers.digit(e, number, 2), word(1 << 64 - 2 * layout.DIGIT_BITS))
    fits = e.binary(AND, e.binary(EQ, count, word(3)), top_fits)
    magnitude, big = _low_magnitude(e, number, count), word(kinds.INT_BIG)
    negative = choose(e.binary(ULE, magnitude, word(2**63)), word(kinds.INT_NEGATIVE), big)
    positive = choose(e.binary(ULT, magnitude, word(2**63)), word(kinds.INT_NATURAL), word(kinds.INT_HIGH))
    e.ret([choose(fits, choose(is_negative, negative, positive), big)])


def _return_new_scalar(e: Emitter, scalar_type: Value, bits: Value) -> None:
    allocate = fields.TYPE_ALLOC.load(e, scalar_type)
    scalar = api.call_pointer(e, allocate, PTR, [scalar_type, e.fn.const(I64, 0)])
    failed = fork(e, e.binary(NE, scalar, e.fn.const(PTR, 0)))
    e.store(e.offset(scalar, layout.SCALAR_VALUE), bits, 8)
    join(e, [e.block, failed])
    e.ret([scalar])


_ROUTINES: Final = Routines("objects", _define)
