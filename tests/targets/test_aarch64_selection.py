"""Expressions that selection folds into one instruction, and their near misses, against the interpreter.

Each becomes a function of three `i64`. Narrow operands are cut from those, so their registers hold junk.
"""

import ast
import itertools
import random

import pytest
from support.execution import Job, interpret, run_as_objects

from ophid.llvm.reader import read_module

INTEGER_TESTS = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_TESTS = [f"f{name}" for name in "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge".split()]
INTRINSICS = {"ctpop", "bswap", "ctlz", "cttz", "fshl", "fshr", "fmuladd", "fabs", "sqrt"}
EDGES = [
    0,
    1,
    -1,
    2,
    31,
    32,
    127,
    128,
    255,
    4095,
    -4096,
    2**15,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**63 - 1,
    -(2**63),
]
FLOATS = [0x0, -(2**63), 0x3FF0 << 48, -0x4008 << 48, 0x7FF0 << 48, 0x7FF8 << 48, 0x4059 << 48]
PRELUDE = "@table = internal global [40000 x i8] zeroinitializer, align 8\n"

# A template is repeated for each choice within `{|}`. `x`, `y` and `z` are the operands, and `W` their width.
ANY_WIDTH = [
    "{add|sub|and_|or_|xor|mul}(x, {0|1|-1|3|-7|9|-128|85|127})",
    "{add|sub|and_|or_|xor}(x, {shl|lshr|ashr}(y, {1|5|W - 1}))",
    "{add|and_|sub}({shl|ashr}(y, 3), x)",
    "{and_|or_|xor}(x, xor({y|shl(y, 2)}, -1))",
    "xor({x|lshr(x, 2)}, -1)",
    "sub(0, {x|shl(x, 2)|ashr(x, 2)})",
    "{add|sub}(x, mul(y, {z|5|6|8}))",
    "and_({lshr|shl}(x, {1|W - 2}), {7|14|127|-2})",
    "shl(and_(x, {7|127|6}), {0|2|W - 1})",
    "{lshr|ashr}(shl(x, {2|5}), {2|3|W - 1})",
    "{shl|lshr|ashr}(x, and_(y, {W - 1|3}))",
    "{fshl|fshr}(x, {x|y}, {3|z})",
    "{sdiv|udiv|srem|urem}(x, or_(lshr(y, 1), 1))",
    "{srem|urem|sdiv}(x, {2|16|7})",
    "{ctpop|ctlz|cttz}(x)",
    "{" + "|".join(INTEGER_TESTS) + "}(x, {y|0|-1|-100|load(y)})",
    "branch({eq|ne|slt|sle|sgt|sge|ugt}(x, {0|-1|y}))",
    "branch({eq|ne}(and_(x, {y|1|-128|6|5}), 0))",
    "{slt|ult|eq}({shl(x, 2)|7}, y)",
    "eq(x, sub(0, y))",
    "select({slt|ugt}(x, y), {x|0|1|-1|add(z, 1)|sub(0, z)}, {y|0|1|-1|add(y, 1)|sub(0, y)})",
    "add(z, zext(ult(x, y)))",
    "{sadd|uadd|ssub|usub|smul|umul}_overflows(x, {y|1|-1})",
    "branch({sadd|usub|smul|umul}_overflows(x, y))",
    "load(x, {0|8|-256|-257|255|4095|4096|16384|16385|-16384})",
]
WORDS = [
    "{add|sub|and_|or_|xor|mul|slt|ult}(x, {4095|4096|4097|-4096|16773120|16777216|-2147483648|1431655765})",
    "{add|sub|slt|ult}(x, {zext8|sext8|zext16|sext16}({y|load(y)}))",
    "{add|sub}(x, shl({zext8(y)|sext16(y)|and_(y, 255)}, {4|5}))",
    "{shl|lshr|ashr}({zext8|sext8|sext16}(x), {3|9|W - 1})",
    "{add|xor}(x, fshl(y, y, 7))",
    "or_(shl(x, 7), lshr(y, {W - 7|W - 8}))",
    "bswap(x)",
    "{add|slt}(x, {sload8|sload16|sload32}(y))",
    "{sitofp|uitofp}_{float|double}(x)",
    "fptosi(sitofp_{float|double}(ashr(x, 1)))",
    "fptoui(uitofp_{float|double}(and_(x, xor(lshr(-1, 8), -1))))",
    "branch({and_|or_}(slt(x, y), {" + "|".join(INTEGER_TESTS) + "}(z, {x|31})))",
    "select({and_|or_}({and_|or_}(ne(x, 0), ugt(y, z)), sle(y, 32)), x, z)",
    "{and_|or_|xor}(slt(x, y), xor(ult(y, z), -1))",
    "select(slt(x, y), ult(y, z), {0|-1})",
]
DOUBLEWORDS = [
    "{add|sub|sgt}(x, {zext32(y)|sext32(y)|shl(sext32(y), 3)|and_(y, 4294967295)})",
    "mul({sext32|zext32}(x), {sext32(y)|zext32(y)|-1000|2147483648|4294967296})",
    "add(z, mul({sext32|zext32}(x), {sext32|zext32}(y)))",
    "{shl|lshr|ashr}({zext32|sext32}(x), {2|31|32|40})",
    "{zext32|sext32}({add(x, y)|load(x)})",
    "branch(ne(and_(x, {4294967296|-9223372036854775808}), 0))",
]
FLOATING = [
    "{fadd|fsub|fmul|fdiv}(x, {y|0.0|1.5|100.0})",
    "{fneg|fabs|sqrt}({x|fmul(x, y)})",
    "fmuladd({x|fneg(x)}, {y|fneg(y)}, {z|fneg(z)})",
    "{" + "|".join(FLOAT_TESTS) + "}(x, {y|0.0})",
    "branch({" + "|".join(FLOAT_TESTS) + "}(x, y))",
    "select({" + "|".join(FLOAT_TESTS) + "}(x, y), z, y)",
    "load(x, {0|-8|4100})",
]
FAMILIES = {
    "i8": ANY_WIDTH,
    "i16": ANY_WIDTH,
    "i32": ANY_WIDTH + WORDS,
    "i64": ANY_WIDTH + WORDS + DOUBLEWORDS,
    "float": FLOATING,
    "double": FLOATING,
}


def expand(template):
    parts = template.replace("}", "{").split("{")
    return ["".join(choice) for choice in itertools.product(*(part.split("|") for part in parts))]


class FunctionText:
    """Values are pairs of a type and a spelling. A number takes the type of the operand beside it."""

    def __init__(self, name, type_, expression, declarations):
        self.type, self.declarations = type_, declarations
        self.is_float = type_[0] != "i"
        self.lines = [f"define i64 @{name}(i64 %x, i64 %y, i64 %z) {{"]
        result = self.value(ast.parse(expression, mode="eval").body)
        self.lines += [f"ret i64 {self.widen(result)[1]}", "}\n"]

    def emit(self, type_, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return type_, f"%v{len(self.lines) - 1}"

    def cast(self, op, value, type_):
        return value if value[0] == type_ else self.emit(type_, f"{op} {' '.join(value)} to {type_}")

    def widen(self, value):
        if value[0][0] == "i":
            return self.cast("zext", value, "i64")
        bits = self.cast("bitcast", self.cast("fpext", value, "double"), "i64")
        is_nan = self.emit("i1", f"fcmp uno {value[0]} {value[1]}, 0.0")
        return self.emit("i64", f"select i1 {is_nan[1]}, i64 1, i64 {bits[1]}")

    def value(self, node):
        if isinstance(node, ast.Call):
            args = [self.value(arg) for arg in node.args]
            typed = args[1:] if node.func.id == "select" else args
            type_ = next((type_ for type_, _ in typed if type_), self.type)
            return self.apply(node.func.id.rstrip("_"), type_, [(own or type_, text) for own, text in args])
        if not isinstance(node, ast.Name):
            return "", str(eval(ast.unparse(node), {"W": 0 if self.is_float else int(self.type[1:])}))
        if self.is_float:
            return self.cast("fptrunc", self.cast("bitcast", ("i64", f"%{node.id}"), "double"), self.type)
        return self.cast("trunc", ("i64", f"%{node.id}"), self.type)

    def call(self, name, result, args):
        name = f"@llvm.{name}." + {"float": "f32", "double": "f64"}.get(self.type, self.type)
        self.declarations[name] = f"declare {result} {name}({', '.join(type_ for type_, _ in args)})\n"
        return self.emit(result, f"call {result} {name}({', '.join(map(' '.join, args))})")

    def apply(self, name, type_, args):
        operands = f"{type_} {', '.join(text for _, text in args)}"
        if name in INTEGER_TESTS or name in FLOAT_TESTS:
            return self.emit(
                "i1", f"fcmp {name[1:]} {operands}" if self.is_float else f"icmp {name} {operands}"
            )
        if name in INTRINSICS:
            return self.call(name, type_, args + [("i1", "false")] * (name in ("ctlz", "cttz")))
        if name.endswith("_overflows"):
            pair = self.call(f"{name[:4]}.with.overflow", f"{{ {type_}, i1 }}", args)
            return self.emit("i1", f"extractvalue {' '.join(pair)}, 1")
        if name[1:4] == "ext":
            return self.cast(name[:4], self.cast("trunc", args[0], f"i{name[4:] or 1}"), self.type)
        if name.startswith("sload"):
            return self.cast(
                "sext", self.through_memory(self.cast("trunc", args[0], f"i{name[5:]}"), 0), type_
            )
        if name[1:6] == "itofp":
            return self.cast(name[:6], args[0], name[7:])
        if name.startswith("fpto"):
            return self.cast(name, args[0], self.type)
        if name == "select":
            return self.emit(type_, f"select {', '.join(map(' '.join, args))}")
        if name == "branch":
            self.lines += [f"br i1 {args[0][1]}, label %yes, label %no", "yes:"]
            self.lines += ["store volatile i8 0, ptr @table", "ret i64 7", "no:"]
            return "i64", "9"
        if name == "load":
            return self.through_memory(args[0], args[1][1] if len(args) > 1 else 0)
        return self.emit(type_, f"{name} {operands}")

    def through_memory(self, value, offset):
        """The store is volatile, so that the load stays."""
        index = self.emit("i64", "and i64 %z, 8")[1]
        middle = self.emit("ptr", "getelementptr i8, ptr @table, i64 20000")[1]
        base = self.emit("ptr", f"getelementptr {value[0]}, ptr {middle}, i64 {index}")[1]
        pointer = self.emit("ptr", f"getelementptr i8, ptr {base}, i64 {offset}")[1]
        self.lines.append(f"store volatile {' '.join(value)}, ptr {pointer}, align 1")
        return self.emit(value[0], f"load {value[0]}, ptr {pointer}, align 1")


def family(type_):
    """A module, calls of its functions, and the expression of each call."""
    rng = random.Random(type_)
    pool = EDGES + [rng.getrandbits(64) for _ in range(8)] if type_[0] == "i" else FLOATS
    declarations, functions, calls, expressions = {}, [], [], []
    for number, expression in enumerate(each for template in FAMILIES[type_] for each in expand(template)):
        functions.append("\n".join(FunctionText(f"f{number}", type_, expression, declarations).lines))
        for attempt in range(6):
            x, y, z = rng.choices(pool, k=3)
            calls.append((f"f{number}", [x, x if attempt == 0 else y, z]))
            expressions.append(expression)
    return PRELUDE + "".join([*declarations.values(), *functions]), calls, expressions


@pytest.mark.parametrize("type_", FAMILIES)
def test_patterns(type_, tmp_path):
    text, calls, expressions = family(type_)
    expected = interpret(read_module(text), calls)
    assert not isinstance(expected[-1], str), expected[-1]
    (results,) = run_as_objects("aarch64", [Job(text, calls, level=0)], tmp_path)  # Each just as written.
    for expression, (_, args), found, wanted in zip(expressions, calls, results, expected, strict=True):
        assert found == wanted, f"{expression} of {args}"
