"""Running a program seldom shows a missing barrier, so these tests read the instructions."""

import re

import pytest
from support import tools

from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

LOAD = "%{} = load atomic i32, ptr %p {}, align 4 "
STORE = "store atomic i32 1, ptr %p {}, align 4 "
# Instructions, and the accesses and fences that they must become on x86-64 and on AArch64.
CASES = [
    (LOAD.format("a", "monotonic") + LOAD.format("b", "monotonic"), "movl movl", "ldr ldr"),
    (LOAD.format("a", "acquire") + LOAD.format("b", "seq_cst"), "movl movl", "ldar ldar"),
    (STORE.format("monotonic") + STORE.format("release"), "movl movl", "str stlr"),
    (STORE.format("seq_cst"), "lock xchgl", "stlr"),
    ("store i32 1, ptr %q fence release store i32 2, ptr %q", "movl movl", "str dmb.ish str"),
    ("fence acquire fence acq_rel fence seq_cst", "mfence", "dmb.ishld dmb.ish dmb.ish"),
    ('fence syncscope("singlethread") seq_cst', "", ""),
    ("atomicrmw add ptr %p, i8 1 monotonic", "lock addb", "ldxrb stxrb"),
    ("atomicrmw or ptr %p, i16 1 acquire", "lock orw", "ldaxrh stxrh"),
    ("atomicrmw xchg ptr %p, i64 1 release", "lock xchgq", "ldxr stlxr"),
    ("atomicrmw umax ptr %p, i32 9 seq_cst", "movl lock cmpxchgl", "ldr ldaxr stlxr"),
    ("cmpxchg ptr %p, i32 0, i32 1 release acquire", "lock cmpxchgl", "ldaxr stlxr"),
    ("cmpxchg ptr %p, i32 0, i32 1 monotonic seq_cst", "lock cmpxchgl", "ldaxr stlxr"),
]


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_orderings(cpu, tmp_path):
    text = "".join(
        f"define void @f{number}(ptr %p, ptr %q) {{ {case[0]} ret void }}\n"
        for number, case in enumerate(CASES)
    )
    path = tmp_path / "atomics.o"
    path.write_bytes(compile_object(read_module(text), find_target(cpu), Options(level=2, verify=True)))
    listing = tools.run(tools.find("llvm-objdump-19"), "-d", "--no-show-raw-insn", path).stdout
    found = []
    for body in re.split(r"<f\d+>:", listing)[1:]:
        lines = re.findall(r"\t(lock|mfence|dmb\t\w+|(?!nop)\w+(?=\t.*[(\[]))", body)
        found.append(" ".join(lines).replace("\t", "."))
    assert found == [case[1 + tools.CPUS.index(cpu)] for case in CASES]
