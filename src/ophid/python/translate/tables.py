"""Sites that have met too many classes or callees to give each its own arm.

node.evaluate(env)    =>    %row = table + (type(node).version & mask) * 24
                            guard (%row.version == type(node).version)
                            %method = %row.method
                            call (select %method.code, @Add.evaluate, @Sub.evaluate, ...), node, env
"""

from __future__ import annotations

from array import array
from types import FunctionType
from typing import Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import AND, EQ, MUL, PTRADD, ZEXT
from ophid.ir.types import I32, I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, instances
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import Shape
from ophid.python.translate import calls, classes, direct
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.callees import ANOTHER
from ophid.python.translate.inlining import note_direct_call, profile_to_call

MAX_ARMS: Final = 4  # For the different methods of one site.

_MOST_ROWS: Final = 1024
# A row's words.
_VERSION: Final = 0
_KEY_COUNT: Final = 1
_METHOD: Final = 2
_ROW: Final = 3


def load_method(b: Builder, owner: Operand, shapes: list[Shape]) -> list[Value]:
    """They must all define a Python function, which no instance hides."""
    e, name, has_dict = b.ir, cast(str, b.instruction.value), shapes[0].has_dict
    for shape in shapes:
        is_shared = shape.keys is not None and shape.index_of(name) < 0
        if not shape.reads_plainly or not is_function(shape.lookup(name)) or is_shared != has_dict:
            raise Declined
        if shape.has_dict != has_dict or owner.kinds != kinds.OTHER:
            raise Declined
    table = _table_of(b, shapes, name)
    pointer = b.address_of(b.check(owner, kinds.OBJECT))
    class_ = fields.TYPE.load(e, pointer)
    version = instances.VERSION.load(e, class_)
    index = e.binary(AND, e.pure(ZEXT, I64, [version]), b.fn.const(I64, len(table) // _ROW - 1))
    offset = e.binary(MUL, index, b.fn.const(I64, 8 * _ROW))
    row = e.pure(PTRADD, PTR, [b.fn.const(PTR, table.buffer_info()[0]), offset])
    is_known = e.binary(EQ, e.load(I32, row, 4, heaps.IMMUTABLE), version)
    guess = classes.class_guess(b, owner, shapes)
    row = b.guarded(row, is_known, guess.name, guess.words)
    if has_dict:
        counts = [len(shape.keys or []) for shape in shapes]
        expected = e.load(I64, e.offset(row, 8 * _KEY_COUNT), 8, heaps.IMMUTABLE)
        is_same = e.binary(EQ, instances.key_count(e, class_), expected)
        b.exit_unless(
            e.binary(AND, is_same, instances.has_no_dict(e, pointer)), classes.keys_guess(b, counts)
        )
    method = b.borrow(e.offset(row, 8 * _METHOD), heaps.IMMUTABLE, kinds.FUNCTION)
    b.choices[method.id] = list(
        {id(each.lookup(name)): cast(FunctionType, each.lookup(name)) for each in shapes}.values()
    )
    return [method, b.refine(owner.value, kinds.OTHER, None)]


def _table_of(b: Builder, shapes: list[Shape], name: str) -> array[int]:
    rows = 2
    while len({shape.version & rows - 1 for shape in shapes}) < len(shapes):
        rows *= 2
        if rows > _MOST_ROWS:
            raise Declined
    table = array("q", bytes(8 * _ROW * rows))
    table[_VERSION] = 1  # No tag that leads to the first row is odd, and zero leads to no other.
    for shape in shapes:
        start = (shape.version & rows - 1) * _ROW
        table[start + _VERSION] = shape.version
        table[start + _KEY_COUNT] = len(shape.keys or [])
        table[start + _METHOD] = id(shape.lookup(name))
        b.draft.unit.kept.append(shape.lookup(name))
    b.draft.unit.kept.append(table)
    return table


def call_one_of(b: Builder, samples: list[FunctionType], guess: str) -> bool:
    """Directly, through a pointer. It declines unless they share their globals, and need no defaults."""
    function, arguments = calls.prove_callee(b, samples[0], "")
    profiles = []
    for sample in samples:
        profile = profile_to_call(b, sample)
        if profile is None or sample.__globals__ is not samples[0].__globals__ or b.instruction.value:
            raise Declined
        if not len(arguments) == sample.__code__.co_argcount == profile.bytecode.parameter_count:
            raise Declined
        profiles.append(profile)
    code = fields.FUNCTION_CODE.load(b.ir, b.address_of(function))
    direct.call_one_of(b, function, code, samples, profiles, arguments, b.fresh_guess(guess, ANOTHER))
    for profile in profiles:
        note_direct_call(b, profile, 1 / len(profiles))
    return True
