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
from ophid.analysis.memory_ssa import MERGE
from ophid.analysis.memory_updater import insert_use, memory_of, remove
from ophid.analysis.places import Place
from ophid.analysis.progress import surely_reaches
from ophid.ir.cfg import split_edge
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Edge, Value
from ophid.ir.ops import PHI
from ophid.ir.ssa import SSAUpdater
from ophid.opt.edge_copies import copy_along, pure_operands

MAX_BLOCKS: Final = 32  # That the search for one load may visit.
MAX_ADDRESS: Final = 6  # Instructions that are copied with a load.


def merge_loads(fn: Function, contents: Contents, loads: list[Value]) -> None:
    """All the searches come before any edit, since splitting an edge would put the dominators out of date."""
    plans: list[_Plan] = []
    for load in loads:
        plan = _plan_for(contents, load)
        if plan is not None and fn.fire("merge_load" if plan.missing < 0 else "partial_load"):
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
        for index, block in enumerate(plan.blocks):
            value = plan.values[index]
            if value is not None:
                updater.define(block, value)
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
    if contents.accesses(place) < 2 and not any(leaf.op is PHI for leaf in place.stem.leaves):
        return None
    clobber = contents.clobbers.of(load)
    merge = NOWHERE
    if clobber.kind == MERGE and place.stem.is_known_at(clobber.block, dominators):
        merge = clobber.block
        plan = _Plan(contents, load, place, merge)
        if plan.search():
            return plan
    # Loads on the way from there, or from a def, may still answer at the nearest merge.
    nearest = load.block
    for _ in range(MAX_BLOCKS):
        if nearest is clobber.block or not nearest.preds:
            break
        if len(nearest.preds) > 1:
            if not place.stem.is_known_at(nearest, dominators):
                break
            plan = _Plan(contents, load, place, nearest)
            return plan if plan.search() else None
        nearest = nearest.preds[0].source
    return None


@final
class _Plan:
    """The load reads what `place` holds at the top of `merge`."""

    def __init__(self, contents: Contents, load: Value, place: Place, merge: Block) -> None:
        self.contents = contents
        self.load = load
        self.place = place
        self.merge = merge
        # The blocks on the way up, what the place is called at the end of each, and its value if known there.
        self.blocks: list[Block] = []
        self.places: list[Place] = []
        self.values: list[Value | None] = []
        self.missing = -1  # The index of the edge that needs a load,
        self.address: list[Value] = []  # and what it needs for the address.

    def search(self) -> bool:
        if len(self.merge.preds) > MAX_BLOCKS:
            return False
        for edge in self.merge.preds:
            count = len(self.blocks)
            if not self._search_edge(edge):
                if self.missing >= 0 or self.contents.clobbers.dominators.dominates(self.merge, edge.source):
                    return False  # A load on a back edge would run as often as this one does.
                self.missing = edge.index
                del self.blocks[count:], self.places[count:], self.values[count:]
        return self.missing < 0 or self._can_move()

    def _can_move(self) -> bool:
        address = pure_operands(self.load.args[0], self.merge, self.contents.clobbers.dominators, MAX_ADDRESS)
        if address is None or not surely_reaches(self.merge, self.load):
            return False
        self.address = address
        return True

    def _search_edge(self, first: Edge) -> bool:
        """Whether every path that ends in `first` has the value."""
        done = len(self.blocks)
        if not self._visit(first, self.place):
            return False
        while done < len(self.blocks):
            block, place = self.blocks[done], self.places[done]
            if self.values[done] is None:
                if block is self.merge:
                    if not place.is_same(self.place):
                        return False
                else:
                    for edge in block.preds:
                        if not self._visit(edge, place):
                            return False
            done += 1
        return True

    def _visit(self, edge: Edge, below: Place) -> bool:
        contents, block, type_ = self.contents, edge.source, self.load.type
        clobbers = contents.clobbers
        place = clobbers.aliases.places.along(below, edge)
        if block in self.blocks:
            return self.places[self.blocks.index(block)].is_same(place)
        others = contents.accesses(place) - (1 if place.is_same(self.place) else 0)
        if len(self.blocks) >= MAX_BLOCKS or (others == 0 and not self._is_own_trip(place, block)):
            return False
        clobber = clobbers.above(place, clobbers.memory.leaving(block))
        value = contents.stored(place, type_, clobber)
        if value is None:
            value = contents.loaded(place, type_, clobber, block)
        if value is None:
            is_written_here = clobber.block is block and clobber.kind != MERGE
            if is_written_here or not block.preds or not place.stem.is_known_at(block, clobbers.dominators):
                return False
        self.blocks.append(block)
        self.places.append(place)
        self.values.append(value)
        return True

    def _is_own_trip(self, place: Place, block: Block) -> bool:
        """Whether the load itself, on the trip before, may have the value at the end of `block`."""
        return place.is_same(self.place) and self.contents.clobbers.dominators.dominates(self.merge, block)
