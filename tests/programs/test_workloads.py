"""Every C workload prints what it should: at both levels, by both ways out, and on both CPUs."""

import pytest
from support import tools

WORKLOADS = sorted((tools.ROOT / "workloads").glob("c*/*.c"))

pytestmark = [
    pytest.mark.parametrize("level", ["-O0", "-O2"]),
    pytest.mark.parametrize("source", WORKLOADS, ids=lambda source: source.stem),
]


def test_in_memory(source, level):
    assert tools.ophid("run", level, source).stdout == source.with_suffix(".out").read_text()


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_linked(source, level, cpu, tmp_path):
    tools.gcc(cpu)  # Names the package, if it is missing.
    program = tmp_path / source.stem
    tools.ophid("cc", level, f"--target={tools.triple(cpu)}", source, "-lm", "-o", program)
    assert tools.execute(cpu, program).stdout == source.with_suffix(".out").read_text()
