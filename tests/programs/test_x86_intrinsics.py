"""The intrinsics and inline assembly that libraries use after asking the CPU, judged by gcc under qemu."""

import pytest
from support import tools

import ophid
from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

CPU = "x86_64"
SHIFTS = [
    f"s{way}i_epi{bits}" for way in ("ll", "rl", "ra") for bits in (16, 32, 64) if way + str(bits) != "ra64"
]
BINARY = """sll_epi16 srl_epi64 sra_epi32 sllv_epi32 srav_epi32 packs_epi16 packus_epi16 packs_epi32
    packus_epi32 mulhi_epi16 mulhi_epu16 madd_epi16 maddubs_epi16 avg_epu8 avg_epu16 sad_epu8
    shuffle_epi8""".split()
CASES = [
    *(f"*r = _mm_{name}(*a, n)" for name in SHIFTS),
    *(f"*r = _mm_{name}(*a, *b)" for name in BINARY),
    *(
        f"*(__m256i *)r = _mm256_{name}(*(__m256i *)a, *(__m256i *)b)"
        for name in ("packs_epi32", "shuffle_epi8")
    ),
    *(
        f'long x = (*a)[0]; __asm__(".p2align 5"); __asm__("cmp %1, %2\\ncmov{condition} %3, %0" '
        ': "+r"(x) : "r"(n % 7 - 3), "r"(n % 5 - 2), "r"((*b)[0])); (*r)[0] = x'
        for condition in ("e", "ne", "a", "ae", "b", "be", "g", "ge", "l", "le")
    ),
    "(*r)[0] = _xgetbv(0), (*r)[1] = __rdtsc() != 0",
    "*r = _mm_blendv_epi8(*a, *b, a[1])",
    "*(int *)r = _mm_movemask_epi8(*a) + _mm_movemask_ps(*(__m128 *)b) + _mm_movemask_pd(*(__m128d *)b)",
    "*(int *)r = _mm_testz_si128(*a, *b) + 2 * _mm_testc_si128(*a, *b)",
    "*(int *)r = _mm_crc32_u8(_mm_crc32_u16(_mm_crc32_u32(_mm_crc32_u64(n, (*a)[0]), (*a)[1]), (*b)[0]), n)",
    "unsigned *w = (unsigned *)r; __get_cpuid(0, w, w + 1, w + 2, w + 3)",
    "unsigned *w = (unsigned *)r; __cpuid_count(7, n & 1, w[0], w[1], w[2], w[3])",
    'unsigned *w = (unsigned *)r; __asm__(".byte 0x0f, 0x01, 0xd0" : "=a"(w[0]), "=d"(w[1]) : "c"(0))',
    'unsigned long lo, hi; asm volatile("rdtsc" : "=a"(lo), "=d"(hi)); *(int *)r = lo | hi && !(lo >> 32)',
]
FLAGS = ["-mavx2", "-mxsave", "-fno-strict-aliasing"]
HEAD = "#include <x86intrin.h>\n#include <cpuid.h>\n"
MAIN = """
#include <stdio.h>
#include <string.h>
extern void (*const cases[])(__m128i *, __m128i *, __m128i *, int);
int main(void) {
    unsigned long seed = 1;
    for (int round = 0; round < 80; round++)
        for (int i = 0; cases[i]; i++) {
            _Alignas(32) unsigned long x[12] = {0};
            for (int k = 4; k < 12; k++) x[k] = seed = seed * 6364136223846793005 + 1442695040888963407;
            if (round & 1) x[8] = round / 2, x[9] &= 0x1f0000001f;
            if (round % 8 == 2) x[8] &= ~x[4], x[9] &= ~x[5];
            if (round % 8 == 4) x[8] &= x[4], x[9] &= x[5];
            cases[i]((__m128i *)x, (__m128i *)(x + 4), (__m128i *)(x + 8), round);
            printf("%d: %lx %lx %lx %lx\\n", i, x[0], x[1], x[2], x[3]);
        }
}
"""


def test_against_gcc(tmp_path):
    bodies = [
        f"static void f{i}(__m128i *r, __m128i *a, __m128i *b, int n) {{ {c}; }}\n"
        for i, c in enumerate(CASES)
    ]
    source = (
        f"{HEAD}{''.join(bodies)}void *const cases[] = {{{''.join(f'f{i}, ' for i in range(len(CASES)))}0}};"
    )
    libraries = [] if CPU == tools.HOST else ["-L", f"/usr/{tools.triple(CPU)}"]

    def printed(cases):
        program = tools.link(CPU, [HEAD + MAIN, cases], tmp_path, FLAGS)
        return tools.run(tools.find(f"qemu-{CPU}"), "-cpu", "max", *libraries, program).stdout.splitlines()

    # The text goes out and in again, so that what `ophid opt` writes is judged too.
    text = str(ophid.parse(tools.c_to_ir(source, CPU, flags=FLAGS)))
    tools.run(tools.find("opt-19"), "-disable-output", input=text)
    assert printed(compile_object(read_module(text), find_target(CPU), Options())) == printed(source)


@pytest.mark.parametrize("table", [0x00, 0x96, 0xCA, 0x1B, 0xFF])
def test_ternary_logic_follows_its_truth_table(table):
    a, b, c = (f"<2 x i64> splat (i64 {bits})" for bits in (0xF0, 0xCC, 0xAA))
    library = ophid.compile(f"""
        define i64 @f() {{
          %v = call <2 x i64> @llvm.x86.avx512.pternlog.q.128({a}, {b}, {c}, i32 {table})
          %r = extractelement <2 x i64> %v, i32 1
          ret i64 %r
        }}""")
    assert library.f() & 255 == table


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("i32 @llvm.x86.sse2.pmovmskb.128(i32 0)", "cannot be called with these types"),
        ("i32 @llvm.x86.sse42.crc32.32.8()", "cannot be called with these types"),
        ("i32 @llvm.x86.sse.stmxcsr()", "is not supported"),
        ('i32 asm "rdtsc", "={si}"()', "with these constraints"),
    ],
)
def test_the_rest_is_refused(call, message):
    with pytest.raises(ophid.Error, match=message):
        ophid.parse(f"define void @f() {{\n  %r = call {call}\n  ret void\n}}")
