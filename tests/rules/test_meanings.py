"""What the folder and the proofs take on trust: the opcode table's `means`, and `possible_bits`."""

import itertools
import random

import pytest
from support import tools

from ophid.analysis.possible_bits import possible_bits
from ophid.ir import ops
from ophid.ir.bits import wrap
from ophid.ir.fold import fold, fold_checked
from ophid.ir.types import I1, I8, I16, I32, I64
from ophid.llvm.reader import read_module

INTRINSICS = {
    **dict.fromkeys(["smin", "smax", "umin", "umax"], "{t} {a}, {t} {b}"),
    **dict.fromkeys(["abs", "ctlz", "cttz"], "{t} {a}, i1 false"),
    **dict.fromkeys(["ctpop", "bswap"], "{t} {a}"),
}


def scratch():
    return read_module("declare void @f()").symbols["f"]


def spell(op, type_, a, b, r):
    """LLVM's instructions that leave the result in `r`."""
    t, name = type_.name, op.name
    if op.traits & ops.COMPARES:
        return f"{r} = icmp {name} {t} {a}, {b}"
    if op.traits & ops.CHECKED:
        call = f"call {{{t}, i1}} @llvm.{name[:4]}.with.overflow.{t}({t} {a}, {t} {b})"
        return f"{r}.p = {call}\n{r} = extractvalue {{{t}, i1}} {r}.p, 1"
    if op is ops.ROTL:
        return f"{r} = call {t} @llvm.fshl.{t}({t} {a}, {t} {a}, {t} {b})"
    if op in (ops.SMULH, ops.UMULH):
        return (
            f"{r}.a = {'sext' if op is ops.SMULH else 'zext'} {t} {a} to i128\n"
            f"{r}.b = {'sext' if op is ops.SMULH else 'zext'} {t} {b} to i128\n"
            f"{r}.p = mul i128 {r}.a, {r}.b\n"
            f"{r}.h = lshr i128 {r}.p, {type_.bits}\n{r} = trunc i128 {r}.h to {t}"
        )
    if name in INTRINSICS:
        return f"{r} = call {t} @llvm.{name}.{t}({INTRINSICS[name].format(t=t, a=a, b=b)})"
    return f"{r} = {name} {t} {a}, {b}"


@pytest.mark.parametrize("type_", [I1, I8, I16, I32, I64], ids=str)
def test_folding_agrees_with_lli(type_, tmp_path):
    fn, top = scratch(), 1 << type_.bits - 1
    edges = sorted({wrap(n, type_.bits) for n in (0, 1, -1, -7, type_.bits - 1, top, top - 1, 0x1234567890)})
    chosen = [op for op in ops.OPS if op.means and op.shape[0] in "IS" and "I2" not in op.shape]
    cases, lines = [], []
    for op, a, b in itertools.product(chosen, edges, edges):
        args = [fn.const(type_, a), fn.const(type_, b)][: len(op.shape.split()) - 2]
        if (len(args) == 1 and b != 0) or (op is ops.BSWAP and type_.bits < 16):
            continue
        if op.traits & ops.CHECKED:
            result = fold_checked(fn, op, *args, 1)
        else:
            result = fold(fn, op, I1 if op.traits & ops.COMPARES else type_, args, 0)
        if result is not None and result.op is ops.CONST:
            r = f"%r{len(cases)}"
            cases.append((op, a, b, result.imm))
            lines += [spell(op, type_, a, b, r), f"{r}.w = sext {result.type} {r} to i128"]
            lines += [
                f"{r}.n = trunc i128 {r}.w to i64",
                f"call i32 (ptr, ...) @printf(ptr @line, i64 {r}.n)",
            ]
    program = tmp_path / "edges.ll"
    head = '@line = constant [5 x i8] c"%ld\\0A\\00"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {'
    program.write_text("\n".join([head, *lines, "ret i32 0", "}"]))
    printed = tools.run(tools.lli(), program).stdout.split()
    assert {case[0] for case in cases} >= set(chosen) - {ops.BSWAP}
    assert [case for case, text in zip(cases, printed, strict=True) if case[3] != int(text)] == []


def test_no_value_has_an_impossible_bit():
    fn, rng = scratch(), random.Random(1)
    binary = [ops.ADD, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.LSHR, ops.ASHR, ops.UREM]

    def build(type_, depth):
        """A random expression, and the constant that it computes."""
        op = rng.choice([*binary, ops.ZEXT, ops.SEXT] if type_ is I16 else [*binary, ops.TRUNC])
        if depth == 0:
            number = fn.const(type_, rng.getrandbits(rng.randint(1, 16)))
            return rng.choice([number, fn.new_value(ops.PARAM, type_, [])]), number
        if op in binary:
            parts = [build(type_, depth - 1), build(type_, rng.randrange(depth))]
            if op.needs:
                parts[1] = (fn.const(type_, rng.randrange(1, type_.bits)),) * 2
        else:
            parts = [build(I8 if type_ is I16 else I16, depth - 1)]
        return fn.new_value(op, type_, [part[0] for part in parts]), fold(
            fn, op, type_, [part[1] for part in parts], 0
        )

    for _ in range(3000):
        value, number = build(rng.choice([I8, I16]), rng.randint(1, 3))
        assert number.imm & ~possible_bits(value) == 0
