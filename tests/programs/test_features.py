"""Programs that use the rarer parts of C print what they print when gcc compiles them.

If gcc lacks the feature, a `.out` file has what clang 19 gives on x86-64. If clang 14 lacks it, the first
line says `since: 19`.
"""

import functools
import tempfile
from pathlib import Path

import pytest
from support import tools

from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.ir.graph import RETURNS_TWICE
from ophid.llvm.reader import read_module
from ophid.targets import find_target

FOLDER = Path(__file__).with_name("features")
NAMES = sorted(path.stem for path in FOLDER.glob("*.c") if path.stem != "crossing")
FLAGS = ["-w", "-ffp-contract=off"]
CLANG_FLAGS = [*FLAGS, "-Xclang", "-fexperimental-max-bitint-width=512"]
LIBRARIES = ["-pthread", "-latomic"]


def source(name):
    return FOLDER / f"{name}.c"


@functools.cache
def expected(name, cpu):
    recorded = source(name).with_suffix(".out")
    if recorded.exists():
        return recorded.read_text()
    with tempfile.TemporaryDirectory() as folder:
        tools.run(tools.gcc(cpu), *FLAGS, "-c", source(name), "-o", f"{folder}/judge.o")
        return tools.link_and_run(cpu, [Path(folder, "judge.o")], Path(folder), LIBRARIES).stdout


def compiled(text, cpu, level):
    return compile_object(read_module(text), find_target(cpu), Options(level=level, verify=True))


def check(name, cpu, text, level, folder):
    output = tools.link_and_run(cpu, [compiled(text, cpu, level)], folder, LIBRARIES).stdout
    assert output.splitlines() == expected(name, cpu).splitlines()


@pytest.mark.parametrize(("version", "level"), [(14, 0), (22, 2)])
@pytest.mark.parametrize("cpu", tools.CPUS)
@pytest.mark.parametrize("name", NAMES)
def test_as_an_object(name, cpu, version, level, tmp_path):
    version = max(version, 19) if source(name).read_text().startswith("// since: 19") else version
    check(
        name,
        cpu,
        tools.c_to_ir(source(name), cpu, version, CLANG_FLAGS if version > 14 else FLAGS),
        level,
        tmp_path,
    )


@pytest.mark.parametrize("name", NAMES)
def test_written_and_run_in_memory(name, tmp_path):
    """LLVM must accept what `ophid opt` writes, and ophid must read it back to the same program."""
    before, after = tmp_path / "before.ll", tmp_path / "after.ll"
    before.write_text(tools.c_to_ir(source(name), flags=CLANG_FLAGS))
    tools.ophid("opt", before, "-o", after)
    tools.run(tools.find("opt-19"), "-passes=verify", "-disable-output", after)
    assert tools.ophid("run", after).stdout == expected(name, tools.HOST)


@pytest.mark.parametrize(("cpu", "flags"), [("x86_64", ["-mavx2"]), ("aarch64", [])])
def test_output_of_llvms_optimiser(cpu, flags, tmp_path):
    command = [tools.clang(22), f"--target={tools.triple(cpu)}", "-O3", "-fPIC", *flags, *FLAGS]
    text = tools.run(*command, "-S", "-emit-llvm", "-o", "-", source("vectors")).stdout
    assert "llvm.vector.reduce" in text
    check("vectors", cpu, text, 2, tmp_path)


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("cpu", tools.CPUS)
def test_calls_to_and_from_gcc(cpu, level, tmp_path):
    halves = [["-DHERE=a", "-DTHERE=b", "-DMAIN"], ["-DHERE=b", "-DTHERE=a"]]
    objects = [tmp_path / "a.o", tmp_path / "b.o"]
    for flags, path in zip(halves, objects, strict=True):
        tools.run(tools.gcc(cpu), *FLAGS, *flags, "-c", source("crossing"), "-o", path)
    # glibc defines CMPLXL only for gcc.
    flags = [*FLAGS, *halves[1], "-DCMPLXL(x,y)=__builtin_complex((long double)(x),(long double)(y))"]
    ours = compiled(tools.c_to_ir(source("crossing"), cpu, 22, flags), cpu, level)
    by_gcc = tools.link_and_run(cpu, objects, tmp_path).stdout
    assert tools.link_and_run(cpu, [objects[0], ours], tmp_path).stdout == by_gcc


def test_setjmp_is_known_without_builtins():
    text = tools.c_to_ir(
        "#include <setjmp.h>\nint f(jmp_buf b) { return setjmp(b); }", flags=["-fno-builtin"]
    )
    assert "returns_twice" not in text
    assert read_module(text).symbols["_setjmp"].flags & RETURNS_TWICE
