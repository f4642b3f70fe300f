"""Sorting a gcc command line into inputs, and flags for ophid, for the front end and for the linker."""

import os
from collections.abc import Sequence

from ophid.cli.arguments import Arguments
from ophid.cli.files import STANDARD_STREAM, read_bytes
from ophid.cli.sources import LANGUAGES, C, language_of
from ophid.errors import check_source_size, plain_error
from ophid.ir.module import DATA_SECTIONS, FOR_LIBRARY, FRAME_POINTERS, FUNCTION_SECTIONS, NO_UNWIND_TABLES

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
    " -iwithprefixbefore -iwithprefix -MT -MQ -MJ -Xclang -Xpreprocessor"
).split()
_LINKER_OPTIONS = ("-l", "-L", "-Xlinker", "-Xassembler", "-z", "-u", "-T", "-e")
_IGNORED_PREFIXES = (
    # These tune optimisers that do not run here. clang does not know most of gcc's.
    *"-g -mtune= -mcpu= -pipe -save-temps -fprofile-use -fprofile-correction -fdiagnostics-urls".split(),
    *(
        f"-f{no}{family}"
        for no in ("", "no-")
        for family in """lto fat-lto-objects use-linker-plugin tree- ipa- loop- graphite gcse sched
            crossjumping vect-cost-model var-tracking aggressive-loop-optimizations conserve-stack
            reorder- partial-inlining code-hoisting""".split()
    ),
    # ophid's code is always like this.
    *"-fno-delete-null-pointer-checks -fstack-clash-protection -ffixed-x18".split(),
    *"-mcmodel=small -mcmodel=medium -mfpmath=sse".split(),
)
# To accept these would be to promise what never comes. A name with a `*` is a prefix.
_REFUSED = {
    "ophid does not instrument code": """-fsanitize=* -fsanitize-coverage=* --coverage -ftest-coverage
        -fprofile-arcs -fprofile-generate* -fprofile-instr-generate* -fcs-profile-generate* -p -pg
        -finstrument-function* -fxray-instrument -fpatchable-function-entry=* -fstack-usage""",
    "ophid assumes the default floating-point environment": """-frounding-math -ftrapping-math
        -fsignaling-nans -ffp-model=strict -ffp-exception-behavior=strict -ffp-exception-behavior=maytrap""",
    "ophid's code follows the standard 64-bit ABI for user programs": """-m16 -m32 -mx32 -mabi=ilp32
        -mcmodel=* -mno-red-zone -mgeneral-regs-only -mno-sse -mno-sse2 -msoft-float -mfpmath=* -mstrict-align
        -mstackrealign -mincoming-stack-boundary=* -mstack-protector-guard* -ffixed-* -fcall-saved-*
        -fsplit-stack -fnon-call-exceptions""",
    "ophid does not harden code in this way": """-mretpoline* -mindirect-branch=thunk* -mharden-sls=*
        -mfunction-return=thunk* -fzero-call-used-regs=*""",
    "ophid has no OpenMP run-time": "-fopenmp -fopenmp=*",
    "use 'ophid opt' to write LLVM IR": "-emit-llvm",
}
_REFUSED_STEMS = tuple(name.rstrip("*") for names in _REFUSED.values() for name in names.split())
# The flags of a module that each of these sets, and those that it clears. The last word wins.
_CODE_FLAGS = {
    **dict.fromkeys(["-fPIC", "-fpic"], (FOR_LIBRARY, 0)),
    **dict.fromkeys(["-fPIE", "-fpie", "-fno-PIC", "-fno-pic"], (0, FOR_LIBRARY)),
    "-fno-omit-frame-pointer": (FRAME_POINTERS, 0),
    "-fomit-frame-pointer": (0, FRAME_POINTERS),
    "-ffunction-sections": (FUNCTION_SECTIONS, 0),
    "-fno-function-sections": (0, FUNCTION_SECTIONS),
    "-fdata-sections": (DATA_SECTIONS, 0),
    "-fno-data-sections": (0, DATA_SECTIONS),
}
_OWN_OPTIONS = "--passes --disable --stats --verify --bisect --target --help --version".split()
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

    def front_end_flags(self) -> list[str]:
        return ["-fPIC"] * ("-shared" in self.linker) + self.front_end

    def module_flags(self) -> int:
        flags = 0
        for word in self.front_end_flags():
            sets, clears = _CODE_FLAGS.get(word, (0, 0))
            flags = flags & ~clears | sets
        needs_tables = self.is_on("unwind-tables", False) or self.is_on("exceptions", False)
        return (
            flags
            if needs_tables or self.is_on("asynchronous-unwind-tables", True)
            else flags | NO_UNWIND_TABLES
        )

    def is_on(self, feature: str, by_default: bool) -> bool:
        """By the last `-fFEATURE` or `-fno-FEATURE`."""
        said = [word for word in self.front_end if word in (f"-f{feature}", f"-fno-{feature}")]
        return said[-1] == f"-f{feature}" if said else by_default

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
        elif word.startswith("-march="):
            self.march = word.removeprefix("-march=")
        elif word.startswith(_IGNORED_PREFIXES) or arguments.has_value("--param", "-mllvm"):
            pass
        elif word.startswith(_REFUSED_STEMS) and (reason := _reason_to_refuse(word)):
            raise plain_error(f"{word} is not supported: {reason}")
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
        elif word in ("--shared", "--static"):
            self.linker.append(word[1:])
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
            self._check_spelling(word)
            self.unknown.append(word)

    def _check_spelling(self, word: str) -> None:
        """What clang or the linker would say of a near miss of ophid's own options is no help."""
        import difflib

        for meant in difflib.get_close_matches(word.partition("=")[0], _OWN_OPTIONS, 1, 0.85):
            raise self.arguments.misuse(f"unknown option '{word}'; the nearest is '{meant}'")

    def _with_value(self, options: Sequence[str]) -> list[str]:
        """The one or two words of the option at hand, if it is one of `options`."""
        word = self.arguments.word
        if not self.arguments.has_value(*options):
            return []
        return [word, self.arguments.value] if word in options else [word]


def _reason_to_refuse(word: str) -> str:
    for reason, names in _REFUSED.items():
        if any(word.startswith(name[:-1]) if name[-1] == "*" else word == name for name in names.split()):
            return reason
    return ""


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
            text = read_bytes(word[1:], check_source_size).decode("utf-8-sig", "surrogateescape")
            unread += shlex.split(text)[::-1]
        except ValueError as error:
            raise plain_error(str(error).lower(), word[1:]) from None
    return expanded
