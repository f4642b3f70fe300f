"""`ophid.jit`. This module imports on any platform, and loads the compiler only when it is used."""

import os
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any, Final, TypeVar, overload

from ophid.errors import plain_error
from ophid.python.cpython.support import is_supported
from ophid.python.members import functions_in

DEFAULT_THRESHOLD: Final = 1000
_LARGEST_THRESHOLD: Final = 1 << 56  # As good as never, and native counters can hold it.
_NO_TARGET: Final = object()

Target = TypeVar("Target")


@overload
def jit(target: Target, /, *, threshold: int | None = None) -> Target: ...
@overload
def jit(*, threshold: int | None = None) -> Callable[[Target], Target]: ...
def jit(target: object = _NO_TARGET, /, *, threshold: int | None = None) -> object:
    """Compile a function to native code once it is hot. Its results never change.

    It also takes a method, a class or a module. The target is changed in place, and returned.
    `threshold` counts calls and loop iterations before compiling; `$OPHID_THRESHOLD` sets the default.
    """
    chosen = _choose_threshold(threshold)
    if target is _NO_TARGET:
        return lambda later: jit(later, threshold=threshold)
    if not (callable(target) or isinstance(target, ModuleType) or hasattr(type(target), "__get__")):
        raise plain_error(f"jit() takes a function, a class or a module, not {type(target).__name__}")
    if is_enabled():
        from ophid.python.runtime.marks import mark

        for function in functions_in(target):
            mark(function, chosen)
    return target


def script_function(code: CodeType, namespace: dict[str, Any]) -> Callable[[], object]:
    """Calling it is like `exec(code, namespace)`, with its loops and all that it defines marked."""
    namespace.setdefault("__builtins__", __builtins__)
    return jit(FunctionType(code, namespace))


def is_switched_off() -> bool:
    return os.environ.get("OPHID_JIT") == "0"


def is_enabled() -> bool:
    return not is_switched_off() and is_supported()


def _choose_threshold(given: object) -> int:
    if given is None:
        text = os.environ.get("OPHID_THRESHOLD", "").strip() or str(DEFAULT_THRESHOLD)
        if not text.isdecimal():
            raise plain_error(f"OPHID_THRESHOLD must be a whole number, not {text!r}")
        given = int(text)
    if not isinstance(given, int) or given < 0:
        raise plain_error(f"a threshold is a whole number of calls and loop iterations, not {given!r}")
    return min(int(given), _LARGEST_THRESHOLD)
