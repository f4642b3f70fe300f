"""What the C workloads' machine code is made of, beside scalar `clang -O2`'s, for both CPUs.

Counts need no hardware, so they are also how we judge the CPU that this machine can only emulate.
"""

from collections import Counter

import capstone
from c_suite import FRONT_END, NO_VECTORS, OPHID, workloads
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from timing import run

__all__ = ["report", "workloads"]

SCALAR = ["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"]
DECODERS = {
    "x86_64": capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64),
    "aarch64": capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
}
COLUMNS = {
    "x86_64": ["instructions", "register moves", "conditional moves"],
    "aarch64": ["instructions", "conditional moves", "pairs off the stack"],
}
MOVES = {"mov", "movaps", "movapd"}
SELECTS = ("cmov", "csel", "csinc", "csinv", "csneg", "cinc", "cinv", "cneg", "fcsel")


def count(path, cpu):
    counts = Counter()
    with open(path, "rb") as file:
        sections = [
            each for each in ELFFile(file).iter_sections() if each["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        ]
        for section in sections:
            for _, _, name, operands in DECODERS[cpu].disasm_lite(section.data(), 0):
                is_between_registers = "[" not in operands and operands.rpartition(" ")[2][:1].isalpha()
                counts["instructions"] += name != "nop"
                counts["register moves"] += name in MOVES and is_between_registers
                counts["conditional moves"] += name.startswith(SELECTS)
                counts["pairs off the stack"] += name in ("ldp", "stp") and not _is_in_frame(operands)
    return counts


def _is_in_frame(operands):
    return "[sp" in operands or "[x29" in operands


def measure(source, cpu, clang, folder):
    ir, ours, theirs = (folder / f"{source.stem}-{cpu}{ending}" for ending in (".ll", "-ophid.o", "-clang.o"))
    target = f"--target={cpu}-linux-gnu"
    run([clang, target, *FRONT_END, *NO_VECTORS, "-idirafter", "/usr/include", source, "-o", ir])
    run([OPHID, "cc", target, "-O2", "-c", ir, "-o", ours])
    run([clang, target, *SCALAR, "-c", ir, "-o", theirs])
    return count(ours, cpu), count(theirs, cpu)


def report(sources, settings, folder):
    for cpu, columns in COLUMNS.items():
        print(f"\n{cpu + ' code':<24}" + "".join(f"{column:>24}" for column in columns))
        print(f"{'workload':<24}" + f"{'ophid':>10}{'clang':>7}{'ratio':>7}" * len(columns))
        ours_in_all, theirs_in_all = Counter(), Counter()
        for source in sources:
            ours, theirs = measure(source, cpu, settings.clang, folder)
            _print_row(f"{source.parent.name}/{source.stem}", columns, ours, theirs)
            ours_in_all += ours
            theirs_in_all += theirs
        _print_row("in all", columns, ours_in_all, theirs_in_all)


def _print_row(title, columns, ours, theirs):
    ratios = [f"{ours[column] / theirs[column]:.2f}" if theirs[column] else "-" for column in columns]
    cells = [
        f"{ours[each]:>10}{theirs[each]:>7}{ratio:>7}" for each, ratio in zip(columns, ratios, strict=True)
    ]
    print(f"{title:<24}{''.join(cells)}", flush=True)
