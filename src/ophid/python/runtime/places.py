"""Where in a shadow a frame stands, as a record for native code."""

from array import array
from opcode import EXTENDED_ARG
from types import CodeType
from typing import Final

from ophid.python.bytecode.code import Bytecode
from ophid.python.bytecode.profile import Profile
from ophid.python.bytecode.specials import tests_truth
from ophid.python.cpython import layout
from ophid.python.runtime import structures
from ophid.python.runtime.structures import index_of
from ophid.python.translate.exits import AWAIT, THROW

BEFORE_PROLOGUE: Final = -1  # In place of a site: only the parameters are bound, and there are no cells yet.

_CODE_UNIT: Final = 2
_CO_OPTIMIZED: Final = 1


def describe_place(profile: Profile, site: int, resume: int) -> "array[int]":
    shadow = profile.shadow
    if site == BEFORE_PROLOGUE:
        running = resuming = 0
    else:
        running = shadow.running_at[site]
        resuming = shadow.resume_at[site + 1 if resume == AWAIT else site]
        if resume == AWAIT:
            resuming = shadow.stepped_at.get(site, resuming)
        if tests_truth(profile.bytecode.instructions[site]):  # It runs again, on what `__bool__` gave.
            resuming = shadow.resume_at[site]
    place = place_in(shadow.code, profile.bytecode.local_count, running, resuming)
    place[index_of(structures.WEIGHT)] = not profile.bytecode.is_hidden
    place[index_of(structures.THROWS)] = resume == THROW
    if site != BEFORE_PROLOGUE and profile.bytecode.instructions[site].is_handling:
        from ophid.python.runtime import catching

        place[index_of(structures.SETTLER)] = catching.settle.address
    return place


def unit_of(bytecode: Bytecode, site: int) -> int:
    """Where an instruction starts in the code that has no probes."""
    unit, raw = bytecode.instructions[site].offset, bytecode.code.co_code
    while raw[_CODE_UNIT * (unit - 1)] == EXTENDED_ARG:
        unit -= 1
    return unit


def place_in(code: CodeType, local_count: int, running: int, resuming: int) -> "array[int]":
    start = id(code) + layout.CODE_INSTRUCTIONS
    place = structures.PLACE.new()
    place[index_of(structures.CODE)] = id(code)
    place[index_of(structures.RUNNING)] = start + _CODE_UNIT * running
    place[index_of(structures.RESUMING)] = start + _CODE_UNIT * (resuming - layout.RESUMES_AFTER_INSTRUCTION)
    place[index_of(structures.LOCAL_COUNT)] = local_count
    place[index_of(structures.SLOT_CAPACITY)] = local_count + code.co_stacksize
    place[index_of(structures.WEIGHT)] = 1
    place[index_of(structures.HAS_NAMESPACE)] = not code.co_flags & _CO_OPTIMIZED
    return place
