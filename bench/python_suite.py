"""The numeric Python workloads: `ophid.jit` against CPython and Numba.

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
    return [Path("num", source.stem) for source in sorted(WORKLOADS.glob("python/num_*.py"))]


def measure(engine, source, repeats, python=sys.executable, environment=None):
    """None if Numba refuses the program, or fails on it."""
    command = [python, RUNNER, engine, source, str(repeats)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode != 0 and engine != "numba":
        sys.exit(f"{source} failed under {python}, as {engine}:\n{done.stderr}")
    return json.loads(done.stdout) if done.returncode == 0 else None


def compare(source, repeats, *where):
    """CPython's result, and that of ophid in the same CPython."""
    plain, ours = (measure(engine, source, repeats, *where) for engine in ("plain", "ophid"))
    if ours["answer"] != plain["answer"]:
        sys.exit(f"{source}: ophid gave {ours['answer']}, but CPython {plain['answer']}")
    return plain, ours


def report(paths, settings, folder):
    print(f"\n{'':<24}{'steady time, ms':>27}{'speed-up':>18}{'first result, ms':>20}")
    print(f"{'workload':<24}{'CPython':>9}{'ophid':>9}{'Numba':>9}" + f"{'ophid':>9}{'Numba':>9}" * 2)
    gains, shared = [], []
    for path in paths:
        source = WORKLOADS / "python" / f"{path.name}.py"
        plain, ours = compare(source, settings.repeats)
        theirs = measure("numba", source, settings.repeats)
        for _ in range(min(3, settings.repeats) - 1):  # In turns, since the machine's load comes and goes.
            ours = _better(ours, measure("ophid", source, settings.repeats))
            theirs = theirs and _better(theirs, measure("numba", source, settings.repeats))
        note = "  Numba fails on it" if theirs is None else ""
        if theirs is not None and theirs["answer"] != plain["answer"]:
            note, theirs = "  Numba's answer is wrong", None
        gains.append(plain["steady"] / ours["steady"])
        shared += [] if theirs is None else [(ours, theirs)]
        steady = [cell(each and each["steady"] * 1000) for each in (plain, ours, theirs)]
        speed_ups = [cell(each and plain["steady"] / each["steady"]) for each in (ours, theirs)]
        first = [cell(each and each["first"] * 1000) for each in (ours, theirs)]
        print(f"{path.name:<24}{''.join(steady + speed_ups + first)}{note}", flush=True)
    print(f"geometric mean: {geometric_mean(gains):.2f} times CPython's speed, and at least {min(gains):.2f}")
    for key, title in (("steady", "steady time"), ("first", "time to the first result")) if shared else ():
        ratio = geometric_mean([ours[key] / theirs[key] for ours, theirs in shared])
        print(f"geometric mean: {ratio:.2f} times Numba's {title}, where Numba is right")
    return {
        "Numeric Python, against CPython": [1 / gain for gain in gains],
        "Numeric Python, against Numba": [ours["steady"] / theirs["steady"] for ours, theirs in shared],
        "Import and first call, against Numba": [ours["first"] / theirs["first"] for ours, theirs in shared],
    }


def _better(one, other):
    return one | {key: min(one[key], other[key]) for key in ("first", "steady")}


def cell(number, decimals=1):
    return f"{'-':>9}" if number is None else f"{number:>9.{decimals}f}"
