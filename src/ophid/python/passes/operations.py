"""What an `int_arithmetic` computes, and what was seen of it.

Operands must be known to be `int`, of any range, and the result is one too. Check no more than that: the
passes guess the ranges, and a narrower check on `x * K` would keep `(x * K) & MASK` from wrapping.
Where a raw number is needed, as for an index or a float, `check` for INT64 or UINT64 and then `unbox`.
"""

from __future__ import annotations

import operator as python
from collections.abc import Callable
from typing import Final, cast, final

from ophid.ir.graph import Value
from ophid.python.translate.exits import Guess


@final
class Operator:
    def __init__(self, symbol: str, function: str, evaluate: Callable[..., int], wraps: bool) -> None:
        self.symbol = symbol
        self.evaluate = evaluate
        self.function = function  # Of the C API, for big integers.
        self.wraps = wraps  # Whether the low bits of the result depend only on the low bits of the operands.

    def __repr__(self) -> str:
        return self.symbol


# Negation is `0 - x`, and `~x` is `x ^ -1`.
PLUS: Final = Operator("+", "PyNumber_Add", python.add, True)
MINUS: Final = Operator("-", "PyNumber_Subtract", python.sub, True)
TIMES: Final = Operator("*", "PyNumber_Multiply", python.mul, True)
FLOOR_DIVIDE: Final = Operator("//", "PyNumber_FloorDivide", python.floordiv, False)
MODULO: Final = Operator("%", "PyNumber_Remainder", python.mod, False)
BIT_AND: Final = Operator("&", "PyNumber_And", python.and_, True)
BIT_OR: Final = Operator("|", "PyNumber_Or", python.or_, True)
BIT_XOR: Final = Operator("^", "PyNumber_Xor", python.xor, True)
SHIFT_LEFT: Final = Operator("<<", "PyNumber_Lshift", python.lshift, True)  # Only its left side.
SHIFT_RIGHT: Final = Operator(">>", "PyNumber_Rshift", python.rshift, False)
# It ignores its second operand: repeat the first.
ABSOLUTE: Final = Operator("abs", "PyNumber_Absolute", lambda number, _: abs(number), False)

OPERATORS: Final = {
    each.symbol: each
    for each in (
        PLUS,
        MINUS,
        TIMES,
        FLOOR_DIVIDE,
        MODULO,
        BIT_AND,
        BIT_OR,
        BIT_XOR,
        SHIFT_LEFT,
        SHIFT_RIGHT,
        ABSOLUTE,
    )
}


@final
class IntOperation:
    """It never declines: it raises what CPython would, and falls back on big integers.

    `left`, `right` and `result` are the kinds that were seen, or NOTHING. `site` is any guess of the
    instruction; those that are made are its variants.
    """

    def __init__(self, operator: Operator, left: int, right: int, result: int, site: Guess) -> None:
        self.operator = operator
        self.left = left
        self.right = right
        self.result = result
        self.site = site

    def __repr__(self) -> str:
        return self.operator.symbol


def operation_of(value: Value) -> IntOperation:
    return cast(IntOperation, value.aux)
