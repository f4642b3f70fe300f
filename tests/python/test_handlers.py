"""Exceptions that compiled code catches. CPython is the judge, with each guard failing in turn."""

import pytest
from support.differential import check, load

import ophid

PRELUDE = """
import traceback

class Bad(Exception):
    pass

def fail(i, log):
    kept = Noisy(log, "local")
    if i % 2:
        raise Bad("odd", i)
    return i

def relay(i, log):
    return [i, fail(i, log)]

def trace(log):
    error = sys.exc_info()[1]
    frames = list(traceback.walk_tb(error.__traceback__))
    log.append([(frame.f_code.co_name, line, frame.f_locals["i"]) for frame, line in frames])
    log.append((frames[0][0] is sys._getframe(1), repr(error.__context__)))

def numbers(log):
    try:
        yield 1
        yield 2
    finally:
        log.append("closed")
"""

CASES = {
    "several clauses": """
        def f(i, log):
            for key in range(3):
                try:
                    log.append({0: 6, 1: 0}[key] // (i % 2) + int("1x"[: i % 3]))
                except KeyError:
                    log.append("key")
                    continue
                except (ZeroDivisionError, ValueError) as error:
                    log.append((str(error), error.args, type(error)))
                finally:
                    log.append("finally")
            return sys.exc_info()
    """,
    "through inlined frames": """
        def f(i, log):
            try:
                result = relay(i, log)
            except Bad as error:
                result = error.args[1]
                log.append("handling")
            log.append("after")
            return result
    """,
    "looks at its traceback": """
        def f(i, log):
            try:
                relay(i, log)
            except Bad:
                log.append("first")
                if i % 4 == 3:
                    trace(log)
    """,
    "keeps it": """
        def f(i, log):
            kept = None
            try:
                if i % 2:
                    raise Bad
            except Bad as error:
                if i > 6:
                    kept = error
            return kept and kept.__traceback__.tb_lineno
    """,
    "raises again": """
        def f(i, log):
            try:
                relay(i, log)
            except KeyError:
                pass
            except:
                if i == 3:
                    raise
                if i == 5:
                    raise KeyError(i)
                return 1 // (i - 7)
    """,
    "no clause matches": """
        def f(i, log):
            try:
                return fail(i, log) + {}[i]
            except KeyError if i != 9 else 42:
                return "key"
    """,
    "inside another handler": """
        def inner(i, log):
            try:
                raise Bad(i)
            except Bad:
                if i == 11:
                    trace(log)
            log.append(repr(sys.exc_info()[1]))
        def f(i, log):
            inner(i, log)
            try:
                {}[i]
            except KeyError:
                inner(i, log)
    """,
    "shared exception": """
        SAME = Bad()
        def f(i, log):
            SAME.__traceback__ = None
            try:
                raise SAME
            except Bad:
                pass
            return SAME.__traceback__.tb_lineno
    """,
    "abandons a generator": """
        def f(i, log):
            try:
                for x in numbers(log):
                    fail(x + i, log)
            except Bad:
                log.append("handling")
            log.append("after")
    """,
    "with": """
        def f(i, log):
            with Noisy(log, "swallows" if i % 3 else "not") as name, Noisy(log, "inner"):
                log.append(name)
                fail(i, log)
            return "end"
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_handler_is_exact(name):
    assert ophid.explain(check(CASES[name], PRELUDE, rounds=10)).compiles


def test_hot_handler_stays_compiled():
    source = """
        def f(n, log):
            total = 0
            for i in range(n):
                try:
                    total += odd(i) + {0: 1}[i & 2]
                except Bad as error:
                    total += error.args[0]
                except KeyError:
                    total += 1
            return total
        def odd(i):
            if i % 2:
                raise Bad(i)
            return i
    """
    f = ophid.jit(load(source, PRELUDE), threshold=50)
    expected = load(source, PRELUDE)(4000, [])
    assert f(4000, []) == expected
    before = ophid.explain(f).deopts
    assert f(4000, []) == expected
    report = ophid.explain(f)
    assert report.deopts - before <= 1 and "left to CPython" not in str(report), report
