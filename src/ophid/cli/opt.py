"""`ophid opt`: LLVM IR in, better LLVM IR out."""

import sys

from ophid.cli.arguments import SHARED_HELP, Arguments
from ophid.cli.files import STANDARD_STREAM, Output, show, write_all
from ophid.cli.sources import load
from ophid.driver.collector import PausedCollector
from ophid.driver.pipeline import optimize_module
from ophid.llvm.writer import write_module

HELP = f"""\
usage: ophid opt [OPTIONS] IN [-o OUT.ll]

Optimise IN (LLVM IR, or C) and write LLVM IR. IN may be - for standard input.

options:
  -o OUT.ll       write here instead of to standard output
  -O0, -O2        no optimiser, or all of it (the default)
{SHARED_HELP}
examples:
  ophid opt program.ll -o faster.ll
  ophid opt --passes simplify --stats program.ll
"""


def opt(words: list[str]) -> int:
    arguments = Arguments("opt", words, "-O2")
    inputs: list[str] = []
    destination = STANDARD_STREAM
    while arguments.advance():
        if not arguments.is_option():
            inputs.append(arguments.word)
        elif arguments.has_value("-o"):
            destination = arguments.value
        else:
            raise arguments.unknown_option(HELP)
    if arguments.help:
        return show(HELP)
    if len(inputs) != 1:
        raise arguments.misuse(f"opt takes one input file, not {len(inputs)}")
    options = arguments.options()
    module = load(inputs[0], arguments.level, [])
    with PausedCollector():
        optimize_module(module, options)
        text = write_module(module)
    write_all([Output(destination, text.encode(errors="surrogateescape"))])
    print(options.report(), end="", file=sys.stderr)
    return 0
