"""Runs `f(i, log)` from some source with and without the JIT, and with each guard failing in turn."""

import gc
import itertools
import textwrap
import traceback

import ophid
from ophid.python.runtime import forcing

_PRELUDE = """
import sys, weakref

class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name
    def __del__(self):
        self.log.append(("gone", self.name))
    def __enter__(self):
        self.log.append(("enter", self.name))
        return self.name
    def __exit__(self, kind, *rest):
        self.log.append(("exit", self.name, kind and kind.__name__))
        return self.name == "swallows"
"""


def load(source, prelude=""):
    namespace = {"__name__": "sample"}
    exec(compile(_PRELUDE + prelude + textwrap.dedent(source), "<sample>", "exec"), namespace)
    return namespace["f"]


def describe(error):
    if error is None:
        return None
    frames = [(each.name, each.lineno, each.colno) for each in traceback.extract_tb(error.__traceback__)]
    return repr(error), frames, describe(error.__cause__), describe(error.__context__)


def observe(f, i):
    log = []
    try:
        result = repr(f(i, log))
    except Exception as error:
        result = describe(error)
    return result, repr(log)


def check(source, prelude="", inputs=range(12), rounds=6, most_guards=250):
    """Returns the marked function."""
    plain, marked = load(source, prelude), ophid.jit(load(source, prelude), threshold=20)
    expected = {i: observe(plain, i) for i in inputs}
    with forcing.enabled():
        for i in list(inputs) * rounds:
            assert observe(marked, i) == expected[i], i
        try:
            for guard in itertools.islice(itertools.count(1), most_guards):
                forcing.fail_after(guard)
                assert observe(marked, inputs[-1]) == expected[inputs[-1]], guard
                if not forcing.has_failed():
                    break
        finally:
            forcing.fail_after(0)
    gc.collect()
    return marked
