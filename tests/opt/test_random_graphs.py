"""Random control flow, irreducible too, over slots that are accessed in every overlapping way."""

import random

import pytest

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module, pass_names
from ophid.ir import ops
from ophid.ir.cfg import remove_unreachable
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.interpreter import Interpreter
from ophid.ir.module import Module
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import INTERNAL
from ophid.ir.types import I8, I16, I32, I64, VOID

SIZE = 16
FUEL = 12


class Body:
    def __init__(self, rng, fn, callees):
        self.rng, self.fn, self.callees = rng, fn, callees
        self.out = out = Emitter(fn, fn.begin())
        self.structs = [out.slot(SIZE, 8) for _ in range(2)]
        self.variables = [out.slot(8, 8) for _ in range(3)]
        fuel = out.slot(8, 8)
        for slot in self.structs:
            out.emit(ops.MEMSET, VOID, [slot, out.pure(ops.TRUNC, I8, [fn.params[0]]), self.number(SIZE)])
        for slot in self.variables:
            out.store(slot, rng.choice([fn.params[0], self.number(0)]), 8)
        out.store(fuel, self.number(rng.choice([3, FUEL])), 8)
        blocks = [fn.new_block() for _ in range(rng.randint(2, 10))]
        gates = [fn.new_block() for _ in blocks]  # Going backward burns fuel.
        done = fn.new_block()
        out.jump(blocks[0])
        for index, block in enumerate(blocks):
            out.enter(gates[index])
            left = out.binary(ops.SUB, out.load(I64, fuel, 8), self.number(1))
            out.store(fuel, left, 8)
            out.branch(out.binary(ops.SGT, left, self.number(0)), block, done)
            out.enter(block)
            for _ in range(rng.choice([0, 0, 1, 1, 3])):
                self.statement()
            self.leave([*blocks, done, done][index + 1 : index + 4] * 3 + rng.sample(gates, 2))
        out.enter(done)
        result = self.number(0)
        for slot in self.variables + self.structs + [out.offset(self.structs[0], 8)]:
            result = out.binary(ops.ADD, out.binary(ops.MUL, result, self.number(31)), out.load(I64, slot, 8))
        out.ret([result])
        remove_unreachable(fn)

    def number(self, number):
        return self.fn.const(I64, number)

    def read(self):
        return self.out.load(I64, self.rng.choice(self.variables), 8)

    def place(self, size):
        return self.out.offset(self.rng.choice(self.structs), self.rng.randrange(0, SIZE - size + 1, 2))

    def statement(self):
        rng, out = self.rng, self.out
        kind, type_, variable = rng.randrange(8), rng.choice([I8, I16, I32]), rng.choice(self.variables)
        if kind == 0:
            out.store(self.place(type_.size), out.pure(ops.TRUNC, type_, [self.read()]), 1)
        elif kind == 1:
            out.store(variable, out.pure(ops.ZEXT, I64, [out.load(type_, self.place(type_.size), 1)]), 8)
        elif kind == 2:
            size = rng.randrange(SIZE)
            out.emit(ops.MEMMOVE, VOID, [self.place(size), self.place(size), self.number(size)])
        elif kind == 3 and self.callees:
            callee = rng.choice(self.callees)
            out.store(variable, out.call(self.fn.address(callee), callee.signature, [self.read()]), 8)
        elif kind <= 5:
            out.store(variable, self.number(rng.randrange(3)), 8)
        else:
            other = rng.choice([self.read(), self.number(1)])
            out.store(variable, out.binary(rng.choice([ops.ADD, ops.XOR]), self.read(), other), 8)

    def leave(self, targets):
        rng, out = self.rng, self.out
        kind = rng.randrange(5)
        if kind <= 1:
            out.jump(rng.choice(targets))
        elif kind <= 3:
            test = out.binary(rng.choice([ops.EQ, ops.ULT]), self.read(), self.number(rng.randrange(3)))
            out.branch(test, rng.choice(targets), rng.choice(targets))
        else:
            out.emit(ops.SWITCH, VOID, [self.read()])
            for case in range(rng.randint(1, 4)):
                out.block.connect(rng.choice(targets)).case = case - 1


def random_module(rng):
    module = Module("random")
    for name in ("g", "f"):
        fn = Function(name, plain_signature(I64, [I64]))
        Body(rng, fn, module.functions())
        module.add(fn)
    module.symbols["g"].linkage = INTERNAL
    return module


def results(module):
    return [Interpreter(module).call("f", [number]) for number in (0, 1, 2, 0x0123456789ABCDEF)]


def check(seed, shuffled):
    rng = random.Random(seed)
    module = random_module(rng)
    expected = results(module)
    passes = ["slots", *rng.choices(pass_names(), k=10)] if shuffled else None
    optimize_module(module, Options(passes=passes, verify=True))
    assert results(module) == expected, (seed, passes)


@pytest.mark.parametrize("shuffled", [False, True])
def test_results_are_unchanged(shuffled):
    for seed in range(120):
        check(seed, shuffled)
