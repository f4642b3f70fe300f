"""Dicts, sets, slices, text, heaps and calls of C functions, judged by CPython."""

import gc
import itertools
import math
import random
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

import pytest
from support.paths import Trial, check

from ophid.python.runtime import forcing

Point = namedtuple("Point", "x y")


class Plain:
    def __repr__(self):
        return "plain"


class Like(Plain):
    """It is equal to a value, and notes which function has asked."""

    def __init__(self, value):
        self.value, self.askers = value, []

    def __hash__(self):
        return hash(self.value)

    def __eq__(self, other):
        self.askers.append(sys._getframe(1).f_code.co_name)
        return self.value == other

    def __lt__(self, other):
        self.askers.append(sys._getframe(1).f_code.co_name)
        return self.value < other

    def __gt__(self, other):
        return self.value > other

    def __repr__(self):
        return f"Like({self.value!r}, {self.askers})"


class Shouting(dict):
    def __getitem__(self, key):
        return "loud"

    def __setitem__(self, key, value):
        super().__setitem__(key, [value])

    def __contains__(self, key):
        return False

    def __iter__(self):
        return iter("loud")


PLAIN = Plain()
KEYS = [0, 1, -1, -2, 1000, 2**40, 2**61 - 1, 2**61, -(2**63), 2**70, True, 1.0, 2.5, None, "a", "né", b"b"]
KEYS += [(1, 2), (1, "a"), (1.0, 2), ((1, 2), 3), Point(3, 4), (), PLAIN, frozenset([1]), math.nan]
STRANGERS = [5, 2**41, "zz", (2, 1), (3, 4), lambda: Like(1), lambda: Like("a"), list, lambda: (1, [])]


def rows(*columns):
    return list(itertools.product(*columns))


def full():
    return {key: index for index, key in enumerate(KEYS)}


def with_holes():
    made = dict.fromkeys(range(-300, 300), 7)
    for key in range(-200, 200, 3):
        del made[key]
    return made


def attributes():
    owner = Plain()
    owner.a = 1
    return vars(owner)


DICTS = [full, dict, with_holes, attributes, lambda: {"a": [1], "b": 2}, lambda: {Like(1): 2, Like("a"): 3}]
DICTS += [lambda: Shouting(a=1), lambda: defaultdict(list), lambda: OrderedDict(a=1), lambda: None]
SETS = [lambda: set(KEYS), set, lambda: {Like(1), Like("a")}, lambda: frozenset(KEYS), full]


def forced(snippets, ordinary):
    """Each guard that the ordinary rows run is made to fail in turn."""
    with forcing.enabled():
        trial = check(snippets, ordinary)
    for snippet in range(len(snippets)):
        for row in ordinary:
            for count in range(1, 200):
                forcing.fail_after(count)
                trial.compare([row], [snippet])
                if not forcing.has_failed():
                    break
    forcing.fail_after(0)
    return trial


def thorough(snippets, ordinary, edges):
    trial = forced(snippets, ordinary)
    trial.compare(edges)
    for _ in range(2):
        trial.give_up_guesses()
        trial.compare([*ordinary, *edges])


@pytest.mark.parametrize("key", [1000, "a", (1, 2)])
def test_dicts(key):
    snippets = ["a[b]", "b in a", "a.get(b)", "a[b] = c\nreturn len(a)", "a[b] += 2000\nreturn"]
    snippets += ["del a[b]\nreturn", "a.pop(b, c)", "a.setdefault(b, c)", "a[b] = [c]\nreturn"]
    thorough(snippets, [(full, key, 7)], rows(DICTS, KEYS + STRANGERS, [7]) + rows([full], [key], KEYS))


def test_computed_keys():
    snippets = ["a.get(b + 0)", "(b, c) in a", "a[b + 0, c] = 1.5 * b\nreturn", "a[b * 1] = c\nreturn"]
    snippets += ["p = b, c\na[p] = 1\nreturn a.popitem()[0] is p"]
    numbers = [1, -1, -2, 3, 2**40, 2**61 - 1, 2**61, -(2**63), 2**70, 1.0]
    thorough(snippets, [(full, 1, 2), (full, -7, 4)], rows(DICTS[:6], numbers, [2, 4, "a", lambda: Like(2)]))


@pytest.mark.parametrize("maker", [Counter, lambda: defaultdict(int), lambda: defaultdict(float)])
def test_counting(maker):
    snippets = ["a[b] += 1\na[b] += 1\nreturn a[c], len(a), bool(a), b in a, a.get(b)"]
    others = [Counter, lambda: defaultdict(float), lambda: defaultdict(lambda: 5), defaultdict, *DICTS]
    thorough(snippets, [(maker, "a", (1, 2))], rows(others, ["a", 1], [(1, 2), list]))


def test_grouping():
    others = [lambda: defaultdict(set), lambda: defaultdict(deque), dict]
    thorough(["a[b].append(c)\nreturn a[b]"], [(lambda: defaultdict(list), 1, 2)], rows(others, [1], [2]))


def test_a_patched_counter():
    class Tally(Counter):
        pass

    trial = check(["a[b]"], [(Tally, 1)])
    Tally.__missing__ = lambda self, key: -key
    trial.compare([(Tally, 1)])


def test_a_dict_that_gets_a_container_is_tracked():
    trial = check(["a[1] = b\nreturn a"], [(lambda: {1: 2}, list)])
    assert gc.is_tracked(trial.jitted(0, {1: 2}, []))


def test_a_store_into_the_globals_is_seen():
    trial = Trial(["first = math\na['math'] = b\nreturn first is math"], [(lambda: {"math": 1}, 5)])
    assert trial.jitted(0, trial.jitted.__globals__, 5) is False


@pytest.mark.parametrize("key", [1000, "a", (1, 2)])
def test_sets(key):
    snippets = ["b in a", "a.add(b)\nreturn len(a)", "a.discard(b)", "a.remove(b)\nreturn not a"]
    thorough(snippets, [(SETS[0], key)], rows(SETS, KEYS + STRANGERS))


def test_a_set_keeps_the_order_that_cpython_gives_it():
    draw = random.Random(1).randrange
    steps = [(draw(3), draw(-40, 40) << 3 * draw(4)) for _ in range(3000)]
    body = "for op, x in b:\n    if op: a.add({0})\n    else: a.discard({0})\nreturn list(a)"
    check([body.format(key) for key in ("x + 1", "(x, 1)", "str(x)")], [(set, steps)])


def test_loops():
    snippets = [f"out = []\nfor x in {each}:\n    out.append(x)\nreturn out" for each in ("a", "b")]
    snippets += [snippets[0].replace("in a", f"in {each}") for each in ("a.values()", "enumerate(a.items())")]
    small = [(lambda: {"a": 1, "b": 2}, {1, 9}), (lambda: {1: 2, 3: 4}, set())]
    thorough(snippets, small, rows(DICTS, SETS[:2]) + rows([dict], SETS))


@pytest.mark.parametrize("view", ["a", "a.items()"])
def test_a_dict_that_changes_during_a_loop(view):
    changes = ["a[n] = 0", "a.pop(0)", "a.pop(0); a[n] = 0", "a.pop(2); a[n] = 0", "a.clear()", "a[1] = 9"]
    body = f"out = []\nfor n, x in enumerate({view}, 50):\n    out.append(x)\n    if n == b: {{}}\nreturn out"
    trial = Trial([body.format(change) for change in changes], [(lambda: dict.fromkeys(range(3)), 52)])
    trial.compare(rows([lambda n=n: dict.fromkeys(range(n)) for n in (3, 4, 5, 10)], [0, 50, 52, 54]))


def test_a_set_that_changes_during_a_loop():
    body = "out = []\nfor x in a:\n    out.append(x)\n    if x == b: {}\nreturn out"
    changes = ["a.add(99)", "a.remove(x); a.add(x + 3)", "a.clear()"]
    Trial([body.format(change) for change in changes], [(lambda: {1, 2}, 1)]).compare(
        rows([lambda: {1, 2}, lambda: set(range(9))], [0, 1, 2])
    )


BOUNDS = [0, 1, 4, 9, -1, -2, -9, 2**63 - 1, -(2**63), 2**70, None, 1.0]


@pytest.mark.parametrize(
    "maker", [lambda: list(range(1000, 1005)), lambda: "abcdé", lambda: (1, 2, 3), lambda: b"abcde"]
)
def test_slices(maker):
    snippets = ["a[b:c]", "a[:]", "a[b::-1]", "a[::c]", "a[b:c:2]", "a[1:]"]
    trial = forced(snippets, [(maker, 1, 3)])
    trial.compare(rows([maker, list], BOUNDS, BOUNDS))


def test_stores_into_slices():
    snippets = ["a[:b + 1] = a[b::-1]\nreturn", "a[b:c] = a[:2]\nreturn", "a[b:c] = a\nreturn"]
    snippets += ["a[b:c] = (1, 2)\nreturn", "del a[b:c]\nreturn", "a[b:c] = a[b:c][::-1]\nreturn"]
    lists = [lambda: list(range(1000, 1005)), lambda: [[1], 2, "x"], lambda: list(range(100)), bytearray]
    thorough(snippets, [(lists[0], 1, 3)], rows(lists, [*BOUNDS, 80], [0, 3, -1, None]))


def test_list_methods():
    snippets = ["a.pop(b)", "a.insert(b, c)", "del a[b]\nreturn", "a.index(c)", "a.remove(c)", "c in a"]
    snippets += [
        "a + a",
        "a * b",
        "a += a\nreturn a",
        "a.copy(), a.reverse()",
        "[*a, c]",
        "tuple(a), list(a)",
    ]
    snippets += ["pop = a.pop\nreturn pop(b), pop.__name__[:0] if not b else 0"]
    lists = [lambda: [5, 1, "a", 2**40], list, lambda: [Like(2), 1.0, (1, 2)], lambda: [0] * 70, deque, tuple]
    items = [1, "a", 2**40, (1, 2), 2, math.nan]
    thorough(snippets, [(lists[0], 1, 1)], rows(lists, [0, 2, -1, 9, -9], items))


def test_a_stack_shrinks():
    trial = check(["while a:\n    a.pop()\nreturn a"], [(lambda: [1, 2],)])
    assert sys.getsizeof(trial.jitted(0, [0] * 100_000)) < 1000


def test_unpacking():
    odd = [[1], (1, 2, 3), "ab", "abc", {1: 2}, range(2), 5, lambda: iter([1]), lambda: iter(range(9)), ()]
    thorough(["x, y = a\nreturn y, x"], rows([[1, 2], (3, 4), Point(5, 6)]), rows(odd))
    thorough(
        ["x, *y, z = a\nreturn x, y, z", "*x, y = b\nreturn x, y"], [([1, 2, 3], (4, 5))], rows(odd, odd)
    )
    failing = lambda: map(int, "1x")  # noqa: E731
    Trial(["x, y = a\nreturn y, x"], [(lambda: map(int, "12"),)]).compare(rows([*odd, failing]))


def test_displays():
    snippets = ["{a: b, c: 1}", "{'x': a, 'y': b}", "{a, b, c}", "[1, 2, 3]", "{}, set(), dict(), list()"]
    thorough(snippets, [(1, "b", 2.5)], rows([1, list, lambda: Like(1)], ["b", 1], [1.0, lambda: Like(1)]))
    snippets = ["{x: x for x in a}", "{x for x in a}", "{*a, 1}", "{**b, 1: 2}", "[*a]", "set(a)"]
    Trial(snippets, [([1, 2], dict)]).compare(rows([[1, 1.0], "ab", [[]], 5, lambda: [1, Like(1)]], DICTS))


def test_text():
    snippets = ["a[0].isdigit(), a[0].isspace(), a[0] in 'ab.', a[1] in {'b', 'cd'}", "a == b, a != b, a < b"]
    snippets += ["b in a", "a in ('ab', 'x', 3)", "a.find(b), a.rfind(b, c), a.count(b, 0, c), a.index(b)"]
    snippets += ["a.startswith(b), a.endswith(b, c)", "a.upper(), a.strip(b), a.isalpha(), a.replace(b, a)"]
    snippets += ["a.split(b), a.split(maxsplit=c), a.partition(b), b.join([a, a])", "a + b, a * c, c * a"]
    texts = ["ab", "", "b", "1 b", "añb", "€b", b"ab", type("Text", (str,), {})("ab"), None]
    thorough(snippets, [("ab", "b", 1)], rows(texts, texts, [1, -1]))


def test_numbers_from_text():
    rng = random.Random(1)
    texts = [
        "",
        "-",
        ".",
        "-.",
        "-0",
        "-0.0",
        "1.",
        ".5",
        "1..",
        "1.2.3",
        "--1",
        "1-",
        "+1",
        " 1",
        "1_0",
        "1e3",
    ]
    texts += ["007", "nan", "\u0663", "1\0", "/", ":", *["9" * count for count in (15, 16, 18, 19)]]
    texts += [f"{rng.uniform(-1, 1) * 10 ** rng.randrange(12):.{rng.randrange(16)}f}" for _ in range(500)]
    check(["int(a)", "float(a)", "hash((a, len(a) - 2))"], [("12",)], rows(texts))


def test_characters():
    letters = [chr(code) * 2 for code in range(260)]
    snippets = ["a[0].lower(), a[0].upper()", "a[0].isalnum(), a[0].isspace(), a[0] in ' \\xe9'"]
    check(snippets, [("aa",)], rows(letters), recompiles=2)


def test_bytes():
    snippets = ["a += b\nreturn a", "a.append(c), a.extend(b)", "int.from_bytes(b, 'little'), b[1:] + b"]
    buffers = [lambda: bytearray(b"ab"), b"ab", list]
    thorough(snippets, [(buffers[0], b"xyz", 7)], rows(buffers, [b"", bytearray, "a"], [7, 256]))


def test_bound_methods():
    snippets = ["push = a.append\nfor x in range(3):\n    push(x)\nreturn push", "b(1)"]
    snippets += ["push = c.appendleft\npush(1)\nreturn push", "g = {}\nreturn g.setdefault(1, {}), g"]
    held = {1: 2}
    others = [lambda: Counter([1]).get, lambda: [1].index, lambda: abs]
    thorough(
        snippets, [(list, lambda method=held.get: method, deque)], rows([list, deque, set], others, [deque])
    )


def test_formatting():
    snippets = ["str(a)", "f'{a} {b} {c}'", "f'{a:5} {b:.2f}'", "'%s %r' % (a, c)", "'{}'.format(a), repr(c)"]
    snippets += ["int(str(a)), float(str(b))"]
    values = [0, 9, 10, -1, 2**63 - 1, -(2**63), 2**64, 10**1500, True, 1.5, "x", None, PLAIN]
    thorough(snippets, [(1, 2.5, "c")], rows(values, [2.5, 1], ["c", (1,)]))


def test_comparisons():
    things = [(1, 2), (1, 3), (1,), (), (1, "a"), (1.0, 2), (math.nan,), (2**70, 1), ((1, 2), 1), (None, 1)]
    things += [[1, 2], [1], Point(1, 2), None, "a", lambda: (Like(1), 2), (b"a",), (2.5,), (PLAIN,)]
    snippets = ["a == b", "a != b", "a < b", "a >= b", "(1, c) == a", "a <= (c, 2)", "c in range(1, 3)"]
    thorough(snippets, [((1, 2), (1, 3), 2)], rows(things, things, [2]) + rows(things[:2], [()], [1, 3, 2.0]))


def test_deques():
    snippets = [
        "a.append(b), a.appendleft(b)",
        "a.pop()",
        "a.popleft()",
        "a[b], len(a), not a",
        "a.rotate(b)",
    ]
    snippets += ["out = []\nfor x in c:\n    out.append(x)\nreturn out"]
    queues = [lambda: deque([1, 2]), deque, lambda: deque([1, 2], 2), lambda: [1, 2]]
    thorough(snippets, [(queues[0], 1, lambda: iter(deque([1])))], rows(queues, [1, -1, 5], [[1], set]))


@pytest.mark.parametrize("item", ["x", "(x, x / 2)", "[x // 9, str(x)]", "x if x % 2 else float(x)"])
def test_heaps_move_items_as_cpython_does(item):
    draw = random.Random(2).randrange
    steps = [(draw(5), draw(40)) for _ in range(600)] + [(0, 0)] * 300
    body = f"""out = []
for op, x in b:
    if op > 1 or not a: heapq.heappush(a, {item})
    elif op: out.append(heapq.heapreplace(a, {item}))
    else: out.append(heapq.heappop(a))
    out.append(a[:3])
return out"""
    check([body], [(list, steps)])


def test_heaps_and_searches_of_odd_items():
    snippets = ["heapq.heappush(a, b)", "heapq.heappop(a)", "heapq.heapreplace(a, b)", "bisect.insort(a, b)"]
    snippets += ["bisect.bisect_left(a, b), bisect.bisect(a, b)"]
    lists = [
        lambda: [1, 2, 2, 5],
        list,
        lambda: [1],
        lambda: [0, Like(2), Like(3), 4],
        lambda: [1, "a", 3, 4],
    ]
    thorough(
        snippets, [(lists[0], 2)], rows([*lists, tuple], [2, 0, 9, 2.0, math.nan, None, lambda: Like(2)])
    )


def test_calls_of_c_functions():
    pattern = re.compile("(a+)b")
    check(
        ["m = a.match(b)\nreturn m.group(1), m.end()", "a.findall(b)"],
        [(pattern, "aab")],
        [(pattern, "c"), (pattern, 1)],
    )
    snippets = ["sorted(a, key=b)", "a.sort(reverse=True)", "a.count(b)", "max(a)", "a.clear(1)", "len(a, a)"]
    snippets += ["list.copy(a)", "dict.get(a, 1)", "math.fsum(a)", "hash(b(a[0]))"]
    negate = lambda: lambda x: -x  # noqa: E731
    Trial(snippets, [(lambda: [2, 1], negate)]).compare(rows([lambda: [2, "a"], dict, None], [negate, None]))


def test_random_numbers_need_no_frames():
    seeded = lambda: random.Random(5)  # noqa: E731
    check(["a.random()", "draw = a.getrandbits\nreturn draw(b)"], [(seeded, 9)], [(seeded, -1), (seeded, 99)])


def test_comparisons_of_tuples_with_floats():
    numbers = [1.5, 2.5, 0.0, -0.0, math.inf, math.nan, float("nan"), 2, 2**53 + 1, 2.0**53, None]
    snippets = ["(a, 1) < (b, 2)", "(a, 1) == (b, 1)", "(1, a) >= (1, b)", "(a, b) != c", "c <= (a, b)"]
    thorough(snippets, [(1.5, 2.5, (1.5, 0.5))], rows(numbers, numbers, [(math.nan, 1.5), (1.5, math.nan)]))


def test_finalisers_run_in_order():
    class Noisy:
        def __init__(self, log, name):
            self.log, self.name = log, name

        def __del__(self):
            self.log.append(self.name)

    body = "a[0] = c(b, 1)\n{}\nb.append('after')\nreturn"
    changes = ["a[0] = 1", "del a[0]", "a.pop(0)", "a[0] = c(b, 2); a.clear()"]
    Trial(
        [body.format(change) for change in changes],
        [(dict, list, lambda: Noisy), (lambda: [0], list, lambda: Noisy)],
    ).compare([(dict, list, lambda: Noisy), (lambda: [0], list, lambda: Noisy)])


def test_no_reference_leaks():
    snippets = ["a[b, 1] = c\na[b, 1] = c\ndel a[b, 1]\nreturn", "s = {0}\ns.add(b)\ns.remove(b)\nreturn"]
    snippets += [
        "h = [(2, c)]\nheapq.heappush(h, (1, c))\nheapq.heappop(h)\nx, *y = h + h[:]\nh[:1] = y[:]\nreturn"
    ]
    key, item = "".join(["k", "ey"]), "".join(["it", "em"])
    trial = Trial(snippets, [(dict, key, item)])
    before = sys.getrefcount(key), sys.getrefcount(item)
    for number in range(len(snippets)):
        trial.jitted(number, {}, key, item)
    assert (sys.getrefcount(key), sys.getrefcount(item)) == before
