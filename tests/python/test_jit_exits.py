"""Every guard fails in turn, and the frames that open calls show. CPython is the judge."""

import functools
import gc
import itertools
import logging
import sys
import textwrap
import traceback

import pytest

import ophid
from ophid.python.runtime import forcing


class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(("gone", self.name))

    def __enter__(self):
        self.log.append(("enter", self.name))

    def __exit__(self, kind, *rest):
        self.log.append(("exit", self.name, kind))


def both(source):
    plain, marked = ({"Noisy": Noisy, "sys": sys, "logging": logging, "__name__": "sample"} for _ in range(2))
    for namespace in plain, marked:
        exec(compile(textwrap.dedent(source), "<sample>", "exec"), namespace)
    return plain["f"], ophid.jit(marked["f"], threshold=30)


def observe(f, thing):
    log = []
    try:
        result = repr(f(thing, log))
    except Exception as error:
        result = (
            repr(error),
            [(frame.name, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)],
        )
    return result, log


FORCED = {
    "numbers": """
        def f(thing, log):
            total, hashed, flag = 0, 1, False
            for i in range(1, 9, 2):
                total += i * 0.5
                wide = hashed * 6364136223846793005
                hashed = (wide + i) & 0xFFFFFFFFFFFFFFFF
                flag = not flag
            return total, hashed, flag, i, wide
    """,
    "sequences": """
        def f(thing, log):
            items = [1, 2, 3]
            for a in (thing, 2.5):
                for b in items:
                    pair = (a, b)
                    same = pair
                    log.append((pair[1], same is pair))
            return pair
    """,
    "calls": """
        def split(x, y=3):
            return x // y, x % y
        def walk(n, thing):
            if n == 0:
                return thing, 0
            a, b = split(n + 7)
            return thing, walk(n - 1, thing)[1] + a * b
        def f(thing, log):
            return [walk(3, thing), walk(2, thing)]
    """,
    "handlers": """
        def f(thing, log):
            total = 0
            for i in range(3):
                with Noisy(log, i):
                    try:
                        total += 6 // (i + 1)
                        held = Noisy(log, -i)
                    finally:
                        log.append(total)
            return [][total]
    """,
    "cells": """
        def f(thing, log):
            total = 0
            def add(n):
                nonlocal total
                total += n
                return thing
            for i in range(4):
                add(i)
            return total
    """,
}


@pytest.mark.parametrize("name", FORCED)
def test_each_guard_fails_in_turn(name):
    plain, marked = both(FORCED[name])
    thing = ["thing"]
    expected = observe(plain, thing)
    with forcing.enabled():
        for _ in range(150):
            assert observe(marked, thing) == expected
        gc.collect()
        references, deopts = sys.getrefcount(thing), ophid.explain(marked).deopts
        for guard in itertools.count(1):
            forcing.fail_after(guard)
            assert observe(marked, thing) == expected
            if not forcing.has_failed():
                break
    forcing.fail_after(0)
    gc.collect()
    assert guard > 5
    assert ophid.explain(marked).deopts > deopts
    assert sys.getrefcount(thing) == references


LOOKING = {
    "locals": """
        def f(thing, log):
            for i in range(4):
                half = i / 2
                log.append(sorted(locals()))
            return eval("half + i")
    """,
    "callers": """
        def look(log):
            frame = sys._getframe(1)
            log.append((frame.f_lineno, frame.f_back.f_lineno, dict(frame.f_locals)["n"]))
        def inner(n, log):
            list(map(look, [log]))
            return n + 1
        def f(thing, log):
            return inner(1, log) + inner(2, log)
    """,
    "kept": """
        def f(thing, log):
            x = 1.5
            frame = sys._getframe()
            x *= 2
            return frame.f_lineno, frame.f_locals["x"], frame is sys._getframe(), frame.f_back.f_code.co_name
    """,
    "outliving": """
        def inner(n):
            m = n * 2
            return sys._getframe()
        def f(thing, log):
            frame = inner(21)
            return dict(frame.f_locals), frame.f_lineno, frame.f_back.f_code.co_name
    """,
    "written": """
        class Writer:
            def __call__(self, log):
                sys._getframe(1).f_locals.update(x=[2], held=Noisy(log, "new"))
        def f(thing, log):
            x, held = len(log) + 1000.5, Noisy([], "old")
            Writer()(log)
            return x, held.name
    """,
    "raising": """
        class Fails:
            def __getitem__(self, key):
                raise KeyError(key)
        def inner(n, fails):
            return fails[n + 1]
        def f(thing, log):
            try:
                inner(1, Fails())
            except KeyError as error:
                log.append(error.__traceback__.tb_next.tb_frame.f_locals["n"])
            return inner(2, Fails())
    """,
}


@pytest.mark.parametrize("name", LOOKING)
def test_open_calls_show_real_frames(name):
    plain, marked = both(LOOKING[name])
    thing = ["thing"]
    expected = observe(plain, thing)
    gc.collect()
    references = sys.getrefcount(thing)
    for _ in range(200):
        result = observe(marked, thing)
        gc.collect(0)
        assert result[0] == expected[0]
        assert result[1] == expected[1]
    gc.collect()
    assert ophid.explain(marked).compiles >= 1
    assert sys.getrefcount(thing) == references


def test_a_loop_in_a_handler_keeps_the_tracebacks_locals():
    _, marked = both("""
        def f(total):
            try:
                total //= 0
            finally:
                for i in range(500):
                    total += i
    """)
    with pytest.raises(ZeroDivisionError) as caught:
        marked(1)
    assert [entry.locals for entry in caught.traceback[1:]] == [{"total": 124751, "i": 499}]


def test_a_passing_look_at_the_frame_costs_no_exit():
    _, marked = both("""
        def caller_line():
            return sys._getframe(1).f_lineno
        def f(line, log):
            return line()
    """)
    line = functools.partial(marked.__globals__["caller_line"])  # So that it is not inlined.
    assert {marked(line, None) for _ in range(200)} == {5}
    assert (ophid.explain(marked).compiles, ophid.explain(marked).deopts) == (1, 0)


def test_exits_leak_no_memory():
    _, marked = both(FORCED["calls"] + "\n" + LOOKING["kept"].replace("def f(", "def g("))
    kept = ophid.jit(marked.__globals__["g"], threshold=30)

    def churn():
        for guard in range(400):
            forcing.fail_after(guard % 40)
            marked(1.5, [])
            kept(None, None)
        gc.collect()
        return sys.getallocatedblocks()

    with forcing.enabled():
        growth = -[churn(), churn(), churn(), churn()][-1] + churn()
    forcing.fail_after(0)
    assert growth < 50
