"""Runs modules of CPython's own `test` package with all of their functions marked, and a low threshold."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# None of them opens a socket.
MODULES = """
    fractions statistics difflib heapq json textwrap dataclasses generators with scope long math
    bisect call class collections contextlib decorators defaultdict deque descr dictviews enum except_star
    exceptions finalization frame funcattrs functools gc genexps iter list listcomps operator ordered_dict
    patma property raise re richcmp super sys_setprofile sys_settrace tuple unpack_ex weakref yield_from
""".split()

_COUNTS = "what `gc` lists and counts includes the compiler's own objects"
_MOMENTS = "the moments of garbage collection"

# By test: the words that explain it, from "Differences from CPython" in docs/jit.md.
EXCUSES = {
    "test_descr.ClassPropertiesAndMethods.test_slots": _COUNTS,
    "test_gc.GCCallbackTests.test_collect_garbage": _COUNTS,
    "test_gc.GCTests.test_resurrection_does_not_block_cleanup_of_other_objects": _COUNTS,
    "test_gc.GCTogglingTests.test_bug1055820c": _MOMENTS,
    "test_gc.GCTogglingTests.test_bug1055820d": _MOMENTS,
}


def check_excuses() -> None:
    manual = (Path(__file__).parents[1] / "docs" / "jit.md").read_text()
    differences = manual.partition("## Differences from CPython")[2].partition("\n## ")[0]
    for test, words in EXCUSES.items():
        if words not in differences:
            sys.exit(f"{test} is excused by a difference that docs/jit.md does not list: {words}")


def run(name: str, threshold: int, timeout: int) -> tuple[str, bool]:
    """A line for the table, and whether all is well."""
    status, output, seconds = run_tests(["-m", "ophid", "run", "--stats"], name, threshold, timeout)
    ran = re.search(r"^Ran (\d+) test", output, re.MULTILINE)
    if ran is None or status not in (0, 1):
        return f"{name:<22} ended with status {status}\n{output[-2000:]}", False
    compiled = re.search(r"compiled_functions +(\d+)", output)
    failed = failures_in(output)
    if failed - set(EXCUSES):
        failed -= failures_in(run_tests([], name, threshold, timeout)[1])  # These fail without ophid too.
    lines = [f"{name:<22} {ran[1]:>6} {compiled[1] if compiled else 0:>9} {seconds:>8.1f}"]
    for test in sorted(failed):
        lines.append(f"    excused: {test} ({EXCUSES[test]})" if test in EXCUSES else f"    FAILED: {test}")
    return "\n".join(lines), failed <= set(EXCUSES)


def run_tests(launcher: list[str], name: str, threshold: int, timeout: int) -> tuple[int | str, str, float]:
    command = [sys.executable, *launcher, "-m", "unittest", f"test.test_{name}"]
    environment = {**os.environ, "OPHID_THRESHOLD": str(threshold)}
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                timeout=timeout,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except subprocess.TimeoutExpired:
            return "'timed out'", "", timeout
    return done.returncode, done.stderr.decode(errors="replace"), time.monotonic() - start


def failures_in(output: str) -> set[str]:
    return set(
        re.findall(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): \S+ \((?:test\.)?(\S+)\)", output, re.MULTILINE)
    )


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("modules", nargs="*", default=MODULES, help="such as 'heapq', for test.test_heapq")
    parser.add_argument("--threshold", type=int, default=10)
    parser.add_argument("--timeout", type=int, default=900, help="the seconds that one module may take")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    settings = parser.parse_args()
    if subprocess.run([sys.executable, "-c", "import test.test_heapq"], capture_output=True).returncode:
        sys.exit(f"{sys.executable} lacks CPython's tests. Debian has them in libpython3.N-testsuite.")
    check_excuses()
    names = [name.removeprefix("test.").removeprefix("test_") for name in settings.modules]
    print(f"{'module':<22} {'tests':>6} {'compiled':>9} {'seconds':>8}")
    is_well = True
    with ThreadPoolExecutor(settings.jobs) as pool:
        for line, has_passed in pool.map(lambda name: run(name, settings.threshold, settings.timeout), names):
            print(line, flush=True)
            is_well = is_well and has_passed
    return is_well


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
