"""Representation inference (after V8's): which phis hold raw numbers in place of objects.

    entry: edge_state %s; jump loop               entry: %n = check %a, %s    ; FLOAT, as seen at the loop
    loop:  %x = phi [%a, entry], [box %y]   =>    loop:  %x = phi [%n, entry], [box %y]    ; to be unboxed

It only chooses, and adds the guesses that the choice needs. `conversion.py` carries it out.
"""

from __future__ import annotations

from typing import Final, cast, final

from ophid.analysis.frequency import block_frequencies
from ophid.analysis.loops import loops_of
from ophid.ir.components import components
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import FRAME_STATE, PHI
from ophid.ir.types import REF
from ophid.python import kinds
from ophid.python.ops import (
    BOX,
    CHECK,
    HAS_KINDS,
    INT_ARITHMETIC,
    INT_COMPARE,
    NEW,
    OBJECT,
    REFINE,
    RELEASE,
    UNBOX,
    identity_of,
)
from ophid.python.passes.forms import (
    DEFERRED,
    FLOATS,
    WRAPPED,
    edge_state_of,
    holders_of,
    kinds_of,
    needs_no_object,
    shown_values,
)
from ophid.python.passes.inference import Kinds, apply_kinds, infer_kinds
from ophid.python.translate.exits import Guess

MAX_HOLDERS: Final = 64  # That are searched, of one object.
READING_SHARE: Final = 0.1  # What reading and counting a boxed number costs, against allocating one.


@final
class Representations:
    def __init__(self) -> None:
        self.unboxed: list[Value] = []  # Phis.
        self.nan_exits: dict[int, list[Value]] = {}  # By `edge_state`: the phis whose input must be no NaN.


def choose_representations(fn: Function) -> Representations:
    chooser = _Chooser(fn)
    lattice = infer_kinds(fn)
    # A phi that feeds another often needs no check, once its own inputs have theirs.
    for of_phis in (False, True):
        if chooser.check_inputs(lattice, of_phis):
            lattice = infer_kinds(fn)
    apply_kinds(fn, lattice)
    return chooser.choose()


def nan_guess(marker: Value) -> Guess:
    return cast(Guess, marker.aux).variant("nan", "a NaN had to keep its identity")


@final
class _Chooser:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.loops = loops_of(fn)
        self.shown = shown_values(fn)
        phis = [phi for block in self.loops.order for phi in block.phis if phi.type is REF]
        self.computed = _fed_by_arithmetic(phis)
        # An object that only passes through on its way to a call is best left in its box.
        self.candidates = [phi for phi in phis if phi.id in self.computed or not self._is_often_needed(phi)]
        self.wanted = self._pool_demands()
        self.unboxed: set[int] = set()
        self.frequencies: list[float] = []  # By block, once they are needed.

    def _object_uses(self, origin: Value) -> list[Value]:
        """Those that need the object itself, under any of its names."""
        uses = self.shown.get(origin.id, []).copy()
        names = [origin]
        while names:
            for user in names.pop().users:
                if user.op is CHECK or user.op is REFINE:
                    names.append(user)
                elif not _takes_raw(user):
                    uses.append(user)
        return uses

    def _is_often_needed(self, phi: Value) -> bool:
        depth = self.loops.depth(phi.block)
        return any(self.loops.depth(use.block) >= depth for use in self._object_uses(phi))

    def _pool_demands(self) -> dict[int, int]:
        """The kinds to guess: those seen, or else those that its checks and the phis that it feeds expect."""
        wanted = {phi.id: phi.imm for phi in self.candidates}
        for phi in reversed(self.candidates):
            if phi.imm == kinds.NOTHING and (phi.id in self.computed or _is_checked_at_once(phi)):
                for user in phi.users:
                    if user.op is PHI:
                        wanted[phi.id] |= wanted.get(user.id, kinds.NOTHING)
                    elif user.op is CHECK and user.imm != kinds.OBJECT:
                        wanted[phi.id] |= user.imm
        return wanted

    def check_inputs(self, lattice: Kinds, of_phis: bool) -> bool:
        """Guess the kinds of the inputs that stand in the way of unboxing. Returns whether there were any."""
        found = False
        for phi in self.candidates:
            wanted = self.wanted[phi.id]
            if wanted & kinds.INT and not needs_no_object(wanted):
                wanted |= kinds.INT
            # Short of unboxing, it still helps to know that dropping the object runs no code.
            is_enough = needs_no_object if needs_no_object(wanted) else _is_inert
            if not is_enough(wanted) or wanted == kinds.UNBOUND or is_enough(lattice.of(phi)):
                continue
            for edge in phi.block.preds:
                arg, marker = phi.args[edge.index], edge_state_of(edge)
                if marker is None or (identity_of(arg).op is PHI) != of_phis:
                    continue
                if is_enough(lattice.of(arg) | wanted):
                    continue
                name = f"kinds {wanted}"
                guess = cast(Guess, marker.aux).variant(name, "a variable had a type not seen so far")
                if not guess.has_failed and self.fn.fire("checked_phi_input"):
                    check = self.fn.insert(marker, CHECK, REF, [arg, marker.args[0]], wanted)
                    check.aux = guess
                    phi.set_arg(edge.index, check)
                    found = True
        return found

    def choose(self) -> Representations:
        chosen = Representations()
        phis = [phi for phi in self.candidates if phi.op is PHI and needs_no_object(phi.imm)]
        phis = [phi for web in _webs(phis) if self._pays(web) and self.fn.fire("unboxed_phi") for phi in web]
        # Where a NaN has come before, the phi stays boxed. That gives the phis that it feeds a box to lose.
        while len(phis) != len(self.unboxed):
            self.unboxed = {phi.id for phi in phis}
            phis = [phi for phi in phis if not any(nan_guess(at).has_failed for at in self._loses_nan(phi))]
        for phi in phis:
            chosen.unboxed.append(phi)
            for marker in self._loses_nan(phi):
                self.fn.tally.note("deoptimizing_phi")
                chosen.nan_exits.setdefault(marker.id, []).append(phi)
        return chosen

    def _pays(self, web: list[Value]) -> bool:
        """Boxed, a web allocates where a new number enters it. Unboxed, it does where an object is needed."""
        needs = [(phi, self._object_uses(phi)) for phi in web]
        if not any(uses for _, uses in needs):
            return True
        if not self.frequencies:
            self.frequencies = block_frequencies(self.fn, loops_of(self.fn))
        often = self.frequencies
        if_boxed = if_unboxed = 0.0
        for phi, uses in needs:
            if_unboxed += min(often[phi.block.id], sum([often[use.block.id] for use in uses], 0.0))
            for edge in phi.block.preds:
                share = 1.0 if _is_computed(identity_of(phi.args[edge.index])) else READING_SHARE
                if_boxed += share * often[edge.source.id]
        return if_unboxed <= if_boxed

    def _loses_nan(self, phi: Value) -> list[Value]:
        """The `edge_state`s at which a NaN would get a second box. Containers find one by identity alone."""
        markers = []
        for edge in phi.block.preds:
            arg, marker = phi.args[edge.index], edge_state_of(edge)
            if marker is not None and kinds_of(arg) & FLOATS and self._may_be_shared_nan(arg, marker.args[0]):
                markers.append(marker)
        return markers

    def _may_be_shared_nan(self, value: Value, state: Value) -> bool:
        origin = identity_of(value)
        if origin.op is OBJECT:
            return origin.aux != origin.aux
        if origin.op is not BOX and origin.id not in self.unboxed:
            return True
        return holders_of(origin, state) > 1 or len(self._object_uses(origin)) > 0


def _is_checked_at_once(phi: Value) -> bool:
    """And has a constant input, which needs no check."""
    is_checked = any(user.op is CHECK and user.block is phi.block for user in phi.users)
    return is_checked and any(arg.op is OBJECT for arg in phi.args)


def _is_inert(known: int) -> bool:
    return kinds.within(known, kinds.INERT)


def _takes_raw(user: Value) -> bool:
    op = user.op
    if op is PHI or op is FRAME_STATE or op is RELEASE or op is DEFERRED or op is WRAPPED:
        return True
    if op is NEW:
        return _is_only_described(user)
    return op is UNBOX or op is HAS_KINDS or op is INT_ARITHMETIC or op is INT_COMPARE


def _is_only_described(new: Value) -> bool:
    """Whether nothing but an exit would allocate it."""
    pending, seen = [new], {new.id}
    while pending:
        for user in pending.pop().users:
            if user.op is NEW and len(seen) < MAX_HOLDERS:
                if user.id not in seen:
                    seen.add(user.id)
                    pending.append(user)
            elif user.op is not FRAME_STATE and user.op is not RELEASE and user.op is not DEFERRED:
                return False
    return True


def _webs(phis: list[Value]) -> list[list[Value]]:
    """The groups of them that feed each other."""
    position = {phi.id: index for index, phi in enumerate(phis)}
    neighbours: list[list[int]] = [[] for _ in phis]
    for index, phi in enumerate(phis):
        for arg in phi.args:
            other = position.get(identity_of(arg).id)
            if other is not None:
                neighbours[index].append(other)
                neighbours[other].append(index)
    return [[phis[index] for index in members] for members in components(neighbours)]


def _fed_by_arithmetic(phis: list[Value]) -> set[int]:
    """The numbers of the phis that a value with no box yet can reach."""
    fed: set[int] = set()
    pending = [phi for phi in phis if any(_is_computed(identity_of(arg)) for arg in phi.args)]
    while pending:
        value = pending.pop()
        if value.id not in fed:
            fed.add(value.id)
            pending += [
                user for user in value.users if user.op is PHI or user.op is CHECK or user.op is REFINE
            ]
    return fed


def _is_computed(value: Value) -> bool:
    return value.op is BOX or value.op is INT_ARITHMETIC
