"""Runs each file under tests/filetests; see `support/filetests.py`."""

import pytest
from support import execution, filetests, tools

from ophid.llvm.reader import read_module

FILES = filetests.find_all()
LEVELS = (0, 2)
BATCH = 40  # Files to one run of qemu.


def each(files):
    return pytest.mark.parametrize("file", files, ids=lambda file: file.name)


@each(FILES)
def test_file(file, capfd, tmp_path):
    assert file.runs or file.evals, "the file has no RUN or EVAL line"
    if file.evals:
        results = execution.interpret(read_module(file.text, str(file.path)), file.calls)
        file.check_results(results, "in the interpreter, before any pass")
    for line in file.runs:
        written = file.run(line, capfd, tmp_path)
        if written is not None:
            module = read_module(written, f"the output of {line}")
            if file.evals:
                file.check_results(
                    execution.interpret(module, file.calls), f"in the interpreter, after {line}"
                )


@each([file for file in FILES if file.evals and tools.HOST in file.cpus])
def test_native_in_memory(file):
    for level in LEVELS:
        file.check_results(execution.run_in_memory(file.job(level)), f"on {tools.HOST} at -O{level}")


@pytest.fixture(scope="module")
def emulated(request, tmp_path_factory):
    """A file's results at each level. Asking for one file runs it with the next few that are selected."""
    selected = [
        item.callspec.params["file"] for item in request.session.items if "emulated" in item.fixturenames
    ]
    known = {}

    def results_of(file):
        if file not in known:
            batch = selected[selected.index(file) :][:BATCH]
            jobs = [member.job(level) for member in batch for level in LEVELS]
            results = iter(execution.run_as_objects(tools.OTHER, jobs, tmp_path_factory.mktemp("batch")))
            known.update({member: [next(results) for _ in LEVELS] for member in batch})
        return known[file]

    return results_of


@each([file for file in FILES if file.evals and tools.OTHER in file.cpus])
def test_native_emulated(file, emulated):
    for level, results in zip(LEVELS, emulated(file), strict=True):
        file.check_results(results, f"on {tools.OTHER} at -O{level}")


WRONG = """
; RUN: ophid opt %s | filecheck %s
; CHECK: ret double 1.0
; EVAL: zero() == -0.0
; EVAL: crash()
define double @zero() {
  ret double 0.0
}
define void @crash() {
  store volatile i8 0, ptr inttoptr (i64 8 to ptr)
  ret void
}
"""


def test_the_runner_notices_what_is_wrong(capfd, tmp_path):
    (tmp_path / "wrong.ll").write_text(WRONG)
    file = filetests.FileTest(tmp_path / "wrong.ll")
    with pytest.raises(AssertionError, match="The output was"):
        file.run(file.runs[0], capfd, tmp_path)
    interpreted = execution.interpret(read_module(WRONG), file.calls)
    with pytest.raises(AssertionError, match="EVAL: zero"):
        file.check_results(interpreted, "here")
    assert "no live object" in interpreted[1]
    assert execution.run_in_memory(file.job(0)) == ["ended with status -11"]
    (emulated,) = execution.run_as_objects(tools.OTHER, [file.job(0)], tmp_path)
    assert emulated[0] == "0.0"
    assert emulated[1].startswith("ended with")
