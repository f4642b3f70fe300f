"""Nodes that grow by a constant on each trip: addresses, and what tests of bounds compare."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import wrap
from ophid.opt.vectorize.nodes import COUNTED, UNIFORM, Node

MAX_SHIFT: Final = 20


@final
class Linear:
    """`slope * trip + offset`, plus multiples of what some nodes are on the first trip. It wraps."""

    def __init__(self, terms: dict[int, int], offset: int, slope: int) -> None:
        self.terms = terms  # By node.
        self.offset = offset
        self.slope = slope
        self.extensions: list[Node] = []  # It holds only until the operand of one of these wraps.

    def plus(self, other: "Linear", factor: int, bits: int) -> "Linear":
        terms = self.terms.copy()
        for id_, count in other.terms.items():
            terms[id_] = terms.get(id_, 0) + factor * count
        total = Linear(
            {id_: count for id_, count in terms.items() if count != 0},
            wrap(self.offset + factor * other.offset, bits),
            wrap(self.slope + factor * other.slope, bits),
        )
        total.extensions = list(dict.fromkeys(self.extensions + other.extensions))
        return total


_ZERO: Final = Linear({}, 0, 0)


@final
class Forms:
    def __init__(self) -> None:
        self._known: dict[int, Linear | None] = {}

    def of(self, node: Node) -> Linear | None:
        if node.id not in self._known:
            form = self._take_apart(node) if node.kind <= COUNTED else None
            is_atom = form is None and node.kind == UNIFORM
            self._known[node.id] = Linear({node.id: 1}, 0, 0) if is_atom else form
        return self._known[node.id]

    def _take_apart(self, node: Node) -> Linear | None:
        op, bits = node.op, node.type.bits
        if op is ops.CONST:
            return Linear({}, node.number, 0)
        first = self.of(node.args[0]) if node.args and op is not ops.LOAD else None
        if first is None:
            return None
        if op is ops.PHI:
            return first.plus(Linear({}, 0, node.number), 1, bits)
        if op is ops.FREEZE or op is ops.PTRTOINT or op is ops.INTTOPTR or op is ops.TRUNC:
            return _ZERO.plus(first, 1, bits)
        if (op is ops.SEXT or op is ops.ZEXT) and node.args[0].type.bits >= 32 and first.slope != 0:
            extended = Linear({node.id: 1}, 0, first.slope)
            extended.extensions = [*first.extensions, node]
            return extended
        last = node.args[-1]
        if op is ops.ADD or op is ops.PTRADD or op is ops.SUB:
            second = self.of(last)
            return None if second is None else first.plus(second, -1 if op is ops.SUB else 1, bits)
        if last.op is ops.CONST and (op is ops.MUL or (op is ops.SHL and 0 <= last.number <= MAX_SHIFT)):
            return _ZERO.plus(first, last.number if op is ops.MUL else 1 << last.number, bits)
        return None
