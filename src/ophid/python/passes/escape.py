"""Escape analysis (after V8's, but partial): an object is allocated only where it escapes.

    %v = allocate Vec                             guard %ok, state(new Vec(x) %a)
    set_field %v.x, %a                            %v = build Vec(x) %a
    guard %ok, state(%v)                  =>      open_call @print, %v, %a
    open_call @print, %v, (get_field %v.x)

It walks the blocks in order with a value for each field. A state gets a `new` that describes the object as it
then is, from which an exit rebuilds it. `joins.py` carries objects through phis, and `boxing.py` does the
same job, more simply, for what is immutable and holds none of these.
"""

from __future__ import annotations

from typing import Final, final

from ophid.analysis.loops import Loops, loops_of
from ophid.ir.fold import fold
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import BR, CONST, EQ, FRAME_STATE, GUARD, LOAD, NE, PHI, PTRADD, PURE
from ophid.ir.types import PTR, REF, STATE
from ophid.python import kinds
from ophid.python.cpython import layout
from ophid.python.ops import (
    ADDRESS_OF,
    ALLOCATE,
    BORROW,
    CHECK,
    GET_FIELD,
    HAS_KINDS,
    NEW,
    OPEN_CALL,
    REFINE,
    RELEASE,
    SET_FIELD,
)
from ophid.python.passes.blueprints import TUPLE
from ophid.python.passes.forms import edge_state_of, frames_of, kinds_of, visible_in
from ophid.python.passes.joins import Header, Join, Lessons
from ophid.python.passes.lifetimes import Lifetimes
from ophid.python.passes.molds import member_of, mold_of
from ophid.python.passes.virtuals import Content, Virtuals

MAX_ATTEMPTS: Final = 8
MAX_OBJECTS: Final = 64  # That are followed at one point. It also bounds the depth of every recursion here.
MAX_FIELDS: Final = 32


def remove_allocations(fn: Function) -> bool:
    """Returns whether there were any to follow. It leaves dead code, which must be swept."""
    followed = {
        value.id
        for block in fn.blocks
        for value in block.instructions()
        if _is_worth_following(value) and fn.fire("followed_object")
    }
    if not followed:
        return False
    loops, lifetimes, lessons = loops_of(fn), Lifetimes(fn), Lessons()
    for attempt in range(MAX_ATTEMPTS):
        lessons.is_last_attempt = attempt == MAX_ATTEMPTS - 1
        lessons.has_erred = False
        virtuals = _Walk(fn, followed, loops, lifetimes, lessons).run()
        if not lessons.has_erred:
            virtuals.commit()
            break
        virtuals.abandon()
    return True


def _is_worth_following(value: Value) -> bool:
    if value.op is NEW and value.aux is TUPLE:
        return any(user.op is PHI or user.op is SET_FIELD or user.op is ALLOCATE for user in value.users)
    return value.op is ALLOCATE


@final
class _Pointer:
    def __init__(self, target: Value, offset: int, is_among_items: bool) -> None:
        self.target = target  # An object that was virtual when the pointer was made.
        self.offset = offset
        self.is_among_items = is_among_items  # Whether it points into the array that a list points to.


@final
class _Walk:
    def __init__(
        self, fn: Function, followed: set[int], loops: Loops, lifetimes: Lifetimes, lessons: Lessons
    ) -> None:
        self.fn = fn
        self.followed = followed
        self.loops = loops
        self.lifetimes = lifetimes
        self.lessons = lessons
        self.virtuals = Virtuals(fn)
        self.pointers: dict[int, _Pointer] = {}
        self.headers: dict[int, Header] = {}
        self.skipped: set[int] = set()  # Blocks that a decided branch does not go to.

    def run(self) -> Virtuals:
        virtuals = self.virtuals
        for block in self.loops.order:
            edges = [edge for edge in block.preds if edge.source.id in virtuals.at_end]
            if block.id in self.skipped or (block.preds and not edges):
                continue
            self._enter(block, edges)
            for value in block.instructions():
                if value.op is not FRAME_STATE:
                    virtuals.anchor = value
                    if not self._simulate(value):
                        self._keep(value)
            self._feed_raw_phis(block)
            virtuals.at_end[block.id] = virtuals.contents
            for edge in block.succs:
                if edge.target.id in self.headers:
                    self.headers[edge.target.id].close(edge)
        return virtuals

    def _enter(self, block: Block, edges: list[Edge]) -> None:
        virtuals = self.virtuals
        if not edges:
            return
        virtuals.stand_on(edges[0])
        if len(block.preds) == 1 and not block.phis:
            return
        live = self._objects_among(self.lifetimes.live_in[block.id]) if virtuals.contents else []
        if self.loops.headed_by(block) is None:
            Join(virtuals, block, edges).run(live)
        else:
            assert len(edges) == 1, "the translator gives each loop one way in"
            self.headers[block.id] = Header(virtuals, block, edges[0], self.lessons)
            self.headers[block.id].open(live)

    def _feed_raw_phis(self, block: Block) -> None:
        virtuals = self.virtuals
        for edge in block.succs:
            for phi in edge.target.phis:
                meant = virtuals.meaning(phi.args[edge.index])
                if meant.id in self.pointers:
                    virtuals.anchor = edge_state_of(edge) or block.terminator
                    virtuals.set_operand(phi, edge.index, self._real_pointer(meant))

    def _objects_among(self, names: int) -> list[Value]:
        meanings = [self.virtuals.meaning(name) for name in self.lifetimes.members(names)]
        return [meant for meant in dict.fromkeys(meanings) if meant.id in self.virtuals.contents]

    def _simulate(self, value: Value) -> bool:
        """Returns whether that deals with the instruction."""
        op, virtuals = value.op, self.virtuals
        if op is ALLOCATE or op is NEW:
            return self._create(value)
        if not value.args:
            return False
        first = virtuals.meaning(value.args[0])
        if op is GUARD:
            return self._guard(value, first)
        if op is BR and first.op is CONST:
            taken, other = value.block.succs if first.imm else value.block.succs[::-1]
            virtuals.taken.append(taken)
            self.skipped.add(other.target.id)
            return True
        content = virtuals.virtual(first)
        if content is not None:
            return self._use_object(value, first, content)
        if op is EQ or op is NE:
            return self._compare(value) or self._fold(value)
        pointer = self.pointers.get(first.id)
        content = None if pointer is None else virtuals.virtual(pointer.target)
        if pointer is not None and content is not None:
            return self._access(value, pointer, content)
        return self._fold(value)

    def _create(self, value: Value) -> bool:
        virtuals = self.virtuals
        fields = [virtuals.meaning(arg) for arg in value.args]
        if value.id not in self.followed and all(virtuals.virtual(field) is None for field in fields):
            return False
        if len(virtuals.contents) >= MAX_OBJECTS:
            live = self.lifetimes.live_after[value.id] | self.lifetimes.used[value.id]
            virtuals.contents = virtuals.reachable(self._objects_among(live))
        if len(virtuals.contents) >= MAX_OBJECTS or any(field.id in self.pointers for field in fields):
            return False
        virtuals.update(value, Content(value, [], fields, None))
        return True

    def _guard(self, guard: Value, condition: Value) -> bool:
        virtuals, holds = self.virtuals, condition is self.fn.boolean(True)
        yielded = virtuals.meaning(guard.args[2]) if len(guard.args) > 2 else None
        if yielded is not None and yielded.id in self.pointers:
            self.pointers[guard.id] = self.pointers[yielded.id]
        elif not holds:
            return False
        elif yielded is not None:
            virtuals.replace(guard, yielded)
            return True
        virtuals.proved.append(guard)
        if not holds:
            virtuals.observe(guard)
        return True

    def _use_object(self, value: Value, name: Value, content: Content) -> bool:
        op, virtuals = value.op, self.virtuals
        source = content.source
        is_wanted = kinds_of(source) & ~value.imm == 0
        if op is RELEASE:
            virtuals.observe(value)
        elif op is ADDRESS_OF:
            self.pointers[value.id] = _Pointer(name, 0, False)
        elif (op is CHECK or op is REFINE) and is_wanted:
            virtuals.replace(value, name)
        elif op is HAS_KINDS and (is_wanted or kinds_of(source) & value.imm == 0):
            virtuals.replace(value, self.fn.boolean(is_wanted))
        else:
            return False
        return True

    def _compare(self, value: Value) -> bool:
        """No other pointer leads to an object that does not exist."""
        targets = []
        for arg in value.args:
            pointer = self.pointers.get(self.virtuals.meaning(arg).id)
            if pointer is not None and self.virtuals.virtual(pointer.target) is not None:
                if pointer.offset != 0 or pointer.is_among_items:
                    return False
                targets.append(pointer.target)
        if targets:
            is_same = len(targets) == 2 and targets[0] is targets[1]
            self.virtuals.replace(value, self.fn.boolean(is_same == (value.op is EQ)))
        return len(targets) > 0

    def _fold(self, value: Value) -> bool:
        virtuals = self.virtuals
        if not value.op.traits & PURE or all(virtuals.meaning(arg) is arg for arg in value.args):
            return False
        args = [virtuals.meaning(arg) for arg in value.args]
        if any(arg.type is REF for arg in args) or value.type is REF:
            return False
        folded = fold(self.fn, value.op, value.type, args, value.imm)
        if folded is not None:
            virtuals.replace(value, folded)
        return folded is not None

    def _access(self, value: Value, pointer: _Pointer, content: Content) -> bool:
        op = value.op
        if op is GET_FIELD or op is SET_FIELD:
            return content.source.op is ALLOCATE and self._access_field(value, pointer.target, content)
        if op is PTRADD:
            step = self.virtuals.meaning(value.args[1])
            if step.op is CONST:
                offset = pointer.offset + step.imm
                self.pointers[value.id] = _Pointer(pointer.target, offset, pointer.is_among_items)
            return step.op is CONST
        if op is LOAD:
            return not pointer.is_among_items and self._read_header(value, pointer, content)
        if op is BORROW and (pointer.is_among_items or content.source.aux is TUPLE):
            index = (pointer.offset - (0 if pointer.is_among_items else layout.TUPLE_ITEMS)) // PTR.size
            if 0 <= index < len(content.fields):
                self._yield(value, content.fields[index])
                return True
        return False

    def _read_header(self, load: Value, pointer: _Pointer, content: Content) -> bool:
        source, word = content.source, None
        if source.op is ALLOCATE:
            if source.imm == kinds.LIST and pointer.offset == layout.LIST_ITEMS:
                self.pointers[load.id] = _Pointer(pointer.target, 0, True)
                return True
            word = mold_of(source).header.get(pointer.offset)
        elif source.aux is TUPLE and pointer.offset == layout.OBJECT_SIZE:
            word = len(content.fields)
        if word is not None:
            self.virtuals.replace(load, self.fn.const(load.type, word))
        return word is not None

    def _access_field(self, access: Value, owner: Value, content: Content) -> bool:
        virtuals, member = self.virtuals, member_of(access)
        index = content.index_of(member)
        is_set = index < len(content.fields)
        if access.op is SET_FIELD:
            stored = virtuals.meaning(access.args[1])
            # A cycle keeps its fields alive until the collector finds it, and so it must exist.
            if index == MAX_FIELDS or owner.id in virtuals.reachable([stored]):
                return False
            members = content.members if is_set else [*content.members, member]
            fields = [*content.fields[:index], stored, *content.fields[index + 1 :]]
            virtuals.update(owner, Content(content.source, members, fields, None))
        self._yield(access, content.fields[index] if is_set else self.fn.const(REF, 0))
        return True

    def _yield(self, read: Value, field: Value) -> None:
        """What was proved of the field must not be lost."""
        virtuals = self.virtuals
        is_narrowed = read.op is not SET_FIELD and read.imm & kinds.OBJECT != kinds.OBJECT
        if is_narrowed and field.id not in virtuals.contents:
            field = virtuals.add(REFINE, REF, [field], read.imm, None)
        virtuals.replace(read, field)

    def _keep(self, value: Value) -> None:
        """All that it is given escapes, but for what is only in its state."""
        virtuals = self.virtuals
        for index, arg in enumerate(value.args):
            meant = virtuals.meaning(arg)
            if meant.id in self.pointers:
                virtuals.set_operand(value, index, self._real_pointer(meant))
            elif arg.type is not STATE:
                virtuals.materialise(meant)
        if value.op is OPEN_CALL and virtuals.contents:
            for frame in frames_of(value.args[0]):
                for local in visible_in(frame):
                    virtuals.materialise(virtuals.meaning(local))
        virtuals.observe(value)

    def _real_pointer(self, pointer: Value) -> Value:
        """Compute it again, from the allocation."""
        virtuals = self.virtuals
        if pointer.op is GUARD:
            return self._real_pointer(virtuals.meaning(pointer.args[2]))
        args = [virtuals.meaning(arg) for arg in pointer.args]
        args[0] = virtuals.materialise(args[0]) if pointer.op is ADDRESS_OF else self._real_pointer(args[0])
        copy = virtuals.add(pointer.op, PTR, args, pointer.imm, None)
        copy.effects, copy.align = pointer.effects, pointer.align
        return copy
