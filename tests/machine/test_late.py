"""Transactions on the SSA view of allocated code, and the verifier that compares it with a fresh one."""

import itertools
import random

import pytest
from support import tools
from support.random_ir import Program

from ophid.link.image import Image
from ophid.llvm.reader import read_module
from ophid.machine.assembler import Output
from ophid.machine.backend import Backend
from ophid.machine.copies import declare_library
from ophid.machine.late.changes import Change, Transaction
from ophid.machine.late.verifier import kept_across_calls, verify_calls, verify_view
from ophid.machine.ops import INVOKE, MOVE
from ophid.targets import find_target


def allocated(cpu, seed):
    target, module = find_target(cpu), read_module(Program(seed).text)
    declare_library(module)
    fn = max(module.functions(), key=lambda each: each.value_count)
    backend = Backend(module, fn, target, Output(Image("test", target.architecture), False), True, True)
    backend.lower()
    backend.select()
    backend.allocate()
    return backend


def listing(fn):
    return [(v.id, v.op, v.place, v.places.copy()) for block in fn.blocks for v in block.instructions()]


@pytest.mark.parametrize("cpu", tools.CPUS)
@pytest.mark.parametrize("seed", range(3))
def test_a_move_of_an_instruction_commits_whole_or_leaves_nothing(cpu, seed):
    backend, rng = allocated(cpu, seed), random.Random(seed)
    view = backend.view()
    outcomes = set()
    for _ in range(60):
        chain = rng.choice([chain for chain in view.chains if len(chain.steps) > 12])
        start = rng.randrange(1, len(chain.steps) - 5)
        step, anchor = rng.sample(chain.steps[start : start + 5], 2)
        ends = [each.instruction for each in (step, anchor)]
        if step.block is not anchor.block or any(v is None or v.next is None or v.op is INVOKE for v in ends):
            continue
        low, high = sorted([step.position, anchor.position])
        crossed = chain.steps[low + 1 : high]
        before = listing(backend.fn)
        sources = {use.resource: use for use in step.uses if use.resource < 30}
        change = Change(step)
        change.position = anchor.position
        transaction = Transaction(backend.target, chain, [change])
        is_valid = transaction.is_valid()
        assert listing(backend.fn) == before
        outcomes.add(is_valid)
        if is_valid:
            transaction.commit()
            assert step.instruction.prev is anchor.instruction
            assert not any(each.instruction is not None and each.instruction.op is INVOKE for each in crossed)
            assert all(step.source(resource) is use for resource, use in sources.items())
            verify_view(view, backend.view())
    assert outcomes == {False, True}


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_the_verifier_notices_an_edit_behind_the_view(cpu):
    backend = allocated(cpu, 0)
    view = backend.view()
    moves = [v for block in backend.fn.blocks for v in block.instructions() if v.op is MOVE]
    move = next(v for v in moves if 0 <= v.place < 32)
    move.place ^= 1
    with pytest.raises(AssertionError, match=r"stale|wrong"):
        verify_view(view, backend.view())


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_the_verifier_notices_a_register_that_a_call_clobbers(cpu):
    backend = allocated(cpu, 0)
    checked, clobbered = kept_across_calls(backend.view()), backend.target.registers.clobbered_by_calls
    verify_calls(checked, backend.view())
    call, reload = next(
        (call, reload)
        for block in backend.fn.blocks
        for call, reload in itertools.combinations(block.instructions(), 2)
        if call.op is INVOKE and reload.op is MOVE and reload.place in clobbered
    )
    reload.unlink()
    reload.place_before(call)
    with pytest.raises(AssertionError, match="kept across the call"):
        verify_calls(checked, backend.view())


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_nothing_rises_above_the_call_just_before_it(cpu):
    tried = 0
    for seed in range(3):
        backend = allocated(cpu, seed)
        for chain in backend.view().chains:
            for above, call, below in zip(chain.steps, chain.steps[1:], chain.steps[2:], strict=False):
                if all(step.instruction for step in (above, call, below)) and call.instruction.op is INVOKE:
                    change = Change(below)
                    change.position = above.position
                    assert not Transaction(backend.target, chain, [change]).is_valid()
                    tried += 1
    assert tried > 0
