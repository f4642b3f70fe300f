"""The layout table, judged by CPython's headers, and what happens where it is wrong."""

import subprocess
import sys
import sysconfig
import warnings

import pytest

from ophid.python.cpython import layout, selftest, support

# What the self-test cannot see by reading.
FIELDS = {
    "FUNCTION_VERSION": "PyFunctionObject, func_version",
    "FRAME_NAMESPACE": "_PyInterpreterFrame, f_locals",
    "FRAME_STACK_TOP": f"_PyInterpreterFrame, {'stackpointer' if layout.HAS_TAGGED_SLOTS else 'stacktop'}",
    "FRAME_OWNER": "_PyInterpreterFrame, owner",
    "FRAME_OBJECT_BACK": "PyFrameObject, f_back",
    "FRAME_OBJECT_TRACE": "PyFrameObject, f_trace",
    "THREAD_BREAKER": "PyThreadState, eval_breaker",
    "THREAD_C_DEPTH_LEFT": "PyThreadState, c_recursion_remaining",
    "THREAD_TRACING": "PyThreadState, tracing",
    "THREAD_PROFILE_FUNCTION": "PyThreadState, c_profilefunc",
    "THREAD_TRACE_FUNCTION": "PyThreadState, c_tracefunc",
    "THREAD_EXCEPTION": f"PyThreadState, {'curexc_type' if layout.MINOR == 11 else 'current_exception'}",
    "INTERPRETER_BREAKER": "PyInterpreterState, ceval.eval_breaker",
}


def test_the_headers_agree():
    headers = ["frame", "interp", *["interpframe"] * layout.HAS_TAGGED_SLOTS]
    lines = ["#define Py_BUILD_CORE 1", "#include <Python.h>", "#include <stddef.h>"]
    lines += [f"#include <internal/pycore_{header}.h>" for header in headers]
    for name, field in FIELDS.items():
        if getattr(layout, name) != layout.ABSENT:
            lines.append(f'_Static_assert(offsetof({field}) == {getattr(layout, name)}, "{name}");')
    lines.append(f'_Static_assert(FRAME_OWNED_BY_FRAME_OBJECT == {layout.OWNED_BY_FRAME_OBJECT}, "owner");')
    command = ["gcc", "-fsyntax-only", "-xc", "-", "-I", sysconfig.get_path("include")]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def test_this_interpreter_is_supported():
    assert support.why_unsupported() == ""


@pytest.mark.parametrize(
    "name, part",
    [
        ("INT_DIGITS", "numbers"),
        ("TUPLE_ITEMS", "sequences"),
        ("RANGE_ITERATOR_STEP", "iterators"),
        ("FUNCTION_VECTORCALL", "functions"),
        ("FRAME_PREVIOUS", "frames"),
        ("FRAME_SLOTS", "frames"),
        ("THREAD_DEPTH_LEFT", "threads"),
        ("THREAD_DATA_STACK_TOP", "threads"),
    ],
)
def test_a_field_that_has_moved_is_noticed(monkeypatch, name, part):
    monkeypatch.setattr(layout, name, getattr(layout, name) + 8)
    assert selftest.find_mismatch() == part


@pytest.fixture
def forgetful():
    def forget():
        support.is_supported.cache_clear()
        support.why_unsupported.cache_clear()

    forget()
    yield
    forget()


@pytest.mark.parametrize(
    "owner, name, value, words",
    [
        (sys, "abiflags", "t", "free-threaded"),
        (sys, "gettotalrefcount", int, "debug build"),
        (layout, "MINOR", 16, "needs CPython 3.11 to 3.15"),
        (layout, "CELL_CONTENTS", 8, "lays out its functions"),
    ],
)
def test_an_unknown_build_warns_once(forgetful, monkeypatch, owner, name, value, words):
    with monkeypatch.context() as patch, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        patch.setattr(owner, name, value, raising=False)
        assert not support.is_supported() and not support.is_supported()
    assert len(caught) == 1 and words in str(caught[0].message)
