"""What fast paths build with: one instruction's operands, guesses about them, and calls.

A path gets `Operand`s, and returns the instruction's result as a `ref`. It leaves the slots alone, and releases
only what it has displaced. To *decline* it returns None or raises `Declined`, at any point: all that it has
emitted is then taken back, and the generic form is used. So a path need not ask whether a guess has failed:

    def negate(b: Builder, operand: Operand) -> Value | None:
        if not within(operand.kinds, FLOAT):
            return None
        return b.box(b.ir.pure(FNEG, F64, [b.unbox(operand, FLOAT)]), FLOAT)

Exits run the instruction again in CPython, so every guard must come before the first visible effect.
"""

from __future__ import annotations

from typing import final

from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.types import Type
from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.profile import Profile
from ophid.python.translate.exits import Guess


class Declined(Exception):
    """The fast path does not apply, or rests on a guess that has failed."""


@final
class Operand:
    def __init__(self, value: Value, known: int, kinds: int, index: int) -> None:
        self.value = value  # `Builder.check` updates this and `known`.
        self.known = known  # The kinds that it is proved to have.
        self.kinds = kinds  # Those to specialise on: what was seen, within `known`. Never NOTHING.
        self.index = index  # Among what the instruction pops, deepest first, for asking the profile; or -1.


def raw_type(kinds: int) -> Type | None:
    """The type that `box` and `unbox` use for these kinds, if they have one raw form."""
    raise NotImplementedError


class Builder:
    ir: Emitter  # For core operations. Change blocks with `ir.enter`, and end in the one that goes on.
    fn: Function
    profile: Profile
    instruction: Instruction

    # What is known.

    def known(self, value: Value) -> int:
        """The kinds that a `ref` is proved to have so far. Inference may prove more later."""
        raise NotImplementedError

    def operand(self, value: Value, seen: int = 0) -> Operand:
        """For a value that is not on the stack, such as an item of a tuple."""
        raise NotImplementedError

    def result_kinds(self, index: int = 0) -> int:
        """What the instruction was seen to push."""
        raise NotImplementedError

    def constant(self, value: object) -> Value:
        """An `object`, which the unit keeps alive. To recognise one: `value.op is OBJECT`, and read `aux`."""
        raise NotImplementedError

    def empty(self) -> Value:
        """The `ref` of an empty slot."""
        raise NotImplementedError

    # Guesses. Each `name` is short and unique within the instruction; see `Guess` for `words`.

    def state(self) -> Value:
        """The state that runs this instruction again."""
        raise NotImplementedError

    def guess(self, name: str, words: str) -> Guess:
        """Ask its `has_failed` to choose between two fast forms."""
        raise NotImplementedError

    def guard(self, condition: Value, name: str, words: str) -> None:
        """Exit unless the `i1` holds. Declines if that guess has failed."""
        raise NotImplementedError

    def guarded(self, value: Value, condition: Value, name: str, words: str) -> Value:
        """The same, yielding a raw `value` under a name whose uses cannot rise above the guard."""
        raise NotImplementedError

    def check(self, operand: Operand, kinds: int) -> Value:
        """The operand, proved to be of these kinds. Declines if that guess has failed."""
        raise NotImplementedError

    def check_same(self, operand: Operand, expected: object, words: str) -> Value:
        """The operand as a constant, having checked that it is that very object."""
        raise NotImplementedError

    # Objects.

    def unbox(self, operand: Operand, kinds: int) -> Value:
        """Check, and then unbox."""
        raise NotImplementedError

    def box(self, raw: Value, kinds: int) -> Value:
        raise NotImplementedError

    def address_of(self, value: Value) -> Value:
        raise NotImplementedError

    def borrow(self, pointer: Value, heap: object, kinds: int) -> Value:
        """Load an object, of these kinds, that its container owns."""
        raise NotImplementedError

    def adopt(self, pointer: Value, kinds: int) -> Value:
        raise NotImplementedError

    def share(self, value: Value) -> Value:
        raise NotImplementedError

    def release(self, value: Value) -> None:
        raise NotImplementedError

    def new(self, blueprint: object, fields: list[Value]) -> Value:
        """A `new`. One that is an iterator stays unallocated across merges: each field gets its own phi."""
        raise NotImplementedError

    # Calls of C functions, by their names in `cpython/api.py`. A `ref` argument is passed as its address.

    def call(self, name: str, args: list[Value]) -> Value:
        """A closed call: the function runs no Python code. The result is raw."""
        raise NotImplementedError

    def open_call(self, name: str, args: list[Value]) -> Value:
        """A call that may run any code. The result is raw. No guard may follow it but `throw_unless`."""
        raise NotImplementedError

    def throw_unless(self, condition: Value) -> None:
        """Exit with the exception that a call has just set."""
        raise NotImplementedError

    def take(self, pointer: Value, kinds: int) -> Value:
        """The result of a call that returns a new reference, or null having raised."""
        raise NotImplementedError

    # Merges within a path.

    def merge(self, ends: list[Block], values: list[Value]) -> Value:
        """Jump from each of these unfinished blocks to a new one, enter it, and give the phi of the values."""
        raise NotImplementedError
