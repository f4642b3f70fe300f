"""Each snippet, compiled and run on real objects."""

import array
import builtins
import ctypes
import sys
import weakref

import numpy as np
import pytest

from ophid.ir.ops import FSUB, ZEXT
from ophid.ir.types import F64, I1, I64, PTR, VOID
from ophid.python import kinds
from ophid.python.cpython import (
    api,
    containers,
    fields,
    heaps,
    layout,
    libraries,
    memory,
    namespaces,
    numbers,
    objects,
    registry,
    routines,
)
from ophid.python.cpython.native import Routines, begin_routine

libraries.discover()

INTS = sorted({s * (2**n + d) for n in (0, 8, 30, 60, 63, 64, 90, 200) for d in (-1, 0, 1) for s in (1, -1)})
SCALARS = [np.bool_(True), np.int8(-7), np.int16(-300), np.int32(-70000), np.int64(-(2**62)), np.uint8(200)]
SCALARS += [np.uint16(65535), np.uint32(2**32 - 1), np.uint64(2**64 - 1), np.float32(0.1), np.float64(-0.0)]
SAMPLES = [
    *INTS,
    *SCALARS,
    None,
    True,
    0.5,
    "s",
    b"b",
    bytearray(),
    [],
    (),
    {},
    set(),
    range(3),
    slice(1),
    len,
]
SAMPLES += [
    iter(range(1)),
    iter([]),
    iter(range(2**70)),
    sys,
    np.zeros(1),
    array.array("i"),
    int,
    np.longlong(1),
]
SAMPLES += [type("Int", (int,), {})(3), type("Float", (float,), {})(3)]


def native(snippet, result=ctypes.c_int64):
    """`snippet(e, pointer)` as a function of an object, or of nothing for null."""

    def define(module):
        e = begin_routine(module, "run", PTR if result is ctypes.py_object else I64, [PTR])
        value = snippet(e, e.fn.params[0]) or e.fn.const(I64, 0)
        e.ret([e.pure(ZEXT, I64, [value]) if value.type is I1 else value])

    code = Routines("test", define)
    return lambda *target: ctypes.PYFUNCTYPE(result, ctypes.c_void_p)(code.address("run"))(
        id(target[0]) if target else None
    )


def test_kinds():
    kinds_of = native(routines.kinds_of)
    assert [kinds_of(each) for each in SAMPLES] == [registry.kind_of(each) for each in SAMPLES]
    assert kinds_of() == kinds.UNBOUND and kinds_of(SAMPLES[-1]) == kinds.OTHER
    edges = [-(2**63) - 1, -(2**63), 2**63 - 1, 2**63, 2**64]
    expected = [kinds.INT_BIG, kinds.INT_NEGATIVE, kinds.INT_NATURAL, kinds.INT_HIGH, kinds.INT_BIG]
    assert [kinds_of(each) for each in edges] == expected


@pytest.mark.parametrize("known", [kinds.ANYTHING, kinds.OBJECT, kinds.INT, kinds.INT64 | kinds.NONE])
def test_tests_of_kinds(known):
    for wanted in [
        *(kinds.UNBOUND, kinds.NONE, kinds.OBJECT, kinds.FLOAT | kinds.NP_FLOAT64, kinds.OTHER | kinds.LIST),
        *(kinds.INT, kinds.INT64, kinds.UINT64, kinds.INT_NEGATIVE, kinds.INT_BIG | kinds.OTHER),
        kinds.INT64 | kinds.FLOAT | kinds.UNBOUND,
    ]:
        test = native(lambda e, pointer, wanted=wanted: objects.has_kinds(e, pointer, wanted, known))
        for sample in SAMPLES:
            if registry.kind_of(sample) & known:
                assert test(sample) == bool(registry.kind_of(sample) & wanted), (sample, wanted)
        if known & kinds.UNBOUND:
            assert test() == bool(wanted & kinds.UNBOUND)


def test_any_int_gives_its_low_bits():
    low_bits = native(lambda e, pointer: numbers.unbox(e, pointer, kinds.INT), ctypes.c_uint64)
    assert [low_bits(each) for each in INTS] == [each % 2**64 for each in INTS]


@pytest.mark.parametrize(
    "sample", [*SCALARS, np.False_, True, False, 1e300, -(2**63), 2**40, 2**64 - 1], ids=repr
)
def test_a_number_survives_unboxing_and_boxing(sample):
    kind = registry.kind_of(sample)
    copy = native(lambda e, p: numbers.box(e, numbers.unbox(e, p, kind), kind), ctypes.py_object)(sample)
    assert type(copy) is type(sample) and repr(copy) == repr(sample)
    assert copy is sample if kind & (kinds.BOOL | kinds.NP_BOOL) else sys.getrefcount(copy) <= 2


def test_counts():
    incref = native(lambda e, pointer: objects.incref(e, pointer, may_be_null=True))
    decref = native(lambda e, pointer: objects.decref(e, pointer, kinds.ANYTHING))
    decref_shared = native(objects.decref_shared)
    incref(), decref()
    for sample in set(), NotImplemented:
        before = sys.getrefcount(sample)
        incref(sample), incref(sample)
        assert sys.getrefcount(sample) - before == (0 if before > 2**30 else 2)
        decref(sample), decref_shared(sample)
        assert sys.getrefcount(sample) == before


def test_the_last_reference_frees():
    sample = set()
    native(objects.incref)(sample)
    address, reference = id(sample), weakref.ref(sample)
    del sample
    assert reference() is not None
    native(lambda e, _: objects.decref(e, e.fn.const(PTR, address)))()
    assert reference() is None


def test_a_value_is_read_before_its_box_is_freed():
    def snippet(e, pointer):
        one = numbers.unbox(e, pointer, kinds.FLOAT)
        box = numbers.box(e, e.fn.float_const(F64, 2.0), kinds.FLOAT)
        two = numbers.unbox(e, box, kinds.FLOAT)
        api.call(e, "Py_DecRef", VOID, [box], heaps.ALLOCATES)
        reused = numbers.box(e, e.fn.float_const(F64, 50.0), kinds.FLOAT)
        api.call(e, "Py_DecRef", VOID, [reused], heaps.ALLOCATES)
        return numbers.box(e, e.binary(FSUB, one, two), kinds.FLOAT)

    assert native(snippet, ctypes.py_object)(1.0) == -1.0


def test_range_iterators():
    iterator = iter(range(50, 0, -7))
    next(iterator)
    readers = [native(lambda e, p, i=i: containers.read_range_iterator(e, p)[i]) for i in range(3)]
    assert [read(iterator) for read in readers] == [43, -7, 7]


def test_ascii():
    is_ascii = native(containers.is_ascii)
    assert [is_ascii(text) for text in ("", "plain", "caf\xe9", "\u03bf")] == [1, 1, 0, 0]


def test_arrays():
    has_typecode = native(lambda e, pointer: containers.has_typecode(e, pointer, "l"))
    assert [has_typecode(array.array(typecode)) for typecode in "lLq"] == [1, 0, 0]
    sample = array.array("d", [1, 2])
    assert native(fields.BUFFER_SIZE.load)(sample) == 2


def test_numpy_arrays():
    grid = np.zeros((3, 8))[:, ::2]
    has_dtype = native(lambda e, pointer: containers.has_dtype(e, pointer, kinds.NP_FLOAT64))
    assert [has_dtype(grid.astype(dtype)) for dtype in ("f8", "<f8", ">f8", "f4", "i8")] == [1, 1, 0, 0, 0]
    assert native(lambda e, pointer: containers.has_ndim(e, pointer, 2))(grid)
    assert native(lambda e, pointer: containers.axis_length(e, pointer, 1))(grid) == 4
    assert native(lambda e, pointer: containers.axis_stride(e, pointer, 1))(grid) == 16
    assert [native(containers.is_contiguous)(each) for each in (grid, grid.copy())] == [0, 1]
    warns = np.broadcast_arrays(np.zeros(4), grid)[0]
    is_writeable = native(containers.is_writeable)
    assert [is_writeable(each) for each in (grid, np.frombuffer(bytes(8)), warns)] == [1, 0, 0]


def value_in(namespace, name):
    keys = memory.read_word(id(namespace) + layout.DICT_KEYS)
    return ctypes.py_object.from_address(keys + namespaces.value_offset(namespace, name)).value


def test_a_version_holds_until_a_key_comes_or_goes():
    scope = {f"name{n}": n for n in range(300)}
    del scope["name3"]
    version = namespaces.keys_version(scope)
    scope["name7"] = ...
    assert version != 0 and namespaces.keys_version(scope) == version
    assert value_in(scope, "name7") is ... and namespaces.value_offset(scope, "name3") is None
    scope["name3"] = 3
    assert namespaces.keys_version(scope) not in (0, version)
    assert namespaces.keys_version(vars(builtins)) != 0 and value_in(vars(builtins), "len") is len


def test_odd_namespaces_have_no_version():
    instance = type("Thing", (), {})()
    instance.shared = 1
    for scope in {1: 2}, type("Scope", (dict,), {})(a=1), vars(instance):
        assert namespaces.keys_version(scope) == 0
