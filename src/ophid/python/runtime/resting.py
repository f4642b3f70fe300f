"""Lukewarm functions of a big program rest: they get their own code back, since counting would slow them.

Each time that the process has run twice as long, they count again.
"""

from builtins import id, max, type  # noqa: UP029  # A program may patch them later.
from time import process_time
from types import CodeType, FunctionType
from weakref import WeakKeyDictionary

from ophid.python.cpython import layout, memory

_PASS_SECONDS = 15e-9  # What a counter costs.
_ALLOWANCE = 0.003  # Seconds of counting that need no justification,
_SHARE = 0.002  # and the share of the process's time that adds to them.
_LEAST_HORIZON = 1.0  # Seconds.

copies: WeakKeyDictionary[FunctionType, tuple[CodeType, CodeType]] = WeakKeyDictionary()  # With the original.
_passes = 0
_wake_at = 0.0


def is_too_slow(passes: int, seconds: float, missing: int) -> bool:
    """Whether a counter that has just taken so long to run out should stop, with so many passes to go."""
    global _passes
    _passes += passes
    elapsed = process_time()
    if copies and elapsed > _wake_at:
        _wake_all()
    is_costly = _passes * _PASS_SECONDS > _ALLOWANCE + _SHARE * elapsed
    return is_costly and missing * seconds > passes * max(_LEAST_HORIZON, elapsed)


def rest(function: FunctionType, original: CodeType) -> None:
    global _wake_at
    if not copies:
        _wake_at = 2 * max(_LEAST_HORIZON, process_time())
    copies[function] = function.__code__, original
    function.__code__ = original
    if layout.MINOR >= 13:  # Or else CPython would never again specialise a call of it.
        version = memory.read_int32(id(original) + layout.CODE_VERSION)
        memory.write_int32(id(function) + layout.FUNCTION_VERSION, version)


def _wake_all() -> None:
    while True:
        try:
            function, (copy, original) = copies.popitem()
        except KeyError:  # Asking first would be a race with other threads, and with the collector.
            return
        if function.__code__ is original and type(function.__dict__) is dict:  # Or else it has a `Mark`.
            function.__code__ = copy
