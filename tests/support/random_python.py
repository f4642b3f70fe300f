"""Seeded random Python functions whose types change in mid-run, and all that a caller can see of them."""

import gc
import random
import sys
import warnings
from types import ModuleType

import ophid

PRELUDE = """
import math
from array import array
import numpy as np

M32, M64 = 0xFFFFFFFF, (1 << 64) - 1
K = 3
log = []

class Tracked:
    def __init__(self, n):
        self.n = n
    def __del__(self):
        log.append(("freed", self.n))
    def __enter__(self):
        return self.n
    def __exit__(self, kind, error, traceback):
        log.append(("left", kind))
        return kind is ZeroDivisionError

def rebind(value):
    global K
    K = value

def descend(n, x):
    return x if n <= 0 else descend(n - 1, x + n) - 1

def data():
    return (
        [3, -1, 4, 1 << 40, 5, -9, 2, 6], [0.5, -2.0, 3.25, 1e10, -0.0, 7.0, 1.5, 2.5],
        bytearray(b"abcdefgh"), array("q", range(8)),
        np.arange(16, dtype=np.DTYPE).reshape(4, 4)[::-1], (1, 2.5, -3, True),
    )
"""
CONTAINERS = "ints, floats, raw, packed, grid, mixed"
DTYPES = ["float64", "float64", "int64", "int32", "uint8", "float32", "uint64"]
INTS = ["0", "1", "2", "3", "7", "-1", "-5", "10", "255", "1000003", "2147483647", "4294967296"]
LARGE = ["0x2545F4914F6CDD1D", "0x9E3779B97F4A7C15", "9223372036854775807", "-9223372036854775808", "1 << 70"]
FLOATS = ["0.0", "-0.0", "0.5", "1.0", "-2.5", "3.0", "1e300", "1e-7"]
SURPRISES = [
    "0.5",
    "True",
    "1 << 62",
    "-(1 << 63)",
    "1 << 64",
    "M64",
    "0",
    "-1",
    "math.nan",
    "math.inf",
    "None",
]
ERRORS = "(ArithmeticError, LookupError, TypeError, ValueError, NameError)"
REDUCTIONS = ["& M32", "& M64", "% 1000003", "% 2**64"]
TRIPS = 40


class Source:
    """`text` defines `main(n, at, a, x, …)`, which runs `n` trips and has a surprise at trip `at`."""

    def __init__(self, seed):
        self.seed = seed
        self.rng = rng = random.Random(seed)
        self.lines = [PRELUDE.replace("DTYPE", rng.choice(DTYPES))]
        self.helpers = []
        self.ints, self.floats, self.counters, self.is_main = ["a", "b"], ["x"], [], False
        for number in range(rng.randint(1, 3)):
            self._helper(f"helper{number}")
        self.ints, self.floats, self.counters, self.is_main = ["a", "b", "c", "h"], ["x", "y"], ["i"], True
        self.lines += [
            f"def main(n, at, a, x, {CONTAINERS}):",
            f"    b, c, h, y = 1, -7, 12345, {self.pick('0', '0.0')}",
        ]
        self.lines.append(f"    for i in {self.pick('range(n)', 'range(n)', 'list(range(n))')}:")
        self._block(2, rng.randint(1, 3))
        self.lines += ["        if i == at:", f"            {self._surprise()}"]
        self._block(2, rng.randint(1, 3))
        self.lines.append("    return a, b, c, h, x, y, sorted(locals())")
        self.text = "\n".join(self.lines) + "\n"

    def pick(self, *choices):
        return self.rng.choice(choices)

    def _helper(self, name):
        self.lines.append(f"def {name}(a, x, b=2):")
        self._block(1, self.rng.randint(0, 2))
        self.lines += [f"    if {self._test(1)}:", f"        return {self._int(1)}, x"]
        self.lines += [f"    return {self._int(2)}, {self._float(2)}", ""]
        self.helpers.append(name)

    def _surprise(self):
        value, name = self.pick(*SURPRISES), self.pick(*self.ints, *self.floats)
        return self.pick(
            f"{name} = {value}",
            f"{name} = {value}",
            f"rebind({value})",
            f"{self.pick('ints', 'floats')}[i & 7] = {value}",
            f"del {name}",
            f"{name} = grid[1, 2]",
            "ints.pop()",
        )

    # Expressions. Products are reduced or have a small factor, so that numbers stay of a manageable size.

    def _index(self, mask=7):
        return self.pick(
            f"{self._int(0)} & {mask}", f"{self._int(1)} % {mask + 1}", f"-1 - ({self._int(0)} & {mask})"
        )

    def _int(self, depth):
        if depth == 0:
            return self.pick(*self.ints, *self.ints, *self.counters, self.pick(*INTS), "K")
        a, b, pick = self._int(depth - 1), self._int(depth - 1), self.pick
        forms = [
            lambda: f"({a} {pick('+', '-', '+', '&', '|', '^')} {b})",
            lambda: f"({a} {pick('//', '%')} {pick('2', '7', '-3', '16', f'({b} | 1)')})",
            lambda: f"({a} * {pick('3', '-2', '31')})",
            lambda: f"(({a} * {pick(b, pick(*LARGE[:2]))} + {b}) {pick(*REDUCTIONS)})",
            lambda: f"({a} >> {pick('1', '12', '33', '64', f'({b} & 63)')})",
            lambda: f"(({a} << {pick('1', '25', f'({b} & 7)')}) & {pick('M32', 'M64', '255')})",
            lambda: f"{pick('-', '~', 'abs')}({a})",
            lambda: f"{pick('min', 'max')}({a}, {b})",
            lambda: f"({a} if {self._test(depth - 1)} else {pick(b, b, f'({pick(*LARGE)})')})",
            lambda: f"({a} + {self._test(depth - 1)})",
            lambda: f"{pick('int', 'round', 'math.floor')}(math.sin({self._float(depth - 1)}) * 99)",
            lambda: f"descend({a} & 3, {b})",
            lambda: f"({a} {pick('and', 'or')} {b})",
        ]
        if self.is_main:
            forms += [lambda: f"{pick('ints', 'raw', 'packed')}[{self._index()}]"] * 3
            forms += [lambda: f"int(grid[{self._index(3)}, {self._index(3)}])", lambda: "len(ints)"]
        return pick(*forms, forms[0], forms[0])()

    def _float(self, depth):
        if depth == 0:
            return self.pick(*self.floats, *self.floats, self.pick(*FLOATS))
        x, y, pick = self._float(depth - 1), self._float(depth - 1), self.pick
        forms = [
            lambda: f"({x} {pick('+', '-')} {pick(y, y, self._int(0))})",
            lambda: f"(float({x}) * {y})",
            lambda: f"({x} {pick('/', '//', '%')} {pick('3.0', '-0.7', f'(abs({y}) + 1)')})",
            lambda: f"({self._int(depth - 1)} / {pick('3', '(1 << 53)', f'({self._int(0)} | 1)')})",
            lambda: f"{pick('-', 'abs', 'float', 'math.atan', 'math.fabs')}({x})",
            lambda: f"math.sqrt(abs({x}))",
            lambda: f"math.tanh({x}) ** {pick('2', '3')}",
            lambda: f"{pick('min', 'max')}({x}, {pick(y, self._int(0))})",
            lambda: f"({x} if {self._test(depth - 1)} else {y})",
        ]
        if self.is_main:
            forms += [lambda: f"floats[{self._index()}]", lambda: f"mixed[{self._index(3)}]"]
            forms += [lambda: f"grid[{self._index(3)}, {self._index(3)}]"]
        return pick(*forms, forms[0])()

    def _test(self, depth):
        pick = self.pick
        left, right = (
            pick(self._int, self._int, self._float)(depth),
            pick(self._int, self._int, self._float)(0),
        )
        compare = f"({left} {pick('<', '<=', '==', '!=', '>', '>=')} {right})"
        counter = pick(*self.counters, "a")
        return pick(
            compare, compare, f"(not {left})", f"({counter} % 3 == 1)", f"({compare} or {counter} & 2)"
        )

    # Statements.

    def _block(self, level, count):
        for _ in range(count):
            if level < 4 and self.rng.random() < 0.4:
                self._compound(level)
            else:
                self.lines.append("    " * level + self._simple())

    def _simple(self):
        pick, whole, real = self.pick, self.pick(*self.ints), self.pick(*self.floats)
        forms = [
            lambda: f"{whole} = {self._int(2)}",
            lambda: f"{whole} {pick('+=', '-=', '^=')} {self._int(1)}",
            lambda: f"{real} {pick('=', '+=', '-=')} {self._float(2)}",
            lambda: f"{whole}, {pick(*self.ints)} = {pick(*self.ints)}, {self._int(1)}",
            lambda: f"{whole}, spare = divmod({self._int(1)}, {pick('10', '-4', self._int(0))})",
            lambda: f"pair = {self._int(1)}, {real}; {whole}, {real} = pair",
        ]
        if self.helpers:
            keyword = pick("", "", f", b={self._int(0)}")
            forms += [lambda: f"{whole}, {real} = {pick(*self.helpers)}({self._int(1)}, {real}{keyword})"] * 2
        if self.is_main:
            small = f"{whole} & 63"
            forms += [
                lambda: f"ints[{self._index()}] = {self._int(1)}",
                lambda: f"floats[{self._index()}] {pick('=', '+=')} {self._float(1)}",
                lambda: f"{pick('raw', 'packed')}[{self._index()}] = {self._int(1)} & 255",
                lambda: f"grid[{self._index(3)}, {self._index(3)}] {pick('=', '+=')} {pick(real, small)}",
                lambda: f"log.append({pick(whole, real, f'({whole}, {real})')})",
                lambda: f"kept = {pick('Tracked(i)', 'Tracked(i)', 'ints', 'None', whole)}",
            ]
        return pick(*forms)()

    def _compound(self, level):
        pick, indent, count = self.pick, "    " * level, self.rng.randint(1, 2)
        kind = pick("if", "if", "for", "for", "while", "try", "with")
        name = f"j{level}"
        if kind == "if":
            self.lines.append(f"{indent}if {self._test(1)}:")
            self._block(level + 1, count)
            if pick(True, False):
                self.lines.append(f"{indent}else:")
                self._block(level + 1, 1)
        elif kind == "try":
            self.lines += [f"{indent}try:", f"{indent}    b += 60 // ({pick(*self.counters, 'a')} % 5)"]
            self._block(level + 1, count)
            self.lines.append(indent + pick(f"except {ERRORS}:", f"except {ERRORS}:", "finally:"))
            self._block(level + 1, 1)
        elif kind == "with":
            self.lines.append(f"{indent}with Tracked({self._int(0)}) as held:")
            self._block(level + 1, count)
        else:
            ranges = ["range(3)", f"range({self._int(0)} & 3)", "range(5, -2, -3)"]
            ranges += ["raw[:3]", "(1, 2)", "reversed(range(3))"] if self.is_main else []
            if kind == "for":
                self.lines.append(f"{indent}for {name} in {pick(*ranges)}:")
            else:
                self.lines += [
                    f"{indent}{name} = 3",
                    f"{indent}while {name} > 0:",
                    f"{indent}    {name} -= 1",
                ]
            self.counters.append(name)
            if self.rng.random() < 0.3:
                self.lines += [
                    f"{indent}    if {self._test(0)}:",
                    f"{indent}        {pick('break', 'continue')}",
                ]
            self._block(level + 1, count)
            self.counters.pop()


CALLS = [
    (TRIPS, -1, 5, 1.5),
    (TRIPS, -1, -3, 0.25),
    (TRIPS, 31, 5, 1.5),
    (3, -1, 2**63, 2.0),
    (TRIPS, 7, 1, 4),
]


def load(source):
    module = ModuleType("generated")
    exec(compile(source.text, "<generated>", "exec"), vars(module))
    return module


def _shown(value):
    """Of a very long integer, the low part."""
    if isinstance(value, tuple | list):
        return [_shown(item) for item in value]
    if type(value) is int:
        return value.bit_length(), value % 2**200
    return type(value).__name__, getattr(value, "n", None) is None and repr(value)


def observe(module, arguments):
    """The result, or the exception with its frames' lines and locals; all effects; and any leak."""
    module.log.clear()
    module.K = 3
    containers = module.data()
    counts = [sys.getrefcount(each) for each in containers]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            outcome = _shown(module.main(*arguments, *containers))
        except Exception as error:
            outcome = [type(error), str(error), *_frames(error)]
    return {
        "outcome": outcome,
        "log": _shown(module.log),
        "data": [_shown(each if isinstance(each, list) else repr(each)) for each in containers],
        "warnings": [(each.lineno, str(each.message)) for each in caught],
        "leaks": [sys.getrefcount(each) for each in containers] != counts,
    }


def _frames(error):
    # Once warm, CPython 3.11 fuses a store with the next line's load, and then blames the wrong line.
    has_lines = sys.version_info >= (3, 12) or not isinstance(error, UnboundLocalError)
    traceback = error.__traceback__.tb_next
    while traceback is not None:
        frame = traceback.tb_frame
        variables = {
            name: _shown(value)
            for name, value in frame.f_locals.items()
            if name not in CONTAINERS.split(", ")
        }
        yield frame.f_code.co_name, has_lines and traceback.tb_lineno, variables
        traceback = traceback.tb_next


def compare(source, forced_guards=0):
    """Raises AssertionError on a difference from CPython. Returns how often the JIT compiled.

    With `forced_guards`, that many executions of guards, spread over a call, are also made to fail in turn.
    """
    from ophid.python.runtime import forcing

    seed = source.seed
    plain, marked = load(source), load(source)
    for name in ["main", "descend", *source.helpers]:
        ophid.jit(getattr(marked, name), threshold=(2, 15, 60)[seed % 3])

    def check(arguments, note=""):
        expected, found = observe(plain, arguments), observe(marked, arguments)
        for key in expected:
            assert found[key] == expected[key], (
                f"seed {seed}, main{arguments}{note}: {key}\n{found[key]}\n{expected[key]}"
            )

    was_collecting = gc.isenabled()
    gc.disable()  # Or `Tracked` objects in cycles would be freed at differing times.
    try:
        if not forced_guards:
            for arguments in CALLS * 2:
                check(arguments)
            return ophid.explain(marked).compiles
        with forcing.enabled():
            for count in [0, 0, 0, *range(1, forced_guards + 1)]:
                forcing.fail_after(count + count * count // 8)
                check(CALLS[0], f", guard {count}")
        return ophid.explain(marked).compiles
    finally:
        forcing.fail_after(0)
        if was_collecting:
            gc.enable()
