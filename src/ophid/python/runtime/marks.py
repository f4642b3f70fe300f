"""Marking a function, which gives it the native entry; and what that entry calls when it needs Python."""

from __future__ import annotations

import ctypes
import os
import sys
from _thread import allocate_lock, get_ident
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import Any, Final, final
from weakref import WeakValueDictionary

from ophid.python.bytecode import records
from ophid.python.bytecode.profile import Profile
from ophid.python.runtime.function_type import NEEDS_SUBCLASS
from ophid.python.runtime.natives import routine
from ophid.python.runtime.tampering import patched_name
from ophid.python.runtime.tiers import Tier

_CO_OPTIMIZED: Final = 0x1
_CO_NESTED: Final = 0x10
_SUSPENDS: Final = 0x20 | 0x80 | 0x100 | 0x200  # CO_GENERATOR and the three kinds of coroutine.
_WRAPPED_IF_EXACT: Final = ("__new__", "__init_subclass__", "__class_getitem__")  # By `type`, implicitly.

_BUSY_WAIT: Final = 1000  # Passes of a gate, while the compiler cannot run.
_REMADE_KEPT: Final = 32

Key = tuple[int, int]

_tiers: Final[WeakValueDictionary[Key, Tier]] = WeakValueDictionary()
# A nested function that is decorated anew on each call of its parent would otherwise start afresh each time.
_nested_keys: Final[deque[Key]] = deque(maxlen=_REMADE_KEPT)
_remade: Final[deque[Tier]] = deque(maxlen=_REMADE_KEPT)

_compiling = allocate_lock()
_busy_threads: Final[set[int]] = set()


@final
class Mark(dict[str, Any]):
    """A marked function's `__dict__`. Only there can it own its tier in a way that the collector sees."""

    __slots__ = ("tier",)

    def __init__(self, attributes: Any = (), tier: Tier | None = None) -> None:
        super().__init__(attributes)
        self.tier = _NO_TIER if tier is None else tier

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())


_NO_TIER: Final = Tier(compile("", "", "exec"), {}, 0)


def why_unmarkable(code: CodeType) -> str:
    if code.co_flags & _SUSPENDS:
        return "it is a generator or a coroutine"
    if NEEDS_SUBCLASS and code.co_name in _WRAPPED_IF_EXACT:
        return f"CPython 3.11 needs {code.co_name} to be a plain function"
    return ""


def mark(function: FunctionType, threshold: int) -> None:
    code = function.__code__
    if why_unmarkable(code):
        return
    tier = tier_of(function)
    if tier is None or tier.threshold != threshold:
        tier = _new_tier(code, function.__globals__, threshold)
        if code.co_flags & _CO_NESTED:
            key = id(code), id(function.__globals__)
            if key in _nested_keys:
                _remade.append(tier)
            _nested_keys.append(key)
    _attach(function, tier)


def tier_of(function: FunctionType) -> Tier | None:
    """Its own, or else that of another closure of its code."""
    own = _own_tier(function)
    if own is not None and own.is_for(function):
        return own
    return _tiers.get((id(function.__code__), id(function.__globals__)))


def _own_tier(function: FunctionType) -> Tier | None:
    attributes = function.__dict__
    return attributes.tier if type(attributes) is Mark else None


def _new_tier(code: CodeType, globals_: dict[str, Any], threshold: int) -> Tier:
    tier = _tiers[id(code), id(globals_)] = Tier(code, globals_, threshold)
    return tier


def _attach(function: FunctionType, tier: Tier) -> None:
    if _own_tier(function) is not tier:
        function.__dict__ = Mark(function.__dict__, tier)
    if not tier.is_given_up:
        _switch("mark")(function)


@cache
def _switch(name: str) -> Callable[[FunctionType], object]:
    return ctypes.PYFUNCTYPE(None, ctypes.py_object)(routine(name))


# The rest is called from native code. Whatever it raises, the program gets.


def prepare(function: FunctionType) -> None:
    """Before a first call, and when the function is no longer what its tier is for."""
    if patched_name():
        return
    tier = _own_tier(function)
    if tier is not None and not tier.is_for(function) and not why_unmarkable(function.__code__):
        mark(function, tier.threshold)
        tier = _own_tier(function)
    if tier is None or tier.is_given_up or not tier.is_for(function):
        _switch("unmark")(function)
    elif get_ident() not in _busy_threads:
        _busy_threads.add(get_ident())
        try:
            tier.nested = [_nested_tier(code, tier) for code in _functions_in(tier.code)]
            tier.prepare()
        finally:
            _busy_threads.discard(get_ident())


def _functions_in(code: CodeType) -> Iterator[CodeType]:
    """With the methods of its classes."""
    pending = [code]
    while pending:
        for constant in pending.pop().co_consts:
            if type(constant) is CodeType and not constant.co_flags & _CO_OPTIMIZED:
                pending.append(constant)
            elif type(constant) is CodeType and not why_unmarkable(constant):
                yield constant


def _nested_tier(code: CodeType, parent: Tier) -> Tier:
    return _tiers.get((id(code), id(parent.globals))) or _new_tier(code, parent.globals, parent.threshold)


def mark_defined(function: FunctionType) -> None:
    """A shadow has just made it."""
    if patched_name():
        return
    code = function.__code__
    tier = _tiers.get((id(code), id(function.__globals__)))
    if tier is not None:
        _attach(function, tier)
    elif not code.co_flags & _CO_OPTIMIZED and not sys._getframe(1).f_code.co_flags & _CO_OPTIMIZED:
        # The body of one of a script's classes. It is run past the entry, but can still report its methods.
        shadow = Profile(code).shadow
        shadow.words[records.DEFINED] = routine("defined")
        function.__code__ = shadow.code


def knock(function: FunctionType, tier: Tier, site: int) -> None:
    """A gate has been waited at for long enough, or an exit of its unit has got hot."""
    lock = _compiling
    if patched_name() or get_ident() in _busy_threads or not lock.acquire(blocking=False):
        tier.wait(site, _BUSY_WAIT)
        return
    try:
        _busy_threads.add(get_ident())
        tier.respond(function, site, _recruit, tier_of)
    finally:
        _busy_threads.discard(get_ident())
        lock.release()


def _recruit(caller: Tier) -> bool:
    """Mark what it calls, directly or not, so that there is feedback to inline with. True if any is new."""
    found = False
    seen, pending = {id(caller)}, [caller]
    while pending:
        profile = pending.pop().profile
        for callee in profile.callees() if profile else []:
            if not isinstance(callee, FunctionType) or _is_ours(callee) or why_unmarkable(callee.__code__):
                continue
            tier = tier_of(callee)
            if tier is None:
                tier = _new_tier(callee.__code__, callee.__globals__, caller.callee_threshold)
                tier.callee_threshold = tier.threshold
                found = True
            if _own_tier(callee) is None:
                _attach(callee, tier)
            if id(tier) not in seen:
                seen.add(id(tier))
                pending.append(tier)
    return found


def _is_ours(function: FunctionType) -> bool:
    return function.__code__.co_filename.startswith(_PACKAGE)


_PACKAGE: Final = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


def _forget_other_threads() -> None:
    global _compiling
    _compiling = allocate_lock()
    _busy_threads.intersection_update({get_ident()})


os.register_at_fork(after_in_child=_forget_other_threads)
