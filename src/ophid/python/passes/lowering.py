"""Turns what is left of the Python-level operations into core IR, in which an object is a plain pointer."""

from __future__ import annotations

from typing import Final, cast, final

from ophid.analysis.loops import loops_of
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, MAY_PREDICATE, MAY_REPLAY, Value
from ophid.ir.ops import AND, CALL, CONST, GUARD, LOAD, NE, RET
from ophid.ir.signature import Param, Signature, scalar_shape
from ophid.ir.symbols import INTERNAL
from ophid.ir.types import I64, PTR, REF, TUPLE, VOID
from ophid.python import kinds
from ophid.python.cpython import heaps, integers, numbers, objects, routines
from ophid.python.cpython.native import fork, join, merge
from ophid.python.ops import (
    ADDRESS_OF,
    ADOPT,
    BORROW,
    BOX,
    CHECK,
    HAS_KINDS,
    OBJECT,
    OPEN_CALL,
    REFINE,
    SHARE,
    UNBOX,
    identity_of,
)
from ophid.python.passes.blueprints import blueprint_of
from ophid.python.passes.exits import Exit, exit_of, is_quiet_release
from ophid.python.passes.forms import (
    BUILD,
    DECREF,
    DECREF_SHARED,
    INCREF,
    SCALARS,
    fits_word,
    kinds_of,
)
from ophid.python.passes.rebuilding import Rebuilder
from ophid.python.runtime import collecting
from ophid.python.runtime.freeing import free_quietly
from ophid.python.runtime.links import Links
from ophid.python.runtime.recipes import ExitTable
from ophid.python.translate.exits import HURRY, Guess, Position

SINGLETONS: Final = kinds.BOOL | kinds.NP_BOOL


def lower_to_core(fn: Function, table: ExitTable) -> None:
    _Lowering(fn, table).run()


@final
class _Lowering:
    def __init__(self, fn: Function, table: ExitTable) -> None:
        self.fn = fn
        self.table = table
        self.handler = table.handler(fn)
        self.links = Links(table)
        self.blocks = Rebuilder(fn)
        self.ir = self.blocks.ir
        self.known: dict[int, int] = {}  # By test: the kinds of its operand.
        self.words: dict[int, Value] = {}  # By check: the integer that it has read.
        # Reads of integers that happen once, as on entry to a loop, or after a slow call. Size comes first.
        self.compact: set[int] = set()
        self.allocating: list[int] = []  # Where collections are postponed: positions in the order of blocks.
        self.polled: dict[int, range] = {}  # By header's poll: the positions of its loop.

    def run(self) -> None:
        loops = loops_of(self.fn)
        order = loops.order
        self.fn.signature = _with_pointers(self.fn.signature)
        for param in self.fn.params:
            self._retype(param)
        for block in order:
            loop = loops.headed_by(block)
            for value in block.instructions():
                if value.op is BUILD and loops.depth(block) > 0:
                    self.fn.tally.note("allocation_in_loop")
                    self.table.allocations.append((value.loc, blueprint_of(value).name))
                elif value.op is BOX and loops.depth(block) > 0 and not value.imm & SINGLETONS:
                    self.table.allocations.append((value.loc, "number"))
                if _postpones_collection(value):
                    self.allocating.append(loops.position(block))
                elif value.flags & LOOP_ENTRY and loop is not None:
                    self.polled[value.id] = range(loop.start, loop.end)
                elif value.op is CHECK or value.op is HAS_KINDS or value.op is UNBOX:
                    self.known[value.id] = kinds_of(value.args[0])
                    is_adopted = identity_of(value.args[0]).op is ADOPT
                    if is_adopted and value.imm & kinds.INT and loops.depth(block) == 0:
                        self.compact.add(value.id)
        for block in order:
            for phi in block.phis:
                phi.imm = 0
                self._retype(phi)
            for value in self.blocks.open(block):
                self.ir.loc = value.loc
                self._retype(value)
                self._lower(value)
            self.blocks.close()

    def _allocates_after(self, poll: Value) -> bool:
        positions = self.polled.get(poll.id)
        return any(positions is None or position in positions for position in self.allocating)

    def _retype(self, value: Value) -> None:
        if value.type is REF:
            value.type = PTR
        args = value.args
        for index, arg in enumerate(args):
            if arg.op is OBJECT:
                self.table.kept.append(arg.aux)
                args[index] = self.fn.const(PTR, id(arg.aux))
            elif arg.op is CONST and arg.type is REF:
                args[index] = self.fn.const(PTR, 0)

    def _lower(self, value: Value) -> None:
        op, ir = value.op, self.ir
        if op is ADOPT or op is SHARE or op is ADDRESS_OF or op is REFINE:
            value.replace_with(value.args[0])
        elif op is HAS_KINDS:
            value.replace_with(objects.has_kinds(ir, value.args[0], value.imm, self.known[value.id]))
        elif op is UNBOX:
            value.replace_with(self._unbox(value))
        elif op is CHECK:
            self._lower_check(value)
        elif op is BOX:
            box = numbers.box(ir, value.args[0], value.imm)
            value.replace_with(box if value.imm & SINGLETONS else objects.allocated(ir, box))
        elif op is BUILD:
            value.replace_with(self._build(value))
        elif op is INCREF:
            objects.incref(ir, value.args[0], value.imm & kinds.UNBOUND != 0)
            value.delete()
        elif op is DECREF or op is DECREF_SHARED:
            self._lower_decref(value)
        elif op is CALL:
            self._lower_call(value)
        elif op is OPEN_CALL:
            self._lower_open_call(value)
        else:
            if op is BORROW:
                value.op, value.imm, value.align = LOAD, 0, PTR.size
            elif op is RET and self.fn.linkage != INTERNAL and self.allocating:
                collecting.collect_if_due(ir)
            elif op is GUARD:
                if exit_of(value).guess.name == "poll" and self._allocates_after(value):
                    value.set_arg(0, ir.binary(AND, value.args[0], collecting.is_not_due(ir)))
                self._number_exit(value)
            self.blocks.keep(value)

    def _unbox(self, unbox: Value) -> Value:
        pointer = unbox.args[0]
        if pointer.id in self.words and unbox.imm & kinds.INT:
            return self.words[pointer.id]
        if unbox.id in self.compact:
            return routines.low_bits(self.ir, pointer)
        return numbers.unbox(self.ir, pointer, unbox.imm)

    def _look_up_kinds(self, pointer: Value, wanted: int) -> Value:
        found = self.ir.binary(AND, routines.kinds_of(self.ir, pointer), self.fn.const(I64, wanted))
        return self.ir.binary(NE, found, self.fn.const(I64, 0))

    def _build(self, build: Value) -> Value:
        ir = self.ir
        was_collecting = collecting.pause(ir) if collecting.IS_EAGER else None
        made = objects.allocated(ir, blueprint_of(build).build(ir, build.args.copy()))
        if was_collecting is not None:
            collecting.resume(ir, was_collecting)
        return made

    def _lower_call(self, call: Value) -> None:
        call.aux = _with_pointers(call.signature)
        was_collecting = collecting.pause(self.ir) if _postpones_collection(call) else None
        self.blocks.keep(call)
        if was_collecting is not None:
            collecting.resume(self.ir, was_collecting)

    def _lower_decref(self, decref: Value) -> None:
        ir, pointer = self.ir, decref.args[0]
        if is_quiet_release(decref):
            ends = objects.decref_unless_last(ir, pointer, decref.imm)
            self._number_exit(
                ir.emit(GUARD, VOID, [free_quietly(ir, pointer), decref.args[1]], 0, decref.aux)
            )
            join(ir, [*ends, ir.block])
        elif decref.op is DECREF or decref.imm & kinds.UNBOUND:
            objects.decref(ir, pointer, decref.imm if decref.op is DECREF else kinds.UNBOUND)
        else:
            objects.decref_shared(ir, pointer)
        decref.delete()

    def _lower_check(self, check: Value) -> None:
        pointer, wanted, exit_ = check.args[0], check.imm, exit_of(check)
        is_compact = check.id in self.compact and kinds.within(wanted, SCALARS)
        reads_word = not is_compact and fits_word(wanted & kinds.INT) and wanted & kinds.INT_NATURAL != 0
        reads_word = reads_word and kinds.within(wanted, kinds.OBJECT & ~kinds.OTHER)
        if is_compact:
            holds = self._look_up_kinds(pointer, wanted)
        else:
            types = wanted | kinds.INT if reads_word else wanted
            holds = objects.has_kinds(self.ir, pointer, types, self.known[check.id])
        check.set_arg(0, holds)
        check.add_arg(pointer)
        check.op = GUARD
        self._number_exit(check)
        self.blocks.keep(check)
        if reads_word and fits_word(wanted):
            self.words[check.id] = self._read_word(check, wanted, exit_)
        elif reads_word:  # Once, however many later tests may find that it is an `int`.
            other = fork(self.ir, objects.has_type(self.ir, check, kinds.INT))
            word = self._read_word(check, wanted & kinds.INT, exit_)
            join(self.ir, [self.ir.block, other])
            self.words[check.id] = merge(self.ir, [word, self.fn.const(I64, 0)])

    def _read_word(self, number: Value, wanted: int, exit_: Exit) -> Value:
        """One branch serves both the test of an integer's range and its unboxing."""
        ir, may_be_negative = self.ir, wanted & kinds.INT_NEGATIVE != 0
        header, seen = integers.HEADER.load(ir, number), exit_.guess.profile.all_at(exit_.guess.site)
        profile = exit_.guess.profile
        small = Guess(profile, profile.bytecode.first_site, "small", "an integer was no longer small")
        if seen.has_only_small_ints and may_be_negative and not small.has_failed:
            is_small = integers.is_small(ir, header)
            self._number_exit(ir.emit(GUARD, VOID, [is_small, number.args[1]], 0, Exit(small, exit_.recipe)))
            return integers.small_value(ir, number, header)
        if seen.has_only_small_ints and may_be_negative:
            long = fork(ir, integers.is_small(ir, header), True)
            short_value = integers.small_value(ir, number, header)
        else:
            is_signed = may_be_negative and not kinds.within(seen.kinds & kinds.INT, kinds.UINT64)
            long = fork(ir, integers.is_short(ir, header, is_signed), True)
            short_value = integers.short_value(ir, number, header, is_signed)
        short = ir.block
        ir.enter(long)
        fits = self._look_up_kinds(number, wanted)
        self._number_exit(ir.emit(GUARD, VOID, [fits, number.args[1]], 0, exit_))
        long_value = routines.low_bits(ir, number)
        join(ir, [short, long])
        return merge(ir, [short_value, long_value])

    def _number_exit(self, guard: Value) -> None:
        exit_ = exit_of(guard)
        guard.aux, guard.imm = self.handler, self.table.add(exit_.guess, exit_.recipe)
        if guard.flags & LOOP_ENTRY:
            self._allow_hoisting(guard, exit_)

    def _allow_hoisting(self, poll: Value, exit_: Exit) -> None:
        """Number an exit for each liberty that the optimiser may take, up to one that has failed."""
        variant, words = exit_.guess.variant, "a check that was moved ahead of this loop failed"
        hoisted = variant("hoisted", words)
        if hoisted.has_failed:  # The shadow has since seen what changed, so the guess at fault may be gone.
            hoisted = variant("hoisted again", words)
        predicated = variant("predicated", "this loop might have gone out of bounds, or run for long")
        replayed = variant("replayed", "a check that was left until the end of this loop failed")
        replayed.remedy = HURRY
        poll.flags &= ~LOOP_ENTRY
        for flag, guess in (LOOP_ENTRY, hoisted), (MAY_PREDICATE, predicated), (MAY_REPLAY, replayed):
            if guess.has_failed:
                break
            poll.flags |= flag
            self.table.add(guess, exit_.recipe)

    def _lower_open_call(self, call: Value) -> None:
        state, operands = call.args[0], call.args[1:]
        positions = cast(list[Position], state.aux)
        start = 0
        for level, position in enumerate(positions):
            end = start + 1 + position.local_count
            charges = level == len(positions) - 1 and call.type is not TUPLE
            function, locals_ = state.args[start], state.args[start + 1 : end]
            self.links.link(self.ir, positions[: level + 1], function, locals_, charges)
            start = end
        call.drop_args()
        state.delete()
        for operand in operands:
            call.add_arg(operand)
        self.fn.change_op(call, CALL)
        call.aux = _with_pointers(call.signature)
        self.blocks.keep(call)
        self.links.unlink(self.ir, len(positions))


def _postpones_collection(value: Value) -> bool:
    return collecting.IS_EAGER and (value.op is BUILD or value.effects is heaps.MAKES_CONTAINER)


def _with_pointers(signature: Signature) -> Signature:
    if REF not in signature.param_types:
        return signature
    params = [Param(scalar_shape(PTR)) if REF in param.shape.scalars else param for param in signature.params]
    return Signature(signature.result, params, signature.variadic, signature.fixed)
