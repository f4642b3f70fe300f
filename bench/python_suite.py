"""The Python workloads: `ophid.jit` against CPython, and the numeric ones against Numba too.

"First" is the import of the engine plus the first call. "Steady" is the best of the calls after that.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from c_suite import WORKLOADS

RUNNER = Path(__file__).with_name("python_runner.py")


def workloads():
    return sorted(WORKLOADS.glob("python/*.py"))


def measure(engine, source, repeats):
    """None if Numba refuses the program, or fails on it."""
    done = subprocess.run(
        [sys.executable, RUNNER, engine, source, str(repeats)], capture_output=True, text=True
    )
    if done.returncode != 0 and engine != "numba":
        sys.exit(f"{source.name} failed under {engine}:\n{done.stderr}")
    return json.loads(done.stdout) if done.returncode == 0 else None


def report(sources, settings, folder):
    for family in ("num", "obj"):
        if chosen := [source for source in sources if source.stem.startswith(family)]:
            _report_family(chosen, settings.repeats, with_numba=family == "num")


def _report_family(sources, repeats, with_numba):
    print(f"\n{'':<24}{'steady time, ms':>27}{'speed-up':>18}{'first result, ms':>20}")
    print(f"{'workload':<24}{'CPython':>9}{'ophid':>9}{'Numba':>9}" + f"{'ophid':>9}{'Numba':>9}" * 2)
    gains, shared = [], []
    for source in sources:
        plain, ours = measure("cpython", source, repeats), measure("ophid", source, repeats)
        if ours["answer"] != plain["answer"]:
            sys.exit(f"{source.name}: ophid gave {ours['answer']}, but CPython {plain['answer']}")
        theirs = measure("numba", source, repeats) if with_numba else None
        note = "" if not with_numba else "  Numba fails on it" if theirs is None else ""
        if theirs is not None and theirs["answer"] != plain["answer"]:
            note, theirs = "  Numba's answer is wrong", None
        gains.append(plain["steady"] / ours["steady"])
        shared += [] if theirs is None else [(ours, theirs)]
        steady = [_cell(each and each["steady"] * 1000) for each in (plain, ours, theirs)]
        speed_ups = [_cell(each and plain["steady"] / each["steady"]) for each in (ours, theirs)]
        first = [_cell(each and each["first"] * 1000) for each in (ours, theirs)]
        print(f"{source.stem:<24}{''.join(steady + speed_ups + first)}{note}", flush=True)
    print(f"geometric mean: {geometric_mean(gains):.2f} times CPython's speed, and at least {min(gains):.2f}")
    for key, title in (("steady", "steady time"), ("first", "time to the first result")) if shared else ():
        ratio = geometric_mean([ours[key] / theirs[key] for ours, theirs in shared])
        print(f"geometric mean: {ratio:.2f} times Numba's {title}, where Numba is right")


def _cell(number):
    return f"{'-':>9}" if number is None else f"{number:>9.1f}"
