"""Reading a command line, and the options that all commands share."""

from __future__ import annotations

from ophid.errors import Error, nearest, plain_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ophid.driver.options import Options

SHARED_HELP = """\
  --passes A,B    run only these passes, in this order
  --disable A,B   leave out these passes or rules
  --stats         print each pass's time and count of changes on standard error
  --verify        check the IR after each pass, and the register allocation
  --bisect N      make only the first N optional changes, and name the last one
  -h, --help      print this text
"""
LEVELS = ("-O", "-O0", "-O1", "-O2", "-O3", "-Og", "-Os", "-Oz", "-Ofast")


class Arguments:
    """The words of a command line, taken from left to right."""

    def __init__(self, command: str, words: list[str], level: str) -> None:
        self.command = command
        self.unread = words[::-1]
        self.word = ""  # The one taken last.
        self.value = ""  # Of the option that `has_value` matched last.
        self.level = level  # The last -O flag.
        self.passes: list[str] | None = None
        self.disable: list[str] = []
        self.stats = False
        self.verify = False
        self.bisect = -1
        self.help = False

    def advance(self) -> bool:
        """Take words up to the next that is not a shared option. False if there is none."""
        while self.unread:
            self.word = self.unread.pop()
            if not self._take_shared():
                return True
        return False

    def rest(self) -> list[str]:
        return self.unread[::-1]

    def is_option(self) -> bool:
        return self.word.startswith("-") and self.word != "-"

    def has_value(self, *options: str) -> bool:
        """Whether the word is one of `options`, as `-o FILE`, `-oFILE`, `--long VALUE` or `--long=VALUE`."""
        for option in options:
            if self.word == option:
                if not self.unread:
                    raise plain_error(f"{option} needs a value")
                self.value = self.unread.pop()
                return True
            prefix = option + "=" if option.startswith("--") else option
            if self.word.startswith(prefix):
                self.value = self.word.removeprefix(prefix)
                return True
        return False

    def misuse(self, message: str) -> Error:
        return plain_error(f"{message}; see 'ophid {self.command} --help'")

    def unknown_option(self, help_: str) -> Error:
        known = [word.rstrip(",") for word in help_.split("options:")[1].split() if word.startswith("-")]
        return self.misuse(f"unknown option '{self.word}'; {nearest(self.word.partition('=')[0], known)}")

    def take_c_flag(self, flags: list[str]) -> bool:
        """Whether the word is for clang. If so, it is added to `flags`."""
        if self.has_value("-I", "-D", "-U"):
            flags += [self.word[:2], self.value]
        elif self.word.startswith("-std="):
            flags.append(self.word)
        else:
            return False
        return True

    def has_options(self) -> bool:
        """Whether any is not as by default. To make `options` is to load the compiler."""
        is_limited = self.passes is not None or self.bisect >= 0 or self.level == "-O0"
        return is_limited or bool(self.disable) or self.stats or self.verify

    def options(self) -> Options:
        from ophid.driver.options import Options

        return Options(
            level=0 if self.level == "-O0" else 2,
            passes=self.passes,
            disable=frozenset(self.disable),
            stats=self.stats,
            verify=self.verify,
            bisect=self.bisect,
        )

    def _take_shared(self) -> bool:
        if self.word.startswith("-O"):
            if self.word not in LEVELS and not self.word[2:].isdecimal():  # gcc takes -O9 too.
                raise self.misuse(f"unknown optimisation level '{self.word}'")
            self.level = self.word
        elif self.word in ("-h", "--help"):
            self.help = True
        elif self.word == "--stats":
            self.stats = True
        elif self.word == "--verify":
            self.verify = True
        elif self.has_value("--passes"):
            self.passes = _names(self.value)
        elif self.has_value("--disable"):
            self.disable += _names(self.value)
        elif self.has_value("--bisect"):
            if not self.value.isdecimal() or len(self.value) > 18:
                raise self.misuse(f"--bisect takes a count, not '{self.value}'")
            self.bisect = int(self.value)
        else:
            return False
        return True


def _names(value: str) -> list[str]:
    return [name.strip() for name in value.split(",") if name.strip()]
