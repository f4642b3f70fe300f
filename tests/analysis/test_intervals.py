"""Ranges must hold every result that the opcode table gives, through chains of operations too."""

import random

import pytest

from ophid.analysis.interval_arithmetic import binary_result, unary_result
from ophid.analysis.intervals import WHOLE, Range, refined, widened
from ophid.analysis.orders import orders_between, outcome
from ophid.ir import ops
from ophid.ir.bits import wrap
from ophid.ir.fold_integers import evaluate
from ophid.ir.types import I1, I8, I32, I64

BINARY = [op for op in ops.OPS if op.shape == "I I -> I"]
UNARY = [ops.ABS, ops.CTLZ, ops.CTTZ, ops.CTPOP]
COMPARES = [op for op in ops.OPS if op.shape == "S S -> i1"]
WRAPPING = [ops.ADD, ops.SUB, ops.MUL, ops.SHL]


def check(known, numbers, type_):
    assert WHOLE[type_.index].low <= known.low <= known.high <= WHOLE[type_.index].high
    for number in numbers:
        assert known.covers(Range(number, number)), (known, number)


def fresh(rng, type_):
    """A range, and some of its members."""
    centre = rng.choice([0, 0, 4, 1 << type_.bits - 1, 1 << rng.randrange(type_.bits), rng.getrandbits(64)])
    spread = rng.choice([0, 1, 3, 9, 1 << type_.bits])
    numbers = [wrap(centre + rng.randint(-spread, spread), type_.bits) for _ in range(4)]
    known = Range(numbers[0], numbers[0])
    for number in numbers:
        known = known.join(Range(number, number))
    return WHOLE[type_.index] if rng.random() < 0.1 else known, numbers


def step(rng, type_, a, xs, b, ys):
    bits, kind = type_.bits, rng.random()
    if kind < 0.65:
        op = rng.choice(BINARY)
        is_nsw = op in WRAPPING and rng.random() < 0.5
        pairs = [(x, y) for x in xs for y in ys if evaluate(op, x, y, bits) is not None]
        results = [(wrap(evaluate(op, x, y, bits), bits), x, y) for x, y in pairs]
        kept = [n for n, x, y in results if not is_nsw or n == evaluate(op, x, y, bits)]
        return binary_result(op, a, b, type_, is_nsw), kept
    if kind < 0.7:
        op = rng.choice(UNARY)
        return unary_result(op, a, type_, type_), [wrap(evaluate(op, x, 0, bits), bits) for x in xs]
    if kind < 0.8 and bits > 8:
        op, narrow = rng.choice([ops.ZEXT, ops.SEXT]), unary_result(ops.TRUNC, a, type_, I8)
        return unary_result(op, narrow, I8, type_), [evaluate(op, wrap(x, 8), 0, 8) for x in xs]
    if kind < 0.85:
        return widened(a, b, type_), xs + ys
    op = rng.choice(COMPARES)
    check(outcome(op, orders_between(a, b)), [-evaluate(op, x, y, bits) for x in xs for y in ys], I1)
    return refined(a, op, b, type_), [x for x in xs if any(evaluate(op, x, y, bits) for y in ys)]


@pytest.mark.parametrize("type_", [I1, I8, I32, I64], ids=str)
def test_no_result_is_left_out(type_):
    rng = random.Random(type_.bits)
    for _ in range(600):
        pool = [fresh(rng, type_) for _ in range(3)]
        for _ in range(12):
            known, numbers = step(rng, type_, *rng.choice(pool), *rng.choice(pool))
            check(known, numbers, type_)
            if numbers:
                pool.append((known, [min(numbers), max(numbers), *rng.choices(numbers, k=2)]))
