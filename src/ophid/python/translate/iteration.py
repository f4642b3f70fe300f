"""Iterators and unpacking. A fast path's iterator is a `new`, and each step replaces it by another."""

from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode.opcodes import ITERATOR_SLOTS
from ophid.python.cpython import heaps, objects
from ophid.python.ops import NEW
from ophid.python.paths import entry as paths
from ophid.python.translate.builder import Builder
from ophid.python.translate.operators import listed

_PLAIN_ITERATORS: Final = (
    kinds.RANGE_ITERATOR | kinds.LIST_ITERATOR | kinds.TUPLE_ITERATOR | kinds.BYTES_ITERATOR
)


def fast_get_iterator(b: Builder) -> list[Value] | None:
    operand = b.operands()[0]
    if (
        operand.value.op is NEW
        and kinds.within(operand.known, _PLAIN_ITERATORS)
        and b.is_temporary(operand.value)
    ):
        return [operand.value]
    return listed(paths.get_iter(b, operand))


def get_iterator(b: Builder) -> list[Value]:
    return [b.take(b.open_call("PyObject_GetIter", PTR, b.frame.top(1)))]


def fast_unpack(b: Builder) -> list[Value] | None:
    items = paths.unpack(b, b.operands()[0], b.instruction.arg)
    return None if items is None else items[::-1]


@final
class Step:
    """FOR_ITER, in three parts: before the branch on `has_item`, and on either side of it."""

    def __init__(self, b: Builder) -> None:
        self.iterator = b.frame.slots[-ITERATOR_SLOTS]
        self.pointer: Value | None = None  # What a real iterator returned.
        if self.iterator.op is NEW:
            self.has_item = paths.has_next(b, self.iterator)
        else:
            plain = b.attempt(_check_plain)
            if plain is not None:
                self.pointer = b.call("PyIter_Next", PTR, [plain])
            else:
                self.pointer = b.open_call("PyIter_Next", PTR, [self.iterator])
            self.has_item = objects.is_bound(b.ir, self.pointer)

    def push_item(self, b: Builder) -> None:
        if self.pointer is None:
            item, b.frame.slots[-ITERATOR_SLOTS] = paths.step(b, self.iterator)
        else:
            item = b.adopt(self.pointer)
        b.frame.slots.append(item)

    def end(self, b: Builder) -> None:
        if self.pointer is not None:
            b.throw_unless(objects.is_null(b.ir, b.call("PyErr_Occurred", PTR, [], heaps.THREAD.read)))
        b.let_go(b.frame.pop(ITERATOR_SLOTS))


def _check_plain(b: Builder) -> Value | None:
    operand = b.watched(b.frame.slots[-ITERATOR_SLOTS], 0)
    return b.check(operand, operand.kinds) if kinds.within(operand.kinds, _PLAIN_ITERATORS) else None
