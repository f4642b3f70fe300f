"""Keeping a cell of memory in a register through a loop (after the scalar promotion of LLVM's LICM)."""

from typing import Final, final

from ophid.analysis.clobbers import Clobbers
from ophid.analysis.loops import Loop, Loops, loops_of
from ophid.analysis.memory_ssa import DEF, touches_memory
from ophid.analysis.objects import is_always_there
from ophid.analysis.places import Place
from ophid.analysis.progress import surely_reaches
from ophid.ir.cfg import split_edge
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Block, Edge, Value
from ophid.ir.ops import LOAD, STORE
from ophid.ir.ssa import SSAUpdater
from ophid.ir.types import VOID
from ophid.opt.edge_copies import copy_along, pure_operands
from ophid.opt.load_merging import replace_loads
from ophid.opt.loop_form import add_preheaders

MAX_CELLS: Final = 8  # For one loop: each takes a register.
MAX_TRIES: Final = 24
MAX_BLOCKS: Final = 200
MAX_ACCESSES: Final = 400
MAX_EXITS: Final = 8  # Each gets a store.
MAX_ADDRESS: Final = 6  # Instructions.
MAX_DEPTH: Final = 8


def promote_cells(fn: Function) -> None:
    """If a loop reaches some bytes by one fixed address only, load them before it and store them after.

                                           %first = load %p
    loop: %s = load %p               loop: %s = phi [%first, entry], [%t, loop]
          %t = add %s, %x      =>          %t = add %s, %x
          store %p, %t                     br %c, loop, done
          br %c, loop, done          done: store %p, %t

    No path may gain a store that it did not have: the memory could be read-only, or another thread's.
    """
    if len(fn.blocks) < 3 or not any(block.has(STORE) for block in fn.blocks if block is not fn.entry):
        return
    dominators = dominators_of(fn)
    loops = loops_of(fn)
    if not loops.loops:
        return
    finder = _Finder(fn, dominators, loops)
    for loop in loops.loops:  # Outer ones first, so that a cell stays in its register for longest.
        if loop.depth <= MAX_DEPTH and loop.end - loop.start <= MAX_BLOCKS:
            finder.search(loop)
    chosen = list({cell.loop.index: cell.loop for cell in finder.cells}.values())
    preheaders = {chosen[at].index: block for at, block in enumerate(add_preheaders(fn, loops, chosen))}
    for cell in finder.cells:
        for edge in cell.exits:
            if len(edge.target.preds) > 1:
                split_edge(fn, edge)
    for cell in finder.cells:
        _promote(fn, cell, preheaders[cell.loop.index])


@final
class _Cell:
    def __init__(self, loop: Loop, exits: list[Edge], store: Value, address: list[Value]) -> None:
        self.loop = loop
        self.exits = exits
        self.store = store  # One of them, as a model.
        self.address = address  # What the loop does to compute the address of that one.
        self.accesses: list[Value] = []  # In the order of each block.
        self.needs_load = False


@final
class _Finder:
    def __init__(self, fn: Function, dominators: Dominators, loops: Loops) -> None:
        self.fn = fn
        self.dominators = dominators
        self.loops = loops
        self.clobbers = Clobbers(fn, dominators)
        self.cells: list[_Cell] = []
        self.is_taken = [False] * fn.value_count

    def search(self, loop: Loop) -> None:
        accesses: list[Value] = []
        exits: list[Edge] = []
        for block in self.loops.blocks(loop):
            exits += [edge for edge in block.succs if not self.loops.contains(loop, edge.target)]
            accesses += [value for value in block.instructions() if touches_memory(value)]
        if not 0 < len(exits) <= MAX_EXITS or len(accesses) > MAX_ACCESSES:
            return
        tried: list[int] = []
        limit = len(self.cells) + MAX_CELLS
        for store in accesses:
            if store.op is not STORE or self.is_taken[store.id]:
                continue
            place = self.clobbers.aliases.places.of(store)
            if place.key in tried or not place.stem.is_fixed_above(loop.header, self.dominators):
                continue
            if len(tried) == MAX_TRIES or len(self.cells) == limit:
                return
            tried.append(place.key)
            address = pure_operands(store.args[0], loop.header, self.dominators, MAX_ADDRESS)
            if address is not None:
                cell = _Cell(loop, exits, store, address)
                if (
                    self._gather(cell, place, accesses)
                    and self._is_safe(cell, place)
                    and self.fn.fire("cells")
                ):
                    self.cells.append(cell)
                    for access in cell.accesses:
                        self.is_taken[access.id] = True

    def _gather(self, cell: _Cell, place: Place, accesses: list[Value]) -> bool:
        """Whether each access is either to just this cell, as one type and heap, or else leaves it alone."""
        aliases = self.clobbers.aliases
        for access in accesses:
            if (access.op is LOAD or access.op is STORE) and aliases.places.of(access).is_same(place):
                held = access if access.op is LOAD else access.args[1]
                is_alike = (
                    held.type is cell.store.args[1].type and aliases.places.of(access).heap is place.heap
                )
                if access.flags & VOLATILE or not is_alike:
                    return False
                cell.accesses.append(access)
            elif aliases.may_write(access, place, True) or aliases.may_read(access, place, True):
                return False
        return True

    def _is_safe(self, cell: _Cell, place: Place) -> bool:
        stores = [access.block for access in cell.accesses if access.op is STORE]
        always_stores = all(self._is_below(edge.source, stores) for edge in cell.exits)
        cell.needs_load = not always_stores or len(stores) < len(cell.accesses)
        if self._was_just_stored(cell.loop, place):
            return True
        if not always_stores and not self.clobbers.aliases.objects(place).is_local:
            return False
        if not cell.needs_load or is_always_there(place):
            return True
        return surely_reaches(cell.loop.header, cell.accesses[0])

    def _is_below(self, block: Block, others: list[Block]) -> bool:
        return any(self.dominators.dominates(other, block) for other in others)

    def _was_just_stored(self, loop: Loop, place: Place) -> bool:
        """Whether a store to the cell comes before the loop, with no call that could hand it on between."""
        memory = self.clobbers.memory
        for edge in loop.header.preds:
            if not self.loops.contains(loop, edge.source):
                clobber = self.clobbers.above(place, memory.leaving(edge.source))
                if clobber.kind != DEF or clobber.value.op is not STORE:
                    return False
                if not self.clobbers.aliases.places.of(clobber.value).covers(place):
                    return False
        return True


def _promote(fn: Function, cell: _Cell, preheader: Block) -> None:
    model = cell.store
    type_, heap = model.args[1].type, model.effects.writes[0]
    align = min([access.align for access in cell.accesses])
    address = copy_along(fn, model.args[0], cell.address, preheader.succs[0])
    first = fn.undef(type_)
    if cell.needs_load:
        first = fn.insert(preheader.terminator, LOAD, type_, [address])
        first.align, first.effects = align, heap.read
    updater = SSAUpdater(fn, type_, "", model.loc)
    updater.define(preheader, first)
    for access in cell.accesses:
        if access.op is STORE:
            updater.define(access.block, access.args[1])
    for edge in cell.exits:
        store = fn.new_value(STORE, VOID, [address, updater.value_at_end(edge.source)], 0, None, model.loc)
        store.align, store.effects = align, heap.write
        edge.target.prepend(store)
    results: dict[int, Value] = {}
    latest: Value | None = None
    for access in cell.accesses:
        if access.op is STORE:
            latest = access
        elif latest is not None and latest.block is access.block:
            results[access.id] = latest.args[1]
        else:
            results[access.id] = updater.value_on_entry(access.block)
    replace_loads([access for access in cell.accesses if access.op is LOAD], results)
    for access in cell.accesses:
        access.delete()
