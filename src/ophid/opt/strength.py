"""Strength reduction of addresses, toward the two forms that every target has: `p + C` and `p + (i << k)`.

What an address adds to its counter moves into a base, before the loop:

    loop: load (%a + ((%row + %j) << 3))    =>          %b = ptradd %a, (%row << 3)
                                                  loop: load (%b + (%j << 3))

A product that no addressing mode can scale becomes a counter itself: a pointer if one array needs it, and an
offset if several share it.

    loop: load (%a + %i * 56)               =>    loop: %p = phi [%a, entry], [%p + 56, loop]
                                                        load %p
"""

from typing import Final, final

from ophid.analysis.affine import Affine, Term, affine_form
from ophid.analysis.counters import InnerLoop
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import CALL, CONST, LOAD, MUL, STORE
from ophid.ir.types import I64
from ophid.opt.loop_form import preheader_of
from ophid.opt.packing import build
from ophid.opt.sums import plus, scaled

RULES: Final = ("rebase_address", "reduce_product")
SCALES: Final = (1, 2, 4, 8)
MAX_STREAMS: Final = 8  # Each keeps a base in a register.


@final
class _Stream:
    """Accesses whose addresses differ by constants."""

    def __init__(self, form: Affine) -> None:
        self.form = form
        self.accesses: list[Value] = []
        self.offsets: list[int] = []  # From the first.


def reduce_addresses(fn: Function, loop: InnerLoop, dominators: Dominators) -> None:
    streams = _find_streams(loop)
    if len(streams) > MAX_STREAMS:
        return
    by_slope: dict[tuple[int, int, int], list[_Stream]] = {}
    for stream in streams:
        by_slope.setdefault(stream.form.moving.key(), []).append(stream)
    for alike in by_slope.values():
        moving = alike[0].form.moving
        if moving.stride is None and moving.factor in SCALES:
            for stream in alike:
                if stream.form.fixed and fn.fire("rebase_address"):
                    _rebase(fn, loop, stream, moving.value, moving.factor)
        elif _runs_on_every_trip(alike, loop, dominators) and fn.fire("reduce_product"):
            _reduce(fn, loop, alike)


def _find_streams(loop: InnerLoop) -> list[_Stream]:
    """None if each trip ends in a call, which leaves few registers and dwarfs what would be saved."""
    counters = {each.phi.id: each for each in loop.counters() if each.phi.type is I64}
    if not counters:
        return []
    streams: dict[tuple[tuple[int, int, int], ...], _Stream] = {}
    for block in loop.blocks:
        for value in block.instructions():
            if value.op is CALL and block is loop.latch:
                return []
            form = (
                affine_form(loop, counters, value.args[0]) if value.op is LOAD or value.op is STORE else None
            )
            if form is not None:
                key = tuple([term.key() for term in [Term(form.base, 1, None), form.moving, *form.fixed]])
                stream = streams.setdefault(key, _Stream(form))
                stream.accesses.append(value)
                stream.offsets.append(form.offset - stream.form.offset)
    return list(streams.values())


def _runs_on_every_trip(streams: list[_Stream], loop: InnerLoop, dominators: Dominators) -> bool:
    return any(dominators.dominates(each.block, loop.latch) for stream in streams for each in stream.accesses)


def _rebase(fn: Function, loop: InnerLoop, stream: _Stream, index: Value, scale: int) -> None:
    base = _base(fn, preheader_of(fn, loop).terminator, stream.form)
    for number, access in enumerate(stream.accesses):
        address = plus(fn, access, base, _product(fn, access, Term(index, scale, None)))
        access.set_arg(0, plus(fn, access, address, fn.const(I64, stream.offsets[number])))


def _reduce(fn: Function, loop: InnerLoop, streams: list[_Stream]) -> None:
    anchor = preheader_of(fn, loop).terminator
    form = streams[0].form
    start = _product(fn, anchor, Term(form.counter.start, form.moving.factor, form.moving.stride))
    step = _product(fn, anchor, Term(form.counter.step, form.moving.factor, form.moving.stride))
    if len(streams) > 1:
        offset = _new_counter(fn, loop, start, step)
        for stream in streams:
            _rebase(fn, loop, stream, offset, 1)
        return
    pointer = _new_counter(fn, loop, plus(fn, anchor, _base(fn, anchor, form), start), step)
    for number, access in enumerate(streams[0].accesses):
        access.set_arg(0, plus(fn, access, pointer, fn.const(I64, streams[0].offsets[number])))


def _new_counter(fn: Function, loop: InnerLoop, start: Value, step: Value) -> Value:
    phi = fn.new_phi(loop.header, start.type, loop.latch.terminator.loc)
    following = plus(fn, loop.latch.terminator, phi, step)
    for edge in loop.header.preds:
        phi.add_arg(following if edge is loop.back else start)
    return phi


def _base(fn: Function, anchor: Value, form: Affine) -> Value:
    """The address when the counter is zero, which may be outside the object."""
    base = form.base
    for term in form.fixed:
        base = plus(fn, anchor, base, _product(fn, anchor, term))
    return plus(fn, anchor, base, fn.const(I64, form.offset))


def _product(fn: Function, anchor: Value, term: Term) -> Value:
    value = term.value
    if term.stride is not None:
        if value.op is CONST:
            return scaled(fn, anchor, term.stride, value.imm * term.factor)
        value = build(fn, anchor, MUL, I64, [value, term.stride])
    return scaled(fn, anchor, value, term.factor)
