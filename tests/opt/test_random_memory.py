"""The passes over memory, judged by the interpreter on programs whose pointers alias at random."""

import random
from collections import Counter

import pytest
from support.random_memory import random_module

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.ir.interpreter import Interpreter
from ophid.opt import loads, stores

PASSES = ["loads", "cells", "stores", "hoist", "rotate", "simplify", "cfg"]


def results(module):
    return [Interpreter(module).call("f", [number]) for number in (0, 3, 6, 0x0123456789ABCDEF)]


def check(seed, shuffled):
    rng = random.Random(seed)
    module = random_module(rng)
    expected = results(module)
    passes = ["slots", "phis", *rng.choices(PASSES, k=8)] if shuffled else None
    options = Options(passes=passes, verify=True, stats=True)
    optimize_module(module, options)
    assert results(module) == expected, (seed, passes)
    return Counter(options.tally.counts)


@pytest.mark.parametrize("shuffled", [False, True])
def test_results_are_unchanged(shuffled):
    fired = sum((check(seed, shuffled) for seed in range(40)), Counter())
    assert not {*loads.RULES, *stores.RULES, "hoist_load", "cells"} - {*fired, "repeated_call"}
