"""Direct calls, of a copy of the callee that takes and returns raw numbers where feedback allows.

g, x, y = egcd(b, a % b)    =>    %r = call @egcd.1, ..., %b, %remainder, %cells
                                  %g = load %cells; %x = load %cells + 8; %y = load %cells + 16
"""

from types import FunctionType
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import ADD, EQ, PROJ, SELECT
from ophid.ir.types import I64, PTR, TUPLE
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import heaps, numbers, objects
from ophid.python.ops import OPEN_CALL
from ophid.python.runtime import checks
from ophid.python.translate.arguments import new_tuple
from ophid.python.translate.builder import Builder, Operand
from ophid.python.translate.exits import AWAIT, Guess
from ophid.python.translate.forms import raw_kinds
from ophid.python.translate.frame import Scope
from ophid.python.translate.routines import can_lose_box, result_guess
from ophid.python.translate.unit import ACTIVATION, DEPTH, DirectCall, Routine

MAX_COPIES: Final = 4  # Of one function. Any more take only objects.


def call_directly(b: Builder, scope: Scope, arguments: list[Operand], waiting: list[Value]) -> None:
    """`waiting` takes the place of the instruction's operands on the stack."""
    callee = _routine_for(b, scope, arguments, [] if waiting else _unpacked_items(b, scope.profile))
    _call(b, b.fn.address(callee.fn), [callee], scope.function, arguments, waiting)


def call_one_of(
    b: Builder,
    function: Value,
    code: Value,
    samples: list[FunctionType],
    profiles: list[Profile],
    arguments: list[Operand],
    guess: Guess,
) -> None:
    """Whichever has this code. Their routines get one signature."""
    e, parameters, returned = b.ir, [], kinds.NOTHING
    for index, argument in enumerate(arguments):
        seen = kinds.NOTHING
        for profile in profiles:
            seen |= profile.parameter(index).kinds
        parameters.append(_pass_as(b, argument, seen))
    for profile in profiles:
        returned |= profile.returned()
    result = raw_kinds(returned)
    if any(result_guess(profile, [result]).has_failed for profile in profiles):
        result = kinds.NOTHING
    target, callees = b.fn.const(PTR, 0), []
    for index, profile in enumerate(profiles):
        copies = [each for each in _copies_of(b, profile) if each.result == result]
        callee = _find(copies, parameters, []) or b.draft.add_callee(
            profile, samples[index], parameters, result, []
        )
        is_it = e.binary(EQ, code, b.address_of(b.constant(samples[index].__code__)))
        target = e.pure(SELECT, PTR, [is_it, b.fn.address(callee.fn), target])
        callees.append(callee)
    b.exit_unless(objects.is_bound(e, target), guess)
    _call(b, target, callees, function, arguments, [])


def _call(
    b: Builder,
    target: Value,
    callees: list[Routine],
    function: Value,
    arguments: list[Operand],
    waiting: list[Value],
) -> None:
    e, callee = b.ir, callees[0]
    depth = e.binary(ADD, b.fn.params[DEPTH], b.fn.const(I64, b.frame.scope.level + 1))
    args = [target, b.fn.params[ACTIVATION], depth, function]
    for index, raw in enumerate(callee.parameters):
        args.append(b.unbox(arguments[index], raw) if raw else arguments[index].value)
    if callee.items:
        args.append(b.scratch(len(callee.items)))
    signature = callee.fn.signature
    b.exit_if_handling()
    checks.add_depth(e, b.frame.scope.stand_ins)
    call = e.emit(OPEN_CALL, TUPLE, [b.state(), *args], 0, signature)
    pending = e.emit(PROJ, PTR, [call], 0)
    result = e.emit(PROJ, signature.result_types[1], [call], 1)
    checks.add_depth(e, -b.frame.scope.stand_ins)
    popped = b.frame.pop(b.instruction.pops)
    b.frame.slots += waiting
    b.await_callee(pending, b.describe_frame(AWAIT, pending))
    b.frame.slots.append(_receive(b, callee, result))
    b.let_go_of_operands(popped[2:])
    b.let_go(popped[:2])
    b.begin(b.instruction.site + 1)
    b.routine.calls.append(DirectCall(callees, call, b.unless_seen()))


def _receive(b: Builder, callee: Routine, result: Value) -> Value:
    if not callee.items:
        return b.box(result, callee.result) if callee.result else b.adopt(result)
    items = []
    for index, raw in enumerate(callee.items):
        cell = b.ir.offset(b.scratch(len(callee.items)), 8 * index)
        items.append(b.box(b.ir.load(numbers.raw_type(raw), cell, 8, heaps.FRAME), raw))
    return new_tuple(b, items)


def _routine_for(b: Builder, scope: Scope, arguments: list[Operand], items: list[int]) -> Routine:
    """Checks the arguments that it takes raw."""
    profile = scope.profile
    parameters = [_pass_as(b, each, profile.parameter(index).kinds) for index, each in enumerate(arguments)]
    copies = _copies_of(b, profile)
    if len(copies) >= MAX_COPIES and _find(copies, parameters, items) is None:
        parameters, items = [kinds.NOTHING] * len(parameters), []
    result = raw_kinds(profile.returned())
    if result and result_guess(profile, [result]).has_failed:
        result = kinds.NOTHING
    known = _find(copies, parameters, items)
    return known or b.draft.add_callee(profile, scope.sample, parameters, result, items)


def _copies_of(b: Builder, profile: Profile) -> list[Routine]:
    return [routine for routine in b.draft.unit.routines[1:] if routine.profile is profile]


def _find(copies: list[Routine], parameters: list[int], items: list[int]) -> Routine | None:
    for routine in copies:
        if routine.parameters == parameters and routine.items == items:
            return routine
    return None


def _pass_as(b: Builder, argument: Operand, seen_by_callee: int) -> int:
    """The kinds of its raw form, or NOTHING. The callee's own feedback lets call sites share a copy."""
    raw = raw_kinds(argument.kinds | seen_by_callee) or raw_kinds(argument.kinds)
    return raw if raw and b.attempt(lambda b: _check_raw(b, argument, raw)) is not None else kinds.NOTHING


def _check_raw(b: Builder, argument: Operand, raw: int) -> Value:
    trial = b.operand(argument.value)  # The argument must not name a check that is then taken back.
    b.guard(can_lose_box(b, b.check(trial, raw)), "no NaN", "a NaN had to keep its identity")
    argument.value, argument.known = trial.value, trial.known
    return argument.value


def _unpacked_items(b: Builder, callee: Profile) -> list[int]:
    """Their raw kinds, if the callee builds a tuple of numbers and the caller takes it apart."""
    unpack, instructions = (
        b.profile.bytecode.instructions[b.instruction.site + 1],
        callee.bytecode.instructions,
    )
    if unpack.opcode is not opcodes.UNPACK or unpack.arg < 2 or callee.returned() != kinds.TUPLE:
        return []
    for instruction in instructions:
        if instruction.opcode is opcodes.RETURN and callee.operand(instruction.site, 0).kinds:
            maker = instructions[instruction.site - 1].opcode
            if maker is not opcodes.BUILD_TUPLE and maker is not opcodes.LOAD_CONST:
                return []
    items = [raw_kinds(b.profile.result(unpack.site, index).kinds) for index in range(unpack.arg)][::-1]
    return items if all(items) and not result_guess(callee, items).has_failed else []
