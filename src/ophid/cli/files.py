"""Reading inputs, and writing outputs so that a command that fails changes no file."""

import os
import stat
from collections.abc import Callable

from ophid.errors import Error, plain_error

STANDARD_STREAM = "-"
_PIECE = 1 << 20


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def read_bytes(path: str, check_size: Callable[[int, str], None] | None = None) -> bytes:
    name = display_name(path)
    try:
        with open(0, "rb", closefd=False) if path == STANDARD_STREAM else open(path, "rb") as file:
            if check_size is None:
                return file.read()
            check_size(os.fstat(file.fileno()).st_size, name)
            pieces: list[bytes] = []
            while piece := file.read(_PIECE):  # A pipe or a device has no size, and may have no end.
                check_size(len(pieces) * _PIECE + len(piece), name)
                pieces.append(piece)
            return b"".join(pieces)
    except OSError as error:
        raise _failure("read", name, error) from None


def check_readable(path: str) -> None:
    """For a file that another program will read, so that the message is the same as for ours."""
    if path != STANDARD_STREAM and (os.path.isdir(path) or not os.access(path, os.R_OK)):
        read_bytes(path)


def show(text: str) -> int:
    """Print on standard output, and return the status of success."""
    write_all([Output(STANDARD_STREAM, text.encode())])
    return 0


class Output:
    def __init__(self, path: str, data: bytes, executable: bool = False) -> None:
        self.path = path
        self.data = data
        self.mode = 0o777 if executable else 0o666

    def replaceable_file(self) -> str | None:
        """Where the path leads. A device, a pipe or an open descriptor has none, and is written in place."""
        if self.path == STANDARD_STREAM:
            return None
        if not os.path.lexists(self.path) or stat.S_ISREG(os.lstat(self.path).st_mode):
            return self.path
        is_descriptor = os.path.abspath(self.path).startswith(("/dev/", "/proc/"))
        return os.path.realpath(self.path) if os.path.isfile(self.path) and not is_descriptor else None

    def write_to(self, path: str, flags: int) -> None:
        if path == STANDARD_STREAM:
            descriptor = os.dup(1)
        else:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flags, self.mode)
        with open(descriptor, "wb") as file:
            file.write(self.data)


def write_all(outputs: list[Output]) -> None:
    """Write each file under another name, and rename them only once all are complete."""
    drafts: dict[Output, tuple[str, str]] = {}
    try:
        for output in outputs:
            if (file := output.replaceable_file()) is not None:
                draft = os.path.join(os.path.dirname(file), f".ophid-{os.urandom(8).hex()}")
                drafts[output] = draft, file
                output.write_to(draft, os.O_EXCL)
        for output in outputs:
            if output not in drafts:
                output.write_to(output.path, os.O_TRUNC)
        for output in drafts:
            os.replace(*drafts[output])
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _failure(
            "write", "<stdout>" if output.path == STANDARD_STREAM else output.path, error
        ) from None
    finally:
        for draft, _ in drafts.values():
            if os.path.exists(draft):
                os.unlink(draft)


class Scratch:
    """A folder, made on first use, for the files that outside programs read and write."""

    def __init__(self) -> None:
        self.folder = ""
        self.count = 0

    def path(self, name: str) -> str:
        """A new path. `name` shows in those programs' messages."""
        if not self.folder:
            import tempfile

            try:
                self.folder = tempfile.mkdtemp(prefix="ophid-")
            except OSError as error:
                raise plain_error(f"cannot make a temporary folder: {error.strerror}") from None
        self.count += 1
        return os.path.join(self.folder, f"{self.count}-{name[-100:]}")

    def holding(self, data: bytes, name: str) -> str:
        path = self.path(name)
        write_all([Output(path, data)])
        return path

    def remove(self) -> None:
        if self.folder:
            import shutil

            shutil.rmtree(self.folder)


def _failure(action: str, name: str, error: OSError) -> Error:
    return plain_error(f"cannot {action} '{name}': {error.strerror}")
