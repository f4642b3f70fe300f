"""Any function or method that is written in C. It is a closed call if its arguments cannot lead it to Python
code, and otherwise an open one.
"""

from types import BuiltinFunctionType, MethodDescriptorType, ModuleType
from typing import Final, final

from ophid.ir.effects import ANY_EFFECTS, Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, registry
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.shapes import is_immutable
from ophid.python.kernels.lists import RESIZES, SCALARS
from ophid.python.passes.blueprints import Blueprint
from ophid.python.paths import conventions, queues
from ophid.python.paths.cases import require
from ophid.python.paths.owners import instance_of
from ophid.python.translate.builder import Builder, Declined, Operand


@final
class _Closed:
    def __init__(self, arguments: int, result: int, effects: Effects) -> None:
        self.arguments = arguments  # The kinds that all but `self` must have.
        self.result = result
        self.effects = effects  # ANY_EFFECTS if it may run finalisers or signal handlers.


_TEXT: Final = kinds.STR | kinds.BYTES | kinds.INT | kinds.BOOL | kinds.NONE
_NESTED: Final = kinds.LIST | kinds.TUPLE
_WITHOUT_ATTRIBUTES: Final = _NESTED | kinds.DICT | kinds.SET | kinds.STR | kinds.BYTES | kinds.BYTEARRAY
_NUMBERS: Final = kinds.INT | kinds.BOOL | kinds.FLOAT
_RECASES: Final = (
    "upper lower strip lstrip rstrip title capitalize swapcase replace zfill center ljust rjust expandtabs"
    " removeprefix removesuffix"
)
_TESTS: Final = "isalnum isalpha isascii isdigit islower isspace istitle isupper"
TEXT_TESTS: Final[list[str]] = f"{_TESTS} isdecimal isidentifier isnumeric isprintable".split()

_ROWS: Final[list[tuple[str, str, int, int, Effects]]] = [
    ("str", f"{_RECASES} casefold", _TEXT, kinds.STR, heaps.ALLOCATES),
    ("str", " ".join(TEXT_TESTS), _TEXT, kinds.BOOL, heaps.ALLOCATES),
    ("str", "startswith endswith", kinds.STR | kinds.TUPLE, kinds.BOOL, heaps.ALLOCATES),
    ("str", "find rfind index rindex count", _TEXT, kinds.INT64, ANY_EFFECTS),
    ("str", "split rsplit splitlines", _TEXT, kinds.LIST, heaps.MAKES_CONTAINER),
    ("str", "partition rpartition", _TEXT, kinds.TUPLE, heaps.MAKES_CONTAINER),
    ("str", "join", _NESTED, kinds.STR, heaps.allocating([heaps.LIST], [])),
    ("str", "format", SCALARS, kinds.STR, ANY_EFFECTS),
    ("str", "encode", kinds.NOTHING, kinds.BYTES, ANY_EFFECTS),
    ("bytes", _RECASES, _TEXT, kinds.BYTES, heaps.ALLOCATES),
    ("bytes", _TESTS, _TEXT, kinds.BOOL, heaps.ALLOCATES),
    ("bytes", "find rfind index rindex count", _TEXT, kinds.INT64, heaps.ALLOCATES),
    ("bytes", "split rsplit splitlines", _TEXT, kinds.LIST, heaps.MAKES_CONTAINER),
    ("bytes", "decode hex", kinds.NOTHING, kinds.STR, ANY_EFFECTS),
    (
        "bytearray",
        "append extend",
        kinds.INT | kinds.BYTES,
        kinds.NONE,
        heaps.RESIZES_BUFFER,
    ),
    ("int", "to_bytes", _TEXT, kinds.BYTES, heaps.ALLOCATES),
    ("int", "from_bytes", _TEXT, kinds.INT, heaps.ALLOCATES),
    ("float", "is_integer", _TEXT, kinds.BOOL, heaps.ALLOCATES),
    ("list", "copy", kinds.NOTHING, kinds.LIST, heaps.MAKES_CONTAINER),
    ("list", "reverse extend", _NESTED, kinds.NONE, RESIZES),
    ("list", "clear", kinds.NOTHING, kinds.NONE, ANY_EFFECTS),
    ("dict", "clear", kinds.NOTHING, kinds.NONE, ANY_EFFECTS),
    ("dict", "keys values items popitem", kinds.NOTHING, kinds.OBJECT, ANY_EFFECTS),
    ("set", "clear", kinds.NOTHING, kinds.NONE, ANY_EFFECTS),
    ("set", "pop", kinds.NOTHING, kinds.OBJECT, heaps.allocating([], [heaps.SET])),
    ("collections.deque", "pop popleft rotate reverse", kinds.INT, kinds.OBJECT, queues.CHANGES),
    ("collections.deque", "append appendleft clear", kinds.OBJECT, kinds.NONE, ANY_EFFECTS),
    ("re.Pattern", "match fullmatch search findall split", _TEXT, kinds.OBJECT, ANY_EFFECTS),
    ("re.Match", "group groups start end span", _TEXT, kinds.OBJECT, ANY_EFFECTS),
    ("_random.Random", "random", kinds.NOTHING, kinds.FLOAT, heaps.ALLOCATES),
    ("_random.Random", "getrandbits", kinds.INT, kinds.INT, heaps.ALLOCATES),
    ("builtins", "repr ascii format", SCALARS, kinds.STR, ANY_EFFECTS),
    ("builtins", "bin oct hex", kinds.INT, kinds.STR, heaps.ALLOCATES),
    ("builtins", "chr", kinds.INT, kinds.STR, heaps.ALLOCATES),
    ("builtins", "hash ord", SCALARS, kinds.INT64, heaps.ALLOCATES),
    ("builtins", "abs divmod pow round min max", _NUMBERS, kinds.OBJECT, ANY_EFFECTS),
    (
        "math",
        "comb factorial gcd isqrt lcm perm hypot isclose log pow frexp ldexp modf",
        _NUMBERS,
        kinds.OBJECT,
        ANY_EFFECTS,
    ),
]
_CLOSED: Final[dict[str, _Closed]] = {
    f"{owner}.{name}": _Closed(arguments, result, effects)
    for owner, names, arguments, result, effects in _ROWS
    for name in names.split()
}


def _build_bound(e: Emitter, parts: list[Value]) -> Value:
    binder = e.fn.const(PTR, read_word(id(MethodDescriptorType) + layout.TYPE_DESCRIPTOR_GET))
    return api.call_pointer(e, binder, PTR, [*parts, fields.TYPE.load(e, parts[1])], heaps.ALLOCATES)


# Its descriptor, and its object.
BOUND: Final[Blueprint] = Blueprint("built-in method", kinds.BUILTIN, _build_bound)


def bind(b: Builder, owner: Operand, name: str) -> Value:
    """`append = items.append`. The object has no attributes of its own."""
    require(kinds.within(owner.kinds, _WITHOUT_ATTRIBUTES) and owner.kinds.bit_count() == 1)
    method = vars(registry.type_of(owner.kinds)).get(name)
    require(type(method) is MethodDescriptorType)
    return b.new(BOUND, [b.constant(method), b.check(owner, owner.kinds)])


def name_of(callee: object) -> str:
    """Such as "list.pop" or "_heapq.heappop", since the program may have rebound any name. Or else empty."""
    if type(callee) is BuiltinFunctionType and type(callee.__self__) is ModuleType:
        # From 3.15, `gcd` is in "math.integer".
        return f"{callee.__self__.__name__.removesuffix('.integer')}.{callee.__name__}"
    if type(callee) is BuiltinFunctionType:  # Perhaps a class method.
        return f"{name_of(callee.__self__)}.{callee.__name__}" if isinstance(callee.__self__, type) else ""
    if type(callee) is MethodDescriptorType:
        return f"{_name_of_class(callee.__objclass__)}.{callee.__name__}"
    return _name_of_class(callee) if type(callee) is type and is_immutable(callee) else ""


def _name_of_class(class_: type) -> str:
    return f"{class_.__module__}.{class_.__name__}".removeprefix("builtins.")


def call_closed(callee: object, b: Builder, args: list[Operand]) -> Value:
    row = _CLOSED.get(name_of(callee))
    if row is None:
        raise Declined
    if type(callee) is MethodDescriptorType:
        kind = registry.kind_of_type(callee.__objclass__)
        # A method of `str` might give back an instance of a subclass.
        require(len(args) > 0 and (kind == kinds.OTHER or kinds.within(args[0].kinds, kind)))
    owner, rest = _owner(b, callee, args)
    for arg in rest:
        require(kinds.within(arg.kinds, row.arguments))
        b.check(arg, row.arguments if row.arguments == kinds.OBJECT else kinds.whole_types(arg.kinds))
    return b.take(conventions.call_closed(b, callee, owner, rest, row.effects), row.result)


def call_open(callee: object, b: Builder, args: list[Operand]) -> Value:
    owner, rest = _owner(b, callee, args)
    return b.take(conventions.call_open(b, callee, owner, rest))


def _owner(b: Builder, callee: object, args: list[Operand]) -> tuple[Value, list[Operand]]:
    """The address of its `self`, and the other arguments."""
    if type(callee) is MethodDescriptorType:
        require(len(args) > len(conventions.keywords_of(b)))
        return instance_of(b, args[0], callee.__objclass__), args[1:]
    require(type(callee) is BuiltinFunctionType and isinstance(callee.__self__, (ModuleType, type)))
    return b.fn.const(PTR, read_word(id(callee) + layout.BUILTIN_SELF)), args
