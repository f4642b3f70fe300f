"""Small functions that between them use every construct of an ordinary function. Each takes a count."""

import contextlib
import math
import random
import threading
from dataclasses import dataclass

MASK = 2**64 - 1
LIMIT = 7
counter = 0


@dataclass
class Point:
    x: int
    y: int

    def shifted(self, by=1):
        return Point(self.x + by, self.y)


class Tagged(Point):
    def shifted(self, by=1):
        return super().shifted(by * 2)


class Gate:
    def __init__(self):
        self.log = []

    def __enter__(self):
        self.log.append("in")
        return len(self.log)

    def __exit__(self, *details):
        self.log.append(details)


def scale(x, factor=2, *, offset=0.5):
    return x * factor + offset


def split(x):
    if x % 3:
        return x // 3, x % 3
    return x, -1


def gather(first, *rest):
    return first + len(rest) + rest[-1]


def describe(*args, **options):
    return len(args), sorted(options.items())


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def nest(n):
    return [] if n == 0 else [nest(n - 1), repr(n)]


def use_while(n):
    total = i = 0
    while i < n:
        i += 1
        if i % 3 == 0:
            continue
        total += i
    return total


def use_nested_loops(n):
    total = 0
    for i in range(n):
        for j in range(4):
            for k in range(3):
                if j == 2 and k == 1:
                    break
                total += i * j - k
            else:
                total += 1
    return total


def use_short_circuits(n):
    found = []
    for i in range(n):
        value = None if i % 2 else i
        found.append(
            ((i % 3 and i % 5) or "neither", value is None, value is not None, not i % 4, 2 < i % 9 < 6)
        )
    return found


def use_swaps(n):
    a, b, c, d = 1, 2.5, "c", None
    for _ in range(n):
        a, b, c, d = b, c, d, a
    return a, b, c, d


def use_deletion(n):
    total = 0
    for i in range(n):
        box = [i, i, i]
        del box[0]
        total += len(box)
        del box
    return total


def use_defaults_and_keywords(n):
    total = 0.0
    for i in range(n):
        total += scale(i) + scale(i, 3) + scale(factor=4, x=i) + scale(i, offset=1.5) + gather(i, 1, 2)
    return total


def use_returned_tuples(n):
    total = 0
    for i in range(n):
        quotient, remainder = split(i)
        total += quotient * remainder
    return total


def use_recursion(n):
    total = 0
    for i in range(n):
        total += fibonacci(i % 8) + is_even(i % 6) + len(nest(i % 3))
    return total


def use_star_calls(n):
    found = []
    for i in range(n):
        found.append(describe(*(i, i)))
        found.append(describe(i, *[1, 2], a=1, b=i))
        found.append(sorted([3, i, 1], reverse=True))
    return found


def use_methods(n):
    point, other = Point(0, 0), Tagged(0, 0)
    bound = point.shifted
    for i in range(n):
        point = point.shifted(i)
        other.y += other.shifted().x + bound(by=i).x
        point.extra = i
        del point.extra
    return point, other


def use_builtin_methods(n):
    words, counts = [], {}
    for i in range(n):
        words.append(str(i % 5).upper())
        counts[words[-1]] = counts.get(words[-1], 0) + i.bit_length()
    return "-".join(words), counts


def use_bound_builtins(n):
    found, generator = [], random.Random(1)
    append, draw, root = found.append, generator.random, math.sqrt
    for i in range(n):
        append(root(i) + draw())
    return found


def use_displays(n):
    found = []
    for i in range(n):
        pair = [i, i + 1]
        found.append(({i, 1}, {"a": i, "b": 2}, {i: 1}, {}, [*pair, 0], (*pair,), {*pair}, {1: i}, [1, 2, 3]))
    return found


def use_slices(n):
    items, found = list(range(10)), []
    for i in range(n):
        items[1:3] = [i, -i]
        found.append((items[2:5], items[::-3], "abcdef"[i % 4 :], i in items, i not in (1, 2)))
    return found


def use_unpacking(n):
    found = []
    for i in range(n):
        first, *middle, last = range(i % 3 + 2)
        a, b = {i: 1, -1: 2}
        (c, d), e = "xy", [i]
        found.append((first, middle, last, a, b, c, d, e))
    return found


def use_formatting(n):
    text = ""
    for i in range(n):
        text += f"{i} {i / 3:.2f} {'é'!a} {str(i)!r:>6} {Point(i, i)}" + ";"
    return text


def use_comprehensions(n):
    found = []
    for i in range(n):
        found.append([x * i for x in range(4) if x != 2])
        found.append(({x % 2 for x in (1, 2, 3)}, {x: y for x in "ab" for y in range(2)}))
        found.append(sum(x + i for x in range(3)))
    return found


def use_closures(n):
    total = 0

    def add(amount):
        nonlocal total
        total += amount

    for i in range(n):
        add(i)

        def later(x: int, y=i, *, z=1) -> int:
            return x + y + z + total

        add(later(1) % 5)
    return total


def use_globals(n):
    global counter
    counter = 0
    for i in range(n):
        counter += LIMIT + (i * 0x9E3779B97F4A7C15 & MASK) % 3 + math.floor(math.pi)
    return counter


def use_imports(n):
    total = 0.0
    for i in range(n):
        import math
        from os.path import sep

        total += math.sqrt(i) + len(sep)
    return total


def use_with(n):
    gate, lock, total = Gate(), threading.Lock(), 0
    for _ in range(n):
        with gate as count, lock, contextlib.nullcontext(1) as one:
            total += count + one
    return total, gate.log


def use_try(n):
    total = 0
    for i in range(n):
        try:
            assert i >= 0
            total += 10 // (i + 1)
        except ZeroDivisionError:
            total = -1
        finally:
            total += 1
    return total


def use_match(n):
    subjects, found = [1, "two", (3, 4), [5, 6, 7], {"k": 8}, Point(9, 0), None], []
    for i in range(n):
        match subjects[i % 7]:
            case 1 | "two":
                found.append("literal")
            case (a, b):
                found.append(a + b)
            case [a, *rest]:
                found.append(rest)
            case {"k": a, **others}:
                found.append((a, others))
            case Point(a, y=0):
                found.append(a)
            case _:
                found.append("other")
    return found


def use_other_iterators(n):
    found = []
    for i in range(n):
        for key, value in {"a": i}.items():
            found.append((key, value))
        shared = iter([1, 2, 3, 4])
        for item in shared:
            found.append(item + next(shared))
    return found


def use_generic_operators(n):
    found = []
    for i in range(n):
        z, items = complex(i, 1), [i]
        items += [1]
        found.append((-z, +z, z**2, z == 1, items * 2, "a" < str(i), {1} | {i}, not items, z is z))
    return found


def use_class_definitions(n):
    total = 0
    for i in range(n):

        class Local:
            size = i

        total += Local.size
    return total


CONSTRUCTS = [function for name, function in list(globals().items()) if name.startswith("use_")]
