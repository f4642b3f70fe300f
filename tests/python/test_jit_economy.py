"""The JIT does nothing until there is something to gain, and stops where there is not."""

import itertools
import sys
import types
from pathlib import Path

import pytest
from support import tools
from support.scripts import run_script

import ophid
from ophid.python.runtime import counters, policy, resting

RUN = "-m", "ophid", "run"
LOADED = """
import sys
print([name for name in ("ophid.ir", "ophid.python.runtime.marks") if name in sys.modules])
"""


def module_of(source):
    module = types.ModuleType("sample")
    exec(compile(source, "<test>", "exec"), vars(module))
    return ophid.jit(module)


@pytest.fixture
def no_debt(monkeypatch):
    """The clock stands still, and compiling is free, but for what a test charges."""
    monkeypatch.setattr(policy, "process_time", lambda: 0.0)
    monkeypatch.setattr(resting, "_passes", -(10**9))
    monkeypatch.setattr(policy, "_spent", 0.0)
    monkeypatch.setattr(policy, "charge", lambda seconds: None)


def test_decorating_and_cold_calls_load_no_compiler(tmp_path):
    source = """
import sys
had_typing = "typing" in sys.modules
import ophid
@ophid.jit
def f(n):
    return sum([i for i in range(n)])
print(f(100), had_typing == ("typing" in sys.modules))
"""
    assert run_script(tmp_path, source + LOADED) == "4950 True\n[]\n"


def test_a_script_with_nothing_hot_loads_no_compiler(tmp_path):
    source = "def f(n):\n    return n + 1\nfor i in range(5000):\n    f(i)"
    assert run_script(tmp_path, source + LOADED, *RUN) == "[]\n"


def test_a_scripts_own_loop_is_compiled_and_what_follows_it_is_marked(tmp_path):
    source = """
import ophid, sys
total = 0
for i in range(30_000):
    total += sum([k for k in range(2)])
class Later:
    def count(self, n):
        while n:
            n -= 1
        return n
print(total, Later().count(10**6), ophid.explain(Later.count).osr_entries > 0)
"""
    assert run_script(tmp_path, source, *RUN) == "30000 0 True\n"


def test_the_compiler_does_not_import_the_programs_modules(tmp_path):
    (tmp_path / "heapq.py").write_text("print('not this one')")
    source = "import ophid\ndef f(n):\n    while n: n -= 1\nf(10**5)\nprint(ophid.explain(f).compiles)"
    assert run_script(tmp_path, source, *RUN) == "1\n"


def test_a_chosen_threshold_marks_libraries_too(tmp_path):
    source = """
import colorsys, ophid
list(map(colorsys.rgb_to_yiq, *[[0.5] * 30] * 3))
print(ophid.explain(colorsys.rgb_to_yiq).compiles)
"""
    assert run_script(tmp_path, source, *RUN, OPHID_THRESHOLD="10") == "1\n"


def test_the_first_hot_loop_may_be_on_a_small_stack(tmp_path):
    source = """
import ophid, threading
@ophid.jit
def f(n):
    while n: n -= 1
    print(n)
for size in 64 << 10, 128 << 10, 0:
    threading.stack_size(size and max(size, os.sysconf("SC_THREAD_STACK_MIN")))
    thread = threading.Thread(target=f, args=[5000])
    thread.start(), thread.join()
print(ophid.explain(f).compiles)
"""
    assert run_script(tmp_path, "import os" + source) == "0\n0\n0\n1\n"


def test_after_much_compiling_only_hotter_code_is_compiled(no_debt, monkeypatch):
    source = "def f(n):\n while n: n -= 1"
    module = module_of(source)
    module.f(5000)
    assert ophid.explain(module).compiles == 1
    monkeypatch.setattr(policy, "_spent", policy.FOUND.allowance + 1.0)
    module = module_of(source)
    module.f(50_000)
    assert ophid.explain(module).compiles == 0
    module.f(100_000)
    assert ophid.explain(module).compiles == 1


@pytest.mark.parametrize("is_named", [False, True])
def test_a_function_that_only_calls_out_goes_back_to_cpython(no_debt, is_named):
    names = ", ".join(f"unused{number}=0" for number in range(30))
    source = f"""
import functools, sys
callee = functools.partial(lambda: sys._getframe(1).f_code)
def f(n, {names}):
    for _ in range(n):
        callee(), callee(), callee()
    return callee()
"""
    module = module_of(source)
    if is_named:
        ophid.jit(module.f)
    module.f(9000)
    assert [module.f(1) for _ in range(9000)][-1] is module.f.__code__
    assert type(module.f) is types.FunctionType
    assert (ophid.explain(module).compiles > 0) == is_named
    assert "would not be faster" in str(ophid.explain(module))


def test_a_lukewarm_function_of_a_big_program_rests_until_later(no_debt, monkeypatch):
    monkeypatch.setattr(resting, "process_time", lambda: 0.0)
    monkeypatch.setattr(counters, "perf_counter", itertools.count(1).__next__)
    monkeypatch.setattr(resting, "_passes", 10**9)
    monkeypatch.setattr(resting, "copies", {})
    module = module_of("def f(n):\n while n: n -= 1\ndef g(n): return n")
    module.f(300)
    assert counters.counter_of(module.f.__code__) is None
    assert "not hot yet" in str(ophid.explain(module.f))
    monkeypatch.setattr(resting, "process_time", lambda: 100.0)
    assert sum(map(module.g, range(200))) == 19900
    module.f(5000)
    assert ophid.explain(module.f).compiles == 1


def test_a_slow_function_marks_the_library_that_it_names(tmp_path):
    (tmp_path / "library.py").write_text("class Solver:\n def solve(self, n):\n  while n: n -= 1")
    source = """
import library, ophid, time
@ophid.jit
def main():
    for _ in range(4):
        library.Solver().solve(50_000), time.sleep(0.02)
main()
print(ophid.explain(main).compiles, ophid.explain(library.Solver).compiles > 0)
"""
    assert run_script(tmp_path, source) == "0 True\n"


def test_a_script_that_uses_numba_keeps_its_bytecode(tmp_path):
    (tmp_path / "numba.py").write_text("def njit(f): return f.__code__.co_code")
    source = "from numba import njit\n@njit\ndef f(n): return n\nprint(f)"
    assert run_script(tmp_path, source, *RUN) == run_script(tmp_path, source)


CALLS_OUT = "for _ in range(9000): callee(), callee(), callee()"
ADDS = "for i in range(90_000): total += i"


@pytest.mark.parametrize(
    "body", [f"{CALLS_OUT}\n {ADDS}", f"for _ in 'ab':\n  {CALLS_OUT}\n  {ADDS}"], ids=["later", "neighbour"]
)
def test_a_loop_that_would_lose_does_not_hold_back_another(no_debt, body):
    names = ", ".join(f"unused{number}=0" for number in range(30))
    start = "import functools\ncallee = functools.partial(lambda: 0)"
    module = module_of(f"{start}\ndef f({names}):\n total = 0\n {body}\n return total")
    for _ in range(2):
        assert module.f() in (4049955000, 2 * 4049955000)
        assert ophid.explain(module).osr_entries >= 1
    assert "integer arithmetic" in str(ophid.explain(module))


def test_memory_stays_flat():
    tools.run(sys.executable, Path(__file__).with_name("memory_use.py"), "50000", "20")
