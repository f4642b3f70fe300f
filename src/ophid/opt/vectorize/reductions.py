"""What the phis that are not counters carry: the last trip's value of some node, or an integer reduction.

    if (a[i] > 0) s += a[i];      =>      s += a[i] > 0 ? a[i] : 0;

Sums of floats are not reductions here, since their order shows in the result.
"""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, SELECT, SUB, Op
from ophid.ir.types import I1, Type
from ophid.opt.vectorize.body import Body
from ophid.opt.vectorize.nodes import EXTREMES, Declined, Node

_LOGIC: Final = (ops.AND, ops.OR, ops.XOR)


def identity(op: Op, type_: Type) -> int:
    if op is ops.SMIN or op is ops.SMAX:
        return (1 << type_.bits - 1) - 1 if op is ops.SMIN else -(1 << type_.bits - 1)
    return -1 if op is ops.AND or op is ops.UMIN else 0


@final
class Reduction:
    """On each trip the phi becomes `op(phi, term)`."""

    def __init__(self, body: Body, phi: Node, model: Value) -> None:
        self.phi = phi
        self.model = model
        self.op = ops.PHI
        self.steps: dict[int, Node] = {}  # For each node between the phi and its next value: its term so far.
        self.operands: list[Node] = []  # What those bring in.
        self._graph = body.graph
        following = body.following(model)
        if not phi.type.is_int or phi.type is I1:
            raise Declined
        self._find_op(following)
        self.term = self._term_of(following)

    def _find_op(self, node: Node) -> None:
        while node.op is SELECT:
            node = node.args[2 if node.args[1] is self.phi else 1]
        self.op = ADD if node.op is SUB else node.op
        if self.op is not ADD and self.op not in _LOGIC and self.op not in EXTREMES:
            raise Declined

    def _term_of(self, node: Node) -> Node:
        graph, args, bit = self._graph, node.args, self.phi.carried
        if node is self.phi:
            return graph.const(node.type, identity(self.op, node.type))
        if node.id in self.steps:
            return self.steps[node.id]
        if not node.carried & bit:
            raise Declined
        if node.op is SELECT:
            term = graph.select(args[0], self._term_of(args[1]), self._term_of(args[2]))
        elif node.op is self.op or (node.op is SUB and self.op is ADD):
            total, operand = (
                (args[0], args[1]) if node.op is SUB or args[0].carried & bit else (args[1], args[0])
            )
            self.operands.append(operand)
            is_first = total is self.phi and node.op is not SUB
            term = operand if is_first else graph.binary(node.op, self._term_of(total), operand)
        else:
            raise Declined
        self.steps[node.id] = term
        return term


def sort_phis(body: Body) -> tuple[list[Node], list[Reduction]]:
    """The recurrences, each after those that it reads, and the reductions."""
    recurrences: list[Node] = []
    known = 0
    for _ in body.carried:
        for phi in body.carried:
            if not phi.carried & known and body.following(model_of(phi)).carried & ~known == 0:
                recurrences.append(phi)
                known |= phi.carried
    return recurrences, [
        Reduction(body, phi, model_of(phi)) for phi in body.carried if not phi.carried & known
    ]


def model_of(leaf: Node) -> Value:
    assert leaf.value is not None
    return leaf.value
