"""Calls between our code and llc's, with shapes that C alone does not produce."""

import itertools
import re

import pytest
from support import tools

from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

TRIPLE = 'target triple = "aarch64-unknown-linux-gnu"\n'
SIGNATURES = [
    ["[8 x double]", "[3 x float]", "float", "float"],
    ["[6 x double]", "[3 x float] alignstack(8)", "float", "i8"],
    ["[8 x double]", "float", "[2 x double] alignstack(16)", "[1 x float]", "{float, float}"],
    ["[7 x i64]", "[2 x i64]", "i32"],
    ["[8 x i64]", "i8", "[2 x i64] alignstack(16)", "i16", "i128", "i8"],
    ["i32", "i128", "{i32, float, i8}", "[2 x i32]", "i32", "[3 x i8]", "i8"],
    ["[7 x i64]", "i128", "i64"],
    ["i64", "[1 x i128]", "{i8, i128}", "i64"],
    ["[7 x i64]", "{i64, i64}", "i8"],
    ["[7 x double]", "[2 x {float, float}]", "[2 x {float, i32}]", "[2 x [2 x double]]"],
]
RESULTS = ["[8 x i64]", "[9 x i64]", "[4 x float]", "[9 x double]", "{i32, i128, float, i8}", "i128"]


def leaves(type_):
    """The path to each scalar of a type, and its type."""
    if array := re.fullmatch(r"\[(\d+) x (.*)\]", type_):
        members = [array[2]] * int(array[1])
    elif type_[0] == "{":
        members = type_[1:-1].split(", ")
    else:
        return [("", type_)]
    return [(f", {index}{path}", leaf) for index, each in enumerate(members) for path, leaf in leaves(each)]


class Body:
    """Gives the scalars the values 1, 2, 3 … in order, or checks that they have them."""

    def __init__(self):
        self.lines, self.numbers = [], itertools.count(1)

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}\n")
        return f"%v{len(self.lines) - 1}"

    def next(self, leaf):
        number = next(self.numbers)
        return f"{number * (2**64 + 1) if leaf == 'i128' else number}{'' if leaf[0] == 'i' else '.0'}"

    def make(self, type_):
        value = "undef"
        for path, leaf in leaves(type_):
            scalar = self.next(leaf)
            value = self.emit(f"insertvalue {type_} {value}, {leaf} {scalar}{path}") if path else scalar
        return value

    def check(self, type_, value, right):
        for path, leaf in leaves(type_):
            scalar = self.emit(f"extractvalue {type_} {value}{path}") if path else value
            same = self.emit(
                f"{'icmp eq' if leaf[0] == 'i' else 'fcmp oeq'} {leaf} {scalar}, {self.next(leaf)}"
            )
            right = self.emit(f"and i1 {right}, {same}")
        return right

    def returning(self, head, result):
        return f"define {head} {{\n{''.join(self.lines)}ret {result}\n}}\n"


def sides():
    callers, callees = TRIPLE, TRIPLE
    for number, params in enumerate(SIGNATURES):
        types = [param.split(" alignstack")[0] for param in params]
        body, right = Body(), "true"
        for index, type_ in enumerate(types):
            right = body.check(type_, f"%p{index}", right)
        head = f"i1 @take{number}({', '.join(f'{param} %p{index}' for index, param in enumerate(params))})"
        callees += body.returning(head, f"i1 {right}")
        body = Body()
        args = ", ".join(f"{param} {body.make(type_)}" for param, type_ in zip(params, types, strict=True))
        right = body.emit(f"call i1 @take{number}({args})")
        callers += f"declare {head}\n" + body.returning(f"i1 @test{number}()", f"i1 {right}")
    for number, type_ in enumerate(RESULTS, len(SIGNATURES)):
        body, head = Body(), f"{type_} @give{number}()"
        callees += body.returning(head, f"{type_} {body.make(type_)}")
        body = Body()
        right = body.check(type_, body.emit(f"call {head}"), "true")
        callers += f"declare {head}\n" + body.returning(f"i1 @test{number}()", f"i1 {right}")
    return callers, callees


@pytest.mark.parametrize("ours", [0, 1], ids=["we call", "llc calls"])
def test_calls_agree_with_llc(ours, tmp_path):
    texts, theirs = sides(), tmp_path / "theirs.o"
    tools.run(
        tools.find("llc-19"), "-filetype=obj", "-relocation-model=pic", "-o", theirs, input=texts[1 - ours]
    )
    compiled = compile_object(read_module(texts[ours]), find_target("aarch64"), Options(verify=True))
    cases = SIGNATURES + RESULTS
    calls = "".join(f'int test{n}(void); printf("%d", test{n}() & 1);' for n in range(len(cases)))
    main = f"#include <stdio.h>\nint main(void) {{ {calls} }}"
    output = tools.link_and_run("aarch64", [main, compiled, theirs], tmp_path).stdout
    assert [case for case, right in zip(cases, output, strict=True) if right != "1"] == []
