"""Generators that are inlined, and functions that are never made. CPython is the judge."""

import gc
import sys
import weakref

import pytest
from support.differential import check, load, observe

import ophid
from ophid.python.runtime import installed

PRELUDE = """
def numbers(n):
    i = 0
    while i < n:
        yield i
        i += 1

def squares(xs):
    for x in xs:
        yield x * x

def odd(xs):
    for x in xs:
        if x % 2:
            yield x

def guarded(log, n):
    kept = Noisy(log, "kept")
    try:
        for i in range(n):
            yield i
    finally:
        log.append("finally")
"""

INLINED = {
    "chain": """
        def f(i, log):
            total = 0.5
            for x in (y + i for y in odd(squares(numbers(i))) if y != 9):
                total += x
            return total
    """,
    "named": """
        def f(i, log):
            a = numbers(i)
            b = squares(a)
            for x in b:
                if x > 30:
                    break
            return list(a), next(b, "ended"), a.gi_frame
    """,
    "several yields": """
        def grid(n):
            yield -1, -1
            for x in range(n):
                for y in (1, 2):
                    yield x, y
                if x == 2:
                    return 7
            yield None, None
        def f(i, log):
            for x, y in grid(i % 4 + 1):
                if y == 2:
                    continue
                log.append((x, y))
            else:
                log.append("else")
    """,
    "closing": """
        def plain(log):
            first, second = Noisy(log, 1), Noisy(log, 2)
            for each in [Noisy(log, 3), Noisy(log, 4)]:
                yield 1
        def f(i, log):
            for x in squares(guarded(log, i)):
                if x > 10:
                    break
            log.append("between")
            log.append(any(x for x in guarded(log, i)))
            for x in guarded(log, 2):
                log.append(x)
            for x in plain(log):
                return x
    """,
    "errors": """
        def f(i, log):
            for x in guarded(log, 3):
                log.append(sum(6 // (y + x - i + 6) for y in squares(numbers(2))))
            return list(next(iter(range(4 - i + x))) for x in numbers(2))
    """,
    "handlers": """
        def parse(texts, log):
            for text in texts:
                try:
                    yield int(text)
                except ValueError:
                    log.append(sys.exc_info()[0])
            log.append(sys.exc_info()[0])
        def f(i, log):
            return sum(parse(["1", "x", str(i), "3"], log))
    """,
    "reductions": """
        def f(i, log):
            xs = [3, 1.0, 4, 1, 5][: i % 6]
            log.append((all(x > 1 for x in xs), next((x for x in xs if x > 3), None)))
            log.append(max((x for x in xs), key=lambda x: -x, default="none"))
            return min(x + i for x in xs), next(x for x in xs if x > 4)
    """,
    "collections": """
        def f(i, log):
            words = ["b", "a", "cc"]
            log.append((tuple(w * 2 for w in words), sorted(set(len(w) for w in words))))
            log.extend(w for w in words if i % 2)
            log.append(sorted((w for w in words), key=len, reverse=True))
            log.append(dict((w, i) if i != 5 else w for w in words[::-1]))
            return "-".join(w if i != 7 else 7 for w in words)
    """,
    "sums": """
        ROWS = [[1e100, 1.0, -1e100], [1e100, 1, -1e100], [2**62, 2**62, -(2**63), 1e100, 1.0, -1e100], [],
                [1j, 1e100, 1.0, -1e100], [1.0, 10**30, -(10**30)], [True, 0.1, 0.2, 0.3], [1.5, "a"],
                [float("inf"), 1.0], [-0.0], [1.0, 10**400], [1, 2, 0.1, 0.2, 0.3]]
        def f(i, log):
            log.append(sum(([x] for x in ROWS[i]), []))
            return sum(x for x in ROWS[i]), sum((x for x in ROWS[i]), -0.0)
    """,
    "cells": """
        def f(i, log):
            k = 1
            def steps(n):
                nonlocal k
                for _ in range(n):
                    k += 1
                    yield lambda: k + n
            for get in steps(3):
                k *= 2
                log.append(get())
            return [x + k for x in (x * k for x in range(i % 3))], get()
    """,
    "frames": """
        def look(log):
            frame = sys._getframe(1)
            log.append([(each.f_code.co_name, each.f_lineno) for each in (frame, frame.f_back)])
            return frame.f_locals["x"]
        def f(i, log):
            return sum(look(log) + x for x in range(3))
    """,
    "items die in time": """
        class Box:
            def items(self, log):
                for name in "ab":
                    yield Noisy(log, name)
                    log.append("next")
        def f(i, log):
            for item in Box().items(log):
                log.append(item.name)
            return all(Box().items(log))
    """,
    "delegation": """
        class Chain:
            def __init__(self, log, n):
                self.log, self.n = log, n
            def __iter__(self):
                yield from [7, 8]
                yield from guarded(self.log, self.n)
                if self.n == 2:
                    yield from 5
        def f(i, log):
            for x in Chain(log, i % 6):
                if x == 3:
                    break
                log.append(x)
            g = iter(Chain(log, 4))
            for x in g:
                if x == 1:
                    return g.gi_yieldfrom.__name__, g.throw(KeyError)
    """,
    "numbered": """
        def pairs(xs):
            for n, x in enumerate(odd(xs), start=5):
                if n % 3:
                    yield n
                yield x
        def f(i, log):
            for n, x in enumerate(guarded(log, i)):
                if n == 8:
                    break
                log.append((n, x))
            return list(pairs(range(i))), [n * x for n, x in enumerate(x for x in range(3))]
    """,
    "mutation": """
        def f(i, log):
            xs = [1, 2, 3]
            for x in (x for x in xs):
                if len(xs) < i % 7:
                    xs.append(x)
            return xs
    """,
}

SHARED = {
    "read in the loop": """
        def f(i, log):
            g = numbers(i)
            for x in g:
                log.append((x, next(g, None), g.gi_running))
    """,
    "read further out": """
        def f(i, log):
            a = numbers(i)
            for x in squares(a):
                log.append((x, next(a, None)))
    """,
    "drained in parts": """
        def twice(xs):
            for _ in range(2):
                for x in xs:
                    yield x
                    break
        def f(i, log):
            g = numbers(i)
            for _ in range(3):
                for x in g:
                    log.append(x)
                    if x % 2:
                        break
            return list(twice(numbers(i))), sum(g), sum(g)
    """,
    "held elsewhere": """
        def f(i, log):
            held = [numbers(i * 9)]
            for x in held[0]:
                log.append(next(held[0], None))
    """,
    "runs itself": """
        def selfish(box):
            yield 1
            yield next(box[0])
        def f(i, log):
            box = []
            box.append(selfish(box))
            for x in box[0]:
                log.append(x)
    """,
    "escapes": """
        def echo(x):
            while True:
                x = yield x
        def f(i, log):
            g, h = echo(i), (x for x in range(i))
            def later(a: int, b=i, *, c=2) -> int:
                return a + b + c + i
            log.append((g.__name__, h.__qualname__, h.gi_code.co_name))
            log.append((later.__qualname__, later.__defaults__))
            return next(g), g.send(5), list(zip(h, "ab")), later(1), later.__annotations__, later.__module__
    """,
    "new code": """
        def f(i, log):
            get = lambda: 1
            for _ in range(2):
                log.append(get())
                get.__code__ = (lambda: 2).__code__
    """,
    "recursion": """
        def walk(n):
            if n:
                for x in walk(n - 1):
                    yield x + 1
                yield from walk(n - 1)
            yield 0
        def f(i, log):
            return list(walk(i % 3))
    """,
}


@pytest.fixture
def inlined(monkeypatch):
    """The names of the generators that get inlined."""
    found = []
    init = installed.Installed.__init__

    def spy(self, compiled, *rest):
        found.extend(each.bytecode.code.co_name for each in compiled.unit.profiles if each.sample)
        init(self, compiled, *rest)

    monkeypatch.setattr(installed.Installed, "__init__", spy)
    return found


@pytest.mark.parametrize("name", INLINED)
def test_inlined_generator_is_exact(name, inlined):
    check(INLINED[name], PRELUDE)
    assert inlined


@pytest.mark.parametrize("name", SHARED)
def test_shared_generator_is_exact(name):
    assert ophid.explain(check(SHARED[name], PRELUDE)).compiles


LONG = {
    "loop": """
        def f(i, log):
            for x in (y + 1 for y in odd(squares(guarded(log, 400))) if y % 3):
                log.append(x)
                if x > 90_000:
                    break
    """,
    "numbered": """
        def f(i, log):
            for n, x in enumerate(odd(guarded(log, 400)), 3):
                log.append((n, x))
                if n == 150:
                    return n
    """,
    "has caught an exception": """
        def parse(texts):
            for text in texts:
                try:
                    yield int(text)
                except ValueError:
                    pass
        def f(i, log):
            source = parse(["x", "1", "2"] * 200)
            next(source)
            return sum(squares(source))
    """,
    "pipeline": """
        def f(i, log):
            a = squares(list(range(900)))
            b = odd(a)
            return sum(b), next(a, None)
    """,
    "filter that seldom yields": """
        def f(i, log):
            return max(x for x in range(20_000) if x % 9001 == 0)
    """,
}


@pytest.mark.parametrize("name", LONG)
def test_generator_is_taken_over_in_mid_run(name, inlined):
    check(LONG[name], PRELUDE, inputs=[0], rounds=1, most_guards=60)
    assert len(inlined) >= (1 if name.startswith("filter") else 2)


@pytest.mark.parametrize("is_shared", [False, True])
def test_generator_from_a_caller_is_taken_over_only_if_the_loop_cannot_reach_it(is_shared, inlined):
    source = """
        def f(xs, held):
            total = 0
            for x in xs:
                total += x + (next(held[0], 0) if held else 0)
            return total
    """
    f = ophid.jit(load(source, PRELUDE), threshold=20)
    xs = f.__globals__["numbers"](1000)
    assert f(xs, [xs] if is_shared else []) == sum(range(1000))
    assert inlined and (is_shared or ophid.explain(f).deopts < 5)


def test_one_long_sum_is_compiled_at_the_default_threshold():
    f = ophid.jit(load("def f(n, log): return sum(x % 7 for x in range(n))"))
    assert f(70_000, []) == 210_000
    assert ophid.explain(f).osr_entries


def test_generator_that_others_drive_keeps_its_own_code():
    f = ophid.jit(
        load("def f(i, log):\n g = numbers(500)\n for x in g:\n  if x == i: return g", PRELUDE), threshold=20
    )
    for i in 3, 300, 300, 3:
        generator = f(i, [])
        assert generator.gi_code is f.__globals__["numbers"].__code__
        assert generator.gi_frame.f_locals == {"n": 500, "i": i}
        assert list(generator) == list(range(i + 1, 500))


def test_nothing_leaks():
    f = ophid.jit(load(INLINED["named"], PRELUDE), threshold=20)
    code = f.__globals__["numbers"].__code__
    counts = []
    for _ in range(3):
        for i in range(200):
            observe(f, i % 12)
        counts.append(sys.getrefcount(code))
    assert counts[1] == counts[2]
    globals_alive = weakref.ref(f.__globals__["Noisy"])
    del f
    gc.collect()
    gc.collect()
    assert globals_alive() is None


@pytest.mark.parametrize("callee", ["f", "(lambda *a: f(*a))", "functools.partial(f)"])
def test_a_builtin_that_drains_takes_nothing_from_the_recursion_limit(callee):
    source = f"""
        import functools
        def f(n, log):
            log.append(n)
            return n and sum({callee}(n - 1, log) for _ in "a")
    """

    def depth_of(f):
        for _ in range(30):
            f(5, log := [])
        with pytest.raises(RecursionError):
            f(10**6, log)
        return len(log)

    f = ophid.jit(load(source), threshold=20)
    assert depth_of(f) >= depth_of(load(source)) - 3  # A fixed loss, which depends on where it starts.
    assert ophid.explain(f).compiles
