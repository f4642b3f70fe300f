"""Carries out the choice of representations: each use gets its value in the form that it needs.

    loop: %s = phi [0, entry], [box %y, loop]          loop: %tag = phi [INT, entry], [FLOAT, loop]
          %is = has_kinds %s     ; FLOAT         =>          %int = phi [0, entry], [undef, loop]
          %x = unbox (refine %s)                             %x = phi [undef, entry], [%y, loop]
                                                             %s = choice %tag, box %int, box %x
                                                             %is = eq %tag, FLOAT

What is left of a box is then only in states, or in uses that need an object.
"""

from __future__ import annotations

from typing import Final, cast, final

from ophid.ir.cfg import reverse_postorder
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import CONST, FORD, FRAME_STATE, JUMP, OR, PHI, SELECT
from ophid.ir.types import I1, I32, REF, Type
from ophid.python import kinds
from ophid.python.cpython.native import fork, join, merge
from ophid.python.cpython.numbers import raw_type
from ophid.python.ops import (
    ADOPT,
    BORROW,
    BOX,
    CHECK,
    EDGE_STATE,
    HAS_KINDS,
    INT_ARITHMETIC,
    INT_COMPARE,
    REFINE,
    UNBOX,
    identity_of,
)
from ophid.python.passes.arithmetic import lower_arithmetic, lower_comparison
from ophid.python.passes.forms import (
    CHOICE,
    FLOATS,
    fits_word,
    has_raw_form,
    is_virtual,
    kinds_of,
    object_constant,
    shown_values,
    tag_of,
    variants_of,
)
from ophid.python.passes.raw_values import RawValues
from ophid.python.passes.rebuilding import Rebuilder, emit_guard, emit_guarded
from ophid.python.passes.representation import Representations, nan_guess
from ophid.python.translate.exits import Guess

MIN_SHARED_TAGS: Final = 3


def insert_conversions(fn: Function, chosen: Representations) -> None:
    _Conversion(fn, chosen).run()


def _share_tags(fn: Function, tags: list[Value]) -> None:
    """The temporaries of a loop have their own tags only on its first trip, so one flag can tell for all.

    An exit then makes the choice, and a trip sets one register in place of many.
    """
    block = tags[0].block
    if len(tags) < MIN_SHARED_TAGS or len(block.preds) != 2:
        return
    dominators = dominators_of(fn)
    backs = [edge.index for edge in block.preds if dominators.dominates(block, edge.source)]
    if len(backs) != 1:
        return
    back, top = backs[0], block.first
    alike = [tag for tag in tags if tag.args[back].op is CONST and tag.args[0] is not tag.args[1]]
    alike = [tag for tag in alike if all(user.op is CHOICE or user.op is PHI for user in tag.users)]
    if top is not None and len(alike) >= MIN_SHARED_TAGS and fn.fire("shared_tag"):
        is_later = fn.new_phi(block, I1, top.loc)
        for edge in block.preds:
            is_later.add_arg(fn.boolean(edge.index == back))
        for tag in alike:
            tag.replace_with(fn.insert(top, SELECT, I32, [is_later, tag.args[back], tag.args[1 - back]]))


@final
class _Split:
    """The raw phis that stand for one `ref` phi: a tag, and one for each type of number."""

    def __init__(self, fn: Function, phi: Value) -> None:
        self.phi = phi
        self.types: list[Type] = []
        for variant in variants_of(phi.imm & kinds.NUMBER):
            if raw_type(variant) not in self.types:
                self.types.append(raw_type(variant))
        self.parts = [fn.new_phi(phi.block, type_, phi.loc) for type_ in [I32, *self.types]]
        for part in self.parts:
            part.name = phi.name
            part.args = [fn.undef(part.type)] * len(phi.args)

    def index_of(self, variant: int) -> int:
        return 1 + self.types.index(raw_type(variant))


@final
class _Conversion:
    def __init__(self, fn: Function, chosen: Representations) -> None:
        self.fn = fn
        self.chosen = chosen
        self.blocks = Rebuilder(fn)
        self.ir = self.blocks.ir
        self.values = RawValues(self.ir)
        self.shown = shown_values(fn)
        self.splits: dict[int, list[_Split]] = {}  # By block.
        self.stand_ins: dict[int, Value] = {}  # What states name in place of a borrowed integer.

    def run(self) -> None:
        for phi in self.chosen.unboxed:
            self.splits.setdefault(phi.block.id, []).append(_Split(self.fn, phi))
        for block in reverse_postorder(self.fn):
            self._convert_block(block)
        for phi in self.chosen.unboxed:
            phi.delete()
        for splits in self.splits.values():
            _share_tags(self.fn, [split.parts[0] for split in splits])

    def _convert_block(self, block: Block) -> None:
        values = self.blocks.open(block)
        for split in self.splits.get(block.id, []):
            split.phi.replace_uses(self._reassemble(split))
        for value in values:
            self.ir.loc = value.loc
            self._convert(value)
        self.blocks.close()

    def _reassemble(self, split: _Split) -> Value:
        options = []
        for variant in variants_of(split.phi.imm):
            if variant & kinds.NUMBER:
                options.append(self.ir.emit(BOX, REF, [split.parts[split.index_of(variant)]], variant))
            else:
                options.append(
                    object_constant(self.fn, None) if variant == kinds.NONE else self.fn.const(REF, 0)
                )
        if len(options) == 1:
            return options[0]
        self.fn.tally.note("tagged_phi")
        return self.ir.emit(CHOICE, REF, [split.parts[0], *options], split.phi.imm)

    def _convert(self, value: Value) -> None:
        op, values = value.op, self.values
        if op is UNBOX:
            value.replace_with(values.raw(value.args[0], value.imm))
        elif op is HAS_KINDS:
            value.replace_with(values.test(value.args[0], value.imm))
        elif op is INT_COMPARE:
            value.replace_with(lower_comparison(values, value))
        elif op is INT_ARITHMETIC:
            value.replace_with(lower_arithmetic(values, value))
        elif op is EDGE_STATE:
            self._exit_on_nan(value)
            value.delete()
        else:
            if op is CHECK and not values.needs_object(value.args[0]):
                self._check_raw(value)
            elif op is FRAME_STATE:
                self._spare_borrows(value)
            elif op is JUMP:
                self._feed(self.blocks.succs[0])
            self.blocks.keep(value)
            if op is CHECK or op is BORROW or op is ADOPT:
                self._unbox_early(value)

    def _check_raw(self, check: Value) -> None:
        value, state, guess = check.args[0], check.args[1], cast(Guess, check.aux)
        holds = self.values.test(value, check.imm)
        if fits_word(check.imm):
            word = self.values.raw(value, check.imm)
            self.values.known[check.id] = emit_guarded(self.ir, word, holds, state, guess)
        else:
            emit_guard(self.ir, holds, state, guess)
        check.pop_arg()
        check.op, check.aux = REFINE, None

    def _unbox_early(self, value: Value) -> None:
        """Once, where its kind becomes known. The core could not merge or hoist the unboxing of an `int`."""
        origin = identity_of(value)
        if not has_raw_form(value.imm) or is_virtual(origin):
            return
        raw = self.values.known[value.id] = self.values.raw(value, value.imm)
        if origin.op is BORROW and value.imm & kinds.INT and origin.id not in self.shown:
            self.stand_ins[value.id] = self.ir.emit(BOX, REF, [raw], value.imm)

    def _spare_borrows(self, state: Value) -> None:
        """An exit can box an integer again, and so the borrow may end before its container changes."""
        for index, arg in enumerate(state.args):
            if arg.id in self.stand_ins:
                state.set_arg(index, self.stand_ins[arg.id])

    def _exit_on_nan(self, marker: Value) -> None:
        ir, guarded = self.ir, []
        for phi in self.chosen.nan_exits.get(marker.id, []):
            arg = phi.args[self.blocks.succs[0].index]
            if arg in guarded:
                continue
            guarded.append(arg)
            for variant in variants_of(kinds_of(arg) & FLOATS):
                is_no_nan = self._is_no_nan(arg, variant)
                emit_guard(ir, is_no_nan, marker.args[0], nan_guess(marker))

    def _is_no_nan(self, value: Value, variant: int) -> Value:
        ir = self.ir
        is_other = self.values.test(value, kinds.ANYTHING & ~variant)
        if is_other.op is CONST or identity_of(value).op is CHOICE:
            raw = self.values.raw(value, variant)
            return ir.binary(OR, is_other, ir.binary(FORD, raw, raw))
        other = fork(ir, self.values.test(value, variant))
        raw = self.values.raw(value, variant)
        is_number = ir.binary(FORD, raw, raw)
        join(ir, [ir.block, other])
        return merge(ir, [is_number, self.fn.boolean(True)])

    def _feed(self, edge: Edge) -> None:
        for split in self.splits.get(edge.target.id, []):
            for index, raw in enumerate(self._take_apart(split, split.phi.args[edge.index])):
                split.parts[index].set_arg(edge.index, raw)

    def _take_apart(self, split: _Split, value: Value) -> list[Value]:
        ir, variants, origin = self.ir, variants_of(kinds_of(value)), identity_of(value)
        if len(variants) == 1 or origin.op is CHOICE:
            parts = self._parts_as(split, value, variants)
            if len(variants) > 1:
                parts[0] = origin.args[0]
            return parts
        ends, rows = [], []
        for variant in variants[:-1]:
            other = fork(ir, self.values.test(value, variant))
            rows.append(self._parts_as(split, value, [variant]))
            ends.append(ir.block)
            ir.enter(other)
        rows.append(self._parts_as(split, value, variants[-1:]))
        join(ir, [*ends, ir.block])
        return [merge(ir, [row[index] for row in rows]) for index in range(len(split.parts))]

    def _parts_as(self, split: _Split, value: Value, variants: list[int]) -> list[Value]:
        parts = [self.fn.const(I32, tag_of(variants[0])), *[self.fn.undef(type_) for type_ in split.types]]
        for variant in variants:
            if variant & kinds.NUMBER:
                parts[split.index_of(variant)] = self.values.raw(value, variant)
        return parts
