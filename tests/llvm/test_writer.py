"""The writer, judged by LLVM 19 and by linking with code that clang compiled from C."""

import pytest
from support import filetests, tools
from support.random_ir import Program

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.ir.interpreter import Interpreter
from ophid.llvm.reader import read_module
from ophid.llvm.writer import write_module


def rewritten(text, level=0):
    module = read_module(text)
    optimize_module(module, Options(level=level))
    return write_module(module)


def check_with_llvm(text):
    tools.run(tools.find("opt-19"), "-passes=verify", "-disable-output", input=text)


SHARED = """
#include <stdarg.h>
#include <stdio.h>
typedef struct { float x, y, z; } Vec;
typedef struct { long a; double b; } Mixed;
typedef struct { char c[3]; } Odd;
typedef struct { long a; char c[3]; } Ragged;
typedef struct { _Alignas(16) long a[5]; } Big;
Vec scale(Vec, float);
Mixed swap(Mixed);
Odd shift(Odd, Ragged);
Big grow(int, Big);
signed char narrow(signed char, unsigned short, _Bool);
unsigned __int128 square(int, unsigned __int128);
double total(int, ...);
extern const struct Entry { const char *name; short code; const char *tail; } entries[2];
extern _Thread_local int calls;
"""
CALLEES = """
Vec scale(Vec v, float k) { return (Vec){v.x * k, v.y * k, v.z * k}; }
Mixed swap(Mixed m) { return (Mixed){m.b, m.a}; }
Odd shift(Odd o, Ragged r) { return (Odd){{o.c[1], r.c[2], r.a}}; }
Big grow(int n, Big b) { b.a[4] += n; return b; }
signed char narrow(signed char a, unsigned short b, _Bool c) { calls++; return c ? a + (b >> 12) : 0; }
unsigned __int128 square(int pad, unsigned __int128 n) { return n * n + pad; }
double total(int n, ...) {
    va_list list;
    va_start(list, n);
    Vec v = va_arg(list, Vec);
    double sum = v.z + va_arg(list, long);
    va_end(list);
    return sum;
}
const struct Entry entries[2] = {{"a\\"\\\\\\xff", -2, 0}, {0, 7, &"string"[3]}};
_Thread_local int calls = 40;
"""
CALLER = """
int main(void) {
    Vec v = scale((Vec){1, 2, 3}, 2);
    Mixed m = swap((Mixed){4, 5});
    Odd o = shift((Odd){{1, 2, 3}}, (Ragged){9, {6, 7, 8}});
    Big before = {{1, 2, 3, 4, 5}}, b = grow(10, before);
    unsigned __int128 s = square(1, (1ul << 40) + 1);
    printf("%g %g %g %ld %g ", v.x, v.y, v.z, m.a, m.b);
    printf("%d %d %d %ld %ld ", o.c[0], o.c[1], o.c[2], before.a[4], b.a[4]);
    printf("%d %lx %lx %g ", narrow(-100, 65535, 1), (long)(s >> 64), (long)s, total(0, v, 1l));
    printf("%d %d %s %d", (unsigned char)entries[0].name[3], entries[0].code, entries[1].tail, calls);
}
"""


@pytest.mark.parametrize("cpu", tools.CPUS)
@pytest.mark.parametrize(("version", "level"), [(14, 2), (19, 0), (22, 2)])
def test_either_side_of_a_call_links_with_clang_s_other_side(cpu, version, level, tmp_path):
    def compiled(name, text, compiler):
        path = tmp_path / f"{name}.o"
        tools.run(
            compiler, f"--target={tools.triple(cpu)}", "-O1", "-c", "-x", "ir", "-", "-o", path, input=text
        )
        return path

    texts = [tools.c_to_ir(SHARED + source, cpu, version) for source in (CALLEES, CALLER)]
    theirs = [compiled(f"theirs{n}", text, tools.clang(version)) for n, text in enumerate(texts)]
    ours = [compiled(f"ours{n}", rewritten(text, level), tools.clang()) for n, text in enumerate(texts)]
    for objects in [ours[0], theirs[1]], [theirs[0], ours[1]]:
        output = tools.link_and_run(cpu, objects, tmp_path).stdout
        assert output == "2 4 6 5 4 2 8 9 5 15 -85 10000 20000000002 7 255 -2 ing 41"


@pytest.mark.parametrize("version", tools.CLANG_VERSIONS)
def test_a_real_program_runs_under_lli(version):
    source = tools.ROOT / "workloads" / "c" / "json.c"
    text = rewritten(tools.c_to_ir(source, version=version), 2)
    assert tools.run(tools.lli(), "-", input=text).stdout == source.with_suffix(".out").read_text()


@pytest.mark.parametrize(
    "path", sorted((filetests.DIRECTORY / "writer").glob("*.ll")), ids=lambda path: path.stem
)
def test_llvm_accepts_every_spelling(path):
    check_with_llvm(rewritten(path.read_text(encoding="utf-8")))


def test_llvm_accepts_guards():
    text = next(
        program.text for program in map(Program, range(50)) if program.text.count("@ophid.state(") > 4
    )
    check_with_llvm(rewritten(text, 2))


def test_parallel_edges_keep_their_own_phi_inputs():
    module = read_module(
        """define i32 @f(i32 %x) {
        entry:
          switch i32 %x, label %join [ i32 1, label %join  i32 2, label %join ]
        join:
          %r = phi i32 [ 7, %entry ], [ 7, %entry ], [ 7, %entry ]
          %s = add i32 %r, %x
          ret i32 %s
        }"""
    )
    (fn,) = module.functions()
    edge = fn.entry.succs[2]
    edge.target.phis[0].set_arg(edge.index, fn.params[0])
    text = write_module(module)
    check_with_llvm(text)
    assert [Interpreter(read_module(text)).call("f", [x]) for x in range(3)] == [7, 8, 4]


def test_clashing_and_overlong_names_become_unique():
    module = read_module(Program(0).text)
    names = ["a", "a.1", "t", "v5", "b1", "7", "7up", 'é "', "x" * 2000]
    for fn in module.functions():
        for each in fn.blocks + [value for block in fn.blocks for value in block.instructions()]:
            each.name = names[each.id % len(names)]
    check_with_llvm(write_module(module))


def test_a_huge_sparse_global_stays_small():
    type_ = "{ i8, [1000000000 x i8], ptr }"
    text = rewritten(f"@g = global {type_} {{ i8 1, [1000000000 x i8] zeroinitializer, ptr @g }}")
    assert len(text) < 200
    variable = read_module(text).symbols["g"]
    assert (variable.size, variable.pointers[0].offset) == (1000000016, 1000000008)
