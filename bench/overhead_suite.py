"""What the JIT costs where it has nothing to gain."""

import subprocess
import sys
from pathlib import Path

from c_suite import OPHID
from timing import race

CALL = """
import time, ophid
def timer(function):
    items = [1] * 200_000
    loop = eval("lambda f, items: any(f(item, -1) for item in items)")  # A call site for it alone.
    while True:
        start = time.process_time()
        loop(function, items)
        yield (time.process_time() - start) / len(items) * 1e9
def plain(a, b): return a + b
@ophid.jit
def marked(a, b): return a + b
_, ours, theirs = zip(*zip(range(15), timer(marked), timer(plain)))  # In turns.
print(min(ours), min(theirs))
"""
IMPORT = "import time; start = time.process_time(); {}; print((time.process_time() - start) * 1000)"
SHORT_SCRIPT = """
def double(n):
    return 2 * n
print(sum(double(n) for n in range(100)))
"""
LUKEWARM_FUNCTION = """
def f{0}(words, n):
    counts = {{}}
    for word in words:
        counts[word] = counts.get(word, {0}) + n
    return max(counts.values())
"""
LUKEWARM_MAIN = """
functions = [function for name, function in globals().items() if name.startswith("f")]
print(sum(function("the cat and the hat".split(), n) for n in range(400) for function in functions))
"""


def workloads():
    return [Path("overhead", name) for name in MEASURES]


def report(paths, settings, folder):
    print(f"\n{'overhead':<24}{'ophid':>9}{'peer':>9}{'ratio':>9}")
    for path in paths:
        measure, words = MEASURES[path.name]
        ours, theirs = measure(settings.repeats, folder)
        print(f"{path.name:<24}{ours:>9.1f}{theirs:>9.1f}{ours / theirs:>9.2f}  {words}", flush=True)


def _best_printed(source, repeats):
    runs = [subprocess.check_output([sys.executable, "-c", source]).split() for _ in range(repeats)]
    return [min(map(float, column)) for column in zip(*runs, strict=True)]


def _call(repeats, folder):
    return _best_printed(CALL, min(2, repeats))


def _import(repeats, folder):
    statements = "import ophid; ophid.jit(lambda n: n + 1)", "import numba"
    return [_best_printed(IMPORT.format(each), repeats)[0] for each in statements]


def _script(source, repeats, folder):
    (folder / "script.py").write_text(source)
    commands = [[OPHID, "run", folder / "script.py"], [sys.executable, folder / "script.py"]]
    return [seconds * 1000 for seconds in race(commands, repeats)]


def _short_script(repeats, folder):
    return _script(SHORT_SCRIPT, repeats, folder)


def _lukewarm(repeats, folder):
    return _script(
        "".join(map(LUKEWARM_FUNCTION.format, range(3000))) + LUKEWARM_MAIN, min(2, repeats), folder
    )


MEASURES = {
    "call": (_call, "ns for a trivial call and its loop, beside a plain function"),
    "import": (_import, "ms to import ophid and decorate a function, beside `import numba`"),
    "short_script": (_short_script, "ms under `ophid run`, beside `python`"),
    "lukewarm": (_lukewarm, "the same for 3,000 functions, each called 400 times"),
}
