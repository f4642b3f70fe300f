"""All that is known of a loop before any code is made, and the number of lanes."""

from typing import Final, final

from ophid.analysis.counters import InnerLoop
from ophid.ir.graph import Value
from ophid.ir.types import I1
from ophid.ir.vectors import VectorUnit
from ophid.opt.vectorize.body import Body
from ophid.opt.vectorize.checks import SMALL, Checks
from ophid.opt.vectorize.nodes import COUNTED, POLLED, UNIFORM, Declined, Node
from ophid.opt.vectorize.overlap import Overlaps, Provenance
from ophid.opt.vectorize.reductions import model_of, sort_phis

# Two registers of each value make a trip if it has no more work and lanes than this: more would lengthen
# what is left to the scalar loop, and save little.
SHORT_TRIP: Final = 14
FEW_LANES: Final = 8
FEWEST_TRIPS: Final = 8


@final
class Plan:
    def __init__(self, body: Body, provenance: Provenance, unit: VectorUnit) -> None:
        self.body = body
        self.unit = unit
        recurrences, self.reductions = sort_phis(body)
        self.checks = checks = Checks(body, self.reductions)
        checks.sort()
        self.overlaps = Overlaps(body, provenance)
        if any(hazard.store.slope != hazard.other.slope for hazard in self.overlaps.hazards):
            checks.cap(SMALL)

        roots = (
            checks.failures + [each.term for each in self.reductions] + [each.node for each in body.stores]
        )
        roots += [each.path.node for each in body.loads + body.stores]
        # A recurrence that only the scalar loop reads needs no lanes if scalar code can compute it.
        self.recurrences: list[Node] = []
        for phi in reversed(recurrences):
            following = body.following(model_of(phi))
            if following.kind > COUNTED or any(root.carried & phi.carried for root in roots):
                self.recurrences.insert(0, phi)
                roots += [phi, following]
        running = sum([each.phi.carried for each in self.reductions])
        if any(root.carried & running or root.kind == POLLED for root in roots):
            raise Declined
        if any(phi.type is I1 for phi in self.recurrences) or not (
            body.stores or self.reductions or checks.failures
        ):
            raise Declined

        widths = _widths_under(roots) + [each.type.bits for each in body.stores]
        widths += [each.type.bits for each in self.reductions]
        self.lanes = lanes = unit.vector.bits // min(widths, default=64)
        is_short = sum(widths) <= SHORT_TRIP * min(widths, default=64)
        if is_short and lanes <= FEW_LANES and 2 * lanes <= self.overlaps.most_lanes:
            self.lanes = 2 * lanes
        self.fewest_trips = max(self.lanes, FEWEST_TRIPS * (2 if self.reductions else 1))
        if self.lanes > self.overlaps.most_lanes or 0 < checks.most_trips < self.fewest_trips:
            raise Declined

    def can_finish(self) -> bool:
        """Whether the vector loop may make the last trip too, which needs all that is used after it."""
        body, loop = self.body, self.body.loop
        if self.checks.last_trip is None or all(loop.contains(edge.target) for edge in loop.latch.succs):
            return False
        carried = [body.following(model_of(phi)) for phi in body.carried]
        for value in used_outside(loop):
            if value.type.bits == 0 or not body.has_node(value):
                return False
            if body.node(value).kind > COUNTED and body.node(value) not in carried:
                return False
        return True


def used_outside(loop: InnerLoop) -> list[Value]:
    values = [value for block in loop.blocks for value in block.phis + block.instructions()]
    return [value for value in values if not all(loop.contains(user.block) for user in value.users)]


def _widths_under(roots: list[Node]) -> list[int]:
    widths = []
    seen: set[int] = set()
    pending = roots.copy()
    while pending:
        node = pending.pop()
        if node.kind != UNIFORM and node.id not in seen:
            seen.add(node.id)
            widths.append(node.most)
            if node.value is None:
                pending += node.args
    return widths
