"""Classes, instances and special methods. CPython is the judge, with each guard failing in turn."""

import gc
import itertools
import textwrap
import traceback
import weakref

import pytest

import ophid
from ophid.ir.locations import line_of
from ophid.python import compiler
from ophid.python.ops import OPEN_CALL
from ophid.python.runtime import forcing

PRELUDE = """
import abc, collections, dataclasses, enum, functools, sys, typing

class Vec:
    def __init__(self, x, y=0.5, *, tag=None):
        self.x = x
        self.y = y
        self.tag = tag
    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)
    def __mul__(self, k):
        return Vec(self.x * k, self.y * k)
    __rmul__ = __mul__
    def __neg__(self):
        return Vec(-self.x, y=-self.y)
    def __repr__(self):
        return f"Vec{self.x, self.y, self.tag}"
    def norm(self):
        return self.x * self.x + self.y * self.y

class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name
    def __del__(self):
        self.log.append(self.name)
"""


def load(source):
    namespace = {"__name__": "sample"}
    exec(compile(PRELUDE + textwrap.dedent(source), "<sample>", "exec"), namespace)
    return namespace


def observe(function, *args):
    try:
        return repr(function(*args))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        return repr(error), [(frame.name, frame.lineno, frame.colno) for frame in frames]


def warm(plain, marked):
    ophid.jit(marked["f"], threshold=12)
    for i in range(60):
        assert observe(marked["f"], i) == observe(plain["f"], i)
    assert ophid.explain(marked["f"]).compiles


# Each of these needs no call that could run unknown code.
DIRECT = {
    "own __new__": """
        class Number:
            def __new__(cls):
                return object.__new__(cls)
            @classmethod
            def unit(cls):
                return cls(1, d=1)
        class Ratio(Number):
            def __new__(cls, n, d=1):
                self = super().__new__(cls)
                self.n, self.d = n, d
                return self
            @classmethod
            def unit(cls):
                return super(Ratio, cls).unit()
            def __repr__(self):
                return f"{self.n}/{self.d}"
        def f(i):
            return Ratio(i, d=2), Ratio(i).n, Ratio.unit()
    """,
    "enums as keys": """
        Suit = enum.Enum("Suit", "CLUB HEART")
        SUITS = [Suit.CLUB, Suit.HEART]
        RANKS = {Suit.CLUB: 1, (Suit.HEART, 0): 2}
        def f(i):
            suit, seen = SUITS[i % 2], set()
            seen.add(suit)
            return RANKS.get(suit), (suit, i % 4 // 2) in RANKS, SUITS[0] in seen, hash((suit, i, "a"))
    """,
    "operators": """
        def f(i):
            v = Vec(i, tag="a")
            w = -(v + 2 * v * 0.5)
            w += v
            w.x += 1
            return w, v, w.norm()
    """,
    "slots": """
        class Base:
            __slots__ = ("a",)
        class Node(Base):
            __slots__ = ("b", "next")
            def __init__(self, a, next):
                self.a, self.b, self.next = a, 0, next
            @property
            def double(self):
                return 2 * self.a
            @double.setter
            def double(self, value):
                self.a = value // 2
        def f(i):
            node, total = Node(i, Node(1, None)), 0
            while node:
                node.double += 4
                total += node.a + node.b
                node = node.next
            return total
    """,
    "polymorphism": """
        class A:
            k = 1
            def __init__(self, n):
                self.n = n
            def get(self):
                return self.n * self.k
            @classmethod
            def make(cls, n):
                return cls(n)
            @staticmethod
            def twice(n):
                return 2 * n
        class B(A):
            k = 2.5
            def __init__(self, n):
                self.extra = 1
                super().__init__(n)
        class C(B):
            def get(self):
                return super(C, self).get() + self.extra
        things = [A(1), B(2), C(3), None]
        def f(i):
            total = 0
            for thing in things:
                if isinstance(thing, (B, int)):
                    total += 100
                if thing != None and type(thing) is not B:
                    total += thing.make(i).get() + A.twice(thing.n) + thing.twice(1)
            return total
    """,
    "protocols": """
        class Bag:
            def __init__(self):
                self.items = [0, 1, 2]
            def __len__(self):
                return self.items[0]
            def __getitem__(self, i):
                return self.items[i]
            def __setitem__(self, i, value):
                self.items[i] = value
                return self
            def __contains__(self, item):
                return item == self.items[1]
            def __call__(self, x, scale=2):
                return x * scale
            def __abs__(self):
                return 7
        class Flag:
            def __init__(self, on):
                self.on = on
            def __bool__(self):
                return self.on
            def __eq__(self, other):
                return self.on == other.on
            def __lt__(self, other):
                return self.on < other.on
        def f(i):
            bag, flag = Bag(), Flag(i % 3 == 0)
            bag[0] = i % 2
            found = 1 in bag, i % 2 not in bag, not bag, len(bag), bag[2], bag(i), bag(i, scale=3), abs(bag)
            return found, 1 if flag else 2, flag != Flag(True), flag == flag, Flag(True) > flag
    """,
    "records": """
        @dataclasses.dataclass(frozen=True)
        class Frozen:
            a: int
            b: float = 1.5
        @dataclasses.dataclass(slots=True)
        class Slotted:
            a: int
        Pair = collections.namedtuple("Pair", "left right", defaults=[9])
        class Typed(typing.NamedTuple):
            n: int
            def next(self):
                return Typed(self.n + 1)
        class Colour(enum.Enum):
            RED = 1
            BLUE = 2
        kept = Pair(1, 2)
        def f(i):
            frozen, pair = Frozen(i), Pair(left=i)
            left, right = pair
            colour = Colour.RED if i % 2 else Colour.BLUE
            numbers = frozen.a + frozen.b, Slotted(i).a, left + right + pair[0] + kept.right + kept[0]
            return frozen, pair, numbers, Typed(i).next(), colour == Colour.RED, colour.value, len(kept)
    """,
    "loose": """
        class Stack(list):
            def top(self):
                return self[-1]
        class Shiny:
            shine = 0.25
        loose, dull, bright, stack = Vec(1, 2), Shiny(), Shiny(), Stack()
        bright.shine = 1.0
        vars(loose)
        def f(i):
            loose.x = i
            stack.append(i)
            stack.append(2)
            total = loose.norm() + stack.top() + len(stack) + (bright if i % 2 else dull).shine
            for item in stack:
                total += item
            while stack:
                total += stack.pop()
            return total
    """,
    "many classes": """
        class Leaf:
            def value(self, x):
                return x
        kinds = [Leaf]
        for n in range(5):
            exec(f"class N:\\n def value(self, x): return self.below.value(x + {n}) * 2\\nkinds.append(N)")
        trees = [kind() for kind in kinds]
        for below, tree in zip(trees, trees[1:]):
            tree.below = below
        steps = [lambda x: x + 1, lambda x: x * 2, lambda x: x - 3, lambda x: x // 2, lambda x: -x]
        def f(i):
            for step in steps:
                i = step(i)
            for tree in trees:
                i += tree.value(1)
            return i
    """,
    "wrappers": """
        def logged(function):
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs) + 1
            return wrapper
        def spoiled(function):
            def wrapper(**kwargs):
                kwargs["k"] = 5
                return len(kwargs)
            return wrapper
        class Counter:
            @logged
            def add(self, a, b=2):
                return a + b
        spoilt = spoiled(None)
        def f(i):
            return Counter().add(i), spoilt()
    """,
    "questions": """
        class Base(abc.ABC):
            pass
        class Square(Base):
            def __init__(self):
                self.side = 2
            def area(self):
                return 4
        class Stranger:
            pass
        things = [Square(), Stranger()]
        def f(i):
            found = []
            for thing in things:
                found.append((isinstance(thing, Base), isinstance(i, Base), hasattr(thing, "area")))
                found.append((hasattr(thing, "side"), getattr(thing, "side", i), thing.__class__.__name__))
            return found
    """,
    "descriptors": """
        class Scaled:
            def __get__(self, owner, class_):
                return 0 if owner is None else owner.raw * 10
            def __set__(self, owner, value):
                owner.raw = value
        class Logged:
            size = Scaled()
            def __setattr__(self, name, value):
                object.__setattr__(self, "last", value)
        class Box:
            size = Scaled()
        def f(i):
            box, logged = Box(), Logged()
            box.size = logged.anything = i
            norm = Vec(i).norm
            return box.size, Box.size, logged.last, norm()
    """,
}


MIXED = {
    "generators and handlers": """
        class Checked:
            def __init__(self, n):
                if n % 3 == 0:
                    raise ValueError(n)
                self.n = n
            def __bool__(self):
                return self.n > 1
        def vectors(i):
            for k in range(3):
                try:
                    if Checked(k):
                        yield Vec(i) + Vec(k)
                except ValueError as error:
                    yield Vec(error.args[0])
        def f(i):
            return sum(v.norm() for v in vectors(i)), [-v for v in vectors(i)]
    """,
    "frames": """
        class Nosy:
            def __init__(self, i):
                caller = sys._getframe(1)
                self.seen = caller.f_code.co_name, caller.f_lineno, sorted(caller.f_locals)
            def __add__(self, i):
                return 1 // (i % 5)
        def f(i):
            nosy = Nosy(i)
            return nosy.seen, nosy + i, list(), dict(), set()
    """,
}
CASES = DIRECT | MIXED


@pytest.mark.parametrize("name", CASES)
def test_every_guard_fails(name):
    plain, marked = load(CASES[name]), load(CASES[name])
    with forcing.enabled():
        warm(plain, marked)
        for guard in itertools.count(1):
            forcing.fail_after(guard)
            assert observe(marked["f"], guard // 64) == observe(plain["f"], guard // 64)
            if not forcing.has_failed():
                break
    forcing.fail_after(0)
    assert guard > 5


@pytest.mark.parametrize("name", DIRECT)
def test_no_open_call_is_needed(name, monkeypatch):
    lines, translate = [], compiler.translate

    def note_open_calls(*args):
        unit = translate(*args)
        values = [
            value
            for routine in unit.routines
            for block in routine.fn.blocks
            for value in block.instructions()
        ]
        lines.extend(line_of(value.loc) for value in values if value.op is OPEN_CALL)
        return unit

    monkeypatch.setattr(compiler, "translate", note_open_calls)
    warm(load(DIRECT[name]), load(DIRECT[name]))
    assert lines == []


SUBJECT = """
    class Base:
        limit = 10
        def size(self):
            return self.n
    class Thing(Base):
        def __init__(self, n):
            self.n = n
            self.other = 0
        @property
        def half(self):
            return self.n / 2
    class Rival:
        n = half = 77
        limit = 1
        def size(self):
            return -1
    class Abstract(abc.ABC):
        pass
    kept = Thing(5)
    def f(i):
        kept.n = i
        made = Thing(i)
        answers = isinstance(kept, Base), isinstance(kept, Abstract), 1 if kept else 0, hasattr(kept, "late")
        return kept.size() + kept.limit, kept.half, made.size(), Base.limit, Base.__name__, answers
"""


@pytest.mark.parametrize(
    "change",
    [
        "Base.size = lambda self: 'x' * 0 or 3; Base.limit = 2.5",
        "Base.size.__code__ = Rival.size.__code__",
        "kept.size = lambda: 1000; kept.limit = 4",
        "vars(kept)['size'] = lambda: 1000",
        "kept.__class__ = Rival",
        "Thing.__bases__ = (Rival,)",
        "Thing.n = property(lambda self: 8, lambda self, value: None)",
        "Thing.__getattribute__ = lambda self, name: 1 / 0",
        "Base.__setattr__ = lambda self, name, value: None",
        "Base.__new__ = lambda cls, n: Rival()",
        "Thing.__init__ = lambda self, n: n",
        "Base.__len__ = lambda self: 0",
        "Thing.__abstractmethods__ = frozenset('a')",
        "del Base.limit",
        "Abstract.register(Base); kept.late = 1; Base.__name__ = 'Renamed'",
        "Thing = Vec",
    ],
)
def test_changes_to_classes(change):
    plain, marked = load(SUBJECT), load(SUBJECT)
    warm(plain, marked)
    for namespace in plain, marked:
        exec(change, namespace)
    for i in range(12):
        assert observe(marked["f"], i) == observe(plain["f"], i)


@pytest.mark.parametrize(
    "change",
    [
        "chosen = Child",
        "chosen = Child; Child.__init__ = lambda self, a, b: a",
        "chosen = Vec",
        "chosen = list",
        "late = lambda self, a, b: setattr(self, 'b', b)",
        "Made.__abstractmethods__ = frozenset('a')",
        "Made.__new__ = lambda cls, a, b: None",
    ],
)
def test_what_new_returns_is_initialised_as_in_cpython(change):
    source = """
        class Made:
            def __new__(cls, a, b):
                if late:
                    cls.__init__ = late
                return object.__new__(chosen)
        class Child(Made):
            def __init__(self, a, b):
                self.seen = a, b, sys._getframe(1).f_code.co_name
        chosen, late = Made, None
        def f(i):
            made = Made(i, b=2)
            return type(made).__name__, getattr(made, "__dict__", None)
    """
    plain, marked = load(source), load(source)
    warm(plain, marked)
    for namespace in plain, marked:
        exec(change, namespace)
    for i in range(60):
        assert observe(marked["f"], i) == observe(plain["f"], i)


@pytest.mark.parametrize(
    "change",
    [
        "Suit.CLUB._name_ = 'SPADE'",
        "Suit.CLUB._name_ = 5",
        "del Suit.CLUB._name_",
        "Suit.__hash__ = lambda self: 3",
        "Suit.__eq__ = lambda self, other: 1 / 0; RANKS = {'CLUB': 4}",
        "RANKS = {'CLUB': 4}",
        "patch.setattr(enum, 'hash', lambda name: 3, raising=False)",
    ],
)
def test_changes_to_an_enum_that_is_a_key(change, monkeypatch):
    plain, marked = load(DIRECT["enums as keys"]), load(DIRECT["enums as keys"])
    warm(plain, marked)
    for namespace in plain, marked:
        exec(change, namespace | {"patch": monkeypatch} if "patch" in change else namespace)
    for i in range(12):
        assert observe(marked["f"], i) == observe(plain["f"], i)


ODD = """
    class Odd:
        answer = None
        def __init__(self, answer=None):
            return answer
        def reply(self, *others):
            return self.answer
        __bool__ = __contains__ = __add__ = __iadd__ = __lt__ = __eq__ = reply
    class Sized:
        __len__ = Odd.reply
    class Willing:
        def __radd__(self, other):
            return "reflected", sys._getframe(1).f_code.co_name
        __gt__ = __radd__
    odd, sized, willing = Odd(), Sized(), Willing()
    def f(i):
        a = odd
        odd.answer = sized.answer = answer
        {}
        return a is odd or a
"""


@pytest.mark.parametrize(
    ("statement", "usual"),
    [
        ("Odd(answer)", None),
        ("a = 1 if odd else 2", True),
        ("a = len(sized), not sized", 3),
        ("a = 1 not in odd", True),
        ("a = odd + 1", 1),
        ("a += willing", 1),
        ("a = odd < willing, odd < odd", True),
        ("a = odd != sized, odd == odd", True),
    ],
)
@pytest.mark.filterwarnings("ignore:NotImplemented")
def test_unusual_results(statement, usual):
    plain, marked = load(ODD.format(statement)), load(ODD.format(statement))
    plain["answer"] = marked["answer"] = usual
    warm(plain, marked)
    for answer in NotImplemented, -1, 2**70, "", None, False, [1]:
        plain["answer"] = marked["answer"] = answer
        assert observe(marked["f"], 0) == observe(plain["f"], 0)


def test_order_of_attributes_and_of_finalisers():
    source = """
        class Holder:
            def __init__(self, log, i):
                if i % 2:
                    self.b = Noisy(log, "b")
                self.a = Noisy(log, "a")
                self.b = Noisy(log, "c")
        def f(i):
            log = []
            holder = Holder(log, i)
            holder.a = None
            log.append(list(vars(holder)))
            Holder(log, i)
            holder = None
            log.append("end")
            return log
    """
    warm(load(source), load(source))


def test_code_holds_no_class_that_it_only_met_and_no_value_of_one():
    marked = load("""
        def f(thing):
            return thing.get() + thing.cache.x
        def make():
            class Local:
                cache = Vec(2)
                def get(self):
                    return 1
            return Local
    """)
    f, class_ = ophid.jit(marked["f"], threshold=12), marked["make"]()
    assert {f(class_()) for _ in range(60)} == {3}
    assert ophid.explain(f).compiles
    value, class_.cache = weakref.ref(class_.cache), marked["Vec"](5)
    assert value() is None
    assert f(class_()) == 6
    class_ = weakref.ref(class_)
    gc.collect()
    assert class_() is None


@pytest.mark.parametrize(
    "change",
    [
        "Holder.x.__class__ = Data",
        "Holder.y.__class__ = Data",
        "vars(Holder)['z'].__class__ = Data",
        "Rival.__get__, Rival.__set__ = Data.__get__, Data.__set__",
    ],
)
def test_a_hidden_attribute_becomes_a_data_descriptor(change):
    source = """
        class Plain: pass
        class Rival: pass
        class Lazy:
            def __get__(self, owner, class_): return "lazy"
        class Data:
            def __get__(self, owner, class_): return "data"
            def __set__(self, owner, value): stores.append(value)
        class Meta(type):
            w = Rival()
        class Holder(metaclass=Meta):
            w, x, y, z = 1, Plain(), Plain(), Lazy()
        holder, stores = Holder(), []
        holder.y = holder.z = 2
        def f(i):
            holder.x = i
            return Holder.w, holder.y, holder.z, len(stores)
    """
    plain, marked = load(source), load(source)
    warm(plain, marked)
    for namespace in plain, marked:
        exec(change, namespace)
    assert observe(marked["f"], 0) == observe(plain["f"], 0) != "(1, 2, 2, 0)"


def test_compiling_runs_none_of_the_programs_code():
    source = """
        log = []
        class Spy:
            def __getattribute__(self, name):
                log.append(name)
                return super().__getattribute__(name)
            def __eq__(self, other):
                log.append("==")
                return self is other
            __hash__ = object.__hash__
        class Meta(Spy, type): pass
        class Hook(Spy, metaclass=Meta):
            def __call__(self, *args):
                return iter([1])
        class Thing(metaclass=Meta):
            value = __iter__ = Hook()
            def __add__(self, other):
                return 1
        class Table(dict):
            __missing__ = Hook()
        thing, table = Thing(), Table()
        def f(i):
            log.clear()
            for _ in thing:
                Thing() + 1, thing.value, table[i], isinstance(thing, Thing)
            return log
    """
    warm(load(source), load(source))


def test_keys_that_hash_like_an_enum():
    source = """
        class Named:
            def __init__(self, name):
                self._name_ = name
            def __hash__(self):
                return hash(self._name_)
        class Text(str):
            __init__, __hash__ = Named.__init__, Named.__hash__
        members, text, words = [Named(name) for name in "abcdefg"], Text("a"), {"a": 1}
        def f(i):
            table, group = {}, set()
            for member in members:
                table[member] = table[i, member] = i
                group.add(member)
            del table[members[0]]
            table.pop((i, members[1]))
            return len(table), [each._name_ for each in group], members[2] in table, text in words
    """
    warm(load(source), load(source))
