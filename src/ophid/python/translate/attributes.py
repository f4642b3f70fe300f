"""Attributes, and the methods that CALL takes in two slots."""

import opcode
from types import MethodDescriptorType
from typing import Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import AND, NE
from ophid.ir.types import I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, objects, registry
from ophid.python.cpython.native import fork
from ophid.python.paths import entry as paths
from ophid.python.translate.builder import Builder
from ophid.python.translate.callees import without_self
from ophid.python.translate.names import module_attribute
from ophid.python.translate.operators import listed, succeeded
from ophid.python.translate.stubs import run_in_stub

_BINDS_LIKE_A_FUNCTION: Final = 1 << 17  # Py_TPFLAGS_METHOD_DESCRIPTOR.
_TEXT: Final = kinds.STR | kinds.BYTES | kinds.BYTEARRAY
_CONTAINERS: Final = kinds.LIST | kinds.TUPLE | kinds.DICT | kinds.SET | kinds.ARRAY | kinds.NDARRAY
# Their types cannot change, and their instances have no attributes of their own.
_FIXED_METHODS: Final = kinds.INT | kinds.FLOAT | _TEXT | _CONTAINERS


def _name(b: Builder) -> Value:
    return b.constant(b.instruction.value)


def fast_load(b: Builder) -> list[Value] | None:
    owner, name = b.operands()[0], cast(str, b.instruction.value)
    if owner.kinds == kinds.MODULE:
        return [module_attribute(b, b.check(owner, kinds.MODULE), name)]
    return listed(paths.load_attribute(b, owner, name))


def load(b: Builder) -> list[Value]:
    return [b.take(b.open_call("PyObject_GetAttr", PTR, [b.frame.slots[-1], _name(b)]))]


def store(b: Builder) -> list[Value]:
    value, owner = b.frame.top(2)
    succeeded(b, b.open_call("PyObject_SetAttr", I32, [owner, _name(b), value]))
    return []


def delete(b: Builder) -> list[Value]:
    succeeded(b, b.open_call("PyObject_SetAttr", I32, [b.frame.slots[-1], _name(b), b.empty()]))
    return []


def fast_load_method(b: Builder) -> list[Value] | None:
    owner, name = b.operands()[0], cast(str, b.instruction.value)
    if owner.kinds == kinds.MODULE:
        return without_self(b, module_attribute(b, b.check(owner, kinds.MODULE), name))
    kind = kinds.INT if kinds.within(owner.kinds, kinds.INT) else owner.kinds
    if not kinds.within(kind, _FIXED_METHODS) or len(registry.types_of(kind)) != 1:
        return None
    method = vars(registry.type_of(kind)).get(name)
    return [b.constant(method), b.check(owner, kind)] if type(method) is MethodDescriptorType else None


def load_method(b: Builder) -> list[Value]:
    """`_PyObject_GetMethod` says whether it found a function that still needs its `self`."""
    e, owner, cell = b.ir, b.frame.slots[-1], b.scratch(1)
    e.store(cell, b.fn.const(PTR, 0), 8, heaps.FRAME)
    needs_self = b.open_call("_PyObject_GetMethod", I32, [owner, _name(b), cell])
    found = b.take(e.load(PTR, cell, 8, heaps.FRAME))
    bound = fork(e, e.binary(NE, needs_self, b.fn.const(I32, 0)))
    lower, upper = without_self(b, found)
    callee = b.merge([e.block, bound], [found, lower])
    return [callee, b.phi(e.block, [owner, upper], b.known_of_any([owner, upper]))]


def load_special(b: Builder) -> list[Value]:
    """`__enter__` or `__exit__`, from the type alone."""
    e, owner = b.ir, b.frame.slots[-1]
    name = b.constant(vars(opcode)["_special_method_names"][b.instruction.arg])
    found = b.call("_PyType_Lookup", PTR, [fields.TYPE.load(e, b.address_of(owner)), name])
    found = b.guarded(found, objects.is_bound(e, found), "has it", "an object was not a context manager")
    flags = fields.TYPE_FLAGS.load(e, fields.TYPE.load(e, found))
    is_method = e.binary(
        NE, e.binary(AND, flags, b.fn.const(I64, _BINDS_LIKE_A_FUNCTION)), b.fn.const(I64, 0)
    )
    b.guard(is_method, "method", "a context manager's method was not a plain one")
    return [b.own(found), owner]


def load_from_super(b: Builder) -> list[Value]:
    """A method is loaded bound, since a stub cannot return an empty slot."""
    number, arg = b.instruction.spelling[0]
    found = run_in_stub(b, (number, arg & ~1), [], b.frame.top(3), 1)
    return without_self(b, found[0]) if arg & 1 else found
