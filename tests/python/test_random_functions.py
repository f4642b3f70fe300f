"""A seeded slice of `make campaign-python`."""

import pytest
from support.random_python import Source, compare


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_random_programs_do_what_cpython_does(first):
    assert sum([compare(Source(seed)) > 0 for seed in range(first, first + 20)]) >= 18


@pytest.mark.parametrize("first", [100, 110])
def test_each_guard_fails_in_turn(first):
    assert sum([compare(Source(seed), forced_guards=40) > 0 for seed in range(first, first + 10)]) >= 8
