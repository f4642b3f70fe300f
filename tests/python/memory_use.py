"""Checks that the JIT's memory stays flat. It prints the growth of each kind of work, and fails on a leak.

usage: memory_use.py CALLS FUNCTIONS
"""

import contextlib
import gc
import mmap
import sys

import ophid

SOURCE = """
class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

def half(n):
    return n / 2

def f(n, step):
    total, points = {0}, []
    for i in range(n):
        points.append(Point(half(i), (i, str(i))))
        total += step
    return total // (n - 1), points
"""
SMALL_SOURCE = "def f(n):\n total = 0\n for i in range(n): total += i * {0}\n return total, lambda: total"
# What the allocators hold back varies.
SLACK_BLOCKS = 200
SLACK_BYTES = 2 << 20


def usage():
    """Python's blocks, resident bytes, and executable bytes."""
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    while gc.collect():
        pass
    with open("/proc/self/statm") as statm, open("/proc/self/maps") as maps:
        spans = [line.split()[0].split("-") for line in maps if " r-xp " in line]
        code = sum(int(end, 16) - int(start, 16) for start, end in spans)
        return sys.getallocatedblocks(), int(statm.read().split()[1]) * mmap.PAGESIZE, code


def define(source, number, threshold):
    namespace = {}
    exec(compile(source.format(number), f"<function {number}>", "exec"), namespace)
    return ophid.jit(namespace["f"], threshold=threshold)


def calls():
    """Returns, exits and exceptions."""
    f = define(SOURCE, 0, 10)

    def work(number):
        with contextlib.suppress(ZeroDivisionError):
            f(1 if number % 50 == 0 else 3, step=[2**62, 0.5, 7][number % 3])
        assert number % 10_000 != 9999 or "left to CPython" not in str(ophid.explain(f))

    return work


def functions():
    def work(number):
        f = define(SMALL_SOURCE, number, None if number % 2 else 5)
        assert f(2000)[0] == 1999000 * number
        assert ophid.explain(f).compiles > 0

    return work


def is_flat(make, count, warm_up):
    work = make()
    for number in range(warm_up):
        work(number)
    before = usage()
    for number in range(warm_up, warm_up + count):
        work(number)
    blocks, resident, code = (now - then for now, then in zip(usage(), before, strict=True))
    print(f"{count} {make.__name__}: {blocks:+} blocks, {resident:+} bytes resident, {code:+} of code")
    return blocks < SLACK_BLOCKS and resident < SLACK_BYTES and code <= 0


if __name__ == "__main__":
    call_count, function_count = map(int, sys.argv[1:])
    results = is_flat(calls, call_count, 20_000), is_flat(functions, function_count, 6 + function_count // 20)
    sys.exit(0 if all(results) else "the memory in use has grown")
