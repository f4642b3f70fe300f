"""A short seeded slice of each campaign, and the machinery that runs them."""

import json
import os
import sys

import pytest
from campaigns import SKIPPED, csmith, ir, reader, reduction
from support import tools
from support.random_ir import Program

from ophid.driver.options import Options
from ophid.errors import Error
from ophid.ir import ops
from ophid.llvm.reader import read_module

SEEDS = 8


@pytest.mark.parametrize("way", ir.WAYS)
def test_every_way_agrees_with_the_interpreter(way):
    first = list(ir.WAYS).index(way) * SEEDS
    assert ir.differences(way, [Program(seed) for seed in range(first, first + SEEDS)]) == [None] * SEEDS


@pytest.mark.parametrize("first", [1, 5])
def test_csmith_programs_do_what_gcc_makes_them_do(first):
    outcomes = csmith.check(range(first, first + 4))
    assert set(outcomes) - {SKIPPED} == {None}


def test_mutants_are_valid_or_refused():
    assert reader.check(range(600)) == [None] * 600


def test_some_mutants_are_accepted_and_some_refused():
    def is_accepted(seed):
        try:
            return read_module(reader.mutant(seed)) is not None
        except Error:
            return False

    assert {is_accepted(seed) for seed in range(100)} == {True, False}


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
    table = {op for op in vars(ops).values() if isinstance(op, ops.Op) and not op.traits & ops.ON_LANES}
    assert table - used - not_instructions - left_out <= {ops.INTTOPTR, ops.SMULH}


def test_shrinking_keeps_the_failure_and_little_else():
    program = next(
        each for each in map(Program, range(50)) if "urem i16" in each.text and len(each.keys) > 100
    )
    small = ir.smallest(program.seed, lambda each: "urem i16" in each.text)
    assert "urem i16" in small.text
    assert len(small.keys) <= 4
    assert len(ir.reference(small.seed, small.dropped)) == len(small.calls)


def test_bisecting_names_the_step():
    text = """
        define i32 @f(i32 %x, i32 %y) {
          %same = add i32 %y, 0
          %product = mul i32 %x, 8
          %sum = xor i32 %same, %product
          ret i32 %sum
        }"""
    culprit = reduction.blame(lambda options: ("shl" in ir.optimized(text, options), options.tally))
    step = culprit.split()[-1]
    assert "shl" not in ir.optimized(text, Options(disable=frozenset([step])))


def test_a_crash_or_a_hang_is_an_outcome():
    with pytest.raises(reduction.Died, match="status -6"):
        reduction.in_child(os.abort, seconds=60)
    with pytest.raises(reduction.Died, match="no answer"):
        reduction.in_child(sum, range(2**60), seconds=1)


def test_a_campaign_resumes(tmp_path):
    (tmp_path / "reader.jsonl").write_text('[0, null]\n[1, "it failed"]\n[2, nu')
    command = [sys.executable, "-m", "campaigns", "reader", "--count", 4, "--output", tmp_path]
    assert "4 passed" in tools.run(*command, cwd=tools.ROOT / "tests").stdout
    added = (tmp_path / "reader.jsonl").read_text().splitlines()[3:]
    assert [json.loads(line) for line in added] == [[1, None], [2, None], [3, None]]
