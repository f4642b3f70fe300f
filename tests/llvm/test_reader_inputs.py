"""The reader on what real producers write, and what it keeps of it."""

import pytest
from llvmlite import ir
from support.tools import CLANG_VERSIONS, CPUS, ROOT, c_to_ir, find, run

from ophid.ir import ops
from ophid.ir.effects import ANY_EFFECTS, MEMORY, NO_EFFECTS
from ophid.ir.graph import INBOUNDS, LIKELY_WEIGHT, NO_INLINE, NSW, VOLATILE, WILL_RETURN
from ophid.ir.interpreter import Interpreter
from ophid.ir.locations import file_of, line_of
from ophid.ir.signature import BYVAL, NOALIAS, SIGNEXT
from ophid.ir.verifier import verify
from ophid.llvm.reader import read_module

WORKLOADS = sorted((ROOT / "workloads/c").glob("*.c"))
HANDWRITTEN = (ROOT / "tests/llvm/handwritten.ll").read_text()


def read(text):
    module = read_module(text)
    for fn in module.functions():
        verify(fn)
    return module


def values(module, name, op):
    return [
        value for block in module.symbols[name].blocks for value in block.instructions() if value.op is op
    ]


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("version", CLANG_VERSIONS)
def test_workloads(cpu, version):
    """Each producer takes its share, with the options in turn."""
    share = WORKLOADS[CLANG_VERSIONS.index(version) :: len(CLANG_VERSIONS)]
    for number, path in enumerate(share):
        flags = [(), ("-g",), ("-O0",), ("-O0", "-g", "-fPIC")][(number + CPUS.index(cpu)) % 4]
        assert read(c_to_ir(path, cpu, version, flags)).symbols["main"].is_defined


@pytest.mark.parametrize("name", ["raytrace", "json", "bignum"])
def test_optimised_scalar_ir(name):
    scalar = ["-O2", "-vectorize-loops=false", "-vectorize-slp=false", "-S"]
    text = run(find("opt-19"), *scalar, input=c_to_ir(ROOT / f"workloads/c/{name}.c", "x86_64")).stdout
    assert read(text).symbols["main"].is_defined


@pytest.mark.parametrize(
    "text",
    [
        HANDWRITTEN,
        "\ufeff" + HANDWRITTEN.replace("\n", "\r\n").replace("  ", "\t"),
        HANDWRITTEN.replace("\n", "\r"),
    ],
    ids=["clean", "windows", "carriage returns"],
)
def test_handwritten(text):
    module = read(text)
    assert Interpreter(module).call("main", []) == 0
    assert [(priority, fn.name) for priority, fn in module.constructors] == [(300, "start")]
    assert module.symbols["table"].retained
    assert module.symbols["started"].section == ".data.started"
    assert module.symbols["téxt"].chunks[0].data == b'a;"\\'
    assert [edge.weight for edge in module.symbols["loop"].entry.succs] == [9, 1, 1]
    assert (module.symbols["twice"].flags, module.symbols["twice"].effects) == (NO_INLINE, NO_EFFECTS)
    assert values(module, "start", ops.STORE)[0].flags == VOLATILE


def test_llvmlite():
    i64, double = ir.IntType(64), ir.DoubleType()
    module = ir.Module("demo")
    total = ir.GlobalVariable(module, ir.ArrayType(double, 2), "running total")
    total.initializer = ir.Constant(total.value_type, [0.0, 0.25])
    fn = ir.Function(module, ir.FunctionType(double, [i64, i64]), "checked añadir")
    builder = ir.IRBuilder(fn.append_basic_block())
    checked = builder.sadd_with_overflow(*fn.args)
    with builder.if_then(builder.extract_value(checked, 1), likely=False):
        builder.ret(double(-1))
    real = builder.sitofp(builder.extract_value(checked, 0), double)
    root = builder.call(module.declare_intrinsic("llvm.sqrt", [double]), [real], fastmath=("fast",))
    builder.ret(builder.fadd(root, builder.load(builder.gep(total, [i64(0), i64(1)]))))
    interpreter = Interpreter(read(str(module)))
    assert interpreter.call("checked añadir", [7, 9]) == 4.25
    assert interpreter.call("checked añadir", [2**63 - 1, 1]) == -1


RUST = """
#![no_std]
#[no_mangle]
pub extern "C" fn mul_mod(a: u64, b: u64, m: u64) -> u64 { (a as u128 * b as u128 % m.max(1) as u128) as u64 }
#[no_mangle]
pub extern "C" fn digits(n: u32) -> u32 {
    let mut counts = [0u8; 10];
    for i in 0..n { counts[(i % 10) as usize] = counts[(i % 10) as usize].saturating_add(1); }
    counts.iter().map(|&c| c as u32).fold(0u32, |s, c| s.checked_add(c).unwrap_or(0)).rotate_left(1)
}
#[no_mangle]
pub extern "C" fn order(a: i32, x: f64) -> i32 { a.cmp(&(x as i32)) as i32 }
"""


@pytest.mark.parametrize("flags", [["-Copt-level=0"], ["-Copt-level=2", "-Cno-prepopulate-passes", "-g"]])
def test_rustc(flags, tmp_path):
    options = ["--crate-type=lib", "--emit=llvm-ir", "-Cpanic=abort", *flags]
    run(find("rustc"), *options, "-o", tmp_path / "lib.ll", "-", input=RUST)
    module = read((tmp_path / "lib.ll").read_text())
    assert Interpreter(module).call("digits", [25]) == 50
    assert Interpreter(module).call("order", [5, 1e30]) == -1
    assert "__umodti3" in module.symbols


@pytest.mark.parametrize("version", CLANG_VERSIONS)
def test_alias_tags(version):
    source = """struct Point { int x, y; }; struct Line { long id; struct Point end; };
    struct Point *p; struct Line *l; int *i; float *f; char *c;
    void set(void) { p->x = 1; p->y = 2; l->end.x = 3; *i = 4; *f = 5; *c = 6; }"""
    stores = values(read(c_to_ir(source, version=version)), "set", ops.STORE)
    x, y, inner_x, integer, real, char = [store.effects.writes[0] for store in stores]
    assert x is inner_x and char is MEMORY
    assert integer.overlaps(x) and integer.overlaps(y)
    assert not x.overlaps(y) and not real.overlaps(x) and not real.overlaps(integer)


def test_doubtful_alias_tags_may_alias():
    stores = "\n".join(f"store i32 0, ptr %p, !tbaa !{{!{n}, !{n}, i64 0}}" for n in range(1, 5))
    module = read(f"""define void @f(ptr %p) {{ {stores} ret void }}
        !0 = !{{!"root"}}  !1 = !{{!"int", !0}}  !2 = !{{!"int", !0}}
        !3 = !{{!"float", !{{!"other root"}}}}  !4 = !{{!"cycle", !4}}""")
    first, twin, foreign, cyclic = [store.effects.writes[0] for store in values(module, "f", ops.STORE)]
    assert first is twin and first is not MEMORY
    assert foreign is MEMORY and cyclic is MEMORY


@pytest.mark.parametrize("version", CLANG_VERSIONS)
def test_hints_effects_and_locations(version, tmp_path):
    (
        tmp_path / "hint.c"
    ).write_text("""__attribute__((pure)) int peek(int *); int other(void); __thread int t[2];
        int f(int *restrict p) {
            if (__builtin_expect(*p > 3, 0))
                return other();
            return peek(&t[1]);
        }""")
    module = read(c_to_ir(tmp_path / "hint.c", version=version, flags=["-g"]))
    other, peek = values(module, "f", ops.CALL)
    assert other.effects is ANY_EFFECTS and peek.effects is MEMORY.read and peek.flags & WILL_RETURN
    assert module.files[file_of(other.loc)].endswith("hint.c") and line_of(other.loc) == 4
    assert [edge.weight for edge in module.symbols["f"].entry.succs] == [1, LIKELY_WEIGHT]
    assert module.symbols["f"].signature.params[0].attributes == NOALIAS
    assert values(module, "f", ops.THREAD_ADDR)[0].symbol.name == "t"


def test_call_has_the_attributes_of_its_callee():
    module = read("""declare void @g(i8 signext, ptr byval([3 x i64]) align 16) memory(none)
        define void @f(ptr %p) { call void @g(i8 1, ptr %p) ret void }""")
    (call,) = values(module, "f", ops.CALL)
    small, big = call.signature.params
    assert (small.attributes, big.attributes, big.pointee_size, big.pointee_align) == (SIGNEXT, BYVAL, 24, 16)
    assert call.effects is MEMORY.read


def test_inbounds_survives_unless_steps_are_reordered():
    module = read("""define void @f(ptr %p, i32 %i, i64 %j) {
        %kept = getelementptr inbounds { i32, i32 }, ptr %p, i32 %i, i32 1
        %lost = getelementptr inbounds { i64, [4 x i32] }, ptr %p, i64 0, i32 1, i64 %j
        ret void }""")
    assert [step.flags for step in values(module, "f", ops.PTRADD)] == [INBOUNDS, INBOUNDS, 0, 0]
    assert [scaled.flags for scaled in values(module, "f", ops.MUL)] == [NSW, NSW]


def test_alloca_is_a_slot_unless_it_can_run_twice():
    module = read("""define void @f(i1 %c, i64 %n) {
        %variable = alloca i8, i64 %n   br label %loop
        loop: %again = alloca i32   br i1 %c, label %loop, label %exit
        exit: %once = alloca i32, i32 3   ret void }""")
    assert [value.name for value in values(module, "f", ops.ALLOCA)] == ["variable", "again"]
    assert [(value.name, value.imm) for value in values(module, "f", ops.SLOT)] == [("once", 12)]


@pytest.mark.parametrize(
    ("layout", "size"), [("", 32), ("e-i64:64", 24), ("e-i64:64-i128:128", 32), ("e", 20)]
)
def test_data_layout_is_obeyed(layout, size):
    text = f'target datalayout = "{layout}"\n@g = global {{ i8, i128 }} zeroinitializer'
    assert read(text).symbols["g"].size == size


def test_huge_zeros_take_no_space():
    text = "@g = global { [1000000000000 x i8], i8 } { [1000000000000 x i8] zeroinitializer, i8 7 }"
    assert [(chunk.offset, chunk.data) for chunk in read(text).symbols["g"].chunks] == [(10**12, b"\7")]
