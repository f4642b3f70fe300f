"""A file test is one `.ll` file that holds its input, its commands and what they must give.

    ; RUN: ophid opt --passes=simplify %s | filecheck %s
    ; RUN: not ophid opt %s 2>&1 | filecheck %s --check-prefix=ERROR
    ; CHECK: shl i32 %x, 3
    ; EVAL: reset()
    ; EVAL: times_eight(-5) == -40

RUN takes any ophid command, and `not` before it expects status 1. The EVAL lines run in order, sharing the
globals: in the interpreter on the input and on what each `ophid opt` wrote, and natively at -O0 and -O2.
A file with a target triple runs natively on that CPU alone. Arguments and results are scalars, written as
Python expressions that may use `true`, `false`, `inf` and `nan`.
"""

import math
import re
import shlex
from functools import cached_property

from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options

from ophid.cli.main import main
from ophid.llvm.reader import read_module
from support import tools
from support.execution import Job, canonical, signature_of

DIRECTORY = tools.ROOT / "tests" / "filetests"

_RUN = re.compile(r"(?P<fails>not )?ophid (?P<words>.*?)(?P<errors> 2>&1)?(?: *\| *filecheck (?P<check>.*))?")
_EVAL = re.compile(r"@?(?P<name>[^(]+)\((?P<args>.*?)\)(?: *== *(?P<result>.+))?")
_NAMES = {"true": 1, "false": 0, "inf": math.inf, "nan": math.nan}


def find_all():
    return [FileTest(path) for path in sorted(DIRECTORY.rglob("*.ll"))]


class FileTest:
    def __init__(self, path):
        self.path = path
        self.name = f"{path.parent.name}/{path.stem}"
        self.text = path.read_text(encoding="utf-8")
        self.runs = self._directives("RUN")
        self.evals = self._directives("EVAL")
        triple = re.search(r'^target triple = "([^-"]*)', self.text, re.MULTILINE)
        self.cpus = [triple[1]] if triple and triple[1] in tools.CPUS else list(tools.CPUS)

    def _directives(self, name):
        return [line.strip() for line in re.findall(rf"^\s*;+\s*{name}:(.*)", self.text, re.MULTILINE)]

    @cached_property
    def calls(self):
        parts = [_parse(_EVAL, line) for line in self.evals]
        return [(part["name"], eval(f"[{part['args']}]", dict(_NAMES))) for part in parts]

    def job(self, level):
        return Job(self.text, self.calls, level)

    def check_results(self, results, where):
        module = read_module(self.text, str(self.path))
        for index, line in enumerate(self.evals):
            part = _parse(_EVAL, line)
            signature = signature_of(module, part["name"])
            assert part["result"] or not signature.result_types, f"EVAL: {line} ignores its result"
            expected = canonical(eval(part["result"] or "None", dict(_NAMES)), signature)
            assert results[index] == expected, f"EVAL: {line}\n{where}: {results[index]}"

    def run(self, line, capfd, scratch):
        """Carry out a RUN line. Returns the IR that it wrote, if it is an `ophid opt` that succeeds."""
        parts = _parse(_RUN, line)
        words = self._words(parts["words"])
        if words[0] == "run":  # The program could crash, or exit.
            done = tools.ophid(*words, check=False)
            status, output, errors = done.returncode, done.stdout, done.stderr
        else:
            capfd.readouterr()
            status = main(words)
            output, errors = capfd.readouterr()
        assert status == (1 if parts["fails"] else 0), f"RUN: {line}\n{errors}"
        if parts["check"]:
            shown = output + errors if parts["errors"] else output
            checked = scratch / "output"
            checked.write_text(shown, encoding="utf-8")
            options = parse_argv_options(
                ["filecheck", *self._words(parts["check"]), f"--input-file={checked}"]
            )
            passed = Matcher.from_opts(options).run() == 0
            assert passed, f"RUN: {line}\n{capfd.readouterr().err}\nThe output was:\n{shown}"
        return output if words[0] == "opt" and status == 0 else None

    def _words(self, command):
        return [word.replace("%s", str(self.path)) for word in shlex.split(command)]


def _parse(pattern, line):
    parts = pattern.fullmatch(line)
    assert parts, f"cannot understand: {line}"
    return parts
