"""What `ophid.jit` takes, and that a marked function is still the function that it was."""

import copy
import functools
import inspect
import itertools
import os
import pickle
import subprocess
import sys
import types

import pytest

import ophid
from ophid.python.api import script_function

eager = ophid.jit(threshold=3)


@eager
def documented(a, b=2):
    """Adds."""
    return a + b


def outcome(function, *args, **keywords):
    try:
        return function(*args, **keywords)
    except TypeError as error:
        return str(error)


def run_python(source, **environment):
    command = [sys.executable, "-c", source]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)


def test_it_is_still_a_function():
    assert [documented(n) for n in range(20)] == list(range(2, 22))
    assert ophid.explain(documented).compiles == 1
    assert inspect.isfunction(documented)
    assert (documented.__doc__, documented.__module__) == ("Adds.", __name__)
    assert str(inspect.signature(documented)) == "(a, b=2)"
    assert pickle.loads(pickle.dumps(documented)) is copy.deepcopy(documented) is documented
    assert vars(documented) == {}
    assert type(pickle.loads(pickle.dumps(vars(documented)))) is dict


def test_attributes_survive():
    def f():
        return 1

    f.before = 1
    assert eager(f) is f
    f.after = 2
    assert vars(functools.wraps(f)(lambda: 0)) == {"before": 1, "after": 2, "__wrapped__": f}
    f.__dict__ = replacement = {"new": 3}
    assert [f() for _ in range(9)] == [1] * 9
    assert f.__dict__ is replacement


@pytest.mark.parametrize(
    "parameters",
    [
        "",
        "a, b",
        "a, b=7",
        "a, /, b, c=8",
        "a=6, b=7, c=8",
        "a=6, /, b=7, *, c",
        "a, *rest, c=8",
        "a, /, **more",
        "*rest, **more",
        "*, c=8, b",
    ],
)
def test_arguments_bind_as_in_cpython(parameters):
    names = [name for name in ("a", "b", "c", "rest", "more") if name in parameters.replace("*", " ")]
    source = f"def f({parameters}): return [{', '.join(names)}]"
    plain, marked = {}, {}
    exec(source, plain)
    exec(source, marked)
    eager(marked["f"])
    for _ in range(9):  # So that it is compiled, if any of these fits.
        for count in range(4):
            outcome(marked["f"], *range(count))
    keyword_sets = [chosen for count in range(4) for chosen in itertools.permutations("abcd", count)]
    for count, chosen in itertools.product(range(4), keyword_sets):
        keywords = {name: name * 2 for name in chosen}
        assert outcome(marked["f"], *range(count), **keywords) == outcome(
            plain["f"], *range(count), **keywords
        )


@pytest.mark.filterwarnings("ignore:Assigning a code object")
def test_new_defaults_and_code_are_noticed():
    @eager
    def f(a=1, *, b=10):
        return a + b

    assert {f() for _ in range(20)} == {11}
    f.__defaults__, f.__kwdefaults__ = (2,), {"b": 20}
    assert f() == 22
    f.__code__ = (lambda a, *, b: a * b).__code__
    assert {f() for _ in range(20)} == {40}
    assert ophid.explain(f).compiles == 1
    f.__code__ = (lambda a, *, b: (yield b)).__code__
    assert list(f()) == [20]


def test_a_class_has_all_its_methods_marked():
    def foreign(self):
        return 0

    class Other:
        method = foreign

    @eager
    class Shape:
        other = Other

        def __init_subclass__(cls):
            cls.derived = True

        def method(self):
            return 1

        @staticmethod
        def static():
            return 2

        @classmethod
        def of_class(cls):
            return 3

        @property
        def size(self):
            return 4

        class Inner:
            def method(self):
                return 5

    class Square(Shape):
        pass

    members = [Shape().method, Shape.static, Shape.of_class, Shape.size, Shape.Inner]
    for _ in range(9):
        results = (
            Shape().method(),
            Shape.static(),
            Shape.of_class(),
            Shape.size.fget(0),
            Shape.Inner().method(),
        )
        assert (*results, Other().method()) == (1, 2, 3, 4, 5, 0)
    assert Square.derived
    assert [ophid.explain(member).compiles for member in members] == [1] * 5
    assert "has not been given to ophid.jit" in str(ophid.explain(foreign))


def test_a_module_has_only_its_own_functions_marked():
    module = types.ModuleType("sample")
    source = """
from functools import lru_cache
from textwrap import dedent
def f(n): return n + 1
@lru_cache(0)
def g(n): return n + 2
class C:
    def h(self, n): return n + 3
"""
    exec(source, vars(module))
    assert eager(module) is module
    assert sum(module.f(n) + module.g(n) + module.C().h(n) for n in range(10)) == 195
    assert ophid.explain(module).compiles == 3
    assert "has not been given" in str(ophid.explain(module.dedent))


def test_a_script_has_its_loops_and_definitions_compiled(monkeypatch):
    monkeypatch.setenv("OPHID_THRESHOLD", "20")
    source = """
def count(n):
    total = 0
    for i in range(n):
        total += i
    return total
class App:
    def run(self):
        return sum([i * i for i in range(100)]) + len([None for _ in range(3)])
    def loop(self):
        n = 0
        while n < 100:
            n += 1
        return n
total = count(100) + App().run() + App().loop()
for i in range(100):
    total += i
same = locals() is globals()
"""
    code, expected, namespace = compile(source, "<script>", "exec"), {}, {}
    exec(code, expected)
    script = script_function(code, namespace)
    script()
    assert namespace.keys() == expected.keys()
    assert (namespace["total"], namespace["same"]) == (expected["total"], True)
    for part in script, namespace["count"], namespace["App"].loop:
        assert ophid.explain(part).osr_entries >= 1


def test_what_cannot_be_compiled_is_explained():
    @eager
    def numbers():
        yield 1

    assert list(numbers()) == [1]
    assert "generator" in str(ophid.explain(numbers))
    assert eager(len) is len
    assert ophid.explain(len).compiles == 0


def test_misuse_is_refused(monkeypatch):
    with pytest.raises(ophid.Error, match="not int"):
        ophid.jit(5)
    for threshold in -1, 1.5, "9":
        with pytest.raises(ophid.Error, match="threshold"):
            ophid.jit(threshold=threshold)
    monkeypatch.setenv("OPHID_THRESHOLD", "soon")
    with pytest.raises(ophid.Error, match="OPHID_THRESHOLD"):
        ophid.jit(lambda: 0)


def test_it_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("OPHID_JIT", "0")
    f = eager(lambda n: n)
    assert sum(map(f, range(50))) == 1225
    assert type(f) is types.FunctionType
    assert ophid.explain(f).compiles == 0
    assert "OPHID_JIT" in str(ophid.explain(f))


def test_an_unknown_build_warns_once():
    source = """
import sys, warnings, ophid
from ophid.python.cpython import layout
layout.FUNCTION_CODE += 8
warnings.simplefilter("always")
f, g = ophid.jit(lambda: 1, threshold=1), ophid.jit(lambda: 2)
print(sum(f() + g() for _ in range(50)), "ophid.driver.compiler" in sys.modules, ophid.explain(f))
"""
    result = run_python(source)
    assert result.stderr.count("RuntimeWarning") == 1
    assert result.stdout.startswith("150 False")
    assert "unknown way" in result.stdout


def test_marked_functions_work_while_the_interpreter_shuts_down():
    source = """
import ophid, os
@ophid.jit(threshold=2)
def count(n):
    total = 0
    for i in range(n):
        total += i
    return total
class Last:
    def __del__(self, count=count, cold=ophid.jit(lambda: 7), write=os.write):
        write(1, b"%d %d" % (count(100), cold()))
last = Last()
count(50)
"""
    result = run_python(source)
    assert (result.stdout, result.stderr) == ("4950 7", "")
