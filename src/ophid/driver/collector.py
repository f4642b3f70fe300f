"""Pauses Python's cycle collector, which would walk the growing IR again and again and find nothing.

It also holds Ctrl-C and time-outs back until `breathe`. Python looks for signals while it multiplies or
divides large integers, and mypyc's code takes any exception from those for a lack of memory, and aborts.
"""

import gc
import os
import signal
import sys
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import final


@final
class PausedCollector:
    """A context manager. Only the one that switched the collector off switches it on again, so threads need
    no lock, and compilations that overlap without end cannot keep it off."""

    def __enter__(self) -> None:
        if gc.isenabled():
            _owners.add(self)
            gc.disable()
        self._holds_signals = False
        with suppress(ValueError):  # This is not the main thread, so no handler runs here.
            for number in _RAISING_SIGNALS:
                handler = signal.getsignal(number)
                if callable(handler) and handler is not _note_signal:
                    signal.signal(number, _note_signal)
                    _handlers[number], self._holds_signals = handler, True

    def __exit__(self, *exception: object) -> None:
        if self in _owners:
            gc.enable()
            _owners.discard(self)
        if self._holds_signals:
            _release_signals()
            breathe()


_RAISING_SIGNALS = (signal.SIGINT, signal.SIGALRM, signal.SIGTERM) if hasattr(signal, "SIGALRM") else ()
_owners: set[PausedCollector] = set()
_handlers: dict[int, Callable[[int, FrameType | None], object]] = {}  # The program's own.
_waiting: list[tuple[int, int]] = []  # The main thread, and a signal.


def _note_signal(number: int, frame: object) -> None:
    _waiting.append((get_ident(), number))


def _release_signals() -> None:
    for number, handler in _handlers.items():
        if signal.getsignal(number) is _note_signal:
            signal.signal(number, handler)


def breathe() -> None:
    """For compiled modules to call: only the interpreter heeds signals, and gives other threads a turn."""
    while _waiting and _waiting[0][0] == get_ident():
        number = _waiting.pop(0)[1]
        _handlers[number](number, sys._getframe())


def _resume_in_child() -> None:
    """The thread that would have done so does not exist after a fork."""
    _release_signals()
    _waiting.clear()
    if _owners:
        gc.enable()
        _owners.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume_in_child)
