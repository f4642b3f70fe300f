"""Sorting a gcc command line into inputs, and flags for ophid, for the front end and for the linker."""

import os
from collections.abc import Sequence

from ophid.cli.arguments import Arguments
from ophid.cli.files import STANDARD_STREAM, read_bytes
from ophid.cli.sources import LANGUAGES, C, language_of
from ophid.errors import plain_error

# Where to stop. When several are given, the earliest wins.
CHECK, PREPROCESS, LIST, COMPILE, LINK = range(5)
_STAGES = {"-fsyntax-only": CHECK, "-E": PREPROCESS, "-S": LIST, "-c": COMPILE}

LINKER_INPUT = "none"  # As `-x` spells it.
MAX_RESPONSE_FILES = 2000  # gcc's limit, which ends a file that names itself.

_LINKER_FLAGS = (
    "-shared -static -static-pie -static-libgcc -shared-libgcc -pie -no-pie -rdynamic -s -r -symbolic"
    " -nostdlib -nostartfiles -nodefaultlibs -nolibc"
).split()
_LINKER_PREFIXES = ("-Wl,", "-fuse-ld=", "-specs=")
_FRONT_END_PREFIXES = ("-W", "-f", "-m", "-M", "-std=", "-pedantic", "-nostdinc", "-Q", "-d")
_FRONT_END_FLAGS = ("-w", "-ansi", "-undef", "-C", "-CC", "-P", "-H", "-trigraphs")
# Options whose value may be the next word. A name comes before any other that it starts with.
_FRONT_END_OPTIONS = (
    "-I -D -U -include -imacros -isystem -iquote -idirafter -isysroot -iprefix"
    " -iwithprefixbefore -iwithprefix -MT -MQ -Xclang -Xpreprocessor"
).split()
_LINKER_OPTIONS = ("-l", "-L", "-Xlinker", "-Xassembler", "-z", "-u", "-T", "-e")
# These tune code generators that do not run here.
_IGNORED_PREFIXES = (
    "-g",
    "-mtune=",
    "-mcpu=",
    "-flto",
    "-ffat-lto-objects",
    "-pipe",
    "-save-temps",
)
# To accept these would promise checks, counts or files that never come.
_REFUSED_PREFIXES = ("-fsanitize=", "-fprofile-arcs", "-fprofile-generate", "--coverage", "-pg", "-emit-llvm")
_QUERY_PREFIXES = ("--version", "-dumpversion", "-dumpfullversion", "-dumpmachine", "-print-", "--print-")


class Input:
    def __init__(self, path: str, language: str) -> None:
        self.path = path
        self.language = language

    def renamed(self, suffix: str) -> str:
        """The name gcc gives to what it makes of this input."""
        return os.path.splitext(os.path.basename(self.path))[0] + suffix


class Request:
    """What a command line asks for."""

    def __init__(self, words: list[str]) -> None:
        self.arguments = Arguments("cc", _expand_response_files(words), "-O0")
        self.stage = LINK
        self.output: str | None = None
        self.target = ""
        self.march = ""  # Not shown to clang, where it would turn vector headers on.
        self.query = ""  # A question about the compiler, such as -dumpmachine.
        self.language = LINKER_INPUT  # Set by -x, for the inputs after it.
        self.inputs: list[Input] = []
        self.front_end: list[str] = []
        self.assembler: list[str] = []
        self.linker: list[str | Input] = []  # Inputs keep their places: order matters to a linker.
        self.unknown: list[str] = []
        self.dependency_file: str | None = None
        while self.arguments.advance():
            if self.arguments.is_option():
                self._take_option(self.arguments.word)
            else:
                self._take_input(self.arguments.word)

    def dependencies_of(self, source: Input) -> str | None:
        """Where the -M options send the rules for make, if it is to a file of their own."""
        if self.dependency_file is not None or not {"-MD", "-MMD"} & set(self.front_end):
            return self.dependency_file
        return source.renamed(".d") if self.output is None else os.path.splitext(self.output)[0] + ".d"

    def dependency_target(self, source: Input) -> list[str]:
        """Flags that name the target of those rules: clang never learns the real output."""
        if any(flag.startswith(("-MT", "-MQ")) for flag in self.front_end):
            return []
        if self.output is None or self.stage == PREPROCESS:
            return ["-MQ", source.renamed(".o")]
        return ["-MQ", self.output]

    def _take_input(self, path: str) -> None:
        language = self.language
        if language == LINKER_INPUT and path == STANDARD_STREAM:
            language = C
        elif language == LINKER_INPUT:
            language = language_of(path, LINKER_INPUT)
        self.inputs.append(Input(path, language))
        self.linker.append(self.inputs[-1])

    def _take_option(self, word: str) -> None:
        arguments = self.arguments
        if word in _STAGES:
            self.stage = min(self.stage, _STAGES[word])
        elif word in ("-M", "-MM"):
            self.stage = min(self.stage, PREPROCESS)
            self.front_end.append(word)
        elif word.startswith(_QUERY_PREFIXES):
            self.query = word
        elif word.startswith(_REFUSED_PREFIXES):
            raise plain_error(f"{word} is not supported")
        elif word.startswith("-march="):
            self.march = word.removeprefix("-march=")
        elif word.startswith(_IGNORED_PREFIXES) or arguments.has_value("--param"):
            pass
        elif arguments.has_value("-o", "--output"):
            self.output = arguments.value
        elif arguments.has_value("--target", "-target"):
            self.target = arguments.value
        elif arguments.has_value("-MF"):
            self.dependency_file = arguments.value
        elif word.startswith(("-Wp,-MD,", "-Wp,-MMD,")):
            _, flag, self.dependency_file = word.split(",", 2)
            self.front_end.append(flag)
        elif arguments.has_value("-x"):
            if arguments.value not in (*LANGUAGES, LINKER_INPUT):
                raise plain_error(f"ophid compiles C (-x c) and LLVM IR (-x ir), not '{arguments.value}'")
            self.language = arguments.value
        else:
            self._pass_on(word)

    def _pass_on(self, word: str) -> None:
        if word in _LINKER_FLAGS or word.startswith(_LINKER_PREFIXES):
            self.linker.append(word)
        elif word.startswith("-Wa,"):
            self.assembler.append(word)
        elif words := self._with_value(_FRONT_END_OPTIONS):
            self.front_end += words
        elif word in _FRONT_END_FLAGS or word.startswith(_FRONT_END_PREFIXES):
            self.front_end.append(word)
        elif words := self._with_value(_LINKER_OPTIONS):
            self.linker += words
        elif words := [word] if word in ("-pthread", "-v") else self._with_value(("-B", "--sysroot")):
            self.front_end += words
            self.linker += words
        else:
            self.unknown.append(word)

    def _with_value(self, options: Sequence[str]) -> list[str]:
        """The one or two words of the option at hand, if it is one of `options`."""
        word = self.arguments.word
        if not self.arguments.has_value(*options):
            return []
        return [word, self.arguments.value] if word in options else [word]


def _expand_response_files(words: list[str]) -> list[str]:
    """Replace each @FILE with the words in it."""
    expanded: list[str] = []
    unread = words[::-1]
    files = 0
    while unread:
        word = unread.pop()
        if not (word.startswith("@") and os.path.exists(word[1:])):
            expanded.append(word)
            continue
        import shlex

        files += 1
        if files > MAX_RESPONSE_FILES:
            raise plain_error(
                f"more than {MAX_RESPONSE_FILES} response files: does it name itself?", word[1:]
            )
        try:
            unread += shlex.split(read_bytes(word[1:]).decode("utf-8-sig", "surrogateescape"))[::-1]
        except ValueError as error:
            raise plain_error(str(error).lower(), word[1:]) from None
    return expanded
