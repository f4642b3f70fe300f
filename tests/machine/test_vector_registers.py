"""More vectors than registers, shuffled round a loop and kept over calls, against the interpreter."""

import random

import pytest
from support import tools
from support.random_dense_c import UNITS, execute

from ophid.driver.codegen import generate
from ophid.driver.options import Options
from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.interpreter import Interpreter
from ophid.ir.module import Module
from ophid.ir.signature import plain_signature
from ophid.ir.types import F64, I32, I64, V128, VOID
from ophid.ir.vectors import lanes
from ophid.link.elf import write_object
from ophid.targets import find_target

SEEDS = range(6)
ARGUMENTS = 10  # Two more than go in registers.
MIX = f"""
#include <stdio.h>
typedef unsigned lanes __attribute__((vector_size(16)));
lanes mix({", ".join(f"lanes v{index}" for index in range(ARGUMENTS))}) {{
#ifdef __aarch64__
    __asm__ volatile("movi v8.16b, 1; movi v9.16b, 2; movi v15.16b, 3" ::: "v8", "v9", "v15");
#endif
    return v0 ^ v7 ^ v8 ^ v9;
}}
"""


def build(module, name, seed, vector):
    rng = random.Random(seed)
    fn = Function(name, plain_signature(I64, [I64]))
    module.add(fn)
    out, loop, done = Emitter(fn, fn.begin()), fn.new_block(), fn.new_block()
    types = [vector] * rng.choice([5, 20, 40]) + [V128] * 3 + [F64] * rng.choice([2, 20])
    starts = [fn.const(each, rng.getrandbits(each.bits - 2)) for each in types]
    out.jump(loop)
    out.enter(loop)
    count, phis = fn.new_phi(loop, I64), [fn.new_phi(loop, each) for each in types]
    values = phis.copy()
    for _ in range(len(types) // 3):
        index = rng.choice([index for index, each in enumerate(types) if each.is_vector])
        alike = [each for each in values if each.type is types[index]]
        form, args = rng.random(), [values[index], rng.choice(alike)]
        if form < 0.3 and types[index] is V128:
            mix = module.declare("mix", plain_signature(V128, [V128] * ARGUMENTS))
            values[index] = out.call(fn.address(mix), mix.signature, rng.choices(alike, k=ARGUMENTS))
        elif form < 0.4:
            is_odd = out.binary(ops.NE, out.binary(ops.AND, count, fn.const(I64, 1)), fn.const(I64, 0))
            values[index] = out.pure(ops.SELECT, types[index], [is_odd, *args])
        elif form < 0.5:
            out.emit(ops.END_VECTORS, VOID, [])
        else:
            values[index] = out.pure(ops.LANEWISE, types[index], args, 0, 0, lanes(ops.SUB, I32))
    left = out.binary(ops.SUB, count, fn.const(I64, 1))
    out.branch(out.binary(ops.NE, left, fn.const(I64, 0)), loop, done)
    shuffled = rng.sample(values, len(values))
    for phi, start in zip([count, *phis], [fn.params[0], *starts], strict=True):
        following = left if phi is count else next(each for each in shuffled if each.type is phi.type)
        shuffled = [each for each in shuffled if each is not following]
        phi.add_arg(start)
        phi.add_arg(following if phi is count or rng.random() < 0.9 else start)
    out.enter(done)
    total = fn.const(I64, 0)
    for value in values:
        for index in range(value.type.bits // 64):
            word = out.pure(ops.LANE if value.type.is_vector else ops.BITCAST, I64, [value], 0, index)
            total = out.binary(ops.ADD, out.binary(ops.MUL, total, fn.const(I64, 31)), word)
    out.ret([total])


@pytest.mark.parametrize("unit", UNITS)
def test_vectors_survive_spills_shuffles_and_calls(unit, tmp_path):
    cpu, march = UNITS[unit]
    target, module = find_target(cpu).tuned(march), Module("test")
    for seed in SEEDS:
        build(module, f"f{seed}", seed, target.vector_unit().vector)
    interpreter = Interpreter(module, {"mix": lambda *args: args[0] ^ args[7] ^ args[8] ^ args[9]})
    expected = [interpreter.call(f"f{seed}", [5]) for seed in SEEDS]
    code = write_object(generate(module, target, Options(verify=True), False))
    calls = "".join(f'long f{seed}(long); printf("%ld ", f{seed}(5));' for seed in SEEDS)
    program = tools.link(cpu, [f"{MIX} int main(void) {{ {calls} }}", code], tmp_path)
    assert [int(word) for word in execute(unit, program).stdout.split()] == expected
