"""Runs a module's `main` in this process, which from then on behaves as the native program's would."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from typing import Any, Final, NoReturn

from ophid.driver.compiler import compile_loaded
from ophid.driver.options import Options
from ophid.errors import plain_error
from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.link import libc

# Python's frames are under `main`, and its own may be larger than another compiler's. Linux leaves room for
# the main stack to grow this far.
_STACK_SIZE: Final = 64 << 20
_LC_ALL: Final = 6
_FULLY_BUFFERED, _LINE_BUFFERED = 0, 1
_BUFFER_SIZE: Final = 4096


def run_main(module: Module, options: Options, argv: Sequence[str], libraries: Sequence[str]) -> NoReturn:
    """Ends the process by C's `exit`, so that handlers, streams and other threads end as C says.

    `libraries` are the names in `-lNAME`.
    """
    main = module.symbols.get("main")
    if not isinstance(main, Function) or not main.is_emitted or main.is_local:
        raise plain_error("the program defines no 'main' function", module.name)
    has_status = len(main.signature.result_types) > 0
    opened = list(filter(None, map(libc.open_library, libraries)))

    def resolve(name: str) -> int | None:
        return next(filter(None, (libc.find_in(library, name) for library in opened)), None)

    loaded = compile_loaded(module, options, resolve)
    print(options.report(), end="", file=sys.stderr)
    words = [os.fsencode(word) for word in argv]
    arguments = (c_char_p * (len(words) + 1))(*words)
    _become_native(words[0])
    environment = _variable("environ", c_void_p)
    loaded.start(len(words), arguments, environment)
    call = ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_void_p, use_errno=True)(loaded.addresses["main"])
    ctypes.set_errno(0)
    status = call(len(words), arguments, environment)
    libc.function("exit", None, c_int)(status if has_status else 0)
    raise AssertionError("exit returned")


def _variable(name: str, type_: Any) -> Any:
    return type_.from_address(libc.find(name))


def _become_native(program: bytes) -> None:
    """Undo what Python's start-up did to the process."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            stream.flush()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # Otherwise the parent ignored it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _restore_locale()
    if getattr(sys.__stdout__, "write_through", False):  # `PYTHONUNBUFFERED` unbuffers C's streams too.
        _buffer("stdin", 0)
        _buffer("stdout", 1)

    strdup = libc.function("strdup", c_void_p, c_char_p)
    _variable("program_invocation_name", c_void_p).value = strdup(program)  # `assert` and `err` print these.
    _variable("program_invocation_short_name", c_void_p).value = strdup(os.path.basename(program))

    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if 0 <= soft < _STACK_SIZE:  # No limit is -1.
        resource.setrlimit(resource.RLIMIT_STACK, (hard if 0 <= hard < _STACK_SIZE else _STACK_SIZE, hard))


def _restore_locale() -> None:
    """Python selects a locale, and where it finds none it also sets `LC_CTYPE` in the environment."""
    libc.function("setlocale", c_void_p, c_int, c_char_p)(_LC_ALL, b"C")
    with suppress(OSError), open("/proc/self/environ", "rb") as original:
        rest = (b"\0" + original.read()).partition(b"\0LC_CTYPE=")[2]
        os.environb.pop(b"LC_CTYPE", None)
        if rest:
            os.environb[b"LC_CTYPE"] = rest.partition(b"\0")[0]


def _buffer(stream: str, descriptor: int) -> None:
    buffer = libc.function("malloc", c_void_p, c_size_t)(_BUFFER_SIZE)
    mode = _LINE_BUFFERED if os.isatty(descriptor) else _FULLY_BUFFERED
    setvbuf = libc.function("setvbuf", c_int, c_void_p, c_void_p, c_int, c_size_t)
    setvbuf(_variable(stream, c_void_p), buffer, mode, _BUFFER_SIZE)
