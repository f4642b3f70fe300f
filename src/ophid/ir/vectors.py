"""What an operation on vectors does to each lane, and which such operations a CPU has."""

from typing import Final, cast, final

from ophid.ir.bits import unsigned
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import Op
from ophid.ir.types import Type


@final
class Lanes:
    """A scalar operation, and the type of its operands. `lanes` makes one object for each such pair."""

    def __init__(self, op: Op, type_: Type) -> None:
        self.op = op
        self.type = type_

    def __repr__(self) -> str:
        return f"{self.op} {self.type}"


_KNOWN: Final[dict[int, Lanes]] = {}


def lanes(op: Op, type_: Type) -> Lanes:
    key = op.index << 8 | type_.index
    return _KNOWN.get(key) or _KNOWN.setdefault(key, Lanes(op, type_))


def lanes_of(value: Value) -> Lanes:
    return cast(Lanes, value.aux)


def vector_const(fn: Function, vector: Type, bits: int, numbers: list[int]) -> Value:
    """The constant whose lanes of `bits` bits are `numbers`, over and over."""
    total = 0
    for index in range(vector.bits // bits):
        total |= unsigned(numbers[index % len(numbers)], bits) % (1 << bits) << index * bits
    return fn.const(vector, total)


@final
class VectorUnit:
    """What a target tells the vectoriser.

    Every target has `splat`, `lane`, `slide`, `any_lane`, unsigned `long_mul`, and these on all lanes:
    `add`, `sub`, `and`, `or`, `xor`, `select`, and the extensions and truncations to the next size.
    A shift is listed under `lanewise` for a constant count, under `splat` for one count in all lanes, and
    under itself for any counts.
    """

    def __init__(self, vector: Type, registers: int) -> None:
        self.vector = vector
        self.registers = registers
        self._costs: dict[tuple[Op, Lanes], int] = {}

    def add(self, op: Op, what: Lanes, cost: int = 1) -> None:
        self._costs[op, what] = cost

    def cost(self, op: Op, what: Lanes) -> int:
        """In simple instructions; zero if the CPU has no such thing."""
        return self._costs.get((op, what), 0)
