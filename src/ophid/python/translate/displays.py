"""What displays, comprehensions and f-strings are built with."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.types import I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, registry
from ophid.python.kernels.lists import SCALARS
from ophid.python.ops import OBJECT, identity_of
from ophid.python.passes import molds
from ophid.python.paths import constructors, dicts, sets, slices, text
from ophid.python.paths import entry as paths
from ophid.python.translate.arguments import new_tuple, spread
from ophid.python.translate.builder import Builder, Operand
from ophid.python.translate.operators import call_on_operands, succeeded
from ophid.python.translate.stubs import run_in_stub

_CONVERSIONS: Final = ("", "PyObject_Str", "PyObject_Repr", "PyObject_ASCII")
_ITERABLES: Final = kinds.LIST | kinds.TUPLE | kinds.RANGE | kinds.STR | kinds.SET | kinds.DICT
_JOINS: Final = heaps.allocating([heaps.FRAME], [])
_FILLS: Final = heaps.allocating([], [heaps.DICT_TABLE, heaps.DICT_ITEM, heaps.SET])


def _items(b: Builder) -> list[Value]:
    return b.frame.top(b.instruction.pops)


def _container(b: Builder) -> Value:
    return b.frame.slots[-b.instruction.pops - b.instruction.arg]


def _hinted_items(b: Builder) -> list[Value]:
    """For a `new`, whose fields a later instruction may take apart."""
    for operand in b.operands():
        b.hints[identity_of(operand.value).id] = b.profile.operand(b.instruction.site, operand.index)
    return _items(b)


def build_tuple(b: Builder) -> list[Value]:
    return [new_tuple(b, _hinted_items(b))]


def build_list(b: Builder) -> list[Value]:
    items = _items(b)
    if len(items) < len(molds.LISTS):
        return [b.allocate(molds.LISTS[len(items)], items)]
    made = b.take(b.call("PyList_New", PTR, [b.fn.const(I64, len(items))]), kinds.LIST)
    for index, item in enumerate(items):
        array = fields.LIST_ITEMS.load(b.ir, b.address_of(made))
        b.ir.store(b.ir.offset(array, 8 * index), b.share(item), 8, heaps.LIST_ITEM)
    return [made]


def _are_scalars(b: Builder, keys: list[Operand]) -> bool:
    """If so, they are hashed and compared in C."""
    if not all(kinds.within(key.kinds, SCALARS) for key in keys):
        return False
    return b.attempt(lambda b: [b.check(b.operand(key.value), SCALARS) for key in keys]) is not None


def build_set(b: Builder) -> list[Value]:
    is_closed = _are_scalars(b, b.operands())
    made = b.allocate(constructors.SET, [])
    for item in _items(b):
        _put(b, "PySet_Add", [made, item], is_closed)
    return [made]


def build_dict(b: Builder) -> list[Value]:
    is_closed = _are_scalars(b, b.operands()[::2])
    return [_new_dict(b, _items(b)[::2], _items(b)[1::2], is_closed)]


def build_keyed_dict(b: Builder) -> list[Value] | None:
    items = _items(b)
    keys = items[-1].aux
    if items[-1].op is not OBJECT or type(keys) is not tuple:
        return None
    is_closed = all(registry.kind_of(key) & SCALARS for key in keys)
    return [_new_dict(b, [b.constant(key) for key in keys], items[:-1], is_closed)]


def _new_dict(b: Builder, keys: list[Value], values: list[Value], is_closed: bool) -> Value:
    """A value that a repeated key displaces is still on the stack, so nothing is freed."""
    made = b.allocate(constructors.DICT, [])
    for index, key in enumerate(keys):
        _put(b, "PyDict_SetItem", [made, key, values[index]], is_closed)
    return made


def _put(b: Builder, function: str, args: list[Value], is_closed: bool) -> None:
    succeeded(b, b.call(function, I32, args, _FILLS) if is_closed else b.open_call(function, I32, args))


def build_slice(b: Builder) -> list[Value]:
    return [b.new(slices.SLICE, [*_hinted_items(b), b.constant(None)][:3])]


def build_string(b: Builder) -> list[Value]:
    """The pieces are passed as well, though C ignores them, so that they outlive the call."""
    pieces = [b.address_of(piece) for piece in _items(b)]
    args = [b.constant(""), spread(b, pieces), b.fn.const(I64, len(pieces))]
    args += [piece for piece in pieces if not piece.is_constant]
    return [b.take(b.call("_PyUnicode_JoinArray", PTR, args, _JOINS))]


def list_to_tuple(b: Builder) -> list[Value]:
    return [b.take(b.call("PyList_AsTuple", PTR, _items(b), heaps.MAKES_CONTAINER), kinds.TUPLE)]


def append(b: Builder) -> list[Value]:
    paths.append(b, _container(b), b.frame.slots[-1])
    return []


def fast_add_to_set(b: Builder) -> list[Value]:
    sets.add(b, b.address_of(_container(b)), b.operands()[0])
    return []


def add_to_set(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("PySet_Add", I32, [_container(b), *_items(b)]))
    return []


def fast_add_to_dict(b: Builder) -> list[Value]:
    key, item = b.operands()
    dicts.put(b, b.address_of(_container(b)), key, item)
    return []


def add_to_dict(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("PyDict_SetItem", I32, [_container(b), *_items(b)]))
    return []


def fast_extend_list(b: Builder) -> list[Value] | None:
    """Its error for what cannot be iterated is the instruction's own."""
    given = b.operands()[0]
    if given.kinds & kinds.OTHER:
        return None
    b.check(given, given.kinds & _ITERABLES)
    b.release(paths.call(b, list.extend, [b.operand(_container(b), kinds.LIST), given]))
    return []


def update_set(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("_PySet_Update", I32, [_container(b), *_items(b)]))
    return []


def fast_update_dict(b: Builder) -> list[Value] | None:
    given = b.operands()[0]
    if given.kinds != kinds.DICT:
        return None
    succeeded(b, b.open_call("PyDict_Update", I32, [_container(b), b.check(given, kinds.DICT)]))
    return []


def extend(b: Builder) -> list[Value]:
    """A list or a dict."""
    return run_in_stub(b, (b.instruction.spelling[0][0], 1), [_container(b)], _items(b), 0)


def convert(b: Builder) -> list[Value]:
    return [call_on_operands(b, _CONVERSIONS[b.instruction.arg], [])]


def fast_format(b: Builder) -> list[Value] | None:
    operands, conversion = b.operands(), b.instruction.arg
    if len(operands) == 1 and conversion <= 1:
        return [text.of_scalar(b, operands[0])]
    if not kinds.within(operands[0].kinds, SCALARS) or (len(operands) == 2 and conversion):
        return None
    value = b.check(operands[0], SCALARS)
    if conversion:
        return [b.take(b.call(_CONVERSIONS[conversion], PTR, [value]), kinds.STR)]
    return [b.take(b.call("PyObject_Format", PTR, [value, b.check(operands[1], kinds.STR)]), kinds.STR)]


def format_value(b: Builder) -> list[Value]:
    value, spec = [*_items(b), b.empty()][:2]
    if b.instruction.arg == 0:
        return [call_on_operands(b, "PyObject_Format", [spec] if spec is b.empty() else [])]
    converted = b.take(b.open_call(_CONVERSIONS[b.instruction.arg], PTR, [value]))
    formatted = b.take(b.open_call("PyObject_Format", PTR, [converted, spec]))
    b.release(converted)
    return [formatted]
