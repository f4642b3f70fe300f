"""Measure the table in docs/algorithms.md: how often each algorithm fires, and what disabling it costs.

Each row of that table names the steps to count. This fills in its last three columns.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import geometric_mean

import c_suite
import python_runner
from timing import race, run

import ophid
from ophid.driver.options import Options
from ophid.driver.pipeline import pass_names, rule_names
from ophid.python import settings

AARCH64_ONLY = ("pair", "post_increment")
PAGE = Path(__file__).resolve().parents[1] / "docs" / "algorithms.md"


def changes_in(report):
    """By pass or rule, from the output of `--stats`. A pass's line comes first, and includes its rules."""
    rows = re.findall(r"^(\w+) +(?:[\d.]+ +)?(\d+)$", report, re.MULTILINE)
    return Counter({name: int(count) for name, count in reversed(rows)})


class Workload:
    def __init__(self, source, clang, folder):
        self.source = source
        self.ir = folder / f"{source.stem}.ll"
        run([clang, *c_suite.FRONT_END, *c_suite.NO_VECTORS, source, "-o", self.ir])
        self.program = self.ir.with_suffix(".all")
        self.changes = changes_in(self.build(self.program, "--stats"))
        command = [sys.executable, "-m", "ophid", "cc", "-O2", "--stats", "--target=aarch64-linux-gnu", "-c"]
        done = subprocess.run(
            [*command, source, "-o", os.devnull], check=True, capture_output=True, text=True
        )
        self.changes.update(
            {step: changes_in(done.stderr)[step] for step in AARCH64_ONLY if not self.changes[step]}
        )

    def build(self, program, *options):
        command = [sys.executable, "-m", "ophid", "cc", "-O2", *options, self.ir, "-lm", "-o", program]
        return subprocess.run(command, check=True, capture_output=True, text=True).stderr

    def slowdown(self, steps, repeats):
        if not any(self.changes[step] for step in steps):
            return 1.0
        program = self.ir.with_suffix(".without")
        self.build(program, "--disable", ",".join(steps))
        if program.read_bytes() == self.program.read_bytes():
            return 1.0
        without, whole = race(
            [[program], [self.program]], repeats, self.source.with_suffix(".out").read_bytes()
        )
        return without / whole


def python_changes():
    settings.options = Options(stats=True)
    for source in sorted(c_suite.WORKLOADS.glob("python/*.py")):
        module, work, _ = python_runner.load(source)
        ophid.jit(module)
        work()
    return changes_in(settings.options.report())


def cost(steps, workloads, repeats):
    if repeats == 0 or not set(steps) <= {*pass_names(), *rule_names()}:
        return ""
    slowdowns = {each.source.stem: each.slowdown(steps, repeats) for each in workloads}
    worst = max(slowdowns, key=slowdowns.get)
    if set(slowdowns.values()) == {1.0}:
        return ""
    return f"{geometric_mean(slowdowns.values()) - 1:+.0%} ({worst} {slowdowns[worst] - 1:+.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--repeats", type=int, default=5, help="best of this many (5); 0 only counts")
    parser.add_argument("--clang", default="clang-19", help="the front end (clang-19)")
    parser.add_argument("steps", nargs="*", help="time only the rows of these steps; all are counted")
    options = parser.parse_args()
    lines = PAGE.read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory(prefix="ophid-bench-") as folder:
        workloads = [Workload(source, options.clang, Path(folder)) for source in c_suite.workloads()]
        totals = [sum([each.changes for each in workloads], Counter()), python_changes()]
        for number, line in enumerate(lines):
            cells = [cell.strip() for cell in line.split("|")[1:5]]
            if steps := re.findall(r"`(\w+)`", cells[-1]) if cells else []:
                cells += [str(sum(total[step] for step in steps)) for total in totals]
                is_timed = not options.steps or set(steps) & set(options.steps)
                cells.append(
                    cost(steps, workloads, options.repeats) if is_timed else line.split("|")[7].strip()
                )
                lines[number] = f"| {' | '.join(cells)} |"
                print(lines[number], flush=True)
    PAGE.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
