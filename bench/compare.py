"""Print each workload's run time and whole-process compile time beside the competition's.

It measures the ophid that is installed for the Python that runs it. `make bench` builds one first.
"""

import argparse
import os
import platform
import shutil
import tempfile
from pathlib import Path

import c_suite
import chart
import code_suite
import growth_suite
import objects_suite
import overhead_suite
import python_suite

# A suite has `workloads()`, a list of paths, and `report(paths, settings, folder)`, which prints a table.
# It may return ratios of times for the chart, by title.
SUITES = [c_suite, code_suite, growth_suite, python_suite, objects_suite, overhead_suite]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="workloads (nbody) or families (c-real, num, obj, pyperformance, overhead); all by default",
    )
    parser.add_argument("-n", "--repeats", type=int, default=5, help="take the best of this many (5)")
    parser.add_argument("--clang", default="clang-19", help="the front end and the rival (clang-19)")
    parser.add_argument("--pypy", default=shutil.which("pypy3"), help="a rival for Python (pypy3, if found)")
    parser.add_argument("--newest", help="the newest CPython, to run Python on as well")
    parser.add_argument("--chart", type=Path, help="draw the comparison in this SVG file")
    settings = parser.parse_args()
    known = {name for suite in SUITES for path in suite.workloads() for name in _names(path)}
    if unknown := set(settings.names) - known:
        parser.error(f"no workload named {min(unknown)}; there are: {' '.join(sorted(known))}")
    if settings.repeats < 1:
        parser.error("--repeats must be at least 1")
    for program in (settings.clang, "cc", str(c_suite.OPHID)):
        if shutil.which(program) is None:
            parser.error(f"{program} is missing; `make bench` sets up all that this needs")

    os.environ.pop("OPHID_VERIFY", None)
    print(f"ophid ({_build()}, Python {platform.python_version()}); clang is {settings.clang} -O2")
    print(
        f"{platform.machine()}; CPU time, best of {settings.repeats}; a ratio below 1 means ophid is faster"
    )
    wanted = set(settings.names) or known
    comparisons = {}
    with tempfile.TemporaryDirectory(prefix="ophid-bench-") as folder:
        for suite in SUITES:
            if paths := [path for path in suite.workloads() if wanted & _names(path)]:
                comparisons |= suite.report(paths, settings, Path(folder)) or {}
    if settings.chart:
        drawn = {title: ratios for title, ratios in comparisons.items() if ratios}
        settings.chart.write_text(chart.draw(drawn), encoding="utf-8")


def _names(path):
    return {path.stem, path.parent.name}


def _build():
    from ophid.ir import graph

    return "plain Python, not compiled" if graph.__file__.endswith(".py") else "compiled with mypyc"


if __name__ == "__main__":
    main()
