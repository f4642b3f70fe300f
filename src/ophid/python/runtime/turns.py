"""One thread at a time runs the compiler, and it does not enter it again."""

import os
from _thread import allocate_lock, get_ident

_compiling = allocate_lock()
_busy_threads: set[int] = set()


def is_busy() -> bool:
    """Whether the code that is running was called by the JIT, and not by the program."""
    return get_ident() in _busy_threads


class Turn:
    """A context manager, which gives False if the caller must try again later."""

    def __init__(self, is_exclusive: bool) -> None:
        self._lock = _compiling if is_exclusive else allocate_lock()
        self._is_taken = False

    def __enter__(self) -> bool:
        self._is_taken = not is_busy() and self._lock.acquire(blocking=False)
        if self._is_taken:
            _busy_threads.add(get_ident())
        return self._is_taken

    def __exit__(self, *exception: object) -> None:
        if self._is_taken:
            _busy_threads.discard(get_ident())
            self._lock.release()


def _forget_other_threads() -> None:
    global _compiling
    _compiling = allocate_lock()
    _busy_threads.intersection_update({get_ident()})


os.register_at_fork(after_in_child=_forget_other_threads)
