"""What `explain` is told, and what becomes of an exception inside the compiler."""

import os
from types import CodeType
from typing import NamedTuple


class Note(NamedTuple):
    file: str
    line: int
    words: str


def describe_failure(error: Exception, code: CodeType) -> Note:
    """It raises the error again if the program should have it."""
    from ophid.python.translate.exits import Untranslatable

    if isinstance(error, Untranslatable):
        return Note(code.co_filename, code.co_firstlineno, f"left to CPython, since {error}")
    raise_if_programs(error)
    first_line = str(error).partition("\n")[0]
    words = f"left to CPython, because of a bug in ophid ({type(error).__name__}: {first_line})"
    return Note(code.co_filename, code.co_firstlineno, words)


def raise_if_programs(error: Exception) -> None:
    if os.environ.get("OPHID_VERIFY") == "1" or _is_from_signal_handler(error):
        raise error


def _is_from_signal_handler(error: Exception) -> bool:
    """The program's handlers run wherever the main thread happens to be, and a time-out raises from one."""
    import signal

    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    codes = {id(getattr(getattr(handler, "func", handler), "__code__", None)) for handler in handlers}
    traceback = error.__traceback__
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if id(code) in codes:
            return True
        traceback = traceback.tb_next
    return False
