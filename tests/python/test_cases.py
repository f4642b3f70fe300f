"""Whole scenarios and workloads, judged by CPython."""

import runpy
from pathlib import Path
from types import ModuleType

import pytest

import ophid

CASES = sorted(Path(__file__).with_name("cases").glob("*.py"))
WORKLOADS = sorted((Path(__file__).parents[2] / "workloads" / "python").glob("*.py"))


def load(path):
    module = ModuleType(path.stem)
    exec(compile(path.read_text(), str(path), "exec"), vars(module))
    return module


@pytest.mark.parametrize("threshold", [2, None])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_scenario_is_exact_and_really_compiles(path, threshold):
    marked = []

    def jit(function):
        marked.append(ophid.jit(function, threshold=threshold))
        return marked[-1]

    assert repr(load(path).scenario(jit)) == repr(load(path).scenario(lambda function: function))
    reports = [ophid.explain(function) for function in marked]
    assert any(report.compiles for report in reports), "\n".join(map(str, reports))


@pytest.mark.parametrize("path", WORKLOADS, ids=lambda path: path.stem)
def test_a_workload_gives_cpythons_answer(path):
    plain, marked = runpy.run_path(str(path)), ophid.jit(load(path))
    assert repr(marked.run(*marked.setup())) == repr(plain["run"](*plain["setup"]()))
    assert ophid.explain(marked).compiles > 0 or path.stem.startswith("obj")  # Whose work may be nested.
