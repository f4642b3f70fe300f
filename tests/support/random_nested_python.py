"""Random nests of scalar Python loops, for `random_dense_python.compare`.

They have linear indices that may leave their bounds, all sorts of counters, sums of floats, rows, remainders
and short inner loops: what loop predication and its kin work on.
"""

import math
import random

import numpy as np

SIDE = 14


class Nest:
    def __init__(self, seed):
        self.seed = seed
        self.rng = rng = random.Random(seed)
        self.code = rng.choice("dddfqqB")
        self.has_lists = self.code in "dq" and rng.random() < 0.3
        self.counters = []
        lines = self.loop(rng.choice([1, 2, 2, 2, 3]))
        body = "".join(f"    {line}\n" for line in lines)
        self.text = f"def main(a, b, m, n, p, s, flag):\n    t = 0\n{body}    return s, t\n"

    def loop(self, depth):
        rng, name = self.rng, "ijk"[len(self.counters)]
        outer = rng.choice(self.counters or ["1"])
        ranges = ["n", "n", "1, n - 1", f"{outer} + 1, n", outer, "n - 1, -1, -1", "0, n, 2", "1, n, p", "p"]
        ranges += ["n - 1, 0, -p", "len(a)", "-1, 2"]
        form = rng.randrange(10)
        self.counters.append(name)
        body = [line for _ in range(rng.choice([1, 1, 2]) - (depth > 1)) for line in self.statement()]
        if depth > 1:
            body += self.loop(depth - 1) + self.statement() * rng.randrange(2)
        self.counters.pop()
        head = [f"for {name} in range({rng.choice(ranges)}):"]
        if form == 0:
            head, body = (
                [f"{name} = 0", f"while {name} {rng.choice(['< n', '<= n - 1'])}:"],
                [*body, f"{name} += 1"],
            )
        elif form == 1:
            head, body = [f"{name} = n - 1", f"while {name} > 0:"], [*body, f"{name} -= {rng.choice('12')}"]
        elif form == 2:
            pairs = rng.choice(["enumerate(a)", "enumerate(m)", "((0, 1), (2, -1))"])
            head = [f"for {name}, v in {pairs}:"]
        return head + [f"    {line}" for line in body]

    def index(self):
        one, other = self.rng.choice(self.counters), self.counters[-1]
        forms = [one, other] * 4 + [f"{other} - 1", f"{other} + 1", f"n - 1 - {other}", f"({one} + p) % n"]
        return self.rng.choice([*forms, f"({other} - 1) % n", f"{one} - {other}", f"{other} // 2"])

    def element(self):
        one, other = self.index(), self.index()
        forms = [
            f"a[{one}]",
            f"b[{one}]",
            f"b[{one} + {other}]",
            f"b[({one}) * p + {other}]",
            f"m[{one}][{other}]",
        ]
        return self.rng.choice(forms + [f"m[{one}, {other}]", f"m[{one}, :][{other}]"] * (not self.has_lists))

    def value(self):
        one, other = self.element(), self.element()
        forms = [one, one, f"{one} * {other}", f"{one} - {other}", f"max({one}, {other})", f"{one} ** 2"]
        return self.rng.choice([*forms, f"min({one}, s)", f"({one} + {other}) % 1009", f"{one} * 3 + 1"])

    def statement(self):
        rng, value, counter = self.rng, self.value(), self.counters[-1]
        test = rng.choice(
            [f"{self.element()} > 5"] * 3 + [f"{counter} > 0", "flag", f"{counter} % 2", "s < t"]
        )
        forms = (
            [f"s += {value}"] * 4 + [f"{self.element()} = {value}"] * 2 + [f"{self.element()} += 1", "t += 2"]
        )
        forms += [
            f"x = {value}\ns = s * 0.5 + x",
            f"if {test}:\n    t += 1",
            f"if {self.element()} == p:\n    break",
        ]
        forms += [f"if {test}:\n    s += {value}\nelse:\n    s -= {self.value()}", f"s = max(s, {value})"]
        forms += [
            f"row = m[{self.index()}]\ns += row[{self.index()}]",
            f"for y in m[{self.index()}]:\n    s += y",
        ]
        cut = (
            f"{rng.choice(['', self.index(), '-3'])}:{rng.choice(['', self.index(), f'{counter} + p', '-1'])}"
        )
        forms += [
            f"for y in a[{cut}]:\n    s += y",
            f"w = b[{cut}][1:]\nif len(w):\n    w[0] = w[-1] + len(w)",
        ]
        forms += [f"for row in m[{cut}]:\n    s += row[{counter}] + len(row[{cut}])"]
        forms += [f"for y in m[{self.index()}, {cut}]:\n    s -= y"] * (not self.has_lists)
        return rng.choice(forms).split("\n")

    def arguments(self, call):
        """The first calls are tame, so that the code is compiled for the usual case."""
        rng, is_wild = random.Random(self.seed * 1000 + call), call >= 20
        pool = np.array([rng.randrange(1, 11) for _ in range(3 * SIDE * SIDE)]).astype(self.code)
        if self.code in "fd":
            odd = [math.nan, math.inf, -math.inf, np.finfo(self.code).max]
        else:
            odd = [np.iinfo(self.code).max, np.iinfo(self.code).max // 3, np.iinfo(self.code).min, 250]
        for _ in range(rng.choice([0, 0, 1, 5, 30]) * is_wild):
            pool[rng.randrange(len(pool))] = rng.choice(odd)
        sizes = [size - rng.choice([0, 0, 0, 2, 3, 8]) * is_wild for size in (SIDE, SIDE, SIDE)]
        arrays = [
            pool[: sizes[0]],
            pool[SIDE : SIDE + rng.choice([SIDE**2, SIDE**2, SIDE**2 - 175 * is_wild])],
        ]
        arrays.append(pool[-sizes[1] * sizes[2] :].reshape(sizes[1:]))
        if is_wild and call % 9 == 0:
            arrays[2] = arrays[2].T
        n = rng.choice([SIDE - 2] * 4 + [0, 1, -3, SIDE, SIDE + 1] * is_wild)
        p = rng.choice([3] * 6 + [1, 2, 0, -1, 40] * is_wild)
        s = rng.choice([0] * 6 + [2**63 - 40, 1.5] * is_wild)
        s = s * 1.0 if self.code in "fd" else s
        return *[each.tolist() if self.has_lists else each for each in arrays], n, p, s, call % 3 == 0
