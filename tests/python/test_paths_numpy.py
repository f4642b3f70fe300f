"""Fast paths for NumPy's scalars and arrays, judged by NumPy."""

import itertools
import math

import numpy as np
import pytest
from support.paths import Trial, check

from ophid.python.cpython import libraries, registry
from ophid.python.paths.scalars import promote

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float32, np.float64]
SCALARS = [np.bool_, *INTEGERS, *FLOATS]
PYTHONS = [bool, int, float]
COMPARES = [f"a {operator} b" for operator in ("<", "<=", "==", "!=", ">", ">=")]

PAIRS = [(each, each) for each in (np.bool_, np.int8, np.int32, np.int64, np.uint8, np.uint64, *FLOATS)]
PAIRS += [
    (np.int16, int),
    (int, np.uint32),
    (np.uint64, int),
    (int, np.int64),
    (np.bool_, int),
    (bool, np.uint16),
]
PAIRS += [(np.float32, float), (int, np.float32), (float, np.float64), (np.float64, int), (np.int64, float)]
PAIRS += [(np.int8, np.uint8), (np.uint64, np.int64), (np.int16, np.float32), (np.float32, np.int32)]
PAIRS += [(np.float32, np.float64), (np.bool_, np.float32)]


def edges(type_):
    if type_ in (bool, np.bool_):
        values = [False, True]
    elif type_ is int:
        values = [0, 1, -1, 3, 64, 300, -(2**31), 2**53 + 2**29 + 1, 2**63 - 1, -(2**63), 2**63, 2**64]
    elif type_ in INTEGERS:
        info = np.iinfo(type_)
        values = {
            0,
            1,
            3,
            info.bits,
            info.max // 2 + 1,
            info.max,
            info.min,
            max(-1, info.min),
            max(-7, info.min),
        }
    else:
        info = np.finfo(type_)
        values = [
            0.0,
            -0.0,
            0.1,
            -1.0,
            -2.5,
            300.5,
            2.0**63,
            info.smallest_subnormal,
            info.max,
            math.inf,
            -math.inf,
        ]
        values += [math.nan]
    return [type_(value) for value in values]


def rows(*columns):
    return list(itertools.product(*columns))


def test_promotion():
    libraries.discover()
    for left, right in rows(SCALARS, SCALARS + PYTHONS):
        expected = registry.kind_of(left(1) * right(1))
        one, other = registry.kind_of(left(1)), registry.kind_of(right(1))
        assert promote(one, other) == promote(other, one) == expected, (left, right)


@pytest.mark.parametrize(("left", "right"), PAIRS)
def test_operators(left, right):
    result = type(left(1) * right(1))
    operators = [] if result is np.bool_ else ["+", "-", "*", "/", "//", "%"]
    operators += ["&", "|", "^"] if result not in FLOATS else ["**"] if result in (left, right) else []
    operators += ["<<", ">>"] if result in INTEGERS else []
    snippets = [f"a {operator} b" for operator in operators] + COMPARES + ["min(a, b)", "max(a, b)"]
    check(snippets, [(left(5), right(1))], rows(edges(left), edges(right)))


@pytest.mark.parametrize("type_", SCALARS)
def test_one_operand(type_):
    snippets = ["not a", "int(a)", "float(a)", "math.sqrt(a)", "isinstance(a, float)"]
    snippets += [] if type_ is np.bool_ else ["-a", "+a", "abs(a)", "a ** 2", "a ** 3"]
    snippets += [] if type_ in FLOATS else ["~a"]
    snippets += ["round(a)", "math.floor(a)"] if type_ is np.float64 else []
    check(snippets, [(type_(0),)], rows(edges(type_)))


@pytest.mark.parametrize("type_", [int, float, np.int32, np.int64, *FLOATS])
def test_ufuncs(type_):
    snippets = [f"np.{name}(a)" for name in ("sqrt", "abs", "isnan", "isinf", "isfinite")]
    check(snippets, [(type_(2),)], rows(edges(type_)))


@pytest.mark.parametrize("type_", [int, np.float64])
def test_ufuncs_that_numpy_approximates(type_):
    names = "exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh tanh"
    names += "" if type_ is int else " floor ceil trunc rint"
    samples = [type_(x) for x in np.random.default_rng(1).normal(size=100) ** 5]
    check([f"np.{name}(a)" for name in names.split()], [(type_(1),)], rows(edges(type_) + samples))


@pytest.mark.parametrize("source", [*PYTHONS, np.bool_, np.int8, np.int64, np.uint64, *FLOATS])
def test_stores_and_casts(source):
    def arrays():
        return tuple(np.zeros(2, type_) for type_ in SCALARS)

    snippets = [f"b[{index}][1] = a\nreturn" for index in range(len(SCALARS))]
    snippets += [f"np.{np.dtype(type_).name}(a)" for type_ in SCALARS]
    check(snippets, [(source(1), arrays)], rows(edges(source), [arrays]))


@pytest.mark.parametrize("type_", FLOATS)
def test_infinities_stay_native_once_seen(type_):
    bits = np.array(math.inf, type_).view(f"u{np.dtype(type_).itemsize}")
    signalling = np.array(bits + 1).view(type_)[()]
    values = [*edges(type_), signalling]
    trial = check(
        ["a + b", "a - b", "a * b", "a / b"], [(type_(2), type_(3))], rows(values, values), recompiles=0
    )
    trial.give_up_guesses()
    trial.ordinary = [(type_(math.inf), type_(3)), (type_(1), type_(math.nan))]
    trial.assert_native()
    trial.compare(rows(values, values))


def test_the_error_state_is_obeyed():
    tiny = [(np.float64(1e-200), np.float64(1e-200), np.uint32(2**31))]
    trial = check(["a * b", "a ** 2", "c * c"], [(np.float64(2), np.float64(3), np.uint32(3))])
    with np.errstate(over="ignore"):
        trial.compare(tiny)
        trial.give_up_guesses()
        trial.ordinary = tiny
        trial.assert_native()
    for mode in "warn", "raise":
        with np.errstate(all=mode):
            trial.compare(tiny)


def grid():
    return np.arange(12.0).reshape(3, 4)


def read_only():
    array = grid()
    array.flags.writeable = False
    return array


def unaligned():
    return np.frombuffer(bytearray(b"\0" + grid().tobytes()), offset=1).reshape(3, 4)


GRIDS = [
    *(grid, read_only, unaligned),
    *(lambda: grid().T, lambda: grid()[::-1, ::2], lambda: grid()[:, :1], lambda: grid()[:0]),
    *(lambda: grid().astype(">f8"), lambda: grid().astype("f4"), lambda: grid().astype(object)),
    *(
        lambda: grid().ravel(),
        lambda: grid().reshape(3, 2, 2),
        lambda: np.array(1.0),
        lambda: grid().tolist(),
    ),
    *(lambda: np.broadcast_arrays(np.zeros(4), grid())[0], lambda: grid().view(np.ma.MaskedArray)),
]


@pytest.mark.parametrize("ordinary", [grid, lambda: grid().T])
def test_two_dimensions(ordinary):
    snippets = [
        "a[b, c]",
        "a[b][c]",
        "a[-1, -1]",
        "a[b]",
        "a.shape",
        "a.shape[1]",
        "a.size",
        "a.ndim",
        "len(a)",
    ]
    snippets += [
        f"{target} {operator} 2.5\nreturn" for target in ("a[b, c]", "a[b][c]") for operator in ("=", "+=")
    ]
    snippets += ["row = a[b]\nrow[c] = 7\nreturn row, len(row)", "key = b, c\nreturn a[key]"]
    indices = [
        (1, 0),
        (-1, -2),
        (2, 3),
        (3, 0),
        (0, 4),
        (-4, 0),
        (0, -5),
        (True, 0),
        (2**64, 0),
        (np.int8(-1), 1),
    ]
    check(snippets, [(ordinary, 1, 2)], [(make, *pair) for make in GRIDS for pair in indices], recompiles=2)


def test_arrays_of_several_dtypes_and_ranks():
    snippets = ["a[b, c]", "a[b][c]", "a[b, c] = b\nreturn", "a[b][c] += 1\nreturn", "a.shape", "len(a)"]
    ordinary = [(grid, 1, 2), (lambda: grid().astype(np.uint8), 1, 2)]
    check(snippets, ordinary, rows(GRIDS, [-1, 2, 3], [0, 4]), recompiles=1)
    ordinary = [(grid, 1), (lambda: grid().ravel(), 2)]
    check(["a[b]", "len(a)", "a.size"], ordinary, rows(GRIDS, [-1, 3]))


def test_unpacking_a_row():
    check(["w, x, y, z = a[b]\nreturn z, w"], [(grid, 1)], rows(GRIDS, [-1, 3]), recompiles=1)


def test_more_dimensions():
    def make():
        return np.arange(120, dtype=np.int16).reshape(2, 3, 4, 5)[:, ::-1, :, ::2]

    snippets = [
        "a[b, c, b, c]",
        "a[b][c][b][c]",
        "a[b, c][b, c]",
        "a[b, c]",
        "a[b][c, b][c] += 1\nreturn",
        "a.size",
    ]
    check(snippets, [(make, 1, 2)], rows([make], [-3, -1, 0, 2], [-4, -3, 0, 3]), recompiles=1)


@pytest.mark.parametrize("type_", SCALARS)
def test_elements(type_):
    def make():
        return np.array(edges(type_), type_)[::-1]

    snippets = ["a[b]", "a[0] = a[b]\nreturn", "for x in a:\n    c.append(x)\nreturn"]
    check(snippets, [(lambda: np.ones(4, type_)[::2], 1, list)], rows([make], range(-13, 13), [list]))


def test_any_byte_but_zero_is_true():
    check(["a[0] == True", "a[0] + 1"], [(np.ones(1, bool),)], [(np.array([2], np.uint8).view(bool),)])


@pytest.mark.parametrize("type_", [np.int8, np.int64, np.uint8, np.uint64])
def test_scalars_as_indices(type_):
    snippets = ["b[a]", "c[a]", "for i in range(a, 3):\n    return i"]
    sequences = [np.arange(200), list(range(200))]
    trial = Trial(snippets, [(type_(1), *sequences), (2, *sequences)])
    trial.assert_native()
    trial.compare([(index, *sequences) for index in edges(type_)])
