"""Fast paths for sequences and iteration, judged by CPython."""

import array
import itertools
import math
import sys

import numpy as np
import pytest
from support.paths import Trial, check, define

import ophid

INDICES = [0, 2, 3, -1, -3, -4, True, 2**63 - 1, -(2**63), 2**64, 1.0, None]
NUMBERS = [0, -1, 127, 128, 255, 256, -129, 2**15, 2**31, 2**32, 2**63, -(2**63), 2**64 - 1, 2**64, True]
NUMBERS += [0.1, 1e300, math.inf, math.nan, np.int64(7), np.float64(1.5), np.True_, None]
MAKERS = {
    "list": lambda n=3: list(range(1000, 1000 + n)),
    "tuple": lambda n=3: tuple(range(n)),
    "bytes": lambda n=3: bytes(range(256 - n, 256)),
    "bytearray": lambda n=3: bytearray(range(256 - n, 256)),
    "str": lambda n=3: ("abcdefg" * n)[:n],
    "array": lambda n=3: array.array("h", range(-1, n - 1)),
    "ndarray": lambda n=3: np.arange(n, dtype=np.int32),
}
ODD = [
    [],
    (),
    "",
    "añb",
    "a€𝄞",
    array.array("d", [1, 2, 3]),
    np.ones(3),
    np.ones((3, 1)),
    {0: 1},
    range(3),
    None,
]
LOOPS = [
    "for x in a",
    "for x in reversed(a)",
    "for x in enumerate(a)",
    "for x in enumerate(a, 5)",
    "for x in zip(a, range(1, 1000))",
    "for x in enumerate(zip(a, reversed(a)))",
]


def rows(*columns):
    return list(itertools.product(*columns))


@pytest.mark.parametrize("name", MAKERS)
def test_reading(name):
    snippets = ["a[b]", "a[-1]", "len(a)", "x, y, z = a\nreturn z, y, x"] + ["not a"] * (name != "ndarray")
    check(snippets, [(MAKERS[name], 1)], rows([*MAKERS.values(), *ODD], INDICES), recompiles=1)


def test_sequences_of_several_types():
    check(["a[b]", "len(a)", "bool(a)"], rows([[1, 2], (3, 4), b"56"], [1]), rows(MAKERS.values(), INDICES))


@pytest.mark.parametrize("typecode", [*"bBhHiIlLqQfd", "bytearray"])
def test_buffers(typecode):
    def make():
        return bytearray(3) if typecode == "bytearray" else array.array(typecode, [1, 2, 3])

    ordinary = [(make, 1, 5), (make, -1, 2.5 if typecode in "fd" else 2**63 if typecode in "LQ" else 6)]
    check(
        ["a[b] = c\nreturn a[b]"],
        ordinary,
        rows([make], INDICES, [1]) + rows([make], [0], NUMBERS),
        recompiles=1,
    )


@pytest.mark.parametrize("ordinary", [2000, 2.5, True, "x", (1,)])
def test_list_stores(ordinary):
    snippets = ["a[b] = c\nreturn", "a[0], a[b] = a[b], a[0]\nreturn", "a.append(c)\nreturn a.pop(), a.pop()"]
    lists = [lambda: [ordinary] * 3, list, lambda: [None, float("3.5"), [1]]]
    check(snippets, [(lists[0], 1, ordinary)], rows(lists, INDICES, [ordinary, 7.5, None]), recompiles=1)


@pytest.mark.parametrize("type_", [int, float])
def test_a_box_is_reused_only_if_nothing_else_holds_it(type_):
    def make():
        shared = type_("5000")
        return [type_("2000"), shared, shared, type_("-3000"), type_(str(2**40)), type_("7")]

    snippets = [
        "a[b] += c\nreturn",
        "old = a[b]\na[b] = old + c\nreturn old",
        "old = a[b]\na[b] = c * c\nreturn old + 1",
    ]
    steps = [type_(step) for step in (1, -1990, -9000, 2**30, 2**62)]
    check(snippets, [(make, 0, steps[0]), (make, 3, steps[1])], rows([make], range(6), steps))


def test_lists_grow_and_shrink_as_in_cpython():
    snippet = "for i in range(b):\n    a.append(i)\nfor i in range(c):\n    a.pop()\nreturn a"
    trial = check([snippet], [(list, 20, 18)], rows([list], [0, 1, 500], [0, 1, 490, 501]))
    assert sys.getsizeof(trial.jitted(0, [], 5000, 4990)) == sys.getsizeof(trial.plain(0, [], 5000, 4990))


def test_characters():
    snippets = [
        "ord(a[b])",
        "chr(b)",
        "a[b] == 'b'",
        "a[b] < a[0]",
        "a[b] in 'abc'",
        "a >= c",
        "ord(c)",
        "a[b] != c",
    ]
    indices = [0, 1, -1, 200, 0xD800, 0x10FFFF, 0x110000]
    check(snippets, [("abz", 1, "b")], rows(["abz", "zé", ""], indices, ["", "a", "é", "abz", "€"]))


def test_ranges():
    bounds = [0, 3, -2, 2**63 - 2, 2**63 - 1, -(2**63), 2**63]
    loop = "for i in {}:\n    n += 1\n    last = i\n    if n == 4:\n        break\nreturn n, last"
    ranges = ["range(b)", "range(a, b)", "range(a, b, c)", "range(b, a, -1)", "reversed(range(a, b))"]
    snippets = ["n = last = 0\n" + loop.format(each) for each in ranges] + ["range(a, b, c)"]
    check(snippets, [(1, 30, 2), (1, 3, 1)], rows(bounds, bounds, [1, -1, 0, 2, -3, 2**63 - 1, -(2**63)]))


def test_a_range_that_is_an_object():
    ranges = [range(0), range(9, 0, -4), range(2**63 - 2, 2**63 + 1), range(-(2**63), 2**63 - 1, 2**62)]
    check(["for i in a:\n    b.append(i)\nreturn"], [(range(3), list)], rows(ranges, [list]))


@pytest.mark.parametrize("name", MAKERS)
def test_loops_and_exits_from_them(name):
    """`b` changes type in mid-loop, so that CPython has to finish with a real iterator."""
    body = ":\n    c.append(x)\n    n += b[len(c) & 3]\nreturn n"
    snippets = ["n = 0\n" + loop + body for loop in (LOOPS if name == "list" else LOOPS[-1:])]
    edges = rows([MAKERS[name], lambda: MAKERS[name](6), *ODD], [[1, 1, 1, 1], [1, 1, 0.5, 1]], [list])
    check(snippets, [(MAKERS[name], [1, 1, 1, 1], list)], edges)


@pytest.mark.parametrize(("name", "loop"), rows(MAKERS, LOOPS[:2]) + rows(["list"], LOOPS[2:5]))
def test_entering_a_loop_in_mid_run(name, loop):
    snippets = [f"{loop}:\n    b.append(x)\nreturn repr(b)"]
    jitted = ophid.jit(define(snippets), threshold=20)
    assert jitted(0, MAKERS[name](100), []) == define(snippets)(0, MAKERS[name](100), [])
    report = ophid.explain(jitted)
    assert report.osr_entries > 0 and "unusual iterator" not in str(report)


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_sees_its_list_change(loop):
    snippets = [
        f"{loop}:\n    c.append(x)\n    if len(c) & b:\n        a.pop()\n    else:\n        a.append(0)\n"
    ]
    snippets = [snippets[0] + "    if len(c) > 30:\n        break\nreturn"]
    make = MAKERS["list"]
    check(snippets, [(lambda: make(9), 3, list), (make, 1, list)], rows([make], [0, 2, 7], [list]))


def test_a_shared_iterator_stays_real():
    snippets = ["b = enumerate(a)\nfor x in b:\n    if x[0] == 90:\n        break\nreturn next(b)"]
    snippets += ["for x in (b := iter(a)):\n    if x == 90:\n        break\nreturn next(b)"]
    jitted = ophid.jit(define(snippets), threshold=20)
    for _ in range(3):
        assert [jitted(0, list(range(100))), jitted(1, list(range(100)))] == [(91, 91), 91]
    assert ophid.explain(jitted).compiles > 0


def test_a_loop_sees_a_row_replaced():
    loop = "t = 0.0\nfor i in range(4):\n    a[0][0] += 1.5\n    t += a[0][0]\n    b[i & 1] = c\nreturn t"
    snippets = ["b = a\n" + loop, "b = a[0]\n" + loop]
    for replacement in (lambda: [7.0, 8.0]), 2.5:
        trial = Trial(snippets, [(lambda: [[1.0, 2.0], [3.0, 4.0]], None, replacement)])
        trial.compare(
            rows([lambda: [[1.0, 2.0], 3.0], lambda: [1.0, 2.0]], [None], [2.5, lambda: [7.0, 8.0]])
        )


def test_an_empty_container_still_checks_the_item():
    Trial(["a in ''"], [(1,)]).compare([(1,), ("",)])
