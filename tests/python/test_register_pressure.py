"""Loops that rotate more integers and doubles than there are registers, across a deoptimisation."""

import pytest

import ophid

COUNT = 40


def define(shift):
    ints, floats = ([f"{letter}{index}" for index in range(COUNT)] for letter in "if")
    lines = ["def rotate(trips, at, surprise):"]
    lines += [f"    i{index}, f{index} = {index}, {index}.5" for index in range(COUNT)]
    lines.append("    for trip in range(trips):")
    for names in (ints, floats):
        for start in range(shift):  # So many cycles, each through a temporary.
            cycle = names[start::shift]
            lines += [
                f"        {to} = {source}" for to, source in zip(["t", *cycle], [*cycle, "t"], strict=True)
            ]
    lines.append("        i3 += surprise * (trip == at) + 1")
    lines.append("        f5 += 0.25")
    lines.append(f"    return [{', '.join(ints + floats)}]")
    namespace = {}
    exec("\n".join(lines), namespace)
    return namespace["rotate"]


@pytest.mark.parametrize("shift", [1, 3, COUNT // 2])
def test_every_value_survives_an_overflow_in_mid_loop(shift):
    plain, marked = define(shift), ophid.jit(define(shift), threshold=50)
    for _ in range(5):
        assert marked(200, 150, 7) == plain(200, 150, 7)
    before = ophid.explain(marked)
    assert marked(200, 150, 2**63 - 1) == plain(200, 150, 2**63 - 1)
    assert before.compiles > 0
    assert ophid.explain(marked).deopts > before.deopts
