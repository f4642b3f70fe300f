"""`match`, `with`, complex numbers, rounding and reductions. CPython is the judge."""

import itertools
import random

import pytest
from support.differential import check, load

import ophid

CASES = {
    "classes": """
        import collections, dataclasses
        @dataclasses.dataclass
        class Add:
            a: int
            b: int = 2
        class More(Add):
            pass
        class Slotted:
            __slots__ = __match_args__ = ("a",)
        Pair = collections.namedtuple("Pair", "a b")
        class Count(int):
            pass
        ITEMS = [Add(1), More(3, 4), Add(0, 0), Slotted(), Pair(5, 6), 7, Count(8), True, "s", None, 1.5]
        def f(i, log):
            for item in ITEMS[: i + 1]:
                match item:
                    case Add(0, b=0):
                        log.append("zero")
                    case Add(a, b) | Pair(a, b):
                        log.append((a, b))
                    case Slotted(a):
                        log.append(a)
                    case int(n) if n > 1:
                        log.append(type(n).__name__)
                    case str() | None:
                        log.append("other")
                    case float(x, y):
                        pass
    """,
    "sequences and mappings": """
        import collections
        ITEMS = [(1, 2), [3, 4, 5], "ab", {"op": 1, "x": 2}, {"op": 2}, {}, (), range(2),
                 collections.defaultdict(int), collections.deque([1, 2]), 4]
        def f(i, log):
            for item in ITEMS[: i + 1]:
                match item, i % 2:
                    case (x, y), 0:
                        log.append((x, y))
                    case [x, *rest], _:
                        log.append(rest)
                    case {"op": 1, "x": x}, _:
                        log.append(x)
                    case {"op": op, **rest}, 1:
                        log.append((op, rest))
    """,
    "context managers": """
        class Other(Noisy):
            def __enter__(self):
                return 1 // (len(self.log) - 9)
        def f(i, log):
            for n in range(i % 4):
                with (Other if i == 7 else Noisy)(log, n) as name:
                    if name == 1:
                        continue
                    log.append(6 // (i - 9))
    """,
    "complex loop": """
        def f(i, log):
            z, c = 0j, complex(i / 8 - 1, 0.25)
            for k in range(9):
                z = z * z + c if k != i else 0.5
                if abs(z) > 2:
                    break
            return z, k
    """,
    "reductions": """
        ROWS = [[3, 1, 2], [0, 0], [2**40, 1], [1, True, 2.5], [], [0.1, 0.2, 0.3], [1e100, 1.0, -1e100],
                [float("nan"), 1.0], [1.0, float("inf")], [-0.0], [None, 1], [5, 1, 5]]
        def f(i, log):
            ints, floats = [i, 4 - i, 2], (i / 7, -0.0, 0.0, 1e16, 1.0, -1e16)
            log.append((sum(ints), min(ints), max(ints), all(ints), sum(range(3, i))))
            log.append((sum(floats), min(floats[:3]), max(floats), any([0, None, i > 5])))
            row = ROWS[i]
            log.append((any(row), all(row), sum(row), min(row), max(row)))
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_construct_is_exact(name):
    assert ophid.explain(check(CASES[name], rounds=8)).compiles


def outcomes(function, cases):
    results = []
    for case in cases:
        try:
            results.append(repr(function(*case)))
        except ArithmeticError as error:
            results.append(repr(error))
    return results


def assert_same(source, usual, cases):
    marked = ophid.jit(load(source), threshold=5)
    outcomes(marked, [usual] * 20)
    assert ophid.explain(marked).compiles
    assert outcomes(marked, cases) == outcomes(load(source), cases)


EDGES = [0.0, -0.0, 1.5, -3e200, float("inf"), float("nan")]


@pytest.mark.parametrize(
    "formula",
    ["z + x, x + z, z - x, x - z, -z", "z * x, x * z", "z / x", "z * complex(x, 2), z ** 2", "abs(z)"],
)
def test_complex_arithmetic_keeps_zeros_and_infinities(formula):
    cases = [(complex(a, b), x) for a, b, x in itertools.product(EDGES, repeat=3)]
    assert_same(f"def f(z, x): return {formula}", (1 + 2j, 3.0), cases)


def test_rounding_decides_ties_on_the_exact_value():
    rng = random.Random(1)
    values = [rng.randrange(-(10**6), 10**6) / 1000 for _ in range(3000)]
    values += [n / 8 for n in range(-20, 20)] + [2.675, -1e-9, 0.285, 1e300, *EDGES]
    assert_same("def f(x, _): return round(x, 2), round(x, 0)", (1.234, 0), [(x, 0) for x in values])
