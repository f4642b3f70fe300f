"""CALL. A Python function is inlined if it is small, and otherwise called directly, as a routine of the unit.

A builtin may have a fast path. Anything else is left to `PyObject_Vectorcall`.
"""

from __future__ import annotations

from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType
from typing import Any, Final, cast, final

from ophid.ir.graph import Value
from ophid.ir.ops import ADD, EQ, NE, SELECT, XOR, ZEXT
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import fields, heaps, layout, registry
from ophid.python.cpython.fields import Field
from ophid.python.cpython.memory import read_word
from ophid.python.cpython.registry import is_function
from ophid.python.ops import ALLOCATE, NEW, OBJECT, identity_of
from ophid.python.paths import entry as paths
from ophid.python.paths.methods import BOUND
from ophid.python.runtime import endings
from ophid.python.translate import classes
from ophid.python.translate.arguments import bind, spread, vectorcall
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import BOUND_METHOD
from ophid.python.translate.callees import ANOTHER, MARKER, callee_and_arguments
from ophid.python.translate.direct import call_directly
from ophid.python.translate.exits import AWAIT
from ophid.python.translate.frame import Frame, Scope
from ophid.python.translate.inlining import profile_to_call, should_inline
from ophid.python.translate.names import builtins_of, is_permanent

_USUAL: Final = "usual result"
_RESULTS: Final = {
    endings.INITIALIZER: kinds.NONE,
    endings.CREATOR: kinds.OTHER,
    endings.NEGATED_EQUALITY: kinds.BOOL,
    endings.TRUTH: kinds.BOOL,
    endings.LENGTH: kinds.INT_NATURAL,
    endings.TRUTH_OF_LENGTH: kinds.INT_NATURAL,
    endings.CONTAINS: kinds.BOOL,
    endings.LACKS: kinds.BOOL,
}


@final
class Target:
    """A call of a Python function, with all its guesses made."""

    def __init__(self, scope: Scope, arguments: list[Operand]) -> None:
        self.scope = scope
        self.arguments = arguments  # One for each parameter.
        self.waiting: list[Value] = []  # What the caller has on its stack meanwhile: see `endings`.

    def then(
        self,
        b: Builder,
        sort: int,
        kept: list[Value],
        others: list[tuple[str, bool]] | None = None,
        operation: Any = None,
    ) -> Target:
        """For a special method whose result is not simply the instruction's. Declines if it is ever odd."""
        b.fresh_guess(_USUAL, "")
        if self.scope.profile.returned() & ~_RESULTS.get(sort, kinds.OBJECT):
            raise Declined
        ending = endings.Ending(sort, b.instruction.site, tuple(others or []), operation)
        self.waiting = [*kept, *[b.constant(None)] * (endings.OPERANDS - len(kept)), b.constant(ending)]
        return self


Outcome = list[Value] | Target | None  # An instruction's results, or a call that gives them.


def method_target(
    b: Builder, function: object, arguments: list[Operand], keywords: tuple[str, ...] = ()
) -> Target:
    """For what a proved class defines. Declines anything but a Python function that has feedback."""
    if not is_function(function):
        raise Declined
    sample, constant = function, b.constant(function)
    profile = profile_to_call(b, sample)
    if profile is None:
        raise Declined
    guard_code(b, constant, sample, "code")
    return Target(
        Scope(profile, sample, constant, b.frame.scope), bind(b, sample, constant, arguments, keywords)
    )


def invoke(b: Builder, target: Target, inline: Callable[[Frame], bool]) -> bool:
    """In place of the instruction. Returns whether the builder goes on."""
    if not should_inline(b, target.scope.profile):
        call_directly(b, target.scope, target.arguments, target.waiting)
    elif not inline(enter(b, target)):
        return False
    return not target.waiting or _conclude(b, cast(endings.Ending, target.waiting[-1].aux))


def _conclude(b: Builder, ending: endings.Ending) -> bool:
    """What `Ending` does, for the usual results."""
    b.begin(ending.site)
    sort, result = ending.sort, b.frame.slots[-1]
    guess, wanted = (
        b.guess(_USUAL, "a special method gave an unusual result"),
        _RESULTS.get(sort, kinds.OBJECT),
    )
    if not b.known(result) & wanted or result is b.constant(NotImplemented):
        b.exit(guess)
        return False
    if b.known(result) & ~wanted:
        result = b.narrow(result, wanted & b.known(result), guess)
    if sort == endings.OPERATOR and b.known(result) & kinds.OTHER and identity_of(result).op is not ALLOCATE:
        b.exit_unless(b.ir.binary(NE, b.address_of(result), b.address_of(b.constant(NotImplemented))), guess)
    first = b.frame.slots[-1 - endings.WAITING]
    if sort == endings.CREATOR:  # An instance of that very class has no `__init__` to call.
        shapes = [classes.shape_for(b, cast(type, first.aux))]
        b.exit_unless(classes.is_one_of(b, result, shapes), guess)
        made = b.operand(result)
        classes.assume(b, made, shapes)
        result = made.value
    results = [first if sort == endings.INITIALIZER else result]
    if sort == endings.TRUTH_OF_LENGTH:
        length = b.unbox(b.operand(result), kinds.INT_NATURAL)
        results = [b.box(b.ir.binary(NE, length, b.fn.const(I64, 0)), kinds.BOOL)]
    elif sort == endings.NEGATED_EQUALITY or sort == endings.LACKS:
        truth = b.unbox(b.operand(result), kinds.BOOL)
        results = [b.box(b.ir.binary(XOR, truth, b.fn.boolean(True)), kinds.BOOL)]
    b.finish([] if sort == endings.STATEMENT else results, 1 + endings.WAITING)
    b.begin(ending.site)
    return True


def find_target(b: Builder, sample: FunctionType, code_guess: str) -> Target | None:
    """`code_guess` names the guess that the callee has the sample's code, and is empty if that is known."""
    profile = profile_to_call(b, sample)
    if profile is None:
        return None
    function, arguments = prove_callee(b, sample, code_guess)
    return Target(Scope(profile, sample, function, b.frame.scope), bind(b, sample, function, arguments))


def call_otherwise(b: Builder) -> None:
    b.finish([b.attempt(_call_builtin) or _call_anything(b)], b.instruction.pops)


def load_callee_code(b: Builder) -> Value:
    """For choosing between several callees."""
    callee, _ = callee_and_arguments(b)
    if callee.kinds == kinds.METHOD:
        method = b.address_of(b.check(callee, kinds.METHOD))
        callee = b.operand(b.borrow(fields.METHOD_FUNCTION.address(b.ir, method), heaps.IMMUTABLE))
    elif callee.kinds != kinds.FUNCTION:
        raise Declined
    return fields.FUNCTION_CODE.load(b.ir, b.address_of(b.check(callee, kinds.FUNCTION)))


def _call_builtin(b: Builder) -> Value | None:
    callee, arguments = callee_and_arguments(b)
    if callee.kinds & (kinds.FUNCTION | kinds.METHOD):
        return None
    if callee.value.op is OBJECT:
        return paths.call(b, callee.value.aux, arguments)
    made = identity_of(callee.value)
    if made.op is NEW and made.aux is BOUND and made.args[0].op is OBJECT:
        return paths.call(b, made.args[0].aux, [b.operand(made.args[1]), *arguments])
    latest = b.profile.latest_callee(b.instruction.site)  # Each bound method is a new object.
    likely = b.profile.callee(b.instruction.site) if is_permanent(latest) else latest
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
            b.lookalikes[owner.id] = like.__self__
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


def prove_callee(b: Builder, sample: FunctionType, code_guess: str) -> tuple[Value, list[Operand]]:
    """The function, which is like the sample, and its arguments."""
    callee, arguments = callee_and_arguments(b)
    if callee.value.op is NEW and callee.value.aux is BOUND_METHOD:
        arguments.insert(0, b.operand(callee.value.args[1]))
        callee = b.operand(callee.value.args[0])
    elif callee.kinds == kinds.METHOD:
        method = b.address_of(b.check(callee, kinds.METHOD))
        callee = b.operand(b.borrow(fields.METHOD_FUNCTION.address(b.ir, method), heaps.IMMUTABLE))
        arguments.insert(0, b.operand(b.borrow(fields.METHOD_SELF.address(b.ir, method), heaps.IMMUTABLE)))
    function = b.check(callee, kinds.FUNCTION)
    if code_guess:
        guard_code(b, function, sample, code_guess)
    if function.op is not OBJECT:
        _guard_field(b, function, fields.FUNCTION_GLOBALS, sample.__globals__, "callee's globals")
        _guard_field(b, function, fields.FUNCTION_BUILTINS, builtins_of(sample), "callee's globals")
    return function, arguments


def guard_code(b: Builder, function: Value, sample: FunctionType, name: str) -> None:
    _guard_field(b, function, fields.FUNCTION_CODE, sample.__code__, name)


def _guard_field(b: Builder, function: Value, field: Field, expected: object, name: str) -> None:
    same = b.ir.binary(EQ, field.load(b.ir, b.address_of(function)), b.address_of(b.constant(expected)))
    b.guard(same, name, ANOTHER)


def enter(b: Builder, target: Target) -> Frame:
    """The arguments move from the caller's stack to the callee's locals."""
    popped = b.frame.pop(b.instruction.pops)
    b.frame.slots += target.waiting
    target.scope.waiting = b.describe_frame(AWAIT)
    slots = [argument.value for argument in target.arguments]
    slots += [b.empty()] * (target.scope.profile.bytecode.local_count - len(slots))
    caller, callee = b.frame, Frame(target.scope, slots)
    b.frame = callee
    b.let_go(popped)  # A bound method, or what held the arguments.
    b.frame = caller
    return callee
