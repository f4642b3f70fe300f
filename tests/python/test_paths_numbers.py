"""Fast paths for `int`, `bool`, `float`, `math` and the numeric builtins, judged by CPython."""

import itertools
import math
import random

import pytest
from support.paths import check, define

import ophid

SMALL = [0, 1, -1, 2, 7, -7, 63, 64]
INTS = [
    *SMALL,
    2**31,
    2**53,
    2**53 + 1,
    -(2**53) - 1,
    2**63 - 1,
    -(2**63),
    2**63,
    2**64 - 1,
    2**64,
    -(10**400),
]
FLOATS = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    0.5,
    -2.5,
    3.5,
    -1e-30,
    5e-324,
    2.0**51 + 0.5,
    2.0**53,
    2.0**63,
    -(2.0**63),
]
FLOATS += [1e308, math.inf, -math.inf, math.nan]
EDGES = {int: INTS, float: FLOATS, bool: [False, True]}
ORDINARY = {int: [9, -4], float: [2.5, -0.75], bool: [True]}

COMPARES = [f"a {operator} b" for operator in ("<", "<=", "==", "!=", ">", ">=")]
ARITHMETIC = [f"a {operator} b" for operator in ("+", "-", "*", "/", "//", "%")]
CHOICES = ["min(a, b)", "max(a, b)", "max(b, a, b)", "divmod(a, b)"]


def rows(*columns):
    return list(itertools.product(*columns))


@pytest.mark.parametrize(("left", "right"), rows(EDGES, EDGES))
def test_operators(left, right):
    bitwise = [] if float in (left, right) else ["a & b", "a | b", "a ^ b"]
    snippets = COMPARES + ARITHMETIC + CHOICES + bitwise
    check(
        snippets,
        rows(ORDINARY[left], ORDINARY[right]),
        rows(EDGES[left], EDGES[right]),
        recompiles=left is int,
    )


def test_operands_of_several_types():
    numbers = [3, -2.5, True]
    check(
        ["a + b", "a / b", "a < b", "-a", "not a", "max(a, b)"],
        rows(numbers, [2, 0.5]),
        rows(INTS + FLOATS, FLOATS),
    )


def test_unsigned_operands():
    snippets = ["a / 2**64", "float(a)", "a * 0.5", "a.bit_length()", "a.bit_count()", "a > b", "bool(a)"]
    check(snippets, [(2**63 + 5, 3), (8, 2**64 - 1)], rows([*INTS, 2**63 + 1025, 2**64 - 1025], [5]))


@pytest.mark.parametrize("type_", EDGES)
def test_one_operand(type_):
    snippets = [
        "-a",
        "+a",
        "abs(a)",
        "not a",
        "bool(a)",
        "int(a)",
        "float(a)",
        "a / 8",
        "a / 7",
        "a == 2**53",
    ]
    snippets += ["isinstance(a, int)", "isinstance(a, (str, float))"]
    snippets += [] if type_ is bool else ["round(a)", "math.floor(a)", "math.ceil(a)", "math.trunc(a)"]
    snippets += ["~a", "a.bit_length()", "a.bit_count()", "a in (1, 7, -7)", "a not in {0, 2}"] * (
        type_ is int
    )
    check(snippets, rows(ORDINARY[type_]), rows(INTS + FLOATS + [True, False]))


def test_integer_powers_and_shifts():
    snippets = ["a ** b", "2 ** b", "a ** 2", "a ** 3", "a ** -2", "pow(a, b)", "a << b", "a >> b"]
    check(snippets, [(3, 4), (-2, 3)], rows([*INTS[:-1], 3, -2], [*SMALL, 39, 40, 62]), recompiles=1)


def test_integer_functions():
    snippets = ["math.gcd(a, b)", "math.isqrt(a)", "pow(a, b, c)"]
    squares = [(2**26 - 1) ** 2 - 1, 2**52 - 1, 2**52, 94906267**2 - 1]
    check(snippets, [(12, 18, 7)], rows(INTS + squares, INTS, [1, 0, -5, 2**32, 2**32 + 15]))


def test_float_powers():
    snippets = ["a ** b", "a ** 2", "a ** 0.5", "a ** 3", "math.pow(a, b)", "2 ** b"]
    check(snippets, [(2.5, 1.5)], rows(FLOATS, FLOATS), recompiles=1)


def test_squares_and_roots_round_as_pow_does():
    generator = random.Random(1)
    numbers = [generator.uniform(1, 4) * 2.0 ** generator.randint(-140, 140) for _ in range(200_000)]
    snippet = "out = []\nfor x in a:\n    out.append(x ** 2)\n    out.append(x ** 0.5)\nreturn out"
    jitted = ophid.jit(define([snippet]), threshold=10)
    assert jitted(0, numbers) == define([snippet])(0, numbers)
    assert ophid.explain(jitted).osr_entries > 0


@pytest.mark.parametrize("ordinary", [0.5, 1])
def test_math_of_one_operand(ordinary):
    names = "sqrt sin cos tan asin acos atan sinh cosh tanh asinh exp exp2 expm1"
    names += " log log2 log10 log1p cbrt erf erfc fabs degrees radians isnan isinf isfinite"
    snippets = [f"math.{name}(a)" for name in names.split()] + ["math.acosh(a + 1)", "math.atanh(a / 2)"]
    generator = random.Random(2)
    samples = [type(ordinary)(generator.uniform(-1, 1) * 10 ** generator.randint(0, 3)) for _ in range(50)]
    check(snippets, [(ordinary,)], rows(FLOATS + INTS + samples))


def test_math_of_two_operands():
    snippets = [f"math.{name}(a, b)" for name in ("atan2", "fmod", "copysign", "log", "hypot")]
    check(snippets, [(2.5, 1.5)], rows(FLOATS, FLOATS))


def test_hypot_rounds_as_cpython_does():
    generator = random.Random(4)
    pairs = [
        (generator.uniform(-1, 1), generator.random() * 2.0 ** generator.randint(-30, 30))
        for _ in range(100_000)
    ]
    snippet = "out = []\nfor x, y in a:\n    out.append(math.hypot(x, y))\nreturn out"
    jitted = ophid.jit(define([snippet]), threshold=10)
    assert jitted(0, pairs) == define([snippet])(0, pairs)
    assert ophid.explain(jitted).osr_entries > 0 and "not finite" not in str(ophid.explain(jitted))


def test_a_nan_keeps_its_identity():
    snippets = ["return max(a, b) in [a]", "x = a * b\nxs = [0.5]\nxs[0] = x\nreturn x in xs"]
    jitted = ophid.jit(define(snippets), threshold=10)
    for number in [0, 1] * 50:
        jitted(number, 2.0, 1.0)
    assert ophid.explain(jitted).compiles > 0
    assert [jitted(0, math.nan, 1.0), jitted(1, math.nan, 1.0)] == [True, True]


def test_random_numbers():
    snippet = "random.seed(3)\nout = []\nfor _ in range(100):\n    out.append(random.random())\nreturn out"
    jitted = ophid.jit(define([snippet]), threshold=10)
    assert jitted(0) == define([snippet])(0)
    assert ophid.explain(jitted).osr_entries > 0
