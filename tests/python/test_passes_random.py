"""Random loops that move numbers, tuples and finalised objects between locals. Guards are made to fail."""

import gc
import math
import random
import sys

import numpy as np
import pytest
from support.lowered import Pair

from ophid.python.runtime import forcing

NUMBERS = ["a", "b", "c"]
THINGS = ["p", "q", "r"]


class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(self.name)

    def __repr__(self):
        return f"<{self.name}>"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.lines = []
        self.has_calls = self.random.random() < 0.5

    def number(self):
        a, b = self.pick(NUMBERS), self.pick([*NUMBERS, "i", "3", "0.5", "x"])
        forms = [a, b, f"{a} + {b}", f"{a} - {b}", f"({a} * {b}) % 1000", f"{a} if i & 2 else {b}"]
        return self.pick([*forms, "ns[i & 1]", "array[i & 1]", "i * 0.5", "i > 1", f"twice({a})[1]", "0"])

    def thing(self):
        p, a = self.pick(THINGS), self.pick(NUMBERS)
        forms = [
            p,
            a,
            "None",
            "ts[i & 1]",
            "kept",
            f"({a}, i)",
            f"(ts[0], {a} + 1)",
            f"twice({a})",
            "range(i)",
        ]
        return self.pick(forms + [f"Noisy(log, {len(self.lines)})"] * 4 * self.has_calls)

    def block(self, depth):
        indent = "    " * (depth + 1)
        for _ in range(self.random.randint(1, 5 - depth)):
            a, b = self.random.sample(NUMBERS, 2)
            p, q = self.random.sample(THINGS, 2)
            forms = [f"{a} = {self.number()}"] * 3 + [f"{p} = {self.thing()}"] * 3
            forms += [f"{p}, {q} = {q}, {p}", f"{a}, {b} = {b}, {a}", f"ns[i & 1] = {a}", f"ts[i & 1] = {p}"]
            forms += [f"log.append({a})", f"log.append({a} in ns)", f"dead = {self.thing()}"]
            forms += [
                f"log.append({p} is None)",
                f"if i == stop - {self.random.randrange(3) * 5}: stop = 0 // 0",
            ]
            nested = [f"if i & {self.pick([1, 2, 3])}:", "for j in range(i & 3):", "for r in ts:"]
            line = self.pick(forms + nested * 2 * (depth < 3))
            self.lines.append(indent + line)
            if line.endswith(":"):
                self.block(depth + 1)
                if line.startswith("if") and self.random.random() < 0.5:
                    self.lines.append(indent + "else:")
                    self.block(depth + 1)

    def program(self):
        self.block(1)
        self.block(1)
        return "\n".join(
            [
                "def twice(x): return x, x + x",
                "def g(x, stop, ns, ts, array, kept, log):",
                f"    a = x; b = {self.pick(['0', '0.0', 'x'])}; c = 1; p = q = r = None",
                "    for i in range(5):",
                *self.lines,
                "    return a, b, p",
                "def f(x, stop, kept):",
                "    log = []",
                "    ns, ts = [x, x + 1], [Noisy(log, 'one'), Noisy(log, 'two')]",
                "    try: log.append(repr(g(x, stop, ns, ts, np.array([0.25, 4.0]), kept, log)))",
                "    except ZeroDivisionError as error:",
                "        seen = error.__traceback__.tb_next.tb_frame.f_locals",
                "        return sorted((key, repr(seen[key])) for key in seen if key != 'log'), repr(log)",
                "    return repr(ns), repr(ts), repr(log)",
            ]
        )


def check_program(seed):
    generator, kept = Generator(seed), object()
    x = generator.pick([2, 2.5, 2**40])
    with forcing.enabled():
        forcing.fail_after(0)
        pair = Pair(generator.program(), Noisy=Noisy).warm(x, -1, kept)
    gc.collect()
    before = sys.getrefcount(kept)
    with pair.never_recompiling():
        for guard in range(1, 400, 7):
            forcing.fail_after(guard)
            pair.agree(x, -1, kept)
        forcing.fail_after(0)
        for stop in range(15):
            pair.agree(x, stop, kept)
    for other in generator.random.sample([math.nan, -7, 2**63, np.float32(1.5)], 2):
        for _ in range(50):
            pair.agree(other, -1, kept)
    gc.collect()
    assert sys.getrefcount(kept) == before


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_random_loops(seed):
    with np.errstate(all="ignore"):
        check_program(seed)
