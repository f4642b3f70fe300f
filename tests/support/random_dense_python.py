"""Random Python loops of the kinds that vectorise, judged by CPython.

They run on NumPy arrays, `array.array` and `bytearray`, for all trip counts, on views that overlap, and on
data that is too short, overflows or is not finite. The arrays, the result, the error with its frame's
locals, and the warnings must all agree.
"""

import array
import math
import random
import warnings

import numpy as np

import ophid
from ophid.driver.options import Options
from ophid.python import settings

CODES = "bBhHiIqqdddf"
LENGTH = 150
CALLS = 40
_HEADERS = ["for i in range(n):"] * 3 + ["for i in range(1, n - 1):", "for i in range(n - 1, -1, -1):"]


class Source:
    def __init__(self, seed):
        self.seed = seed
        self.rng = rng = random.Random(seed)
        self.family = rng.choice(["numpy", "numpy", "array", "array", "bytearray"])
        self.code = "B" if self.family == "bytearray" else rng.choice(CODES)
        self.is_float = self.code in "fd"
        header = rng.choice([*_HEADERS, "for i, v in enumerate(a):", "while i < n:"])
        self.reaches = "range(1" in header or rng.random() < 0.2
        self.names = ["v"] * 4 * ("enumerate" in header)
        body = [self.statement() for _ in range(rng.choice([1, 1, 2]))] + ["i += 1"] * ("while" in header)
        lines = "".join(f"        {line}\n" for statement in body for line in statement.split("\n"))
        self.text = f"def main(a, b, c, n, p, s):\n    i = t = 0\n    {header}\n{lines}    return i, s, t\n"

    def element(self, name):
        return f"{name}[i{self.rng.choice(['', '', ' - 1', ' + 1']) if self.reaches else ''}]"

    def statement(self):
        rng = self.rng
        value, test = (
            self.value(2),
            f"{self.element('a')} {rng.choice(['<', '>', '==', '>='])} {self.value(0)}",
        )
        fitted = value if self.is_float or rng.random() < 0.4 else f"{value} & 127"
        forms = [f"c[i] = {fitted}"] * 3 + [f"c[i] += {self.value(1)}", f"t = {fitted}\nc[i] = t"]
        forms += [f"if {test}:\n    c[i] = {fitted}\nelse:\n    c[i] = 1", f"if {test}:\n    c[i] = {fitted}"]
        forms += [f"if {test}:\n    s += 1", f"if {self.element('a')} == p:\n    break"]
        forms += [f"s = {rng.choice(['min', 'max'])}(s, {value})", f"if {test}:\n    t = 1"]
        if not self.is_float:
            forms += [f"s {op}= {value}" for op in "++-^"] + [f"if {test}:\n    s += {value}"]
        return rng.choice(forms)

    def value(self, depth):
        rng = self.rng
        if depth == 0 or rng.random() < 0.2:
            return rng.choice([*map(self.element, "aaabb"), *self.names, "p", str(rng.choice([1, 3, 100]))])
        left, right = self.value(depth - 1), self.value(depth - 1)
        forms = [f"({left} {op} {right})" for op in "++--**"] + [f"abs({left})", f"({left} + i)"]
        forms += [
            f"min({left}, {right})",
            f"max({left}, {right})",
            f"({left} if {left} > {right} else {right})",
        ]
        if self.is_float:
            return rng.choice([*forms, f"({left} / {right})", f"math.sqrt({left})", f"(-{left})"])
        forms += [f"({left} {op} {right})" for op in "&|^"]
        return rng.choice(
            [*forms, *[f"({left} {op} {rng.choice([2, 3, 4])})" for op in ("//", "%", ">>", "<<")]]
        )

    def arguments(self, call):
        """The first calls are tame, so that the code is compiled for the usual case."""
        rng = random.Random(self.seed * 1000 + call)
        is_wild = call >= 8
        pool = np.array([rng.randrange(1, 11) for _ in range(3 * LENGTH)]).astype(self.code)
        if self.is_float:
            pool /= 3
            odd = [math.nan, math.inf, 0.0, -0.0, -1.0, np.finfo(self.code).max]
        else:
            limits = np.iinfo(self.code)
            odd = [limits.min, limits.max, limits.max // 2, limits.max // 64, math.isqrt(limits.max) + 1, 0]
        for _ in range(rng.choice([0, 0, 1, 3, 30]) * is_wild):
            pool[rng.randrange(len(pool))] = rng.choice(odd)
        n = rng.randrange(100) if is_wild else 100
        shares = is_wild and rng.random() < 0.3
        starts = [rng.randrange(rng.choice([3, 40])) if shares else LENGTH * each for each in range(3)]
        lengths = [max(0, n + rng.choice([0, 0, 0, 0, 5, -1, -20]) * is_wild) for _ in starts]
        arrays = [pool[start : start + length] for start, length in zip(starts, lengths, strict=True)]
        if self.family != "numpy":
            raw = [each.tobytes() for each in arrays]
            arrays = [
                bytearray(each) if self.family == "bytearray" else array.array(self.code, each)
                for each in raw
            ]
            arrays[2] = arrays[0] if shares else arrays[2]
        p = rng.choice([2, 5, 11] + [0, -3, 255, 256, 2**31, 2**62] * (is_wild and call % 3 == 0))
        s = rng.choice([0] + [2**63 - 40, 2**31 - 40, -(2**63) + 9] * (is_wild and call % 5 == 0))
        return *arrays, n, p + 0.5 if self.is_float else p, s * 1.0 if self.is_float else s


def observe(function, arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = repr(function(*arguments))
        except Exception as error:
            result = repr(error), repr(sorted(error.__traceback__.tb_next.tb_frame.f_locals.items()))
    return result, [repr(list(each)) for each in arguments[:3]], [str(each.message) for each in caught]


def compare(source, options=None, threshold=150):
    """Raises AssertionError on a difference from CPython. Returns how many loops were vectorised."""
    spaces = [{"math": math}, {"math": math}]
    for space in spaces:
        exec(source.text, space)
    plain, marked = spaces[0]["main"], ophid.jit(spaces[1]["main"], threshold=threshold)
    saved, options = settings.options, options or Options(stats=True, verify=True)
    settings.options = options
    try:
        for call in range(CALLS):
            expected, found = [observe(each, source.arguments(call)) for each in (plain, marked)]
            assert found == expected, f"seed {source.seed}, call {call}:\n{source.text}\n{found}\n{expected}"
    finally:
        settings.options = saved
    return options.tally.counts.get("vectorize", 0)
