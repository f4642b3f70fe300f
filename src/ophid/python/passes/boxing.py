"""Gives a virtual value its object where one is first needed, and only on the paths that need it.

    %x = box %raw                                     br %rare, keep, on
    br %rare, keep, on                          keep: %b = box %raw; store (share %b)
    keep: store (share %x)               =>     on:   %m = phi [%b, keep], [null, entry]
    on:   guard %ok, state(%x)                        guard %ok, state(%m, %raw)

So a value has at most one object, which later uses and exits share. Every state ends up flat.
"""

from __future__ import annotations

from typing import cast, final

from ophid.analysis.loops import Loop, loops_of
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.ops import CONST, EQ, FRAME_STATE, JUMP
from ophid.ir.types import I1, I32, REF, STATE
from ophid.python import kinds
from ophid.python.cpython.native import fork, join, merge
from ophid.python.ops import BOX, HAS_KINDS, NEW, OPEN_CALL, REFINE, RELEASE, identity_of
from ophid.python.passes.blueprints import blueprint_of
from ophid.python.passes.exits import Exit, describe, is_always_there, is_exit, is_quiet_release
from ophid.python.passes.forms import (
    BUILD,
    CHOICE,
    DEFERRED,
    frames_of,
    is_signed,
    is_virtual,
    kinds_of,
    object_constant,
    tag_of,
    visible_in,
)
from ophid.python.passes.rebuilding import Rebuilder
from ophid.python.runtime.recipes import ExitTable, Recipe
from ophid.python.translate.exits import Guess, position_of


def place_boxes(fn: Function, table: ExitTable) -> None:
    _Placement(fn, table).run()


@final
class _Placement:
    def __init__(self, fn: Function, table: ExitTable) -> None:
        self.fn = fn
        self.table = table
        self.dominators = dominators_of(fn)
        self.loops = loops_of(fn)
        self.blocks = Rebuilder(fn)
        self.ir = self.blocks.ir
        self.virtuals: dict[int, Value] = {}  # Those that need an object somewhere,
        self.homes: dict[int, Block] = {}  # and their blocks.
        self.needed_in: list[dict[int, Value]] = [{} for _ in self.loops.loops]  # Those from outside a loop.
        self.boxes: dict[int, Value] = {}  # At this point, by virtual value.
        self.boxes_after: dict[int, dict[int, Value]] = {}  # By block.
        self.carried: dict[
            int, list[tuple[int, Value]]
        ] = {}  # By header: virtual values and their boxes' phis.
        # By state, for as long as `boxes` stays the same. Each has the block in which it was first needed.
        self.flat: dict[int, tuple[Value, Recipe, Block]] = {}
        self.flat_after: dict[int, dict[int, tuple[Value, Recipe, Block]]] = {}
        self.block = fn.entry

    def run(self) -> None:
        for block in self.loops.order:
            for value in block.instructions():
                for operand in _objects_needed(value, block):
                    if is_virtual(identity_of(operand)):
                        self._note_need(identity_of(operand), block)
        for block in self.loops.order:
            self.block = block
            self._enter(block)
            for value in self.blocks.open(block):
                self.ir.loc = value.loc
                self._place(value)
            self.blocks.close()
            self.boxes_after[self.ir.block.id] = self.boxes
            self.flat_after[self.ir.block.id] = self.flat

    def _note_need(self, needed: Value, block: Block) -> None:
        for virtual in _with_fields(needed):
            self.virtuals[virtual.id] = virtual
            self.homes[virtual.id] = virtual.block
            loop = self.loops.innermost(block)
            while loop is not None and not self.loops.contains(loop, virtual.block):
                self.needed_in[loop.index][virtual.id] = virtual
                loop = loop.parent

    def _enter(self, block: Block) -> None:
        self.boxes = {}
        arriving = [self.boxes_after.get(edge.source.id) for edge in block.preds]  # None along a back edge.
        loop = self.loops.headed_by(block)
        for number in self._candidates(block, loop, arriving):
            inputs = [boxes.get(number, self._null()) for boxes in arriving if boxes is not None]
            is_there = all(is_always_there(box) for box in inputs)
            may_change = loop is not None and number in self.needed_in[loop.index] and not is_there
            if not may_change and all(box is inputs[0] for box in inputs):
                self.boxes[number] = inputs[0]
                continue
            phi = self.boxes[number] = self.fn.new_phi(block, REF, block.terminator.loc)
            phi.imm = kinds_of(self.virtuals[number]) | (0 if is_there else kinds.UNBOUND)
            for boxes in arriving:
                phi.add_arg(phi if boxes is None else boxes.get(number, self._null()))
            if may_change:
                self.carried.setdefault(block.id, []).append((number, phi))
        flats = [self.flat_after.get(edge.source.id) for edge in block.preds]
        is_same = all(boxes == self.boxes for boxes in arriving)
        inherited = flats[0] if flats and is_same else None
        self.flat = {} if inherited is None else inherited

    def _candidates(
        self, block: Block, loop: Loop | None, arriving: list[dict[int, Value] | None]
    ) -> list[int]:
        numbers = {} if loop is None else self.needed_in[loop.index].copy()
        for boxes in arriving:
            if boxes is not None:
                numbers.update(boxes)
        return [number for number in numbers if self.dominators.dominates(self.homes[number], block)]

    def _null(self) -> Value:
        return self.fn.const(REF, 0)

    def _place(self, value: Value) -> None:
        op = value.op
        if op is RELEASE:
            self._release(value)
            value.delete()
            return
        if is_exit(value):
            self._flatten(value)
        elif op is OPEN_CALL:
            self._show(value)
        elif op is JUMP:
            self._feed_phis()
        if not _is_passive(value):
            for index, arg in enumerate(value.args):
                if arg.type is REF and is_virtual(identity_of(arg)):
                    value.set_arg(index, self._object(arg))
        self.blocks.keep(value)

    def _release(self, release: Value) -> None:
        """A `new` lets go of its fields."""
        pending, seen = [release.args[0]], set()
        while pending:
            value = pending.pop()
            origin = identity_of(value)
            if not is_virtual(origin):
                self._release_object(value, release)
            elif (origin.op is NEW or origin.op is DEFERRED) and origin.id not in seen:
                seen.add(origin.id)
                box = self.boxes.get(origin.id)
                if box is not None:
                    self._release_object(box, release)
                if box is None or not is_always_there(box):
                    pending += _last_released_first(origin)

    def _release_object(self, value: Value, model: Value) -> None:
        if value.is_constant:
            return
        is_quiet = is_quiet_release(model) and kinds_of(value) & ~kinds.INERT != 0
        release = self.fn.copy_of(model, [value, model.args[1]] if is_quiet else [value])
        if is_quiet:
            self._flatten(release)
        self.blocks.keep(release)

    def _flatten(self, guard: Value) -> None:
        state = guard.args[1]
        if state.id not in self.flat or not self.dominators.dominates(self.flat[state.id][2], self.block):
            recipe = describe(state, self.boxes, self.table)
            self.flat[state.id] = self.ir.emit(FRAME_STATE, STATE, recipe.entries.copy()), recipe, self.block
        flat, recipe, _ = self.flat[state.id]
        guard.set_arg(1, flat)
        guard.aux = Exit(cast(Guess, guard.aux), recipe)

    def _show(self, call: Value) -> None:
        """Its state becomes the function and locals of each frame, outermost first, with their positions."""
        frames = frames_of(call.args[0])[::-1]
        shown = [self._object(value) for frame in frames for value in visible_in(frame)]
        call.set_arg(0, self.ir.emit(FRAME_STATE, STATE, shown, 0, [position_of(frame) for frame in frames]))

    def _feed_phis(self) -> None:
        edge = self.blocks.succs[0]
        for phi in edge.target.phis:
            arg = phi.args[edge.index]
            if identity_of(arg).id in self.virtuals:
                phi.set_arg(edge.index, self._object(arg))
        for number, phi in self.carried.get(edge.target.id, []):
            phi.set_arg(edge.index, self.boxes[number])

    def _object(self, value: Value) -> Value:
        origin = identity_of(value)
        if not is_virtual(origin):
            return value
        if not self._has_box(origin):
            self.flat = {}
            for virtual in _with_fields(origin):
                if not self._has_box(virtual):
                    self.boxes[virtual.id] = self._allocate_once(virtual)
        return self.boxes[origin.id]

    def _has_box(self, virtual: Value) -> bool:
        box = self.boxes.get(virtual.id)
        return box is not None and is_always_there(box)

    def _allocate_once(self, virtual: Value) -> Value:
        ir, earlier = self.ir, self.boxes.get(virtual.id)
        if earlier is None:
            return self._allocate(virtual)
        has_one = fork(ir, ir.emit(HAS_KINDS, I1, [earlier], kinds.UNBOUND))
        made = self._allocate(virtual)
        join(ir, [ir.block, has_one])
        box = merge(ir, [made, earlier])
        box.imm = kinds_of(virtual)
        return box

    def _allocate(self, virtual: Value) -> Value:
        ir, args = self.ir, virtual.args
        if virtual.op is BOX and args[0].op is CONST and is_signed(virtual.imm):
            return object_constant(self.fn, args[0].imm)
        if virtual.op is CHOICE:
            return self._allocate_choice(virtual)
        assert virtual.op is BOX or virtual.op is NEW, "only an exit needs all of a wrapped integer"
        self.fn.tally.note("allocation")
        fields = [self.boxes[identity_of(arg).id] if is_virtual(identity_of(arg)) else arg for arg in args]
        return ir.emit(BOX if virtual.op is BOX else BUILD, REF, fields, virtual.imm, virtual.aux)

    def _allocate_choice(self, choice: Value) -> Value:
        ir, ends, boxes = self.ir, [], []
        for option in choice.args[1:]:
            other = None
            if option is not choice.args[-1]:
                other = fork(ir, ir.binary(EQ, choice.args[0], self.fn.const(I32, tag_of(kinds_of(option)))))
            boxes.append(self._allocate(option) if is_virtual(option) else option)
            ends.append(ir.block)
            if other is not None:
                ir.enter(other)
        join(ir, ends)
        box = merge(ir, boxes)
        box.imm = choice.imm
        return box


def _last_released_first(holder: Value) -> list[Value]:
    order = blueprint_of(holder).release_order if holder.op is NEW else None
    fields = holder.args if order is None else [holder.args[index] for index in reversed(order)]
    return [field for field in fields if field.type is REF]


def _is_passive(value: Value) -> bool:
    """Whether its operands may stay virtual."""
    return value.op is FRAME_STATE or value.op is REFINE or value.op is RELEASE or is_virtual(value)


def _objects_needed(value: Value, block: Block) -> list[Value]:
    if value.op is JUMP:
        return [arg for arg in block.succs[0].inputs() if arg.type is REF]
    needed = [] if _is_passive(value) else [arg for arg in value.args if arg.type is REF]
    if value.op is OPEN_CALL:
        for frame in frames_of(value.args[0]):
            needed += visible_in(frame)
    return needed


def _with_fields(virtual: Value) -> list[Value]:
    """It and the virtual values that it holds, each after those that it holds."""
    order: dict[int, Value] = {}
    pending = [virtual]
    while pending:
        top = pending[-1]
        fields = [identity_of(arg) for arg in top.args] if top.op is NEW else []
        missing = [field for field in fields if is_virtual(field) and field.id not in order]
        if missing:
            pending += missing
        else:
            order[top.id] = pending.pop()
    return list(order.values())
