"""What the translator calls. Each function declines by raising `Declined`."""

from ophid.ir.graph import Value
from ophid.python import kinds
from ophid.python.paths import complexes, methods, ndarrays
from ophid.python.paths.calls import call
from ophid.python.paths.cursors import cursor_of, new_iterator
from ophid.python.paths.items import contains, delete_item, load_item, store_item, unpack, unpack_star
from ophid.python.paths.iteration import get_iter
from ophid.python.paths.lists import append
from ophid.python.paths.operators import binary, compare, truth, unary
from ophid.python.paths.resuming import resume_iterator
from ophid.python.translate.builder import Builder, Operand

__all__ = [
    "append",
    "binary",
    "call",
    "compare",
    "contains",
    "delete_item",
    "get_iter",
    "has_next",
    "load_attribute",
    "load_item",
    "resume_iterator",
    "step",
    "store_item",
    "truth",
    "unary",
    "unpack",
    "unpack_star",
]


def load_attribute(b: Builder, owner: Operand, name: str) -> Value:
    if complexes.is_complex(b, owner):
        return complexes.load_attribute(b, owner, name)
    return (ndarrays.load_attribute if owner.kinds == kinds.NDARRAY else methods.bind)(b, owner, name)


def has_next(b: Builder, iterator: Value) -> Value:
    """An `i1`. `iterator` is a `new`."""
    cursor = cursor_of(iterator)
    assert cursor is not None
    return cursor.has_next(b, iterator.args)


def step(b: Builder, iterator: Value) -> tuple[Value, Value]:
    """The item, and the iterator that follows."""
    cursor = cursor_of(iterator)
    assert cursor is not None
    item, parts = cursor.step(b, iterator.args)
    return item, new_iterator(b, cursor, parts)
