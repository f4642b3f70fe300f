"""Wrapped, unsigned and double-word integers. A cold `return locals()` shows what an exit rebuilds."""

import itertools
import random

import pytest
from support.lowered import Pair

K = 0x9E3779B97F4A7C15
WORDS = [0, 1, 2, 7, 2**30, 2**32 - 1, 2**32 + 1, 2**61 - 1, 2**63 - 1, 2**63, 2**64 - 2**32, 2**64 - 1, K]
EDGES = [*WORDS, -1, -7, -(2**32), -(2**63), -(2**63) - 1, 2**64, 3**50]


def looping(body):
    lines = [
        "def f(x, n, stop):",
        "    t = 0",
        "    for i in range(n):",
        "        if i == stop: return locals()",
    ]
    lines += ["        " + line for line in body.split("\n")]
    return "\n".join([*lines, "        if i == stop - 50: return locals()", "    return x"])


HASHES = {
    "fnv": ("x = ((x ^ i) * 0x100000001B3) & M64", "wrapped_integer"),
    "xorshift": ("x ^= (x << 13) & M64\nx ^= x >> 7\nx ^= x << 17\nx &= M64", "unsigned_integer"),
    "modulus": (f"x = (x * {K} + 1) % 2**64", "power_of_two_divisor"),
    "middle bits": (f"t += (x * {K} >> 16) & 0x7FFF\nx = (x + {K}) & M64", "wrapped_integer"),
    "rotation": (f"r = i & 63\nx = ((x << r | x >> 64 - r) + {K}) & M64", "wrapped_integer"),
    "complement": (f"y = (x * {K}) & M64\nx = (~x & y) ^ {K}", "wrapped_integer"),
    "wide local": (f"z = x * {K} + i\nx = z & M64", "deferred_phi"),
    "wide branch": (f"if x >> 63: x = x << 1 ^ {K}\nelse: x <<= 1\nx &= M64", "masked_phi"),
    "product modulo": ("z = x * x + i\nx = z % 0xFFFFFFFFFFFFFFC5", "double_word"),
    "high product": (f"x = (x * {K} + 1) & M64\nt += x * 1000 >> 64", "double_word"),
    "to signed": (f"x = (x * {K} + 1) & M64\nt = x - 2**64 if x >= 2**63 else x", "double_word"),
}


@pytest.mark.parametrize("name", HASHES)
def test_a_hash_runs_in_words_and_exits_with_whole_values(name):
    body, step = HASHES[name]
    pair = Pair(looping(body)).warm(K, 30, -1)
    assert pair.count(step) > 0
    assert pair.count("big_integer") == 0
    assert pair.count("allocation") <= 1  # The result.
    pair.assert_stays_native(K + 1, 30, -1)
    for stop in 0, 1, 9, 50, 59:
        pair.agree(K, 30, stop)
    for seed in EDGES:
        pair.agree(seed, 5, 3)


def test_a_product_that_is_used_whole_does_not_wrap():
    pair = Pair(looping(f"z = x * {K}\nt += z // 3\nx = z & M64")).warm(K, 30, -1)
    assert pair.count("big_integer") > 0


def test_a_high_word_passes_through_direct_calls_and_lists():
    source = f"""
        def step(x, depth):
            return step(x * {K} + 1 & M64, depth - 1) if depth else x
        def f(x, n):
            cells = [x]
            for i in range(n):
                cells[0] = step(cells[0], 3)
            return cells
    """
    pair = Pair(source).warm(K, 30)
    assert pair.count("big_integer") == 0
    pair.assert_stays_native(K, 500)


ORDINARY = {
    "natural": [(9, 4), (2, 3)],
    "signed": [(9, 4), (-9, 4), (2, 3), (9, -4), (-2, -3)],
    "unsigned": [(2**63 + 9, 1), (9, 4), (2**63, 2**63)],
    "mixed": [(2**63 + 9, -4), (9, 4), (-3, 5)],
    "big": [(3**50, 4), (9, 3**45), (-5, 2)],
}


@pytest.mark.parametrize("feedback", ORDINARY)
def test_every_operator_is_exact_beyond_its_feedback(feedback):
    forms = [f"a {operator} b" for operator in "+ - * // % & | ^ < == >=".split()]
    forms += ["a << (b & 127)", "a >> (b & 127)", "-a", "~a", "abs(a)", "a // 8", "a % 8", "a // 7", "a % 7"]
    forms += ["a // -7", "a % -7", "a < 2**64", "a > -(2**70)", "a * b & M64", "a - b & M32"]
    lines = [f"    if k == {k}: return {form}" for k, form in enumerate(forms)]
    _compare_at_edges("\n".join(["def f(k, a, b):", *lines]), len(forms), ORDINARY[feedback], EDGES)


@pytest.mark.parametrize("sign", [1, -1])
def test_double_words_are_exact(sign):
    forms = ["a * b % c", "a * b // c", "(a * b + c) % c", "a * b >> 64", "a * b >> 63", "(a << 40) % c"]
    lines = [f"    if k == {k}: return {form}" for k, form in enumerate(forms)]
    top = 2**64 - 1 if sign > 0 else 2**63 - 1
    pair = Pair("\n".join(["def f(k, a, b, c):", *lines]), threshold=100)
    for _, k in itertools.product(range(30), range(len(forms))):
        pair.agree(k, sign * top, top // 3 if k == 4 else top, 2**64 - 1 if sign > 0 else top)
    assert pair.count("double_word") == len(forms)
    assert pair.count("big_integer") == 0
    generator = random.Random(sign)
    for _ in range(3000):
        a, b, c = (generator.choice([*WORDS[1:], generator.getrandbits(64)]) & top or 1 for _ in range(3))
        pair.agree(generator.choice([0, 2, 3, 5]), a * generator.choice([1, sign]), b, c)
        pair.agree(1, a * sign, min(b, c), c)


def _compare_at_edges(source, count, ordinary, edges):
    pair = Pair(source, threshold=3 * count * len(ordinary))
    for _, k, row in itertools.product(range(4), range(count), ordinary):
        pair.agree(k, *row)
    assert pair.tallies
    with pair.never_recompiling():
        for k, a, b in itertools.product(range(count), edges, edges):
            pair.agree(k, a, b)


def test_overflow_carries_on_with_big_integers():
    pair = Pair(looping("x = x * 3 + i")).warm(1, 20, -1)
    assert pair.count("big_integer") == 0
    for _ in range(200):
        pair.agree(1, 60, -1)
    assert pair.count("big_integer") > 0
    pair.assert_stays_native(1, 90, -1)


def random_program(generator):
    names = ["x", "t", "u"]

    def expression(depth):
        if depth == 0:
            return generator.choice([*names, *names, "i", str(generator.choice(WORDS[1:]))])
        left, right = expression(depth - 1), expression(generator.randrange(depth))
        count, divisor = generator.choice([1, 7, 31, 33, 63, 64]), generator.choice([*WORDS[1:], -5])
        forms = [f"{left} {operator} {right}" for operator in "+-**&|^"]
        forms += [f"{left} << {count}", f"{left} >> {count}", f"{left} << ({right} & 63)", f"~{left}"]
        forms += [f"{left} % {divisor}", f"{left} // {divisor}", f"{left} if {right} & 1 else i"]
        return f"({generator.choice(forms)})"

    lines = []
    for number in range(generator.randint(2, 5)):
        bound = generator.choice(["& M64", "& M64", "& M32", "% 2**64", "% 1000000007", "% (2**61 - 1)"])
        target, value = generator.choice(names[:3]), expression(generator.randint(1, 3))
        shape = generator.randrange(4)
        if shape == 0:
            lines += [f"z{number} = {value}", f"{target} = z{number} {bound}"]
            names.append(f"z{number}")
        elif shape == 1:
            lines += [f"if {expression(1)} & 2: {target} = {value}", f"{target} = {target} {bound}"]
        else:
            lines.append(f"{target} = {value} {bound}")
        lines.append(f"if i == stop - {100 * number + 100}: return locals()")
    return looping("\n".join(lines)).replace("t = 0", "t = 0; u = 5", 1)


def check_random_program(seed):
    generator = random.Random(seed)
    pair = Pair(random_program(generator)).warm(generator.choice(WORDS), 12, -1)
    for stop in range(0, 600, 50):
        pair.agree(K, 12, stop + generator.randrange(6))
    for start in EDGES:
        pair.agree(start, 4, 3)


@pytest.mark.parametrize("seed", range(6))
def test_random_integer_programs(seed):
    check_random_program(seed)
