"""`ophid view`: a page that shows what each pass did."""

import gc
import os
import sys
from bisect import bisect_left
from collections.abc import Callable
from functools import cache, partial

from ophid.cli.arguments import SHARED_HELP, Arguments
from ophid.cli.files import Output, display_name, read_bytes, show, write_all
from ophid.cli.listing import decoder_for
from ophid.cli.sources import load
from ophid.driver.compiler import compile_image
from ophid.driver.options import Options
from ophid.errors import Error, nearest, plain_error
from ophid.link.image import Image, Label, Section
from ophid.targets import find_target, host_name, name_in
from ophid.view.page import write_page
from ophid.view.recorder import Recorder
from ophid.view.rows import Speller

THRESHOLD = "100"
HELP = f"""\
usage: ophid view [OPTIONS] PROG -o PAGE.html [-- ARGS...]

Write one self-contained page that shows each function of PROG (.ll, .c or .py) after every pass that
changed it, beside its source, its control flow and its machine code. A .py file is run, with ARGS,
and the page shows what the JIT compiled; OPHID_THRESHOLD is {THRESHOLD} unless it is set.

options:
  -o PAGE.html    where to write the page
  --function NAME show only this function; may be repeated
  -O0, -O2        no optimiser, or all of it (the default)
  -I DIR, -D NAME[=VALUE], -U NAME, -std=STANDARD
                  for C, as in gcc
{SHARED_HELP}
examples:
  ophid view sort.c --function partition -o sort.html
  ophid view script.py -o script.html -- input.txt
"""
# Debug information can name any file, and pages get shared, so only these go into one.
_SOURCE_SUFFIXES = (".c", ".h", ".i", ".inc", ".rs", ".py")
_FOR_PEOPLE = ["-gline-tables-only", "-fno-discard-value-names"]


def view(words: list[str]) -> int | Callable[[], int]:
    arguments = Arguments("view", words, "-O2")
    inputs: list[str] = []
    flags: list[str] = []
    page = _Page()
    while arguments.advance() and arguments.word != "--":
        if not arguments.is_option():
            inputs.append(arguments.word)
        elif arguments.has_value("-o"):
            page.path = arguments.value if arguments.value == "-" else os.path.abspath(arguments.value)
        elif arguments.has_value("--function"):
            page.wanted.append(arguments.value)
        elif not arguments.take_c_flag(flags):
            raise arguments.unknown_option(HELP)
    if arguments.help:
        return show(HELP)
    if len(inputs) != 1:
        raise arguments.misuse(f"view takes one program, not {len(inputs)}")
    if not page.path:
        raise arguments.misuse("say where the page goes, with -o PAGE.html")
    if os.path.realpath(inputs[0]) == os.path.realpath(page.path):
        raise plain_error(f"the page would overwrite the program '{inputs[0]}'")
    page.program, options = inputs[0], arguments.options()
    if page.program.endswith(".py"):
        return partial(_watch_script, page, read_bytes(page.program), arguments.rest(), options)
    module = load(page.program, arguments.level, flags + _FOR_PEOPLE)
    if module.files[0] == display_name(page.program):  # Otherwise it is clang's output, which nobody wrote.
        page.texts[module.files[0]] = module.text
    recorder = Recorder(options, Speller(), page.is_wanted)
    recorder.observe("", module)
    page.check_names(recorder, "function")
    compile_image(module, find_target(name_in(module.triple) or host_name()), options)
    page.write(recorder, options)
    return 0


def _watch_script(page: "_Page", source: bytes, arguments: list[str], options: Options) -> int:
    from ophid.python import settings
    from ophid.python.scripts import run_script
    from ophid.view.python import PythonSpeller

    gc.enable()
    os.environ.setdefault("OPHID_THRESHOLD", THRESHOLD)
    settings.options, process = options, os.getpid()
    recorder = Recorder(options, PythonSpeller(), page.is_wanted)
    try:
        run_script(page.program, source, arguments)
    except BaseException as ending:  # A script that succeeds ends with an exception too.
        settings.options = None
        try:
            if os.getpid() == process:
                page.check_names(recorder, "function that was hot enough to compile")
                page.write(recorder, options)
        except Error as error:
            print(error, file=sys.stderr)
            if isinstance(ending, SystemExit):
                sys.exit(1)
        raise


class _Page:
    def __init__(self) -> None:
        self.path = ""
        self.program = ""
        self.wanted: list[str] = []
        self.texts: dict[str, str] = {}

    def is_wanted(self, name: str) -> bool:
        """The JIT numbers its copies of a function, and knows a method without its class."""
        if not self.wanted:
            return not name.startswith("ophid.")  # The compiler adds those itself.
        return any(_is_named(name, wanted) for wanted in self.wanted)

    def check_names(self, recorder: Recorder, what: str) -> None:
        if not recorder.names:
            raise plain_error(f"there is no {what}", self.program)
        for wanted in self.wanted:
            if not any(_is_named(name, wanted) for name in recorder.names):
                message = f"there is no {what} named '{wanted}'; {nearest(wanted, recorder.names)}"
                raise plain_error(message, self.program)

    def write(self, recorder: Recorder, options: Options) -> None:
        histories = [each for each in recorder.histories.values() if each.stages]
        # What was compiled of a script's libraries comes last.
        histories.sort(key=lambda each: os.path.basename(each.files[0]) != os.path.basename(self.program))
        text = write_page(os.path.basename(self.program), histories, self._source_of, _disassemble)
        write_all([Output(self.path, text.encode(errors="replace"))])
        if recorder.left_out:
            note = f"the page is full, so {len(recorder.left_out)} functions are left out"
            print(f"ophid: {note}: choose with --function", file=sys.stderr)
        print(options.report(), end="", file=sys.stderr)

    def _source_of(self, path: str) -> str:
        if path not in self.texts and path.endswith(_SOURCE_SUFFIXES) and os.path.isfile(path):
            self.texts[path] = read_bytes(path).decode("utf-8-sig", errors="replace")
        return self.texts.get(path, "").replace("\r\n", "\n")


def _is_named(name: str, wanted: str) -> bool:
    stem, _, number = name.rpartition(".")
    return name == wanted or (stem if number.isdecimal() else name) == wanted.rpartition(".")[2]


def _disassemble(image: Image, label: Label) -> list[tuple[int, str]]:
    """Branches name offsets in the function, and a comment names what a relocation points to."""
    try:
        decoder = decoder_for(image.architecture.name)
    except Error:
        return []
    assert label.section is not None
    code, offsets, names = _contents(label.section)
    rows = []
    for at, size, name, operands in decoder.disasm_lite(code[label.offset : label.offset + label.size], 0):
        start = label.offset + at
        targets = filter(None, names[bisect_left(offsets, start) : bisect_left(offsets, start + size)])
        rows.append((start, "  ; ".join([f"{name:<7} {operands}".rstrip(), *targets])))
    return rows


@cache
def _contents(section: Section) -> tuple[bytes, list[int], list[str]]:
    code = bytearray(section.size)
    for start, data in section.chunks:
        code[start : start + len(data)] = data
    relocations = sorted(section.relocations, key=lambda each: each.offset)
    return bytes(code), [each.offset for each in relocations], [each.label.name for each in relocations]
