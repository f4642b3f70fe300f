"""What takes checks out of scalar loops fires where it should, and changes nothing that can be seen."""

import random
import signal
import sys
import warnings
import weakref

import numpy as np
import pytest
from support import differential
from support.random_dense_python import compare
from support.random_nested_python import Nest

import ophid
from ophid.driver.options import Options
from ophid.python import settings
from ophid.python.runtime import installed, policy, tiers


@pytest.fixture(autouse=True)
def ignore_the_clock(monkeypatch):
    monkeypatch.setattr(installed, "_HARMLESS_SPACING", 1e9)
    monkeypatch.setattr(policy, "_spent", 0.0)


@pytest.fixture
def counts(monkeypatch):
    options = Options(stats=True, verify=True)
    monkeypatch.setattr(settings, "options", options)
    return options.tally.counts


class Twins:
    """One function with the JIT and one without. Each call must go the same way in both."""

    def __init__(self, source, threshold=100):
        self.plain, self.marked = [differential.load(source, "import numpy as np\n") for _ in range(2)]
        ophid.jit(self.marked, threshold=threshold)

    def __call__(self, make_arguments, times=1):
        for _ in range(times):
            assert self._observe(self.marked, make_arguments()) == self._observe(self.plain, make_arguments())
        return ophid.explain(self.marked)

    def _observe(self, function, arguments):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                result = function(*arguments)
            except Exception as error:
                result = error, sorted(error.__traceback__.tb_next.tb_frame.f_locals.items())
        return repr(result), repr(arguments), [(str(each.message), each.lineno) for each in caught]


def grid(rows, columns):
    return np.arange(rows * columns, dtype=float).reshape(rows, columns) % 7


@pytest.mark.parametrize("seed", [7, 17, 20, 37])
def test_random_nests(seed):
    compare(Nest(seed), threshold=None if seed % 2 else 150)


SHIFTED = """
    def f(a, start, stop, k):
        for i in range(start, stop):
            {}a[i + k] = a[i] * 3 % 11
"""


def test_a_predicated_loop_fails_after_the_same_stores(counts):
    twins = Twins(SHIFTED.format(""))
    twins(lambda: (np.arange(40), 0, 37, 2), times=8)
    assert counts["predicate_guard"] >= 2 and counts["drop_poll"]
    for bounds in (0, 39, 2), (-3, 9, 2), (2, 9, -5), (5, 5, 99), (9, 2, 0), (1, 5, 2**63 - 3), (0, 2**62, 0):
        twins(lambda bounds=bounds: (np.arange(40), *bounds))


def test_a_guard_under_a_test_of_the_counter_stays(counts):
    twins = Twins(SHIFTED.format("if i + 2 < len(a): "))
    report = twins(lambda: (np.arange(40), 0, 40, 2), times=30)
    assert report.compiles == 1 and "out of bounds" not in str(report)


def test_a_loop_that_always_breaks_early_is_compiled_again_without_predicates():
    twins = Twins("""
        def f(a):
            for i in range(10**6):
                if a[i] == 30:
                    return i
    """)
    before = twins(lambda: (np.arange(40),), times=120)
    assert "might have gone out of bounds" in str(before)
    assert twins(lambda: (np.arange(40),), times=5).deopts == before.deopts


def test_a_signal_stops_a_loop_that_was_short_when_it_was_compiled(counts):
    @ophid.jit(threshold=100)
    def spin(n):
        x = 1
        for i in range(n):
            x = (x * 5 + i) & 0xFFFF
        return x

    for _ in range(20):
        spin(30)
    assert counts["drop_poll"]
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            spin(2**60)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


DOT = """
    def f(a, b, where):
        s = 0.0
        for i in range(len(where)):
            term = a[i] * b[where[i]]
            s += term
            {}
        return s
"""


def spoilt(*changes):
    a, where = np.linspace(1, 2, 20), np.arange(20)
    for index, number in changes:
        (a if isinstance(number, float) else where)[index] = number
    return a, np.full(20, 4.0), where


def test_a_sum_that_is_tested_afterwards_warns_at_the_same_steps(counts):
    twins = Twins(DOT.format(""))
    twins(spoilt, times=12)
    assert counts["postpone_test"]
    twins(lambda: spoilt((3, 1e308), (9, 99)))  # The warning comes before the IndexError.
    twins(lambda: spoilt((3, 4e307), (4, 4e307), (9, -np.inf)))
    report = twins(lambda: spoilt((17, np.nan)), times=10)
    assert report.compiles > 1 and report.deopts < 100


def test_a_sum_of_earlier_sums_does_not_vouch_for_the_last_one(counts):
    twins = Twins("""
        def f(a):
            s = t = a[0]
            for i in range(len(a)):
                t += s
                s += a[i]
            return s, t
    """)
    twins(lambda: (np.ones(20),), times=12)
    assert counts["postpone_test"]
    twins(lambda: (np.array([0, 0, 1e308, 1e308]),))


def test_an_arm_with_a_guard_may_depend_on_a_choice_that_became_a_select(counts):
    twins = Twins("""
        def f(a, s):
            u, is_on = 0, False
            for i in range(len(a) - 2):
                x = a[i]
                if a[i + 2] > 4:
                    is_on = not is_on
                    u += 1
                if is_on:
                    s += x
            return s, u
    """)
    data = bytes(random.Random(1).choices(range(8), k=300))
    twins(lambda: (data, 0), times=4)
    assert counts["if_convert"]
    twins(lambda: (data, 2**63 - 100))


def test_a_loop_with_a_store_tests_its_sum_on_each_trip(counts):
    twins = Twins(DOT.format("a[i] = 0.5"))
    twins(spoilt, times=12)
    twins(lambda: spoilt((3, 1e308)))
    assert counts["predicate_guard"] and "postpone_test" not in counts


def test_an_arm_that_became_a_select_overflows_only_when_it_is_taken(counts):
    twins = Twins("""
        def f(n):
            steps = 0
            while n > 1:
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                steps += 1
            return steps
    """)
    before = twins(lambda: (27,), times=5)
    assert counts["if_convert"]
    assert twins(lambda: (2**62,)).deopts == before.deopts
    for start in 2**62 + 1, (2**63 - 1) // 3 | 1:
        twins(lambda start=start: (start,))


@pytest.mark.parametrize("kind", [int, np.int64, np.int8, np.uint8])
def test_a_remainder_of_a_sum_is_right_near_its_modulus_and_far_from_it(kind):
    twins = Twins("""
        def f(xs, k, n):
            return [(x + k) % n for x in xs]
    """)
    xs = [kind(x) for x in range(12)]
    twins(lambda: (xs, kind(3), kind(12)), times=20)
    for k in 12, 13, 100, *([] if kind is np.uint8 else [-1, -12, -13, -100]):
        for n in 12, 1, 0:
            twins(lambda k=k, n=n: (xs, kind(k), kind(n)))
    twins(lambda: ([0], -(2**63), 2**63 - 1))


def test_a_wrong_guess_about_a_remainder_does_not_cost_a_loop_its_inlined_generator():
    twins = Twins(
        """
        def numbers(n):
            for i in range(n):
                yield i * 7919
                yield i
        def f(n):
            total = 0
            for x in numbers(n):
                total = (total + x) % 1009
            return total
        """,
        threshold=None,
    )
    report = str(twins(lambda: (5000,), times=3))
    assert "outside its modulus" in report and "inlines numbers" in report


def test_a_short_loop_with_one_count_is_unrolled_until_it_has_another(counts):
    twins = Twins(
        """
        def f(m):
            best = 0
            for i in range(len(m)):
                for k in range(m.shape[1]):
                    best = max(best, int(m[i, k]) * k)
            return best
        """,
        threshold=600,
    )
    twins(lambda: (grid(300, 3),), times=2)
    assert counts["unroll"]
    before = twins(lambda: (grid(300, 3),))
    assert twins(lambda: (grid(300, 4),), times=2).compiles > before.compiles


def test_a_flag_is_tested_once_so_that_the_guards_under_it_can_leave(counts):
    twins = Twins("""
        def f(a, weights, is_weighted):
            s = 0.0
            for i in range(len(a)):
                if is_weighted:
                    s += a[i] * weights[i]
                else:
                    s -= a[i]
            return s
    """)
    for _ in range(8):
        twins(lambda: (np.ones(20), np.arange(20.0), True))
        report = twins(lambda: (np.ones(20), None, False))
    assert counts["unswitch"] and report.compiles <= 2


ROWS = """
    def gap(p, q):
        return p[0] - q[len(q) - 1]

    def f(m, meddle):
        s = 0.0
        for i, row in enumerate(m):
            {}
            for x in row:
                s += x
            row[0] = gap(row, m[i - 1, :])
        return s
"""


def test_rows_are_not_allocated(counts):
    twins = Twins(ROWS.format(""))
    report = twins(lambda: (grid(30, 4), None), times=12)
    assert report.compiles and "allocation_in_loop" not in counts and "generic" not in str(report)
    for odd in grid(4, 30).T, grid(30, 4)[::2], grid(30, 0), grid(30, 4).reshape(30, 2, 2), np.arange(3.0):
        twins(lambda odd=odd: (odd.copy(order="K"), None))


@pytest.mark.parametrize(
    "meddle",
    [lambda m, row: row.setflags(write=False), lambda m, row: m.resize(m.size // 2, 2, refcheck=False)],
)
def test_a_row_that_is_held_while_other_code_runs_is_real(meddle):
    twins = Twins(ROWS.format("i == 7 and list(map(meddle, [m], [row]))"))
    assert twins(lambda: (grid(30, 4), np.shares_memory), times=12).compiles
    twins(lambda: (grid(30, 4), meddle))


def test_a_row_that_outlives_its_loop_is_real_before_a_finaliser_reshapes_its_array():
    twins = Twins("""
        class Flattens:
            def __init__(self, m):
                self.m = m
            def __del__(self):
                self.m.shape = (1, self.m.size)
        def drop(m, held, returns_row):
            for i in range(len(m)):
                row = m[i]
            held.clear()
            return row if returns_row else None
        def f(m, returns_row):
            return drop(m, [Flattens(m)], returns_row)
    """)
    twins(lambda: (grid(30, 4), False), times=150)
    twins(lambda: (grid(30, 4), True))


@pytest.mark.parametrize("use", ["[m[1]], flatten(m)", "Holder(m[1]).get(flatten(m))"])
def test_a_row_in_an_unallocated_object_is_real_before_its_array_is_reshaped(use):
    twins = Twins(f"""
        class Holder:
            def __init__(self, row):
                self.row = row
            def get(self, ignored):
                return self.row
        def flatten(m):
            setattr(m, "shape", (2, -1))
        def f(m):
            return {use}
    """)
    assert twins(lambda: (grid(6, 2),), times=150).compiles


def test_slices_in_a_loop_are_not_allocated_and_clamp_as_numpys_do(counts):
    twins = Twins("""
        def f(a, bounds):
            s = 0.0
            for low, high in bounds:
                part = a[low:high][1:]
                for x in part:
                    s = s * 0.5 + x
                s += len(part)
            return s + part[0]
    """)
    bounds = [(low, high) for low in (-99, -3, 99, 0, 4) for high in (-99, 0, -2, 7, 99)]
    assert twins(lambda: (np.arange(9.0), bounds), times=6).compiles
    assert "allocation_in_loop" not in counts
    twins(lambda: (np.arange(9.0), bounds[::-1]))
    twins(lambda: (np.arange(18.0)[::2], bounds))


def test_temporaries_that_share_a_flag_show_their_own_values_in_a_traceback(counts):
    twins = Twins("""
        def f(a, where, x, y):
            for i in range(len(where)):
                w = a[where[i]]
                x, y, z = w + 1, w * 2, w - 3
                a[i] = x * y * z % 5
    """)
    for _ in range(6):
        twins(lambda: (np.ones(20), np.arange(20), None, 7))
    assert counts["shared_tag"]
    for trip in 0, 1, 5:
        twins(lambda trip=trip: (np.ones(20), np.where(np.arange(20) == trip, 99, 3), None, 7))


def test_a_nest_that_gets_hot_in_its_first_call_needs_no_exit_in_later_ones():
    twins = Twins(
        """
        def f(m):
            total = 0.0
            for i in range(len(m)):
                for j in range(m.shape[1]):
                    total += m[i, j]
            return total
        """,
        threshold=None,
    )
    report = twins(lambda: (grid(60, 50),), times=4)
    assert (report.compiles, report.osr_entries, report.deopts) == (1, 4, 0)


def test_a_short_loop_before_a_compiled_one_is_compiled_in_the_next_call(monkeypatch):
    monkeypatch.setattr(tiers, "_CHEAP_SECONDS", 1e9)
    source = """
        def f(a):
            for i in range(len(a)):
                a[i] = i
            total = 0
            for k in range(20_000):
                total += a[k % len(a)]
            return total
    """
    twins = Twins(source, threshold=None)
    assert twins(lambda: ([0] * 300,)).compiles == 1
    assert twins(lambda: ([0] * 300,)).compiles == 2


def test_an_array_is_freed_in_compiled_code_unless_something_would_notice():
    @ophid.jit(threshold=20)
    def first(make):
        return float(make()[0])

    for _ in range(60):
        first(lambda: np.ones(8)[2:])
    assert ophid.explain(first).compiles == 1 and "finaliser" not in str(ophid.explain(first))
    gone = []

    def watched():
        base = np.ones(8)
        weakref.finalize(base, gone.append, "base")
        return base[2:]

    first(watched)
    assert gone == ["base"] and "finaliser" in str(ophid.explain(first))


def test_lists_count_their_references_to_shared_and_reused_boxes():
    twins = Twins("""
        def f(xs, step):
            kept = xs[1]
            for i in range(1, len(xs)):
                xs[i] = xs[i - 1] + step
            return kept
    """)
    twins(lambda: ([0] * 40, 300), times=6)
    for start, step in (5000, 1), (8180, 1), (2**30 - 9, 1), (20, -1), (9000, 0):
        twins(lambda start=start, step=step: ([start + x * 2000 for x in range(40)], step))
    table = [300] * 40
    twins.marked(table, 300)
    box = table[5]
    before = sys.getrefcount(box)
    for _ in range(5):
        twins.marked([300] * 40, 300)
    assert box == 1800 and sys.getrefcount(box) == before


@pytest.mark.parametrize(
    "body",
    [
        "for k in range(1, 5):\n s += m[i % 3, k] * m[2, k - 1]",
        "for row in m:\n for x in row:\n  s = max(s, x)\n log.append(i)",
        "for dy, dx in ((0, 1), (-1, 0)):\n s += m[(i + dy) % 12 % 3, 2 + dx] + (-1) ** i",
        "xs = [0.5, 1.5, 2.5]\nfor k in range(2, i, 3):\n xs[k % 3] = xs[1] * k\nlog.append(xs)",
        "s = 0\nfor x in m[1].astype(int):\n s = max(0, s + x - 2) if s < 9 else s - 1",
    ],
)
def test_each_guard_may_fail(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    source = f"def f(i, log):\n    m, s = GRID, 0.0\n{lines}    return s\n"
    marked = differential.check(source, "import numpy as np\nGRID = np.arange(15.0).reshape(3, 5)\n")
    assert ophid.explain(marked).compiles
