"""Pauses Python's cycle collector, which would walk the growing IR again and again and find nothing."""

import gc
import os
from typing import final


@final
class PausedCollector:
    """A context manager. Only the one that switched the collector off switches it on again, so threads need
    no lock, and compilations that overlap without end cannot keep it off."""

    def __enter__(self) -> None:
        if gc.isenabled():
            _owners.add(self)
            gc.disable()

    def __exit__(self, *exception: object) -> None:
        if self in _owners:
            gc.enable()
            _owners.discard(self)


_owners: set[PausedCollector] = set()


def breathe() -> None:
    """For compiled modules to call: only the interpreter heeds Ctrl-C, and gives other threads a turn."""


def _resume_in_child() -> None:
    """The thread that would have done so does not exist after a fork."""
    if _owners:
        gc.enable()
        _owners.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume_in_child)
