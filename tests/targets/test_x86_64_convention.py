"""Unusual signatures, called in both directions between our code and LLVM's."""

import pytest
from support import tools

from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

FIVE = ["i64 0"] * 5
EIGHT_FLOATS = ["double 0.0"] * 8
WIDE = f"i128 {(7 << 64) + 9}"
# Each is a call's arguments. The callee returns the last, which the caller compares as bytes.
CALLS = [
    [*FIVE[:4], WIDE],
    [*FIVE, WIDE],
    [*FIVE, WIDE, "i64 3"],
    [*FIVE, "i64 1", "i64 2", WIDE],
    [*FIVE, "[2 x i64] [i64 1, i64 2]"],
    [*FIVE, "{i64,i64,i64} {i64 1, i64 2, i64 3}"],
    ["[4 x i64] [i64 1, i64 2, i64 3, i64 4]"],
    ["{double,i64,double} {double 1.0, i64 2, double 3.0}"],
    ["[5 x double] [double 1.0, double 2.0, double 3.0, double 4.0, double 5.0]"],
    [*EIGHT_FLOATS, "float 1.0", "<2 x float> <float 2.0, float 3.0>"],
    [*EIGHT_FLOATS, "<2 x float> <float 2.0, float 3.0>", "double 4.0"],
]


def type_of(argument):
    ends = [argument.find(mark) + 1 for mark in "]}>" if mark in argument]
    return argument[: min(ends, default=argument.index(" "))]


def sources():
    callees, callers, checks = [], ["declare i32 @memcmp(ptr, ptr, i64)"], []
    for number, call in enumerate(CALLS):
        types = [type_of(argument) for argument in call]
        t = types[-1]
        head = f"{t} @echo{number}({', '.join(types)} %last)"
        callees.append(f"define {head} {{\nret {t} %last\n}}")
        callers.append(f"""declare {head}
            @wanted{number} = global {call[-1]}
            @got{number} = global {t} zeroinitializer
            define i32 @differs{number}() {{
              %r = call {t} @echo{number}({", ".join(call)})
              store {t} %r, ptr @got{number}
              %size = ptrtoint ptr getelementptr ({t}, ptr null, i64 1) to i64
              %order = call i32 @memcmp(ptr @wanted{number}, ptr @got{number}, i64 %size)
              ret i32 %order
            }}""")
        checks.append(f'int differs{number}(void); printf("%d ", differs{number}());')
    return "\n".join(callees), "\n".join(callers), f"#include <stdio.h>\nint main() {{ {' '.join(checks)} }}"


@pytest.mark.parametrize("we_call", [True, False])
def test_calls_agree_with_llvm(we_call, tmp_path):
    callees, callers, main = sources()
    ours, theirs = (callers, callees) if we_call else (callees, callers)
    by_llvm = tmp_path / "llvm.o"
    clang = [tools.clang(22), "--target=x86_64-linux-gnu", "-fPIC", "-c", "-x", "ir", "-"]
    tools.run(*clang, "-o", by_llvm, input=theirs)
    by_us = compile_object(read_module(ours), find_target("x86_64"), Options(verify=True))
    assert tools.link_and_run("x86_64", [main, by_llvm, by_us], tmp_path).stdout == "0 " * len(CALLS)
