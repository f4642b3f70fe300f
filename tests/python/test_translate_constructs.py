"""Each construct gives CPython's result, and does not keep a hot loop out of compiled code."""

import constructs
import pytest

import ophid

NAMES = [function.__name__ for function in constructs.CONSTRUCTS]
TRIPS = 400


def fresh(name):
    """With globals of its own, so that no test inherits feedback."""
    namespace = {"__name__": "constructs"}
    with open(constructs.__file__, encoding="utf-8") as source:
        exec(compile(source.read(), constructs.__file__, "exec"), namespace)
    return namespace[name]


@pytest.mark.parametrize("name", NAMES)
def test_construct_stays_compiled(name):
    expected = repr(fresh(name)(TRIPS))
    function = ophid.jit(threshold=50)(fresh(name))
    for _ in range(4):
        assert repr(function(TRIPS)) == expected
    before = ophid.explain(function).deopts
    assert repr(function(TRIPS)) == expected
    report = ophid.explain(function)
    assert report.compiles >= 1, report
    assert report.deopts - before <= 1, report
