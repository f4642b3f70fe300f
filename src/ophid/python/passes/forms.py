"""The forms in which a Python value can be held, and the operations that exist only among these passes.

A *virtual* value has no object yet: a `box`, a `new`, a `choice`, a `wrapped` or a `deferred`.
Once kinds are inferred, they are in the `imm` of every instruction that gives a `ref`.
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import Edge, Value
from ophid.ir.ops import CONST, KEEP, PARAM, PURE, Op
from ophid.ir.types import REF, STATE
from ophid.python import kinds
from ophid.python.cpython.registry import kind_of
from ophid.python.ops import BOX, EDGE_STATE, NEW, OBJECT, OPEN_CALL, identity_of
from ophid.python.passes.blueprints import blueprint_of
from ophid.python.translate.exits import position_of

# The one of the `ref` operands whose variant the tag names.
CHOICE: Final = Op("choice", "i32 ... -> ref", PURE)
# An integer of which only some low bits were computed. An exit works it out from the two operands and `aux`.
WRAPPED: Final = Op("wrapped", "i64 ref ref -> ref", PURE)
# The second `ref` if the flag is set, and otherwise the first. Only states and releases use it.
DEFERRED: Final = Op("deferred", "i1 ref ref -> ref", PURE)
# A `new` that is allocated here and now.
BUILD: Final = Op("build", "... -> ref")

INCREF: Final = Op("incref", "ref -> void", KEEP)  # `imm` is the kinds, for all three.
DECREF: Final = Op("decref", "ref ... -> void", KEEP)  # It may have a state, as a `release` may.
DECREF_SHARED: Final = Op("decref_shared", "ref -> void", KEEP)  # It is not the last reference.

FLOATS: Final = kinds.FLOAT | kinds.NP_FLOAT
SCALARS: Final = kinds.UNBOUND | kinds.NONE | kinds.NUMBER


def kinds_of(value: Value) -> int:
    op = value.op
    if op is OBJECT:
        return kind_of(value.aux)
    if op is CONST:
        return kinds.UNBOUND
    if op is PARAM:
        return kinds.OBJECT
    return blueprint_of(value).kinds if op is NEW or op is BUILD else value.imm


def is_virtual(value: Value) -> bool:
    op = value.op
    return op is BOX or op is NEW or op is CHOICE or op is WRAPPED or op is DEFERRED


def is_signed(known: int) -> bool:
    return known & ~kinds.INT64 == 0


def is_unsigned(known: int) -> bool:
    return known & ~kinds.UINT64 == 0


def is_natural(known: int) -> bool:
    return known & ~kinds.INT_NATURAL == 0


def fits_word(known: int) -> bool:
    return is_signed(known) or is_unsigned(known)


def has_raw_form(known: int) -> bool:
    if known & kinds.INT:
        return fits_word(known)
    return known & kinds.NUMBER != 0 and known & known - 1 == 0


def needs_no_object(known: int) -> bool:
    """Whether a tag and raw numbers can stand for all these kinds."""
    return kinds.within(known, SCALARS) and fits_word(known & kinds.INT)


def variants_of(known: int) -> list[int]:
    """Each kind on its own, but the integers together."""
    variants = [known & kinds.INT] if known & kinds.INT else []
    rest = known & ~kinds.INT
    while rest:
        variants.append(rest & -rest)
        rest &= rest - 1
    return variants


def tag_of(variant: int) -> int:
    return (kinds.INT_NEGATIVE if variant & kinds.INT else variant).bit_length() - 1


def object_constant(fn: Function, value: object) -> Value:
    return fn.new_value(OBJECT, REF, [], 0, value)


def int_constant(value: Value) -> int | None:
    number = value.aux
    return number if value.op is OBJECT and type(number) is int else None


def edge_state_of(edge: Edge) -> Value | None:
    marker = edge.source.terminator.prev
    return marker if marker is not None and marker.op is EDGE_STATE else None


def holders_of(origin: Value, state: Value) -> int:
    """How many slots and fields under the state hold the value."""
    count = 0
    pending = [state]
    seen: set[int] = set()
    while pending:
        for arg in pending.pop().args:
            if identity_of(arg) is origin:
                count += 1
            elif (arg.type is STATE or arg.op is NEW or arg.op is DEFERRED) and arg.id not in seen:
                seen.add(arg.id)
                pending.append(arg)
    return count


def frames_of(state: Value) -> list[Value]:
    """The states of a frame and of those that it is inlined into, innermost first."""
    frames = [state]
    while position_of(frames[-1]).inlined:
        frames.append(frames[-1].args[0])
    return frames


def visible_in(frame: Value) -> list[Value]:
    """What an open call shows of one frame: its function and its locals."""
    position = position_of(frame)
    start = 1 if position.inlined else 0
    return frame.args[start : start + 1 + position.local_count]


def shown_values(fn: Function) -> dict[int, list[Value]]:
    """The open calls that show each origin, by its number."""
    shown: dict[int, list[Value]] = {}
    for block in fn.blocks:
        for value in block.instructions():
            if value.op is OPEN_CALL:
                for frame in frames_of(value.args[0]):
                    for local in visible_in(frame):
                        shown.setdefault(identity_of(local).id, []).append(value)
    return shown
