"""From a file named on the command line to a module."""

import os

from ophid.cli.files import display_name, read_bytes
from ophid.driver.collector import PausedCollector
from ophid.errors import check_source_size, located_error, plain_error
from ophid.ir.module import Module
from ophid.llvm.reader import read_module

# The names are those of the -x option.
C = "c"
PREPROCESSED_C = "cpp-output"
IR = "ir"
ASSEMBLY = "assembler"
MACRO_ASSEMBLY = "assembler-with-cpp"
LANGUAGES = (C, PREPROCESSED_C, IR, ASSEMBLY, MACRO_ASSEMBLY)

_SUFFIXES = {
    ".c": C,
    ".h": C,
    ".i": PREPROCESSED_C,
    ".ll": IR,
    ".LL": IR,
    ".bc": IR,
    ".s": ASSEMBLY,
    ".S": MACRO_ASSEMBLY,
    ".sx": MACRO_ASSEMBLY,
}
# gcc would compile these itself if they were passed on to the link.
_FOREIGN_SUFFIXES = (
    ".C .c++ .cc .cp .cpp .CPP .cxx .hh .hpp .ii .m .mm .f .F .f90 .F90 .go .d .rs .py".split()
)
_NOT_TEXT = {
    b"BC\xc0\xde": "this is LLVM bitcode, but ophid reads LLVM IR as text: convert it with llvm-dis",
    b"\x7fELF": "this is compiled code, not LLVM IR text",
}


def language_of(path: str, otherwise: str) -> str:
    suffix = os.path.splitext(path)[1]
    if suffix in _FOREIGN_SUFFIXES:
        raise plain_error(f"ophid compiles C and LLVM IR, not {suffix} files", path)
    return _SUFFIXES.get(suffix, otherwise)


def load(path: str, level: str, flags: list[str]) -> Module:
    """Read C, which clang translates with these `flags`, or else LLVM IR."""
    language = language_of(path, IR)
    if language not in (C, PREPROCESSED_C):
        return read_ir(path)
    from ophid.cli.clang import Clang
    from ophid.targets import host_name

    return Clang(path, language, host_name(), level, flags).translate()


def read_ir(path: str) -> Module:
    name, data = display_name(path), read_bytes(path, check_source_size)
    if data[:4] in _NOT_TEXT:
        raise plain_error(_NOT_TEXT[data[:4]], name)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode().split("\n")
        after = error.object[error.start :].partition(b"\n")[0].decode(errors="replace")
        message = f"the file is not UTF-8 text (byte {error.object[error.start]:#04x})"
        raise located_error(name, len(before), len(before[-1]) + 1, before[-1] + after, message) from None
    with PausedCollector():
        return read_module(text, name)
