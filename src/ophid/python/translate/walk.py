"""The abstract interpreter's way through the blocks of one code object.

Blocks are taken in an order that finishes each loop before what follows it, so all the forward edges into a
block are known when its turn comes. An entry in mid-loop needs no more than that. An edge back to a header
that has not been opened just waits until the rest of that loop is done, and the loop is then translated again
from the top: the first trip is peeled, and the graph stays reducible.
"""

from __future__ import annotations

from heapq import heappop, heappush
from types import FunctionType
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import CONST, EQ, XOR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import BasicBlock
from ophid.python.runtime import forcing
from ophid.python.translate import (
    calls,
    dispatch,
    handlers,
    iteration,
    makers,
    operators,
    patterns,
    sources,
    tables,
)
from ophid.python.translate.builder import Builder
from ophid.python.translate.callees import MAX_CALLEES, likely_functions
from ophid.python.translate.drains import Drain
from ophid.python.translate.exits import ENDURE, Untranslatable
from ophid.python.translate.frame import Frame
from ophid.python.translate.instructions import translate_instruction
from ophid.python.translate.merges import Arrival, LoopHead, has_ended, iterator_slot, join
from ophid.python.translate.routines import guard_entry, return_from

MAX_SIZE: Final = 12_000  # Bytecode instructions in a unit, counting each copy.
_SLOTS_AS_COSTLY: Final = 64  # As an instruction, since every state lists them all.
_MAX_WEIGHT: Final = 1 << 20
_LAST: Final = 1 << 30  # After the order of any block.
_PLAIN: Final = (
    *(opcodes.NOP, opcodes.POP, opcodes.SWAP, opcodes.LOAD_CONST, opcodes.LOAD_LOCAL, opcodes.STORE_LOCAL),
    *(opcodes.BUILD_TUPLE, opcodes.JUMP, opcodes.RETURN),
)


def _rank(block: BasicBlock) -> list[int]:
    """The order of each loop that it is in, outermost first, and then its own."""
    rank = [block.order]
    loop = block.loop
    while loop is not None:
        rank.append(loop.header.order)
        loop = loop.parent
    rank.reverse()
    return rank


@final
class Walk:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.scope = b.frame.scope
        self.profile = b.profile
        self.bytecode = b.profile.bytecode
        self.block = self.bytecode.blocks[0]
        self.queue: list[tuple[list[int], int]] = []  # Ranks, and the indices of their blocks.
        self.waiting: dict[int, list[Arrival]] = {}
        self.heads: dict[int, LoopHead] = {}
        self.returns: list[Arrival] = []  # Of an inlined frame, with only the result left in it.
        self.caller: Walk | None = None  # Unless it is a generator.
        self.body_of: Drain | None = None  # If it goes through just one trip round a loop,
        self.trips: list[Arrival] = []  # and where those have come back to the header.

    def inner(self) -> Walk:
        """Another, of the frame that the builder is now in."""
        return Walk(self.b)

    def run_body(self, drain: Drain) -> list[Arrival]:
        """With an item on the stack."""
        self.body_of, self.block, self.caller = drain, drain.consumer.block, drain.consumer.caller
        self.go(drain.instruction.site + 1)
        self._finish()
        return self.trips

    def run(self, site: int) -> None:
        """From where the builder is."""
        start = self.bytecode.block_at[site]
        self._wait(start, _rank(start))
        self._finish()

    def _finish(self) -> None:
        outer_start = self.b.loop_start
        while self.queue:
            block = self.block = self.bytecode.blocks[heappop(self.queue)[1]]
            join(self.b, self.waiting.pop(block.index), block.start)
            if self.profile.count(block) == 0 and not self._is_plain(block) and self._exits_as_unseen():
                continue
            self.b.loop_start = max(outer_start, self._loop_start(block))
            if block.loop is not None and block.is_loop_header and self._source() is None:
                head = self.heads[block.index] = LoopHead(self.b, block.loop, block.index not in self.heads)
                self.b.loop_start = head.first_id
            self._translate_block(block)
        self.b.loop_start = outer_start

    def _loop_start(self, block: BasicBlock) -> int:
        start, loop = 0, block.loop
        while loop is not None:
            head = self.heads.get(loop.header.index)
            start, loop = max(start, 0 if head is None else head.first_id), loop.parent
        return start

    def _source(self) -> sources.Source | None:
        return sources.source_of(self.b) if self.b.instruction.opcode is opcodes.FOR_ITER else None

    def _wait(self, block: BasicBlock, rank: list[int]) -> None:
        if block.index not in self.waiting:
            self.waiting[block.index] = []
            heappush(self.queue, (rank, block.index))
        self.waiting[block.index].append(Arrival(self.b.ir.block, self.b.frame))

    def go(self, site: int) -> None:
        b, target = self.b, self.bytecode.block_at[site]
        b.begin(site)
        b.settle()
        drain = self.body_of
        if drain is not None and (drain.loop is None or not drain.loop.contains(target)):
            drain.leave(b, site)
        elif drain is not None and site == drain.instruction.site:
            self.trips.append(Arrival(b.ir.block, b.frame))
        elif target.order > self.block.order:
            self._wait(target, _rank(target))
        elif target.index in self.heads and not self.heads[target.index].is_first_trip(b):
            self.heads[target.index].close(b)
        else:
            self._wait(target, [*_rank(target)[:-1], _LAST])

    def _translate_block(self, block: BasicBlock) -> None:
        b = self.b
        b.draft.size += (block.end - block.start) * (1 + len(b.frame.slots) // _SLOTS_AS_COSTLY)
        if b.draft.size > MAX_SIZE:
            raise Untranslatable("it is too large")
        self._translate_from(block.start)

    def _translate_from(self, start: int) -> None:
        """To the end of the block."""
        b, block = self.b, self.block
        for site in range(start, block.end):
            if site > block.start:
                b.begin(site)
                b.settle()
            goes_on = self._step()
            while b.raised:
                raiser, frame, raised_at = b.raised.pop()
                b.aside(raiser, frame, raised_at, lambda: self._go_to_handler(handlers.catch(b)))
            if not goes_on:
                return
        self.go(block.end)

    def _go_to_handler(self, site: int) -> None:
        """In this frame, or in one that it is inlined into."""
        walk = self
        while walk.caller is not None and walk.scope.level > self.b.frame.scope.level:
            walk = walk.caller
        walk.go(site)

    def _match(self) -> bool:
        b, instruction = self.b, self.b.instruction
        form, pops = patterns.FORKING[instruction.name]
        arms, frame = b.attempt(form), b.frame
        for block, result in arms or []:
            b.enter(block, frame.copy())
            b.begin(instruction.site)
            b.finish([result], pops)
            self._translate_from(instruction.site + 1)
        return arms is not None

    def _raise(self) -> None:
        b = self.b
        site = b.attempt(handlers.raise_)
        if site is None:
            b.exit(b.raising_guess())
        else:
            self._go_to_handler(site)

    def _step(self) -> bool:
        """Returns whether the builder now stands before the next instruction."""
        if self._has_never_run() and self._exits_as_unseen():
            return False
        goes_on = handlers.use_exception(self.b) if self.b.instruction.is_handling else None
        if goes_on is not None:
            return goes_on
        callee = self.b.attempt(makers.enter_callee) if self.b.instruction.opcode is opcodes.CALL else None
        if self.b.instruction.name == "BEFORE_WITH":
            callee = self.b.attempt(patterns.enter_context)
        if callee is not None:
            return self._inline(callee)
        return dispatch.step(self.b, self._inline, self._step_plainly)

    def _step_plainly(self) -> bool:
        b = self.b
        instruction = b.instruction
        opcode = instruction.opcode
        if opcode is opcodes.CALL or opcode is opcodes.CALL_STAR:
            return self._call()
        if opcode is opcodes.YIELD and self.scope.drain is not None:
            return self.scope.drain.run_body(b)
        if opcode is opcodes.RESUME:
            guard_entry(b)
            return True
        if opcode is opcodes.JUMP:
            self.go(instruction.target)
        elif opcode is opcodes.FOR_ITER:
            self._iterate()
        elif opcode.traits & opcodes.JUMPS:
            self._branch()
        elif opcode is opcodes.RETURN:
            self._return()
        elif opcode is opcodes.RAISE:
            self._raise()
        elif instruction.name in patterns.FORKING and self._match():
            return False
        elif translate_instruction(b):
            return True
        else:
            guess = b.guess("left out", f"only CPython can run this {instruction.name}", ENDURE)
            b.draft.unit.left_out.append(guess)
            b.exit(guess)
        return False

    def _is_plain(self, block: BasicBlock) -> bool:
        """Whether it needs no feedback: after a loop, it only goes on to an outer trip, or returns."""
        follows_loop = any(
            each.loop is not block.loop or self.profile.count(each) == 0 for each in block.predecessors
        )
        instructions = self.bytecode.instructions[block.start : block.end]
        return follows_loop and all(each.opcode in _PLAIN for each in instructions)

    def _has_never_run(self) -> bool:
        """A block that has been entered may still be waiting for a call, or have always raised."""
        instruction = self.b.instruction
        if not instruction.opcode.traits & opcodes.SEES_OPERANDS or instruction.pops == 0:
            return False
        if instruction.opcode in _PLAIN and self.profile.count(self.block) == 0:
            return False
        return self.profile.operand(instruction.site, 0).kinds == kinds.NOTHING

    def _exits_as_unseen(self) -> bool:
        guess = self.b.guess("unseen", "this code had not run before")
        if guess.has_failed or self.b.instruction.site < self.bytecode.first_site:
            return False
        self.b.exit(guess)
        return True

    def _branch(self) -> None:
        b = self.b
        instruction = b.instruction
        opcode, tested = instruction.opcode, b.frame.slots[-1]
        if opcode is opcodes.JUMP_IF_NONE or opcode is opcodes.JUMP_IF_NOT_NONE:
            condition = b.has_kinds(tested, kinds.NONE)
        else:
            condition = operators.truth(b)
        ways = [instruction.site + 1, instruction.target]
        counts = list(self.profile.branch_counts(instruction.site))
        if opcode is opcodes.JUMP_IF_TRUE or opcode is opcodes.JUMP_IF_NONE:
            ways.reverse()
            counts.reverse()
        if (
            condition.op is not CONST
            and min(counts) == 0
            and not b.has_called_out
            and not self._may_end_loop()
        ):
            condition = self._assume(condition, counts[0] > 0)
        b.finish([], 1)
        if condition.op is CONST:
            self.go(ways[0 if condition.imm else 1])
            return
        has_called_out = b.has_called_out
        for index, arm in enumerate(self._fork(condition, counts)):
            b.enter(arm.block, arm.frame)
            b.has_called_out = has_called_out
            self.go(ways[index])

    def _may_end_loop(self) -> bool:
        """Whether this block's branch leaves a `while` loop that is yet to end, as it surely will."""
        loop = self.block.loop
        if loop is None or iterator_slot(self.bytecode, loop) >= 0 or has_ended(self.profile, loop):
            return False
        return not all(loop.contains(each) for each in self.block.successors)

    def _assume(self, condition: Value, outcome: bool) -> Value:
        """Exit at the branch if it goes the way that it never has. Returns what is then known of it."""
        b = self.b
        guess = b.guess("one way", "a branch went a way that it had not gone before")
        if guess.has_failed:
            return condition
        tested = b.frame.slots[-1]
        known = b.known(tested)
        # The exit need not be given the condition, unless a test may take it although the guard holds.
        if (known == kinds.BOOL or known == kinds.NP_BOOL) and not forcing.is_on:
            b.frame.slots[-1] = b.box(b.fn.boolean(not outcome), known)
            b.begin(b.instruction.site)
            guess.is_forcible = False
        b.exit_unless(condition if outcome else b.ir.binary(XOR, condition, b.fn.boolean(True)), guess)
        b.frame.slots[-1] = tested
        return b.fn.boolean(outcome)

    def _fork(self, condition: Value, counts: list[int]) -> list[Arrival]:
        b = self.b
        arms = [Arrival(b.fn.new_block(), b.frame), Arrival(b.fn.new_block(), b.frame.copy())]
        b.ir.branch(condition, arms[0].block, arms[1].block)
        scale = max(counts) // _MAX_WEIGHT + 1
        for index, edge in enumerate(b.ir.block.succs):
            edge.weight = max(1, counts[index] // scale)
        return arms

    def _iterate(self) -> None:
        b = self.b
        instruction, source = b.instruction, self._source()
        if source is not None:
            Drain(self, source).run(b)
            return
        step = iteration.Step(b)
        has_called_out = b.has_called_out
        going, ended = self._fork(step.has_item, list(self.profile.branch_counts(instruction.site)))
        b.enter(going.block, going.frame)
        b.begin(instruction.site)
        step.push_item(b)
        self.go(instruction.site + 1)
        b.enter(ended.block, ended.frame)
        b.begin(instruction.site)
        b.has_called_out = has_called_out
        step.end(b)
        self.go(instruction.target)

    def _return(self) -> None:
        b = self.b
        if self.scope.caller is None:
            return_from(b)
        elif self.scope.drain is not None:
            self.scope.drain.end(b)
        else:
            b.clear_locals()
            self.returns.append(Arrival(b.ir.block, b.frame))

    def _call(self) -> bool:
        b = self.b
        generator = b.attempt(makers.make_generator)
        if generator is not None:
            b.finish([generator], b.instruction.pops)
            return True
        samples = likely_functions(b)
        code_guess = f"one of {len(samples)}"
        if not samples or b.profile.has_failed(b.instruction.site, code_guess):
            return self._call_one(None, "")
        if len(samples) == 1:
            return self._call_one(samples[0], code_guess)
        if len(samples) > MAX_CALLEES:
            return b.attempt(lambda b: tables.call_one_of(b, samples, code_guess)) or self._call_one(None, "")
        code = b.attempt(calls.load_callee_code)
        return self._call_one(None, "") if code is None else self._dispatch(code, samples, code_guess)

    def _dispatch(self, code: Value, samples: list[FunctionType], code_guess: str) -> bool:
        """Test for each but the last, which is a guess."""
        b, site = self.b, self.b.instruction.site
        arrivals = []
        for sample in samples:
            other = None
            if sample is not samples[-1]:
                is_it = b.ir.binary(EQ, code, b.address_of(b.constant(sample.__code__)))
                arm, other = self._fork(is_it, [1, 1])
                join(b, [arm], site)
            if self._call_one(sample, code_guess if other is None else ""):
                b.begin(site + 1)
                b.settle()
                arrivals.append(Arrival(b.ir.block, b.frame))
            if other is not None:
                join(b, [other], site)
        if arrivals:
            join(b, arrivals, site + 1)
        return len(arrivals) > 0

    def _call_one(self, sample: FunctionType | None, code_guess: str) -> bool:
        b = self.b
        target = None if sample is None else b.attempt(lambda b: calls.find_target(b, sample, code_guess))
        if target is not None:
            return calls.invoke(b, target, self._inline)
        if b.instruction.opcode is opcodes.CALL_STAR:
            return translate_instruction(b)
        calls.call_otherwise(b)
        return True

    def _inline(self, callee: Frame) -> bool:
        b = self.b
        caller, site = b.frame, b.instruction.site
        b.enter(b.ir.block, callee)
        walk = Walk(b)
        walk.caller = self
        walk.run(0)
        for arrival in walk.returns:
            result = arrival.frame.slots[-1]
            arrival.frame = caller.copy()
            arrival.frame.slots.append(result)
            b.enter(arrival.block, arrival.frame)
            b.let_go([callee.scope.function])
        if walk.returns:
            join(b, walk.returns, site + 1)
        return len(walk.returns) > 0
