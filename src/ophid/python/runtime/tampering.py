"""The compiler shares `builtins` and `math` with the program, so it waits while they are patched."""

import builtins
import math
from types import BuiltinFunctionType

_NEVER_CALLED = ("print", "input", "open", "breakpoint", "__import__", "__build_class__")


def _relied_on(namespace: dict[str, object]) -> dict[str, object]:
    return {
        name: value
        for name, value in namespace.items()
        if type(value) in (BuiltinFunctionType, type) and name not in _NEVER_CALLED
    }


_NAMESPACES = [(_relied_on(vars(module)), vars(module)) for module in (builtins, math)]


def patched_name() -> str:
    """One that has been replaced or deleted; empty if none has. This uses no builtin itself."""
    for original, current in _NAMESPACES:
        if not original.items() <= current.items():
            for name, value in original.items():
                if current.get(name) is not value:
                    return name
    return ""
