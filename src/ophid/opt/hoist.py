"""Loop-invariant motion of arithmetic, loads and guards."""

from typing import Final, final

from ophid.analysis.clobbers import Clobbers
from ophid.analysis.frequency import TRIPS, block_frequencies
from ophid.analysis.loops import Loop, Loops, loops_of
from ophid.analysis.memory_ssa import touches_memory
from ophid.analysis.memory_updater import memory_of, move_use
from ophid.analysis.objects import is_always_there
from ophid.analysis.progress import may_stop
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import PROMISES, VOLATILE, Block, Value
from ophid.ir.ops import CALL, COMPARES, CONST, GUARD, LOAD, MAY_TRAP, PROJ, PTRADD, PURE
from ophid.ir.types import STATE, TUPLE
from ophid.opt.edge_copies import copy_along, pure_operands
from ophid.opt.loop_form import add_preheaders
from ophid.opt.speculation import Speculation, has_polls, is_vouched_for, poll_of, tests_equality

RULES: Final = ("hoist_load", "hoist_guard")
MIN_SAVING: Final = 2.0  # Executions inside the loop for each one outside: the result ties up a register.
MIN_GUARD_SAVING: Final = 0.4  # It ties up none.
MAX_LEVELS: Final = 8  # That one value rises.
MAX_STATE: Final = 1000  # Instructions.
NEVER: Final = 1 << 30  # A position beyond every block's.


def hoist_invariants(fn: Function) -> None:
    """What a loop computes, loads or checks the same on every trip is done once, before it.

    loop: %n = load %size                        %n = load %size
          %row = mul %i, %n          =>          %row = mul %i, %n
          %k = add %row, %j                loop: %k = add %row, %j

    What can fault moves only if it would have run anyway, or if it is known to be safe. A guard may fail
    early, since an exit is always correct: it takes the state of the loop's poll, as that is on entry.
    """
    if len(fn.blocks) > 1:
        dominators = dominators_of(fn)
        loops = loops_of(fn)
        if loops.loops:
            _Hoister(fn, dominators, loops).run()


def hoist_with_guards(fn: Function) -> None:
    """The same, but only where guards can move. It needs each poll still at the top of its loop."""
    if has_polls(fn):
        hoist_invariants(fn)


@final
class _Hoister:
    """Plans from the inner loops outward, and then edits. Until then a preheader is only a list."""

    def __init__(self, fn: Function, dominators: Dominators, loops: Loops) -> None:
        self.fn = fn
        self.dominators = dominators
        self.loops = loops
        self.clobbers = Clobbers(fn, dominators)
        self.frequencies = block_frequencies(fn, loops)
        self.speculation = Speculation(fn, dominators, loops)
        self.hoisted: list[list[Value]] = [[] for _ in loops.loops]
        self.states: list[list[Value] | None] = [None] * len(loops.loops)  # What makes each poll's.
        # By value: the outermost loop so far that it can leave, and that it has left.
        self.invariant_in = [-1] * fn.value_count
        self.left = [-1] * fn.value_count
        self.levels = [0] * fn.value_count
        # Of the instruction at hand.
        self.loop = loops.loops[0]
        self.at = 0  # The position of its block.
        self.furthest = 0  # No way from the header leads beyond this position without passing it.
        self.saving = 0.0

    @property
    def is_certain(self) -> bool:
        """Whether entering the loop leads to the instruction at hand."""
        return self.furthest <= self.at

    def run(self) -> None:
        for loop in reversed(self.loops.loops):
            self._plan(loop)
        chosen = [loop for loop in self.loops.loops if self._staying_before(loop)]
        if chosen:
            self._edit(chosen, add_preheaders(self.fn, self.loops, chosen))

    def _plan(self, loop: Loop) -> None:
        loops = self.loops
        self.loop = loop
        poll = poll_of(loop.header)
        if poll is not None:
            self.states[loop.index] = pure_operands(poll.args[1], loop.header, self.dominators, MAX_STATE)
        self.speculation.enter_loop(loop)
        entries = self.frequencies[loop.header.id] / TRIPS
        at = self.furthest = loop.start
        while at < loop.end:
            block = loops.order[at]
            inner = None if at == loop.start else loops.headed_by(block)
            self.at = at
            self.saving = self.frequencies[block.id] / entries / (1.0 if inner is None else TRIPS)
            self.speculation.enter_block(block)
            for value in block.instructions() if inner is None else self.hoisted[inner.index]:
                self._consider(value)
            self.speculation.leave_block(block)
            for edge in block.succs:
                position = loops.position(edge.target)
                is_onward = inner is None and at < position < loop.end
                self.furthest = max(self.furthest, position if is_onward else NEVER)
            at = at + 1 if inner is None else inner.end

    def _consider(self, value: Value) -> None:
        index = self.loop.index
        if (
            self.invariant_in[value.id] != index
            and self._has_invariant_operands(value)
            and self._can_move(value)
        ):
            self.invariant_in[value.id] = index
            if self._pays(value) and self.fn.fire(_step_for(value)):
                self._hoist(value)
        if self.left[value.id] != index:
            if value.op is GUARD:  # Its users must stay below it.
                self.invariant_in[value.id] = -1
            if may_stop(value):
                self.furthest = NEVER
        self.speculation.pass_by(value, self.left[value.id] == index)

    def _has_invariant_operands(self, value: Value) -> bool:
        for arg in value.args:
            if self.invariant_in[arg.id] != self.loop.index and self._needs_moving(value, arg):
                return False
        return True

    def _needs_moving(self, user: Value, arg: Value) -> bool:
        if arg.is_constant or (user.op is GUARD and arg.type is STATE):
            return False
        return self.loops.contains(self.loop, arg.block)

    def _can_move(self, value: Value) -> bool:
        op = value.op
        if value.flags & VOLATILE or value.type is STATE or self.levels[value.id] >= MAX_LEVELS:
            return False
        if op.traits & PURE:
            return not op.traits & MAY_TRAP or self.is_certain or _is_safe_divisor(value.args[1])
        if op is LOAD:
            return self._is_safe(value) and not self._is_in_loop(self.clobbers.of(value).block)
        if op is GUARD:
            if self.states[self.loop.index] is None or value.args[0].is_constant:
                return False
            # A bound is often tested under a branch that has ruled out its failure.
            is_likely = self.speculation.is_regular or tests_equality(value.args[0])
            return is_likely and not self.speculation.is_protected and value is not poll_of(self.loop.header)
        if op is CALL and not value.is_required and self._is_safe(value):
            return not any(self._is_in_loop(clobber.block) for clobber in self.clobbers.of_call(value))
        return False

    def _is_safe(self, read: Value) -> bool:
        if self.is_certain or (read.op is LOAD and is_always_there(self.clobbers.aliases.places.of(read))):
            return True
        return is_vouched_for(read) and (read.op is CALL or not self.speculation.is_protected)

    def _is_in_loop(self, block: Block) -> bool:
        return block.id >= 0 and self.loops.contains(self.loop, block)

    def _pays(self, value: Value) -> bool:
        """A compare belongs with its branch, and a constant offset with its access: they move on demand."""
        op = value.op
        if op.traits & COMPARES or op is PROJ or (op is PTRADD and value.args[1].is_constant):
            return False
        if op is GUARD:
            return self.saving >= MIN_GUARD_SAVING
        return self.saving >= MIN_SAVING and not (op.traits & PURE and value.type is TUPLE)

    def _hoist(self, root: Value) -> None:
        index = self.loop.index
        pending = [root]
        while pending:
            value = pending[-1]
            count = len(pending)
            for arg in value.args:
                if self.left[arg.id] != index and self._needs_moving(value, arg):
                    pending.append(arg)
            if len(pending) == count:
                pending.pop()
                if self.left[value.id] != index:
                    self.left[value.id] = self.invariant_in[value.id] = index
                    self.levels[value.id] += 1
                    self.hoisted[index].append(value)
                    if self.states[index] is not None:  # A promise may rest on a test that stays behind.
                        value.flags &= ~PROMISES
                    if value.type is TUPLE:  # Its results are read at once.
                        pending += value.users

    def _staying_before(self, loop: Loop) -> list[Value]:
        return [value for value in self.hoisted[loop.index] if self.left[value.id] == loop.index]

    def _edit(self, chosen: list[Loop], preheaders: list[Block]) -> None:
        memory = memory_of(self.fn)
        for number, loop in enumerate(chosen):
            self._restate_guards(loop, preheaders[number])
        for number, loop in enumerate(chosen):
            for value in self._staying_before(loop):
                if touches_memory(value):
                    move_use(memory, value, preheaders[number])
                else:
                    value.unlink()
                    value.place_before(preheaders[number].terminator)

    def _restate_guards(self, loop: Loop, preheader: Block) -> None:
        guards = [value for value in self._staying_before(loop) if value.op is GUARD]
        poll, operands = poll_of(loop.header), self.states[loop.index]
        if guards and poll is not None and operands is not None:
            state = copy_along(self.fn, poll.args[1], operands, preheader.succs[0])
            for guard in guards:
                guard.set_arg(1, state)
                guard.aux, guard.imm = poll.aux, poll.imm + 1


def _step_for(value: Value) -> str:
    return "hoist_load" if value.op is LOAD else "hoist_guard" if value.op is GUARD else "hoist"


def _is_safe_divisor(divisor: Value) -> bool:
    return divisor.op is CONST and divisor.imm != 0 and divisor.imm != -1
