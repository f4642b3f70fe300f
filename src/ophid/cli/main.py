"""The way into every command, and the way out of the process.

A build starts ophid once for each file, so start-up counts as compile time. That is why the commands
import what they need only when they need it, and read their arguments without argparse.
"""

from __future__ import annotations

import gc
import os
import sys

from ophid.cli.files import show
from ophid.errors import Error, nearest, plain_error
from ophid.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

HELP = """\
usage: ophid COMMAND [OPTIONS] ...

An optimising compiler from LLVM IR, C and Python to native code.

commands:
  run    compile a program in memory and run it, or run Python under the JIT
  opt    optimise LLVM IR
  cc     compile and link, with gcc's options (also installed as ophid-cc)
  view   write a page that shows what each pass did

examples:
  ophid run script.py
  ophid run hello.c
  ophid opt program.ll -o faster.ll
  ophid cc -O2 main.c util.ll -o program -lm
  ophid view sort.c -o sort.html

`ophid COMMAND --help` lists a command's options, and `ophid --version` prints the version.
"""
INTERRUPTED = 130  # What shells report for Ctrl-C.


def ophid() -> NoReturn:
    _exit_after(sys.argv[1:])


def main(words: list[str]) -> int:
    """Carry out one command line, and return its exit status."""
    try:
        outcome = _dispatch(words)
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    except MemoryError as error:
        error.__traceback__ = None  # It holds all that was built, and printing needs a little room.
        gc.collect()
        print(plain_error("out of memory"), file=sys.stderr)
        return 1
    except BrokenPipeError:  # The reader has seen enough, as in `ophid opt big.ll | head`.
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    # A Python program runs out here, since its exceptions are its own.
    return outcome if isinstance(outcome, int) else outcome()


def _exit_after(words: list[str]) -> NoReturn:
    # The IR is one big cycle that lives as long as the process: looking for garbage in it is time lost,
    # both while compiling and while Python shuts down.
    gc.disable()
    os._exit(main(words))


def _dispatch(words: list[str]) -> int | Callable[[], int]:
    if not words:
        raise plain_error(f"no command given\n\n{HELP.rstrip()}")
    command, rest = words[0], words[1:]
    if command in ("-h", "--help", "help"):
        return _dispatch([rest[0], "--help"]) if rest else show(HELP)
    if "--version" in words[:2] and command != "cc":
        return show(f"ophid {VERSION}\n")
    if command == "run":
        from ophid.cli.run import run

        return run(rest)
    if command == "opt":
        from ophid.cli.opt import opt

        return opt(rest)
    if command == "cc":
        from ophid.cli.cc import cc

        return cc(rest)
    if command == "view":
        from ophid.cli.view import view

        return view(rest)
    known = ["--help", "--version"] if command.startswith("-") else ["run", "opt", "cc", "view"]
    raise plain_error(f"unknown command '{command}'; {nearest(command, known)}; see 'ophid --help'")
