"""What a profile learns from a run of its shadow."""

import array
import gc
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
from support.library_code import shadowed

from ophid.python import kinds
from ophid.python.bytecode import opcodes


def site_of(profile, opcode):
    return next(each.site for each in profile.bytecode.instructions if each.opcode is opcode)


def seen_as_parameter(*values):
    twin, profile = shadowed(lambda value: None)
    for value in values:
        twin(value)
    return profile.parameter(0)


def callee_of(*callees):
    twin, profile = shadowed(lambda callee: callee([]))
    for callee in callees:
        twin(callee)
    site = site_of(profile, opcodes.CALL)
    return profile.callee(site)


def test_kinds_and_counts():
    def total(items):
        result = 0
        for item in items:
            if item > 1:
                result += item
        return result

    twin, profile = shadowed(total)
    assert twin([1, 2.5, -3, 4]) == 6.5
    add, step = site_of(profile, opcodes.BINARY), site_of(profile, opcodes.FOR_ITER)
    assert profile.calls == 1 and profile.parameter(0).kinds == kinds.LIST
    assert profile.operand(add, 0).kinds == kinds.INT_NATURAL | kinds.FLOAT
    assert profile.result(add).kinds == profile.returned() == kinds.FLOAT
    assert profile.operand(step, 0).kinds == kinds.LIST_ITERATOR
    assert profile.result(step).kinds == kinds.INT64 | kinds.FLOAT
    assert profile.slot(step, 2).kinds == kinds.UNBOUND | kinds.INT64 | kinds.FLOAT
    assert profile.branch_counts(step) == (4, 1)
    assert profile.count(profile.bytecode.block_at[add]) == 2


def test_both_ways_of_a_branch_are_counted_when_they_join():
    def clamp(x):
        if x:
            x = 1
        x = -x
        x = -x
        x = -x
        return x

    twin, profile = shadowed(clamp)
    for x in 0, 5, 0, 0:
        twin(x)
    assert profile.branch_counts(site_of(profile, opcodes.JUMP_IF_FALSE)) == (1, 3)


def test_a_loop_at_the_very_top_is_not_a_call():
    def drain(n):
        while n:
            n -= 1

    twin, profile = shadowed(drain)
    twin(9)
    assert profile.calls == 1 and profile.shadow.words[0] >= 9


def test_arrays_that_agree_have_a_shape():
    grid = np.zeros((3, 4), np.float32)
    shape = seen_as_parameter(grid, pickle.loads(pickle.dumps(grid)), None).shape
    assert (shape.element, shape.ndim, shape.is_contiguous) == (kinds.NP_FLOAT32, 2, True)
    assert not seen_as_parameter(grid, grid.T).shape.is_contiguous


@pytest.mark.parametrize(
    "values",
    [
        [np.zeros(2), np.zeros(2, int)],
        [np.zeros(2), np.zeros((2, 2))],
        [np.zeros(2, ">f8")],
        [np.zeros(2, complex)],
        [np.zeros(2, object)],
        [np.zeros((1,) * 9)],
        [[0.0]],
    ],
)
def test_other_arrays_have_none(values):
    assert seen_as_parameter(*values).shape is None


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_typecodes():
    for typecode in "bBhHiIlLqQfd":
        assert seen_as_parameter(array.array(typecode)).typecode == typecode
    assert seen_as_parameter(array.array("i"), array.array("d")).typecode is None
    assert seen_as_parameter(array.array("u")).typecode is None


def test_callees():
    class Thing:
        def method(self, _):
            pass

        __call__ = method

    def closure():
        return lambda _: Thing

    first, second = closure(), closure()
    assert callee_of(len, len) is len
    assert callee_of(tuple) is tuple
    assert callee_of(list.copy, list.copy) is list.copy
    assert callee_of(Thing().method, Thing().method) is Thing.method
    assert callee_of(first, second) is second
    assert [callee_of(len, tuple, len), callee_of(first, len), callee_of(Thing(), len)] == [None] * 3


def test_it_keeps_nothing_alive():
    class Thing:
        def __init__(self, _=None):
            pass

    twin, profile = shadowed(lambda callee, value: callee(value))
    thing = Thing()
    twin(Thing, thing)
    references = weakref.ref(Thing), weakref.ref(thing)
    assert profile.callees() == [Thing.__init__]
    del Thing, thing
    gc.collect()
    assert [reference() for reference in references] == [None, None] and profile.callees() == []


def test_numpy_may_be_imported_late():
    program = """if True:
        import sys, types
        from ophid.python import kinds
        from ophid.python.bytecode.profile import Profile
        profile = Profile((lambda value: None).__code__)
        twin = types.FunctionType(profile.shadow.code, {})
        assert "numpy" not in sys.modules
        import numpy
        twin(numpy.zeros(1))
        profile.refresh()
        twin(numpy.zeros(1))
        assert profile.parameter(0).kinds == kinds.NDARRAY
    """
    subprocess.run([sys.executable, "-c", program], check=True)
