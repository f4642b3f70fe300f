"""Random Python functions under the JIT, against CPython."""

import os
from types import SimpleNamespace

from support.random_python import Source, compare

from campaigns.reduction import Died, blame, in_child, shrink
from ophid.python import settings

BATCH = 20
FORCED_GUARDS = 30


def _compare(seed, source):
    """One program in ten has guards made to fail in turn, and one in four runs with the verifier."""
    os.environ["OPHID_VERIFY"] = str(int(seed % 4 == 0))
    compare(source, FORCED_GUARDS if seed % 10 == 9 else 0)


def check(seeds):
    for seed in seeds:
        _compare(seed, Source(seed))
    return [None] * len(seeds)


def _attempt(seed, text, options):
    """Whether it fails, and the steps taken."""
    source = Source(seed)
    source.text, settings.options = text, options
    try:
        _compare(seed, source)
    except AssertionError:
        failed = True
    except Exception:  # Shrinking has broken the program.
        failed = False
    else:
        failed = False
    return failed, options and SimpleNamespace(taken=options.tally.taken, last=options.tally.last)


def reduce(seed):
    def attempt(text, options=None):
        try:
            return in_child(_attempt, seed, text, options, seconds=20)
        except Died as death:
            steps = SimpleNamespace(taken=2**20, last="a step after which it crashes")
            return "no answer" not in str(death), steps

    lines = Source(seed).text.splitlines(keepends=True)
    small = "".join(shrink(lines, lambda rest: attempt("".join(rest))[0]))
    return ".py", small, blame(lambda options: attempt(small, options))
