"""The abstract frame: which SSA value each of CPython's slots holds."""

from __future__ import annotations

from typing import final

from ophid.ir.graph import Value
from ophid.python.bytecode.profile import Profile
from ophid.python.ops import CHECK


def identity_of(value: Value) -> Value:
    """A check gives the same object a new name. This is its first one."""
    while value.op is CHECK:
        value = value.args[0]
    return value


@final
class Frame:
    def __init__(self, profile: Profile, function: Value, slots: list[Value], caller: Value | None) -> None:
        self.profile = profile
        self.function = function
        self.slots = slots  # The locals, and then the stack.
        self.caller = caller  # If it is inlined: the state of the frame that waits for it.

    def copy(self) -> Frame:
        return Frame(self.profile, self.function, self.slots.copy(), self.caller)

    def top(self, count: int) -> list[Value]:
        return self.slots[len(self.slots) - count :]

    def pop(self, count: int) -> list[Value]:
        popped = self.top(count)
        del self.slots[len(self.slots) - count :]
        return popped

    def rename(self, checked: Value) -> None:
        """Let every slot that holds this object benefit from a check."""
        old = checked.args[0]
        slots = self.slots
        for index in range(len(slots)):
            if slots[index] is old:
                slots[index] = checked
