"""`ophid`, `ophid opt` and `ophid run`, and the errors that all commands share."""

import os
import signal
import subprocess
import sys

import pytest
from support import tools
from support.commands import Shell

from ophid.cli.clang import find_clang
from ophid.version import VERSION

SUM = """\
define i32 @main() {
  %slot = alloca i32
  store i32 40, ptr %slot
  %n = load i32, ptr %slot
  %sum = add i32 %n, 2
  ret i32 %sum
}
"""
BAD = SUM.replace("add i32 %n", "add i32 %missing")
READERS = ["opt -o out", "run", "cc -c -o out", "cc -o out"]


@pytest.fixture
def shell(tmp_path, capfd, monkeypatch):
    shell = Shell(tmp_path, capfd, monkeypatch)
    shell.write("sum.ll", SUM)
    return shell


@pytest.mark.parametrize("command", ["", "run", "opt", "cc"])
def test_help_and_version(shell, command):
    text = shell.succeeds(f"{command} --help")
    assert text.startswith(f"usage: ophid {command}")
    assert "examples:" in text
    assert shell.succeeds(f"help {command}") == text
    assert shell.succeeds(f"{command} --version").splitlines()[-1] == f"ophid {VERSION}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no command"),
        ("build", "unknown command 'build'"),
        ("run", "no program"),
        ("run --fast sum.ll", "unknown option '--fast'"),
        ("opt script.py", "not .py files"),
        ("opt", "one input file"),
        ("opt sum.ll sum.ll", "one input file"),
        ("opt sum.ll -o", "-o needs a value"),
        ("opt sum.ll -Oops", "unknown optimisation level"),
        ("opt sum.ll --bisect many", "--bisect takes a count"),
        ("opt sum.ll --passes simplfy", "nearest is 'simplify'"),
        ("opt sum.ll --disable=simplfy", "nearest is 'simplify'"),
        ("opt sum.ll -o nowhere/out.ll", "cannot write 'nowhere/out.ll': No such file"),
        ("opt sum.ll -o .", "cannot write '.': Is a directory"),
        ("opt sum.ll -o /dev/full", "No space left"),
    ],
)
def test_misuse(shell, line, message):
    assert message in shell.fails(line)


@pytest.mark.parametrize("command", READERS)
def test_bad_ir_is_located_and_nothing_is_overwritten(shell, command):
    shell.write("bad.ll", BAD)
    shell.write("out", "precious")
    first, line, caret = shell.fails(command, "bad.ll").splitlines()
    assert first.startswith("bad.ll:5:18: error: ")
    assert line == "  %sum = add i32 %missing, 2"
    assert caret.index("^") == line.index("%missing")


@pytest.mark.parametrize("command", READERS)
def test_inputs_that_are_not_ir_text(shell, command):
    os.mkdir("folder.ll")
    os.mkdir("folder.c")
    tools.run(tools.find("llvm-as-19"), "sum.ll", "-o", "sum.bc")
    shell.write("latin.ll", b"\n; caf\xe9\n" + SUM.encode())
    for suffix in (".ll", ".c"):
        assert f"cannot read 'absent{suffix}': No such file" in shell.fails(command, f"absent{suffix}")
        assert f"cannot read 'folder{suffix}': Is a directory" in shell.fails(command, f"folder{suffix}")
    assert "bitcode" in shell.fails(command, "sum.bc")
    assert shell.fails(command, "latin.ll").startswith("latin.ll:2:6: error: the file is not UTF-8")


def test_files_as_editors_save_them(shell):
    shell.write("é t é.ll", "\ufeff; café\r\n" + SUM.replace("\n", "\r\n").replace("  ", "\t"))
    assert "ret i32 42" in shell.succeeds("opt", "é t é.ll")


def test_opt_levels(shell):
    assert "alloca" not in shell.succeeds("opt sum.ll")
    assert "alloca" in shell.succeeds("opt -O2 -O0 sum.ll")
    assert "alloca" in shell.succeeds("opt --passes= sum.ll")


def test_opt_reports_on_standard_error(shell):
    plain = shell.succeeds("opt sum.ll")
    result = shell.attempt("opt --stats --verify sum.ll")
    assert result.out == plain
    assert "simplify" in result.err
    result = shell.attempt("opt --bisect 0 sum.ll")
    assert "alloca" in result.out
    assert result.err.startswith("bisect: 0")


def test_opt_reads_standard_input_and_writes_what_llvm_runs():
    optimised = tools.ophid("opt", "-", input=SUM).stdout
    assert tools.run(tools.lli(), input=optimised, check=False).returncode == 42
    assert tools.ophid("opt", "-", input=BAD, check=False).stderr.startswith("<stdin>:5:18: error: ")


def test_kinds_of_output(shell):
    text = shell.succeeds("opt sum.ll")
    assert shell.succeeds("opt sum.ll -o -") == text
    assert shell.succeeds("opt sum.ll -o /dev/null") == ""
    assert not os.path.isfile("/dev/null")
    real = shell.write("real.ll", "x" * 10000)
    os.symlink("real.ll", "link.ll")
    shell.succeeds("opt sum.ll -olink.ll")
    assert real.read_text() == text
    shell.succeeds("opt sum.ll -o sum.ll")
    assert (shell.folder / "sum.ll").read_text() == text
    assert sorted(os.listdir()) == ["link.ll", "real.ll", "sum.ll"]


@pytest.mark.parametrize(
    ("words", "status"), [("opt sum.ll", 1), ("--help", 1), ("run yes.c", -signal.SIGPIPE)]
)
def test_a_closed_pipe_ends_a_command_quietly(shell, words, status):
    shell.write("yes.c", '#include <stdio.h>\nint main(void) { while (puts("y") >= 0); }')
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "ophid", *words.split()], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")


def test_run_gives_the_program_its_arguments_streams_and_status(shell):
    shell.write("include/status.h", "#define STATUS (BASE + 1)")
    shell.write(
        "echo.c",
        """#include <math.h>
        #include <stdio.h>
        #include <status.h>
        int main(int argc, char **argv) {
            for (int i = 0; i < argc; i++) printf("[%s]", argv[i]);
            fprintf(stderr, "%.1f", cbrt(getchar()));
            return STATUS;
        }""",
    )
    words = ["-I", "include", "-DBASE=6", "echo.c", "--help", "-O0", "a b", ""]
    done = tools.ophid("run", *words, input="@", check=False)
    assert (done.stdout, done.stderr, done.returncode) == ("[echo.c][--help][-O0][a b][]", "4.0", 7)


def test_run_names_what_is_missing(shell):
    shell.write("library.ll", SUM.replace("@main", "@other"))
    shell.write("unresolved.c", "int nowhere(void); int main(void) { return nowhere(); }")
    assert "'main'" in shell.fails("run library.ll")
    assert "nowhere" in shell.fails("run unresolved.c")


def test_the_examples():
    picture = tools.ROOT / "examples/mandelbrot.ll"
    assert tools.ophid("run", picture).stdout == tools.run(tools.lli(), picture).stdout
    assert tools.ophid("run", tools.ROOT / "examples/primes.c", "1000").stdout == "168 primes below 1000\n"


def test_ir_needs_no_clang_and_c_says_how_to_get_one(shell, monkeypatch):
    shell.write("empty.c", "")
    monkeypatch.delenv("OPHID_CLANG", raising=False)
    monkeypatch.setenv("PATH", str(shell.folder))
    assert tools.ophid("run", "sum.ll", check=False).returncode == 42
    assert "apt install clang" in shell.fails("run empty.c")
    assert "needs cc" in shell.fails("cc sum.ll")
    monkeypatch.setenv("OPHID_CLANG", "./no-clang")
    assert "cannot run './no-clang'" in shell.fails("run empty.c")


@pytest.mark.parametrize(("unnumbered", "newest"), [(15, "b/clang-19"), (20, "a/clang")])
def test_the_newest_clang_is_chosen(shell, monkeypatch, unnumbered, newest):
    for name in ("a/clang", "a/clang-9", "b/clang-19", "b/clang-format-30"):
        shell.write(name, f"#!/bin/sh\necho {unnumbered}.0.1").chmod(0o755)
    shell.write("b/clang-40", "not executable")
    monkeypatch.delenv("OPHID_CLANG", raising=False)
    monkeypatch.setenv("PATH", "a:absent:b")
    assert find_clang() == newest


def test_compiling_ir_imports_nothing_slow(shell):
    script = (
        "import sys; before = set(sys.modules); from ophid.cli.main import main;"
        "status = main(['cc', '-O2', '-c', 'sum.ll']); print(status, *set(sys.modules) - before)"
    )
    status, *imported = tools.run(sys.executable, "-c", script).stdout.split()
    slow = {"argparse", "ctypes", "dataclasses", "inspect", "pathlib", "shutil", "subprocess", "tempfile"}
    assert status == "0"
    assert not {*slow, f"ophid.targets.{tools.OTHER}"} & set(imported)
