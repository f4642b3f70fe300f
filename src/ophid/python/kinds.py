"""Kinds: sets of exact types, as bits of one integer. They are the feedback, and the lattice of inference.

A subclass is never its base: it is `OTHER`. An `int` is split by range, which decides how it can be held.
"""

from typing import Final

NOTHING: Final = 0  # No value has been seen, or none can arrive.

UNBOUND: Final = 1 << 0  # An empty slot.
NONE: Final = 1 << 1
BOOL: Final = 1 << 2
INT_NEGATIVE: Final = 1 << 3  # From -2**63 to -1.
INT_NATURAL: Final = 1 << 4  # From 0 to 2**63 - 1.
INT_HIGH: Final = 1 << 5  # From 2**63 to 2**64 - 1.
INT_BIG: Final = 1 << 6  # Any other.
FLOAT: Final = 1 << 7

NP_BOOL: Final = 1 << 8
NP_INT8: Final = 1 << 9
NP_INT16: Final = 1 << 10
NP_INT32: Final = 1 << 11
NP_INT64: Final = 1 << 12
NP_UINT8: Final = 1 << 13
NP_UINT16: Final = 1 << 14
NP_UINT32: Final = 1 << 15
NP_UINT64: Final = 1 << 16
NP_FLOAT32: Final = 1 << 17
NP_FLOAT64: Final = 1 << 18
NDARRAY: Final = 1 << 19

STR: Final = 1 << 20
BYTES: Final = 1 << 21
BYTEARRAY: Final = 1 << 22
ARRAY: Final = 1 << 23  # `array.array`.
LIST: Final = 1 << 24
TUPLE: Final = 1 << 25
DICT: Final = 1 << 26
SET: Final = 1 << 27
RANGE: Final = 1 << 28
SLICE: Final = 1 << 29

RANGE_ITERATOR: Final = 1 << 30
LIST_ITERATOR: Final = 1 << 31
TUPLE_ITERATOR: Final = 1 << 32
BYTES_ITERATOR: Final = 1 << 33

FUNCTION: Final = 1 << 34
BUILTIN: Final = 1 << 35
METHOD: Final = 1 << 36
MODULE: Final = 1 << 37
CELL: Final = 1 << 38
OTHER: Final = 1 << 39

INT64: Final = INT_NEGATIVE | INT_NATURAL
UINT64: Final = INT_NATURAL | INT_HIGH
INT: Final = INT64 | INT_HIGH | INT_BIG
NP_SIGNED: Final = NP_INT8 | NP_INT16 | NP_INT32 | NP_INT64
NP_UNSIGNED: Final = NP_UINT8 | NP_UINT16 | NP_UINT32 | NP_UINT64
NP_FLOAT: Final = NP_FLOAT32 | NP_FLOAT64
NP_SCALAR: Final = NP_BOOL | NP_SIGNED | NP_UNSIGNED | NP_FLOAT
NUMBER: Final = BOOL | INT | FLOAT | NP_SCALAR
OBJECT: Final = (OTHER << 1) - 1 - UNBOUND
ANYTHING: Final = OBJECT | UNBOUND

# Freeing one of these runs no Python code, and frees nothing that might.
INERT: Final = UNBOUND | NONE | NUMBER | STR | BYTES | BYTEARRAY | RANGE | RANGE_ITERATOR | BYTES_ITERATOR


def within(kinds: int, allowed: int) -> bool:
    """Whether something has been seen, and all of it is allowed."""
    return kinds != NOTHING and kinds & ~allowed == 0


def whole_types(kinds: int) -> int:
    """With every `int`, if there is any: for a test of types that need not look at ranges."""
    return kinds | INT if kinds & INT else kinds
