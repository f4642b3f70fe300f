"""What the translator calls. Each function may decline, by returning None (or False) or raising `Declined`."""

from __future__ import annotations

from ophid.ir.graph import Value
from ophid.python.translate.builder import Builder, Operand


def unary(b: Builder, operator: str, operand: Operand) -> Value | None:
    raise NotImplementedError


def binary(b: Builder, operator: str, left: Operand, right: Operand) -> Value | None:
    """Also for `+=` and the like: only immutable operands have a path."""
    raise NotImplementedError


def compare(b: Builder, comparison: int, left: Operand, right: Operand) -> Value | None:
    """`comparison` is Py_LT to Py_GE. The result is a `box`."""
    raise NotImplementedError


def contains(b: Builder, item: Operand, container: Operand) -> Value | None:
    """The `i1` of `item in container`."""
    raise NotImplementedError


def truth(b: Builder, operand: Operand) -> Value | None:
    """An `i1`."""
    raise NotImplementedError


def load_item(b: Builder, container: Operand, key: Operand) -> Value | None:
    raise NotImplementedError


def store_item(b: Builder, container: Operand, key: Operand, item: Operand) -> bool:
    raise NotImplementedError


def load_attribute(b: Builder, owner: Operand, name: str) -> Value | None:
    raise NotImplementedError


def call(b: Builder, callee: object, args: list[Operand]) -> Value | None:
    """A call without keywords of a builtin, a type, a ufunc, or a method descriptor with `self` first."""
    raise NotImplementedError


def append(b: Builder, target: Value, item: Value) -> None:
    """LIST_APPEND, whose target is known to be a list. It never declines."""
    raise NotImplementedError


def unpack(b: Builder, operand: Operand, count: int) -> list[Value] | None:
    """The items, first first."""
    raise NotImplementedError


def get_iter(b: Builder, operand: Operand) -> Value | None:
    """A `new`."""
    raise NotImplementedError


def resume_iterator(b: Builder, operand: Operand) -> Value | None:
    """The `new` that stands for a real iterator which only the loop refers to."""
    raise NotImplementedError


def has_next(b: Builder, iterator: Value) -> Value:
    """An `i1`. `iterator` is a `new`."""
    raise NotImplementedError


def step(b: Builder, iterator: Value) -> tuple[Value, Value]:
    """The item, and the iterator that follows."""
    raise NotImplementedError
