"""Marking a function, which gives it the native entry; and what that entry calls when it needs Python."""

from __future__ import annotations

import ctypes
import os
import sys
import weakref
from collections import deque
from collections.abc import Callable
from functools import cache
from time import thread_time
from types import CodeType, FunctionType
from typing import Any, Final, final

from ophid.python import api
from ophid.python.bytecode.profile import Profile
from ophid.python.runtime import policy as policies
from ophid.python.runtime.counters import (
    CO_NESTED,
    CO_OPTIMIZED,
    Counter,
    can_suspend,
    counter_of,
    original_of,
)
from ophid.python.runtime.natives import routine
from ophid.python.runtime.policy import Policy
from ophid.python.runtime.tampering import patched_name
from ophid.python.runtime.tiers import Tier
from ophid.python.runtime.turns import Turn

_BUSY_WAIT: Final = 1000  # Passes of a gate, while the compiler cannot run.
_CALLEE_PATIENCE: Final = 2  # Times the threshold, since the caller will probably take it in first.
_THRIFTY_PATIENCE: Final = 10
_REMADE_KEPT: Final = 32

Key = tuple[int, int]

_tiers: Final[weakref.WeakValueDictionary[Key, Tier]] = weakref.WeakValueDictionary()
# A nested function that is decorated anew on each call of its parent would otherwise start afresh each time.
_nested_keys: Final[deque[Key]] = deque(maxlen=_REMADE_KEPT)
_remade: Final[deque[Tier]] = deque(maxlen=_REMADE_KEPT)


@final
class Mark(dict[str, Any]):
    """A marked function's `__dict__`. Only there can it own its tier in a way that the collector sees."""

    __slots__ = ("tier", "weak_function")

    def __init__(self, attributes: Any = (), tier: Tier | None = None, function: FunctionType | None = None):
        super().__init__(attributes)
        self.tier = _NO_TIER if tier is None else tier
        self.weak_function = None if function is None else weakref.ref(function)

    def _traveller(self) -> FunctionType | None:
        """Its function, unless only `ophid run` has marked that."""
        is_sent = self.tier.policy is not policies.SCRIPTED
        return self.weak_function() if is_sent and self.weak_function else None

    def __reduce__(self) -> tuple[Any, ...]:
        """A function that is pickled by value is marked again where it arrives."""
        function, items = self._traveller(), iter(dict.items(self))
        if function is None:
            return dict, (), None, None, items
        return api.mark_unpickled, (function, self.tier.policy.key), None, None, items

    def items(self) -> Any:
        """From 3.1 cloudpickle takes the items and leaves the dictionary, so the mark goes as one of them."""
        function, reader = self._traveller(), sys._getframe().f_back
        if function is None or reader is None or "cloudpickle" not in str(reader.f_globals.get("__name__")):
            return dict.items(self)
        return {**self, "__ophid__": Mark((), self.tier, function)}.items()


_NO_TIER: Final = Tier(compile("", "", "exec"), {}, policies.NAMED)


def mark(function: FunctionType, policy: Policy) -> Tier:
    code = original_of(function.__code__)
    tier = tier_of(function)
    if tier is None or (tier.policy is not policy and (policy.is_exact or tier.policy.is_exact)):
        tier = _new_tier(code, function.__globals__, policy)
        if code.co_flags & CO_NESTED:
            key = id(code), id(function.__globals__)
            if key in _nested_keys:
                _remade.append(tier)
            _nested_keys.append(key)
    elif policy is policies.NAMED:
        tier.policy = policy
    _attach(function, tier)
    return tier


def promote(function: FunctionType, counter: Counter) -> Tier | None:
    """Its counting copy has got hot. None if the function has been given other code since it was called."""
    code = counter.original
    if original_of(function.__code__) is not code:
        return None
    tier = tier_of(function)
    if tier is None:
        tier = _new_tier(code, function.__globals__, counter.policy)
        tier.counted = counter.passes
        if code.co_flags & CO_NESTED:
            _remade.append(tier)
    _attach(function, tier)
    _prepare_tier(tier)
    return tier


def tier_of(function: FunctionType) -> Tier | None:
    """Its own, or else that of another closure of its code."""
    own = _own_tier(function)
    if own is not None and own.is_for(function):
        return own
    return find_tier(original_of(function.__code__), function.__globals__)


def find_tier(code: CodeType, globals_: dict[str, Any]) -> Tier | None:
    return _tiers.get((id(code), id(globals_)))


def _own_tier(function: FunctionType) -> Tier | None:
    attributes = function.__dict__
    return attributes.tier if type(attributes) is Mark else None


def _new_tier(code: CodeType, globals_: dict[str, Any], policy: Policy) -> Tier:
    tier = _tiers[id(code), id(globals_)] = Tier(code, globals_, policy)
    return tier


def _attach(function: FunctionType, tier: Tier) -> None:
    if function.__code__ is not tier.code:
        function.__code__ = tier.code
    if _own_tier(function) is not tier:
        function.__dict__ = Mark(function.__dict__, tier, function)
    _switch("unmark" if tier.is_given_up else "mark")(function)


@cache
def _switch(name: str) -> Callable[[FunctionType], object]:
    return ctypes.PYFUNCTYPE(None, ctypes.py_object)(routine(name))


# The rest is called from native code. Whatever it raises, the program gets.


def prepare(function: FunctionType) -> None:
    """Before a first call, and when the function is no longer what its tier is for."""
    if patched_name():
        return
    tier = _own_tier(function)
    if tier is not None and not tier.is_for(function) and not can_suspend(function.__code__):
        mark(function, tier.policy)
        tier = _own_tier(function)
    if tier is None or tier.is_given_up or not tier.is_for(function):
        _switch("unmark")(function)
        return
    with Turn(False) as is_taken:
        if is_taken:
            _prepare_tier(tier)


def _prepare_tier(tier: Tier) -> None:
    if tier.profile is None and not tier.is_given_up:
        tier.nested = nested_tiers(tier.code, tier.globals, tier.policy)
        tier.prepare()


def nested_tiers(parent: CodeType, globals_: dict[str, Any], policy: Policy) -> list[Tier]:
    return [
        find_tier(code, globals_) or _new_tier(code, globals_, policy)
        for code in parent.co_consts
        if type(code) is CodeType and _is_marked_with_parent(code)
    ]


def _is_marked_with_parent(code: CodeType) -> bool:
    is_function = code.co_flags & CO_OPTIMIZED != 0 and not can_suspend(code)
    return is_function and counter_of(code) is None and not api.must_start_plain(code)


def mark_defined(function: FunctionType) -> None:
    """A shadow has just made it."""
    tier = None if patched_name() else find_tier(function.__code__, function.__globals__)
    if tier is not None and not tier.is_given_up and not api.must_start_plain(tier.code):
        _attach(function, tier)


def knock(function: FunctionType, tier: Tier, site: int) -> None:
    """A gate has been waited at for long enough, or an exit of its unit has got hot."""
    if not patched_name():
        with Turn(True) as is_taken:
            if is_taken:
                start = thread_time()
                tier.respond(function, site, _recruit, tier_of)
                policies.charge(thread_time() - start if tier.policy.is_thrifty else 0.0)
                return
    tier.wait(site, _BUSY_WAIT)


def _recruit(caller: Tier) -> tuple[bool, list[Profile]]:
    """Mark what it calls, directly or not, so that there is feedback to inline with.

    Returns whether any has yet to run, and the profiles of all, with its own.
    """
    found, profiles = False, []
    seen, pending = {id(caller)}, [caller]
    while pending:
        profile = pending.pop().profile
        profiles += [profile] if profile else []
        for callee in profile.callees() if profile else []:
            if _is_ours(callee) or can_suspend(callee.__code__):
                continue
            tier = tier_of(callee)
            if tier is None:
                tier = _new_tier(original_of(callee.__code__), callee.__globals__, caller.policy.for_callees)
                tier.patience = _THRIFTY_PATIENCE if tier.policy.is_thrifty else _CALLEE_PATIENCE
            found = found or (tier.profile is None and not tier.is_given_up)
            if _own_tier(callee) is None:
                _attach(callee, tier)
            if id(tier) not in seen:
                seen.add(id(tier))
                pending.append(tier)
    return found, profiles


def _is_ours(function: FunctionType) -> bool:
    return function.__code__.co_filename.startswith(_PACKAGE)


_PACKAGE: Final = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
