"""The first tier: counting copies, and the way from them to compiled code."""

import array
import dis
import gc
import marshal
import sys
import traceback
import types
import weakref

import pytest
from support.library_code import code_objects, compile_module

import ophid
from ophid.python.runtime import counters, policy


def define(source, **namespace):
    exec(compile(source, "<test>", "exec"), namespace)
    return namespace["f"]


def without_checks(code, constant_count):
    """The handlers, and each instruction with its position and its target."""
    kept, indices, is_check = [], {}, False
    for each in dis.get_instructions(code):
        indices[each.offset] = len(kept)
        is_check = is_check or (each.opname == "LOAD_CONST" and each.arg == constant_count)
        if not is_check and each.opname != "EXTENDED_ARG":
            kept.append(each)
        is_check = is_check and each.opname != "POP_TOP"
    indices[len(code.co_code)] = len(kept)
    if kept[-2].opname == "UNARY_NEGATIVE" and kept[-2].positions.lineno is None:
        del kept[-2:]
    handlers = [
        (indices[each.start], indices[each.end], indices[each.target], each.depth, each.lasti)
        for each in dis.Bytecode(code).exception_entries
    ]
    return handlers, [
        (each.opname, indices[each.argval] if each.opcode in dis.hasjrel else each.arg, each.positions)
        for each in kept
    ]


@pytest.mark.parametrize("name", ["difflib", "tomllib._parser", "re._parser"])
def test_a_copy_is_the_original_with_checks(name):
    original = compile_module(name)
    copy, compared = counters.counting_copy(original, policy.NAMED, None), 0
    for before, after in zip(code_objects(original), code_objects(copy), strict=True):
        if counters.counter_of(after):
            count = len(before.co_consts)
            assert without_checks(after, count) == without_checks(before, count), before
            compared += 1
    assert compared > 30


def test_jumps_and_constants_that_outgrow_a_byte():
    for size in range(30, 130, 3):
        body = "".join(f"   t = {1000 + k}; u = {2000 + k}; v = {3000 + k}\n" for k in range(size))
        source = (
            f"def f(n):\n for i in range(n):\n  for j in range(i):\n{body}  if i == 2: break\n return t, i"
        )
        f = define(source)
        original, count = f.__code__, len(f.__code__.co_consts)
        assert ophid.jit(f)(9) == (999 + size, 2)
        assert without_checks(f.__code__, count) == without_checks(original, count)


LOOPS = {
    "range": "for x in range(len(xs))",
    "stepped": "for x in range(2 * len(xs), 0, -2)",
    "list": "for x in xs",
    "tuple": "for x in t",
    "bytes": "for x in b",
    "array": "for x in a",
    "reversed": "for x in reversed(xs)",
    "enumerate": "for x, _ in enumerate(xs)",
    "zip": "for x, _ in zip(xs, t)",
}


@pytest.mark.parametrize("name", LOOPS)
def test_one_long_call_reaches_a_loop_with_no_generic_step(name, monkeypatch):
    from ophid.python import compiler

    source = f"def f(xs, t, b, a):\n total = 0\n {LOOPS[name]}:\n  total += x\n return total"
    xs, generic, translate = [i % 256 for i in range(3000)], [], compiler.translate
    arguments = xs, tuple(xs), bytes(xs), array.array("i", xs)

    def spy(*args):
        unit = translate(*args)
        values = [value for block in unit.root.fn.blocks for value in block.instructions()]
        generic.extend(value for value in values if value.op.name == "open_call")
        return unit

    monkeypatch.setattr(compiler, "translate", spy)
    f = define(source)
    original, counts = f.__code__, [sys.getrefcount(each) for each in arguments]
    assert ophid.jit(f)(*arguments) == define(source)(*arguments)
    assert (ophid.explain(f).osr_entries > 0, generic) == (True, [])
    assert f.__code__ is original
    assert [sys.getrefcount(each) for each in arguments] == counts


def test_the_frame_that_waits_is_never_seen():
    source = """
def f(n, log):
    kept = Thing()
    weak = weakref.ref(kept)
    try:
        with open(os.devnull) as file:
            for word in "ab":
                for i in range(n):
                    count = lambda: i
                log.append([(each.name, each.lineno) for each in traceback.extract_stack()[-2:]])
                log.append(depth())
            del kept
            log.append(weak())
            1 / 0
    finally:
        log.append((file.closed, count()))
"""

    def depth():
        try:
            return depth() + 1
        except RecursionError:
            return 0

    def outcome(mark):
        thing, log = type("Thing", (), {}), []
        f = define(
            source, os=__import__("os"), traceback=traceback, weakref=weakref, Thing=thing, depth=depth
        )
        with pytest.raises(ZeroDivisionError) as caught:
            mark(f)(600, log)
        assert counters.counter_of(f.__code__) is None
        return log, [(each.name, each.lineno) for each in traceback.extract_tb(caught.tb)]

    assert outcome(ophid.jit) == outcome(lambda f: f)


def test_a_loop_that_cannot_move_stays_where_it_is():
    f = define(
        "def f(n):\n t = 0\n try:\n  with open('/'): pass\n except OSError:\n"
        "  for i in range(n): t += i\n  raise KeyError(t)"
    )
    with pytest.raises(KeyError, match="12497500"):
        ophid.jit(f)(5000)
    code = compile("t = 0\nfor i in range(30000): t += i", "<test>", "exec")
    globals_, locals_ = {}, {}
    exec(counters.script_copy(code, policy.SCRIPTED), globals_, locals_)
    assert (locals_["t"], "t" in globals_) == (449985000, False)


def test_closures_of_a_cold_function_get_hot_together():
    f = ophid.jit(define("def f(k):\n return lambda n: n * k"))
    closures = [f(k) for k in range(3)]
    assert sum(each(n) for n in range(1000) for each in closures) == 3 * 499500
    assert [ophid.explain(each).compiles for each in [f, *closures]] == [0, 1, 1, 1]


@pytest.mark.parametrize("install", [sys.settrace, sys.setprofile])
def test_a_tracer_or_a_profiler_sees_the_same_events(install):
    source = "def f(n):\n while n:\n  n -= 1\n  for i in range(2): pass\n  if n: continue\n return n"

    def events_of(f):
        events = []

        def record(frame, event, argument):
            events.append((frame.f_code.co_name, event, frame.f_lineno))
            return record

        gc.collect()  # Or else the tracer might see weak references die.
        gc.disable()
        install(record)
        try:
            f(500)
        finally:
            install(None)
            gc.enable()
        return events

    assert events_of(ophid.jit(define(source))) == events_of(define(source))


def test_recursion_stops_at_the_same_depth():
    def depth_of(f):
        reached = [0]
        with pytest.raises(RecursionError):
            f(reached)
        return reached[0]

    source = "def f(reached):\n reached[0] += 1\n f(reached)"
    assert depth_of(ophid.jit(define(source))) == depth_of(define(source))


def test_the_methods_that_a_class_wraps_are_compiled_too():
    class Base:
        @ophid.jit(threshold=3)
        def __class_getitem__(cls, item):
            return item + 1

    assert [Base[n] for n in range(20)] == list(range(1, 21))
    assert ophid.explain(Base.__class_getitem__).compiles == 1


def test_a_copy_can_be_marshalled():
    f = ophid.jit(define("def f(n):\n while n > 3: n -= 2\n return n"))
    assert types.FunctionType(marshal.loads(marshal.dumps(f.__code__)), {})(9000) == 2


EDITS = {
    "constant": lambda code: code.replace(co_consts=tuple(7 if c == 1000 else c for c in code.co_consts)),
    "one more constant": lambda code: code.replace(co_consts=(*code.co_consts, "spare")),
    "name": lambda code: code.replace(co_name="other"),
}


@pytest.mark.parametrize("is_marked_again", [False, True])
@pytest.mark.parametrize("name", EDITS)
def test_an_edited_copy_never_turns_into_the_original(name, is_marked_again):
    def results(mark):
        f = mark(define("def f(i):\n return i + 1000, sys._getframe().f_code.co_name", sys=sys))
        f.__code__ = EDITS[name](f.__code__)
        return list(map(mark(f) if is_marked_again else f, range(3000)))

    assert results(ophid.jit) == results(lambda f: f)
