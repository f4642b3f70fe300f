"""What a CALL is likely to call."""

from __future__ import annotations

from types import FunctionType
from typing import Final

from ophid.ir.graph import Value
from ophid.python import kinds
from ophid.python.bytecode.opcodes import NULL_BELOW_CALLEE
from ophid.python.bytecode.suspensions import template
from ophid.python.cpython import registry
from ophid.python.ops import NEW, OBJECT
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import BOUND_METHOD

MARKER: Final = 0 if NULL_BELOW_CALLEE else 1  # The operand that is empty unless there is a `self`.
MAX_CALLEES: Final = 3  # Of one site.
ANOTHER: Final = "another function was called"


def without_self(b: Builder, callee: Value) -> list[Value]:
    return [b.empty(), callee] if NULL_BELOW_CALLEE else [callee, b.empty()]


def callee_and_arguments(b: Builder) -> tuple[Operand, list[Operand]]:
    """With `self` among the arguments, if there is one."""
    operands = b.operands()
    if operands[MARKER].kinds == kinds.UNBOUND:
        b.check(operands[MARKER], kinds.UNBOUND)
        return operands[1 - MARKER], operands[2:]
    if operands[MARKER].kinds & kinds.UNBOUND:
        raise Declined
    b.check(operands[MARKER], kinds.OBJECT)
    return operands[0], operands[1:]


def likely_functions(b: Builder) -> list[FunctionType]:
    """Python functions with the code and the globals of those that it calls.

    Feedback has only the latest. A site that is given one function after another, as an integrator is, learns
    each when the last has made it exit.
    """
    operands, site = b.operands(), b.instruction.site
    callee = operands[1 - MARKER if operands[MARKER].kinds == kinds.UNBOUND else 0]
    if not kinds.within(callee.kinds, kinds.FUNCTION | kinds.METHOD):
        return []
    known = (
        callee.value.args[0] if callee.value.op is NEW and callee.value.aux is BOUND_METHOD else callee.value
    )
    if known.op is OBJECT:
        return [known.aux] if isinstance(known.aux, FunctionType) else []
    latest, nested = b.profile.latest_callee(site), b.profile.nested_callee(site)
    if isinstance(latest, FunctionType):
        newest = template(latest.__code__, latest.__globals__)
        if latest.__defaults__ is not None:
            newest.__defaults__ = tuple([_if_inert(value) for value in latest.__defaults__])
        if latest.__kwdefaults__ is not None:
            newest.__kwdefaults__ = {name: _if_inert(value) for name, value in latest.__kwdefaults__.items()}
    elif nested is not None:
        newest = template(nested, b.frame.scope.sample.__globals__)
    else:
        return b.profile.callees_met.get(site, [])
    met = b.profile.callees_met.setdefault(site, [])
    if len(met) < MAX_CALLEES and not any(each.__code__ is newest.__code__ for each in met):
        met.append(newest)
    return met


def _if_inert(value: object) -> object:
    return value if registry.kind_of(value) & kinds.INERT else None
