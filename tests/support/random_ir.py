"""Seeded random programs in LLVM IR, which end, and whose behaviour is defined on every input.

A function has a pool of mutable variables, held in SSA values and carried by phis. It folds what it computes
into a hash, which it returns. Every statement has a key, and draws its random numbers from that key alone, so
any set of keys can be dropped without disturbing the rest: that is how a failing program is shrunk.
"""

import random
from dataclasses import dataclass

from support import random_statements as statements
from support.random_statements import BUFFER, FLOATS, INTS, NUMBERS, as_i64, condition, constant, resize

ENTRY = "entry"
MOST_STEPS = 1500  # Roughly, the statements that one call of a function may run.

_RESULTS = [["i64"]] * 5 + [[type_] for type_ in ("i1", *NUMBERS)] + [[]]
_RESULTS += [["i64", "i64"], ["double", "double"], ["i64", "double"], ["float", "i32"]]
_ARRAYS = [["i64"] * 2, ["float"] * 3, ["double"] * 4]
_DIGEST = f"""
define internal i64 @digest(ptr %buffer) {{
start:
  br label %loop
loop:
  %index = phi i64 [ 0, %start ], [ %next, %loop ]
  %hash = phi i64 [ 0, %start ], [ %mixed, %loop ]
  %address = getelementptr inbounds i64, ptr %buffer, i64 %index
  %word = load i64, ptr %address
  %scaled = mul i64 %hash, 31
  %mixed = add i64 %scaled, %word
  %next = add nuw nsw i64 %index, 1
  %done = icmp eq i64 %next, {BUFFER // 8}
  br i1 %done, label %end, label %loop
end:
  ret i64 %mixed
}}
"""
_METADATA = """\
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"long", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!"branch_weights", i32 1, i32 2000}
"""


@dataclass
class Passed:
    """A parameter or a result."""

    type: str
    members: list  # The types of an aggregate's members; empty for a scalar.
    attribute: str = ""


@dataclass
class Callee:
    name: str
    params: list
    result: Passed
    steps: int = 0


class Program:
    """With `plain_guards`, each guard is spelled as the branch and call that it means, which LLVM can run."""

    def __init__(self, seed, dropped=frozenset(), plain_guards=False):
        self.seed = seed
        self.dropped = dropped
        self.plain_guards = plain_guards
        self.keys = []  # Those that were not dropped, each before those nested in it.
        self.callees = []
        self.definitions = []
        self.declarations = {}
        rng = self.random("program")
        self.calls = [
            (ENTRY, [rng.getrandbits(bits), -rng.getrandbits(bits), rng.uniform(-9, 9)])
            for bits in (3, 20, 63)
        ]
        for number in range(rng.randint(0, 3)):
            if self.keeps(f"f{number}"):
                self._define_callee(f"f{number}")
        scalars = [Passed(type_, []) for type_ in ("i64", "i64", "double")]
        Body(self, Callee(ENTRY, scalars, scalars[0])).define("", "", rng.randint(6, 20))
        self.text = "\n".join(
            [*self._globals(rng), *self.definitions, *self.declarations.values(), _DIGEST, _METADATA]
        )

    def random(self, key):
        return random.Random(f"{self.seed}/{key}")

    def keeps(self, key):
        if key in self.dropped:
            return False
        self.keys.append(key)
        return True

    def _globals(self, rng):
        def words(count):
            return f"[{count} x i64] [{', '.join(f'i64 {rng.getrandbits(63)}' for _ in range(count))}]"

        return [
            f"@left = global {words(BUFFER // 8)}, align 8",
            f"@right = internal global [{2 * BUFFER} x i8] zeroinitializer, align 8",
            f"@table = private constant {words(BUFFER // 8)}, align 8",
            "@pointers = constant [2 x ptr] [ptr @left, ptr getelementptr (i8, ptr @right, i64 8)]",
            "@typed.i32 = global [2 x i32] [i32 1, i32 2]",
            "@typed.i64 = internal global [2 x i64] [i64 3, i64 4]",
            "@trace = global i64 0\n",
        ]

    def _define_callee(self, name):
        rng = self.random(name)
        kinds = rng.choice([NUMBERS, NUMBERS, INTS, FLOATS])
        params = [
            _parameter(self.random(key), kinds)
            for key in self._kept(f"{name}.param", rng.choice([1, 2, 4, 9, 22]))
        ]
        types = rng.choice(_RESULTS)
        if len(types) > 1:
            result = Passed(f"{{ {', '.join(types)} }}", types)
        else:
            result = _scalar(rng, types[0]) if types else Passed("void", [])
        callee = Callee(name, params, result)
        attribute = rng.choice(["", "noinline", "noinline", "alwaysinline"])
        Body(self, callee).define(rng.choice(["", "internal "]), attribute, rng.randint(0, 8))
        self.callees.append(callee)

    def _kept(self, stem, count):
        return [key for key in [f"{stem}{number}" for number in range(count)] if self.keeps(key)]


def _scalar(rng, type_):
    narrow = type_ in ("i1", "i8", "i16")
    return Passed(type_, [], rng.choice(["", "zeroext"] + ["signext"] * (type_ != "i1")) if narrow else "")


def _parameter(rng, kinds):
    kind = rng.random()
    if kind < 0.06:
        members = rng.choice(_ARRAYS)
        return Passed(f"[{len(members)} x {members[0]}]", members)
    if kind < 0.1:
        return Passed("ptr", [], f"byval([{BUFFER} x i8]) align 8")
    return _scalar(rng, rng.choice(["i1", "ptr"]) if kind < 0.25 else rng.choice(kinds))


def _shape(rng):
    """The successors of each node of a region. It starts at node 0, and ends at the one past the last.

    Only the first of two edges may go backward, and taking it burns fuel.
    """
    kind = rng.choice(["if", "if", "else", "else", "loop", "loop", "while", "switch", "maze", "maze"])
    count = rng.randint(3, 6)
    if kind == "switch":
        cases = [*range(1, count), *rng.choices(range(1, count + 1), k=rng.choice([1, 3, 12]))]
        return [rng.sample(cases, len(cases))] + [
            [rng.choice([node + 1, count, count])] for node in range(1, count)
        ]
    if kind == "maze":  # Its cycles have several entries.
        nodes = [[rng.randint(1, count), node + 1] for node in range(count)]
        return [[rng.randint(2, count - 1), 1], *nodes[1:]]
    fixed = {
        "if": [[1, 2], [2]],
        "else": [[1, 2], [3], [3]],
        "loop": [[1], [1, 2]],
        "while": [[1], [2, 3], [1, 3]],
    }
    return fixed[kind]


class Body:
    def __init__(self, program, callee):
        self.program = program
        self.callee = callee
        self.lines = []
        self.slots = {}  # The lines at the top of the entry block, by the slot that they make.
        self.label = "start"
        self.count = 0
        self.repeats = 1  # A bound on how often the code at hand runs in one call.
        self.depth = 0
        self.key = ""  # Of the statement being written.
        rng = program.random(f"{callee.name}.pool")
        sizes = dict.fromkeys(["i1", "ptr", *NUMBERS], rng.randint(1, 3))
        for crowded in rng.choice([[], [], [], ["i32", "i64"], FLOATS, ["i32", "i64", *FLOATS]]):
            sizes[crowded] = rng.choice([6, 18])  # 36 of a kind are more than any CPU's registers.
        self.variables = {type_: [(type_, n) for n in range(size)] for type_, size in sizes.items()}
        self.values = {("i64", "hash"): "0"}  # What each variable holds here.
        self.last = {}  # The variable of each type that was assigned last.

    # What statements use.

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def do(self, instruction):
        self.lines.append(f"  {instruction}")

    def emit(self, instruction):
        name = self.fresh("%x")
        self.do(f"{name} = {instruction}")
        return name

    def operand(self, rng, type_, constant_chance=0.04):
        if rng.random() < constant_chance:
            return constant(rng, type_)
        name = rng.choice(self.variables[type_])
        return self.values[self.last.get(type_, name) if rng.random() < 0.3 else name]

    def assign(self, rng, type_, value):
        name = self.last[type_] = rng.choice(self.variables[type_])
        if rng.random() < 0.35:
            self.observe(rng, type_, value)
        if type_ in INTS and rng.random() < 0.4:  # Or else the variables would soon all be 0 or -1.
            value = self.emit(f"{rng.choice(['add', 'xor', 'sub'])} {type_} {self.values[name]}, {value}")
        self.values[name] = value

    def observe(self, rng, type_, value):
        self.values["i64", "hash"] = self._mix(self.values["i64", "hash"], as_i64(self, rng, type_, value))

    def _mix(self, hash_, number):
        return self.emit(f"add i64 {self.emit(f'mul i64 {hash_}, 1000003')}, {number}")

    def intrinsic(self, result, name, args):
        types = ", ".join(arg.split()[0] for arg in args)
        self.program.declarations[name] = f"declare {result} @llvm.{name}({types})"
        return (self.do if result == "void" else self.emit)(f"call {result} @llvm.{name}({', '.join(args)})")

    def block_operation(self, name, to, source, size):
        name += ".p0.i64" if name == "memset" else ".p0.p0.i64"
        self.intrinsic("void", name, [f"ptr {to}", source, f"i64 {size}", "i1 false"])

    def slot(self, name, type_, size, align=8):
        if name not in self.slots:
            rest, self.lines = self.lines, [f"  %{name} = alloca {type_}, align {align}"]
            if name.startswith("cell"):
                self.do(f"store {type_} zeroinitializer, ptr %{name}")
            else:
                self.block_operation("memset", f"%{name}", f"i8 {size % 7}", size)
            self.slots[name], self.lines = self.lines, rest
        return f"%{name}"

    # The function as a whole.

    def define(self, linkage, attribute, length):
        callee = self.callee
        names = [f"%p{number}" for number in range(len(callee.params))]
        self._receive(names)
        self._statements(callee.name, length)
        for variable in list(self.values)[1:]:
            key = f"{callee.name}.final.{variable}"
            if self.program.keeps(key):
                type_, value = variable[0], self.values[variable]
                if type_ == "ptr":
                    type_, value = "i64", self.emit(f"call i64 @digest(ptr {value})")
                self.observe(self.program.random(key), type_, value)
        self._return(self.program.random(f"{callee.name}.return"))
        params = ", ".join(
            f"{p.type} {p.attribute} {name}" for p, name in zip(callee.params, names, strict=True)
        )
        result = f"{callee.result.attribute} {callee.result.type}"
        heading = f"define {linkage}{result} @{callee.name}({params}) {attribute} {{"
        slots = [line for lines in self.slots.values() for line in lines]
        self.program.definitions.append(
            "\n".join([" ".join(heading.split()), "start:", *slots, *self.lines, "}\n"])
        )

    def _receive(self, names):
        rng = self.program.random(f"{self.callee.name}.receive")
        scalars = []
        for param, name in zip(self.callee.params, names, strict=True):
            scalars += self._unpack(param, name)
        for type_, value in scalars:
            self.observe(rng, type_, value)
        for variables in self.variables.values():
            for variable in variables:
                key = f"{self.callee.name}.initial.{variable}"
                self.values[variable] = self._initial(
                    self.program.random(key), variable[0], self.program.keeps(key)
                )
        for type_, value in scalars:
            self.values[rng.choice(self.variables[type_])] = value

    def _initial(self, rng, type_, computed):
        if type_ == "ptr" or not computed or rng.random() < 0.1:
            return constant(rng, type_)
        number = self.emit(f"mul i64 {self.values['i64', 'hash']}, {rng.getrandbits(62) | 1}")
        number = self.emit(f"ashr i64 {number}, {rng.choice([0, 7, 33, 58]) if type_ in INTS else 56}")
        if type_ in FLOATS:
            return self.emit(f"fdiv {type_} {self.emit(f'sitofp i64 {number} to {type_}')}, 13.0")
        return resize(self, rng, number, "i64", type_)

    def _unpack(self, passed, value):
        if not passed.members:
            return [] if passed.type == "void" else [(passed.type, value)]
        return [
            (type_, self.emit(f"extractvalue {passed.type} {value}, {n}"))
            for n, type_ in enumerate(passed.members)
        ]

    def _pack(self, rng, passed):
        if not passed.members:
            return self.operand(rng, passed.type, 0.15)
        value = "poison"
        for index, type_ in enumerate(passed.members):
            value = self.emit(
                f"insertvalue {passed.type} {value}, {type_} {self.operand(rng, type_)}, {index}"
            )
        return value

    def _return(self, rng):
        result, hash_ = self.callee.result, self.values["i64", "hash"]
        if self.callee.name == ENTRY:
            self.do(f"ret i64 {self._mix(hash_, self.emit('load i64, ptr @trace'))}")
        elif result.type == "i64":
            self.do(f"ret i64 {hash_}")
        else:
            self.do(f"store i64 {self._mix(self.emit('load i64, ptr @trace'), hash_)}, ptr @trace")
            self.do("ret void" if result.type == "void" else f"ret {result.type} {self._pack(rng, result)}")

    def _start(self, label):
        self.label = label
        self.lines.append(f"{label}:")

    def _statements(self, stem, count):
        weights = {**statements.WEIGHTS, Body._call: 9, Body._guard: 3, Body._early_return: 0.7}
        weights[Body._region] = [22, 12, 5, 0][self.depth]
        for number in range(count):
            key = f"{stem}/{number}"
            if self.program.keeps(key):
                rng = self.program.random(key)
                self.key = key
                self.callee.steps += self.repeats
                rng.choices(list(weights), list(weights.values()))[0](self, rng)

    # Statements that leave their block.

    def _call(self, rng):
        program = self.program
        callee = program.callees[int(rng.random() * len(program.callees))] if program.callees else None
        if callee is None or self.callee.steps + self.repeats * callee.steps > MOST_STEPS:
            return
        self.callee.steps += self.repeats * (callee.steps + 10)
        target = f"@{callee.name}"
        if rng.random() < 0.2:
            cell = self.slot("cell.ptr", "ptr", 8)
            self.do(f"store volatile ptr {target}, ptr {cell}")
            target = self.emit(f"load volatile ptr, ptr {cell}")
        args = ", ".join(
            f"{param.type} {param.attribute} {self._pack(rng, param)}" for param in callee.params
        )
        call = " ".join(f"call {callee.result.attribute} {callee.result.type} {target}({args})".split())
        for type_, value in self._unpack(
            callee.result, (self.do if callee.result.type == "void" else self.emit)(call)
        ):
            self.observe(rng, type_, value)
            self.assign(rng, type_, value)

    def _usually_true(self, rng):
        bits = self.emit(f"and i64 {self.values['i64', 'hash']}, {rng.choice([3, 7, 31]) << 9}")
        return self.emit(f"icmp ne i64 {bits}, 512")

    def _leave_unless(self, test):
        """Starts the block that leaves, and returns the label at which to go on."""
        onward, leaving = self.fresh("b"), self.fresh("b")
        self.do(f"br i1 {test}, label %{onward}, label %{leaving}")
        self._start(leaving)
        return onward

    def _early_return(self, rng):
        onward = self._leave_unless(self._usually_true(rng))
        self._return(rng)
        self._start(onward)

    def _guard(self, rng):
        if self.callee.result.type != "i64":
            return
        if self.callee.name == ENTRY or rng.random() < 0.4:
            test = self._usually_true(rng)
        else:
            test = (
                condition(self, rng)
                if rng.random() < 0.5
                else self.emit(f"xor i1 {statements.checked(self, rng)}, true")
            )
        entries = [("i64", self.values["i64", "hash"])]
        for type_ in rng.choices(["i1", "ptr", *NUMBERS], k=rng.choice([0, 2, 5, 30])):
            entries.append((type_, self.operand(rng, type_, 0.15)))
        exit_number, type_ = rng.randrange(1000), rng.choice(["ptr", "i32", "i64", "double", None])
        variable = type_ and rng.choice(self.variables[type_])
        handler = self._define_handler(rng, entries)
        if self.program.plain_guards:
            self._branch_to_handler(test, entries, handler, exit_number)
            if type_:  # As after a real guard, later statements must not see that it is a constant.
                self.values[variable] = self.emit(f"freeze {type_} {self.values[variable]}")
            return
        operands = f"i1 {test}, ptr {self._state(rng, entries)}, ptr {handler}, i64 {exit_number}"
        if type_ is None:
            self.program.declarations["guard"] = "declare void @ophid.guard(i1, ptr, ptr, i64)"
            self.do(f"call void @ophid.guard({operands})")
        else:
            name = f"@ophid.guard.{statements.suffix(type_)}"
            self.program.declarations[name] = f"declare {type_} {name}(i1, ptr, ptr, i64, {type_})"
            self.values[variable] = self.emit(
                f"call {type_} {name}({operands}, {type_} {self.values[variable]})"
            )

    def _state(self, rng, entries):
        operands = [f"{type_} {value}" for type_, value in entries]
        if len(entries) > 1 and rng.random() < 0.6:
            start, end = sorted(rng.sample(range(len(entries)), 2))
            nested = f"ptr {self._state(rng, entries[start:end])}"
            operands[start:end] = [nested]
            operands += [nested] * rng.randint(0, 1)  # The second time, it adds no entries.
        self.program.declarations["state"] = "declare ptr @ophid.state(i64, ...)"
        return self.emit(f"call ptr (i64, ...) @ophid.state({', '.join([f'i64 {self.count}', *operands])})")

    def _define_handler(self, rng, entries):
        name = f"@handler{len(self.program.definitions)}"
        rest, self.lines, hash_ = self.lines, [], "%exit"
        for index, (type_, _) in enumerate(entries):
            address = self.emit(f"getelementptr i64, ptr %cells, i64 {index}")
            hash_ = self._mix(hash_, as_i64(self, rng, type_, self.emit(f"load {type_}, ptr {address}")))
        heading = f"define internal i64 {name}(i64 %exit, ptr %cells) {{"
        self.program.definitions.append("\n".join([heading, *self.lines, f"  ret i64 {hash_}", "}\n"]))
        self.lines = rest
        return name

    def _branch_to_handler(self, test, entries, handler, exit_number):
        onward, cells = self._leave_unless(test), self.slot("buffer.cells", "[32 x i64]", 256)
        for index, (type_, value) in enumerate(entries):
            self.do(f"store {type_} {value}, ptr {self.emit(f'getelementptr i64, ptr {cells}, i64 {index}')}")
        self.do(f"ret i64 {self.emit(f'call i64 {handler}(i64 {exit_number}, ptr {cells})')}")
        self._start(onward)

    # Control flow.

    def _region(self, rng):
        """Variables that its phis do not carry revert, at each join, to what they held before it."""
        key, shape, fuel = self.key, _shape(rng), ("i32", f"fuel{self.depth}")
        is_cyclic = any(targets[0] <= node for node, targets in enumerate(shape))
        trips, share = rng.randint(2, 5) if is_cyclic else 1, rng.choice([0.3, 0.7, 1])
        chosen = [name for names in self.variables.values() for name in names if rng.random() < share]
        carried = [("i64", "hash")] + [name for name in chosen if self.program.keeps(f"{key}/phi{name}")]
        if is_cyclic:
            carried.append(fuel)
            counted = rng.random() < 0.5
            self.values[fuel] = (
                trips if counted else self.emit(f"urem i32 {self.operand(rng, 'i32')}, {trips + 1}")
            )
        before, labels = dict(self.values), [self.fresh("b") for _ in range(len(shape) + 1)]
        arrivals = [[] for _ in labels]  # The label and the values on each edge into a node.
        joins = []
        self.depth, self.repeats = self.depth + 1, self.repeats * trips
        for node, label in enumerate(labels):
            if node > 0:
                self._start(label)
                if sum(targets.count(node) for targets in shape) == 1 and rng.random() < 0.9:
                    self.values = dict(arrivals[node][0][1])
                else:
                    self.values = before | {name: self.fresh("%x") for name in carried}
                    joins.append((node, len(self.lines), dict(self.values)))
                    self.lines += [""] * len(carried)
            if node < len(shape):
                own = self.program.random(f"{key}/{node}")
                self._statements(f"{key}/{node}", own.choice([0, 1, 1, 2, 4]) if node > 0 else 0)
                self._terminate(
                    own, [labels[target] for target in shape[node]], fuel if shape[node][0] <= node else None
                )
                for target in shape[node]:
                    arrivals[target].append((self.label, dict(self.values)))
        self.depth, self.repeats = self.depth - 1, self.repeats // trips
        self.values.pop(fuel, None)
        for node, line, phis in joins:
            for index, name in enumerate(carried):
                inputs = ", ".join(f"[ {values[name]}, %{label} ]" for label, values in arrivals[node])
                self.lines[line + index] = f"  {phis[name]} = phi {name[0]} {inputs}"

    def _terminate(self, rng, labels, fuel):
        if len(labels) == 1:
            self.do(f"br label %{labels[0]}")
        elif len(labels) > 2:
            self._switch(rng, labels)
        else:
            if fuel:
                self.values[fuel] = self.emit(f"add nsw i32 {self.values[fuel]}, -1")
                test = self.emit(f"icmp sgt i32 {self.values[fuel]}, 0")
                if rng.random() < 0.3:
                    self.assign(rng, "i32", self.values[fuel])
            else:
                test = statements.checked(self, rng) if rng.random() < 0.1 else condition(self, rng)
            self.do(
                f"br i1 {test}, label %{labels[0]}, label %{labels[1]}{', !prof !5' * (rng.random() < 0.1)}"
            )

    def _switch(self, rng, labels):
        """The tested value is one of an arithmetic series, most of whose members are cases."""
        type_ = rng.choice(INTS)
        bits, span = statements.bits_of(type_), len(labels) + 3
        start = rng.choice([0, 0, -3, int(constant(rng, type_))])
        stride = rng.choice([1, 1, 1, 3, rng.getrandbits(bits - 1) | 1])
        value = self.emit(f"urem {type_} {self.operand(rng, type_)}, {span}")
        value = self.emit(f"add {type_} {self.emit(f'mul {type_} {value}, {stride}')}, {start}")
        numbers = [
            (start + stride * step + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1) for step in range(span)
        ]
        cases = zip(rng.sample(numbers, len(labels) - 1), labels[1:], strict=True)
        table = " ".join(f"{type_} {number}, label %{label}" for number, label in cases)
        self.do(f"switch {type_} {value}, label %{labels[0]} [ {table} ]")
