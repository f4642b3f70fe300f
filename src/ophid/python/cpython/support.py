"""Whether the JIT can run in this interpreter. This module imports anywhere."""

import functools
import sys

from ophid.driver.host import can_compile_for_host
from ophid.python.cpython import layout


@functools.cache
def is_supported() -> bool:
    """If not, the first call warns."""
    reason = why_unsupported()
    if reason:
        import warnings

        warnings.warn(f"ophid.jit runs plain Python here: {reason}", RuntimeWarning, stacklevel=2)
    return not reason


@functools.cache
def why_unsupported() -> str:
    if sys.implementation.name != "cpython" or not layout.OLDEST <= layout.MINOR <= layout.NEWEST:
        return f"it needs CPython 3.{layout.OLDEST} to 3.{layout.NEWEST}"
    if sys.platform != "linux" or sys.maxsize < 2**32 or not can_compile_for_host():
        return "it cannot generate code for this system"
    if "t" in sys.abiflags:
        return "this build of CPython is free-threaded"
    if hasattr(sys, "gettotalrefcount") or hasattr(sys, "getobjects"):
        return "this is a debug build of CPython"
    try:
        from ophid.python.cpython import selftest

        if not selftest.is_main_interpreter():
            return "this is not the main interpreter"
        part = selftest.find_mismatch()
    except (ImportError, ValueError) as error:  # No ctypes, or a symbol is not exported.
        return f"it cannot reach CPython's C API ({error})"
    return part and f"this build of CPython lays out its {part} in an unknown way"
