"""A short run of `fuzz.py`, which also shrinks what fails."""

import fuzz
import pytest
from support.random_ir import Program

from ophid.ir import ops
from ophid.llvm.reader import read_module

SEEDS = 8


@pytest.mark.parametrize("way", fuzz.WAYS)
def test_every_way_agrees_with_the_interpreter(way):
    first = list(fuzz.WAYS).index(way) * SEEDS
    found = fuzz.differences(way, [Program(seed) for seed in range(first, first + SEEDS)])
    assert not found, (
        f"python tests/fuzz.py --ways {way} --count 1 --seed {found[0][0].seed}\n{found[0][1][-1]}"
    )


def test_the_programs_use_nearly_every_operation():
    used = set()
    for seed in range(60):
        for fn in read_module(Program(seed).text).functions():
            used |= {value.op for block in fn.blocks for value in block.phis + block.instructions()}
    not_instructions = {ops.CONST, ops.ADDR, ops.UNDEF, ops.PARAM, ops.DELETED}
    left_out = {
        ops.OPAQUE,
        ops.BARRIER,
        ops.THREAD_ADDR,
        ops.VA_START,
        ops.VA_COPY,
        ops.TRAP,
        ops.UNREACHABLE,
    }
    table = {op for op in vars(ops).values() if isinstance(op, ops.Op)}
    assert table - used - not_instructions - left_out <= {ops.INTTOPTR, ops.SMULH}


def test_shrinking_keeps_the_failure_and_little_else():
    program = next(
        each for each in map(Program, range(50)) if "urem i16" in each.text and len(each.keys) > 100
    )
    small = fuzz.shrink(program, lambda each: "urem i16" in each.text)
    assert "urem i16" in small.text
    assert len(small.keys) <= 4
    assert len(fuzz.reference(small.seed, small.dropped)) == len(small.calls)
