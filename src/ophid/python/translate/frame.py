"""The abstract frame: which SSA value each of CPython's slots holds."""

from __future__ import annotations

from types import FunctionType
from typing import TYPE_CHECKING, final

from ophid.ir.graph import Value
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import BasicBlock
from ophid.python.bytecode.profile import Profile
from ophid.python.ops import identity_of
from ophid.python.translate.exits import position_of

if TYPE_CHECKING:
    from ophid.python.translate.drains import Drain


@final
class Scope:
    """One activation of some code: a routine's own, or one that is inlined into it."""

    def __init__(self, profile: Profile, sample: FunctionType, function: Value, caller: Scope | None) -> None:
        self.profile = profile
        self.sample = sample  # A function with this code and these globals. The one that runs may be another.
        self.function = function
        self.caller = caller
        self.waiting: Value | None = None  # The state of the caller.
        self.level: int = 0 if caller is None else caller.level + 1
        self.stand_ins: int = (0 if caller is None else caller.stand_ins) + int(profile.bytecode.is_hidden)
        self.cells: list[Value] | None = None  # The closure, if `function` is only a template.
        self.drain: Drain | None = None  # Of a generator, which gets a new scope whenever its caller has run.


@final
class Frame:
    def __init__(self, scope: Scope, slots: list[Value]) -> None:
        self.scope = scope
        self.slots = slots  # The locals, and then the stack.

    def copy(self) -> Frame:
        return Frame(self.scope, self.slots.copy())

    def top(self, count: int) -> list[Value]:
        return self.slots[len(self.slots) - count :]

    def pop(self, count: int) -> list[Value]:
        popped = self.top(count)
        del self.slots[len(self.slots) - count :]
        return popped

    def rename(self, old: Value, new: Value) -> None:
        """Let every slot that holds an object benefit from a check of it."""
        slots = self.slots
        for index in range(len(slots)):
            if slots[index] is old:
                slots[index] = new

    def holders(self, value: Value) -> int:
        """How many slots hold this object, in this frame and in those that it is inlined into."""
        identity = identity_of(value)
        count = _count(identity, self.slots)
        scope: Scope | None = self.scope
        while scope is not None:
            if identity_of(scope.function) is identity:
                count += 1
            if scope.waiting is not None:
                count += _count(identity, scope.waiting.args)
            scope = scope.caller
        return count


def is_handling(scope: Scope, site: int) -> bool:
    """Whether this frame, or one that it is inlined into, has caught an exception and is handling it."""
    while not scope.profile.bytecode.instructions[site].is_handling:
        if scope.caller is None or scope.waiting is None:
            return False
        site, scope = position_of(scope.waiting).site, scope.caller
    return True


def catcher_of(scope: Scope, site: int) -> tuple[Profile, BasicBlock] | None:
    """Where the `except` clauses start that an exception would come to, if compiled code can go there."""
    if is_handling(scope, site):
        return None
    while True:
        bytecode = scope.profile.bytecode
        handler = bytecode.instructions[site].handler
        if handler is not None:
            if handler.saves_offset or bytecode.instructions[handler.target].name != "PUSH_EXC_INFO":
                return None
            block = bytecode.block_at[handler.target + 1]
            body = bytecode.instructions[block.start : block.end]
            is_except = body[0].opcode is opcodes.POP or any(each.name == "CHECK_EXC_MATCH" for each in body)
            return (scope.profile, block) if is_except else None
        if scope.caller is None or scope.waiting is None or scope.drain is not None:
            return None
        site, scope = position_of(scope.waiting).site, scope.caller


def _count(identity: Value, values: list[Value]) -> int:
    count = 0
    for value in values:
        if identity_of(value) is identity:
            count += 1
    return count
