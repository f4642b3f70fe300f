"""clang as a front end: it turns C into unoptimised LLVM IR, and does nothing more."""

import os
import re

from ophid.cli.files import check_readable, display_name
from ophid.cli.programs import output_of
from ophid.driver.collector import PausedCollector
from ophid.errors import Error, plain_error
from ophid.ir.module import Module
from ophid.llvm.reader import read_module
from ophid.targets.toolchains import TOOLCHAINS

# -O2 whatever the user's level: below it clang leaves out alias tags, and marks every function `noinline`.
_NO_OPTIMISER = ["-O2", "-Xclang", "-disable-llvm-passes"]
_LINE_TABLES = ["-gline-tables-only", "-fdebug-compilation-dir=."]
# Builds are written for gcc, and use one set of flags both to compile and to link.
_TOLERANT = ["-Qunused-arguments", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
# gcc before 14 only warns of these, so released packages have them.
_MERE_WARNINGS = [
    f"-Wno-error={name}"
    for name in ("incompatible-pointer-types", "incompatible-function-pointer-types", "int-conversion")
]
_LEVEL_MACROS = {
    "-O0": ["-U__OPTIMIZE__", "-D__NO_INLINE__"],
    "-Os": ["-D__OPTIMIZE_SIZE__"],
    "-Oz": ["-D__OPTIMIZE_SIZE__"],
}


class Clang:
    """clang, set up for one file."""

    def __init__(self, path: str, language: str, cpu: str, level: str, flags: list[str]) -> None:
        check_readable(path)
        toolchain = TOOLCHAINS[cpu]
        # The flag adds nothing to the baseline, so a build that passes it has chosen its intrinsics already.
        hidden = [macro for macro in toolchain.vector_macros if macro != "__SSE2__" or "-msse2" not in flags]
        macros = [*_LEVEL_MACROS.get(level, []), *(f"-U{macro}" for macro in hidden)]
        self.path = path
        is_strict = "-Werror" in flags or "-pedantic-errors" in flags
        tolerant = _TOLERANT if is_strict else _TOLERANT + _MERE_WARNINGS
        self.command = [find_clang(), f"--target={toolchain.triple}", *tolerant, *macros, *flags]
        debug = _LINE_TABLES if _LINE_TABLES[0] in flags else ["-g0"]
        self.command += [*_NO_OPTIMISER, *debug, "-o", "-", "-x", language, path]

    def preprocess(self) -> bytes:
        return output_of([*self.command, "-E"])

    def translate(self) -> Module:
        name = display_name(self.path)
        text = self._emit_ir([])
        try:
            with PausedCollector():
                module = read_module(text, f"{name} (as LLVM IR)")
        except Error as error:
            raise self._in_terms_of_c(error) from None
        module.name = name
        return module

    def _emit_ir(self, flags: list[str]) -> str:
        # clang escapes every byte that matters. Only the file's name, in a comment, may not be UTF-8.
        return output_of([*self.command, "-S", "-emit-llvm", *flags]).decode(errors="replace")

    def _in_terms_of_c(self, error: Error) -> Error:
        """Line tables would slow every compile, so they are asked for only after a failure."""
        from ophid.cli.line_tables import locate_in_c

        if not os.path.isfile(self.path):  # A pipe cannot be read twice.
            return error
        text = self._emit_ir(["-w", *_LINE_TABLES])
        try:
            read_module(text)
        except Error as again:
            return locate_in_c(again, text) or error
        return error


def find_clang() -> str:
    """$OPHID_CLANG, or else the newest `clang` or `clang-N` on the path."""
    chosen = os.environ.get("OPHID_CLANG")
    if chosen:
        return chosen
    found = [
        path
        for folder in os.get_exec_path()
        if os.path.isdir(folder) and os.access(folder, os.R_OK)
        for name in sorted(name for name in os.listdir(folder) if name.startswith("clang"))
        if re.fullmatch(r"clang(-\d+)?", name) and os.access(path := os.path.join(folder, name), os.X_OK)
    ]
    if not found:
        raise plain_error(
            "compiling C needs clang as a front end, and there is none on the path: install it "
            "(on Debian or Ubuntu, 'sudo apt install clang'), or set OPHID_CLANG to where it is"
        )
    return found[0] if len(found) == 1 else max(found, key=_major_version)


def describe_clang() -> str:
    """A line for `--version`, or nothing. Builds learn from it, and its first number, which flags to pass."""
    try:
        version = output_of([find_clang(), "-dumpversion"]).decode(errors="replace").strip()
    except Error:
        return ""
    return f"ophid cc, with clang {version} as its front end for C\n"


def _major_version(clang: str) -> int:
    """Asking costs as much as compiling a small file, so the name is tried first, links followed."""
    named = re.search(r"(?:/clang-(\d+)|/llvm-(\d+)/bin/clang)$", os.path.realpath(clang))
    if named:
        return int(named[1] or named[2])
    reported = re.match(rb"\d+", output_of([clang, "-dumpversion"]))
    return int(reported[0]) if reported else 0
