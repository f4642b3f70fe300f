"""The instructions of `match` and of `with`.

One that gives a tuple or None gives an *arm* for each outcome. Each arm goes on by itself to the test that
follows, which then folds, so the tuple is never made.
"""

from __future__ import annotations

import opcode
from collections.abc import Callable
from typing import Final, cast

from ophid.ir.graph import Block, Value
from ophid.ir.ops import AND, CONST, NE
from ophid.ir.types import I64
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, layout, registry
from ophid.python.cpython.native import fork
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import Shape
from ophid.python.ops import OBJECT
from ophid.python.paths import dicts, keys, sequences
from ophid.python.paths.cases import require
from ophid.python.translate import calls, class_calls, classes, lookups
from ophid.python.translate.arguments import new_tuple
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.frame import Frame
from ophid.python.translate.inlining import should_inline

Arms = list[tuple[Block, Value]]

_FLAGS: Final = {"MATCH_SEQUENCE": 1 << 5, "MATCH_MAPPING": 1 << 6}
_MATCHES_ITSELF: Final = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)
_SIZED: Final = kinds.LIST | kinds.TUPLE | kinds.DICT


def test_flag(b: Builder) -> list[Value]:
    subject, flag = b.frame.slots[-1], _FLAGS[b.instruction.name]
    known = b.known(subject)
    if known.bit_count() == 1 and known != kinds.OTHER:
        return [b.constant(registry.type_of(known).__flags__ & flag != 0)]
    flags = fields.TYPE_FLAGS.load(b.ir, classes.class_pointer(b, subject))
    has_it = b.ir.binary(NE, b.ir.binary(AND, flags, b.fn.const(I64, flag)), b.fn.const(I64, 0))
    return [b.box(has_it, kinds.BOOL)]


def get_length(b: Builder) -> list[Value]:
    subject = b.watched(b.frame.slots[-1], 0)
    require(kinds.within(subject.kinds, _SIZED))
    if subject.kinds.bit_count() == 1:
        return [b.box(sequences.length(b, subject), kinds.INT_NATURAL)]
    size = b.ir.offset(b.address_of(b.check(subject, subject.kinds)), layout.OBJECT_SIZE)
    return [b.box(b.ir.load(I64, size, 8), kinds.INT_NATURAL)]


def match_keys(b: Builder) -> Arms:
    subject, wanted = b.watched(b.frame.slots[-2], 0), b.frame.slots[-1]
    require(wanted.op is OBJECT and subject.kinds == kinds.DICT)  # Constant keys cannot repeat.
    header = b.address_of(b.check(subject, kinds.DICT))
    slots = [
        dicts.find(b, header, b.operand(b.constant(key))) for key in cast(tuple[object, ...], wanted.aux)
    ]
    arms = [(fork(b.ir, keys.is_present(b, slot)), b.constant(None)) for slot in slots]
    found = new_tuple(b, [b.borrow(slot, heaps.DICT_ITEM) for slot in slots])
    return [*arms, (b.ir.block, found)]


def match_class(b: Builder) -> Arms:
    subject, wanted = [b.watched(value, index) for index, value in enumerate(b.frame.top(3)[:2])]
    class_, shapes = classes.require_class(b, wanted), classes.shapes_of(b, subject)
    outcome = class_calls.test_instance(b, [subject, wanted])
    if not isinstance(outcome, list):
        raise Declined
    holds, arms = b.unbox(b.operand(outcome[0]), kinds.BOOL), []
    if holds.op is CONST and not holds.imm:
        return [(b.ir.block, b.constant(None))]
    if holds.op is not CONST:
        arms.append((fork(b.ir, holds), b.constant(None)))
    count, keywords = b.instruction.arg, cast(tuple[str, ...], b.frame.slots[-1].aux)
    if not keywords and (count == 0 or (count == 1 and any(class_ is each for each in _MATCHES_ITSELF))):
        return [*arms, (b.ir.block, new_tuple(b, [subject.value] * count))]
    names = [*_positional_names(b, class_, count), *keywords]
    require(len(set(names)) == len(names) and not registry.kinds_below(class_) & subject.kinds)
    matching = [shape for shape in shapes if shape.derives_from(class_)]
    for shape in matching:
        others = None if shape is matching[-1] else fork(b.ir, classes.is_one_of(b, subject.value, [shape]))
        found = new_tuple(b, _attributes(b, subject, shape, names))
        arms.append((b.ir.block, found))
        if others is not None:
            b.ir.enter(others)
    return arms


def _positional_names(b: Builder, class_: type, count: int) -> list[str]:
    if count == 0:
        return []
    shape = classes.shape_for(b, class_)
    names = shape.lookup("__match_args__")
    if type(names) is not tuple or len(names) < count or type(class_) is not type:
        raise Declined
    require(all(type(name) is str for name in names))
    classes.require_unchanged(b, shape)
    return list(names[:count])


def _attributes(b: Builder, subject: Operand, shape: Shape, names: list[str]) -> list[Value]:
    owner, found = Operand(subject.value, subject.known, kinds.OTHER, subject.index), []
    classes.assume(b, owner, [shape])
    for name in names:
        b.proved = owner.value
        outcome = lookups.load_named(b, owner, [shape], name)
        if not isinstance(outcome, list):
            raise Declined
        found += outcome
    return found


def _manager(b: Builder) -> tuple[Operand, Shape]:
    manager = b.watched(b.frame.slots[-1], 0)
    shapes = classes.shapes_of(b, manager)
    require(len(shapes) == 1 and manager.kinds == kinds.OTHER)
    classes.require(b, manager, shapes)
    return manager, shapes[0]


def load_special(b: Builder) -> list[Value]:
    manager, shape = _manager(b)
    method = shape.lookup(vars(opcode)["_special_method_names"][b.instruction.arg])
    require(is_function(method))
    return [b.constant(method), manager.value]


def enter_context(b: Builder) -> Frame:
    """BEFORE_WITH, if `__enter__` can be inlined."""
    manager, shape = _manager(b)
    target = calls.method_target(b, shape.lookup("__enter__"), [manager])
    require(should_inline(b, target.scope.profile) and is_function(shape.lookup("__exit__")))
    b.frame.slots[-1] = lookups.bound(b, shape.lookup("__exit__"), manager.value, False)[0]
    return calls.enter(b, target)


# With how many slots each pops.
FORKING: Final[dict[str, tuple[Callable[[Builder], Arms], int]]] = {
    "MATCH_CLASS": (match_class, 3),
    "MATCH_KEYS": (match_keys, 0),
}
