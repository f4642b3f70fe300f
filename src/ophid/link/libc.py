"""This process's C library: the symbols that loaded code may use, and the calls that loading needs."""

import ctypes
import os
from ctypes import c_char_p, c_int, c_long, c_size_t, c_void_p
from functools import cache
from typing import Any, Final

from ophid.errors import plain_error

# Before glibc 2.34 libpthread and the three after it hold a part of what is now in libc.
_SYSTEM_LIBRARIES: Final = (
    "libc.so.6",
    "libm.so.6",
    "libgcc_s.so.1",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
    "libutil.so.1",
    "libatomic.so.1",
)

# Before a name, this means the C library's own, whatever the program or its host defines by that name.
OWN_PREFIX: Final = "ophid.libc."

_process: Final = ctypes.CDLL(None)
_dlsym: Final = ctypes.PYFUNCTYPE(c_void_p, c_void_p, c_char_p)(("dlsym", _process))


def find_in(library: ctypes.CDLL, name: str) -> int | None:
    """The address that a dynamic linker would give `name`, if `library` has it.

    `dlsym` picks the default of several versions, as a link does. The process's own definition comes first:
    an executable may hold the live copy of `stdout` or `environ`, and a preloaded library replace `malloc`.
    """
    spelled = name.encode("utf-8", "surrogateescape")
    address: int | None = _dlsym(library._handle, spelled)
    return address and (_dlsym(_process._handle, spelled) or address)


@cache
def _system_library(name: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(name)
    except OSError:
        return None


@cache
def find(name: str) -> int | None:
    """What else the process has loaded is left out, so that it cannot hide a missing definition."""
    name = name.removeprefix(OWN_PREFIX)
    for library in map(_system_library, _SYSTEM_LIBRARIES):
        address = library and find_in(library, name)
        if address:
            return address
    return None


def open_library(name: str) -> ctypes.CDLL | None:
    """What `-lNAME` means; None for a part of the C library, which `find` covers."""
    file = f"lib{name}.so"
    if any(each.startswith(file) for each in _SYSTEM_LIBRARIES):
        return None
    try:
        return ctypes.CDLL(file)
    except OSError as error:
        raise plain_error(f"cannot load -l{name}: {error}") from None


def function(name: str, result: Any, *params: Any) -> Any:
    """A call releases the GIL, and `last_error` then describes its `errno`."""
    address = find(name)
    if address is None:
        raise plain_error(f"running code in memory needs glibc, and its '{name}' is missing")
    return ctypes.CFUNCTYPE(result, *params, use_errno=True)(address)


def last_error() -> str:
    return os.strerror(ctypes.get_errno())


mmap: Final = function("mmap", c_long, c_void_p, c_size_t, c_int, c_int, c_int, c_long)
mprotect: Final = function("mprotect", c_int, c_void_p, c_size_t, c_int)
munmap: Final = function("munmap", c_int, c_void_p, c_size_t)
cxa_atexit: Final = function("__cxa_atexit", c_int, c_void_p, c_void_p, c_void_p)
cxa_finalize: Final = function("__cxa_finalize", None, c_void_p)
