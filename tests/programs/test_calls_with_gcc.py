"""Our code calls gcc's, and gcc's calls ours, over generated signatures."""

import pytest
from support import signatures, tools

FUNCTIONS = 15
# A seed, the version of clang that lowers the C types, and our level.
CASES = [(1, 22, "-O0"), (2, 22, "-O2"), (3, 19, "-O0"), (4, 19, "-O2"), (5, 14, "-O2")]


@pytest.mark.parametrize(("seed", "version", "level"), CASES)
@pytest.mark.parametrize("cpu", tools.CPUS)
def test_both_directions(cpu, seed, version, level, tmp_path, monkeypatch):
    # clang 14 and 19 themselves disagree with gcc about where an __int128 goes on x86-64.
    program = signatures.Program(seed, FUNCTIONS, wide=version >= 22 or cpu != "x86_64")
    source, ours, theirs = tmp_path / "half.c", tmp_path / "ours.o", tmp_path / "theirs.o"
    source.write_text(program.text)
    monkeypatch.setenv("OPHID_CLANG", tools.clang(version))
    tools.ophid(
        "cc", f"--target={tools.triple(cpu)}", level, "-DHERE=a", "-DTHERE=b", "-c", source, "-o", ours
    )
    tools.run(tools.gcc(cpu), "-O1", "-DHERE=b", "-DTHERE=a", "-c", source, "-o", theirs)
    done = tools.link_and_run(cpu, [ours, theirs, signatures.MAIN], tmp_path, check=False)
    assert done.stdout.splitlines() == program.expected
    assert done.returncode == 0
