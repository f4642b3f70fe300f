"""Huge functions with many long live ranges."""

import pytest
from support import execution, tools

from ophid.driver.options import Options
from ophid.llvm.reader import read_module

COUNT = 160


def crowded_function():
    """Each value is born at the top, perhaps changed behind a branch in a loop, and used at the end."""
    kinds = ["long", "double", "unsigned char"]
    lines = ["volatile long seen;", "long f(long x) {", "unsigned long sum = 0;"]
    lines += [f"{kinds[i % 3]} v{i} = (seen = x + {i}, seen & 127);" for i in range(COUNT)]
    lines.append("for (int trip = 0; trip < x % 4; trip++) {")
    lines += [
        f"if ((x + trip) >> {i % 9} & 1) v{i} = (seen = v{i * 7 % COUNT}, seen ^ 5);" for i in range(COUNT)
    ]
    lines += ["}", *[f"sum = sum * 31 + (long)v{i};" for i in range(COUNT)], "return sum; }"]
    return "\n".join(lines)


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_demoted_values_keep_their_meaning(cpu, tmp_path):
    text, calls = tools.c_to_ir(crowded_function(), cpu), [("f", [x]) for x in (4, 171, 510)]
    options = Options(stats=True)
    (found,) = execution.run_as_objects(cpu, [execution.Job(text, calls, options=options)], tmp_path)
    assert found == execution.interpret(read_module(text), calls)
    assert options.tally.counts["demote"] > COUNT // 2
