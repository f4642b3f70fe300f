"""What ten times the input costs in compile time and memory, on functions of awkward shapes."""

import os
import subprocess
import sys
from pathlib import Path

from c_suite import FRONT_END, OPHID
from shapes import SHAPES
from timing import run

SIZE = 400


def workloads():
    return [Path("growth", name) for name in SHAPES]


def cost(source, settings, folder):
    """CPU seconds and megabytes, from unoptimised IR to an object."""
    (folder / "shape.c").write_text(source)
    run([settings.clang, *FRONT_END, folder / "shape.c", "-o", folder / "shape.ll"])
    usages = []
    for _ in range(min(2, settings.repeats)):
        child = subprocess.Popen([OPHID, "cc", "-O2", "-c", folder / "shape.ll", "-o", folder / "shape.o"])
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            sys.exit("ophid could not compile a shape")
        usages.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(usages)


def report(paths, settings, folder):
    print(f"\n{'growth':<24}{SIZE:>8}{10 * SIZE:>8}{'ratio':>7}{SIZE:>9}{10 * SIZE:>9}{'ratio':>7}")
    for path in paths:
        (short, small), (long, large) = (
            cost(SHAPES[path.name](n), settings, folder) for n in (SIZE, 10 * SIZE)
        )
        times = f"{short:>6.2f} s{long:>6.2f} s{long / short:>7.1f}"
        print(f"{path.name:<24}{times}{small:>6.0f} MB{large:>6.0f} MB{large / small:>7.1f}", flush=True)
