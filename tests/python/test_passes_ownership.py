"""Late reference counts, and the checker of their balance."""

import sys

import pytest
from support.lowered import Pair

from ophid.ir.module import Module
from ophid.ir.types import I1, PTR, REF, VOID
from ophid.python.cpython.native import begin_routine, fork, join
from ophid.python.kinds import OBJECT
from ophid.python.ops import ADDRESS_OF, ADOPT, SHARE
from ophid.python.passes.balance import check_balance
from ophid.python.passes.forms import DECREF, INCREF
from ophid.python.runtime import forcing


class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(self.name)


def test_reading_nested_lists_needs_no_counts():
    source = """
        def f(grid, n):
            s = 0.0
            for i in range(n):
                row = grid[i & 1]
                s += row[0] * grid[1][1]
            return s
    """
    pair = Pair(source).warm([[1.5, 2.5], [3.5, 4.5]], 20)
    assert pair.count("borrowed_reference") >= 4
    assert pair.count("reference_count") == 0


LIVES = {
    "overwritten in its list": "x = xs[0]\nxs[0] = Noisy(log, i)\nlog.append('used')\nx = None",
    "cleared by a call": "x = xs[0]\nxs.clear()\nlog.append(x.name)\nxs.append(Noisy(log, i))",
    "in a tuple that is never built": "p = (Noisy(log, i), Noisy(log, -i))\nlog.append('held')",
    "in a tuple that is sometimes built": "p = (Noisy(log, i), i)\nif i & 1: xs[0] = p\np = 0\nlog.append(0)",
    "swapped": "if i == 0: a, b = Noisy(log, 'a'), thing\na, b = b, a\nif i & 2: a = Noisy(log, i)",
    "a displaced float": "xs[0] = i * 0.5\nx = xs[0]\nxs[0] = i * 2.5\nxs[0] = i * 3.5\nlog.append(x)",
    "a row that is displaced": "xs[0] = [Noisy(log, i), thing]\nx = xs[0][0]\nxs[0] = 0\nlog.append(x.name)",
    "iterated": "for x in [Noisy(log, i), thing]:\n    if i & 1: break\nlog.append('after')",
}


def living(body):
    lines = ["def g(thing, log):", "    xs = [Noisy(log, 'first')]", "    for i in range(4):"]
    lines += ["        " + line for line in body.split("\n")]
    return "\n".join([*lines, "def f(thing):", "    log = []", "    g(thing, log)", "    return log"])


@pytest.mark.parametrize("name", LIVES)
def test_objects_die_when_they_would_whichever_guard_fails(name):
    thing = object()
    with forcing.enabled():
        forcing.fail_after(0)
        pair = Pair(living(LIVES[name]), Noisy=Noisy).warm(thing)
    before = sys.getrefcount(thing)
    with pair.never_recompiling():
        for guard in range(1, 2000):
            forcing.fail_after(guard)
            pair.agree(thing)
            if not forcing.has_failed():
                break
    forcing.fail_after(0)
    assert 10 < guard < 1999
    assert sys.getrefcount(thing) == before


def adopting(left, right):
    """An object is adopted, and each arm of a branch applies these operations to it."""
    e = begin_routine(Module("m"), "f", VOID, [PTR, I1])
    thing = e.emit(ADOPT, REF, [e.fn.params[0]], OBJECT)
    ends = [fork(e, e.fn.params[1]), e.block]
    for block, steps in zip(ends, [left, right], strict=True):
        e.enter(block)
        for op in steps:
            e.emit(op, VOID, [thing])
    join(e, ends)
    e.ret([])
    return e.fn, {thing.id}


def test_the_checker_accepts_counts_that_balance():
    assert check_balance(*adopting([DECREF], [INCREF, SHARE, DECREF])) is None


@pytest.mark.parametrize(
    ("left", "right", "complaint"),
    [
        ([], [], "leaks"),
        ([DECREF], [], "brings"),
        ([DECREF, DECREF], [DECREF], "no reference"),
        ([SHARE, ADDRESS_OF], [DECREF], "no reference"),
        ([SHARE, INCREF, DECREF], [DECREF], "no reference"),
    ],
)
def test_the_checker_finds_counts_that_do_not(left, right, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_balance(*adopting(left, right))
