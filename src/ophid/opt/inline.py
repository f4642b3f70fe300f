"""Inlining, bottom-up over the call graph: a callee is judged by its size once it has been optimised.

    f: %y = call @twice, %x    =>    f: %y = add %x, %x

Sizes are in instructions. What one call may add is bounded, so compile time stays linear.
"""

from typing import Final, final

from ophid.analysis.addresses import base_of
from ophid.analysis.loops import loops_of
from ophid.analysis.references import CallGraph, symbols_in
from ophid.ir.cfg import remove_unreachable
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import (
    ALWAYS_INLINE,
    COLD,
    INLINE_HINT,
    MUST_TAIL,
    NO_INLINE,
    RETURNS_TWICE,
    STRICT_FP,
    Value,
)
from ophid.ir.ops import ALLOCA, CALL, GUARD, JUMP, PTRADD, SLOT, UNREACHABLE
from ophid.opt.copying import CALL_SIZE
from ophid.opt.slots import byval_params
from ophid.opt.splicing import splice

# The largest callee that is inlined…
ANYWHERE: Final = 24
IN_LOOP: Final = 80
AT_SOLE_CALL: Final = 400  # The original then goes, so the program does not grow.
HINT_BONUS: Final = 30  # …and what adds to that.
ARGUMENT_BONUS: Final = 3  # For each use of a parameter that is a constant, or a slot that may be split.
MAX_ARGUMENT_BONUS: Final = 60

MAX_GROWTH: Final = 3000  # A caller may double, and gain this much more.
MAX_FORCED_GROWTH: Final = 20_000  # Even by `alwaysinline`, which can be exponential.
MAX_FRAME: Final = 16384  # Bytes. Inlined frames add up, where those of successive calls did not.
MAX_RECURSIVE_FRAME: Final = 256
MAX_WAVES: Final = 3  # Inlining makes indirect calls direct, and inlining those can do it again.


@final
class _Summary:
    def __init__(self, fn: Function) -> None:
        self.size = 0
        self.frame = sum([size for _, size, _ in byval_params(fn)])
        self.calls: list[Value] = []
        self.calls_setjmp = False
        self.is_leaf = True  # But for cold calls.
        self.is_inlinable = fn.is_final and not fn.signature.variadic and not fn.flags & RETURNS_TWICE
        for block in fn.blocks:
            self.size += len(block.succs) // 2
            value = block.first
            while value is not None:
                self._count(fn, value)
                value = value.next

    def _count(self, fn: Function, value: Value) -> None:
        op = value.op
        if op is CALL:
            self.size += CALL_SIZE
            self.calls.append(value)
            if not value.flags & COLD and value.block.terminator.op is not UNREACHABLE:
                self.is_leaf = False
            if value.flags & RETURNS_TWICE:
                self.calls_setjmp = True
            if self.calls_setjmp or value.args[0].aux is fn or value.flags & MUST_TAIL:
                self.is_inlinable = False
        elif op is SLOT:
            self.frame += value.imm
        elif op is ALLOCA or op is GUARD:  # One is freed by the function's return, and the other is one.
            self.is_inlinable = False
        elif op is not JUMP and not (op is PTRADD and value.args[1].is_constant):
            self.size += 1


@final
class Inliner:
    """Call `run` on functions in the order of `graph.bottom_up`."""

    def __init__(self, graph: CallGraph) -> None:
        self.graph = graph
        self._growth: dict[Function, int] = {}  # Of each function that has had its turn.
        self._summaries: dict[Function, _Summary] = {}

    def run(self, fn: Function) -> None:
        self._summaries.pop(fn, None)
        self._growth.setdefault(fn, 0)
        if not any(callee_of(call) in self._growth for call in fn.find(CALL)):
            return
        caller = _Summary(fn)
        calls = [] if caller.calls_setjmp else caller.calls
        for _ in range(MAX_WAVES):
            chosen = self._choose(fn, caller, calls)
            if not chosen:
                return
            calls = []
            for call, callee in reversed(chosen):  # So that splitting a block moves each instruction once.
                calls += splice(fn, call, callee, self._summaries[callee].calls)
            remove_unreachable(fn)
            calls = [call for call in calls if call.op is CALL]

    def _choose(self, fn: Function, caller: _Summary, calls: list[Value]) -> list[tuple[Value, Function]]:
        chosen = []
        max_frame = MAX_RECURSIVE_FRAME if fn in self.graph.recursive else MAX_FRAME
        for call in calls:
            callee = callee_of(call)
            if (
                callee is None
                or callee is fn
                or callee not in self._growth
                or not _may_inline(fn, call, callee)
            ):
                continue
            summary = self._summaries.get(callee)
            if summary is None:
                summary = self._summaries[callee] = _Summary(callee)
            growth = summary.size - CALL_SIZE - len(call.args)
            if not summary.is_inlinable or self._growth[fn] + growth > MAX_FORCED_GROWTH:
                continue
            if not (call.flags | callee.flags) & ALWAYS_INLINE:
                if summary.frame > 0 and caller.frame + summary.frame > max_frame:
                    continue
                if growth > 0 and not self._is_worth(fn, caller, call, callee, growth, IN_LOOP):
                    continue
                if growth > 0 and not self._is_worth(fn, caller, call, callee, growth, ANYWHERE):
                    if loops_of(fn).depth(call.block) == 0 and fn not in self.graph.recursive:
                        continue
            if fn.fire("inline"):
                chosen.append((call, callee))
                self._growth[fn] += max(0, growth)
                caller.frame += summary.frame
                self._recount(callee)
        return chosen

    def _is_worth(
        self, fn: Function, caller: _Summary, call: Value, callee: Function, growth: int, limit: int
    ) -> bool:
        if self._growth[fn] + growth > caller.size + MAX_GROWTH:
            return False
        if (call.flags | callee.flags) & COLD or call.block.terminator.op is UNREACHABLE:
            return False
        if callee.is_local and self.graph.mentions[callee] == 1:
            return growth <= AT_SOLE_CALL
        if not self._summaries[callee].is_leaf:
            limit //= 2  # The caller loses its scratch registers either way, so less is gained.
        bonus = 0
        for index, param in enumerate(callee.params):
            arg = call.args[index + 1]
            if arg.is_constant or (base_of(arg).op is SLOT and self._summaries[callee].is_leaf):
                bonus += ARGUMENT_BONUS * len(param.users)
        return growth <= limit + min(bonus, MAX_ARGUMENT_BONUS) + (
            HINT_BONUS if callee.flags & INLINE_HINT else 0
        )

    def _recount(self, callee: Function) -> None:
        """The copy mentions all that the original does, unless it is the last and the original goes."""
        mentions = self.graph.mentions
        mentions[callee] -= 1
        if mentions[callee] > 0 or not callee.is_local:
            for symbol in symbols_in(callee):
                mentions[symbol] += 1


def _may_inline(fn: Function, call: Value, callee: Function) -> bool:
    if (call.flags | callee.flags) & NO_INLINE or (fn.flags ^ callee.flags) & STRICT_FP:
        return False
    return call.signature is callee.signature or call.signature.matches(callee.signature)
