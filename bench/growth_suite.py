"""What ten times the input costs in compile time and memory, on functions of awkward shapes."""

import os
import subprocess
import sys
from pathlib import Path

from c_suite import FRONT_END, OPHID
from shapes import SHAPES
from timing import run

SIZE = 400
# A child starts with its parent's peak of memory, so the parent must be small.
METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def workloads():
    return [Path("growth", name) for name in SHAPES]


def command_for(source, settings, path):
    """What takes it from unoptimised IR to an object, and prints the CPU seconds and megabytes of that."""
    path.with_suffix(".c").write_text(source)
    run([settings.clang, *FRONT_END, path.with_suffix(".c"), "-o", path])
    return [sys.executable, "-S", "-c", METER, OPHID, "cc", "-O2", "-c", path, "-o", os.devnull]


def costs(shape, settings, folder):
    """Of each size. They take turns, so that a change in the machine's load falls on both."""
    commands = [command_for(shape(size), settings, folder / f"{size}.ll") for size in (SIZE, 10 * SIZE)]
    rounds = [list(map(subprocess.check_output, commands)) for _ in range(min(3, settings.repeats))]
    return [min(tuple(map(float, usage.split())) for usage in size) for size in zip(*rounds, strict=True)]


def report(paths, settings, folder):
    print(f"\n{'growth':<24}{SIZE:>8}{10 * SIZE:>8}{'ratio':>7}{SIZE:>9}{10 * SIZE:>9}{'ratio':>7}")
    for path in paths:
        (short, small), (long, large) = costs(SHAPES[path.name], settings, folder)
        times = f"{short:>6.2f} s{long:>6.2f} s{long / short:>7.1f}"
        print(f"{path.name:<24}{times}{small:>6.0f} MB{large:>6.0f} MB{large / small:>7.1f}", flush=True)
