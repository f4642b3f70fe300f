"""Objects that do not escape are never allocated, and no program can tell."""

import gc
import re
import sys
import weakref
from array import array
from pathlib import Path
from unittest import mock

import pytest
from support.lowered import Pair

import ophid
from ophid.driver import pipeline
from ophid.driver.options import Options
from ophid.python import settings
from ophid.python.runtime import forcing

CLASSES = """
class V:
    def __init__(self, x, y):
        self.x = x
        self.y = y
    def __add__(self, other):
        return V(self.x + other.x, self.y + other.y)
    def __repr__(self):
        return f"V({vars(self)})"
class S:
    __slots__ = ("a", "b")
    def __repr__(self):
        return f"S({getattr(self, 'a', '-')}, {getattr(self, 'b', '-')})"
class Bare:
    def __repr__(self):
        return f"Bare({vars(self)})"
class Noisy:
    def __init__(self, log, name):
        self.log = log
        self.name = name
    def __del__(self):
        self.log.append(self.name)
"""

# Each is the body of `f(n)`, with a loop that allocates nothing.
UNALLOCATED = {
    "temporary": """
    s = 0.0
    for i in range(n):
        s += (V(i * 0.5, 1.0) + V(2.0, s * 0.01)).x
    return s""",
    "dead at the header": """
    s = 0
    for i in range(n):
        v = V(V(i, 0.5), 2)
        s += v.x.x + v.y
    return s""",
    "accumulator": """
    total = V(0, 0)
    for i in range(n):
        total = total + V(i * 0.5, 1)
    return total.x, total.y""",
    "changed in place": """
    v = V(0, 1)
    for i in range(n):
        v.x, v.y = v.y, (v.x + v.y) % 1000
    return v.x""",
    "merged": """
    s = 0
    for i in range(n):
        s += (V(i, 1) if i % 3 else V(2, i)).x
    return s""",
    "tuple through a loop": """
    pair = (0, 1)
    for i in range(n):
        pair = (pair[1], (pair[0] + pair[1]) % 1000)
    return pair[0]""",
    "list": """
    s = 0
    for i in range(n):
        xs = [i, i + 1, 7]
        s += xs[0] + xs[-1] + len(xs)
    return s""",
    "slots": """
    s = 0
    for i in range(n):
        p = S()
        p.b = i
        p.a = (i, 3)
        s += p.b + p.a[1]
    return s""",
}

# These are run with each guard failing in turn, and must then rebuild the objects just as they were.
REBUILT = {
    **UNALLOCATED,
    "known by two ways, with a field that escapes in the loop": """
    v = V([], 0)
    holder = V(v, 0)
    for i in range(n):
        if i & 1:
            v.x.append(i)
    return v, holder""",
    "optional": """
    def hit(i):
        if i % 3:
            return V(i, 2)
        return None
    s = 0
    for i in range(n):
        found = hit(i)
        if found is not None:
            s += found.x * found.y
    return s""",
    "shared": """
    out = []
    for i in range(n):
        inner = V(i, 0)
        a, b = V(inner, 1), (inner, 2)
        a.x.y = i * 2
        out.append((a.x is b[0], b[0].y, inner is a.x, a is inner))
    return out""",
    "order of attributes": """
    out = []
    for i in range(n):
        v = Bare()
        if i & 1:
            v.q = i; v.p = i + 1
        else:
            v.p = i; v.q = i + 1
        v.p += 1
        out.append(repr(v))
    return out""",
    "cycle": """
    s = 0
    for i in range(n):
        a, b = V(i, None), V(1, None)
        a.y = b
        b.y = a
        s += a.y.y.x + (a.y.y is a)
    return s""",
    "alias through a merge": """
    out = []
    for i in range(n):
        a = V(i, 0)
        b = a if i % 3 else V(1, 1)
        b.y = i + 5
        out.append((a.y, a is b))
    return out""",
    "swapped": """
    a, b = V(0, 0), V(1, 1)
    first = a
    for i in range(n):
        a, b = b, a
        a.x += i
    return a, b, first is a""",
    "previous": """
    now = before = V(0, 0)
    s = 0
    for i in range(n):
        before, now = now, V(i, now.x)
        s += before.x + now.y + (before is now)
    return s, before, now""",
    "escapes on one path": """
    kept = []
    for i in range(n):
        v = V(i, [i])
        if i % 3 == 0:
            kept.append(v)
        v.x += 1
    return kept""",
    "chain": """
    head = None
    for i in range(n):
        head = V(i, head)
    return head""",
    "unset": """
    s = 0
    for i in range(n):
        p = S()
        if i < n - 1:
            p.a = i
        s += p.a
    return s""",
    "cell": """
    def add(k):
        nonlocal s
        s += k
    s = 0
    for i in range(n):
        add(i)
    return s""",
    "box that another holds": """
    v, seen = V(0.5, 2000), []
    seen.append(v)
    for i in range(n):
        old = v.x
        v.x += 1.0
        v.y += 1
        if i & 1:
            seen.append((old, v.x, v.y))
    return seen""",
    "finalisers of fields": """
    log = []
    for i in range(n):
        v = V(Noisy(log, "x"), (Noisy(log, "first"), Noisy(log, "second")))
        log.append(i)
        v.x = Noisy(log, "again")
        log.append("replaced")
        v = None
        log.append("dropped")
    return log""",
}


def pair_of(body, **names):
    return Pair(f"{CLASSES}def f(n):{body}", **names)


@pytest.mark.parametrize("name", UNALLOCATED)
def test_loop_allocates_nothing(name):
    pair = pair_of(UNALLOCATED[name]).warm(20)
    pair.assert_stays_native(500)
    assert pair.count("allocation_in_loop") == 0
    assert pair.count("followed_object") > 0


def test_an_accumulator_that_is_real_when_its_loop_gets_hot():
    pair = pair_of(UNALLOCATED["accumulator"])
    pair.agree(2000)
    assert ophid.explain(pair.jitted).osr_entries == 1
    assert pair.count("allocation_in_loop") == 0


def test_an_object_that_escapes_is_counted():
    assert pair_of(REBUILT["chain"]).warm(20).count("allocation_in_loop") > 0


@pytest.mark.parametrize("name", REBUILT)
def test_exits_rebuild_what_was_not_allocated(name):
    with forcing.enabled():
        pair = pair_of(REBUILT[name]).warm(6)
        with pair.never_recompiling():
            for guards in range(1, 400):
                forcing.fail_after(guards)
                pair.agree(4)
                if not forcing.has_failed():
                    break
    forcing.fail_after(0)
    assert guards > 3


@pytest.mark.parametrize(
    "victim",
    [
        "Patcher()",
        "[1, (Patcher(), 2)]",
        "[Patcher()] * 2",
        "(1.5, Patcher())",
        "(Patcher(),) * 3",
        "{'k': V(0, Patcher())}",
        "watched()",
        "paused()",
    ],
)
def test_a_finaliser_that_breaks_a_guess_is_noticed_at_once(victim):
    source = f"""{CLASSES}
step = 1
def patch(*_):
    global step
    step += 1
class Patcher:
    __del__ = patch
watchers = []
def watched():
    v = Bare()
    watchers.append(weakref.ref(v, patch))
    return v
def paused():
    def body():
        try:
            yield
        finally:
            patch()
    generator = body()
    next(generator)
    return generator
def fill(n, bad):
    return [V({victim} if i == bad else [V(i, i)], 0) for i in range(n)]
def run(holders):
    s = 0
    for holder in holders:
        s += step
        holder.x = None
        s += 1000 * step
    return s
def f(n, bad):
    return run(fill(n, bad))
"""
    pair = Pair(source, weakref=weakref).warm(10, -1)
    pair.agree(10, 5)


@pytest.mark.parametrize("items", [bytes(2000), bytearray(2000), array("b", bytes(2000))], ids=type)
def test_taking_over_an_iterator_in_mid_loop_frees_it_quietly(items):
    pair = Pair("def f(items):\n    t = 0\n    for x in items: t += x\n    return t")
    pair.agree(items)
    assert ophid.explain(pair.jitted).compiles == 1


def test_a_borrow_outlives_what_it_was_read_from():
    source = f"""{CLASSES}
def run(root, spares):
    out = []
    for spare in spares:
        leaf = root.x.x.x
        root.x = spare.x
        spare.x = None
        fresh = [V(0, 0), V(0, 0)]
        out.append((leaf, fresh))
    return out
def f(n):
    trees = [V(V(V([i], 0), 0), 0) for i in range(n + 1)]
    return run(trees.pop(), trees)
"""
    Pair(source).warm(10).agree(50)


@pytest.mark.parametrize("step", ["t = (t, t)", "t = V(t, t)", "t.x = V(i, 0); t = t.x"])
def test_long_chains_of_objects_compile(step):
    chain = f"        {step}\n" * 70
    pair_of(f"\n    for i in range(n):\n        t = V(i, i)\n{chain}    return n").warm(3)


def test_counts_are_as_they_were():
    pair = Pair(
        f"""{CLASSES}
def f(n, item):
    kept = V(None, None)
    for i in range(n):
        v = V(item, [item, (item,)])
        kept.x = v if i & 1 else v.y
"""
    )
    item = object()
    before = sys.getrefcount(item)
    pair.warm(10, item)
    assert sys.getrefcount(item) == before


@pytest.mark.parametrize("calls, trips", [(1, 60_000), (60_000, 1)])
def test_cycles_that_compiled_code_makes_are_collected(calls, trips):
    body = "v = Bare(); v.me = v"
    pair = pair_of(f"\n    for i in range(n):\n        {body}" if calls == 1 else f"\n    {body}").warm(20)
    for switch in gc.disable, gc.enable:
        gc.collect()
        switch()
        for _ in range(calls):
            pair.jitted(trips)
    assert gc.collect() < 30_000


def test_every_optional_step_of_the_jit_can_be_disabled():
    sources = "".join(path.read_text() for path in Path(settings.__file__).parent.rglob("*.py"))
    steps = re.findall(r'fire\("(\w+)"\)', sources) + re.findall(r'"(\w+)" not in options.disable', sources)
    assert sorted(set(steps)) == sorted(pipeline.JIT_STEPS.split())


@pytest.mark.parametrize("step", ["escape", "repeats", "checkpoints", "quiet_release"])
def test_results_do_not_depend_on_a_step(step):
    for name in "finalisers of fields", "box that another holds":
        pair = pair_of(REBUILT[name])
        with mock.patch.object(settings, "options", Options(disable=frozenset([step]))):
            for _ in range(4):
                assert repr(pair.jitted(100)) == repr(pair.plain(100))
        assert ophid.explain(pair.jitted).compiles > 0


def test_an_exit_finalises_nothing_that_the_program_did_not_make():
    source = f"""{CLASSES}
def f(n, at):
    log, v = [], V(1, 1)
    for i in range(n):
        v = V(i, 2)
        if i == at:
            V.__del__ = lambda self: log.append(self.x)
    return log.copy()
"""
    Pair(source).agree(2000, 1990)
