"""Webs: a phi and those of its inputs that are never live at the same time as it, or as each other.

The members of a web share a spill slot, and follow each other into one register, so the phi costs no copy.
"""

from typing import final

from ophid.ir.graph import Block, Value
from ophid.machine.allocation.survey import Survey


@final
class Webs:
    """The survey's facts about a web are pooled under the id of its leader."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._leader = [-1] * len(survey.ranges)  # Towards it; none for the leader itself.

    def leader(self, value: Value) -> int:
        leaders = self._leader
        id_, above = value.id, leaders[value.id]
        while above >= 0:
            if leaders[above] >= 0:
                leaders[id_] = leaders[above]
            id_, above = above, leaders[above]
        return id_

    def coalesce(self, order: list[Block], frequencies: list[float]) -> None:
        """The hottest edges come first, since a join can rule out a later one."""
        edges = [edge for block in order if block.phis for edge in block.preds]
        heats = [(-frequencies[edge.source.id], index) for index, edge in enumerate(edges)]
        heats.sort()
        for _, index in heats:
            edge = edges[index]
            for phi in edge.target.phis:
                self._join(self.leader(phi), self.leader(phi.args[edge.index]))

    def _join(self, one: int, other: int) -> None:
        survey = self._survey
        large, small = survey.ranges[one], survey.ranges[other]
        if one == other or large is None or small is None:
            return
        if len(large) < len(small):
            one, other, large, small = other, one, small, large
        for block, spans in small.items():
            known = large.get(block)
            if known is not None and _overlap(known, spans):
                return
        for block, spans in small.items():
            known = large.get(block)
            large[block] = spans if known is None else known + spans
        self._leader[other] = one
        survey.calls_crossed[one] += survey.calls_crossed[other]
        survey.hazards[one] |= survey.hazards[other]
        survey.wish[one] = max(survey.wish[one], survey.wish[other])


def _overlap(these: list[int], those: list[int]) -> bool:
    """Both are starts and ends in turn. One range may start where another ends."""
    for one in range(0, len(these), 2):
        for other in range(0, len(those), 2):
            if these[one] < those[other + 1] and those[other] < these[one + 1]:
                return True
    return False
