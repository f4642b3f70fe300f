"""Whether a unit will beat CPython, judged from its translation and from how often each part has run.

Compiled code saves the interpreter's dispatch, and pays for showing its frames to each call that it
cannot see into. All that those calls do themselves takes the same time either way.
"""

from typing import Final

from ophid.ir.graph import LIKELY_WEIGHT, Block, Value
from ophid.ir.types import TUPLE
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import layout
from ophid.python.ops import OPEN_CALL
from ophid.python.translate.exits import position_of
from ophid.python.translate.unit import AT_TOP, Unit

BREAK_EVEN: Final = 1.1  # Of `cost_over_saving`.

# In nanoseconds, of which only the ratios matter.
_DISPATCH: Final = 2.0
_ENTRY: Final = 12.0 if layout.MINOR >= 14 else 5.0  # Beyond what the interpreter's own call takes.
_OPEN_CALL: Final = 6.0
_SHOWN_FRAME: Final = 6.0
_SHOWN_LOCAL: Final = 1.0


def cost_over_saving(unit: Unit, site: int) -> float:
    costs: dict[tuple[Profile, int], float] = {}  # A site may have been translated several times.
    for routine in unit.routines:
        for block in routine.fn.blocks:
            for value in block.instructions():
                if value.op is OPEN_CALL and is_generic(value):
                    at = position_of(value.args[0])
                    runs = at.profile.count(at.profile.bytecode.block_at[at.site])
                    costs[at.profile, at.site] = runs * _cost_of(value.args[0])
    entries = unit.root.profile.calls if site == AT_TOP else 0
    return (_ENTRY * entries + sum(costs.values())) / (_DISPATCH * max(1, sum(map(work_in, unit.profiles))))


def is_generic(open_call: Value) -> bool:
    """Whether it is the usual way of its instruction, and leads out of the unit."""
    return open_call.type is not TUPLE and not _is_rare(open_call.block)


def work_in(profile: Profile) -> int:
    """How many instructions its shadow has run."""
    return sum(profile.count(block) * (block.end - block.start) for block in profile.bytecode.blocks)


def size_run(profile: Profile) -> int:
    """How many of its instructions have ever run."""
    return sum(block.end - block.start for block in profile.bytecode.blocks if profile.count(block))


def _cost_of(state: Value) -> float:
    cost = _OPEN_CALL
    while True:
        cost += _SHOWN_FRAME + _SHOWN_LOCAL * position_of(state).local_count
        if not position_of(state).inlined:
            return cost
        state = state.args[0]


def _is_rare(block: Block) -> bool:
    """Whether it is the slow way of a fast path."""
    ways = block.preds[0].source.succs if len(block.preds) == 1 else []
    return any(way.weight >= LIKELY_WEIGHT * block.preds[0].weight for way in ways)
