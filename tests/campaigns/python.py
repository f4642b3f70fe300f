"""Random Python functions under the JIT, against CPython."""

import gc
import os
import traceback
from types import SimpleNamespace

from support.random_python import Source, compare
from support.random_python.prelude import whole_text

from campaigns import SKIPPED
from campaigns.reduction import Died, blame, in_child, shrink
from ophid.python import settings

BATCH = 50
FORCED_GUARDS = 12
_WARM_UP = 40  # Programs, which between them need most of the JIT's native routines.


def _compare(seed, source):
    """One program in three has guards made to fail in turn, and one in 23 runs with the verifier."""
    os.environ["OPHID_VERIFY"] = str(int(seed % 23 == 0))
    compiles = compare(source, FORCED_GUARDS if seed % 3 == 0 else 0)
    gc.collect(1)  # Its finalisers may crash, and that must not be blamed on the next program.
    return compiles


def _outcome(seed):
    try:
        return None if _compare(seed, Source(seed)) else SKIPPED
    except AssertionError:
        return traceback.format_exc()


def check(seeds):
    return [_outcome(seed) for seed in seeds]


def warm_up():
    for seed in range(_WARM_UP):
        _outcome(seed)
    gc.collect()
    gc.freeze()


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
    return ".py", whole_text(small), blame(lambda options: attempt(small, options))
