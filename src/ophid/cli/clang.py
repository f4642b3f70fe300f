"""clang as a front end: it turns C into unoptimised LLVM IR, and does nothing more."""

import os
import re

from ophid.cli.files import check_readable, display_name
from ophid.cli.programs import output_of
from ophid.errors import plain_error
from ophid.ir.module import Module
from ophid.llvm.reader import read_module
from ophid.targets.toolchains import TOOLCHAINS

EMIT_IR = ["-S", "-emit-llvm"]
# -O2 whatever the user's level: below it clang leaves out alias tags, and marks every function `noinline`.
_NO_OPTIMISER = ["-O2", "-g0", "-Xclang", "-disable-llvm-passes"]
# Builds are written for gcc, and use one set of flags both to compile and to link.
_TOLERANT = ["-Qunused-arguments", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
_LEVEL_MACROS = {
    "-O0": ["-U__OPTIMIZE__", "-D__NO_INLINE__"],
    "-Os": ["-D__OPTIMIZE_SIZE__"],
    "-Oz": ["-D__OPTIMIZE_SIZE__"],
}


def run_clang(path: str, language: str, cpu: str, level: str, flags: list[str]) -> bytes:
    """What clang makes of a file. `flags` include either `EMIT_IR` or -E."""
    check_readable(path)
    toolchain = TOOLCHAINS[cpu]
    macros = [*_LEVEL_MACROS.get(level, []), *(f"-U{macro}" for macro in toolchain.vector_macros)]
    command = [find_clang(), f"--target={toolchain.triple}", *_TOLERANT, *macros, *flags, *_NO_OPTIMISER]
    return output_of([*command, "-o", "-", "-x", language, path])


def read_translation(text: bytes, path: str) -> Module:
    # clang escapes every byte that matters. Only the file's name, in a comment, may not be UTF-8.
    module = read_module(text.decode(errors="replace"), f"{display_name(path)} (as LLVM IR)")
    module.name = display_name(path)
    return module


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


def _major_version(clang: str) -> int:
    """Asking costs as much as compiling a small file, so the name is tried first, links followed."""
    named = re.search(r"(?:/clang-(\d+)|/llvm-(\d+)/bin/clang)$", os.path.realpath(clang))
    if named:
        return int(named[1] or named[2])
    reported = re.match(rb"\d+", output_of([clang, "-dumpversion"]))
    return int(reported[0]) if reported else 0
