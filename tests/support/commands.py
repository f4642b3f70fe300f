"""Running ophid's commands in the test's own process and folder, which is much quicker than starting one."""

import os
from pathlib import Path
from typing import NamedTuple

from ophid.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Shell:
    def __init__(self, folder, capfd, monkeypatch):
        self.folder = folder
        self.capfd = capfd
        monkeypatch.chdir(folder)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self):
        return {
            Path(top, name): Path(top, name).read_bytes() for top, _, names in os.walk(".") for name in names
        }

    def attempt(self, line, *more):
        status = main([*line.split(), *map(str, more)])
        return Result(status, *self.capfd.readouterr())

    def succeeds(self, line, *more):
        """The standard output of a command that must have nothing to say on standard error."""
        result = self.attempt(line, *more)
        assert (result.status, result.err) == (0, "")
        return result.out

    def fails(self, line, *more):
        """The message of a command that must fail, and change no file."""
        before = self.files()
        result = self.attempt(line, *more)
        assert (result.status, result.out) == (1, "")
        assert "error: " in result.err
        assert self.files() == before
        return result.err
