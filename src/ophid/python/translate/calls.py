"""CALL. A Python function is inlined if it is small, and otherwise called directly, as a routine of the unit.

A builtin may have a fast path. Anything else is left to `PyObject_Vectorcall`.
"""

from __future__ import annotations

from types import BuiltinFunctionType, CellType, FunctionType, MethodDescriptorType
from typing import Final, cast, final

from ophid.ir.graph import Value
from ophid.ir.ops import ADD, EQ, PROJ, SELECT, ZEXT
from ophid.ir.types import I64, PTR, REF, TUPLE
from ophid.python import kinds
from ophid.python.bytecode.opcodes import NULL_BELOW_CALLEE
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import fields, heaps, layout, registry
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word
from ophid.python.ops import OBJECT, OPEN_CALL
from ophid.python.paths import entry as paths
from ophid.python.translate.arguments import bind, spread, vectorcall
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.exits import AWAIT
from ophid.python.translate.forms import raw_kinds, raw_type
from ophid.python.translate.frame import Frame, Scope, identity_of
from ophid.python.translate.names import builtins_of, is_permanent
from ophid.python.translate.routines import MAX_INLINED, result_guess
from ophid.python.translate.unit import ACTIVATION, DEPTH, DirectCall, Routine

# In bytecode instructions.
MAX_INLINED_SIZE: Final = 140
INLINING_STOPS_AT: Final = 1_500  # For the size of the unit, like the next.
DIRECT_CALLS_STOP_AT: Final = 4_000
MAX_CALLEE_SIZE: Final = 1_500
MAX_COPIES: Final = 3  # Of one function, with different raw parameters.

_ANOTHER: Final = "another function was called"
_MARKER: Final = 0 if NULL_BELOW_CALLEE else 1  # The operand that is empty unless there is a `self`.


@final
class _Target:
    """A call of a Python function, with all its guesses made."""

    def __init__(self, scope: Scope, arguments: list[Operand]) -> None:
        self.scope = scope
        self.arguments = arguments  # One for each parameter.


def translate_call(b: Builder) -> Frame | None:
    """Returns the callee's frame if it is to be inlined."""
    target = b.attempt(_find_target)
    if target is not None and _should_inline(b, target.scope.profile):
        return _enter(b, target)
    if target is not None:
        _call_directly(b, target)
    else:
        b.finish([b.attempt(_call_builtin) or _call_anything(b)], b.instruction.pops)
    return None


def _callee_and_arguments(b: Builder) -> tuple[Operand, list[Operand]]:
    operands = b.operands()
    if operands[_MARKER].kinds == kinds.UNBOUND:
        b.check(operands[_MARKER], kinds.UNBOUND)
        return operands[1 - _MARKER], operands[2:]
    if operands[_MARKER].kinds & kinds.UNBOUND:
        raise Declined
    b.check(operands[_MARKER], kinds.OBJECT)
    return operands[0], operands[1:]


def _likely(b: Builder, callee: Operand) -> object:
    """The callee, or one that runs the same code; or None."""
    if callee.value.op is OBJECT:
        return callee.value.aux
    seen = b.profile.callee(b.instruction.site)
    if seen is not None:
        return seen
    code = b.profile.nested_callee(b.instruction.site)
    if code is None:
        return b.lookalikes.get(identity_of(callee.value).id)
    cells = tuple([CellType() for _ in code.co_freevars])
    return FunctionType(code, b.frame.scope.sample.__globals__, None, None, cells)


def _call_builtin(b: Builder) -> Value | None:
    callee, arguments = _callee_and_arguments(b)
    likely = _likely(b, callee)
    if b.instruction.value or likely is None or type(likely) is FunctionType:
        return None
    if callee.value.op is OBJECT:
        return paths.call(b, likely, arguments)
    if is_permanent(likely):
        b.check(callee, kinds.OBJECT)
        b.check_same(callee, likely, _ANOTHER)
        return paths.call(b, likely, arguments)
    return _call_bound(b, callee, likely, arguments) if type(likely) is BuiltinFunctionType else None


def _call_bound(
    b: Builder, callee: Operand, like: BuiltinFunctionType, arguments: list[Operand]
) -> Value | None:
    """A built-in method that is bound to any object counts as its descriptor, with that object first."""
    e, definition = b.ir, read_word(id(like) + layout.BUILTIN_DEFINITION)
    for base in type(like.__self__).__mro__:
        method = vars(base).get(like.__name__)
        if (
            type(method) is MethodDescriptorType
            and method.__objclass__ is base
            and method.__get__(like.__self__) == like
        ):
            bound = b.address_of(b.check(callee, kinds.BUILTIN))
            is_same = e.binary(EQ, fields.BUILTIN_DEFINITION.load(e, bound), b.fn.const(PTR, definition))
            bound = b.guarded(bound, is_same, "callee's code", _ANOTHER)
            owner = b.borrow(fields.BUILTIN_SELF.address(e, bound), heaps.IMMUTABLE)
            return paths.call(b, method, [b.operand(owner, registry.kind_of(like.__self__)), *arguments])
    return None


def _call_anything(b: Builder) -> Value:
    """The slot below the arguments is `self`, or else room for the callee to put one."""
    e, slots = b.ir, b.frame.top(b.instruction.pops)
    has_self = b.has_kinds(slots[_MARKER], kinds.OBJECT)
    pointers = [b.address_of(slot) for slot in slots]
    callee = e.pure(SELECT, PTR, [has_self, pointers[0], pointers[1 - _MARKER]])
    area = spread(b, pointers[1:])
    first = e.pure(SELECT, PTR, [has_self, area, e.offset(area, 8)])
    keywords = cast(tuple[str, ...], b.instruction.value)
    count = e.binary(ADD, e.pure(ZEXT, I64, [has_self]), b.fn.const(I64, len(slots) - 2 - len(keywords)))
    return vectorcall(b, callee, first, count, keywords, pointers)


def _find_target(b: Builder) -> _Target | None:
    callee, arguments = _callee_and_arguments(b)
    sample = _likely(b, callee)
    if not kinds.within(callee.kinds, kinds.FUNCTION | kinds.METHOD) or not isinstance(sample, FunctionType):
        return None
    profile = b.draft.profile_of(sample)
    if profile is None or profile.calls == 0 or profile.bytecode.code is not sample.__code__:
        return None
    if len(profile.bytecode.instructions) > MAX_CALLEE_SIZE or b.draft.size > DIRECT_CALLS_STOP_AT:
        return None
    b.draft.note(profile)
    if callee.kinds == kinds.METHOD:
        method = b.address_of(b.check(callee, kinds.METHOD))
        callee = b.operand(b.borrow(fields.METHOD_FUNCTION.address(b.ir, method), heaps.IMMUTABLE))
        arguments.insert(0, b.operand(b.borrow(fields.METHOD_SELF.address(b.ir, method), heaps.IMMUTABLE)))
    function = b.check(callee, kinds.FUNCTION)
    _guard_field(b, function, fields.FUNCTION_CODE, sample.__code__)
    if function.op is not OBJECT:
        _guard_field(b, function, fields.FUNCTION_GLOBALS, sample.__globals__)
        _guard_field(b, function, fields.FUNCTION_BUILTINS, builtins_of(sample))
    return _Target(Scope(profile, sample, function, b.frame.scope), bind(b, sample, function, arguments))


def _guard_field(b: Builder, function: Value, field: Field, expected: object) -> None:
    same = b.ir.binary(EQ, field.load(b.ir, b.address_of(function)), b.address_of(b.constant(expected)))
    b.guard(same, "callee's code", _ANOTHER)


def _should_inline(b: Builder, profile: Profile) -> bool:
    scope: Scope | None = b.frame.scope
    while scope is not None:
        if scope.profile is profile:
            return False
        scope = scope.caller
    is_small = len(profile.bytecode.instructions) <= MAX_INLINED_SIZE
    return is_small and b.frame.scope.level < MAX_INLINED and b.draft.size < INLINING_STOPS_AT


def _enter(b: Builder, target: _Target) -> Frame:
    """The arguments move from the caller's stack to the callee's locals."""
    popped = b.frame.pop(b.instruction.pops)
    target.scope.waiting = b.describe_frame(AWAIT)
    slots = [argument.value for argument in target.arguments]
    slots += [b.empty()] * (target.scope.profile.bytecode.local_count - len(slots))
    caller, callee = b.frame, Frame(target.scope, slots)
    b.frame = callee
    b.let_go(popped[:2])  # A bound method.
    b.frame = caller
    return callee


def _call_directly(b: Builder, target: _Target) -> None:
    e, scope = b.ir, target.scope
    callee = _routine_for(b, target)
    depth = e.binary(ADD, b.fn.params[DEPTH], b.fn.const(I64, scope.level))
    args = [b.fn.address(callee.fn), b.fn.params[ACTIVATION], depth, scope.function]
    for index, raw in enumerate(callee.parameters):
        argument = target.arguments[index]
        args.append(b.unbox(argument, raw) if raw else argument.value)
    signature = callee.fn.signature
    call = e.emit(OPEN_CALL, TUPLE, [b.state(), *args], 0, signature)
    pending = e.emit(PROJ, PTR, [call], 0)
    result = e.emit(PROJ, signature.result_types[1], [call], 1)
    popped = b.frame.pop(b.instruction.pops)
    b.await_callee(pending, b.describe_frame(AWAIT, pending))
    b.frame.slots.append(b.box(result, callee.result) if callee.result else b.adopt(result))
    b.let_go(popped[2:] + popped[:2])
    b.begin(b.instruction.site + 1)
    b.routine.calls.append(DirectCall(callee, call, b.unless_seen()))


def _routine_for(b: Builder, target: _Target) -> Routine:
    """Checks the arguments that it takes raw."""
    profile = target.scope.profile
    copies = [routine for routine in b.draft.unit.routines[1:] if routine.profile is profile]
    parameters = [
        _pass_as(b, argument, profile.parameter(index).kinds) if len(copies) < MAX_COPIES else kinds.NOTHING
        for index, argument in enumerate(target.arguments)
    ]
    for routine in copies:
        if routine.parameters == parameters:
            return routine
    result = raw_kinds(profile.returned())
    if result and result_guess(profile, result).has_failed:
        result = kinds.NOTHING
    types = [raw_type(raw) or REF for raw in parameters]
    return b.draft.add_routine(profile, target.scope.sample, parameters, result, types)


def _pass_as(b: Builder, argument: Operand, seen_by_callee: int) -> int:
    """The kinds of its raw form, or NOTHING. The callee's own feedback lets call sites share a copy."""
    raw = raw_kinds(argument.kinds | seen_by_callee) or raw_kinds(argument.kinds)
    if raw and b.attempt(lambda b: b.check(argument, raw)) is not None:
        return raw
    return kinds.NOTHING
