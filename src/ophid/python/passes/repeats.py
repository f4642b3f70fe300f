"""Removes repeated reads, guards and checks, before each of them is given a recipe and reference counts.

    %a = check (get_field %v.x); guard (%v is a Vec)         %a = check (get_field %v.x); guard (%v is a Vec)
    %b = check (get_field %v.x); guard (%v is a Vec)   =>

The core would find most of them, but only after all that work, and it cannot merge the unboxing of integers.
Instructions are timed in reverse postorder. A read still stands if it dominates its repeat, and if every
write that reaches the repeat, and that could change it, has an earlier time.
"""

from __future__ import annotations

from typing import final

from ophid.analysis.loops import Loop, loops_of
from ophid.ir.dominators import dominators_of
from ophid.ir.effects import MEMORY, Heap
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, VOLATILE, Block, Value
from ophid.ir.ops import GUARD, LOAD, PARAM, PHI, PURE
from ophid.ir.types import REF
from ophid.python import kinds
from ophid.python.ops import (
    ADDRESS_OF,
    BORROW,
    BOX,
    CHECK,
    GET_FIELD,
    INT_ARITHMETIC,
    NEW,
    REFINE,
    RELEASE,
    SET_FIELD,
    identity_of,
)
from ophid.python.passes.exits import is_quiet_release
from ophid.python.passes.forms import kinds_of
from ophid.python.passes.molds import member_of


def remove_repeats(fn: Function) -> None:
    _Repeats(fn).run()


@final
class _Repeats:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.dominators = dominators_of(fn)
        self.loops = loops_of(fn)
        self.numbers = list(range(fn.value_count))  # Equal for values that are sure to be equal.
        self.computed: dict[tuple[int, int, int, int, int, int], int] = {}
        self.reads: dict[tuple[int, str], tuple[Value, int]] = {}  # By address and type, with their times.
        self.guards: dict[int, Value] = {}  # By condition.
        self.checks: dict[int, Value] = {}  # By object.
        self.harmless: set[int] = set()  # Releases that cannot be of the last reference.
        self.written: dict[Heap, int] = {}
        self.written_after: dict[int, dict[Heap, int]] = {}
        self.time = 0

    def run(self) -> None:
        for block in self.loops.order:
            self._drop_idle_releases(block)
        for block in self.loops.order:
            self._enter(block)
            for value in block.instructions():
                self.time += 1
                self._visit(value)
            self.written_after[block.id] = self.written

    def _drop_idle_releases(self, block: Block) -> None:
        """An object that has only just been read still has its owner."""
        fresh: set[int] = set()
        for value in block.instructions():
            if value.op is BORROW or value.op is GET_FIELD:
                fresh.add(value.id)
            elif value.op is RELEASE:
                if identity_of(value.args[0]).id in fresh:
                    value.delete()
                elif _may_run_code(value.args[0]):
                    fresh.clear()
                    if is_quiet_release(value) and not self.fn.fire("quiet_release"):
                        value.pop_arg()
                else:
                    self.harmless.add(value.id)
            elif value.effects.writes:
                fresh.clear()

    def _writes(self, value: Value) -> list[Heap]:
        is_harmless = value.op is RELEASE and (is_quiet_release(value) or value.id in self.harmless)
        return [] if is_harmless else value.effects.writes

    def _enter(self, block: Block) -> None:
        self.time += 1
        written: dict[Heap, int] = {}
        for edge in block.preds:
            for heap, time in self.written_after.get(edge.source.id, {}).items():
                written[heap] = max(time, written.get(heap, 0))
        self.written = written
        loop = self.loops.headed_by(block)
        if loop is not None:
            self._enter_loop(loop)

    def _enter_loop(self, loop: Loop) -> None:
        for block in self.loops.blocks(loop):
            for value in block.instructions():
                for heap in self._writes(value):
                    self.written[heap] = self.time
                    if heap is MEMORY:
                        return

    def _visit(self, value: Value) -> None:
        op, numbers = value.op, self.numbers
        if op is ADDRESS_OF or op is REFINE:
            numbers[value.id] = numbers[value.args[0].id]
        elif op is CHECK:
            self._check(value)
        elif op is GUARD:
            self._guard(value)
        elif op is GET_FIELD:
            self._read(value, member_of(value).name)
        elif op is BORROW or (op is LOAD and not value.flags & VOLATILE):
            self._read(value, f" {value.type.name}")
        elif op.traits & PURE and value.type is not REF and 1 <= len(value.args) <= 2:
            left, right = numbers[value.args[0].id], numbers[value.args[-1].id]
            key = (
                op.index,
                value.type.index,
                left,
                right,
                value.imm,
                0 if value.aux is None else id(value.aux),
            )
            numbers[value.id] = self.computed.setdefault(key, value.id)
        else:
            for heap in self._writes(value):
                if heap is MEMORY:
                    self.written = {}
                self.written[heap] = self.time
            if op is SET_FIELD:
                self._store(value)

    def _reaches(self, earlier: Value, value: Value) -> bool:
        return self.dominators.dominates(earlier.block, value.block)

    def _check(self, check: Value) -> None:
        number = self.numbers[check.id] = self.numbers[check.args[0].id]
        earlier = self.checks.get(number)
        is_known = earlier is not None and earlier.imm & ~check.imm == 0 and self._reaches(earlier, check)
        if earlier is None or not is_known or not self.fn.fire("repeated_check"):
            self.checks[number] = check
        elif identity_of(earlier) is identity_of(check) or kinds.within(earlier.imm, kinds.NUMBER):
            check.replace_with(earlier)
        else:
            check.pop_arg()
            check.op, check.imm, check.aux = REFINE, earlier.imm, None

    def _guard(self, guard: Value) -> None:
        numbers = self.numbers
        if len(guard.args) > 2:
            numbers[guard.id] = numbers[guard.args[2].id]
        earlier = self.guards.get(numbers[guard.args[0].id])
        if (
            earlier is not None
            and not guard.args[0].is_constant
            and not guard.flags & LOOP_ENTRY
            and (len(guard.args) == 2 or numbers[earlier.id] == numbers[guard.id])
            and self._reaches(earlier, guard)
            and self.fn.fire("repeated_guard")
        ):
            guard.replace_with(earlier)
        else:
            self.guards[numbers[guard.args[0].id]] = guard

    def _read(self, read: Value, name: str) -> None:
        key = (self.numbers[read.args[0].id], name)
        earlier, time = self.reads.get(key, (read, -1))
        heap = read.effects.reads[0]
        if (
            earlier is read
            or not self._reaches(earlier, read)
            or any(when > time and other.overlaps(heap) for other, when in self.written.items())
            or (earlier.op is not SET_FIELD and read.type is REF and earlier.imm & ~read.imm)
            or not self.fn.fire("repeated_read")
        ):
            self.reads[key] = read, self.time
        elif earlier.op is SET_FIELD:
            read.replace_with(earlier.args[1])
        elif (
            read.type is REF
        ):  # To keep one borrow for longer might cost it a count. The core merges the loads.
            self.numbers[read.id] = self.numbers[earlier.id]
        else:
            read.replace_with(earlier)

    def _store(self, store: Value) -> None:
        """Any other object is cheaper to borrow again than to keep a reference to."""
        stored = identity_of(store.args[1])
        if stored.op is BOX or stored.op is INT_ARITHMETIC or stored.is_constant:
            self.reads[self.numbers[store.args[0].id], member_of(store).name] = store, self.time


def _may_run_code(released: Value) -> bool:
    origin = identity_of(released)
    if origin.op is PARAM or origin.op is INT_ARITHMETIC or origin.is_constant:
        return False
    if origin.op is NEW:
        return any(field.type is REF and (field.op is NEW or _may_run_code(field)) for field in origin.args)
    return released.op is PHI or kinds_of(released) & ~kinds.INERT != 0
