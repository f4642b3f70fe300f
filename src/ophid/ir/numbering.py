"""The hash table behind value numbering."""

from typing import final

from ophid.ir.graph import Value
from ophid.ir.ops import COMMUTES, Op
from ophid.ir.types import Type


@final
class ValueTable:
    """Pure instructions by what they compute. The caller checks that a match dominates its new use.

    A match is compared afresh, so entries may be edited or deleted while they are in the table.
    """

    def __init__(self) -> None:
        self._values: dict[int, Value] = {}

    def find(self, op: Op, type_: Type, args: list[Value], imm: int, aux: object) -> Value | None:
        known = self._values.get(_hash(op, type_, args, imm))
        if known is None or known.op is not op or known.type is not type_:
            return None
        if known.imm != imm or known.aux is not aux or len(known.args) != len(args):
            return None
        if op.traits & COMMUTES and known.args[0] is args[1] and known.args[1] is args[0]:
            return known
        for index, arg in enumerate(args):
            if known.args[index] is not arg:
                return None
        return known

    def add(self, value: Value) -> None:
        """It replaces an equal entry."""
        self._values[_hash(value.op, value.type, value.args, value.imm)] = value

    def clear(self) -> None:
        if self._values:
            self._values = {}


def _hash(op: Op, type_: Type, args: list[Value], imm: int) -> int:
    """Small enough to stay a machine integer."""
    code = imm & 0xFFFFF
    if op.traits & COMMUTES:
        code = min(args[0].id, args[1].id) * 1048583 + max(args[0].id, args[1].id)
    else:
        for arg in args:
            code = (code * 1048583 + arg.id) % 2199023255531
    return code * 2053 + op.index * 16 + type_.index
