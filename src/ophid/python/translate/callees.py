"""What a CALL is likely to call."""

from __future__ import annotations

from types import CodeType, FunctionType
from typing import Final

from ophid.ir.graph import Value
from ophid.python import kinds
from ophid.python.bytecode.opcodes import CALL_STAR, NULL_BELOW_CALLEE
from ophid.python.bytecode.records import MOST_LISTED
from ophid.python.bytecode.suspensions import template
from ophid.python.cpython import registry
from ophid.python.cpython.registry import is_function
from ophid.python.ops import NEW, OBJECT
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import BOUND_METHOD
from ophid.python.translate.stars import spread_arguments

MARKER: Final = 0 if NULL_BELOW_CALLEE else 1  # The operand that is empty unless there is a `self`.
MAX_CALLEES: Final = 3  # That one site may test for in turn.
ANOTHER: Final = "another function was called"


def without_self(b: Builder, callee: Value) -> list[Value]:
    return [b.empty(), callee] if NULL_BELOW_CALLEE else [callee, b.empty()]


def callee_and_arguments(b: Builder) -> tuple[Operand, list[Operand]]:
    """With `self` among the arguments, if there is one."""
    operands = b.operands()
    if operands[MARKER].kinds == kinds.UNBOUND:
        b.check(operands[MARKER], kinds.UNBOUND)
        is_spread = b.instruction.opcode is CALL_STAR
        return operands[1 - MARKER], spread_arguments(b, operands[2:]) if is_spread else operands[2:]
    if operands[MARKER].kinds & kinds.UNBOUND:
        raise Declined
    b.check(operands[MARKER], kinds.OBJECT)
    return operands[0], operands[1:]


def likely_functions(b: Builder) -> list[FunctionType]:
    """Python functions with the code and the globals of those that it calls."""
    operands, site = b.operands(), b.instruction.site
    callee = operands[1 - MARKER if operands[MARKER].kinds == kinds.UNBOUND else 0]
    if not kinds.within(callee.kinds, kinds.FUNCTION | kinds.METHOD):
        return []
    known = (
        callee.value.args[0] if callee.value.op is NEW and callee.value.aux is BOUND_METHOD else callee.value
    )
    if known.op is OBJECT:
        return [known.aux] if is_function(known.aux) else []
    if callee.value.id in b.choices:
        return b.choices[callee.value.id]
    met, nested = b.profile.callees_met.setdefault(site, []), b.profile.nested_callee(site)
    for function in [*b.profile.functions(site), b.profile.latest_callee(site)]:
        if is_function(function) and _is_new(met, function.__code__):
            met.append(_stand_in(function))
    if nested is not None and _is_new(met, nested):
        met.append(template(nested, b.frame.scope.sample.__globals__))
    return met


def _is_new(met: list[FunctionType], code: CodeType) -> bool:
    return len(met) < MOST_LISTED and not any(each.__code__ is code for each in met)


def _stand_in(function: FunctionType) -> FunctionType:
    made = template(function.__code__, function.__globals__)
    if function.__defaults__ is not None:
        made.__defaults__ = tuple([_if_inert(value) for value in function.__defaults__])
    if function.__kwdefaults__ is not None:
        made.__kwdefaults__ = {name: _if_inert(value) for name, value in function.__kwdefaults__.items()}
    return made


def _if_inert(value: object) -> object:
    return value if registry.kind_of(value) & kinds.INERT else None
