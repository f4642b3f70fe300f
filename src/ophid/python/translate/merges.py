"""Where paths meet: phis for the slots that differ.

An iterator, or a tuple that nothing else has seen, gets a phi for each field instead, so it stays
unallocated:

    left:  %a = new %x, 1            join: %first = phi %x, %y
    right: %b = new %y, 2      =>          %second = phi 1, 2
    join:  %t = phi %a, %b                 %t = new %first, %second
"""

from __future__ import annotations

from typing import final

from ophid.ir.graph import LOOP_ENTRY, Block, Value
from ophid.ir.types import STATE, VOID
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Bytecode, Loop
from ophid.python.ops import EDGE_STATE, NEW
from ophid.python.passes.blueprints import TUPLE, blueprint_of
from ophid.python.runtime import checks
from ophid.python.translate.builder import Builder
from ophid.python.translate.exits import IGNORE, Untranslatable
from ophid.python.translate.frame import Frame, identity_of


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
    frame = arrivals[0].frame.copy()
    b.enter(joined, frame)
    for index in range(len(frame.slots)):
        values = [arrival.frame.slots[index] for arrival in arrivals]
        by_field = values[0].op is NEW and all(
            is_unseen(each.frame, each.frame.slots[index]) for each in arrivals
        )
        frame.slots[index] = _merge(b, values, by_field)
    b.begin(site)


def _jump(b: Builder, site: int, target: Block) -> None:
    b.begin(site)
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

    def __init__(self, b: Builder, loop: Loop) -> None:
        """Leaves the builder in the header, after its poll."""
        self.site = loop.header.start
        self.block = b.fn.new_block()
        self.carried: list[tuple[int, Value]] = []  # Slots, each with its phi or its `new` of phis.
        _jump(b, self.site, self.block)
        frame, bytecode = b.frame, b.profile.bytecode
        b.enter(self.block, frame)
        unbound = _unbound_locals(bytecode, loop)
        for index in sorted(loop.assigned):
            entry = frame.slots[index]
            known = kinds.ANYTHING if index in unbound else b.known(entry) | kinds.OBJECT
            phi = b.phi(self.block, [entry], known)
            phi.imm = b.profile.slot(self.site, index).kinds
            phi.name = bytecode.local_names[index]
            self.carried.append((index, phi))
        iterator = iterator_slot(bytecode, loop)
        if iterator >= 0 and frame.slots[iterator].op is NEW:
            self.carried.append((iterator, self._carry(b, frame.slots[iterator])))
        for index, value in self.carried:
            frame.slots[index] = value
        b.begin(self.site)
        poll = b.guess("poll", "a signal, a thread or the collector was waiting", IGNORE)
        b.exit_unless(checks.is_quiet(b.ir), poll).flags |= LOOP_ENTRY

    def _carry(self, b: Builder, value: Value) -> Value:
        if value.op is NEW:
            return b.new(blueprint_of(value), [self._carry(b, field) for field in value.args])
        return b.phi(self.block, [value], b.known(value))

    def close(self, b: Builder) -> None:
        """Jump back from where the builder is."""
        _jump(b, self.site, self.block)
        for index, carrier in self.carried:
            _feed(carrier, b.frame.slots[index])


def _feed(carrier: Value, value: Value) -> None:
    if carrier.op is not NEW:
        carrier.add_arg(value)
    elif _is_like(carrier, value):
        for index, field in enumerate(carrier.args):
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
