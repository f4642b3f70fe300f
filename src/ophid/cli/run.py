"""`ophid run`: compile a program in memory, and call its `main`."""

from ophid.cli.arguments import SHARED_HELP, Arguments
from ophid.cli.files import show
from ophid.cli.sources import load
from ophid.driver.program import run_main

HELP = f"""\
usage: ophid run [OPTIONS] PROG [ARGS...]

Compile PROG (.ll or .c) in memory and run its main, with libc and libm at hand.
Everything after PROG is the program's, as are the standard streams and the exit status.

options:
  -O0, -O2        no optimiser, or all of it (the default)
  -I DIR, -D NAME[=VALUE], -U NAME, -std=STANDARD
                  for C, as in gcc
  -l NAME         also look for symbols in libNAME.so
{SHARED_HELP}
examples:
  ophid run hello.c
  ophid run -O0 program.ll input.txt
  ophid run -DLEVEL=9 -lz compress.c
"""


def run(words: list[str]) -> int:
    arguments = Arguments("run", words, "-O2")
    flags: list[str] = []
    libraries: list[str] = []
    while (has_program := arguments.advance()) and arguments.is_option():
        if arguments.has_value("-l"):
            libraries.append(arguments.value)
        elif arguments.has_value("-I", "-D", "-U"):
            flags += [arguments.word[:2], arguments.value]
        elif arguments.word.startswith("-std="):
            flags.append(arguments.word)
        else:
            raise arguments.misuse(f"unknown option '{arguments.word}'")
    if arguments.help:
        return show(HELP)
    if not has_program:
        raise arguments.misuse("no program to run")
    options = arguments.options()
    module = load(arguments.word, arguments.level, flags)
    run_main(module, options, [arguments.word, *arguments.rest()], libraries)
