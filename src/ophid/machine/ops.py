"""Machine instructions: how a target describes one, and the pseudo-instructions that all targets share.

After selection a value's type only says which bank holds it; `Value.width` says how wide the operation is.

* Above the bits of its type, a register holds junk. So `trunc`, `ptrtoint` and their kin are mere aliases.
  The exception is `i1`, which is 0 or 1 in the low 32 bits.
* Copies, spills and reloads move 64 bits, or a whole vector, and never change the flags.
* A `flags` value comes straight before its one user, as that user's last operand, with the condition that
  means "true" in `cond`. On every target `cond ^ 1` is the opposite condition.
* Any operand may be a constant, which the allocator then puts in a register.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, cast, final

from ophid.ir.effects import ANY_EFFECTS, MEMORY, NO_EFFECTS, Effects
from ophid.ir.graph import Value
from ophid.ir.ops import CONSTANT, KEEP, MACHINE, TERMINATOR, Op
from ophid.ir.symbols import Symbol
from ophid.machine.frame import StackArea
from ophid.machine.registers import GENERAL, NO_PLACE, masks_of

# More traits. `COMMUTES` lets the allocator exchange the first two operands if they are the only ones.
CLEARS_UPPER: Final = 1 << 10  # At a width of 32 or less, the upper half of the result is zero.
ZERO_EXTENDS: Final = 1 << 11  # Only clears the upper half, so it is dropped where that is already so.
WRITES_FLAGS: Final = 1 << 12  # On the side. An instruction of the type `flags` need not say so.
OFFSETS: Final = 1 << 13  # It adds its immediate to its operand, or gives the value of its `Address`.
PAIRS: Final = 1 << 14  # A load or store that the assembler joins with a neighbour straight after it.
EXTENDS: Final = 1 << 15  # It may be a sign extension; see `Target.extending_load`.
USES_STACK: Final = 1 << 16  # It reads or sets the stack pointer.

ANY: Final = NO_PLACE  # Any register of the operand's bank.

# How the result relates to the first operand.
UNTIED: Final = 0
TIED: Final = 1  # They are in one register.
BEST_TIED: Final = 2  # The code is shorter if they are.


@final
class Constraints:
    """What an instruction needs of the allocator. By default: each operand in a register, and the result in
    a register that may be that of an operand."""

    def __init__(
        self,
        operands: list[int] | None = None,
        result: int = ANY,
        tie: int = UNTIED,
        clobbers: list[int] | None = None,
        early: bool = False,
        temporaries: int = 0,
        in_slot: int = -1,
        cuts_to: int = 0,
    ) -> None:
        self.operands = operands or []  # Fixed registers, or ANY, for the leading operands.
        self.result = result
        self.tie = tie
        self.clobbers = clobbers or []
        self.filled = masks_of([each for each in self.operands if each != ANY])
        self.destroyed = masks_of(self.clobbers if result == ANY else [result, *self.clobbers])
        self.demanded = self.filled[GENERAL] | self.destroyed[GENERAL]
        # The result and the clobbers are written before the operands are read, so only an operand that is
        # fixed or tied there shares a register with them.
        self.early = early
        # General registers for its own use; they follow the operands in `places`.
        self.temporaries = temporaries
        self.in_slot = in_slot  # This operand may be a spill slot, if the instruction has no `Address`.
        self.cuts_to = cuts_to  # If not zero, no register keeps more bits than this.
        self.is_plain = (
            not (self.operands or self.clobbers or early or temporaries or cuts_to) and result == ANY
        )


PLAIN: Final = Constraints()


@final
class MachineOp(Op):
    """`encode(assembler, instruction)` gets the target's own kind of assembler."""

    def __init__(
        self,
        name: str,
        encode: Callable[[Any, Value], None] | None,
        constraints: Constraints = PLAIN,
        traits: int = 0,
        code: int = 0,
        effects: Effects = NO_EFFECTS,
    ) -> None:
        super().__init__(name, "", traits | MACHINE, "", "", effects)
        self.encode = encode
        self.constraints = constraints
        self.code = code  # Opcode bits, so that one encoder can serve a family.


@final
class Address:
    """A memory operand, as an instruction's `aux`: `base + (index << shift) + offset`, where a stack area or
    a symbol may stand in for the base."""

    def __init__(self, offset: int = 0) -> None:
        self.base = -1  # Positions among the instruction's operands.
        self.index = -1
        self.shift = 0
        self.extend = 0  # The target's code for how a narrow index is widened.
        self.offset = offset
        self.step = 0  # Added to the base register after the access.
        self.area: StackArea | None = None
        self.symbol: Symbol | None = None

    def moved(self, offset: int, step: int) -> Address:
        other = Address(self.offset + offset)
        other.base, other.index, other.shift, other.extend = self.base, self.index, self.shift, self.extend
        other.area, other.symbol, other.step = self.area, self.symbol, step
        return other

    def __repr__(self) -> str:
        base = self.area or self.symbol or f"#{self.base}"
        return f"[{base}{f' + #{self.index} << {self.shift}' if self.index >= 0 else ''} {self.offset:+}]"


@final
class Site:
    """The `aux` of a pseudo-instruction whose constraints differ each time."""

    def __init__(self, constraints: Constraints, symbol: Symbol | None = None) -> None:
        self.constraints = constraints
        self.symbol = symbol  # Whom it calls.

    def __repr__(self) -> str:
        return "" if self.symbol is None else repr(self.symbol)


def constraints_of(instruction: Value) -> Constraints:
    aux = instruction.aux
    return aux.constraints if isinstance(aux, Site) else cast(MachineOp, instruction.op).constraints


# Roots for a target's rules, which must replace them.

# A comparison that sets the flags to say whether the operand holds.
FLAGS_OF: Final = Op("flags", "i1 -> flags")
# Goes to `succs[aux[index]]`. The index is within the list.
JUMP_TABLE: Final = Op("jump_table", "i64 -> void", TERMINATOR | KEEP)

# A constant that slots become: the address `imm` bytes into the `StackArea` in `aux`.
STACK_ADDR: Final = Op("stack_addr", "-> ptr", CONSTANT)

# What shared code selects, and encodes through the methods of `Assembler`.

# A parameter, or a result of the call just above, in register `imm`.
INCOMING: Final = MachineOp("incoming", None)
SIDE_FLAGS: Final = MachineOp("side_flags", None)  # The flags that the arithmetic just above has set.
LITERAL: Final = MachineOp("literal", None)  # The constant in `aux`, worth a register but never a spill slot.
COPY: Final = MachineOp("copy", None, Constraints(tie=TIED), KEEP)  # Emits nothing, and hides its operand.
# If a call is indirect, its last operand is the address.
INVOKE: Final = MachineOp("invoke", None, traits=KEEP | WRITES_FLAGS, effects=ANY_EFFECTS)
TAIL_CALL: Final = MachineOp("tail_call", None, traits=TERMINATOR | KEEP, effects=ANY_EFFECTS)
EXIT_UNLESS: Final = MachineOp("exit_unless", None, traits=KEEP, effects=MEMORY.read)  # Entries, then flags.
FENCE: Final = MachineOp("fence", None, traits=KEEP, effects=ANY_EFFECTS)  # Emits nothing.
PROLOGUE: Final = MachineOp("prologue", None, traits=KEEP)
GOTO: Final = MachineOp("goto", None, traits=TERMINATOR | KEEP)
RETURN: Final = MachineOp("return", None, traits=TERMINATOR | KEEP, effects=MEMORY.read)
DEAD_END: Final = MachineOp("dead_end", None, traits=TERMINATOR | KEEP)
# The allocator's own: from `places[0]` to `place`. From no place, it loads the constant in `aux`,
# and then `cond` says whether the flags are live. It has a `width` only if it copies a vector.
MOVE: Final = MachineOp("move", None, traits=KEEP)
