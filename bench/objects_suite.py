"""Python that lives in objects: `ophid.jit` against CPython and PyPy, and on the newest CPython.

There ophid is plain Python from this checkout, so it compiles more slowly, and only steady times are shown.
"""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

from c_suite import WORKLOADS
from pyperformance_programs import PROGRAMS
from python_suite import cell, compare, measure

SOURCES = WORKLOADS.parent / "src"
MOST_REPEATS = 3  # Each takes CPython half a second, and there are five engines.
TITLES = {"obj": "Object-heavy Python", "pyperformance": "Eight of pyperformance"}
RATIOS = {
    "times CPython's speed": ("plain", "ours"),
    "times PyPy's time": ("ours", "pypy"),
    "times the newest CPython's speed, running on it": ("newest", "newest ours"),
}


def workloads():
    own = [Path("obj", source.stem) for source in sorted(WORKLOADS.glob("python/obj_*.py"))]
    return own + [Path("pyperformance", name) for name in PROGRAMS]


def report(paths, settings, folder):
    # Other Pythons cannot use all of this one's packages.
    (folder / "packages").mkdir()
    (folder / "packages" / "pyaes").symlink_to(_folder_of("pyaes"))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [folder / "packages", SOURCES]))}
    print()
    for title, python in ("PyPy", settings.pypy), ("The newest CPython", settings.newest):
        version = subprocess.check_output([python, "-V"], text=True).split() if python else ["not given"]
        print(f"{title} is {' '.join(version)}")
    comparisons = {}
    for family in dict.fromkeys(path.parent.name for path in paths):
        rows = _report_family([path for path in paths if path.parent.name == family], settings, environment)
        for peer, engine in ("CPython", "plain"), ("PyPy", "pypy"):
            ratios = [_ratio(steady, "ours", engine) for steady in rows if engine in steady]
            comparisons[f"{TITLES[family]}, against {peer}"] = ratios
    return comparisons


def _report_family(paths, settings, environment):
    print(f"\n{'':<24}{'steady time, ms':>27}{'speed-up':>18}{'first, ms':>18}{'on the newest CPython':>27}")
    titles = "CPython ophid PyPy ophid PyPy ophid PyPy CPython ophid speed-up".split()
    print(f"{'workload':<24}" + "".join(f"{title:>9}" for title in titles))
    rows = []
    for path in paths:
        results = _measure_all(_source_of(path), settings, environment)
        steady = {name: result["steady"] * 1000 for name, result in results.items()}
        rows.append(steady)
        cells = [cell(steady.get(name)) for name in ("plain", "ours", "pypy")]
        cells += [cell(_ratio(steady, "plain", name), 2) for name in ("ours", "pypy")]
        cells += [
            cell(results[name]["first"] * 1000 if name in results else None, 0) for name in ("ours", "pypy")
        ]
        cells += [cell(steady.get(name)) for name in ("newest", "newest ours")]
        print(
            f"{path.name:<24}{''.join(cells)}{cell(_ratio(steady, 'newest', 'newest ours'), 2)}", flush=True
        )
    for words, pair in RATIOS.items():
        ratios = [_ratio(steady, *pair) for steady in rows]
        if None not in ratios:
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"geometric mean: {geometric_mean(ratios):.2f} {words} ({spread})")
    return rows


def _measure_all(source, settings, environment):
    repeats, results = min(settings.repeats, MOST_REPEATS), {}
    results["plain"], results["ours"] = compare(source, repeats)
    if settings.pypy:
        results["pypy"] = measure("plain", source, repeats, settings.pypy, environment)
    if settings.newest:
        results["newest"], results["newest ours"] = compare(source, repeats, settings.newest, environment)
    return results


def _ratio(times, above, below):
    return times[above] / times[below] if above in times and below in times else None


def _source_of(path):
    if path.name in PROGRAMS:
        return _folder_of("pyperformance") / "data-files" / "benchmarks" / path.name / "run_benchmark.py"
    return WORKLOADS / "python" / f"{path.name}.py"


def _folder_of(package):
    return Path(find_spec(package).origin).parent
