"""CALL. A Python function is inlined if it is small, and otherwise called directly, as a routine of the unit.

A builtin may have a fast path. Anything else is left to `PyObject_Vectorcall`.
"""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, MethodDescriptorType
from typing import Final, cast, final

from ophid.ir.graph import Value
from ophid.ir.ops import ADD, EQ, SELECT, ZEXT
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import fields, heaps, layout, registry
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word
from ophid.python.ops import OBJECT
from ophid.python.paths import entry as paths
from ophid.python.translate.arguments import bind, spread, vectorcall
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.callees import ANOTHER, MARKER, callee_and_arguments
from ophid.python.translate.direct import call_directly
from ophid.python.translate.exits import AWAIT
from ophid.python.translate.frame import Frame, Scope, identity_of
from ophid.python.translate.names import builtins_of, is_permanent
from ophid.python.translate.routines import MAX_INLINED

# In bytecode instructions.
MAX_INLINED_SIZE: Final = 140
MAX_UNROLLED_SIZE: Final = 60
INLINING_STOPS_AT: Final = 1_500  # For the size of the unit, like the next.
DIRECT_CALLS_STOP_AT: Final = 4_000
MAX_CALLEE_SIZE: Final = 1_500


@final
class _Target:
    """A call of a Python function, with all its guesses made."""

    def __init__(self, scope: Scope, arguments: list[Operand]) -> None:
        self.scope = scope
        self.arguments = arguments  # One for each parameter.


def translate_call(b: Builder, sample: FunctionType | None, code_guess: str) -> Frame | None:
    """Call a function like `sample`, if there is one. Returns its frame if it is to be inlined.

    `code_guess` names the guess that the callee has its code, and is empty if that is known.
    """
    target = None if sample is None else b.attempt(lambda b: _find_target(b, sample, code_guess))
    if target is not None and _should_inline(b, target.scope.profile):
        return _enter(b, target)
    if target is not None:
        call_directly(b, target.scope, target.arguments)
    else:
        b.finish([b.attempt(_call_builtin) or _call_anything(b)], b.instruction.pops)
    return None


def load_callee_code(b: Builder) -> Value:
    """For choosing between several callees."""
    callee, _ = callee_and_arguments(b)
    if callee.kinds != kinds.FUNCTION:
        raise Declined
    return fields.FUNCTION_CODE.load(b.ir, b.address_of(b.check(callee, kinds.FUNCTION)))


def _call_builtin(b: Builder) -> Value | None:
    callee, arguments = callee_and_arguments(b)
    if b.instruction.value or callee.kinds & (kinds.FUNCTION | kinds.METHOD):
        return None
    if callee.value.op is OBJECT:
        return paths.call(b, callee.value.aux, arguments)
    likely = b.profile.callee(b.instruction.site)
    if likely is None:
        likely = b.lookalikes.get(identity_of(callee.value).id)
    if is_permanent(likely):
        b.check(callee, kinds.OBJECT)
        b.check_same(callee, likely, ANOTHER)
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
            bound = b.guarded(bound, is_same, "callee's code", ANOTHER)
            owner = b.borrow(fields.BUILTIN_SELF.address(e, bound), heaps.IMMUTABLE)
            return paths.call(b, method, [b.operand(owner, registry.kind_of(like.__self__)), *arguments])
    return None


def _call_anything(b: Builder) -> Value:
    """The slot below the arguments is `self`, or else room for the callee to put one."""
    e, slots = b.ir, b.frame.top(b.instruction.pops)
    has_self = b.has_kinds(slots[MARKER], kinds.OBJECT)
    pointers = [b.address_of(slot) for slot in slots]
    callee = e.pure(SELECT, PTR, [has_self, pointers[0], pointers[1 - MARKER]])
    area = spread(b, pointers[1:])
    first = e.pure(SELECT, PTR, [has_self, area, e.offset(area, 8)])
    keywords = cast(tuple[str, ...], b.instruction.value)
    count = e.binary(ADD, e.pure(ZEXT, I64, [has_self]), b.fn.const(I64, len(slots) - 2 - len(keywords)))
    return vectorcall(b, callee, first, count, keywords, pointers)


def _find_target(b: Builder, sample: FunctionType, code_guess: str) -> _Target | None:
    callee, arguments = callee_and_arguments(b)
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
    if code_guess:
        _guard_field(b, function, fields.FUNCTION_CODE, sample.__code__, code_guess)
    if function.op is not OBJECT:
        _guard_field(b, function, fields.FUNCTION_GLOBALS, sample.__globals__, "callee's globals")
        _guard_field(b, function, fields.FUNCTION_BUILTINS, builtins_of(sample), "callee's globals")
    return _Target(Scope(profile, sample, function, b.frame.scope), bind(b, sample, function, arguments))


def _guard_field(b: Builder, function: Value, field: Field, expected: object, name: str) -> None:
    same = b.ir.binary(EQ, field.load(b.ir, b.address_of(function)), b.address_of(b.constant(expected)))
    b.guard(same, name, ANOTHER)


def _should_inline(b: Builder, profile: Profile) -> bool:
    size, level = len(profile.bytecode.instructions), b.frame.scope.level
    if size > MAX_INLINED_SIZE or level == MAX_INLINED or b.draft.size > INLINING_STOPS_AT:
        return False
    if profile is b.routine.profile:  # One level of a tiny recursion saves the calls to all of its leaves.
        is_tiny = size <= MAX_UNROLLED_SIZE and not profile.bytecode.loops
        return is_tiny and level == 0 and b.routine is not b.draft.unit.root
    return not _is_active(b.frame.scope, profile) and not _calls_itself(profile)


def _calls_itself(profile: Profile) -> bool:
    code = profile.bytecode.code
    return any(isinstance(callee, FunctionType) and callee.__code__ is code for callee in profile.callees())


def _is_active(scope: Scope | None, profile: Profile) -> bool:
    while scope is not None and scope.profile is not profile:
        scope = scope.caller
    return scope is not None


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
