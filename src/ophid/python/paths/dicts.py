"""Dicts, and those of their subclasses that leave an operation to `dict`, such as `Counter`.

    d[k]    =>    %slot = find(d, k); guard %slot != REFUSED; guard %slot != ABSENT; borrow %slot

A search only reads, so the one for `d[k]` after `k in d` is not repeated.
"""

from collections import defaultdict
from types import FunctionType
from typing import Final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import I8, I32, I64, PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.decoder import decode
from ophid.python.cpython import api, fields, heaps, layout
from ophid.python.cpython.fields import Field
from ophid.python.cpython.native import fork
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import MISSING
from ophid.python.kernels import dicts
from ophid.python.kernels.lists import SCALARS
from ophid.python.paths import keys, lists
from ophid.python.paths.cases import prove_seen, require
from ophid.python.paths.keys import Key
from ophid.python.paths.owners import Owner, instance_of
from ophid.python.translate.builder import Builder, Operand

_FACTORY: Final = Field(layout.DEFAULT_FACTORY, PTR, heaps.DICT_TABLE)
_PLAIN_FACTORIES: Final[dict[int, type]] = {kinds.LIST: list, kinds.SET: set, kinds.DICT: dict}
_ZEROS: Final[list[tuple[int, type]]] = [(kinds.INT, int), (kinds.FLOAT, float)]
_TAKES_MORE: Final = 0x20 | 0x80 | 0x200  # Flags of code whose call does not just run it: generators.


def find(b: Builder, header: Value, key: Operand) -> Value:
    spread = Key(b, key)
    return keys.unless_refused(b, dicts.find(spread.form)(b.ir, header, *spread.parts))


def _present(b: Builder, slot: Value) -> Value:
    return b.guarded(slot, keys.is_present(b, slot), "present", "a key was missing")


def contains(b: Builder, key: Operand, container: Operand) -> Value:
    return keys.is_present(b, find(b, Owner(b, container, dict, "__contains__").header, key))


def load(b: Builder, container: Operand, key: Operand) -> Value:
    e, owner = b.ir, Owner(b, container, dict, "__getitem__")
    slot, missing = find(b, owner.header, key), owner.shape.lookup("__missing__")
    if missing is MISSING and not b.guess("present", "").has_failed:
        return b.borrow(_present(b, slot), heaps.DICT_ITEM)
    absent = fork(e, keys.is_present(b, slot), True)
    found, hit = b.borrow(slot, heaps.DICT_ITEM), e.block
    e.enter(absent)
    made = b.attempt(lambda b: _supply(b, owner, key, missing))
    if made is None:
        args = [container.value, key.value]
        made = b.take((b.call if missing is MISSING else b.open_call)("PyObject_GetItem", PTR, args))
    return b.merge([hit, e.block], [found, made])


def _supply(b: Builder, owner: Owner, key: Operand, missing: object) -> Value | None:
    """What `__missing__` gives, where that needs no Python code."""
    if is_function(missing):
        return _constant_result(b, missing)
    require(missing is vars(defaultdict)["__missing__"] and owner.shape.inherits("__setitem__", dict))
    header, seen, factory = owner.header, b.result_kinds(), _PLAIN_FACTORIES.get(b.result_kinds())
    for kind, type_ in _ZEROS:
        if seen & kind and factory is None and not b.guess(type_.__name__, "").has_failed:
            factory = type_
    if factory is None:
        return None
    is_it = b.ir.binary(ops.EQ, _FACTORY.load(b.ir, header), api.pointer_to(b.ir, factory))
    b.guard(is_it, factory.__name__, "a defaultdict had another factory")
    if factory is int or factory is float:
        made = b.constant(factory())
    else:
        made = b.take(b.call("PyObject_CallNoArgs", PTR, [b.constant(factory)], heaps.MAKES_CONTAINER), seen)
    put(b, header, b.operand(key.value, key.kinds), b.operand(made))
    return made


def _constant_result(b: Builder, method: FunctionType) -> Value | None:
    """For a method like `Counter`'s, which only returns a number."""
    code = method.__code__
    if code.co_argcount != 2 or code.co_kwonlyargcount or code.co_flags & _TAKES_MORE:
        return None
    body = [each for each in decode(code).instructions if each.opcode not in (opcodes.RESUME, opcodes.NOP)]
    require([each.opcode for each in body] == [opcodes.LOAD_CONST, opcodes.RETURN])
    actual = fields.FUNCTION_CODE.load(b.ir, b.address_of(b.constant(method)))
    b.guard(b.ir.binary(ops.EQ, actual, b.address_of(b.constant(code))), "missing", "`__missing__` changed")
    return b.constant(body[0].value)


def store(b: Builder, container: Operand, key: Operand, item: Operand) -> None:
    put(b, Owner(b, container, dict, "__setitem__").header, key, item)


def put(b: Builder, header: Value, key: Operand, item: Operand) -> None:
    """A scalar probably displaces one, and so frees nothing that matters."""
    e, spread = b.ir, Key(b, key, True)
    if kinds.within(item.kinds, SCALARS) and not b.guess("scalar", "").has_failed:
        prove_seen(b, item)
        given = lists.unboxed(b, item) or b.address_of(item.value)
        is_done = dicts.store_inert(spread.form, given.type)(e, header, given, *spread.parts)
        b.guard_done(is_done, "scalar", "a store displaced another type of item, or a key was unusual")
    else:
        old = dicts.store(spread.form)(e, header, b.address_of(item.value), *spread.parts)
        keys.guard_done(b, old)
        b.release(b.adopt(old))


def delete(b: Builder, container: Operand, key: Operand) -> None:
    header = Owner(b, container, dict, "__delitem__").header
    b.release(_remove(b, header, _present(b, find(b, header, key))))


def _remove(b: Builder, header: Value, slot: Value) -> Value:
    """Gives the value. Holding that and the dict's key puts off their finalisers until the call is over."""
    e = b.ir
    stored = b.own(e.load(PTR, e.offset(slot, -8), 8, heaps.DICT_ITEM))
    item = b.own(e.load(PTR, slot, 8, heaps.DICT_ITEM))
    # It must not be hashed again: an enum does that in Python.
    has_hashes = e.binary(ops.EQ, dicts.KIND.load(e, dicts.KEYS.load(e, header)), b.fn.const(I8, 0))
    places = [e.offset(slot, 8 - dicts.HASHED_ENTRY), e.offset(b.address_of(stored), layout.STR_HASH)]
    hash_ = e.load(I64, e.pure(ops.SELECT, PTR, [has_hashes, *places]), 8, heaps.DICT_ITEM)
    b.call("_PyDict_DelItem_KnownHash", I32, [header, stored, hash_], dicts.CHANGES)
    b.release(stored)
    return item


def call_get(b: Builder, args: list[Operand]) -> Value:
    require(2 <= len(args) <= 3)
    slot = find(b, instance_of(b, args[0], dict), args[1])
    absent = fork(b.ir, keys.is_present(b, slot))
    default = args[2].value if len(args) == 3 else b.constant(None)
    return b.merge([b.ir.block, absent], [b.borrow(slot, heaps.DICT_ITEM), default])


def call_setdefault(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 3)
    e, header = b.ir, instance_of(b, args[0], dict)
    slot = find(b, header, args[1])
    absent = fork(e, keys.is_present(b, slot))
    found, hit = b.borrow(slot, heaps.DICT_ITEM), e.block
    e.enter(absent)
    put(b, header, args[1], args[2])
    return b.merge([hit, e.block], [found, args[2].value])


def call_pop(b: Builder, args: list[Operand]) -> Value:
    require(2 <= len(args) <= 3)
    header = instance_of(b, args[0], dict)
    slot = find(b, header, args[1])
    if len(args) == 2:
        return _remove(b, header, _present(b, slot))
    absent = fork(b.ir, keys.is_present(b, slot))
    item = _remove(b, header, slot)
    return b.merge([b.ir.block, absent], [item, args[2].value])
