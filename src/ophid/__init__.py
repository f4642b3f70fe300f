"""An optimising SSA compiler and JIT, written in Python.

`jit` compiles Python functions once they are hot, and `explain` says what they became. `compile` turns LLVM
IR, or a `Module` from `parse` or a `Builder`, into functions that Python can call.
"""

from ophid.errors import Error
from ophid.version import VERSION as __version__

TYPE_CHECKING = False  # Type checkers know it by name, and `typing` would take most of the import's time.
if TYPE_CHECKING:
    from ophid.driver.api import Module, compile, optimize, parse
    from ophid.driver.builder import Builder
    from ophid.python.api import jit
    from ophid.python.explain.report import explain
del TYPE_CHECKING

__all__ = ["Builder", "Error", "Module", "__version__", "compile", "explain", "jit", "optimize", "parse"]

# Each is imported on first use.
_HOMES = {
    "Builder": "ophid.driver.builder",
    "Module": "ophid.driver.api",
    "compile": "ophid.driver.api",
    "explain": "ophid.python.explain.report",
    "jit": "ophid.python.api",
    "optimize": "ophid.driver.api",
    "parse": "ophid.driver.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:  # A traceback suggests the nearest of `__dir__`.
        raise AttributeError(f"module 'ophid' has no attribute '{name}'")
    value = globals()[name] = getattr(__import__(_HOMES[name], fromlist=[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
