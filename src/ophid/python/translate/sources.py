"""Which generators a loop may inline: those that nothing else can run until the loop ends.

One that compiled code has just made is known by its uses. One that a loop already has when compiled code is
entered is known by its reference count. Either way a local may hold it, if the loop never reads that local,
and so may the frame that waits for the loop's own.
"""

from __future__ import annotations

from types import GeneratorType
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, EQ, NE, OR, ZEXT
from ophid.ir.types import I8, I64, PTR, STATE
from ophid.python.bytecode import opcodes, suspensions
from ophid.python.bytecode.code import Bytecode, Instruction, Loop
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import api, fields, heaps, layout, threads
from ophid.python.ops import RELEASE
from ophid.python.paths import iteration, raw, resuming
from ophid.python.runtime import generators
from ophid.python.translate.builder import Builder
from ophid.python.translate.exits import ENDURE, UNUSUAL_GENERATOR, Guess
from ophid.python.translate.frame import Frame
from ophid.python.translate.merges import consumer_of, iterator_slot
from ophid.python.translate.names import builtins_of
from ophid.python.translate.routines import MAX_INLINED
from ophid.python.translate.suspended import NUMBERED, is_numbered, stop_of, unnumbered
from ophid.python.translate.unit import ACTIVATION

UNBEGUN: Final = "unbegun"  # The guess that no callee has started a generator through `f_locals`.
MAX_SIZE: Final = 4_000  # Of the unit, in bytecode instructions, with the copies of a loop's body.
_MOST_COPIES: Final = 6
_INT_TAG: Final = 3


@final
class Source:
    """A generator that a loop will inline, and the stop at which it waits."""

    def __init__(self, profile: Profile, stop: Instruction) -> None:
        self.profile = profile
        self.stop = stop
        self.inner: dict[int, Source] = {}  # Of a real one, by slot: those that its own loops have.


def source_of(b: Builder) -> Source | None:
    """At a FOR_ITER."""
    iterator, site = b.frame.slots[-opcodes.ITERATOR_SLOTS], b.instruction.site
    if is_numbered(iterator) and not (b.is_temporary(iterator) and _is_only_held(b, iterator)):
        return None
    generator = unnumbered(iterator)
    found = b.sources.get(generator.id)
    if isinstance(found, Source):
        return found
    stop = stop_of(generator)
    if stop is None or stop.instruction is None or not is_fresh(b, generator):
        return None
    profile, loop = (
        b.profile.generator(site, stop.bytecode.code),
        suspensions.loop_of(b.profile.bytecode, site),
    )
    if profile is None or profile.sample is None or profile.sample.__globals__ is not stop.sample.__globals__:
        return None
    if (
        b.frame.scope.level >= MAX_INLINED
        or b.profile.has_failed(site, UNBEGUN)
        or not _fits(b, profile, loop)
    ):
        return None
    return Source(profile, stop.instruction) if _is_left_alone(b.frame, loop, generator) else None


def is_fresh(b: Builder, generator: Value) -> bool:
    """Whether it has not begun, and only slots hold it. One from before a loop may have begun since."""
    stop = stop_of(generator)
    if stop is None or not stop.is_start or generator.id < b.loop_start:
        return False
    return _is_only_held(b, generator)


def _is_only_held(b: Builder, value: Value) -> bool:
    return all(
        user.type is STATE or user.op is RELEASE or is_numbered(user) or _is_running(b.frame, user)
        for user in value.users
    )


def _is_running(frame: Frame, generator: Value) -> bool:
    """Whether this `new` is an earlier form of a generator in the chain, and so holds nothing now."""
    scope = frame.scope
    while scope.caller is not None:
        if scope.drain is not None and generator in scope.drain.forms:
            return True
        scope = scope.caller
    return False


def _fits(b: Builder, profile: Profile, loop: Loop | None) -> bool:
    bytecode = profile.bytecode
    copies = len([stop for stop in suspensions.stops_of(bytecode)[1:] if _runs(profile, stop.site)])
    body = len(suspensions.instructions_in(b.profile.bytecode, loop))
    return copies <= _MOST_COPIES and b.draft.size + len(bytecode.instructions) + copies * body <= MAX_SIZE


def _runs(profile: Profile, site: int) -> int:
    return profile.count(profile.bytecode.block_at[site])


def _unread(bytecode: Bytecode, loop: Loop | None) -> list[int]:
    """The locals that a loop cannot get at."""
    if suspensions.sees_locals(bytecode):
        return []
    body = suspensions.instructions_in(bytecode, loop)
    read = [
        each.arg for each in body if each.opcode is opcodes.LOAD_LOCAL or each.opcode is opcodes.TAKE_LOCAL
    ]
    return [index for index in range(bytecode.local_count) if index not in read]


def _is_left_alone(frame: Frame, loop: Loop | None, generator: Value) -> bool:
    """By this loop, and by those that it yields to."""
    while True:
        bytecode = frame.scope.profile.bytecode
        unread = _unread(bytecode, loop)
        if any(
            frame.slots[index] is generator and index not in unread for index in range(bytecode.local_count)
        ):
            return False
        drain = frame.scope.drain
        if drain is None:
            return True
        frame, loop = consumer_of(frame.scope), drain.loop


def expect_generators(b: Builder) -> None:
    """On entry in mid-loop, while each slot still has just the reference that it came with."""
    loop = b.profile.bytecode.block_at[b.instruction.site].loop
    while loop is not None:
        if loop.header.start in b.profile.generators:
            _expect_own(b, loop)
        loop = loop.parent


def _expect_own(b: Builder, loop: Loop) -> None:
    bytecode = b.profile.bytecode
    slot = iterator_slot(bytecode, loop)
    iterator = b.frame.slots[slot]
    if b.profile.operand(loop.header.start, 0).was_only(enumerate):
        numbered = b.attempt(lambda b: _expect_numbered(b, loop, iterator))
        if numbered is not None:
            b.set_local(slot, numbered)
            b.begin(b.instruction.site)
        return
    holders = [b.address_of(b.frame.slots[index]) for index in _unread(bytecode, loop)]
    # Whoever called a stand-in has seen to it that nothing else has its generator.
    source = b.attempt(
        lambda b: _expect(b, b.profile, loop, b.address_of(iterator), holders, bytecode.is_hidden)
    )
    if source is not None:
        b.sources[iterator.id] = source


def _expect_numbered(b: Builder, loop: Loop, iterator: Value) -> Value | None:
    e, numberer = b.ir, resuming.unshared(b, b.address_of(iterator), enumerate)
    count, inner = (
        e.load(I64, e.offset(numberer, layout.WRAPPER_COUNT), 8),
        e.offset(numberer, layout.WRAPPER_INNER),
    )
    iteration.guard_modest(b, count)
    source = _expect(b, b.profile, loop, e.load(PTR, inner, 8), [], False)
    if source is None:
        return None
    generator = b.borrow(inner, heaps.ITERATOR_FIELD)
    b.sources[generator.id] = source
    return b.new(NUMBERED, [count, generator])


def _expect(
    b: Builder, consumer: Profile, loop: Loop, generator: Value, holders: list[Value], is_private: bool
) -> Source | None:
    """Where a guard here fails, the shadow takes one more step and tries again."""
    e, site = b.ir, loop.header.start
    source = _likeliest(consumer, site)
    if source is None or len(source.profile.consumers) > MAX_INLINED or not _fits(b, source.profile, None):
        return None
    bytecode, sample = source.profile.bytecode, source.profile.sample
    assert sample is not None
    guess = _guess(consumer, site, source)

    def guarded(condition: Value, guess: Guess) -> Value:
        return b.guarded_by(generator, condition, guess)

    generator = guarded(e.binary(EQ, fields.TYPE.load(e, generator), api.pointer_to(e, GeneratorType)), guess)
    state = e.load(I8, e.offset(generator, layout.GENERATOR_STATE), 1)
    has_begun = e.binary(NE, state, b.fn.const(I8, layout.GENERATOR_CREATED))
    generator = guarded(has_begun, Guess(consumer, site, "begun", "a generator had not begun", ENDURE))
    frame = e.offset(generator, layout.GENERATOR_FRAME)
    is_usual = e.binary(EQ, state, b.fn.const(I8, generators.state_at(bytecode, source.stop)))
    for offset, expected in [
        (layout.FRAME_INSTRUCTION, generators.pointer_at(bytecode, source.stop)),
        (layout.FRAME_GLOBALS, id(sample.__globals__)),
        (layout.FRAME_BUILTINS, id(builtins_of(sample))),
        (layout.FRAME_NAMESPACE, 0),
        (layout.FRAME_OBJECT, 0),
    ]:
        is_usual = e.binary(
            AND, is_usual, e.binary(EQ, e.load(PTR, e.offset(frame, offset), 8), b.fn.const(PTR, expected))
        )
    if not is_private:
        count = e.binary(
            ADD, generators.held_by_caller(e, b.fn.params[ACTIVATION], generator), b.fn.const(I64, 1)
        )
        for holder in holders:
            count = e.binary(ADD, count, e.pure(ZEXT, I64, [e.binary(EQ, holder, generator)]))
        is_usual = e.binary(
            AND, is_usual, e.binary(EQ, raw.resize(e, fields.REFERENCE_COUNT.load(e, generator), I64), count)
        )
    slots = e.offset(guarded(is_usual, guess), layout.GENERATOR_FRAME + layout.FRAME_SLOTS)
    inner = bytecode.block_at[source.stop.site].loop
    if opcodes.ITERATOR_SLOTS == 2:
        _expect_iterators(b, slots, source, guess)
    while inner is not None:
        slot = iterator_slot(bytecode, inner)
        if slot >= 0 and source.profile.operand(inner.header.start, 0).was_only(GeneratorType):
            own = [threads.load_slot(e, e.offset(slots, 8 * index)) for index in _unread(bytecode, inner)]
            found = _expect(
                b,
                source.profile,
                inner,
                threads.load_slot(e, e.offset(slots, 8 * slot)),
                holders + own,
                False,
            )
            if found is not None:
                source.inner[slot] = found
        inner = inner.parent
    return source


def _expect_iterators(b: Builder, slots: Value, source: Source, guess: Guess) -> None:
    """CPython's own loop may keep a sequence and a tagged index. A step in the shadow makes an iterator."""
    e, bytecode = b.ir, source.profile.bytecode
    tags = b.fn.const(I64, 0)
    for index in range(bytecode.local_count, suspensions.slots_at(bytecode, source.stop)):
        tags = e.binary(OR, tags, e.load(I64, e.offset(slots, 8 * index), 8))
    is_index = e.binary(AND, tags, b.fn.const(I64, _INT_TAG & ~layout.EMPTY_SLOT))
    b.exit_unless(e.binary(EQ, is_index, b.fn.const(I64, 0)), guess)


def _guess(consumer: Profile, site: int, source: Source) -> Guess:
    return Guess(consumer, site, f"waits in {id(source.profile)}", UNUSUAL_GENERATOR)


def _likeliest(consumer: Profile, site: int) -> Source | None:
    """The `yield` that has been gone on from most often."""
    best, most = None, 0
    for profile in consumer.generators.get(site, []):
        for stop in suspensions.stops_of(profile.bytecode)[1:]:
            source, runs = Source(profile, stop), _runs(profile, stop.site + 1)
            if runs > most and not _guess(consumer, site, source).has_failed:
                best, most = source, runs
    return best
