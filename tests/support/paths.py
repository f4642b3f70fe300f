"""Runs one-line snippets compiled and in CPython, and compares all that can be seen.

The snippets of a trial share one function, `f(k, a, b, c)`, so that they cost one compilation. An argument
that can be called is called for each run, so a snippet may change what it gives.
"""

import array
import bisect
import heapq
import math
import random
import re
import warnings
from unittest import mock

import numpy as np

import ophid
from ophid.python.ops import OPEN_CALL
from ophid.python.runtime import installed, marks
from ophid.python.translate.translator import translate
from ophid.python.translate.unit import AT_TOP


def define(snippets):
    """A snippet is an expression, or statements with a `return`."""
    lines = ["def f(k, a=None, b=None, c=None):"]
    for number, snippet in enumerate(snippets):
        body = snippet if "return" in snippet else f"return {snippet}"
        lines += [f"    if k == {number}:", *["        " + line for line in body.split("\n")]]
    namespace = {"math": math, "np": np, "array": array, "random": random, "heapq": heapq, "bisect": bisect}
    exec("\n".join(lines), namespace)
    return namespace["f"]


def describe(value):
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, repr(value.tolist())
    if isinstance(value, tuple):
        return [describe(item) for item in value]
    return type(value), hex(value) if type(value) is int else re.sub(" at 0x[0-9a-f]+", "", repr(value))


def outcome(function, number, row, caught):
    args = tuple([arg() if callable(arg) else arg for arg in row])
    caught.clear()
    try:
        result = describe(function(number, *args))
    except Exception as error:
        result = type(error), str(error)
    return result, describe(args), [(each.category, str(each.message)) for each in caught]


class Trial:
    def __init__(self, snippets, ordinary):
        """It compiles with feedback from the `ordinary` rows of arguments."""
        self.snippets = snippets
        self.ordinary = ordinary
        self.plain = define(snippets)
        self.jitted = ophid.jit(define(snippets), threshold=10**6)
        self.compare(ordinary * 2)
        self.tier = marks.tier_of(self.jitted)
        self.compile()

    def compile(self):
        self.tier._remove(AT_TOP)
        self.tier._compile(self.jitted, AT_TOP, lambda callee: None)

    def compare(self, rows, numbers=None):
        never_recompiling = mock.patch.object(installed.Installed, "review", lambda *_: installed.GO_ON)
        with warnings.catch_warnings(record=True) as caught, never_recompiling:
            warnings.simplefilter("always")
            for number in numbers or range(len(self.snippets)):
                for row in rows:
                    expected = outcome(self.plain, number, row, caught)
                    assert outcome(self.jitted, number, row, caught) == expected, (self.snippets[number], row)

    def assert_native(self):
        """For the ordinary rows, every snippet has a fast path, and none exits."""
        unit = translate(self.tier.profile, self.jitted, AT_TOP, lambda callee: None)
        assert not [value.args[0].aux for value in _values(unit) if value.op is OPEN_CALL], self._generic(
            unit
        )
        before = ophid.explain(self.jitted).deopts
        self.compare(self.ordinary)
        report = ophid.explain(self.jitted)
        assert report.deopts == before, f"{self.snippets}\n{report}"

    def _generic(self, unit):
        sites = [value.args[0].aux.site for value in _values(unit) if value.op is OPEN_CALL]
        instructions = self.tier.profile.bytecode.instructions
        return [(instructions[site].line, instructions[site].opcode) for site in sites], self.ordinary

    def give_up_guesses(self):
        """Compile again, as if every exit that was taken had become hot."""
        unit = self.tier.units[AT_TOP]
        for number, guess in enumerate(unit.table.guesses):
            if unit._get(number, installed.s.TAKEN):
                guess.fail()
        self.compile()


def _values(unit):
    return [value for block in unit.root.fn.blocks for value in block.instructions()]


def check(snippets, ordinary, edges=(), recompiles=0):
    trial = Trial(snippets, ordinary)
    trial.assert_native()
    trial.compare(edges)
    for _ in range(recompiles):
        trial.give_up_guesses()
        trial.compare([*ordinary, *edges])
    return trial
