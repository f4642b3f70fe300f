"""Values, blocks and edges. These methods keep the lists of users and the links consistent."""

from __future__ import annotations

from typing import Final, cast, final

from ophid.ir.effects import NO_EFFECTS
from ophid.ir.ops import CALL, CONSTANT, DELETED, KEEP, PHI, Op
from ophid.ir.signature import Signature
from ophid.ir.symbols import Symbol
from ophid.ir.types import TUPLE, Type

# `Value.flags`. The first four are promises as in LLVM: if one is broken the result is poison.
NSW: Final = 1
NUW: Final = 2
EXACT: Final = 4
INBOUNDS: Final = 8
PROMISES: Final = NSW | NUW | EXACT | INBOUNDS
VOLATILE: Final = 16
# These describe a function (`Function.flags`) or one call.
WILL_RETURN: Final = 32
NO_RETURN: Final = 64
RETURNS_TWICE: Final = 128
ALWAYS_INLINE: Final = 256
INLINE_HINT: Final = 512
NO_INLINE: Final = 1024
COLD: Final = 2048
NO_BUILTIN: Final = 4096  # A name from the C library need not mean what the standard says.
STRICT_FP: Final = 8192
PROTECT_STACK: Final = 1 << 26  # Check on return that no object in the frame has overflowed.
PROTECT_ALWAYS: Final = 1 << 27  # Even if there is none.
# On the first guard of a loop's header: a guard may be hoisted out of the loop. It takes this one's state, as
# it is on entry, and the exit number after this one's.
LOOP_ENTRY: Final = 32768
# With that: a guard may be made stricter to leave, and takes the second number.
MAY_PREDICATE: Final = 1 << 19
MAY_REPLAY: Final = 1 << 20  # With both: a guard may take that state without leaving, and the third number.
HAS_ENDED: Final = 1 << 21  # On the same guard: the loop has been seen to end.
CHECKS_BOUNDS: Final = 1 << 22  # Of a function: each access that needs a test of its bounds has one.
NOT_NEGATIVE: Final = 65536  # On a load of an integer, such as a length.
MUST_TAIL: Final = 1 << 24  # On a call: the return that follows it must not keep this frame alive.
# Only after selection: `imm` is an operand of the instruction.
HAS_IMM: Final = 16384

NO_PLACES: Final[list[int]] = []
_NO_PHIS: Final[list[Value]] = []
_NO_HINTS: Final[dict[int, int]] = {}
_FEW_ARGS: Final = 32
_FAR: Final = 100  # In a list of users.


@final
class Value:
    """A constant, a parameter, a phi or an instruction, down to those of a CPU. `Function` makes them."""

    def __init__(
        self, id_: int, op: Op, type_: Type, args: list[Value], imm: int, aux: object, loc: int
    ) -> None:
        # What walks read most comes first. With no more fields than these, a value fills three cache lines.
        self.id = id_  # Below `Function.value_count`, and kept for life.
        self.op = op
        self.next: Value | None = None
        self.args = args  # Edit through the methods below.
        self.type = type_
        self.block: Block = NOWHERE
        self.users: list[Value] = []  # One entry for each use, in no particular order.
        self.flags = 0
        self.effects = op.effects
        self.prev: Value | None = None
        self.imm = imm
        self.aux = aux  # A symbol, a signature or a machine operand; the opcode says which.
        self.align = 1
        self.loc = loc
        self.name = ""  # From the source, for people only: it need not be unique.
        # Selection fills in these two, and register allocation the rest.
        self.width = 0  # Of the operation, in bits.
        self.cond = 0  # For flags: the CPU's condition code that means "true".
        self.place = -1  # Where the result goes.
        self.places = NO_PLACES  # Where each operand is, and then the temporaries.
        for arg in args:
            arg._add_user(self)

    @property
    def symbol(self) -> Symbol:
        return cast(Symbol, self.aux)

    @property
    def signature(self) -> Signature:
        return cast(Signature, self.aux)

    @property
    def is_constant(self) -> bool:
        return self.op.traits & CONSTANT != 0

    @property
    def is_required(self) -> bool:
        """Whether it must run even if nothing uses its result."""
        if self.op is CALL and self.flags & WILL_RETURN:
            return len(self.effects.writes) > 0
        return self.op.traits & KEEP != 0 or self.flags & VOLATILE != 0

    def _add_user(self, user: Value) -> None:
        if not self.op.traits & CONSTANT:
            self.users.append(user)

    def _remove_user(self, user: Value) -> None:
        """A long list is sorted whenever a search of it goes far, so that most can bisect."""
        if self.op.traits & CONSTANT:
            return
        users = self.users
        if users[-1] is user:
            users.pop()
            return
        at = _bisect(users, user) if len(users) > _FAR else 0
        if users[at] is user:
            del users[at]
        elif _remove(users, user) > _FAR:
            users.sort(key=_id_of)

    @property
    def _is_wide_phi(self) -> bool:
        return len(self.args) > _FEW_ARGS and self.op is PHI and self.block is not NOWHERE

    def _note_input(self, index: int) -> None:
        if self._is_wide_phi:
            if self.block._input_edges is _NO_HINTS:
                self.block._input_edges = {}
            self.block._input_edges[self.args[index].id] = index

    def _hint_for(self, arg: Value) -> int:
        """An index at which a wide phi takes `arg`, or -1 if none is known without a search."""
        if not self._is_wide_phi:
            return -1
        index = self.block._input_edges.get(arg.id, 0)
        return index if index < len(self.args) and self.args[index] is arg else -1

    def add_arg(self, arg: Value) -> None:
        self.args.append(arg)
        self._note_input(len(self.args) - 1)
        arg._add_user(self)

    def set_arg(self, index: int, arg: Value) -> None:
        self.args[index]._remove_user(self)
        self.args[index] = arg
        self._note_input(index)
        arg._add_user(self)

    def pop_arg(self) -> Value:
        arg = self.args.pop()
        arg._remove_user(self)
        return arg

    def drop_args(self) -> None:
        for arg in self.args:
            arg._remove_user(self)
        self.args = []

    def uses(self) -> list[tuple[Value, int]]:
        """Each user, with the index at which it takes this value."""
        times: dict[Value, int] = {}
        for user in self.users:
            times[user] = times.get(user, 0) + 1
        found: list[tuple[Value, int]] = []
        for user, count in times.items():
            hint = user._hint_for(self)
            if count == 1 and hint >= 0:
                found.append((user, hint))
            else:
                found += [(user, index) for index, arg in enumerate(user.args) if arg is self]
        return found

    def replace_uses(self, new: Value) -> None:
        users = self.users
        self.users = []
        searched: Value | None = None
        for user in users:
            args = user.args
            index = user._hint_for(self)
            if index >= 0:
                args[index] = new
                user._note_input(index)
            elif user is not searched:  # One search rewrites all of a user's operands.
                for index in range(len(args)):
                    if args[index] is self:
                        args[index] = new
                        user._note_input(index)
                searched = user
            new._add_user(user)

    def replace_with(self, new: Value) -> None:
        self.replace_uses(new)
        self.delete()

    def replace_results(self, results: list[Value]) -> None:
        """`replace_uses` for a call or the like, which has any number of results. Its projections go."""
        if self.type is TUPLE:
            for projection in self.users.copy():
                projection.replace_with(results[projection.imm])
        elif results:
            self.replace_uses(results[0])

    def delete(self) -> None:
        """Remove it for good. Its users must be gone, or be about to go."""
        self.drop_args()
        self.unlink()
        self.op = DELETED

    def unlink(self) -> None:
        """Take it out of its block, to be placed elsewhere."""
        block = self.block
        self.block = NOWHERE
        if block is NOWHERE:
            return
        if self.op is PHI:
            _remove(block.phis, self)
            return
        if self.effects is not NO_EFFECTS:
            block.is_edited = True
        before, after = self.prev, self.next
        if before is None:
            block.first = after
        else:
            before.next = after
        if after is None:
            block.last = before
        else:
            after.prev = before
        self.prev = self.next = None

    def place_before(self, anchor: Value) -> None:
        anchor.block.link(self, anchor.prev, anchor)

    def place_after(self, anchor: Value) -> None:
        anchor.block.link(self, anchor, anchor.next)

    def __repr__(self) -> str:
        if self.is_constant:
            return f"{self.op.name}.{self.type.name}({'' if self.aux is None else self.aux}{self.imm:+})"
        return f"%{self.id}"


def _id_of(value: Value) -> int:
    return value.id


def _bisect(values: list[Value], value: Value) -> int:
    """Where it is, if they are in order."""
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) >> 1
        if values[middle].id < value.id:
            low = middle + 1
        else:
            high = middle
    return low


def _remove(values: list[Value], value: Value) -> int:
    """Returns how far it was from the nearer end."""
    last, distance = len(values) - 1, 0
    while values[distance] is not value and values[last - distance] is not value:
        distance += 1
    del values[last - distance if values[last - distance] is value else distance]
    return distance


LIKELY_WEIGHT: Final = 2000  # Against 1, for `__builtin_expect`.


@final
class Cfg:
    """What the blocks of a function share: the numbering of edges, and the analyses that an edit outdates."""

    def __init__(self) -> None:
        self.edge_count = 0
        self.dominators: object = None  # See `dominators_of`,
        self.loops: object = None  # and `loops_of`.

    def changed(self) -> None:
        self.dominators = self.loops = None


@final
class Edge:
    """One way from a block to another. Two blocks can have several, each with its own phi inputs."""

    def __init__(self, source: Block, target: Block) -> None:
        self.id = source.cfg.edge_count  # Kept for life.
        source.cfg.edge_count += 1
        self.source = source
        self.target = target
        self.index = 0  # In `target.preds`, and so in the operands of each of its phis.
        self.case = 0  # The constant that selects it, for each edge of a `switch` but the first.
        self.weight = 1  # How often it is taken, against the other edges of `source`. Equal if unknown.

    def attach(self, target: Block) -> None:
        """Enter `target`. The caller then gives each of its phis one more operand."""
        self.target = target
        self.index = len(target.preds)
        target.preds.append(self)
        target.is_edited = True
        target.cfg.changed()

    def detach(self) -> None:
        """Leave the target, whose phis lose an operand. Its last edge takes this one's index."""
        target = self.target
        target.is_edited = True
        target.cfg.changed()
        last = target.preds.pop()
        for phi in target.phis:
            phi.args[self.index], phi.args[-1] = phi.args[-1], phi.args[self.index]
            phi._note_input(self.index)
            phi.pop_arg()
        if last is not self:
            last.index = self.index
            target.preds[self.index] = last

    def inputs(self) -> list[Value]:
        """What the phis of the target take on this edge."""
        return [phi.args[self.index] for phi in self.target.phis]

    def redirect(self, target: Block, inputs: list[Value]) -> None:
        self.detach()
        self.attach(target)
        for index, phi in enumerate(target.phis):
            phi.add_arg(inputs[index])

    def __repr__(self) -> str:
        return f"{self.source}->{self.target}"


@final
class Block:
    """Phis, and then a doubly linked list of instructions that ends in a terminator."""

    def __init__(self, id_: int, cfg: Cfg, name: str = "") -> None:
        self.id = id_  # Below `Function.block_count`, and kept for life.
        self.first: Value | None = None
        self.phis = _NO_PHIS  # Most blocks have none, and share this list. See `add_phi`.
        self.succs: list[Edge] = []  # Edit through `connect` and `set_succs`.
        self.preds: list[Edge] = []
        self.last: Value | None = None
        self.cfg = cfg
        self.name = name
        self.is_edited = True  # Its edges or its accesses to memory, since memory SSA last looked.
        # By value: where a wide phi last took it in, which spares a search of its operands.
        self._input_edges = _NO_HINTS

    @property
    def terminator(self) -> Value:
        assert self.last is not None
        return self.last

    def instructions(self) -> list[Value]:
        """A snapshot without the phis, so the caller may edit the block as it goes."""
        values = []
        value = self.first
        while value is not None:
            values.append(value)
            value = value.next
        return values

    def has(self, op: Op) -> bool:
        value = self.first
        while value is not None and value.op is not op:
            value = value.next
        return value is not None

    def add_phi(self, phi: Value) -> None:
        phi.block = self
        if self.phis is _NO_PHIS:
            self.phis = []
        self.phis.append(phi)

    def append(self, value: Value) -> None:
        self.link(value, self.last, None)

    def prepend(self, value: Value) -> None:
        self.link(value, None, self.first)

    def link(self, value: Value, before: Value | None, after: Value | None) -> None:
        if value.effects is not NO_EFFECTS:
            self.is_edited = True
        value.block = self
        value.prev = before
        value.next = after
        if before is None:
            self.first = value
        else:
            before.next = value
        if after is None:
            self.last = value
        else:
            after.prev = value

    def connect(self, target: Block) -> Edge:
        """Add an edge out. The caller then gives each phi of `target` one more operand."""
        edge = Edge(self, target)
        edge.attach(target)
        self.succs.append(edge)
        return edge

    def set_succs(self, edges: list[Edge]) -> None:
        """These are now the edges out. The caller detaches, or hands on, any that it leaves out."""
        self.succs = edges
        for edge in edges:
            edge.source = self
        self.cfg.changed()

    def __repr__(self) -> str:
        return f"b{self.id}"


NOWHERE: Final = Block(-1, Cfg())  # The block of constants, and of values deleted or not yet placed.
