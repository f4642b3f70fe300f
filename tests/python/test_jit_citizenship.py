"""Compiled code beside signals, threads, tracers, deep recursion and `fork`."""

import cProfile
import gc
import os
import signal
import sys
import threading

import pytest

import ophid

eager = ophid.jit(threshold=8)


def spin(flag):
    trips = 0
    while flag[0]:
        trips += 1
    return trips


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def descend(n):
    return descend(n - 1) + 1 if n else 0


def descend_through_c(n):
    return sum(map(descend_through_c, [n - 1])) + 1 if n else 0


def count_depth(reached):
    reached[0] += 1
    count_depth(reached)


def helper(i):
    return i + 1


def traced(n, switch=None):
    total = 0
    for i in range(n):
        total += helper(i)
        if switch is not None:
            switch(i)
    return total


def fresh(*functions, decorator=eager):
    """A copy of the first, among copies of all."""
    namespace = {}
    for function in functions:
        namespace[function.__name__] = type(spin)(function.__code__, namespace, None, function.__defaults__)
    return decorator(namespace[functions[0].__name__])


def plain(*functions):
    return fresh(*functions, decorator=lambda function: function)


def warm_spin():
    f = fresh(spin)
    flag = [True]
    stopper = threading.Thread(target=lambda: stop_once_native(f, flag))
    stopper.start()
    f(flag)
    stopper.join()
    return f


def stop_once_native(f, flag):
    """It gets its turns only if the compiled loop lets go of the GIL."""
    while ophid.explain(f).osr_entries < 5:
        os.sched_yield()
        threading.Event().wait(0.001)
    flag[0] = False


def test_other_threads_keep_running():
    report = ophid.explain(warm_spin())
    assert report.compiles == 1
    assert report.deopts <= 1


@pytest.fixture
def interrupt_soon():
    old = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, old)


def test_ctrl_c_stops_a_loop(interrupt_soon):
    f = warm_spin()
    entries = ophid.explain(f).osr_entries
    with pytest.raises(KeyboardInterrupt) as caught:
        interrupt_soon()
        f([True])
    assert caught.traceback[-1].name == "spin"
    assert ophid.explain(f).osr_entries > entries


def test_ctrl_c_stops_a_recursion(interrupt_soon):
    f = fresh(fibonacci)
    assert f(15) == 610
    assert ophid.explain(f).compiles >= 1
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        f(90)


def test_threads_share_a_function():
    f, results = fresh(fibonacci), []
    threads = [threading.Thread(target=lambda: results.append(f(24))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [46368] * 4
    assert ophid.explain(f).compiles >= 1


def recorder(events):
    def record(frame, event, argument):
        if frame.f_code.co_name in ("traced", "helper") and not event.startswith("c_"):
            events.append((frame.f_code.co_name, event, frame.f_lineno))
        return record

    return record


@pytest.mark.parametrize("install", [sys.settrace, sys.setprofile])
def test_a_tracer_sees_everything(install):
    def events_of(f):
        events = []
        for _ in range(30):
            f(5)
        install(recorder(events))
        try:
            f(20)
        finally:
            install(None)
        return events

    f = fresh(traced, helper)
    assert events_of(f) == events_of(plain(traced, helper)) != []
    assert ophid.explain(f).compiles >= 1


@pytest.mark.parametrize("breaks_in_caller", [False, True])
def test_a_debugger_can_attach_in_mid_loop(breaks_in_caller):
    def events_of(f):
        events = []

        class Switch:
            def __call__(self, i):
                if i == 195:
                    if breaks_in_caller:
                        sys._getframe(1).f_trace = recorder(events)
                    sys.settrace(recorder(events))

        try:
            f(200, Switch())
        finally:
            sys.settrace(None)
        return events

    f = fresh(traced, helper)
    assert events_of(f) == events_of(plain(traced, helper)) != []
    assert ophid.explain(f).osr_entries >= 1


def test_a_profiler_counts_every_call():
    f = fresh(traced, helper)
    f(100)
    with cProfile.Profile() as profiler:
        f(50)
    calls = {getattr(entry.code, "co_name", ""): entry.callcount for entry in profiler.getstats()}
    assert (calls["traced"], calls["helper"]) == (1, 50)
    entries = ophid.explain(f).osr_entries
    f(5)
    assert ophid.explain(f).osr_entries == entries + 1


if sys.version_info >= (3, 12):

    def test_monitoring_one_code_object_sees_its_lines():
        f, lines, monitoring = fresh(traced, helper), [], sys.monitoring
        f(100)
        monitoring.use_tool_id(3, "test")
        try:
            monitoring.register_callback(3, monitoring.events.LINE, lambda code, line: lines.append(line))
            monitoring.set_local_events(3, helper.__code__, monitoring.events.LINE)
            f(50)
        finally:
            monitoring.set_local_events(3, helper.__code__, 0)
            monitoring.free_tool_id(3)
        assert lines == [helper.__code__.co_firstlineno + 1] * 50


def test_recursion_stops_at_the_same_depth():
    def depth_of(f):
        reached = [0]
        with pytest.raises(RecursionError) as caught:
            f(reached)
        return reached[0], len(caught.traceback)

    f, expected = fresh(count_depth), depth_of(plain(count_depth))
    for _ in range(3):
        assert depth_of(f) == expected
    assert ophid.explain(f).compiles >= 1


@pytest.fixture
def high_limit():
    old = sys.getrecursionlimit()
    sys.setrecursionlimit(150_000)
    yield
    sys.setrecursionlimit(old)


def in_thread(stack_size, action):
    results, old = [], threading.stack_size(stack_size)
    try:
        thread = threading.Thread(target=lambda: results.append(action()))
        thread.start()
    finally:
        threading.stack_size(old)
    thread.join()
    return results


@pytest.mark.parametrize("threshold", [8, 10**9])
@pytest.mark.parametrize("stack_size", [0, 128 << 10, 512 << 10])
def test_recursion_goes_as_deep_as_the_limit_allows(high_limit, threshold, stack_size):
    f = fresh(descend, decorator=ophid.jit(threshold=threshold))

    def action():
        if stack_size == 0:  # On a small stack, CPython 3.13 itself crashes in freeing so long a traceback.
            with pytest.raises(RecursionError):
                f(-1)
        return f(100_000)

    assert [f(5) for _ in range(20)] == [5] * 20
    assert (in_thread(stack_size, action) if stack_size else [action()]) == [100_000]


def test_runaway_recursion_is_stopped_on_a_small_stack():
    def action():
        with pytest.raises(RecursionError):
            f(-1)
        return f(500)

    f = fresh(descend)
    assert in_thread(256 << 10, action) == [500]
    assert ophid.explain(f).compiles >= 1


def test_a_long_chain_of_marked_closures_cannot_crash(high_limit):
    def link(inner):
        return ophid.jit(lambda: inner() + 1, threshold=10**9)

    def action():
        chain = [int]
        for _ in range(5000):
            chain.append(link(chain[-1]))
        with pytest.raises(RecursionError):
            chain[-1]()
        result = chain[100]()
        while chain:  # One at a time, since freeing them at once would recurse too.
            chain.pop()
        return result

    assert in_thread(256 << 10, action) == [100]


def test_recursion_through_c_is_stopped():
    f = fresh(descend_through_c)
    assert f(100) == 100
    with pytest.raises(RecursionError):
        f(-1)
    assert f(100) == 100


@pytest.mark.filterwarnings("ignore:.*fork")
def test_both_sides_of_a_fork_run_and_compile():
    old, new = fresh(fibonacci), fresh(traced, helper)
    old(15)
    child = os.fork()
    try:
        is_right = (old(20), new(100)) == (6765, 5050) and ophid.explain(new).compiles >= 1
    except BaseException:
        is_right = False
    if child == 0:
        os._exit(0 if is_right else 1)
    assert is_right
    assert os.waitpid(child, 0)[1] == 0


def test_a_finaliser_can_call_compiled_code_that_is_garbage_too():
    source = """
def total(n):
    return sum([i for i in range(n)])
class Mortal:
    def __del__(self):
        results.append((total(10), total))
mortal = Mortal()
"""
    results = []
    namespace = {"results": results}
    exec(source, namespace)
    ophid.jit(namespace["total"], threshold=2)
    assert [namespace["total"](10) for _ in range(50)] == [45] * 50
    assert ophid.explain(namespace["total"]).compiles > 0
    del namespace
    gc.collect()
    [(found, revived)] = results
    assert found == 45
    assert [revived(n) for n in range(200)] == [n * (n - 1) // 2 for n in range(200)]
