"""Pauses Python's cycle collector, which would walk the growing IR again and again and find nothing.

It also holds Ctrl-C back until `breathe`. Python looks for signals while it multiplies or divides large
integers, and mypyc's code takes any exception from those for a lack of memory, and aborts the process.
"""

import gc
import os
import signal
from _thread import get_ident
from contextlib import suppress
from typing import final


@final
class PausedCollector:
    """A context manager. Only the one that switched the collector off switches it on again, so threads need
    no lock, and compilations that overlap without end cannot keep it off."""

    def __enter__(self) -> None:
        if gc.isenabled():
            _owners.add(self)
            gc.disable()
        self._holds_interrupts = False
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            with suppress(ValueError):  # This is not the main thread, so it is never interrupted.
                signal.signal(signal.SIGINT, _note_interrupt)
                self._holds_interrupts = True

    def __exit__(self, *exception: object) -> None:
        if self in _owners:
            gc.enable()
            _owners.discard(self)
        if self._holds_interrupts:
            _release_interrupts()
            breathe()


_owners: set[PausedCollector] = set()
_interrupted: set[int] = set()  # The main thread, once Ctrl-C is waiting for it.


def _note_interrupt(number: int, frame: object) -> None:
    _interrupted.add(get_ident())


def _release_interrupts() -> None:
    if signal.getsignal(signal.SIGINT) is _note_interrupt:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def breathe() -> None:
    """For compiled modules to call: only the interpreter heeds Ctrl-C, and gives other threads a turn."""
    if _interrupted and get_ident() in _interrupted:
        _interrupted.clear()
        raise KeyboardInterrupt


def _resume_in_child() -> None:
    """The thread that would have done so does not exist after a fork."""
    _release_interrupts()
    if _owners:
        gc.enable()
        _owners.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume_in_child)
