"""A load whose result is known on each edge into a merge is a phi of those values (after LLVM's GVN).

          br %c, then, else                      br %c, then, else
    then: store %p, %x; jump join          then: store %p, %x; jump join
    else: jump join                  =>    else: %y = load %p; jump join
    join: %z = load %p                     join: %z = phi [%x, then], [%y, else]

As here, one edge may lack the value: the load moves there, if it was sure to follow. The address is
translated through the phis on the way, so what a trip stores to `a[i + 1]` reaches `a[i]` on the next.
"""

from typing import Final, final

from ophid.analysis.contents import Contents
from ophid.analysis.memory_ssa import MERGE, Access
from ophid.analysis.memory_updater import insert_use, memory_of, remove
from ophid.analysis.places import Place
from ophid.analysis.progress import surely_reaches
from ophid.ir.cfg import split_edge
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import PHI
from ophid.ir.ssa import SSAUpdater
from ophid.opt.edge_copies import copy_along, pure_operands

MAX_BLOCKS: Final = 32  # That the search for one load may visit.
MAX_MOVING: Final = 2  # Values at a moving address that one merge takes: each costs a register and a copy.
MAX_ADDRESS: Final = 6  # Instructions that are copied with a load.


def merge_loads(fn: Function, contents: Contents, loads: list[Value]) -> None:
    """All the searches come before any edit, since splitting an edge would put the dominators out of date."""
    plans: list[_Plan] = []
    moving = [0] * fn.block_count
    for load in loads:
        plan = _plan_for(contents, load)
        if plan is None:
            continue
        if plan.missing >= 0 and any(leaf.block is plan.merge for leaf in plan.start.place.stem.leaves):
            moving[plan.merge.id] += 1
            if moving[plan.merge.id] > MAX_MOVING:
                continue
        if fn.fire("merge_load" if plan.missing < 0 else "partial_load"):
            plans.append(plan)
    if not plans:
        return
    for plan in plans:
        if plan.missing >= 0 and len(plan.merge.preds[plan.missing].source.succs) > 1:
            split_edge(fn, plan.merge.preds[plan.missing])
    memory = memory_of(fn)
    results: dict[int, Value] = {}
    for plan in plans:
        load = plan.load
        updater = SSAUpdater(fn, load.type, load.name, load.loc)
        for step in plan.steps:
            if step.value is not None:
                updater.define(step.block, step.value)
        if plan.missing >= 0:
            edge = plan.merge.preds[plan.missing]
            reload = fn.copy_of(load, [copy_along(fn, load.args[0], plan.address, edge)])
            insert_use(memory, reload, edge.source)
            updater.define(edge.source, reload)
        results[load.id] = updater.value_on_entry(plan.merge)
    replace_loads([plan.load for plan in plans], results)
    for plan in plans:
        remove(memory, plan.load)


def replace_loads(loads: list[Value], results: dict[int, Value]) -> None:
    """Give the users of each load its result, which may be another of the loads."""
    for load in loads:
        result = results[load.id]
        while result.id in results:
            result = results[result.id]
        results[load.id] = result
        load.replace_uses(result)


def _plan_for(contents: Contents, load: Value) -> "_Plan | None":
    dominators = contents.clobbers.dominators
    place = contents.clobbers.aliases.places.of(load)
    has_phi = _has_phi(place)
    if contents.accesses(place) < 2 and not has_phi:
        return None
    clobber = contents.clobbers.of(load)
    if clobber.kind == MERGE and place.stem.is_known_at(clobber.block, dominators):
        plan = _Plan(contents, load, place, clobber, clobber.block)
        if plan.search():
            return plan
    # Other loads on the way from the clobber, or other names of the place, may answer at the nearest merge.
    if not has_phi and contents.loads_since(place, clobber) < 2:
        return None
    nearest = load.block
    for _ in range(MAX_BLOCKS):
        if nearest is clobber.block or not nearest.preds:
            break
        if len(nearest.preds) > 1:
            if not place.stem.is_known_at(nearest, dominators):
                break
            plan = _Plan(contents, load, place, clobber, nearest)
            return plan if plan.search() else None
        nearest = nearest.preds[0].source
    return None


def _has_phi(place: Place) -> bool:
    return any(leaf.op is PHI for leaf in place.stem.leaves)


@final
class _Step:
    """What the place is called at the end of a block, what last wrote it, and its value if that is known."""

    def __init__(self, block: Block, place: Place, clobber: Access, value: Value | None) -> None:
        self.block = block
        self.place = place
        self.clobber = clobber
        self.value = value


@final
class _Plan:
    """The load reads what `place` holds at the top of `merge`."""

    def __init__(self, contents: Contents, load: Value, place: Place, clobber: Access, merge: Block) -> None:
        self.contents = contents
        self.dominators = contents.clobbers.dominators
        self.load = load
        self.merge = merge
        self.start = _Step(merge, place, clobber, None)
        self.steps: list[_Step] = []  # The blocks on the way up.
        self.missing = -1  # The index of the edge that needs a load,
        self.address: list[Value] = []  # and what it needs for the address.

    def search(self) -> bool:
        if len(self.merge.preds) > MAX_BLOCKS:
            return False
        for edge in self.merge.preds:
            count = len(self.steps)
            if not self._search_edge(edge):
                # A load on a back edge would run as often as this one does.
                if (
                    self.missing >= 0
                    or self.dominators.dominates(self.merge, edge.source)
                    or not self._can_move()
                ):
                    return False
                self.missing = edge.index
                del self.steps[count:]
        return True

    def _can_move(self) -> bool:
        address = pure_operands(self.load.args[0], self.merge, self.dominators, MAX_ADDRESS)
        if address is None or not surely_reaches(self.merge, self.load):
            return False
        self.address = address
        return True

    def _search_edge(self, first: Edge) -> bool:
        """Whether every path that ends in `first` has the value."""
        done = len(self.steps)
        if not self._visit(first, self.start):
            return False
        while done < len(self.steps):
            step = self.steps[done]
            done += 1
            if step.value is None and step.block is self.merge:
                if not step.place.is_same(self.start.place):
                    return False
            elif step.value is None:
                for edge in step.block.preds:
                    if not self._visit(edge, step):
                        return False
        return True

    def _visit(self, edge: Edge, below: _Step) -> bool:
        contents, block, type_ = self.contents, edge.source, self.load.type
        clobbers = contents.clobbers
        place = clobbers.aliases.places.along(below.place, edge)
        for step in self.steps:
            if step.block is block:
                return step.place.is_same(place)
        if len(self.steps) >= MAX_BLOCKS or contents.accesses(place) == 0:
            return False
        clobber = below.clobber
        if place is not below.place or clobber.block is edge.target:
            clobber = clobbers.above(place, clobbers.memory.leaving(block))
        value = contents.stored(place, type_, clobber)
        if value is None:
            value = contents.loaded(place, type_, clobber, block)
        if value is None and not self._may_know_above(block, place, clobber):
            return False
        self.steps.append(_Step(block, place, clobber, value))
        return True

    def _may_know_above(self, block: Block, place: Place, clobber: Access) -> bool:
        if not block.preds or not place.stem.is_known_at(block, self.dominators):
            return False
        if clobber.kind == MERGE:
            return True
        others = self.contents.loads_since(place, clobber) - (1 if clobber is self.start.clobber else 0)
        return clobber.block is not block and others > 0
