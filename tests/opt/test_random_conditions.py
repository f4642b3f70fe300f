"""Random loops, branches and guards that compare a few small integers again and again, close to overflow."""

import random

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.ir.bits import wrap
from ophid.ir.interpreter import Interpreter
from ophid.llvm.reader import read_module
from ophid.opt import phi_combining, ranges

TESTS = "eq ne slt slt slt sle sgt sgt sge ult ult ule ugt uge".split()
NUMBERS = [0, 0, 0, 1, 1, -1, -1, 2, 3, 7, 100, 126, 127, -127, -128]
VARIABLES = ["%a", "%b", "%c"]
PRELUDE = """
declare ptr @ophid.state(i64, ...)
declare i8 @ophid.guard.i8(i1, ptr, ptr, i64, i8)
@cells = global [2 x i8] [i8 3, i8 -9]
@other = global [2 x i8] [i8 5, i8 77]
define i64 @leave(i64 %exit, ptr %cells) {
  %hash = load i64, ptr %cells
  %result = xor i64 %hash, %exit
  ret i64 %result
}
"""


class Program:
    def __init__(self, rng):
        self.rng, self.lines, self.declarations, self.count = rng, [], {}, 0
        for name in VARIABLES:
            self.lines += [f"{name} = alloca i8", f"store i8 {name}0, ptr {name}"]
        for name, start in [("%hash", 0), ("%fuel", 9)]:
            self.lines += [f"{name} = alloca i64", f"store i64 {start}, ptr {name}"]
        self.statements(3)
        for name in VARIABLES:
            self.observe(self.read(name))
        self.lines.append(f"ret i64 {self.emit('load i64, ptr %hash')}")
        heading = "define i64 @f(i8 %a0, i8 %b0, i8 %c0) {"
        self.text = "\n".join([PRELUDE, heading, *self.lines, "}", *self.declarations])

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def emit(self, instruction):
        name = self.fresh()
        self.lines.append(f"%{name} = {instruction}")
        return f"%{name}"

    def read(self, name=None):
        return self.emit(f"load i8, ptr {name or self.rng.choice(VARIABLES)}")

    def operand(self):
        return self.rng.choice(NUMBERS) if self.rng.random() < 0.45 else self.read()

    def call(self, result, name, left, right):
        self.declarations[f"declare {result} @llvm.{name}.i8(i8, i8)"] = None
        return self.emit(f"call {result} @llvm.{name}.i8(i8 {left}, i8 {right})")

    def observe(self, value):
        scaled = self.emit(f"mul i64 {self.emit('load i64, ptr %hash')}, 263")
        wide = self.emit(f"{self.rng.choice(['zext', 'sext'])} i8 {value} to i64")
        self.lines.append(f"store i64 {self.emit(f'add i64 {scaled}, {wide}')}, ptr %hash")

    def guard(self, test, value):
        state = self.emit(f"call ptr (i64, ...) @ophid.state(i64 0, i64 {self.emit('load i64, ptr %hash')})")
        return self.emit(
            f"call i8 @ophid.guard.i8(i1 {test}, ptr {state}, ptr @leave, i64 {self.count}, i8 {value})"
        )

    def arithmetic(self, kind, left, right):
        if kind in ("sadd", "ssub", "smul", "uadd", "usub", "umul"):
            pair = self.call("{i8, i1}", f"{kind}.with.overflow", left, right)
            result, overflows = [self.emit(f"extractvalue {{i8, i1}} {pair}, {index}") for index in range(2)]
            guarded = self.guard(self.emit(f"xor i1 {overflows}, true"), result)
            return self.rng.choice([result, guarded])
        if kind in ("smin", "smax", "umin", "umax"):
            return self.call("i8", kind, left, right)
        if kind in ("sdiv", "srem", "udiv", "urem"):
            right = self.guard(self.emit(f"icmp sgt i8 {right}, 0"), right)
        elif kind in ("shl", "lshr", "ashr"):
            right = self.emit(f"and i8 {right}, 7")
        elif kind == "select":
            return self.emit(f"select i1 {self.test()}, i8 {left}, i8 {right}")
        elif kind == "load":
            index = self.emit(f"and i8 {left}, 1")
            address = self.emit(f"getelementptr i8, ptr {self.rng.choice(['@cells', '@other'])}, i8 {index}")
            value = self.emit(f"load i8, ptr {address}")
            if self.rng.random() < 0.3:
                self.lines.append(f"store i8 {right}, ptr {address}")
            return value
        return self.emit(f"{kind} i8 {left}, {right}")

    def kind(self):
        rare = "mul and or xor shl lshr ashr sdiv srem udiv urem smin smax umin umax smul uadd usub umul"
        return self.rng.choice(rare.split() + ["add", "sub", "sadd", "ssub", "select", "load"] * 3)

    def term(self):
        if self.rng.random() < 0.7:
            return self.read()
        return self.arithmetic(self.rng.choice(["add", "sadd"]), self.read(), self.rng.choice([1, -1, 2]))

    def test(self):
        rng = self.rng
        if rng.random() < 0.15:
            form = rng.choice(["and i1 {}, {}", "or i1 {}, {}", "select i1 {}, i1 {}, i1 false"])
            return self.emit(form.format(self.test(), self.test()))
        return self.emit(
            f"icmp {rng.choice(TESTS)} i8 {self.term()}, {rng.choice([self.operand, self.term])()}"
        )

    def assign(self, name, value):
        self.lines.append(f"store i8 {value}, ptr {name}")

    def statements(self, depth):
        rng = self.rng
        for _ in range(rng.randint(1, 3)):
            kind, name = rng.randrange(10 if depth else 5), rng.choice(VARIABLES)
            if kind == 0:
                self.assign(name, self.arithmetic(self.kind(), self.read(), self.operand()))
            elif kind == 1:
                self.observe(self.arithmetic(self.kind(), self.read(), self.operand()))
            elif kind <= 3:
                self.observe(self.emit(f"zext i1 {self.test()} to i8"))
            elif kind == 4:
                self.assign(
                    name, self.guard(self.test(), self.read(name)) if rng.random() < 0.3 else self.operand()
                )
            elif kind <= 7:
                self.branch(name, depth - 1)
            else:
                self.loop(name, depth - 1)

    def branch(self, name, depth):
        rng = self.rng
        second, yes, no, join = [self.fresh() for _ in range(4)]
        kind, shared, are_alike = self.kind(), self.operand(), rng.random() < 0.4
        shape = rng.random()
        if shape < 0.15:
            cases = zip(rng.sample([0, 1, -1, 2], 2), [yes, rng.choice([yes, no, join])], strict=True)
            table = " ".join(f"i8 {number}, label %{label}" for number, label in cases)
            self.lines.append(f"switch i8 {self.read()}, label %{no} [{table}]")
        elif shape < 0.35:
            for targets in ([second, no], [yes, no]):
                test = self.emit(f"icmp {rng.choice(TESTS[2:9])} i8 {self.read(name)}, {rng.choice(NUMBERS)}")
                self.lines.append("br i1 {}, label %{}, label %{}".format(test, *rng.sample(targets, 2)))
                self.lines += [f"{second}:"] * (second in targets)
        else:
            self.lines.append(f"br i1 {self.test()}, label %{yes}, label %{no}")
        for label in (yes, no):
            self.lines.append(f"{label}:")
            self.statements(depth)
            if are_alike:
                self.assign(
                    name,
                    self.arithmetic(kind, self.read(), shared) if rng.random() < 0.8 else rng.choice(NUMBERS),
                )
            self.lines.append(f"br label %{join}")
        self.lines.append(f"{join}:")

    def loop(self, name, depth):
        rng = self.rng
        header, body, latch, done = [self.fresh() for _ in range(4)]
        self.assign(name, self.operand())
        self.lines += [f"br label %{header}", f"{header}:"]
        test = self.emit(f"icmp {rng.choice(TESTS)} i8 {self.read(name)}, {self.operand()}")
        self.lines += [f"br i1 {test}, label %{body}, label %{done}", f"{body}:"]
        self.statements(depth)
        self.assign(
            name,
            self.arithmetic(rng.choice(["add", "sadd"]), self.read(name), rng.choice([1, 1, -1, -1, 2, 50])),
        )
        fuel = self.emit(f"add i64 {self.emit('load i64, ptr %fuel')}, -1")
        self.lines += [f"store i64 {fuel}, ptr %fuel", f"br label %{latch}", f"{latch}:"]
        self.lines += [
            f"br i1 {self.emit(f'icmp sgt i64 {fuel}, 0')}, label %{header}, label %{done}",
            f"{done}:",
        ]


class Chain(Program):
    """`a` is tested against `b`, `b` against `c`, and then `a` against `c` in every way."""

    def statements(self, depth):
        rng = self.rng
        for left, right in [("%a", "%b"), ("%b", "%c")]:
            test = rng.choice(["slt", "sle", "sle", "eq", "ult", "ule"])
            self.guard(self.emit(f"icmp {test} i8 {self.near(left)}, {self.near(right)}"), 0)
        if rng.random() < 0.5:
            self.guard(self.emit(f"icmp sge i8 {self.read(rng.choice(VARIABLES))}, 0"), 0)
        left, right = self.near("%a"), self.near("%c")
        for test in ["slt", "sle", "ult", "ule", "eq"]:
            self.observe(self.emit(f"zext i1 {self.emit(f'icmp {test} i8 {left}, {right}')} to i8"))

    def near(self, name):
        if self.rng.random() < 0.6:
            return self.read(name)
        kind = self.rng.choice(["sadd", "sadd", "ssub", "add", "smin"])
        return self.arithmetic(kind, self.read(name), self.rng.choice([1, -1]))


def test_chains_of_compares_are_not_off_by_one():
    for seed in range(100):
        rng = random.Random(seed)
        module = read_module(Chain(rng).text)
        inputs = [[wrap(centre + rng.randint(-1, 1), 8) for _ in range(3)] for centre in [0, 5, 127] * 10]
        expected = [Interpreter(module).call("f", each) for each in inputs]
        optimize_module(module, Options(passes=["slots", "ranges"]))
        assert [Interpreter(module).call("f", each) for each in inputs] == expected, seed


def check(seed):
    """Returns the steps that were taken."""
    rng = random.Random(seed)
    module = read_module(Program(rng).text)
    inputs = [rng.choices(NUMBERS, k=3) for _ in range(12)]
    expected = [Interpreter(module).call("f", each) for each in inputs]
    passes = ["slots", "simplify", "cfg", "ranges", "merges", "simplify", "ranges"] if seed % 4 else None
    options = Options(passes=passes, stats=True, verify=True)
    optimize_module(module, options)
    assert [Interpreter(module).call("f", each) for each in inputs] == expected, seed
    return set(options.tally.counts)


def test_results_are_unchanged():
    taken = set().union(*map(check, range(120)))
    too_rare = {"mirror_phi", "narrow_division", "narrow_phi", "pointer_phi"}
    assert taken >= {*ranges.RULES, *phi_combining.RULES, "join_tests"} - too_rare
