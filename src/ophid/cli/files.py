"""Reading inputs, and writing outputs so that a command that fails changes no file."""

import os
import stat

from ophid.errors import Error, plain_error

STANDARD_STREAM = "-"


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def read_bytes(path: str) -> bytes:
    try:
        with open(0, "rb", closefd=False) if path == STANDARD_STREAM else open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise _failure("read", display_name(path), error) from None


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

    def is_replaceable(self) -> bool:
        """A device, a pipe or a symbolic link must stay what it is, so it is written in place."""
        if self.path == STANDARD_STREAM:
            return False
        return not os.path.lexists(self.path) or stat.S_ISREG(os.lstat(self.path).st_mode)

    def write_to(self, path: str, flags: int) -> None:
        if path == STANDARD_STREAM:
            descriptor = os.dup(1)
        else:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flags, self.mode)
        with open(descriptor, "wb") as file:
            file.write(self.data)


def write_all(outputs: list[Output]) -> None:
    """Write each file under another name, and rename them only once all are complete."""
    drafts: dict[Output, str] = {}
    try:
        for output in outputs:
            if output.is_replaceable():
                draft = os.path.join(os.path.dirname(output.path), f".ophid-{os.urandom(8).hex()}")
                drafts[output] = draft
                output.write_to(draft, os.O_EXCL)
        for output in outputs:
            if output not in drafts:
                output.write_to(output.path, os.O_TRUNC)
        for output, draft in drafts.items():
            os.replace(draft, output.path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _failure(
            "write", "<stdout>" if output.path == STANDARD_STREAM else output.path, error
        ) from None
    finally:
        for draft in drafts.values():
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

            self.folder = tempfile.mkdtemp(prefix="ophid-")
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
