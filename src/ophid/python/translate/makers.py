"""Calls that make or drain a generator, and calls of a function that has only just been made."""

from __future__ import annotations

from types import FunctionType
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.types import I64, STATE
from ophid.python.bytecode import opcodes, suspensions
from ophid.python.bytecode.decoder import decode
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import selftest
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import Shape
from ophid.python.ops import OBJECT, RELEASE
from ophid.python.paths import conversions, iteration
from ophid.python.translate import classes, sources, suspended
from ophid.python.translate.arguments import bind
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.callees import ANOTHER, callee_and_arguments, likely_functions
from ophid.python.translate.calls import Outcome, guard_code, prove_callee
from ophid.python.translate.exits import AWAIT
from ophid.python.translate.frame import Frame, Scope
from ophid.python.translate.functions import cells_of, definition_of
from ophid.python.translate.routines import MAX_INLINED

# In bytecode instructions. Inlining one of these also saves making it, so the limits are generous.
MAX_SIZE: Final = 300
INLINING_STOPS_AT: Final = 3_000


def make_generator(b: Builder) -> Value | None:
    """For a CALL of a generator function, or of `enumerate` on what one has just returned."""
    if b.constant(enumerate) in b.frame.top(b.instruction.pops)[:2]:
        return _number(b)
    definition = _definition_called(b)
    samples = likely_functions(b) if definition is None else [definition]
    if len(samples) != 1:
        return None
    sample, start = samples[0], _start_of(samples[0])
    if definition is None:
        function, arguments = prove_callee(b, sample, "generator")
    else:
        callee, arguments = callee_and_arguments(b)
        function = _unchanged(b, callee.value, sample)
    return suspended.create(b, start, function, bind(b, sample, function, arguments))


def _number(b: Builder) -> Value | None:
    callee, arguments = callee_and_arguments(b)
    if callee.value.aux is not enumerate or not 1 <= len(arguments) <= 2 or not iteration.is_for_a_loop(b):
        return None
    generator = arguments[0].value
    if b.instruction.value not in ((), ("start",) * (len(arguments) - 1)):
        return None
    if not b.is_temporary(generator) or not sources.is_fresh(b, generator):
        return None
    count = conversions.to_index(b, arguments[1]) if len(arguments) == 2 else b.fn.const(I64, 0)
    iteration.guard_modest(b, count)
    return b.new(suspended.NUMBERED, [count, generator])


def iterate_instance(b: Builder, owner: Operand, shapes: list[Shape]) -> Outcome:
    """For GET_ITER, if `__iter__` is a generator function."""
    method = shapes[0].lookup("__iter__")
    if not is_function(method):
        return None
    start, function = _start_of(method), b.constant(method)
    classes.require(b, owner, shapes)
    guard_code(b, function, method, "code")
    return [suspended.create(b, start, function, bind(b, method, function, [owner], ()))]


def _start_of(function: FunctionType) -> suspended.Stop:
    """Declines anything but a generator function that can be inlined."""
    bytecode = decode(function.__code__) if suspensions.is_generator(function.__code__.co_flags) else None
    if bytecode is None or not suspensions.can_be_inlined(bytecode) or not selftest.knows_generators():
        raise Declined
    return suspended.Stop(bytecode, function, suspensions.stops_of(bytecode)[0])


def _definition_called(b: Builder) -> FunctionType | None:
    for slot in b.frame.top(b.instruction.pops)[:2]:
        if slot is not b.empty():
            definition = definition_of(slot)
            return None if definition is None else definition.sample
    return None


def _unchanged(b: Builder, function: Value, sample: FunctionType) -> Value:
    """If anything may have had hold of it, it may have been given other code."""
    is_a_key = b.profile.bytecode.is_hidden and b.frame.holders(function) == 2  # A local, and the stack.
    is_used = any(user.type is not STATE and user.op is not RELEASE for user in function.users)
    if is_used or (function.id < b.loop_start and not is_a_key):
        guard_code(b, function, sample, "code")
    return function


def enter_callee(b: Builder) -> Frame | None:
    """For a CALL of a function that does not exist yet, or of a builtin that has a stand-in."""
    if b.frame.scope.level >= MAX_INLINED or b.draft.size > INLINING_STOPS_AT:
        return None
    sample = _definition_called(b)
    return _enter_stand_in(b) if sample is None else _enter_definition(b, sample)


def _enter_definition(b: Builder, sample: FunctionType) -> Frame | None:
    profile = b.draft.profile_of(sample)
    if profile is None or profile.calls == 0 or len(profile.bytecode.instructions) > MAX_SIZE:
        return None
    callee, arguments = callee_and_arguments(b)
    cells = cells_of(callee.value)
    if (cells is None and sample.__closure__) or _recurs(b.frame.scope, profile):
        return None
    scope = Scope(profile, sample, b.constant(sample), b.frame.scope)
    scope.cells = cells
    return _enter(b, scope, bind(b, sample, _unchanged(b, callee.value, sample), arguments))


def _recurs(scope: Scope | None, profile: Profile) -> bool:
    """One that calls itself is better off as a routine."""
    code = profile.bytecode.code
    while scope is not None and scope.profile is not profile:
        scope = scope.caller
    return scope is not None or code.co_name in code.co_freevars


def _enter_stand_in(b: Builder) -> Frame | None:
    known = b.profile.stand_ins.get(b.instruction.site)
    if known is None or b.frame.scope.level + 2 > MAX_INLINED:
        return None
    builtin, function = known
    profile, generator = b.draft.profile_of(function), b.frame.top(b.instruction.arg)[0]
    if profile is None or not _will_drain(b, profile, generator):
        return None
    callee, arguments = callee_and_arguments(b)
    if callee.value.op is OBJECT and callee.value.aux is not builtin:
        return None
    b.check_same(callee, builtin, ANOTHER)
    scope = Scope(profile, function, b.constant(function), b.frame.scope)
    return _enter(b, scope, bind(b, function, scope.function, arguments))


def _will_drain(b: Builder, stand_in: Profile, generator: Value) -> bool:
    """Otherwise the builtin is faster than its stand-in."""
    stop = suspended.stop_of(generator)
    site = next(each.site for each in stand_in.bytecode.instructions if each.opcode is opcodes.FOR_ITER)
    if stop is None or stand_in.generator(site, stop.bytecode.code) is None:
        return False
    return not stand_in.has_failed(site, sources.UNBEGUN) and sources.is_fresh(b, generator)


def _enter(b: Builder, scope: Scope, arguments: list[Operand]) -> Frame:
    b.draft.note(scope.profile)
    b.frame.pop(b.instruction.pops)
    scope.waiting = b.describe_frame(AWAIT)
    slots = [argument.value for argument in arguments]
    return Frame(scope, slots + [b.empty()] * (scope.profile.bytecode.local_count - len(slots)))
