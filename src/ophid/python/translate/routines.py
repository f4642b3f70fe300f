"""The two ends of a routine: how its frame is filled, and how it returns."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import FORD
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode.code import Bytecode, Loop
from ophid.python.bytecode.profile import Profile
from ophid.python.bytecode.suspensions import MOVED
from ophid.python.cpython import heaps
from ophid.python.ops import BOX, NEW, OBJECT
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import entry as paths
from ophid.python.runtime import checks
from ophid.python.translate.builder import Builder
from ophid.python.translate.exits import IGNORE, Guess
from ophid.python.translate.forms import describe, raw_kinds
from ophid.python.translate.merges import is_unseen, iterator_slot
from ophid.python.translate.unit import ARGUMENTS

MAX_INLINED: Final = 7  # Frames, within a routine's own.


def receive_arguments(b: Builder) -> None:
    bytecode = b.profile.bytecode
    slots = b.frame.slots
    for index in range(bytecode.parameter_count):
        if b.routine is b.draft.unit.root:
            slots.append(b.borrow(b.ir.offset(b.fn.params[ARGUMENTS], 8 * index), heaps.IMMUTABLE))
        else:
            parameter, raw = b.fn.params[ARGUMENTS + index], b.routine.parameters[index]
            slots.append(b.box(parameter, raw) if raw else parameter)
    slots += [b.empty()] * (bytecode.local_count - bytecode.parameter_count)


def guard_entry(b: Builder) -> None:
    """After the prologue."""
    if b.frame.scope.caller is not None:
        return
    b.begin(b.profile.bytecode.first_site)
    if b.routine is not b.draft.unit.root:
        deep = b.guess("deep", "the recursion was too deep", IGNORE)
        b.exit_unless(checks.has_depth(b.ir, 1 + MAX_INLINED), deep)
        b.exit_unless(checks.has_stack(b.ir), deep)
        poll = b.guess("poll", "a signal, a thread or the collector was waiting", IGNORE)
        b.exit_unless(checks.is_quiet(b.ir), poll)
    for index in range(b.profile.bytecode.parameter_count):
        _expect_number(b, index, b.profile.parameter(index).kinds)


def receive_slots(b: Builder, site: int) -> None:
    """For an entry at a loop's header. Nothing is known of the slots, even if they held constants."""
    bytecode = b.profile.bytecode
    count = bytecode.local_count + bytecode.instructions[site].depth
    b.frame.slots = [b.adopt(checks.load_root_slot(b.ir, index), kinds.ANYTHING) for index in range(count)]
    b.begin(site)
    resume_loops(b)


def resume_loops(b: Builder) -> None:
    """With real objects in all the slots: at a loop's header, or in a generator that waits in a loop."""
    bytecode, site = b.profile.bytecode, b.instruction.site
    loop = bytecode.block_at[site].loop
    if loop is None:
        return
    header = loop.header.start
    for index in range(bytecode.local_count):
        if (site == header or index not in loop.assigned) and not _may_stay_unbound(bytecode, loop, index):
            _expect_number(b, index, b.profile.slot(header, index).kinds)
    while loop is not None:
        _resume_iterator(b, loop, header)
        loop = loop.parent


def _may_stay_unbound(bytecode: Bytecode, loop: Loop, index: int) -> bool:
    """A guess would then fail at the start of every call, and perhaps on every trip of a first run."""
    return (loop.parent is not None or index in loop.assigned) and bytecode.is_unbound_before(loop, index)


def _expect_number(b: Builder, index: int, seen: int) -> None:
    """Checked here, a number is unboxed once and not on every trip round a loop."""
    value, wanted = b.frame.slots[index], raw_kinds(seen)
    if b.known(value) & wanted and b.known(value) & ~wanted:
        name = b.profile.bytecode.local_names[index]
        guess = b.guess(f"{name} is {wanted:x}", f"`{name}` was not {describe(wanted)}")
        if not guess.has_failed:
            b.narrow(value, wanted, guess)


def _resume_iterator(b: Builder, loop: Loop, innermost: int) -> None:
    bytecode, site = b.profile.bytecode, b.instruction.site
    index = iterator_slot(bytecode, loop)
    is_shared = MOVED in bytecode.local_names and not bytecode.can_suspend  # With a comprehension's caller.
    if index < 0 or is_shared or loop.header.start in b.profile.generators:
        return
    real = b.operand(b.frame.slots[index], b.profile.slot(innermost, index).kinds)
    virtual = b.attempt(lambda b: paths.resume_iterator(b, real, loop.header.start))
    if virtual is not None:
        b.set_local(index, virtual)
        b.begin(site)


def can_lose_box(b: Builder, number: Value) -> Value:
    """An `i1`. A container finds a NaN by its identity, so one that others may hold cannot go raw."""
    known = b.known(number)
    if not known & (kinds.FLOAT | kinds.NP_FLOAT) or (number.op is BOX and is_unseen(b.frame, number)):
        return b.fn.boolean(True)
    raw = b.unbox(b.operand(number), known)
    return b.ir.binary(FORD, raw, raw)


def result_guess(profile: Profile, wanted: list[int]) -> Guess:
    """One for all of a function's returns, since they share a signature."""
    words = "the function's result was not like those before"
    return Guess(profile, profile.bytecode.first_site, f"returns {wanted}", words)


def return_from(b: Builder) -> None:
    routine, result = b.routine, b.frame.slots[-1]
    null = b.fn.const(PTR, 0)
    if not routine.items and not routine.result:
        b.clear_locals()
        b.ir.ret([null, b.share(result)])
        return
    wanted = routine.items or [routine.result]
    guess = result_guess(b.profile, wanted)
    numbers = b.attempt(
        lambda b: _unbox_all(b, _items_of(b, result) if routine.items else [result], wanted, guess)
    )
    if numbers is None:
        b.exit(guess)
        return
    b.clear_locals()
    for index in range(len(routine.items)):
        b.ir.store(b.ir.offset(b.fn.params[-1], 8 * index), numbers[index], 8, heaps.FRAME)
    b.ir.ret([null, null if routine.items else numbers[0]])


def _items_of(b: Builder, result: Value) -> list[Value]:
    constant = result.aux
    if result.op is OBJECT and type(constant) is tuple:
        return [b.constant(item) for item in constant]
    return result.args if result.op is NEW and result.aux is TUPLE else []


def _unbox_all(b: Builder, values: list[Value], wanted: list[int], guess: Guess) -> list[Value] | None:
    if len(values) != len(wanted):
        return None
    numbers = []
    for index, value in enumerate(values):
        known, raw = b.known(value), wanted[index]
        if not known & raw:
            return None
        checked = b.narrow(value, known & raw, guess) if known & ~raw else value
        is_safe = can_lose_box(b, checked)
        if is_safe is not b.fn.boolean(True):
            b.exit_unless(is_safe, guess)
        numbers.append(b.unbox(b.operand(checked), raw))
    return numbers
