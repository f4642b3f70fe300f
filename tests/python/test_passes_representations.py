"""Kinds, unboxed phis and the placement of boxes."""

import functools
import math
import sys

import numpy as np
import pytest
from support.lowered import Pair


def looping(start, body, result="s"):
    lines = ["def f(xs, n, stop):", f"    {start}", "    for i in range(n):"]
    lines += ["        " + line for line in ["if i == stop: return locals()", *body.split("\n")]]
    return "\n".join([*lines, f"    return {result}"])


LOOPS = {
    "float": ("s = 0.0", "s += i * 0.5", "unboxed_phi"),
    "int that becomes a float": ("s = 0", "s += 0.5", "tagged_phi"),
    "float that becomes NumPy's": ("s = 0.0", "s += xs[i & 3]", "tagged_phi"),
    "unbound on entry": ("s = 0", "d = i * 0.5\nb = d > 2\ns += b", "tagged_phi"),
    "None at first": ("s = None", "if s is None or i * 0.5 > s: s = i * 0.25", "tagged_phi"),
    "unknown on entry": ("s = float.fromhex('1')", "s *= 1.5", "checked_phi_input"),
    "counter": ("s = 0", "s += 1", "proved_check"),
    "unread tuple": ("s = 0", "p = (i, i * 0.5, xs)\ns += p[0]", "deferred_phi"),
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_allocates_nothing_and_exits_with_exact_locals(name):
    start, body, step = LOOPS[name]
    xs = np.array([1.5, 2.5, 3.5, 4.5])
    pair = Pair(looping(start, body, "0")).warm(xs, 20, -1)
    assert pair.count(step) > 0
    assert pair.count("allocation") == 0
    pair.assert_stays_native(xs, 100, -1)
    for stop in 0, 1, 2, 11:
        pair.agree(xs, 20, stop)


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_that_never_runs_leaves_its_odd_input(name):
    start, body, _ = LOOPS[name]
    xs = np.array([1.5, 2.5, 3.5, 4.5])
    pair = Pair(looping(start, body, "s, i")).warm(xs, 20, -1)
    for n in 0, 1, 2:
        pair.agree(xs, n, -1)
    Pair(looping(start, body)).warm(xs, 20, -1).agree(xs, 0, -1)


def test_a_list_that_is_checked_in_a_loop_needs_no_phi():
    source = """
        def f(xs, ys, n):
            s = 0
            for i in range(n):
                if i < 0: xs = ys
                s += xs[0]
            return s
    """
    assert Pair(source).warm([1], [2], 20).count("alias_phi") > 0


def test_a_value_gets_one_box_whichever_path_needs_it_first():
    source = """
        def f(a, n, stop):
            out = []
            for i in range(n):
                x = a * i
                t = (x, i)
                if i & 1: out.append(x)
                if i & 2: out.append(t)
                if i == stop: return [x is out[-1], t is out[-1], t[0] is x]
                for j in range(i & 4): out.append(t)
                out += [x, t]
            return [[a is b or type(a) is tuple and a[0] is b for b in out].count(True) for a in out]
    """
    pair = Pair(source).warm(1.5, 8, -1)
    for stop in range(1, 8):
        pair.agree(1.5, 8, stop)


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("s = xs[0]", "if i == n - 2: s = s * 2.0 if xs[1] else s"),
        ("s = 0.0", "s = xs[0] if i & 1 else s + 1.0"),
        ("s = 0.0", "s = xs[0] * 2.0\nxs[1] = s"),
        ("s = 0.0", "s = t = xs[0] * 2.0\nif i == n - 1: xs = [t]"),
    ],
)
def test_a_nan_keeps_its_identity_through_a_phi(start, body):
    pair = Pair(looping(f"xs = xs.copy(); {start}", body, "s in xs"))
    for _ in range(30):
        pair.agree([1.5, 1.0], 10, -1)
        pair.agree([1.5, 0.0], 10, -1)
    for _ in range(200):
        pair.agree([math.nan, 0.0], 10, -1)
    pair.assert_stays_native([math.nan, 0.0], 10, -1)


def test_only_a_float_with_another_holder_is_tested_for_nan():
    for body, tests in ("s = s * 0.5", 0), ("t = s = s * 0.5", 2):
        assert Pair(looping("s = 1.0", body)).warm((), 20, -1).count("deoptimizing_phi") == tests


def test_a_number_that_calls_see_more_often_than_it_changes_stays_boxed():
    loop, call = "if i % {} == 0: s += 0.5\nxs(i)", functools.partial(hex)
    rare, frequent = (Pair(looping("s = 0.5", loop.format(n))).warm(call, 200, -1) for n in (100, 1))
    assert rare.count("unboxed_phi") == frequent.count("unboxed_phi") - 1


@pytest.mark.parametrize("steps", range(0, 16, 2))
def test_any_optional_step_may_be_left_out(steps):
    body = "z = i * 2**70 % 2**64 + (1 << 3) * M64\np = (s, i)\nif s is None: s = 0\ns += (z & M32) * 0.5"
    pair = Pair(looping("s = None", body), bisect=steps).warm((), 20, -1)
    pair.agree((), 20, 7)


def test_a_checked_number_keeps_its_box():
    pair = Pair("def f(xs, out):\n x = xs[0]\n if x > 1: out.append(x)\n return out.pop() is xs[0]")
    for number in 2.5, 10**9:
        pair.warm([number], [])


def test_exits_free_what_they_rebuild():
    pair = Pair(looping("s = 0", "z = (s + 3) * 2**70\np = (i, 0.5 * i)\ns = z & M64 | i")).warm((), 20, -1)
    with pair.never_recompiling():
        before = sys.getallocatedblocks()
        for _ in range(3000):
            pair.jitted((), 20, 7)
        assert sys.getallocatedblocks() - before < 300
