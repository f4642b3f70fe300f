"""Random counted loops over arrays, with tests that are invariant or that single out the first trip."""

import random

from support.execution import Job, interpret, run_in_memory

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.llvm.reader import read_module
from ophid.opt import induction

CELLS = 8192  # Every index stays within half of this, either side of the middle.
PRELUDE = f"""
@cells = global [{CELLS} x i64] zeroinitializer
@divisor = global i64 7
declare ptr @ophid.state(i64, ...)
declare i64 @ophid.guard.i64(i1, ptr, ptr, i64, i64)
define internal i64 @handler(i64 %exit, ptr %state) {{
  %hash = load i64, ptr %state
  ret i64 %hash
}}
"""
MIDDLE = f"getelementptr (i64, ptr @cells, i64 {CELLS // 2})"
ELEMENTS = ["i8", "i32", "i64", "i64", "[3 x i8]", "[3 x i64]"]


class Program:
    """`f(a, b, c)` takes small numbers. Its variables are stack slots."""

    def __init__(self, rng):
        self.rng = rng
        self.lines = []
        self.slots = ["%hash = alloca i64", "store i64 1, ptr %hash"]
        self.count = 0
        self.type = rng.choice(["i32", "i32", "i64"])
        self.counters = []
        self.flag = ""
        for _ in range(rng.randint(1, 3)):
            self.loop()
        self.lines.append(f"ret i64 {self.emit('load i64, ptr %hash')}")
        params = ", ".join(f"{self.type} %{name}" for name in "abc")
        self.text = "\n".join([PRELUDE, f"define i64 @f({params}) {{", *self.slots, *self.lines, "}"])

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def emit(self, instruction):
        name = f"%{self.fresh()}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def variable(self, value):
        name = f"%{self.fresh()}"
        self.slots.append(f"{name} = alloca {self.type}")
        self.write(name, value)
        return name

    def read(self, name):
        return self.emit(f"load {self.type}, ptr {name}")

    def write(self, name, value):
        self.lines.append(f"store {self.type} {value}, ptr {name}")

    def invariant(self):
        return self.rng.choice(["%a", "%b", "%c", 0, 0, 1, 3, -2])

    def arithmetic(self, op, left, right):
        return self.emit(f"{op} {self.rng.choice(['nsw'] * 5 + [''])} {self.type} {left}, {right}")

    def widened(self, value):
        return value if self.type == "i64" else self.emit(f"sext i32 {value} to i64")

    def observe(self, value):
        scaled = self.emit(f"mul i64 {self.emit('load i64, ptr %hash')}, 31")
        self.lines.append(f"store i64 {self.emit(f'add i64 {scaled}, {value}')}, ptr %hash")

    def loop(self):
        rng, around = self.rng, (self.counters, self.flag)
        test, step = rng.choice(
            [("slt", 1), ("slt", 1), ("sgt", -1), ("sle", 1), ("slt", 2), ("ne", 1), ("ult", 1)]
        )
        start, limit = self.invariant(), self.invariant()
        if test in ("ne", "ult"):
            start, limit = rng.choice([0, 1]), self.arithmetic("add", limit, 7)
        steps = [step, *rng.choices([step, step, 3, "%c"], k=rng.choice([0, 0, 1, 2]))]
        counters = [self.variable(start), *[self.variable(self.invariant()) for _ in steps[1:]]]
        self.counters, self.flag = [*around[0][:1], *counters], self.variable(1)
        cursor = f"%{self.fresh()}"
        self.slots.append(f"{cursor} = alloca ptr")
        self.lines.append(f"store ptr {MIDDLE}, ptr {cursor}")
        header, body, done = self.fresh(), self.fresh(), self.fresh()
        first = body if test != "ne" and rng.random() < 0.2 else header
        self.lines += [f"br label %{first}", f"{header}:"]
        more = self.emit(f"icmp {test} {self.type} {self.read(counters[0])}, {limit}")
        self.lines += [f"br i1 {more}, label %{body}, label %{done}", f"{body}:"]
        if not around[0] and rng.random() < 0.2:
            self.loop()
        for _ in range(rng.randint(1, 3)):
            rng.choice([self.access] * 4 + [self.choice] * 2 + [self.switch, self.guard, self.divide])(done)
        if rng.random() < 0.3:
            self.advance(cursor)
        for counter, amount in zip(counters, steps, strict=True):
            self.write(counter, self.arithmetic("add", self.read(counter), amount))
        self.write(self.flag, 0)
        self.lines += [f"br label %{header}", f"{done}:"]
        if rng.random() < 0.3:
            self.observe(self.widened(self.read(rng.choice(counters))))
        self.counters, self.flag = around

    def access(self, _):
        rng = self.rng
        index = self.read(rng.choice(self.counters))
        for op in rng.sample(["add", "sub", "mul"], rng.randint(0, 2)):
            index = self.arithmetic(op, *rng.sample([index, self.invariant()], 2))
        address = self.emit(f"getelementptr {rng.choice(ELEMENTS)}, ptr {MIDDLE}, i64 {self.widened(index)}")
        if rng.random() < 0.6:
            self.lines.append(f"store i64 {self.emit('load i64, ptr %hash')}, ptr {address}, align 1")
            address = self.emit(f"getelementptr i8, ptr {address}, i64 {rng.choice([-3, 1, 8])}")
        self.observe(self.emit(f"load i64, ptr {address}, align 1"))

    def advance(self, cursor):
        pointer = self.emit(f"load ptr, ptr {cursor}")
        self.observe(self.emit(f"load i64, ptr {pointer}, align 1"))
        following = self.emit(f"getelementptr {self.rng.choice(ELEMENTS)}, ptr {pointer}, i64 1")
        self.lines.append(f"store ptr {following}, ptr {cursor}")

    def condition(self):
        rng = self.rng
        subject = rng.choice(["%a", "%b", self.read(self.flag), self.read(rng.choice(self.counters))])
        test = rng.choice("eq ne sgt slt sge sle ugt ult".split())
        return self.emit(f"icmp {test} {self.type} {subject}, {self.invariant()}")

    def choice(self, done):
        taken, onward = self.fresh(), self.fresh()
        self.lines += [f"br i1 {self.condition()}, label %{taken}, label %{onward}", f"{taken}:"]
        self.access(done)
        self.lines += [f"br label %{self.rng.choice([onward, onward, done])}", f"{onward}:"]

    def switch(self, done):
        arms, onward = [self.fresh() for _ in range(3)], self.fresh()
        targets = [*arms[1:], self.rng.choice([onward, done, arms[1]])]
        cases = " ".join(f"{self.type} {case}, label %{label}" for case, label in enumerate(targets))
        self.lines.append(f"switch {self.type} %b, label %{arms[0]} [ {cases} ]")
        for arm in arms:
            self.lines.append(f"{arm}:")
            self.access(done)
            self.lines.append(f"br label %{onward}")
        self.lines.append(f"{onward}:")

    def guard(self, _):
        hash_ = self.emit("load i64, ptr %hash")
        state = self.emit(f"call ptr (i64, ...) @ophid.state(i64 0, i64 {hash_})")
        operands = f"i1 {self.condition()}, ptr {state}, ptr @handler, i64 0, i64 {hash_}"
        self.observe(self.emit(f"call i64 @ophid.guard.i64({operands})"))

    def divide(self, _):
        self.observe(self.emit(f"sdiv i64 {self.widened('%a')}, {self.emit('load i64, ptr @divisor')}"))


def check(seed):
    """Returns the steps that were taken."""
    rng = random.Random(seed)
    text = Program(rng).text
    calls = [("f", [rng.randint(-3, 6) for _ in range(3)]) for _ in range(8)]
    module = read_module(text)
    expected = interpret(module, calls)
    assert all(isinstance(result, int) for result in expected), (seed, expected)
    options = Options(stats=True, verify=True)
    optimize_module(module, options)
    assert interpret(module, calls) == expected, seed
    if seed % 4 == 0:
        assert run_in_memory(Job(text, calls)) == expected, seed
    return set(options.tally.counts)


def test_results_are_unchanged():
    taken = set().union(*map(check, range(120)))
    assert taken >= {"rotate", "unroll", "peel", "unswitch", "widen", *induction.RULES} - {"leave_with_next"}
