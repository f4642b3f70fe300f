"""Phis that merge nothing, and phis that nothing needs. Both come in cycles, so both are found in groups."""

from typing import Final, final

from ophid.ir.components import components
from ophid.ir.dead_code import delete_all, revive_operands
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.ops import PHI, UNDEF

RULES: Final = ("dead_phi", "redundant_phi", "twin_phi")
MAX_NESTING: Final = 8  # Of webs within webs; each level looks at its phis again.


def clean_phis(fn: Function) -> None:
    """A web of phis with one input from outside is that input (Braun et al., CC 2013, section 3.2).

    a: %p = phi [%n, entry], [%q, b]    =>    a:
    b: %q = phi [%n, entry], [%p, a]          b:
       %y = add %q, %x                           %y = add %n, %x
    """
    phis = [phi for block in fn.blocks for phi in block.phis]
    if phis:
        _Webs(fn).collapse(remove_dead_phis(fn, phis))
        for block in fn.blocks:
            if len(block.phis) > 1:
                _merge_twins(fn, block)


def remove_dead_phis(fn: Function, phis: list[Value]) -> list[Value]:
    """Delete those of `phis` that feed only each other. Returns the rest."""
    dead = [False] * fn.value_count
    for phi in phis:
        dead[phi.id] = True
    live = [phi for phi in phis if _has_live_user(phi, dead)]
    for phi in live:
        dead[phi.id] = False
    revive_operands(live, dead)
    doomed = [phi for phi in phis if dead[phi.id]]
    if not doomed or not fn.fire("dead_phi"):
        return phis
    delete_all(doomed, dead)
    return [phi for phi in phis if not dead[phi.id]]


def _has_live_user(value: Value, dead: list[bool]) -> bool:
    return any(not dead[user.id] for user in value.users)


@final
class _Webs:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.position = [-1] * fn.value_count  # In the group at hand.

    def collapse(self, phis: list[Value]) -> None:
        pending = self._split(phis)
        levels = [0] * len(pending)
        while pending:
            web, level = pending.pop(), levels.pop()
            self._number(web)
            merged = self._sole_input(web)
            inner = []
            if merged is None and len(web) > 1 and level < MAX_NESTING:
                inner = [phi for phi in web if all(self._is_member(arg) for arg in phi.args)]
            self._forget(web)
            if merged is not None and self.fn.fire("redundant_phi"):
                for phi in web:
                    phi.replace_uses(merged)
                for phi in web:
                    phi.delete()
            if inner:
                for part in self._split(inner):
                    pending.append(part)
                    levels.append(level + 1)

    def _split(self, phis: list[Value]) -> list[list[Value]]:
        """The strongly connected webs, each before those that feed it."""
        self._number(phis)
        inputs = [[self.position[arg.id] for arg in phi.args if self._is_member(arg)] for phi in phis]
        self._forget(phis)
        webs = [[phis[index] for index in members] for members in components(inputs)]
        webs.reverse()
        return webs

    def _number(self, phis: list[Value]) -> None:
        for index, phi in enumerate(phis):
            self.position[phi.id] = index

    def _forget(self, phis: list[Value]) -> None:
        for phi in phis:
            self.position[phi.id] = -1

    def _is_member(self, value: Value) -> bool:
        return value.op is PHI and self.position[value.id] >= 0

    def _sole_input(self, web: list[Value]) -> Value | None:
        sole: Value | None = None
        has_undef = False
        for phi in web:
            for arg in phi.args:
                if arg.op is UNDEF:
                    has_undef = True
                elif arg is not sole and not self._is_member(arg):
                    if sole is not None:
                        return None
                    sole = arg
        if sole is None:
            return self.fn.undef(web[0].type)
        return sole if not has_undef or sole.is_constant or self._precedes(sole.block, web) else None

    def _precedes(self, block: Block, web: list[Value]) -> bool:
        dominators = dominators_of(self.fn)
        return all(phi.block is not block and dominators.dominates(block, phi.block) for phi in web)


def _merge_twins(fn: Function, block: Block) -> None:
    """Two phis of one block with the same inputs are one."""
    seen: dict[int, Value] = {}
    for phi in block.phis.copy():
        key = 0
        for arg in phi.args:
            key = (key * 1048583 + arg.id) % 2199023255531
        twin = seen.setdefault(key, phi)
        if twin is not phi and twin.args == phi.args and fn.fire("twin_phi"):
            phi.replace_with(twin)
