"""Which kinds can be held as raw numbers, and what to call kinds in messages."""

from typing import Final

from ophid.ir.types import Type
from ophid.python import kinds as k
from ophid.python.cpython import numbers, registry

_RAW_GROUPS: Final = (k.INT64, k.UINT64, k.FLOAT, k.BOOL)


def raw_kinds(seen: int) -> int:
    """All the kinds of the one raw form that holds these, or NOTHING."""
    for group in _RAW_GROUPS:
        if k.within(seen, group):
            return group
    return seen if k.within(seen, k.NP_SCALAR) and seen.bit_count() == 1 else k.NOTHING


def raw_type(kinds: int) -> Type | None:
    """The type that `box` and `unbox` use for these kinds, if they have one raw form."""
    if kinds == k.FLOAT | k.NP_FLOAT64:
        return numbers.raw_type(k.FLOAT)
    return numbers.raw_type(kinds) if raw_kinds(kinds) else None


_descriptions: Final = {k.UNBOUND: "unbound", k.OBJECT: "bound"}


def describe(kinds: int) -> str:
    """To follow "a value was not"."""
    words = _descriptions.get(kinds)
    if words is None:
        names = " or ".join(dict.fromkeys([type_.__name__ for type_ in registry.types_of(kinds)]))
        words = "of a type seen before" if kinds & k.OTHER else f"of type {names}"
        if kinds & k.INT and kinds & k.INT != k.INT:
            words += " within the range seen before"
        _descriptions[kinds] = words
    return words
