"""Dominators, components and both ways to SSA form, against naive versions on random graphs."""

import random

import pytest

from ophid.analysis.loops import loops_of
from ophid.ir import ops
from ophid.ir.cfg import keep_only, remove_unreachable, split_edge
from ophid.ir.components import components
from ophid.ir.dominators import Dominators, dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE
from ophid.ir.phis import clean_phis
from ophid.ir.signature import plain_signature
from ophid.ir.ssa import SSAUpdater
from ophid.ir.types import I32, PTR, VOID
from ophid.ir.variables import promote
from ophid.ir.verifier import verify_fully

SEEDS = range(300)


def random_function(rng):
    """Irreducible loops, self-loops and parallel edges all occur."""
    fn = Function("f", plain_signature(VOID, [I32]))
    blocks = [fn.begin()] + [fn.new_block() for _ in range(rng.randint(1, 14))]
    for index, block in enumerate(blocks):
        block.append(fn.new_value(ops.SWITCH, VOID, [fn.params[0]]))
        for case in range(rng.choice([1, 2, 2, 3])):
            ahead = blocks[index + 1 : index + 4]
            block.connect(rng.choice(ahead if ahead and rng.random() < 0.7 else blocks[1:])).case = case
    remove_unreachable(fn)
    return fn


def reached(starts, successors):
    seen, pending = set(), list(starts)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            pending += successors(node)
    return seen


def reached_without(fn, gone):
    return reached([fn.entry], lambda block: [] if block is gone else [edge.target for edge in block.succs])


def define_some(rng, fn):
    chosen = [block for block in fn.blocks if rng.random() < 0.3]
    return {block: fn.insert(block.terminator, ops.OPAQUE, I32, [fn.params[0]]) for block in chosen}


def check_walk(rng, fn, definitions, uses):
    """On a random path, the use at the top of each block must read the last definition passed."""
    block, expected, held = fn.entry, fn.undef(I32), {}
    for _ in range(100):
        read = uses[block].args[0]
        assert expected.op is ops.UNDEF or held.get(read, read) is expected
        expected = definitions.get(block, expected)
        edge = rng.choice(block.succs)
        block = edge.target
        held.update({phi: held.get(arg, arg) for phi, arg in zip(block.phis, edge.inputs(), strict=True)})


def phi_blocks(fn):
    return sorted(block.id for block in fn.blocks for _ in block.phis)


def update(fn, definitions, order):
    updater = SSAUpdater(fn, I32)
    for block, value in definitions.items():
        updater.define(block, value)
    uses = {}
    for block in order:
        uses[block] = fn.insert(block.first, ops.OPAQUE, I32, [fn.undef(I32)])
        updater.rewrite_use(uses[block], 0)
    return updater, uses


def naive_joins(fn, definitions):
    """The iterated dominance frontier, straight from its definition."""
    below = {block: set(fn.blocks) - reached_without(fn, block) for block in fn.blocks}

    def frontier(block):
        return [e.target for b in below[block] | {block} for e in b.succs if e.target not in below[block]]

    return sorted(join.id for join in reached([j for b in definitions for j in frontier(b)], frontier))


def test_dominators():
    for seed in SEEDS:
        fn = random_function(random.Random(seed))
        tree = Dominators(fn)
        for above in fn.blocks:
            below = set(fn.blocks) - reached_without(fn, above) | {above}
            assert {block for block in fn.blocks if tree.dominates(above, block)} == below, seed
            for block in below - {above}:
                assert tree.parent(block) in below - {block}, seed
            assert tree.depth(above) == sum(tree.dominates(block, above) for block in fn.blocks) - 1, seed
        assert tree.parent(fn.entry) is NOWHERE


def test_an_analysis_is_shared_until_an_edge_changes():
    for seed in SEEDS:
        rng = random.Random(seed)
        fn = random_function(rng)
        for _ in range(4):
            assert dominators_of(fn) is dominators_of(fn) and loops_of(fn) is loops_of(fn)
            edge = rng.choice([edge for block in fn.blocks for edge in block.succs])
            match rng.randrange(4):
                case 0:
                    split_edge(fn, edge)
                case 1:
                    keep_only(fn, edge)
                case 2:
                    edge.redirect(rng.choice(fn.blocks[1:]), [])
                case 3:
                    edge.source.set_succs(edge.source.succs[::-1])
            remove_unreachable(fn)
            tree = Dominators(fn)
            assert dominators_of(fn).matches(tree), seed
            headers = {b for b in fn.blocks if any(tree.dominates(b, edge.source) for edge in b.preds)}
            assert {loop.header for loop in loops_of(fn).loops} == headers, seed


def test_components():
    for seed in SEEDS:
        rng = random.Random(seed)
        graph = [rng.choices(range(12), k=rng.randint(0, 3)) for _ in range(12)]
        reach = [reached([node], graph.__getitem__) for node in range(12)]
        done = set()
        for members in components(graph):
            done |= set(members)
            assert set(members) == {node for node in reach[members[0]] if members[0] in reach[node]}, seed
            assert reach[members[0]] <= done, seed
        assert len(done) == 12


def test_updater_places_just_the_phis_needed_and_then_reuses_them():
    for seed in SEEDS:
        rng = random.Random(seed)
        fn = random_function(rng)
        definitions = define_some(rng, fn)
        updater, uses = update(fn, definitions, rng.sample(fn.blocks, len(fn.blocks)))
        verify_fully(fn)
        check_walk(rng, fn, definitions, uses)
        assert phi_blocks(fn) == naive_joins(fn, definitions), seed
        assert len(updater.new_phis) == len(phi_blocks(fn)), seed
        second, again = update(fn, definitions, rng.sample(fn.blocks, len(fn.blocks)))
        assert second.new_phis == [], seed
        assert all(again[block].args == uses[block].args for block in fn.blocks), seed


@pytest.mark.parametrize("clean", [False, True])
def test_promotion(clean):
    for seed in SEEDS:
        rng = random.Random(seed)
        fn = random_function(rng)
        definitions = define_some(rng, fn)
        slot = fn.new_value(ops.SLOT, PTR, [], 4)
        uses = {}
        for block in fn.blocks:
            first = block.first
            uses[block] = fn.insert(first, ops.OPAQUE, I32, [fn.insert(first, ops.LOAD, I32, [slot])])
        for block, value in definitions.items():
            fn.insert(block.terminator, ops.STORE, VOID, [slot, value])
        fn.entry.prepend(slot)
        promote(fn, [slot])
        assert phi_blocks(fn) == naive_joins(fn, definitions), seed
        if clean:
            clean_phis(fn)
        verify_fully(fn)
        check_walk(rng, fn, definitions, uses)


def test_a_phi_in_every_block_is_cleaned_down_to_the_minimal_form():
    for seed in SEEDS:
        rng = random.Random(seed)
        fn = random_function(rng)
        definitions = {fn.entry: fn.params[0], **define_some(rng, fn)}
        on_entry = {block: fn.new_phi(block, I32) for block in fn.blocks[1:]}
        for block, phi in on_entry.items():
            for edge in block.preds:
                phi.add_arg(definitions.get(edge.source) or on_entry[edge.source])
        uses = {
            block: fn.insert(block.first, ops.OPAQUE, I32, [on_entry.get(block, fn.undef(I32))])
            for block in fn.blocks
        }
        clean_phis(fn)
        verify_fully(fn)
        check_walk(rng, fn, definitions, uses)
        assert phi_blocks(fn) == naive_joins(fn, definitions), seed
