"""The C workloads: ophid against `clang -O2`, both starting from the same unoptimised LLVM IR."""

import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from timing import race, run

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
OPHID = Path(sys.executable).with_name("ophid")
FRONT_END = ["-O2", "-g0", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
NO_VECTORS = ["-U__SSE2__", "-U__ARM_NEON", "-U__ARM_NEON__"]


class Times(NamedTuple):
    ophid: float
    clang: float

    @property
    def ratio(self):
        return self.ophid / self.clang

    def __str__(self):
        return f"{self.ophid * 1000:>9.0f}{self.clang * 1000:>9.0f}{self.ratio:>8.2f}"


def workloads():
    return [*sorted(WORKLOADS.glob("c/*.c")), *sorted(WORKLOADS.glob("c-real/*.c"))]


def measure(source, clang, repeats, folder):
    """Its run times and its compile times."""
    ir, ours, theirs = (folder / f"{source.stem}{ending}" for ending in (".ll", "-ophid", "-clang"))
    run([clang, *FRONT_END, *NO_VECTORS, source, "-o", ir])
    compilers = [
        [OPHID, "cc", "-O2", "-c", ir, "-o", f"{ours}.o"],
        [clang, "-O2", "-c", ir, "-o", f"{theirs}.o"],
    ]
    compile_times = race(compilers, repeats)
    for program in (ours, theirs):
        run(["cc", f"{program}.o", "-lm", "-o", program])
    run_times = race([[ours], [theirs]], repeats, source.with_suffix(".out").read_bytes())
    return Times(*run_times), Times(*compile_times)


def report(sources, settings, folder):
    print(f"\n{'':<24}{'run time, ms':>26}{'compile time, ms':>30}")
    columns = f"{'ophid':>9}{'clang':>9}{'ratio':>8}"
    print(f"{'workload':<24}{columns}    {columns}")
    results = {}
    for source in sources:
        running, compiling = results[source] = measure(source, settings.clang, settings.repeats, folder)
        print(f"{source.parent.name + '/' + source.stem:<24}{running}    {compiling}", flush=True)
    real = [times for source, times in results.items() if source.parent.name == "c-real"]
    for title, rows in (("geometric mean", list(results.values())), ("geometric mean, c-real", real)):
        if rows:
            running, compiling = (_mean(column) for column in zip(*rows, strict=True))
            print(f"{title:<24}{running}    {compiling}")
    return {
        "C: run time, against clang -O2": [running.ratio for running, _ in results.values()],
        "Large C: compile time, against clang -O2": [compiling.ratio for _, compiling in real],
    }


def _mean(column):
    return Times(*map(geometric_mean, zip(*column, strict=True)))
