"""Reads a loop into nodes. Branches become selects, and guards and side exits become demands.

A block runs on some of the ways through the body. Those are kept as a truth table over the conditions of the
branches, which shows where both arms store to one place, or where a load is sure to be made anyway.
"""

from __future__ import annotations

from typing import Final, final

from ophid.analysis.counters import Counter, InnerLoop
from ophid.analysis.intervals import WHOLE, Range
from ophid.ir import ops
from ophid.ir.function import Function
from ophid.ir.graph import INBOUNDS, VOLATILE, Block, Edge, Value
from ophid.ir.ops import AND, CHECKED, COMPARES, CONST, GUARD, LOAD, OR, PHI, PURE, STORE, Op
from ophid.ir.types import I1, I32, I64, STATE, Type
from ophid.opt.speculation import is_vouched_for
from ophid.opt.vectorize.linear import Forms, Linear
from ophid.opt.vectorize.nodes import (
    COUNTED,
    EXTREMES,
    POLLED,
    UNIFORM,
    VARYING,
    Declined,
    Graph,
    Node,
    bits_for,
    lane_range,
    latest_load,
)

MAX_CONDITIONS: Final = 6
ALWAYS: Final = (1 << (1 << MAX_CONDITIONS)) - 1
_TABLES: Final = [
    sum([1 << way for way in range(1 << MAX_CONDITIONS) if way >> index & 1])
    for index in range(MAX_CONDITIONS)
]
# The reasons for a demand.
EXIT: Final = 0  # The loop would leave its usual way.
GUESS: Final = 1  # The vector code relies on it.
FETCH: Final = 2  # It is no condition but a uniform load, which must wait for the demands before it.
RARE: Final = 50  # An arm with a call is left to the scalar loop if it runs on one trip in so many.


@final
class Path:
    """When something runs: as a truth table, and as a condition."""

    def __init__(self, table: int, node: Node) -> None:
        self.table = table
        self.node = node


@final
class Demand:
    """A condition that must hold on a path, for the vector loop to make the trip."""

    def __init__(self, node: Node, path: Path, reason: int = GUESS) -> None:
        self.node = node
        self.path = path
        self.reason = reason


@final
class Access:
    """All the loads of one address in a trip, or all the stores."""

    def __init__(self, address: Node, form: Linear, type_: Type, node: Node, path: Path) -> None:
        self.address = address
        self.form = form
        self.type = type_
        self.node = node  # What is loaded or stored.
        self.path = path  # Of a load: where it is sure not to fault.
        self.models: list[Value] = []
        self.follows: list[Access] = []  # The stores that may come before it in one trip.

    def is_at(self, form: Linear, type_: Type) -> bool:
        own = self.form
        return (
            self.type is type_
            and (own.offset, own.slope) == (form.offset, form.slope)
            and own.terms == form.terms
        )


@final
class Body:
    def __init__(self, fn: Function, loop: InnerLoop, is_polled: bool) -> None:
        self.loop = loop
        self.graph = graph = Graph(fn)
        self.forms = Forms()
        self.always = Path(ALWAYS, graph.true)
        self.is_polled = is_polled  # It is a JIT's, so each access that needs a test of its bounds has one.
        self.loads: list[Access] = []
        self.stores: list[Access] = []
        self.demands: list[Demand] = []
        self.stays = graph.true  # The test of the latch.
        self.carried: list[Node] = []  # The phis that are not counters.
        self.must_peel = False  # A phi is taken for the invariant that it is after the first trip.
        self.wants_peeling = False
        self._nodes: dict[int, Node] = {}
        self._paths = {ALWAYS: self.always}
        self._path = self.always
        self._edges: dict[Edge, Path] = {}
        self._conditions: list[Node] = []
        self._counters: dict[int, Node] = {}  # By what the back edge carries.

    def node(self, value: Value) -> Node:
        return self.graph.invariant(value) if self.loop.is_invariant(value) else self._nodes[value.id]

    def has_node(self, value: Value) -> bool:
        return value.id in self._nodes

    def following(self, phi: Value) -> Node:
        return self.node(phi.args[self.loop.back.index])

    def read(self) -> None:
        loop = self.loop
        for counter in loop.counters():
            self._read_counter(counter)
        for phi in loop.header.phis:
            if phi.id not in self._nodes:
                self._nodes[phi.id] = self._read_phi(phi)
        for block in loop.blocks:
            if block is loop.header or self._enter(block):
                for value in block.instructions()[:-1]:
                    self._read(value)
                self._leave(block)
        if loop.back not in self._edges or self._edges[loop.back] is not self.always:
            raise Declined
        self._clear_loads()

    def demand(self, condition: Node, path: Path) -> None:
        self.demands.append(Demand(condition, path))

    def _read_counter(self, counter: Counter) -> None:
        graph, phi, step = self.graph, counter.phi, _likely_step(counter)
        if step != 0 and phi.type is not I1:
            self.demand(graph.with_number(ops.EQ, graph.invariant(counter.step), step), self.always)
            node = graph.new(PHI, phi.type, [graph.invariant(counter.start)], phi)
            node.kind, node.number, node.least = COUNTED, step, 8
            self._nodes[phi.id] = self._counters[counter.following.id] = node

    def _read_phi(self, phi: Value) -> Node:
        graph = self.graph
        start, following = phi.args[self.loop.entry.index], phi.args[self.loop.back.index]
        is_cast = following.op is ops.ZEXT or following.op is ops.SEXT or following.op is ops.TRUNC
        counter = self._counters.get((following.args[0] if is_cast else following).id)
        if counter is not None:  # Rotation leaves copies of a counter.
            first = graph.resize(counter.args[0], phi.type, following.op)
            if first is graph.invariant(start):
                return graph.resize(counter, phi.type, following.op)
        if self.loop.is_invariant(following) and any(self._computes_with(user) for user in phi.users):
            self.must_peel = self.must_peel or start is not following
            return graph.invariant(following)
        node = graph.new(PHI, phi.type, [], phi)
        node.kind, node.carried = VARYING, 1 << len(self.carried)
        node.least = node.most = max(phi.type.bits, 8)
        self.carried.append(node)
        return node

    def _computes_with(self, user: Value) -> bool:
        return user.type is not STATE and self.loop.contains(user.block)

    # Control.

    def _enter(self, block: Block) -> bool:
        edges = [edge for edge in block.preds if edge in self._edges]
        if not edges:
            return False
        for phi in block.phis:
            path, merged = self._edges[edges[0]], self.node(phi.args[edges[0].index])
            for edge in edges[1:]:
                merged = self._merge(self._edges[edge], self.node(phi.args[edge.index]), path, merged)
                path = self._either(path, self._edges[edge])
            self._nodes[phi.id] = merged
        self._path = self._edges[edges[0]]
        for edge in edges[1:]:
            self._path = self._either(self._path, self._edges[edge])
        return True

    def _either(self, one: Path, other: Path) -> Path:
        table = one.table | other.table
        if table not in self._paths:
            self._paths[table] = Path(table, self.graph.binary(OR, one.node, other.node))
        return self._paths[table]

    def _merge(self, path: Path, node: Node, other_path: Path, other: Node) -> Node:
        """`node` on its path, and `other` on the rest of its own. One condition may tell them apart."""
        rest = other_path.table & ~path.table
        for index, condition in enumerate(self._conditions):
            table = _TABLES[index]
            if path.table & ~table == 0 and rest & table == 0:
                return self.graph.select(condition, node, other)
            if path.table & table == 0 and rest & ~table == 0:
                return self.graph.select(condition, other, node)
        return self.graph.select(path.node, node, other)

    def _leave(self, block: Block) -> None:
        graph, path, edges = self.graph, self._path, block.succs
        if block.terminator.op is ops.JUMP:
            self._edges[edges[0]] = path
            return
        if block.terminator.op is not ops.BR:
            raise Declined
        condition = self.node(block.terminator.args[0])
        if condition.kind == POLLED:
            raise Declined
        outcomes = [condition, graph.invert(condition)]
        for index, edge in enumerate(edges):
            if outcomes[index] is graph.true or self._is_shunned(edges[1 - index], edge):
                self._edges[edge] = path
                if edge is self.loop.back and outcomes[index].kind <= COUNTED:
                    self.stays = outcomes[index]
                else:
                    self._guard(outcomes[index])
                return
        if condition not in self._conditions:
            if len(self._conditions) == MAX_CONDITIONS:
                raise Declined
            self._conditions.append(condition)
        for index, edge in enumerate(edges):
            table = path.table & (_TABLES[self._conditions.index(condition)] ^ -index)
            if table != 0:
                taken = Path(table, graph.binary(AND, path.node, outcomes[index]))
                self._edges[edge] = self._paths.setdefault(table, taken)

    def _is_shunned(self, edge: Edge, other: Edge) -> bool:
        if not self.loop.contains(edge.target):
            return True
        is_rare = edge.weight * RARE <= other.weight and len(edge.target.preds) == 1
        return is_rare and any(value.op is ops.CALL for value in edge.target.instructions())

    def _guard(self, condition: Node) -> None:
        self.demands.append(Demand(condition, self._path, EXIT))

    def allow_early_loads(self, condition: Node) -> None:
        """A vector trip loads for all its lanes, even those after one where this fails and the loop ends."""
        if not self.is_polled or (self._relates(condition) and not all(map(_is_checked, self.loads))):
            raise Declined

    def _relates(self, condition: Node) -> bool:
        """Whether it may bound an index, which could be why some access has no test of its own."""
        op, args = condition.op, condition.args
        self.graph.spend()
        if condition.kind != VARYING:
            return True
        if not op.traits & COMPARES:
            return not op.traits & CHECKED and any(arg.type is I1 and self._relates(arg) for arg in args)
        if op is ops.NE or args[0].type.is_float:
            return False
        return any(arg.kind != VARYING and arg.op is not CONST for arg in args)

    # Instructions.

    def _read(self, value: Value) -> None:
        op = value.op
        if op is ops.FRAME_STATE:
            return
        if op is GUARD:
            self._guard(self.node(value.args[0]))
            if len(value.args) > 2:
                self._nodes[value.id] = self.node(value.args[2])
        elif op is LOAD:
            self._nodes[value.id] = self._load(value)
        elif op is STORE:
            self._store(value)
        elif op is ops.PROJ:
            self._nodes[value.id] = self._project(value.args[0], value.imm)
        elif not op.traits & PURE or not value.args or op.traits & ops.ON_LANES or value.type.bits > 64:
            raise Declined
        elif op.traits & CHECKED:
            self._check(value)
        elif op is ops.FPTOSI and value.type is I64 and self.is_polled:
            self._nodes[value.id] = self._to_small_integer(self.node(value.args[0]))
        elif op is ops.SELECT and self._wraps_index(value):
            self.demand(self.graph.invert(self.node(value.args[0])), self._path)
            self._nodes[value.id] = self.node(value.args[2])
            self.wants_peeling = True
        elif op is ops.FREEZE:
            self._nodes[value.id] = self.node(value.args[0])
        else:
            args = self._narrowed(op, [self.node(arg) for arg in value.args])
            self._nodes[value.id] = self.graph.make(op, value.type, args)

    def _wraps_index(self, choice: Value) -> bool:
        """Whether it is `i < 0 ? i + n : i`. An index such as `i - 1` is negative on the first trip alone."""
        test, index = self.node(choice.args[0]), self.node(choice.args[2])
        is_sign = test.op is ops.SLT and test.args[0] is index and test.args[1].equals(0)
        return is_sign and index.kind == COUNTED and any(user.op is GUARD for user in choice.users)

    def _check(self, value: Value) -> None:
        """Guess that operands have 32 bits, where that spares a test on the lanes."""
        left, right = self.node(value.args[0]), self.node(value.args[1])
        if self.is_polled and left.type is I64 and max(left.kind, right.kind) != UNIFORM:
            half = WHOLE[I32.index]
            if value.op is ops.SMUL_CHECKED:
                if max(left.kind, right.kind) == VARYING or CONST not in (left.op, right.op):
                    left, right = self.within(left, half), self.within(right, half)
            elif left.kind == UNIFORM and bits_for(right.range) < 64:
                left = self.within(left, half)
            elif right.kind == UNIFORM and bits_for(left.range) < 64:
                right = self.within(right, half)
        self._nodes[value.id] = self.graph.new(value.op, I1, [left, right])

    def _project(self, checked: Value, index: int) -> Node:
        if checked.id not in self._nodes:
            raise Declined
        left, right = self._nodes[checked.id].args
        if index == 0:
            return self.graph.binary(ops.unchecked(checked.op), left, right)
        return self.graph.overflow(checked.op, ops.unchecked(checked.op), left, right)

    def _narrowed(self, op: Op, args: list[Node]) -> list[Node]:
        """Guess that what narrow data is compared with is as narrow, and that other integers have 32 bits."""
        first = args[0]
        if (op.traits & COMPARES or op in EXTREMES) and first.type.is_int:
            for index, arg in enumerate(args):
                data = args[1 - index]
                if arg.kind == UNIFORM and data.kind == VARYING and data.most < data.type.bits:
                    args[index] = self.within(arg, lane_range(data.most, data.range.low < 0))
        elif first.type is I64 and op is ops.SITOFP and first.kind == COUNTED:
            args[0] = first if self.forms.of(first) is None else self.within(first, WHOLE[I32.index])
        elif first.type is I64 and op.traits & ops.MAY_TRAP and first.kind != UNIFORM:
            if self.is_polled or self.forms.of(first) is not None:
                is_signed = op is ops.SDIV or op is ops.SREM
                args[0] = self.within(first, lane_range(32 if is_signed else 31, is_signed))
        return args

    def _to_small_integer(self, number: Node) -> Node:
        graph = self.graph
        if number.kind == UNIFORM:
            return graph.make(ops.FPTOSI, I64, [number])
        limit = graph.invariant(graph.fn.float_const(number.type, 2.0**31))
        self.demand(graph.binary(ops.FOLT, graph.make(ops.FABS, number.type, [number]), limit), self._path)
        return graph.make(ops.SEXT, I64, [graph.make(ops.FPTOSI, I32, [number])])

    def within(self, node: Node, known: Range) -> Node:
        """The vector loop runs only while the node is in that range."""
        if node.op is CONST or (known.low <= node.range.low and node.range.high <= known.high):
            return node
        graph = self.graph
        shifted = graph.with_number(ops.ADD, node, -known.low)
        self.demand(graph.with_number(ops.ULT, shifted, known.high - known.low + 1), self._path)
        return graph.assumed(node, known)

    # Memory.

    def _load(self, load: Value) -> Node:
        address = self.node(load.args[0])
        node = self.graph.new(LOAD, load.type, [address], load)
        if load.flags & VOLATILE:
            readers = [reader for test in load.users for reader in test.users]
            if address.kind != UNIFORM or not readers or any(each.op is not GUARD for each in readers):
                raise Declined
            node.kind = POLLED
            return node
        access = self._access(self.loads, load, load.type, node)
        if address.kind != UNIFORM:
            node.kind = VARYING
        elif access.node is node:
            self.demands.append(Demand(node, self._path, FETCH))
        access.path = self._either(access.path, self._path)
        return access.node

    def _store(self, store: Value) -> None:
        node = self.node(store.args[1])
        access = self._access(self.stores, store, node.type, node)
        if store.flags & VOLATILE or access.form.slope == 0:
            raise Declined
        access.node = self._merge(self._path, node, access.path, access.node)
        access.path = self._either(access.path, self._path)

    def _access(self, accesses: list[Access], model: Value, type_: Type, node: Node) -> Access:
        address = self.node(model.args[0])
        form = self.forms.of(address)
        if form is None or type_.bits > 64:
            raise Declined
        if address.kind != UNIFORM and (abs(form.slope) != type_.size or type_ is I1):
            raise Declined
        access = next((each for each in accesses if each.is_at(form, type_)), None)
        if access is None:
            access = Access(address, form, type_, node, self._path)
            accesses.append(access)
        access.models.append(model)
        access.follows += [each for each in self.stores if each.path.table & self._path.table]
        return access

    def _clear_loads(self) -> None:
        """Find those that may be made on any path. The others need a mask."""
        trusts_guards = self.is_polled and all(each.kind == VARYING for each in self._conditions)
        hides_bounds = trusts_guards and any(self._relates(each) for each in self._conditions)
        for load in self.loads:
            for store in self.stores:
                if store.is_at(load.form, load.type) and load.path.table | store.path.table == ALWAYS:
                    load.path = self.always
            if trusts_guards and (_is_checked(load) or not hides_bounds):
                load.path = self.always
            elif load.path is not self.always and not _can_mask(load):
                raise Declined


def _can_mask(load: Access) -> bool:
    """Whether a second load of an address is made may depend on what the first one gave."""
    mask = load.path.node
    return load.form.slope != 0 and not mask.carried and latest_load(mask) < load.node.id


def _is_checked(load: Access) -> bool:
    return all(model.flags & INBOUNDS or is_vouched_for(model) for model in load.models)


def _likely_step(counter: Counter) -> int:
    """A stride that a caller passes, or that an array's header holds, is likely to be one element."""
    step = counter.step
    if step.op is CONST:
        return step.imm
    factor = 1
    if step.op is ops.SHL and step.args[1].op is CONST:
        step, factor = step.args[0], 1 << (step.args[1].imm & 7)
    if step.op is ops.SEXT or step.op is ops.ZEXT:
        step = step.args[0]
    if step.op is not LOAD or not step.effects.reads[0].is_header:
        return factor if step.op is ops.PARAM else 0
    for user in counter.phi.users:
        for access in [user, *user.users]:
            if access.op is LOAD or access.op is STORE:
                return (access if access.op is LOAD else access.args[1]).type.size
    return 0
