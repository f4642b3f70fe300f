"""What displays, comprehensions and f-strings are built with."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.types import I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps
from ophid.python.passes import molds
from ophid.python.paths import entry as paths
from ophid.python.translate.arguments import new_tuple, spread
from ophid.python.translate.builder import Builder
from ophid.python.translate.operators import call_on_operands, succeeded
from ophid.python.translate.stubs import run_in_stub

_CONVERSIONS: Final = ("", "PyObject_Str", "PyObject_Repr", "PyObject_ASCII")


def _items(b: Builder) -> list[Value]:
    return b.frame.top(b.instruction.pops)


def _container(b: Builder) -> Value:
    return b.frame.slots[-b.instruction.pops - b.instruction.arg]


def build_tuple(b: Builder) -> list[Value]:
    return [new_tuple(b, _items(b))]


def build_list(b: Builder) -> list[Value]:
    items = _items(b)
    if len(items) < len(molds.LISTS):
        return [b.allocate(molds.LISTS[len(items)], items)]
    made = b.take(b.call("PyList_New", PTR, [b.fn.const(I64, len(items))]), kinds.LIST)
    for index, item in enumerate(items):
        array = fields.LIST_ITEMS.load(b.ir, b.address_of(made))
        b.ir.store(b.ir.offset(array, 8 * index), b.share(item), 8, heaps.LIST_ITEM)
    return [made]


def fast_build_set(b: Builder) -> list[Value] | None:
    return None if _items(b) else [b.take(b.call("PySet_New", PTR, [b.empty()]), kinds.SET)]


def fast_build_dict(b: Builder) -> list[Value] | None:
    return None if _items(b) else [b.take(b.call("PyDict_New", PTR, []), kinds.DICT)]


def build_slice(b: Builder) -> list[Value]:
    return [b.take(b.call("PySlice_New", PTR, [*_items(b), b.empty()][:3]), kinds.SLICE)]


def build_string(b: Builder) -> list[Value]:
    """The pieces are passed as well, though C ignores them, so that they outlive the call."""
    pieces = [b.address_of(piece) for piece in _items(b)]
    args = [b.constant(""), spread(b, pieces), b.fn.const(I64, len(pieces))]
    return [b.take(b.call("_PyUnicode_JoinArray", PTR, args + [p for p in pieces if not p.is_constant]))]


def list_to_tuple(b: Builder) -> list[Value]:
    return [b.take(b.call("PyList_AsTuple", PTR, _items(b)), kinds.TUPLE)]


def append(b: Builder) -> list[Value]:
    paths.append(b, _container(b), b.frame.slots[-1])
    return []


def add_to_set(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("PySet_Add", I32, [_container(b), *_items(b)]))
    return []


def add_to_dict(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("PyDict_SetItem", I32, [_container(b), *_items(b)]))
    return []


def extend(b: Builder) -> list[Value]:
    """A list, a set or a dict."""
    return run_in_stub(b, (b.instruction.spelling[0][0], 1), [_container(b)], _items(b), 0)


def convert(b: Builder) -> list[Value]:
    return [call_on_operands(b, _CONVERSIONS[b.instruction.arg], [])]


def format_value(b: Builder) -> list[Value]:
    value, spec = [*_items(b), b.empty()][:2]
    if b.instruction.arg == 0:
        return [call_on_operands(b, "PyObject_Format", [spec] if spec is b.empty() else [])]
    converted = b.take(b.open_call(_CONVERSIONS[b.instruction.arg], PTR, [value]))
    text = b.take(b.open_call("PyObject_Format", PTR, [converted, spec]))
    b.release(converted)
    return [text]
