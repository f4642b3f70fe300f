"""From a large failing program to a small one, and to the step of the compiler that breaks it."""

import faulthandler
import os
import pickle
import signal
import time
import traceback

from ophid.driver.options import Options

SHRINKING_SECONDS = 240


class Died(Exception):
    pass


def in_child(function, *args, seconds):
    """`function(*args)`, in a process of its own. Raises `Died` if that crashes, raises or takes too long."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(seconds)
            try:
                answer = function(*args)
            except BaseException:
                answer = Died(traceback.format_exc())
            with open(writer, "wb") as pipe:
                pickle.dump(answer, pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        data = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        raise Died(f"no answer in {seconds} seconds")
    answer = pickle.loads(data) if data else Died(f"ended with status {status}")
    if isinstance(answer, Died):
        raise answer
    return answer


def shrink(items, fails):
    """Drop ever shorter runs of items, for as long as `fails(the rest)` and time is left."""
    deadline, size = time.monotonic() + SHRINKING_SECONDS, len(items)
    while size > 1:
        size = (size + 1) // 2
        for end in range(len(items), 0, -size):
            smaller = items[: max(0, end - size)] + items[end:]
            if time.monotonic() < deadline and fails(smaller):
                items = smaller
    return items


def blame(attempt):
    """The optional step after which a program first fails, as `--bisect` finds it.

    `attempt(options)` gives whether it failed, and the `Tally` of those options afterwards.
    """
    failed, tally = attempt(Options(bisect=2**40))
    if not failed:
        return "it did not fail again"
    if attempt(Options(bisect=0))[0]:
        return "it fails with --bisect 0, so no optional step is to blame"
    good, bad = 0, tally.taken
    while bad - good > 1:
        middle = (good + bad) // 2
        failed, found = attempt(Options(bisect=middle))
        good, bad, tally = (good, middle, found) if failed else (middle, bad, tally)
    return f"--bisect {bad} names {tally.last}"
