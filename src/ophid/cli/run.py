"""`ophid run`: compile a program in memory and call its `main`, or run Python under the JIT."""

import atexit
import gc
import sys
from collections.abc import Callable
from functools import partial

from ophid.cli.arguments import SHARED_HELP, Arguments
from ophid.cli.files import read_bytes, show

HELP = f"""\
usage: ophid run [OPTIONS] PROG [ARGS...]
       ophid run [OPTIONS] -m MODULE [ARGS...]

Compile PROG (.ll or .c) in memory and run its main, with libc and libm at hand.
A .py file, or a MODULE, runs as under `python`, with its hot code compiled.
Everything after PROG is the program's, as are the standard streams and the exit status.

options:
  -O0, -O2        no optimiser, or all of it (the default)
  -I DIR, -D NAME[=VALUE], -U NAME, -std=STANDARD
                  for C, as in gcc
  --explain       for Python: at the end, say what became of the hottest functions
  -l NAME         also look for symbols in libNAME.so
{SHARED_HELP}
examples:
  ophid run script.py
  ophid run --explain script.py
  ophid run hello.c
  ophid run -O0 program.ll input.txt
  ophid run -DLEVEL=9 -lz compress.c
"""


def run(words: list[str]) -> int | Callable[[], int]:
    arguments = Arguments("run", words, "-O2")
    flags: list[str] = []
    libraries: list[str] = []
    explains = False
    while (has_program := arguments.advance()) and arguments.is_option():
        if arguments.has_value("-m") and not arguments.help:
            from ophid.python.scripts import run_module

            _prepare_jit(arguments, explains)
            return partial(run_module, arguments.value, arguments.rest())
        if arguments.word == "--explain":
            explains = True
        elif arguments.has_value("-l"):
            libraries.append(arguments.value)
        elif not arguments.take_c_flag(flags):
            raise arguments.unknown_option(HELP)
    if arguments.help:
        return show(HELP)
    if not has_program:
        raise arguments.misuse("no program to run")
    if arguments.word.lower().endswith(".py"):
        from ophid.python.scripts import run_script

        _prepare_jit(arguments, explains)
        return partial(run_script, arguments.word, read_bytes(arguments.word), arguments.rest())
    if explains:
        raise arguments.misuse("--explain is for Python programs, and 'ophid view' for the others")
    from ophid.cli.sources import load
    from ophid.driver.program import run_main

    options = arguments.options()
    module = load(arguments.word, arguments.level, flags)
    run_main(module, options, [arguments.word, *arguments.rest()], libraries)


def _prepare_jit(arguments: Arguments, explains: bool) -> None:
    from ophid.python import settings

    gc.enable()
    if explains:
        from ophid.python.explain.report import explain_hottest

        settings.hot_tiers = []
        atexit.register(explain_hottest, settings.hot_tiers)
    if arguments.has_options():
        options = settings.options = arguments.options()
        atexit.register(lambda: sys.stderr.write(options.report()))
