"""The pipeline's options, and its behaviour on functions far larger than people write."""

import pytest
from support import tools

from ophid.driver import pipeline
from ophid.driver.options import Options
from ophid.errors import Error
from ophid.ir.interpreter import Interpreter
from ophid.llvm.reader import read_module
from ophid.llvm.writer import write_module

SOURCE = """
typedef struct { float x, y; } Pair;
static int limit = 7;
static Pair step(Pair p) { return (Pair){p.y, p.x + p.y}; }
static int odd(int n) { return n > 0 && n % 2; }
int f(int n) {
    Pair p = {0, 1};
    for (int i = 0; i < n; i++) {
        int next = i * limit;
        if (odd(next)) continue;
        p = step(p);
    }
    return p.x;
}
"""


@pytest.fixture(scope="module")
def text():
    return tools.c_to_ir(SOURCE, tools.HOST, 19)


def optimized(text, **settings):
    module, options = read_module(text), Options(**settings)
    pipeline.optimize_module(module, options)
    return module, options


def test_level_zero_changes_nothing(text):
    assert write_module(optimized(text, level=0)[0]) == write_module(read_module(text))


def test_disabling_a_pass_or_a_rule(text):
    assert "@step" not in write_module(optimized(text)[0])
    assert "@step" in write_module(optimized(text, disable=frozenset({"inline"}))[0])
    assert "alloca" not in write_module(optimized(text)[0])
    assert "alloca" in write_module(optimized(text, disable=frozenset({"split_slot"}))[0])


def test_every_step_that_is_counted_can_be_named(text):
    _, options = optimized(text, stats=True)
    assert set(options.tally.counts) <= {*pipeline.pass_names(), *pipeline.rule_names()}
    rows = [line.split() for line in options.report().splitlines()]
    assert ["inline", "2"] in rows
    assert any(row[:1] == ["slots"] and int(row[2]) > 0 for row in rows)


def test_unknown_names_get_the_nearest():
    with pytest.raises(Error, match="no pass named 'inlin'; the nearest is 'inline'"):
        Options(passes=["slots", "inlin"])
    with pytest.raises(Error, match="'vectorize' cannot run by itself"):
        Options(passes=["vectorize"])
    with pytest.raises(Error, match="the nearest is 'thread_jump'"):
        Options(disable=frozenset({"thread_jumps"}))


def test_the_program_is_right_wherever_bisection_stops(text):
    steps = optimized(text)[1].tally.taken
    for limit in range(steps + 1):
        module, options = optimized(text, bisect=limit, verify=True)
        assert Interpreter(module).call("f", [11]) == 8, options.report()
        assert options.report().startswith(f"bisect: {limit} of")


def test_verify_names_the_culprit(text, monkeypatch):
    monkeypatch.setattr(pipeline, "rotate_loops", lambda fn: fn.entry.terminator.delete())
    with pytest.raises(AssertionError, match="the pass 'rotate' broke @"):
        optimized(text, verify=True)


def test_thousands_of_slots_and_blocks():
    count = 1500
    lines = ["define i32 @f(i32 %n) {", "entry:"]
    lines += [f"%s{k} = alloca i32\nstore i32 %n, ptr %s{k}" for k in range(count + 1)]
    lines.append("br label %b0")
    for k in range(count):
        lines.append(f"""b{k}:
            %v{k} = load i32, ptr %s{k}
            %c{k} = icmp slt i32 %v{k}, 1000
            br i1 %c{k}, label %t{k}, label %b{k + 1}
            t{k}:
            %w{k} = add i32 %v{k}, 1
            store i32 %w{k}, ptr %s{k + 1}
            br label %b{k + 1}""")
    lines.append(f"b{count}:\n%r = load i32, ptr %s{count}\nret i32 %r\n}}")
    module, _ = optimized("\n".join(lines))
    assert Interpreter(module).call("f", [-2000]) == count - 2000
    assert len(module.functions()[0].blocks) == 1


def test_a_call_chain_deeper_than_the_recursion_limit():
    count = 1200
    lines = [f"define internal i32 @f{count}(i32 %x) {{\nret i32 %x\n}}"]
    for k in range(count):
        lines.append(f"""define {"internal" if k else ""} i32 @f{k}(i32 %x) {{
            %r = call i32 @f{k + 1}(i32 %x)
            ret i32 %r
        }}""")
    module, _ = optimized("\n".join(lines))
    assert list(module.symbols) == ["f0"]
    assert Interpreter(module).call("f0", [5]) == 5


def test_growth_is_capped_where_inlining_would_double_at_each_level():
    lines = ["declare void @f0()"]
    for k in range(15):
        lines.append(
            f"define void @f{k + 1}() alwaysinline {{\ncall void @f{k}()\ncall void @f{k}()\nret void\n}}"
        )
    module, _ = optimized("\n".join(lines), passes=["inline"])
    assert max(fn.value_count for fn in module.functions()) < 2**13


def test_a_widened_counter_has_no_twin():
    source = "void f(int *a, long n) { for (int i = 0; i < n; i++) if (a[i] & 1) a[i] = 0; }"
    module, _ = optimized(tools.c_to_ir(source))
    assert sum(len(block.phis) for block in module.symbols["f"].blocks) == 1
