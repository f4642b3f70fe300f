"""Where paths meet: phis for the slots that differ.

An iterator, or a tuple that nothing else has seen, gets a phi for each field instead, so it stays
unallocated:

    left:  %a = new %x, 1            join: %first = phi %x, %y
    right: %b = new %y, 2      =>          %second = phi 1, 2
    join:  %t = phi %a, %b                 %t = new %first, %second
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.graph import HAS_ENDED, LOOP_ENTRY, Block, Value
from ophid.ir.ops import FRAME_STATE, PHI
from ophid.ir.types import STATE, VOID
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Bytecode, Loop
from ophid.python.bytecode.profile import Profile
from ophid.python.bytecode.suspensions import yields_in
from ophid.python.ops import ADDRESS_OF, ALLOCATE, CHECK, EDGE_STATE, NEW, identity_of
from ophid.python.passes.blueprints import TUPLE, blueprint_of
from ophid.python.paths.complexes import unallocated, was_always_one
from ophid.python.paths.cursors import is_cursor
from ophid.python.runtime import checks
from ophid.python.translate.builder import Builder
from ophid.python.translate.exits import IGNORE, Untranslatable
from ophid.python.translate.frame import Frame, Scope
from ophid.python.translate.suspended import NUMBERED, is_numbered

MAX_PEELED_SIZE: Final = 400  # In bytecode instructions, with what is inlined.


@final
class Arrival:
    """An unfinished block, and the slots at its end."""

    def __init__(self, block: Block, frame: Frame) -> None:
        self.block = block
        self.frame = frame


def join(b: Builder, arrivals: list[Arrival], site: int) -> None:
    """Go on at `site`, from wherever these have got to."""
    if len(arrivals) == 1:
        b.enter(arrivals[0].block, arrivals[0].frame)
        b.begin(site)
        return
    joined = b.fn.new_block()
    for arrival in arrivals:
        b.enter(arrival.block, arrival.frame)
        _jump(b, site, joined)
    frames = [arrival.frame for arrival in arrivals]
    b.ir.enter(joined)
    b.enter(joined, _merge_frames(b, frames, frames))
    b.begin(site)


def _merge_frames(b: Builder, frames: list[Frame], innermost: list[Frame]) -> Frame:
    merged = frames[0].copy()
    if any(frame.scope is not merged.scope for frame in frames):
        consumer = _merge_frames(b, [consumer_of(frame.scope) for frame in frames], innermost)
        merged.scope = _with_consumer(b, merged.scope, consumer)
    for index in range(len(merged.slots)):
        values = [frame.slots[index] for frame in frames]
        by_field = values[0].op is NEW and all(
            is_unseen(innermost[i], value) for i, value in enumerate(values)
        )
        merged.slots[index] = _merge(b, values, by_field)
    return merged


def consumer_of(generator: Scope) -> Frame:
    """The frame that waits for its next item."""
    caller, state = generator.caller, generator.waiting
    assert caller is not None and state is not None
    return Frame(caller, state.args[1 if caller.waiting is None else 2 :])


def _with_consumer(b: Builder, generator: Scope, consumer: Frame) -> Scope:
    caller, state = consumer.scope, generator.waiting
    assert state is not None
    scope = Scope(generator.profile, generator.sample, generator.function, caller)
    parents = [] if caller.waiting is None else [caller.waiting]
    scope.waiting = b.ir.emit(FRAME_STATE, STATE, [*parents, caller.function, *consumer.slots], 0, state.aux)
    scope.drain = generator.drain
    return scope


def _jump(b: Builder, site: int, target: Block) -> None:
    b.begin(site)
    b.quieten_releases()
    b.ir.emit(EDGE_STATE, VOID, [b.state()], 0, b.guess("edge", "a variable changed its type"))
    b.ir.jump(target)


def is_unseen(frame: Frame, value: Value) -> bool:
    """Whether no program could tell a `new` or a `box` from a copy of it."""
    return frame.holders(value) == 1 and all(user.type is STATE for user in value.users)


def _merge(b: Builder, values: list[Value], by_field: bool) -> Value:
    shared = _shared_name(values)
    if shared is not None:
        return shared
    first = values[0]
    if not by_field or not all(_is_like(first, value) for value in values):
        return b.phi(b.ir.block, values, b.known_of_any(values))
    is_iterator = first.aux is not TUPLE  # The identity of a tuple's items matters.
    fields = [_merge(b, [value.args[i] for value in values], is_iterator) for i in range(len(first.args))]
    return b.new(blueprint_of(first), fields)


def _is_like(model: Value, value: Value) -> bool:
    return (
        model.op is NEW and value.op is NEW and value.aux is model.aux and len(value.args) == len(model.args)
    )


def _shared_name(values: list[Value]) -> Value | None:
    """If they are all one object: the latest name for it that they have in common."""
    name = values[0]
    for value in values:
        if value is not name:
            if identity_of(value) is not identity_of(name):
                return None
            while not _derives_from(value, name):
                name = name.args[0]
    return name


def _derives_from(value: Value, name: Value) -> bool:
    identity = identity_of(value)
    while value is not name and value is not identity:
        value = value.args[0]
    return value is name


def iterator_slot(bytecode: Bytecode, loop: Loop) -> int:
    """Where a `for` loop keeps its iterator, or -1 for any other loop."""
    first = bytecode.instructions[loop.header.start]
    if first.opcode is not opcodes.FOR_ITER:
        return -1
    return bytecode.local_count + first.depth - opcodes.ITERATOR_SLOTS


@final
class LoopHead:
    """A header's phis, which wait for the inputs of the edges that come back."""

    def __init__(self, b: Builder, loop: Loop, may_peel: bool = False) -> None:
        """Leaves the builder in the header, after its poll."""
        self.site = loop.header.start
        self.block = b.fn.new_block()
        self.peels_below = b.draft.size + MAX_PEELED_SIZE if may_peel else 0
        # Slots, each with its phi or its `new` of phis: of this frame, and then of each that it yields to.
        self.carried: list[list[tuple[int, Value]]] = []
        slots = [index for index in sorted(loop.assigned) if was_always_one(b.profile.slot(self.site, index))]
        self.complexes = [index for index in slots if _unallocate(b, index)]
        _jump(b, self.site, self.block)
        frame = b.frame
        b.enter(self.block, frame)
        self.first_id = b.fn.value_count
        self._carry_locals(b, frame, loop)
        iterator = iterator_slot(b.profile.bytecode, loop)
        if iterator >= 0 and is_cursor(frame.slots[iterator]):
            frame.slots[iterator] = self._carry(b, frame.slots[iterator])
            self.carried[0].append((iterator, frame.slots[iterator]))
        b.begin(self.site)
        poll = b.guess("poll", "a signal, a thread or the collector was waiting", IGNORE)
        guard = b.exit_unless(checks.is_quiet(b.ir), poll)
        guard.flags |= LOOP_ENTRY | (HAS_ENDED if has_ended(b.profile, loop) else 0)

    def _carry_locals(self, b: Builder, frame: Frame, loop: Loop) -> None:
        profile, drain = frame.scope.profile, frame.scope.drain
        unbound = _unbound_locals(profile.bytecode, loop)
        self.carried.append([])
        for index in sorted(loop.assigned):
            entry = frame.slots[index]
            if frame is b.frame and index in self.complexes:
                frame.slots[index] = self._carry(b, entry)
                self.carried[-1].append((index, frame.slots[index]))
                continue
            known = kinds.ANYTHING if index in unbound else b.known(entry) | kinds.OBJECT
            phi = frame.slots[index] = b.phi(self.block, [entry], known)
            phi.imm = profile.slot(loop.header.start, index).kinds
            if phi.imm and profile.bytecode.is_unbound_before(loop, index):
                phi.imm |= kinds.UNBOUND  # The shadow may have missed the first trip.
            phi.name = profile.bytecode.local_names[index]
            self.carried[-1].append((index, phi))
        if drain is not None and drain.loop is not None and yields_in(profile.bytecode, loop):
            consumer = consumer_of(frame.scope)
            level, iterator = len(self.carried), consumer.slots[drain.slot]
            self._carry_locals(b, consumer, drain.loop)
            if is_numbered(iterator):
                consumer.slots[drain.slot] = self._carry(b, iterator)
                self.carried[level].append((drain.slot, consumer.slots[drain.slot]))
            frame.scope = _with_consumer(b, frame.scope, consumer)

    def _carry(self, b: Builder, value: Value) -> Value:
        if is_numbered(value):
            return b.new(NUMBERED, [self._carry(b, value.args[0]), value.args[1]])
        if value.op is NEW:
            return b.new(blueprint_of(value), [self._carry(b, field) for field in value.args])
        return b.phi(self.block, [value], b.known(value))

    def is_first_trip(self, b: Builder) -> bool:
        """Whether to translate the loop again from here, so that it starts with an object that it can keep
        unallocated, as `total` in `total = total + v`.
        """
        if b.draft.size > self.peels_below or len(self.carried) > 1:
            return False
        return any(
            phi.op is PHI and _is_fresh(b.frame.slots[index]) and not _is_fresh(phi.args[0]) and _is_read(phi)
            for index, phi in self.carried[0]
        )

    def close(self, b: Builder) -> None:
        """Jump back from where the builder is."""
        if not all(_unallocate(b, index) for index in self.complexes):
            b.exit(b.guess("complex", "a value was not complex"))
            return
        _jump(b, self.site, self.block)
        frame = b.frame
        for level, carried in enumerate(self.carried):
            frame = consumer_of(frame.scope) if level else frame
            for index, carrier in carried:
                _feed(carrier, frame.slots[index])


def has_ended(profile: Profile, loop: Loop) -> bool:
    exits = [after for block in loop.blocks for after in block.successors if not loop.contains(after)]
    return any(profile.count(block) > 0 for block in exits)


def _unallocate(b: Builder, index: int) -> bool:
    value = b.frame.slots[index]
    number = b.attempt(lambda b: unallocated(b, value, is_unseen(b.frame, value)))
    b.frame.slots[index] = number or value
    return number is not None


def _is_fresh(value: Value) -> bool:
    origin = identity_of(value)
    if origin.op is ALLOCATE and origin.imm == kinds.LIST:
        return len(origin.args) > 0  # An empty one is there to grow.
    return origin.op is ALLOCATE or origin.aux is TUPLE


def _is_read(value: Value) -> bool:
    return any(user.op is ADDRESS_OF or (user.op is CHECK and _is_read(user)) for user in value.users)


def _feed(carrier: Value, value: Value) -> None:
    if carrier.op is not NEW:
        carrier.add_arg(value)
    elif _is_like(carrier, value):
        for index, field in enumerate(carrier.args[:1] if is_numbered(carrier) else carrier.args):
            _feed(field, value.args[index])
    else:
        raise Untranslatable("a loop replaces its own iterator")


def _unbound_locals(bytecode: Bytecode, loop: Loop) -> list[int]:
    """Those that the loop may empty."""
    return [
        instruction.arg
        for block in loop.blocks
        for instruction in bytecode.instructions[block.start : block.end]
        if instruction.opcode is opcodes.DELETE_LOCAL or instruction.opcode is opcodes.TAKE_LOCAL
    ]
