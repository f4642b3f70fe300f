"""Random programs whose pointers may or may not alias: chosen, swapped, advanced, stored and passed on."""

from ophid.ir import ops
from ophid.ir.cfg import remove_unreachable
from ophid.ir.effects import MEMORY, Heap
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import NO_INLINE, NSW
from ophid.ir.module import Module
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import INTERNAL, Variable
from ophid.ir.types import F64, I8, I32, I64, PTR, VOID

SIZE = 128  # Of each object. A pointer starts in its first quarter, and no access goes past its end.
HEAPS = {I32: Heap("int", MEMORY), I64: Heap("long", MEMORY)}


def random_module(rng):
    """`f(n)` returns a hash of what it read and of the memory that it left."""
    module = Module("random")
    for name in ("a", "b", "ints", "longs"):
        variable = Variable(name, SIZE, 8)
        variable.initialized = True
        module.add(variable)
    for name, depth in (("h", 1), ("g", 3)):
        fn = Function(name, plain_signature(I64, [I64, PTR, PTR]))
        fn.linkage, fn.flags = INTERNAL, NO_INLINE
        _Body(rng, module, fn).define(depth)
        module.add(fn)
    main = Function("f", plain_signature(I64, [I64]))
    out = Emitter(main, main.begin())
    callee = module.symbols["g"]
    args = [main.address(module.symbols[rng.choice("ab")], rng.choice([0, 8])) for _ in range(2)]
    result = out.call(main.address(callee), callee.signature, [main.params[0], *args])
    for variable in module.variables():
        result = _hash_object(out, result, main.address(variable))
    out.ret([result])
    module.add(main)
    return module


def _mix(out, total, number):
    return out.binary(ops.ADD, out.binary(ops.MUL, total, out.fn.const(I64, 31)), number)


def _hash_object(out, total, pointer):
    for offset in range(0, SIZE, 8):
        total = _mix(out, total, out.load(I64, out.offset(pointer, offset), 8))
    return total


class _Body:
    def __init__(self, rng, module, fn):
        self.rng, self.module, self.fn = rng, module, fn
        self.out = out = Emitter(fn, fn.begin())
        self.locals = [out.slot(SIZE, 8) for _ in range(2)]
        for slot in self.locals:
            out.emit(ops.MEMSET, VOID, [slot, fn.const(I8, 1), self.number(SIZE)])
        objects = [*self.locals, *fn.params[1:], self.global_("a"), self.global_("b")]
        self.objects = rng.sample(objects, rng.randint(2, 4))
        self.pointers = [self.variable(self.starting_point()) for _ in range(2)]
        self.total = self.variable(fn.params[0])
        self.counters = []
        self.ways_out = []  # Where a `break` or a `continue` may go.
        self.recent = []  # Functions that make an address: using one again is what gives passes work.

    def define(self, depth):
        self.statements(depth)
        total = self.out.load(I64, self.total, 8)
        self.out.ret([_hash_object(self.out, total, self.locals[0]) if self.rng.random() < 0.5 else total])
        remove_unreachable(self.fn)

    def number(self, number):
        return self.fn.const(I64, number)

    def global_(self, name):
        return self.fn.address(self.module.symbols[name])

    def variable(self, value):
        slot = self.out.slot(8, 8)
        self.out.store(slot, value, 8)
        return slot

    def starting_point(self):
        return self.out.offset(self.rng.choice(self.objects), self.rng.choice([0, 0, 8]))

    def pointer(self):
        return self.out.load(PTR, self.rng.choice(self.pointers), 8)

    def condition(self):
        bit = self.number(1 << self.rng.randrange(4))
        masked = self.out.binary(ops.AND, self.out.load(I64, self.total, 8), bit)
        return self.out.binary(ops.NE, masked, self.number(0))

    def new_access(self):
        """A function that gives an address, with its type and heap."""
        rng, out = self.rng, self.out
        type_ = rng.choice([I64, I64, I64, I32, I8, F64])
        is_typed = type_ in HEAPS and rng.random() < 0.2
        fixed = self.global_("ints" if type_ is I32 else "longs") if is_typed else rng.choice(self.objects)
        variable = None if is_typed or rng.random() < 0.5 else rng.choice(self.pointers)
        counter = rng.choice(self.counters) if self.counters and rng.random() < 0.5 else None
        shift, offset = rng.choice([3, 3, 4]), rng.choice([0, 0, 8, 8 - type_.size])

        def access():
            address = fixed if variable is None else out.load(PTR, variable, 8)
            if counter in self.counters:
                index = out.binary(
                    ops.ADD, out.load(I32, counter, 4), self.fn.const(I32, rng.randrange(2)), NSW
                )
                scaled = out.binary(ops.SHL, out.pure(ops.SEXT, I64, [index]), self.number(shift))
                address = out.pure(ops.PTRADD, PTR, [address, scaled])
            return out.offset(address, offset), type_, HEAPS[type_] if is_typed else MEMORY

        return access

    def access(self):
        if not self.recent or self.rng.random() < 0.3:
            self.recent = [self.new_access(), *self.recent[:2]]
        return self.rng.choice(self.recent)()

    def statements(self, depth):
        simple = [self.read] * 5 + [self.write] * 4 + [self.update] * 2 + [self.repoint] * 2 + [self.rare]
        for _ in range(self.rng.randint(1, 5)):
            if depth > 0 and self.rng.random() < 0.4:
                self.rng.choice([self.branch, self.loop])(depth - 1)
            else:
                self.rng.choice(simple)()

    def observe(self, value):
        out = self.out
        if value.type is not I64:
            value = out.pure(ops.BITCAST if value.type is F64 else ops.ZEXT, I64, [value])
        out.store(self.total, _mix(out, out.load(I64, self.total, 8), value), 8)

    def read(self):
        address, type_, heap = self.access()
        self.observe(self.out.load(type_, address, 1, heap))

    def write(self):
        address, type_, heap = self.access()
        value = self.out.load(I64, self.total, 8)
        if type_ is not I64:
            value = self.out.pure(ops.BITCAST if type_ is F64 else ops.TRUNC, type_, [value])
        self.out.store(address, value, 1, heap)

    def update(self):
        address, type_, heap = self.access()
        value = self.out.load(type_, address, 1, heap)
        if type_.is_int:
            value = self.out.binary(ops.ADD, value, self.fn.const(type_, self.rng.randrange(3)))
        if self.rng.random() < 0.3:
            self.write()
        self.out.store(address, value, 1, heap)

    def repoint(self):
        out, (first, second) = self.out, self.pointers
        one, other = out.load(PTR, first, 8), out.load(PTR, second, 8)
        kind = self.rng.randrange(4)
        if kind == 0:
            one, other = other, one
        elif kind == 1:
            test = self.condition()
            one, other = [out.pure(ops.SELECT, PTR, [test, *pair]) for pair in ((one, other), (other, one))]
        elif kind == 2:
            one = self.starting_point()
        else:
            one = self.rng.choice(self.objects)
            other = out.offset(one, self.rng.choice([4, 8]))
        out.store(first, one, 8)
        out.store(second, other, 8)

    def rare(self):
        rng, out = self.rng, self.out
        kind, size = rng.randrange(5), self.number(rng.choice([4, 12, 16, 24]))
        callee = self.module.symbols.get("h")
        if kind == 0:
            out.emit(ops.MEMSET, VOID, [self.pointer(), self.fn.const(I8, rng.randrange(3)), size])
        elif kind == 1:
            out.emit(ops.MEMMOVE, VOID, [self.pointer(), self.pointer(), size])
        elif kind == 2:
            out.emit(ops.MEMCPY, VOID, [*rng.sample([*self.locals, self.fn.params[1]], 2), size])
        elif callee is not None:
            args = [out.load(I64, self.total, 8), self.pointer(), self.global_("b")]
            self.observe(out.call(self.fn.address(callee), callee.signature, args))

    def branch(self, depth):
        out, fn = self.out, self.fn
        arms, join = [fn.new_block(), fn.new_block()], fn.new_block()
        out.branch(self.condition(), *arms)
        for arm in arms:
            out.enter(arm)
            if self.rng.random() < 0.7:
                self.statements(depth)
            leaves = arm is arms[0] and self.ways_out and self.rng.random() < 0.3
            out.jump(self.rng.choice(self.ways_out) if leaves else join)
        out.enter(join)

    def loop(self, depth):
        out, fn = self.out, self.fn
        counter = out.slot(4, 4)
        out.store(counter, fn.const(I32, 0), 4)
        limit = out.pure(ops.TRUNC, I32, [out.binary(ops.AND, fn.params[0], self.number(3))])
        header, body, latch, done = [fn.new_block() for _ in range(4)]
        if self.rng.random() < 0.1:  # A second way in makes it irreducible.
            out.branch(self.condition(), header, body)
        else:
            out.jump(self.rng.choice([header, body]))
        out.enter(header)
        out.branch(out.binary(ops.SLT, out.load(I32, counter, 4), limit), body, done)
        out.enter(body)
        self.counters.append(counter)
        self.ways_out += [latch, done]
        self.statements(depth)
        del self.counters[-1], self.ways_out[-2:]
        out.jump(latch)
        out.enter(latch)
        out.store(counter, out.binary(ops.ADD, out.load(I32, counter, 4), fn.const(I32, 1), NSW), 4)
        out.jump(header)
        out.enter(done)
