"""Pair fusion (after GCC's pass), for a CPU that can load or store two neighbours at once.

    ldr x1, [x0]                   ldp x1, x2, [x0]
    add x3, x1, x3        =>       add x3, x1, x3
    ldr x2, [x0, 8]

The later load rises to the earlier, or the earlier store sinks to the later, or failing that the other way
round. The assembler then writes the two as one instruction.
"""

from typing import Final, cast

from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Value
from ophid.machine.late.changes import Change, Transaction, share_base
from ophid.machine.late.view import Chain, Step, View
from ophid.machine.ops import MOVE, PAIRS, Address
from ophid.machine.registers import FIRST_SLOT, NO_PLACE
from ophid.machine.target import Target

RULES: Final = ("pair",)
MAX_WAITING: Final = 12  # Earlier accesses that an access is compared with.


def fuse_pairs(fn: Function, target: Target, view: View) -> None:
    for chain in view.chains:
        waiting: list[Step] = []
        for step in chain.steps.copy():
            instruction = step.instruction
            if instruction is None:
                waiting = []
            elif not step.is_deleted and _is_candidate(instruction):
                partner = _find_partner(fn, target, chain, step, waiting)
                if partner is None:
                    waiting = [*waiting[1 - MAX_WAITING :], step]
                else:
                    waiting.remove(partner)


def _is_candidate(access: Value) -> bool:
    if access.op is MOVE:
        return access.places[0] != NO_PLACE and max(access.place, access.places[0]) >= FIRST_SLOT
    address = access.aux
    is_plain = isinstance(address, Address) and address.step == 0 and address.symbol is None
    return is_plain and access.op.traits & PAIRS != 0 and access.width >= 32 and not access.flags & VOLATILE


def _is_load(access: Value) -> bool:
    return 0 <= access.place < FIRST_SLOT


def _data_register(access: Value) -> int:
    return access.place if _is_load(access) else access.places[0] if access.places else 0


def _find_partner(fn: Function, target: Target, chain: Chain, step: Step, waiting: list[Step]) -> Step | None:
    for earlier in reversed(waiting):
        if not _are_neighbours(earlier, step):
            continue
        if all(between.is_deleted for between in chain.steps[earlier.position + 1 : step.position]):
            return earlier
        rise, sink = Change(step), Change(earlier)
        rise.position = earlier.position
        sink.position = step.position
        for change in (rise, sink) if _is_load(rise.instruction) else (sink, rise):
            transaction = Transaction(target, chain, [change])
            if transaction.is_valid() and fn.fire("pair"):
                transaction.commit()
                return earlier
    return None


def _are_neighbours(one: Step, other: Step) -> bool:
    first, second = cast(Value, one.instruction), cast(Value, other.instruction)
    if first.op is not second.op or first.width != second.width or _is_load(first) != _is_load(second):
        return False
    if _data_register(first) >> 5 != _data_register(second) >> 5 or (
        _is_load(first) and first.place == second.place
    ):
        return False
    if first.op is MOVE:
        return abs(max(first.place, first.places[0]) - max(second.place, second.places[0])) == 1
    distance = abs(cast(Address, first.aux).offset - cast(Address, second.aux).offset)
    return 8 * distance == first.width and share_base(one, other)
