"""`ophid cc`: a driver that a build can use in the place of gcc."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from ophid.cli.arguments import SHARED_HELP
from ophid.cli.files import STANDARD_STREAM, Output, Scratch, check_readable, read_bytes, show, write_all
from ophid.cli.gcc_flags import CHECK, LINK, LINKER_INPUT, LIST, PREPROCESS, Input, Request
from ophid.cli.sources import ASSEMBLY, IR, MACRO_ASSEMBLY, PREPROCESSED_C, C, read_ir
from ophid.driver.compiler import compile_image, compile_object
from ophid.errors import plain_error
from ophid.ir.graph import ALWAYS_INLINE, INLINE_HINT
from ophid.ir.module import FOR_LIBRARY, Module
from ophid.ir.symbols import EXTERNAL
from ophid.machine.target import Target
from ophid.targets import find_target, host_name, name_in
from ophid.targets.toolchains import TOOLCHAINS
from ophid.version import VERSION

if TYPE_CHECKING:
    from ophid.cli.clang import Clang

HELP = f"""\
usage: ophid cc [OPTIONS] FILE...       (or: ophid-cc [OPTIONS] FILE...)

Compile .c, .i and .ll files, and link them with .o, .a, .so and .s files, as gcc would.
Other gcc flags go to the front end (clang) or to the linker (the system's cc).

options:
  -o FILE         write here; - is standard output
  -c              write object files, and do not link
  -S              write a listing of the machine code, for people to read
  -E              only preprocess
  -O0, -O2        no optimiser (the default), or all of it; -O1, -O3 and -Os mean -O2
  -shared, -fPIC, -I DIR, -D NAME[=VALUE], -U NAME, -l NAME, -L DIR, -MD, -x LANGUAGE, @FILE
                  as in gcc
  --target=CPU    {" or ".join(toolchain.triple for toolchain in TOOLCHAINS.values())}
{SHARED_HELP}
examples:
  ophid-cc -O2 main.c util.c -o program -lm
  ophid-cc -O2 -S kernel.ll -o -
  make CC=ophid-cc
"""


def cc(words: list[str]) -> int:
    request = Request(["--version"] if words == ["-v"] else words)
    if request.arguments.help:
        return show(HELP)
    build = Build(request)
    try:
        write_all(build.make())
    finally:
        build.scratch.remove()
    print(build.options.report(), end="", file=sys.stderr)
    return 0


class Build:
    """Every output is held in memory until the last step has succeeded."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.options = request.arguments.options()
        self.cpu = _cpu_named(request.target or host_name())
        self.outputs: list[Output] = []
        self.scratch = Scratch()
        self.drafts: dict[str, str] = {}  # Outputs that clang may write in passing, and where it does.

    def make(self) -> list[Output]:
        if self.request.query:
            self._answer(self.request.query)
            return self.outputs
        self._check()
        if self.request.stage == LINK:
            self._link()
        else:
            for source in self.request.inputs:
                self._stop_early(source)
        for path, draft in self.drafts.items():
            if os.path.exists(draft):
                self.outputs.append(Output(path, read_bytes(draft)))
        inputs = {os.path.realpath(each.path) for each in self.request.inputs if os.path.isfile(each.path)}
        for output in self.outputs:
            if os.path.realpath(output.path) in inputs:
                raise plain_error(f"the output would overwrite the input file '{output.path}'")
        return self.outputs

    def _answer(self, query: str) -> None:
        if query == "--version":
            from ophid.cli.clang import describe_clang

            show(f"{describe_clang()}ophid {VERSION}\n")
        elif query == "-dumpmachine":
            show(f"{TOOLCHAINS[self.cpu].triple}\n")
        elif query.startswith("-dump"):
            show(f"{VERSION}\n")
        else:
            self._system_cc([query])

    def _check(self) -> None:
        request = self.request
        languages = [source.language for source in request.inputs]
        if not languages and not (request.stage == LINK and request.linker):
            raise request.arguments.misuse("no input files")
        if request.stage != LINK and request.output is not None:
            if len(languages) - languages.count(LINKER_INPUT) > 1:
                raise plain_error("-o names one file, but -c, -S and -E write one for each input")
        if C in languages or PREPROCESSED_C in languages:
            request.front_end += request.unknown
        elif request.stage == LINK:
            request.linker += request.unknown
        elif request.unknown:
            raise request.arguments.misuse(f"unknown option '{request.unknown[0]}'")
        for source in request.inputs:
            check_readable(source.path)

    def _stop_early(self, source: Input) -> None:
        stage, language = self.request.stage, source.language
        if language == LINKER_INPUT or (language in (ASSEMBLY, MACRO_ASSEMBLY) and stage in (CHECK, LIST)):
            print(f"ophid: warning: '{source.path}' is unused, as nothing is linked", file=sys.stderr)
        elif stage == CHECK:
            self._module(source)
        elif stage == PREPROCESS:
            has_macros = language in (C, MACRO_ASSEMBLY)
            text = self._clang(source).preprocess() if has_macros else read_bytes(source.path)
            self._add(STANDARD_STREAM, text)
        elif stage == LIST:
            from ophid.cli.listing import listing

            module = self._module(source)
            image = compile_image(module, self._target_for(module), self.options)
            self._add(source.renamed(".s"), listing(image).encode(errors="surrogateescape"))
        else:
            self._add(source.renamed(".o"), self._object(source))

    def _link(self) -> None:
        words = [each if isinstance(each, str) else self._linkable(each) for each in self.request.linker]
        objects = [word for word in words if word.endswith((".o", ".a")) and os.path.isfile(word)]
        if "-r" not in words and any(b"\0__atomic_" in read_bytes(path) for path in objects):
            # ophid calls it for some wide atomics that other compilers do in line.
            words += ["-Wl,--push-state,--as-needed", "-latomic", "-Wl,--pop-state"]
        program = self.scratch.path("a.out")
        self._system_cc([*words, "-o", program])
        if os.path.exists(program):  # There is none after -Wl,--version.
            self._add("a.out", read_bytes(program), executable="-r" not in words)

    def _add(self, default: str, data: bytes, executable: bool = False) -> None:
        path = self.request.output
        self.outputs.append(Output(default if path is None else path, data, executable))

    def _linkable(self, source: Input) -> str:
        if source.language == LINKER_INPUT:
            return source.path
        return self.scratch.holding(self._object(source), source.renamed(".o"))

    def _object(self, source: Input) -> bytes:
        if source.language not in (ASSEMBLY, MACRO_ASSEMBLY):
            module = self._module(source)
            return compile_object(module, self._target_for(module), self.options)
        text = source.path
        if source.language == MACRO_ASSEMBLY:
            text = self.scratch.holding(self._clang(source).preprocess(), source.renamed(".s"))
        result = self.scratch.path(source.renamed(".o"))
        self._system_cc([*self.request.assembler, "-c", "-x", ASSEMBLY, text, "-o", result])
        return read_bytes(result)

    def _module(self, source: Input) -> Module:
        module = read_ir(source.path) if source.language == IR else self._clang(source).translate()
        module.flags = self.request.module_flags()
        if module.flags & FOR_LIBRARY and self.request.is_on("semantic-interposition", True):
            _allow_interposition(module)
        return module

    def _clang(self, source: Input) -> Clang:
        from ophid.cli.clang import Clang

        request = self.request
        flags = request.front_end_flags()
        rules = request.dependencies_of(source)
        if rules is not None:
            self.drafts[rules] = self.scratch.path(source.renamed(".d"))
            flags += ["-MF", self.drafts[rules], *request.dependency_target(source)]
        return Clang(source.path, source.language, self.cpu, request.arguments.level, flags)

    def _system_cc(self, words: list[str]) -> None:
        from ophid.cli.linker import system_cc

        self.outputs.append(Output(STANDARD_STREAM, system_cc(self.cpu, words, self.scratch)))

    def _target_for(self, module: Module) -> Target:
        """LLVM IR is written for one CPU. With no --target, and nothing to link it to, that one is meant."""
        is_implied = name_in(module.triple) and not self.request.target and self.request.stage != LINK
        return find_target(module.triple if is_implied else self.cpu).tuned(self.request.march)


def _allow_interposition(module: Module) -> None:
    """As with gcc, the program may replace any function that a library exports and does not call `inline`."""
    for fn in module.functions():
        if fn.linkage == EXTERNAL and fn.visibility == "default":
            fn.interposable = not fn.flags & (ALWAYS_INLINE | INLINE_HINT)


def _cpu_named(target: str) -> str:
    cpu, *system = target.split("-")
    if system and system[-1:] != ["linux"] and system[-2:] != ["linux", "gnu"]:
        raise plain_error(f"unsupported target '{target}': ophid emits code for Linux with glibc")
    return find_target(cpu).name
