"""The allocator under full pressure, its parallel moves, and whether its checker notices wrong work."""

import random

import pytest
from support import tools
from support.execution import Job, run_as_objects

from ophid.ir.function import Function
from ophid.ir.ops import UNREACHABLE
from ophid.ir.signature import plain_signature
from ophid.ir.types import I64, VOID
from ophid.link.image import Image
from ophid.llvm.reader import read_module
from ophid.machine.allocation.checker import AllocationError, check_allocation
from ophid.machine.allocation.moves import ParallelMove
from ophid.machine.assembler import Output
from ophid.machine.backend import Backend
from ophid.machine.frame import Frame
from ophid.machine.ops import MOVE
from ophid.machine.registers import FIRST_SLOT, NO_PLACE, masks_of
from ophid.targets import find_target

COUNT = 45  # Of each bank: more than either CPU has registers.
TRIPS = 7


def shuffling_loop(seed, calls):
    """A loop whose phis permute integers and doubles on each trip, and what it must return."""
    rng = random.Random(seed)
    sources = rng.sample(range(COUNT), COUNT)
    if seed == 0:
        sources = [index ^ 1 if index < COUNT - 1 else index for index in range(COUNT)]  # Only swaps.
    bumped = rng.sample(range(COUNT), 20)
    lines = ["define void @pause() noinline {", 'call void asm sideeffect "", ""()', "ret void", "}"]
    lines += ["define i64 @shuffle(i64 %trips) {", "entry:", "br label %loop", "loop:"]
    lines.append("%n = phi i64 [1, %entry], [%next, %loop]")
    for index, source in enumerate(sources):
        mark = "b" if source in bumped else ""
        lines.append(f"%i{index} = phi i64 [{index << 33}, %entry], [%i{mark}{source}, %loop]")
        lines.append(f"%f{index} = phi double [{index}.0, %entry], [%f{mark}{source}, %loop]")
    for index in bumped:
        lines += [f"%ib{index} = add i64 %i{index}, %n", f"%fb{index} = fadd double %f{index}, 2.0"]
    if calls:
        lines.append("call void @pause()")
    lines += ["%next = add i64 %n, 1", "%more = icmp sle i64 %next, %trips"]
    lines += ["br i1 %more, label %loop, label %done", "done:", "%sum0 = add i64 0, 0"]
    for index in range(COUNT):
        lines += [
            f"%whole{index} = fptosi double %f{index} to i64",
            f"%both{index} = xor i64 %whole{index}, %i{index}",
            f"%scaled{index} = mul i64 %sum{index}, 31",
            f"%sum{index + 1} = add i64 %scaled{index}, %both{index}",
        ]
    lines += [f"ret i64 %sum{COUNT}", "}"]

    ints, floats = [index << 33 for index in range(COUNT)], list(range(COUNT))
    for trip in range(1, TRIPS):
        ints = [ints[source] + trip * (source in bumped) for source in sources]
        floats = [floats[source] + 2 * (source in bumped) for source in sources]
    total = 0
    for one, other in zip(ints, floats, strict=True):
        total = (total * 31 + (one ^ other) + 2**63) % 2**64 - 2**63
    return "\n".join(lines), total


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_loops_that_permute_more_values_than_there_are_registers(cpu, tmp_path):
    cases = [
        (*shuffling_loop(seed, calls), level) for seed in range(3) for calls in (0, 1) for level in (0, 2)
    ]
    jobs = [Job(text, [("shuffle", [TRIPS])], level) for text, _, level in cases]
    assert run_as_objects(cpu, jobs, tmp_path) == [[total] for _, total, _ in cases]


@pytest.mark.parametrize("cpu", tools.CPUS)
@pytest.mark.parametrize("has_spare", [False, True])
def test_parallel_moves_read_everything_before_they_write(cpu, has_spare):
    registers = find_target(cpu).registers
    rng = random.Random(1)
    for _ in range(300):
        fn, frame = Function("f", plain_signature(VOID, [])), Frame()
        end = fn.new_value(UNREACHABLE, VOID, [])
        fn.begin().append(end)
        usable = rng.choice(registers.order)
        spare = usable[:1] if has_spare else []
        first_slot = frame.new_slots(6)
        places = usable[len(spare) : 5] + list(range(first_slot, first_slot + 6))
        sources = (
            rng.sample(places, len(places)) if rng.random() < 0.5 else rng.choices(places, k=len(places))
        )
        expected = {place: place for place in registers.order[0] + registers.order[1] if place not in spare}
        moves = ParallelMove(fn, registers, frame)
        for destination, source in zip(places, sources, strict=True):
            if rng.random() < 0.1:
                expected[destination] = fn.const(I64, destination)
                moves.load(destination, expected[destination])
            else:
                expected[destination] = source
                moves.copy(destination, source)
        moves.flush(end, masks_of(spare))

        holds = {place: place for place in expected}
        for move in fn.entry.instructions()[:-1]:
            (source,) = move.places
            assert move.place < FIRST_SLOT or 0 <= source < FIRST_SLOT
            holds[move.place] = move.aux if source == NO_PLACE else holds.get(source, source)
        assert {place: holds[place] for place in expected} == expected


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_the_checker_notices_each_lost_move_and_each_wrong_operand(cpu):
    target, module = find_target(cpu), read_module(shuffling_loop(1, True)[0])
    fn = module.symbols["shuffle"]
    backend = Backend(module, fn, target, Output(Image("test", target.architecture), False), True, False)
    backend.lower()
    backend.select()
    backend.allocate()
    frame = backend.selector.frame
    check_allocation(fn, target.registers, frame)

    rng = random.Random(2)
    instructions = [value for block in fn.blocks for value in block.instructions()]
    for move in rng.sample(
        [value for value in instructions if value.op is MOVE and value.place < FIRST_SLOT], 15
    ):
        following = move.next
        move.unlink()
        with pytest.raises(AllocationError):
            check_allocation(fn, target.registers, frame)
        move.place_before(following)
    for user in rng.sample([value for value in instructions if value.args and value.args[0].type is I64], 15):
        right = user.places[0]
        user.places[0] = target.registers.float_scratch
        with pytest.raises(AllocationError):
            check_allocation(fn, target.registers, frame)
        user.places[0] = right
