"""Code that is past the reach of an AArch64 offset, and what hardware refuses although qemu allows it."""

import io
import re

import capstone
import pytest
from elftools.elf.elffile import ELFFile
from support import tools

from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

SOURCE = r"""
#include <stdarg.h>
#include <stdio.h>
#define OUT_OF_LINE __attribute__((noinline))
#define TEN(x) x x x x x x x x x x

volatile long sink;

OUT_OF_LINE long sum(int count, ...) {
    va_list list;
    va_start(list, count);
    long total = 0;
    for (int i = 0; i < count; i++) total += va_arg(list, long) * (long)va_arg(list, double);
    va_end(list);
    return total;
}

OUT_OF_LINE long large(long a, long b, long c, long d, long e, long f, long g, long h, long i, char j) {
    volatile char low[1 << 20];
    volatile short high[(1 << 19) + 3];
    low[0] = j, low[4097] = 2, low[a] = 3, high[1 << 19] = i, high[b] = h;
    return low[0] + low[4097] + low[a] + high[1 << 19] + high[b] + sum(1, c + d + e + f + g, 2.0);
}

OUT_OF_LINE long growing(long size) {
    volatile long fixed[600];
    long total = 0;
    for (int round = 0; round < 3; round++) {
        volatile char bytes[size + round];
        fixed[0] = fixed[599] = bytes[0] = bytes[size - 1] = round;
        total += sum(9, 1L, 1., 2L, 2., 3L, 3., 4L, 4., 5L, 5., 6L, 6., 7L, 7., 8L, 8., 9L, 9.);
        total += fixed[0] + fixed[599] + bytes[0] + bytes[size - 1];
    }
    return total;
}

OUT_OF_LINE long far(long bits) {
    sink = 0;
    for (; bits; bits >>= 1)
        if (bits & 4) { TEN(TEN(TEN(sink = sink * 7 % 1000003 + 1;))) }
    return sink;
}

int main(void) {
    printf("%ld ", large(70000, 300000, 1, 2, 3, 4, 5, 6, 7, 8));
    printf("%ld %ld %ld\n", growing(1), growing(100001), far(0x35));
}
"""


@pytest.fixture(scope="module")
def compiled():
    module = read_module(tools.c_to_ir(SOURCE, "aarch64"))
    return compile_object(module, find_target("aarch64"), Options(verify=True))


def instructions(compiled):
    code = ELFFile(io.BytesIO(compiled)).get_section_by_name(".text").data()
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoder.skipdata = True
    return [f"{name} {operands}" for _, _, name, operands in decoder.disasm_lite(code, 0)]


def test_it_prints_what_gcc_does(compiled, tmp_path):
    expected = tools.link_and_run("aarch64", [SOURCE], tmp_path).stdout
    assert tools.link_and_run("aarch64", [compiled], tmp_path).stdout == expected


def test_the_bit_test_is_relaxed(compiled):
    assert re.search(r"tbn?z w\d+, #2, #\w+\nb #", "\n".join(instructions(compiled)))


def test_the_stack_pointer_moves_by_multiples_of_sixteen(compiled):
    pattern = r"(?:add|sub) sp, sp, #(\w+)$|\[sp, #(-?\w+)\]!|\[sp\], #(\w+)"
    steps = ["".join(found) for line in instructions(compiled) for found in re.findall(pattern, line)]
    assert len(steps) > 8
    assert [step for step in steps if int(step, 0) % 16] == []
