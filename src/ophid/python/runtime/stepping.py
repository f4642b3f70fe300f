"""What a tap does when it meets a generator that it is not ready for."""

from __future__ import annotations

import weakref
from array import array
from types import CodeType, FunctionType, GeneratorType
from typing import Any, Final

from ophid.python.bytecode import opcodes, records, suspensions, taps
from ophid.python.bytecode.decoder import decode
from ophid.python.bytecode.profile import Profile
from ophid.python.bytecode.taps import Tap
from ophid.python.cpython import layout, memory, selftest
from ophid.python.cpython.fields import Field
from ophid.python.runtime import generators, marks, stand_ins
from ophid.python.runtime.failures import raise_if_programs
from ophid.python.runtime.natives import routine
from ophid.python.runtime.places import describe_place
from ophid.python.runtime.policy import Policy
from ophid.python.runtime.structures import GATE, Structure, address_of, index_of
from ophid.python.runtime.tampering import patched_name
from ophid.python.runtime.turns import Turn
from ophid.python.translate.exits import RUN

_LONGEST_CHAIN: Final = 5
_MOST_CODES: Final = 4  # At one loop.
_MOST_MEETINGS: Final = 200  # Each costs microseconds.
_STAND_IN_PATIENCE: Final = 8  # Times its caller's policy, since the caller will probably take it in first.


def meet(
    owner: weakref.ref[Profile], policy: Policy, gates: array[int], tap: Tap, generator: GeneratorType[Any]
) -> None:
    profile = owner()
    if patched_name():
        return
    with Turn(False) as is_taken:
        try:
            if is_taken and (profile is None or not _prepare(profile, policy, gates, tap, generator)):
                tap.set(taps.IS_ON, 0)
        except Exception as error:
            tap.set(taps.IS_ON, 0)
            raise_if_programs(error)


def _prepare(
    profile: Profile, policy: Policy, gates: array[int], tap: Tap, generator: GeneratorType[Any]
) -> bool:
    """Returns whether the tap is of any use."""
    profile.meetings += 1
    if profile.meetings > _MOST_MEETINGS or not selftest.knows_generators():
        return False
    if profile.bytecode.instructions[tap.site].opcode is opcodes.CALL:
        return _prepare_call(profile, policy, tap, generator.gi_code)
    return _prepare_loop(profile, policy, gates, tap, generator)


def _prepare_loop(
    consumer: Profile, policy: Policy, gates: array[int], tap: Tap, generator: GeneratorType[Any]
) -> bool:
    code, met = generator.gi_code, consumer.generators.setdefault(tap.site, [])
    profile = consumer.generator(tap.site, code)
    if profile is None:
        is_recursive = code is consumer.bytecode.code or any(code is each for each in consumer.consumers)
        is_too_many = len(met) == _MOST_CODES or len(consumer.consumers) == _LONGEST_CHAIN
        if is_recursive or is_too_many or not suspensions.can_be_inlined(decode(code)):
            return False
        function = _function_of(generator)
        if function is None:
            return True
        profile = _profile(consumer, policy, gates, tap, code, function)
        met.append(profile)
        tap.kept.append(profile.shadow.code)
    tap.aim(id(code), generators.step.address, profile.shadow.words[records.OWNER])
    return True


def _function_of(generator: GeneratorType[Any]) -> FunctionType | None:
    """None once it has ended."""
    address = id(generator) + layout.GENERATOR_FRAME + layout.FRAME_FUNCTION
    function = memory.read_object(address) if generator.gi_suspended or _is_new(generator) else None
    return function if isinstance(function, FunctionType) else None


def _is_new(generator: GeneratorType[Any]) -> bool:
    return memory.read_byte(id(generator) + layout.GENERATOR_STATE) == layout.GENERATOR_CREATED & 255


def _profile(
    consumer: Profile, policy: Policy, gates: array[int], tap: Tap, code: CodeType, function: FunctionType
) -> Profile:
    """One for each loop that it feeds, so that a filter that is used twice learns of each source."""
    profile = Profile(code)
    profile.sample = suspensions.template(code, function.__globals__)
    profile.consumers = [*consumer.consumers, consumer.bytecode.code]
    loop = consumer.bytecode.block_at[tap.site].loop
    own_gate = 0 if loop is None else loop.header.start + 1
    profile.gate = consumer.gate if consumer.consumers else own_gate
    profile.nested += marks.nested_tiers(code, function.__globals__, policy)
    bytecode, shadow = profile.bytecode, profile.shadow
    stops, kept = generators.STOP.new(0), shadow.table.holders
    for stop in suspensions.stops_of(bytecode):
        place, record = describe_place(profile, stop.site + 1, RUN), generators.describe_stop(bytecode, stop)
        record[index_of(generators.SHADOW_PLACE)] = address_of(place)
        stops += record
        kept.append(place)
    stepping = _record(
        generators.STEPPING,
        (generators.STOPS, address_of(stops)),
        (generators.STOP_COUNT, len(suspensions.stops_of(bytecode))),
        (generators.HOLDER_SLOT, tap.slot),
        (generators.GATE, address_of(gates) + GATE.size * profile.gate),
    )
    kept += [code, stops, stepping, gates]
    shadow.words[records.OWNER] = address_of(stepping)
    shadow.words[records.HOOK] = generators.at_stop.address
    shadow.words[records.DEFINED] = routine("defined")
    shadow.words[records.LIMIT] = 0
    profile.look_for_generators(policy, gates)
    return profile


def _record(structure: Structure, *words: tuple[Field, int]) -> Any:
    record = structure.new()
    for field, word in words:
        record[index_of(field)] = word
    return record


def _prepare_call(caller: Profile, policy: Policy, tap: Tap, code: CodeType) -> bool:
    bytecode = caller.bytecode
    call = bytecode.instructions[tap.site]
    name = suspensions.drainer_name(bytecode, call)
    # `next` would lose what a generator function returns.
    if (name == "next" and code.co_name != "<genexpr>") or not suspensions.can_be_inlined(decode(code)):
        return False
    if tap.site not in caller.stand_ins:
        drainer, function = stand_ins.make(name, call, bytecode.code)
        marks.mark(function, policy.for_callees).patience = _STAND_IN_PATIENCE
        reference, is_method = weakref.ref(function), name in suspensions.METHODS
        # A local that holds it too is out of the generator's reach. From 3.14 the stack may only borrow that.
        last = bytecode.instructions[tap.site - 1]
        is_named = call.arg == 1 and last.opcode is opcodes.LOAD_LOCAL and "BORROW" not in last.name
        draining = _record(
            generators.DRAINING,
            (generators.DRAINER, id(drainer)),
            (generators.DRAINER_SLOT, tap.slot - (1 if opcodes.NULL_BELOW_CALLEE and not is_method else 2)),
            (generators.MOST_HOLDERS, 2 if is_named else 1),
            (generators.STAND_IN, id(reference)),
        )
        tap.kept += [draining, reference]
        caller.stand_ins[tap.site] = drainer, function
        tap.set(taps.DETAIL, address_of(draining))
    tap.kept.append(code)
    tap.aim(id(code), generators.substitute.address, tap.words[index_of(taps.DETAIL)])
    return True
