"""What the phis that are not counters carry: the last trip's value of some node, or a reduction.

    if (a[i] > 0) s += a[i];      =>      s += a[i] > 0 ? a[i] : 0;

Sums of floats are not reductions here, since their order shows in the result. Their maximum is one, as long
as no number is a NaN or a negative zero.
"""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import float_bits
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, SELECT, SUB, Op
from ophid.ir.types import I1, Type, int_type
from ophid.opt.vectorize.body import Body
from ophid.opt.vectorize.nodes import EXTREMES, UNIFORM, Declined, Node

_LOGIC: Final = (ops.AND, ops.OR, ops.XOR)
_GREATER: Final = (ops.FOGT, ops.FOGE, ops.FUGT, ops.FUGE)


def identity(op: Op, type_: Type) -> int:
    if type_.is_float:
        return float_bits(float("-inf" if op is ops.FOGT else "inf"), type_)
    if op is ops.SMIN or op is ops.SMAX:
        return (1 << type_.bits - 1) - 1 if op is ops.SMIN else -(1 << type_.bits - 1)
    return -1 if op is ops.AND or op is ops.UMIN else 0


@final
class Reduction:
    """On each trip the phi becomes `op(phi, term)`. Or it becomes `mark` if the term is not zero."""

    def __init__(self, body: Body, phi: Node, earlier: list["Reduction"]) -> None:
        self.phi = phi
        self.start = body.graph.invariant(model_of(phi).args[body.loop.entry.index])
        self.op = ops.OR
        self.steps: dict[int, Node] = {}  # For each node between the phi and its next value: its term so far.
        self.operands: list[Node] = []  # What those bring in.
        self._graph = body.graph
        following = body.following(model_of(phi))
        self.mark = _mark_of(following, phi)
        if self.mark is not None:
            self.term = self._when_marked(following, earlier)
        elif phi.type.is_float:
            self.term = self._float_extreme(body, following)
        elif phi.type.is_int and phi.type is not I1:
            self._find_op(following)
            self.term = self._term_of(following)
        else:
            raise Declined
        self.type = self.term.type

    def is_extreme_of(self, phi: Node) -> bool:
        return phi is self.phi and (self.op in EXTREMES or self.op.traits & ops.COMPARES != 0)

    def _when_marked(self, choice: Node, earlier: list["Reduction"]) -> Node:
        """Some term beats the maximum so far just if some term beats its start."""
        graph = self._graph
        test = choice.args[0] if choice.args[2] is self.phi else graph.invert(choice.args[0])
        for other in earlier:
            pair = [other.term, other.phi]
            if other.is_extreme_of(other.phi) and test.args in (pair, pair[::-1]):
                op, wins = test.op if test.args == pair else test.op.swapped, EXTREMES.get(other.op, other.op)
                if op is wins or op is wins.swapped.inverse:
                    test = graph.binary(op, other.term, other.start)
        return graph.make(ops.SEXT, int_type(max(test.most, 8)), [test])

    def _float_extreme(self, body: Body, choice: Node) -> Node:
        """`op` becomes the compare whose first operand wins."""
        graph, arms = self._graph, choice.args[1:]
        if choice.op is not SELECT or self.phi not in arms or choice.args[0].args not in (arms, arms[::-1]):
            raise Declined
        test = choice.args[0].op if choice.args[0].args == arms else choice.args[0].op.swapped
        if test not in _GREATER and test.swapped not in _GREATER:
            raise Declined
        self.op = ops.FOGT if test in _GREATER else ops.FOLT
        term = arms[1 if arms[0] is self.phi else 0]
        for number in (term, self.start):
            body.demand(graph.binary(ops.FORD, number, number), body.always)
            if number.op is not ops.FABS:
                bits = graph.make(ops.BITCAST, int_type(number.type.bits), [number])
                body.demand(graph.with_number(ops.NE, bits, 1 << number.type.bits - 1), body.always)
        return term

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
    reductions: list[Reduction] = []
    for is_marked in (False, True):
        for phi in body.carried:
            if (
                not phi.carried & known
                and (_mark_of(body.following(model_of(phi)), phi) is not None) == is_marked
            ):
                reductions.append(Reduction(body, phi, reductions))
    return recurrences, reductions


def _mark_of(following: Node, phi: Node) -> Node | None:
    """The `k` of `if (...) phi = k`."""
    if following.op is not SELECT or phi not in following.args[1:]:
        return None
    other = following.args[2 if following.args[1] is phi else 1]
    return other if other.kind == UNIFORM else None


def model_of(leaf: Node) -> Value:
    assert leaf.value is not None
    return leaf.value
