"""What escape analysis knows of the objects that it follows, and the edits that it means to make.

An object is named by the value that first stood for it. Nothing in the function changes before `commit`, so
an attempt can be abandoned.
"""

from __future__ import annotations

from typing import final

from ophid.ir.cfg import keep_only, remove_unreachable
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import FRAME_STATE, PHI, Op
from ophid.ir.types import REF, STATE, VOID, Type
from ophid.python.ops import ALLOCATE, EDGE_STATE, NEW
from ophid.python.passes.blueprints import Blueprint, blueprint_of
from ophid.python.passes.forms import BUILD, edge_state_of
from ophid.python.passes.molds import Member, mold_of


@final
class Content:
    """An object at one point. It never changes: a store makes another."""

    def __init__(self, source: Value, members: list[Member], fields: list[Value], real: Value | None) -> None:
        self.source = source  # An `allocate` or a `new` that makes its like.
        self.members = members  # Those that are set, in the order of their first stores.
        self.fields = fields  # The operands of the source, and then one for each member.
        self.real = real  # Once it has escaped.

    def holding(self, fields: list[Value]) -> Content:
        return Content(self.source, self.members, fields, None)

    def index_of(self, member: Member) -> int:
        """Among the fields. It is their count if the member is not set."""
        index = len(self.fields) - len(self.members)
        for other in self.members:
            if other.name == member.name:
                break
            index += 1
        return index

    def is_like(self, other: Content) -> bool:
        if self.source.aux is not other.source.aux or len(self.fields) != len(other.fields):
            return False
        return [member.name for member in self.members] == [member.name for member in other.members]

    def blueprint(self) -> Blueprint:
        if self.source.op is NEW:
            return blueprint_of(self.source)
        return mold_of(self.source).blueprint(len(self.fields) - len(self.members), self.members)


Contents = dict[int, Content]  # By object. One that has been recorded is copied before it is changed.


@final
class Virtuals:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.contents: Contents = {}  # At this point,
        self.anchor = fn.entry.terminator  # which is just before this.
        self.at_end: dict[int, Contents] = {}  # By block.
        self.taken: list[Edge] = []  # The edges of branches that can go only one way.
        self.proved: list[Value] = []  # Guards that yield nothing that is still used.
        self._meanings: dict[int, Value] = {}
        self._replaced: list[Value] = []
        self._added: list[tuple[Value, Value]] = []  # Each with its anchor.
        self._phis: list[tuple[Value, Block]] = []
        self._operands: list[tuple[Value, int, Value]] = []
        self._observers: list[tuple[Value, Contents]] = []

    def meaning(self, value: Value) -> Value:
        """The object, the constant or the earlier value that it has turned out to be."""
        return self._meanings.get(value.id, value)

    def virtual(self, meant: Value) -> Content | None:
        content = self.contents.get(meant.id)
        return content if content is not None and content.real is None else None

    def current(self, meant: Value) -> Value:
        """An object that has escaped goes by the name of its allocation."""
        content = self.contents.get(meant.id)
        return meant if content is None or content.real is None else content.real

    def reachable(self, roots: list[Value]) -> Contents:
        found: Contents = {}
        pending = roots.copy()
        while pending:
            number = pending.pop().id
            content = self.contents.get(number)
            if content is not None and number not in found:
                found[number] = content
                pending += content.fields
        return found

    def update(self, name: Value, content: Content) -> None:
        self.contents = self.contents.copy()
        self.contents[name.id] = content

    def materialise(self, meant: Value, is_lazy: bool = False) -> Value:
        """A `new` is lazy: it is allocated only where something needs it. That suits a value for a phi."""
        content = self.virtual(meant)
        if content is None:
            return self.current(meant)
        fields = [self.materialise(field, is_lazy) for field in content.fields]
        op = BUILD if content.source.op is ALLOCATE and not is_lazy else NEW
        real = self.add(op, REF, fields, 0, content.blueprint())
        self.update(meant, Content(content.source, [], [], real))
        return real

    def stand_on(self, edge: Edge) -> None:
        self.contents = self.at_end[edge.source.id]
        self.anchor = edge_state_of(edge) or edge.source.terminator

    def materialise_on(self, edge: Edge, meant: Value, is_lazy: bool) -> Value:
        self.stand_on(edge)
        real = self.materialise(meant, is_lazy)
        self.at_end[edge.source.id] = self.contents
        return real

    # Edits.

    def replace(self, value: Value, meant: Value) -> None:
        self._meanings[value.id] = meant
        self._replaced.append(value)

    def add(self, op: Op, type_: Type, args: list[Value], imm: int, aux: object) -> Value:
        value = self.fn.new_value(op, type_, args, imm, aux, self.anchor.loc)
        self._added.append((value, self.anchor))
        return value

    def add_phi(self, block: Block, type_: Type) -> Value:
        phi = self.fn.new_value(PHI, type_, [self.fn.undef(type_)] * len(block.preds))
        phi.loc = block.terminator.loc
        self._phis.append((phi, block))
        return phi

    def new_name(self) -> Value:
        """For an object that only a field of another has at a merge."""
        return self.fn.new_value(PHI, REF, [])

    def set_operand(self, user: Value, index: int, operand: Value) -> None:
        self._operands.append((user, index, operand))

    def observe(self, user: Value) -> None:
        """Its operands, and those of its state, are to be the objects as they now are."""
        if self.contents or user.op is EDGE_STATE:
            self._observers.append((user, self.contents))

    def abandon(self) -> None:
        for value, _ in self._added:
            value.drop_args()

    def commit(self) -> None:
        for value, anchor in self._added:
            value.place_before(anchor)
        for phi, block in self._phis:
            block.add_phi(phi)
        for value in self._replaced:
            value.replace_with(self._meanings[value.id])
        for guard in self.proved:
            if len(guard.args) > 2:
                guard.pop_arg()
                guard.type = VOID
            if guard.args[0] is self.fn.boolean(True):
                guard.delete()
        for user, index, operand in self._operands:
            user.set_arg(index, operand)
        snapshot = _Snapshot(self.fn, {}, self.fn.entry)
        for user, contents in self._observers:
            if user.op is EDGE_STATE:  # The merge may have had more to allocate.
                contents = self.at_end[user.block.id]
            if contents is not snapshot.contents or user.block is not snapshot.block:
                snapshot = _Snapshot(self.fn, contents, user.block)
            snapshot.show_to(user)
        for edge in self.taken:
            keep_only(self.fn, edge)
        remove_unreachable(self.fn)


@final
class _Snapshot:
    """Describes each object by a `new`, which only states and releases use."""

    def __init__(self, fn: Function, contents: Contents, block: Block) -> None:
        self.fn = fn
        self.contents = contents
        self.block = block
        self.described: dict[int, Value] = {}

    def show_to(self, user: Value) -> None:
        for index, arg in enumerate(user.args):
            described = self._describe(arg, user)
            if described is not arg:
                user.set_arg(index, described)

    def _describe(self, value: Value, user: Value) -> Value:
        content = self.contents.get(value.id)
        if content is None and value.op is not FRAME_STATE:
            return value
        described = self.described.get(value.id)
        if described is None:
            if content is None:
                described = self._describe_state(value, user)
            elif content.real is not None:
                described = content.real
            else:
                fields = [self._describe(field, user) for field in content.fields]
                described = self.fn.insert(user, NEW, REF, fields)
                described.aux = content.blueprint()
            self.described[value.id] = described
        return described

    def _describe_state(self, state: Value, user: Value) -> Value:
        args = [self._describe(arg, user) for arg in state.args]
        if all(arg is state.args[index] for index, arg in enumerate(args)):
            return state
        copy = self.fn.insert(user, FRAME_STATE, STATE, args)
        copy.aux = state.aux
        return copy
