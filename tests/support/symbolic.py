"""Python's unbounded integers as Z3 terms, so that ordinary code can run on unknown numbers.

A test of such a number forks: `explore` runs the code once for each way through it.
"""

import operator
from functools import cache

import z3

LONGEST_SHIFT = 64
_runs = []


class Run:
    def __init__(self, choices):
        self.choices = choices
        self.tests = 0
        self.taken = []  # The conditions that led here.
        self.faults = []  # Under each of these the real code would raise, or make a huge number.


def explore(code):
    """Each run of `code()`, with its result."""
    pending = [[]]
    while pending:
        run = Run(pending.pop())
        known = len(run.choices)
        _runs.append(run)
        try:
            result = code()
        finally:
            _runs.pop()
        pending += [[*run.choices[:index], False] for index in range(known, len(run.choices))]
        yield run, result


def assume(term):
    _runs[-1].taken.append(term)


class Truth:
    def __init__(self, term):
        self.term = z3.simplify(term)

    def __bool__(self):
        if z3.is_true(self.term) or z3.is_false(self.term):
            return z3.is_true(self.term)
        run = _runs[-1]
        index = run.tests
        run.tests += 1
        if index == len(run.choices):
            run.choices.append(True)
        assume(self.term if run.choices[index] else z3.Not(self.term))
        return run.choices[index]


def _ring(combine, width):
    """The low bits of its result need only the low bits of its operands, which keeps terms narrow."""

    def method(a, b):
        a, b = number(a), number(b)
        return Number(width(a.bits, b.bits), lambda n: combine(a.low(n), b.low(n)))

    return method, lambda b, a: method(a, b)


def _comparison(test):
    def method(a, b):
        bits = max(a.bits, number(b).bits)
        return Truth(test(a.low(bits), number(b).low(bits)))

    return method


class Number:
    """A signed integer that fits in `bits` bits. `low(n)` is the term for its lowest `n`."""

    shifts_multiply = False  # Z3 regroups products at once, but is lost among products and shifts.

    def __init__(self, bits, low):
        self.bits = bits
        self.low = cache(low)

    __add__, __radd__ = _ring(operator.add, lambda a, b: max(a, b) + 1)
    __sub__, __rsub__ = _ring(operator.sub, lambda a, b: max(a, b) + 1)
    __mul__, __rmul__ = _ring(operator.mul, operator.add)
    __and__, __rand__ = _ring(operator.and_, max)
    __or__, __ror__ = _ring(operator.or_, max)
    __xor__, __rxor__ = _ring(operator.xor, max)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __neg__(self):
        return 0 - self

    def __invert__(self):
        return self ^ -1

    def __lshift__(self, count):
        count = _shift_count(count)

        def low(n):
            if Number.shifts_multiply:
                return self.low(n) * z3.If((count >= n).term, 0, 1 << count.low(n))
            return z3.If((count >= n).term, 0, self.low(n) << count.low(n))

        return Number(self.bits + LONGEST_SHIFT, low)

    def __rshift__(self, count):
        count, n = _shift_count(count), self.bits
        return signed(self.low(n) >> z3.If((count >= n).term, n - 1, count.low(n)))

    def __rlshift__(self, other):
        return number(other) << self

    def __rrshift__(self, other):
        return number(other) >> self

    def bit_length(self):
        """Of a number that is not negative."""
        term, length = self.low(self.bits), z3.BitVecVal(0, 9)
        for bit in range(self.bits):
            length = z3.If(z3.Extract(bit, bit, term) == 1, bit + 1, length)
        return signed(z3.simplify(length))


def _shift_count(count):
    count = number(count)
    run = _runs[-1]
    wild = z3.simplify(z3.Or((count < 0).term, (count > LONGEST_SHIFT).term))
    if not z3.is_false(wild):
        run.faults.append(z3.And(*run.taken, wild))
    return count


def _resized(term, extend):
    return lambda n: z3.Extract(n - 1, 0, term) if n < term.size() else extend(n - term.size(), term)


def signed(term):
    return Number(term.size(), _resized(term, z3.SignExt))


def natural(term):
    return Number(term.size() + 1, _resized(term, z3.ZeroExt))


def number(value):
    if isinstance(value, Truth):
        return natural(z3.If(value.term, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)))
    if isinstance(value, Number):
        return value
    return Number(value.bit_length() + 1, lambda n: z3.BitVecVal(int(value), n))
