"""Sets and frozen sets."""

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.python.cpython.native import fork, join
from ophid.python.kernels import sets
from ophid.python.kernels.keys import ABSENT
from ophid.python.paths import keys, raw
from ophid.python.paths.cases import require
from ophid.python.paths.keys import Key
from ophid.python.paths.owners import instance_of
from ophid.python.translate.builder import Builder, Operand


def contains(b: Builder, item: Operand, header: Value) -> Value:
    key = Key(b, item)
    return keys.is_present(b, keys.unless_refused(b, sets.find(key.form)(b.ir, header, *key.parts)))


def add(b: Builder, header: Value, item: Operand) -> None:
    key = Key(b, item, True)
    keys.guard_done(b, sets.add(key.form)(b.ir, header, *key.parts))


def call_add(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    add(b, instance_of(b, args[0], set), args[1])
    return b.constant(None)


def call_discard(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    e, header, key = b.ir, instance_of(b, args[0], set), Key(b, args[1])
    old = sets.take(key.form)(e, header, *key.parts)
    keys.guard_done(b, old)
    absent = fork(e, keys.is_present(b, old))
    b.release(b.adopt(old, key.kinds))
    join(e, [e.block, absent])
    return b.constant(None)


def call_remove(b: Builder, args: list[Operand]) -> Value:
    require(len(args) == 2)
    header, key = instance_of(b, args[0], set), Key(b, args[1])
    old = sets.take(key.form)(b.ir, header, *key.parts)
    b.guard_done(raw.with_int(b.ir, ops.UGT, old, ABSENT), "present", "a key was missing, or unusual")
    b.release(b.adopt(old, key.kinds))
    return b.constant(None)
