"""Lets webs that are never live in the same stretch of blocks share a spill slot, for smaller frames."""

from heapq import heappop, heappush

from ophid.analysis.loops import Loops
from ophid.machine.allocation.liveness import Liveness
from ophid.machine.allocation.state import State
from ophid.machine.frame import SPILL_SIZE, Frame
from ophid.machine.ops import MOVE
from ophid.machine.registers import FIRST_SLOT, NO_PLACE


def share_slots(state: State, frame: Frame, loops: Loops, liveness: Liveness) -> None:
    """A slot is busy from the first block that has it live, or names it, to the last."""
    count = frame.spills.size // SPILL_SIZE
    if count < 2:
        return
    first, last = [len(loops.order)] * count, [-1] * count
    sizes = [SPILL_SIZE] * count
    owners = []
    for position, block in enumerate(loops.order):
        places = [state.existing_slot(value) for value in liveness.live_in(block).values]
        for value in block.phis + block.instructions():
            if value.place >= FIRST_SLOT or any(place >= FIRST_SLOT for place in value.places):
                owners.append(value)
                places += [value.place, *value.places]
                size = value.width >> 3 if value.op is MOVE else value.type.size
                if size > SPILL_SIZE:  # Only a move or a phi has a vector in a slot.
                    sizes[max([value.place, *value.places]) - FIRST_SLOT] = size
        for place in places + [state.existing_slot(value) for value in liveness.live_out(block).values]:
            if place >= FIRST_SLOT:
                first[place - FIRST_SLOT] = min(first[place - FIRST_SLOT], position)
                last[place - FIRST_SLOT] = position

    frame.spills.size = 0
    shared = [NO_PLACE] * count
    busy_by_size: dict[int, list[tuple[int, int]]] = {}
    for start, index in sorted([(first[index], index) for index in range(count) if last[index] >= 0]):
        busy = busy_by_size.setdefault(sizes[index], [])
        shared[index] = heappop(busy)[1] if busy and busy[0][0] < start else frame.new_slot_for(sizes[index])
        heappush(busy, (last[index], shared[index]))
    for value in owners:
        if value.place >= FIRST_SLOT:
            value.place = shared[value.place - FIRST_SLOT]
        value.places = [
            shared[place - FIRST_SLOT] if place >= FIRST_SLOT else place for place in value.places
        ]
