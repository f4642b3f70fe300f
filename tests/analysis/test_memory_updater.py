"""Random edits of random graphs: after each, the repaired memory SSA must equal a fresh build."""

import random

import pytest

from ophid.analysis import memory_updater as updater
from ophid.analysis.loops import Loops
from ophid.analysis.memory_ssa import touches_memory
from ophid.analysis.memory_updater import build, first_difference, memory_of
from ophid.ir import cfg, ops
from ophid.ir.cfg import cut_off
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.signature import plain_signature
from ophid.ir.types import I64, PTR, VOID
from ophid.opt.copying import Duplicator


class Graph:
    """No instruction uses another, so any edit leaves valid code. Every branch is a switch."""

    def __init__(self, rng):
        self.rng = rng
        self.fn = fn = Function("f", plain_signature(VOID, [PTR, I64]))
        fn.begin()
        for _ in range(rng.randint(2, 12)):
            fn.new_block()
        for block in fn.blocks:
            for _ in range(rng.choice([0, 0, 0, 1, 2])):
                block.append(self.new_store() if rng.random() < 0.5 else self.new_load())
            block.append(fn.new_value(ops.SWITCH, VOID, [fn.params[1]]))
            for _ in range(rng.randint(1, 3)):
                block.connect(self.target())
        cfg.remove_unreachable(fn)

    def new_load(self):
        return self.fn.new_value(ops.LOAD, I64, [self.fn.params[0]])

    def new_store(self):
        return self.fn.new_value(ops.STORE, VOID, self.fn.params.copy())

    def some(self, choices):
        """A list of one of them, or of none if there are none."""
        return [self.rng.choice(choices)] if choices else []

    def block(self):
        return self.rng.choice(self.fn.blocks)

    def target(self):
        return self.rng.choice(self.fn.blocks[1:])

    def instruction(self):
        return self.rng.choice(self.block().instructions())

    def accesses(self):
        return [value for block in self.fn.blocks for value in block.instructions() if touches_memory(value)]

    def edges(self):
        return [edge for block in self.fn.blocks for edge in block.succs]

    def loops(self):
        cfg.remove_unreachable(self.fn)
        return Loops(self.fn, Dominators(self.fn))

    def route(self, edges):
        if edges:
            target, block = edges[0].target, self.fn.new_block()
            for edge in edges:
                edge.redirect(block, [])
            cfg.append_jump(self.fn, block, target, 0)

    def drop(self, edge):
        edge.detach()
        edge.source.set_succs([other for other in edge.source.succs if other is not edge])


def insert_use(graph):
    graph.new_load().place_before(graph.instruction())


def insert_def(graph):
    graph.new_store().place_before(graph.instruction())


def move(graph):
    for value in graph.some(graph.accesses()):
        value.unlink()
        value.place_before(graph.instruction())


def remove(graph):
    for value in graph.some(graph.accesses()):
        value.delete()


def reclassify(graph):
    for value in graph.some(graph.accesses()):
        value.effects = graph.rng.choice([ops.LOAD, ops.STORE]).effects
        value.block.is_edited = True


def insert_use_at_once(graph):
    cfg.remove_unreachable(graph.fn)
    updater.insert_use(memory_of(graph.fn), graph.new_load(), graph.block())


def move_use_at_once(graph):
    cfg.remove_unreachable(graph.fn)
    for value in graph.some([value for value in graph.accesses() if not value.effects.writes]):
        updater.move_use(memory_of(graph.fn), value, graph.block())


def remove_at_once(graph):
    cfg.remove_unreachable(graph.fn)
    for value in graph.some(graph.accesses()):
        updater.remove(memory_of(graph.fn), value)


def remove_edge(graph):
    for edge in graph.some([edge for edge in graph.edges() if len(edge.source.succs) > 1]):
        graph.drop(edge)


def remove_duplicate_edges(graph):
    block = graph.block()
    for edge in block.succs.copy():
        if [other.target for other in block.succs].count(edge.target) > 1:
            graph.drop(edge)


def fold_branch(graph):
    for edge in graph.some(graph.edges()):
        cfg.keep_only(graph.fn, edge)


def cut(graph):
    block = graph.block()
    instructions = block.instructions()
    cut_off(block)
    for value in instructions[graph.rng.randrange(len(instructions)) :]:
        value.delete()
    block.append(graph.fn.new_value(ops.UNREACHABLE, VOID, []))


def split_block(graph):
    for value in graph.some(graph.accesses()):
        cfg.append_jump(graph.fn, value.block, cfg.split_after(graph.fn, value), 0)


def split_edge(graph):
    for edge in graph.some(graph.edges()):
        cfg.split_edge(graph.fn, edge)


def join_blocks(graph):
    cfg.remove_unreachable(graph.fn)
    sole = [edge for edge in graph.edges() if len(edge.source.succs) == len(edge.target.preds) == 1]
    for edge in graph.some(sole):
        cfg.absorb(edge.source, edge.target)
        cfg.remove_unreachable(graph.fn)


def route_predecessors(graph):
    graph.route([edge for edge in graph.block().preds if graph.rng.random() < 0.7])


def merge_back_edges(graph):
    loops = graph.loops()
    for loop in graph.some(loops.loops):
        graph.route([edge for edge in loop.header.preds if loops.contains(loop, edge.source)])


def clone_loop(graph):
    loops = graph.loops()
    for loop in graph.some(loops.loops):
        duplicator = Duplicator(graph.fn, loops.blocks(loop))
        for edge in [edge for edge in loop.header.preds if not loops.contains(loop, edge.source)][:2]:
            duplicator.copy_for(edge)
        duplicator.finish()


def clone_into_predecessor(graph):
    for edge in graph.some([edge for edge in graph.edges() if edge.source is not edge.target]):
        duplicator = Duplicator(graph.fn, [edge.target])
        duplicator.copy_for(edge)
        duplicator.finish()


def insert_edges(graph):
    for _ in range(3 if len(graph.fn.blocks) > 1 else 0):
        graph.block().connect(graph.target())


def mixture(graph):
    for edit in graph.rng.choices(EDITS, k=4):
        edit(graph)


EDITS = [
    *(insert_use, insert_def, move, remove, reclassify),
    *(insert_use_at_once, move_use_at_once, remove_at_once),
    *(remove_edge, remove_duplicate_edges, fold_branch, cut, split_block, split_edge, join_blocks),
    *(route_predecessors, merge_back_edges, clone_loop, clone_into_predecessor, insert_edges),
]


@pytest.mark.parametrize("edit", [*EDITS, mixture], ids=lambda edit: edit.__name__)
def test_repair_equals_a_fresh_build(edit):
    for seed in range(30):
        graph = Graph(random.Random(seed))
        kept = memory_of(graph.fn)
        for step in [edit, insert_def, graph.rng.choice(EDITS), insert_edges] * 3:
            step(graph)
            cfg.remove_unreachable(graph.fn)
            assert first_difference(graph.fn) == "", (seed, step.__name__)
        assert memory_of(graph.fn) is kept


def iterated_frontier(fn, blocks):
    """Straight from the definition."""
    dominators = Dominators(fn)
    found = set()
    while more := {
        join
        for block in blocks | found
        for join in fn.blocks
        if any(dominators.dominates(block, edge.source) for edge in join.preds)
        and (join is block or not dominators.dominates(block, join))
    }.difference(found):
        found |= more
    return found


def test_a_fresh_build_is_cytron_s_form():
    for seed in range(300):
        graph = Graph(random.Random(seed))
        fn, dominators = graph.fn, Dominators(graph.fn)
        memory = build(fn)
        joins = iterated_frontier(fn, {value.block for value in graph.accesses() if value.effects.writes})
        assert {block for block in fn.blocks if memory.phis[block.id]} == joins
        ends = {}
        for block in dominators.preorder:
            state = memory.phis[block.id] or ends.get(dominators.parent(block), memory.entry)
            for value in filter(touches_memory, block.instructions()):
                assert memory.access(value).previous is state
                state = memory.access(value) if value.effects.writes else state
            ends[block] = state
        for join in joins:
            assert memory.phis[join.id].inputs() == [ends[edge.source] for edge in join.preds]


def test_an_unmarked_edit_is_caught():
    graph = Graph(random.Random(0))
    store = graph.new_store()
    graph.fn.entry.prepend(store)
    memory_of(graph.fn)
    store.unlink()
    graph.fn.entry.is_edited = False
    assert "fresh build" in first_difference(graph.fn)


def test_a_repair_is_local():
    fn = Function("f", plain_signature(VOID, [PTR, I64]))
    block = fn.begin()
    for _ in range(100):
        block.append(fn.new_value(ops.STORE, VOID, fn.params.copy()))
        block = cfg.append_jump(fn, block, fn.new_block(), 0).target
    block.append(fn.new_value(ops.RET, VOID, []))
    memory_of(fn)
    fn.tally.watching = True
    fn.blocks[50].first.delete()
    memory_of(fn)
    assert fn.tally.events == {"memory_link_block": 2}
