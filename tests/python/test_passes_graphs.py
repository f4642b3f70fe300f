"""Random programs that make, share, relink and drop small objects, against what CPython makes of them."""

import gc
import os
import random

import pytest

import ophid
from ophid.python.runtime import forcing

FIRST, LAST = map(int, os.environ.get("OPHID_GRAPH_SEEDS", "0 4").split())

PRELUDE = """
class V:
    def __init__(self, x, p):
        self.x = x
        self.p = p
        self.token = None
    def plus(self, other):
        return V(self.x + other.x, other.p)
class S:
    __slots__ = ("token", "p", "x")
    __init__, plus = V.__init__, V.plus
def either(one, other, i):
    if i & 2:
        return one
    return other
def last(node, depth):
    return node if depth == 0 or node.p is None else last(node.p, depth - 1)
"""
NAMES = "abcd"


def expression(rng, class_):
    one, other = rng.choice(NAMES), rng.choice(NAMES)
    number = rng.choice(["i * 0.5", "1.5", f"{one}.x + 1.0", f"{other}.x"])
    fresh = f"{class_}({number}, {rng.choice([one, 'None', 'None', f'{class_}(2.5, None)'])})"
    shared = [one, f"either({one}, {fresh}, i)", f"({one}, {fresh})[1]", f"[{one}, {other}][-1]"]
    rare = [f"{one}.plus({other})", "heap[-1]", f"last({one}, 3)", f"({one}.p or {other})"]
    return rng.choice([fresh] * 6 + shared + rare)


def statements(rng, class_, depth):
    lines = []
    for _ in range(rng.randint(1, 7 - 2 * depth)):
        one, other, value = rng.choice(NAMES), rng.choice(NAMES), expression(rng, class_)
        if depth < 2 and rng.random() < 0.25:
            head = rng.choice([f"if i % {rng.randint(2, 4)}:", "if i & 1:", f"for j{depth} in range(i & 3):"])
            lines += [head, *["    " + line for line in statements(rng, class_, depth + 1)]]
            if head.startswith("if") and rng.random() < 0.5:
                lines += ["else:", *["    " + line for line in statements(rng, class_, depth + 1)]]
            continue
        plain = [f"{one}, {other} = {other}, {one}", f"{one}.x += 0.25", f"s += {one}.x + ({one} is {other})"]
        linking = [f"{one}.p = {value}", f"{one}.p = None", f"pair = ({one}, {value})", f"{one} = pair[1]"]
        mortal = [f"{one}.token = tokens.pop()", f"{one}.token = {other}.token", "log.append(s)"]
        escaping = [
            f"heap[0] = {value}",
            f"heap[-1].p = {one}",
            f"s += len(repr({one}.x))",
            "s += 1 / (i - stop)",
        ]
        lines.append(rng.choice([f"{one} = {value}"] * 6 + plain + linking + mortal * 2 + escaping))
    return lines


def program(seed):
    rng = random.Random(seed)
    class_ = rng.choice("VS")
    lines = [f"{name} = {rng.choice([f'{class_}(0.5, None)'] * 3 + ['heap[0]'])}" for name in NAMES]
    lines += ["s, pair = 0.0, (None, heap[0])", "for i in range(n):"]
    lines += ["    " + line for line in statements(rng, class_, 0) + statements(rng, class_, 0)]
    lines.append(f"return s, {', '.join(rng.sample(NAMES, rng.randint(0, 3)))}")
    body = "".join(f"    {line}\n" for line in lines)
    return f"{PRELUDE}Node = {class_}\ndef f(n, stop, heap, tokens, log):\n{body}"


class Token:
    def __init__(self, log, number):
        self.log, self.number = log, number

    def __del__(self):
        self.log.append(self.number)


def shape_of(roots):
    numbers, found, pending = {}, [], list(roots)
    while pending:
        node = pending.pop()
        if not hasattr(node, "p"):
            found.append(getattr(node, "number", node))
        elif id(node) in numbers:
            found.append(f"#{numbers[id(node)]}")
        else:
            numbers[id(node)] = len(numbers)
            pending += [node.x, node.token, node.p]
    return found


def observe(namespace, n, stop):
    log = []
    heap = [namespace["Node"](1.0, None), namespace["Node"](2.0, None)]
    tokens = [Token(log, number) for number in range(60 * n)]
    try:
        result = namespace["f"](n, stop, heap, tokens, log)
    except ZeroDivisionError as error:
        left = error.__traceback__.tb_next.tb_frame.f_locals
        result = [*[left[name] for name in NAMES], *left["pair"]]
        del left
    seen = shape_of([*result, *heap])
    del result, heap
    return seen, log.copy()


@pytest.mark.parametrize("seed", range(FIRST, LAST))
def test_random_object_graph(seed):
    source = program(seed)
    plain, marked = {}, {}
    exec(source, plain)
    exec(source, marked)
    ophid.jit(marked["f"], threshold=(30, 100)[seed & 1])
    gc.disable()  # Or tokens in cycles would die at differing times.
    try:
        with forcing.enabled():
            calls = [(12, -1, 0)] * 12 + [(8, stop, 0) for stop in (0, 3, 6)]
            for n, stop, guards in calls + [(6, -1, count * count // 4 + count) for count in range(1, 30)]:
                forcing.fail_after(guards)
                assert observe(marked, n, stop) == observe(plain, n, stop), f"{n, stop, guards}\n{source}"
    finally:
        forcing.fail_after(0)
        gc.enable()
    assert ophid.explain(marked["f"]).compiles > 0
