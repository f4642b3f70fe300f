"""Iterators and unpacking. A fast path's iterator is a `new`, and each step replaces it by another."""

from collections import deque
from collections.abc import Iterable
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import AND, XOR
from ophid.ir.types import I1, I64, PTR
from ophid.python import kinds
from ophid.python.bytecode.opcodes import ITERATOR_SLOTS
from ophid.python.cpython import fields, heaps, objects
from ophid.python.kernels import unpacking
from ophid.python.ops import NEW
from ophid.python.paths import entry as paths
from ophid.python.paths.cursors import is_cursor
from ophid.python.paths.methods import name_of
from ophid.python.paths.owners import class_of, exactly
from ophid.python.translate.builder import Builder
from ophid.python.translate.operators import listed
from ophid.python.translate.suspended import stop_of, unnumbered

_PLAIN_ITERATORS: Final = (
    kinds.RANGE_ITERATOR | kinds.LIST_ITERATOR | kinds.TUPLE_ITERATOR | kinds.BYTES_ITERATOR
)
_SAMPLES: Final[list[Iterable[object]]] = [
    *({}, {}.values(), {}.items(), set(), deque(), "", "\xe9", bytearray()),
    *(reversed([]), reversed(deque()), reversed({}), reversed({}.values()), reversed({}.items())),
]
_OTHER_PLAIN_ITERATORS: Final = {id(type(iter(sample))) for sample in _SAMPLES}
_PLAIN_ITERABLES: Final = _OTHER_PLAIN_ITERATORS | {id(type(sample)) for sample in _SAMPLES}
_COMBINATORICS: Final = [  # They have read all their inputs already.
    f"itertools.{name}"
    for name in ("product", "permutations", "combinations", "combinations_with_replacement")
]
_COUNTED_IN_ERRORS: Final = kinds.LIST | kinds.TUPLE | kinds.DICT


def fast_get_iterator(b: Builder) -> list[Value] | None:
    operand = b.operands()[0]
    if stop_of(unnumbered(operand.value)) is not None:
        return [operand.value]
    if (
        operand.value.op is NEW
        and kinds.within(operand.known, _PLAIN_ITERATORS)
        and b.is_temporary(operand.value)
    ):
        return [operand.value]
    return listed(paths.get_iter(b, operand))


def get_plain_iterator(b: Builder) -> list[Value] | None:
    operand = b.operands()[0]
    class_ = class_of(b, operand)
    if class_ is None or id(class_) not in _PLAIN_ITERABLES:
        return None
    return [b.take(b.call("PyObject_GetIter", PTR, [exactly(b, operand, class_)], heaps.MAKES_CONTAINER))]


def get_iterator(b: Builder) -> list[Value]:
    return [b.take(b.open_call("PyObject_GetIter", PTR, b.frame.top(1)))]


def fast_unpack(b: Builder) -> list[Value] | None:
    items = paths.unpack(b, b.operands()[0], b.instruction.arg)
    return None if items is None else items[::-1]


def fast_unpack_star(b: Builder) -> list[Value]:
    return paths.unpack_star(b, b.operands()[0], b.instruction.arg & 255, b.instruction.arg >> 8)[::-1]


def unpack(b: Builder) -> list[Value] | None:
    """CPython has other words for what has no `__iter__`, and for a list, a tuple or a dict."""
    e, operand, count = b.ir, b.operands()[0], b.instruction.arg
    if operand.kinds & _COUNTED_IN_ERRORS:
        return None
    iterates = objects.is_bound(e, fields.TYPE_ITER.load(e, fields.TYPE.load(e, b.address_of(operand.value))))
    is_uncounted = e.binary(XOR, b.has_kinds(operand.value, _COUNTED_IN_ERRORS), b.fn.boolean(True))
    b.guard(e.binary(AND, iterates, is_uncounted), "iterable", "another type of object was unpacked")
    cells = b.scratch(count)
    args = [operand.value, b.fn.const(I64, count), cells, b.constant(unpacking.complaints(count))]
    b.throw_unless(b.open_call_to(b.fn.const(PTR, unpacking.unpack.address), I1, args))
    return [b.adopt(e.load(PTR, e.offset(cells, 8 * index), 8, heaps.FRAME)) for index in range(count)][::-1]


@final
class Step:
    """FOR_ITER, in three parts: before the branch on `has_item`, and on either side of it."""

    def __init__(self, b: Builder) -> None:
        self.iterator = b.frame.slots[-ITERATOR_SLOTS]
        self.pointer: Value | None = None  # What a real iterator returned.
        if is_cursor(self.iterator):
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
    class_ = class_of(b, operand) if operand.kinds == kinds.OTHER else None
    if class_ is not None and (id(class_) in _OTHER_PLAIN_ITERATORS or name_of(class_) in _COMBINATORICS):
        return exactly(b, operand, class_)
    return b.check(operand, operand.kinds) if kinds.within(operand.kinds, _PLAIN_ITERATORS) else None
