"""Every C workload prints what it should: at both levels, by both ways out, and on both CPUs."""

import pytest
from support import tools

WORKLOADS = {source.stem: source for source in sorted((tools.ROOT / "workloads").glob("c*/*.c"))}
LEVELS = ["-O0", "-O2"]
SLOW_TO_EMULATE = ("matrix", "nbody", "raytrace", "sha", "xxhash_mix")  # Minutes each, if not optimised.
BUILDS = [
    (cpu, level, name)
    for cpu in tools.CPUS
    for level in LEVELS
    for name in WORKLOADS
    if (cpu, level) != (tools.OTHER, "-O0") or name not in SLOW_TO_EMULATE
]


def expected(name):
    return WORKLOADS[name].with_suffix(".out").read_text()


@pytest.mark.parametrize("name", WORKLOADS)
@pytest.mark.parametrize("level", LEVELS)
def test_in_memory(level, name):
    assert tools.ophid("run", level, WORKLOADS[name]).stdout == expected(name)


@pytest.mark.parametrize(("cpu", "level", "name"), BUILDS)
def test_linked(cpu, level, name, tmp_path):
    tools.gcc(cpu)  # Names the package, if it is missing.
    program = tmp_path / name
    tools.ophid("cc", level, f"--target={tools.triple(cpu)}", WORKLOADS[name], "-lm", "-o", program)
    assert tools.execute(cpu, program).stdout == expected(name)
