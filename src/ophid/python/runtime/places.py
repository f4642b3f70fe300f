"""Where in a shadow a frame stands, as a record for native code."""

from array import array
from typing import Final

from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import layout
from ophid.python.runtime import structures
from ophid.python.runtime.structures import index_of
from ophid.python.translate.exits import AWAIT, LOOP, THROW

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
        if resume == LOOP:
            resuming = shadow.past_probe[site]
    code = shadow.code
    start = id(code) + layout.CODE_INSTRUCTIONS
    place = structures.PLACE.new()
    place[index_of(structures.CODE)] = id(code)
    place[index_of(structures.RUNNING)] = start + _CODE_UNIT * running
    place[index_of(structures.RESUMING)] = start + _CODE_UNIT * (resuming - layout.RESUMES_AFTER_INSTRUCTION)
    place[index_of(structures.LOCAL_COUNT)] = profile.bytecode.local_count
    place[index_of(structures.SLOT_CAPACITY)] = profile.bytecode.local_count + code.co_stacksize
    place[index_of(structures.HAS_NAMESPACE)] = not code.co_flags & _CO_OPTIMIZED
    place[index_of(structures.THROWS)] = resume == THROW
    return place
