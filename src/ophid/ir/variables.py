"""SSA construction for mutable variables (Cytron et al., TOPLAS 1991).

A front end that would rather not place phis makes a `slot` for each variable, loads and stores it, and calls
`promote`. All variables are renamed together, in one walk of the dominator tree.
"""

from typing import final

from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, VOLATILE, Block, Value
from ophid.ir.ops import LOAD, SLOT, STORE
from ophid.ir.phis import remove_dead_phis
from ophid.ir.types import VOID, Type


def is_variable(slot: Value) -> bool:
    """Whether the slot is only loaded and stored, always as one type."""
    known = VOID
    for user in slot.users:
        if user.op is LOAD:
            type_ = user.type
        elif user.op is STORE and user.args[1] is not slot:
            type_ = user.args[1].type
        else:
            return False
        if user.flags & VOLATILE or (type_ is not known and known is not VOID):
            return False
        known = type_
    return True


def promote(fn: Function, slots: list[Value]) -> None:
    """Replace slots for which `is_variable` holds by SSA values. One that was never stored is `undef`.

          store %x, 1                                    br %c, then, join
          br %c, then, join                        then: jump join
    then: store %x, 2; jump join             =>    join: %x = phi [1, entry], [2, then]
    join: %v = load %x; ret %v                           ret %x
    """
    _Promotion(fn, slots).run()


@final
class _Variable:
    def __init__(self, slot: Value, undef: Value) -> None:
        self.slot = slot
        self.current = undef  # During renaming.
        self.stored_in: list[Block] = []
        self.crosses_blocks = False  # Whether a load can see another block's store.
        self.scope = NOWHERE  # A block that stores it above all other accesses, if there is one.
        self.last_seen = NOWHERE


def _type_of(slot: Value) -> Type:
    user = slot.users[0]
    return user.type if user.op is LOAD else user.args[1].type


@final
class _Promotion:
    def __init__(self, fn: Function, slots: list[Value]) -> None:
        self.fn = fn
        self.slots = slots
        self.dominators = dominators_of(fn)
        self.variables = [_Variable(slot, fn.undef(_type_of(slot))) for slot in slots if slot.users]
        self.by_slot: list[_Variable | None] = [None] * fn.value_count
        for variable in self.variables:
            self.by_slot[variable.slot.id] = variable
        self.accesses: list[Value] = []  # In the preorder of their blocks.
        self.first_phi = fn.value_count  # New phis are numbered from here,
        self.phis: list[Value] = []
        self.owners: list[_Variable] = []  # and these are their variables.

    def run(self) -> None:
        for block in self.dominators.preorder:
            self._gather(block)
        self._place_phis()
        self._rename()
        for slot in self.slots:
            slot.users = []
            slot.delete()
        if self.phis:
            remove_dead_phis(self.fn, self.phis)

    def _gather(self, block: Block) -> None:
        value = block.first
        while value is not None:
            if (value.op is LOAD or value.op is STORE) and value.args[0].op is SLOT:
                variable = self.by_slot[value.args[0].id]
                if variable is not None:
                    self.accesses.append(value)
                    self._note(variable, block, value.op is STORE)
            value = value.next

    def _note(self, variable: _Variable, block: Block, is_store: bool) -> None:
        if variable.last_seen is not block:
            if not is_store:
                variable.crosses_blocks = True
            if variable.last_seen is NOWHERE:
                variable.scope = block if is_store else NOWHERE
            elif variable.scope is not NOWHERE and not self.dominators.dominates(variable.scope, block):
                variable.scope = NOWHERE
            variable.last_seen = block
        if is_store and (not variable.stored_in or variable.stored_in[-1] is not block):
            variable.stored_in.append(block)

    def _place_phis(self) -> None:
        """On the iterated dominance frontier of the stores, but only where the variable is in scope."""
        frontiers: list[list[Block]] = []
        has_phi = [-1] * self.fn.block_count  # The last variable to get one there.
        for number, variable in enumerate(self.variables):
            scope, work = variable.scope, variable.stored_in
            if not variable.crosses_blocks or len(work) <= (0 if scope is NOWHERE else 1):
                continue
            if not frontiers:
                frontiers = self._frontiers()
            while work:
                for join in frontiers[work.pop().id]:
                    if has_phi[join.id] == number or join is scope:
                        continue
                    if scope is NOWHERE or self.dominators.dominates(scope, join):
                        has_phi[join.id] = number
                        self._add_phi(variable, join)
                        work.append(join)

    def _frontiers(self) -> list[list[Block]]:
        frontiers: list[list[Block]] = [[] for _ in range(self.fn.block_count)]
        for join in self.dominators.preorder:
            if len(join.preds) > 1:
                top = self.dominators.parent(join)
                for edge in join.preds:
                    block = edge.source
                    while block is not top:
                        frontier = frontiers[block.id]
                        if frontier and frontier[-1] is join:
                            break
                        frontier.append(join)
                        block = self.dominators.parent(block)
        return frontiers

    def _add_phi(self, variable: _Variable, block: Block) -> None:
        phi = self.fn.new_phi(block, variable.current.type, block.terminator.loc)
        phi.name = variable.slot.name
        phi.args = [variable.current] * len(block.preds)  # All `undef`, which keeps no list of users.
        self.phis.append(phi)
        self.owners.append(variable)

    def _rename(self) -> None:
        changed: list[_Variable] = []  # With `previous`, a log for undoing what blocks assigned.
        previous: list[Value] = []
        marks: list[int] = []  # Its length on entry to each dominator of this block.
        accesses, at = self.accesses, 0
        for block in self.dominators.preorder:
            while len(marks) > self.dominators.depth(block):
                for _ in range(len(changed) - marks.pop()):
                    changed.pop().current = previous.pop()
            marks.append(len(changed))
            for phi in block.phis:
                if phi.id >= self.first_phi:
                    owner = self.owners[phi.id - self.first_phi]
                    changed.append(owner)
                    previous.append(owner.current)
                    owner.current = phi
            while at < len(accesses) and accesses[at].block is block:
                access = accesses[at]
                at += 1
                variable = self.by_slot[access.args[0].id]
                assert variable is not None
                if access.op is LOAD:
                    access.replace_uses(variable.current)
                else:
                    changed.append(variable)
                    previous.append(variable.current)
                    variable.current = access.pop_arg()
                access.args.pop()  # The slot's users are dropped all at once.
                access.delete()
            for edge in block.succs:
                for phi in edge.target.phis:
                    if phi.id >= self.first_phi:
                        phi.set_arg(edge.index, self.owners[phi.id - self.first_phi].current)
