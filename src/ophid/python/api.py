"""`ophid.jit`. This module imports on any platform, and quickly: the compiler waits for hot code."""

from __future__ import annotations

import os
import sys
from types import CodeType, FunctionType, ModuleType

from ophid.errors import plain_error
from ophid.python.cpython.support import is_supported
from ophid.python.members import functions_in
from ophid.python.runtime.policy import FOUND, NAMED, SCRIPTED, Policy, policy_for

_LARGEST_THRESHOLD = 1 << 56  # As good as never, and native counters can hold it.
_NO_TARGET = object()
_WRAPPED_IF_EXACT = ("__new__", "__init_subclass__", "__class_getitem__")  # By `type`, implicitly.

TYPE_CHECKING = False  # `typing` would double the time that this takes to import.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar, overload

    Target = TypeVar("Target")
else:
    globals().update(overload=lambda signature: signature)


@overload
def jit(target: Target, /, *, threshold: int | None = None) -> Target: ...
@overload
def jit(*, threshold: int | None = None) -> Callable[[Target], Target]: ...
def jit(target: object = _NO_TARGET, /, *, threshold: int | None = None) -> object:
    """Compile a function to native code once it is hot. Its results never change.

    It also takes a method, a class or a module. The target is changed in place, and returned.
    `threshold` counts calls and loop iterations before compiling; `$OPHID_THRESHOLD` sets the default.
    """
    policy = choose_policy(threshold, FOUND if isinstance(target, ModuleType) else NAMED)
    if target is _NO_TARGET:
        return lambda later: jit(later, threshold=threshold)
    if not (callable(target) or isinstance(target, ModuleType) or hasattr(type(target), "__get__")):
        raise plain_error(f"jit() takes a function, a class or a module, not {type(target).__name__}")
    if is_enabled():
        for function in functions_in(target):
            mark(function, policy)
    return target


def mark(function: FunctionType, policy: Policy) -> None:
    from ophid.python.runtime import counters

    original, counter = counters.original_of(function.__code__), counters.counter_of(function.__code__)
    if counters.can_suspend(original) or (policy.is_thrifty and counter is not None):
        return
    starts_cold = policy.counted > 0 or must_start_plain(original)
    if not starts_cold or (is_awake() and not must_start_plain(original)):
        from ophid.python.runtime import marks

        if not starts_cold or marks.find_tier(original, function.__globals__) is not None:
            marks.mark(function, policy)
            return
    function.__code__ = counters.shared_copy(original, policy)


def mark_unpickled(function: FunctionType, key: int | str) -> dict[str, object]:
    """Returns the start of its attributes."""
    if is_enabled():
        mark(function, policy_for(key))
    return {}


def must_start_plain(code: CodeType) -> bool:
    """On 3.11 the native entry changes a function's type, which has to wait until its class is made."""
    return sys.version_info < (3, 12) and code.co_name in _WRAPPED_IF_EXACT


def has_reader(*names: str) -> bool:
    """Whether a module with these names uses a library that compiles bytecode, and would refuse a counter."""
    return any(name.partition(".")[0] == "numba" for name in names if type(name) is str)


def is_awake() -> bool:
    return hasattr(sys.modules.get("ophid.python.runtime.marks"), "find_tier")


def script_function(code: CodeType, namespace: dict[str, Any]) -> Callable[[], object]:
    """Calling it is like `exec(code, namespace)`, with its loops and all that it defines marked."""
    namespace.setdefault("__builtins__", __builtins__)
    if is_enabled() and not has_reader(*code.co_names):
        from ophid.python.runtime.counters import script_copy
        from ophid.python.runtime.tampering import patched_name

        code = code if patched_name() else script_copy(code, choose_policy(None, SCRIPTED))
    return FunctionType(code, namespace)


def is_switched_off() -> bool:
    return os.environ.get("OPHID_JIT") == "0"


def is_enabled() -> bool:
    return not is_switched_off() and is_supported()


def choose_policy(threshold: object, default: Policy) -> Policy:
    if threshold is None:
        text = os.environ.get("OPHID_THRESHOLD", "").strip()
        if not text:
            return default
        if not text.isdecimal():
            raise plain_error(f"OPHID_THRESHOLD must be a whole number, not {text!r}")
        threshold = int(text)
    if not isinstance(threshold, int) or threshold < 0:
        raise plain_error(f"a threshold is a whole number of calls and loop iterations, not {threshold!r}")
    return policy_for(min(int(threshold), _LARGEST_THRESHOLD))
