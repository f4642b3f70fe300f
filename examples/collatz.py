"""Ordinary Python, with no mention of ophid. Try it with `python`, and then with `ophid run`."""

import sys
import time


def steps_to_one(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def longest_below(limit):
    best = most = 0
    for start in range(1, limit):
        steps = steps_to_one(start)
        if steps > most:
            best, most = start, steps
    return best, most


if __name__ == "__main__":
    limit = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
    began = time.perf_counter()
    best, most = longest_below(limit)
    print(f"Below {limit}, {best} takes the most steps: {most}. ({time.perf_counter() - began:.2f} s)")
