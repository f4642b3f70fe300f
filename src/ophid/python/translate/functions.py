"""MAKE_FUNCTION. The function is a `new`, so one that is only called where it is made never exists.

Its frames name a template with the same code and globals, and take their cells straight from the `new`.
"""

from __future__ import annotations

from functools import partial
from types import CodeType, FunctionType
from typing import Final, final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I32, PTR
from ophid.python import kinds
from ophid.python.bytecode.suspensions import template
from ophid.python.cpython import api, heaps, layout, objects
from ophid.python.cpython.native import fork, join
from ophid.python.ops import NEW, OBJECT
from ophid.python.passes.blueprints import TUPLE, Blueprint, blueprint_of
from ophid.python.translate.builder import Builder

_CLOSURE: Final = 8
# By the bits of the instruction's argument.
_OFFSETS: Final = {
    1: layout.FUNCTION_DEFAULTS,
    2: layout.FUNCTION_KEYWORD_DEFAULTS,
    4: layout.FUNCTION_ANNOTATIONS,
    _CLOSURE: layout.FUNCTION_CLOSURE,
    16: layout.FUNCTION_ANNOTATE,
}


@final
class Definition:
    """What a function's blueprint is about. Its fields are the template, and then one for each of `bits`."""

    def __init__(self, sample: FunctionType, bits: list[int]) -> None:
        self.sample = sample
        self.bits = bits


def definition_of(value: Value) -> Definition | None:
    about = blueprint_of(value).about if value.op is NEW else None
    return about if isinstance(about, Definition) else None


def cells_of(function: Value) -> list[Value] | None:
    """Its closure, if that is known."""
    definition = definition_of(function)
    if definition is None or _CLOSURE not in definition.bits:
        return None
    closure = function.args[1 + definition.bits.index(_CLOSURE)]
    return closure.args.copy() if closure.op is NEW and closure.aux is TUPLE else None


def make_function(b: Builder) -> list[Value] | None:
    operands = b.frame.top(b.instruction.pops)
    code = operands[-1].aux
    if operands[-1].op is not OBJECT or not isinstance(code, CodeType):
        return None
    sample = template(code, b.frame.scope.sample.__globals__)
    bits = [bit for bit in _OFFSETS if bit & b.instruction.arg] if len(operands) > 1 else []
    return [_new_function(b, Definition(sample, bits), [b.constant(sample), *operands[:-1]])]


def set_function_attribute(b: Builder) -> list[Value] | None:
    attribute, function = b.frame.top(2)
    definition = definition_of(function)
    if definition is None:
        return None
    fuller = Definition(definition.sample, [*definition.bits, b.instruction.arg])
    return [_new_function(b, fuller, [*function.args, attribute])]


def _new_function(b: Builder, definition: Definition, fields: list[Value]) -> Value:
    blueprint = Blueprint(
        f"def {definition.sample.__name__}", kinds.FUNCTION, partial(_build, definition.bits)
    )
    blueprint.about = definition
    blueprint.shared_maker = _exit_maker(definition.bits), []
    return b.new(blueprint, fields)


_makers: Final[dict[str, Blueprint]] = {}


def _exit_maker(bits: list[int]) -> int:
    """One routine serves all the functions that have these fields."""
    blueprint = _makers.setdefault(str(bits), Blueprint("function", kinds.FUNCTION, partial(_build, bits)))
    return blueprint.maker([PTR] * (1 + len(bits)))


def _build(bits: list[int], e: Emitter, fields: list[Value]) -> Value:
    code, globals_ = [
        e.load(PTR, e.offset(fields[0], offset), 8, heaps.IMMUTABLE)
        for offset in (layout.FUNCTION_CODE, layout.FUNCTION_GLOBALS)
    ]
    made = api.call(e, "PyFunction_New", PTR, [code, globals_], heaps.ALLOCATES)
    failed = fork(e, objects.is_bound(e, made), True)
    for index, bit in enumerate(bits):
        objects.incref(e, fields[1 + index])
        e.store(e.offset(made, _OFFSETS[bit]), fields[1 + index], 8)
    if layout.CODE_VERSION != layout.ABSENT:  # Without it, CPython would not specialise its calls.
        version = e.load(I32, e.offset(code, layout.CODE_VERSION), 4, heaps.IMMUTABLE)
        e.store(e.offset(made, layout.FUNCTION_VERSION), version, 4)
    join(e, [e.block, failed])
    return made
