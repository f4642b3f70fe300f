"""The outside programs that tests use as judges, for either CPU on either host.

A missing program fails the test, and names the Debian package that has it.
"""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CPUS = ("x86_64", "aarch64")
HOST = platform.machine()
OTHER = next(cpu for cpu in CPUS if cpu != HOST)
CLANG_VERSIONS = (14, 19, 22)
PATIENCE = 600  # Seconds. Only there so that a program that hangs cannot hang the tests.
Failed = pytest.fail.Exception  # What `find` and `run` raise. It is not an `Exception`.

_PACKAGES = (
    (r"lli-(\d+)", r"llvm-\1-runtime"),
    (r"(?:llc|opt|llvm-[a-z]+)-(\d+)", r"llvm-\1"),
    (r"qemu-.*", "qemu-user"),
    (r"aarch64-linux-gnu-.*", "gcc-aarch64-linux-gnu"),
    (r"x86_64-linux-gnu-.*", "gcc-x86-64-linux-gnu"),
    (r"ar|nm|objdump|readelf", "binutils"),
)


def find(program):
    """The path of a program, such as "llc-19" or "rustc"."""
    path = shutil.which(program)
    if path is None:
        found = (re.sub(name, package, program) for name, package in _PACKAGES if re.fullmatch(name, program))
        pytest.fail(f"{program} is missing: install Debian's package {next(found, program)}", pytrace=False)
    return path


def triple(cpu):
    return f"{cpu}-linux-gnu"


def clang(version=19):
    return find(f"clang-{version}")


def lli():
    return find("lli-19")


def gcc(cpu=HOST):
    return find("gcc" if cpu == HOST else f"{triple(cpu)}-gcc")


def emulator(cpu):
    """What goes before a program for `cpu` on a command line."""
    return [] if cpu == HOST else [find(f"qemu-{cpu}"), "-L", f"/usr/{triple(cpu)}"]


def run(*command, check=True, **options):
    """Run a command with text in (`input=`) and out. With `check`, a failure shows its standard error."""
    words = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", PATIENCE)
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", **options)
    if check and done.returncode != 0:
        pytest.fail(f"{' '.join(words)}\nended with status {done.returncode}:\n{done.stderr}", pytrace=False)
    return done


def ophid(*arguments, **options):
    """Run the `ophid` command, as `run` does."""
    return run(sys.executable, "-m", "ophid", *arguments, **options)


def c_to_ir(source, cpu=HOST, version=19, flags=()):
    """Unoptimised LLVM IR text for C, given as a `Path` or as text."""
    where, options = (source, {}) if isinstance(source, Path) else ("-", {"input": source})
    front_end = ["-O2", "-g0", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
    scalar = ["-U__SSE2__", "-U__ARM_NEON", "-U__ARM_NEON__"]
    command = [clang(version), f"--target={triple(cpu)}", *front_end, *scalar, *flags]
    return run(*command, "-o", "-", "-x", "c", where, **options).stdout


def link(cpu, inputs, directory, flags=()):
    """Link a program in `directory` with gcc, and return its path.

    An input is a `Path`, the `bytes` of an object file, or C text for gcc to compile.
    """
    paths = []
    for number, content in enumerate(inputs):
        path = content
        if isinstance(content, bytes):
            path = directory / f"{cpu}-{number}.o"
            path.write_bytes(content)
        elif isinstance(content, str):
            path = directory / f"{cpu}-{number}.c"
            path.write_text(content)
        paths.append(path)
    program = directory / f"{cpu}-program"
    run(gcc(cpu), *paths, *flags, "-lm", "-Wl,--fatal-warnings", "-o", program)
    return program


def execute(cpu, program, *arguments, **options):
    """Run a program for `cpu`, as `run` does; under qemu if that is not the host."""
    return run(*emulator(cpu), program, *arguments, **options)


def link_and_run(cpu, inputs, directory, flags=(), **options):
    """`link`, then `execute`. The result has `.stdout`, and with `check=False` any `.returncode`."""
    return execute(cpu, link(cpu, inputs, directory, flags), **options)
