"""The one exception that users see, and the form of its text."""

TYPE_CHECKING = False  # As in `__init__.py`: `import ophid` loads nothing that it need not.
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_SOURCE = 256 << 20  # Bytes of text in one input.


class Error(Exception):
    """Bad or unsupported input. The text is what the command line prints."""

    __module__ = "ophid"


def nearest(word: str, known: "Iterable[str]") -> str:
    """Words for the end of a message about a mistyped name."""
    import difflib

    return f"the nearest is '{difflib.get_close_matches(word, list(known), 1, 0.0)[0]}'"


def plain_error(message: str, file: str = "ophid") -> Error:
    """An error that has no line to point at."""
    return Error(f"{file}: error: {message}")


def check_source_size(size: int, file: str) -> None:
    if size > MAX_SOURCE:
        raise plain_error(f"the input is larger than the limit of {MAX_SOURCE >> 20} MiB", file)


def located_error(file: str, line: int, column: int, text: str, message: str, width: int = 1) -> Error:
    """An error with the source line `text`, and carets under `width` characters from `column` (from 1)."""
    start = max(0, column - 120)  # An initialiser can be one line of megabytes: show the part that matters.
    shown = text[start : start + 240].rstrip("\r\n")
    shown = "".join(ch if ch == "\t" or ch.isprintable() else "?" for ch in shown)
    pad = "".join(ch if ch == "\t" else " " for ch in shown[: column - 1 - start])
    return Error(f"{file}:{line}:{column}: error: {message}\n{shown}\n{pad}{'^' * max(1, min(width, 120))}")
