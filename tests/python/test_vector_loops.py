"""Python loops that vectorise do exactly what CPython does."""

import array
import copy
import math
import signal
import types

import numpy as np
import pytest
from support.random_dense_python import Source, compare, observe

import ophid
from ophid.driver.options import Options
from ophid.python import settings

SIZE = 300


def test_random_loops():
    assert sum([compare(Source(seed)) > 0 for seed in range(16)]) >= 8


def saxpy(x, y, _):
    for i in range(len(x)):
        y[i] += 0.5 * x[i]


def dot(x, y, _):
    total = 0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


def stencil(u, _, out):
    for i in range(1, len(u) - 1):
        around = u[i - 1] + u[i + 1]
        out[i] = math.sqrt(around) / u[i]


def brighten(x, _, out):
    for i, byte in enumerate(x):
        out[i] = min(255, byte * 3 // 2)


def double(x, _, out):
    for i in range(len(x) - 1, -1, -1):
        out[i] = x[i] * 2


def clamp(x, _, out):
    for i in range(len(x)):
        if x[i] < 3:
            out[i] = 3
        elif x[i] > 7:
            out[i] = 7
        else:
            out[i] = x[i]


def count(x, y, _):
    found = 0
    for i in range(len(x)):
        if x[i] > y[i]:
            found += 1
    return found


def quantize(x, _, out):
    for i in range(len(x)):
        out[i] = int(x[i] * 1.5)


def residual(x, y, _):
    worst = 0.0
    for i in range(len(x)):
        worst = max(worst, abs(x[i] - 2 * y[i]))
    return worst


def least(x, _, __):
    best = 99.0
    for i in range(len(x)):
        if x[i] < best:
            best = x[i]
    return best


def ring(x, _, out):
    for i in range(len(x)):
        out[i] = x[i - 1] + x[i]


def first_zero(x, _, __):
    for i in range(len(x)):
        if x[i] == 0:
            return i
    return -1


def make(kind):
    numbers = [1 + index * 7 % 10 for index in range(SIZE)]
    if kind == "bytes":
        return bytearray(numbers)
    return array.array(kind, numbers) if len(kind) == 1 else np.array(numbers, kind)


@pytest.fixture
def options(monkeypatch):
    monkeypatch.setattr(settings, "options", Options(stats=True, verify=True))
    return settings.options


def vectorized(function, arguments, options):
    marked = ophid.jit(types.FunctionType(function.__code__.replace(), globals()), threshold=100)
    for _ in range(4):
        marked(*copy.deepcopy(arguments))
    assert options.tally.counts.pop("vectorize", 0) > 0
    return marked


@pytest.mark.parametrize(
    ("function", "kind", "odd"),
    [
        (saxpy, "float64", math.inf),
        (saxpy, "float32", math.nan),
        (saxpy, "d", math.nan),
        (dot, "int32", 2**31 - 1),
        (dot, "i", -(2**31)),
        (stencil, "float64", -100.0),
        (stencil, "d", 0.0),
        (brighten, "bytes", 255),
        (double, "bytes", 128),
        (double, "int64", 2**62),
        (double, "h", -20000),
        (clamp, "float64", math.nan),
        (clamp, "uint8", 255),
        (count, "bytes", 0),
        (count, "float32", math.nan),
        (quantize, "d", 1e30),
        (residual, "float64", math.nan),
        (least, "d", -0.0),
        (ring, "float64", math.inf),
        (first_zero, "bytes", 0),
    ],
)
def test_an_odd_element_or_a_short_array_ends_after_the_same_stores(function, kind, odd, options):
    usual = [make(kind) for _ in range(3)]
    if function is count:
        usual[1][::2] = usual[0][1::2]
    for place, length in [(101, SIZE), (SIZE - 1, SIZE), (SIZE - 1, 203)]:
        marked = vectorized(function, usual, options)
        arguments = [copy.copy(usual[0]), copy.copy(usual[1][:length]), copy.copy(usual[2][:length])]
        arguments[0][place] = odd
        assert observe(marked, copy.deepcopy(arguments)) == observe(function, arguments)


def test_an_index_that_starts_negative_from_a_known_start(options):
    def rows(x, _, out):
        for _ in range(3):
            for i in range(len(x)):
                out[i] = x[i - 1] + x[i]

    arguments = [make("d") for _ in range(3)]
    marked = vectorized(rows, arguments, options)
    assert options.tally.counts["peel"] > 0
    assert observe(marked, copy.deepcopy(arguments)) == observe(rows, arguments)


def test_a_sum_that_passes_64_bits_on_the_way_is_exact(options):
    ones = array.array("q", [1] * SIZE)
    marked = vectorized(dot, [ones, ones, None], options)
    large = array.array("q", [2**31 - 1] * SIZE)
    assert marked(large, large, None) == SIZE * (2**31 - 1) ** 2


def test_a_signal_stops_a_vector_loop(options):
    def spin(n):
        bits = 0
        for i in range(n):
            bits ^= i & 0x55
        return bits

    marked = vectorized(spin, [SIZE], options)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            marked(2**60)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
