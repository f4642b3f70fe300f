"""When code is compiled, compiled again, given up and freed."""

import gc
import signal
import sys
import weakref

import pytest

import ophid
from ophid.python import compiler
from ophid.python.runtime import installed, marks, tiers

eager = ophid.jit(threshold=8)


@pytest.fixture(autouse=True)
def ignore_the_clock(monkeypatch):
    monkeypatch.setattr(installed, "_HARMLESS_SPACING", 1e9)


def define(source, name="f", threshold=8, **namespace):
    exec(compile(source, "<test>", "exec"), namespace)
    return ophid.jit(namespace[name], threshold=threshold)


SUM = """
def f(n, step):
    total = 0
    for i in range(n):
        total += step
    return total
"""


def test_the_default_threshold_counts_calls_and_trips():
    f, g = define(SUM, threshold=None), define(SUM, threshold=None)
    for _ in range(40):
        f(10, 1)
    assert ophid.explain(f).compiles == 0
    assert "not hot yet" in str(ophid.explain(f))
    for _ in range(100):
        f(10, 1)
    assert (ophid.explain(f).compiles, ophid.explain(f).osr_entries) == (1, 0)
    assert g(3000, 1) == 3000
    assert (ophid.explain(g).compiles, ophid.explain(g).osr_entries) == (1, 1)


def test_a_function_that_is_called_often_is_not_also_compiled_in_mid_loop():
    f = define(SUM, threshold=None)
    assert {f(90, 1) for _ in range(300)} == {90}
    assert (ophid.explain(f).compiles, ophid.explain(f).osr_entries) == (1, 0)


def test_a_loop_is_entered_before_later_code_has_bound_its_variables():
    source = """
def f(n):
    total = 0
    for _ in range(n):
        for i in range(50):
            total += i
        last = total
    return last
"""
    f = define(source, threshold=400)
    assert f(100) == 122_500
    before = ophid.explain(f)
    assert f(2) == 2450
    assert ophid.explain(f).deopts - before.deopts <= 3
    assert ophid.explain(f).compiles == 1


@pytest.mark.parametrize("ends", [True, False])
def test_only_a_generator_that_has_ended_is_freed_in_compiled_code(ends):
    source = """
def items(log):
    try:
        yield 1
    finally:
        log.append(1)
def f(generators, log):
    generators.pop()
    return len(log)
"""
    f, log = define(source), []
    generators = [f.__globals__["items"](log) for _ in range(20)]
    for generator in generators:
        list(generator) if ends else next(generator)
    del generator
    counts = [f(generators, log) for _ in range(20)]
    assert counts == ([20] * 20 if ends else [*range(1, 21)])
    assert (ophid.explain(f).compiles, ophid.explain(f).deopts == 0) == (1, ends)


def test_a_loop_comes_back_after_an_exit():
    @eager
    def f(n):
        total = 0
        for i in range(n):
            if i == 500:
                total -= 7
            total += i
        return total

    assert f(1000) == 499493
    report = ophid.explain(f)
    assert report.compiles == 1
    assert report.osr_entries >= 2
    assert report.deopts >= 1
    assert "if i == 500:" in str(report)


def test_a_hot_exit_is_compiled_away():
    f = define(SUM)
    for step in 1, 0.5:
        for _ in range(200):
            assert f(3, step) == 3 * step
    before = ophid.explain(f)
    assert [f(3, 0.5), f(3, 1)] * 50 == [f(3, step) for step in (0.5, 1) * 50]
    assert 2 <= before.compiles == ophid.explain(f).compiles
    assert 1 <= before.deopts == ophid.explain(f).deopts


def test_recompiling_is_bounded(monkeypatch):
    monkeypatch.setattr(tiers, "MOST_RECOMPILES", 2)
    f = define("def f(n):\n" + "".join(f"    if n == {n}: return {-n}\n" for n in range(9)))
    for n in range(9):
        assert {f(n) for _ in range(100)} == {-n}
    assert ophid.explain(f).compiles == 3
    assert "kept failing" in str(ophid.explain(f))


def test_a_function_that_always_exits_goes_back_to_cpython():
    @eager
    def f(n):
        raise KeyError(sys._getframe().f_code)

    codes = []
    for n in range(3000):
        with pytest.raises(KeyError) as raised:
            f(n)
        codes.append(raised.value.args[0])
    assert codes[0] is not f.__code__
    assert codes[-1] is f.__code__
    assert "would not be faster" in str(ophid.explain(f))


def test_hot_callees_are_compiled_too():
    source = """
def leaf(n): return n + 1
def middle(n): return leaf(n) * 2 if n < 3 else middle(n - 1)
def f(n):
    total = 0
    for i in range(n):
        total += middle(i % 5)
    return total
"""
    f = define(source, threshold=None)
    assert f(5000) == 24000
    for name in "f", "middle", "leaf":
        assert ophid.explain(f.__globals__[name]).compiles >= 1


def test_closures_share_their_code():
    def make(k):
        return eager(lambda n: n * k)

    assert [make(k)(2) for k in range(100)] == list(range(0, 200, 2))
    assert ophid.explain(make(0)).compiles == 1


def break_the_compiler(monkeypatch, action=lambda: {}["bug"]):
    monkeypatch.setattr(compiler, "translate", lambda *args: action())


def test_a_bug_in_the_compiler_leaves_the_function_to_cpython(monkeypatch):
    break_the_compiler(monkeypatch)
    with pytest.raises(KeyError, match="bug"):
        define(SUM)(100, 1)
    monkeypatch.delenv("OPHID_VERIFY")
    f = define(SUM.replace("return total", "return total, sys._getframe().f_code"), sys=sys)
    for _ in range(30):
        total, code = f(100, 2)
        assert total == 200
        assert code is f.__code__
    assert ophid.explain(f).compiles == 0
    assert "a bug in ophid (KeyError: 'bug')" in str(ophid.explain(f))


def test_a_signal_handlers_exception_is_not_taken_for_a_bug(monkeypatch):
    def time_out(*args):
        raise TimeoutError

    monkeypatch.delenv("OPHID_VERIFY")
    f, old = define(SUM), signal.signal(signal.SIGUSR1, time_out)
    try:
        with monkeypatch.context() as patch, pytest.raises(TimeoutError):
            break_the_compiler(patch, lambda: signal.raise_signal(signal.SIGUSR1))
            f(100, 1)
    finally:
        signal.signal(signal.SIGUSR1, old)
    assert f(100, 1) == 100
    assert ophid.explain(f).compiles == 1


def test_the_compiler_waits_while_a_builtin_is_patched(monkeypatch):
    f, calls = define("def f(n):\n t = 0\n for i in range(n): t += abs(i)\n return t"), []
    assert f(1) == 0
    with monkeypatch.context() as patch:
        patch.setattr("builtins.abs", lambda i: calls.append(i) or 2)
        result, report = f(100), ophid.explain(f)
    assert (result, calls) == (200, list(range(100)))
    assert "`abs` is patched" in str(report)
    assert f(3000) == 4498500
    assert ophid.explain(f).compiles == 1


def test_code_is_freed_with_its_function():
    f = define("def f(n): return n if n < 2 else f(n - 1) + f(n - 2)")
    assert f(12) == 144
    loaded = [weakref.ref(unit._compiled._loaded) for unit in marks.tier_of(f).units.values()]
    others = [weakref.ref(f), weakref.ref(f.__code__), weakref.ref(marks.tier_of(f).profile.shadow.code)]
    assert loaded
    del f
    gc.collect()
    assert [reference() for reference in loaded + others] == [None] * len(loaded + others)


def test_running_code_outlives_its_function():
    def drop(i):
        if i == 300:
            f.__dict__ = {}
            f.__code__ = (lambda: 0).__code__
            gc.collect()
        return i

    f = define("def f(n):\n t = 0\n for i in range(n): t += sum(map(drop, [i]))\n return t", drop=drop)
    assert f(600) == 179700
    assert f() == 0
