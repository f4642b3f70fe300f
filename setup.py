"""Compile the hot modules with mypyc, where that is wanted and possible. The rest is in pyproject.toml."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/ophid")
HOT = [
    "ir/*.py",
    "analysis/**/*.py",
    "opt/**/*.py",
    "llvm/*.py",
    "machine/**/*.py",
    "targets/*/*.py",
    "link/image.py",
    "link/elf.py",
    "driver/codegen.py",
    "driver/options.py",
    "driver/pipeline.py",
    "python/kinds.py",
    "python/ops.py",
    "python/translate/*.py",
    "python/passes/*.py",
    "python/paths/*.py",
    "python/bytecode/code.py",
    "python/bytecode/counting.py",
    "python/bytecode/decoder.py",
]
COLD = [
    "__init__.py",
    "ir/interpreter*.py",
    "ir/printer.py",
    "llvm/assembly.py",
    "llvm/atomics.py",
    "llvm/constrained.py",
    "llvm/cpu_queries.py",
    "llvm/x86_intrinsics.py",
    "llvm/float_intrinsics.py",
    "llvm/lanes.py",
    "llvm/routines.py",
    "llvm/soft_floats.py",
    "llvm/system_intrinsics.py",
    "llvm/vectors.py",
    "llvm/writer_primitives.py",
    "machine/primitives.py",
    "machine/quads.py",
    "targets/*/primitives.py",
    "targets/*/x87.py",
]
LEAN = ["-fno-plt", "-fno-asynchronous-unwind-tables"]  # Smaller code, and no tables that nothing reads.
# mypyc writes a C file for each module, and each reads the same huge headers. Joined into a few units
# they compile in parallel, read the headers a few times, and inline their neighbours' functions.
UNITS = 8
JOBS = min(UNITS, os.cpu_count() or 1)


def hot_modules():
    paths = {path for pattern in HOT for path in PACKAGE.glob(pattern)}
    return sorted(str(path) for path in paths if not any(path.match(pattern) for pattern in COLD))


def wants_native_code():
    """Not for metadata, an sdist or an editable install, nor where ophid cannot generate code anyway."""
    is_building = any(command in sys.argv for command in ("bdist_wheel", "build", "build_ext", "install"))
    is_supported = sys.platform == "linux" and sys.implementation.name == "cpython"
    return is_building and is_supported and os.environ.get("OPHID_PURE") != "1"


def has_c_compiler(folder):
    """One that can link, and that finds Python's headers."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC"))
    flags = ["-shared", "-fPIC", "-I", sysconfig.get_path("include"), "-o", f"{folder}/probe.so"]
    try:
        subprocess.run([*compiler, *flags, "-x", "c", "-"], input=b"#include <Python.h>\n", check=True)
    except (OSError, subprocess.CalledProcessError):
        print("ophid: no C compiler, or no Python headers: installing as plain Python", file=sys.stderr)
        return False
    return True


def join_into_units(sources, folder):
    """Neighbours stay together, in units of about equal size."""
    total = sum(map(os.path.getsize, sources))
    units, position = {}, 0
    for source in sorted(sources):
        units.setdefault(f"{folder}/unit{position * UNITS // total}.c", []).append(source)
        position += os.path.getsize(source)
    for unit, members in units.items():
        Path(unit).write_text("".join(f'#include "{member}"\n' for member in members))
    return list(units)


def native_extensions(folder):
    from mypyc.build import mypycify

    extensions = mypycify(
        [f"--cache-dir={os.devnull}", "--follow-imports=silent", *hot_modules()],
        opt_level="1",  # About as fast as 2 for this code, and much quicker to build.
        debug_level="0",
        multi_file=True,
        group_name="ophid._hot",  # One group, so that calls between modules are native.
        target_dir=folder,
    )
    library = extensions[0]  # The others are a few lines each, and only call it.
    modules = [source for source in library.sources if Path(source).name.startswith("__native")]
    runtime = [source for source in library.sources if source not in modules]
    library.sources = join_into_units(modules, folder) + runtime
    library.include_dirs.append(f"{folder}/ophid")  # Where a group inside a package has its headers.
    for extension in extensions:
        # A warning from some future C compiler must not stop an install.
        extension.extra_compile_args = [*extension.extra_compile_args, "-Wno-error", *LEAN]
        extension.extra_link_args = ["-s", "-Wl,-z,noseparate-code"]  # Which halves each small module.
    return extensions


class ParallelBuild(build_ext):
    """setuptools builds extensions in parallel, but not the files of one, and one holds all the code."""

    def build_extensions(self):
        compile_in_turn = self.compiler.compile
        with ThreadPoolExecutor(JOBS) as pool:

            def compile_together(sources, **options):
                compiled = pool.map(lambda source: compile_in_turn([source], **options), sources)
                return [path for paths in compiled for path in paths]

            self.compiler.compile = compile_together
            self.parallel = JOBS
            super().build_extensions()


# A new folder each time: a compiled module left over in build/ would hide its changed source.
with tempfile.TemporaryDirectory(prefix="ophid-build-") as scratch:
    is_native = wants_native_code() and has_c_compiler(scratch)
    setup(
        ext_modules=native_extensions(f"{scratch}/c") if is_native else [],
        cmdclass={"build_ext": ParallelBuild},
        options={"build": {"build_base": scratch}},
    )
