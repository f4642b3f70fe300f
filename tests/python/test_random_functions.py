"""A seeded slice of `make campaign-python`."""

import pytest
from support.random_python import Source, compare


@pytest.mark.parametrize("first", range(0, 40, 8))
def test_random_functions_do_what_cpython_does(first):
    assert sum([compare(Source(seed)) > 0 for seed in range(first, first + 8)]) >= 5


@pytest.mark.parametrize("first", [100, 104])
def test_each_guard_fails_in_turn(first):
    assert sum([compare(Source(seed), forced_guards=60) > 0 for seed in range(first, first + 4)]) >= 2
