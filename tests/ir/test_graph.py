"""The shortcuts that keep huge functions quick, against the plain answers, under random edits."""

import random

import pytest

from ophid.ir import ops
from ophid.ir.function import Function
from ophid.ir.signature import plain_signature
from ophid.ir.types import I32, VOID
from ophid.ir.verifier import verify_fully


def wide_merge(width):
    """A switch whose every case goes straight to one block, which has two phis."""
    fn = Function("f", plain_signature(VOID, [I32, I32]))
    entry, join = fn.begin(), fn.new_block()
    entry.append(fn.new_value(ops.SWITCH, VOID, [fn.params[0]]))
    join.append(fn.new_value(ops.RET, VOID, []))
    for case in range(width):
        entry.connect(join).case = case
    return fn, [fn.new_phi(join, I32) for _ in range(2)]


@pytest.mark.parametrize("seed", range(5))
def test_long_lists_of_users_and_wide_phis(seed):
    rng = random.Random(seed)
    fn, phis = wide_merge(400)

    def fresh():
        op = rng.choice([ops.ADD, ops.UREM])
        return fn.insert(fn.entry.terminator, op, I32, [rng.choice(fn.params) for _ in range(2)])

    values = [fresh() for _ in range(600)]
    expected = {phi: {edge: rng.choice(values) for edge in fn.entry.succs} for phi in phis}
    for phi in phis:
        for value in expected[phi].values():
            phi.add_arg(value)
    for step in range(1500):
        index, edge = rng.randrange(len(values)), rng.choice(fn.entry.succs[1:])
        if step % 10 == 0:
            edge.detach()
            fn.entry.set_succs([other for other in fn.entry.succs if other is not edge])
        elif step % 3 == 0:
            values[index].set_arg(rng.randrange(2), rng.choice(fn.params))
        else:
            old = values[index]
            values[index] = new = rng.choice([fresh(), rng.choice(values)]) if step % 4 == 0 else fresh()
            if new is not old:
                old.replace_with(new)
                values = [new if value is old else value for value in values]
                for inputs in expected.values():
                    inputs.update({edge: new for edge, value in inputs.items() if value is old})
    verify_fully(fn)
    for phi in phis:
        assert phi.args == [expected[phi][edge] for edge in phi.block.preds]
    for value in values:
        taken = [(phi, index) for phi in phis for index, arg in enumerate(phi.args) if arg is value]
        assert len(value.uses()) == len(taken) and set(value.uses()) == set(taken)
    assert fn.find(ops.UREM) == [value for value in fn.entry.instructions() if value.op is ops.UREM]
