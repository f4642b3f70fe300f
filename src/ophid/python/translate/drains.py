"""A loop over a generator, turned inside out: the generator runs, and each `yield` runs the loop's body.

    for x in (y * y for y in ys if y):          for y in ys:
        total += x                        =>        if y:
                                                        total += y * y

So the generator's position is known everywhere, and its loops are ordinary loops. While it runs, it is a
frame inlined at the FOR_ITER. While the body runs, it is a `new` in the loop's slot.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from ophid.ir.graph import NSW, Value
from ophid.ir.ops import ADD, EQ
from ophid.ir.types import I8, I64, PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes, suspensions
from ophid.python.bytecode.code import Loop
from ophid.python.cpython import heaps, layout
from ophid.python.passes.blueprints import TUPLE
from ophid.python.runtime import generators
from ophid.python.translate import suspended
from ophid.python.translate.builder import Builder
from ophid.python.translate.exits import AWAIT
from ophid.python.translate.frame import Frame, Scope
from ophid.python.translate.merges import consumer_of, join
from ophid.python.translate.routines import resume_loops
from ophid.python.translate.sources import UNBEGUN, Source
from ophid.python.translate.suspended import (
    FUNCTION,
    NUMBERED,
    SLOTS,
    Stop,
    address_of_stop,
    is_numbered,
    new_generator,
    unnumbered,
)

if TYPE_CHECKING:
    from ophid.python.translate.walk import Walk


@final
class Drain:
    def __init__(self, consumer: Walk, source: Source) -> None:
        """At the FOR_ITER."""
        b, sample = consumer.b, source.profile.sample
        assert sample is not None
        self.consumer = consumer
        self.source = source
        self.sample = sample
        self.instruction = b.instruction
        self.loop: Loop | None = suspensions.loop_of(b.profile.bytecode, b.instruction.site)
        self.slot = len(b.frame.slots) - opcodes.ITERATOR_SLOTS
        self.forms = [unnumbered(b.frame.slots[self.slot])]  # The values that have stood for the generator.
        self.counts = is_numbered(b.frame.slots[self.slot])  # Whether the loop is over `enumerate` of it.
        self.shell = b.empty()
        self.function = b.constant(sample)
        self.running = self.forms[0]  # What the loop's slot holds meanwhile.

    def run(self, b: Builder) -> None:
        profile, stop = self.source.profile, self.source.stop
        b.draft.note(profile)
        if stop.opcode is opcodes.START:
            site = profile.bytecode.first_site
            self._resume(b, self._begin(b), site)
        else:
            site = stop.site + 1
            self._resume(b, [*self._take_slots(b, self._stop(b), True), b.constant(None)], site)
            for slot, inner in self.source.inner.items():
                b.sources[b.frame.slots[slot].id] = inner
            if profile.bytecode.local_names[0:1] == [suspensions.MOVED]:
                b.set_local(0, b.constant(None))
                b.begin(site)
            resume_loops(b)
        self.consumer.inner().run(site)

    def _stop(self, b: Builder) -> Value:
        return address_of_stop(b, Stop(self.source.profile.bytecode, self.sample, self.source.stop))

    def _begin(self, b: Builder) -> list[Value]:
        """One that a local holds too must be real, so that the local has something to hold."""
        fresh = self.forms[0]
        if b.is_temporary(b.frame.slots[self.slot]):
            self.function = fresh.args[FUNCTION]
            running = Stop(self.source.profile.bytecode, self.sample, None)
            self.running = new_generator(b, running, self.shell, self.function, [])
        else:
            state = b.ir.load(I8, b.ir.offset(b.address_of(fresh), layout.GENERATOR_STATE), 1)
            is_unbegun = b.ir.binary(EQ, state, b.fn.const(I8, layout.GENERATOR_CREATED))
            b.guard(is_unbegun, UNBEGUN, "a callee had started a generator")
            self._take_slots(b, self._stop(b), False)
        return fresh.args[SLOTS:]

    def _take_slots(self, b: Builder, stop: Value, are_wanted: bool) -> list[Value]:
        self.shell = self.forms[0]
        bytecode = self.source.profile.bytecode
        count = suspensions.slots_at(bytecode, self.source.stop)
        cells = b.scratch(count + 1)
        generators.take(b.ir, b.address_of(self.shell), stop, cells)
        pointers = [b.ir.load(PTR, b.ir.offset(cells, 8 * index), 8, heaps.FRAME) for index in range(count)]
        values = [b.adopt(pointer, kinds.ANYTHING) for pointer in pointers]
        return values if are_wanted else []

    def _count(self, consumer: Frame) -> Value:
        assert is_numbered(consumer.slots[self.slot])
        return consumer.slots[self.slot].args[0]

    def _resume(self, b: Builder, slots: list[Value], site: int) -> None:
        """From the FOR_ITER to the generator."""
        running = b.new(NUMBERED, [self._count(b.frame), self.running]) if self.counts else self.running
        b.frame.slots[self.slot] = running
        scope = Scope(self.source.profile, self.sample, b.constant(self.sample), b.frame.scope)
        scope.waiting, scope.drain = b.describe_frame(AWAIT), self
        b.enter(b.ir.block, Frame(scope, slots))
        b.begin(site)

    def run_body(self, b: Builder) -> bool:
        """At a `yield`. Returns whether the generator may go on after it."""
        stop, slots = b.instruction, b.frame.slots
        item = slots.pop()
        consumer, bytecode = consumer_of(b.frame.scope), b.profile.bytecode
        self.forms.append(
            new_generator(b, Stop(bytecode, self.sample, stop), self.shell, self.function, slots)
        )
        iterator = self.forms[-1]
        if self.counts:
            count = self._count(consumer)
            iterator = b.new(NUMBERED, [b.ir.binary(ADD, count, b.fn.const(I64, 1), NSW), iterator])
            item = b.new(TUPLE, [b.box(count, kinds.INT64), item])
        consumer.slots[self.slot] = iterator
        consumer.slots.append(item)
        b.enter(b.ir.block, consumer)
        trips = self.consumer.inner().run_body(self)
        if trips:
            join(b, trips, self.instruction.site)
            self._resume(b, [*slots, b.constant(None)], stop.site + 1)
        return len(trips) > 0

    def leave(self, b: Builder, site: int) -> None:
        """By a `break`, a `return` or an exception."""
        slots = b.frame.slots
        if self.slot < len(slots) and suspended.must_be_real(b, slots[self.slot]):
            slots[self.slot] = b.adopt(b.share(slots[self.slot]), kinds.OTHER)
        self.consumer.go(site)

    def end(self, b: Builder) -> None:
        """At the generator's `return`."""
        b.clear_locals()
        result = b.frame.slots[-1]
        b.enter(b.ir.block, consumer_of(b.frame.scope))
        b.begin(self.instruction.site)
        if self.shell is not b.empty():
            generators.finish(b.ir, b.address_of(self.shell), self._stop(b))
        b.let_go([result, *b.frame.pop(opcodes.ITERATOR_SLOTS)])
        self.consumer.go(self.instruction.target)
