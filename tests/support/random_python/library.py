"""What random programs call. Nothing imports this: prelude.py takes the statements that each one names."""

# ruff: noqa: F401
import math
import operator
import re
import sys
import weakref
from array import array
from bisect import bisect_left, bisect_right, insort
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import partial, reduce
from heapq import heappop, heappush, heapreplace
from itertools import chain, islice

import numpy as np

M32, M64 = 0xFFFFFFFF, (1 << 64) - 1
K = 3
ERRORS = (ArithmeticError, LookupError, TypeError, ValueError, AttributeError, RuntimeError, StopIteration)
log, held = [], []


class Settings:
    left, action, factor = -1, None, 2


Fuse = Settings()  # Of the hidden twist, which happens in code that the JIT cannot see into.


def burn():
    Fuse.left -= 1
    if Fuse.left == -1:
        Fuse.action()
    return 1


fuse = partial(burn)


class Trap:
    def __del__(self):
        with suppress(Exception):
            burn()


def note(value):
    log.append(repr(value) if type(value) is not int else value & M64)
    return value


def peek():
    frame = sys._getframe(1)
    # A generator may be running as a finaliser, and those may miss compiled frames.
    caller = frame.f_code.co_flags & 0x20 or frame.f_back.f_code.co_name
    log.append((frame.f_code.co_name, frame.f_lineno, caller))
    return 1


def peek_at(name):
    value = sys._getframe(1).f_locals.get(name)
    return value if type(value) is int else 0


def rebind(name, value):
    globals()[name] = value


# Numbers and calls.


class Odd(int):
    def __add__(self, other):
        return 7

    __radd__ = __and__ = __add__


def descend(n, x):
    return x if n <= 0 else descend(n - 1, x + n) - 1


def small_function(a, b=2):
    return a - b


def small_transform(a, p, q):
    return q


def small_worker(a, xs, d):
    return a


def options(a, /, b=1, *, c=2):
    return a + 2 * b - c


def gather(*items, **named):
    return len(items) + sum(items) + named.get("c", 0)


def apply(function, value):
    return function(value)


def adder(n):
    def add(value):
        return value + n

    return add


def tally(total):
    def add(value):
        nonlocal total
        total += value & 7
        return total

    return add


def either(one, other, choice):
    if choice & 1:
        return one
    return other


# Objects.


class Tracked:
    def __init__(self, n):
        self.n = n

    def __del__(self):
        log.append(("freed", repr(self.n)))

    def __enter__(self):
        return self.n

    def __exit__(self, kind, error, traceback):
        log.append(("left", kind and kind.__name__))
        return kind is not None and issubclass(kind, ERRORS)


class Base:
    __slots__ = ()
    __match_args__ = ("x", "link")
    scale = 2

    def __init__(self, x, link=None):
        self.x = x
        self.link = link
        self.token = None

    def get(self):
        return self.x

    def small_method(self, a):
        return self.x - a

    def bump(self, step=1):
        self.x += step
        return self

    def plus(self, other):
        return type(self)(self.x + other.x, other.link)

    def last(self, depth):
        return self if depth == 0 or self.link is None else self.link.last(depth - 1)

    @property
    def double(self):
        return self.x * self.scale

    @double.setter
    def double(self, value):
        self.x = value // 2

    @classmethod
    def make(cls, x):
        return cls(x + cls.scale)

    @staticmethod
    def half(x):
        return x >> 1


class Operators(Base):
    __slots__ = ()

    def __add__(self, other):
        return type(self)(self.x + other.x) if isinstance(other, Base) else NotImplemented

    def __rsub__(self, other):
        return other - self.x

    def __imul__(self, other):
        self.x = self.x * other & 1023
        return self

    def __neg__(self):
        return type(self)(-self.x, self)

    def __lt__(self, other):
        return self.x < other.x

    def __len__(self):
        return self.x & 3

    def __getitem__(self, index):
        return (self.x, 5, -1)[index]

    def __setitem__(self, index, value):
        self.x = index + value

    def __contains__(self, value):
        return (value ^ self.x) & 1

    def __call__(self, value):
        return self.x ^ value


class Plain(Operators):
    pass


class Slotted(Operators):
    __slots__ = ("__weakref__", "link", "token", "x")


class Child(Plain):
    scale = 3

    def __init__(self, x, link=None):
        self.extra = 1
        super().__init__(x, link=link)

    def get(self):
        return super().get() + self.extra

    def __radd__(self, other):
        return other

    def __gt__(self, other):
        return self.x & 1

    def __bool__(self):
        return self.x > 0

    def __iter__(self):
        yield self.x
        yield self.extra


class Guarded(Plain):
    @property
    def x(self):
        return self.hidden

    @x.setter
    def x(self, value):
        self.hidden = value & 0xFFFF


class Late(Operators):
    link = token = None

    def __init__(self, x, link=None):
        if link is not None:
            self.link = link
        self.x = x


@dataclass
class Record(Operators):
    x: int
    link: object = None
    token: object = None

    def __eq__(self, other):
        return isinstance(other, Base) and self.x == other.x

    def __hash__(self):
        return 1


@dataclass(slots=True, eq=False, weakref_slot=True)
class Packed(Operators):
    x: int
    link: object = None
    token: object = None


class Mortal(Plain):
    def __del__(self):
        log.append(("died", repr(getattr(self, "x", None))))


class Hooked(Plain):
    def __getattr__(self, name):
        if name == "x":
            return 11
        raise AttributeError(name)

    def __setattr__(self, name, value):
        object.__setattr__(self, name, value)


class Stack:
    def __init__(self):
        self.items = []
        self.top = None

    def push(self, item):
        self.items.append(item)

    def cover(self, item):
        self.top = Plain(item, self.top)

    def __len__(self):
        return len(self.items)


@dataclass(frozen=True, order=True)
class Frozen:
    left: int
    right: int = 4


Pair = namedtuple("Pair", "left right", defaults=[4])


class Colour(Enum):
    RED, GREEN = 1, 2


class Level(IntEnum):
    LOW, HIGH = 1, 2


# Containers.


class Key:
    def __init__(self, n):
        self.n = n

    def __hash__(self):
        return self.n

    def __eq__(self, other):
        return self.n == (other.n if type(other) is Key else other)


class OddList(list):
    def __getitem__(self, index):
        return [1, 2, 3, 4] if type(index) is slice else 9

    def append(self, value):
        super().append(1)


class PlainList(list):
    pass


class OddDict(dict):
    def __missing__(self, key):
        return 6

    def __setitem__(self, key, value):
        super().__setitem__(key, value & 15)


class OddText(str):
    def __len__(self):
        return 2

    def upper(self):
        return "UP"


WORD = re.compile(r"[a-z]+|\d")


# Generators and exceptions.


def count_up(start, stop):
    while start < stop:
        yield start
        start += 1


def small_generator(a, b=2):
    yield a
    yield b


def evens(items):
    for item in items:
        if item & 1 == 0:
            yield item


def careful(n):
    held = Tracked(n)
    try:
        yield n
        yield held.n + 1
    finally:
        log.append("closed")


def running_total():
    total = 0
    while True:
        total += (yield total) or 1


class Countdown:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        return self

    def __next__(self):
        if self.n <= 0:
            raise StopIteration
        self.n -= 1
        return self.n


class Refusal(ValueError):
    def __init__(self, code):
        super().__init__("refused")
        self.code = code


def insist(value):
    if value % 3 == 0:
        raise Refusal(value)
    return value


@contextmanager
def managed(n):
    try:
        yield n
    except ERRORS:
        log.append("managed")
